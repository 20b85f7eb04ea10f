"""Scores and differences three ways: by the judges alone, by people alone, and corrected."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from juryroom import stats
from juryroom.domain.estimate import Estimate
from juryroom.domain.estimates import estimate_frame
from juryroom.errors import counted
from juryroom.features.scores import comparisons as compared
from juryroom.features.scores import correcting, scoring
from juryroom.features.scores import sheet as sheets
from juryroom.features.scores.labelled import FEWEST_LABELS
from juryroom.features.scores.pairing import Paired
from juryroom.features.scores.sheet import Difference, Score, Sheet
from juryroom.stats.arrays import Floats, Ints
from juryroom.stats.comparison import unpaired_difference
from juryroom.stats.stratified import weighted_mean

JUDGES, PEOPLE, CORRECTED = WAYS = ("judges alone", "people alone", "corrected")

_COUNTS = {"labels": "Int64", "saved": "Int64"}

Row = tuple[dict[str, object], Estimate]


def scores(every: Sequence[Sheet]) -> pd.DataFrame:
    rows: list[Row] = []
    for sheet in every:
        unchecked = sheet.unchecked()
        for agent, own in sheet.by_agent.items():
            headline, by_judges = scoring.score(sheet, own), scoring.score(unchecked, unchecked.by_agent[agent])
            by_people = _people(sheet, own) if headline.basis == sheets.CORRECTED else headline
            about = {"criterion": sheet.criterion.name, "agent": agent, **sheet.ends}
            rows += [(way | about, one.plain()) for way, one in _three(sheet, [agent], by_judges, by_people, headline)]
    return estimate_frame(rows, ["criterion", "agent", "way", *_COUNTS, "lowest", "highest"], _COUNTS)


def comparisons(sheet: Sheet, against: str | None) -> pd.DataFrame:
    """Holm's correction runs over the differences of one way. People's sample alone gets an interval, and no test."""
    unchecked = sheet.unchecked()
    rows: list[Row] = []
    for a, b in compared.couples_of(sheet, against):
        headline, by_judges = (scoring.difference(s, s.by_agent[a], s.by_agent[b]) for s in (sheet, unchecked))
        by_people: Estimate = headline
        if headline.basis == sheets.CORRECTED and headline.value is not None:
            by_people = _people_apart(sheet, scoring.pair(sheet, sheet.by_agent[a], sheet.by_agent[b]))
        rows += [(way | {"a": a, "b": b}, one) for way, one in _three(sheet, [a, b], by_judges, by_people, headline)]
    for name in WAYS:
        own = [(about, figure) for about, figure in rows if about["way"] == name]
        ps = [figure.p if isinstance(figure, stats.Comparison) else None for _, figure in own]
        for (about, _), p, adjusted in zip(own, ps, stats.holm(ps), strict=True):
            about |= {"p": p, "p_holm": adjusted}
    types = _COUNTS | {"p": "Float64", "p_holm": "Float64"}
    return estimate_frame([(about, figure.plain()) for about, figure in rows], ["a", "b", "way", *types], types)


def _three(
    sheet: Sheet, agents: list[str], judges: Estimate, people: Estimate, headline: Score | Difference
) -> list[Row]:
    corrected: Estimate = headline
    if headline.basis == sheets.JUDGES and sheet.scale.kind != "nominal":
        people = corrected = Estimate(None, None, None, 0, _why_unchecked(sheet, agents))
    labels = corrected.n if headline.labels is None else headline.labels
    return [
        ({"way": JUDGES}, judges),
        ({"way": PEOPLE, "labels": people.n}, people),
        ({"way": CORRECTED, "labels": labels, "saved": headline.saved}, corrected),
    ]


def _why_unchecked(sheet: Sheet, agents: list[str]) -> str:
    if sheet.sample is None:
        return "people have labelled no random sample yet"
    if sheet.sample.count < FEWEST_LABELS:
        return f"it takes at least {FEWEST_LABELS} random labels, and there are {sheet.sample.count}"
    agent = next(agent for agent in agents if sheet.agents[agent].basis == sheets.JUDGES)
    places, noun = sheet.items(sheet.by_agent[agent])[0].place, "point" if sheet.points else "answer"
    later = int((~sheet.sample.covered[places[places >= 0]]).sum())
    return f"no label stands for {counted(later, noun)} of {agent} yet; label some more"


def _people(sheet: Sheet, rows: pd.DataFrame) -> Estimate:
    """The weighted mean of the labels on these rows. On a checklist, the points that count against are taken off."""
    (items, owner, shares), keys = sheet.items(rows), rows.question_id
    factors, units = (
        correcting.factors(rows.question.to_numpy())[owner] * shares,
        sheet.verdicts.clusters.units(keys)[owner],
    )
    found = _labelled_mean(sheet, items, factors.clip(0), units)
    if found.value is not None and (against := -factors.clip(None, 0)).any():
        lost = _labelled_mean(sheet, items, against, units)
        if lost.value is None:
            return replace(lost, reason="none of its points with a negative weight has a label")
        gap = unpaired_difference(found, _mapped(lost, lambda x: x * against.sum()))
        found = replace(gap, questions=max(found.questions, lost.questions))
    return sheet.verdicts.clusters.described(_mapped(found, lambda x: np.clip(x, *sheet.scale.bounds)), keys)


def _mapped(figure: Estimate, rising: Callable[[float], float]) -> Estimate:
    value, low, high = (None if x is None else float(rising(x)) for x in (figure.value, figure.low, figure.high))
    return replace(figure, value=value, low=low, high=high)


def _labelled_mean(sheet: Sheet, rows: pd.DataFrame, factors: Floats, units: Ints) -> Estimate:
    """An agent's failures need no label."""
    sample, answered = correcting.sample(sheet), (rows.place >= 0).to_numpy()
    scores = np.where(rows.second, 1 - sample.scores[rows.place], sample.scores[rows.place])
    scores = np.where(answered, scores, rows.score)
    weights = factors * np.where(answered, sample.weights[rows.place], 1)
    known = (weights > 0) & ~np.isnan(scores)
    if not (known & answered).any():
        return Estimate(None, None, None, 0, "none of its answers has a label")
    return weighted_mean(scores[known], weights[known], units[known], rate=not sheet.criterion.scale.graded)


def _people_apart(sheet: Sheet, both: Paired) -> Estimate:
    first = _people(sheet, both.a)
    if sheet.scale.kind != "pairwise":
        # People seldom label both agents on one question, so their two means are taken as independent.
        return unpaired_difference(first, _people(sheet, both.b))
    value, low, high = (None if share is None else 2 * share - 1 for share in (first.value, first.low, first.high))
    return replace(first, value=value, low=low, high=high)
