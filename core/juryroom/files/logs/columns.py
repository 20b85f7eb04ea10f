"""Find the question among a user's own columns: promptfoo's vars, lm-eval's doc, Label Studio's data."""

import hashlib
import json
from collections.abc import Iterable

from juryroom.files.cells import to_text as text
from juryroom.files.logs.samples import is_secret, scrubbed
from juryroom.files.questions import TEXT_NAMES
from juryroom.files.tables import Record, plain_name

ID_NAMES = ("question_id", "qid", "id", "task_id")
QUESTION_NAMES = (*TEXT_NAMES, "text")
CONTEXT_NAMES = ("context", "passage")


def find(columns: Record, names: Iterable[str]) -> str | None:
    """The filled column with the first of these names."""
    filled = {plain_name(column): column for column, value in columns.items() if value not in (None, "", [])}
    return next((filled[name] for name in map(plain_name, names) if name in filled), None)


def take(columns: Record, names: Iterable[str]) -> object:
    """Remove that column, and give its value."""
    column = find(columns, names)
    return None if column is None else columns.pop(column)


def question_and_context(columns: Record) -> Record:
    """The column named like a question, with the others as context; failing that, all of them."""
    rest = {name: value for name, value in sorted(columns.items()) if text(value) and not is_secret(name)}
    question = text(take(rest, [*QUESTION_NAMES, *(rest if len(rest) == 1 else ())]))
    passage = text(take(rest, CONTEXT_NAMES)) if question else ""
    lines = scrubbed("\n".join(f"{name}: {text(value)}" for name, value in rest.items()))
    return {"question": question, "context": f"{passage}\n\n{lines}".strip()} if question else {"question": lines}


def digest(content: object) -> str:
    """A short name for a question that is the same in every log."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]
