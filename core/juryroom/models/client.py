"""Open an agent or a judge, and call it from any thread."""

import gc
import json
import logging
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import dspy
from dspy.clients.errors import error_boundary

from juryroom.domain.records import Criterion, Level, Outcome, Question
from juryroom.errors import JuryroomError, Stopped
from juryroom.models import definitions, rules, specs
from juryroom.models.adapter import PlainAdapter
from juryroom.models.agents import code, modules
from juryroom.models.agents.deadline import CodeThreads, Overdue
from juryroom.models.embedded import hub
from juryroom.models.embedded.catalog import Family
from juryroom.models.judges import entailment, rubric_judges
from juryroom.models.providers import failures
from juryroom.models.providers.delays import Delays, Wait
from juryroom.models.providers.retries import LONGEST_TRYING_SECONDS, Gate, Sender
from juryroom.models.providers.served import Served
from juryroom.models.reader.thoughts import without_thoughts
from juryroom.models.recording import Recorder, Step
from juryroom.models.rewriter import Entailment, Rewriter
from juryroom.models.specs import TOO_LONG, ModelSpec, Role

EMBEDDED_ANSWER_TOKENS = 64
EMBEDDED_REASONING_TOKENS = 256
# The user's code may import a large library or load a model, which a short timeout is not meant for.
LEAST_LOADING_SECONDS = 120

# Code that keeps making requests is ended after this many timeouts, and the time for retries.
_TIMEOUTS_IN_ALL = 10

# A cut-off reply is stored as such; DSPy's own warning would only garble the progress bar.
logging.getLogger("dspy").setLevel(logging.ERROR)


class Halt(JuryroomError):
    """A call after which no other should be made. `outcome` holds the steps that it had taken."""

    def __init__(self, message: str, outcome: Outcome | None = None) -> None:
        super().__init__(message)
        self.outcome = outcome


