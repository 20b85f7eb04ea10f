"""Kappa from a sample's labels, each weighted by the items that it stands for."""

from dataclasses import replace
from typing import Any

import numpy as np

from juryroom.analysis.bins import binned
from juryroom.analysis.sample import Design, Floats, Sample
from juryroom.errors import listed
from juryroom.stats import Estimate, stratified_kappa
from juryroom.stats.stratified import effective_sizes

NO_SAMPLE = "people have labelled no random sample of its items"


def kappa(
    sample: Sample, design: Design, rows: Any, first: Floats, second: Floats, shares: Floats, confidence: float = 0.95
) -> Estimate:
    """Between two verdicts on each of these `rows` of the panel, as far as the design uses them."""
    used, scale = design.used[rows], sample.panel.criterion.scale
    if design.unsampled or not used.any():
        reason = f"not estimable: no label yet where the {listed(design.unsampled)}" if used.any() else NO_SAMPLE
        return Estimate(None, None, None, int(design.used.sum()), reason)
    a, b = binned(first[used], sample.steps), binned(second[used], sample.steps)
    inside, asked = design.member, sample.question_codes
    found = stratified_kappa(
        a.places,
        b.places,
        strata=design.strata[rows[used]],
        sizes=effective_sizes(design.strata[inside], asked[inside]),
        scale=range(len(a.labels)),
        weights="quadratic" if scale.graded else "none",
        questions=asked[rows[used]],
        shares=(shares * design.parts[rows])[used],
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
