"""The questions and answers behind one agent's formality figures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from juryroom.domain.records import ORIGINAL
from juryroom.features.scores import by_level, comparisons, tables
from juryroom.features.scores.formality import checked_scale
from juryroom.features.scores.sheet import Sheet
from juryroom.frames import places


@dataclass(frozen=True)
class Flips:
    """`cells` has one agent's mean `score` for each question and level, the questions that change most first.

    `answers` has a row for each question and level with a flip, and the two answers that lie furthest apart.
    """

    criterion: str
    agent: str
    gap: float
    cells: pd.DataFrame
    answers: pd.DataFrame


def flips(sheet: Sheet, agent: str, levels: Sequence[str], gap: float | None) -> Flips:
    scale = checked_scale(sheet)
    gap, agent = by_level.distance("gap", gap, scale), sheet.named(agent)
    own = sheet.by_agent[agent]
    order = tables.level_order(levels, [ORIGINAL, *own.formality.unique()])
    table, ids = by_level.arranged(own, order)
    means = by_level.means(table)
    spread = np.nan_to_num(np.fmax.reduce(means, axis=1) - np.fmin.reduce(means, axis=1), nan=-1)
    rows = np.lexsort([*-np.nan_to_num(means.T[::-1], nan=-np.inf), -spread.round(9)])
    cells = pd.DataFrame(
        {
            "question_id": ids[rows].repeat(len(order)),
            "level": order * len(rows),
            "score": pd.array(means[rows].ravel(), dtype="Float64"),
            "n": by_level.answers(table)[rows].ravel(),
            "lowest": scale.bounds[0],
            "highest": scale.bounds[1],
        }
    )

    kinds = own.dropna(subset="score").drop_duplicates(["question_id", "formality", "score"])
    kinds = kinds[["question_id", "formality", "item", "score"]].rename(columns={"formality": "level"})
    originals = kinds[kinds.level == ORIGINAL].drop(columns="level")
    pairs = originals.rename(columns={"item": "original_item", "score": "original_score"})
    pairs = pairs.merge(kinds[kinds.level != ORIGINAL], on="question_id")
    pairs = pairs[by_level.far_apart((pairs.score - pairs.original_score).to_numpy(), gap)]
    at = places(pairs.question_id, ids), places(pairs.level, order)
    shares = by_level.flips_between(table[at[0], 0], table[at], gap)
    pairs = pairs.assign(change=(means - means[:, :1])[at], share=shares)
    # Among repeats, show the two answers that go the way of the question's mean.
    lean = (pairs.score - pairs.original_score) * np.where(pairs.change > 0, 1, -1)
    widest = pairs.loc[lean.groupby([pairs.question_id, pairs.level], sort=False).idxmax()]
    answers = widest.sort_values(["share", "change"], ascending=[False, True], ignore_index=True)
    columns = ["question_id", "level", "change", "share", "original_item", "original_score", "item", "score"]
    return Flips(sheet.criterion.name, agent, gap, cells, answers[columns])


def with_texts(found: Flips, texts: pd.DataFrame) -> pd.DataFrame:
    """A failed call has no item, and so no text."""
    before, after = (texts.reindex(found.answers[name]).reset_index() for name in ("original_item", "item"))
    references = before.references.where(before.variant.notna(), after.references)
    return found.answers.assign(
        references=comparisons.as_lists(references),
        original=before.variant.fillna(""),
        original_answer=before.answer.fillna(""),
        variant=after.variant.fillna(""),
        answer=after.answer.fillna(""),
    )
