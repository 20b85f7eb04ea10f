"""Agents' scores and differences three ways: by the judges alone, by people alone, and corrected."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from juryroom import stats
from juryroom.analysis import comparisons as compared
from juryroom.analysis import panel as panels
from juryroom.analysis import sample as samples
from juryroom.analysis import scores as plain
from juryroom.analysis.estimates import estimate_frame
from juryroom.analysis.pairing import Pairing
from juryroom.analysis.panel import Scope
from juryroom.analysis.sample import Sample
from juryroom.errors import counted, listed
from juryroom.frames import within
from juryroom.scales import fold
from juryroom.stats import Estimate
from juryroom.stats.correction import Corrected, Correction
from juryroom.stats.stratified import difference, weighted_mean
from juryroom.store.database import Database

JUDGES, PEOPLE, CORRECTED = WAYS = ("judges alone", "people alone", "corrected")

_FEWEST_LABELS = 5
_FEW_LABELS = 30
_COUNTS = {"labels": "Int64", "saved": "Int64"}

Row = tuple[dict[str, Any], Estimate]


def scores(database: Database, scope: Scope) -> pd.DataFrame:
    rows = [
        ({"criterion": study.name, "agent": agent, **study.ends, **about}, figure)
        for study in _studies(database, scope, single=False)
        for agent, own in study.items.groupby("agent", sort=False)
        for about, figure in study.score(own)
    ]
    return estimate_frame(rows, ["criterion", "agent", "way", *_COUNTS, "lowest", "highest"]).astype(_COUNTS)


def comparisons(database: Database, scope: Scope, against: str | None) -> pd.DataFrame:
    """Holm's correction runs over the differences of one way. People alone get an interval, and no test."""
    [study] = _studies(database, scope, single=True)
    couples = compared.coupled(list(study.items.agent.unique()), against, study.sample.panel)
    rows = [({"a": a, "b": b, **about}, figure) for a, b in couples for about, figure in study.difference(a, b)]
    for way in WAYS:
        own = [about for about, _ in rows if about["way"] == way]
        for about, p in zip(own, stats.holm([about.get("p") for about in own]), strict=True):
            about["p_holm"] = p
    frame = estimate_frame(rows, ["a", "b", "way", *_COUNTS, "p", "p_holm"])
    return frame.astype(_COUNTS | {"p": "Float64", "p_holm": "Float64"})


def _studies(database: Database, scope: Scope, *, single: bool) -> Iterator["_Study"]:
    every = samples.load(database, scope.set_name, scope.criterion, single=single, stale=True)
    narrowed = scope != Scope(scope.set_name, scope.criterion)
    for sample, panel in zip(
        every, panels.load(database, scope, stale=True) if narrowed else [s.panel for s in every], strict=True
    ):
        if scope.agents is not None:
            panel = plain.among(
                panel, set(map(fold, [scope.agents] if isinstance(scope.agents, str) else scope.agents))
            )
        yield _Study(sample, panel)


