"""The judge and its candidate on the same labels."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from juryroom.defaults import LEAST_SHARE
from juryroom.domain.estimate import Estimate
from juryroom.errors import counted
from juryroom.features.improving.material import value_of
from juryroom.features.labels.sample import Design, Sample
from juryroom.features.labels.weighted import or_opposed, with_people
from juryroom.features.ratings.bins import binned
from juryroom.features.ratings.table import either_order
from juryroom.models.judges.shown import Shown
from juryroom.stats import categories
from juryroom.stats.arrays import Floats, Mask
from juryroom.stats.kappa import kappa_gain
from juryroom.store.improvements import Verdict

BETTER, NO_BETTER, WORSE, UNTESTED = "better", "no better", "worse", "untested"
_FIGURES = ("before", "after", "gain")
_NO_LABELS = "People have labelled no random sample of the held-out questions. Label 50, then test it."

_ONLY_PICKED = (
    "None of them was labelled at random, so there is no kappa. Rulings are mostly on the old version's mistakes, "
    "which favours any new one. Label 50 for a fair comparison."
)

_LONGEST_KEPT = 500


@dataclass(frozen=True)
class Compared:
    """The judge is the sample's rater in `column`. `test` has the random labels, and `shown` each item's texts."""

    sample: Sample
    column: int
    test: Design
    shown: Mapping[str, Shown]


def compare_with_picked(compared: Compared, calls: Sequence[Verdict]) -> dict[str, object]:
    """As `compare`, but any item that is shown can be fixed or broken, also by gaining or losing its verdict."""
    table, (given, reasons) = compared.sample.table, _verdicts(compared, calls)
    found = compare(compared, calls) | ({} if compared.test.used.any() else {"why": _ONLY_PICKED})
    shown = table.items["item"].isin(list(compared.shown)).to_numpy()
    before = either_order(table.orders[:, compared.column])
    return found | _changes(compared, shown, before, either_order(given), reasons)


def warnings(*figures: Estimate | None) -> list[str]:
    """As sentences."""
    found = dict.fromkeys(figure.warning for figure in figures if figure and figure.warning)
    return [f"{one[0].upper()}{one[1:].removesuffix('.')}." for one in found]


def compare(compared: Compared, calls: Sequence[Verdict]) -> dict[str, object]:
    """The fields of an `Improvement` that the test fills in."""
    sample, test = compared.sample, compared.test
    if not test.used.any():
        return {"result": UNTESTED, "why": _NO_LABELS, **dict.fromkeys(_FIGURES), "fixed": [], "broken": []}
    before, (given, reasons) = either_order(sample.table.orders[:, compared.column]), _verdicts(compared, calls)
    after = either_order(given)
    missing = [int(np.isnan(verdicts[test.used, 0]).sum()) for verdicts in (before, after)]
    rated = replace(test, used=test.used & ~np.isnan(before[:, 0]))
    both = replace(test, used=rated.used & ~np.isnan(after[:, 0]))
    old, new = (with_people(sample, both, verdicts) for verdicts in (before, after))
    gain = Estimate(None, None, None, old.n, old.reason or new.reason)
    if not both.used.any():
        old = new = gain = Estimate(None, None, None, 0, "no item has a verdict from both versions")
    elif old.value is not None and new.value is not None:
        gain = replace(_gain(compared, both, before, after), n=old.n)
    result, why = _result(gain, missing[1] - missing[0] > (1 - LEAST_SHARE) * test.used.sum())
    if result == BETTER and np.isnan(given[rated.used]).any():
        worst = _gain(compared, rated, before, given)
        if worst.low is None or worst.low <= 0:
            result, why = NO_BETTER, "Its kappa is higher, but not clearly so if its missing verdicts were wrong."
    if left_out := int(test.used.sum() - both.used.sum()):
        why += (
            f" Left out of both figures: {counted(left_out, 'item')}. The old version gave no verdict on "
            f"{missing[0]:,}, and the new one on {missing[1]:,}."
        )
    figures = dict(zip(_FIGURES, map(asdict, (old, new, gain)), strict=True))
    return {"result": result, "why": why, **figures, **_changes(compared, both.used, before, after, reasons)}


def _result(gain: Estimate, fewer_verdicts: bool) -> tuple[str, str]:
    if gain.low is None or gain.high is None:
        return UNTESTED, f"The change in kappa is undefined: {gain.reason}."
    if gain.high < 0:
        return WORSE, "The whole interval of the change in kappa lies below 0."
    if gain.low <= 0:
        return NO_BETTER, "The interval of the change in kappa holds 0, so these labels show no clear gain."
    if fewer_verdicts:
        return NO_BETTER, "Its kappa is higher, but it gave far fewer verdicts, and those may be the easy ones."
    return BETTER, "The whole interval of the change in kappa lies above 0."


def _verdicts(compared: Compared, calls: Sequence[Verdict]) -> tuple[Floats, dict[str, str]]:
    """The table's items by the orders shown, and each item's reason."""
    table = compared.sample.table
    scale = table.criterion.scale
    given: dict[str, dict[str, Verdict]] = {}
    for call in calls:
        given.setdefault(call["item"], {})[call["order"]] = call
    numbers: list[dict[str, float]] = [{} for _ in range(table.orders.shape[2])]
    for item, orders in given.items():
        for order, call in orders.items():
            if call["value"] is not None:
                numbers[order == "BA"][item] = scale.number(call["value"])
    reasons = {item: orders[min(orders)]["text"] for item, orders in given.items()}
    return np.column_stack([table.items["item"].map(own).to_numpy(dtype=float) for own in numbers]), reasons


def _gain(compared: Compared, design: Design, before: Floats, after: Floats) -> Estimate:
    """A verdict that is missing `after` counts as a disagreement."""
    sample = compared.sample
    rows, verdicts, shares = sample.verdicts
    used = design.used[rows]
    rows, verdicts, shares = rows[used], verdicts[used], shares[used]
    before, after = before[rows], or_opposed(sample, after[rows], verdicts[:, None])
    split = (before[:, 0] != before[:, -1]) | (after[:, 0] != after[:, -1])
    place = np.append(np.arange(len(rows)), np.flatnonzero(split))
    each = verdicts[place], *(np.append(orders[:, 0], orders[split, -1]) for orders in (before, after))
    truth, old, new = (binned(numbers, sample.steps) for numbers in each)
    graded = sample.table.criterion.scale.graded
    return kappa_gain(
        truth.places,
        old.places,
        new.places,
        distance=categories.distances(len(truth.labels), "quadratic" if graded else "none"),
        stands_for=(design.weights[rows] * shares / (1 + split))[place],
        questions=sample.table.units[rows[place]],
    )


def _changes(
    compared: Compared, used: Mask, before: Floats, after: Floats, reasons: Mapping[str, str]
) -> dict[str, list[dict[str, str]]]:
    """An item is fixed if its verdict came nearer to the people's, and broken if it moved away."""
    table = compared.sample.table
    scale, (rows, verdicts, shares) = table.criterion.scale, compared.sample.verdicts

    def error(judged: Floats) -> Floats:
        gaps = np.nan_to_num(np.abs(judged[rows] - verdicts[:, None]), nan=np.ptp(scale.bounds))
        return np.bincount(rows, shares * (gaps if scale.graded else gaps > 0).mean(axis=1), len(judged)).astype(float)

    def named(*numbers: float) -> str:
        if np.isnan(numbers).all():
            return "no verdict"
        return " or ".join(scale.label(value_of(number, scale) or "") for number in dict.fromkeys(numbers))

    def change(row: np.intp) -> dict[str, str]:
        item = table.items["item"][row]
        verdict_names = {
            "people": named(*verdicts[rows == row]),
            "before": named(*before[row]),
            "after": named(*after[row]),
        }
        shown = compared.shown[item]
        asked = " ".join(
            filter(None, [shown.point and f"Point: {shown.point} ·", shown.question.text or shown.question.key])
        )
        texts = (
            {"question": asked, "answer": " vs ".join(shown.final_texts)} | verdict_names | {"reason": reasons[item]}
        )
        return {"item": item} | {name: text[:_LONGEST_KEPT] for name, text in texts.items()}

    moved = np.where(used, error(after) - error(before), 0).round(9)
    return {"fixed": [*map(change, np.flatnonzero(moved < 0))], "broken": [*map(change, np.flatnonzero(moved > 0))]}
