"""A rolling window: scores on the questions dated after each agent's cutoff, beside those on the earlier ones."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from juryroom.domain.findings import Finding
from juryroom.domain.scales import fold
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.features.contamination import safer_scores
from juryroom.features.contamination.safer_scores import Compared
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
    return safer_scores.or_not_checked(CHECK, lambda: compare(database, scope).findings)


def compare(database: Database, scope: Scope) -> Compared:
    sheet = safer_scores.load_scores(database, scope)
    with database.read() as tables:
        known = _cutoffs(tables, sheet.set_id)
    if not (stated := {agent: date for agent in sheet.by_agent if (date := known[agent][0])}):
        raise JuryroomError("No agent in view has a cutoff. State the date on which each one's training data ends.")
    sides = {cutoff: _sides(sheet, cutoff) for cutoff in dict.fromkeys(stated.values())}
    found = safer_scores.contrasts(sheet, {agent: sides[cutoff] for agent, cutoff in stated.items()}, BEFORE, AFTER)
    advice = "State the date on which its training data ends."
    verdicts = {agent: Finding(CHECK, agent, "not checked", "It has no cutoff.", advice) for agent in sheet.by_agent}
    for contrast in found:
        verdict = safer_scores.finding(CHECK, sheet, contrast, _ADVICE)
        verdicts[contrast.agent] = replace(verdict, evidence=f"Cutoff {stated[contrast.agent]}. {verdict.evidence}")

    latest = max(sides, key=dated.last_day)
    window = [key for key, side in sides[latest].items() if side == AFTER]
    notes = [f"The ranking is on the {counted(len(window), 'question')} dated after {latest}, the latest cutoff."]
    if unstated := [agent for agent in sheet.by_agent if agent not in stated]:
        notes.append(f"Left out, with no cutoff: {listed(unstated)}.")
    for cutoff, side_of in sides.items():
        if count := Counter(side_of.values())[UNCLEAR]:
            unclear = counted(count, "question")
            notes.append(f"Left out at the cutoff {cutoff}: {unclear} that could lie on either side.")
    if undated := Counter(sides[latest].values())[UNDATED]:
        notes.append(f"Left out: {counted(undated, 'question')} with no date.")
    return Compared(sheet, sheet.among(stated).on_questions(window), found, list(verdicts.values()), notes)


def _sides(sheet: Sheet, cutoff: str) -> dict[str, str]:
    """On which side of the cutoff each question lies."""
    unchanged = safer_scores.unchanged(sheet)
    dates = {key: question.written if key in unchanged else "" for key, question in sheet.questions.items()}
    sides = {date: dated.side(date, cutoff) for date in set(dates.values())}
    return {key: sides[date] for key, date in dates.items()}


def _cutoffs(tables: Tables, set_id: str) -> Mapping[str, tuple[str | None, str | None]]:
    """Each agent's cutoff, and the name that it was stated for.

    An agent without its own has its model's, but not its earlier version's: that may have run on another model.
    """
    stated, found = statements.stated(tables, EVERY_SET, _TOPIC), {}
    for agent in members.every(tables, "agents", set_id):
        names = [agent["name"], *([ModelSpec.from_json(json.loads(agent["spec"])).model_name] if agent["spec"] else [])]
        found[agent["name"]] = next(((stated[fold(n)], n) for n in names if fold(n) in stated), (None, None))
    return found
