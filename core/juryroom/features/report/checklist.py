"""Can this result be trusted? Six lines, each passed, failed or not checked. docs/report.md has the rules."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd

from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, counted, listed
from juryroom.features.calibration import JudgeReport
from juryroom.features.report import threats
from juryroom.features.report.figures import Figures, load
from juryroom.features.report.threats import CONTAMINATION, VALIDITY, Assessed, Threat
from juryroom.features.scores import Gap
from juryroom.features.scores import findings as wordings
from juryroom.features.scores.sheet import CORRECTED, JUDGES
from juryroom.frames import rows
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
_SEE_SCORES, _SEE_CALLS = ("See the scores", "Results"), ("See the failed calls", "Runs")


def lines(figures: Figures | None, assessed: Sequence[Assessed]) -> list[Line]:
    """With no `figures` the set has no verdicts."""
    found = {name: _tried(check, figures) if figures else _UNRATED for name, check in _ON_VERDICTS.items()}
    agents, by_threat = [one.agent for one in figures.agents] if figures else [], {one.threat: one for one in assessed}
    found |= {CONTAMINATION: _contamination(by_threat, agents), VALIDITY: _validity(by_threat)}
    return [replace(line, check=name) for name, line in found.items()]


def by_criterion(database: Database, scope: Scope) -> Iterator[tuple[Figures | None, list[Assessed], list[Line]]]:
    """Each criterion's figures, threats and lines. A set without verdicts has one such entry, with no figures."""
    criteria = load(database, scope)
    for figures in chain([next(criteria, None)], criteria):
        assessed = threats.assess(database, figures.scope if figures else scope)
        yield figures, assessed, lines(figures, assessed)


def as_frame(criteria: Iterable[tuple[str | None, Sequence[Line]]]) -> pd.DataFrame:
    records = [{"criterion": name, **vars(line)} for name, own in criteria for line in own]
    return pd.DataFrame(records, columns=["criterion", "check", "status", "evidence", "step", "page", "view"])


def headline(statuses: Sequence[str]) -> str:
    failed, unchecked, total = statuses.count(FAILED), statuses.count(NOT_CHECKED), len(statuses)
    are_open = "is open" if unchecked == 1 else "are open"
    if failed:
        rest = f", and {unchecked} more {are_open}" if unchecked else ""
        return f"Not as it stands: {failed} of the {total} checks failed{rest}."
    if unchecked:
        return f"Not known yet: no check failed, but {unchecked} of the {total} {are_open}."
    return f"Yes, as far as these {total} checks can tell: all passed."


def _tried(check: Callable[[Figures], Line], figures: Figures) -> Line:
    try:
        return check(figures)
    except JuryroomError as refusal:
        return Line(NOT_CHECKED, str(refusal), *_SEE_SCORES)


def _sample_size(figures: Figures) -> Line:
    board, agents, plan = figures.board, figures.agents, ("Plan a larger study", "Plan")
    if all(one.value is None for one in agents):
        why = agents[0].reason if agents else "no agent has one"
        return Line(NOT_CHECKED, f"There is no score: {why}.", *_SEE_SCORES)
    margins = []
    for one in agents:
        if one.low is None or one.high is None:
            return Line(FAILED, f"The score of {one.agent} has no interval: {one.reason}.", *plan)
        margins.append((one.high - one.low) / 2)
    margin, span = max(margins), float(np.ptp(figures.table.criterion.scale.bounds))
    widest, aim = agents[margins.index(margin)], PRECISION * span
    words = f"The widest interval, that of {widest.agent}, is {widest.interval_text()}"
    words += f" on {widest.sample}." + (f" {board.sentence}" if len(agents) > 1 else "")
    pools = {one.pool for one in agents} - {None}
    if len(pools) > 1 and all(one.basis == JUDGES for one in agents) and board.strengths.empty:
        return Line(NOT_CHECKED, words, "Rate the rest", "Results")
    gaps = rows(board.neighbours, Gap)
    ordered = len(gaps) == len(agents) - 1 > 0 and all(gap.apart and (gap.value or 0) > 0 for gap in gaps)
    if ordered and (cautions := [gap.warning for gap in gaps if gap.warning]):
        words += f" Caution: {cautions[0]}."
    if unscored := figures.without_verdicts:
        words += f" No verdict yet on {counted(unscored, 'question')}, new or edited: a run would add them."
    if ordered or margin <= aim:
        return Line(PASSED, words, *_SEE_SCORES)
    if widest.basis == CORRECTED:
        return Line(FAILED, f"{words} More labels would narrow it.", "Label more", "Calibration", "corrected")
    if widest.missing > aim / span * widest.n:
        return Line(FAILED, f"{words} Most of that is for {counted(widest.missing, 'missing verdict')}.", *_SEE_CALLS)
    needed = math.ceil(widest.questions * (margin / aim) ** 2 / 10) * 10
    return Line(FAILED, f"{words} Roughly {needed:,} questions would narrow it to ±{aim:g}.", *plan)


