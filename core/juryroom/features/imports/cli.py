"""The commands that import and export."""

import io
import shlex
import sys
from dataclasses import asdict, dataclass
from typing import Annotated, Literal, Unpack

from cyclopts import Parameter

from juryroom.cli.app import command, group
from juryroom.cli.flags import Encoding, Force, Names, Opened, SetName, TableFlags, Version
from juryroom.cli.output import changes_table, note, show, stored, summary_json, table
from juryroom.errors import JuryroomError, counted, quoted
from juryroom.features.imports import ImportOptions, Preview, ReadingOptions
from juryroom.files import formats
from juryroom.files.formats import Source
from juryroom.files.text import decode
from juryroom.frames import records
from juryroom.workspace import Workspace

group("import", "Import questions, answers, ratings, another tool's results, or a rubric.")
group("export", "Export questions, answers, ratings, rulings or a rubric.")

_ROWS_SHOWN = 5

File = Annotated[str, Parameter(help="A path, or - for standard input.")]
DateOrder = Annotated[Literal["day-first", "month-first"] | None, Parameter(help="How to read 01/02/2024.")]
Agent = Annotated[str | None, Parameter(metavar="NAME", help="Who answered, if the file does not say.")]
Out = Annotated[str, Parameter(help="Ends in .csv, .tsv, .xlsx, .json, .jsonl or .parquet.")]
Stale = Annotated[bool, Parameter(help="Also those of questions that have since been edited or archived.")]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class ImportFlags:
    set_name: SetName
    preview: Annotated[bool, Parameter(help="Show how it is read, and store nothing.")] = False


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class ExportFlags:
    set_name: SetName
    private: Annotated[bool, Parameter(help="Include the private questions.")] = False
    force: Force = False


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class RowFlags(TableFlags):
    """How a file of questions, answers or ratings is read.

    Args:
        no_header: The columns are named 1, 2 and so on.
        key_type: How a reference names a choice.
        references: In a cell with lines, semicolons or a Python list.
    """

    no_header: bool = False
    key_type: Literal["text", "letter", "from-0", "from-1"] | None = None
    references: Literal["one", "several"] | None = None

    def options(self) -> ReadingOptions:
        table = ReadingOptions(columns=self.columns, sheet=self.sheet, encoding=self.encoding)
        return {**table, "header": not self.no_header, "key_type": self.key_type, "references": self.references}


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class VerdictFlags:
    """How a file's verdicts are read.

    Args:
        scale: pass/fail, pairwise, 1-5, 'poor<fair<good' or a,b,c. NAME=1-5 is for one criterion.
        criterion: The name of the file's one criterion.
        raters: Only these raters, or these columns of a wide file.
        selection: How people's items were chosen.
    """

    scale: str | None = None
    criterion: str | None = None
    raters: Names = None
    selection: Literal["complete", "random", "picked"] | None = None


_ROWS, _VERDICTS = RowFlags(), VerdictFlags()


@command("import questions")
def _import_questions(
    file: File, /, *, workspace: Opened, into: ImportFlags, reading: RowFlags = _ROWS, dates: DateOrder = None
) -> None:
    """Add or update questions."""
    _import(workspace, "questions", file, into, **reading.options(), dates=dates)


@command("import answers")
def _import_answers(
    file: File,
    /,
    *,
    workspace: Opened,
    into: ImportFlags,
    reading: RowFlags = _ROWS,
    agent: Agent = None,
    agents: Names = None,
) -> None:
    """Add answers made elsewhere, to be judged with `run --agent imported`.

    Args:
        agents: The columns of a file that has one for each agent.
    """
    _import(workspace, "answers", file, into, **reading.options(), agent=agent, agents=agents)


@command("import ratings")
def _import_ratings(
    file: File,
    /,
    *,
    workspace: Opened,
    into: ImportFlags,
    reading: RowFlags = _ROWS,
    verdicts: VerdictFlags = _VERDICTS,
    rubric: str | None = None,
    sides: Names = None,
    people: Names = None,
) -> None:
    """Add ratings, long or wide, with their questions and answers.

    Args:
        rubric: The rubric whose criteria and scales the raters used.
        sides: The verdicts that mean the first answer of a pair, the second, and a tie.
        people: The raters who are people.
    """
    options: ReadingOptions = {**reading.options(), "sides": sides}
    _import(workspace, "ratings", file, into, **options, **asdict(verdicts), rubric=rubric, people=people)


