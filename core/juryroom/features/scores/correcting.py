"""A sheet's rows as the terms of a corrected score or difference."""

from dataclasses import replace

import numpy as np
import pandas as pd

from juryroom.domain.estimate import Estimate
from juryroom.errors import counted
from juryroom.features.scores.labelled import Labelled
from juryroom.features.scores.pairing import Paired
from juryroom.features.scores.sheet import CORRECTED, Difference, Score, Sheet
from juryroom.stats import resampling
from juryroom.stats.arrays import Floats, Ints
from juryroom.stats.correction import Terms, Total

_METHOD = "the judges' predictions, corrected by the weighted errors that people's labels show"


def sample(sheet: Sheet) -> Labelled:
    """A sheet with a corrected score has one."""
    assert sheet.sample
    return sheet.sample


def score(sheet: Sheet, rows: pd.DataFrame, clusters: Ints, confidence: float) -> Score:
    (low, high), questions = sheet.scale.bounds, rows.question.nunique()
    total = sample(sheet).correction.total(of_agent(sheet, rows, clusters), confidence)
    figure = _estimate(total, low, high - low, (low, high), len(rows), questions)
    worst = float(np.clip(low + (high - low) * (total.value - total.missing), low, high))
    figure = replace(figure, warning=_cautions(sheet, rows))
    return Score(**vars(figure), basis=CORRECTED, worst=worst, labels=total.labels, saved=_saved(total))


def difference(sheet: Sheet, both: Paired) -> Difference:
    correction, questions, (first, second) = sample(sheet).correction, both.questions, sides(sheet, both)
    total = correction.total(gap_terms(sheet, first, second))
    # The value is the difference of the two scores as they are shown.
    values = [np.clip(correction.value(side), 0, 1) for side in (first, second)]
    value, span = float(values[0] - values[1]), float(np.ptp(sheet.scale.bounds))
    figure = _estimate(replace(total, value=value), 0, span, (-span, span), len(questions), len(pd.unique(questions)))
    p = None if figure.low is None else total.p if value * total.value > 0 else 1.0
    figure = replace(figure, warning=_cautions(sheet, both.a, both.b))
    found = Difference(**vars(figure), basis=CORRECTED, labels=total.labels, saved=_saved(total))
    return replace(found, p=p, test="from the interval", a_better=None, b_better=None)


def of_agent(sheet: Sheet, rows: pd.DataFrame, clusters: Ints) -> Terms:
    return _terms(sheet, rows, factors(rows.question.to_numpy()), pd.factorize(clusters)[0])


def sides(sheet: Sheet, both: Paired) -> tuple[Terms, Terms]:
    """Questions weigh alike, and so do the wordings of one, and the repeats of one wording."""
    weights, clusters = factors(both.questions), pd.factorize(both.clusters)[0]
    a, b = (_terms(sheet, own.rows, (weights / np.bincount(own.key))[own.key], clusters[own.key]) for own in both.sides)
    return a, b


def gap_terms(sheet: Sheet, first: Terms, second: Terms) -> Terms:
    if sheet.scale.kind == "pairwise":
        # The two sides are the same pairs, and the difference is twice the first's share less 1.
        own = first.take(first.counted)
        second = own._replace(answers=np.full(len(own.answers), -1), known=np.ones(len(own.answers)))
        first = first._replace(factors=2 * first.factors)
    return first.and_then(second._replace(factors=-second.factors))


def factors(questions: Ints) -> Floats:
    """Each row's weight in a mean in which every question counts the same."""
    codes = pd.factorize(questions)[0]
    sizes = np.bincount(codes)
    return np.asarray(1 / (sizes[codes] * len(sizes)))


def _terms(sheet: Sheet, rows: pd.DataFrame, factors: Floats, clusters: Ints) -> Terms:
    """With a term for each label on one of the agent's edited questions, which weighs as much as an average one.

    On a checklist each point is a term, with its signed share of its answer's factor.
    """
    (low, high), (items, owner, shares) = sheet.scale.bounds, sheet.items(rows)
    known, factors, clusters = (items.score.to_numpy() - low) / (high - low), factors[owner] * shares, clusters[owner]
    terms = Terms(items.answer.to_numpy(), items.turned.to_numpy(), factors, known, np.ones(len(items), bool), clusters)
    lent = sheet.lent
    if lent.empty:
        return terms
    lent = lent[(lent.agent == rows.agent.iloc[0]) & lent.formality.isin(rows.formality.unique())]
    lent = lent[lent.other_agent.isna() | lent.other_agent.isin(rows.other_agent.unique())]
    weights, known, counts = (np.full(len(lent), x) for x in (np.abs(factors).mean(), np.nan, False))
    if sheet.points is not None:
        weights = weights * np.sign(lent.weight.to_numpy(dtype=float, na_value=0))
    apart = clusters.max() + 1 + lent.cluster.to_numpy()
    return terms.and_then(Terms(lent.answer.to_numpy(), lent.turned.to_numpy(), weights, known, counts, apart))


def _estimate(total: Total, start: float, span: float, ends: tuple[float, float], n: int, questions: int) -> Estimate:
    """A figure beyond the scale's end moves back with its whole interval, which is then cut off there."""
    value, low, high = (start + span * x for x in (total.value, total.low, total.high))
    inside = float(np.clip(value, *ends))
    if np.isnan(low):
        return Estimate(inside, None, None, n, resampling.ONE_QUESTION, questions, _METHOD)
    low, high = np.clip([min(low, low + inside - value, inside), max(high, high + inside - value, inside)], *ends)
    return Estimate(inside, float(low), float(high), n, None, questions, _METHOD)


def _saved(total: Total) -> int | None:
    return None if total.worth is None else total.worth - total.labels


def _cautions(sheet: Sheet, *sides: pd.DataFrame) -> str | None:
    labels, places = sample(sheet), np.concatenate([sheet.items(rows)[0].place for rows in sides])
    place = places[places >= 0]
    weights = labels.weights[place]
    seen, skipped = weights[labels.seen[place]].sum() / (weights.sum() or 1), labels.skipped[place].sum()
    cautions = {
        f"{seen:.0%} of the weight is on labels made with the verdicts in view": seen >= 0.005,
        f"{counted(int(skipped), 'skipped item')} taken to be like the rest": skipped,
    }
    return "; ".join(words for words, holds in cautions.items() if holds) or None
