"""Run every bias check on every judge, and correct the findings for the number of checks."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from juryroom.domain.estimates import estimate_frame
from juryroom.features.base import Names
from juryroom.features.biases import families, favour, wording
from juryroom.features.biases.evidence import SIGNIFICANCE, UNORDERED, Check, Evidence, amount, load, not_checked
from juryroom.features.ratings import subset
from juryroom.stats import holm
from juryroom.store.database import Database

CHECKS = ("length", "position", "own family", "wording")
BIASED, NO_EVIDENCE, NOT_CHECKED = "evidence of bias", "no evidence of bias", "not checked"
INCONCLUSIVE = "inconclusive"
CHANGE, FLIPS = "gap", "share flipped"

_NAMES = ["judge", "criterion", "check"]


@dataclass(frozen=True)
class BiasChecks:
    """`checks` has a row for each judge and check. Its estimate is in the scale's units, and 0 for a fair judge.

    `details` has the `part`s of each check, whose `measure` is a gap or the share of verdicts that flipped.
    `families` has the model family used for each judge and agent. `notes` say if some judges are left out.
    """

    checks: pd.DataFrame
    details: pd.DataFrame
    families: pd.DataFrame
    notes: tuple[str, ...] = ()


def check_all(
    database: Database, set_name: str, criterion: str | None, given: Mapping[str, str | None], named: Names
) -> BiasChecks:
    subset.refuse_unknown(database, set_name, named)
    found = load(database, set_name, criterion)
    tables = [evidence.sample.table for evidence in found]
    shown = [subset.of(table, table.tested & subset.named(table, named), "judges", "--judges") for table in tables]
    judges = {one["id"]: one for evidence in found for one in evidence.judges.values() if one["kind"] != "rule"}
    raters, agents = (found[0].raters, found[0].agents) if found else ([], [])
    families.refuse_invalid(given, [one["name"] for one in (*raters, *agents)])
    assigned = [families.assign(judge, "judge", given) for judge in judges.values()]
    assigned += [families.assign(agent, "agent", given) for agent in agents]
    known = {(one.role, one.name): one.family for one in assigned}
    made = [
        (evidence, column, name, check)
        for evidence, some in zip(found, shown, strict=True)
        for column in some.columns
        for name, check in zip(CHECKS, _checks(evidence, column, known), strict=True)
    ]
    adjusted = holm(check.gap.p for *_, check in made)
    tests = sum(p is not None for p in adjusted)
    rows, details = [], []
    for (evidence, column, name, check), p in zip(made, adjusted, strict=True):
        table = evidence.sample.table
        names = {"judge": table.raters.name[column], "criterion": table.criterion.name, "check": name}
        finding = _finding(check, p)
        about = {"finding": finding, "sentence": _sentence(check, finding, evidence, tests), "basis": check.basis}
        counts = {"p_holm": p, "no_verdict": evidence.no_verdict(column), "examples": check.items}
        rows.append((names | about | counts, check.gap))
        details += [
            (names | {"measure": measure, "part": part}, figure)
            for measure, parts in ((CHANGE, check.details), (FLIPS, check.flips))
            for part, figure in parts.items()
        ]
    columns = [*_NAMES, "finding", "sentence", "basis", "p", "p_holm", "no_verdict", "examples"]
    return BiasChecks(
        estimate_frame(rows, columns, {"p": "Float64", "p_holm": "Float64"}),
        estimate_frame(details, [*_NAMES, "measure", "part"]),
        pd.DataFrame(assigned, columns=families.Assigned._fields, dtype=object),
        tuple(dict.fromkeys(note for some in shown for note in some.notes)),
    )


def _checks(evidence: Evidence, column: int, known: Mapping[tuple[str, str], str | None]) -> list[Check]:
    """In the order of CHECKS."""
    if evidence.scale.kind == "nominal":
        return [not_checked(UNORDERED)] * len(CHECKS)
    if evidence.verdicts(column).empty:
        return [not_checked("it has given no verdict", "See why its calls failed, under Runs.")] * len(CHECKS)
    return [
        favour.length(evidence, column),
        favour.position(evidence, column),
        favour.own_family(evidence, column, known),
        wording.wording(evidence, column),
    ]


def _finding(check: Check, p: float | None) -> str:
    if p is None:
        return NOT_CHECKED
    return INCONCLUSIVE if check.inconclusive else BIASED if p <= SIGNIFICANCE else NO_EVIDENCE


def _sentence(check: Check, finding: str, evidence: Evidence, tests: int) -> str:
    gap = check.gap
    if finding == NOT_CHECKED:
        return f"Not checked, as {gap.reason}. {check.words}".strip()
    if finding == INCONCLUSIVE:
        step = "Have more people label each item" if check.basis == favour.PEOPLE else "Label a random sample"
        return (
            f"{check.words} But at equal verdicts by the judge, {check.basis} lean the same way, so this may be a bias "
            f"or merit that their verdicts miss. {step}, and see whether the gap shrinks."
        )
    if finding == BIASED or gap.low is None or gap.high is None:
        return check.words
    among = f" among {tests} checks" if gap.low * gap.high > 0 and tests > 1 else ""
    chance = f"That could be chance{among}, but a" if abs(gap.value or 0) > 1e-9 else "A"
    return f"{check.words} {chance} bias of up to {amount(max(-gap.low, gap.high), evidence.scale)} is not ruled out."
