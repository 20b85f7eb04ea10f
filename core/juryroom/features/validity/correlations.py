"""Whether scores correlate with independent indicators, across agents and across answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from juryroom.defaults import LEAST_SHARE
from juryroom.domain.estimate import Estimate
from juryroom.domain.findings import Finding
from juryroom.domain.scales import fold, folded
from juryroom.errors import counted, listed
from juryroom.features.validity.indicators import Indicator
from juryroom.features.validity.scored import ScoredSet
from juryroom.frames import places
from juryroom.stats import rank_correlation
from juryroom.stats.association import across_agents

CHECK = "mismatch with an indicator"

# The correlations to reach: Cohen's large and medium. Single answers are far noisier than agents' means.
BARS = {"agent": 0.5, "answer": 0.3}

SIDES = [f"{side}{part}" for side in ("score", "indicator") for part in ("", "_low", "_high", "_n")]


@dataclass(frozen=True)
class Correlation:
    """One indicator against the scores. Both rhos are positive where a better score goes with a better indicator.

    `agents` has each agent's `score` and `indicator`, with their intervals and sizes. `answers` has both for each agent
    and question; a private question's id is left out. `measured` names all the agents that the indicator has.
    """

    name: str
    per: str
    lower_is_better: bool
    source: str
    measured: tuple[str, ...]
    across_agents: Estimate
    across_answers: Estimate
    agents: pd.DataFrame
    answers: pd.DataFrame
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Correlations:
    indicators: tuple[Correlation, ...]
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]


def analyse(scored: ScoredSet) -> Correlations:
    each = tuple(_correlation(indicator, scored) for indicator in scored.indicators.values())
    advice = "Import experts' judgments, downstream success or outcomes in deployment for the same agents."
    none = Finding(CHECK, "", "not checked", "No independent indicator is imported.", advice)
    return Correlations(each, tuple(f for found in each for f in found.findings) or (none,), scored.notes)


def side_by_side(agents: Sequence[str], indicator: Indicator, scored: ScoredSet) -> pd.DataFrame:
    """Each agent's score beside its mean on the indicator, in the columns SIDES."""
    rows = []
    for agent in agents:
        score, mean = scored.score(agent), indicator.mean(agent)
        rows.append(
            (agent, score.value, score.low, score.high, score.questions, mean.value, mean.low, mean.high, mean.n)
        )
    return pd.DataFrame(rows, columns=["agent", *SIDES]).astype({n: "Float64" for n in SIDES if n[-2:] != "_n"})


def _correlation(indicator: Indicator, scored: ScoredSet) -> Correlation:
    agents = side_by_side([agent for agent in scored.agents if fold(agent) in indicator.agents], indicator, scored)
    answers, edited = _answers(indicator, scored), indicator.edited(scored.questions)
    answers = answers[~answers.question_id.isin(edited)].reset_index(drop=True)
    by_agent, by_answer = _across_agents(agents, indicator), _across_answers(answers, indicator, scored)

    found = [_finding(indicator.name, "agent", by_agent, scored)]
    if len(answers):
        found.append(_finding(indicator.name, "answer", by_answer, scored))
    notes = [f"Left out across answers: {counted(len(edited), 'question')} edited since the import."] if edited else []
    if unknown := [name for key, name in indicator.agents.items() if key not in folded(scored.agents)]:
        notes.append(f"In {indicator.source}, but with no score in view: {listed(unknown)}.")
    if absent := [agent for agent in scored.agents if fold(agent) not in indicator.agents]:
        notes.append(f"Scored, but not in {indicator.source}: {listed(absent)}.")
    hidden = answers.question_id.isin([question.key for question in scored.questions if question.private])
    return Correlation(
        indicator.name,
        indicator.per,
        indicator.lower_is_better,
        indicator.source,
        tuple(indicator.agents.values()),
        by_agent,
        by_answer,
        agents,
        answers.assign(question_id=answers.question_id.mask(hidden)),
        tuple(found),
        tuple(notes),
    )


