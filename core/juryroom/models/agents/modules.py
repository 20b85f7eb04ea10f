"""The agents that a model or the user's code stands behind, as DSPy modules."""

import asyncio
import inspect
import json
import math
import re
import reprlib
from pathlib import Path
from typing import Any

import dspy

from juryroom.domain.records import Outcome
from juryroom.errors import JuryroomError, listed
from juryroom.models import recording
from juryroom.models.agents import code
from juryroom.models.agents.calculator import calculator
from juryroom.models.programs import CUT_OFF, predict, result
from juryroom.models.reader.thoughts import without_thoughts
from juryroom.models.specs import LONGEST_REPLY, OVERLONG, ModelSpec

MAX_STEPS = 10

_FINAL = re.compile(r"^[ \t>#*_]*(?:final )?answer[*_]*:(?:[*_]+(?=\s))?", re.IGNORECASE | re.MULTILINE)
_WORKINGS = ("reasoning", "history", "termination_reason")
_CUT_OFF = CUT_OFF.format(flag="--max-tokens", role="agent")


def build(spec: ModelSpec) -> Any:
    if spec.style == "chain-of-thought":
        return Reasoning(spec.instructions or "Answer the question.")
    if spec.style == "react":
        tools = [calculator if tool == "calculator" else code.load(tool) for tool in spec.tools or ()]
        signature = dspy.Signature("question -> answer", spec.instructions or "Answer the question.")
        return Program(dspy.ReAct(signature, tools, max_iters=spec.max_steps or MAX_STEPS), "answer")
    if spec.program:
        return Program(_saved(Path(spec.program), spec.function), spec.answer_field)
    if spec.function:
        return Function(spec.function)
    return Direct(spec.instructions or f"Answer the question{' in one short sentence' if spec.embedded else ''}.")


class Direct(dspy.Module):
    def __init__(self, instructions: str) -> None:
        super().__init__()
        self.answer = predict("question -> answer", instructions)

    def forward(self, prompt: str) -> Any:
        reply = self.answer(question=prompt)
        return _answered(reply.response, without_thoughts(reply.answer))


class Reasoning(dspy.Module):
    """Only the final answer is judged: a reference that the reasoning merely mentions must not pass.

    Where the model marks none, it is asked for it in a second request.
    """

    def __init__(self, instructions: str) -> None:
        super().__init__()
        self.reason = predict(
            "question -> reply",
            f"{instructions}\n\nThink step by step. Then end with a line that starts with Answer: and holds your "
            "final answer.",
        )
        self.conclude = predict("question -> reply", instructions)

    def forward(self, prompt: str) -> Any:
        first = self.reason(question=prompt)
        reasoning = without_thoughts(first.reply)
        *before, answer = _FINAL.split(reasoning)
        if not reasoning or (before and answer.strip()):
            return _answered(first.response, answer.strip())
        turn = {"question": prompt, "reply": reasoning}
        last = self.conclude(question="So what is the final answer? Give only that.", demos=[turn])
        answer = _FINAL.split(without_thoughts(last.reply))[-1].strip()
        return _answered(first.response if first.response.finish_reason == "length" else last.response, answer)


class Program(dspy.Module):
    """A DSPy program, with the adapter that it was written for. Its first input gets the question."""

    def __init__(self, program: Any, answer_field: str | None) -> None:
        super().__init__()
        self.program, self._answer_field = program, answer_field
        self._input = _first_input(program)
        self._settings = {
            "adapter": dspy.XMLAdapter(use_native_function_calling=True, use_json_adapter_fallback=False),
            "callbacks": [recording.ToolSteps()],
        }

    def forward(self, prompt: str) -> Any:
        def cut_off() -> bool:
            return any(step.get("finish") == "length" for step in dspy.settings.get("steps", []))

        try:
            with dspy.context(**self._settings):
                prediction = self.program(**{self._input: prompt})
        except (dspy.AdapterParseError, ValueError) as error:
            unparsed = "The model did not reply in the form that the program asked for."
            if cut_off() or isinstance(error, dspy.AdapterParseError):
                return dspy.Prediction(outcome=Outcome("failed", _CUT_OFF if cut_off() else unparsed))
            raise
        return _returned(prediction, self._answer_field, "cut off" if cut_off() else "answered")


