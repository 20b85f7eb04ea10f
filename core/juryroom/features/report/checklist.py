"""Can this result be trusted? Six lines, each passed, failed or not checked. docs/report.md has the rules."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, counted, listed
from juryroom.features.report import threats
from juryroom.features.report.figures import Figures
from juryroom.features.report.threats import CONTAMINATION, VALIDITY, Assessed, Threat
from juryroom.features.scores import findings as wordings
from juryroom.features.scores.sheet import CORRECTED, JUDGES
from juryroom.stats.looks import NOT_TRUSTED, TRUSTED
from juryroom.store.database import Database

PASSED, FAILED, NOT_CHECKED = "passed", "failed", "not checked"

# Of the scale: how far a score's interval may reach to either side, on average, for the score to stand alone.
PRECISION = 0.05


@dataclass(frozen=True)
class Line:
    """`step` is the next thing to do, on the studio's `page`, in its `view` if it has several."""

    status: str
    evidence: str
    step: str
    page: str
    view: str = ""
    check: str = ""


_OPENINGS = {
    "evidence": "Evidence of:",
    "no evidence": "No evidence of:",
    "inconclusive": "Inconclusive about:",
    "not checked": "Not checked for:",
}
_UNRATED = Line(NOT_CHECKED, "No answer has a verdict yet.", "Launch a run", "Runs")


def lines(figures: Figures | None, assessed: Sequence[Assessed]) -> list[Line]:
    """With no `figures` the set has no verdicts."""
    found = {name: _tried(check, figures) if figures else _UNRATED for name, check in _ON_VERDICTS.items()}
    agents = [] if figures is None else list(figures.board.agents.agent)
    found[CONTAMINATION] = _contamination({one.threat: one for one in assessed}, agents)
    found[VALIDITY] = _validity({one.threat: one for one in assessed})
    return [replace(line, check=name) for name, line in found.items()]


def of(database: Database, scope: Scope, figures: Figures | None) -> list[Line]:
    return lines(figures, threats.assess(database, figures.scope if figures else scope))


def headline(statuses: Sequence[str]) -> str:
    failed, unchecked, total = statuses.count(FAILED), statuses.count(NOT_CHECKED), len(statuses)
    if failed:
        rest = f", and {unchecked} more {'is' if unchecked == 1 else 'are'} open" * bool(unchecked)
        return f"Not as it stands: {failed} of the {total} checks failed{rest}."
    if unchecked:
        return (
            f"Not known yet: no check failed, but {unchecked} of the {total} {'is' if unchecked == 1 else 'are'} open."
        )
    return f"Yes, as far as these {total} checks can tell: all passed."


def _tried(check: Callable[[Figures], Line], figures: Figures) -> Line:
    try:
        return check(figures)
    except JuryroomError as refusal:
        return Line(NOT_CHECKED, str(refusal), "See the scores", "Results")


def _sample_size(figures: Figures) -> Line:
    board = figures.board
    agents, span = board.agents, float(np.ptp(figures.panel.criterion.scale.bounds))
    if agents.empty or agents.value.isna().all():
        why = "no agent has one" if agents.empty else agents.reason[0]
        return Line(NOT_CHECKED, f"There is no score: {why}.", "See the scores", "Results")
    plan = "Plan a larger study", "Plan"
    if len(open_ended := agents[agents.low.isna()]):
        first = open_ended.iloc[0]
        return Line(FAILED, f"The score of {first.agent} has no interval: {first.reason}.", *plan)
    reaches = ((agents.high - agents.low) / 2).astype(float)
    widest, reach, aim = agents.loc[reaches.idxmax()], reaches.max(), PRECISION * span
    size = (
        f"The widest interval, that of {widest.agent}, is {widest.low:z.3f} to {widest.high:z.3f} "
        f"on {counted(widest.questions, 'question')}."
    )
    gaps = board.neighbours
    if agents.pool.nunique() > 1 and (agents.basis == JUDGES).all() and not len(board.strengths):
        return Line(NOT_CHECKED, f"{size} {board.sentence}", "Rate the rest", "Results")
    ordered = len(gaps) == len(agents) - 1 > 0 and bool((gaps.apart & (gaps.value > 0)).all())
    order = f" {board.sentence}" * (len(agents) > 1)
    if ordered and len(cautions := gaps.warning.dropna()):
        order += f" Caution: {cautions.iloc[0]}."
    if unscored := figures.without_verdicts:
        order += f" No verdict yet on {counted(unscored, 'question')}, new or edited: a run would add them."
    if ordered or reach <= aim:
        return Line(PASSED, size + order, "See the scores", "Results")
    if widest.basis == CORRECTED:
        return Line(FAILED, f"{size}{order} More labels would narrow it.", "Label more", "Calibration", "corrected")
    if widest.missing > aim / span * widest.n:
        words = f"{size}{order} Most of that is for {counted(widest.missing, 'missing verdict')}."
        return Line(FAILED, words, "See the failed calls", "Runs")
    needed = math.ceil(widest.questions * (reach / aim) ** 2 / 10) * 10
    return Line(FAILED, f"{size}{order} Roughly {needed:,} questions would narrow it to ±{aim:g}.", *plan)


