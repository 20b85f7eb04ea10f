"""Every check on every judge, with findings that allow for their number."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields

import pandas as pd

from juryroom.domain.estimate import Estimate
from juryroom.domain.estimates import estimate_frame
from juryroom.features.biases import evidence as evidences
from juryroom.features.biases import families, favour, position, wording
from juryroom.features.biases.evidence import LEVEL, Check, Evidence, amount, not_checked
from juryroom.features.ratings import subset
from juryroom.stats import holm
from juryroom.store.database import Database

CHECKS = ("length", "position", "own family", "wording")
BIASED, NO_EVIDENCE, NOT_CHECKED = "evidence of bias", "no evidence of bias", "not checked"
INCONCLUSIVE = "inconclusive"
CHANGE, FLIPS = "gap", "share flipped"
UNORDERED = "its categories have no order, so no verdict is higher than another"

_NAMES = ["judge", "criterion", "check"]


@dataclass(frozen=True)
class BiasChecks:
    """`checks` has a row for each judge and check. Its estimate is in the scale's units, and 0 for a fair judge.

    `details` has the `part`s behind each, whose `measure` is a gap or the share of verdicts that flipped.
    `families` are those that the check on a judge's own family went by. `notes` say if some judges are left out.
    """

    checks: pd.DataFrame
    details: pd.DataFrame
    families: pd.DataFrame
    notes: tuple[str, ...] = ()


def check_all(
    database: Database,
    set_name: str,
    criterion: str | None,
    given: Mapping[str, str | None],
    named: Sequence[str] | None = None,
) -> BiasChecks:
    subset.refuse_unknown(database, set_name, named)
    found = evidences.load(database, set_name, criterion)
    panels = [evidence.sample.panel for evidence in found]
    shown = [subset.of(panel, panel.tested & subset.named(panel, named), "judges", "--judges") for panel in panels]
    judges = {one["id"]: one for evidence in found for one in evidence.judges.values() if one["kind"] != "rule"}
    agents = found[0].agents if found else []
    families.check(given, [one["name"] for evidence in found[:1] for one in (*evidence.raters, *agents)])
    table = families.table(list(judges.values()), agents, given)
    known = {(row.role, row.name): row.family for row in table.itertuples()}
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
        panel = evidence.sample.panel
        names = {"judge": panel.raters.name[column], "criterion": panel.criterion.name, "check": name}
        finding = _finding(check, p)
        about = {"finding": finding, "sentence": _sentence(check, finding, evidence, tests), "basis": check.basis}
        counts = {"p": check.gap.p, "p_holm": p, "no_verdict": evidence.no_verdict(column), "examples": check.items}
        rows.append((names | about | counts, _plain(check.gap)))
        details += [
            (names | {"measure": measure, "part": part}, _plain(figure))
            for measure, parts in ((CHANGE, check.details), (FLIPS, check.flips))
            for part, figure in parts.items()
        ]
    checks = estimate_frame(rows, [*_NAMES, "finding", "sentence", "basis", "p", "p_holm", "no_verdict", "examples"])
    checks = checks.astype({"p": "Float64", "p_holm": "Float64"})
    notes = tuple(dict.fromkeys(note for some in shown for note in some.notes))
    return BiasChecks(checks, estimate_frame(details, [*_NAMES, "measure", "part"]), table, notes)


def _checks(evidence: Evidence, column: int, known: Mapping[tuple[str, str], str | None]) -> list[Check]:
    """In the order of CHECKS."""
    if evidence.scale.kind == "nominal":
        return [not_checked(UNORDERED)] * len(CHECKS)
    if evidence.verdicts(column).empty:
        return [not_checked("it has given no verdict", "See why its calls failed, under Runs.")] * len(CHECKS)
    return [
        favour.length(evidence, column),
        position.position(evidence, column),
        favour.own_family(evidence, column, known),
        wording.wording(evidence, column),
    ]


def _finding(check: Check, p: float | None) -> str:
    if p is None:
        return NOT_CHECKED
    return INCONCLUSIVE if check.inconclusive else BIASED if p <= LEVEL else NO_EVIDENCE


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


def _plain(figure: Estimate) -> Estimate:
    given = asdict(figure)
    return Estimate(**{field.name: given[field.name] for field in fields(Estimate)})
