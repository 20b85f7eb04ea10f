"""Whether each judge agrees with people well enough to be trusted, and whether that has changed since."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from juryroom.analysis import held_out
from juryroom.analysis import sample as samples
from juryroom.analysis.bins import binned
from juryroom.analysis.estimates import estimate_frame
from juryroom.analysis.panel import Scope, only
from juryroom.analysis.sample import IMPORTED, SPOT_CHECK, Design, Floats, Mask, Sample
from juryroom.analysis.scores import LEAST_SHARE
from juryroom.errors import JuryroomError, counted, listed
from juryroom.records import without_repeat
from juryroom.stats import Estimate, looks, stratified_kappa
from juryroom.stats.looks import LOOKS, NOT_TRUSTED, TRUSTED, UNDECIDED
from juryroom.stats.stratified import difference, effective_sizes
from juryroom.store import draws, members, questions
from juryroom.store.database import Database

THRESHOLD = 0.6
NO_SAMPLE = "people have labelled no random sample of its items"

# A look passes without a verdict if fewer labels than this count for the judge.
_FEWEST = 30
_MOST_SEEN = 0.5

_COLUMNS = [
    "judge", "criterion", "status", "threshold", "why", "labels", "more_labels", "look", "confidence", "at_look",
    "people", "seen_share", "skipped", "if_skips_disagree", "no_verdict", "held_back", "drift",
]  # fmt: skip
_CHECK_COLUMNS = ["judge", "criterion", "draw", "run", "created", "purpose", "labels", "waiting", "threshold", "drift"]


def gate(database: Database, set_name: str, criterion: str | None, threshold: float | None) -> pd.DataFrame:
    rows = []
    for tests in _tests(database, set_name, criterion, threshold):
        people = among_people(tests[0].sample) if tests else None
        rows += [(test.report() | {"people": people}, test.now) for test in tests]
    counts = dict.fromkeys(["more_labels", "look"], "Int64") | dict.fromkeys(["confidence", "seen_share"], "Float64")
    return estimate_frame(rows, _COLUMNS).astype(counts)


def spot_checks(database: Database, set_name: str, criterion: str | None) -> pd.DataFrame:
    rows = [row for tests in _tests(database, set_name, criterion, None) for test in tests for row in test.by_draw]
    return estimate_frame(rows, _CHECK_COLUMNS).astype({"run": "Int64", "drift": "boolean"})


def errors(database: Database, scope: Scope, judge: str) -> pd.DataFrame:
    [sample] = samples.load(database, scope.set_name, scope.criterion, single=True)
    own, design = sample.panel.numbers[:, sample.panel.column(judge)], sample.design()
    rows = sample.panel.items[["item", "question_id", "agent"]].assign(
        judge=own, people=sample.scores, weight=design.weights
    )
    gaps = (rows.judge - rows.people).abs()[design.used]
    return rows.loc[gaps[gaps > 1e-9].sort_values(ascending=False, kind="stable").index].reset_index(drop=True)


def remarks(row: Any) -> list[str]:
    """What to know about one row of the gate's table."""
    seen = 0 if pd.isna(row.seen_share) else row.seen_share
    lines = {
        "Its latest spot-check is clearly below its first draw.": row.drift,
        f"Caution: {row.warning}.": pd.notna(row.warning),
        f"{seen:.0%} of the weight is on labels made with the verdicts in view.": seen >= 0.005,
        f"If the {counted(row.skipped, 'skip')} disagreed, kappa would be {row.if_skips_disagree}.": row.skipped,
        f"Left out: {counted(row.no_verdict, 'item')} on which it gave no verdict.": row.no_verdict,
        f"Left out: {counted(row.held_back, 'label')} on questions used as anchors or for tuning.": row.held_back,
    }
    return [line for line, holds in lines.items() if holds]


def set_threshold(database: Database, scope: Scope, kappa: float) -> None:
    _check(kappa)
    with database.write() as tables:
        stored = only(members.criteria(tables, questions.find_set(tables, scope.set_name)), scope)
        draws.set_threshold(tables, stored.id, float(kappa))


