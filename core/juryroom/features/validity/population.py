"""The set against real use: its topics, its wording, and the scores re-weighted to the production mix."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from juryroom.defaults import LEAST_SHARE
from juryroom.domain.estimate import Estimate
from juryroom.domain.estimates import estimate_frame
from juryroom.domain.findings import Finding
from juryroom.domain.scope import Scope
from juryroom.errors import counted, listed
from juryroom.features.scores.comparisons import p_text
from juryroom.features.scores.scoring import SIGNIFICANCE
from juryroom.features.validity import production
from juryroom.features.validity import scored as scored_sets
from juryroom.features.validity.scored import ScoredSet, in_words, stated
from juryroom.stats import mean_score
from juryroom.stats.classifiers import Shift
from juryroom.stats.resampling import Floats
from juryroom.stats.reweighting import Mix, counted_mix, exact_mix, reweighted_mean
from juryroom.store.database import Database

MIX, SHIFT = "mismatch in topics", "shift from real queries"
AS_SET, REWEIGHTED = "as the set is", "re-weighted"

# A mismatch matters if more of the set than this would have to move, or if it lacks this much of real use.
MOST_DISTANCE, MOST_UNCOVERED = 0.1, 0.05
MOST_AUC = 0.6

_TOPICS = ["topic", "questions", "set_share", "share", "low", "high"]
_SCORES = ["agent", "way", "effective", "lowest", "highest"]


@dataclass(frozen=True)
class Population:
    """`topics` has each one's `set_share`, and its `share` in production, from `low` to `high` if that is estimated.

    `origin` is typed, labelled or predicted, and empty without a mix. `distance` is the share of the set that would
    have to change topic. `accuracy` is the topic classifier's, on held-out questions. `scores` has each agent's in two
    `way`s, with the `effective` number of questions. `shift` is the AUC of telling real queries from the questions.
    """

    origin: str
    topics: pd.DataFrame
    distance: Estimate
    accuracy: Estimate | None
    scores: pd.DataFrame
    shift: Shift
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]


def analyse(database: Database, marks: ScoredSet) -> Population:
    said = stated(database, marks, production.TOPIC)
    shift = _shift(said.get("shift"), marks)
    of_shift = _shift_finding(shift, said.get("shift", {}).get("source", ""))
    if "mix" not in said or not marks.tags:
        reason = "no question has a tag" if "mix" in said else "no production mix is stated"
        advice = "Tag the questions by topic. Type each topic's share of real use, or import a sample of real queries."
        found = Finding(MIX, "", "not checked", f"{reason.capitalize()}.", advice), of_shift
        none, topics = Estimate(None, None, None, 0, reason), pd.DataFrame(columns=_TOPICS)
        return Population("", topics, none, None, estimate_frame([], _SCORES), shift, found, ())

    stored = said["mix"]
    counts, confusion = np.array(stored["counts"]), stored["confusion"] and np.array(stored["confusion"], dtype=float)
    mix = exact_mix(counts) if stored["origin"] == "typed" else counted_mix(counts, confusion)
    tagged = np.column_stack([marks.tagged([topic]) for topic in stored["topics"]])
    each = tagged.sum(axis=1, keepdims=True)
    membership = tagged / np.maximum(each, 1)
    set_shares = membership.mean(axis=0)
    low, high = np.quantile(mix.draws, [0.025, 0.975], axis=0) if mix.queries else np.full((2, len(counts)), np.nan)
    ends = np.minimum(low, mix.shares), np.maximum(high, mix.shares)
    topics = pd.DataFrame(
        dict(zip(_TOPICS, [stored["topics"], tagged.sum(axis=0), set_shares, mix.shares, *ends], strict=True))
    ).astype({"low": "Float64", "high": "Float64"})
    accuracy = None
    if confusion is not None:
        right = int(np.trace(confusion))
        accuracy = mean_score(np.repeat([1, 0], [right, int(confusion.sum()) - right]), rate=True)

    notes = []
    if outside := int((each == 0).sum()):
        notes.append(f"On none of these topics, and so with no weight: {counted(outside, 'question')}.")
    if shared := int((each > 1).sum()):
        notes.append(f"Split evenly among several topics: {counted(shared, 'question')}.")
    distance = mix.distance(set_shares)
    found = _of_scored(_mix_finding(stored, topics, distance, accuracy, marks), marks, membership, mix), of_shift
    scores = _scores(marks, membership, mix)
    return Population(stored["origin"], topics, distance, accuracy, scores, shift, found, (*notes, *marks.notes))


def findings(database: Database, scope: Scope) -> list[Finding]:
    return list(analyse(database, scored_sets.of(database, scope, lenient=True)).findings)


def _scores(marks: ScoredSet, membership: Floats, mix: Mix) -> pd.DataFrame:
    rows, (lowest, highest) = [], marks.scale.bounds
    for agent, column in marks.table.items():
        own, plain = column.notna().to_numpy(), marks.score(agent)
        scores = column.to_numpy()[own]
        weighted = reweighted_mean(scores, membership[own], mix, marks.scale.bounds, rate=not marks.scale.graded)
        for way, (figure, effective) in {AS_SET: (plain, plain.questions), REWEIGHTED: weighted}.items():
            rows.append((dict(zip(_SCORES, (agent, way, effective, lowest, highest), strict=True)), figure))
    return estimate_frame(rows, _SCORES).astype({"effective": "Float64"})


def _of_scored(finding: Finding, marks: ScoredSet, membership: Floats, mix: Mix) -> Finding:
    """A set that matches production clears no score that rests on a part of it which does not."""
    scored = marks.table.notna().to_numpy()
    apart = {
        agent: distance
        for agent, own in zip(marks.table, scored.T, strict=True)
        if round((distance := mix.distance(membership[own].mean(axis=0))).high or 0, 9) > MOST_DISTANCE
    }
    if finding.status != "no evidence" or not apart:
        return finding
    most = max(distance.value or 0 for distance in apart.values())
    evidence = f"{finding.evidence} But of those scored for {listed(apart)}, up to {most:.0%} would."
    advice = "Get a score on the other questions, or report the re-weighted scores."
    return replace(finding, status="inconclusive", evidence=evidence, advice=advice)


def _mix_finding(
    stored: Mapping[str, Any], topics: pd.DataFrame, distance: Estimate, accuracy: Estimate | None, marks: ScoredSet
) -> Finding:
    assert distance.low is not None and distance.high is not None
    size, unlabelled = len(marks.questions), stored["unlabelled"] / max(stored["unlabelled"] + distance.n, 1)
    # The distance counts these questions as off topic, but they may well match real use.
    unknown = 1 - topics.set_share.sum() if accuracy else sum(not q.tags for q in marks.questions) / size
    subject, moved = stored["source"], f"{distance.value:.0%}"
    if distance.n:
        moved += f" (95% interval {distance.low:.0%} to {distance.high:.0%}; {distance.n:,} queries)"
    evidence = f"To match production, {moved} of the {counted(size, 'question')} would have to change topic."
    lacking = topics[(topics.questions == 0) & (topics.share > 0)]
    if len(lacking):
        evidence += f" The set has none on {100 * lacking.share.sum():.3g}% of real use: {listed(lacking.topic)}."
    if round(unknown, 9):
        evidence += f" That includes the {100 * unknown:.3g}% whose topic is not known."
    if unlabelled:
        evidence += f" Queries left out for having no topic: {stored['unlabelled']:,}."
    if accuracy:
        evidence += (
            f" A classifier guessed the topics. It is right on {in_words(accuracy, 'held-out question', '.0%')}, "
            "and the shares are corrected for that. It cannot see a topic that the set lacks."
        )
    least = round(distance.low - unknown - unlabelled, 9)
    if least > MOST_DISTANCE or round(lacking.low.fillna(lacking.share).sum() - unknown, 9) >= MOST_UNCOVERED:
        advice = "Add questions on what is lacking." if len(lacking) else "Report the re-weighted scores as well."
        return Finding(MIX, subject, "evidence", evidence, advice)
    if len(lacking):
        advice = (
            "Re-weighted scores are undefined until you add questions on those topics, or take them out of the mix."
        )
    elif accuracy or unlabelled > 1 - LEAST_SHARE:
        advice = "Give every query in a random sample its topic, and import that."
    elif round(distance.high, 9) > MOST_DISTANCE:
        more = (
            "Tag the other questions"
            if round(distance.high - unknown, 9) <= MOST_DISTANCE
            else "Import more labelled queries"
        )
        advice = f"{more}, to tell whether it is above or below {MOST_DISTANCE:.0%}."
    else:
        return Finding(MIX, subject, "no evidence", evidence, f"That is within {MOST_DISTANCE:.0%}.")
    return Finding(MIX, subject, "inconclusive", evidence, advice)


def _shift(stored: Mapping[str, Any] | None, marks: ScoredSet) -> Shift:
    none = Shift(None, None, None, 0, "no sample of real queries is imported")
    if stored and stored["questions"] != production.fingerprint(marks.questions):
        return replace(none, reason="the questions in view are not those that it was run on")
    return Shift(**stored["test"]) if stored else none


def _shift_finding(shift: Shift, source: str) -> Finding:
    if shift.p is None or shift.high is None:
        advice = "Import a random sample of real queries; a few hundred will do."
        return Finding(SHIFT, source, "not checked", f"There is no test: {shift.reason}.", advice)
    evidence = (
        f"A classifier tells real queries from the set's questions with AUC {in_words(shift, 'held-out text')}, "
        f"one-sided {p_text(shift.p)}. Chance is 0.50."
    )
    if shift.p <= SIGNIFICANCE:
        advice = (
            "They differ in topic or in wording, and re-weighting mends only the first. Add real queries to the set."
        )
        return Finding(SHIFT, source, "evidence", evidence, advice)
    if shift.high <= MOST_AUC:
        return Finding(
            SHIFT, source, "no evidence", evidence, "It sees only which words are used, not how hard a task is."
        )
    advice = f"There are too few questions or queries to rule out an AUC of {MOST_AUC:.2f}."
    return Finding(SHIFT, source, "inconclusive", evidence, advice)
