"""Whether tuning for the benchmark costs anything in the real world: between two systems, and across versions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from juryroom import stats
from juryroom.defaults import LEAST_SHARE
from juryroom.domain.findings import Finding
from juryroom.domain.scales import fold, folded
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.features.scores.comparisons import MOST_AGENTS
from juryroom.features.scores.scoring import SIGNIFICANCE
from juryroom.features.validity import indicators
from juryroom.features.validity.correlations import SIDES, side_by_side
from juryroom.features.validity.indicators import Indicator
from juryroom.features.validity.scored import ScoredSet
from juryroom.stats import Comparison
from juryroom.stats.clustered import compare_means
from juryroom.store import questions, statements
from juryroom.store.database import Database

GAP, VERSIONS = "Goodhart gap", "gains on the set alone"

# A change of less than this many standard deviations of the indicator counts as none: 5 points of a rate near 50%.
MARGIN = 0.1

# One statement, with no name: {"indicator": name, "real_world": agent, "benchmark": agent, "versions": [agent]}.
# The two agents may be null.
_TOPIC = "goodhart"
_VERSION = re.compile(r"(.+) \(v(\d+)\)")
_IN_COMMON = "tasks have a value for both"
_FOLLOWED, _FELL, _FLAT, _UNCLEAR, _NO_GAIN = "followed", "fell", "did not follow", "unclear", "no clear gain"


@dataclass(frozen=True)
class Step:
    """The paired gains from one version to another. `verdict` says whether the indicator followed a rising score."""

    lineage: str
    before: str
    after: str
    score: Comparison
    indicator: Comparison
    verdict: str


@dataclass(frozen=True)
class Goodhart:
    """`gap` is the lead of the system tuned for the `real_world` over that for the `benchmark`, on the indicator.

    `lead` is the second system's lead over the first, on the set. `versions` has each version's `score` and
    `indicator`, by `lineage`. `listed` are the versions that the user named.
    """

    indicator: str | None
    real_world: str | None
    benchmark: str | None
    listed: tuple[str, ...]
    gap: Comparison
    lead: Comparison
    versions: pd.DataFrame
    steps: tuple[Step, ...]
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]


def state(
    database: Database,
    set_name: str,
    indicator: str | None,
    real_world: str | None,
    benchmark: str | None,
    versions: Sequence[str],
) -> None:
    systems = [name for name in (real_world, benchmark) if name is not None]
    if indicator is None and (systems or versions):
        raise JuryroomError("Name the indicator that stands for the real world.")
    if systems and len(folded(systems)) != 2:
        raise JuryroomError("Name two different systems: one tuned for the real world, and one for the benchmark.")
    if isinstance(versions, str) or (versions and not 2 <= len(folded(versions)) == len(versions) <= MOST_AGENTS):
        raise JuryroomError(f"List from 2 to {MOST_AGENTS} different agents as versions, the oldest first.")
    with database.write() as tables:
        set_id, value = questions.find_set(tables, set_name), None
        if indicator is not None:
            found = indicators.named(tables, set_id, indicator)
            if unknown := [quoted(name) for name in (*systems, *versions) if fold(name) not in found.agents]:
                raise JuryroomError(
                    f"{found.name} has no values for {listed(unknown)}. It has: {listed(found.agents.values())}."
                )
            a, b, *rest = (name and found.agents[fold(name)] for name in (real_world, benchmark, *versions))
            value = {"indicator": found.name, "real_world": a, "benchmark": b, "versions": rest}
        statements.state(tables, set_id, _TOPIC, "", value)


def analyse(scored: ScoredSet) -> Goodhart:
    chosen = scored.stated(_TOPIC).get("", {})
    name: str | None = chosen.get("indicator")
    if name is None or fold(name) not in scored.indicators:
        reason = "no indicator is chosen to stand for the real world" if name is None else f"{name} has been removed"
        evidence = f"There is nothing to measure: {reason}."
        advice = "Import real-world results for each agent, task by task, and choose them under Goodhart gap."
        unchecked = tuple(Finding(check, "", "not checked", evidence, advice) for check in (GAP, VERSIONS))
        none, empty = _undefined(reason), pd.DataFrame(columns=["lineage", "agent", *SIDES])
        return Goodhart(None, None, None, (), none, none, empty, (), unchecked, ())

    indicator, a, b = scored.indicators[fold(name)], chosen["real_world"], chosen["benchmark"]
    spelling = {fold(agent): agent for agent in scored.agents}
    gap = lead = _undefined("the two systems are not named")
    if a and b:
        gap, lead = _gain(indicator, b, a, scored), _undefined(scored.why_unscored or "the set has no scores for both")
        if fold(a) in spelling and fold(b) in spelling:
            lead = scored.difference(spelling[fold(b)], spelling[fold(a)])

    given: tuple[str, ...] = tuple(chosen["versions"])
    usable = {key: agent for key, agent in spelling.items() if key in indicator.agents}
    wanted = {f"{given[0]} to {given[-1]}": list(given)} if given else _lineages(scored.agents)
    missing = {lineage: [one for one in agents if fold(one) not in usable] for lineage, agents in wanted.items()}
    lineages = {lineage: [usable[fold(v)] for v in agents if fold(v) in usable] for lineage, agents in wanted.items()}
    lineages = {lineage: agents for lineage, agents in lineages.items() if len(agents) > 1}
    steps = {lineage: _steps(lineage, agents, indicator, scored) for lineage, agents in lineages.items()}
    found = [_gap_finding(indicator, a, b, gap, lead)]
    if steps:
        found += [_versions_finding(own, indicator, missing[lineage]) for lineage, own in steps.items()]
        found += [
            Finding(VERSIONS, lineage, "not checked", f"{indicator.name} has no values for {listed(missing[lineage])}.")
            for lineage in wanted
            if lineage not in lineages
        ]
    else:
        reason = scored.why_unscored or f"no agent has two versions with both a score and a value of {indicator.name}"
        advice = "Run and measure another version of an agent, or list agents in order as versions."
        found.append(Finding(VERSIONS, "", "not checked", f"There is nothing to compare: {reason}.", advice))
    lineage_of = {agent: lineage for lineage, agents in lineages.items() for agent in agents}
    versions = side_by_side(list(lineage_of), indicator, scored)
    versions.insert(0, "lineage", list(lineage_of.values()))
    absent = [agent for agents in missing.values() for agent in agents]
    notes = [f"Left out, with no score or no value: {listed(absent)}."] if absent else []
    all_steps = tuple(step for own in steps.values() for step in own)
    return Goodhart(indicator.name, a, b, given, gap, lead, versions, all_steps, tuple(found), (*notes, *scored.notes))


def _undefined(reason: str) -> Comparison:
    return Comparison(None, None, None, 0, reason)


def _gain(indicator: Indicator, before: str, after: str, scored: ScoredSet) -> Comparison:
    """How much better `after` does, on the tasks that both have."""
    sides = [indicator.of(agent) for agent in (after, before)]
    paired = pd.concat(sides[:: indicator.sign], axis=1, join="inner")
    both, tasks = paired.to_numpy(), paired.index
    if not len(both):
        return _undefined(f"{indicator.name} has no task with a value for both")
    named = indicator.on_questions(scored.questions)
    key_of = dict(zip(named.question, named.question_id, strict=True))
    units = scored.clusters.units(pd.Index([key_of.get(task, task) for task in tasks]))
    found = compare_means(both[:, 0], both[:, 1], np.arange(len(both)), units)
    if indicator.per == "agent":
        return Comparison(found.value, None, None, 1, "the file gives one value for each agent, not one for each task")
    if len(both) < LEAST_SHARE * (most := max(map(len, sides))):
        return replace(found, warning=f"only {len(both):,} of the {most:,} {_IN_COMMON}")
    return found


def _is_small(gain: Comparison, indicator: Indicator) -> bool:
    """Whether the interval rules out a gain that matters."""
    return gain.high is not None and not gain.warning and bool(gain.high <= _margin(indicator))


def _margin(indicator: Indicator) -> float:
    return MARGIN * float(indicator.values.value.std(ddof=0))


def _gap_finding(indicator: Indicator, a: str | None, b: str | None, gap: Comparison, lead: Comparison) -> Finding:
    if gap.value is None:
        advice = "Name the system tuned for the real world and the one tuned for the benchmark; measure both alike."
        return Finding(GAP, "", "not checked", f"There is no gap to measure: {gap.reason}.", advice)
    evidence = f"On {indicator.name}, the lead of {a} over {b} is {_in_words(gap, indicator)}."
    evidence += f" Caution: {gap.warning}." if gap.warning else ""
    if gap.value > 0 and gap.p is not None and gap.p <= SIGNIFICANCE:
        if lead.high is not None and lead.high < 0:
            evidence += f" But {a} also leads on the set, so the set ranks these two rightly."
            advice = "The gap shows a weaker system, not a cost of tuning. Compare two that differ only in tuning."
            return Finding(GAP, indicator.name, "inconclusive", evidence, advice)
        advice = (
            "Tuning for this set costs real-world performance, unless these very tasks were used to pick a system. "
            "Tune on other questions than you report on, and on some from real use."
        )
        return Finding(GAP, indicator.name, "evidence", evidence, advice)
    margin = f"{_margin(indicator):.2g}, a tenth of the indicator's standard deviation"
    if _is_small(gap, indicator):
        return Finding(GAP, indicator.name, "no evidence", evidence, f"The interval rules out a gap over {margin}.")
    if indicator.per == "agent":
        return Finding(GAP, indicator.name, "inconclusive", evidence, "Import its values task by task.")
    return Finding(GAP, indicator.name, "inconclusive", evidence, f"Measure more tasks, to rule out {margin}.")


def _lineages(agents: Sequence[str]) -> dict[str, list[str]]:
    """Each agent's versions, oldest first. They are found by name (`bot`, `bot (v2)`), so imported ones count too."""
    numbered: dict[str, list[tuple[int, str]]] = {}
    stems: dict[str, str] = {}
    for agent in agents:
        stem, number = named.groups() if (named := _VERSION.fullmatch(agent)) else (agent, "1")
        numbered.setdefault(stems.setdefault(fold(stem), stem), []).append((int(number), agent))
    return {stem: [agent for _, agent in sorted(versions)] for stem, versions in numbered.items() if len(versions) > 1}


