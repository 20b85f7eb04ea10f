"""Coverage on checklists, conversations, repeats and costs. Seeded.

python benchmarks/agent_coverage.py [STUDIES [PARTS OF CASES' NAMES]]
"""

import sys
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy import special

from juryroom import stats
from juryroom.domain.scales import PASS_FAIL
from juryroom.features.ratings.clusters import Clusters
from juryroom.features.scores import checklists, costs, scoring
from juryroom.stats import resampling
from juryroom.stats.clustered import compare_means
from juryroom.stats.correction import Correction, Terms
from juryroom.stats.tries import all_pass

POPULATION, TURNS = 200_000, 8


def points(rng, questions, skill):
    """Each point's question, share and truth. A checklist has 2 to 20, weighing 1 to 10, and 30% count against."""
    sizes = rng.integers(2, 21, questions)
    owner = np.repeat(np.arange(questions), sizes)
    signs = np.where(rng.random(len(owner)) < 0.3, -1, 1)
    signs[np.cumsum(sizes) - 1] = 1
    weights = signs * rng.integers(1, 11, len(owner))
    good = rng.random(len(owner)) < special.expit(skill + rng.normal(0, 1, questions)[owner])
    return owner, weights / np.bincount(owner, weights.clip(0))[owner], (good == (signs > 0)).astype(float)


@cache
def true_score(skill):
    _, shares, met = points(np.random.default_rng(1), POPULATION, skill)
    return shares @ met / POPULATION


def mean_of(owner, shares, met):
    scores, floor = np.bincount(owner, shares * met), checklists.usual_floor(np.bincount(owner, shares.clip(None, 0)))
    return scoring.summary(scores, np.arange(len(scores)), checklists.SCALE, floor=floor)


def checklist(rng, questions, skill=0.8):
    owner, shares, met = points(rng, questions, skill)
    return mean_of(owner, shares, met), true_score(skill)


def corrected(rng, questions, labels, skill=0.8):
    """The judge gives the answer the benefit of 30% of its faults, and errs on 5% of the other points."""
    owner, shares, met = points(rng, questions, skill)
    fault, count = (met == 1) != (shares > 0), len(met)
    judge = np.where(rng.random(count) < np.where(fault, 0.3, 0.05), 1 - met, met)
    if not labels:
        return mean_of(owner, shares, judge), true_score(skill)
    drawn, no = rng.permutation(count) < labels, np.zeros(count, dtype=bool)
    given, weights = np.where(drawn, met, np.nan), np.full(count, count / labels)
    correction = Correction(given, judge[:, None], weights, no, judge.astype(int), 1, None)
    return correction.total(Terms(np.arange(count), no, shares / questions, judge, ~no, owner)), true_score(skill)


def turns(rng, conversations, agents=1):
    """Conversations of 4 to 12 turns, in which half of the variance is shared. Each agent passes 75%."""
    talk = np.repeat(np.arange(conversations), rng.integers(TURNS - 4, TURNS + 5, conversations))
    quality = (rng.normal(size=(agents, conversations))[:, talk] + rng.normal(size=(agents, len(talk)))) / 2**0.5
    return talk, quality + special.ndtri(0.75)


def rate(rng, whole):
    talk, [quality] = turns(rng, 15)
    return scoring.summary(1.0 * (quality > 0), np.arange(len(talk)), PASS_FAIL, clusters=talk if whole else None), 0.75


def difference(rng, whole):
    talk, quality = turns(rng, 15, 2)
    each = np.arange(len(talk))
    return compare_means(*(1.0 * (quality > 0)), each, talk if whole else each), 0


def verdicts(rng, conversations):
    """Half of the variance of the judge's errors is shared within a conversation too."""
    talk, (quality, noise) = turns(rng, conversations, 2)
    return talk, 1.0 * (quality > 0), 1.0 * (quality + 0.6 * (noise - special.ndtri(0.75)) > 0)


@cache
def true_kappa():
    _, person, judge = verdicts(np.random.default_rng(1), POPULATION)
    chance = person.mean() * judge.mean() + (1 - person.mean()) * (1 - judge.mean())
    return ((person == judge).mean() - chance) / (1 - chance)


def kappa(rng, whole):
    talk, person, judge = verdicts(rng, 15)
    return stats.cohen_kappa(person, judge, scale=[0, 1], questions=talk if whole else None), true_kappa()


def tries(rng, questions, repeats, every, shape=(0.6, 0.8)):
    """The questions' chances of a pass follow a beta distribution."""
    passes = (rng.random((questions, repeats)) < rng.beta(*shape, (questions, 1))).ravel()
    each = all_pass(1.0 * (passes == every), np.repeat(np.arange(questions), repeats), 4)
    a, b = shape if every else shape[::-1]
    truth, scale = special.beta(a + 4, b) / special.beta(a, b), checklists.SCALE if repeats > 4 else PASS_FAIL
    return scoring.summary(each if every else 1 - each, np.arange(questions), scale), truth if every else 1 - truth


def cost(rng, questions):
    answers = pd.DataFrame({"question_id": range(questions), "cost": rng.lognormal(0, 1, questions)})
    return costs.per_answer(answers, "cost", Clusters()), np.exp(0.5)


CASES = {
    "Checklist, 30 questions": partial(checklist, questions=30),
    "Checklist, 100 questions": partial(checklist, questions=100),
    "Checklist, 30 questions, a score of 0.9": partial(checklist, questions=30, skill=3.2),
    "Checklist by a lenient judge, 100 questions, no labels": partial(corrected, questions=100, labels=0),
    "The same, corrected by 50 labels": partial(corrected, questions=100, labels=50),
    "The same, corrected by 200 labels": partial(corrected, questions=100, labels=200),
    "The same, 30 questions, corrected by 100 labels": partial(corrected, questions=30, labels=100),
    "Pass rate, 15 conversations": partial(rate, whole=True),
    "Pass rate, if turns counted as independent": partial(rate, whole=False),
    "Difference, 15 conversations": partial(difference, whole=True),
    "Difference, if turns counted as independent": partial(difference, whole=False),
    "Kappa, 15 conversations": partial(kappa, whole=True),
    "Kappa, if turns counted as independent": partial(kappa, whole=False),
    "pass^4, 30 questions, 4 repeats": partial(tries, questions=30, repeats=4, every=True),
    "pass^4, 50 questions, 8 repeats": partial(tries, questions=50, repeats=8, every=True),
    "pass@4, 50 questions, 8 repeats": partial(tries, questions=50, repeats=8, every=False),
    "Log-normal cost, 30 questions": partial(cost, questions=30),
    "Log-normal cost, 100 questions": partial(cost, questions=100),
}

if __name__ == "__main__":
    resampling.RESAMPLES, studies = 2_000, int(sys.argv[1]) if sys.argv[1:] else 1_000
    print("| Figure | Coverage | Bias | Mean half-width |\n|---|---|---|---|")
    for name, study in CASES.items():
        if sys.argv[2:] and not any(part in name for part in sys.argv[2:]):
            continue
        rng = np.random.default_rng(0)
        found = [study(rng) for _ in range(studies)]
        value, low, high = np.array([(one.value, one.low, one.high) for one, _ in found], dtype=float).T
        truth = found[0][1]
        covered, width = ((low <= truth) & (truth <= high)).mean(), np.nanmean(high - low) / 2
        print(f"| {name} | {covered:.1%} | {np.nanmean(value) - truth:+z.3f} | {width:.3f} |", flush=True)
