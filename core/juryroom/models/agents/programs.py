"""The agents that are a DSPy program or a function of the user's. Each takes a single message."""

import asyncio
import inspect
import json
import math
import re
import reprlib
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import dspy
from dspy.utils.callback import BaseCallback

from juryroom.domain.messages import Message
from juryroom.domain.records import Outcome
from juryroom.errors import JuryroomError, listed
from juryroom.models import steps
from juryroom.models.agents import code
from juryroom.models.agents.calculator import calculator
from juryroom.models.agents.prompted import ANSWER_CUT_OFF
from juryroom.models.chat import Agent
from juryroom.models.specs import LONGEST_REPLY, OVERLONG, ModelSpec

MAX_STEPS = 10

_WORKING_FIELDS = ("reasoning", "history", "termination_reason")


def build(spec: ModelSpec, lm: dspy.LM | None) -> Agent:
    """Runs the user's code, if the spec names any."""
    settings = {"lm": lm, "callbacks": [_ToolSteps()]}
    if spec.program:
        return Program(_load_program(Path(spec.program), spec.function), spec.answer_field, settings)
    if spec.function:
        return Function(spec.function, settings)
    tools = [calculator if tool == "calculator" else code.load(tool) for tool in spec.tools or ()]
    signature = dspy.Signature("question -> answer", spec.instructions or "Answer the question.")
    return Program(dspy.ReAct(signature, tools, max_iters=spec.max_steps or MAX_STEPS), "answer", settings)


class Program:
    """A DSPy program, with the adapter that it was written for. Its first input gets the question."""

    def __init__(self, program: dspy.Module, answer_field: str | None, settings: Mapping[str, object]) -> None:
        self._program, self._answer_field, self._settings = program, answer_field, settings
        self._input = _first_input(program)
        self._adapter = dspy.XMLAdapter(use_native_function_calling=True, use_json_adapter_fallback=False)

    def complete(self, messages: Sequence[Message]) -> Outcome:
        def cut_off() -> bool:
            return any(step.get("finish") == "length" for step in steps.current())

        [question] = messages
        try:
            with dspy.context(adapter=self._adapter, **self._settings):
                prediction = self._program(**{self._input: question.text})
        except (dspy.AdapterParseError, ValueError) as error:
            if cut_off():
                return Outcome("failed", ANSWER_CUT_OFF)
            if isinstance(error, dspy.AdapterParseError):
                return Outcome("failed", "The model did not reply in the form that the program asked for.")
            raise
        return _returned(prediction, self._answer_field, "cut off" if cut_off() else "answered")


class Function:
    """It gets the prompt and returns the answer. DSPy modules inside it call the agent's model, if it has one."""

    def __init__(self, reference: str, settings: Mapping[str, object]) -> None:
        self._name, self._function, self._settings = Path(reference).name, code.load(reference), settings

    def complete(self, messages: Sequence[Message]) -> Outcome:
        [question] = messages
        step: steps.Step = {"kind": "function", "name": self._name, "arguments": question.text}
        with steps.recorded(step), dspy.context(adapter=None, **self._settings):
            returned = self._function(question.text)
            returned = asyncio.run(returned) if inspect.iscoroutine(returned) else returned
            step["reply"] = steps.shortened(returned)
        return _returned(returned, None, "answered")


class _ToolSteps(BaseCallback):
    """Adds each use of a tool to the steps."""

    def __init__(self) -> None:
        self._open: dict[str, tuple[steps.Step, float]] = {}

    def on_tool_start(self, call_id: str, instance: dspy.Tool, inputs: Mapping[str, object]) -> None:
        arguments = steps.as_text(inputs.get("kwargs", inputs))
        step: steps.Step = {"kind": "tool", "name": instance.name, "arguments": arguments}
        steps.current().append(step)
        self._open[call_id] = step, time.perf_counter()

    def on_tool_end(self, call_id: str, outputs: object, exception: BaseException | None = None) -> None:
        step, began = self._open.pop(call_id)
        step.update({"errors": [repr(exception)]} if exception else {"reply": steps.shortened(outputs)})
        step["seconds"] = round(time.perf_counter() - began, 3)


def _returned(value: object, field: str | None, status: str) -> Outcome:
    """The answer in what the user's code gave back: a text, a number, or a field of a prediction or a dict."""
    if isinstance(value, dict):
        value = value.get(field or "answer", value)
    elif isinstance(value, dspy.Prediction):
        names = [name for name in dict(value) if name not in _WORKING_FIELDS]
        field = field or (names[0] if len(names) == 1 else "answer")
        if field not in value:
            raise JuryroomError(
                f"The agent gave the fields {listed(names) or 'none'}, but no {field}. "
                "Call one of them answer, or for a saved program name it in answer_field."
            )
        value = value[field]
    usable = not math.isnan(value) if isinstance(value, float) else isinstance(value, str | int | list) and value != []
    text = steps.as_text(value) if usable else ""
    if len(text) > LONGEST_REPLY:
        return Outcome("failed", OVERLONG)
    if not text.strip():
        return Outcome("failed", f"The agent gave no text, but {reprlib.repr(value)}.")
    return Outcome(status, text.strip())


def _load_program(path: Path, maker: str | None) -> dspy.Module:
    """A whole program's folder, or the state of one that `maker` builds."""
    try:
        if path.is_dir():
            program: dspy.Module = dspy.load(path, allow_pickle=True)
        else:
            program = code.load(maker)() if maker else _guess_program(path)
            program.load(path)
    except JuryroomError:
        raise
    except Exception as error:
        # Loading runs the program's own code, which may raise anything.
        raise JuryroomError(f"Could not load the DSPy program {path}. {type(error).__name__}: {error}") from error
    # A model that was saved with it would be called unrecorded, and at no known price.
    program.set_lm(None)
    return program


def _guess_program(path: Path) -> dspy.Module:
    """A JSON file holds no structure, but that of a lone Predict or ChainOfThought can be told from its fields."""
    state = json.loads(path.read_bytes())
    reasons = [name for name in state if name != "metadata"] == ["predict"]
    fields = (state["predict"] if reasons else state).get("signature", {}).get("fields", [])
    names = [re.sub(r"\W+", "_", field["prefix"].lower()).strip("_") for field in fields]
    if len(names) != 2 + reasons:
        raise JuryroomError(
            "The file holds the state of a program, but not its code. Name the program's class in function, "
            "or save it with save_program=True."
        )
    return (dspy.ChainOfThought if reasons else dspy.Predict)(f"{names[0]} -> {names[-1]}")


def _first_input(program: dspy.Module) -> str:
    parameters = inspect.signature(type(program).forward).parameters.values()
    named = [one.name for one in parameters if one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL)][1:]
    if named:
        return str(named[0])
    signature = getattr(program, "signature", None) or program.predictors()[0].signature
    return str(next(iter(signature.input_fields)))