@command("import results")
def _import_results(
    file: File,
    /,
    *,
    workspace: Opened,
    into: ImportFlags,
    verdicts: VerdictFlags = _VERDICTS,
    agent: Agent = None,
    encoding: Encoding = None,
) -> None:
    """Add another tool's log or traces, or a table of transcripts."""
    _import(workspace, "results", file, into, **asdict(verdicts), agent=agent, encoding=encoding)


def _import(workspace: Workspace, kind: str, file: str, into: ImportFlags, **options: Unpack[ImportOptions]) -> None:
    source: Source = file
    if file == "-":
        source = io.StringIO(decode(formats.PASTED, sys.stdin.buffer.read(), options["encoding"]))
    if into.preview:
        _show_preview(workspace.preview_import(source, into.set_name, kind=kind, **options))
        return
    done = workspace.import_file(source, into.set_name, kind=kind, **options)
    stored(done)
    if done.changed:
        note(f"To bring back what this replaced: juryroom imports undo --set {shlex.quote(into.set_name)}")


def _show_preview(seen: Preview) -> None:
    rows, done = records(seen.rows.head(_ROWS_SHOWN)), seen.outcome
    firsts = {name: ", ".join(quoted(row[name], 24) for row in rows[:3]) for name in seen.columns}
    columns = [
        {"column": name, "holds": role or "not used", "first rows": firsts[name]} for name, role in seen.columns.items()
    ]
    lines = [table(columns, ""), *filter(None, [changes_table(seen.changes)])]
    lines += [*done.notes, f"Nothing was stored. An import would give: {done}"] if done else []
    facts = {"columns": seen.columns, "rows": rows, "outcome": done and summary_json(done), "problem": seen.problem}
    show(facts | {"changes": seen.changes.listed, "more_changes": seen.changes.more}, "\n".join(lines))
    if seen.problem:
        raise JuryroomError(seen.problem)


@command("export questions")
def _export_questions(out: Out, /, *, workspace: Opened, flags: ExportFlags) -> None:
    """Write the set's questions."""
    _show_export(workspace, out, flags, workspace.export_questions(out, **asdict(flags)), "question")


@command("export answers")
def _export_answers(out: Out, /, *, workspace: Opened, flags: ExportFlags, stale: Stale = False) -> None:
    """Write the set's answers."""
    _show_export(workspace, out, flags, workspace.export_answers(out, **asdict(flags), stale=stale), "answer")


@command("export ratings")
def _export_ratings(out: Out, /, *, workspace: Opened, flags: ExportFlags, stale: Stale = False) -> None:
    """Write the set's ratings."""
    _show_export(workspace, out, flags, workspace.export_ratings(out, **asdict(flags), stale=stale), "rating")


@command("export rulings")
def _export_rulings(out: Out, /, *, workspace: Opened, flags: ExportFlags, stale: Stale = False) -> None:
    """Write the set's rulings."""
    _show_export(workspace, out, flags, workspace.export_rulings(out, **asdict(flags), stale=stale), "ruling")


def _show_export(workspace: Workspace, out: str, flags: ExportFlags, rows: int, noun: str) -> None:
    if not flags.private and (hidden := len(workspace.questions(flags.set_name, split="private"))):
        note(f"Left out {counted(hidden, 'private question')}. --private includes them.")
    show({"rows": rows, "file": out}, f"Wrote {counted(rows, noun)} to {out}.")


@command("import rubric")
def _import_rubric(file: str, /, *, workspace: Opened, name: str | None = None, encoding: Encoding = None) -> None:
    """Add a rubric, or a new version of one, from TOML or JSON.

    Args:
        name: By default, the name in the file, else the file's.
    """
    saved, version = workspace.import_rubric(file, name=name, encoding=encoding)
    show({"name": saved, "version": version}, f"The rubric {saved} is at version {version}.")


@command("export rubric")
def _export_rubric(out: str, /, *, workspace: Opened, name: str, force: Force = False, at: Version = None) -> None:
    """Write a rubric.

    Args:
        out: Ends in .toml or .json.
    """
    workspace.export_rubric(out, name, version=at, force=force)
    show({"file": out}, f"Wrote the rubric {name} to {out}.")
