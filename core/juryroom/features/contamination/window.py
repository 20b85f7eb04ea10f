"""A rolling window: scores on the questions dated after each agent's cutoff, beside those on the earlier ones."""

import json
from collections import Counter
from dataclasses import replace

import pandas as pd

from juryroom.domain.findings import Finding
from juryroom.domain.scales import fold
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.features.contamination import evidence, safer
from juryroom.features.contamination.safer import Contrast, SaferScores
from juryroom.features.scores import loading
from juryroom.features.scores.sheet import Sheet
from juryroom.features.sets import dated
from juryroom.features.sets.dated import AFTER, BEFORE, UNCLEAR, UNDATED
from juryroom.models.specs import ModelSpec
from juryroom.store import members, questions, statements
from juryroom.store.database import Database, Tables
from juryroom.store.statements import EVERY_SET

CHECK = "rolling window"

_TOPIC = "cutoff"
_ADVICE = "Report the score on the later questions. The earlier ones may also just be easier, or on other topics."


def set_cutoff(database: Database, agent: str, given: object) -> str | None:
    """None withdraws it. Returns the date as it is stored."""
    if not fold(agent):
        raise JuryroomError("Name the agent or the model whose cutoff this is.")
    date = None if given is None else dated.checked(given)
    with database.write() as tables:
        if date is None and fold(agent) not in statements.stated(tables, EVERY_SET, _TOPIC):
            raise JuryroomError(f"No cutoff is stated for {quoted(agent)}.")
        statements.state(tables, EVERY_SET, _TOPIC, fold(agent), date)
    return date


def cutoffs(database: Database, set_name: str) -> pd.DataFrame:
    with database.read() as tables:
        rows = _cutoffs(tables, questions.find_set(tables, set_name))
    return pd.DataFrame([(agent, *row) for agent, row in rows.items()], columns=["agent", "cutoff", "stated_for"])


def findings(database: Database, scope: Scope) -> list[Finding]:
    return evidence.or_not_checked(CHECK, lambda: _compared(database, scope)[3])


def compare(database: Database, scope: Scope) -> SaferScores:
    sheet, stated, found, verdicts = _compared(database, scope)
    latest = max(stated.values(), key=dated.last_day)
    window = {key for key, side in _sides(sheet, latest).items() if side == AFTER}
    notes = [f"The ranking is on the {counted(len(window), 'question')} dated after {latest}, the latest cutoff."]
    if unstated := [agent for agent in sheet.by_agent if agent not in stated]:
        notes.append(f"Left out, with no cutoff: {listed(unstated)}.")
    for cutoff in dict.fromkeys(stated.values()):
        if unclear := Counter(_sides(sheet, cutoff).values())[UNCLEAR]:
            notes.append(
                f"Left out at the cutoff {cutoff}: {counted(unclear, 'question')} that could lie on either side."
            )
    if undated := Counter(_sides(sheet, latest).values())[UNDATED]:
        notes.append(f"Left out: {counted(undated, 'question')} with no date.")
    kept = sheet.among(stated).on_questions(window)
    return safer.result(sheet, found, verdicts, kept, notes)


def _compared(database: Database, scope: Scope) -> tuple[Sheet, dict[str, str], list[Contrast], list[Finding]]:
    sheet = evidence.with_scores(loading.load(database, scope))
    with database.read() as tables:
        known = _cutoffs(tables, sheet.set_id)
    agents = list(sheet.by_agent)
    if not (stated := {agent: date for agent in agents if (date := known[agent][0])}):
        raise JuryroomError("No agent in view has a cutoff. State the date on which each one's training data ends.")
    sides = {cutoff: _sides(sheet, cutoff) for cutoff in set(stated.values())}
    found = safer.contrasts(sheet, {agent: sides[cutoff] for agent, cutoff in stated.items()}, BEFORE, AFTER)
    verdicts = {one.agent: safer.finding(CHECK, sheet, one, _ADVICE) for one in found}
    each = [
        replace(verdicts[agent], evidence=f"Cutoff {stated[agent]}. {verdicts[agent].evidence}")
        if agent in stated
        else Finding(
            CHECK, agent, "not checked", "It has no cutoff.", "State the date on which its training data ends."
        )
        for agent in agents
    ]
    return sheet, stated, found, each


def _sides(sheet: Sheet, cutoff: str) -> dict[str, str]:
    unchanged = safer.unchanged(sheet)
    dates = {key: question.written if key in unchanged else "" for key, question in sheet.questions.items()}
    sides = {date: dated.side(date, cutoff) for date in set(dates.values())}
    return {key: sides[date] for key, date in dates.items()}


def _cutoffs(tables: Tables, set_id: str) -> dict[str, tuple[str | None, str | None]]:
    """An agent without one of its own has its model's. A saved agent's later version may be on another model."""
    stated, found = statements.stated(tables, EVERY_SET, _TOPIC), {}
    for agent in members.every(tables, "agents", set_id):
        names = [agent["name"], *([ModelSpec.from_json(json.loads(agent["spec"])).model_name] if agent["spec"] else [])]
        found[agent["name"]] = next(((stated[fold(n)], n) for n in names if fold(n) in stated), (None, None))
    return found
