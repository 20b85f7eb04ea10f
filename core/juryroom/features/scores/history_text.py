"""An agent's history as the command line prints it."""

import shlex
from collections.abc import Callable, Mapping, Sequence

import pandas as pd

from juryroom.domain import versions as names
from juryroom.domain.diffs import marked
from juryroom.errors import counted, quoted
from juryroom.features.scores import versions
from juryroom.features.scores.history import Change, History
from juryroom.frames import records

_LISTED = 10

Diff = Mapping[str, tuple[str, str]]
Table = Callable[[Sequence[Mapping[str, object]], str], str]


def last_step(found: History, typed: str) -> list[str]:
    """The version that was named, or else the newest, after the one before it. Empty if there is only one."""
    own = list(found.versions.agent)
    place = len(own) - 1 if names.split(typed)[1] is None else max(own.index(versions.named(own, typed)), 1)
    return own[place - 1 : place + 1] if len(own) > 1 else []


def next_run(change: Change | None, set_name: str) -> str:
    """The command for the run that would tell more, if there is one."""
    if change is None or (change.flips and not change.unlike):
        return ""
    both = ",".join(map(names.for_shell, (change.before, change.after)))
    command = shlex.join(["juryroom", "run", "--set", set_name, "--criterion", change.criterion, "--versions", both])
    return f"To make them comparable: {command}" if change.unlike else f"To measure the noise: {command} --repeats 2"


def as_text(found: History, change: Change | None, diff: Diff, table: Table) -> str:
    lines = [f"Criterion {found.criterion}.", table(found.in_words(), "")]
    if change is None:
        return "\n".join([*lines, f"\n{found.agent} has one version here. Change it, and run it again."])
    lines += ["", change.sentence, *(f"  {name}: {marked(*texts)}" for name, texts in diff.items())]
    if change.difference.value is None:
        return "\n".join(lines)
    lines += [
        change.figures,
        *([f"They were not asked alike: {change.unlike}."] if change.unlike else []),
        change.noise,
    ]
    return "\n".join([*lines, _listed("Fixed", change.fixed, table), _listed("Broken", change.broken, table)])


def _listed(title: str, moved: pd.DataFrame, table: Table) -> str:
    rows = [
        {"id": row["question_id"], "question": quoted(row["question"], 40)}
        | {side: f"{row[f'{side}_score']:.3g} {quoted(row[f'{side}_answer'], 30)}" for side in ("before", "after")}
        | ({"flips between repeats": "yes" if row["flips"] else "no"} if moved.flips.any() else {})
        for row in records(moved[:_LISTED])
    ]
    more = f", the first {_LISTED} here and all in --json" if len(moved) > _LISTED else ""
    return f"\n{title}: {counted(len(moved), 'question')}{more}\n{table(rows, '')}".rstrip()