class Function(dspy.Module):
    """It gets the prompt and returns the answer. DSPy modules inside it call the agent's model, if it has one."""

    def __init__(self, reference: str) -> None:
        super().__init__()
        self._name, self._function = Path(reference).name, code.load(reference)
        self._settings = {"adapter": None, "callbacks": [recording.ToolSteps()]}

    def forward(self, prompt: str) -> Any:
        with recording.step("function", name=self._name, arguments=prompt) as step, dspy.context(**self._settings):
            returned = self._function(prompt)
            returned = asyncio.run(returned) if inspect.iscoroutine(returned) else returned
            step["reply"] = recording.kept(returned)
        return _returned(returned, None, "answered")


def _answered(response: Any, answer: str) -> Any:
    cut_off = response.finish_reason == "length"
    if not answer:
        empty = f"The reply was empty (finish reason: {response.finish_reason})."
        return result(response, "failed", _CUT_OFF if cut_off else empty)
    return result(response, "cut off" if cut_off else "answered", answer)


def _returned(value: Any, field: str | None, status: str) -> Any:
    """The answer in what the user's code gave back: a text, a number, or a field of a prediction or a dict."""
    if isinstance(value, dict):
        value = value.get(field or "answer", value)
    elif isinstance(value, dspy.Prediction):
        names = [name for name in dict(value) if name not in _WORKINGS]
        field = field or (names[0] if len(names) == 1 else "answer")
        if field not in value:
            raise JuryroomError(
                f"The agent gave the fields {listed(names) or 'none'}, but no {field}. "
                "Call one of them answer, or for a saved program name it in answer_field."
            )
        value = value[field]
    usable = not math.isnan(value) if isinstance(value, float) else isinstance(value, str | int | list) and value != []
    text = recording.as_text(value) if usable else ""
    if len(text) > LONGEST_REPLY:
        return dspy.Prediction(outcome=Outcome("failed", OVERLONG))
    if not text.strip():
        return dspy.Prediction(outcome=Outcome("failed", f"The agent gave no text, but {reprlib.repr(value)}."))
    return dspy.Prediction(outcome=Outcome(status, text.strip()))


def _saved(path: Path, maker: str | None) -> Any:
    """A whole program's folder, or the state of one that `maker` builds."""
    try:
        if path.is_dir():
            program = dspy.load(path, allow_pickle=True)
        else:
            program = code.load(maker)() if maker else _plain(json.loads(path.read_bytes()))
            program.load(path)
    except JuryroomError:
        raise
    except Exception as error:
        # Loading runs the program's own code, which may raise anything.
        raise JuryroomError(f"Could not load the DSPy program {path}. {type(error).__name__}: {error}") from error
    # A model that was saved with it would be called unrecorded, and at no known price.
    program.set_lm(None)
    return program


def _plain(state: dict[str, Any]) -> Any:
    """A JSON file holds no structure, but that of a lone Predict or ChainOfThought can be told from its fields."""
    parts = [name for name in state if name != "metadata"]
    reasons = parts == ["predict"]
    fields = (state["predict"] if reasons else state).get("signature", {}).get("fields", [])
    names = [re.sub(r"\W+", "_", field["prefix"].lower()).strip("_") for field in fields]
    if len(names) != 2 + reasons:
        raise JuryroomError(
            "The file holds the state of a program, but not its code. Name the program's class in function, "
            "or save it with save_program=True."
        )
    return (dspy.ChainOfThought if reasons else dspy.Predict)(f"{names[0]} -> {names[-1]}")


def _first_input(program: Any) -> str:
    parameters = inspect.signature(type(program).forward).parameters.values()
    named = [one.name for one in parameters if one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL)][1:]
    if named:
        return str(named[0])
    signature = getattr(program, "signature", None) or program.predictors()[0].signature
    return str(next(iter(signature.input_fields)))
