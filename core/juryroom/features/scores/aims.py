"""What people label for, about how many labels that takes, and when to stop."""

import math
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from juryroom.domain.estimate import Estimate
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.features.calibration import gate
from juryroom.features.ratings import identical
from juryroom.features.ratings.table import criterion_of
from juryroom.features.scores import comparisons, correcting, loading, scoring
from juryroom.features.scores.figures import Difference, Score
from juryroom.features.scores.sheet import JUDGES, Sheet
from juryroom.stats import assisted, looks, successive
from juryroom.stats.assisted import Terms
from juryroom.store import labels as stored_labels
from juryroom.store import questions, statements
from juryroom.store.database import Database

_TOPIC = "aim"
# The precisions that are offered are multiples of this share of the scale.
_PRECISION_STEP = 0.05
# Whoever stops at the first small p has had many chances to see one, so it must be smaller than usual.
_P_TO_STOP, _WIDER_TO_STOP = 0.01, 1.31
# Until labels show it, the variance of the judges' errors on a scale of 0 to 1, by whether the scale is graded.
_USUAL_VARIANCE = {False: 0.12, True: 0.04}
_USUAL_SECONDS, _LONGEST_SECONDS, _FEWEST_TIMED = 20.0, 300, 10
_STEP = 10

Reach = Callable[[int], float]


@dataclass(frozen=True)
class Progress:
    """`aim` has one of `apart`, `within` and `judge`. `reach` is half the interval that it is about, once there is one.

    `more_labels` and `minutes` are forecasts, and None if no number of labels would do. `stop` says that more labels
    are of no use to the aim: it is `reached`, or nothing is left to label.
    """

    aim: Mapping[str, Any]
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
    """A round one that labels can reach: half as wide again as labels on every question would leave it, at worst."""
    steps = math.ceil(1.5 / math.sqrt(scores.questions.min()) / _PRECISION_STEP)
    return round(min(steps * _PRECISION_STEP, 0.5) * float(scores.highest.iloc[0] - scores.lowest.iloc[0]), 9)


def read(apart: Sequence[str] | None, within: float | None, judge: str | None) -> dict[str, Any] | None:
    given = {"apart": apart, "within": within, "judge": judge}
    aim: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if len(aim) > 1:
        raise JuryroomError("Choose one aim: two agents to tell apart, a precision for each score, or a judge to test.")
    if apart is not None and (isinstance(apart, str) or len(apart) != 2):
        raise JuryroomError("Name the two agents to tell apart.")
    if within is not None and (isinstance(within, bool) or not isinstance(within, Real) or not 0 < within < math.inf):
        raise JuryroomError("Give the precision as a number above 0 on the score's own scale, such as 0.05.")
    return aim or None


def store(database: Database, scope: Scope, aim: Mapping[str, Any] | None) -> None:
    checked = None if aim is None else progress(database, scope, aim)
    with database.write() as tables:
        set_id = questions.find_set(tables, scope.set_name)
        statements.state(tables, set_id, _TOPIC, criterion_of(tables, scope).id, checked and checked.aim)


def progress(database: Database, scope: Scope, aim: Mapping[str, Any] | None) -> Progress | None:
    """Towards this aim, or else the stored one."""
    with database.read() as tables:
        criterion_id = criterion_of(tables, scope).id
        aim = aim or statements.stated(tables, questions.find_set(tables, scope.set_name), _TOPIC).get(criterion_id)
        if aim is None:
            return None
        seconds = _pace(stored_labels.history(tables, criterion_id))
    if "judge" in aim:
        return _judge(database, scope, aim["judge"], seconds)
    sheet = loading.load(database, scope)
    if sheet.scale.kind == "nominal":
        raise JuryroomError(f"{sheet.criterion.name} has categories and no score, so the one aim is to test a judge.")
    return _apart(sheet, aim["apart"], seconds) if "apart" in aim else _within(sheet, float(aim["within"]), seconds)


