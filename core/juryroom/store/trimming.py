"""Mend the rows that outlast a removal: those that name removed things inside JSON or a list, and those with a number.

`remember` keeps what the set had in temporary tables named `had_…`. The other functions compare with those.
"""

import json
from collections.abc import Collection, Sequence
from typing import NamedTuple

from juryroom.domain.records import ORIGINAL, digest
from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError
from juryroom.store import live, notes, runs
from juryroom.store.database import Tables
from juryroom.store.registry import OF_A_CHECK, TABLES, with_column

TRIMMED = "Part of this run was removed from the set. Its counts are from before that."

_OF_SET = "set_id = $set_id"
_OF_CRITERIA = f"criterion_id IN (SELECT id FROM criteria WHERE {_OF_SET})"
_SETTLED = f"""
    SELECT criterion_id, count(*) AS verdicts FROM (
        SELECT criterion_id FROM rulings
        UNION ALL SELECT criterion_id FROM ratings WHERE rater_id IN (SELECT id FROM raters WHERE kind = 'human')
    ) WHERE {_OF_CRITERIA} GROUP BY ALL
"""
_HAD = {
    "wordings": f"""
        SELECT q.id AS question_id, key, basis, v.id AS variant_id, level
        FROM questions q JOIN variants v ON v.question_id = q.id WHERE {_OF_SET}
    """,
    "members": f"""
        SELECT id, name, spec, 'agent' AS kind FROM agents WHERE {_OF_SET}
        UNION ALL SELECT id, name, spec, kind FROM raters WHERE {_OF_SET}
    """,
    "ids": f"SELECT id FROM items WHERE {_OF_SET} UNION ALL SELECT id FROM criteria WHERE {_OF_SET}",
    "settled": _SETTLED,
}
_IDS_GONE = "SELECT id FROM had_ids EXCEPT SELECT id FROM items EXCEPT SELECT id FROM criteria"


class Removed(NamedTuple):
    """An agent or a rater that the set had. `kind` is "agent", or the kind of rater."""

    id: str
    name: str
    spec: str | None
    kind: str


def remember(tables: Tables, set_id: str) -> None:
    for name, query in _HAD.items():
        tables.rows(f"CREATE OR REPLACE TEMP TABLE had_{name} AS {query}", set_id=set_id)


def members_gone(tables: Tables) -> list[Removed]:
    sql = "FROM had_members WHERE id NOT IN (SELECT id FROM agents UNION ALL SELECT id FROM raters)"
    return tables.typed(Removed, sql)


def follow_questions(tables: Tables, set_id: str) -> None:
    """An item whose version of a question is gone moves to another version that showed its raters the same."""
    sql = """
        UPDATE items SET question_id = successor FROM (
            SELECT i.id AS item, arg_max(q.id, version) AS successor FROM items i
            JOIN questions q ON q.set_id = i.set_id AND q.basis = i.basis AND (i.point = '' OR i.point IN q.points)
            JOIN variants v ON v.question_id = q.id AND v.id = i.variant_id
            WHERE i.set_id = $set_id AND i.question_id NOT IN (SELECT id FROM questions) GROUP BY i.id
        ) WHERE id = item
    """
    tables.rows(sql, set_id=set_id)


def trim_all(tables: Tables, set_id: str, named: Sequence[Removed]) -> None:
    """`named` are the agents and raters that were removed by name, rather than those that lost their last result."""
    gone, ids = members_gone(tables), set(tables.texts(_IDS_GONE))
    people = {fold(one.name) for one in named if one.kind == "human"}
    _trim_plans(tables, set_id, named, gone)
    _trim_draws(tables, set_id, gone)
    _trim_rounds(tables, set_id, ids, people)
    _trim_live_rounds(tables, set_id, ids)
    _trim_people(tables, set_id, people)
    _trim_proposals(tables, set_id)
    trim_readings(tables)
    # An attempt to improve a judge quotes the items that people settled, and its figures rest on their verdicts.
    sql = f"""
        DELETE FROM improvements WHERE {_OF_SET} AND (judge IN (SELECT unnest($names::TEXT[])) OR criterion_id IN (
            SELECT criterion_id FROM had_settled had LEFT JOIN ({_SETTLED}) now USING (criterion_id)
            WHERE had.verdicts > coalesce(now.verdicts, 0)
        ))
    """
    tables.rows(sql, set_id=set_id, names=[one.name for one in gone if one.kind != "agent"])
    # A criterion's aim and panel. The record of which items a person has seen stays, in case they come back.
    tables.rows(
        f"DELETE FROM statements WHERE {_OF_SET} AND name IN ({_IDS_GONE}) AND topic NOT LIKE 'seen %'", set_id=set_id
    )


