"""The set against real use: its topics, its wording, and the scores re-weighted to the production mix."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from juryroom.defaults import LEAST_SHARE
from juryroom.domain.estimate import Estimate
from juryroom.domain.estimates import estimate_frame
from juryroom.domain.findings import Finding
from juryroom.errors import counted, listed
from juryroom.features.scores.comparisons import p_text
from juryroom.features.scores.scoring import SIGNIFICANCE
from juryroom.features.validity import production
from juryroom.features.validity.production import StoredMix
from juryroom.features.validity.scored import ScoredSet
from juryroom.stats import mean_score
from juryroom.stats.arrays import Floats
from juryroom.stats.classifiers import Shift
from juryroom.stats.reweighting import Mix, counted_mix, exact_mix, reweighted_mean

MIX, SHIFT = "mismatch in topics", "shift from real queries"
AS_SET, REWEIGHTED = "as the set is", "re-weighted"

# A mismatch matters if more of the set than this would have to move, or if it lacks this much of real use.
MOST_DISTANCE, MOST_UNCOVERED = 0.1, 0.05
MOST_AUC = 0.6

_TOPICS = ["topic", "questions", "set_share", "share", "low", "high"]
_SCORES = ["agent", "way", "effective", "lowest", "highest"]


@dataclass(frozen=True)
class Population:
    """`topics` has each topic's `set_share`, and its `share` in production, from `low` to `high` if that is estimated.

    `origin` is typed, labelled or predicted, and empty without a mix. `distance` is the share of the set that would
    have to change topic. `accuracy` is the topic classifier's, on held-out questions. `scores` has each agent's score
    both `way`s, with the `effective` number of questions. `shift` is the AUC of telling queries from questions.
    """

    origin: str
    topics: pd.DataFrame
    distance: Estimate
    accuracy: Estimate | None
    scores: pd.DataFrame
    shift: Shift
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]


def analyse(scored: ScoredSet) -> Population:
    stated = scored.stated(production.TOPIC)
    shift = Shift(None, None, None, 0, "no sample of real queries is imported")
    if tested := stated.get("shift"):
        outdated = replace(shift, reason="the questions in view are not those that it was run on")
        shift = Shift(**tested["test"]) if tested["questions"] == production.fingerprint(scored.questions) else outdated
    of_shift = _shift_finding(shift, tested["source"] if tested else "")
    if "mix" not in stated or not scored.tags:
        reason = "no question has a tag" if "mix" in stated else "no production mix is stated"
        advice = "Tag the questions by topic. Type each topic's share of real use, or import a sample of real queries."
        found = Finding(MIX, "", "not checked", f"{reason.capitalize()}.", advice), of_shift
        none, topics = Estimate(None, None, None, 0, reason), pd.DataFrame(columns=_TOPICS)
        return Population("", topics, none, None, estimate_frame([], _SCORES), shift, found, ())

    stored = StoredMix(**stated["mix"])
    counts, confusion = np.array(stored.counts), np.array(stored.confusion, dtype=float) if stored.confusion else None
    mix = exact_mix(counts) if stored.origin == "typed" else counted_mix(counts, confusion)
    tagged = np.column_stack([scored.tagged([topic]) for topic in stored.topics])
    topics_each = tagged.sum(axis=1, keepdims=True)
    membership = tagged / np.maximum(topics_each, 1)
    set_shares = membership.mean(axis=0)
    low, high = np.quantile(mix.draws, [0.025, 0.975], axis=0) if mix.queries else np.full((2, len(counts)), np.nan)
    ends = np.minimum(low, mix.shares), np.maximum(high, mix.shares)
    columns = stored.topics, tagged.sum(axis=0), set_shares, mix.shares, *ends
    topics = pd.DataFrame(dict(zip(_TOPICS, columns, strict=True))).astype({"low": "Float64", "high": "Float64"})
    accuracy = None
    if confusion is not None:
        right = int(np.trace(confusion))
        accuracy = mean_score(np.repeat([1, 0], [right, int(confusion.sum()) - right]), rate=True)

    notes = []
    if outside := int((topics_each == 0).sum()):
        notes.append(f"On none of these topics, and so with no weight: {counted(outside, 'question')}.")
    if shared := int((topics_each > 1).sum()):
        notes.append(f"Split evenly among several topics: {counted(shared, 'question')}.")
    distance = mix.distance(set_shares)
    of_mix = _mix_finding(stored, topics, distance, accuracy, scored)
    found = _allow_for_unscored(of_mix, scored, membership, mix), of_shift
    scores = _scores(scored, membership, mix)
    return Population(stored.origin, topics, distance, accuracy, scores, shift, found, (*notes, *scored.notes))


def _scores(scored: ScoredSet, membership: Floats, mix: Mix) -> pd.DataFrame:
    rows, (lowest, highest) = [], scored.scale.bounds
    for agent, means in zip(scored.agents, scored.table.to_numpy().T, strict=True):
        own, plain = ~np.isnan(means), scored.score(agent)
        weighted = _reweighted(scored, scored.table.index[own], means[own], membership[own], mix)
        for way, (figure, effective) in {AS_SET: (plain, plain.questions), REWEIGHTED: weighted}.items():
            rows.append((dict(zip(_SCORES, (agent, way, effective, lowest, highest), strict=True)), figure))
    return estimate_frame(rows, _SCORES).astype({"effective": "Float64"})


def _reweighted(
    scored: ScoredSet, keys: pd.Index, means: Floats, membership: Floats, mix: Mix
) -> tuple[Estimate, float | None]:
    """The questions of a conversation or a template are merged into one, which keeps the value."""
    estimate = partial(reweighted_mean, mix=mix, bounds=scored.scale.bounds, rate=not scored.scale.graded)
    if not scored.clusters.in_words(keys):
        return estimate(means, membership)
    units, sizes = scored.clusters.units(keys), membership.sum(axis=0)
    weights = membership @ (mix.shares / np.where(sizes > 0, sizes, 1))
    totals = np.bincount(units, weights)
    merged = np.bincount(units, weights * means) / np.where(totals > 0, totals, 1)
    figure, effective = estimate(merged, np.column_stack([np.bincount(units, topic) for topic in membership.T]))
    return scored.clusters.described(replace(figure, n=int(np.count_nonzero(weights))), keys[weights > 0]), effective


def _allow_for_unscored(finding: Finding, scored: ScoredSet, membership: Floats, mix: Mix) -> Finding:
    """The set may match production while the questions that an agent has a score on do not. That is no pass."""
    apart = {
        agent: distance
        for agent, own in zip(scored.agents, scored.table.notna().to_numpy().T, strict=True)
        if round((distance := mix.distance(membership[own].mean(axis=0))).high or 0, 9) > MOST_DISTANCE
    }
    if finding.status != "no evidence" or not apart:
        return finding
    most = max(distance.value or 0 for distance in apart.values())
    evidence = f"{finding.evidence} But of those scored for {listed(apart)}, up to {most:.0%} would."
    advice = "Get a score on the other questions, or report the re-weighted scores."
    return replace(finding, status="inconclusive", evidence=evidence, advice=advice)


def _mix_finding(
    stored: StoredMix, topics: pd.DataFrame, distance: Estimate, accuracy: Estimate | None, scored: ScoredSet
) -> Finding:
    assert distance.low is not None and distance.high is not None
    size, unlabelled = len(scored.questions), stored.unlabelled / max(stored.unlabelled + distance.n, 1)
    # The distance counts these questions as off topic, but they may well match real use.
    unknown = 1 - topics.set_share.sum() if accuracy else sum(not q.tags for q in scored.questions) / size
    subject, moved = stored.source, f"{distance.value:.0%}"
    if distance.n:
        moved += f" ({distance.interval_text('.0%', named=True)}; {distance.n:,} queries)"
    evidence = f"To match production, {moved} of the {counted(size, 'question')} would have to change topic."
    lacking = topics[(topics.questions == 0) & (topics.share > 0)]
    if len(lacking):
        evidence += f" The set has none on {100 * lacking.share.sum():.3g}% of real use: {listed(lacking.topic)}."
    if round(unknown, 9):
        evidence += f" That includes the {100 * unknown:.3g}% whose topic is not known."
    if unlabelled:
        evidence += f" Queries left out for having no topic: {stored.unlabelled:,}."
    if accuracy:
        right = accuracy.as_text(".0%", named=True, unit="held-out question")
        evidence += (
            f" A classifier guessed the topics. It is right on {right}, and the shares are corrected for that. "
            "It cannot see a topic that the set lacks."
        )
    least = round(distance.low - unknown - unlabelled, 9)
    if least > MOST_DISTANCE or round(lacking.low.fillna(lacking.share).sum() - unknown, 9) >= MOST_UNCOVERED:
        advice = "Add questions on what is lacking." if len(lacking) else "Report the re-weighted scores as well."
        return Finding(MIX, subject, "evidence", evidence, advice)
    if len(lacking):
        advice = "Re-weighted scores are undefined until you add questions on those topics, or drop them from the mix."
    elif accuracy or unlabelled > 1 - LEAST_SHARE:
        advice = "Give every query in a random sample its topic, and import that."
    elif round(distance.high, 9) > MOST_DISTANCE:
        tags_could_tell = round(distance.high - unknown, 9) <= MOST_DISTANCE
        more = "Tag the other questions" if tags_could_tell else "Import more labelled queries"
        advice = f"{more}, to tell whether it is above or below {MOST_DISTANCE:.0%}."
    else:
        return Finding(MIX, subject, "no evidence", evidence, f"That is within {MOST_DISTANCE:.0%}.")
    return Finding(MIX, subject, "inconclusive", evidence, advice)


def _shift_finding(shift: Shift, source: str) -> Finding:
    if shift.p is None or shift.high is None:
        advice = "Import a random sample of real queries; a few hundred will do."
        return Finding(SHIFT, source, "not checked", f"There is no test: {shift.reason}.", advice)
    auc = shift.as_text("z.2f", named=True, unit="held-out text")
    evidence = (
        f"A classifier tells real queries from the set's questions with AUC {auc}, one-sided {p_text(shift.p)}. "
        "Chance is 0.50."
    )
    if shift.p <= SIGNIFICANCE:
        advice = "They differ in topic or in wording, and re-weighting corrects only for topic. Add real queries."
        return Finding(SHIFT, source, "evidence", evidence, advice)
    if shift.high <= MOST_AUC:
        advice = "It sees only which words are used, not how hard a task is."
        return Finding(SHIFT, source, "no evidence", evidence, advice)
    advice = f"There are too few questions or queries to rule out an AUC of {MOST_AUC:.2f}."
    return Finding(SHIFT, source, "inconclusive", evidence, advice)
