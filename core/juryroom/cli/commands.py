"""What each command does: one call to the workspace, and its result in words or JSON."""

import os
import subprocess
import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from juryroom import demo
from juryroom.analysis.estimates import estimates_in
from juryroom.cli import prepare, running, transfer
from juryroom.cli.output import note, pick, progress_bar, result, table
from juryroom.errors import counted, quoted
from juryroom.frames import records
from juryroom.stats import Estimate
from juryroom.workspace import VARIABLE, Workspace


def carry_out(arguments: Namespace) -> None:
    _COMMANDS[arguments.command](Workspace(arguments.workspace), arguments)


def _scope(arguments: Namespace) -> dict[str, Any]:
    return pick(arguments, "set_name", "criterion", "raters", "run")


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
    queue = records(workspace.disagreements(**_scope(a), settled=a.settled, agreed=a.agreed)[: a.limit])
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
    result(a.json, queue, table(rows, "No disagreement is open."))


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


def _about(estimate: Estimate) -> dict[str, object]:
    return {"questions": estimate.questions, "method": estimate.method, "warning": estimate.warning}


def _agreement(workspace: Workspace, a: Namespace) -> None:
    found = workspace.agreement(**_scope(a), level=a.level, weights=a.weights)
    pairs = list(zip(records(found.pairs), estimates_in(found.pairs), strict=True))
    for line in found.notes:
        note(line)
    value = {
        "criterion": found.criterion,
        "level": found.level,
        "weights": found.weights,
        "alpha": found.alpha.to_json(),
        **_about(found.alpha),
        "pairs": [{"a": p["a"], "b": p["b"], "kappa": k.to_json(), "agree": p["agree"], **_about(k)} for p, k in pairs],
        "notes": found.notes,
    }
    rows = [
        {
            "rater": p["a"],
            "with": p["b"],
            "kappa (95% interval)": k,
            "same verdict": p["agree"],
            "band": p["band"],
            "warning": k.warning,
        }
        for p, k in pairs
    ]
    lines = [
        f"Criterion {found.criterion}, {counted(found.alpha.questions, 'question')}.",
        "The 95% intervals resample whole questions.",
        f"Krippendorff's alpha, {found.level}: {found.alpha}"
        + (f"; {found.alpha.warning}" if found.alpha.warning else ""),
        f"\nCohen's kappa, weights: {found.weights}",
        table(rows, "Kappa needs two raters."),
    ]
    result(a.json, value, "\n".join(lines))


def _scores(workspace: Workspace, a: Namespace) -> None:
    frame = workspace.scores(**_scope(a), by=a.by)
    own = ["criterion", "agent", *([] if a.by == "criterion" else ["group"]), "ruled", "unscored", "failed_calls"]
    scores = list(zip(records(frame[own]), estimates_in(frame), strict=True))
    note("Uncorrected: a score is only as good as the raters behind it.")
    rows = [{**row, "score (95% interval)": score, "warning": score.warning} for row, score in scores]
    value = [{**row, "score": score.to_json(), **_about(score)} for row, score in scores]
    result(a.json, value, table(rows, f"Nothing to score by {a.by}."))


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
    "agreement": _agreement,
    "scores": _scores,
}