def trim_readings(tables: Tables) -> None:
    """A check's calls are known by their question's key, since it may have shown the options in another order."""
    sql = f"""
        DELETE FROM calls WHERE {OF_A_CHECK} AND variant_id NOT IN (SELECT id FROM variants)
            AND question IN (SELECT key FROM had_wordings WHERE variant_id NOT IN (SELECT id FROM variants))
    """
    tables.rows(sql)


def trim_indicators(tables: Tables, set_id: str, keys: Collection[str]) -> None:
    """Drop the values on these questions, before they go. Sets share values, so those that stay are copied."""
    sql = f"SELECT text FROM questions WHERE {_OF_SET} AND key IN (SELECT unnest($keys::TEXT[])) AND text != ''"
    texts = set(map(fold, tables.texts(sql, set_id=set_id, keys=list(keys))))
    sql = f"SELECT DISTINCT value->>'values' FROM statements WHERE {_OF_SET} AND topic = 'indicator' AND value NOT NULL"
    for old in tables.texts(sql, set_id=set_id):
        given = tables.texts("SELECT DISTINCT question FROM indicator_values WHERE id = $old", old=old)
        if named := sorted(name for name in given if name in keys or fold(name) in texts):
            sql = """
                INSERT INTO indicator_values SELECT * REPLACE ($new AS id) FROM indicator_values
                WHERE id = $old AND question NOT IN (SELECT unnest($named::TEXT[])) ORDER BY rowid
            """
            left = tables.count(sql, old=old, new=(new := digest(old, set_id, named)), named=named)
            sql = f"""
                UPDATE statements SET value = if($left > 0, replace(value, $old, $new), NULL)
                WHERE {_OF_SET} AND topic = 'indicator' AND contains(value, $old)
            """
            tables.rows(sql, set_id=set_id, old=old, new=new, left=left)


def renumber(tables: Tables, set_id: str) -> None:
    """Close the gaps, because a new row takes its number from the count of those before it."""
    numbered = {name: table.numbered for name, table in TABLES.items() if table.numbered}
    for table, (column, within, first) in numbered.items():
        sql = f"""
            UPDATE {table} SET {column} = closed FROM (
                SELECT rowid AS stored,
                    dense_rank() OVER (PARTITION BY {within} ORDER BY {column}) + {first - 1} AS closed
                FROM {table} WHERE {_OF_SET if within == "set_id" else _OF_CRITERIA}
            ) WHERE {table}.rowid = stored AND {column} != closed
        """
        tables.rows(sql, set_id=set_id)


def _trim_plans(tables: Tables, set_id: str, named: Sequence[Removed], gone: Sequence[Removed]) -> None:
    """Resuming a run must not bring back what was removed. A run with no question or no agent left goes too."""
    sql = """
        SELECT had.question_id, arg_max(q.id, (q.id = had.question_id, q.basis = had.basis, version))
        FROM had_wordings had JOIN variants v ON v.id = had.variant_id JOIN questions q ON q.id = v.question_id
        WHERE had.level = $original AND q.set_id = $set_id GROUP BY ALL
    """
    successors = dict(tables.rows(sql, set_id=set_id, original=ORIGINAL))
    agents = [json.loads(one.spec) for one in named if one.spec and one.kind == "agent"]
    judges = [json.loads(one.spec) for one in named if one.spec and one.kind != "agent"]
    stored = {one.name for one in gone if one.kind == "agent"}
    for run in runs.of_set(tables, set_id):
        plan = run["plan"]
        left = {
            "question_ids": [successors[id_] for id_ in plan["question_ids"] if id_ in successors],
            "agents": [
                spec
                for spec in plan["agents"]
                if spec not in agents and not (spec["kind"] == "imported" and spec["name"] in stored)
            ],
            "judges": [spec for spec in plan["judges"] if spec not in judges],
        }
        if not left["question_ids"] or not left["agents"]:
            tables.rows("DELETE FROM runs WHERE id = $id", id=run["id"])
        elif plan | left != plan:
            # A run's id is the digest of its plan. It gets another, so that launching the old plan is a new run.
            new_id = digest(run["id"], run["number"])
            _change_run(tables, run["id"], new_id, json.dumps(plan | left))
            if any(len(left[part]) < len(plan[part]) for part in left):
                tables.rows("UPDATE run_progress SET message = $message WHERE run_id = $id", id=new_id, message=TRIMMED)


def _change_run(tables: Tables, old_id: str, new_id: str, plan: str) -> None:
    tables.rows("UPDATE runs SET id = $new, plan = $plan WHERE id = $old", old=old_id, new=new_id, plan=plan)
    for table in with_column(tables, "run_id"):
        tables.rows(f"UPDATE {table} SET run_id = $new WHERE run_id = $old", old=old_id, new=new_id)