def _judge(database: Database, scope: Scope, name: str, seconds: float | None) -> Progress:
    if not len(own := gate.gate(database, scope.set_name, scope.criterion, None, [name])):
        tested = gate.gate(database, scope.set_name, scope.criterion, None, brief=True)
        raise JuryroomError(f"There is no judge {quoted(name)} to test. There are: {listed(tested.judge) or 'none'}.")
    row = own.iloc[0]
    decided, more = row.status != looks.UNDECIDED, None if pd.isna(row.more_labels) else int(row.more_labels)
    reach = None if pd.isna(row.low) else float(row.high - row.low) / 2
    words = f"You can stop: it is {row.status}. {row.why}" if decided else row.why
    if more and not decided:
        words += f" That is {_time(more, seconds)}."
    more = 0 if decided else more
    aim = {"judge": row.judge}
    return Progress(
        aim, f"Test {row.judge}", int(row.labels), reach, more, _minutes(more, seconds), decided, decided, words
    )


def _within(sheet: Sheet, wanted: float, seconds: float | None) -> Progress:
    span = float(np.ptp(sheet.scale.bounds))
    if wanted >= span:
        raise JuryroomError(
            f"The scale is {span:g} long, so {wanted:g} is no precision. For 5 points, give {span / 20:g}."
        )
    figures = [scoring.score(sheet, rows) for rows in sheet.by_agent.values()]
    checked = bool(figures) and all(figure.basis != JUDGES and figure.low is not None for figure in figures)
    reach = max(map(_reach, figures)) if checked else None
    forecast = _Forecast(sheet)
    each = [
        forecast.reach(correcting.of_agent(sheet, rows), scoring.score(sheet.by_the_judges(), _as_rated(rows)), figure)
        for rows, figure in zip(sheet.by_agent.values(), figures, strict=True)
    ]
    now = "" if reach is None else f"The widest interval is ±{reach:.3f}."
    title, reached = f"Each score within {wanted:g}", reach is not None and reach <= wanted
    widest: Reach = lambda labels: max((own(labels) for own in each), default=math.inf)  # noqa: E731
    return forecast.progress({"within": wanted}, title, reach, reached, now, widest, wanted, seconds)


def _apart(sheet: Sheet, names: Sequence[str], seconds: float | None) -> Progress:
    a, b = comparisons.two_agents(sheet, *names)
    first, second = sheet.by_agent[a], sheet.by_agent[b]
    gap, both = scoring.difference(sheet, first, second), scoring.pair(sheet, first, second)
    if gap.value is None or gap.low is None:
        raise JuryroomError(f"{a} and {b} cannot be compared: {gap.reason}.")
    forecast, checked = _Forecast(sheet), gap.basis != JUDGES
    terms = correcting.gap_terms(sheet, *correcting.sides(sheet, both.a, both.b, both.questions, both.clusters))
    if_all_labelled = scoring.difference(sheet.by_the_judges(), _as_rated(first), _as_rated(second))
    reach = forecast.reach(terms, if_all_labelled, gap)
    reached = checked and gap.p is not None and gap.p <= _P_TO_STOP
    now = f"The interval of their difference is ±{_reach(gap):.3f}." * checked
    if reached:
        now = f"{a if gap.value > 0 else b} is ahead, by {abs(gap.value):.3f} ({comparisons.p_text(gap.p or 0)})."
    wanted = abs(gap.value) / _WIDER_TO_STOP
    aim, title = {"apart": [a, b]}, f"Tell {a} from {b}"
    condition = " if the gap stays as it is"
    return forecast.progress(
        aim, title, _reach(gap) if checked else None, reached, now, reach, wanted, seconds, condition
    )


