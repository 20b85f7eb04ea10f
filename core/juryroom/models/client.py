"""Open an agent or a judge, and call it from any thread."""

import gc
import json
import logging
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

import dspy
from dspy.clients.errors import error_boundary

from juryroom.domain.messages import Message, Messages, ToolCall
from juryroom.domain.records import Criterion, Level, Outcome, Question
from juryroom.errors import JuryroomError, Stopped
from juryroom.models import definitions, rewriter, rules, specs, tool_use
from juryroom.models.agents import callables, code, conversation, prompted
from juryroom.models.agents.deadline import CodeThreads, Overdue
from juryroom.models.chat import Agent, Model
from juryroom.models.embedded import hub
from juryroom.models.embedded.catalog import Family
from juryroom.models.judges import entailment, rubric_judges, templates
from juryroom.models.judges.shown import NO_PASSAGES, Shown
from juryroom.models.providers import failures
from juryroom.models.providers.delays import Delays, Wait
from juryroom.models.providers.retries import LONGEST_TRYING_SECONDS, RateLimiter, Sender
from juryroom.models.providers.served import Served
from juryroom.models.reader.references import references
from juryroom.models.reader.thoughts import without_thoughts
from juryroom.models.recording import Recorder
from juryroom.models.specs import TOO_LONG, ModelSpec, Role
from juryroom.models.steps import Step

if TYPE_CHECKING:
    from juryroom.models.agents.programs import Function

Amount = TypeVar("Amount", int, float)
Loaded = TypeVar("Loaded")

EMBEDDED_ANSWER_TOKENS = 64
EMBEDDED_REASONING_TOKENS = 256
# The user's code may import a large library or load a model, which a short timeout is not meant for.
LEAST_LOADING_SECONDS = 120

# Code that keeps making requests is ended after this many timeouts, and the time for retries.
_TIMEOUTS_IN_ALL = 10

# A cut-off reply is stored as such; DSPy's own warning would only garble the progress bar.
logging.getLogger("dspy").setLevel(logging.ERROR)


class Halt(JuryroomError):
    """A failure after which no further call should be made. `outcome` holds the steps that the call had taken."""

    def __init__(self, message: str, outcome: Outcome | None = None) -> None:
        super().__init__(message)
        self.outcome = outcome


