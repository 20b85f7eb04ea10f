"""The commands that size a study."""

from argparse import Namespace
from collections.abc import Callable
from typing import Any

from juryroom.cli.figures import rounded
from juryroom.cli.output import about, note, pick, result, scope, table
from juryroom.errors import JuryroomError
from juryroom.features.planning.planning import GOALS, Labelling, Study
from juryroom.features.scores.pilot import TITLES
from juryroom.frames import records
from juryroom.workspace import Workspace


def _power(workspace: Workspace, a: Namespace) -> None:
    study = workspace.power(**pick(a, "effect", "n", "power", "paired", "alpha", *TITLES))
    lines = [f"{GOALS[study.solved]}, by the {way}: {figure}" for way, figure in study.figures().items()]
    if study.warning:
        note(f"Caution: {study.warning}.")
    _answer(a, study, "\n".join([str(study), *lines]))


def _labels_needed(workspace: Workspace, a: Namespace) -> None:
    found = workspace.labels_needed(a.width, kappa=a.kappa, shares=a.shares, weights=a.weights)
    _answer(a, found, str(found))


def _answer(a: Namespace, found: Study | Labelling, words: str) -> None:
    value = dict(vars(found))
    if a.curve:
        value["curve"] = records(found.curve())
        rows = [rounded(row) for row in value["curve"]]
        words += f"\n\n{table(rows, '')}"
    result(a.json, value, words)


def _pilot(workspace: Workspace, a: Namespace) -> None:
    pilot = workspace.pilot(a.a, a.b, **scope(a))
    for line in pilot.notes:
        note(line)
    value: dict[str, Any] = {"criterion": pilot.criterion, "a": pilot.a, "b": pilot.b, "notes": pilot.notes}
    value |= {name: figure.to_json() | about(figure) for name, figure in pilot.figures.items()}
    rows = [{"figure": TITLES[name], "95% interval": e, "warning": e.warning} for name, e in pilot.figures.items()]
    lines = [table(rows, ""), ""]
    for kind, paired in {"paired": True, "unpaired": False}.items():
        try:
            design = value[kind] = pilot.design(paired=paired)
        except JuryroomError as refusal:
            value[kind] = None
            note(f"No {kind} design. {refusal}")
        else:
            flags = ["--paired"] * paired + [f"--{name}={design[name]}" for name in TITLES if name in design]
            lines.append(f"{kind.capitalize()}: juryroom power --effect D {' '.join(flags)}")
    result(a.json, value, "\n".join(lines).rstrip())


COMMANDS: dict[str, Callable[[Workspace, Namespace], None]] = {
    "power": _power,
    "pilot": _pilot,
    "labels-needed": _labels_needed,
}
