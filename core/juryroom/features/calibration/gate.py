"""Whether each judge agrees with people well enough to be trusted, and whether that has changed since."""

from collections.abc import Iterator, Sequence
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from juryroom.domain.estimate import Estimate
from juryroom.domain.estimates import estimate_frame
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, counted
from juryroom.features.calibration.judge_test import JudgeTest
from juryroom.features.labels import held_out
from juryroom.features.labels import sample as samples
from juryroom.features.labels.weighted import among_people, by_order
from juryroom.features.ratings import subset
from juryroom.features.ratings.table import FEW_RATERS, choose, criterion_of
from juryroom.store import cache, draws, members, questions
from juryroom.store.database import Database

THRESHOLD = 0.6

_COLUMNS = [
    "judge", "criterion", "status", "threshold", "why", "labels", "more_labels", "look", "confidence", "at_look",
    "people", "seen_share", "skipped", "if_skips_disagree", "no_verdict", "held_back", "stale",
    "uncovered", "drift", "spot_checked",
]  # fmt: skip
_CHECK_COLUMNS = ["judge", "criterion", "draw", "run", "created", "purpose", "labels", "waiting", "threshold", "drift"]


def gate(
    database: Database,
    set_name: str,
    criterion: str | None,
    threshold: float | None,
    judges: Sequence[str] | None = None,
    *,
    brief: bool = False,
) -> pd.DataFrame:
    """Of the `judges` named, or of all. Where those are many, `brief` leaves out the versions that have a newer one.

    A page asks twice: to choose the panel, and to show each judge's status. No judge is tested twice for that.
    """
    if threshold is not None:
        _check(threshold)
    named = None if judges is None else tuple([judges] if isinstance(judges, str) else judges)
    asked = set_name, criterion, threshold, named, brief
    return cache.remembered(database, ("gate", *asked), partial(_table, database, *asked)).copy()


def _table(
    database: Database,
    set_name: str,
    criterion: str | None,
    threshold: float | None,
    judges: Sequence[str] | None,
    brief: bool,
) -> pd.DataFrame:
    known: tuple[dict[str, Estimate], dict[tuple[str, str], tuple[dict[str, Any], Estimate]]]
    known = cache.remembered(database, ("gate's rows", set_name, threshold), lambda: ({}, {}))
    (people, reports), rows = known, []
    for test in _tests(database, set_name, criterion, threshold, judges, brief):
        id_ = test.sample.criterion_id
        if id_ not in people:
            people[id_] = among_people(test.sample)
        if (key := (id_, test.sample.panel.raters.id[test.column])) not in reports:
            reports[key] = test.report() | {"people": people[id_]}, test.now
        rows.append(reports[key])
    counts = dict.fromkeys(["more_labels", "look"], "Int64") | dict.fromkeys(["confidence", "seen_share"], "Float64")
    return estimate_frame(rows, _COLUMNS).astype(counts)


def spot_checks(
    database: Database, set_name: str, criterion: str | None, judges: Sequence[str] | None, *, brief: bool
) -> pd.DataFrame:
    rows = [row for test in _tests(database, set_name, criterion, None, judges, brief) for row in test.by_draw]
    return estimate_frame(rows, _CHECK_COLUMNS).astype({"run": "Int64", "drift": "boolean"})


def errors(database: Database, scope: Scope, judge: str) -> pd.DataFrame:
    [sample] = samples.load(database, scope.set_name, scope.criterion, single=True)
    own, design = sample.panel.given[:, sample.panel.column(judge)], sample.design()
    rows, verdicts, shares = sample.verdicts
    gaps = np.abs(own[rows] - verdicts[:, None])
    gaps = (gaps if sample.panel.criterion.scale.graded else np.sign(gaps)).mean(axis=1)
    gaps = np.where(design.used & ~np.isnan(own[:, 0]), np.bincount(rows, shares * gaps, len(own)), 0)
    wrong = np.argsort(-gaps, kind="stable")[: np.count_nonzero(gaps)]
    place, given, _ = by_order(own[wrong])
    said = {"judge": sample.in_words(wrong[place], given), "people": sample.in_words(rows, verdicts)}
    found = sample.panel.items[["item", "question_id", "agent"]].assign(**said, weight=design.weights)
    return found.iloc[wrong].reset_index(drop=True)


def remarks(row: Any) -> list[str]:
    """What to know about one row of the gate's table."""
    seen = 0 if pd.isna(row.seen_share) else row.seen_share
    lines = {
        "Its latest spot-check is clearly below its first draw.": row.drift,
        f"Caution: {row.warning}.": pd.notna(row.warning),
        f"{seen:.0%} of the weight is on labels made with the verdicts in view.": seen >= 0.005,
        f"If the {counted(row.skipped, 'skip')} disagreed, kappa would be {row.if_skips_disagree}.": row.skipped,
        f"A verdict is missing on {counted(row.no_verdict, 'item')}. Its status takes each as wrong.": row.no_verdict,
        f"Left out: {counted(row.held_back, 'label')} on questions used as anchors or for tuning.": row.held_back,
        f"Still counted, for similar unseen items: {counted(row.stale, 'label')} on edited questions.": row.stale,
        f"No label stands for {counted(row.uncovered, 'item')} yet. Label more to cover them.": row.uncovered,
        f"Not in this kappa: {counted(row.spot_checked, 'label')} of a spot-check, which looks for drift. They join "
        "it with the next draw.": row.spot_checked,
    }
    return [line for line, holds in lines.items() if holds]


def set_threshold(database: Database, scope: Scope, kappa: float) -> None:
    _check(kappa)
    with database.write() as tables:
        stored = criterion_of(tables, scope)
        draws.set_threshold(tables, stored.id, float(kappa))


def _check(threshold: float) -> None:
    if isinstance(threshold, bool) or not isinstance(threshold, Real) or not 0 < float(threshold) < 1:
        raise JuryroomError(f"The threshold is a kappa between 0 and 1, such as 0.6, not {threshold}.")


def _tests(
    database: Database,
    set_name: str,
    criterion: str | None,
    threshold: float | None,
    names: Sequence[str] | None,
    brief: bool,
) -> Iterator[JudgeTest]:
    """For each criterion, one for each version of each judge."""
    with database.read() as tables:
        chosen = choose(members.criteria(tables, questions.find_set(tables, set_name)), criterion)
    for sample in (samples.shared(database, set_name, one.criterion.name) for one in chosen):
        with database.read() as tables:
            set_id = questions.find_set(tables, set_name)
            spent = held_out.spent(tables, set_id, sample.panel)
            launched = [rater["id"] for rater in members.every(tables, "raters", set_id) if rater["spec"] is not None]
            least = float(threshold or draws.threshold(tables, sample.criterion_id) or THRESHOLD)
        panel = sample.panel
        judges = panel.tested & panel.asked[~sample.stale].any(axis=0) & subset.named(panel, names)
        if brief and judges.sum() > FEW_RATERS:
            judges[judges] = ~panel.of_raters(judges).superseded
        imported = ~sample.panel.raters.id.isin(launched)
        for column in np.flatnonzero(judges).tolist():
            yield JudgeTest(sample, column, spent[:, column], least, imported[column])
