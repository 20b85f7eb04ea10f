"""The two figures that every view is made of: an agent's score on some rows, and the difference between two scores."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from juryroom import stats
from juryroom.domain.estimate import Estimate
from juryroom.domain.scales import Scale
from juryroom.features.scores import correcting
from juryroom.features.scores.figures import Difference, Score
from juryroom.features.scores.metrics import MEAN, Metric
from juryroom.features.scores.sheet import CORRECTED, JUDGES, PEOPLE, Sheet
from juryroom.stats import Comparison, resampling, sums
from juryroom.stats.resampling import Floats, Ints

Figure = TypeVar("Figure", bound=Estimate)

SIGNIFICANCE = 0.05

NOT_FIRM = "the gap could come from the missing verdicts, or from which items people chose to settle"
NO_MEAN = "categories with no order have no mean"
NO_JUDGE_IN_COMMON = "no judge has rated both"
NOT_RATED = "no judge of the panel has rated its answers"
ONE_TEMPLATE = "the questions come from one template, so the interval holds for that template alone"


class Paired(NamedTuple):
    """Two sides' rows on what both were asked. Rows with the same `key` pair up."""

    a: pd.DataFrame
    b: pd.DataFrame
    questions: Ints
    clusters: Ints

    def means(self, a: Any, b: Any) -> tuple[Floats, Floats]:
        """For each key, each side's mean of these values of its rows, without NaN."""
        size = len(self.questions)
        return means(self.a.key.to_numpy(), np.asarray(a), size), means(self.b.key.to_numpy(), np.asarray(b), size)

    def by_question(self) -> Floats:
        """A row for each question that both have a score on, with each side's mean."""
        cells = np.column_stack(self.means(self.a.score, self.b.score))
        known = ~np.isnan(cells).any(axis=1)
        codes = pd.factorize(self.questions[known])[0]
        return np.column_stack([means(codes, side, codes.max(initial=-1) + 1) for side in cells[known].T])


def score(sheet: Sheet, rows: pd.DataFrame, metric: Metric = MEAN, confidence: float = 0.95) -> Score:
    """An agent's score on these of its rows. Its interval holds for the worst and best that the missing could be."""
    basis = _basis(sheet, rows, metric)
    if basis == CORRECTED:
        return _of_one_template(correcting.score(sheet, rows, _clusters(rows.question, rows.cluster), confidence), rows)
    questions, clusters = rows.question.to_numpy(), _clusters(rows.question, rows.cluster)

    def of(column: str) -> Estimate:
        return summary(rows[column].to_numpy(), questions, sheet.scale, metric, clusters, confidence)

    figure = of("score")
    if len(rows) and rows.low.isna().all():
        return Score(**vars(replace(figure, reason=NOT_RATED)), basis=basis)
    if figure.value is None or not (rows.low < rows.high).any():
        return Score(**vars(_of_one_template(figure, rows)), basis=basis, worst=figure.value)
    worst, best = of("low"), of("high")
    return Score(**vars(_of_one_template(hull(figure, [worst, best]), rows)), basis=basis, worst=worst.value)


def paired_score(sheet: Sheet, side: pd.DataFrame, metric: Metric = MEAN) -> Score:
    """The score of one side of a `pair`. As in their difference, repeats are averaged first, and then wordings."""
    repeats = np.bincount(side.key)[side.key] if len(side) else np.ones(0)
    if not metric.is_mean or (side.assign(repeats=repeats).groupby("question").repeats.nunique() == 1).all():
        return score(sheet, side, metric)
    if _basis(sheet, side, metric) == CORRECTED:
        return score(sheet, side)
    means = side.groupby("key")[["score", "low", "high"]].transform("mean")
    return score(sheet, side.assign(**means).drop_duplicates("key"))


def summary(
    values: Floats,
    questions: Any,
    scale: Scale,
    metric: Metric = MEAN,
    clusters: Ints | None = None,
    confidence: float = 0.95,
) -> Estimate:
    """One figure for these scores, with an interval over questions or their `clusters`. NaN is left out."""
    if scale.kind == "nominal":
        return Estimate(None, None, None, int((~np.isnan(values)).sum()), NO_MEAN)
    over: dict[str, Any] = {"questions": questions, "confidence": confidence}
    if clusters is not None and np.array_equal(clusters, questions):
        clusters = None
    if metric.mark is not None:
        return stats.mean_score(metric.reached(values), rate=True, clusters=clusters, **over)
    if not metric.is_mean:
        units = questions if clusters is None else clusters
        return stats.bootstrap_ci(values, metric.function, questions=units, confidence=confidence)
    bounds = scale.bounds if scale.graded else None
    return stats.mean_score(values, rate=not scale.graded, bounds=bounds, clusters=clusters, **over)


