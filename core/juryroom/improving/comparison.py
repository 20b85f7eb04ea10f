"""The judge and its candidate on the same held-out labels."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from juryroom.analysis.bins import binned
from juryroom.analysis.sample import Design, Floats
from juryroom.analysis.scores import LEAST_SHARE
from juryroom.analysis.weighted import with_people
from juryroom.errors import counted
from juryroom.improving.material import Material, value_of
from juryroom.stats import Estimate, categories
from juryroom.stats.gain import kappa_gain

BETTER, NO_BETTER, WORSE, UNTESTED = "better", "no better", "worse", "untested"
FIGURES = ("before", "after", "gain")
NO_LABELS = "People have labelled no random sample of the held-out questions. Label 50, then test it."

_LONGEST_KEPT = 500

Call = Mapping[str, Any]


def compare(material: Material, calls: Sequence[Call]) -> dict[str, Any]:
    """The fields of an `Improvement` that the test fills in."""
    sample, test = material.sample, material.test
    if not test.used.any():
        return {"result": UNTESTED, "why": NO_LABELS, **dict.fromkeys(FIGURES), "fixed": [], "broken": []}
    before, (after, reasons) = sample.panel.numbers[:, material.column], _verdicts(material, calls)
    silent = [int(np.isnan(verdicts[test.used]).sum()) for verdicts in (before, after)]
    both = replace(test, used=test.used & ~np.isnan(before) & ~np.isnan(after))
    old, new = (with_people(sample, both, verdicts) for verdicts in (before, after))
    gain = Estimate(None, None, None, old.n, old.reason or new.reason)
    if not both.used.any():
        old = new = gain = Estimate(None, None, None, 0, "no held-out item has a verdict from both versions")
    elif old.value is not None and new.value is not None:
        gain = replace(_gain(material, both, before, after), n=old.n)
    result, why = _result(gain, silent[1] - silent[0] > (1 - LEAST_SHARE) * test.used.sum())
    if left_out := int(test.used.sum() - both.used.sum()):
        why += (
            f" Left out of both figures: {counted(left_out, 'item')}. The old version gave no verdict on "
            f"{silent[0]:,}, and the new one on {silent[1]:,}."
        )
    figures = dict(zip(FIGURES, map(asdict, (old, new, gain)), strict=True))
    return {"result": result, "why": why, **figures, **_changes(material, both, before, after, reasons)}


def _result(gain: Estimate, more_silent: bool) -> tuple[str, str]:
    if gain.low is None or gain.high is None:
        return UNTESTED, f"The change in kappa is undefined: {gain.reason}."
    if gain.high < 0:
        return WORSE, "The whole interval of the change in kappa lies below 0."
    if gain.low <= 0:
        return NO_BETTER, "The interval of the change in kappa holds 0, so these labels show no clear gain."
    if more_silent:
        return NO_BETTER, "Its kappa is higher, but it gave far fewer verdicts, and those may be the easy ones."
    return BETTER, "The whole interval of the change in kappa lies above 0."


def _verdicts(material: Material, calls: Sequence[Call]) -> tuple[Floats, dict[str, str]]:
    """As in a run, a pair has a verdict only if both orders gave the same one."""
    panel = material.sample.panel
    scale, numbers = panel.criterion.scale, {}
    given: dict[str, dict[str, Call]] = {}
    for call in calls:
        given.setdefault(call["item"], {})[call["order"]] = call
    for item, orders in given.items():
        value, *others = {call["value"] for call in orders.values()}
        if value is not None and not others and len(orders) == 1 + (scale.kind == "pairwise"):
            numbers[item] = scale.number(value)
    reasons = {item: orders[min(orders)]["text"] for item, orders in given.items()}
    return panel.items["item"].map(numbers).to_numpy(dtype=float), reasons


def _gain(material: Material, design: Design, before: Floats, after: Floats) -> Estimate:
    panel = material.sample.panel
    scale = panel.criterion.scale
    rows, verdicts, shares = material.sample.verdicts
    used = design.used[rows]
    rows, verdicts, shares = rows[used], verdicts[used], shares[used]
    truth, old, new = (binned(numbers, material.sample.steps) for numbers in (verdicts, before[rows], after[rows]))
    return kappa_gain(
        truth.places,
        old.places,
        new.places,
        distance=categories.distances(len(truth.labels), "quadratic" if scale.graded else "none"),
        stands_for=design.weights[rows] * shares,
        questions=pd.factorize(panel.items.question_id)[0][rows],
    )


def _changes(
    material: Material, design: Design, before: Floats, after: Floats, reasons: Mapping[str, str]
) -> dict[str, list[dict[str, str]]]:
    """An item is fixed if its verdict came nearer to the people's, and broken if it moved away."""
    panel = material.sample.panel
    scale, (rows, verdicts, shares) = panel.criterion.scale, material.sample.verdicts

    def error(judged: Floats) -> Floats:
        gaps = np.abs(judged[rows] - verdicts)
        return np.bincount(rows, shares * (gaps if scale.graded else gaps > 0), len(judged)).astype(float)

    def named(*numbers: float) -> str:
        return " or ".join(scale.label(value_of(number, scale) or "") for number in dict.fromkeys(numbers))

    def change(row: np.intp) -> dict[str, str]:
        item = panel.items["item"][row]
        said = {"people": named(*verdicts[rows == row]), "before": named(before[row]), "after": named(after[row])}
        shown = {"question": material.questions[row].text, "answer": " vs ".join(material.texts[item])}
        texts = {name: text[:_LONGEST_KEPT] for name, text in (shown | said | {"reason": reasons[item]}).items()}
        return {"item": item, **texts}

    moved = np.where(design.used, error(after) - error(before), 0).round(9)
    return {"fixed": [*map(change, np.flatnonzero(moved < 0))], "broken": [*map(change, np.flatnonzero(moved > 0))]}
