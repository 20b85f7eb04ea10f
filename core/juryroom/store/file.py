"""A workspace's DuckDB file: attach it, check it, upgrade it and copy it. Whoever calls holds its lock, if it has one.

The file may be someone else's. So DuckDB loads no extension and sees nothing outside the file's folder, and a file
that holds SQL of its own is refused.
"""

import shutil
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import duckdb
import pandas as pd
import pyarrow as pa

from juryroom.errors import JuryroomError, listed, quoted
from juryroom.store import migrations

Row = TypeVar("Row")
# Results of slow reads by key, each after the stamp of the tables that it was read from.
Memo = dict[Hashable, tuple[object, object]]

_SETTINGS: dict[str, str | bool | int | float | list[str]] = dict.fromkeys(
    ("autoinstall_known_extensions", "autoload_known_extensions", "python_enable_replacements"), False
)
# These mean a fault in our SQL, not in the file.
_OUR_FAULTS = (duckdb.ProgrammingError, duckdb.DataError, duckdb.IntegrityError)
# The functions have their full names, because a macro in the file could shadow a short one.
_STORED_SQL = """
    SELECT view_name FROM system.main.duckdb_views() WHERE database_name = 'workspace'
    UNION SELECT function_name FROM system.main.duckdb_functions() WHERE database_name = 'workspace'
    UNION SELECT trigger_name FROM system.main.duckdb_triggers() WHERE database_name = 'workspace'
"""
# DuckDB's three headers. Each checkpoint raises a counter in one of them, however coarse the file's times are.
_HEADER_BYTES = 3 * 4096
_TABLES = "SELECT table_name FROM duckdb_tables() WHERE database_name = 'workspace' AND schema_name = 'main'"


class Unreadable(JuryroomError):
    """The file is damaged, foreign or newer, rather than busy or on a full disk."""


class Tables:
    """The attached file, for the length of one block. `public` marks a guest's view.

    A reading block has a `memo` and `stamps`, for memo.py.
    """

    memo: Memo | None = None
    stamps: dict[str, int] | None = None
    public = False

    def __init__(self, cursor: duckdb.DuckDBPyConnection) -> None:
        self._cursor = cursor

    def rows(self, sql: str, /, **values: object) -> list[tuple[Any, ...]]:
        return self._cursor.execute(sql, values).fetchall()

    def records(self, sql: str, /, **values: object) -> list[dict[str, Any]]:
        rows = self.rows(sql, **values)
        names = [column[0] for column in self._cursor.description]
        return [dict(zip(names, row, strict=True)) for row in rows]

    def typed(self, kind: Callable[..., Row], sql: str, /, **values: object) -> list[Row]:
        """The rows as a dataclass or named tuple whose fields are named as the columns are."""
        return [kind(**record) for record in self.records(sql, **values)]

    def texts(self, sql: str, /, **values: object) -> list[str]:
        """For a query that gives one column of text."""
        return [text for (text,) in self.rows(sql, **values)]

    def count(self, sql: str, /, **values: object) -> int:
        """For a query that gives one whole number."""
        [(number,)] = self.rows(sql, **values)
        return int(number)

    def frame(self, sql: str, /, **values: object) -> pd.DataFrame:
        return self._cursor.execute(sql, values).df()

    def arrow(self, sql: str, /, **values: object) -> pa.Table:
        return self._cursor.sql(sql, params=values).to_arrow_table()

    @contextmanager
    def incoming(self, rows: pa.Table) -> Iterator[None]:
        """Lets SQL read an Arrow table as `incoming`."""
        self._cursor.register("incoming", rows)
        yield
        self._cursor.unregister("incoming")

    def append(
        self, table: str, rows: Sequence[Mapping[str, object]] | pa.Table, *, unless_same: Sequence[str] = ()
    ) -> None:
        """Insert a list of dicts or an Arrow table, less the rows that match a stored one on `unless_same`."""
        if not len(rows):
            return
        same = " AND ".join(f"stored.{column} = incoming.{column}" for column in unless_same)
        unless = f"WHERE NOT EXISTS (FROM {table} stored WHERE {same})" if same else ""
        with self.incoming(pa.Table.from_pylist(rows) if isinstance(rows, Sequence) else rows):
            self.rows(f"INSERT INTO {table} BY NAME SELECT * FROM incoming {unless}")

    def append_columns(self, table: str, columns: Mapping[str, Sequence[object]], **same: str) -> None:
        """For many rows, which are lighter as columns. `same` gives those that do not vary."""
        count = len(next(iter(columns.values())))
        self.append(table, pa.table({**columns, **{name: pa.repeat(value, count) for name, value in same.items()}}))


