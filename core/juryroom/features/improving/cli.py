"""The commands that improve a judge."""

from dataclasses import asdict
from typing import Annotated

from cyclopts import Parameter

from juryroom.cli.app import command, group
from juryroom.cli.flags import Background, Criterion, Opened, Positive, SetName, Whole
from juryroom.cli.output import note, progress_bar, show, table
from juryroom.defaults import BUDGET
from juryroom.domain.diffs import marked
from juryroom.errors import JuryroomError, quoted
from juryroom.features.improving.control import Improvement

group("improvement", "Stop, resume or adopt an attempt to improve a judge.")

MaxCost = Annotated[float | None, Parameter(metavar="USD", help="By default, the cap of the judge's run.")]


@command("improve")
def _improve(
    judge: str,
    /,
    *,
    workspace: Opened,
    set_name: SetName,
    reflection_model: Annotated[str | None, Parameter(metavar="MODEL")] = None,
    budget: Positive = BUDGET,
    dry_run: bool = False,
    criterion: Criterion = None,
    max_cost: MaxCost = None,
    background: Background = False,
) -> None:
    """Make a new version of a judge from rulings, and test it on held-out labels.

    Args:
        judge: Its name among the set's raters.
        reflection_model: Writes the guidance. By default, a served judge's own.
        budget: The verdicts that GEPA may ask for.
        dry_run: Say what it would do, and call no one.
    """
    forecast = workspace.forecast_improvement(
        judge, set_name, criterion=criterion, reflection_model=reflection_model, budget=budget
    )
    if dry_run:
        show(forecast, str(forecast))
        return
    note(str(forecast))
    with progress_bar() as on_progress:
        attempt = workspace.improve(
            judge,
            set_name,
            criterion=criterion,
            reflection_model=reflection_model,
            budget=budget,
            max_cost=max_cost,
            wait=not background,
            on_progress=on_progress,
        )
    _show_outcome(attempt)


@command("improvement resume")
def _resume(number: Whole, /, *, workspace: Opened, max_cost: MaxCost = None, background: Background = False) -> None:
    """Test the new version on the held-out labels that it lacks. Without one, optimise again."""
    with progress_bar() as on_progress:
        attempt = workspace.resume_improvement(number, max_cost=max_cost, wait=not background, on_progress=on_progress)
    _show_outcome(attempt)


def _show_outcome(attempt: Improvement) -> None:
    if attempt.progress.active:
        words = f"Attempt {attempt.number} goes on in the background. `juryroom improvements` shows how far it is."
        show(asdict(attempt), words)
    elif attempt.progress.state == "done":
        show(asdict(attempt), _report(attempt))
    else:
        show(asdict(attempt), f"Attempt {attempt.number} is not finished.")
        raise JuryroomError(f"{attempt.progress.message}\n`juryroom improvement resume {attempt.number}` tries again.")


def _report(attempt: Improvement) -> str:
    title = f"Attempt {attempt.number}, {attempt.judge} on {attempt.criterion}: {_outcome(attempt)}."
    parts = ["\n".join(filter(None, [f"{title} {attempt.why}".strip(), attempt.progress.message, *attempt.notes]))]
    if attempt.gain:
        parts.append(f"Kappa before  {attempt.before}\nKappa after   {attempt.after}\nChange        {attempt.gain}")
        rows = [
            {"change": name, **one} | {part: quoted(one[part], 40) for part in ("question", "answer", "reason")}
            for name, items in (("fixed", attempt.fixed), ("broken", attempt.broken))
            for one in items
        ]
        parts.append(table(rows, "No held-out item was fixed or broken."))
    if attempt.prompt_before and attempt.prompt_after:
        parts.append(marked(attempt.prompt_before, attempt.prompt_after))
        waiting = f"Nothing has changed yet. `juryroom improvement adopt {attempt.number}` saves this version."
        parts.append(f"Adopted as {attempt.saved_as}, version {attempt.version}." if attempt.saved_as else waiting)
    return "\n\n".join(parts)


def _outcome(attempt: Improvement) -> str | None:
    return attempt.result if attempt.progress.state == "done" else attempt.progress.state


@command("improvements")
def _list(number: Whole | None = None, /, *, workspace: Opened, set_name: SetName, criterion: Criterion = None) -> None:
    """The attempts to improve a judge.

    Args:
        number: Show this one with its diff, and the items that changed.
    """
    attempts = workspace.improvements(set_name, criterion=criterion)
    if number is not None:
        if not (one := next((attempt for attempt in attempts if attempt.number == number), None)):
            raise JuryroomError(f"{set_name} has no attempt {number}. Leave out the number to list them.")
        show(asdict(one), _report(one))
        return
    rows = [
        {"attempt": one.number, "judge": one.judge, "criterion": one.criterion, "result": _outcome(one)}
        | {"calls": f"{one.progress.done}/{one.progress.total}", "change in kappa": one.gain}
        | {"adopted as": one.saved_as, "message": one.progress.message}
        for one in attempts
    ]
    show([*map(asdict, attempts)], table(rows, "No attempt yet. Start one with `juryroom improve`."))


@command("improvement stop")
def _stop(number: Whole, /, *, workspace: Opened) -> None:
    """Stop an attempt once its calls under way have ended."""
    workspace.stop_improvement(number)
    show({"number": number}, f"Attempt {number} will make no further call.")


@command("improvement adopt")
def _adopt(number: Whole, /, *, workspace: Opened, name: str | None = None) -> None:
    """Save the new version as a judge.

    Args:
        name: By default, the judge's own, as its newest version.
    """
    attempt = workspace.adopt_improvement(number, name=name)
    words = f"{attempt.saved_as} is at version {attempt.version}. `juryroom resume {attempt.run}` has it rate the set."
    show(asdict(attempt), words)
