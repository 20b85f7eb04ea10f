"""The four kinds of import, a preview of each, and the record that lets one be undone."""

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from juryroom.errors import Ambiguous, JuryroomError, listed
from juryroom.features.imports import answers, overwritten, ratings
from juryroom.features.imports.options import ImportOptions, Options, options_for
from juryroom.features.imports.overwritten import Changes
from juryroom.features.sets import levels, questions
from juryroom.features.sets.questions import Imported
from juryroom.files import answers as answer_files
from juryroom.files import formats, headers, items, logs
from juryroom.files import questions as question_files
from juryroom.files import ratings as rating_files
from juryroom.files.checklists import read_checklist
from juryroom.files.columns import constant
from juryroom.files.conversations import has_transcripts
from juryroom.files.formats import Source, name_of
from juryroom.files.in_memory import InMemory
from juryroom.files.message_cells import messages_in
from juryroom.files.reading import TABLE_FORMATS, from_records, open_table
from juryroom.files.tables import Layout, Reading, Table, plain_name
from juryroom.store import imports as stored_imports
from juryroom.store import questions as stored_questions
from juryroom.store.database import Database
from juryroom.store.imports import Batch, Record

_ROWS_SHOWN = 20
_AS_LOGGED = Reading(references="one")


@dataclass(frozen=True)
class Preview:
    """`columns` gives each column's field, or "" if it is not used; `fields` are those that a column may have.

    `outcome` is what the import would give. If it would be refused, that is None and `problem` says why.
    Where the file reads in more than one way, `doubt` says so without naming a flag, and `asks` is the option to give.
    `changes` are the stored values that it would overwrite, before and after.
    """

    kind: str
    columns: Mapping[str, str]
    fields: Sequence[str]
    rows: pd.DataFrame
    outcome: Imported | None
    problem: str | None
    doubt: str = ""
    asks: str = ""
    changes: Changes = field(default_factory=Changes)


def run(database: Database, kind: str, source: Source, set_name: str, given: ImportOptions) -> Imported:
    options = options_for(kind, given)
    with _without_garbage_collection(), stored_imports.batch(database) as batch:
        done = _store(batch, kind, *_open(database, kind, source, set_name, options), set_name, options)
        record(batch, set_name, kind, source, done)
    return done


def record(batch: Batch, set_name: str, kind: str, source: Source, done: object) -> Record:
    """List a batch among the set's imports, so that it can be undone."""
    repeats = isinstance(done, Imported) and done.unchanged > 0
    return batch.record(set_name, kind, name_of(source), str(done), repeats=repeats)


def adopt_questions(
    database: Database, source: Source, set_name: str, settings: Mapping[str, Any]
) -> tuple[Imported, list[str]]:
    """Import a study's questions, keeping nothing of earlier versions. It is listed only if it changed the set."""
    options = Options(**settings)
    table, layout = _open(database, "questions", source, set_name, options)
    layout.check(table)
    with stored_imports.batch(database) as batch:
        done, keys = questions.import_table(batch, table, set_name, options.dates, whole=True)
        if done.added or done.changed:
            record(batch, set_name, "questions", source, done)
    return done, keys


def preview(database: Database, kind: str | None, source: Source, set_name: str, given: ImportOptions) -> Preview:
    """Do the whole import and undo it."""
    options = options_for(kind, given) if kind else Options(**given)
    kind = kind or guess_kind(source, options.encoding)
    shown = Preview(kind, {}, (), pd.DataFrame(), None, None)
    try:
        table, layout = _open(database, kind, source, set_name, options)
        named = [index for index, header in enumerate(table.headers) if header]
        rows = {table.headers[index]: _first_cells(table, index) for index in named}
        shown = replace(
            shown,
            columns={table.headers[index]: table.roles[index] for index in named},
            fields=[] if kind == "results" else list(layout.names),
            rows=pd.DataFrame(rows, index=table.numbers[:_ROWS_SHOWN]),
        )
        with stored_imports.batch(database.dry_run()) as batch:
            done = _store(batch, kind, table, layout, set_name, options)
            with batch.read() as tables:
                changes = overwritten.of_import(tables, record(batch, set_name, kind, source, done))
        return replace(shown, outcome=done, changes=changes)
    except Ambiguous as refusal:
        return replace(shown, problem=str(refusal), doubt=refusal.doubt, asks=refusal.option)
    except JuryroomError as refusal:
        return replace(shown, problem=str(refusal))


def _first_cells(table: Table, index: int) -> list[str]:
    """Messages are shown by their summary, and a checklist by its points."""
    cells = list(map(str, table.columns[index].at(slice(_ROWS_SHOWN))))
    if table.roles[index] == "checklist":
        with suppress(JuryroomError):
            return ["; ".join(f"{one.weight:+g} {one.text}" for one in read_checklist(cell)) for cell in cells]
    return cells


def guess_kind(source: Source, encoding: str | None = None) -> str:
    with suppress(JuryroomError):
        source = logs.load(source)
        if isinstance(source, formats.Loaded) and logs.tool_of(source, encoding):
            return "results"
        table = open_table(source, rating_files.layout(wide=False), Reading(encoding=encoding))
        if kind := _kind_of_transcripts(table):
            return kind
        unknown = {table.plain(index): index for index in table.indexes("")}
        answered = "agent" in table or "modelid" in unknown
        answered |= any(headers.is_output(table.headers[index]) for index in table.indexes(""))
        if "answer" in table:
            # Beside nothing but a question, "answer" and "output" are the reference.
            answered |= "references" in table or plain_name(table.header("answer")) not in ("answer", "output")
        columns = (table.columns[i] for i in unknown.values() if headers.could_be_rater(table.headers[i]))
        raters = sum(rating_files.could_be_verdicts(column, numbers=answered) for column in columns)
        if "rater" in table or "answer_a" in table or raters > 1 or (answered and "value" in table):
            return "ratings"
        if answered:
            return "answers"
    return "questions"


