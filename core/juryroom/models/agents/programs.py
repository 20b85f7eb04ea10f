"""The agents and judges that are a DSPy program or a function of the user's."""

import asyncio
import inspect
import json
import re
import reprlib
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import dspy
from dspy.utils.callback import BaseCallback

from juryroom.domain.messages import Message
from juryroom.domain.records import Criterion, Outcome
from juryroom.errors import JuryroomError, listed
from juryroom.models import steps
from juryroom.models.agents import callables, code, exchange
from juryroom.models.agents.calculator import calculator
from juryroom.models.agents.prompted import ANSWER_CUT_OFF
from juryroom.models.chat import Agent, Model
from juryroom.models.judges import functions
from juryroom.models.judges.shown import Shown
from juryroom.models.roles import as_one_text
from juryroom.models.specs import ModelSpec

MAX_STEPS = 10

_WORKING_FIELDS = ("reasoning", "history", "termination_reason")
_MESSAGES = "messages"


def build(spec: ModelSpec, model: Model | None) -> Agent:
    """Runs the user's code, if the spec names any."""
    if spec.program:
        return Program(_load_program(Path(spec.program), spec.function), spec.answer_field, model)
    if spec.is_function:
        return Function(spec, model)
    tools = [calculator if tool == "calculator" else code.load(tool) for tool in spec.tools or ()]
    signature = dspy.Signature("question -> answer", spec.instructions or "Answer the question.")
    return ReAct(dspy.ReAct(signature, tools, max_iters=spec.max_steps or MAX_STEPS), "answer", model)


class Program:
    """A DSPy program, with the adapter that it was written for. Its first input gets the question."""

    def __init__(self, program: dspy.Module, answer_field: str | None, model: Model | None) -> None:
        self._program, self._answer_field, self._model = program, answer_field, model
        self._input = _first_input(program)
        self._adapter = dspy.XMLAdapter(use_native_function_calling=True, use_json_adapter_fallback=False)

    def complete(self, messages: Sequence[Message]) -> Outcome:
        return self._run(messages, self._model)

    def _run(self, messages: Sequence[Message], model: Model | None) -> Outcome:
        def cut_off() -> bool:
            return any(step.get("finish") == "length" for step in steps.current())

        given = exchange.as_dicts(messages) if self._input == _MESSAGES else as_one_text(messages)
        try:
            with dspy.context(adapter=self._adapter, lm=model and model.lm, callbacks=[_StepRecorder()]):
                prediction = self._program(**{self._input: given})
        except (dspy.AdapterParseError, ValueError) as error:
            if cut_off():
                return Outcome("failed", ANSWER_CUT_OFF)
            if isinstance(error, dspy.AdapterParseError):
                return Outcome("failed", "The model did not reply in the form that the program asked for.")
            raise
        return _returned(prediction, self._answer_field, messages, "cut off" if cut_off() else "answered")


class ReAct(Program):
    """The last message is its question. The earlier ones open each of its requests, in their own roles."""

    def complete(self, messages: Sequence[Message]) -> Outcome:
        return self._run(messages[-1:], self._model and self._model.after(messages[:-1]))


