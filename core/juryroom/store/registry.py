"""Every table, with what guests' views, removal and the caches need to know of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from juryroom.store.biases import PROBE
from juryroom.store.file import Tables

WHOLE, CLOSED = "WHERE true", ""
# What a guest reads in place of a failure's cause, which may name the host's files.
FAILED = "'The call failed.'"


@dataclass(frozen=True)
class Table:
    """What is known of one table. The texts are SQL.

    guests: WHOLE, CLOSED, or what follows "FROM table" in a guest's view. It may use the views in store/public.py.
    needs: a row stays only while this holds. Empty for a table whose rows depend on no other.
    counts: what a confirmation calls its rows, with the aggregate that counts them.
    stamp: an aggregate that changes whenever a figure might. Empty if no figure depends on the table.
    dated: whether it has the column `created`.
    numbered: for rows that are numbered without gaps, the column, what they are counted within, and the first number.
    has_results: holds for an agent, a rater or a criterion with results. It leaves its set with the last of them.
    """

    guests: str
    needs: str = ""
    counts: Mapping[str, str] = field(default_factory=dict)
    stamp: str = "count(*)"
    dated: bool = True
    numbered: tuple[str, str, int] | None = None
    has_results: str = ""


def folded(text: str) -> str:
    """SQL for a text without its letter case, its extra spaces and a final full stop."""
    return rf"rtrim(trim(regexp_replace(lower({text}), '\s+', ' ', 'g')), '.')"


def _in(table: str, column: str, key: str = "id") -> str:
    return f"{column} IN (SELECT {key} FROM {table})"


def _asked(table: str, column: str, more: str = "true") -> str:
    return f"EXISTS (FROM questions q WHERE q.set_id = {table}.set_id AND q.key = {table}.{column} AND {more})"


def _digest(columns: str) -> str:
    """Hashes each row as one text. Hashes of several columns combine so simply that two rows' changes can cancel."""
    return f"bit_xor(hash(({columns})::TEXT))"


def _rows(noun: str) -> dict[str, str]:
    return {noun: "count(*)"}


_SET, _CRITERION, _ITEM = _in("sets", "set_id"), _in("criteria", "criterion_id"), _in("items", "item_id")
_RATED, _DRAWN = f"{_CRITERION} AND {_ITEM}", f"{_in('draws', 'draw_id')} AND {_ITEM}"
_OF_PUBLIC_ITEM = "WHERE item_id NOT IN (FROM private_items)"
_OF_PUBLIC_QUESTION = "WHERE question_id NOT IN (SELECT id FROM private_questions)"
_POSITION = "position", "set_id", 0
_NEWEST = "(count(*), max(created))"
_SLOTS = "count(DISTINCT hash(item_id, criterion_id, rater_id, shown_order))"
_STATED = "count(DISTINCT (set_id, topic, name)) FILTER"
_STATEMENTS = {
    "live round": "count(DISTINCT name) FILTER (topic = 'live round')",
    "note": f"{_STATED} (starts_with(topic, 'answer note'))",
    "failure mode": f"{_STATED} (topic = 'failure mode') - {_STATED} (topic = 'failure mode' AND value IS NULL)",
    "setting": f"{_STATED} (split_part(topic, ' ', 1) NOT IN ('live', 'seen', 'answer', 'failure'))",
}

# The calls of a check for contamination belong to no set. store/trimming.py removes them with their questions.
OF_A_CHECK = "ends_with(run_id, ' check')"
_ANSWER_CALL = """
    EXISTS (FROM answers a WHERE agent_id = member_id AND a.variant_id = calls.variant_id AND a.repeat = calls.repeat)
"""
_JUDGE_CALL = f"{_in('raters', 'member_id')} AND {_RATED} AND (variant_id IS NULL OR {_in('variants', 'variant_id')})"

