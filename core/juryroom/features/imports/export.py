"""Export a set's questions, answers, ratings and rulings. Private questions stay out unless they are asked for."""

from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from juryroom.domain.records import ORIGINAL, Question
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError
from juryroom.features.imports import exported_messages
from juryroom.features.ratings import table as rating_table
from juryroom.features.sets import privacy
from juryroom.files import keys, writers
from juryroom.files.checklists import checklist_json
from juryroom.files.questions import DETAILS, question_record
from juryroom.files.ratings import settled_rank
from juryroom.files.writers import Out
from juryroom.frames import places, within
from juryroom.store import answers, members, questions, ratings
from juryroom.store.database import Database

# Written only when some row needs them.
_OPTIONAL = {
    "formality": ORIGINAL, "variant": "", "repeat": 1, "tags": [], "choices": [], "context": "", "answer_id": "",
    "answer_status": "answered", "pair_id": "", "order": "", "selection": None, "split": "dev", "stale": False,
    "rater_version_of": "", "cause": "", "annotator": "", "turns": [], "reference_material": "", "conversation": "",
    "point": "", "input_tokens": None, "output_tokens": None, "cost": None, "seconds": None,
}  # fmt: skip
_SINGLE = {"agent": "agent", "answer": "answer"}
_PAIR = {"agent_a": "agent", "answer_a": "answer", "agent_b": "other_agent", "answer_b": "other_answer"}


def export(
    database: Database, kind: str, out: Out, set_name: str, *, stale: bool = False, private: bool, force: bool = False
) -> int:
    always = kind == "answers" and writers.is_json(out)
    table = rows(database, kind, set_name, stale=stale, private=private, with_messages=always)
    if not len(table):
        hidden = not private and len(rows(database, kind, set_name, stale=stale, private=True))
        why = ", apart from private ones. Add --private to export those" if hidden else " to export"
        raise JuryroomError(f"{set_name} has no {kind}{why}.")
    return write(database, table, out, set_name, force=force)


def write(database: Database, table: pa.Table, out: Out, set_name: str, *, force: bool = False) -> int:
    writers.write(with_markers(database, table, set_name), out, force=force)
    return len(table)


def with_markers(database: Database, table: pa.Table, set_name: str) -> pa.Table:
    """Each private row carries the set's canary, so that it is there in whatever part of the file is copied."""
    if "split" in table.column_names and pc.any(marked := pc.equal(table["split"], "private")).as_py():
        table = table.append_column("canary", pc.if_else(marked, privacy.canary(database, set_name), ""))
    if _needs_key_type(table):
        table = table.append_column("key_type", pa.repeat("text", len(table)))
    return table


def _needs_key_type(table: pa.Table) -> bool:
    """Whether an import could take a reference that is a choice's text for a letter or a position."""
    if "choices" not in table.column_names:
        return False
    references = table["references" if "references" in table.column_names else "reference"]
    short = pc.less_equal(pc.utf8_length(pc.list_flatten(references).cast("string")), len("10.0"))
    rows = pc.list_parent_indices(references).filter(short)
    return any(map(keys.needs_type, table["choices"].take(rows).to_pylist(), references.take(rows).to_pylist()))


def rows(
    database: Database,
    kind: str,
    set_name: str,
    *,
    stale: bool = False,
    private: bool = False,
    with_messages: bool = False,
    with_items: bool = False,
) -> pa.Table:
    """A set's `questions`, `answers`, `ratings` or `rulings`. `with_messages` gives plain answers those too.

    `with_items` gives each rating its item's id.
    """
    with questions.reading(database, set_name) as (tables, set_id):
        if kind == "questions":
            levels = [level.name for level in questions.levels(tables, set_id)]
            current = [version.question for version in questions.current(tables, set_id)]
            return _question_rows([q for q in current if private or not q.private], levels)
        read = {"answers": answers.with_questions, "ratings": ratings.with_items, "rulings": ratings.rulings_with_items}
        stored = read[kind](tables, set_id)
        criteria = [known.criterion for known in members.criteria(tables, set_id)]
    if kind == "rulings":
        stored = pa.concat_tables([stored, *_settled(database, set_name, stored)], promote_options="permissive")
    for flag, wanted in (("stale", stale), ("private", private)):
        if not wanted and pc.any(stored[flag]).as_py():
            stored = stored.filter(pc.invert(stored[flag]))
    if kind == "ratings":
        scales = pa.array([c.scale_in_files for c in criteria], "string")
        place = pc.index_in(stored["criterion"], pa.array([c.name for c in criteria], "string"))
        own = ["criterion", "rater", "rater_kind", "value", "justification", "status", "scale"]
        own += ["item"] if with_items else []
        return _long_form(stored.append_column("scale", scales.take(place)), own)
    return _long_form(stored, ["criterion", "ruling", "note", "item"] if kind == "rulings" else [], with_messages)


