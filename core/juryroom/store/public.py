"""A workspace without its private questions, for guests.

A block sees only the views below, which lie in memory under the names of the tables. So no query needs a filter of
its own, and one that names any other table fails.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from juryroom.errors import JuryroomError
from juryroom.store.biases import PROBE
from juryroom.store.database import Database, Tables
from juryroom.store.failures import NO_TEXT, OWN_FAULT
from juryroom.store.registry import for_guests

_FAILED = "'The call failed.'"


def _folded(text: str) -> str:
    return rf"rtrim(trim(regexp_replace(lower({text}), '\s+', ' ', 'g')), '.')"


# A question is private in all its versions if it is in its latest.
_PRIVATE = {
    "private_questions": """
        SELECT id, set_id, key FROM workspace.questions
        SEMI JOIN (
            SELECT set_id, key FROM workspace.questions GROUP BY ALL HAVING arg_max(private, version)
        ) USING (set_id, key)
    """,
    "private_wordings": """
        SELECT set_id, v.id AS variant_id, v.text
        FROM workspace.variants v JOIN private_questions q ON q.id = question_id
    """,
    "private_items": "SELECT id FROM workspace.items WHERE question_id IN (SELECT id FROM private_questions)",
    # An anchor is known by its question or, where it names none, by its answer. All sets share the rubrics.
    "private_anchors": f"""
        WITH anchors AS MATERIALIZED (
            SELECT id, anchor, {_folded("anchor->>'question'")} AS question, {_folded("anchor->>'answer'")} AS answer
            FROM (SELECT id, unnest(json_extract(spec, '$.anchors[*]')) AS anchor FROM workspace.criteria)
        )
        SELECT id, anchor FROM anchors
        JOIN (SELECT {_folded("text")} AS asked FROM private_wordings WHERE text != '') ON contains(question, asked)
        UNION ALL SELECT id, anchor FROM anchors
        JOIN (
            SELECT {_folded("text")} AS answer
            FROM workspace.answers SEMI JOIN private_wordings USING (set_id, variant_id)
        ) USING (answer)
        WHERE question = ''
    """,
}
_OF_PUBLIC_ITEMS = "WHERE item_id NOT IN (FROM private_items)"

WHOLE = for_guests("whole")
# A scan and the cause of a failure may name the host's files, and a prompt may hold examples made of any question.
CUT = {
    "questions": "SELECT * FROM {table} WHERE id NOT IN (SELECT id FROM private_questions)",
    "variants": "SELECT * FROM {table} WHERE question_id NOT IN (SELECT id FROM private_questions)",
    "items": "SELECT * FROM {table} WHERE question_id NOT IN (SELECT id FROM private_questions)",
    "answers": f"""
        SELECT * REPLACE (if(status = 'failed', if({OWN_FAULT}, '{NO_TEXT}.', {_FAILED}), text) AS text)
        FROM {{table}} ANTI JOIN private_wordings USING (set_id, variant_id)
    """,
    "ratings": f"""
        SELECT * REPLACE (if(status = 'failed', {_FAILED}, justification) AS justification)
        FROM {{table}} {_OF_PUBLIC_ITEMS}
    """,
    **dict.fromkeys(
        ("rulings", "run_items", "draw_items", "picks", "assignments"), f"SELECT * FROM {{table}} {_OF_PUBLIC_ITEMS}"
    ),
    "calls": f"""
        SELECT * REPLACE (NULL::TEXT AS cause, json_array(json_extract(steps, '$[#-1]'))::TEXT AS steps)
        FROM {{table}} {_OF_PUBLIC_ITEMS} AND run_id = '{PROBE}'
    """,
    "saved_models": "SELECT name, role, version, archived FROM {table} WHERE archived",
    "run_progress": "SELECT * REPLACE ('' AS message) FROM {table}",
    "criteria": """
        SELECT c.* REPLACE (if(gone IS NULL, spec, json_merge_patch(spec, json_object(
            'anchors', list_filter(json_extract(spec, '$.anchors[*]'), lambda anchor: anchor NOT IN gone)
        ))::TEXT) AS spec)
        FROM {table} c LEFT JOIN (SELECT id, list(anchor) AS gone FROM private_anchors GROUP BY id) USING (id)
    """,
    # A private example becomes null, so that the others keep their places. A round meant to have them is left out.
    "rounds": """
        SELECT r.* REPLACE (if(gone IS NULL, examples, json_merge_patch(examples, json_object(
            'examples', list_transform(
                json_extract(examples, '$.examples[*]'), lambda one: if((one->>'item') IN gone, 'null'::JSON, one)
            )
        ))::TEXT) AS examples)
        FROM {table} r LEFT JOIN (
            SELECT id, list(item) AS gone
            FROM (SELECT id, unnest(json_extract_string(examples, '$.examples[*].item')) AS item FROM {table})
            WHERE item IN (FROM private_items) GROUP BY id
        ) USING (id)
        WHERE gone IS NULL OR NOT json_exists(examples, 'private')
    """,
    "checks": """
        SELECT * REPLACE (if(
            json_exists(report, 'unreadable'),
            json_merge_patch(json_merge_patch(report, '{{"unreadable": null}}'), '{{"unreadable": {{}}}}')::TEXT, report
        ) AS report) FROM {table}
    """,
    # A value names its question by id or by text.
    "indicator_values": f"""
        SELECT rowid, * FROM {{table}} WHERE question NOT IN (SELECT key FROM private_questions)
            AND {_folded("question")} NOT IN (SELECT {_folded("text")} FROM private_wordings WHERE text != '')
    """,
    "check_rows": """
        SELECT r.* FROM {table} r JOIN workspace.checks c ON c.seq = check_seq
        ANTI JOIN private_questions q ON q.set_id = c.set_id AND key = question
    """,
    "exposures": "SELECT e.* FROM {table} e ANTI JOIN private_questions q ON q.set_id = e.set_id AND key = question",
    "statements": "SELECT s.* FROM {table} s ANTI JOIN private_questions q ON q.set_id = s.set_id AND key = name",
}
CLOSED = for_guests("closed")


class Public(Database):
    """It lends the blocks of `whole`, and only for reading: a draw made on part of a set would get wrong weights."""

    def __init__(self, whole: Database) -> None:
        self.folder, self._whole = whole.folder, whole

    @contextmanager
    def read(self) -> Iterator[Tables]:
        with self._whole.read() as tables:
            tables.rows("USE memory")
            tables.public = True
            if not tables.rows("FROM duckdb_schemas() WHERE database_name = 'memory' AND schema_name = 'ready'"):
                _create_views(tables)
            yield tables

    def write(self) -> NoReturn:
        raise JuryroomError("A guest's view of the workspace cannot be changed.")

    def rehearse(self) -> Database:
        return self


def private_count(tables: Tables, set_id: str) -> int:
    """How many of a set's current questions are private. It needs a block of the whole workspace."""
    [(count,)] = tables.rows(
        """
        SELECT count(*) FROM (
            SELECT key FROM questions WHERE set_id = $set_id
            GROUP BY key HAVING arg_max(private AND NOT archived, version)
        )
        """,
        set_id=set_id,
    )
    return int(count)


def private_items(tables: Tables, criterion_id: str) -> set[str]:
    """The items of the private questions in this criterion's set."""
    rows = tables.rows(
        f"""
        SELECT id FROM workspace.items WHERE question_id IN (
            SELECT id FROM ({_PRIVATE["private_questions"]})
            WHERE set_id IN (SELECT set_id FROM workspace.criteria WHERE id = $criterion_id)
        )
        """,
        criterion_id=criterion_id,
    )
    return {item for (item,) in rows}


def _create_views(tables: Tables) -> None:
    views = dict.fromkeys(WHOLE, "FROM {table}") | CUT
    for name, query in (_PRIVATE | {name: q.format(table=f"workspace.{name}") for name, q in views.items()}).items():
        tables.rows(f"CREATE VIEW {name} AS {query}")
    tables.rows("CREATE SCHEMA ready")
