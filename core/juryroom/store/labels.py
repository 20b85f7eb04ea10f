"""People's labels. They are ratings, with a record of how each one came about."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from juryroom.store.database import Tables

_LATEST_TO_CORRECT = 3


def add(tables: Tables, criterion_id: str, rater_id: str, rows: Sequence[Mapping[str, object]]) -> None:
    """A submission that is already stored is a double click, and is dropped."""
    sql = "SELECT item_id, draw_id FROM picks WHERE criterion_id = $criterion_id"
    drawn = dict(tables.rows(sql, criterion_id=criterion_id))
    # Drawn or not, they are no plain random sample: a figure that does not weigh them holds only for them.
    same = {"criterion_id": criterion_id, "rater_id": rater_id, "selection": "picked"}
    sql = "FROM ratings WHERE submission = $submission LIMIT 1"
    if rows and not tables.rows(sql, submission=rows[0]["submission"]):
        tables.append("ratings", [{**row, **same, "draw_id": drawn.get(row["item_id"])} for row in rows])


def begun(tables: Tables, criterion_id: str) -> bool:
    """Whether anything has been drawn for this criterion, or any person has rated or skipped an item on it."""
    sql = """
        SELECT EXISTS (FROM draws WHERE criterion_id = $id) OR EXISTS (
            FROM ratings WHERE criterion_id = $id
                AND (seen IS NOT NULL OR rater_id IN (SELECT id FROM raters WHERE kind = 'human'))
        )
    """
    return bool(tables.count(sql, id=criterion_id))


def history(tables: Tables, criterion_id: str) -> pd.DataFrame:
    """Every label given here, oldest first, with the retractions."""
    sql = """
        SELECT item_id AS item, rater_id, name AS annotator, status, value, justification AS note, seen, revealed,
            shown_order AS "order", strftime(r.created, '%Y-%m-%dT%H:%M:%S') AS created
        FROM ratings r JOIN raters ON raters.id = rater_id
        WHERE criterion_id = $criterion_id AND seen IS NOT NULL ORDER BY seq
    """
    return tables.frame(sql, criterion_id=criterion_id)


def overwritten(tables: Tables, criterion_id: str) -> pd.DataFrame:
    """The imported labels of people who have since labelled the same item here."""
    sql = """
        SELECT item_id AS item, rater_id, arg_max(value, seq) AS value FROM ratings
        SEMI JOIN (FROM ratings WHERE criterion_id = $criterion_id AND seen IS NOT NULL) USING (item_id, rater_id)
        WHERE criterion_id = $criterion_id AND seen IS NULL AND value IS NOT NULL GROUP BY ALL
    """
    return tables.frame(sql, criterion_id=criterion_id)


def seen_by(tables: Tables, criterion_id: str, rater_id: str, name: str) -> set[str]:
    """The items on which a label or a ruling shows that this person has seen the verdicts."""
    sql = """
        SELECT item_id FROM ratings WHERE criterion_id = $criterion_id AND rater_id = $rater_id AND (seen OR revealed)
        UNION SELECT item_id FROM rulings WHERE criterion_id = $criterion_id AND lower(annotator) = lower($name)
    """
    return set(tables.texts(sql, criterion_id=criterion_id, rater_id=rater_id, name=name))


def too_old_to_correct(tables: Tables, criterion_id: str, rater_id: str) -> set[str]:
    """The items that this person labelled too long ago for a change to be the correction of a slip."""
    sql = f"""
        SELECT item_id FROM ratings WHERE criterion_id = $criterion_id AND rater_id = $rater_id AND status = 'rated'
        GROUP BY item_id ORDER BY min(seq) DESC OFFSET {_LATEST_TO_CORRECT}
    """
    return set(tables.texts(sql, criterion_id=criterion_id, rater_id=rater_id))


def are_pairs(tables: Tables, set_id: str, items: Sequence[str]) -> dict[str, bool]:
    """For each of these items that the set has, whether it is a pair."""
    sql = "SELECT id, other_answer_id IS NOT NULL FROM items WHERE set_id = $set_id AND id IN (SELECT unnest($ids))"
    return dict(tables.rows(sql, set_id=set_id, ids=list(items)))


def are_points(tables: Tables, items: Sequence[str]) -> set[str]:
    """Those of these items that are an answer held against one point of a checklist."""
    sql = "SELECT id FROM items WHERE point != '' AND id IN (SELECT unnest($ids::TEXT[]))"
    return set(tables.texts(sql, ids=list(items)))


def imported(tables: Tables, set_id: str, criterion_id: str) -> pd.DataFrame:
    """For each item, whether people rated it elsewhere without picking it, and the `selection` given for that.

    Its `wave` counts the imports of such labels that came before the item did. Empty if there has been none.
    A sample keeps its first date and all its items, unless the whole of it is imported again as picked.
    """
    sql = """
        WITH every AS MATERIALIZED (
            FROM (
                SELECT item_id, seq, selection, value,
                    arg_max_null(selection, seq) OVER (PARTITION BY item_id, rater_id, shown_order) AS latest
                FROM ratings WHERE criterion_id = $criterion_id AND seen IS NULL
                    AND rater_id IN (SELECT id FROM raters WHERE kind = 'human')
            )
            WHERE selection IS DISTINCT FROM 'picked' AND value IS NOT NULL
        ),
        given AS MATERIALIZED (
            SELECT item_id, min(seq) AS seq, min(selection) AS selection FROM every
            WHERE seq IN (SELECT seq FROM every WHERE latest IS DISTINCT FROM 'picked') GROUP BY item_id
        ),
        imports AS (SELECT seq, row_number() OVER (ORDER BY seq) AS wave FROM (SELECT DISTINCT seq FROM given))
        SELECT id AS item, coalesce(wave, 0) AS wave, id IN (SELECT item_id FROM run_items) AS from_run,
            rated.item_id IS NOT NULL AS imported, selection
        FROM items i ASOF LEFT JOIN imports ON i.seq > imports.seq
        LEFT JOIN given rated ON rated.item_id = id
        WHERE set_id = $set_id AND EXISTS (FROM given)
    """
    return tables.frame(sql, set_id=set_id, criterion_id=criterion_id)


def with_copies(tables: Tables, items: Iterable[str]) -> set[str]:
    """These items of one set, and all that give the same answer to the same question, pairs in either order.

    The transcript and its passages must be the same too, and on a checklist the point.

    It is less strict than features/ratings/identical.py, since equal text is enough to give a verdict away.
    It reads only these items' questions, since it runs at each label.
    """
    if not (given := set(items)):
        return given
    sql = """
        WITH given AS MATERIALIZED (SELECT id, question_id FROM items WHERE id IN (SELECT unnest($ids::TEXT[]))),
        asked AS MATERIALIZED (
            SELECT id, key, text FROM questions
            SEMI JOIN (FROM questions WHERE id IN (SELECT question_id FROM given)) USING (set_id, key)
        ),
        near AS MATERIALIZED (
            SELECT id, question_id, variant_id, basis, point, answer_id, other_answer_id FROM items
            WHERE question_id IN (SELECT id FROM asked)
        ),
        texts AS MATERIALIZED (
            SELECT id, if(messages = '', text, md5(messages || text)) AS text FROM answers
            WHERE id IN (SELECT unnest([answer_id, other_answer_id]) FROM near) AND (text != '' OR messages != '')
        ),
        alike AS (
            SELECT list(i.id) AS ids
            FROM near i JOIN asked q ON q.id = i.question_id JOIN variants v ON v.id = i.variant_id
            JOIN texts a ON a.id = i.answer_id LEFT JOIN texts b ON b.id = i.other_answer_id
            WHERE a.text NOT IN (q.text, v.text) AND (i.other_answer_id IS NULL OR b.text NOT IN (q.text, v.text))
            GROUP BY q.key, i.basis, i.point, b.id IS NULL, least(a.text, b.text), greatest(a.text, b.text)
            HAVING bool_or(i.id IN (SELECT id FROM given))
        )
        SELECT unnest(ids) FROM alike
    """
    copies = tables.texts(sql, ids=list(given))
    return given | set(copies)