def _calibration(figures: Figures) -> Line:
    """Only labels on every agent's answers pass this. A judge with a good kappa may still favour one agent."""
    agents, see = figures.board.agents.dropna(subset="value"), ("See the corrected scores", "Calibration", "corrected")
    if figures.panel.criterion.scale.kind == "nominal":
        agents = figures.board.agents
    if agents.empty:
        return Line(NOT_CHECKED, "No rater gave a verdict that can be read.", "See the failed calls", "Runs")
    unchecked = agents[agents.basis == JUDGES]
    if unchecked.empty:
        failed = figures.gate.judge[figures.gate.status == NOT_TRUSTED]
        alone = f" Without people's labels, these could not be trusted: {listed(failed)}." if len(failed) else ""
        return Line(PASSED, figures.board.source + alone, *see)
    relied_on = list(dict.fromkeys(name for panel in unchecked.panel for name in panel))
    gate = figures.gate[figures.gate.judge.isin(relied_on)]

    def kappas(rows: pd.Series) -> str:
        return listed(
            f"{row.judge} {row.value:z.2f} ({row.low:z.2f} to {row.high:z.2f}, n = {row.n:,})"
            for row in gate[rows].dropna(subset="low").itertuples()
        )

    bar = f"kappa with people must clear {figures.threshold:g}"
    label = "Label a random sample", "Calibration", "gate"
    if (bad := (gate.status == NOT_TRUSTED) | gate.drift.astype(bool)).any():
        return Line(FAILED, f"Not trusted, or drifting: {kappas(bad) or listed(gate.judge[bad])}; {bar}.", *label)
    trusted = (gate.status == TRUSTED) & (gate.uncovered == 0)
    if figures.panel.criterion.scale.kind == "nominal" and set(gate.judge[trusted]) == set(relied_on):
        return Line(PASSED, f"Every judge behind the verdicts is trusted: {kappas(trusted)}; {bar}.", *label)
    whose = "" if len(unchecked) == len(agents) else f" of {listed(unchecked.agent)}"
    so_far = f" So far: {measured}; {bar}." if (measured := kappas(gate.low.notna())) else ""
    words = f"The scores{whose} rest on {listed(relied_on)}, and people's blind labels have not yet corrected them."
    return Line(NOT_CHECKED, words + so_far, *label)


def _people(figures: Figures) -> Line:
    kappa, bar = figures.people, figures.threshold
    more = "Assign two people", "People"
    if kappa.low is None or kappa.high is None:
        return Line(NOT_CHECKED, f"There is no kappa among people: {kappa.reason}.", *more)
    words = f"Kappa among the people is {kappa}" + (f" ({kappa.warning})" if kappa.warning else "")
    if kappa.low > bar:
        return Line(PASSED, f"{words}, above {bar:g}.", "See the agreement", "Agreement")
    if kappa.high < bar:
        return Line(FAILED, f"{words}, below {bar:g}: the rubric may be unclear.", "Hold a calibration round", "People")
    return Line(NOT_CHECKED, f"{words}: too few labels to tell whether it clears {bar:g}.", *more)


def _formality(figures: Figures) -> Line:
    write = "Add variants, and run them", "Variants"
    if figures.panel.items.formality.nunique() < 2:
        return Line(NOT_CHECKED, "Each question was asked in only one wording.", *write)
    found = figures.formality.findings
    changed = found[found.finding.isin([wordings.SCORE_CHANGES, wordings.ANSWERS_CHANGE])]
    unsettled = found[found.finding != wordings.STEADY]
    status, shown = (
        (FAILED, changed) if len(changed) else (NOT_CHECKED, unsettled) if len(unsettled) else (PASSED, found)
    )
    others = f" See also {listed(shown.agent[1:])}." * (len(shown) > 1)
    step = write if shown.finding.iloc[0] == wordings.NO_VARIANTS else ("See the scores by wording", "Formality")
    return Line(status, shown.sentence.iloc[0] + others, *step)


def _contamination(assessed: Mapping[Threat, Assessed], agents: Sequence[str]) -> Line:
    """A pass needs a corpus scan, or a check of each agent, and none of these left inconclusive."""
    direct = [assessed[threat] for threat in (threats.COPIES, threats.FAMILIAR, threats.ORDER)]
    cleared = {finding.subject for one in direct[1:] for finding in one.findings if finding.status == "no evidence"}
    covered = direct[0].status == "no evidence" or (bool(agents) and cleared >= set(agents))
    # That a provider has been sent the questions endangers later results, not this one.
    own = [one for threat, one in assessed.items() if threat.page == CONTAMINATION and threat != threats.EXPOSED]
    return _summed_up(own, covered and all(one.status != "inconclusive" for one in direct))


def _validity(assessed: Mapping[Threat, Assessed]) -> Line:
    """A pass needs the sub-skills covered, and an indicator that goes with the score."""
    backed = any(finding.status == "no evidence" for finding in assessed[threats.UNRELATED].findings)
    own = [one for threat, one in assessed.items() if threat.page == VALIDITY]
    return _summed_up(own, backed and assessed[threats.UNCOVERED].status == "no evidence")


def _summed_up(assessed: Sequence[Assessed], enough: bool) -> Line:
    having = {status: [one.threat for one in assessed if one.status == status] for status in _OPENINGS}
    words = " ".join(
        f"{_OPENINGS[status]} {'; '.join(threat.name.lower() for threat in own)}."
        for status, own in having.items()
        if own
    )
    if found := having["evidence"]:
        return Line(FAILED, words, "See the evidence", found[0].page, found[0].view)
    if enough:
        return Line(PASSED, words, "See the checks", assessed[0].threat.page, "summary")
    first = next(one.threat for one in assessed if one.status != "no evidence")
    return Line(NOT_CHECKED, words, first.step, first.page, first.view)


_ON_VERDICTS: dict[str, Callable[[Figures], Line]] = {
    "Sample size": _sample_size,
    "Judge calibration": _calibration,
    "Agreement among people": _people,
    "Formality sensitivity": _formality,
}
