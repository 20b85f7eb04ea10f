"""A copy of a small workspace in memory, for work that reads it hundreds of times, such as a report.

Each block on the file costs a lock and an attachment, which on a small workspace take longer than its queries. The copy
needs neither, holds nobody up, and cannot change, so no query runs on it twice.
"""

import pickle
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import NoReturn

from juryroom.store.database import Database, Tables
from juryroom.store.public import Public

# A larger file takes longer to copy than its blocks would take.
_MOST_BYTES = 16_000_000


@contextmanager
def snapshot(database: Database) -> Iterator[Database]:
    """The workspace as it is now, for reading. A large one is not copied, and is read as usual.

    For a guest, give it the `Public` view. One that is made of the snapshot afterwards would change the snapshot too.
    """
    if isinstance(database, Public):
        with snapshot(database.whole) as whole:
            yield Public(whole)
    elif (connection := database.copy_in_memory(_MOST_BYTES)) is None:
        yield database
    else:
        tables = Tables(connection)
        for name in ("rows", "records", "frame", "arrow"):
            setattr(tables, name, _remembering(getattr(Tables(connection), name)))
        with closing(connection), closing(_Snapshot(database, tables)) as copied:
            yield copied


def _remembering(query: Callable[..., object]) -> Callable[..., object]:
    """The values are pickled because a list cannot be a key, and the results so that each caller gets its own."""
    results: dict[tuple[str, bytes], bytes] = {}

    def recall(sql: str, /, **values: object) -> object:
        if (key := (sql, pickle.dumps(values))) not in results:
            results[key] = pickle.dumps(query(sql, **values))
        return pickle.loads(results[key])

    return recall


class _Snapshot(Database):
    """It shares the workspace's memo. A figure that is kept there may read later, and then reads the file."""

    def __init__(self, database: Database, tables: Tables) -> None:
        self.folder, self._database, self._threads = database.folder, database, database._threads
        tables.memo = database._memo
        self._tables: Tables | None = tables

    @contextmanager
    def read(self) -> Iterator[Tables]:
        with self._threads:
            if self._tables is not None:
                yield self._tables
                return
        with self._database.read() as tables:
            yield tables

    def write(self) -> NoReturn:
        raise TypeError("a snapshot is only for reading")

    def close(self) -> None:
        with self._threads:
            self._tables = None