def _trim_draws(tables: Tables, set_id: str, gone: Sequence[Removed]) -> None:
    """A draw stays a random sample of the items that are left, whoever's verdicts made its strata."""
    removed = {one.id for one in gone}
    for id_, judges in tables.rows(f"SELECT id, judges FROM draws WHERE {_OF_CRITERIA}", set_id=set_id):
        if not removed.isdisjoint(judges):
            kept = [place for place, judge in enumerate(judges, start=1) if judge not in removed]
            for table, column, key in (("draws", "judges", "id"), ("draw_items", "verdicts", "draw_id")):
                sql = f"UPDATE {table} SET {column} = list_select({column}, $kept::BIGINT[]) WHERE {key} = $id"
                tables.rows(sql, kept=kept, id=id_)
    # A sample that came in a file is only declared random, so it goes when its last label does.
    sql = f"""
        DELETE FROM draws WHERE {_OF_CRITERIA} AND criterion_id NOT IN (SELECT criterion_id FROM ({_SETTLED}))
            AND criterion_id IN (SELECT criterion_id FROM picks WHERE purpose = 'imported')
    """
    tables.rows(sql, set_id=set_id)


def _trim_rounds(tables: Tables, set_id: str, ids: Collection[str], people: Collection[str]) -> None:
    """A calibration round holds copies of its examples."""
    for id_, text in tables.rows(f"SELECT id, examples FROM rounds WHERE {_OF_CRITERIA}", set_id=set_id):
        held = json.loads(text)
        # A gap keeps the places of the others.
        examples = [one if one and one["item"] not in ids else None for one in held["examples"]]
        left = held | {"examples": examples, "people": [name for name in held["people"] if fold(name) not in people]}
        if not any(examples) or not left["people"]:
            tables.rows("DELETE FROM rounds WHERE id = $id", id=id_)
        elif left != held:
            tables.rows("UPDATE rounds SET examples = $text WHERE id = $id", id=id_, text=json.dumps(left))
            tables.rows(
                "DELETE FROM round_scores WHERE round_id = $id AND NOT (place IN $places AND annotator IN $people)",
                id=id_,
                places=[place for place, one in enumerate(examples, start=1) if one],
                people=left["people"],
            )


def _trim_live_rounds(tables: Tables, set_id: str, ids: Collection[str]) -> None:
    """The verdicts of a round that has ended are labels by now. It keeps the record of what the room has seen."""
    for held in live.every(tables):
        items = [item for item in held.items if item not in ids and held.criterion_id not in ids]
        if held.set_id != set_id or items == held.items:
            continue
        if held.item is not None:
            raise JuryroomError("A live round on some of these items is under way. End it first. Nothing was changed.")
        tables.rows(
            "DELETE FROM statements WHERE contains(topic, $id) OR (name = $id AND $all)", id=held.id, all=not items
        )
        left = {"items": items, "revealed": [item for item in held.revealed if item in items], "place": len(items)}
        sql = "UPDATE statements SET value = json_merge_patch(value, $left) WHERE name = $id"
        tables.rows(sql, id=held.id, left=json.dumps(left))


def _trim_people(tables: Tables, set_id: str, people: Collection[str]) -> None:
    sql = f"SELECT DISTINCT annotator FROM assignments WHERE {_OF_CRITERIA}"
    spellings = [name for name in tables.texts(sql, set_id=set_id) if fold(name) in people]
    sql = f"DELETE FROM assignments WHERE {_OF_CRITERIA} AND annotator IN (SELECT unnest($names::TEXT[]))"
    tables.rows(sql, set_id=set_id, names=spellings)
    for person in people:
        sql = f"DELETE FROM statements WHERE {_OF_SET} AND starts_with(topic, 'live verdict') AND name = $name"
        tables.rows(sql, set_id=set_id, name=person)
        sql = f"DELETE FROM statements WHERE {_OF_SET} AND topic = $topic"
        tables.rows(sql, set_id=set_id, topic=notes.note_topic(person))


def _trim_proposals(tables: Tables, set_id: str) -> None:
    """A proposed failure mode is named with words from its answers' notes and reasons, so it goes with the last.

    So do the modes that were replaced or deleted, which nothing reads.
    """
    tags = notes.tags(tables, set_id)
    kept = [id_ for id_, mode in notes.modes(tables, set_id).items() if id_ in tags or not mode["proposed"]]
    sql = f"DELETE FROM statements WHERE {_OF_SET} AND topic = $topic AND name NOT IN (SELECT unnest($kept::TEXT[]))"
    tables.rows(sql, set_id=set_id, topic=notes.MODE, kept=kept)
