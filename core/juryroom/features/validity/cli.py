"""The commands on validity."""

import math
from dataclasses import asdict, fields, is_dataclass, replace
from typing import Annotated

import pandas as pd
from cyclopts import Parameter

from juryroom.cli.app import at_most_one, command
from juryroom.cli.figures import for_json, for_table, in_lines, note_source, rounded
from juryroom.cli.flags import USUAL_TABLE, Assignments, Names, Opened, Positive, ScopeFlags, TableFlags, split_names
from juryroom.cli.output import about, note_each, show, table
from juryroom.domain.estimate import Estimate
from juryroom.domain.scales import read_number
from juryroom.errors import JuryroomError, quoted
from juryroom.features.validity import FLAGGED, Construct, Correlations, Goodhart, ItemAnalysis, Population
from juryroom.frames import records
from juryroom.workspace import Workspace

_LISTED = 20

_Result = Construct | Correlations | Goodhart | Population | ItemAnalysis
AllOrNames = Annotated[Names, Parameter(consume_multiple=True, metavar="[A,B]")]


@command("construct")
def _construct(
    *,
    workspace: Opened,
    scope: ScopeFlags,
    forget: bool = False,
    state: Annotated[str | None, Parameter(metavar="TEXT")] = None,
    skill: Annotated[Assignments, Parameter(metavar="NAME=TAG,TAG")] = None,
    private: bool = False,
) -> None:
    """What the set measures: its sub-skills' coverage and scores.

    Args:
        forget: Withdraw the construct.
        state: Store what the set measures.
        skill: Repeatable. With --state. NAME= takes the tag of that name.
        private: Also list the private questions.
    """
    at_most_one(forget=forget, state=state)
    _refuse_without(state, "--state", skill)
    if forget or state is not None:
        skills = {name: split_names(tags) for name, tags in (skill or {}).items()}
        workspace.state_construct(state or "", skills, scope.set_name)
        return _show_stored("construct", withdrawn=forget)
    found = workspace.construct(scope.set_name, **scope.selection, private=private)
    coverage = found.skills.assign(tags=found.skills.tags.map(", ".join))
    scores = for_table(found.scores, "score", "skill", "agent")
    return _show(workspace, scope, found, found.statement, _table(coverage), table(scores, ""))


@command("indicators")
def _indicators(
    *,
    workspace: Opened,
    scope: ScopeFlags,
    reading: TableFlags = USUAL_TABLE,
    file: Annotated[str | None, Parameter(name="--import", metavar="FILE")] = None,
    remove: Annotated[str | None, Parameter(metavar="NAME")] = None,
    restore: Annotated[str | None, Parameter(metavar="NAME")] = None,
    name: str | None = None,
    lower_is_better: AllOrNames = None,
) -> None:
    """The scores against independent indicators.

    Args:
        file: Store a file's indicators.
        restore: Bring back an indicator that was removed.
        name: Of the file's one indicator.
        lower_is_better: For all of the file's indicators, or for those named.
    """
    at_most_one(import_=file, remove=remove, restore=restore)
    _refuse_without(file, "--import", name, _all_or_names(lower_is_better), *asdict(reading).values())
    if remove is not None:
        workspace.remove_indicator(remove, scope.set_name)
        return show({"removed": remove}, f"Removed {remove}. --restore brings it back.")
    if restore is not None:
        workspace.restore_indicator(restore, scope.set_name)
        return show({"restored": restore}, f"Restored {restore}.")
    if file is not None:
        done = workspace.import_indicators(
            file, scope.set_name, name=name, lower_is_better=_all_or_names(lower_is_better), **asdict(reading)
        )
        note_each(done.notes)
        return show(done, str(done))
    found = workspace.indicators(scope.set_name, **scope.selection)
    note_each([line for each in found.indicators for line in each.notes])
    tables = (f"{each.name}\n{_table(each.agents)}" for each in found.indicators if len(each.agents))
    return _show(workspace, scope, found, *tables)


@command("goodhart")
def _goodhart(
    *,
    workspace: Opened,
    scope: ScopeFlags,
    forget: bool = False,
    indicator: Annotated[str | None, Parameter(metavar="NAME")] = None,
    real_world: Annotated[str | None, Parameter(metavar="AGENT")] = None,
    benchmark: Annotated[str | None, Parameter(metavar="AGENT")] = None,
    versions: Names = None,
) -> None:
    """What tuning for the benchmark costs in the real world.

    Args:
        forget: Withdraw the choice.
        indicator: Store it as the real world.
        real_world: The system tuned for the real world.
        benchmark: The system tuned for the benchmark.
        versions: Oldest first. By default, `bot`, `bot (v2)`.
    """
    at_most_one(forget=forget, indicator=indicator)
    _refuse_without(indicator, "--indicator", real_world, benchmark, versions)
    if forget or indicator is not None:
        workspace.state_goodhart(
            indicator, scope.set_name, real_world=real_world, benchmark=benchmark, versions=versions
        )
        return _show_stored("goodhart", withdrawn=forget)
    found = workspace.goodhart(scope.set_name, **scope.selection)
    lead = in_lines({f"On the set, {found.benchmark} minus {found.real_world}": found.lead} if found.benchmark else {})
    steps = [
        {"from": s.before, "to": s.after, "gain on the set": s.score, "real gain": s.indicator, "verdict": s.verdict}
        for s in found.steps
    ]
    return _show(workspace, scope, found, *lead, _table(found.versions), table(steps, ""))


