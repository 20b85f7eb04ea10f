"""SQL for the texts that questions are made of, to find copies of them elsewhere."""

from juryroom.domain.records import NEXT_TURN

# A shorter text, such as "Yes", would be found elsewhere by chance.
SHORTEST_QUOTE = 16


def in_messages(column: str, role: str = "") -> str:
    """The list of the texts in a column of messages, or of those with one role."""
    stored = f"""from_json(nullif({column}, ''), '[{{"role": "VARCHAR", "text": "VARCHAR"}}]')"""
    chosen = f" IF message.role = '{role}'" if role else ""
    return f"coalesce([message.text FOR message IN {stored}{chosen}], [])"


def of_questions(versions: str) -> str:
    """The texts of the versions that this query gives, as set_id, key, private, text and whether it is a `wording`.

    Beside the wordings there are the longer parts: each message and turn, each point, and the reference material. A
    question with no text has the user's turns of its transcripts, and their final replies.
    """
    return f"""
        WITH versions AS ({versions}),
        worded AS (SELECT q.*, v.id AS variant_id, v.text AS wording FROM versions q
            JOIN workspace.variants v ON v.question_id = q.id),
        parts AS (
            SELECT set_id, key, private, {in_messages("history")} || turns || points || [reference_material] AS texts
            FROM versions
            UNION ALL SELECT set_id, key, private, string_split(wording, '{NEXT_TURN}') FROM worded
            WHERE contains(wording, '{NEXT_TURN}')
            UNION ALL SELECT set_id, w.key, private, {in_messages("messages", "user")} || [text]
            FROM (SELECT DISTINCT set_id, key, private, variant_id FROM worded WHERE wording = '') w
            JOIN workspace.answers USING (set_id, variant_id) WHERE status != 'failed'
        )
        SELECT set_id, key, private, wording AS text, true AS wording FROM worded WHERE wording != ''
        UNION SELECT *, false FROM (SELECT set_id, key, private, unnest(texts) AS text FROM parts)
        WHERE length(text) >= {SHORTEST_QUOTE}
    """


# A question is private in all its versions if it is in its latest. A part that a public question of the set has too,
# such as a system prompt, gives nothing away.
PRIVATE = f"""
    SELECT set_id, key, text FROM ({
    of_questions('''
        SELECT * REPLACE (arg_max(private, version) OVER (PARTITION BY set_id, key) AS private) FROM workspace.questions
        WHERE set_id IN (SELECT set_id FROM workspace.questions WHERE private)
    ''')
})
    QUALIFY private AND (wording OR bool_and(private) OVER (PARTITION BY set_id, text))
"""