def _steps(lineage: str, agents: Sequence[str], indicator: Indicator, scored: ScoredSet) -> list[Step]:
    """From each version to the next, and also from the first to the last, where many small changes add up."""
    pairs = list(dict.fromkeys([*pairwise(agents), (agents[0], agents[-1])]))
    scores = [scored.difference(after, before) for before, after in pairs]
    reals = [_gain(indicator, *pair, scored) for pair in pairs]
    steps = []
    for pair, score, real, rose, moved in zip(pairs, scores, reals, _signs(scores), _signs(reals), strict=True):
        if rose <= 0:
            verdict = _UNCLEAR if moved < 0 else _NO_GAIN
        else:
            verdict = {1: _FOLLOWED, -1: _FELL}.get(moved, _FLAT if _is_small(real, indicator) else _UNCLEAR)
        steps.append(Step(lineage, *pair, score, real, verdict))
    return steps


def _signs(gains: Sequence[Comparison]) -> list[int]:
    """The direction of each change that holds up under Holm's correction, and 0 for the others."""
    adjusted = stats.holm([gain.p for gain in gains])
    return [
        0 if p is None or p > SIGNIFICANCE or not gain.value else 1 if gain.value > 0 else -1
        for gain, p in zip(gains, adjusted, strict=True)
    ]


