"""Copies of a workspace's file. Each is made under another name and checked before it gets its own."""

import os
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from juryroom.errors import JuryroomError
from juryroom.scratch import folder_in
from juryroom.store.file import File, Tables, copy, log_of, table_names

FOLDER = "backups"
EXTENSION = ".duckdb"

_GENERATION = "restored"


def take(file: File, out: Path, turn: AbstractContextManager[None] | None = None) -> None:
    """`turn` is the workspace's lock, which is held while copying. Leave it out if you hold it already."""
    with scratch(out) as draft:
        with turn or nullcontext():
            copy(file.path, draft)
        with closing(File(draft, file.path, "No backup was written.")) as written:
            written.verify()
            written.checkpoint()
        put(draft, out)


def take_unchecked(file: File, out: Path) -> None:
    """Keep a file that cannot be read, byte for byte."""
    with scratch(out) as draft:
        copy(file.path, draft)
        put(draft, out)


@contextmanager
def scratch(out: Path) -> Iterator[Path]:
    """A place for the draft of `out`, on the same disk."""
    try:
        with folder_in(out.parent) as folder:
            yield folder / f"draft{EXTENSION}"
    except OSError as error:
        raise JuryroomError(f"Cannot write {out}: {error.strerror}.") from error


def put(draft: Path, out: Path, mode: int = 0o600) -> None:
    """By default only its owner may read it, because it holds the private questions."""
    with draft.open("r+b") as file:
        os.fsync(file.fileno())
    draft.chmod(mode)
    # DuckDB would replay the log of the file that was there into the new one.
    log_of(out).unlink(missing_ok=True)
    draft.replace(out)
    if log_of(draft).exists():
        log_of(draft).replace(log_of(out))


def dated(label: str) -> str:
    return f"{datetime.now(UTC):%Y-%m-%d-%H%M%S}-{label}{EXTENSION}"


def free_name(workspace: Path, label: str) -> Path:
    """A path that is not in use among the workspace's own backups."""
    folder = workspace / FOLDER
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise JuryroomError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    names = (folder / dated(f"{label}-{n}" if n > 1 else label) for n in count(1))
    return next(name for name in names if not name.exists())


def generation(workspace: Path) -> bytes:
    """Changes with each restore. It lies beside the file, because the file's own contents go back in time."""
    try:
        with (workspace / _GENERATION).open("rb") as file:
            return file.read(32)
    except OSError:
        return b""


def next_generation(workspace: Path) -> None:
    with scratch(workspace / _GENERATION) as draft:
        draft.write_text(uuid.uuid4().hex, encoding="ascii")
        draft.replace(workspace / _GENERATION)


def holds_data(tables: Tables) -> bool:
    names = (name for name in table_names(tables) if name != '"juryroom_migrations"')
    return any(tables.rows(f"SELECT 1 FROM {name} LIMIT 1") for name in names)


def starting(tables: Tables) -> list[float]:
    """For each job that is stored as starting, the seconds since it said so."""
    sql = "SELECT epoch(now()) - epoch(updated) FROM run_progress WHERE state = 'starting'"
    return [seconds for (seconds,) in tables.rows(sql)]
