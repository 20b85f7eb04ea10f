"""A workspace without its private questions, for guests.

A block sees only the views that store/registry.py defines, which lie in memory under the names of the tables. So no
query needs a filter of its own, and one that names a closed table fails.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from juryroom.errors import JuryroomError
from juryroom.store import questions, texts
from juryroom.store.database import Database, Tables
from juryroom.store.failures import NO_TEXT, OWN_FAULT
from juryroom.store.registry import FAILED, TABLES, folded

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
    # An anchor is known by a private text in it or, where it names no question, by its answer. All sets share the
    # rubrics.
    "private_anchors": f"""
        WITH anchors AS MATERIALIZED (
            SELECT id, anchor, {folded("anchor->>'question'")} AS question, {folded("anchor->>'answer'")} AS answer,
                {folded("array_to_string(json_extract_string(anchor, '$..*'), ' ')")} AS whole
            FROM (SELECT id, unnest(json_extract(spec, '$.anchors[*]')) AS anchor FROM workspace.criteria)
        )
        SELECT id, anchor FROM anchors
        JOIN (SELECT {folded("text")} AS asked FROM ({texts.PRIVATE}))
            ON contains(if(length(asked) < {texts.SHORTEST_QUOTE}, question, whole), asked)
        UNION ALL SELECT id, anchor FROM anchors
        JOIN (
            SELECT {folded("text")} AS answer
            FROM workspace.answers SEMI JOIN private_wordings USING (set_id, variant_id)
        ) USING (answer)
        WHERE question = ''
    """,
    "private_examples": """
        SELECT id, list(item) AS gone
        FROM (SELECT id, unnest(json_extract_string(examples, '$.examples[*].item')) AS item FROM workspace.rounds)
        WHERE item IN (FROM private_items) GROUP BY id
    """,
    # The examples with messages that a run stored, and the agents' system prompts among those.
    "run_examples": f"""
        SELECT r.id, list(item) AS ran, flatten(list({texts.in_messages("messages", "system")})) AS prompts
        FROM (SELECT id, unnest(json_extract_string(examples, '$.examples[*].item')) AS item FROM workspace.rounds) r
        JOIN (SELECT id AS item, unnest([answer_id, other_answer_id]) AS answer_id FROM workspace.items) USING (item)
        JOIN workspace.answers a ON a.id = answer_id
        WHERE run_id IS NOT NULL AND messages != '' GROUP BY r.id
    """,
}

# Of what a run stored, a tool's error and a passage's name may hold the host's paths, and a system prompt is a setting.
# Any other text may name the host's own folders, which are cut out.
# Every message keeps its place, since judges cite steps by number.
# A calibration round's examples hold copies in OpenAI's form, beside the question's own system prompt, which stays.
_SHOWN_MESSAGES = r"""
    CREATE MACRO shown_message(one, text_field, is_setting) AS CASE
        WHEN coalesce(one->>'error', one->>'is_error') = 'true'
            THEN json_merge_patch(one, json_object(text_field, 'The tool failed.'))
        WHEN (one->>'role') = 'system' AND is_setting
            THEN json_merge_patch(one, json_object(text_field, 'Not shown to guests.'))
        WHEN (one->>'role') = 'passage' THEN json_merge_patch(one, json_object(
            'name', regexp_replace(one->>'name', '^(file:|[A-Za-z]:[/\\]|[/\\~])(.*[/\\])?', '')
        ))
        ELSE one
    END;
    CREATE MACRO shown_messages(stored) AS no_folders(to_json(
        [shown_message(one, 'text', true) FOR one IN json_extract(stored, '$[*]')]
    )::TEXT);
    CREATE MACRO shown_example(example, prompts) AS json_merge_patch(example, json_object('transcripts', [
        [shown_message(one, 'content', (one->>'content') IN prompts) FOR one IN json_extract(transcript, '$[*]')]
        FOR transcript IN json_extract(example, '$.transcripts[*]')
    ]))
"""
_NO_MATCH = r"[^\s\S]"


class Public(Database):
    """It uses the file of `whole`, and only for reading: a draw made on part of a set would get wrong weights."""

    def __init__(self, whole: Database) -> None:
        self.folder, self.whole = whole.folder, whole

    @contextmanager
    def read(self) -> Iterator[Tables]:
        with self.whole.read() as tables:
            # A snapshot lends the same tables each time.
            if not tables.public:
                tables.rows("USE memory")
                tables.public = True
                if not tables.rows("FROM duckdb_schemas() WHERE database_name = 'memory' AND schema_name = 'ready'"):
                    _create_views(tables, self.folder)
            yield tables

    def write(self) -> NoReturn:
        raise JuryroomError("A guest's view of the workspace cannot be changed.")

    def dry_run(self) -> Database:
        return self


def private_count(database: Database, set_name: str) -> int:
    """How many of a set's current questions are private."""
    sql = "SELECT key FROM questions WHERE set_id = $id GROUP BY key HAVING arg_max(private AND NOT archived, version)"
    with database.read() as tables:
        return len(tables.texts(sql, id=questions.find_set(tables, set_name)))


def private_items(tables: Tables, criterion_id: str) -> set[str]:
    """The items of the private questions in this criterion's set."""
    sql = f"""
        SELECT id FROM workspace.items WHERE question_id IN (
            SELECT id FROM ({_PRIVATE["private_questions"]})
            WHERE set_id IN (SELECT set_id FROM workspace.criteria WHERE id = $criterion_id)
        )
    """
    return set(tables.texts(sql, criterion_id=criterion_id))


def _hosts_folders(workspace: Path) -> str:
    """A pattern for the folders where the host's code most likely reads and writes, also as JSON spells them.

    One at the top, such as /root or /app, says nothing of the host and may well be part of a right answer.
    """
    own = (workspace, Path.cwd(), Path.home())
    folders = sorted({form.parts for one in own for form in (one.absolute(), one.resolve())}, key=len, reverse=True)
    names = ([re.escape(part.strip("/\\")) for part in parts] for parts in folders if len(parts) > 2)
    spelled = "|".join(map(r"[/\\]+".join, names)) or _NO_MATCH
    return rf"(^|\\[nrt]|[^\w.\\-])(?:{spelled})\b"


def _create_views(tables: Tables, workspace: Path) -> None:
    pattern = _hosts_folders(workspace).replace("'", "''")
    tables.rows(rf"CREATE MACRO no_folders(text) AS regexp_replace(text, '{pattern}', '\1…', 'g')")
    tables.rows(f"CREATE MACRO failed_answer(text) AS if({OWN_FAULT}, '{NO_TEXT}.', {FAILED})")
    tables.rows(_SHOWN_MESSAGES)
    views = {name: f"FROM workspace.{name} {table.guests}" for name, table in TABLES.items() if table.guests}
    for name, query in (_PRIVATE | views).items():
        tables.rows(f"CREATE VIEW {name} AS {query}")
    tables.rows("CREATE SCHEMA ready")