def _versions_finding(steps: Sequence[Step], indicator: Indicator, missing: Sequence[str]) -> Finding:
    diverged, verdicts = [step for step in steps if step.verdict in (_FELL, _FLAT)], {step.verdict for step in steps}
    step = (diverged or steps)[-1]
    score = replace(step.score, n=step.score.questions).as_text("+z.3g", named=True, unit="question")
    evidence = (
        f"From {step.before} to {step.after} the gain is {score} on the set, "
        f"and {_in_words(step.indicator, indicator)} on {indicator.name}."
    )
    partial = [warning for one in steps if _IN_COMMON in (warning := one.indicator.warning or "")]
    evidence += f" Caution: in one step, {partial[0]}." if partial else ""
    evidence += f" Not measured: {listed(missing)}." if missing else ""
    if diverged:
        advice = "The score rose and the real world did not. Stop tuning on this set, and test on fresh questions."
        return Finding(VERSIONS, step.lineage, "evidence", evidence, advice)
    if missing or partial:
        return Finding(VERSIONS, step.lineage, "inconclusive", evidence, "Measure every version on the same tasks.")
    if _FOLLOWED in verdicts and _UNCLEAR not in verdicts:
        advice = "Wherever the score clearly rose, so did the indicator."
        return Finding(VERSIONS, step.lineage, "no evidence", evidence, advice)
    advice = "It takes a clear gain on the set, and enough tasks to tell whether the real world followed."
    return Finding(VERSIONS, step.lineage, "inconclusive", evidence, advice)


def _in_words(gain: Comparison, indicator: Indicator) -> str:
    return gain.as_text("+z.3g", named=True, unit="pair" if indicator.per == "agent" else "task")
