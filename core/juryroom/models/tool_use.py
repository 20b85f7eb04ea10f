"""The rule for tool use: which tools the agent called, and with what arguments."""

import ast
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from juryroom.domain.messages import Message, ToolCall, transcript
from juryroom.domain.records import Outcome, Question
from juryroom.domain.replies import Reply
from juryroom.errors import JuryroomError, quoted

NO_EXPECTED_CALL = 'No reference of the question is a tool call, such as search() or book(city="Oslo").'

_NAME = r"[\w./:-]+"
_CALL = re.compile(rf"({_NAME})\((.*)\)", re.DOTALL)
_ARGUMENT_KEYS = ("arguments", "args", "kwargs", "input", "parameters")
_JSON_WORDS = {"true": True, "false": False, "null": None}
_MALFORMED = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)


class Expected(NamedTuple):
    """A call matches if it has these arguments with these values. It may have others too."""

    name: str
    arguments: Mapping[str, object]

    def __str__(self) -> str:
        given = f" with {json.dumps(self.arguments, ensure_ascii=False)}" if self.arguments else ""
        return f"{self.name}{given}"

    def matches(self, call: ToolCall) -> bool:
        if call.name != self.name:
            return False
        given = _object(call.arguments) or {}
        return all(name in given and _same(given[name], value) for name, value in self.arguments.items())


def from_settings(entries: Sequence[str]) -> list[Expected]:
    found = []
    for entry in entries:
        if not (calls := [Expected(entry, {})] if re.fullmatch(_NAME, entry) else _read(entry)):
            raise JuryroomError(
                f'{quoted(entry)} is not a tool call. Write a name, or a call such as book(city="Oslo", nights=2).'
            )
        found += calls
    return found


def from_references(question: Question) -> list[Expected]:
    """A bare word could be an answer in words, so here a call needs its brackets, or to be JSON."""
    return [call for reference in question.references for call in _read(reference.strip())]


def apply(question: Question, answer: Reply, called: Sequence[str], not_called: Sequence[str]) -> Outcome:
    """It passes if every expected call was made and no forbidden one. With no settings, the references are expected."""
    wanted, forbidden = from_settings(called), from_settings(not_called)
    if not wanted and not forbidden and not (wanted := from_references(question)):
        return Outcome("skipped", NO_EXPECTED_CALL)
    made = list(_own_calls(question, answer))
    findings = [_finding(one, made, wanted=True) for one in wanted]
    findings += [_finding(one, made, wanted=False) for one in forbidden]
    faults = [words for holds, words in findings if not holds]
    reasons = faults or [words for _, words in findings]
    reasons += [] if made else ["The answer records no call to any tool."]
    return Outcome("rated", "\n".join(reasons), "0" if faults else "1")


def _finding(expected: Expected, made: Sequence[tuple[int, ToolCall]], *, wanted: bool) -> tuple[bool, str]:
    if step := next((step for step, call in made if expected.matches(call)), None):
        return wanted, f"It called {expected} in step {step}{'' if wanted else ', and must not'}."
    others = [f"step {step} has {quoted(call.arguments, 200)}" for step, call in made if call.name == expected.name]
    return not wanted, f"It did not call {expected}{': ' if others else ''}{'; '.join(others[:3])}."


def _own_calls(question: Question, answer: Reply) -> Iterator[tuple[int, ToolCall]]:
    """With their steps. Those in the question's history, and a simulated user's, are not the agent's."""
    asked = [Message("user")] * len(question.messages())
    for step, message in enumerate(transcript(asked, answer.text, answer.messages), start=1):
        yield from ((step, call) for call in message.calls if message.role == "assistant")


def _read(text: str) -> list[Expected]:
    """NAME(a=1), NAME({"a": 1}), or JSON with a name and arguments, alone or in a list. Nothing for anything else."""
    with suppress(*_MALFORMED):
        if call := _CALL.fullmatch(text):
            arguments = _object(call[2])
            return [Expected(call[1], _keywords(call[2]) if arguments is None else arguments)]
        entries = json.loads(text)
        return [_from_json(entry) for entry in (entries if isinstance(entries, list) else [entries])]
    return []


def _from_json(entry: object) -> Expected:
    if isinstance(entry, dict) and isinstance(entry.get("function"), dict):
        entry = entry["function"]
    if not isinstance(entry, dict) or not isinstance(entry.get("name"), str):
        raise ValueError(entry)
    keys = [key for key in _ARGUMENT_KEYS if key in entry]
    # Under another key, the arguments would go unchecked.
    if not keys and entry.keys() - {"name", "id", "type"}:
        raise ValueError(entry)
    given = (entry[keys[0]] if keys else None) or {}
    arguments = _object(given) if isinstance(given, str) else given
    if not isinstance(arguments, dict):
        raise ValueError(entry)
    return Expected(entry["name"], arguments)


def _keywords(text: str) -> dict[str, object]:
    """Parsed, and never run."""
    call = ast.parse(f"tool({text})", mode="eval").body
    if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name) or call.args:
        raise ValueError(text)
    if not all(one.arg for one in call.keywords):
        raise ValueError(text)
    given = {one.arg: ast.literal_eval(_JsonWords().visit(one.value)) for one in call.keywords}
    return dict(json.loads(json.dumps(given)))


class _JsonWords(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant(_JSON_WORDS[node.id]) if node.id in _JSON_WORDS else node


def _object(text: str) -> dict[str, object] | None:
    with suppress(*_MALFORMED):
        if isinstance(found := json.loads(text), dict):
            return found
    return None


def _same(one: object, other: object) -> bool:
    """As JSON values: 2 is 2.0, but neither "2" nor, as 1 is in Python, true."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_same(value, other[name]) for name, value in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same, one, other))
    return one == other and isinstance(one, bool) == isinstance(other, bool)
