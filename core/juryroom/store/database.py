"""One DuckDB file, shared by several processes.

DuckDB lets one process at a time open a file for writing. So each process keeps an in-memory connection
and attaches the file for one short block, under a file lock. A block stalls everyone else: never nest
two, call a model or draw a page inside one.
"""

import copy
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa
from filelock import FileLock, Timeout

from juryroom.errors import JuryroomError
from juryroom.store import migrations

FILE_NAME = "juryroom.duckdb"
LOCK_SECONDS = 120

_SETTINGS: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
# These mean a fault in our SQL, not in the file.
_OUR_FAULTS = (duckdb.ProgrammingError, duckdb.DataError, duckdb.IntegrityError)


class Tables:
    """The attached file, for the length of one block."""

    def __init__(self, cursor: duckdb.DuckDBPyConnection) -> None:
        self._cursor = cursor

    def rows(self, sql: str, /, **values: object) -> list[tuple[Any, ...]]:
        return self._cursor.execute(sql, values).fetchall()

    def records(self, sql: str, /, **values: object) -> list[dict[str, Any]]:
        rows = self.rows(sql, **values)
        names = [column[0] for column in self._cursor.description]
        return [dict(zip(names, row, strict=True)) for row in rows]

    def frame(self, sql: str, /, **values: object) -> pd.DataFrame:
        return self._cursor.execute(sql, values).df()

    def arrow(self, sql: str, /, **values: object) -> Any:
        return self._cursor.sql(sql, params=values).to_arrow_table()

    @contextmanager
    def incoming(self, rows: Any) -> Iterator[None]:
        """Lets SQL read an Arrow table as `incoming`."""
        self._cursor.register("incoming", rows)
        yield
        self._cursor.unregister("incoming")

    def append(self, table: str, rows: Any, *, unless_same: Sequence[str] = ()) -> None:
        """Insert a list of dicts or an Arrow table, less the rows that match a stored one on `unless_same`."""
        if not len(rows):
            return
        same = " AND ".join(f"stored.{column} = incoming.{column}" for column in unless_same)
        unless = f"WHERE NOT EXISTS (FROM {table} stored WHERE {same})" if same else ""
        with self.incoming(pa.Table.from_pylist(rows) if isinstance(rows, list) else rows):
            self.rows(f"INSERT INTO {table} BY NAME SELECT * FROM incoming {unless}")

    def append_columns(self, table: str, columns: Mapping[str, Sequence[object]], **same: str) -> None:
        """For many rows, which are lighter as columns. `same` gives those that do not vary."""
        count = len(next(iter(columns.values())))
        self.append(table, pa.table({**columns, **{name: pa.repeat(value, count) for name, value in same.items()}}))


