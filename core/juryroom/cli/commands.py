"""What each command does: one call to the workspace, and its result in words or JSON."""

import os
import subprocess
import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from juryroom import demo
from juryroom.cli import planning, prepare, raters, results, running, transfer
from juryroom.cli.output import progress_bar, result, scope, table
from juryroom.errors import counted, quoted
from juryroom.frames import records
from juryroom.workspace import VARIABLE, Workspace


def carry_out(arguments: Namespace) -> None:
    _COMMANDS[arguments.command](Workspace(arguments.workspace), arguments)


def _studio(workspace: Workspace, a: Namespace, set_name: str = "") -> None:
    command = [
        sys.executable,
        "-P",
        "-m",
        "juryroom_studio",
        str(a.port or 0),
        "" if a.no_browser else "open",
        set_name,
    ]
    os.environ[VARIABLE] = str(workspace.path)
    if sys.platform == "win32":
        raise SystemExit(subprocess.call(command))
    os.execv(sys.executable, command)


def _demo(workspace: Workspace, a: Namespace) -> None:
    if a.record:
        with progress_bar() as show:
            answers, unlabelled = demo.record(Path(a.record), show)
        words = f"Recorded {counted(answers, 'answer')}; {unlabelled} of them have no reference label."
        result(a.json, {"answers": answers, "unlabelled": unlabelled}, words)
    elif a.load_only or a.json:
        name = workspace.load_demo()
        result(a.json, {"set": name}, f"The demo is the set {name}.")
    else:
        _studio(workspace, a, workspace.load_demo())


def _sets(workspace: Workspace, a: Namespace) -> None:
    sets = records(workspace.sets())
    result(a.json, sets, table(sets, "No sets yet. Try `juryroom demo`, or `juryroom import questions`."))


def _disagreements(workspace: Workspace, a: Namespace) -> None:
    wanted = {"questions": a.questions, "verdicts": a.verdicts and dict(a.verdicts)}
    queue = records(workspace.disagreements(**scope(a), **wanted, settled=a.settled, agreed=a.agreed)[: a.limit])
    rows = [
        {
            "item": row["item"],
            "criterion": row["criterion"],
            "disagreement": "undefined" if row["disagreement"] is None else f"{row['disagreement']:.2f}",
            "question": quoted(row["question"] or row["question_id"], 40),
            "agent": " vs ".join(filter(None, [row["agent"], row["other_agent"]])),
            **({"ruling": row["ruling"]} if a.settled else {}),
            "verdicts": ", ".join(f"{rater}: {value or 'none'}" for rater, value in row["verdicts"].items()),
        }
        for row in queue
    ]
    result(a.json, queue, table(rows, "No open item matches." if any(wanted.values()) else "No disagreement is open."))


def _show(workspace: Workspace, a: Namespace) -> None:
    case = workspace.case(a.item, a.set_name, criterion=a.criterion)
    ratings, label = records(case.ratings), case.criterion.scale.label
    lines = [f"Question: {case.question.prompt()}", f"Reference: {' | '.join(case.question.references)}"]
    lines += [f"Answer of {agent}: {text}" for agent, text in case.answers]
    for rating in ratings:
        verdict = label(rating["value"]) if rating["value"] else rating["status"]
        lines.append(f"\n{rating['rater']} ({rating['rater_kind']}): {verdict}\n{rating['justification']}".rstrip())
    lines.append(f"\nRuling: {label(case.ruling) if case.ruling else 'none'}")
    lines += [f"Note: {case.note}"] if case.note else []
    value = {"item": case.item, "criterion": case.criterion.name, "question": case.question.prompt()}
    value_too = {
        "references": case.question.references,
        "answers": [{"agent": g, "answer": t} for g, t in case.answers],
    }
    result(
        a.json, {**value, **value_too, "ratings": ratings, "ruling": case.ruling, "note": case.note}, "\n".join(lines)
    )


def _rule(workspace: Workspace, a: Namespace) -> None:
    workspace.rule(a.item, a.verdict, a.set_name, criterion=a.criterion, note=a.note)
    result(a.json, {"item": a.item}, f"Ruled {a.verdict} on {a.item}.")


def _retract(workspace: Workspace, a: Namespace) -> None:
    workspace.retract(a.item, a.set_name, criterion=a.criterion)
    result(a.json, {"item": a.item}, f"Retracted the ruling on {a.item}.")


_COMMANDS: dict[str, Callable[[Workspace, Namespace], None]] = {
    "studio": _studio,
    "demo": _demo,
    "sets": _sets,
    **transfer.COMMANDS,
    **prepare.COMMANDS,
    **running.COMMANDS,
    "disagreements": _disagreements,
    "show": _show,
    "rule": _rule,
    "retract": _retract,
    **raters.COMMANDS,
    **results.COMMANDS,
    **planning.COMMANDS,
}
