"""One judge against a sample's labels: at the planned looks, and draw by draw."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from juryroom.defaults import LEAST_SHARE
from juryroom.domain.estimate import Estimate
from juryroom.errors import counted
from juryroom.features.calibration.report import JudgeReport
from juryroom.features.labels.sample import IMPORTED, SPOT_CHECK, VALIDATION, Design, Sample
from juryroom.features.labels.weighted import against, or_opposed, with_people
from juryroom.features.ratings.table import either_order
from juryroom.stats import looks
from juryroom.stats.arrays import Floats, Mask
from juryroom.stats.comparison import unpaired_difference
from juryroom.stats.looks import LOOKS, NOT_TRUSTED, TRUSTED, UNDECIDED

# A look passes without a verdict if fewer labels than this count for the judge.
_FEWEST = 30
_MOST_SEEN = 0.5


class DrawKappa(NamedTuple):
    """A judge's kappa on one draw. `drift` is None for the first, and until enough of a later one is labelled."""

    draw: int
    purpose: str
    labels: int
    waiting: int
    drift: bool | None
    kappa: Estimate


@dataclass(frozen=True)
class JudgeTest:
    """The judge in one column of the sample's table. `tuned` marks the items that may not test it.

    Its kappa rests on the verdicts that it gave. Its status takes each one that it failed to give as a disagreement.
    An `imported` judge's file need not say where it failed, so the `blank` items can be taken as such failures too.
    """

    sample: Sample
    column: int
    tuned: Mask
    threshold: float
    imported: bool = False
    blank: Mask | bool = False

    @cached_property
    def _verdicts(self) -> Floats:
        """Items by orders shown."""
        return self.sample.table.orders[:, self.column]

    @cached_property
    def _rated(self) -> Mask:
        return np.asarray(~np.isnan(self._verdicts).all(axis=1))

    @cached_property
    def _missing(self) -> Mask:
        """The items that it was given, and on which it has no verdict in some order."""
        given = self.sample.table.asked[:, self.column] | self.blank
        return np.asarray(given & np.isnan(self._verdicts).any(axis=1))

    @cached_property
    def _asked(self) -> Mask:
        """The current items that it was given."""
        return np.asarray(self.sample.table.asked[:, self.column] & ~self.sample.stale)

    @cached_property
    def _own_picks(self) -> pd.DataFrame:
        """The picks of the draws whose items it was given."""
        picks = self.sample.picks
        given = np.isin(picks.draw, self.sample.places.draw.to_numpy()[self._asked])
        return picks if given.all() else picks[given]

    @cached_property
    def _picks(self) -> pd.DataFrame:
        """A spot-check stays apart from the gate until an item of a later sample is labelled."""
        if self._own_picks.empty:
            return self._own_picks
        answered = self._own_picks[self._own_picks.answered]
        draw, purpose = answered.draw.to_numpy(), answered.purpose.to_numpy()
        followed = np.logical_or.accumulate(purpose[::-1] == VALIDATION)[::-1]
        picks = answered[np.isin(draw, draw[followed | (purpose != SPOT_CHECK)])]
        imported = picks.index[picks.purpose == IMPORTED]
        if len(imported) and self._own_picks.waiting.loc[: imported[-1]].any():
            # Imported labels go first. Otherwise each label on an earlier pick would shift them, and add a look.
            return picks.sort_values("purpose", key=lambda purposes: purposes != IMPORTED, kind="stable")
        return picks

    @cached_property
    def _in_spot_checks(self) -> int:
        """The labels of spot-checks that have not joined the gate."""
        return int(self._own_picks.answered.sum()) - len(self._picks)

    @cached_property
    def _in_draws(self) -> Mask:
        return self.sample.in_draws_of(self._picks) & ~self.sample.stale

    @cached_property
    def _within(self) -> Mask:
        return self.sample.domain(self.column, self._rated | self._missing) & ~self.tuned

    def _design(self, picks: pd.DataFrame, also: Mask | bool = False) -> Design:
        return self.sample.design(picks, self._within, (self.sample.labelled | also) & (self._rated | self._missing))

    @cached_property
    def _whole(self) -> Design:
        return self._design(self._picks)

    def _kappa(self, design: Design, confidence: float = 0.95) -> Estimate:
        """With each missing verdict as a disagreement."""
        return with_people(self.sample, design, self._verdicts, confidence)

    def _as_given(self, picks: pd.DataFrame) -> Estimate:
        """With the missing verdicts left out."""
        within = self._within & (self._rated | ~self._missing)
        design = self.sample.design(picks, within, self.sample.labelled & self._rated)
        return with_people(self.sample, design, either_order(self._verdicts))

    @cached_property
    def _at_worst(self) -> Estimate:
        return self._kappa(self._whole)

    @cached_property
    def _has_missing(self) -> bool:
        return bool((self._missing & self._whole.used).any())

    @cached_property
    def now(self) -> Estimate:
        found = self._as_given(self._picks) if self._missing.any() else self._at_worst
        items = int((~self.sample.stale).sum())
        if found.value is not None and (rated := int((self._rated & ~self.sample.stale).sum())) < LEAST_SHARE * items:
            return replace(found, warning=found.warning or f"it has a verdict on only {rated:,} of the {items:,} items")
        return found

    @cached_property
    def _if_skips_disagree(self) -> tuple[int, Estimate | None]:
        """How many skipped items count, and kappa if each had got the verdict furthest from the judge's."""
        if not self.sample.skipped.any():
            return 0, None
        design = self._design(self._picks, self.sample.skipped)
        if not len(skipped := np.flatnonzero(design.used & self.sample.skipped)):
            return 0, None
        said = either_order(self._verdicts[skipped]).mean(axis=1)
        opposed = or_opposed(self.sample, np.full(len(skipped), np.nan), said)
        rows, verdicts, shares = self.sample.verdicts
        rows, verdicts = np.append(rows, skipped), np.append(verdicts, opposed)
        shares = np.append(shares, np.ones(len(skipped)))
        return len(skipped), against(self.sample, design, self._verdicts, rows, verdicts, shares, 0.95)

    def _decisive_blanks(self) -> int:
        """How many items its file lacks, of the agents that it rated. 0 if it stays trusted with those as errors."""
        blank = self._in_draws & ~self._asked & ~self.tuned
        if not self.imported or not blank.any():
            return 0
        for side in (self.sample.table.items.agent, self.sample.table.items.other_agent):
            blank &= side.isin(side[self._asked].unique()).to_numpy()
        sunk = (blank & self.sample.labelled).any() and replace(self, blank=blank)._decision()[0] != TRUSTED
        return int(blank.sum()) if sunk else 0

    @cached_property
    def _left(self) -> int:
        """The labels that could still be asked for. Identical answers take one between them."""
        sample = self.sample
        waiting = self._within & ~(sample.labelled | sample.skipped | sample.stale | sample.copy_picked)
        return int(np.count_nonzero(np.bincount(sample.groups[waiting])))

    @cached_property
    def _looks(self) -> list[tuple[int, float]]:
        """Those reached, with their intervals' levels. An imported sample is one look, and so is the last item."""
        graded, labels = self.sample.table.criterion.scale.graded, len(self._picks)
        places = np.flatnonzero(self._picks.purpose == IMPORTED)
        imported = int(places[-1]) + 1 if len(places) >= LOOKS[0] else 0
        sizes = [look for look in looks.planned(labels) if imported < look <= labels]
        if not self._left and self._at_worst.n >= LOOKS[0] and labels not in (imported, *sizes):
            sizes.append(labels)
        first = [(imported, looks.confidence(graded=graded))] if imported else []
        return first + [(look, looks.confidence(look, graded=graded)) for look in sizes]

    def _at(self, look: int, confidence: float) -> tuple[str, Estimate]:
        design = self._whole if look == len(self._picks) else self._design(self._picks[:look])
        found = self._at_worst if (look, confidence) == (len(self._picks), 0.95) else self._kappa(design, confidence)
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
        labels, now = len(self._picks), self._at_worst
        # The next draw brings the spot-checks' labels with it.
        joining = self._in_spot_checks if self._left else 0
        most = labels + joining + self._left
        ahead = sorted({min(look, most) for look in looks.planned(labels) if look > labels} - {labels})
        if (given := int(self._asked.sum())) < (items := int(self._in_draws.sum())) / 2:
            return None, f"It was given only {given:,} of the {items:,} items. Run it on the rest."
        if now.n + joining + self._left < LOOKS[0]:
            return None, f"A verdict takes {LOOKS[0]} labels, and it has too few items for that. Add questions."
        if not ahead:
            return None, "Every item is labelled. More questions would narrow the interval."
        if now.low is None or now.n < _FEWEST:
            more = max(ahead[0] - labels - joining, 1)
            return more, f"The next look comes after {counted(more, 'more label')}."
        look = looks.deciding(now, labels, self.threshold, ahead, graded=self.sample.table.criterion.scale.graded)
        if look is None:
            way_on = "Label more to see if it moves, improve the judge, or rely on the corrected scores."
            return None, f"If kappa stays where it is, even {ahead[-1]:,} labels will not decide. {way_on}"
        more = max(look - labels - joining, 1)
        return more, f"About {counted(more, 'more label')} would decide."

    def _explained(
        self, status: str, confidence: float | None, at_look: Estimate | None
    ) -> tuple[str, int | None, str]:
        """The last look's status, unless something speaks against it; about how many more labels it needs; and why."""
        now, least, worst = self._at_worst, f"{self.threshold:.2f}", self._if_skips_disagree[1]
        more, why, last_look = None, "", ""
        if confidence and at_look and at_look.low is not None and at_look.n >= _FEWEST:
            ends = at_look.interval_text("z.2f")
            last_look = f"At its last look (n = {at_look.n:,}), the {100 * confidence:g}% interval, {ends},"
        if status == TRUSTED and worst and worst.value is not None and worst.value <= self.threshold:
            status, why = UNDECIDED, f"It would fall under {least} if the skipped items were disagreements. Label them."
        elif status == TRUSTED and (self._seen_share or 0) > _MOST_SEEN:
            status, why = UNDECIDED, "Most of its labels were made with the verdicts in view, so they cannot clear it."
        elif status == TRUSTED and (blanks := self._decisive_blanks()):
            lacking = f"Its file has no verdict on {counted(blanks, 'item')} of the agents that it rated"
            status, why = UNDECIDED, f"{lacking}, and those missing verdicts could sink it. Import them."
        elif status != UNDECIDED and now.value is not None and (now.value > self.threshold) != (status == TRUSTED):
            # A status can be lost between looks, since losing one cannot make a judge trusted by luck.
            more, ahead = self._more_labels()
            why = f"It was {status} at its last look, but the labels since point the other way. {ahead}"
            status = UNDECIDED
        elif status != UNDECIDED:
            why = f"{last_look} lay wholly {'below' if status == NOT_TRUSTED else 'above'} {least}."
        else:
            more, why = self._more_labels()
            if now.value is not None:
                rule = "meets" if now.value > self.threshold else "misses"
                why = f"Kappa itself {rule} the customary rule, above {least}. {why}"
            if looks.verdict(now, self.threshold) != UNDECIDED and last_look:
                why = f"{last_look} still held {least}. {why}"
        if self._has_missing and now.value is not None:
            counting = f"With its missing verdicts as disagreements, kappa is {now.value:z.2f}."
            sunk = status != TRUSTED and looks.verdict(now, self.threshold) != TRUSTED
            sunk = sunk and looks.verdict(self.now, self.threshold) == TRUSTED
            why = f"Its missing verdicts could sink it. {counting} {why}" if sunk else f"{counting} {why}"
        return status, more, why

    @cached_property
    def _seen_share(self) -> float | None:
        weights = self._whole.weights
        return None if self._at_worst.value is None else float(weights[self.sample.seen].sum() / weights.sum())

    def report(self, people: Estimate) -> JudgeReport:
        """`people` is their agreement with each other."""
        sample, asked = self.sample, self._asked
        status, look, confidence, at_look = self._decision()
        status, more, why = self._explained(status, confidence, at_look)
        sampled = sample.in_draws_of(sample.answered) & ~sample.out_of_reach
        checks = [own.drift for own in self.by_draw if own.drift is not None] if len(sample.draws) > 1 else []
        return JudgeReport(
            **vars(self.now.plain()),
            judge=sample.table.raters.name[self.column],
            criterion=sample.table.criterion.name,
            status=status,
            threshold=self.threshold,
            why=why,
            labels=len(self._picks),
            more_labels=more,
            look=look,
            confidence=confidence,
            at_look=at_look,
            people=people,
            seen_share=self._seen_share,
            skipped=self._if_skips_disagree[0],
            if_skips_disagree=self._if_skips_disagree[1],
            no_verdict=int((asked & self._missing).sum()),
            held_back=int((self._in_draws & sample.labelled & asked & self.tuned).sum()),
            stale=int((self._whole.used & sample.stale).sum()),
            uncovered=0 if self._at_worst.value is None and self.now.value is None else int((asked & ~sampled).sum()),
            drift=bool(checks) and checks[-1],
            spot_checked=self._in_spot_checks,
        )

    @cached_property
    def by_draw(self) -> list[DrawKappa]:
        """It has drifted if a later draw's kappa is clearly below the first's, with missing verdicts as errors."""
        rows, first = [], None
        for draw in sorted(set(self._own_picks.draw)):
            picks = self._own_picks[self._own_picks.draw == draw]
            answered, waiting = picks[picks.answered], int(picks.waiting.sum())
            worst = self._kappa(self._design(answered))
            found = self._as_given(answered) if self._missing.any() else worst
            gap = unpaired_difference(worst, first) if first and (not waiting or len(answered) >= _FEWEST) else None
            first = first or (None if worst.low is None else worst)
            drift = None if gap is None or gap.high is None else gap.high < 0
            rows.append(DrawKappa(draw, picks.purpose.iloc[0], len(answered), waiting, drift, found))
        return rows
