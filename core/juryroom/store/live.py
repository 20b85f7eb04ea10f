"""Live rounds. They are statements, and so are the verdicts that wait for the reveal."""

import json
from dataclasses import asdict, dataclass
from typing import TypedDict

from juryroom.domain.scales import fold
from juryroom.store import statements
from juryroom.store.database import Tables

_ROUND = "live round"


@dataclass(frozen=True)
class Stored:
    """`place` counts from 0, and lies past the last item once the round has ended."""

    set_id: str
    id: str
    criterion_id: str
    items: list[str]
    revealed: list[str]
    place: int = 0

    @property
    def item(self) -> str | None:
        return self.items[self.place] if self.place < len(self.items) else None

    @property
    def sealed(self) -> set[str]:
        return set(self.items[self.place :]).difference(self.revealed)


class Verdict(TypedDict):
    """`value` is None for a skip. The other fields are the options of `Workspace.label`."""

    annotator: str
    value: str | None
    note: str
    seen: bool
    shuffled: bool


def put(tables: Tables, stored: Stored) -> None:
    value = {name: part for name, part in asdict(stored).items() if name not in ("set_id", "id")}
    statements.state(tables, stored.set_id, _ROUND, stored.id, value)


def every(tables: Tables) -> list[Stored]:
    """Those of all sets, oldest first. Only the last can be under way."""
    sql = "SELECT set_id, name, arg_max(value, seq) FROM statements WHERE topic = $topic GROUP BY ALL ORDER BY min(seq)"
    return [Stored(set_id, id_, **json.loads(value)) for set_id, id_, value in tables.rows(sql, topic=_ROUND)]


def sealed_and_revealed(tables: Tables, criterion_id: str) -> tuple[set[str], set[str]]:
    """The items that wait for their reveal, and those whose verdicts a whole room has seen."""
    own = [stored for stored in every(tables) if stored.criterion_id == criterion_id]
    return {item for stored in own for item in stored.sealed}, {item for stored in own for item in stored.revealed}


def names(tables: Tables, stored: Stored) -> tuple[str, str]:
    """The names of the round's set and criterion."""
    sql = "SELECT s.name, c.name FROM criteria c JOIN sets s ON s.id = set_id WHERE c.id = $id"
    [(set_name, criterion)] = tables.rows(sql, id=stored.criterion_id)
    return set_name, criterion


def put_verdict(tables: Tables, stored: Stored, verdict: Verdict) -> None:
    """It replaces that person's earlier one on the current item."""
    statements.state(tables, stored.set_id, _verdicts_topic(stored), fold(verdict["annotator"]), verdict)


def verdicts(tables: Tables, stored: Stored) -> list[Verdict]:
    return list(statements.stated(tables, stored.set_id, _verdicts_topic(stored)).values())


def verdict_of(tables: Tables, stored: Stored, annotator: str) -> Verdict | None:
    return statements.stated(tables, stored.set_id, _verdicts_topic(stored)).get(fold(annotator))


def _verdicts_topic(stored: Stored) -> str:
    return f"live verdict {stored.id} {stored.place}"
