"""The commands that improve a judge."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict

from juryroom.cli.output import note, pick, progress_bar, result, table
from juryroom.domain.diffs import marked
from juryroom.errors import JuryroomError, quoted
from juryroom.features.improving.control import Improvement
from juryroom.jobs.job import ACTIVE
from juryroom.workspace import Workspace


def _improve(workspace: Workspace, a: Namespace) -> None:
    options = pick(a, "criterion", "reflection_model", "budget")
    forecast = workspace.forecast_improvement(a.judge, a.set_name, **options)
    if a.dry_run:
        result(a.json, asdict(forecast), str(forecast))
        return
    note(str(forecast))
    with progress_bar() as show:
        options |= {"max_cost": a.max_cost, "wait": not a.background, "on_progress": show}
        attempt = workspace.improve(a.judge, a.set_name, **options)
    _ended(a, attempt)


def _resume(workspace: Workspace, a: Namespace) -> None:
    with progress_bar() as show:
        attempt = workspace.resume_improvement(a.number, max_cost=a.max_cost, wait=not a.background, on_progress=show)
    _ended(a, attempt)


def _ended(a: Namespace, attempt: Improvement) -> None:
    if attempt.progress.state in ACTIVE:
        words = f"Attempt {attempt.number} goes on in the background. `juryroom improvements` shows how far it is."
        result(a.json, asdict(attempt), words)
    elif attempt.progress.state == "done":
        result(a.json, asdict(attempt), _report(attempt))
    else:
        result(a.json, asdict(attempt), f"Attempt {attempt.number} is not finished.")
        raise JuryroomError(f"{attempt.progress.message}\n`juryroom improvement resume {attempt.number}` tries again.")


def _report(attempt: Improvement) -> str:
    title = f"Attempt {attempt.number}, {attempt.judge} on {attempt.criterion}: {_outcome(attempt)}."
    parts = ["\n".join(filter(None, [f"{title} {attempt.why}".strip(), attempt.progress.message, *attempt.notes]))]
    if attempt.gain:
        parts.append(f"Kappa before  {attempt.before}\nKappa after   {attempt.after}\nChange        {attempt.gain}")
        rows = [
            {"change": name, **one} | {part: quoted(one[part], 40) for part in ("question", "answer", "reason")}
            for name in ("fixed", "broken")
            for one in getattr(attempt, name)
        ]
        parts.append(table(rows, "No held-out item was fixed or broken."))
    if attempt.prompt_before and attempt.prompt_after:
        parts.append(marked(attempt.prompt_before, attempt.prompt_after))
        waiting = f"Nothing has changed yet. `juryroom improvement adopt {attempt.number}` saves this version."
        parts.append(f"Adopted as {attempt.saved_as}, version {attempt.version}." if attempt.saved_as else waiting)
    return "\n\n".join(parts)


def _outcome(attempt: Improvement) -> str | None:
    return attempt.result if attempt.progress.state == "done" else attempt.progress.state


def _list(workspace: Workspace, a: Namespace) -> None:
    attempts = workspace.improvements(a.set_name, criterion=a.criterion)
    if a.number is not None:
        if not (one := next((attempt for attempt in attempts if attempt.number == a.number), None)):
            raise JuryroomError(f"{a.set_name} has no attempt {a.number}. Leave out the number to list them.")
        result(a.json, asdict(one), _report(one))
        return
    rows = [
        {"attempt": one.number, "judge": one.judge, "criterion": one.criterion, "result": _outcome(one)}
        | {"calls": f"{one.progress.done}/{one.progress.total}", "change in kappa": one.gain}
        | {"adopted as": one.saved_as, "message": one.progress.message}
        for one in attempts
    ]
    result(a.json, [*map(asdict, attempts)], table(rows, "No attempt yet. Start one with `juryroom improve`."))


def _stop(workspace: Workspace, a: Namespace) -> None:
    workspace.stop_improvement(a.number)
    result(a.json, {"number": a.number}, f"Attempt {a.number} will make no further call.")


def _adopt(workspace: Workspace, a: Namespace) -> None:
    attempt = workspace.adopt_improvement(a.number, name=a.name)
    words = f"{attempt.saved_as} is at version {attempt.version}. `juryroom resume {attempt.run}` has it rate the set."
    result(a.json, asdict(attempt), words)


COMMANDS: dict[str, Callable[[Workspace, Namespace], None]] = {
    "improve": _improve,
    "improvements": _list,
    "improvement stop": _stop,
    "improvement resume": _resume,
    "improvement adopt": _adopt,
}