def _across_agents(agents: pd.DataFrame, indicator: Indicator) -> Estimate:
    """Spearman's rho, with a warning where the agents' means are not comparable."""
    rho = across_agents(agents.score.to_numpy(dtype=float), indicator.sign * agents.indicator.to_numpy(dtype=float))
    tasks = indicator.values.question[indicator.values.agent.map(fold).isin(folded(agents.agent))].nunique()
    if uneven := listed(agents.agent[agents.indicator_n < LEAST_SHARE * tasks]):
        return replace(rho, warning=f"the indicator lacks many of its {tasks:,} tasks for {uneven}")
    if uneven := listed(agents.agent[agents.score_n < LEAST_SHARE * agents.score_n.max()]):
        return replace(rho, warning=f"far fewer questions are scored for {uneven}")
    bounded = len(agents) > 0 and agents.indicator_low.notna().all()
    all_overlap = bounded and agents.indicator_low.max() <= agents.indicator_high.min()
    if all_overlap and rho.low is not None and rho.low <= BARS["agent"]:
        return replace(rho, warning="the indicator's intervals all overlap, so its order may be noise")
    return rho


def _answers(indicator: Indicator, scored: ScoredSet) -> pd.DataFrame:
    """The `indicator` and the `score` of each agent on each question that has both."""
    names = {indicator.agents[fold(agent)]: agent for agent in scored.agents if fold(agent) in indicator.agents}
    values = indicator.on_questions(scored.questions)
    values = values.assign(agent=values.agent.map(names)).dropna(subset="agent")
    rows = values.groupby(["question_id", "agent"], sort=False).value.mean().reset_index(name="indicator")
    cells = places(list(rows.question_id), scored.table.index), places(list(rows.agent), scored.agents)
    return rows.assign(score=scored.table.to_numpy()[cells].round(9)).dropna(subset="score").reset_index(drop=True)


def _across_answers(answers: pd.DataFrame, indicator: Indicator, scored: ScoredSet) -> Estimate:
    if answers.empty:
        per = indicator.per
        reason = "no value is for a scored answer" if per == "question" else f"the file gives its values per {per}"
        return Estimate(None, None, None, 0, reason)
    scores, values = answers.score.to_numpy(dtype=float), indicator.sign * answers.indicator.to_numpy(dtype=float)
    rho = rank_correlation(scores, values, method="spearman", questions=scored.clusters.units(answers.question_id))
    rho = replace(scored.clusters.described(rho, answers.question_id), questions=answers.question_id.nunique())
    return replace(rho, reason="one of the two is the same for every answer") if rho.value is None else rho


def _finding(name: str, unit: str, rho: Estimate, scored: ScoredSet) -> Finding:
    """`unit` is what the correlation runs across: agent or answer."""
    if scored.why_unscored or not rho.n:
        reason = scored.why_unscored or "none of its agents has a score"
        return Finding(CHECK, name, "not checked", f"There is nothing to correlate: {reason}.")
    subject, bar, noun = f"{name}, across {unit}s", BARS[unit], "agent" if unit == "agent" else "question"
    covered, total = (rho.n, len(scored.agents)) if unit == "agent" else (rho.questions, len(scored.questions))
    evidence = f"Spearman's rho with the score is {rho.as_text('z.2f', named=True, unit=unit)}"
    if covered < total:
        evidence += f", on {covered:,} of the {counted(total, noun)}."
    else:
        evidence += f", on all {counted(total, noun)}." if unit == "answer" else "."
    if rho.warning:
        advice = "Measure every agent on the same tasks, and on more of them."
        return Finding(CHECK, subject, "inconclusive", f"{evidence} Caution: {rho.warning}.", advice)
    if rho.high is not None and rho.high < bar:
        advice = f"The interval lies below {bar}. Read the answers where the two differ, and fix the rubric or the set."
        return Finding(CHECK, subject, "evidence", evidence, advice)
    if rho.low is not None and rho.low > bar:
        if covered >= LEAST_SHARE * total:
            return Finding(CHECK, subject, "no evidence", evidence, f"The interval lies above {bar}.")
        return Finding(CHECK, subject, "inconclusive", evidence, f"They correlate on those. Measure the other {noun}s.")
    advice = f"To tell, the interval must lie wholly above or below {bar}. Measure more {noun}s."
    return Finding(CHECK, subject, "inconclusive", evidence, advice)
