"""A sample of real queries: their text, and perhaps each one's topic and how often it came."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from juryroom.domain.scales import fold, is_blank
from juryroom.errors import JuryroomError, quoted
from juryroom.files.amounts import TOTALS
from juryroom.files.formats import Source
from juryroom.files.questions import SHARED_NAMES, TEXT_NAMES
from juryroom.files.reading import read_table
from juryroom.files.tables import Layout, Reading, Record, Table

MOST_QUERIES = 200_000
_MOST_COPIES = 10**9 - 1


def _lines(name: str, text: str) -> tuple[list[tuple[int, Record]], list[str]]:
    return [(number, {"query": line}) for number, line in enumerate(text.splitlines(), 1) if line.strip()], []


_LAYOUT = Layout(
    {
        "query": ("query", *TEXT_NAMES, "queries", "text", "message"),
        "topic": ("topic", "topics", *SHARED_NAMES["tags"], "domain", "intent"),
        "count": ("count", "frequency", "times", "volume"),
    },
    ("query",),
    loose=_lines,
)


@dataclass(frozen=True)
class Queries:
    """`topics` counts the queries on each, and is None without such a column. One with two counts half for each."""

    source: str
    texts: list[str]
    copies: NDArray[np.int64]
    topics: dict[str, float] | None
    notes: list[str]


def read_queries(source: Source, reading: Reading) -> Queries:
    table = read_table(source, _LAYOUT, reading)
    if len(table) > MOST_QUERIES:
        raise JuryroomError(f"{table.name} has more than {MOST_QUERIES:,} rows. A random sample of them will do.")
    table = table.take(table.column("query").where(bool))
    if not len(table):
        raise JuryroomError(f"{table.name} has no queries.")
    copies = _copies(table)
    if fold(table.column("query")[-1]).removesuffix(":") in TOTALS and copies[-1] == copies[:-1].sum():
        table = table.take(np.arange(len(table)) < len(table) - 1).noting("Left out the last row, as a total.")
        copies = copies[:-1]
    texts = table.column("query")
    topics: dict[str, float] | None = None
    if "topic" in table:
        topics, spellings, cells = {}, dict[str, str](), table.entries("topic")
        for entries, count in zip(cells.values, np.bincount(cells.codes, copies), strict=True):
            names = dict.fromkeys(spellings.setdefault(fold(entry), entry) for entry in entries if not is_blank(entry))
            for name in names:
                topics[name] = topics.get(name, 0) + float(count) / len(names)
    return Queries(table.name, list(texts.values), np.bincount(texts.codes, copies).astype(int), topics, table.report())


def _copies(table: Table) -> NDArray[np.int64]:
    if "count" not in table:
        return np.ones(len(table), dtype=np.int64)
    cells, problems = table.column("count"), table.problems()
    counts = cells.map(lambda cell: int(whole) if (whole := cell.removesuffix(".0")[:12]).isdecimal() else 0)
    problems.add_all(~counts.where(bool), lambda row: f"has the count {quoted(cells[row])}; write 1 or more, in digits")
    problems.refuse()
    copies = np.array(counts.values)[counts.codes]
    if copies.sum() > _MOST_COPIES:
        raise JuryroomError(f"The counts in {table.name} add up to a billion or more. Take a sample.")
    return np.asarray(copies)