def _settled(database: Database, set_name: str, made_here: pa.Table) -> Iterator[pa.Table]:
    """For each criterion, the rulings that a file's column of settled verdicts gave. The column is their annotator."""
    with questions.reading(database, set_name) as (tables, set_id):
        people = [rater["name"] for rater in members.every(tables, "raters", set_id) if rater["kind"] == "human"]
        if not (columns := [name for name in people if settled_rank(name) is not None]):
            return
        rated = ratings.with_items(tables, set_id)
    rated = rated.filter(pc.is_in(rated["rater"], pa.array(columns)))
    for criterion in pc.unique(rated["criterion"]).to_pylist():
        [verdicts] = rating_table.load(database, Scope(set_name, criterion), single=True, stale=True)
        here = made_here["item"].filter(pc.equal(made_here["criterion"], criterion))
        ruled = verdicts.items[verdicts.items.ruling.notna() & ~within(verdicts.items["item"], here)]
        own = rated.filter(pc.equal(rated["criterion"], criterion))
        own = own.take(places(ruled["item"], own["item"]))
        ruling = {"ruling": list(ruled.ruling), "annotator": [" or ".join(columns)] * len(own)}
        for name, cells in (ruling | dict.fromkeys(("note", "cause"), [""] * len(own))).items():
            own = own.append_column(name, pa.array(cells, pa.string()))
        yield own.select(made_here.column_names)


def _question_rows(chosen: Sequence[Question], levels: Sequence[str]) -> pa.Table:
    records = [question_record(question, levels) for question in chosen]
    table = pa.Table.from_pylist(records)
    if not records:
        return table
    nested = {"history": table["history"].to_pylist(), "checklist": [checklist_json(q.checklist) for q in chosen]}
    for name, cells in nested.items():
        table = table.set_column(table.column_names.index(name), name, writers.json_column(cells))
    # The column `history` is what lets a question with no text be imported again.
    textless = {"history"} if not all(question.text for question in chosen) else set()
    return table.drop_columns(
        [name for name in DETAILS if name not in textless and not any(one[name] for one in records)]
    )


def _long_form(stored: pa.Table, own: Sequence[str], with_messages: bool = False) -> pa.Table:
    columns = dict(zip(stored.column_names, stored.columns, strict=True))
    columns["variant"] = pc.if_else(pc.equal(columns["formality"], ORIGINAL), "", columns["variant"])
    columns["split"] = pc.if_else(columns["private"], "private", "dev")
    pair = pc.is_valid(columns.get("other_agent", pa.chunked_array([pa.nulls(len(stored))])))
    kinds = pc.unique(pair).to_pylist() or [False]
    sides: dict[str, pa.ChunkedArray] = {}
    for is_pair, names in ((False, _SINGLE), (True, _PAIR)):
        if is_pair in kinds:
            sides |= {out: pc.if_else(pc.equal(pair, is_pair), columns[name], "") for out, name in names.items()}
    optional = [name for name, usual in _OPTIONAL.items() if name in columns and _varies(columns[name], usual)]
    head = {"question_id": columns["question_id"], "question": columns["question"], "reference": columns["references"]}
    nested = exported_messages.question_columns(stored) | exported_messages.answer_columns(
        stored, pair, always=with_messages
    )
    return pa.table(head | sides | {name: columns[name] for name in (*own, *optional)} | nested)


def _varies(column: pa.ChunkedArray, usual: object) -> bool:
    if usual is None:
        return bool(column.null_count < len(column))
    differs = pc.greater(pc.list_value_length(column), 0) if usual == [] else pc.not_equal(column, usual)
    return bool(pc.any(differs).as_py())