class File:
    """`shown` is what messages call the file, and `advice` what they say to do if it is damaged."""

    def __init__(self, path: Path, shown: object, advice: str) -> None:
        self.path, self._shown, self._advice = path, shown, advice
        self._connection = self._connect()

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def attached(self, *, write: bool, ending: str = "COMMIT") -> Iterator[Tables]:
        try:
            self._connection.execute(f"ATTACH {_literal(self.path)} AS workspace (TYPE duckdb, READ_ONLY {not write})")
            try:
                # Closing the cursor rolls back whatever was not committed.
                with self._connection.cursor() as cursor:
                    cursor.execute("USE workspace; BEGIN")
                    yield Tables(cursor)
                    cursor.execute(ending)
            finally:
                self._connection.execute("DETACH workspace")
        except _OUR_FAULTS:
            raise
        except duckdb.Error as error:
            # A fatal error spoils the whole connection, not only the attached file.
            self._connection.close()
            self._connection = self._connect()
            raise self._explain(str(error)) from error

    def signature(self) -> object:
        """Changes with every commit, which either adds to the log or rewrites a header. Not while it is attached."""
        try:
            with self.path.open("rb") as file:
                headers = file.read(_HEADER_BYTES)
        except OSError as error:
            raise self._explain(str(error)) from error
        found = (path.stat() for path in (self.path, log_of(self.path)) if path.exists())
        return headers, [(one.st_ino, one.st_size, one.st_mtime_ns) for one in found]

    def version(self, tables: Tables) -> int:
        try:
            version = tables.count("SELECT coalesce(max(number), 0) FROM juryroom_migrations")
        except _OUR_FAULTS as error:
            raise self._explain("it has no table juryroom_migrations") from error
        if version > len(migrations.MIGRATIONS):
            raise Unreadable(
                f"{self._shown} was written by a newer Juryroom (format {version}; this one reads up to "
                f"{len(migrations.MIGRATIONS)}), and was left as it is. Upgrade Juryroom to open it."
            )
        return version

    def check_format(self) -> int:
        """Refuses a file that is not safe to open, and otherwise returns its format."""
        with self.attached(write=False) as tables:
            if stored := sorted(map(quoted, tables.texts(_STORED_SQL))):
                raise Unreadable(
                    f"{self._shown} holds views, macros or triggers, which Juryroom never stores and will not run: "
                    f"{listed(stored)}. It was left as it is. If they are yours, drop them with DuckDB."
                )
            return self.version(tables)

    def verify(self) -> int:
        """As `check_format`, and reads every value, which makes DuckDB check every block against its checksum."""
        version = self.check_format()
        with self.attached(write=False) as tables:
            for name in table_names(tables):
                tables.rows(f"SELECT bit_xor(hash(COLUMNS(*))) FROM {name}")
        return version

    def migrate(self, version: int) -> None:
        for number in range(version + 1, len(migrations.MIGRATIONS) + 1):
            with self.attached(write=True) as tables:
                _apply(tables, number)

    def create(self) -> None:
        """In one transaction, which is quicker than one for each migration."""
        with self.attached(write=True) as tables:
            tables.rows(migrations.LEDGER)
            for number in range(1, len(migrations.MIGRATIONS) + 1):
                _apply(tables, number)

    def verify_and_upgrade(self) -> None:
        """For a copy of someone's file. It must then have every column that a new one has."""
        try:
            self.migrate(self.verify())
        except _OUR_FAULTS as error:
            raise self._explain(str(error)) from error
        with self.attached(write=False) as tables:
            missing = _columns_after(*migrations.MIGRATIONS) - _columns(tables)
        if missing:
            raise self._explain(f"it lacks the column {min(missing)}")
        self.checkpoint()

    def checkpoint(self) -> None:
        """Replay the log of a writer that was killed, so that the file holds everything."""
        if log_of(self.path).exists():
            with self.attached(write=True, ending="COMMIT; CHECKPOINT"):
                pass

    def copy_rows(self, new: Path) -> None:
        """Into a new file in the same folder, which then holds nothing that was ever deleted from this one."""
        with self.attached(write=False):
            self._connection.execute(f"ATTACH {_literal(new)} AS fresh")
            self._connection.execute("COPY FROM DATABASE workspace TO fresh; CHECKPOINT fresh; DETACH fresh")

    def copy_in_memory(self) -> duckdb.DuckDBPyConnection:
        """A new connection, which holds all the rows and not the file."""
        with self.attached(write=False) as tables:
            self.version(tables)
            return self._connect().execute(
                f"ATTACH {_literal(self.path)} AS file (TYPE duckdb, READ_ONLY); ATTACH ':memory:' AS workspace;"
                "COPY FROM DATABASE file TO workspace; DETACH file; USE workspace"
            )

    def _connect(self) -> duckdb.DuckDBPyConnection:
        folders = ", ".join(_literal(folder) for folder in {self.path.parent, self.path.resolve().parent})
        return duckdb.connect(config=_SETTINGS).execute(
            f"SET allowed_directories = [{folders}]; SET enable_external_access = false; SET lock_configuration = true"
        )

    def _explain(self, error: str) -> JuryroomError:
        if "lock on file" in error or "used by another process" in error:
            return JuryroomError(f"Another program has {self._shown} open. Close it there and try again.")
        if "No space left" in error or "File too large" in error:
            return JuryroomError(
                f"The disk that holds {self.path.parent} is full. Free some space and try again; stored work is safe."
            )
        if "Permission denied" in error or "Read-only file system" in error:
            return JuryroomError(f"You may not write to {self._shown}. Change its permissions, or work on a copy.")
        if "Out of Memory" in error:
            return JuryroomError(
                "The workspace needs more memory for this than is free. Close other programs and try again."
            )
        if "version number" in error:
            return Unreadable(f"{self._shown} was written by a newer Juryroom. Upgrade Juryroom to open it.")
        cause = error.splitlines()[0].replace(str(self.path), str(self._shown))
        return Unreadable(
            f"{self._shown} is damaged or is not a Juryroom workspace, and was left as it is. {self._advice} "
            f"DuckDB said: {cause}"
        )


def _apply(tables: Tables, number: int) -> None:
    tables.rows(migrations.MIGRATIONS[number - 1])
    tables.rows("INSERT INTO juryroom_migrations (number) VALUES ($number)", number=number)


def table_names(tables: Tables) -> list[str]:
    """Quoted, for use in SQL."""
    return ['"{}"'.format(name.replace('"', '""')) for name in tables.texts(_TABLES)]


def log_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.wal")


def copy(path: Path, to: Path) -> None:
    """With its log, if it has one. Never while this process has it attached: closing it drops DuckDB's own lock."""
    shutil.copyfile(path, to)
    if log_of(path).exists():
        shutil.copyfile(log_of(path), log_of(to))


@cache
def _columns_after(*steps: str) -> set[str]:
    with duckdb.connect(config=_SETTINGS) as connection:
        return _columns(Tables(connection.execute(";".join([migrations.LEDGER, *steps]))))


def _columns(tables: Tables) -> set[str]:
    sql = "SELECT table_name, column_name, data_type FROM duckdb_columns() WHERE NOT internal"
    return {f"{table}.{column} ({kind})" for table, column, kind in tables.rows(sql)}


def _literal(path: Path) -> str:
    return "'{}'".format(str(path).replace("'", "''"))
