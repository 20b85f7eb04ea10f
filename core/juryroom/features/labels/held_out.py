"""The questions that cannot test a judge, because its prompt was built from them."""

import numpy as np
import pandas as pd

from juryroom.domain.records import Question, digest
from juryroom.domain.scales import fold
from juryroom.features.ratings.table import RatingTable
from juryroom.stats.arrays import Mask
from juryroom.store import answers, draws, notes, questions
from juryroom.store.database import Tables


def fingerprint(question: Question) -> str:
    """The same for a question in any set, whatever its id and references."""
    return digest(fold(question.prompt()) or question.key)


def for_tuning(question: Question) -> bool:
    """Whether a question is in the half that judges may be tuned on. The other half is as good as a random one.

    The turns of one conversation are in the same half, since each repeats the ones before it.
    """
    return int(digest("tuning", question.conversation or fingerprint(question)), 16) % 2 == 0


def used_in_tuning(tables: Tables, set_id: str, table: RatingTable) -> Mask:
    """Items by raters: true where the item's question is one of the rubric's anchors, or the rater was tuned on it.

    A failure mode's anchors are the answers that it was written from. All this holds for a conversation's other turns.
    """
    anchors, tuned = table.criterion.anchors, draws.tuned(tables, set_id)
    used = np.zeros(table.numbers.shape, dtype=bool)
    mode = table.criterion.is_failure_mode
    examples = notes.example_questions(tables, set_id, table.criterion.description) if mode else set()
    if not anchors and not tuned and not examples:
        return used
    versions = [version.question for version in questions.latest(tables, set_id).values()]
    asked = {fold(anchor.question) for anchor in anchors if anchor.question}
    keys = {
        question.key
        for question in versions
        for level, text in question.wordings.items()
        if fold(text) in asked or fold(question.prompt(level)) in asked
    }
    # An anchor that names no question is known by its answer.
    if bare := {fold(anchor.answer) for anchor in anchors if not anchor.question}:
        given = answers.with_questions(tables, set_id).select(["question_id", "answer"]).to_pandas()
        keys |= set(given.question_id[given.answer.map(fold).isin(bare)])
    used[table.items.question_id.isin(_with_other_turns(keys | examples, versions))] = True
    prints = pd.Series([fingerprint(question) for question in versions], [question.key for question in versions])
    for column, rater in enumerate(table.raters.id):
        if rater not in tuned:
            continue
        learnt = _with_other_turns(set(prints.index[prints.isin(tuned[rater])]), versions)
        used[:, column] |= table.items.question_id.isin(learnt).to_numpy()
    return used


def _with_other_turns(keys: set[str], every: list[Question]) -> set[str]:
    conversations = {question.conversation for question in every if question.key in keys} - {""}
    return keys | {question.key for question in every if question.conversation in conversations}