class Function:
    """The user's function or DSPy module. DSPy uses the spec's model, or for a callable what the user configured."""

    def __init__(self, spec: ModelSpec, model: Model | None) -> None:
        self._settings: Mapping[str, object] = {"adapter": None, "lm": model and model.lm}
        if spec.in_memory:
            held = callables.held(spec)
            self._name, self._function, self._settings = spec.name, held.function, held.settings
        else:
            self._name, self._function = Path(spec.function or "").name, code.load(spec.function or "")
        self._parameters = callables.parameters(self._function)

    def complete(self, messages: Sequence[Message]) -> Outcome:
        """It gets the question, or the messages if a parameter has that name."""
        first = next(iter(self._parameters.values()), None)
        wanted = self._parameters.get(_MESSAGES)
        main = exchange.as_dicts(messages) if wanted else as_one_text(messages)
        if first is None or first.kind in (first.VAR_POSITIONAL, first.VAR_KEYWORD):
            by_name = first and first.kind == first.VAR_KEYWORD
            returned = self._call([] if by_name else [main], {"question": main} if by_name else {}, main)
        else:
            # Another parameter before the messages gets the last turn.
            named = {first.name: messages[-1].text, _MESSAGES: main} if wanted else {first.name: main}
            returned = self._call_by_name(named, main)
        return _returned(returned, None, messages, "answered")

    def rate(self, criterion: Criterion, shown: Shown) -> Outcome:
        functions.check(self._name, self._parameters, [criterion])
        if skipped := functions.lacking(self._parameters, shown):
            return skipped
        named = functions.arguments(self._parameters, criterion, shown)
        returned = self._call_by_name(named, named)
        return functions.outcome(dict(returned) if isinstance(returned, dspy.Prediction) else returned, criterion.scale)

    def _call_by_name(self, named: Mapping[str, object], recorded: object) -> object:
        only = [name for name, one in self._parameters.items() if one.kind == one.POSITIONAL_ONLY]
        given = [named.get(name, self._parameters[name].default) for name in only]
        return self._call(given, {name: value for name, value in named.items() if name not in only}, recorded)

    def _call(self, given: Sequence[object], named: Mapping[str, object], recorded: object) -> object:
        step: steps.Step = {"kind": "function", "name": self._name, "arguments": steps.as_text(recorded)}
        with steps.recorded(step), dspy.context(**self._settings, callbacks=[_StepRecorder()]):
            returned = self._function(*given, **named)
            returned = asyncio.run(returned) if inspect.iscoroutine(returned) else returned
            step["reply"] = steps.shortened(returned)
        return returned


class _StepRecorder(BaseCallback):
    """Adds each use of a tool to the steps, and a module's reasoning to the request that gave it."""

    def __init__(self) -> None:
        self._open: dict[str, tuple[steps.Step, float]] = {}

    def on_module_end(self, call_id: str, outputs: object, exception: BaseException | None = None) -> None:
        last = next(reversed(steps.current()), None)
        if isinstance(outputs, dspy.Prediction) and last and last["kind"] == "request":
            thought = str(outputs.get("next_thought") or outputs.get("reasoning") or "")
            if thought and thought in last.get("reply", ""):
                last.setdefault("thinking", thought)

    def on_tool_start(self, call_id: str, instance: dspy.Tool, inputs: Mapping[str, object]) -> None:
        arguments = steps.as_text(inputs.get("kwargs", inputs))
        step: steps.Step = {"kind": "tool", "name": instance.name, "arguments": arguments}
        steps.current().append(step)
        self._open[call_id] = step, time.perf_counter()

    def on_tool_end(self, call_id: str, outputs: object, exception: BaseException | None = None) -> None:
        step, began = self._open.pop(call_id)
        step.update({"errors": [repr(exception)]} if exception else {"reply": steps.shortened(outputs)})
        step["seconds"] = round(time.perf_counter() - began, 3)


def _returned(returned: object, field: str | None, sent: Sequence[Message], status: str) -> Outcome:
    """The answer in what the user's code gave back: a text, a number, messages, or a prediction or a dict of them."""
    value, beside = returned, {}
    if isinstance(returned, dict) and not exchange.messages_in(returned):
        value, beside = returned.get(field or "answer", returned), returned
    elif isinstance(returned, dspy.Prediction):
        names = [name for name in dict(returned) if name not in _WORKING_FIELDS]
        answers = [name for name in names if name not in exchange.BESIDE_THE_ANSWER] or names
        field = field or (answers[0] if len(answers) == 1 else "answer")
        beside = {name: returned[name] for name in names if name != field}
        if field not in returned and not exchange.messages_in(beside.get("messages")):
            raise JuryroomError(
                f"The agent gave the fields {listed(names) or 'none'}, but no {field}. "
                "Call one of them answer, or for a saved program name it in answer_field."
            )
        value = returned.get(field)
    answer = exchange.answer_of(value, beside, sent, status)
    return answer or Outcome("failed", f"The agent gave no text, but {reprlib.repr(value)}.")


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
