"""Kappa from a sample's labels, each weighted by the items that it stands for."""

import pickle
from dataclasses import replace
from functools import partial
from hashlib import blake2b

import numpy as np

from juryroom.domain.estimate import Estimate
from juryroom.errors import listed
from juryroom.features.labels.sample import Design, Sample
from juryroom.features.ratings.bins import binned
from juryroom.stats import coincidences, resampling, stratified_kappa
from juryroom.stats.arrays import Floats, Ints
from juryroom.stats.stratified import effective_sizes

NO_SAMPLE = "people have labelled no random sample of its items"

_MOST_KNOWN = 5_000
# Kappas by a digest of all that they were computed from.
_known: dict[bytes, Estimate] = {}


def kappa(
    sample: Sample, design: Design, rows: Ints, first: Floats, second: Floats, shares: Floats, confidence: float = 0.95
) -> Estimate:
    """Between two verdicts on each of these `rows` of the table, as far as the design uses them."""
    used, scale = design.used[rows], sample.table.criterion.scale
    if design.unsampled or not used.any():
        reason = f"not estimable: no label yet where the {listed(design.unsampled)}" if used.any() else NO_SAMPLE
        return Estimate(None, None, None, int(design.used.sum()), reason)
    a, b = binned(first[used], sample.steps), binned(second[used], sample.steps)
    inside, asked = design.member, sample.table.units
    # Numbered from 0, since items that no draw holds yet shift the strata's numbers.
    strata = design.strata - design.strata[inside].min()
    measure = partial(
        stratified_kappa,
        a.places,
        b.places,
        strata=strata[rows[used]],
        sizes=effective_sizes(strata[inside], asked[inside]),
        scale=range(len(a.labels)),
        weights="quadratic" if scale.graded else "none",
        questions=asked[rows[used]],
        shares=(shares * design.parts[rows])[used],
        confidence=confidence,
    )
    # Most changes to a workspace leave most kappas as they were: new ratings all of them, a label those of past looks.
    key = blake2b(pickle.dumps((measure.args, measure.keywords, resampling.RESAMPLES))).digest()
    if len(_known) > _MOST_KNOWN:
        _known.clear()
    found = _known[key] = _known.get(key) or measure()
    rounding = f"; scores rounded to {len(a.labels)} steps" if a.notes + b.notes else ""
    found = sample.table.clusters.described(found, sample.table.items.question_id.iloc[rows[used]])
    return replace(found, method=found.method + rounding)


def with_people(sample: Sample, design: Design, judge: Floats, confidence: float = 0.95) -> Estimate:
    """Kappa between the people's verdict on each item and a judge's, which has a column for each order shown.

    Where the design uses an item on which the judge has no verdict, that counts as a disagreement.
    """
    return against(sample, design, judge, *sample.verdicts, confidence)


def against(
    sample: Sample, design: Design, judge: Floats, rows: Ints, verdicts: Floats, shares: Floats, confidence: float
) -> Estimate:
    """As `with_people`, for other `verdicts` that have `shares` of the table's `rows`."""
    kept = design.used[rows]
    rows, verdicts, shares = rows[kept], verdicts[kept], shares[kept]
    place, said, part = by_order(or_opposed(sample, judge[rows], verdicts[:, None]))
    return kappa(sample, design, rows[place], said, verdicts[place], shares[place] * part, confidence)


def or_opposed(sample: Sample, verdicts: Floats, others: Floats) -> Floats:
    """The verdicts, with the one furthest from the other's wherever there is none."""
    if not (missing := np.isnan(verdicts)).any():
        return verdicts
    low, high = sample.steps.bounds
    return np.where(missing, np.where(others > (low + high) / 2, low, high), verdicts)


def by_order(orders: Floats) -> tuple[Ints, Floats, Floats]:
    """Each verdict's row in a table with a column for each order, the verdict, and its share of the row."""
    first, last = orders[:, 0], orders[:, -1]
    split = (first < last) | (first > last)
    rows = np.append(np.arange(len(first)), np.flatnonzero(split))
    return rows, np.append(first, last[split]), np.where(split, 0.5, 1)[rows]


def among_people(sample: Sample) -> Estimate:
    """Kappa over every two people who labelled an item, with chance taken from all their labels together.

    Labels that were added because others disagreed are left out, since they would count those disputes again.
    """
    given = sample.labels[:, :-1]
    design = sample.design(labelled=((~np.isnan(given)).sum(axis=1) > 1) & ~sample.seen)
    if not len(rows := np.flatnonzero(design.used)):
        return Estimate(None, None, None, 0, "no drawn item has labels from two people")
    places = binned(given[rows], sample.steps).places
    strata, graded = design.strata[rows], sample.table.criterion.scale.graded
    late = coincidences.called_in(places, strata, graded=graded)
    original = coincidences.before_disputes(given[rows], late)
    item, first, second, shares = coincidences.pairs(original, strata, design.parts[rows])
    found = kappa(sample, design, rows[item], first, second, shares)
    found = replace(found, method=found.method.replace("Cohen's kappa", "Fleiss' kappa"))
    if found.value is None or not late.any():
        return found
    names = listed(sorted(sample.table.raters.name[sample.table.people][late]))
    added = f"labels that {names} added to disputed items are left out"
    return replace(found, warning="; ".join(filter(None, [added, found.warning])))
