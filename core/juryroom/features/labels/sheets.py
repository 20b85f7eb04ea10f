"""Labelling outside the studio: the items go out as a data frame with their texts, and come back with verdicts."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import pandas as pd

from juryroom.domain.chat_formats import to_openai
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.features.labels import labels
from juryroom.files.cells import to_text
from juryroom.store import answers, questions, subjects
from juryroom.store.database import Database, Tables

# The Series comes first, since it can also be read as a mapping. Its empty cells are no skips.
Verdicts = pd.Series | pd.DataFrame | Mapping[str, str | float | None]


def with_texts(database: Database, scope: Scope, queue: pd.DataFrame) -> pd.DataFrame:
    """The items of a queue that still wait, with all that a rater sees and an empty `verdict`. It names no agent."""
    waiting = queue["item"][~queue.done].tolist()
    with questions.reading(database, scope.set_name) as (tables, set_id):
        items = answers.items(tables, set_id, waiting) if waiting else {}
    sheet = pd.DataFrame([_texts(items[item]) for item in waiting])
    sheet.insert(0, "item", pd.Series(waiting, dtype="str"))
    return sheet.assign(verdict=None, note=None)


def _texts(item: Mapping[str, Any]) -> dict[str, object]:
    question, subject = subjects.read(item)
    row: dict[str, object] = {"question_id": question.key}
    row["question"] = next((one.text for one in subject.transcripts[0][: subject.question_steps][::-1]), "")
    given = {"reference": to_text(subject.references), "reference_material": subject.reference_material}
    row |= {name: text for name, text in (given | {"point": item["point"]}).items() if text}
    sides = ["_a", "_b"] if len(subject.transcripts) > 1 else [""]
    for side, text, said in zip(sides, (item["answer"], item["other_answer"]), subject.transcripts, strict=False):
        row |= {f"answer{side}": text} | ({} if subject.is_plain else {f"messages{side}": to_openai(said)})
    return row


def by_note(verdicts: Verdicts, note: str) -> dict[str, Mapping[str, object]]:
    """The verdicts under each note. An item whose cell in a frame or a Series is empty goes on waiting."""
    if isinstance(verdicts, Mapping):
        return {note: verdicts}
    frame = verdicts.rename_axis("item").to_frame("verdict") if isinstance(verdicts, pd.Series) else verdicts
    frame = frame if "item" in frame else frame.reset_index()
    if any(list(frame.columns).count(name) != 1 for name in ("item", "verdict")):
        raise JuryroomError(
            f'A data frame of labels needs one column "item" and one "verdict", and has {listed(verdicts.keys())}. '
            "Fill in the frame that to_label(annotator, set_name, texts=True) gives."
        )
    notes = _cells(frame["note"]) if "note" in frame else [""] * len(frame)
    grouped: dict[str, dict[str, object]] = defaultdict(dict)
    given: set[str] = set()
    for item, verdict, own in zip(_cells(frame["item"]), _cells(frame["verdict"]), notes, strict=True):
        if verdict and item in given:
            raise JuryroomError(f"Item {quoted(item)} has two verdicts. Store each person's labels under their name.")
        if verdict:
            given.add(item)
            grouped[own or note][item] = verdict
    if not given:
        raise JuryroomError("Every verdict is empty, so nothing was stored. Fill some in first.")
    return dict(grouped)


def _cells(column: pd.Series) -> list[str]:
    return ["" if missing else to_text(cell) for cell, missing in zip(column, column.isna(), strict=True)]


def add(
    tables: Tables,
    scope: Scope,
    annotator: str,
    verdicts: Verdicts,
    note: str,
    shuffled_for: str | None,
    how: Mapping[str, object],
) -> None:
    """As `labels.add`, for verdicts in any form."""
    for place, (own, group) in enumerate(by_note(verdicts, note).items()):
        labels.refuse_if_live(tables, scope, group)
        submission = {"submission": f"{how['submission']}-{place}"} if place else {}
        labels.add(tables, scope, annotator, group, own, shuffled_for, {**how, **submission})
