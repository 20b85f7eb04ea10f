"""Open a model, and call it from any thread."""

import gc
import json
import logging
import os
import threading
from typing import Any

import dspy
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt, wait_exponential, wait_random

from juryroom.errors import JuryroomError
from juryroom.models import entailment, failures, hub, programs, specs
from juryroom.models.adapter import PlainAdapter
from juryroom.models.catalog import Family
from juryroom.models.rewriter import Entailment, Rewriter
from juryroom.models.specs import ModelSpec, Role
from juryroom.records import Criterion, Level, Outcome, Question

ATTEMPTS = 4
TIMEOUT_SECONDS = 300
LONGEST_WAIT_SECONDS = 60
EMBEDDED_ANSWER_TOKENS = 64
TOO_LONG = "The text is too long for this model."

_BACKOFF = wait_exponential(0.5, max=8) + wait_random(0, 0.5)

# A cut-off reply is stored as such; DSPy's own warning would only garble the progress bar.
logging.getLogger("dspy").setLevel(logging.ERROR)


class Client:
    """A call gives an outcome, failed if need be, or raises JuryroomError when the run cannot go on.

    Setting `stopping` cuts short the waits between attempts.
    """

    def __init__(self, spec: ModelSpec, role: Role, stopping: threading.Event, on_download: hub.OnDownload) -> None:
        self.spec = spec
        self._stopping = stopping
        self._reached = False
        self._family: Family | None = None
        self._lm: Any = None
        self._adapter = PlainAdapter()
        self._programs: dict[str | None, Any] = {}
        if spec.embedded:
            self._open_embedded(on_download)
        elif spec.kind == "served":
            self._open_served(role)

    def answer(self, prompt: str) -> Outcome:
        return self._call(self._program(None), prompt=prompt)

    def judge(self, criterion: Criterion, question: Question, answer: str) -> Outcome:
        if not question.references and specs.needs_reference(self.spec, self._family):
            return Outcome("skipped", "The question has no reference to compare the answer with.")
        return self._call(self._program(criterion), question=question, answer=answer)

    def rewrite(self, question: Question, level: Level, attempt: int = 0) -> Outcome:
        """A draft of the question's text at this level. Each later attempt looks for another wording."""
        specs.check_fit(self.spec, self._family, None)
        return self._call(Rewriter(embedded=self.spec.embedded), text=question.text, level=level, attempt=attempt)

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
        if self._lm:
            self._lm.close()
        self._lm = None
        if self.spec.embedded:
            # One model in memory at a time: its weights sit in reference cycles.
            gc.collect()

    def _open_embedded(self, on_download: hub.OnDownload) -> None:
        specs.check_runtime()
        if self.spec.kind == "folder" and specs.parse(self.spec.source, "agent").files != self.spec.files:
            raise JuryroomError(f"The files in {self.spec.source} have changed since this run began. Launch it anew.")
        folder = hub.fetch(self.spec, on_download)
        from juryroom.models.engines import load_engine

        self._family = specs.family_of(folder)
        engine = load_engine(folder, self._family)
        revision = self.spec.files or folder.name[:12]
        self._lm = dspy.LM(
            f"{self.spec.name}/{revision}/{engine.precision}",
            engine=engine,
            cache=False,
            num_retries=0,
            temperature=self.spec.temperature,
            max_tokens=self.spec.max_tokens or EMBEDDED_ANSWER_TOKENS,
        )

    def _open_served(self, role: Role) -> None:
        spec = self.spec
        # DSPy's cache would answer repeats, and other servers' calls, with the first reply.
        options: dict[str, Any] = {"cache": False, "num_retries": 0, "timeout": TIMEOUT_SECONDS}
        if spec.base_url:
            options["api_base"] = spec.base_url
        if spec.base_url and spec.source.startswith("openai/"):
            options |= {"model_type": "chat", "api_key": os.environ.get("OPENAI_API_KEY") or "none"}
        # Judges run at temperature 0, but for the reasoning models that DSPy knows to refuse it.
        temperature = 0.0 if role == "judge" else spec.temperature
        try:
            self._lm = dspy.LM(spec.source, max_tokens=spec.max_tokens, temperature=temperature, **options)
            if role == "judge" and "max_completion_tokens" in self._lm.kwargs:
                self._lm.kwargs["temperature"] = None
        except (dspy.LMError, ValueError) as error:
            raise JuryroomError(f"{spec.name} cannot be used with these settings. {failures.said(error)}") from error

    def _program(self, criterion: Criterion | None) -> Any:
        key = criterion.name if criterion else None
        if key not in self._programs:
            specs.check_fit(self.spec, self._family, criterion)
            self._programs[key] = self._build(criterion)
        return self._programs[key]

    def _build(self, criterion: Criterion | None) -> Any:
        if criterion is None:
            return programs.Agent(brief=self.spec.embedded)
        if self.spec.kind == "rule":
            return programs.ContainmentJudge()
        if self._family in ("nli", "seq2seq"):
            return entailment.judge(self.spec.name, self._family)
        return programs.ReasoningJudge(criterion) if self._family else programs.RubricJudge(criterion)

    def _call(self, program: Any, **inputs: object) -> Outcome:
        retrying = Retrying(
            retry=retry_if_exception(lambda error: dspy.is_retryable_lm_error(error) and not self._stopping.is_set()),
            stop=stop_after_attempt(ATTEMPTS),
            wait=_wait,
            sleep=self._sleep,
            reraise=True,
        )
        try:
            # The context is per thread, so each call enters it.
            with dspy.context(lm=self._lm, adapter=self._adapter, disable_history=True, trace=None):
                outcome: Outcome = retrying(program, **inputs).outcome
        except (dspy.LMError, ImportError) as error:
            if isinstance(error.__cause__, JuryroomError):
                raise error.__cause__ from None
            if message := failures.fatal(error, self.spec, reached=self._reached):
                raise JuryroomError(message) from error
            too_long = isinstance(error, dspy.ContextWindowExceededError)
            return Outcome("failed", f"{TOO_LONG if too_long else 'The call failed.'} {failures.said(error)}")
        self._reached = True
        return outcome

    def _sleep(self, seconds: float) -> None:
        self._stopping.wait(seconds)


def _wait(state: RetryCallState) -> float:
    asked = getattr(state.outcome.exception(), "retry_after", None) if state.outcome else None
    return _BACKOFF(state) if asked is None else min(float(asked), LONGEST_WAIT_SECONDS)