class _Study:
    """All of the sample's labels calibrate the judges, whichever items are in `view`.

    `items` has a row for each item in view and each of its agents. `sign` is -1 for the second agent of a pair.
    `_stale` has those of the stale items whose labels still count.
    """

    def __init__(self, sample: Sample, view: panels.Panel) -> None:
        self.sample, self._scale, self._design = sample, sample.panel.criterion.scale, sample.design()
        self.name = view.criterion.name
        self.ends = dict(zip(("lowest", "highest"), self._scale.bounds, strict=True))
        self._judges = sample.judges.of_raters(sample.judges.raters.id.isin(view.raters.id).to_numpy())
        verdicts = {"judges": self._judges.joint_verdicts, "people": sample.scores}
        items = sample.panel.items.assign(**verdicts, row=np.arange(len(sample.scores)), first=sample.panel.items.agent)
        items = plain.for_each_agent(items[within(items["item"], view.items["item"])], self._scale, list(verdicts))
        items = items.assign(sign=np.where(items.agent == items["first"], 1, -1))
        self.items, self._stale = items[~items.stale], items[items.stale & self._design.used[items.row]]

    def score(self, own: pd.DataFrame) -> list[Row]:
        def alone(way: str) -> Estimate:
            return plain.summary(own[way].to_numpy(), own.question_id.to_numpy(), self._scale)

        if self._scale.kind == "nominal" or own.people.notna().all():
            return _three(alone("judges"), alone("people"), Corrected(self._cautious(alone("people"), own), None, None))
        if isinstance(covered := self._covered(own), Estimate):
            return _three(alone("judges"), covered, Corrected(covered, None, None))
        weighed = self._with_stale(_weighed(covered, ["question_id"]))
        corrected = self._corrected(weighed, self._scale.bounds, len(own) - len(covered))
        return _three(alone("judges"), self._people(weighed), corrected)

    def difference(self, a: str, b: str) -> list[Row]:
        by_judges = compared.difference(self._pairings["judges"].of(a, b), self._scale)
        both = self._met(self.items, a, b)
        if self._scale.kind == "nominal" or both.people.notna().all():
            paired = compared.difference(self._pairings["people"].of(a, b), self._scale)
            return _three(by_judges, paired, Corrected(self._cautious(paired, both), paired.p, None))
        covered = [self._covered(both[both.agent == agent], f" for {agent}") for agent in (a, b)]
        for side in covered:
            if isinstance(side, Estimate):
                return _three(by_judges, side, Corrected(side, None, None))
        kept = self._met(pd.concat(covered), a, b)
        first, second = (
            self._with_stale(_weighed(kept[kept.agent == agent], ["question_id", "formality"])) for agent in (a, b)
        )
        low, high = self._scale.bounds
        if self._scale.kind == "pairwise":
            # The two sides are the same items, and the difference is twice a's share less 1.
            by_people = _moved(self._people(first), lambda share: 2 * share - 1)
            terms, offset = first.assign(factor=2 * first.factor), -first.factor
        else:
            by_people = _apart(self._people(first), self._people(second))
            terms, offset = pd.concat([first, second.assign(factor=-second.factor)]), 0
        left_out = both["item"].nunique() - kept["item"].nunique()
        return _three(by_judges, by_people, self._corrected(terms, (low - high, high - low), left_out, offset))

    @cached_property
    def _pairings(self) -> dict[str, Pairing]:
        return {way: Pairing(self.items.assign(score=self.items[way]), self._scale) for way in ("judges", "people")}

    def _met(self, items: pd.DataFrame, a: str, b: str) -> pd.DataFrame:
        """The two agents' rows on the wordings that both answered, or on the pairs in which they met."""
        both = items[items.agent.isin([a, b])]
        if self._scale.kind == "pairwise":
            return both[both.other_agent.isin([a, b])]
        return both[both.groupby(["question_id", "formality"]).agent.transform("nunique") == 2]

    def _covered(self, own: pd.DataFrame, whose: str = "") -> pd.DataFrame | Estimate:
        """The rows that the labels stand for, or why there is no figure."""
        strata, labels = self._design.strata[own.row], int(self._design.used[own.row].sum())
        if not labels and not self._design.used.any():
            reason = "people have labelled no random sample yet"
        elif (strata >= 0).mean() < plain.LEAST_SHARE:
            reason = f"{counted(int((strata < 0).sum()), 'item')}{whose} came after the last draw; label some more"
        elif not np.isin(strata[strata >= 0], self._design.strata[self._design.used]).all():
            reason = f"not estimable: no label yet where the {listed(self._design.unsampled)}"
        elif labels < _FEWEST_LABELS:
            reason = f"it takes at least {_FEWEST_LABELS} labels{whose}"
        else:
            return own[strata >= 0]
        return Estimate(None, None, None, labels, reason)

    def _with_stale(self, own: pd.DataFrame) -> pd.DataFrame:
        """One agent's rows and its stale ones, which lend their labels to its usual item."""
        stale = self._stale
        stale = stale[stale.agent.isin(own.agent.unique()) & stale.other_agent.isin(own.other_agent.unique())]
        return pd.concat([own, stale.assign(factor=own.factor.mean())]) if len(stale) else own

    def _people(self, own: pd.DataFrame) -> Estimate:
        own = own[self._design.used[own.row]]
        if own.empty:
            return Estimate(None, None, None, 0, "no label is on a wording that both agents answered")
        weights = own.factor.to_numpy() * self._design.weights[own.row]
        found = weighted_mean(own.people.to_numpy(), weights, own.question_id.to_numpy(), rate=not self._scale.graded)
        return _inside(found, self._scale.bounds)

    @cached_property
    def _correction(self) -> tuple[Correction, pd.Index]:
        """Fitted on the sampled strata, whose rows of the panel the index lists."""
        strata, used = self._design.strata, self._design.used
        rows = np.flatnonzero(np.isin(strata, strata[used]))
        # The judges' mean says more than their majority: two passes in three are less sure than three.
        shares = plain.rater_shares(self._judges)
        leaning = np.where(
            self._judges.asked.any(axis=1), (shares * np.nan_to_num(self._judges.numbers)).sum(axis=1), np.nan
        )
        low, high = self._scale.bounds
        step = (high - low) / 4 if self._scale.graded else 1
        labels = np.where(used, self.sample.scores, np.nan)
        lent = self._design.member[rows], self._design.parts[rows]
        return Correction(labels[rows], leaning[rows], strata[rows], step, *lent), pd.Index(rows)

    def _corrected(self, terms: pd.DataFrame, ends: tuple[float, float], left_out: int, offset: Any = 0) -> Corrected:
        correction, fitted = self._correction
        factors, offsets = terms.factor * terms.sign, terms.factor * (terms.sign < 0) + offset
        found = correction.total(
            fitted.get_indexer(terms.row), factors.to_numpy(), offsets.to_numpy(), terms.question_id.to_numpy()
        )
        return replace(found, estimate=self._cautious(_inside(found.estimate, ends), terms, left_out))

    def _cautious(self, figure: Estimate, own: pd.DataFrame, left_out: int = 0) -> Estimate:
        row, complete = own.row.to_numpy(), own.people.notna().all()
        weights = np.ones(len(row)) if complete else self._design.weights[row]
        seen = weights[self.sample.seen[row]].sum() / (weights.sum() or 1)
        skipped = int(self.sample.skipped[row].sum())
        cautions = {
            f"under {_FEW_LABELS} labels of its own": figure.n < _FEW_LABELS and not complete,
            f"{seen:.0%} of the weight is on labels made with the verdicts in view": seen >= 0.005,
            f"{counted(skipped, 'skipped item')} taken to be like the rest": skipped,
            f"without {counted(left_out, 'item')} that came after the last draw": left_out,
        }
        said = [figure.warning, *(words for words, holds in cautions.items() if holds)]
        return replace(figure, warning="; ".join(filter(None, said)) or None)


