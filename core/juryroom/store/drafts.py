"""Proposed rewordings, what became of them, and how far each agrees in meaning with its original."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass

from juryroom.domain.records import digest
from juryroom.store.database import Tables

Entailment = tuple[float, float] | None


@dataclass(frozen=True)
class Draft:
    """`state` is draft, accepted, rejected or failed. The text of a failed one is the cause. `level` is a key."""

    key: str
    level: str
    original: str
    state: str
    text: str
    author: str


def add(tables: Tables, set_id: str, drafts: Iterable[Draft]) -> None:
    tables.append("drafts", [{"set_id": set_id, **asdict(draft)} for draft in drafts])


def of_set(tables: Tables, set_id: str) -> dict[tuple[str, str], list[Draft]]:
    """For each question and level, oldest first."""
    sql = "SELECT key, level, original, state, text, author FROM drafts WHERE set_id = $set_id ORDER BY seq"
    found = defaultdict(list)
    for row in tables.rows(sql, set_id=set_id):
        found[row[0], row[1]].append(Draft(*row))
    return dict(found)


def pair_id(original: str, text: str) -> str:
    return digest(original, text)


def add_entailments(tables: Tables, set_id: str, found: Mapping[str, Entailment]) -> None:
    rows = [
        {"id": id_, "set_id": set_id, "forward": shares and shares[0], "backward": shares and shares[1]}
        for id_, shares in found.items()
    ]
    tables.append("entailments", rows, unless_same=["id", "set_id"])


def entailments(tables: Tables, set_id: str) -> dict[str, Entailment]:
    """By `pair_id`. None where the texts were too long to check."""
    rows = tables.rows("SELECT id, forward, backward FROM entailments WHERE set_id = $set_id", set_id=set_id)
    return {id_: None if forward is None else (forward, backward) for id_, forward, backward in rows}
