"""An agent's history as the command line prints it."""

from collections.abc import Mapping

import pandas as pd

from juryroom.cli.figures import for_json
from juryroom.cli.output import about, table
from juryroom.domain.diffs import marked
from juryroom.errors import counted, quoted
from juryroom.features.scores.history import Change, History
from juryroom.features.scores.sheet import COUNTS
from juryroom.frames import records

_LISTED = 10

Diff = Mapping[str, tuple[str, str]]


def as_json(found: History, change: Change | None, diff: Diff) -> dict[str, object]:
    steps = ("before", "after", "basis", "p", "fixed", "broken", "unlike", "alike")
    last = change and vars(change) | {"p": change.difference.p, **about(change.difference), "diff": diff}
    return vars(found) | {
        "versions": for_json(found.versions, "score", "agent", "basis", "panel", "labels", *COUNTS),
        "differences": for_json(found.differences, "difference", *steps),
        "costs": for_json(found.costs, "per_answer", "agent", "answers", "unknown", "total"),
        "change": last,
    }


def as_text(found: History, change: Change | None, diff: Diff) -> str:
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
    return "\n".join([*lines, _listed("Fixed", change.fixed), _listed("Broken", change.broken)])


def _listed(title: str, moved: pd.DataFrame) -> str:
    rows = [
        {"id": row["question_id"], "question": quoted(row["question"], 40)}
        | {side: f"{row[f'{side}_score']:.3g} {quoted(row[f'{side}_answer'], 30)}" for side in ("before", "after")}
        | ({"flips between repeats": "yes" if row["flips"] else "no"} if moved.flips.any() else {})
        for row in records(moved[:_LISTED])
    ]
    more = f", the first {_LISTED} here and all in --json" if len(moved) > _LISTED else ""
    return f"\n{title}: {counted(len(moved), 'question')}{more}\n{table(rows, '')}".rstrip()
