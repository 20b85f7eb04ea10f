"""The commands of live rounds, and of resetting the demo."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from juryroom.cli.figures import for_json, for_table
from juryroom.cli.output import note, pick, result, table
from juryroom.errors import JuryroomError, counted, listed
from juryroom.frames import records
from juryroom.workspace import Workspace


def _start(workspace: Workspace, a: Namespace) -> None:
    workspace.start_live_round(a.set_name, **pick(a, "criterion", "count", "items"))
    _show(workspace, a)


def _show(workspace: Workspace, a: Namespace) -> None:
    if (held := workspace.live_round()) is None:
        raise JuryroomError("There has been no live round yet. Start one with `juryroom live start`.")
    value: dict[str, Any] = {"set": held.set_name, "criterion": held.criterion}
    value |= {name: getattr(held, name) for name in ("items", "shown", "place", "item", "revealed", "answered")}
    if held.item is None:
        lines = [f"The round on {held.set_name} has ended, with {counted(len(held.shown), 'item')} revealed."]
    else:
        lines = [
            f"Item {held.place} of {len(held.items)}: {held.item}",
            f"Answered: {listed(held.answered) or 'nobody'}",
        ]
    if case := held.case:
        answers, ratings = [text for _, text in case.answers], records(case.ratings)
        value |= {"question": case.question.prompt(), "references": case.question.references, "answers": answers}
        value |= {"ratings": ratings, "ruling": case.ruling}
        lines += [f"Question: {case.question.prompt()}", f"Reference: {' | '.join(case.question.references)}"]
        lines += [f"Answer{f' {side}' * (len(answers) > 1)}: {text}" for side, text in zip("AB", answers, strict=False)]
        label = case.criterion.scale.label
        lines += [f"{one['rater']}: {label(one['value']) if one['value'] else one['status']}" for one in ratings]
    if held.shown:
        found = workspace.live_agreement()
        for name, frame in (("raw", found.raw), ("alpha", found.alpha)):
            value[name] = for_json(frame, name, "rater", "kind")
            lines += ["", table(for_table(frame, f"{name} agreement with people", "rater"), "")]
        for line in found.notes:
            note(line)
    result(a.json, value, "\n".join(lines))


def _label(workspace: Workspace, a: Namespace) -> None:
    workspace.label_live(a.name, a.item, a.verdict, **pick(a, "note", "seen"))
    result(a.json, {"item": a.item}, f"{a.name} has answered.")


def _reveal(workspace: Workspace, a: Namespace) -> None:
    workspace.reveal_live(_current(workspace))
    _show(workspace, a)


def _next(workspace: Workspace, a: Namespace) -> None:
    workspace.advance_live(_current(workspace))
    _show(workspace, a)


def _end(workspace: Workspace, a: Namespace) -> None:
    workspace.end_live_round()
    _show(workspace, a)


def _current(workspace: Workspace) -> str:
    """Empty if no round is under way, which the workspace then refuses."""
    held = workspace.live_round()
    return (held and held.item) or ""


def _reset(workspace: Workspace, a: Namespace) -> None:
    if not a.yes and (sets := workspace.reset_demo(dry_run=True).sets):
        raise JuryroomError(
            f"This deletes every label, ruling, run and edit in {listed(sets)}. To go ahead, add --yes."
        )
    done = workspace.reset_demo()
    if done.note:
        note(done.note)
    result(a.json, asdict(done), f"As shipped: {listed(done.sets) or 'no set'}.")


COMMANDS: dict[str, Callable[[Workspace, Namespace], None]] = {
    "live start": _start,
    "live show": _show,
    "live label": _label,
    "live reveal": _reveal,
    "live next": _next,
    "live end": _end,
    "reset-demo": _reset,
}
