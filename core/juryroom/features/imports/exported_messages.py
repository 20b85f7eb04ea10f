"""The columns of an export that hold messages, passages and checklists."""

import json
from functools import cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from juryroom.domain import messages
from juryroom.domain.chat_formats import to_openai
from juryroom.domain.messages import Messages
from juryroom.domain.records import Point, Question
from juryroom.files import transcripts
from juryroom.files.checklists import checklist_json
from juryroom.files.writers import json_column

_ASKED = ("question", "context", "choices", "history", "turns", "formality", "variant")


def question_columns(stored: pa.Table) -> dict[str, pa.Array]:
    """Only those that some row needs."""
    columns = {}
    if _has_text(stored["history"]):
        columns["history"] = json_column(
            map(cache(lambda own: _written(messages.from_json(own))), stored["history"].to_pylist())
        )
    if pc.any(pc.greater(pc.list_value_length(stored["points"]), 0)).as_py():
        each = zip(stored["points"].to_pylist(), stored["weights"].to_pylist(), strict=True)
        columns["checklist"] = json_column(checklist_json(list(map(Point, *lists))) for lists in each)
    return columns


def answer_columns(stored: pa.Table, pair: pa.ChunkedArray, *, always: bool) -> dict[str, pa.Array]:
    """Each whole conversation, if some answer is more than one reply, or `always`. A pair's keep their passages."""
    pairs, columns = pair.to_pylist(), {}
    if any(pairs) and (_has_text(stored["messages"].filter(pair)) or _has_text(stored["other_messages"])):
        for name, prefix in (("messages_a", ""), ("messages_b", "other_")):
            each = _transcripts(stored, prefix, pairs)
            columns[name] = json_column(map(cache(_written), (whole for whole, _ in each)))
    if all(pairs) or not (always or _has_text(stored["messages"].filter(pc.invert(pair)))):
        return columns
    split = map(cache(_without_passages), _transcripts(stored, "", [not own for own in pairs]))
    for name, cells in zip(
        ("messages", "passages", "passage_names", "passage_steps"), zip(*split, strict=True), strict=True
    ):
        if any(cells) or name == "messages":
            columns[name] = json_column(cells)
    return columns


def _has_text(column: pa.ChunkedArray) -> bool:
    return bool(pc.any(pc.not_equal(column.cast(pa.string()), "")).as_py())


def _transcripts(stored: pa.Table, prefix: str, wanted: list[bool]) -> list[tuple[Messages, int]]:
    """Each row's conversation and the number of its question's messages; none in the rows that are not wanted."""

    @cache
    def whole(asked: tuple[Any, ...], answer: str, own: str, failed: bool) -> tuple[Messages, int]:
        text, context, choices, history, turns, level, variant = asked
        fields = {"choices": choices, "context": context, "history": messages.from_json(history), "turns": turns}
        question = Question("", text, variants={level: variant}, **fields).messages(level)
        # The text of a failed call is its cause, which the agent never said.
        if not own and (failed or not answer):
            return question, len(question)
        return messages.transcript(question, answer, messages.from_json(own)), len(question)

    lists = (stored[name].to_pylist() for name in _ASKED)
    asked = (tuple(tuple(one) if isinstance(one, list) else one for one in row) for row in zip(*lists, strict=True))
    failed = pc.equal(stored["answer_status"], "failed").to_pylist()
    rows = zip(
        wanted,
        asked,
        stored[f"{prefix}answer"].to_pylist(),
        stored[f"{prefix}messages"].to_pylist(),
        failed,
        strict=True,
    )
    return [whole(*row) if keep else ((), 0) for keep, *row in rows]


def _written(given: Messages) -> str:
    return json.dumps(to_openai(given), ensure_ascii=False) if given else ""


def _without_passages(transcript: tuple[Messages, int]) -> tuple[str, ...]:
    """OpenAI's form has no role for passages. Their steps are written only if they are not the usual ones."""
    whole, asked = transcript
    steps = [step for step, one in enumerate(whole, start=1) if one.role == "passage" and step > asked]
    found, chosen = [whole[step - 1] for step in steps], set(steps)
    rest = tuple(one for step, one in enumerate(whole, start=1) if step not in chosen)
    usual = asked + transcripts.usual_place(rest[asked:]) + 1
    names = [one.name for one in found]
    lists = (
        [one.text for one in found],
        names if any(names) else [],
        [] if steps == [*range(usual, usual + len(steps))] else steps,
    )
    return (_written(rest), *(json.dumps(one, ensure_ascii=False) if one else "" for one in lists))
