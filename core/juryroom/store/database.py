"""One DuckDB file, shared by several processes.

DuckDB lets one process at a time open a file for writing. So each process keeps an in-memory connection
and attaches the file for one short block, under a file lock. A block stalls everyone else: never nest
two, call a model or draw a page inside one.
"""

import copy
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from duckdb import DuckDBPyConnection

from juryroom import scratch
from juryroom.errors import JuryroomError
from juryroom.store import backups, migrations
from juryroom.store.file import File, Memo
from juryroom.store.file import Tables as Tables
from juryroom.store.file import copy as copy_file
from juryroom.store.locks import turn

FILE_NAME = "juryroom.duckdb"

_IF_DAMAGED = "Put back a backup with `juryroom workspace restore FILE`, or choose another folder with --workspace."


class Database:
    """Creates or upgrades the file in `folder`, then opens it for one block at a time."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._file = main_file(folder)
        self._threads = threading.Lock()
        self._ending = "COMMIT"
        self._memo: Memo = {}
        self._signature: object = None
        self._stamps: dict[str, int] = {}
        with turn(folder):
            scratch.clear_abandoned([folder, folder / backups.FOLDER])
            self._generation = backups.generation(folder)
            if not self._file.path.exists():
                self._create()
            elif (version := self._file.check_format()) < len(migrations.MIGRATIONS):
                self._upgrade(version)

    def read(self) -> AbstractContextManager[Tables]:
        return self._block(write=False)

    def write(self) -> AbstractContextManager[Tables]:
        """One transaction: all of the block is stored, or none of it."""
        return self._block(write=True)

    def dry_run(self) -> "Database":
        """The same workspace, but with every write undone as its block ends."""
        twin = copy.copy(self)
        twin._ending, twin._file = "ROLLBACK", main_file(self.folder)
        return twin

    def back_up(self, out: Path) -> None:
        """Other processes wait only while the bytes are copied."""
        backups.take(self._file, out, self._turn())

    def copy_in_memory(self, most_bytes: int) -> DuckDBPyConnection | None:
        """For snapshot.py. None if the file is larger than this."""
        with self._turn():
            return self._file.copy_in_memory() if self._file.path.stat().st_size <= most_bytes else None

    @contextmanager
    def erase(self) -> Iterator[Tables]:
        """As `write`, but what the block deletes is gone from the file's bytes too.

        DuckDB leaves deleted rows in its blocks. So the block works on a copy, the rows that are left go into a new
        file, and that takes the old one's place in one step. It needs room on the disk for two more copies.
        """
        path = self._file.path.resolve()
        with self._turn(), backups.scratch(path) as draft:
            self._refuse_if_restored()
            self._file.checkpoint()
            copy_file(path, working := draft.with_stem("working"))
            with closing(File(working, path, _IF_DAMAGED)) as file:
                with file.attached(write=True) as tables:
                    file.version(tables)
                    yield tables
                file.copy_rows(draft)
            backups.put(draft, path, path.stat().st_mode)
            self._memo.clear()

    def _refuse_if_restored(self) -> None:
        """A write that was prepared before a restore would be based on the data that it replaced."""
        if backups.generation(self.folder) != self._generation:
            raise JuryroomError(
                f"{self.folder} was restored from a backup after it was opened here, so this was not stored. "
                "Open it again, or reload the page."
            )

    @contextmanager
    def _block(self, *, write: bool) -> Iterator[Tables]:
        with self._turn():
            if write:
                self._refuse_if_restored()
            elif (signature := self._file.signature()) != self._signature:
                self._signature, self._stamps = signature, {}
            with self._file.attached(write=write, ending=self._ending) as tables:
                self._file.version(tables)
                if not write:
                    tables.memo, tables.stamps = self._memo, self._stamps
                yield tables

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with self._threads, turn(self.folder):
            if not self._file.path.exists():
                raise JuryroomError(f"{self._file.path} is gone. Put it back, or start Juryroom again for a new one.")
            yield

    def _create(self) -> None:
        # Built under another name, so that a kill cannot leave a workspace without its tables.
        path = self._file.path.with_suffix(".new")
        for leftover in self.folder.glob(f"{path.name}*"):
            leftover.unlink()
        with closing(File(path, self._file.path, _IF_DAMAGED)) as draft:
            draft.create()
        path.rename(self._file.path)

    def _upgrade(self, version: int) -> None:
        try:
            backups.take(self._file, backups.free_name(self.folder, f"format-{version}"))
        except JuryroomError as refusal:
            raise JuryroomError(
                f"{self.folder} has format {version}, and was not upgraded because the backup that comes first "
                f"failed. {refusal}"
            ) from refusal
        self._file.migrate(version)


def main_file(folder: Path) -> File:
    if "?" in str(folder):
        raise JuryroomError(f"{folder} cannot be a workspace: DuckDB cannot write to a path with a question mark.")
    return File(folder / FILE_NAME, folder / FILE_NAME, _IF_DAMAGED)