class Client:
    """One agent or judge. Each call returns an outcome, which may be a failure, or raises Halt.

    Setting `stopping` ends the waits between attempts. Models of one provider should share a `limiter`.
    `delays` says why the calls under way are slow.
    """

    def __init__(
        self, spec: ModelSpec, role: Role, stopping: threading.Event, limiter: RateLimiter | None = None
    ) -> None:
        self.spec, self._role = spec, role
        self.delays, self._threads = Delays(spec), CodeThreads()
        self._sender = Sender(limiter or RateLimiter(), stopping, spec.calling.attempts, self.delays)
        self._keys = failures.keys(spec)
        self._family: Family | None = None
        self._model: Model | None = None
        self._served: Served | None = None
        self._agent: Agent | None = None
        self._function: Function | None = None
        self._secrets = callables.held(spec).secrets if spec.in_memory else frozenset()
        self._loading = threading.Lock()
        definitions.check_code(spec)
        if spec.embedded:
            self._model = self._open_embedded()
        elif spec.kind == "served":
            served = self._served = Served(spec, role)
            recorder = Recorder(served.open(), self._sender, served.price, served.lm)
            self._model = Model(spec.source, recorder, served.settings)

    def complete(self, messages: Sequence[Message], turns: Sequence[str] = ()) -> Outcome:
        """The agent's answer to the messages, and then to each further turn. Each turn has its own timeout."""
        with self._loading:
            agent = self._agent = self._agent or self._open_agent()

        def converse(attempts: list[list[Step]]) -> Outcome:
            def ask(history: Messages) -> tuple[Outcome, list[Step]]:
                return self._attempt(lambda: agent.complete(history), attempts), attempts[-1]

            return conversation.hold(ask, messages, turns)

        return self._measure(converse)

    def answer(self, prompt: str) -> Outcome:
        return self.complete([Message("user", prompt)])

    def rate(self, criterion: Criterion, shown: Shown) -> Outcome:
        """Rate one answer, or compare two: the first is shown first, and is the verdict's A."""
        spec, question = self.spec, shown.question
        if spec.kind == "rule":
            return replace(self._by_rule(shown), cost=0.0)
        specs.check_fit(spec, self._family, criterion)
        if specs.reads_no_rubric(spec, self._family):
            if not question.references:
                return Outcome("skipped", rules.NO_REFERENCE, cost=0.0)
            entails = entailment.by_classifier if self._family == "nli" else entailment.by_prompt
            # An imported answer, or one that the user's code gave, still has its thinking.
            answer = without_thoughts(shown.final_texts[0])
            return self._call(lambda: entails(self.model, shown.prompt, references(question), answer))
        if criterion.needs_passages and not shown.has_passages:
            return Outcome("skipped", NO_PASSAGES, cost=0.0)
        if spec.is_function:
            function = self._open_function()
            return self._call(lambda: function.rate(criterion, shown))
        if spec.template:
            skipped = templates.lacking(spec, shown)
            return skipped or self._call(lambda: rubric_judges.own_prompt(self.model, spec, criterion, shown))
        seen = shown.without_references() if spec.reference is False else shown
        rate = rubric_judges.embedded if spec.embedded else rubric_judges.served
        return self._call(lambda: rate(self.model, criterion, spec.instructions or "", seen))

    def _by_rule(self, shown: Shown) -> Outcome:
        spec, question = self.spec, shown.question
        if spec.rule == rules.TOOL:
            return tool_use.apply(question, shown.answers[0], spec.called or (), spec.not_called or ())
        return rules.apply(spec.rule, question, shown.final_texts[0], pattern=spec.pattern, tolerance=spec.tolerance)

    def rewrite(self, question: Question, level: Level, attempt: int = 0) -> Outcome:
        """A draft of the question's text at this level. Each later attempt looks for another wording."""
        specs.check_fit(self.spec, self._family, None)
        reword = rewriter.embedded if self.spec.embedded else rewriter.served
        return self._call(lambda: reword(self.model, question.text, level, attempt))

    def entailment(self, original: str, variant: str) -> tuple[float, float] | None:
        """P(the original entails the variant) and the reverse; None if they are too long for the model."""
        if self._family != "nli":
            raise JuryroomError(f"{self.spec.name} is no entailment classifier. Use embedded/nli.")
        outcome = self._call(lambda: Outcome("rated", entailment.both_ways(self.model, [(original, variant)]).text))
        if outcome.status == "rated":
            forward, backward = json.loads(outcome.text)
            return forward, backward
        if outcome.text.startswith(TOO_LONG):
            return None
        raise JuryroomError(f"{self.spec.name} could not compare the two wordings. {outcome.text}")

    def log_probabilities(self, text: str) -> Outcome:
        """The outcome's text is a JSON list of the log-probabilities of the text's tokens."""
        return self._call(lambda: self.model.log_probabilities(text))

    @property
    def model(self) -> Model:
        if not self._model:
            raise JuryroomError(f"{self.spec.name} has no model to call.")
        return self._model

    def close(self) -> None:
        self._threads.close()
        if self._served:
            self._served.close()
        self._model = self._agent = self._function = None
        callables.settle([self.spec])
        if self.spec.embedded:
            # One model in memory at a time: its weights sit in reference cycles.
            gc.collect()

    def _open_embedded(self) -> Model:
        spec = self.spec
        specs.check_runtime()
        if spec.kind == "folder" and specs.parse(spec.source, "agent").files != spec.files:
            raise JuryroomError(f"The files in {spec.source} have changed since this run began. Launch it anew.")
        folder = hub.fetch(spec, lambda *_: None)
        from juryroom.models.embedded.engines import load_engine

        self._family = specs.family_of(folder)
        engine = load_engine(folder, self._family)
        name = f"{spec.model_name}/{spec.files or folder.name[:12]}/{engine.precision}"
        # The boundary turns the engine's errors into DSPy's, so they are handled like a provider's.
        complete = error_boundary(name, unexpected=True)(engine.complete)
        recorder = Recorder(complete, self._sender, lambda *_: 0.0, engine, embedded=True)
        max_tokens = spec.max_tokens or (EMBEDDED_REASONING_TOKENS if spec.style else EMBEDDED_ANSWER_TOKENS)
        settings = {} if self._family == "nli" else {"temperature": spec.temperature, "max_tokens": max_tokens}
        return Model(name, recorder, settings)

    def _open_agent(self) -> Agent:
        spec = self.spec
        specs.check_fit(spec, self._family, None)
        if spec.kind == "endpoint":
            from juryroom.models.agents.endpoint import Endpoint

            try:
                return Endpoint(spec, self._sender)
            except dspy.LMError as error:
                raise JuryroomError(self._explain(error)[0]) from error
        if spec.style == "chain-of-thought":
            return prompted.ChainOfThought(self.model, spec.instructions)
        if not spec.style:
            brief = " in one short sentence" if spec.embedded else ""
            return prompted.Direct(self.model, spec.instructions, f"Answer the question{brief}.")
        from juryroom.models.agents import programs

        return self._load(lambda: programs.build(spec, self._model))

    def _open_function(self) -> "Function":
        from juryroom.models.agents.programs import Function

        with self._loading:
            self._function = self._function or self._load(lambda: Function(self.spec, self._model))
            return self._function

    def _load(self, build: Callable[[], Loaded]) -> Loaded:
        spec, seconds = self.spec, max(self.spec.calling.timeout, LEAST_LOADING_SECONDS)
        try:
            return self._threads.run(build, seconds, Wait(), paused=lambda: False)
        except Overdue:
            code.give_up_loading()
            raise JuryroomError(
                f"The code of {spec.name} had not loaded after {seconds:,g} s. Look for a loop or a server that "
                "starts as the file is imported, or raise the timeout (--timeout)."
            ) from None

    def _call(self, work: Callable[[], Outcome]) -> Outcome:
        return self._measure(lambda attempts: self._attempt(work, attempts))

    def _measure(self, work: Callable[[list[list[Step]]], Outcome]) -> Outcome:
        """Do the work, and add the steps, tokens, cost and time of all its attempts to the outcome."""
        attempts: list[list[Step]] = []
        began = time.perf_counter()
        try:
            outcome = work(attempts)
        except Halt as halt:
            outcome = self._measured(Outcome("failed", str(halt)), attempts, began)
            raise Halt(outcome.text, outcome) from halt.__cause__
        return self._measured(outcome, attempts, began)

    def _attempt(self, work: Callable[[], Outcome], attempts: list[list[Step]]) -> Outcome:
        """An error becomes a failure, or Halt. The work's steps join the `attempts`."""
        steps: list[Step] = []
        attempts.append(steps)

        def call() -> Outcome:
            with dspy.context(steps=steps, disable_history=True, trace=None):
                return work()

        try:
            return self._within_timeout(call, steps) if self.spec.code else call()
        except (Exception, SystemExit) as error:
            # An agent may be the user's own code, which may raise anything.
            cause, halts = self._explain(error)
            if halts:
                raise Halt(cause) from error
            return Outcome("failed", cause)

    def _within_timeout(self, call: Callable[[], Outcome], steps: list[Step]) -> Outcome:
        """The timeout counts only the user's own code. Its requests to the model have their own timeout and retries."""
        timeout = self.spec.calling.timeout
        latest = time.monotonic() + _TIMEOUTS_IN_ALL * timeout + LONGEST_TRYING_SECONDS

        def in_request() -> bool:
            return time.monotonic() < latest and any(map(_under_way, steps))

        with self.delays.waiting() as clock:
            return self._threads.run(call, timeout, clock, paused=in_request)

    def _explain(self, error: BaseException) -> tuple[str, bool]:
        """The cause in words, and whether to make no further call."""
        for refusal in (error, error.__cause__):
            if isinstance(refusal, JuryroomError):
                return "The run stopped during this call." if isinstance(refusal, Stopped) else str(refusal), True
        if isinstance(error, Overdue):
            seconds = self.spec.calling.timeout
            late = f"The {self._role} did not return within the timeout of {seconds:,g} s."
            return f"{late} Raise it with --timeout.", False
        if isinstance(error, dspy.LMError) or (isinstance(error, ImportError) and not self.spec.code):
            if message := failures.fatal(error, self.spec, reached=self._sender.reached):
                return message, True
            cause = failures.of_one_call(error)
            if cause.startswith(TOO_LONG) and self._served and self._served.is_ollama:
                cause = f"{cause.removesuffix('.')}. Raise OLLAMA_CONTEXT_LENGTH."
            return cause, False
        return f"The call raised {type(error).__name__}. {failures.cause(error)}", False

    def _measured(self, outcome: Outcome, attempts: list[list[Step]], began: float) -> Outcome:
        # Code that was given up on may still be adding to them.
        steps = [step.copy() for attempt in attempts for step in list(attempt)]
        replies = [step for step in steps if "finish" in step]
        free = self.spec.embedded or (self._served and self._served.rates == (0, 0))
        lost = not free and any(step.get("lost") or _under_way(step) for step in steps)
        cost = _total([reply["cost"] for reply in replies]) if replies else 0.0
        text, record = outcome.text, json.dumps(steps, ensure_ascii=False, default=str)
        for secret in self._secrets:
            # A text may only look like a key, so an answer is stored as it came.
            text = text if outcome.status in ("answered", "cut off") else text.replace(secret, "[key]")
            record = record.replace(secret, "[key]")
        return replace(
            outcome,
            text=self._redacted(text),
            input_tokens=_total([reply["input_tokens"] for reply in replies]),
            output_tokens=_total([reply["output_tokens"] for reply in replies]),
            cost=None if lost or not self._model else cost,
            seconds=time.perf_counter() - began,
            steps=self._redacted(record),
            messages=tuple(map(self._redacted_message, outcome.messages)),
        )

    def _redacted_message(self, message: Message) -> Message:
        texts = map(self._redacted, (message.text, message.thinking, message.name, message.call_id))
        calls = tuple(ToolCall(*map(self._redacted, call)) for call in message.calls)
        text, thinking, name, call_id = texts
        return Message(message.role, text, calls, thinking, name, call_id, message.error)

    def _redacted(self, text: str) -> str:
        for key in self._keys:
            text = text.replace(key, "[key]")
        return text.encode(errors="replace").decode()


def _under_way(step: Step) -> bool:
    return step["kind"] == "request" and "seconds" not in step


def _total(amounts: Sequence[Amount | None]) -> Amount | None:
    """None if there are none, or if any is unknown."""
    return None if None in amounts or not amounts else sum(amount for amount in amounts if amount is not None)