# Each table comes after those that its rows need.
TABLES = {
    "juryroom_migrations": Table(CLOSED, stamp="", dated=False),
    "removals": Table(CLOSED, stamp=_NEWEST),
    "rubrics": Table(CLOSED, counts=_rows("rubric version"), stamp=""),
    "saved_models": Table(
        "SELECT name, role, version, archived WHERE archived",
        counts=_rows("saved version"),
        stamp=f"{_digest('name, version')} FILTER (archived)",
    ),
    "annotators": Table(WHOLE),
    "tuned_on": Table(WHOLE),
    "sets": Table(WHOLE, counts=_rows("set"), stamp=_digest("id, name, created")),
    "imports": Table(CLOSED, _SET, stamp=""),
    "levels": Table(WHOLE, _SET),
    "questions": Table(
        "WHERE id NOT IN (SELECT id FROM private_questions)",
        _SET,
        {"question": "count(DISTINCT (set_id, key))", "question edit": "count(*) FILTER (version > 1)"},
        numbered=("position", "set_id", 1),
    ),
    "variants": Table(_OF_PUBLIC_QUESTION, _in("questions", "question_id"), stamp="", dated=False),
    "drafts": Table(CLOSED, _asked("drafts", "key", "q.text = drafts.original"), _rows("variant draft")),
    "entailments": Table(CLOSED, _SET, dated=False),
    "agents": Table(WHOLE, _SET, _rows("agent"), "", numbered=_POSITION, has_results=_in("answers", "id", "agent_id")),
    "raters": Table(
        WHOLE,
        _SET,
        _rows("rater"),
        _digest("id, kind, position"),
        numbered=_POSITION,
        has_results=_in("ratings", "id", "rater_id"),
    ),
    "criteria": Table(
        """c LEFT JOIN (SELECT id, list(anchor) AS gone FROM private_anchors GROUP BY id) USING (id)
        SELECT c.* REPLACE (if(gone IS NULL, spec, json_merge_patch(spec, json_object(
            'anchors', list_filter(json_extract(spec, '$.anchors[*]'), lambda anchor: anchor NOT IN gone)
        ))::TEXT) AS spec)""",
        _SET,
        _rows("criterion"),
        _digest("id, scale_kind, scale_values, spec, created"),
        numbered=_POSITION,
        has_results=f"{_in('ratings', 'id', 'criterion_id')} OR {_in('rulings', 'id', 'criterion_id')}",
    ),
    "answers": Table(
        """ANTI JOIN private_wordings USING (set_id, variant_id)
        SELECT * REPLACE (
            CASE WHEN status = 'failed' THEN failed_answer(text) WHEN run_id IS NULL THEN text
                ELSE no_folders(text) END AS text,
            CASE WHEN status = 'failed' THEN '' WHEN run_id IS NULL OR messages = '' THEN messages
                ELSE shown_messages(messages) END AS messages
        )""",
        f"""{_in("agents", "agent_id")} AND EXISTS (
            FROM variants v JOIN questions q ON q.id = v.question_id
            WHERE v.id = answers.variant_id AND q.set_id = answers.set_id
        )""",
        _rows("answer"),
    ),
    "items": Table(
        _OF_PUBLIC_QUESTION,
        f"""{_in("questions", "question_id")} AND {_in("answers", "answer_id")}
        AND {_in("answers", "coalesce(other_answer_id, answer_id)")}""",
        dated=False,
    ),
    "ratings": Table(
        f"""SELECT * REPLACE (
            CASE WHEN status = 'failed' THEN {FAILED} WHEN run_id IS NULL THEN justification
                ELSE no_folders(justification) END AS justification
        ) {_OF_PUBLIC_ITEM}""",
        f"{_RATED} AND {_in('raters', 'rater_id')}",
        {"rating": f"{_SLOTS} FILTER (seen IS NULL)", "label": f"{_SLOTS} FILTER (seen IS NOT NULL)"},
        _NEWEST,
    ),
    "rulings": Table(_OF_PUBLIC_ITEM, _RATED, {"ruling": "count(DISTINCT (item_id, criterion_id))"}, _NEWEST),
    "runs": Table(WHOLE, _SET, _rows("run")),
    "run_items": Table(_OF_PUBLIC_ITEM, f"{_in('runs', 'run_id')} AND {_ITEM}", dated=False),
    # A guest gets only the replies to probes of wording: a prompt may hold examples made of any question.
    "calls": Table(
        f"""SELECT * REPLACE (NULL::TEXT AS cause, json_array(json_extract(steps, '$[#-1]'))::TEXT AS steps)
        {_OF_PUBLIC_ITEM} AND run_id = '{PROBE}'""",
        f"{OF_A_CHECK} OR {_ANSWER_CALL} OR ({_JUDGE_CALL})",
        _rows("recorded call"),
        f"count(*) FILTER (run_id = '{PROBE}')",
    ),
    "draws": Table(WHOLE, _CRITERION),
    "draw_items": Table(_OF_PUBLIC_ITEM, _DRAWN, stamp="", dated=False),
    "picks": Table(_OF_PUBLIC_ITEM, _DRAWN, _rows("drawn item"), numbered=("position", "criterion_id", 1)),
    "thresholds": Table(WHOLE, _CRITERION),
    "assignments": Table(_OF_PUBLIC_ITEM, _RATED, {"assignment": "count(DISTINCT (item_id, criterion_id, annotator))"}),
    # A private example becomes null, so that the others keep their places. A round meant to have them is left out.
    "rounds": Table(
        """r LEFT JOIN private_examples USING (id) LEFT JOIN run_examples USING (id)
        SELECT r.* REPLACE (no_folders(if(gone IS NULL AND ran IS NULL, examples, json_merge_patch(examples,
            json_object('examples', list_transform(json_extract(examples, '$.examples[*]'), lambda example: CASE
                WHEN (example->>'item') IN gone THEN 'null'::JSON
                WHEN (example->>'item') IN ran AND json_exists(example, 'transcripts')
                    THEN shown_example(example, prompts)
                ELSE example
            END)
        ))::TEXT)) AS examples)
        WHERE gone IS NULL OR NOT json_exists(examples, 'private')""",
        _CRITERION,
        _rows("calibration round"),
        numbered=("number", "criterion_id", 1),
    ),
    "round_scores": Table(WHOLE, _in("rounds", "round_id"), _rows("practice score")),
    "improvements": Table(CLOSED, _CRITERION, {"judge improvement": "count(DISTINCT number)"}, stamp=""),
    # A job that is not a run reports under its number, or under a name with its set's id.
    "run_progress": Table(
        "SELECT * REPLACE ('' AS message)",
        f"""{_in("runs", "run_id")} OR {_in("improvements", "run_id", "'improvement-' || number")}
        OR EXISTS (FROM sets WHERE contains(run_id, sets.id))""",
        stamp="",
        dated=False,
    ),
    # Notes on answers and their tags (store/notes.py) are the host's alone.
    "statements": Table(
        """s ANTI JOIN private_questions q ON q.set_id = s.set_id AND key = name
        WHERE NOT (starts_with(topic, 'answer note') OR starts_with(topic, 'answer tag'))""",
        f"(set_id = '' OR {_SET}) AND (NOT starts_with(topic, 'answer ') OR {_in('answers', 'name')})",
        _STATEMENTS,
        # What a person has been shown changes no figure until they label it.
        "max((created, seq)) FILTER (split_part(topic, ' ', 1) != 'seen')",
    ),
    # A value names its question by id or by text.
    "indicator_values": Table(
        f"""SELECT rowid, * WHERE question NOT IN (SELECT key FROM private_questions)
        AND {folded("question")} NOT IN (SELECT {folded("text")} FROM private_wordings WHERE text != '')""",
        "id IN (SELECT json_extract_string(value, '$.values') FROM statements WHERE topic = 'indicator')",
        stamp="",
        dated=False,
    ),
    # A scan names the host's files that it could not read.
    "checks": Table(
        """SELECT * REPLACE (if(
            json_exists(report, 'unreadable'),
            json_merge_patch(json_merge_patch(report, '{"unreadable": null}'), '{"unreadable": {}}')::TEXT, report
        ) AS report)""",
        _SET,
        _rows("contamination check"),
    ),
    "check_rows": Table(
        """r JOIN workspace.checks c ON c.seq = check_seq
        ANTI JOIN private_questions q ON q.set_id = c.set_id AND key = question SELECT r.*""",
        """EXISTS (
            FROM checks c JOIN questions q USING (set_id)
            WHERE c.seq = check_seq AND q.key = check_rows.question AND q.basis = check_rows.basis
        )""",
        _rows("contamination result"),
        stamp="",
        dated=False,
    ),
    "exposures": Table(
        "e ANTI JOIN private_questions q ON q.set_id = e.set_id AND key = question", _asked("exposures", "question")
    ),
}


def with_column(tables: Tables, column: str) -> list[str]:
    """The tables that have this column in the attached file, which may have an earlier format."""
    sql = "SELECT table_name FROM duckdb_columns() WHERE database_name = 'workspace' AND column_name = $column"
    return [name for name in tables.texts(sql, column=column) if name in TABLES]
