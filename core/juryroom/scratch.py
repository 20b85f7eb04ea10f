"""Write a file under a hidden name first, and know afterwards which files Juryroom wrote.

A draft can hold a whole workspace, so one that a killed process left must not stay. Its writer holds a lock beside it,
and notes its place in the user's own folder. Those notes are never in a workspace, which may be someone else's.
"""

import hashlib
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from juryroom.errors import JuryroomError

HOME = "JURYROOM_HOME"

_PREFIX = ".juryroom-part-"


def home() -> Path:
    return Path(os.environ.get(HOME) or "~/.juryroom").expanduser().resolve()


@contextmanager
def folder_in(parent: Path) -> Iterator[Path]:
    """A folder that only this user can read, and that is gone after the block."""
    folder = parent.resolve(strict=True) / f"{_PREFIX}{secrets.token_hex(8)}"
    note = home() / "drafts" / folder.name
    try:
        with FileLock(_lock_of(folder)):
            write_note(note, os.fsencode(folder))
            folder.mkdir(mode=0o700)
            yield folder
    finally:
        _remove(folder)


def clear_abandoned(parents: Iterable[Path]) -> None:
    """Remove the drafts that nobody is writing: all those on record, and any others in these folders."""
    found: set[Path] = set()
    with suppress(OSError):
        found.update(Path(os.fsdecode(note.read_bytes())) for note in (home() / "drafts").iterdir())
    for parent in parents:
        with suppress(OSError):
            found.update(path for path in parent.glob(f"{_PREFIX}*") if path.is_dir())
            # Format 5 and earlier left these. One can hold a whole workspace, with text that has since been deleted.
            found.update(draft.parent for draft in parent.glob(".part-*/draft.duckdb"))
    for folder in found:
        if not folder.name.startswith((_PREFIX, ".part-")) or _lock_of(folder).is_symlink():
            continue
        # A lock that is held raises Timeout, which is an OSError.
        with suppress(OSError):
            if folder.exists() or _lock_of(folder).exists():
                with FileLock(_lock_of(folder), timeout=0):
                    pass
            _remove(folder)


def refuse_to_replace(path: Path) -> None:
    """Allows a path with no file, an empty file, or a file that is still as Juryroom wrote it."""
    with suppress(OSError):
        if _note_of(path).read_bytes() == _digest(path):
            return
    if path.is_file() and path.stat().st_size:
        raise JuryroomError(
            f"{path} exists, and Juryroom did not write it or it has been changed since. Choose another name, or "
            "replace it with --force (in Python, force=True)."
        )


def note_written(path: Path) -> None:
    with suppress(OSError):
        write_note(_note_of(path), _digest(path))


def _note_of(path: Path) -> Path:
    return home() / "written" / hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:32]


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest().encode()


def write_note(note: Path, content: bytes) -> None:
    """With no home to write to, as in some containers, there is no note."""
    with suppress(OSError):
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_bytes(content)


def _lock_of(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.lock")


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if not os.path.lexists(folder):
        for file in (_lock_of(folder), home() / "drafts" / folder.name):
            with suppress(OSError):
                file.unlink()
