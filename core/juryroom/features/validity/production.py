"""What real use looks like: a mix of topics, typed in or taken from a sample of real queries."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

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

# Two statements: "mix" holds a `StoredMix`, and "shift" holds {"source": a file's name, "questions": the set's
# `fingerprint` at the time, "test": the fields of a `Shift`}. The queries themselves are not kept.
TOPIC = "production"
MOST_TOPICS = 50

# The classifier must get at least this much of the way from chance to perfect, or correcting it magnifies noise.
_LEAST_SKILL = 0.4


@dataclass(frozen=True)
class StoredMix:
    """The `counts` of each topic. `origin` is typed, labelled or predicted, and `source` is the file's name.

    `unlabelled` counts the queries without a topic. `confusion` has the classifier's guesses for each true topic.
    """

    origin: str
    source: str
    topics: list[str]
    counts: list[float]
    unlabelled: int = 0
    confusion: list[list[int]] | None = None

    def __post_init__(self) -> None:
        _check_count(self.topics)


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
        mix = StoredMix("typed", "", list(map(tidy, shares)), counts)
    with questions.editing(database, set_name) as (tables, set_id):
        for name in ["mix"] if mix else ["mix", "shift"]:
            statements.state(tables, set_id, TOPIC, name, mix and asdict(mix))


def import_queries(
    database: Database, source: Source, set_name: str, predict: bool | Sequence[str], reading: Reading
) -> tuple[str, ...]:
    with questions.reading(database, set_name) as (tables, set_id):
        scored = ScoredSet(database, set_id, [version.question for version in questions.current(tables, set_id)])
    queries = read_queries(source, reading)
    total, notes, mix = int(queries.copies.sum()), list(queries.notes), None
    if total < FEWEST_TEXTS:
        raise JuryroomError(f"{queries.source} has too few queries, {total}. A sample needs {FEWEST_TEXTS}.")
    if predict:
        mix = _predicted(scored, queries, scored.tags if predict is True else predict, notes)
    elif queries.topics:
        counts = list(queries.topics.values())
        mix = StoredMix("labelled", queries.source, list(queries.topics), counts, round(total - sum(counts)))
    else:
        notes.append("The file has no topics, so it was only tested for shift. To guess them, use --predict.")
    if textless := sum(not question.text for question in scored.questions):
        notes.append(f"Not compared with the queries: {counted(textless, 'question')} with no text.")
    test = shift_test(
        [scored.questions[place].text for place in _independent(scored.questions)], queries.texts, queries.copies
    )
    shift = {"source": queries.source, "questions": fingerprint(scored.questions), "test": asdict(test)}
    with database.write() as tables:
        statements.state(tables, set_id, TOPIC, "shift", shift)
        if mix:
            statements.state(tables, set_id, TOPIC, "mix", asdict(mix))
    return f"Read {total:,} queries from {queries.source}.", *notes


def fingerprint(shown: Sequence[Question]) -> str:
    return digest(sorted(question.text for question in shown))


def _independent(shown: Sequence[Question]) -> list[int]:
    """The places of the questions that have a text, with only the first of each conversation.

    A classifier that has learnt one turn would recognise the next by its subject.
    """
    first: dict[str | int, int] = {}
    for place, question in enumerate(shown):
        if question.text:
            first.setdefault(question.conversation or place, place)
    return list(first.values())


def _check_count(topics: Sequence[str]) -> None:
    if len(topics) > MOST_TOPICS:
        raise JuryroomError(f"A mix may have {MOST_TOPICS} topics, not {len(topics):,}. Merge or leave out some.")


def _predicted(scored: ScoredSet, queries: Queries, tags: Sequence[str], notes: list[str]) -> StoredMix:
    """The mix by a classifier that learns from the questions with exactly one of the `tags`. It may add `notes`."""
    if unknown := folded(tags) - folded(scored.tags):
        known = listed(scored.tags) or "none"
        raise JuryroomError(f"No question has the tag {quoted(min(unknown))}. There are: {known}.")
    names = [tag for tag in scored.tags if fold(tag) in folded(tags)]
    member = np.array([scored.tagged([name]) for name in names], dtype=bool).reshape(len(names), len(scored.questions))
    # Equal texts would be recognised when held out, and flatter the classifier.
    distinct = np.zeros(len(scored.questions), dtype=bool)
    distinct[list({fold(scored.questions[at].text): at for at in _independent(scored.questions)}.values())] = True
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
    _check_count(names)
    topics, places = np.nonzero(member[enough])
    texts = [scored.questions[place].text for place in places]
    counts, confusion = guessed_topics(texts, topics, queries.texts, queries.copies)
    recall, chance = float((confusion.diagonal() / confusion.sum(axis=1)).mean()), 1 / len(names)
    if recall < chance + _LEAST_SKILL * (1 - chance):
        raise JuryroomError(
            f"The classifier cannot tell the set's topics apart: it gets {recall:.0%} of a topic's held-out questions "
            f"right on average ({counted(len(places), 'question')}), and chance gets {chance:.0%}. "
            "Give the file a topic column, or type the mix."
        )
    return StoredMix("predicted", queries.source, names, counts.tolist(), confusion=confusion.astype(int).tolist())
