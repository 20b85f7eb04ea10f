"""The checklists that scores are made of, and the answers that their points are held against."""

import json

import pandas as pd

from juryroom.store.database import Tables
from juryroom.store.memo import kept
from juryroom.store.questions import LATEST


def checklists(tables: Tables, set_id: str, versions: list[str] | None = None) -> pd.DataFrame:
    """A row for each `question_id` and `point`, with its current `weight`.

    The points are those of the current questions, or of these `versions`, such as a run's.
    """
    asked = "latest" if versions is None else "questions"
    chosen = "NOT q.archived" if versions is None else "q.id IN (SELECT unnest($versions::JSON::TEXT[]))"
    sql = f"""
        WITH latest AS ({LATEST}),
        listed AS (
            SELECT q.key, q.position, unnest(q.points) AS point, unnest(q.weights) AS weight,
                generate_subscripts(q.points, 1) AS number
            FROM {asked} q WHERE {chosen}
        )
        SELECT key AS question_id, point, coalesce(weights[list_position(points, point)], weight) AS weight
        FROM listed JOIN latest USING (key) ORDER BY listed.position, number
    """
    more = {} if versions is None else {"versions": json.dumps(versions)}
    return tables.frame(sql, set_id=set_id, **more)


@kept("items")
def answers_of_items(tables: Tables, set_id: str) -> pd.DataFrame:
    """Each `item` with the id of its answer, which the items of one answer's points share."""
    return tables.frame("SELECT id AS item, answer_id FROM items WHERE set_id = $set_id", set_id=set_id)


def are_rated(tables: Tables, criterion_id: str) -> bool:
    """Whether any point has a rating on this criterion, which makes an imported criterion a checklist."""
    sql = """
        SELECT EXISTS (
            FROM ratings WHERE criterion_id = $id AND item_id IN (SELECT id FROM items WHERE point != '')
        )
    """
    return bool(tables.count(sql, id=criterion_id))
