"""One judge against a sample's labels: at the planned looks, and draw by draw."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from juryroom.defaults import LEAST_SHARE
from juryroom.domain.estimate import Estimate
from juryroom.errors import counted
from juryroom.features.labels.sample import IMPORTED, SPOT_CHECK, VALIDATION, Design, Floats, Mask, Sample
from juryroom.features.labels.weighted import against, or_opposed, with_people
from juryroom.features.ratings.table import either_order
from juryroom.stats import looks
from juryroom.stats.looks import LOOKS, NOT_TRUSTED, TRUSTED, UNDECIDED
from juryroom.stats.stratified import difference

# A look passes without a verdict if fewer labels than this count for the judge.
_FEWEST = 30
_MOST_SEEN = 0.5


@dataclass(frozen=True)
class JudgeTest:
    """The judge in one column of the sample's panel. `spent` marks the items that may not test it.

    Its kappa rests on the verdicts that it gave. Its status takes each one that it failed to give as a disagreement.
    An `imported` judge's file need not say where it failed, so the `blank` items can be taken as such failures too.
    """

    sample: Sample
    column: int
    spent: Mask
    threshold: float
    imported: bool = False
    blank: Mask | bool = False

    @cached_property
    def _verdicts(self) -> Floats:
        """Items by orders shown."""
        return self.sample.panel.orders[:, self.column]

    @cached_property
    def _rated(self) -> Mask:
        return np.asarray(~np.isnan(self._verdicts).all(axis=1))

    @cached_property
    def _silent(self) -> Mask:
        """The items that it was given, and on which some order has no verdict."""
        given = self.sample.panel.asked[:, self.column] | self.blank
        return np.asarray(given & np.isnan(self._verdicts).any(axis=1))

    @cached_property
    def _asked(self) -> Mask:
        """The current items that it was given."""
        return np.asarray(self.sample.panel.asked[:, self.column] & ~self.sample.stale)

    @cached_property
    def _own(self) -> pd.DataFrame:
        """The picks of the draws whose items it was given."""
        held = self.sample.places.draw[self._asked].unique()
        return self.sample.picks[self.sample.picks.draw.isin(held)]

    @cached_property
    def _picks(self) -> pd.DataFrame:
        """A spot-check stays apart from the gate until an item of a later sample is labelled."""
        answered = self._own[self._own.answered]
        followed = (answered.purpose == VALIDATION)[::-1].cummax()[::-1].astype(bool)
        picks = answered[answered.draw.isin(answered.draw[followed | (answered.purpose != SPOT_CHECK)].unique())]
        imported = picks.index[picks.purpose == IMPORTED]
        if len(imported) and self._own.waiting.loc[: imported[-1]].any():
            # Each label on an earlier pick would otherwise move the imported sample's look, and be a look itself.
            return picks.sort_values("purpose", key=lambda purposes: purposes != IMPORTED, kind="stable")
        return picks

    @cached_property
    def _apart(self) -> int:
        """The labels of spot-checks that have not joined the gate."""
        return int(self._own.answered.sum()) - len(self._picks)

    @cached_property
    def _in_draws(self) -> Mask:
        return np.asarray(self.sample.places.draw.isin(self._picks.draw.unique()) & ~self.sample.stale)

    @cached_property
    def _within(self) -> Mask:
        return self.sample.domain(self.column, self._rated | self._silent) & ~self.spent

    def _design(self, picks: pd.DataFrame, also: Mask | bool = False) -> Design:
        return self.sample.design(picks, self._within, (self.sample.labelled | also) & (self._rated | self._silent))

    @cached_property
    def _whole(self) -> Design:
        return self._design(self._picks)

    def _kappa(self, design: Design, confidence: float = 0.95) -> Estimate:
        """With each missing verdict as a disagreement."""
        return with_people(self.sample, design, self._verdicts, confidence)

    def _as_given(self, picks: pd.DataFrame) -> Estimate:
        """With the missing verdicts left out."""
        design = self.sample.design(
            picks, self._within & (self._rated | ~self._silent), self.sample.labelled & self._rated
        )
        return with_people(self.sample, design, either_order(self._verdicts))

    @cached_property
    def _at_worst(self) -> Estimate:
        return self._kappa(self._whole)

    @cached_property
    def _dodged(self) -> bool:
        return bool((self._silent & self._whole.used).any())

    @cached_property
    def now(self) -> Estimate:
        found = self._as_given(self._picks) if self._silent.any() else self._at_worst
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

    def _sinking_blanks(self) -> int:
        """The items of agents that it rated on which its file has nothing, if they could cost it its trust."""
        blank = self._in_draws & ~self._asked & ~self.spent
        if not self.imported or not blank.any():
            return 0
        for side in (self.sample.panel.items.agent, self.sample.panel.items.other_agent):
            blank &= side.isin(side[self._asked].unique()).to_numpy()
        sunk = (blank & self.sample.labelled).any() and replace(self, blank=blank)._decision()[0] != TRUSTED
        return int(blank.sum()) if sunk else 0

    @cached_property
    def _left(self) -> int:
        """The labels that could still be asked for. Identical answers take one between them."""
        sample = self.sample
        waiting = self._within & ~(sample.labelled | sample.skipped | sample.stale | sample.spoken_for)
        return int(np.count_nonzero(np.bincount(sample.groups[waiting])))

    @cached_property
    def _looks(self) -> list[tuple[int, float]]:
        """Those reached, with their intervals' levels. An imported sample is one look, and so is the last item."""
        graded, labels = self.sample.panel.criterion.scale.graded, len(self._picks)
        places = np.flatnonzero(self._picks.purpose == IMPORTED)
        imported = int(places[-1]) + 1 if len(places) >= LOOKS[0] else 0
        sizes = [look for look in looks.planned(labels) if imported < look <= labels]
        if not self._left and self._at_worst.n >= LOOKS[0] and labels not in (imported, *sizes):
            sizes.append(labels)
        first = [(imported, looks.confidence(graded=graded))] if imported else []
        return first + [(look, looks.confidence(look, graded=graded)) for look in sizes]

    def _at(self, look: int, confidence: float) -> tuple[str, Estimate]:
        if (look, confidence) == (len(self._picks), 0.95):
            found = self._at_worst
        else:
            found = self._kappa(
                self._whole if look == len(self._picks) else self._design(self._picks[:look]), confidence
            )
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
        joining = self._apart if self._left else 0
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
        look = looks.deciding(now, labels, self.threshold, ahead, graded=self.sample.panel.criterion.scale.graded)
        if look is None:
            way_on = "Label more to see if it moves, improve the judge, or rely on the corrected scores."
            return None, f"If kappa stays where it is, even {ahead[-1]:,} labels will not decide. {way_on}"
        more = max(look - labels - joining, 1)
        return more, f"About {counted(more, 'more label')} would decide."

    def report(self) -> dict[str, Any]:
        status, look, confidence, at_look = self._decision()
        sample, design, now, least = self.sample, self._whole, self._at_worst, f"{self.threshold:.2f}"
        skips, worst = self._if_skips_disagree
        seen = None if now.value is None else float(design.weights[sample.seen].sum() / design.weights.sum())
        more, why, last_look = None, "", ""
        if confidence and at_look and at_look.low is not None and at_look.n >= _FEWEST:
            ends = f"{at_look.low:z.2f} to {at_look.high:z.2f}"
            last_look = f"At its last look (n = {at_look.n:,}), the {100 * confidence:g}% interval, {ends},"
        if status == TRUSTED and worst and worst.value is not None and worst.value <= self.threshold:
            status, why = UNDECIDED, f"It would fall under {least} if the skipped items were disagreements. Label them."
        elif status == TRUSTED and (seen or 0) > _MOST_SEEN:
            status, why = UNDECIDED, "Most of its labels were made with the verdicts in view, so they cannot clear it."
        elif status == TRUSTED and (blanks := self._sinking_blanks()):
            lacking = f"Its file has no verdict on {counted(blanks, 'item')} of the agents that it rated"
            status, why = UNDECIDED, f"{lacking}, and those missing verdicts could sink it. Import them."
        elif status != UNDECIDED and now.value is not None and (now.value > self.threshold) != (status == TRUSTED):
            # Taking a verdict back passes nobody by luck, so it need not wait for a look.
            more, ahead = self._more_labels()
            status, why = (
                UNDECIDED,
                f"It was {status} at its last look, but the labels since point the other way. {ahead}",
            )
        elif status != UNDECIDED:
            why = f"{last_look} lay wholly {'below' if status == NOT_TRUSTED else 'above'} {least}."
        else:
            more, why = self._more_labels()
            if now.value is not None:
                rule = "meets" if now.value > self.threshold else "misses"
                why = f"Kappa itself {rule} the customary rule, above {least}. {why}"
            if looks.verdict(now, self.threshold) != UNDECIDED and last_look:
                why = f"{last_look} still held {least}. {why}"
        if self._dodged and now.value is not None:
            counting = f"With its missing verdicts as disagreements, kappa is {now.value:z.2f}."
            sunk = status != TRUSTED and looks.verdict(now, self.threshold) != TRUSTED
            sunk = sunk and looks.verdict(self.now, self.threshold) == TRUSTED
            why = f"Its missing verdicts could sink it. {counting} {why}" if sunk else f"{counting} {why}"
        asked = self._asked
        sampled = sample.places.draw.isin(sample.answered.draw.unique()).to_numpy() & ~sample.out_of_reach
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
            "skipped": skips,
            "if_skips_disagree": worst,
            "no_verdict": int((asked & self._silent).sum()),
            "held_back": int((self._in_draws & sample.labelled & asked & self.spent).sum()),
            "stale": int((design.used & sample.stale).sum()),
            "uncovered": 0 if now.value is None and self.now.value is None else int((asked & ~sampled).sum()),
            "drift": bool(checks) and checks[-1],
            "spot_checked": self._apart,
        }

    @property
    def _names(self) -> dict[str, Any]:
        panel = self.sample.panel
        return {"judge": panel.raters.name[self.column], "criterion": panel.criterion.name, "threshold": self.threshold}

    @cached_property
    def by_draw(self) -> list[tuple[dict[str, Any], Estimate]]:
        """Its kappa on each draw. Once a later one is labelled, it has drifted if that is clearly below the first.

        For drift, a missing verdict is a disagreement.
        """
        rows: list[tuple[dict[str, Any], Estimate]] = []
        about = self.sample.draws.set_index("number")[["run", "created"]].to_dict("index")
        first = None
        for draw, picks in self._own.groupby("draw"):
            design, waiting = self._design(picks[picks.answered]), int(picks.waiting.sum())
            worst = self._kappa(design)
            found = self._as_given(picks[picks.answered]) if self._silent.any() else worst
            gap = difference(worst, first) if first and (not waiting or picks.answered.sum() >= _FEWEST) else None
            first = first or (None if worst.low is None else worst)
            counts = {"labels": int(picks.answered.sum()), "waiting": waiting, "drift": gap and gap[1] < 0}
            own = {"draw": draw, "purpose": picks.purpose.iloc[0], **about.get(draw, {})}
            rows.append((self._names | own | counts, found))
        return rows
