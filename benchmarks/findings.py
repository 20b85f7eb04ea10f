"""How often the sentences on agents claim what is not so, and how often they find what is. Seeded.

python benchmarks/findings.py [STUDIES [PART OF A CASE'S NAME]]
"""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy import special

from juryroom.domain.records import LEVELS, ORIGINAL, Criterion
from juryroom.domain.scales import PAIRWISE, PASS_FAIL, Scale, range_scale
from juryroom.domain.scope import Scope
from juryroom.features.ratings.table import RatingTable
from juryroom.features.scores import findings, loading, votes
from juryroom.features.scores.formality import formality
from juryroom.features.scores.judges import Candidates, Judge
from juryroom.features.scores.leaderboard import leaderboard
from juryroom.features.scores.rankings import rankings
from juryroom.features.scores.sheet import JUDGES, Agent, Sheet
from juryroom.stats import resampling

GRADED = range_scale(1.0, 5.0)
CHANGES = [findings.SCORE_CHANGES, findings.ANSWERS_CHANGE]


def sheet(scale: Scale, numbers: np.ndarray, question, agent, level=0, other=None) -> Sheet:
    """A sheet in memory, since an import for each of thousands of studies would take hours."""
    names = [f"judge {number}" for number in range(numbers.shape[1])]
    items = pd.DataFrame({"question_id": question, "agent": agent.astype(str), "ruling": None})
    items = items.assign(
        item=items.index.astype(str),
        formality=np.array([ORIGINAL, *LEVELS])[level],
        other_agent=None if other is None else other.astype(str),
    )
    raters = pd.DataFrame({"key": names, "name": names, "kind": "judge", "picked": False})
    asked, split = np.ones(numbers.shape, dtype=bool), pd.DataFrame(columns=["item", "rater_id", "AB", "BA"])
    panel = RatingTable(Criterion("c", scale), items, raters.assign(id=names), numbers, numbers, asked, 0, split)
    judges = tuple(Judge(name, name, (column,)) for column, name in enumerate(names))
    score = votes.count(panel.orders, asked, [judge.columns for judge in judges], scale).score
    rows = items.assign(
        place=items.index,
        answer=items.index,
        people=np.nan,
        **dict.fromkeys(["score", "low", "high", "judged", "judged_low", "judged_high"], score),
        **dict.fromkeys(["turned", "ruled", "settled", "failed", "other_failed"], False),
    )
    rows = loading.for_each_agent(loading.numbered(rows, panel.clusters, scale), scale)
    agents = dict.fromkeys(rows.agent.unique(), Agent(JUDGES, judges))
    return Sheet(
        None, Scope(""), "", panel, panel.orders, Candidates(judges, True), agents, rows, rows[:0], rows[:0], None
    )


def crossed(*sizes: int) -> list[np.ndarray]:
    return [axis.ravel() for axis in np.indices(sizes)]


def verdicts(rng: np.random.Generator, odds: np.ndarray, scale: Scale) -> np.ndarray:
    drawn = odds + rng.logistic(size=odds.shape)
    return np.clip(np.round(3 + 0.6 * drawn), 1, 5) if scale.graded else (drawn > 0).astype(float)


def wording(rng, questions, agents, repeats, scale=PASS_FAIL, drop=0.0, jumble=0.0, claims=CHANGES) -> bool:
    """The first agent loses `drop` of its passes on casual wording, or finds other questions hard there."""
    question, agent, level, _ = crossed(questions, agents, 1 + len(LEVELS), repeats)
    odds = 1 + rng.normal(0, 1.5, (questions, agents))[question, agent]
    struck = (agent == 0) & (level == len(LEVELS))
    odds = np.where(struck & (rng.random(questions) < jumble)[question], 2 - odds, odds)
    scores = verdicts(rng, odds, scale) * ~(struck & (rng.random(len(odds)) < drop))
    found = formality(sheet(scale, scores[:, None], question, agent, level), LEVELS, None, None)
    return bool(found.findings.finding.isin(claims).any())


