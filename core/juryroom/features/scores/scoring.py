"""The two figures that every view is made of: an agent's score on some rows, and the difference between two scores."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np
import pandas as pd

from juryroom import stats
from juryroom.domain.estimate import Estimate
from juryroom.domain.scales import Scale
from juryroom.features.scores import correcting, pairing, repeats
from juryroom.features.scores.metrics import MEAN, Metric, Tries
from juryroom.features.scores.pairing import Paired, Side
from juryroom.features.scores.sheet import CORRECTED, JUDGES, PEOPLE, Difference, Score, Sheet
from juryroom.stats import Comparison, resampling, sums
from juryroom.stats.arrays import Floats, Ints
from juryroom.stats.clustered import compare_means

Figure = TypeVar("Figure", bound=Estimate)

SIGNIFICANCE = 0.05

NOT_FIRM = "the gap could come from the missing verdicts, or from which items people chose to settle"
CLIPPED = "before it is clipped to 0"
NO_MEAN = "categories with no order have no mean"
NO_JUDGE_IN_COMMON = "no judge has rated both"
NOT_RATED = "no judge of the panel has rated its answers"
_NO_PAIR, _NO_WORDING = "no pair of the two has a score", "no wording has a score on both sides"
ONE_TEMPLATE = "the questions come from one template or conversation, so the interval holds for that one alone"


def score(sheet: Sheet, rows: pd.DataFrame, metric: Metric = MEAN, confidence: float = 0.95) -> Score:
    """An agent's score on these of its rows. Its interval holds for the worst and best that the missing could be."""
    if metric.tries:
        return _over_repeats(sheet, rows, metric.tries, confidence)
    basis, questions, floor = _basis(sheet, rows, metric), np.asarray(rows.question), sheet.floor(rows)
    clusters = pairing.units(questions, np.asarray(rows.cluster))
    if basis == CORRECTED:
        return _with_clusters(correcting.score(sheet, rows, clusters, confidence), sheet, rows)

    def of(column: str) -> Estimate:
        return summary(rows[column].to_numpy(), questions, sheet.scale, metric, clusters, confidence, floor)

    figure, low = of("score"), np.asarray(rows.low)
    # Its failed calls alone are no score for an agent whose answers all wait to be rated.
    if len(answers := low[np.asarray(rows.place) >= 0]) and np.isnan(answers).all():
        return Score(None, None, None, 0, NOT_RATED, basis=basis)
    worst = figure
    if figure.value is not None and (low < np.asarray(rows.high)).any():
        worst = of("low")
        figure = spanning(figure, [worst, of("high")])
    return Score(**vars(_with_clusters(figure, sheet, rows)), basis=basis, worst=worst.value)


def _over_repeats(sheet: Sheet, rows: pd.DataFrame, tries: Tries, confidence: float) -> Score:
    cells = repeats.by_wording(replace(sheet, rows=rows), tries)
    found = score(cells, cells.rows, confidence=confidence)
    if cells.rows.empty:
        return replace(found, reason=NOT_RATED if len(rows) else found.reason)
    if reason := repeats.why_none(cells.rows, tries):
        return replace(found, reason=reason)
    answers = int((rows.score.notna() & rows.cell.isin(cells.rows.cell[cells.rows.score.notna()])).sum())
    cautions = [*repeats.cautions(sheet, cells.rows, tries), found.warning]
    return replace(found, n=answers, warning="; ".join(filter(None, cautions)) or None)


def paired_score(sheet: Sheet, side: Side, metric: Metric = MEAN) -> Score:
    """The score of one side of a `pair`. As in their difference, repeats are averaged first, and then wordings."""
    rows = side.rows.assign(key=side.key, repeats=np.bincount(side.key)[side.key])
    even = (rows.groupby("question").repeats.nunique() == 1).all()
    if even or not metric.is_mean or _basis(sheet, rows, metric) == CORRECTED:
        return score(sheet, rows, metric)
    means = rows.groupby("key")[["score", "low", "high"]].transform("mean")
    return score(sheet, rows.assign(score=means.score, low=means.low, high=means.high).drop_duplicates("key"))


