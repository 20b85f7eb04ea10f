"""The commands that give figures on the raters."""

from collections.abc import Mapping
from typing import Annotated, Literal

import pandas as pd
from cyclopts import Parameter

from juryroom.cli.app import command
from juryroom.cli.figures import beside, for_json, for_table, in_lines
from juryroom.cli.flags import Opened, ScopeFlags
from juryroom.cli.output import about, note_each, show, table
from juryroom.domain.estimates import estimates_in
from juryroom.errors import counted
from juryroom.features.agreement.agreement import STATISTICS
from juryroom.features.agreement.reliability import Alphas

_NO_REPEATS = "No judge was asked twice. Launch a run with --judge-repeats 3."
_AC1 = "Gwet's AC1, as one verdict dominates"

Level = Annotated[
    Literal["nominal", "ordinal", "interval", "ratio"] | None, Parameter(help="Alpha's. By default, the scale's.")
]
Weights = Annotated[
    Literal["none", "linear", "quadratic"] | None, Parameter(help="Kappa's. By default, quadratic on graded scales.")
]


@command("agreement")
def _agreement(
    *,
    workspace: Opened,
    scope: ScopeFlags,
    statistic: Literal["kappa", "alpha", "raw", "ac1"] = "kappa",
    level: Level = None,
    weights: Weights = None,
) -> None:
    """Krippendorff's alpha, and Cohen's kappa for each pair of raters.

    Args:
        statistic: Each pair's.
    """
    found = workspace.agreement(scope.set_name, **scope.selection, level=level, weights=weights, statistic=statistic)
    skewed = {(row["a"], row["b"]): ac1 for row, ac1 in beside(found.skewed, "a", "b")}
    pairs, rows = [], []
    for pair, figure in beside(found.pairs, "a", "b", "agree", "band"):
        ac1 = skewed.get((pair["a"], pair["b"]))
        pairs.append(pair | {"ac1": ac1, found.statistic: figure, **about(figure)})
        rows.append(
            {"rater": pair["a"], "with": pair["b"], f"{found.statistic} (95% interval)": figure}
            | {"same verdict": pair["agree"]}
            | ({"band": pair["band"]} if found.statistic == "kappa" else {})
            | ({"AC1, where skewed": ac1} if skewed else {})
            | {"warning": figure.warning}
        )
    value = _fields(found, "criterion", "level", "weights", "statistic", "alpha") | about(found.alpha)
    value |= _fields(found, "fleiss", "raw", "ac1") | {"pairs": pairs}
    detail = {"kappa": f", weights: {found.weights}", "alpha": f", {found.level}"}.get(found.statistic, "")
    lines = [
        f"Criterion {found.criterion}, {counted(found.alpha.questions, 'question')}.",
        "The 95% intervals resample whole questions.",
        *in_lines({f"Krippendorff's alpha, {found.level}": found.alpha, "Fleiss' kappa": found.fleiss}),
        *in_lines({"Raw agreement": found.raw, _AC1: found.ac1}),
        f"\n{STATISTICS[found.statistic]}{detail}",
        table(rows, "Kappa needs two raters."),
    ]
    _report(value, lines, found.notes)


@command("confusion")
def _confusion(
    *,
    workspace: Opened,
    scope: ScopeFlags,
    rater: Annotated[str | None, Parameter(metavar="NAME")] = None,
    truth: Annotated[str | None, Parameter(metavar="NAME")] = None,
    weights: Weights = None,
) -> None:
    """One rater's verdicts against the truth, with its two kinds of error.

    Args:
        rater: By default, the first judge.
        truth: A rater, or `people`, the default if three or more rated.
    """
    found = workspace.confusion(scope.set_name, **scope.selection, rater=rater, truth=truth, weights=weights)
    value = _fields(found, "criterion", "rater", "truth", "weights", "band", "kappa") | about(found.kappa)
    errors = for_json(found.errors, "share", "error", "count")
    value |= {"raw": found.raw, "ac1": found.ac1, "errors": errors, "cells": found.cells}
    matrix = [{"truth \\ rater": true, **row} for true, row in _counts(found.cells, "truth").items()]
    kappa = f"Cohen's kappa, weights: {found.weights}" + (f", {found.band}" if found.band else "")
    lines = [
        f"Criterion {found.criterion}: {found.rater}, with {found.truth} as the truth.\n",
        table(matrix, "") + "\n",
        *in_lines({kappa: found.kappa, "Raw agreement": found.raw, _AC1: found.ac1}),
        "\n" + _table(found.errors, "share", "error", "count", if_empty="Categories have no direction of error."),
    ]
    _report(value, lines, found.notes)


