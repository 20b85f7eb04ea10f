"""The aim of labelling, about how many labels it takes, and when to stop."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import TypedDict

import numpy as np
import pandas as pd

from juryroom.domain.estimate import Estimate
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.features.calibration import gate
from juryroom.features.ratings import identical
from juryroom.features.ratings.table import criterion_of
from juryroom.features.scores import comparisons, correcting, loading, scoring
from juryroom.features.scores.sheet import JUDGES, Difference, Score, Sheet
from juryroom.stats import correction, looks, successive
from juryroom.stats.correction import Terms
from juryroom.store import labels as stored_labels
from juryroom.store import questions, statements
from juryroom.store.database import Database

_TOPIC = "aim"
# The precisions that are offered are multiples of this share of the scale.
_PRECISION_STEP = 0.05
# Someone who stops at the first small p has had many looks, so the level for stopping is stricter than usual.
_P_TO_STOP, _WIDER_TO_STOP = 0.01, 1.31
# Until labels show it, the variance of the judges' errors on a scale of 0 to 1, by whether the scale is graded.
_USUAL_VARIANCE = {False: 0.12, True: 0.04}
_USUAL_SECONDS, _LONGEST_SECONDS, _FEWEST_TIMED = 20.0, 300, 10
_STEP = 10

# Half the width of an interval, after so many labels in all.
HalfWidth = Callable[[int], float]


class Aim(TypedDict, total=False):
    """One of these: two agents to tell `apart`, a precision for each score to be `within`, or a `judge` to test."""

    apart: Sequence[str] | None
    within: float | None
    judge: str | None


@dataclass(frozen=True)
class Progress:
    """`reach` is half the interval that the aim is about, once there is one.

    `more_labels` and `minutes` are forecasts, and None if no number of labels would do. `stop` says that more labels
    are of no use to the aim: it is `reached`, or nothing is left to label.
    """

    aim: Aim
    title: str
    labels: int
    reach: float | None
    more_labels: int | None
    minutes: int | None
    reached: bool
    stop: bool
    sentence: str

    def __str__(self) -> str:
        return f"{self.title}. {self.sentence}"


def usual_precision(scores: pd.DataFrame) -> float:
    """A round precision that labels can reach: 1.5 times the widest interval with every question labelled."""
    steps = math.ceil(1.5 / math.sqrt(scores.questions.min()) / _PRECISION_STEP)
    return round(min(steps * _PRECISION_STEP, 0.5) * float(scores.highest.iloc[0] - scores.lowest.iloc[0]), 9)


def read(apart: Sequence[str] | None = None, within: float | None = None, judge: str | None = None) -> Aim | None:
    if sum(part is not None for part in (apart, within, judge)) > 1:
        raise JuryroomError("Choose one aim: two agents to tell apart, a precision for each score, or a judge to test.")
    if apart is not None and (isinstance(apart, str) or len(apart) != 2):
        raise JuryroomError("Name the two agents to tell apart.")
    if within is not None and (isinstance(within, bool) or not isinstance(within, Real) or not 0 < within < math.inf):
        raise JuryroomError("Give the precision as a number above 0 on the score's own scale, such as 0.05.")
    if judge is not None:
        return {"judge": judge}
    return {"apart": apart} if apart else {"within": within} if within else None


def store(database: Database, scope: Scope, aim: Aim | None) -> None:
    checked = None if aim is None else progress(database, scope, aim)
    with questions.editing(database, scope.set_name) as (tables, set_id):
        statements.state(tables, set_id, _TOPIC, criterion_of(tables, scope).id, checked and checked.aim)


def progress(database: Database, scope: Scope, aim: Aim | None) -> Progress | None:
    """Towards this aim, or else the stored one."""
    with database.read() as tables:
        stored = criterion_of(tables, scope)
        aim = aim or statements.stated(tables, questions.find_set(tables, scope.set_name), _TOPIC).get(stored.id)
        if aim is None:
            return None
        seconds = _pace(stored_labels.history(tables, stored.id))
    if (judge := aim.get("judge")) is not None:
        return _judge(gate.load(database, scope.set_name, stored.criterion.name), judge, seconds)
    sheet = loading.load_any(database, scope)
    if sheet.scale.kind == "nominal":
        raise JuryroomError(f"{sheet.criterion.name} has categories and no score, so the one aim is to test a judge.")
    if apart := aim.get("apart"):
        return _apart(sheet, apart, seconds)
    return _within(sheet, float(aim["within"] or 0), seconds)


def _judge(judges: gate.Gate, name: str, seconds: float | None) -> Progress:
    if (row := next(judges.reports([name]), None)) is None:
        known = listed(report.judge for report in judges.reports(None, brief=True))
        raise JuryroomError(f"There is no judge {quoted(name)} to test. There are: {known or 'none'}.")
    decided, words = row.status != looks.UNDECIDED, row.why
    more = 0 if decided else row.more_labels
    if decided:
        words = f"You can stop: it is {row.status}. {words}"
    elif more:
        words += f" That is {_time(more, seconds)}."
    title, reach = f"Test {row.judge}", None if row.low is None else _half_width(row)
    minutes = _minutes(more, seconds)
    return Progress({"judge": row.judge}, title, row.labels, reach, more, minutes, decided, decided, words)


def _within(sheet: Sheet, wanted: float, seconds: float | None) -> Progress:
    span = float(np.ptp(sheet.scale.bounds))
    if wanted >= span:
        hint = f"For 5 points, give {span / 20:g}."
        raise JuryroomError(f"The scale is {span:g} long, so {wanted:g} is no precision. {hint}")
    figures = [scoring.score(sheet, rows) for rows in sheet.by_agent.values()]
    checked = bool(figures) and all(figure.basis != JUDGES and figure.low is not None for figure in figures)
    reach = max(map(_half_width, figures)) if checked else None
    forecast, each = _Forecast(sheet, seconds), []
    for rows, figure in zip(sheet.by_agent.values(), figures, strict=True):
        terms = correcting.of_agent(sheet, rows, rows.cluster.to_numpy())
        each.append(forecast.half_width(terms, scoring.score(sheet.by_the_judges(), _as_rated(rows)), figure))
    now = "" if reach is None else f"The widest interval is ±{reach:.3f}."
    reached = reach is not None and reach <= wanted
    so_far = forecast.so_far({"within": wanted}, f"Each score within {wanted:g}", reach, reached, now)
    return forecast.ahead(so_far, lambda labels: max((own(labels) for own in each), default=math.inf), wanted)


def _apart(sheet: Sheet, names: Sequence[str], seconds: float | None) -> Progress:
    a, b = comparisons.two_agents(sheet, *names)
    first, second = sheet.by_agent[a], sheet.by_agent[b]
    gap, both = scoring.difference(sheet, first, second), scoring.pair(sheet, first, second)
    if gap.value is None or gap.low is None:
        raise JuryroomError(f"{a} and {b} cannot be compared: {gap.reason}.")
    forecast, checked = _Forecast(sheet, seconds), gap.basis != JUDGES
    terms = correcting.gap_terms(sheet, *correcting.sides(sheet, both))
    if_all_labelled = scoring.difference(sheet.by_the_judges(), _as_rated(first), _as_rated(second))
    reached = checked and gap.p is not None and gap.p <= _P_TO_STOP
    now = f"The interval of their difference is ±{_half_width(gap):.3f}." if checked else ""
    if reached:
        now = f"{a if gap.value > 0 else b} is ahead, by {abs(gap.value):.3f} ({comparisons.p_text(gap.p or 0)})."
    reach, wanted = _half_width(gap) if checked else None, abs(gap.value) / _WIDER_TO_STOP
    so_far = forecast.so_far({"apart": [a, b]}, f"Tell {a} from {b}", reach, reached, now)
    half_width = forecast.half_width(terms, if_all_labelled, gap)
    return forecast.ahead(so_far, half_width, wanted, " if the gap stays as it is")


class _Forecast:
    """How intervals narrow with more labels, if the judges go on erring as they have."""

    def __init__(self, sheet: Sheet, seconds: float | None) -> None:
        self._sheet, self._seconds, sample, rows = sheet, seconds, sheet.sample, sheet.items(sheet.rows)[0]
        self._group = identical.find(sheet.database, sheet.scope.set_name, sheet.verdicts).group
        rows = rows[(rows.place >= 0) & ~rows.second]
        self.labels = 0 if sample is None else sample.count
        self._by_people = len(rows) if sample is None and rows.settled.all() else 0
        self._copies = np.bincount(self._group[rows.place], minlength=len(self._group))
        self.most = self.labels + len(np.unique(self._group[rows.place[~rows.settled]]))
        self._variance = _USUAL_VARIANCE[sheet.criterion.scale.graded]
        self._places = np.zeros(len(self._group), dtype=np.int64)
        self._places[rows.answer] = rows.place

    def half_width(self, terms: Terms, if_all_labelled: Estimate, now: Score | Difference) -> HalfWidth:
        """That of a total, scaled to agree with the interval `now`."""
        kept = terms.counted & (terms.answers >= 0)
        factors = np.where(terms.turned, -terms.factors, terms.factors)[kept]
        net = np.bincount(self._group[self._places[terms.answers[kept]]], factors, len(self._copies))
        squares = np.bincount(self._copies, net**2)[1:]
        counts = np.bincount(self._copies)[1:]
        sizes = successive.sizes(np.repeat(np.arange(1, len(counts) + 1), counts))
        floor = math.inf if if_all_labelled.low is None else _half_width(if_all_labelled)

        def of_labels(labels: int) -> float:
            if labels >= self.most:
                return 0.0
            chances = successive.chances(sizes, round(labels * len(sizes) / self.most) or 1)[np.cumsum(counts) - 1]
            variance = self._variance * float(squares @ (1 / chances - 1))
            return float(2 * np.ptp(self._sheet.scale.bounds) * correction.between_looks(labels) * math.sqrt(variance))

        scale = 1.0
        if now.basis != JUDGES and now.low is not None and self.labels >= looks.LOOKS[0]:
            scale = math.sqrt(max(_half_width(now) ** 2 - floor**2, 0)) / (of_labels(self.labels) or 1)
        return lambda labels: math.hypot(floor, scale * of_labels(labels))

    def so_far(self, aim: Aim, title: str, reach: float | None, reached: bool, state: str) -> Progress:
        """The progress without a forecast."""
        done = f"{counted(self.labels, 'label')} so far."
        if self._by_people:
            done = f"People have rated or ruled all {counted(self._by_people, 'item')}."
        stop, labels = reached or self.most == self.labels, self._by_people or self.labels
        return Progress(aim, title, labels, reach, None, None, reached, stop, f"{done} {state}".strip())

    def ahead(self, so_far: Progress, reach: HalfWidth, wanted: float, condition: str = "") -> Progress:
        """With the labels that it takes until `reach` is down to `wanted`."""
        left, more = self.most - self.labels, None
        totals = [*range(max(self.labels // _STEP * _STEP + _STEP, 2 * _STEP), self.most, _STEP), self.most]
        if so_far.reached:
            more, words = 0, "You can stop."
        elif not left:
            words = "You can stop: every answer has a label. Only more questions would narrow it."
        elif reach(self.most) > wanted:
            words = (
                f"Labels alone will not do{condition}: all the {left:,} that are left would give "
                f"±{reach(self.most):.3f}, and it takes ±{wanted:.3f}. Add questions, or choose another aim."
            )
        else:
            more = totals[bisect_left(totals, True, key=lambda labels: reach(labels) <= wanted)] - self.labels
            words = f"About {counted(more, 'more label')} should do{condition}: {_time(more, self._seconds)}."
        minutes = _minutes(more, self._seconds)
        return replace(so_far, more_labels=more, minutes=minutes, sentence=f"{so_far.sentence} {words}")


def _as_rated(rows: pd.DataFrame) -> pd.DataFrame:
    """As if no verdict were missing and none were ruled, which is how labels on every answer would leave them."""
    score = rows.score.fillna(rows.score.mean())
    return rows.assign(score=score, low=score, high=score, judged_low=score, judged_high=score)


def _half_width(figure: Estimate) -> float:
    assert figure.low is not None and figure.high is not None
    return (figure.high - figure.low) / 2


def _pace(history: pd.DataFrame) -> float | None:
    """The median seconds from one label to the same person's next, without breaks and labels stored in bulk."""
    times = (pd.to_datetime(history.created) - pd.Timestamp(0)).dt.total_seconds()
    gaps = times.groupby(history.rater_id).diff()
    timed = gaps[(gaps > 0) & (gaps < _LONGEST_SECONDS)]
    return float(timed.median()) if len(timed) >= _FEWEST_TIMED else None


def _minutes(labels: int | None, seconds: float | None) -> int | None:
    return None if labels is None else math.ceil(labels * (seconds or _USUAL_SECONDS) / 60)


def _time(labels: int, seconds: float | None) -> str:
    pace = f"{counted(math.ceil(seconds or _USUAL_SECONDS), 'second')} a label" + (" as so far" if seconds else "")
    return f"{counted(_minutes(labels, seconds) or 0, 'minute')}, at {pace}"
