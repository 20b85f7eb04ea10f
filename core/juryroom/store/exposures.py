"""Which providers have been sent which questions."""

from collections.abc import Iterable
from typing import TypedDict

from juryroom.store import questions, texts
from juryroom.store.biases import PROBE
from juryroom.store.database import Tables

DRAFTING = "drafting"

_PRIVATE = f"SELECT key FROM ({questions.LATEST}) WHERE private"
_LATEST = "(FROM questions QUALIFY version = max(version) OVER (PARTITION BY set_id, key))"
# Whether the questions `own` and `other`, which have the same text, ask the same. A later turn, such as "Why?", means
# little without those before it, and a question with no text is known by what else it has.
_SAME = f"""
    if(own.text = '',
        own.history || own.reference_material != '' AND own.history = other.history
            AND own.reference_material = other.reference_material,
        {texts.in_messages("own.history", "user")} = {texts.in_messages("other.history", "user")})
"""


class Trace(TypedDict):
    """A record that a private `question` reached a model. It has the model's `spec`, or a `provider`, or neither.

    `stored` ones come from calls, answers, verdicts and drafts; the others were noted before sending.
    """

    question: str
    provider: str | None
    model: str
    spec: str | None
    stored: bool
    purpose: str
    first: str
    last: str


def note(tables: Tables, set_id: str, keys: Iterable[str], provider: str, model: str, purpose: str) -> None:
    """Call before sending: a question that left must be on record even if the process then dies."""
    same = {"set_id": set_id, "provider": provider, "model": model, "purpose": purpose}
    tables.append("exposures", [same | {"question": key} for key in set(keys)], unless_same=[*same, "question"])


def of_private(tables: Tables, set_id: str) -> list[Trace]:
    """A question with the same text counts as the private one, in any set."""
    sql = f"""
        WITH own AS (FROM questions WHERE set_id = $set_id AND key IN ({_PRIVATE})),
        same AS (
            SELECT key AS private_key, set_id, key AS question FROM own
            UNION SELECT own.key, other.set_id, other.key FROM own JOIN questions other USING (text, context, choices)
            WHERE {_SAME}
        ),
        models AS (
            SELECT id, set_id, name, spec FROM agents
            UNION ALL SELECT id, set_id, name, spec FROM raters WHERE kind IN ('judge', 'model-labelled')
        ),
        worded AS (SELECT DISTINCT v.id, set_id, key FROM variants v JOIN questions q ON q.id = question_id),
        made AS (
            SELECT member_id, question, if(run_id = $probe, run_id, 'run') AS purpose, created FROM calls
            UNION ALL SELECT agent_id, w.key, 'run', created
            FROM answers a JOIN worded w ON w.id = variant_id AND w.set_id = a.set_id
            UNION ALL SELECT rater_id, q.key, 'run', r.created
            FROM ratings r JOIN items i ON i.id = item_id JOIN questions q ON q.id = i.question_id
        ),
        traces AS (
            SELECT set_id, question, NULL AS provider, name AS model, spec, true AS stored,
                if(spec IS NULL, 'imported', purpose) AS purpose, created
            FROM made JOIN models ON id = member_id
            UNION ALL SELECT set_id, question, provider, model, NULL, false, purpose, created FROM exposures
            UNION ALL SELECT set_id, key, NULL, author, NULL, true, $drafting, created FROM drafts
            WHERE author != '' AND NOT EXISTS (
                FROM exposures e WHERE e.set_id = drafts.set_id AND question = key AND purpose = $drafting
                    AND e.created <= drafts.created
            )
        )
        SELECT private_key AS question, provider, model, spec, stored, purpose,
            strftime(min(created), '%Y-%m-%dT%H:%M:%SZ') AS first, strftime(max(created), '%Y-%m-%dT%H:%M:%SZ') AS last
        FROM traces JOIN same USING (set_id, question) GROUP BY ALL ORDER BY min(created), private_key
    """
    return tables.typed(Trace, sql, set_id=set_id, probe=PROBE, drafting=DRAFTING)


def private_keys(tables: Tables, set_id: str) -> set[str]:
    """With the archived ones, which an earlier run may still ask."""
    return set(tables.texts(_PRIVATE, set_id=set_id))


def private_in(tables: Tables, text: str) -> list[tuple[str, str]]:
    """The set's id and the key of each private question that has a wording, or another of its texts, in `text`."""
    sql = f"SELECT DISTINCT set_id, key FROM ({texts.PRIVATE}) WHERE contains(lower($text), lower(text)) ORDER BY ALL"
    return tables.rows(sql, text=text)


def public_copies(tables: Tables, set_id: str) -> list[str]:
    """The keys of the private questions that some set holds as a public one, or that a public turn's history has."""
    sql = f"""
        WITH hidden AS (FROM {_LATEST} WHERE set_id = $set_id AND private AND NOT archived),
        shown AS (FROM {_LATEST} WHERE NOT private AND NOT archived)
        SELECT key FROM (
            SELECT own.key, own.position FROM hidden own JOIN shown other USING (text, context, choices) WHERE {_SAME}
            UNION SELECT own.key, own.position FROM hidden own JOIN shown other USING (set_id, conversation)
            WHERE conversation != '' AND own.text IN {texts.in_messages("other.history", "user")}
        ) ORDER BY position
    """
    return tables.texts(sql, set_id=set_id)
