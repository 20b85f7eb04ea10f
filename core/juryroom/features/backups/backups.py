"""Back a workspace up as one file, put a backup in its place, and find or delete those that hold removed data."""

import io
import json
import os
from collections.abc import Collection
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd

from juryroom import scratch
from juryroom.domain.records import digest
from juryroom.errors import JuryroomError
from juryroom.jobs import job
from juryroom.store import backups, file, origin, traces
from juryroom.store.backups import EXTENSION
from juryroom.store.backups import generation as generation
from juryroom.store.database import FILE_NAME, Database, main_file
from juryroom.store.file import File, Unreadable
from juryroom.store.location import VARIABLE as VARIABLE
from juryroom.store.location import locate as locate
from juryroom.store.locks import turn
from juryroom.store.traces import Mark

Source = str | Path | io.BytesIO

_BUSY = "A run or another job is under way in {}. Stop it or let it finish, then restore. Nothing was changed."


def back_up(database: Database, out: str | Path | None, *, force: bool = False) -> Path:
    path = backups.free_name(database.folder, "backup") if out is None else Path(out).expanduser().resolve()
    if path.is_dir():
        path /= backups.dated(database.folder.name)
    if path.suffix.lower() != EXTENSION:
        raise JuryroomError(f"End the backup's name with {EXTENSION}, or name a folder that exists.")
    if path.exists() and (path.name == FILE_NAME or path.samefile(database.folder / FILE_NAME)):
        raise JuryroomError(f"{path} is a workspace's own file. Choose another name for the backup.")
    if not force:
        scratch.refuse_to_replace(path)
    database.back_up(path)
    if out is not None:
        scratch.note_written(path)
    if path not in _own(database.folder):
        elsewhere = dict.fromkeys(map(str, [*_elsewhere(database), path]))
        scratch.write_note(_list_file(database), json.dumps(list(elsewhere)).encode())
    return path


def as_bytes(database: Database) -> bytes:
    """For a download. The file lies in the workspace's folder meanwhile, and is cleared from there after a kill."""
    with backups.scratch(database.folder / FILE_NAME) as draft:
        database.back_up(draft)
        return draft.read_bytes()


def holding(database: Database, removed: Collection[Mark]) -> list[Path]:
    """The backups that hold some of the removed data. An unreadable one in the workspace counts too."""
    own, found = _own(database.folder), []
    for path in dict.fromkeys([*own, *_elsewhere(database)]) if removed else ():
        try:
            holds = traces.held_in(path, removed)
        except JuryroomError:
            holds = path in own
        if holds:
            found.append(path)
    return found


def delete(database: Database, given: str | Path) -> Path:
    """One of the workspace's own, by its name or path, or one that this user wrote elsewhere."""
    own, path = database.folder / backups.FOLDER / Path(given).name, Path(given).expanduser().resolve()
    if own in _own(database.folder) and (str(given) == own.name or path == own.resolve()):
        path = own
    elif path not in _elsewhere(database) or not _same_workspace(database, path):
        raise JuryroomError(f"{given} is not a backup of this workspace. `juryroom workspace backups` lists its own.")
    try:
        file.log_of(path).unlink(missing_ok=True)
        path.unlink()
    except OSError as error:
        raise JuryroomError(f"Cannot delete {path}: {error.strerror}.") from error
    return path


def _own(folder: Path) -> list[Path]:
    """The backups in the workspace's folder. No link is followed, since the workspace may be someone else's."""
    kept_in = folder / backups.FOLDER
    return [] if kept_in.is_symlink() else sorted(path for path in kept_in.glob(f"*{EXTENSION}") if path.is_file())


def _elsewhere(database: Database) -> list[Path]:
    """The backups that this user wrote outside the workspace's own folder of them, and that are still there."""
    try:
        return [path for path in map(Path, json.loads(_list_file(database).read_bytes())) if path.is_file()]
    except (OSError, ValueError):
        return []


def _same_workspace(database: Database, backup: Path) -> bool:
    """Whether this is still a backup of this workspace. Another file may have taken its place."""
    with database.read() as tables:
        created = origin.created(tables)
    with closing(File(backup, backup, "It was not deleted.")) as copy:
        copy.check_format()
        with copy.attached(write=False) as tables:
            return origin.created(tables) == created


def _list_file(database: Database) -> Path:
    """Lists the backups written elsewhere. It is in the user's home, so a workspace cannot name a file to delete."""
    with database.read() as tables:
        return scratch.home() / "backups" / f"{digest(origin.created(tables))}.json"


def holds_workspace(folder: Path) -> bool:
    return os.path.isfile(folder / FILE_NAME)  # noqa: PTH113 (Path's raises for a folder that may not be read)


def kept(folder: Path) -> pd.DataFrame:
    found = [(path, path.stat()) for path in (folder / backups.FOLDER).glob(f"*{EXTENSION}") if path.is_file()]
    rows = [
        (str(path), f"{datetime.fromtimestamp(about.st_mtime, UTC):%Y-%m-%dT%H:%M:%SZ}", _reason(path), about.st_size)
        for path, about in sorted(found, key=lambda entry: entry[1].st_mtime_ns, reverse=True)
    ]
    return pd.DataFrame(rows, columns=["file", "created", "reason", "bytes"])


def restore(folder: Path, source: Source) -> Path | None:
    """Returns the backup of what was there, if there was anything. The present file need not be readable."""
    with closing(main_file(folder)) as present:
        name = getattr(source, "name", "The backup") if isinstance(source, io.BytesIO) else Path(source).expanduser()
        if isinstance(name, Path) and not name.is_file():
            raise JuryroomError(f"There is no file {name}. Check the path.")
        if isinstance(name, Path) and present.path.exists() and name.samefile(present.path):
            raise JuryroomError(f"{name} is the workspace's own file. Choose a backup.")
        # Makes the folder, or says why it cannot be a workspace.
        with turn(folder):
            pass
        with backups.scratch(present.path) as draft:
            _fetch(source, draft)
            with closing(File(draft, name, "Nothing was restored. Choose another backup.")) as copy:
                copy.verify_and_upgrade()
            with turn(folder):
                if job.any_held(folder):
                    raise JuryroomError(_BUSY.format(folder))
                before = _back_up_present(present)
                backups.next_generation(folder)
                backups.put(draft, present.path, (present.path if present.path.exists() else draft).stat().st_mode)
    return before


def _fetch(source: Source, draft: Path) -> None:
    if isinstance(source, io.BytesIO):
        draft.write_bytes(source.getbuffer())
        return
    path = Path(source).expanduser()
    try:
        path.open("rb").close()
    except OSError as error:
        raise JuryroomError(f"Cannot read {path}: {error.strerror}.") from error
    file.copy(path, draft)


def _back_up_present(present: File) -> Path | None:
    if not present.path.exists():
        return None
    folder = present.path.parent
    try:
        present.check_format()
        with present.attached(write=False) as tables:
            if not backups.holds_data(tables):
                return None
            if any(map(job.just_started, backups.starting(tables))):
                raise JuryroomError(_BUSY.format(folder))
        backups.take(present, out := backups.free_name(folder, "before-restore"))
    except Unreadable:
        backups.take_unchecked(present, out := backups.free_name(folder, "unreadable"))
    return out


def _reason(path: Path) -> str:
    if "-format-" in path.stem:
        return f"before the upgrade from format {path.stem.partition('-format-')[2].partition('-')[0]}"
    reasons = {"-before-restore": "before a restore", "-unreadable": "unreadable, before a restore"}
    return next((words for label, words in reasons.items() if label in path.stem), "asked for")
