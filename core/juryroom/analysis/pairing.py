"""Line up two agents' scores on what both were asked."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from juryroom.scales import Scale


@dataclass(frozen=True)
class Pairs:
    """Two agents' scores side by side, and the number of each pair's question."""

    a: NDArray[np.float64]
    b: NDArray[np.float64]
    questions: NDArray[np.int64]

    def by_question(self) -> "Pairs":
        questions, codes, sizes = np.unique(self.questions, return_inverse=True, return_counts=True)
        return Pairs(np.bincount(codes, self.a) / sizes, np.bincount(codes, self.b) / sizes, questions)

    def differences(self) -> NDArray[np.float64]:
        """For each question, a's mean minus b's. Means that only rounding tells apart tie."""
        means = self.by_question()
        return np.where(np.isclose(means.a, means.b, rtol=1e-12, atol=0), 0, means.a - means.b)


class Pairing:
    """Answers pair up if they are to the same wording of a question, so formality cannot pass for skill.

    An agent's repeats are averaged or, with `singly`, paired by their numbers. On a pairwise criterion two agents are
    compared on the pairs in which they met. `scored` has a row for each item and agent.
    """

    def __init__(self, scored: pd.DataFrame, scale: Scale, *, singly: bool = False) -> None:
        scored = scored[scored.score.notna()]
        scored = scored.sort_values("repeat", kind="stable") if singly else scored
        self._pairwise = scale.kind == "pairwise"
        self._scores = scored.score.to_numpy(dtype=float)
        questions, self.question_ids = pd.factorize(scored.question_id)
        if self._pairwise:
            self._questions, self._rows = questions, scored.groupby(["agent", "other_agent"]).indices
            return
        levels, names = pd.factorize(scored.formality)
        agents, agent_names = pd.factorize(scored.agent)
        keys = questions * len(names) + levels
        if singly:
            keys = keys * len(keys) + pd.Series(keys).groupby([keys, agents]).cumcount().to_numpy()
        _, first, cells = np.unique(keys, return_index=True, return_inverse=True)
        self._questions = questions[first]
        self._means = {}
        for code, agent in enumerate(agent_names):
            own = agents == code
            totals, counts = (np.bincount(cells[own], weights, len(first)) for weights in (self._scores[own], None))
            self._means[agent] = np.divide(totals, counts, out=np.full(len(first), np.nan), where=counts > 0)

    def of(self, a: str, b: str) -> Pairs:
        if self._pairwise:
            rows = self._rows.get((a, b), [])
            return Pairs(self._scores[rows], 1 - self._scores[rows], self._questions[rows])
        first, second = (self._means.get(agent, np.full(len(self._questions), np.nan)) for agent in (a, b))
        both = ~np.isnan(first + second)
        return Pairs(first[both], second[both], self._questions[both])
