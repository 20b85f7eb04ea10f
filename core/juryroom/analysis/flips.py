"""The questions and answers behind one agent's formality figures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from juryroom.analysis import comparisons, scores, wordings
from juryroom.analysis.formality import checked_scale, distance
from juryroom.analysis.panel import Panel
from juryroom.records import ORIGINAL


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


def flips(panel: Panel, agent: str, levels: Sequence[str], gap: float | None) -> Flips:
    scale, scored = checked_scale(panel), scores.scored_items(panel)
    gap, agent = distance("gap", gap, scale), comparisons.agent_named(agent, scored.agent.unique(), panel)
    own = scored[scored.agent == agent]
    order = scores.level_order(levels, [ORIGINAL, *own.formality.unique()])
    table, ids = wordings.arranged(own, order)
    means = wordings.means(table)
    spread = np.nan_to_num(np.fmax.reduce(means, axis=1) - np.fmin.reduce(means, axis=1), nan=-1)
    rows = np.lexsort([*-np.nan_to_num(means.T[::-1], nan=-np.inf), -spread.round(9)])
    cells = pd.DataFrame(
        {
            "question_id": ids[rows].repeat(len(order)),
            "level": order * len(rows),
            "score": pd.array(means[rows].ravel(), dtype="Float64"),
            "n": wordings.answers(table)[rows].ravel(),
            "lowest": scale.bounds[0],
            "highest": scale.bounds[1],
        }
    )

    kinds = own.dropna(subset="score").drop_duplicates(["question_id", "formality", "score"])
    kinds = kinds[["question_id", "formality", "item", "score"]].rename(columns={"formality": "level"})
    originals = kinds[kinds.level == ORIGINAL].drop(columns="level")
    pairs = originals.rename(columns={"item": "original_item", "score": "original_score"})
    pairs = pairs.merge(kinds[kinds.level != ORIGINAL], on="question_id")
    pairs = pairs[wordings.far_apart((pairs.score - pairs.original_score).to_numpy(), gap)]
    at = ids.get_indexer(pairs.question_id), pd.Index(order).get_indexer(pairs.level)
    pairs = pairs.assign(
        change=(means - means[:, :1])[at], share=wordings.flips_between(table[at[0], 0], table[at], gap)
    )
    # Among repeats, show the two answers that go the way of the question's mean.
    lean = (pairs.score - pairs.original_score) * np.where(pairs.change > 0, 1, -1)
    widest = pairs.loc[lean.groupby([pairs.question_id, pairs.level], sort=False).idxmax()]
    answers = widest.sort_values(["share", "change"], ascending=[False, True], ignore_index=True)
    columns = ["question_id", "level", "change", "share", "original_item", "original_score", "item", "score"]
    return Flips(panel.criterion.name, agent, gap, cells, answers[columns])


def with_texts(found: Flips, texts: pd.DataFrame) -> pd.DataFrame:
    before, after = (texts.loc[found.answers[name]].reset_index() for name in ("original_item", "item"))
    return found.answers.assign(
        references=before.references.map(list),
        original=before.variant,
        original_answer=before.answer,
        variant=after.variant,
        answer=after.answer,
    )
