"""How often each agent shows each failure mode, and whether that has changed since its version before."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd

from juryroom import stats
from juryroom.domain.estimate import Estimate
from juryroom.domain.estimates import estimate_frame
from juryroom.domain.scales import fold
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.features.calibration import gate
from juryroom.features.failures import modes
from juryroom.features.scores import comparisons, loading, tables, versions
from juryroom.features.scores.comparisons import HeadToHead
from juryroom.features.scores.scoring import SIGNIFICANCE
from juryroom.features.scores.sheet import CORRECTED, JUDGES, PEOPLE, Sheet
from juryroom.store import answers, members, questions
from juryroom.store.database import Database

DOWN, UP, UNCLEAR = "down", "up", "unclear"
NOT_JUDGED = "not judged yet"


@dataclass(frozen=True, kw_only=True)
class Rate(Estimate):
    """The share of an agent's answers that show a mode. `text` gives it in words, and `about` what it rests on.

    `change` from the agent `against` is down or up only if the paired test holds under Holm's correction, which is
    over all the modes and agents. `gate` says whether each judge is trusted.
    """

    mode: str
    criterion: str
    agent: str
    basis: str
    labels: int | None
    missing: int
    to_rate: int
    gate: str
    text: str
    about: str
    against: str | None = None
    change: str | None = None
    p_holm: float | None = None

    @property
    def sentence(self) -> str:
        return f"{self.mode}: {self.text}"


def as_frame(rates: Sequence[Rate]) -> pd.DataFrame:
    columns = [field.name for field in fields(Rate)[len(fields(Estimate)) :]]
    rows = [({"sentence": rate.sentence}, rate) for rate in rates]
    return estimate_frame(rows, [*columns, "sentence"], {"labels": "Int64", "p_holm": "Float64"})


def of_set(database: Database, set_name: str, against: str | None = None) -> list[Rate]:
    """For the modes that a judge has looked for, as they are worded now."""
    with questions.reading(database, set_name) as (stored, set_id):
        every, criteria = modes.of_set(stored, set_id), members.criteria(stored, set_id)
        lines = list(versions.of_set(stored, set_id).values())
    agents = {fold(name): name for line in lines for name in line}
    if against is not None and fold(against) not in agents:
        raise JuryroomError(f"The set has no agent {quoted(against)}. It has: {listed(agents.values())}.")
    found: list[tuple[Rate, HeadToHead | None]] = []
    for mode in every:
        if judged := mode.judged_on(criteria):
            sheet = loading.load_any(database, Scope(set_name, judged.criterion.name))
            for rate in _rates(mode.name, sheet):
                other = _earlier(rate.agent, lines, sheet.by_agent) if against is None else agents[fold(against)]
                comparable = other != rate.agent and {other, rate.agent} <= sheet.by_agent.keys()
                pair = comparisons.head_to_head(sheet, rate.agent, str(other), "mean") if comparable else None
                found.append((rate, pair))
    adjusted = stats.holm([pair.difference.p if pair else None for _, pair in found])
    return [_compared(rate, pair, p) if pair else rate for (rate, pair), p in zip(found, adjusted, strict=True)]


def _rates(mode: str, sheet: Sheet) -> Iterator[Rate]:
    name = sheet.criterion.name
    reports = gate.load(sheet.database, sheet.scope.set_name, name).reports(None, brief=True)
    trust = "; ".join(
        f"{one.judge}: {one.status}"
        + (f", kappa {one.as_text('z.2f', why=False, unit='label')}" if one.value is not None else "")
        for one in reports
    )
    unjudged = _unjudged(sheet)
    for row, score in tables.score_rows(sheet, "criterion", []):
        agent = str(row["agent"])
        counts = sheet.counts(sheet.by_agent[agent], score.basis)
        missing, to_rate = counts["missing"], counts["to_rate"] + unjudged.pop(agent, 0)
        basis = {
            JUDGES: "By the judge alone, not yet corrected by blind labels",
            CORRECTED: f"Corrected by {counted(score.labels or 0, 'blind label')}",
            PEOPLE: "By people's labels on every answer",
        }
        about = [
            f"{basis[score.basis]}; {counted(score.n, 'answer')} to {score.sample}.",
            f"{missing:,} with no answer or no verdict, so the interval allows for yes and for no." if missing else "",
            f"{to_rate:,} left to judge, and not in this rate." if to_rate else "",
            f"Caution: {score.warning}." if score.warning else "",
        ]
        yield Rate(
            **vars(score.plain()),
            mode=mode,
            criterion=name,
            agent=agent,
            basis=score.basis,
            labels=score.labels,
            missing=missing,
            to_rate=to_rate,
            gate=trust,
            text=_percent(score) + (" by the judge alone" if score.basis == JUDGES and score.value is not None else ""),
            about=" ".join(filter(None, about)),
        )
    for agent, count in unjudged.items():
        yield Rate(
            **vars(Estimate(None, None, None, 0, NOT_JUDGED)),
            mode=mode,
            criterion=name,
            agent=agent,
            basis=JUDGES,
            labels=None,
            missing=0,
            to_rate=count,
            gate=trust,
            text=NOT_JUDGED,
            about=f"{counted(count, 'answer')} left to judge.",
        )


def _unjudged(sheet: Sheet) -> dict[str, int]:
    """How many of each agent's current answers the sheet lacks. One rated only in pairs or by points has no item."""
    with sheet.database.read() as stored:
        given = answers.imported_counts(stored, sheet.set_id, run_too=True)
    asked = {one.variant_id(level) for one in sheet.questions.values() for level in one.wordings}
    judged = Counter(sheet.rows.agent[sheet.rows.place >= 0])
    current = Counter({agent: sum(own[id_] for id_ in asked & own.keys()) for agent, own in given.items()})
    return dict(current - judged)