def summary(
    values: Floats,
    questions: Ints,
    scale: Scale,
    metric: Metric = MEAN,
    clusters: Ints | None = None,
    confidence: float = 0.95,
    floor: float | None = None,
) -> Estimate:
    """One figure for these scores, with an interval over questions or their `clusters`. NaN is left out.

    A checklist's scores have a `floor`, and only their mean is clipped to the scale.
    """
    if scale.kind == "nominal":
        return Estimate(None, None, None, int((~np.isnan(values)).sum()), NO_MEAN)
    if clusters is not None and np.array_equal(clusters, questions):
        clusters = None
    mean = partial(stats.mean_score, questions=questions, clusters=clusters, confidence=confidence)
    if metric.mark is not None:
        return mean(metric.reached(values), rate=True)
    if not metric.is_mean:
        units = questions if clusters is None else clusters
        return stats.bootstrap_ci(values, metric.function, questions=units, confidence=confidence)
    if floor is not None:
        return _clipped(mean(values, bounds=(floor, 1), open_below=True))
    return mean(values, rate=not scale.graded, bounds=scale.bounds if scale.graded else None)


def _clipped(figure: Estimate) -> Estimate:
    value, low, high = (None if x is None else min(max(x, 0.0), 1.0) for x in (figure.value, figure.low, figure.high))
    below = figure.value is not None and figure.value < -1e-9
    warning = f"the mean is {figure.value:.3f} {CLIPPED}" if below else figure.warning
    return replace(figure, value=value, low=low, high=high, warning=warning)


def spanning(figure: Figure, others: Sequence[Estimate]) -> Figure:
    """The figure, with an interval that spans its value and the others' intervals. None if any of those has none."""
    lacking = next((one for one in others if one.low is None), None)
    if lacking is not None:
        return replace(figure, low=None, high=None, reason=lacking.reason)
    ends = [end for one in others for end in (figure.value, one.low, one.high) if end is not None]
    return replace(figure, low=min(ends), high=max(ends), reason=None)


def pair(sheet: Sheet, a: pd.DataFrame, b: pd.DataFrame, on: str = "cell", metric: Metric = MEAN) -> Paired:
    """Answers pair up if they are to the same wording, so that formality cannot pass for skill; or else `on` question.

    Repeats are averaged. For a metric that is no mean, they pair up by their numbers.
    """
    basis = _joint_basis(sheet, a, b, metric)
    usable = [(basis == CORRECTED) | ~np.isnan(np.asarray(side.low)) for side in (a, b)]
    keys = [np.asarray(side[on])[rated] for side, rated in zip((a, b), usable, strict=True)]
    if not metric.is_mean and metric.mark is None:
        for number, side in enumerate((a[usable[0]], b[usable[1]])):
            turn = side.sort_values("repeat", kind="stable").groupby(on).cumcount()[side.index]
            keys[number] = keys[number] * (1 + max(len(a), len(b))) + np.asarray(turn)
    return pairing.match(a, b, keys, usable, basis)


def difference(sheet: Sheet, a: pd.DataFrame, b: pd.DataFrame, on: str = "cell", metric: Metric = MEAN) -> Difference:
    """a minus b, on what both were asked.

    Its interval and its p hold for the worst and the best that the missing could be, and with and without rulings.
    """
    both = pair(sheet, a, b, on, metric)
    basis = both.basis or JUDGES
    if reason := _no_difference(sheet, both):
        return Difference(None, None, None, len(both.questions), reason, basis=basis)
    if basis == CORRECTED:
        return _with_clusters(correcting.difference(sheet, both), sheet, both.a)
    found = _compared(both, *both.scores, metric)
    if found.value is not None and (cases := list(scenarios(both))):
        found = in_every_case(found, [_compared(both, *scores, metric) for scores in cases])
    return Difference(**vars(_with_clusters(found, sheet, both.a)), basis=basis)


def in_every_case(found: Comparison, others: Sequence[Comparison]) -> Comparison:
    """The comparison, with an interval and a p that hold for the `others` too."""
    if found.value is None or found.p is None:
        return spanning(found, others)
    p = _largest_p(found.value, [(one.value, one.p) for one in others])
    return replace(spanning(found, others), p=p, warning=NOT_FIRM if found.p <= SIGNIFICANCE < p else found.warning)


