"""Scores and differences three ways: by the judges alone, by people alone, and corrected."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from juryroom import stats
from juryroom.domain.estimate import Estimate
from juryroom.domain.estimates import estimate_frame
from juryroom.errors import counted
from juryroom.features.scores import comparisons as compared
from juryroom.features.scores import correcting, scoring
from juryroom.features.scores import sheet as sheets
from juryroom.features.scores.figures import Difference, Score
from juryroom.features.scores.labelled import FEWEST_LABELS
from juryroom.features.scores.sheet import Sheet
from juryroom.stats import unpaired
from juryroom.stats.stratified import weighted_mean

JUDGES, PEOPLE, CORRECTED = WAYS = ("judges alone", "people alone", "corrected")

_COUNTS = {"labels": "Int64", "saved": "Int64"}

Row = tuple[dict[str, Any], Estimate]


def scores(every: Sequence[Sheet]) -> pd.DataFrame:
    rows = []
    for sheet in every:
        unchecked = sheet.unchecked()
        for agent, own in sheet.by_agent.items():
            headline, by_judges = scoring.score(sheet, own), scoring.score(unchecked, unchecked.by_agent[agent])
            by_people = _people(sheet, own) if headline.basis == sheets.CORRECTED else headline
            about = {"criterion": sheet.criterion.name, "agent": agent, **sheet.ends}
            rows += [(about | way, figure) for way, figure in _three(sheet, [agent], by_judges, by_people, headline)]
    return estimate_frame(rows, ["criterion", "agent", "way", *_COUNTS, "lowest", "highest"]).astype(_COUNTS)


def comparisons(sheet: Sheet, against: str | None) -> pd.DataFrame:
    """Holm's correction runs over the differences of one way. People's sample alone gets an interval, and no test."""
    unchecked = sheet.unchecked()
    rows: list[Row] = []
    for a, b in compared.coupled(sheet, against):
        headline, by_judges = (scoring.difference(s, s.by_agent[a], s.by_agent[b]) for s in (sheet, unchecked))
        by_people: Estimate = headline
        if headline.basis == sheets.CORRECTED and headline.value is not None:
            by_people = _people_apart(sheet, scoring.pair(sheet, sheet.by_agent[a], sheet.by_agent[b]))
        rows += [
            ({"a": a, "b": b} | way, figure) for way, figure in _three(sheet, [a, b], by_judges, by_people, headline)
        ]
    for name in WAYS:
        own = [about for about, _ in rows if about["way"] == name]
        for about, p in zip(own, stats.holm([about["p"] for about in own]), strict=True):
            about["p_holm"] = p
    frame = estimate_frame(rows, ["a", "b", "way", *_COUNTS, "p", "p_holm"])
    return frame.astype(_COUNTS | {"p": "Float64", "p_holm": "Float64"})


def _three(
    sheet: Sheet, agents: list[str], judges: Estimate, people: Estimate, headline: Score | Difference
) -> list[Row]:
    corrected: Estimate = headline
    if headline.basis == sheets.JUDGES and sheet.scale.kind != "nominal":
        people = corrected = Estimate(None, None, None, 0, _why_unchecked(sheet, agents))
    labels = corrected.n if headline.labels is None else headline.labels
    return [
        ({"way": JUDGES, "labels": None, "p": getattr(judges, "p", None)}, judges),
        ({"way": PEOPLE, "labels": people.n, "p": getattr(people, "p", None)}, _plain(people)),
        (
            {"way": CORRECTED, "labels": labels, "saved": headline.saved, "p": getattr(corrected, "p", None)},
            _plain(corrected),
        ),
    ]


def _plain(figure: Estimate) -> Estimate:
    return Estimate(**{name: getattr(figure, name) for name in Estimate.__dataclass_fields__})


def _why_unchecked(sheet: Sheet, agents: list[str]) -> str:
    if sheet.sample is None:
        return "people have labelled no random sample yet"
    if sheet.sample.count < FEWEST_LABELS:
        return f"it takes at least {FEWEST_LABELS} random labels, and there are {sheet.sample.count}"
    agent = next(agent for agent in agents if sheet.agents[agent].basis == sheets.JUDGES)
    places = sheet.by_agent[agent].place
    later = int((~sheet.sample.covered[places[places >= 0]]).sum())
    return f"no label stands for {counted(later, 'answer')} of {agent} yet; label some more"


def _people(sheet: Sheet, rows: pd.DataFrame) -> Estimate:
    """The weighted mean of the labels on these rows. An agent's failures need none."""
    assert sheet.sample
    (low, high), called = sheet.scale.bounds, (rows.place >= 0).to_numpy()
    scores = np.where(rows.second, 1 - sheet.sample.scores[rows.place], sheet.sample.scores[rows.place])
    scores = np.where(called, scores, rows.score)
    weights = correcting.factors(rows.question.to_numpy()) * np.where(called, sheet.sample.weights[rows.place], 1)
    known = (weights > 0) & ~np.isnan(scores)
    if not (known & called).any():
        return Estimate(None, None, None, 0, "none of its answers has a label")
    found = weighted_mean(scores[known], weights[known], rows.cluster.to_numpy()[known], rate=not sheet.scale.graded)
    if found.low is None or found.high is None:
        return found
    return replace(found, low=max(found.low, low), high=min(found.high, high))


def _people_apart(sheet: Sheet, both: scoring.Paired) -> Estimate:
    first = _people(sheet, both.a)
    if sheet.scale.kind != "pairwise":
        # People seldom label both agents on one question, so their two means are taken as independent.
        return unpaired.difference(first, _people(sheet, both.b))
    doubled: dict[str, Any] = {
        name: 2 * x - 1 for name in ("value", "low", "high") if (x := getattr(first, name)) is not None
    }
    return replace(first, **doubled)
