"""Whether each judge agrees with people well enough to be trusted, and whether that has changed since."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from functools import cached_property, partial
from numbers import Real

import numpy as np
import pandas as pd

from juryroom import frames
from juryroom.domain.estimate import Estimate
from juryroom.domain.estimates import estimate_frame
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError
from juryroom.features.calibration.judge_test import JudgeTest
from juryroom.features.calibration.report import JudgeReport
from juryroom.features.calibration.report import remarks as remarks
from juryroom.features.labels import held_out
from juryroom.features.labels import sample as samples
from juryroom.features.labels.weighted import among_people, by_order
from juryroom.features.ratings import subset
from juryroom.features.ratings.table import FEW_RATERS, choose, criterion_of
from juryroom.stats.arrays import Mask
from juryroom.stats.looks import NOT_TRUSTED as NOT_TRUSTED
from juryroom.stats.looks import TRUSTED as TRUSTED
from juryroom.store import draws, members, memo, questions
from juryroom.store.database import Database

THRESHOLD = 0.6

_COLUMNS = [field.name for field in fields(JudgeReport)[len(fields(Estimate)) :]]
_TYPES = {"more_labels": "Int64", "look": "Int64", "confidence": "Float64", "seen_share": "Float64"}
_CHECK_COLUMNS = ["judge", "criterion", "draw", "run", "created", "purpose", "labels", "waiting", "threshold", "drift"]


class Gate:
    """A criterion's labels and its judges' reports, which the scores and the gate share. Nobody may change them."""

    def __init__(self, database: Database, set_name: str, criterion: str) -> None:
        self._database, self._set_name = database, set_name
        [self.sample] = samples.load(database, set_name, criterion, single=True, stale=True)
        self._reports: dict[tuple[int, float], JudgeReport] = {}

    @cached_property
    def _stored(self) -> tuple[float, Mask, Mask]:
        """The threshold, the items that may not test each rater, and which raters were imported."""
        with self._database.read() as tables:
            table, set_id = self.sample.table, questions.find_set(tables, self._set_name)
            launched = [rater["id"] for rater in members.every(tables, "raters", set_id) if rater["spec"] is not None]
            threshold = draws.threshold(tables, self.sample.criterion_id) or THRESHOLD
            return threshold, held_out.used_in_tuning(tables, set_id, table), ~frames.within(table.raters.id, launched)

    @property
    def threshold(self) -> float:
        return self._stored[0]

    @cached_property
    def people(self) -> Estimate:
        return among_people(self.sample)

    def tests(self, names: Sequence[str] | None, brief: bool, threshold: float | None = None) -> Iterator[JudgeTest]:
        """One for each judge version named. Where those are many, `brief` leaves out the ones with a newer version."""
        table, (usual, tuned, imported) = self.sample.table, self._stored
        judges = table.tested & table.asked[~self.sample.stale].any(axis=0) & subset.named(table, names)
        if brief and judges.sum() > FEW_RATERS:
            judges[judges] = ~table.of_raters(judges).superseded
        for column in np.flatnonzero(judges).tolist():
            yield JudgeTest(self.sample, column, tuned[:, column], float(threshold or usual), imported[column])

    def reports(
        self, names: Sequence[str] | None, brief: bool = False, threshold: float | None = None
    ) -> Iterator[JudgeReport]:
        for test in self.tests(names, brief, threshold):
            if (key := (test.column, test.threshold)) not in self._reports:
                self._reports[key] = test.report(self.people)
            yield self._reports[key]


def load(database: Database, set_name: str, criterion: str) -> Gate:
    """`criterion` is spelled as it is stored."""
    return memo.remembered(database, ("gate", set_name, criterion), partial(Gate, database, set_name, criterion))


def _load_each(
    database: Database, set_name: str, criterion: str | None, judges: Sequence[str] | None
) -> Iterator[Gate]:
    subset.refuse_unknown(database, set_name, judges)
    with database.read() as tables:
        chosen = choose(members.criteria(tables, questions.find_set(tables, set_name)), criterion)
    return (load(database, set_name, one.criterion.name) for one in chosen)


def gate(
    database: Database,
    set_name: str,
    criterion: str | None,
    threshold: float | None,
    judges: Sequence[str] | None = None,
    *,
    brief: bool = False,
) -> pd.DataFrame:
    """A `JudgeReport` in each row, for each criterion in scope."""
    if threshold is not None:
        _check(threshold)
    gates = _load_each(database, set_name, criterion, judges)
    reports = (report for one in gates for report in one.reports(judges, brief, threshold))
    return estimate_frame([({}, report) for report in reports], _COLUMNS, _TYPES)


def spot_checks(
    database: Database, set_name: str, criterion: str | None, judges: Sequence[str] | None, *, brief: bool
) -> pd.DataFrame:
    rows = []
    for one in _load_each(database, set_name, criterion, judges):
        table, drawn = one.sample.table, {draw["number"]: draw for draw in frames.records(one.sample.draws)}
        for test in one.tests(judges, brief):
            about = {"judge": table.raters.name[test.column], "criterion": table.criterion.name}
            about["threshold"] = test.threshold
            rows += [(drawn.get(own.draw, {}) | about | own._asdict(), own.kappa) for own in test.by_draw]
    return estimate_frame(rows, _CHECK_COLUMNS, {"run": "Int64", "drift": "boolean"})


def errors(database: Database, scope: Scope, judge: str) -> pd.DataFrame:
    [sample] = samples.load(database, scope.set_name, scope.criterion, single=True)
    own, design = sample.table.given[:, sample.table.column(judge)], sample.design()
    rows, verdicts, shares = sample.verdicts
    gaps = np.abs(own[rows] - verdicts[:, None])
    gaps = (gaps if sample.table.criterion.scale.graded else np.sign(gaps)).mean(axis=1)
    gaps = np.where(design.used & ~np.isnan(own[:, 0]), np.bincount(rows, shares * gaps, len(own)), 0)
    wrong = np.argsort(-gaps, kind="stable")[: np.count_nonzero(gaps)]
    place, given, _ = by_order(own[wrong])
    said = {"judge": sample.in_words(wrong[place], given), "people": sample.in_words(rows, verdicts)}
    found = sample.table.items[["item", "question_id", "agent"]].assign(**said, weight=design.weights)
    return found.iloc[wrong].reset_index(drop=True)


def set_threshold(database: Database, scope: Scope, kappa: float) -> None:
    _check(kappa)
    with database.write() as tables:
        draws.set_threshold(tables, criterion_of(tables, scope).id, float(kappa))


def _check(threshold: float) -> None:
    if isinstance(threshold, bool) or not isinstance(threshold, Real) or not 0 < float(threshold) < 1:
        raise JuryroomError(f"The threshold is a kappa between 0 and 1, such as 0.6, not {threshold}.")