@command("leniency")
def _leniency(*, workspace: Opened, scope: ScopeFlags) -> None:
    """How often each rater gives each verdict, and whether it scores higher than people."""
    found = workspace.leniency(scope.set_name, **scope.selection)
    counts = _counts(found.counts, "rater")
    raters = found.raters.assign(verdicts=pd.Series([counts[rater] for rater in found.raters.rater]))
    value = _fields(found, "criterion", "against", "unit")
    value["raters"] = for_json(raters, "leniency", "rater", "kind", "rated", "no_verdict", "verdicts")
    raters["verdicts"] = [", ".join(f"{verdict}: {n:,}" for verdict, n in own.items()) for own in raters.verdicts]
    lines = [
        f"Criterion {found.criterion}. Leniency is the rater less {found.against} on the same items, in {found.unit}.",
        _table(raters, "leniency", "rater", "kind", "verdicts", "no_verdict"),
    ]
    _report(value, lines, found.notes)


@command("left-out")
def _left_out(*, workspace: Opened, scope: ScopeFlags, level: Level = None) -> None:
    """Alpha with each rater left out."""
    found = workspace.left_out(scope.set_name, **scope.selection, level=level)
    _alphas(found, "All raters", "With this rater left out")


@command("versus-people")
def _versus_people(*, workspace: Opened, scope: ScopeFlags, level: Level = None) -> None:
    """Each judge's agreement with people, beside theirs with each other."""
    found = workspace.versus_people(scope.set_name, **scope.selection, level=level)
    _alphas(found, "People with each other", "Each other rater with one person at a time")


def _alphas(found: Alphas, baseline: str, each: str) -> None:
    value = _fields(found, "criterion", "level", "baseline") | about(found.baseline)
    value["raters"] = for_json(found.raters, "alpha", "rater", "kind")
    lines = [
        f"Criterion {found.criterion}. Krippendorff's alpha, {found.level}.",
        *in_lines({baseline: found.baseline}),
        f"\n{each}",
        _table(found.raters, "alpha", "rater", "kind"),
    ]
    _report(value, lines, found.notes)


@command("self-agreement")
def _self_agreement(*, workspace: Opened, scope: ScopeFlags, level: Level = None) -> None:
    """Each judge's agreement with itself over repeats."""
    found = workspace.self_agreement(scope.set_name, **scope.selection, level=level)
    raws = estimates_in(found.raw)
    value = _fields(found, "criterion", "level")
    judges = for_json(found.alpha.assign(raw=pd.Series(raws)), "alpha", "rater", "repeats", "changed", "raw")
    shown = found.alpha.assign(repeats=found.alpha.repeats.map(len), raw=[str(raw) for raw in raws])
    lines = [
        f"Criterion {found.criterion}. Krippendorff's alpha, {found.level}, and raw agreement over a judge's repeats.",
        _table(shown, "alpha", "rater", "repeats", "changed", "raw", if_empty=_NO_REPEATS),
    ]
    _report(value | {"raters": judges}, lines, found.notes)


def _counts(cells: pd.DataFrame, by: str) -> dict[object, dict[str, float]]:
    groups = cells.groupby(by, sort=False)
    return {name: dict(zip(own.verdict, own["count"].tolist(), strict=True)) for name, own in groups}


def _fields(result: object, *names: str) -> dict[str, object]:
    return {name: vars(result)[name] for name in names}


def _table(frame: pd.DataFrame, name: str, *columns: str, if_empty: str = "There is no such rater.") -> str:
    return table(for_table(frame, name, *columns), if_empty)


def _report(value: Mapping[str, object], lines: list[str], notes: tuple[str, ...]) -> None:
    note_each(notes)
    show({**value, "notes": notes}, "\n".join(lines))
