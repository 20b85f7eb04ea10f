"""Whether scores go with independent indicators, across agents and across answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from juryroom.defaults import LEAST_SHARE
from juryroom.domain.estimate import Estimate
from juryroom.domain.findings import Finding
from juryroom.domain.scales import fold, folded
from juryroom.domain.scope import Scope
from juryroom.errors import counted, listed
from juryroom.features.validity import indicators
from juryroom.features.validity import scored as scored_sets
from juryroom.features.validity.indicators import Indicator
from juryroom.features.validity.scored import ScoredSet, in_words
from juryroom.stats import rank_correlation
from juryroom.stats.association import across_agents
from juryroom.store.database import Database

CHECK = "mismatch with an indicator"

# Cohen's large and medium correlations. Single answers are far noisier than agents' means.
BARS = {"agent": 0.5, "answer": 0.3}

SIDES = [f"{side}{part}" for side in ("score", "indicator") for part in ("", "_low", "_high", "_n")]


@dataclass(frozen=True)
class Correlation:
    """One indicator against the scores. Both rhos are positive where a better score goes with a better indicator.

    `agents` has each one's `score` and `indicator`, with their intervals and sizes. `answers` has both for each agent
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


def analyse(database: Database, marks: ScoredSet) -> Correlations:
    with database.read() as tables:
        stored = indicators.every(tables, marks.set_id)
    each = tuple(_correlation(indicator, marks) for indicator in stored)
    advice = "Import experts' judgments, downstream success or outcomes in deployment for the same agents."
    none = Finding(CHECK, "", "not checked", "No independent indicator is imported.", advice)
    return Correlations(each, tuple(f for found in each for f in found.findings) or (none,), marks.notes)


def findings(database: Database, scope: Scope) -> list[Finding]:
    return list(analyse(database, scored_sets.of(database, scope, lenient=True)).findings)


def side_by_side(agents: Sequence[str], indicator: Indicator, marks: ScoredSet) -> pd.DataFrame:
    rows = []
    for agent in agents:
        score, other = marks.score(agent), indicator.mean(agent)
        rows.append(
            (agent, score.value, score.low, score.high, score.questions, other.value, other.low, other.high, other.n)
        )
    return pd.DataFrame(rows, columns=["agent", *SIDES]).astype({n: "Float64" for n in SIDES if n[-2:] != "_n"})


def _correlation(indicator: Indicator, marks: ScoredSet) -> Correlation:
    sign = -1 if indicator.lower_is_better else 1
    agents = side_by_side([agent for agent in marks.table if fold(agent) in indicator.agents], indicator, marks)
    of_agents = across_agents(agents.score.to_numpy(dtype=float), sign * agents.indicator.to_numpy(dtype=float))
    tasks = indicator.values.question[indicator.values.agent.map(fold).isin(folded(agents.agent))].nunique()
    if uneven := [row.agent for row in agents.itertuples() if row.indicator_n < LEAST_SHARE * tasks]:
        of_agents = replace(of_agents, warning=f"the indicator lacks many of its {tasks:,} tasks for {listed(uneven)}")
    elif uneven := [row.agent for row in agents.itertuples() if row.score_n < LEAST_SHARE * agents.score_n.max()]:
        of_agents = replace(of_agents, warning=f"far fewer questions are scored for {listed(uneven)}")
    elif _blurred(agents) and of_agents.low is not None and of_agents.low <= BARS["agent"]:
        of_agents = replace(of_agents, warning="the indicator's intervals all overlap, so its order may be noise")
    answers, edited = _answers(indicator, marks), indicator.edited(marks.questions)
    answers = answers[~answers.question_id.isin(edited)].reset_index(drop=True)
    of_answers = _across_answers(answers, sign, indicator.per)

    found = [_finding(indicator.name, "agent", of_agents, of_agents.n, marks.table.shape[1], marks)]
    if len(answers):
        found.append(_finding(indicator.name, "answer", of_answers, of_answers.questions, len(marks.questions), marks))
    notes = [f"Left out across answers: {counted(len(edited), 'question')} edited since the import."] * bool(edited)
    if unknown := [name for key, name in indicator.agents.items() if key not in folded(marks.table)]:
        notes.append(f"In {indicator.source}, but with no score in view: {listed(unknown)}.")
    if absent := [agent for agent in marks.table if fold(agent) not in indicator.agents]:
        notes.append(f"Scored, but not in {indicator.source}: {listed(absent)}.")
    hidden = answers.question_id.isin([question.key for question in marks.questions if question.private])
    return Correlation(
        indicator.name,
        indicator.per,
        indicator.lower_is_better,
        indicator.source,
        tuple(indicator.agents.values()),
        of_agents,
        of_answers,
        agents,
        answers.assign(question_id=answers.question_id.mask(hidden)),
        tuple(found),
        tuple(notes),
    )


