"""Answers with their messages, for the work that puts stored items to a judge again."""

from collections.abc import Sequence

from juryroom.domain.messages import from_json
from juryroom.domain.replies import Reply
from juryroom.store.database import Tables


def of_items(tables: Tables, items: Sequence[str]) -> dict[str, tuple[tuple[Reply, ...], str]]:
    """Each item's answer, or its A and B, and its point."""
    sql = """
        SELECT i.id, i.point, a.text, a.messages, other.text, other.messages
        FROM items i JOIN answers a ON a.id = i.answer_id LEFT JOIN answers other ON other.id = i.other_answer_id
        WHERE i.id IN (SELECT unnest($items::TEXT[]))
    """
    found = {}
    for item, point, *texts in tables.rows(sql, items=list(items)):
        sides = (texts[:2], texts[2:])
        found[item] = tuple(Reply(text, from_json(stored)) for text, stored in sides if text is not None), point
    return found


def samples(tables: Tables, set_id: str) -> dict[str, list[tuple[str, Reply]]]:
    """For each of the first thousand wordings that have answers, the names and first answers of up to three agents."""
    sql = """
        WITH firsts AS (
            SELECT variant_id, agent_id, first(id ORDER BY seq) AS id, min(seq) AS seq FROM answers
            WHERE set_id = $set_id AND status != 'failed' AND (text != '' OR messages != '') GROUP BY ALL
        ),
        chosen AS (
            FROM firsts WHERE variant_id IN (SELECT variant_id FROM firsts GROUP BY ALL ORDER BY min(seq) LIMIT 1000)
            QUALIFY row_number() OVER (PARTITION BY variant_id ORDER BY seq) <= 3
        )
        SELECT a.variant_id, g.name, a.text, a.messages FROM answers a SEMI JOIN chosen USING (id)
        JOIN agents g ON g.id = a.agent_id ORDER BY g.position
    """
    found: dict[str, list[tuple[str, Reply]]] = {}
    for variant_id, agent, text, stored in tables.rows(sql, set_id=set_id):
        found.setdefault(variant_id, []).append((agent, Reply(text, from_json(stored))))
    return found
