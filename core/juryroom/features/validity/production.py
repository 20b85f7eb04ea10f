"""What real use looks like: a mix of topics, typed in or taken from a sample of real queries."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from juryroom.domain.records import Question, digest
from juryroom.domain.scales import fold, folded
from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.features.validity.scored import ScoredSet, tidy
from juryroom.files.formats import Source
from juryroom.files.queries import Queries, read_queries
from juryroom.files.tables import Reading
from juryroom.stats.classifiers import FEWEST_TEXTS, FOLDS, guessed_topics, shift_test
from juryroom.store import questions, statements
from juryroom.store.database import Database

# Two statements. The queries themselves are not kept.
# "mix": {"origin": "typed", "labelled" or "predicted", "source": a file's name, "topics": [name], "counts": [number],
#     "unlabelled": queries without a topic, "confusion": the classifier's guesses for each true topic, or null}
# "shift": {"source": a file's name, "questions": `fingerprint` of the set then, "test": the fields of a `Shift`}
TOPIC = "production"
MOST_TOPICS = 50

# The classifier must get at least this much of the way from chance to perfect, or correcting it magnifies noise.
_LEAST_SKILL = 0.4


def state_mix(database: Database, set_name: str, shares: Mapping[str, float] | None) -> None:
    """None forgets the mix and the test for shift."""
    mix = None
    if shares is not None:
        if not all(map(tidy, shares)) or len(folded(shares)) < len(shares):
            raise JuryroomError("Each topic needs a name of its own.")
        try:
            counts = [float(share) for share in shares.values()]
        except (TypeError, ValueError):
            counts = []
        if not 0 < sum(counts) < math.inf or min(counts) < 0:
            raise JuryroomError("Give each topic a share of 0 or more, and at least one more than 0.")
        mix = _mix("typed", "", list(map(tidy, shares)), counts)
    with database.write() as tables:
        set_id = questions.find_set(tables, set_name)
        for name in ["mix"] if mix else ["mix", "shift"]:
            statements.state(tables, set_id, TOPIC, name, mix)


def import_queries(
    database: Database, source: Source, set_name: str, predict: bool | Sequence[str], reading: Reading
) -> tuple[str, ...]:
    with database.read() as tables:
        set_id = questions.find_set(tables, set_name)
        marks = ScoredSet(set_id, [version.question for version in questions.current(tables, set_id)], None)
    queries = read_queries(source, reading)
    total, notes, mix = int(queries.copies.sum()), list(queries.notes), None
    if total < FEWEST_TEXTS:
        raise JuryroomError(f"{queries.source} has too few queries, {total}. A sample needs {FEWEST_TEXTS}.")
    if predict:
        mix = _predicted(marks, queries, marks.tags if predict is True else predict, notes)
    elif queries.topics:
        mix = _mix("labelled", queries.source, list(queries.topics), list(queries.topics.values()))
        mix["unlabelled"] = round(total - sum(mix["counts"]))
    else:
        notes.append(
            "The file gives no topics, so it was only tested for shift. A classifier can guess them (--predict)."
        )
    test = shift_test([question.text for question in marks.questions], queries.texts, queries.copies)
    shift = {"source": queries.source, "questions": fingerprint(marks.questions), "test": asdict(test)}
    with database.write() as tables:
        statements.state(tables, set_id, TOPIC, "shift", shift)
        if mix:
            statements.state(tables, set_id, TOPIC, "mix", mix)
    return f"Read {total:,} queries from {queries.source}.", *notes


def fingerprint(asked: Sequence[Question]) -> str:
    return digest(sorted(question.text for question in asked))


def _mix(origin: str, source: str, topics: list[str], counts: list[float]) -> dict[str, Any]:
    _check_number(topics)
    return {"origin": origin, "source": source, "topics": topics, "counts": counts, "unlabelled": 0, "confusion": None}


def _check_number(topics: Sequence[str]) -> None:
    if len(topics) > MOST_TOPICS:
        raise JuryroomError(f"A mix may have {MOST_TOPICS} topics, not {len(topics):,}. Merge or leave out some.")


def _predicted(marks: ScoredSet, queries: Queries, tags: Sequence[str], notes: list[str]) -> dict[str, Any]:
    """The classifier learns from the questions that have exactly one of the `tags`."""
    if strays := folded(tags) - folded(marks.tags):
        raise JuryroomError(
            f"No question has the tag {quoted(min(strays))}. There are: {listed(marks.tags) or 'none'}."
        )
    names = [tag for tag in marks.tags if fold(tag) in folded(tags)]
    member = np.array([marks.tagged([name]) for name in names], dtype=bool).reshape(len(names), len(marks.questions))
    # Equal texts would be recognised when held out, and flatter the classifier.
    distinct = np.zeros(len(marks.questions), dtype=bool)
    distinct[list({fold(question.text): place for place, question in enumerate(marks.questions)}.values())] = True
    member &= (member.sum(axis=0) == 1) & distinct
    enough = member.sum(axis=1) >= FOLDS
    if enough.sum() < 2:
        raise JuryroomError(
            f"To predict topics, two tags must each be the only topic of {FOLDS} questions or more. "
            "Tag more questions, or name the tags that are topics: --predict A,B."
        )
    if rare := [name for name, kept in zip(names, enough, strict=True) if not kept]:
        notes.append(f"Too few questions to learn {listed(rare)}: queries on these were given to other topics.")
    names = [name for name in names if name not in rare]
    _check_number(names)
    topics, places = np.nonzero(member[enough])
    counts, confusion = guessed_topics([marks.questions[i].text for i in places], topics, queries.texts, queries.copies)
    recall, chance = float((confusion.diagonal() / confusion.sum(axis=1)).mean()), 1 / len(names)
    if recall < chance + _LEAST_SKILL * (1 - chance):
        raise JuryroomError(
            f"The classifier cannot tell the set's topics apart: it gets {recall:.0%} of a topic's held-out questions "
            f"right on average ({counted(len(places), 'question')}), and chance gets {chance:.0%}. "
            "Give the file a topic column, or type the mix."
        )
    return _mix("predicted", queries.source, names, counts.tolist()) | {"confusion": confusion.astype(int).tolist()}
