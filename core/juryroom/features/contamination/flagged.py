"""Scores on the questions that the checks have flagged, beside those on the others."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from juryroom.domain.findings import Finding
from juryroom.domain.scales import fold
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.features.contamination import safer_scores
from juryroom.features.contamination.safer_scores import Compared
from juryroom.store import checks, questions
from juryroom.store.checks import Check
from juryroom.store.database import Database

CHECK = "flagged scores"
FLAGGED, UNFLAGGED, UNJUDGED = "flagged", "unflagged", "not judged"

_ORDER = "order"
_BY_CORRECTNESS = (
    "Answer-order suspects are picked for being answered correctly, so even an honest model scores higher on them, "
    "and lower without them."
)
_ADVICE = "Report the score on the unflagged questions, or replace the flagged ones. They may also just be easier."


def overview(database: Database, set_name: str) -> pd.DataFrame:
    with database.read() as tables:
        stored = checks.current(tables, questions.find_set(tables, set_name))
    rows = []
    for check in stored:
        flags = [row.flagged for row in check.rows if row.flagged is not None]
        rows.append((_name(check), len(flags), sum(flags), check.kind != _ORDER))
    return pd.DataFrame(rows, columns=["check", "judged", "flagged", "by_default"])


def findings(database: Database, scope: Scope) -> list[Finding]:
    return safer_scores.or_not_checked(CHECK, lambda: compare(database, scope, None).findings)


def compare(database: Database, scope: Scope, wanted: Sequence[str] | None) -> Compared:
    with database.read() as tables:
        chosen = _chosen(checks.current(tables, questions.find_set(tables, scope.set_name)), wanted)
    sheet = safer_scores.load_scores(database, scope)
    flags_of: dict[str, list[bool]] = {key: [] for key in safer_scores.unchanged(sheet)}
    for row in (row for check in chosen for row in check.rows if row.flagged is not None and row.question in flags_of):
        flags_of[row.question].append(bool(row.flagged))
    group_of = {key: FLAGGED if any(flags) else UNFLAGGED for key, flags in flags_of.items() if flags}
    sizes = Counter(group_of.get(key, UNJUDGED) for key in sheet.questions)
    notes = [
        f"By {listed(map(_name, chosen))}: {counted(sizes[FLAGGED], 'question')} flagged, {sizes[UNFLAGGED]:,} "
        f"unflagged, and {sizes[UNJUDGED]:,} that no chosen check could judge, which are in neither group."
    ]
    if partly := sum(0 < len(flags) < len(chosen) and not any(flags) for flags in flags_of.values()):
        notes.append(f"Of the unflagged, {partly:,} could be judged by only some of the checks.")
    found = safer_scores.contrasts(sheet, dict.fromkeys(sheet.by_agent, group_of), FLAGGED, UNFLAGGED)
    found = [replace(one, complete=one.complete and not partly) for one in found]
    verdicts = [safer_scores.finding(CHECK, sheet, one, _ADVICE) for one in found]
    if any(check.kind == _ORDER for check in chosen):
        notes.append(_BY_CORRECTNESS)
        found = [replace(one, beyond_chance=False) for one in found]
        verdicts = [
            replace(one, status="inconclusive", advice=_BY_CORRECTNESS) if one.status == "evidence" else one
            for one in verdicts
        ]
    unflagged = sheet.on_questions(key for key, group in group_of.items() if group == UNFLAGGED)
    return Compared(sheet, unflagged, found, verdicts, notes)


def _name(check: Check) -> str:
    return f"{check.kind}: {check.subject}"


def _chosen(stored: Sequence[Check], wanted: Sequence[str] | None) -> list[Check]:
    """Each name in `wanted` is a kind, or `kind: subject`."""
    if not stored:
        raise JuryroomError("No check has judged the questions yet. Scan a corpus, or check a model, first.")
    if wanted is None:
        if usual := [check for check in stored if check.kind != _ORDER]:
            return usual
        raise JuryroomError(f"Only answer order has been checked, and it counts only if chosen. {_BY_CORRECTNESS}")

    def fits(name: str, check: Check) -> bool:
        return fold(name.replace(":", ": ", 1)) in (check.kind, fold(_name(check)))

    wanted = [wanted] if isinstance(wanted, str) else wanted
    unknown = [quoted(name) for name in wanted if not any(fits(name, check) for check in stored)]
    if unknown or not wanted:
        missing = f"The set has no check {listed(unknown)}. " if unknown else ""
        raise JuryroomError(f"{missing}Choose from: {listed(map(_name, stored))}.")
    return [check for check in stored if any(fits(name, check) for name in wanted)]