@command("population")
def _population(
    *,
    workspace: Opened,
    scope: ScopeFlags,
    reading: TableFlags = USUAL_TABLE,
    forget: bool = False,
    share: Annotated[Assignments, Parameter(metavar="TOPIC=N")] = None,
    file: Annotated[str | None, Parameter(name="--import", metavar="FILE")] = None,
    predict: AllOrNames = None,
) -> None:
    """The set against real use, and the scores re-weighted to it.

    Args:
        forget: Withdraw the mix and the test for shift.
        share: Repeatable. Store the production mix.
        file: A sample of real queries.
        predict: Have a classifier guess their topics, among all tags or those named.
    """
    at_most_one(forget=forget, share=share, import_=file)
    _refuse_without(file, "--import", _all_or_names(predict), *asdict(reading).values())
    if file is not None:
        first, *rest = workspace.import_queries(file, scope.set_name, predict=_all_or_names(predict), **asdict(reading))
        note_each(rest)
        return show({"stored": True, "notes": [first, *rest]}, first)
    if forget or share:
        numbers = {topic: read_number(text.removesuffix("%")) for topic, text in (share or {}).items()}
        shares = {topic: math.nan if number is None else number for topic, number in numbers.items()}
        workspace.state_mix(shares or None, scope.set_name)
        return _show_stored("population", withdrawn=forget)
    found = workspace.population(scope.set_name, **scope.selection)
    scores = for_table(found.scores, "score", "agent", "way", "effective")
    return _show(workspace, scope, found, _table(found.topics), table(scores, ""))


@command("item-analysis")
def _item_analysis(
    *, workspace: Opened, scope: ScopeFlags, limit: Positive | None = None, private: bool = False
) -> None:
    """Questions that all pass, all fail, or that favour weaker agents.

    Args:
        limit: List N questions. By default, 20, and all in JSON.
        private: Also list the private questions.
    """
    found = workspace.item_analysis(scope.set_name, **scope.selection, private=private)
    flagged = pd.concat(found.questions[found.questions.kind == kind] for kind in FLAGGED)
    shown = flagged.head(limit or _LISTED).drop(columns=["references", "private", "items"])
    heading = f"The first {len(shown):,} of {len(flagged):,}:\n" if len(shown) < len(flagged) else ""
    listing = _table(shown.assign(question=[quoted(text, 40) for text in shown.question]))
    _show(workspace, scope, replace(found, questions=found.questions[:limit]), heading + listing)


def _all_or_names(names: list[str] | None) -> list[str] | bool:
    """An `AllOrNames` flag as the workspace takes it: False without the flag, and True for the flag alone."""
    return False if names is None else names or True


def _refuse_without(given: object, flag: str, *dependent: object) -> None:
    if given is None and any(dependent):
        raise JuryroomError(f"Some of these flags work only with {flag}. Add it, or leave them out.")


def _show_stored(name: str, *, withdrawn: bool) -> None:
    show({"stored": True}, "Withdrawn." if withdrawn else f"Stored. `juryroom {name}` has the result.")


def _table(frame: pd.DataFrame) -> str:
    return table(list(map(rounded, records(frame))), "")


def _show(workspace: Workspace, scope: ScopeFlags, found: _Result, *details: str) -> None:
    note_each(found.notes)
    note_source(workspace, scope)
    verdicts = (
        f"{' · '.join(filter(None, [f.check, f.subject]))}: {f.status}\n  {f.evidence} {f.advice}"
        for f in found.findings
    )
    show(_as_json(found), "\n\n".join(filter(None, [*verdicts, *details])))


def _as_json(value: object) -> object:
    """A result as JSON, under the names that it has in Python."""
    if isinstance(value, Estimate):
        return value.to_json() | about(value) | ({"p": value.p} if hasattr(value, "p") else {})
    if isinstance(value, pd.DataFrame):
        return for_json(value, "score", *value.loc[:, :"value"].columns[:-1]) if "value" in value else records(value)
    if is_dataclass(value):
        return {field.name: _as_json(getattr(value, field.name)) for field in fields(value)}
    return list(map(_as_json, value)) if isinstance(value, tuple) else value