def hull(figure: Figure, others: Sequence[Estimate]) -> Figure:
    """The figure, with an interval that holds its value and the others' intervals. One that has none leaves it none."""
    lacking = next((one for one in others if one.low is None), None)
    if lacking is not None:
        return replace(figure, low=None, high=None, reason=lacking.reason)
    ends = [end for one in others for end in (figure.value, one.low, one.high) if end is not None]
    return replace(figure, low=min(ends), high=max(ends), reason=None)


def pair(sheet: Sheet, a: pd.DataFrame, b: pd.DataFrame, on: str = "cell", metric: Metric = MEAN) -> Paired:
    """Answers pair up if they are to the same wording, so that formality cannot pass for skill; or else `on` question.

    Repeats are averaged. For a metric that is no mean, they pair up by their numbers.
    """
    if _joint_basis(sheet, a, b, metric) != CORRECTED:
        a, b = (side[side.low.notna()] if side.low.hasnans else side for side in (a, b))
    keys = [side[on].to_numpy() for side in (a, b)]
    if not metric.is_mean and metric.mark is None:
        turns = [side.sort_values("repeat", kind="stable").groupby(on).cumcount()[side.index] for side in (a, b)]
        keys = [key * (1 + max(len(a), len(b))) + turn.to_numpy() for key, turn in zip(keys, turns, strict=True)]
    codes, distinct = pd.factorize(np.concatenate(keys))
    own = codes[: len(a)], codes[len(a) :]
    shared = (np.bincount(own[0], minlength=len(distinct)) > 0) & (np.bincount(own[1], minlength=len(distinct)) > 0)
    number = np.cumsum(shared) - 1
    a, b = (_kept(side.assign(key=number[key]), shared[key]) for side, key in zip((a, b), own, strict=True))
    questions, clusters = np.zeros((2, shared.sum()), dtype=np.int64)
    questions[a.key], clusters[a.key] = a.question, _clusters(a.question, a.cluster)
    return Paired(a, b, questions, clusters)


def difference(sheet: Sheet, a: pd.DataFrame, b: pd.DataFrame, on: str = "cell", metric: Metric = MEAN) -> Difference:
    """a minus b, on what both were asked.

    Its interval and its p hold for the worst and the best that the missing could be, and with and without rulings.
    """
    basis, both = _joint_basis(sheet, a, b, metric), pair(sheet, a, b, on, metric)
    if reason := _no_difference(sheet, a, b, basis, both):
        return Difference(None, None, None, len(both.questions), reason, basis=basis or JUDGES)
    assert basis
    if basis == CORRECTED:
        return _of_one_template(correcting.difference(sheet, both.a, both.b, both.questions, both.clusters), both.a)
    found = _compared(both, *_sides(both, metric, both.a.score, both.b.score), metric)
    if found.value is not None and (scenarios := list(_scenarios(both, basis, metric))):
        found = in_every_case(found, [_compared(both, *sides, metric) for sides in scenarios])
    return Difference(**vars(_of_one_template(found, both.a)), basis=basis)


def in_every_case(found: Comparison, others: Sequence[Comparison]) -> Comparison:
    """The comparison, with an interval and a p that hold for the `others` too."""
    if found.value is None or found.p is None:
        return hull(found, others)
    p = _firmest(found.value, [(one.value, one.p) for one in others])
    return replace(hull(found, others), p=p, warning=NOT_FIRM if found.p <= SIGNIFICANCE < p else found.warning)


def lead(sheet: Sheet, a: pd.DataFrame, b: pd.DataFrame) -> tuple[float, float]:
    """The value and the p of `difference`, which are far quicker to get than its interval."""
    basis, both = _joint_basis(sheet, a, b, MEAN), pair(sheet, a, b)
    if _no_difference(sheet, a, b, basis, both):
        return 0, 1
    assert basis
    if basis == CORRECTED:
        return correcting.lead(sheet, both.a, both.b, both.questions, both.clusters)
    tests = []
    for first, second in (_sides(both, MEAN, both.a.score, both.b.score), *_scenarios(both, basis, MEAN)):
        if not (known := ~np.isnan(first + second)).any():
            return 0, 1
        gaps = np.where(np.isclose(first, second, rtol=1e-12, atol=0), 0, first - second)[known]
        gaps = _by_cluster(gaps, both.questions[known], both.clusters[known])
        rounded = sums.question_means(gaps, np.arange(len(gaps)))
        tests.append((float(gaps.mean()), sums.sign_flip(rounded, np.random.default_rng(resampling.SEED))[0]))
    return tests[0][0], _firmest(tests[0][0], tests[1:] or tests)


def _basis(sheet: Sheet, rows: pd.DataFrame, metric: Metric) -> str:
    """Labels correct a mean. Any other metric needs a verdict on each answer, and rests on the judges."""
    basis = sheet.agents[rows.agent.iloc[0]].basis if len(rows) else JUDGES
    return JUDGES if basis == CORRECTED and not metric.is_mean else basis