def _earlier(agent: str, lines: Iterable[Sequence[str]], judged: Collection[str]) -> str | None:
    """The last of the agent's earlier versions that has been judged."""
    before = [other for line in lines if agent in line for other in line[: line.index(agent)] if other in judged]
    return before[-1] if before else None


def _compared(rate: Rate, pair: HeadToHead, p: float | None) -> Rate:
    gap, now, before = pair.difference, pair.a_score.value, pair.b_score.value
    rate = replace(rate, against=pair.b, change=UNCLEAR, p_holm=p)
    if p is None or gap.value is None or now is None or before is None or rate.value is None:
        return replace(rate, about=f"{rate.about} It cannot be compared with {pair.b}: {gap.reason}.")
    change = UNCLEAR if p > SIGNIFICANCE else DOWN if gap.value < 0 else UP
    words = f"{'not clearly different' if change == UNCLEAR else change} from {_share(before)}%"
    # The test is on what both were asked, and by the judges unless labels lead for both.
    if gap.basis != rate.basis or not np.isclose(now, rate.value, atol=0.005):
        how = ", by the judge alone" if gap.basis == JUDGES else ""
        words = f"; on the {gap.sample} that both have{how}: {_share(now)}%, {words}"
    else:
        words = f", {words}"
    test = f"Against {pair.b}: {gap.as_text('+z.1%')}, Holm's {comparisons.p_text(p)}."
    return replace(rate, change=change, text=rate.text + words, about=f"{rate.about} {test}")


def _percent(figure: Estimate) -> str:
    if figure.value is None:
        return f"undefined ({figure.reason})"
    if figure.low is None or figure.high is None:
        return f"{_share(figure.value)}% ({figure.interval_text()})"
    return f"{_share(figure.value)}% ({_share(figure.low)} to {_share(figure.high)})"


def _share(value: float) -> str:
    """In percent. One that is small never reads as none."""
    return f"{100 * value:.1g}" if 0.0001 <= value < 0.0095 else f"{100 * value:z.0f}"