def neighbours(rng, questions, skills, scale=PASS_FAIL) -> bool:
    """Whether two equally skilled neighbours are told apart."""
    question, agent, level = crossed(questions, len(skills), 2)
    odds = rng.normal(0, 1.5, questions)[question] + rng.normal(0, 1, (questions, len(skills)))[question, agent]
    scores = verdicts(rng, odds + skills[agent], scale)
    return equals_parted(sheet(scale, scores[:, None], question, agent, level), skills)


def games(rng, questions, skills) -> bool:
    question, first, second = crossed(questions, len(skills), len(skills))
    question, first, second = (axis[first < second] for axis in (question, first, second))
    form = skills + rng.normal(0, 1, (questions, len(skills)))
    wins = rng.random(len(question)) < special.expit(form[question, first] - form[question, second])
    return equals_parted(sheet(PAIRWISE, wins[:, None].astype(float), question, first, other=second), skills)


def equals_parted(rated: Sheet, skills: np.ndarray) -> bool:
    apart = leaderboard(rated).neighbours.query("apart")
    return bool((skills[apart.a.astype(int)] == skills[apart.b.astype(int)]).any())


def reversal(rng, questions, skills) -> bool:
    """`skills` is agents by judges."""
    question, agent = crossed(questions, len(skills))
    odds = rng.normal(0, 1.5, questions)[question, None] + skills[agent]
    found = rankings(sheet(PASS_FAIL, verdicts(rng, odds, PASS_FAIL), question, agent), None, "kendall")
    return bool(found.reversals.firm.any())


FALSE: dict[str, Callable[[np.random.Generator], bool]] = {
    "Formality: 1 agent, 200 questions, 1 answer": partial(wording, questions=200, agents=1, repeats=1),
    "Formality: 2 agents, 50 questions, 2 repeats": partial(wording, questions=50, agents=2, repeats=2),
    "Formality: 2 agents, 100 questions, 3 repeats, 1-5": partial(
        wording, questions=100, agents=2, repeats=3, scale=GRADED
    ),
    "Formality: 21 agents, 100 questions, 1 answer": partial(wording, questions=100, agents=21, repeats=1),
    # The mean pass rate is 0.67, so this drop is the margin of 0.05.
    "Formality: steady, where the score falls by the margin, 2,000 questions": partial(
        wording, questions=2000, agents=1, repeats=1, drop=0.075, claims=[findings.STEADY]
    ),
    "Neighbours: 2 equal agents, 100 questions, 1-5": partial(
        neighbours, questions=100, skills=np.zeros(2), scale=GRADED
    ),
    "Neighbours: 4 couples of equal agents, 200 questions": partial(
        neighbours, questions=200, skills=np.repeat([-2, -0.7, 0.7, 2], 2)
    ),
    "Neighbours: Bradley-Terry, 2 couples of equal agents, 40 questions": partial(
        games, questions=40, skills=np.repeat([-1, 1], 2)
    ),
    "Reversals: 5 equal agents, 4 judges, 100 questions": partial(reversal, questions=100, skills=np.zeros((5, 4))),
    "Reversals: 2 agents that 1 of 4 judges tells apart, 100 questions": partial(
        reversal, questions=100, skills=np.array([[2, 0, 0, 0], [0, 0, 0, 0]])
    ),
}
TRUE: dict[str, Callable[[np.random.Generator], bool]] = {
    f"Formality: a fall of 0.15, 1 of 2 agents, {questions} questions": partial(
        wording, questions=questions, agents=2, repeats=1, drop=0.225
    )
    for questions in (50, 200)
} | {
    "Formality: other questions are hard, 100 questions, 3 repeats": partial(
        wording, questions=100, agents=2, repeats=3, jumble=0.5
    )
}

if __name__ == "__main__":
    # Enough to resolve the p-values of the largest family here.
    resampling.RESAMPLES = 2000
    studies = int(sys.argv[1]) if sys.argv[1:] else 300
    for title, cases in {"False claims": FALSE, "True findings": TRUE}.items():
        print(f"{title}, in {studies} studies")
        for name, case in cases.items():
            if all(part in name for part in sys.argv[2:]):
                rng = np.random.default_rng(0)
                print(f"{np.mean([case(rng) for _ in range(studies)]):6.1%}  {name}", flush=True)