def _weighed(own: pd.DataFrame, levels: list[str]) -> pd.DataFrame:
    """With each row's `factor` in the mean: questions weigh alike, and so does each further level within one."""
    cells = own.groupby(levels)
    per_question = cells.ngroup().groupby(own.question_id).transform("nunique")
    return own.assign(factor=1 / (cells.row.transform("size") * per_question * own.question_id.nunique()))


def _moved(figure: Estimate, to: Callable[[float], float]) -> Estimate:
    moved: dict[str, Any] = {
        name: to(x) for name in ("value", "low", "high") if (x := getattr(figure, name)) is not None
    }
    return replace(figure, **moved)


def _inside(figure: Estimate, ends: tuple[float, float]) -> Estimate:
    """A figure beyond the scale's end moves back with its whole interval, which is then cut off there."""

    def clipped(x: float) -> float:
        return min(max(x, ends[0]), ends[1])

    beyond = 0 if figure.value is None else figure.value - clipped(figure.value)
    return _moved(figure, lambda x: clipped(x - beyond))


def _apart(a: Estimate, b: Estimate) -> Estimate:
    """People seldom label both agents on one question, so their two means are taken as independent."""
    if a.value is None or b.value is None:
        return a if a.value is None else b
    low, high = difference(a, b) or (None, None)
    method, questions = "two weighted means", max(a.questions, b.questions)
    return Estimate(a.value - b.value, low, high, a.n + b.n, a.reason or b.reason, questions, method)


def _three(judges: Estimate, people: Estimate, corrected: Corrected) -> list[Row]:
    labels = corrected.estimate.n
    saved = None if corrected.worth is None else corrected.worth - labels
    return [
        ({"way": JUDGES, "p": getattr(judges, "p", None)}, judges),
        ({"way": PEOPLE, "labels": people.n, "p": getattr(people, "p", None)}, people),
        ({"way": CORRECTED, "labels": labels, "saved": saved, "p": corrected.p}, corrected.estimate),
    ]