class _Forecast:
    """How intervals narrow with more labels, if the judges go on erring as they have."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet, sample, rows = sheet, sheet.sample, sheet.rows
        self._group = identical.find(sheet.database, sheet.scope.set_name, sheet.verdicts).group
        self.labels = 0 if sample is None else sample.count
        rows = rows[(rows.place >= 0) & ~rows.second]
        self._copies = np.bincount(self._group[rows.place], minlength=len(self._group))
        self.most = self.labels + len(np.unique(self._group[rows.place[~rows.settled]]))
        self._variance = _USUAL_VARIANCE[sheet.scale.graded]
        self._places = np.zeros(len(self._group), dtype=np.int64)
        self._places[rows.answer] = rows.place

    def reach(self, terms: Terms, if_all_labelled: Estimate, now: Score | Difference) -> Reach:
        """Half the interval of a total after so many labels in all. It is scaled to agree with the interval `now`."""
        kept = terms.counted & (terms.answers >= 0)
        factors = np.where(terms.turned, -terms.factors, terms.factors)[kept]
        net = np.bincount(self._group[self._places[terms.answers[kept]]], factors, len(self._copies))
        squares = np.bincount(self._copies, net**2)[1:]
        counts = np.bincount(self._copies)[1:]
        sizes = successive.sizes(np.repeat(np.arange(1, len(counts) + 1), counts))
        floor = math.inf if if_all_labelled.low is None else _reach(if_all_labelled)

        def of_labels(labels: int) -> float:
            if labels >= self.most:
                return 0.0
            chances = successive.chances(sizes, round(labels * len(sizes) / self.most) or 1)[np.cumsum(counts) - 1]
            variance = self._variance * float(squares @ (1 / chances - 1))
            return float(2 * np.ptp(self._sheet.scale.bounds) * assisted.between_looks(labels) * math.sqrt(variance))

        scale = 1.0
        if now.basis != JUDGES and now.low is not None and self.labels >= looks.LOOKS[0]:
            scale = math.sqrt(max(_reach(now) ** 2 - floor**2, 0)) / (of_labels(self.labels) or 1)
        return lambda labels: math.hypot(floor, scale * of_labels(labels))

    def progress(
        self,
        aim: Mapping[str, Any],
        title: str,
        now: float | None,
        reached: bool,
        state: str,
        reach: Reach,
        wanted: float,
        seconds: float | None,
        condition: str = "",
    ) -> Progress:
        left, more = self.most - self.labels, None
        totals = [*range(max(self.labels // _STEP * _STEP + _STEP, 2 * _STEP), self.most, _STEP), self.most]
        if reached:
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
            words = f"About {counted(more, 'more label')} should do{condition}: {_time(more, seconds)}."
        sentence = " ".join(filter(None, [f"{counted(self.labels, 'label')} so far.", state, words]))
        return Progress(
            aim, title, self.labels, now, more, _minutes(more, seconds), reached, reached or not left, sentence
        )


def _as_rated(rows: pd.DataFrame) -> pd.DataFrame:
    """As if no verdict were missing and none were ruled, which is how labels on every answer would leave them."""
    score = rows.score.fillna(rows.score.mean())
    return rows.assign(score=score, low=score, high=score, judged_low=score, judged_high=score)


def _reach(figure: Estimate) -> float:
    assert figure.low is not None and figure.high is not None
    return (figure.high - figure.low) / 2


def _pace(history: pd.DataFrame) -> float | None:
    """The median seconds from one label to the same person's next, without breaks and labels stored in bulk."""
    gaps = pd.to_datetime(history.created).groupby(history.rater_id).diff().dt.total_seconds()
    timed = gaps[(gaps > 0) & (gaps < _LONGEST_SECONDS)]
    return float(timed.median()) if len(timed) >= _FEWEST_TIMED else None


def _minutes(labels: int | None, seconds: float | None) -> int | None:
    return None if labels is None else math.ceil(labels * (seconds or _USUAL_SECONDS) / 60)


def _time(labels: int, seconds: float | None) -> str:
    pace = f"{counted(math.ceil(seconds or _USUAL_SECONDS), 'second')} a label" + " as so far" * bool(seconds)
    return f"{counted(_minutes(labels, seconds) or 0, 'minute')}, at {pace}"