class Database:
    """Creates or upgrades the file in `folder`, then lends it out one block at a time."""

    def __init__(self, folder: Path) -> None:
        if "?" in str(folder):
            raise JuryroomError(f"{folder} cannot be a workspace: DuckDB cannot write to a path with a question mark.")
        self.folder = folder
        self._file = folder / FILE_NAME
        self._threads = threading.Lock()
        self._ending = "COMMIT"
        self._connection = duckdb.connect(config=_SETTINGS)
        with self._turn():
            if not self._file.exists():
                self._create()
            with self._attached(self._file, write=False) as tables:
                version = self._version(tables)
            if version < len(migrations.MIGRATIONS):
                self._migrate(self._file, version)

    def read(self) -> AbstractContextManager[Tables]:
        return self._block(write=False)

    def write(self) -> AbstractContextManager[Tables]:
        """One transaction: all of the block is stored, or none of it."""
        return self._block(write=True)

    def rehearse(self) -> "Database":
        """The same workspace, but with every write undone as its block ends."""
        twin = copy.copy(self)
        twin._ending, twin._connection = "ROLLBACK", duckdb.connect(config=_SETTINGS)
        return twin

    @contextmanager
    def _block(self, *, write: bool) -> Iterator[Tables]:
        with self._turn():
            if not self._file.exists():
                raise JuryroomError(f"{self._file} is gone. Put it back, or start Juryroom again for a new one.")
            with self._attached(self._file, write=write) as tables:
                self._version(tables)
                yield tables

    @contextmanager
    def _turn(self) -> Iterator[None]:
        # Whoever waits for "owner" holds "queue", so a busy process cannot take "owner" twice in a row.
        queue, owner = (
            FileLock(self.folder / "locks" / name, timeout=LOCK_SECONDS, poll_interval=0.002)
            for name in ("queue", "owner")
        )
        with self._threads:
            try:
                (self.folder / "locks").mkdir(parents=True, exist_ok=True)
                with queue:
                    owner.acquire()
            except Timeout:
                raise JuryroomError(
                    f"Another Juryroom process has held {self.folder} for {LOCK_SECONDS} seconds. "
                    "Let it finish, or end it, and try again."
                ) from None
            except OSError as error:
                raise JuryroomError(
                    f"{self.folder} cannot be a workspace: {error.strerror}. "
                    "Choose a folder that you can write to, with --workspace."
                ) from error
            try:
                yield
            finally:
                owner.release()

    @contextmanager
    def _attached(self, file: Path, *, write: bool) -> Iterator[Tables]:
        path = str(file).replace("'", "''")
        try:
            self._connection.execute(f"ATTACH '{path}' AS workspace (TYPE duckdb, READ_ONLY {not write})")
            try:
                # Closing the cursor rolls back whatever was not committed.
                with self._connection.cursor() as cursor:
                    cursor.execute("USE workspace; BEGIN")
                    yield Tables(cursor)
                    cursor.execute(self._ending)
            finally:
                self._connection.execute("DETACH workspace")
        except _OUR_FAULTS:
            raise
        except duckdb.Error as error:
            # A fatal error spoils the whole connection, not only the attached file.
            self._connection.close()
            self._connection = duckdb.connect(config=_SETTINGS)
            raise JuryroomError(self._explain(str(error))) from error

    def _explain(self, error: str) -> str:
        if "lock on file" in error or "used by another process" in error:
            return f"Another program has {self._file} open. Close it there and try again."
        if "No space left" in error or "File too large" in error:
            return f"The disk that holds {self.folder} is full. Free some space and try again; stored work is safe."
        if "Permission denied" in error or "Read-only file system" in error:
            return f"You may not write to {self._file}. Change its permissions, or work on a copy."
        if "Out of Memory" in error:
            return "The workspace needs more memory for this than is free. Close other programs and try again."
        if "version number" in error:
            return f"{self._file} was written by a newer Juryroom. Upgrade Juryroom to open it."
        return (
            f"{self._file} is damaged or is not a Juryroom workspace, and was left as it is. Put back a copy "
            f"of it, or choose another folder with --workspace. DuckDB said: {error.splitlines()[0]}"
        )

    def _version(self, tables: Tables) -> int:
        try:
            [(version,)] = tables.rows("SELECT coalesce(max(number), 0) FROM juryroom_migrations")
        except duckdb.CatalogException as error:
            raise JuryroomError(self._explain("it has no table juryroom_migrations")) from error
        if version > len(migrations.MIGRATIONS):
            raise JuryroomError(
                f"{self.folder} was written by a newer Juryroom (format {version}; this one reads up to "
                f"{len(migrations.MIGRATIONS)}), and was left as it is. Upgrade Juryroom to open it."
            )
        return int(version)

    def _create(self) -> None:
        # Built under another name, so that a kill cannot leave a workspace without its tables.
        draft = self._file.with_suffix(".new")
        for leftover in self.folder.glob(f"{draft.name}*"):
            leftover.unlink()
        with self._attached(draft, write=True) as tables:
            tables.rows(migrations.LEDGER)
        self._migrate(draft, 0)
        draft.rename(self._file)

    def _migrate(self, file: Path, version: int) -> None:
        for number, migration in enumerate(migrations.MIGRATIONS[version:], start=version + 1):
            with self._attached(file, write=True) as tables:
                tables.rows(migration)
                tables.rows("INSERT INTO juryroom_migrations (number) VALUES ($number)", number=number)
