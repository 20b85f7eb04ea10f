"""The steps that every removal shares: check, count, erase, and find where else the data lies."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from juryroom.errors import JuryroomError, counted
from juryroom.features.backups import backups
from juryroom.features.removal.result import Removal
from juryroom.jobs.job import Job
from juryroom.store import questions, removal, traces
from juryroom.store.database import Database, Tables

# It deletes rows of the set with this id, and says what it did. The id is empty for what all sets share.
Delete = Callable[[Tables, str], Removal]


def erase(
    database: Database, set_name: str | None, delete: Delete, *, dry_run: bool = False, delete_backups: bool = False
) -> Removal:
    """A dry run deletes the same rows, and is rolled back."""
    with database.dry_run().write() if dry_run else database.erase() as tables:
        set_id = "" if set_name is None else questions.find_set(tables, set_name)
        jobs = idle_jobs(database.folder, tables, set_id) if set_id else []
        counts, marks, quotes = removal.count_all(tables), traces.marks(tables), traces.quotes(tables, set_id)
        result = delete(tables, set_id)
        counts, marks = counts - removal.count_all(tables), marks - traces.marks(tables)
        notes = (*result.notes, *_still_quoted(quotes - traces.quotes(tables, set_id)))
        # The logs go first, so that a crash cannot leave one that quotes removed data.
        if not dry_run:
            _delete_logs(database.folder, jobs)
    holding = tuple(map(str, backups.holding(database, marks.keys())))
    result = replace(result, done=not dry_run, removed=dict(counts), notes=notes, backups=holding)
    return _without_backups(database, result) if result.done and delete_backups else result


def idle_jobs(folder: Path, tables: Tables, set_id: str) -> list[str]:
    """The names of the set's jobs. Refuses if one is at work, since it would go on with the set as it was."""
    jobs = removal.jobs(tables, set_id)
    if any(Job(folder, stored["job"]).progress(stored).active for stored in jobs):
        raise JuryroomError(
            f"A run or a check is under way on {questions.set_names(tables)[set_id]}. Stop it or let it finish, and "
            "try again. Nothing was changed."
        )
    return [stored["job"] for stored in jobs]


def _delete_logs(folder: Path, jobs: Iterable[str]) -> None:
    """A job's log has whatever its agents printed, and an earlier release's .json may name questions."""
    for name in jobs:
        for extension in ("log", "json"):
            Job(folder, name).file(extension).unlink(missing_ok=True)


def _still_quoted(quotes: Iterable[tuple[str, str]]) -> Iterator[str]:
    for place, count in sorted(Counter(place for place, _ in quotes).items()):
        yield f"The {place} has its own copy of {counted(count, 'removed text')}, which stays."


def _without_backups(database: Database, done: Removal) -> Removal:
    """Deletes the backups that hold the data. One that cannot be deleted stays listed in the result."""
    deleted = []
    for file in done.backups:
        with suppress(JuryroomError):
            backups.delete(database, file)
            deleted.append(file)
    return replace(done, backups=tuple(f for f in done.backups if f not in deleted), deleted_backups=tuple(deleted))
