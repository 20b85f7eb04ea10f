"""Live rounds. They are statements, and so are the verdicts that wait for the reveal."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from juryroom.domain.scales import fold
from juryroom.store import statements
from juryroom.store.database import Tables

_ROUND = "live round"


@dataclass(frozen=True)
class Held:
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


def put(tables: Tables, held: Held) -> None:
    value = {name: part for name, part in asdict(held).items() if name not in ("set_id", "id")}
    statements.state(tables, held.set_id, _ROUND, held.id, value)


def every(tables: Tables) -> list[Held]:
    """Those of all sets, oldest first. Only the last can be under way."""
    sql = "SELECT set_id, name, arg_max(value, seq) FROM statements WHERE topic = $topic GROUP BY ALL ORDER BY min(seq)"
    return [Held(set_id, id_, **json.loads(value)) for set_id, id_, value in tables.rows(sql, topic=_ROUND)]


def sealed_and_revealed(tables: Tables, criterion_id: str) -> tuple[set[str], set[str]]:
    """The items that wait for their reveal, and those whose verdicts a whole room has seen."""
    own = [held for held in every(tables) if held.criterion_id == criterion_id]
    return {item for held in own for item in held.sealed}, {item for held in own for item in held.revealed}


def names(tables: Tables, held: Held) -> tuple[str, str]:
    """Of the round's set and its criterion."""
    sql = "SELECT s.name, c.name FROM criteria c JOIN sets s ON s.id = set_id WHERE c.id = $id"
    [(set_name, criterion)] = tables.rows(sql, id=held.criterion_id)
    return set_name, criterion


def put_verdict(tables: Tables, held: Held, verdict: Mapping[str, Any]) -> None:
    """It has an `annotator`, and takes the place of their earlier one on the current item."""
    statements.state(tables, held.set_id, _verdicts_topic(held), fold(verdict["annotator"]), verdict)


def verdicts(tables: Tables, held: Held) -> list[dict[str, Any]]:
    return list(statements.stated(tables, held.set_id, _verdicts_topic(held)).values())


def verdict_of(tables: Tables, held: Held, annotator: str) -> dict[str, Any] | None:
    return statements.stated(tables, held.set_id, _verdicts_topic(held)).get(fold(annotator))


def _verdicts_topic(held: Held) -> str:
    return f"live verdict {held.id} {held.place}"
