"""The commands that import and export."""

import io
import shlex
import sys
from argparse import Namespace
from typing import Any

from juryroom.cli.output import changes_table, note, pick, result, stored, summary_json, table
from juryroom.errors import JuryroomError, counted, quoted
from juryroom.files import formats
from juryroom.files.formats import Source
from juryroom.files.text import decode
from juryroom.frames import records
from juryroom.workspace import Workspace

_OPTIONS = (
    "header",
    "sheet",
    "encoding",
    "key_type",
    "references",
    "sides",
    "dates",
    "agent",
    "agents",
    "scale",
    "criterion",
    "rubric",
    "raters",
    "people",
    "selection",
)
_ROWS_SHOWN = 5


def _source(a: Namespace) -> Source:
    return io.StringIO(decode(formats.PASTED, sys.stdin.buffer.read(), a.encoding)) if a.file == "-" else a.file


def _import(workspace: Workspace, a: Namespace) -> None:
    kind, options = a.command.removeprefix("import "), pick(a, *_OPTIONS)
    if getattr(a, "columns", None):
        options["columns"] = dict(a.columns)
    if a.preview:
        _preview(workspace, a, kind, options)
    else:
        done = getattr(workspace, f"import_{kind}")(_source(a), a.set_name, **options)
        stored(a.json, done)
        if done.changed:
            note(f"To bring back what this replaced: juryroom imports undo --set {shlex.quote(a.set_name)}")


def _preview(workspace: Workspace, a: Namespace, kind: str, options: dict[str, Any]) -> None:
    seen = workspace.preview_import(_source(a), a.set_name, kind=kind, **options)
    rows = records(seen.rows.head(_ROWS_SHOWN))
    columns = [
        {
            "column": name,
            "holds": role or "not used",
            "first rows": ", ".join(quoted(row[name], 24) for row in rows[:3]),
        }
        for name, role in seen.columns.items()
    ]
    lines = [
        table(columns, ""),
        *filter(None, [changes_table(seen.changes)]),
        *(seen.outcome.notes if seen.outcome else ()),
    ]
    lines += [f"Nothing was stored. An import would give: {seen.outcome}"] if seen.outcome else []
    outcome = seen.outcome and summary_json(seen.outcome)
    facts: dict[str, Any] = {"columns": seen.columns, "rows": rows, "outcome": outcome, "problem": seen.problem}
    facts |= {"changes": records(seen.changes.frame()), "more_changes": seen.changes.more}
    result(a.json, facts, "\n".join(lines))
    if seen.problem:
        raise JuryroomError(seen.problem)


def _export(workspace: Workspace, a: Namespace) -> None:
    kind = a.command.removeprefix("export ")
    rows = getattr(workspace, f"export_{kind}")(a.out, a.set_name, **pick(a, "stale", "private", "force"))
    if not a.private and (hidden := len(workspace.questions(a.set_name, split="private"))):
        note(f"Left out {counted(hidden, 'private question')}. --private includes them.")
    result(a.json, {"rows": rows, "file": a.out}, f"Wrote {counted(rows, kind.removesuffix('s'))} to {a.out}.")


def _import_rubric(workspace: Workspace, a: Namespace) -> None:
    name, version = workspace.import_rubric(a.file, name=a.name, encoding=a.encoding)
    result(a.json, {"name": name, "version": version}, f"The rubric {name} is at version {version}.")


def _export_rubric(workspace: Workspace, a: Namespace) -> None:
    workspace.export_rubric(a.out, a.name, version=a.version, force=a.force)
    result(a.json, {"file": a.out}, f"Wrote the rubric {a.name} to {a.out}.")


COMMANDS = {
    **{f"import {kind}": _import for kind in ("questions", "answers", "ratings", "results")},
    **{f"export {kind}": _export for kind in ("questions", "answers", "ratings", "rulings")},
    "import rubric": _import_rubric,
    "export rubric": _export_rubric,
}