def _joint_basis(sheet: Sheet, a: pd.DataFrame, b: pd.DataFrame, metric: Metric) -> str | None:
    """If labels lead for only one of them, the judges compare them. None if they have no judge in common."""
    bases = {_basis(sheet, side, metric) for side in (a, b)}
    if JUDGES not in bases:
        return CORRECTED if CORRECTED in bases else PEOPLE
    panels = {tuple(sheet.agents[side.agent.iloc[0]].panel) for side in (a, b) if len(side)}
    return JUDGES if len(panels) < 2 else None


def _no_difference(sheet: Sheet, a: pd.DataFrame, b: pd.DataFrame, basis: str | None, both: Paired) -> str | None:
    if sheet.scale.kind == "nominal":
        return NO_MEAN
    if basis is None:
        return NO_JUDGE_IN_COMMON
    if not len(both.questions):
        return (
            "no pair of the two has a score"
            if sheet.scale.kind == "pairwise"
            else "no wording has a score on both sides"
        )
    return None


def _sides(both: Paired, metric: Metric, a: Any, b: Any) -> tuple[Floats, Floats]:
    return both.means(a, b) if metric.mark is None else both.means(*(metric.reached(np.asarray(x)) for x in (a, b)))


def _scenarios(both: Paired, basis: str, metric: Metric) -> Iterator[tuple[Floats, Floats]]:
    """All that a claim must hold for. Nothing, if no verdict is missing and no ruling changes one."""
    with_rulings = [(side.low.to_numpy(), side.high.to_numpy()) for side in (both.a, both.b)]
    without = [without_rulings(side, basis) for side in (both.a, both.b)]
    versions = [with_rulings] if all(map(np.array_equal, with_rulings, without)) else [with_rulings, without]
    for (a_low, a_high), (b_low, b_high) in versions:
        if uncertain := bool((a_low < a_high).any() or (b_low < b_high).any()):
            yield _sides(both, metric, a_high, b_low)
        if uncertain or len(versions) > 1:
            yield _sides(both, metric, a_low, b_high)


def without_rulings(rows: pd.DataFrame, basis: str) -> tuple[Floats, Floats]:
    """The rows' `low` and `high` before anyone chose items to settle. Where there is nothing else, the ruling stays."""
    before = (rows.people, rows.people) if basis == PEOPLE else (rows.judged_low, rows.judged_high)
    low, high = (np.where(np.isnan(x), now, x) for x, now in zip(before, (rows.low, rows.high), strict=True))
    return low, high


def _firmest(value: float, tests: list[tuple[Any, Any]]) -> float:
    """The largest p, or 1 if a scenario does not put the same side ahead."""
    return float(max(p if p is not None and other * value > 0 else 1 for other, p in tests))


def _compared(both: Paired, a: Floats, b: Floats, metric: Metric) -> Comparison:
    function = np.mean if metric.mark is not None else metric.function
    if function is not np.mean or np.array_equal(both.questions, both.clusters):
        return stats.compare(a, b, function, questions=both.clusters)
    known = ~np.isnan(a + b)
    plain = stats.compare(a, b, questions=both.questions)
    if plain.value is None:
        return plain
    gaps = _by_cluster((a - b)[known], both.questions[known], both.clusters[known])
    found = stats.compare(gaps, np.zeros(len(gaps)))
    return replace(found, n=plain.n, questions=plain.questions, a_better=plain.a_better, b_better=plain.b_better)


def _by_cluster(values: Floats, questions: Ints, clusters: Ints) -> Floats:
    """A number for each cluster, such that their mean is the mean over questions."""
    question, cluster = pd.factorize(questions)[0], pd.factorize(clusters)[0]
    sizes = np.bincount(question)
    return np.asarray(np.bincount(cluster, values / sizes[question]) * ((cluster.max() + 1) / len(sizes)))


def _clusters(questions: pd.Series, clusters: pd.Series) -> Ints:
    """A template's instances are one unit. If there is nothing but one template, they are all that can vary."""
    own = clusters.to_numpy()
    return np.asarray(own if len(own) and np.ptp(own) else questions.to_numpy())


def _of_one_template(figure: Figure, rows: pd.DataFrame) -> Figure:
    alone = figure.low is not None and not np.ptp(rows.cluster.to_numpy())
    return replace(figure, warning=figure.warning or ONE_TEMPLATE) if alone else figure


def _kept(rows: pd.DataFrame, keep: Any) -> pd.DataFrame:
    return rows if keep.all() else rows[keep]


def means(keys: Ints, values: Floats, size: int) -> Floats:
    known = ~np.isnan(values)
    totals, counts = np.bincount(keys[known], values[known], size), np.bincount(keys[known], minlength=size)
    return np.asarray(np.divide(totals, counts, out=np.full(size, np.nan), where=counts > 0))
