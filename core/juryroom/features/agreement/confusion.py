"""One rater's verdicts against those that are taken as the truth."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from juryroom.domain.estimate import Estimate
from juryroom.domain.estimates import estimate_frame
from juryroom.domain.scales import Scale, fold
from juryroom.errors import JuryroomError, counted
from juryroom.features.agreement.caveats import caveats, if_picked
from juryroom.features.agreement.measures import Measures, crossed, in_items
from juryroom.features.ratings.bins import Bins, binned
from juryroom.features.ratings.table import NO_ITEMS, RatingTable, either_order
from juryroom.stats import packing
from juryroom.stats.arrays import Floats, Mask
from juryroom.stats.kappa import band

PEOPLE = "people"


@dataclass(frozen=True)
class Confusion:
    """`cells` has a row for each verdict of the `truth` and each of the `rater`, with the `count` and ids of its items.

    `errors` has each kind of error with its `count`, and as its estimate the share of the items on which it could
    be made. `ac1` is None unless one verdict dominates. `raters` and `truths` are the names that could be chosen.
    Each order of a pair counts as half of its item.
    """

    criterion: str
    rater: str
    truth: str
    weights: str
    kappa: Estimate
    band: str | None
    raw: Estimate
    ac1: Estimate | None
    cells: pd.DataFrame
    errors: pd.DataFrame
    notes: tuple[str, ...]
    raters: tuple[str, ...]
    truths: tuple[str, ...]


def confusion(measures: Measures, rater: str | None, truth: str | None) -> Confusion:
    table = measures.table
    if table.items.empty:
        raise JuryroomError(NO_ITEMS)
    if len(table.raters) < 2:
        raise JuryroomError("A confusion matrix needs two raters. Launch a run with another judge, or import ratings.")
    own = _default_rater(table, truth) if rater is None else table.column(rater)
    truths = _truths(table, own)
    if truth is None:
        truth = next(iter(truths))
    elif (truth := {fold(name): name for name in truths}.get(fold(truth), truth)) not in truths:
        if fold(truth) == PEOPLE and PEOPLE not in map(fold, table.raters.name):
            raise JuryroomError("No other person rated these items. Name a rater to take as the truth.")
        raise JuryroomError(f"Take another rater than {table.raters.name[table.column(truth)]} as the truth.")
    given = table.given[:, truths[truth]]
    pair = _two_sides(table, truth, truths[truth], own)
    true = np.column_stack([_consensus(order, table.criterion.scale) for order in np.moveaxis(given, 2, 0)])
    both = np.stack([either_order(true), table.given[:, own]], axis=1)
    unknown = np.isnan(both[:, :, 0]).any(axis=1)
    both[unknown] = np.nan
    split = int((unknown & ~np.isnan(pair.given[:, :, 0]).any(axis=1)).sum())
    bins = binned(crossed(both), table.criterion.scale)

    def qualified(estimate: Estimate) -> Estimate:
        return if_picked(estimate, pair, [0, 1])

    notes = (*caveats(pair), *bins.notes)
    if split:
        left_out = f"Left out: {counted(split, 'item')} on which the people are evenly split."
        notes = (f"{left_out} These are the hard ones, so the figures flatter the rater.", *notes)
    kappa, ac1 = qualified(measures.kappa(both)), measures.ac1_if_skewed(both)
    errors = [(labels, qualified(share)) for labels, share in _errors(measures, both)]
    return Confusion(
        criterion=table.criterion.name,
        rater=table.raters.name[own],
        truth=truth,
        weights=measures.weights,
        kappa=kappa,
        band=band(kappa.value),
        raw=qualified(measures.raw(both)),
        ac1=ac1 and qualified(ac1),
        cells=_cells(table, bins),
        errors=estimate_frame(errors, ["error", "count"]),
        notes=notes,
        raters=tuple(table.raters.name),
        truths=tuple(truths),
    )


def _default_rater(table: RatingTable, truth: str | None) -> int:
    """The first judge or rule, if there is one."""
    free = table.raters[table.raters.name.map(fold) != fold(truth or "")]
    return int(free.index[int(free.kind.isin(["human", "model-labelled"]).argmin())])


def _truths(table: RatingTable, own: int) -> dict[str, list[int]]:
    """The columns behind each name that this rater can be held against, the best first. It is never among them."""
    others = table.raters.drop(own)
    people = list(others.index[others.kind == "human"])
    ranked = others.sort_values("kind", key=lambda kinds: kinds.map({"human": 0, "model-labelled": 1}), kind="stable")
    alone = {name: [column] for column, name in zip(ranked.index, ranked.name, strict=True)}
    if not people or PEOPLE in map(fold, table.raters.name):
        return alone
    # Two people are split wherever they differ, and leaving those items out flatters the rater.
    return {PEOPLE: people} | alone if len(people) > 2 else alone | {PEOPLE: people}


def _two_sides(table: RatingTable, truth: str, behind: list[int], own: int) -> RatingTable:
    """The truth and the rater, for the caveats only: the truth has a verdict wherever anyone behind it has."""
    pair = table.of_raters([behind[0], own])
    pair.raters.loc[0, "name"], pair.raters.loc[0, "picked"] = truth, bool(table.raters.picked[behind].any())
    pair.numbers[:, 0] = np.fmax.reduce(table.numbers[:, behind], axis=1)
    pair.asked[:, 0] = table.asked[:, behind].any(axis=1)
    return pair


def _consensus(verdicts: Floats, scale: Scale) -> Floats:
    """The median on a graded scale, and otherwise the verdict with most votes. NaN where that is no single verdict."""
    verdicts = packing.packed(verdicts)
    if scale.graded:
        ordered, given = np.sort(verdicts, axis=1), (~np.isnan(verdicts)).sum(axis=1, keepdims=True)
        lower, upper = (np.take_along_axis(ordered, place, axis=1)[:, 0] for place in ((given - 1) // 2, given // 2))
        return np.where((lower == upper) | (scale.kind == "numeric"), (lower + upper) / 2, np.nan)
    votes = packing.votes(verdicts)
    most = votes.max(axis=1, keepdims=True)
    leading = np.take_along_axis(verdicts, votes.argmax(axis=1, keepdims=True), axis=1)[:, 0]
    # With one leader, as many raters stand at the most votes as there are such votes.
    return np.where((votes == most).sum(axis=1) == most[:, 0], leading, np.nan)


def _cells(table: RatingTable, bins: Bins) -> pd.DataFrame:
    ids = table.items["item"].to_numpy()
    rows = []
    for row, truth in enumerate(bins.labels):
        in_row = (bins.places[:, :, 0] == row).any(axis=0)
        own, places = ids[in_row], bins.places[:, in_row]
        for column, verdict in enumerate(bins.labels):
            inside = (places[:, :, 0] == row) & (places[:, :, 1] == column)
            rows.append((truth, verdict, in_items(inside.sum() / len(inside)), list(own[inside.any(axis=0)])))
    return pd.DataFrame(rows, columns=["truth", "verdict", "count", "items"])


def _errors(measures: Measures, table: Floats) -> Iterator[tuple[dict[str, object], Estimate]]:
    scale = measures.table.criterion.scale
    truth, verdict = crossed(table).T
    # Where each kind of error was made, where it could have been, and why it has no share if that is nowhere.
    kinds: dict[str, tuple[Mask, Mask, str]] = {}
    if scale.kind == "pass/fail":
        kinds["false pass"] = verdict > truth, truth == 0, "no item should fail"
        kinds["false fail"] = verdict < truth, truth == 1, "no item should pass"
    elif scale.kind != "nominal":
        up, down = ("too high", "too low") if scale.graded else ("too far towards A", "too far towards B")
        every = ~np.isnan(truth), "no item has a verdict from both raters"
        kinds = {up: (verdict > truth, *every), down: (verdict < truth, *every)}
    for error, (made, possible, if_none) in kinds.items():
        share = measures.share(made, possible)
        count = in_items(made.sum() / made.shape[1])
        yield {"error": error, "count": count}, share if share.n else replace(share, reason=if_none)