def kappa(
    sample: Sample, design: Design, rows: Any, first: Floats, second: Floats, shares: Floats, confidence: float = 0.95
) -> Estimate:
    """Between two verdicts on each of these `rows` of the panel, as far as the design uses them."""
    used, scale = design.used[rows], sample.panel.criterion.scale
    if design.unsampled or not used.any():
        reason = f"not estimable: no label yet where the {listed(design.unsampled)}" if used.any() else NO_SAMPLE
        return Estimate(None, None, None, int(design.used.sum()), reason)
    a, b = binned(first[used], scale), binned(second[used], scale)
    inside, asked = design.strata >= 0, sample.panel.items.question_id.to_numpy()
    found = stratified_kappa(
        a.places,
        b.places,
        strata=design.strata[rows[used]],
        sizes=effective_sizes(design.strata[inside], asked[inside]),
        scale=range(len(a.labels)),
        weights="quadratic" if scale.graded else "none",
        questions=asked[rows[used]],
        shares=shares[used],
        confidence=confidence,
    )
    return (
        replace(found, method=f"{found.method}; scores rounded to {len(a.labels)} steps")
        if a.notes + b.notes
        else found
    )


def with_people(sample: Sample, design: Design, judge: Floats, confidence: float = 0.95) -> Estimate:
    """Kappa between a judge's verdict on each item and the people's."""
    rows, verdicts, shares = sample.verdicts
    return kappa(sample, design, rows, judge[rows], verdicts, shares, confidence)


def among_people(sample: Sample) -> Estimate:
    """Kappa between two people on each item: those who labelled most, since a third is often called in on a dispute."""
    given = sample.labels[:, :-1]
    given = given[:, np.argsort(np.isnan(given).sum(axis=0), kind="stable")]
    twice = (~np.isnan(given)).sum(axis=1) > 1
    rows, design = np.flatnonzero(twice), sample.design(labelled=twice & ~sample.seen)
    if not design.used.any():
        return Estimate(None, None, None, 0, "no drawn item has labels from two people")
    two = np.take_along_axis(given[rows], np.argsort(np.isnan(given[rows]), axis=1, kind="stable")[:, :2], axis=1)
    return kappa(sample, design, rows, two[:, 0], two[:, 1], np.ones(len(rows)))


def _check(threshold: float) -> None:
    if isinstance(threshold, bool) or not isinstance(threshold, Real) or not 0 < float(threshold) < 1:
        raise JuryroomError(f"The threshold is a kappa between 0 and 1, such as 0.6, not {threshold}.")


def _tests(
    database: Database, set_name: str, criterion: str | None, threshold: float | None
) -> Iterator[list["_Test"]]:
    """For each criterion, one for each version of each judge."""
    if threshold is not None:
        _check(threshold)
    for sample in samples.load(database, set_name, criterion):
        with database.read() as tables:
            spent = held_out.spent(tables, questions.find_set(tables, set_name), sample.panel)
            least = float(threshold or draws.threshold(tables, sample.criterion_id) or THRESHOLD)
        raters = sample.panel.raters
        judges = raters.index[raters.kind.isin(["judge", "rule"]) & (raters.name == raters.name.map(without_repeat))]
        yield [_Test(sample, column, spent[:, column], least) for column in judges]