def _blurred(agents: pd.DataFrame) -> bool:
    bounded = agents.dropna(subset="indicator_low")
    return len(bounded) == len(agents) > 0 and bool(bounded.indicator_low.max() <= bounded.indicator_high.min())


def _answers(indicator: Indicator, marks: ScoredSet) -> pd.DataFrame:
    names = {indicator.agents[fold(agent)]: agent for agent in marks.table if fold(agent) in indicator.agents}
    values = indicator.on_questions(marks.questions)
    values = values.assign(agent=values.agent.map(names)).dropna(subset="agent")
    rows = values.groupby(["question_id", "agent"], sort=False).value.mean().reset_index(name="indicator")
    places = marks.table.index.get_indexer(rows.question_id), marks.table.columns.get_indexer(rows.agent)
    return rows.assign(score=marks.table.to_numpy()[places].round(9)).dropna(subset="score").reset_index(drop=True)


def _across_answers(answers: pd.DataFrame, sign: int, per: str) -> Estimate:
    if answers.empty:
        reason = "no value is for a scored answer" if per == "question" else f"the file gives its values per {per}"
        return Estimate(None, None, None, 0, reason)
    scores, values = (answers[name].to_numpy(dtype=float) for name in ("score", "indicator"))
    found = rank_correlation(scores, sign * values, method="spearman", questions=answers.question_id.to_numpy())
    return replace(found, reason="one of the two is the same for every answer") if found.value is None else found


def _finding(name: str, unit: str, rho: Estimate, covered: int, total: int, marks: ScoredSet) -> Finding:
    subject, bar, whole = f"{name}, across {unit}s", BARS[unit], "agent" if unit == "agent" else "question"
    if marks.why_none or not rho.n:
        reason = marks.why_none or "none of its agents has a score"
        return Finding(CHECK, name, "not checked", f"There is nothing to correlate: {reason}.")
    evidence = f"Spearman's rho with the score is {in_words(rho, unit)}"
    if covered < total:
        evidence += f", on {covered:,} of the {counted(total, whole)}."
    else:
        evidence += f", on all {counted(total, whole)}." if unit == "answer" else "."
    evidence += f" Caution: {rho.warning}." if rho.warning else ""
    if rho.high is not None and rho.high < bar and not rho.warning:
        advice = (
            f"The interval lies below {bar}. Read the answers on which the two part, and fix the rubric or the set."
        )
        return Finding(CHECK, subject, "evidence", evidence, advice)
    if rho.low is not None and rho.low > bar and not rho.warning:
        if covered >= LEAST_SHARE * total:
            return Finding(CHECK, subject, "no evidence", evidence, f"The interval lies above {bar}.")
        return Finding(CHECK, subject, "inconclusive", evidence, f"They go together there. Measure the other {whole}s.")
    advice = f"To tell, the interval must lie wholly above or below {bar}. Measure more {whole}s."
    if rho.warning:
        advice = "Measure every agent on the same tasks, and on more of them."
    return Finding(CHECK, subject, "inconclusive", evidence, advice)
