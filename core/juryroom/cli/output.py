"""Print results: JSON or a table on standard output, all else on standard error."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from dataclasses import asdict, fields, is_dataclass
from typing import TYPE_CHECKING, Protocol, TextIO

from juryroom.domain.estimate import Estimate
from juryroom.errors import JuryroomError, counted, dollars, printable, quoted, time_left

if TYPE_CHECKING:
    from juryroom.domain.progress import OnProgress, Progress
    from juryroom.features.imports import Changes
    from juryroom.features.removal import Removal
    from juryroom.features.runs import Run
    from juryroom.features.sets import Imported

_CHANGES_SHOWN = 20

# The real standard output, while `results_only` keeps everyone else off it.
_results: list[TextIO] = []


@contextmanager
def results_only(*, whole_process: bool) -> Iterator[None]:
    """Send all but the result to standard error, such as what an agent's code prints.

    For the `whole_process`, that lasts until it exits, and covers its C libraries and the programs that it starts.
    """
    with ExitStack() as stack:
        if whole_process:
            sys.stdout.flush()
            _results.append(os.fdopen(os.dup(1), "w", encoding="utf-8"))
            os.dup2(2, 1)
        else:
            _results.append(sys.stdout)
            stack.enter_context(redirect_stdout(sys.stderr))
        try:
            yield
        finally:
            results = _results.pop()
            if whole_process:
                with suppress(BrokenPipeError):
                    results.close()


def say(text: str) -> None:
    out = _results[-1] if _results else sys.stdout
    encoding = out.encoding or "utf-8"
    print(printable(text).encode(encoding, "replace").decode(encoding), file=out)


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def as_json() -> bool:
    """Whether the command was given --json."""
    return bool(_results)


def show(value: object, text: str) -> None:
    """A command's result: `value` with --json, and otherwise `text`."""
    say(json.dumps(value, indent=2, allow_nan=False, default=_plain) if as_json() else text)


def _plain(value: object) -> object:
    """A result is its `to_json()` if it has one. Otherwise a dataclass is its fields, and a frame is its rows."""
    if hasattr(value, "to_json") and not hasattr(value, "columns"):
        return value.to_json()
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    import pandas as pd
    from pydantic_core import to_jsonable_python

    from juryroom.frames import records

    return records(value) if isinstance(value, pd.DataFrame) else to_jsonable_python(value)


def note_each(lines: Iterable[str]) -> None:
    for line in filter(None, dict.fromkeys(lines)):
        note(line)


def stored(summary: Imported) -> None:
    note_each(summary.notes)
    show(summary_json(summary), str(summary))


def summary_json(summary: Imported) -> dict[str, object]:
    return {name: value for name, value in asdict(summary).items() if name != "noun"}


def table(rows: Sequence[Mapping[str, object]], if_empty: str) -> str:
    if not rows:
        return if_empty
    lines = [list(rows[0]), *([" ".join(str("" if v is None else v).split()) for v in row.values()] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


@contextmanager
def progress_bar() -> Iterator[OnProgress]:
    """A bar on a terminal; in a log, a line for each tenth of the work, each download and each new delay."""
    from tqdm import tqdm

    last: object = None
    with tqdm(total=1, bar_format="{percentage:3.0f}% |{bar:20}| {desc}", disable=None, leave=False) as bar:

        def report(progress: Progress) -> None:
            nonlocal last
            if progress.state != "running":
                return
            counts = f"{progress.done:,} of {progress.total:,} calls"
            failed, cost = progress.failed and f"{progress.failed:,} failed", progress.cost and dollars(progress.cost)
            line = ", ".join(map(str, filter(None, [counts, failed, cost, time_left(progress.seconds_left)])))
            # A terminal has one line, and why nothing moves matters more than what should.
            message = " ".join(progress.delays) or progress.message
            line = f"{line}. {message}" if progress.total else message
            kinds = [re.split(r"\. | in \d", delay)[0] for delay in progress.delays]
            stage = 10 * progress.done // max(progress.total, 1), progress.download is None, kinds
            if not bar.disable:
                bar.n = progress.done / max(progress.total, 1) if progress.download is None else progress.download
                bar.set_description_str(line)
            elif stage != last:
                last = stage
                note(line)

        yield report


def changes_table(changes: Changes) -> str:
    """Empty if there are none. JSON has the whole texts."""
    shown = changes.listed[:_CHANGES_SHOWN]
    rows = [asdict(one) | {"before": quoted(one.before, 50), "after": quoted(one.after, 50)} for one in shown]
    more = len(changes.listed) - len(shown) + changes.more
    return table(rows, "") + (f"\nand {more:,} more" if more else "")


def about(estimate: Estimate) -> dict[str, object]:
    clusters = {"clusters": estimate.clusters} if estimate.clusters else {}
    return {"questions": estimate.questions, **clusters, "method": estimate.method, "warning": estimate.warning}


def show_run(run: Run) -> None:
    if run.active:
        words = f"Run {run.number} goes on in the background. `juryroom status {run.number}` shows how far it is."
        show(run, words)
        return
    show(run, summary_of(run))
    refuse_unfinished(run)


def summary_of(run: Run) -> str:
    failed = f", {run.failed:,} failed" if run.failed else ""
    unread = f", {run.no_verdict:,} of them with no readable verdict" if run.no_verdict else ""
    ending = {"done": "is done", "running": "is running"}.get(run.state, "is not finished")
    stored = (
        f"Run {run.number} {ending}: {run.done - run.failed:,} of {counted(run.total, 'call')} stored{unread}{failed}."
    )
    return f"{stored} {run.spending}." if run.spending else stored


def refuse_unfinished(run: Run) -> None:
    if run.state != "done":
        capped = run.state == "stopped" and run.max_cost is not None
        again = "" if capped else "\nThe same command again makes only the calls that are missing."
        raise JuryroomError(run.message + again)


class Remove(Protocol):
    def __call__(self, *, dry_run: bool, delete_backups: bool) -> Removal: ...


def show_removal(removal: Removal) -> None:
    lines = [str(removal), changes_table(removal.changes), removal.warning, *removal.notes]
    lines += [f"Deleted the backup {file}." for file in removal.deleted_backups]
    if removal.backups:
        how = "Delete one with `juryroom workspace backups --delete FILE`"
        lines.append(f"These backups hold some of it. {how if removal.done else '--delete-backups deletes them too'}:")
        lines += [f"  {file}" for file in removal.backups]
    show(removal, "\n".join(filter(None, lines)))


def confirmed(remove: Remove, *, yes: bool, delete_backups: bool) -> None:
    """Without --yes, a command that deletes only says what it would take."""
    show_removal(remove(dry_run=not yes, delete_backups=delete_backups))
    if not yes:
        raise JuryroomError("Nothing was changed. This cannot be undone; to go ahead, add --yes.")
