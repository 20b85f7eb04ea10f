"""The commands of validity."""

from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import asdict, fields, is_dataclass, replace
from typing import Any

import pandas as pd

from juryroom.cli.figures import for_json, for_table, in_lines, rounded
from juryroom.cli.flags import names
from juryroom.cli.output import about, note, pick, reading, result, scope, table
from juryroom.domain.estimate import Estimate
from juryroom.domain.scales import read_number
from juryroom.errors import JuryroomError, quoted
from juryroom.features.scores.cli import note_source
from juryroom.features.validity import items
from juryroom.frames import records
from juryroom.workspace import Workspace

_LISTED = 20


def _construct(workspace: Workspace, a: Namespace) -> None:
    _needs(a.state, "--state", a.skill)
    if a.forget or a.state is not None:
        workspace.state_construct(a.state or "", {name: names(tags) for name, tags in _once(a.skill)}, a.set_name)
        return _stored(a)
    found = workspace.construct(**scope(a), private=a.private)
    skills = [row | {"tags": ", ".join(row["tags"])} for row in records(found.skills)]
    scores = for_table(found.scores, "score", "skill", "agent")
    return _show(workspace, a, found, found.statement, table(skills, ""), table(scores, ""))


def _indicators(workspace: Workspace, a: Namespace) -> None:
    _needs(a.file, "--import", a.name, a.lower_is_better, *reading(a).values())
    if a.remove is not None:
        workspace.remove_indicator(a.remove, a.set_name)
        return result(a.json, {"removed": a.remove}, f"Removed {a.remove}. --restore brings it back.")
    if a.restore is not None:
        workspace.restore_indicator(a.restore, a.set_name)
        return result(a.json, {"restored": a.restore}, f"Restored {a.restore}.")
    if a.file is not None:
        options = pick(a, "name", "lower_is_better")
        done = workspace.import_indicators(a.file, a.set_name, **options, **reading(a))
        _notes(done.notes)
        return result(a.json, asdict(done), str(done))
    found = workspace.indicators(**scope(a))
    _notes([line for each in found.indicators for line in each.notes])
    tables = (f"{each.name}\n{_rows(each.agents)}" for each in found.indicators if len(each.agents))
    return _show(workspace, a, found, *tables)


def _goodhart(workspace: Workspace, a: Namespace) -> None:
    _needs(a.indicator, "--indicator", a.real_world, a.benchmark, a.versions)
    if a.forget or a.indicator is not None:
        workspace.state_goodhart(a.indicator, a.set_name, **pick(a, "real_world", "benchmark", "versions"))
        return _stored(a)
    found = workspace.goodhart(**scope(a))
    lead = in_lines({f"On the set, {found.benchmark} minus {found.real_world}": found.lead} if found.benchmark else {})
    steps = [
        {"from": s.before, "to": s.after, "gain on the set": s.score, "real gain": s.indicator, "verdict": s.verdict}
        for s in found.steps
    ]
    return _show(workspace, a, found, *lead, _rows(found.versions), table(steps, ""))


def _population(workspace: Workspace, a: Namespace) -> None:
    _needs(a.file, "--import", a.predict, *reading(a).values())
    if a.file is not None:
        first, *rest = workspace.import_queries(a.file, a.set_name, predict=a.predict, **reading(a))
        _notes(rest)
        return result(a.json, {"stored": True, "notes": [first, *rest]}, first)
    if a.forget or a.share:
        shares: dict[str, Any] = {topic: read_number(share.removesuffix("%")) for topic, share in _once(a.share)}
        workspace.state_mix(shares or None, a.set_name)
        return _stored(a)
    found = workspace.population(**scope(a))
    scores = for_table(found.scores, "score", "agent", "way", "effective")
    return _show(workspace, a, found, _rows(found.topics), table(scores, ""))


def _item_analysis(workspace: Workspace, a: Namespace) -> None:
    found = workspace.item_analysis(**scope(a), private=a.private)
    flagged = pd.concat(found.questions[found.questions.kind == kind] for kind in items.FLAGGED)
    shown = flagged.head(a.limit or _LISTED).drop(columns=["references", "private", "items"])
    heading = f"The first {len(shown):,} of {len(flagged):,}:\n" * (len(shown) < len(flagged))
    listing = _rows(shown.assign(question=[quoted(text, 40) for text in shown.question]))
    _show(workspace, a, replace(found, questions=found.questions[: a.limit]), heading + listing)


def _needs(given: object, flag: str, *dependent: object) -> None:
    if given is None and any(dependent):
        raise JuryroomError(f"Some of these flags work only with {flag}. Add it, or leave them out.")


def _once(pairs: list[tuple[str, str]]) -> list[tuple[str, str]]:
    if len(dict(pairs)) < len(pairs):
        raise JuryroomError("A name is given twice. Give each once.")
    return pairs


def _stored(a: Namespace) -> None:
    result(a.json, {"stored": True}, "Withdrawn." if a.forget else f"Stored. `juryroom {a.command}` has the result.")


def _notes(lines: Sequence[str]) -> None:
    for line in dict.fromkeys(lines):
        note(line)


def _rows(frame: pd.DataFrame) -> str:
    return table(list(map(rounded, records(frame))), "")


def _show(workspace: Workspace, a: Namespace, found: Any, *details: str) -> None:
    _notes(found.notes)
    note_source(workspace, a)
    verdicts = (
        f"{' · '.join(filter(None, [f.check, f.subject]))}: {f.status}\n  {f.evidence} {f.advice}"
        for f in found.findings
    )
    result(a.json, _plain(found), "\n\n".join(filter(None, [*verdicts, *details])))


def _plain(value: Any) -> Any:
    """A result as JSON, under the names that it has in Python."""
    if isinstance(value, Estimate):
        return value.to_json() | about(value) | ({"p": value.p} if hasattr(value, "p") else {})
    if isinstance(value, pd.DataFrame):
        return for_json(value, "score", *value.loc[:, :"value"].columns[:-1]) if "value" in value else records(value)
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    return list(map(_plain, value)) if isinstance(value, tuple) else value


COMMANDS: dict[str, Callable[[Workspace, Namespace], None]] = {
    "construct": _construct,
    "indicators": _indicators,
    "goodhart": _goodhart,
    "population": _population,
    "item-analysis": _item_analysis,
}
