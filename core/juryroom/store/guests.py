"""Which browser holds each guest's name, and whose verdicts each person has been shown.

Both are statements. They hold a digest of the person's name, and never the name or a browser's token.
"""

import hashlib
from collections.abc import Iterable

from juryroom.domain.records import digest
from juryroom.domain.scales import fold
from juryroom.store import statements
from juryroom.store.database import Tables
from juryroom.store.statements import EVERY_SET

# In place of a browser: the host has let the next one take the name.
FREED = ""

_NAME = "guest name"


def browser_id(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def holder(tables: Tables, name: str) -> str | None:
    """The id of the browser that holds this name, or FREED. None if no browser has ever held it."""
    return statements.stated(tables, EVERY_SET, _NAME).get(_person_id(name))


def set_holder(tables: Tables, name: str, browser: str) -> None:
    statements.state(tables, EVERY_SET, _NAME, _person_id(name), browser)


def among(tables: Tables, names: Iterable[str]) -> set[str]:
    """Those of these names that a guest's browser holds."""
    holders = statements.stated(tables, EVERY_SET, _NAME)
    return {name for name in names if holders.get(_person_id(name))}


def seen(tables: Tables, criterion_id: str, name: str) -> set[str]:
    return set(tables.texts("SELECT name FROM statements WHERE topic = $topic", topic=_seen_topic(criterion_id, name)))


def add_seen(tables: Tables, set_id: str, criterion_id: str, name: str, items: Iterable[str]) -> None:
    """Nothing withdraws these statements."""
    same = {"set_id": set_id, "topic": _seen_topic(criterion_id, name), "value": "true"}
    tables.append("statements", [{"name": item, **same} for item in items])


def _seen_topic(criterion_id: str, name: str) -> str:
    return f"seen {criterion_id} {_person_id(name)}"


def _person_id(name: str) -> str:
    return digest("person", fold(name))
