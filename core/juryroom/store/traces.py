"""Where else the data that is being removed can be found: in backups, in other sets, and in what all sets share."""

import json
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path

from juryroom.store import texts
from juryroom.store.file import File, Tables
from juryroom.store.registry import with_column

Mark = tuple[str, object]


def marks(tables: Tables) -> Counter[Mark]:
    """How many rows each transaction left in each table, and each question's content once. Works on every format.

    If a removal lowers a mark's count, a copy of the workspace that has this mark holds some of what was removed.
    """
    found = Counter[Mark](("basis", basis) for basis in tables.texts("SELECT DISTINCT basis FROM questions"))
    for name in with_column(tables, "created"):
        rows = tables.rows(f"SELECT epoch_us(created), count(*) FROM {name} GROUP BY ALL")
        found.update({(name, moment): count for moment, count in rows})
    return found


def held_in(backup: Path, removed: Collection[Mark]) -> bool:
    """Raises JuryroomError if the file cannot be read."""
    with closing(File(backup, backup, "")) as file:
        file.check_format()
        with file.attached(write=False) as tables:
            return not marks(tables).keys().isdisjoint(removed)


def quotes(tables: Tables, set_id: str) -> set[tuple[str, str]]:
    """Each of a set's questions and answers that is also stored somewhere else, as (that place, the text)."""
    sql = """
        SELECT 'rubric ' || name, criteria FROM rubrics UNION SELECT role || ' ' || name, definition FROM saved_models
    """
    shared = {(place, text) for place, stored in tables.rows(sql) for text in _long_texts(json.loads(stored))}
    sql = f"""
        WITH wordings AS (SELECT DISTINCT set_id, text FROM ({texts.of_questions("FROM questions")})),
        own AS (
            SELECT text FROM wordings WHERE set_id = $set_id
            UNION ALL SELECT unnest([text] || {texts.in_messages("messages")}) FROM answers
            WHERE set_id = $set_id AND status != 'failed' AND len($places::TEXT[]) > 0
        )
        SELECT 'set ' || name, text FROM wordings JOIN sets ON id = set_id
        WHERE set_id != $set_id AND text IN (SELECT text FROM wordings WHERE set_id = $set_id)
        UNION SELECT place, text FROM (FROM own WHERE length(text) >= $shortest)
        JOIN (SELECT unnest($places::TEXT[]) AS place, unnest($texts::TEXT[]) AS whole) ON contains(whole, text)
    """
    places, whole = [place for place, _ in shared], [text for _, text in shared]
    return set(tables.rows(sql, set_id=set_id, shortest=texts.SHORTEST_QUOTE, places=places, texts=whole))


def shown_to(tables: Tables, member_id: str) -> list[str]:
    """The keys of the questions on which an agent or a judge was called."""
    sql = """
        SELECT question FROM calls WHERE member_id = $id
        UNION SELECT key FROM questions WHERE id IN (
            SELECT question_id FROM items WHERE id IN (SELECT item_id FROM ratings WHERE rater_id = $id)
                OR answer_id IN (SELECT id FROM answers WHERE agent_id = $id)
        )
    """
    return tables.texts(sql, id=member_id)


def _long_texts(value: object) -> Iterator[str]:
    if isinstance(value, str) and len(value) >= texts.SHORTEST_QUOTE:
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _long_texts(part)
