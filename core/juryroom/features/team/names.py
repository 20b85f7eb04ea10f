"""A guest's name stays with the browser that first gave it, until the host frees it."""

from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError
from juryroom.features.labels.labels import clean_name
from juryroom.features.people import annotators
from juryroom.store import guests, people
from juryroom.store.database import Database, Tables
from juryroom.store.guests import FREED, browser_id


def claim(database: Database, name: str, browser: str) -> str:
    """Makes this person an annotator, and returns their name as stored. `browser` is the token that it keeps."""
    with database.write() as tables:
        holder, stored = guests.holder(tables, name), annotators.put(tables, name)
        if holder == browser_id(browser):
            return stored
        if _is_taken(tables, name):
            why = "belongs to another browser" if holder else "already has work stored here"
            raise JuryroomError(
                f"The name {stored} {why}. If it is yours, ask the host to free it on the People page. "
                "Otherwise choose another, such as with an initial."
            )
        guests.set_holder(tables, name, browser_id(browser))
    return stored


def is_held_by(database: Database, name: str, browser: str) -> bool:
    with database.read() as tables:
        return guests.holder(tables, name) == browser_id(browser)


def free(database: Database, name: str) -> bool:
    name = clean_name(name)
    with database.write() as tables:
        if taken := _is_taken(tables, name):
            guests.set_holder(tables, name, FREED)
        elif guests.holder(tables, name) is None:
            annotators.find(tables, name)
    return taken


def _is_taken(tables: Tables, name: str) -> bool:
    """Work from a file, a command or the host's own browser also takes a name."""
    holder = guests.holder(tables, name)
    if holder is None:
        return fold(name) in map(fold, people.names_with_work(tables))
    return holder != FREED