def _calibration(figures: Figures) -> Line:
    """Only labels on every agent's answers pass this. A judge with a good kappa may still favour one agent."""
    nominal = figures.table.criterion.scale.kind == "nominal"
    if not (agents := [one for one in figures.agents if nominal or one.value is not None]):
        return Line(NOT_CHECKED, "No rater gave a verdict that can be read.", *_SEE_CALLS)
    if not (unchecked := [one for one in agents if one.basis == JUDGES]):
        failed = listed(one.judge for one in figures.judges if one.status == NOT_TRUSTED)
        alone = f" Without people's labels, these could not be trusted: {failed}." if failed else ""
        return Line(PASSED, figures.board.source + alone, "See the corrected scores", "Calibration", "corrected")
    relied_on = list(dict.fromkeys(name for one in unchecked for name in one.panel))
    judges = [one for one in figures.judges if one.judge in relied_on]
    bar = f"kappa with people must clear {figures.gate.threshold:g}"
    label = "Label a random sample", "Calibration", "gate"
    if bad := [one for one in judges if one.status == NOT_TRUSTED or one.drift]:
        named = _kappas(bad) or listed(one.judge for one in bad)
        return Line(FAILED, f"Not trusted, or drifting: {named}; {bar}.", *label)
    trusted = [one for one in judges if one.status == TRUSTED and not one.uncovered]
    if nominal and {one.judge for one in trusted} == set(relied_on):
        return Line(PASSED, f"Every judge behind the verdicts is trusted: {_kappas(trusted)}; {bar}.", *label)
    whose = "" if len(unchecked) == len(agents) else f" of {listed(one.agent for one in unchecked)}"
    so_far = f" So far: {measured}; {bar}." if (measured := _kappas(judges)) else ""
    words = f"The scores{whose} rest on {listed(relied_on)}, and people's blind labels have not yet corrected them."
    return Line(NOT_CHECKED, words + so_far, *label)


def _kappas(judges: Sequence[JudgeReport]) -> str:
    measured = (one for one in judges if one.low is not None)
    return listed(f"{one.judge} {one.value:z.2f} ({one.interval_text('z.2f')}, n = {one.n:,})" for one in measured)


def _people(figures: Figures) -> Line:
    kappa, bar, more = figures.gate.people, figures.gate.threshold, ("Assign two people", "People")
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
    if figures.table.items.formality.nunique() < 2:
        return Line(NOT_CHECKED, "Each question was asked in only one wording.", *write)
    found = figures.formality.findings
    status, shown = FAILED, found[found.finding.isin([wordings.SCORE_CHANGES, wordings.ANSWERS_CHANGE])]
    if shown.empty:
        unsettled = found[found.finding != wordings.STEADY]
        status, shown = (PASSED, found) if unsettled.empty else (NOT_CHECKED, unsettled)
    others = f" See also {listed(shown.agent[1:])}." if len(shown) > 1 else ""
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