class Client:
    """A call gives an outcome, failed if need be, or raises Halt.

    Setting `stopping` ends the waits between attempts. Models of one provider should share a `gate`.
    `delays` says why the calls under way are slow.
    """

    def __init__(
        self,
        spec: ModelSpec,
        role: Role,
        stopping: threading.Event,
        on_download: hub.OnDownload,
        gate: Gate | None = None,
    ) -> None:
        self.spec = spec
        self.delays, self._threads = Delays(spec), CodeThreads()
        self._sender = Sender(gate or Gate(), stopping, spec.terms.attempts, self.delays)
        self._keys = failures.keys(spec)
        self._family: Family | None = None
        self._lm: Any = None
        self._served: Served | None = None
        self._adapter = PlainAdapter()
        self._programs: dict[str | None, Any] = {}
        self._building = threading.Lock()
        definitions.check_code(spec)
        if spec.embedded:
            self._open_embedded(on_download)
        elif spec.kind == "served":
            served = self._served = Served(spec, role)
            self._use(spec.source, Recorder(served.open(), self._sender, served.price, served.lm), **served.settings)

    def answer(self, prompt: str) -> Outcome:
        return self._call(self._program(None), prompt=prompt)

    def judge(self, criterion: Criterion, question: Question, answer: str, other: str | None = None) -> Outcome:
        """With `other`, compare the two: `answer` is shown first, and is the verdict's A."""
        spec = self.spec
        if not question.references and specs.needs_reference(spec, self._family):
            return Outcome("skipped", "The question has no reference to compare the answer with.", cost=0.0)
        if spec.kind == "rule":
            ruled = rules.apply(spec.rule, question, answer, pattern=spec.pattern, tolerance=spec.tolerance)
            return replace(ruled, cost=0.0)
        shown = replace(question, references=()) if spec.reference is False else question
        # An imported answer, or one that the user's code gave, still has its thinking.
        pair = {} if other is None else {"other": without_thoughts(other)}
        return self._call(self._program(criterion), question=shown, answer=without_thoughts(answer), **pair)

    def rewrite(self, question: Question, level: Level, attempt: int = 0) -> Outcome:
        """A draft of the question's text at this level. Each later attempt looks for another wording."""
        specs.check_fit(self.spec, self._family, None)
        rewriter = Rewriter(embedded=self.spec.embedded)
        return self._call(rewriter, text=question.text, level=level, attempt=attempt)

    def entailment(self, original: str, variant: str) -> tuple[float, float] | None:
        """P(the original entails the variant) and the reverse; None if they are too long for the model."""
        if self._family != "nli":
            raise JuryroomError(f"{self.spec.name} is no entailment classifier. Use embedded/nli.")
        outcome = self._call(Entailment(), original=original, variant=variant)
        if outcome.status == "rated":
            forward, backward = json.loads(outcome.text)
            return forward, backward
        if outcome.text.startswith(TOO_LONG):
            return None
        raise JuryroomError(f"{self.spec.name} could not compare the two wordings. {outcome.text}")

    def close(self) -> None:
        self._threads.close()
        if self._served:
            self._served.close()
        self._lm = None
        if self.spec.embedded:
            # One model in memory at a time: its weights sit in reference cycles.
            gc.collect()

    def _open_embedded(self, on_download: hub.OnDownload) -> None:
        spec = self.spec
        specs.check_runtime()
        if spec.kind == "folder" and specs.parse(spec.source, "agent").files != spec.files:
            raise JuryroomError(f"The files in {spec.source} have changed since this run began. Launch it anew.")
        folder = hub.fetch(spec, on_download)
        from juryroom.models.embedded.engines import load_engine

        self._family = specs.family_of(folder)
        engine: Any = load_engine(folder, self._family)

        def complete(request: Any) -> Any:
            with error_boundary(request.model, unexpected=True):
                return engine.complete(request)

        self._use(
            f"{spec.model_name}/{spec.files or folder.name[:12]}/{engine.precision}",
            Recorder(complete, self._sender, lambda *_: 0.0, engine),
            temperature=spec.temperature,
            max_tokens=spec.max_tokens or (EMBEDDED_REASONING_TOKENS if spec.style else EMBEDDED_ANSWER_TOKENS),
        )

    def _use(self, model: str, engine: Recorder, **settings: Any) -> None:
        self._lm = dspy.LM(model, engine=engine, cache=False, num_retries=0, **settings)

    def _program(self, criterion: Criterion | None) -> Any:
        key = criterion.name if criterion else None
        with self._building:
            if key not in self._programs:
                specs.check_fit(self.spec, self._family, criterion)
                self._programs[key] = self._build(criterion)
        return self._programs[key]

    def _build(self, criterion: Criterion | None) -> Any:
        spec = self.spec
        if spec.kind == "endpoint":
            from juryroom.models.agents.endpoint import Endpoint

            try:
                return Endpoint(spec, self._sender)
            except dspy.LMError as error:
                raise JuryroomError(self._explain(error)[0]) from error
        if criterion is None:
            return self._load_code() if spec.code else modules.build(spec)
        if self._family in ("nli", "seq2seq"):
            return entailment.judge(spec.model_name, self._family)
        return (rubric_judges.ReasoningJudge if self._family else rubric_judges.RubricJudge)(
            criterion, spec.instructions
        )

    def _load_code(self) -> Any:
        seconds = max(self.spec.terms.timeout, LEAST_LOADING_SECONDS)
        try:
            return self._threads.run(lambda: modules.build(self.spec), seconds, Wait())
        except Overdue:
            code.give_up_loading()
            raise JuryroomError(
                f"The code of {self.spec.name} had not loaded after {seconds:,g} s. Look for a loop or a server that "
                "starts as the file is imported, or raise the timeout (--timeout)."
            ) from None

    def _call(self, program: Callable[..., Any], **inputs: object) -> Outcome:
        steps: list[Step] = []
        began = time.perf_counter()

        def call() -> Any:
            # The context is per thread, so each call enters it.
            with dspy.context(lm=self._lm, adapter=self._adapter, disable_history=True, trace=None, steps=steps):
                return program(**inputs).outcome

        try:
            outcome: Outcome = self._within_timeout(call, steps) if self.spec.code else call()
        except (Exception, SystemExit) as error:
            # An agent may be the user's own code, which may raise anything.
            cause, halts = self._explain(error)
            outcome = self._measured(Outcome("failed", cause), steps, began)
            if halts:
                raise Halt(outcome.text, outcome) from error
            return outcome
        return self._measured(outcome, steps, began)

    def _within_timeout(self, call: Callable[[], Any], steps: list[Step]) -> Any:
        """The user's code has the timeout to itself. Its requests to the model have their own, and their retries."""
        timeout = self.spec.terms.timeout
        last_excuse = time.monotonic() + _TIMEOUTS_IN_ALL * timeout + LONGEST_TRYING_SECONDS

        def in_request() -> bool:
            return time.monotonic() < last_excuse and any(map(_under_way, steps))

        with self.delays.waiting() as clock:
            return self._threads.run(call, timeout, clock, in_request)

    def _explain(self, error: BaseException) -> tuple[str, bool]:
        """The cause in words, and whether to make no further call."""
        for refusal in (error, error.__cause__):
            if isinstance(refusal, JuryroomError):
                return "The run stopped during this call." if isinstance(refusal, Stopped) else str(refusal), True
        if isinstance(error, Overdue):
            seconds = self.spec.terms.timeout
            return f"The agent did not return within the timeout of {seconds:,g} s. Raise it with --timeout.", False
        if isinstance(error, dspy.LMError) or (isinstance(error, ImportError) and not self.spec.code):
            if message := failures.fatal(error, self.spec, reached=self._sender.reached):
                return message, True
            cause = failures.of_one_call(error)
            if cause.startswith(TOO_LONG) and self._served and self._served.is_ollama:
                cause = f"{cause.removesuffix('.')}. Raise OLLAMA_CONTEXT_LENGTH."
            return cause, False
        return f"The call raised {type(error).__name__}. {failures.said(error)}", False

    def _measured(self, outcome: Outcome, steps: list[Step], began: float) -> Outcome:
        # Code that was given up on may still be adding to them.
        steps = [dict(step) for step in list(steps)]
        replies = [step for step in steps if "finish" in step]

        def total(name: str) -> Any:
            amounts = [reply[name] for reply in replies]
            return None if None in amounts or not replies else sum(amounts)

        free = self.spec.embedded or (self._served and self._served.rates == (0, 0))
        lost = not free and any(step.get("lost") or _under_way(step) for step in steps)
        return replace(
            outcome,
            text=self._fit_to_store(outcome.text),
            input_tokens=total("input_tokens"),
            output_tokens=total("output_tokens"),
            cost=None if lost or self._lm is None else total("cost") if replies else 0.0,
            seconds=time.perf_counter() - began,
            steps=self._fit_to_store(json.dumps(steps, ensure_ascii=False, default=str)),
        )

    def _fit_to_store(self, text: str) -> str:
        for key in self._keys:
            text = text.replace(key, "[key]")
        return text.encode(errors="replace").decode()


def _under_way(step: Step) -> bool:
    return step["kind"] == "request" and "seconds" not in step