def quick_test(sheet: Sheet, a: pd.DataFrame, b: pd.DataFrame) -> tuple[float, float]:
    """The value and the p of `difference`, which are far quicker to get than its interval."""
    if _no_difference(sheet, both := pair(sheet, a, b)):
        return 0, 1
    if both.basis == CORRECTED:
        total = correcting.sample(sheet).correction.total(correcting.gap_terms(sheet, *correcting.sides(sheet, both)))
        return total.value, total.p
    tests: list[tuple[float, float]] = []
    for first, second in (both.means(*scores) for scores in (both.scores, *scenarios(both))):
        if not (known := ~np.isnan(first + second)).any():
            return 0, 1
        gaps = both.by_cluster(np.where(np.isclose(first, second, rtol=1e-12, atol=0), 0, first - second), known)
        rounded = sums.question_means(gaps, np.arange(len(gaps)))
        tests.append((float(gaps.mean()), sums.sign_flip(rounded, resampling.Resampler())[0]))
    return tests[0][0], _largest_p(tests[0][0], tests[1:] or tests)


def _basis(sheet: Sheet, rows: pd.DataFrame, metric: Metric) -> str:
    """Labels correct a mean. Other metrics need a verdict on each answer, and rest on the judges."""
    basis = sheet.agents[rows.agent.iloc[0]].basis if len(rows) else JUDGES
    return JUDGES if basis == CORRECTED and not metric.is_mean else basis


def _joint_basis(sheet: Sheet, a: pd.DataFrame, b: pd.DataFrame, metric: Metric) -> str | None:
    """If labels lead for only one of them, the judges compare them. None if they have no judge in common."""
    if JUDGES not in (bases := {_basis(sheet, side, metric) for side in (a, b)}):
        return CORRECTED if CORRECTED in bases else PEOPLE
    panels = {tuple(sheet.agents[side.agent.iloc[0]].panel) for side in (a, b) if len(side)}
    return JUDGES if len(panels) < 2 else None


def _no_difference(sheet: Sheet, both: Paired) -> str | None:
    """Why there is none, if so."""
    if sheet.scale.kind == "nominal":
        return NO_MEAN
    if both.basis is None:
        return NO_JUDGE_IN_COMMON
    if len(both.questions):
        return None
    return _NO_PAIR if sheet.scale.kind == "pairwise" else _NO_WORDING


def scenarios(both: Paired) -> Iterator[tuple[Floats, Floats]]:
    """The other scores of the two sides that a claim must hold for. None, unless a verdict is missing or overruled."""
    with_rulings = [(side["low"], side["high"]) for side in both.sides]
    without = [pairing.without_rulings(side, both.basis) for side in both.sides]
    versions = [with_rulings] if all(map(np.array_equal, with_rulings, without)) else [with_rulings, without]
    for (a_low, a_high), (b_low, b_high) in versions:
        if uncertain := bool((a_low < a_high).any() or (b_low < b_high).any()):
            yield a_high, b_low
        if uncertain or len(versions) > 1:
            yield a_low, b_high


def _largest_p(value: float, tests: Sequence[tuple[float | None, float | None]]) -> float:
    """Of the scenarios' values and p. It is 1 if a scenario does not put the same side ahead."""
    return float(max(p if p is not None and (other or 0) * value > 0 else 1 for other, p in tests))


def _compared(both: Paired, a: Floats, b: Floats, metric: Metric) -> Comparison:
    """`a` and `b` have a score for each row of their side."""
    a, b = both.means(a, b) if metric.mark is None else both.means(metric.reached(a), metric.reached(b))
    function = np.mean if metric.mark is not None else metric.function
    if function is not np.mean:
        return stats.compare(a, b, function, questions=both.clusters)
    return compare_means(a, b, both.questions, both.clusters)


def _with_clusters(figure: Figure, sheet: Sheet, rows: pd.DataFrame) -> Figure:
    """Saying what was resampled, if that is not the questions."""
    if figure.low is None or not sheet.verdicts.clusters.of_question:
        return figure
    if not np.ptp(np.asarray(rows.cluster)):
        return replace(figure, warning=figure.warning or ONE_TEMPLATE)
    if rows.question.nunique() == rows.cluster.nunique():
        return figure
    found = sheet.verdicts.clusters.described(figure, rows.question_id[rows.low.notna()])
    # A mean has counted its own questions, without those that are missing.
    return replace(found, questions=figure.questions) if figure.questions > rows.cluster.nunique() else found
