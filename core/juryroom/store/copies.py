"""The items that read the same: whoever has seen the verdicts on one knows what to expect of the others."""

from collections.abc import Iterable

from juryroom.store.database import Tables


def with_copies(tables: Tables, items: Iterable[str]) -> set[str]:
    """These items of one set, and all that give the same text to the same question, pairs in either order.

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
            SELECT id, question_id, variant_id, basis, answer_id, other_answer_id FROM items
            WHERE question_id IN (SELECT id FROM asked)
        ),
        texts AS MATERIALIZED (
            SELECT id, text FROM answers
            WHERE id IN (SELECT unnest([answer_id, other_answer_id]) FROM near) AND text != ''
        ),
        alike AS (
            SELECT list(i.id) AS ids
            FROM near i JOIN asked q ON q.id = i.question_id JOIN variants v ON v.id = i.variant_id
            JOIN texts a ON a.id = i.answer_id LEFT JOIN texts b ON b.id = i.other_answer_id
            WHERE a.text NOT IN (q.text, v.text) AND (i.other_answer_id IS NULL OR b.text NOT IN (q.text, v.text))
            GROUP BY q.key, i.basis, b.id IS NULL, least(a.text, b.text), greatest(a.text, b.text)
            HAVING bool_or(i.id IN (SELECT id FROM given))
        )
        SELECT unnest(ids) FROM alike
    """
    copies = tables.texts(sql, ids=list(given))
    return given | set(copies)