def _kind_of_transcripts(table: Table) -> str | None:
    """For a file with passages, or with messages in which an agent has the last word or has used a tool."""
    table = items.with_transcripts(table)
    own = [messages_in(cell) for cell in table.column("messages").values if cell]
    acted = any(one[-1].role != "user" or any(step.calls for step in one) for one in own)
    scored = rating_files.with_own_scores(table)
    if "messages_a" in table or ((own or "passages" in table) and (scored or "rater" in table)):
        return "ratings"
    if acted or ("passages" in table and "answer" in table):
        people = any(headers.could_be_person(table.headers[index]) for index in table.unknown())
        return None if people and "agent" in table else "answers"
    return None


def _open(database: Database, kind: str, source: Source, set_name: str, options: Options) -> tuple[Table, Layout]:
    if kind == "results":
        loaded = logs.load(source)
        is_log = isinstance(loaded, formats.Loaded) and logs.tool_of(loaded, options.encoding)
        if not is_log and (found := _open_transcripts(loaded, options)):
            return found
        if isinstance(loaded, InMemory):
            raise JuryroomError(f"{loaded.name} is no log, and has no messages. Use import_answers or import_ratings.")
        log = logs.read_log(loaded, agent=options.agent, encoding=options.encoding, origin=source)
        layout = rating_files.layout(wide=False)
        table = from_records(log.name, log.records, layout, _AS_LOGGED)
        return table.noting(f"Read as a log of {log.tool}.", *log.notes), layout
    if kind == "questions":
        layout = question_files.layout(levels.names(database, set_name))
    else:
        layout = answer_files.layout(options.agents) if kind == "answers" else rating_files.layout(options.raters)
    return open_table(source, layout, options), layout


def _open_transcripts(source: formats.Loaded | InMemory, options: Options) -> tuple[Table, Layout] | None:
    """A plain table of transcripts, which no tool's reader knows. It need not have ratings."""
    layout = rating_files.layout(options.raters)
    if isinstance(source, formats.Loaded) and source.extension not in TABLE_FORMATS:
        return None
    table = open_table(source, layout, options)
    if not (has_transcripts(table) or "passages" in table):
        return None
    if table.ambiguity:
        raise JuryroomError(f"{table.ambiguity} Import it as answers or as ratings, which have that option.")
    if not options.agent and rating_files.holds_ratings(table) and "agent" not in table and "agent_a" not in table:
        table = table.noting(answer_files.UNNAMED)
    if options.agent and "agent" in table and len(agents := table.column("agent").values) > 1:
        raise JuryroomError(f"{table.name} holds several agents ({listed(agents)}). Leave out --agent.")
    if options.agent:
        table = table.with_field("agent", constant(" ".join(options.agent.split()), len(table)))
    return table, layout


def _store(database: Database, kind: str, table: Table, layout: Layout, set_name: str, options: Options) -> Imported:
    layout.check(table)
    if kind == "questions":
        return questions.import_table(database, table, set_name, options.dates)[0]
    if kind == "results" and rating_files.RATER_COLUMN not in table:
        return _store_log(database, table, set_name, options)
    if kind == "answers":
        answered, notes = answer_files.read_answers(table, options.agent)
        with stored_questions.editing(database, set_name, create=True) as (tables, set_id):
            return answers.store(tables, set_id, answered, notes + answers.warn_if_references(tables, set_id, table))
    given, notes = rating_files.read_ratings(table, options.raters)
    with stored_questions.editing(database, set_name, create=True) as (tables, set_id):
        wide = table if rating_files.RATER_COLUMN in table else None
        return ratings.store(tables, set_id, given, options, notes, wide)


def _store_log(database: Database, table: Table, set_name: str, options: Options) -> Imported:
    """A row without a rater is an answer that nobody judged, or a failed call."""
    judged = table.column("rater").where(bool) & ~table.column("answer_status").where(lambda word: word == "failed")
    alone = ~judged & ((table.column("agent").where(bool) & ("answer" in table)) | table.column("messages").where(bool))
    alone |= ~judged & ("passages" in table)
    notes, table = table.notes, replace(table, notes=())
    rated = rating_files.read_ratings(table.take(judged), options.raters) if judged.any() else None
    bare = answer_files.read_answers(table.take(alone)) if alone.any() else None
    with stored_questions.editing(database, set_name, create=True) as (tables, set_id):
        results = [ratings.store(tables, set_id, rated[0], options, rated[1])] if rated else []
        results += [answers.store(tables, set_id, *bare)] if bare else []
    if not results:
        raise JuryroomError(f"{table.name} holds no answers and no verdicts.")
    first, *rest = results
    more = [line for other in rest for line in (f"Besides, with no rating: {other}", *other.notes)]
    return replace(first, notes=tuple(dict.fromkeys((*notes, *first.notes, *more))))


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """An import makes millions of small tuples and no cycles. Python would search them for cycles over and over."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