@dataclass(frozen=True)
class _Test:
    """The judge in one column of the sample's panel. `spent` marks the items that may not test it."""

    sample: Sample
    column: int
    spent: Mask
    threshold: float

    @cached_property
    def _verdicts(self) -> Floats:
        return self.sample.panel.numbers[:, self.column]

    @cached_property
    def _own(self) -> pd.DataFrame:
        """The picks of the draws whose items it was given."""
        held = self.sample.places.draw[self.sample.panel.asked[:, self.column]].unique()
        return self.sample.picks[self.sample.picks.draw.isin(held)]

    @cached_property
    def _picks(self) -> pd.DataFrame:
        """A spot-check stays apart from the gate until more labels are drawn from its items."""
        answered = self._own[self._own.answered]
        return answered[answered.draw.isin(answered.draw[answered.purpose != SPOT_CHECK].unique())]

    @cached_property
    def _within(self) -> Mask:
        """Its own items; but a judge that was tried on labelled items alone is tested for all that those stand for."""
        asked, rated = self.sample.panel.asked[:, self.column], ~np.isnan(self._verdicts)
        tried = (self.sample.labelled | self.sample.skipped)[asked].all()
        return np.asarray((rated | (tried & ~asked)) & ~self.spent)

    def _design(self, picks: pd.DataFrame, also: Mask | bool = False) -> Design:
        return self.sample.design(picks, self._within, (self.sample.labelled | also) & ~np.isnan(self._verdicts))

    def _kappa(self, picks: pd.DataFrame, confidence: float = 0.95) -> Estimate:
        return with_people(self.sample, self._design(picks), self._verdicts, confidence)

    @cached_property
    def now(self) -> Estimate:
        found, items = self._kappa(self._picks), len(self._verdicts)
        if found.value is not None and (rated := int((~np.isnan(self._verdicts)).sum())) < LEAST_SHARE * items:
            return replace(found, warning=found.warning or f"it has a verdict on only {rated:,} of the {items:,} items")
        return found

    @cached_property
    def _if_skips_disagree(self) -> Estimate | None:
        """As if each skipped item had got the verdict furthest from the judge's."""
        design = self._design(self._picks, self.sample.skipped)
        if not len(skipped := np.flatnonzero(design.used & self.sample.skipped)):
            return None
        low, high = self.sample.panel.criterion.scale.bounds
        opposed = np.where(self._verdicts[skipped] > (low + high) / 2, low, high)
        rows, verdicts, shares = self.sample.verdicts
        rows, verdicts = np.append(rows, skipped), np.append(verdicts, opposed)
        shares = np.append(shares, np.ones(len(skipped)))
        return kappa(self.sample, design, rows, self._verdicts[rows], verdicts, shares)

    @cached_property
    def _left(self) -> int:
        return int((self._within & ~self.sample.labelled & ~self.sample.skipped).sum())

    @cached_property
    def _looks(self) -> list[tuple[int, float]]:
        """Those reached, with their intervals' levels. An imported sample is one look, and so is the last item."""
        graded, labels = self.sample.panel.criterion.scale.graded, len(self._picks)
        imported = int((self._picks.purpose == IMPORTED).sum())
        sizes = [look for look in LOOKS if imported < look <= labels]
        if not self._left and self.now.n >= LOOKS[0] and labels not in (imported, *sizes):
            sizes.append(labels)
        first = [(imported, looks.confidence(graded=graded))] if imported >= LOOKS[0] else []
        return first + [(look, looks.confidence(look, graded=graded)) for look in sizes]

    def _at(self, look: int, confidence: float) -> tuple[str, Estimate]:
        same = (look, confidence) == (len(self._picks), 0.95)
        found = self.now if same else self._kappa(self._picks[:look], confidence)
        return looks.verdict(found, self.threshold) if found.n >= _FEWEST else UNDECIDED, found

    def _decision(self) -> tuple[str, int | None, float | None, Estimate | None]:
        """The latest look decides. A wider interval there does not undo an earlier verdict that the plain one keeps."""
        if not self._looks:
            return UNDECIDED, None, None, None
        *earlier, (look, confidence) = self._looks
        status, found = self._at(look, confidence)
        if status == UNDECIDED and earlier and confidence > (plain := min(level for _, level in earlier)):
            kept, narrower = self._at(look, plain)
            if kept != UNDECIDED and any(self._at(*before)[0] == kept for before in earlier):
                return kept, look, plain, narrower
        return status, look, confidence, found

    def _more_labels(self) -> tuple[int | None, str]:
        """About how many more would decide, and that in words."""
        labels, now = len(self._picks), self.now
        ahead = sorted({min(look, labels + self._left) for look in LOOKS if look > labels} - {labels})
        if now.n + self._left < LOOKS[0]:
            return None, f"A verdict takes {LOOKS[0]} labels, and it has too few items for that. Add questions."
        if not ahead:
            return None, "No planned look is left. More questions would narrow the interval."
        if now.low is None or now.n < _FEWEST:
            return ahead[0] - labels, f"The next look comes after {counted(ahead[0] - labels, 'more label')}."
        look = looks.deciding(now, labels, self.threshold, ahead, graded=self.sample.panel.criterion.scale.graded)
        if look is None:
            return None, f"It is so near {self.threshold:.2f} that even {ahead[-1]:,} labels may not decide."
        return look - labels, f"About {counted(look - labels, 'more label')} would decide."

    def report(self) -> dict[str, Any]:
        status, look, confidence, at_look = self._decision()
        sample, now, worst, least = self.sample, self.now, self._if_skips_disagree, f"{self.threshold:.2f}"
        design = self._design(self._picks)
        seen = None if now.value is None else float(design.weights[sample.seen].sum() / design.weights.sum())
        more, why, last_look = None, "", ""
        if confidence and at_look and at_look.low is not None and at_look.n >= _FEWEST:
            ends = f"{at_look.low:z.2f} to {at_look.high:z.2f}"
            last_look = f"At its last look (n = {at_look.n:,}), the {100 * confidence:g}% interval, {ends},"
        if status == TRUSTED and worst and worst.value is not None and worst.value <= self.threshold:
            status, why = UNDECIDED, f"It would fall under {least} if the skipped items were disagreements. Label them."
        elif status == TRUSTED and (seen or 0) > _MOST_SEEN:
            status, why = UNDECIDED, "Most of its labels were made with the verdicts in view, so they cannot clear it."
        elif status != UNDECIDED:
            why = f"{last_look} lay wholly {'below' if status == NOT_TRUSTED else 'above'} {least}."
        else:
            more, why = self._more_labels()
            if now.value is not None:
                rule = "meets" if now.value > self.threshold else "misses"
                why = f"Kappa itself {rule} the customary rule, above {least}. {why}"
            if looks.verdict(now, self.threshold) != UNDECIDED and last_look:
                why = f"{last_look} still held {least}. {why}"
        in_draws = sample.places.draw.isin(self._picks.draw.unique()).to_numpy() & sample.labelled
        asked = sample.panel.asked[:, self.column]
        checks = [row["drift"] for row, _ in self.by_draw if row["drift"] is not None] if len(sample.draws) > 1 else []
        return self._names | {
            "status": status,
            "why": why,
            "labels": len(self._picks),
            "more_labels": more,
            "look": look,
            "confidence": confidence,
            "at_look": at_look,
            "seen_share": seen,
            "skipped": 0 if worst is None else worst.n - now.n,
            "if_skips_disagree": worst,
            "no_verdict": int((asked & np.isnan(self._verdicts)).sum()),
            "held_back": int((in_draws & asked & self.spent).sum()),
            "drift": bool(checks) and checks[-1],
        }

    @property
    def _names(self) -> dict[str, Any]:
        panel = self.sample.panel
        return {"judge": panel.raters.name[self.column], "criterion": panel.criterion.name, "threshold": self.threshold}

    @cached_property
    def by_draw(self) -> list[tuple[dict[str, Any], Estimate]]:
        """Its kappa on each draw. Once a later one is all labelled, it has drifted if it is clearly below the first."""
        rows: list[tuple[dict[str, Any], Estimate]] = []
        about = self.sample.draws.set_index("number")[["run", "created"]].to_dict("index")
        for draw, picks in self._own.groupby("draw"):
            found, waiting = self._kappa(picks[picks.answered]), int((~picks.answered & (picks.row >= 0)).sum())
            first = next((before for _, before in rows if before.low is not None), None)
            gap = difference(found, first) if first and not waiting else None
            counts = {"labels": int(picks.answered.sum()), "waiting": waiting, "drift": gap and gap[1] < 0}
            own = {"draw": draw, "purpose": picks.purpose.iloc[0], **about.get(draw, {})}
            rows.append((self._names | own | counts, found))
        return rows
