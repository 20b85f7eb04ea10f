"""The commands on failed answers and failure modes."""

from typing import Annotated

from cyclopts import Parameter

from juryroom.cli.app import UsageError, app, at_most_one, command, group
from juryroom.cli.flags import (
    USUAL_SERVER,
    Background,
    Criterion,
    Names,
    Opened,
    Person,
    Positive,
    ScopeFlags,
    ServerFlags,
    SetName,
)
from juryroom.cli.output import note, note_each, progress_bar, show, show_run, table
from juryroom.errors import counted, quoted
from juryroom.features.failures.options import JudgeArguments
from juryroom.frames import records
from juryroom.workspace import Workspace

MaxCost = Annotated[float | None, Parameter(metavar="DOLLARS", help="A cap on what the model's calls may cost.")]
Name = Annotated[str | None, Parameter(metavar="NAME")]

group("failures", "The answers that failed, notes on them, and failure modes.")


@app["failures"].default
def _failures(*, workspace: Opened, scope: ScopeFlags, mode: Name = None, limit: Positive | None = None) -> None:
    """The answers that failed. `juryroom show ITEM` prints one.

    Args:
        mode: Only those tagged with this failure mode.
        limit: Only the first N.
    """
    found = records(workspace.failed_answers(scope.set_name, mode=mode, **scope.selection)[:limit])
    if blind := workspace.failure_counts(scope.set_name, **scope.selection)["kept_blind"]:
        note(f"Left out, to keep them blind: {counted(blind, 'failed answer')}.")
    rows = [
        {"id": row["id"], "item": next(iter(row["items"]), ""), "question": row["question_id"], "agent": row["agent"]}
        | {"why": quoted(row["why"], 40).strip('"'), "modes": "; ".join(row["modes"])}
        | {"notes": "; ".join(quoted(one, 60) for one in row["notes"].values())}
        for row in found
    ]
    show(found, table(rows, "No failed answer is in view."))


@command("failures note")
def _note(
    answer: str,
    text: str,
    /,
    *,
    workspace: Opened,
    set_name: SetName,
    step: Positive | None = None,
    annotator: Person = "",
) -> None:
    """Say what went wrong in an answer, in place of your last note on it.

    Args:
        answer: An id from `juryroom failures`.
        text: An empty one takes your note back.
        step: The step at which it went wrong.
    """
    workspace.note_failure(answer, text, set_name, step=step, annotator=annotator)
    show({"id": answer}, f"Stored the note on {answer}." if text.strip() else f"Took back the note on {answer}.")


@command("failures group")
def _group(
    *,
    workspace: Opened,
    scope: ScopeFlags,
    count: Positive | None = None,
    model: Name = None,
    server: ServerFlags = USUAL_SERVER,
    max_cost: MaxCost = None,
) -> None:
    """Propose failure modes from the notes and the judges' reasons. Modes that you have worked on stay.

    Args:
        count: How many. By default, the number that fits best.
        model: A model to name them, in one call each.
    """
    options = {"count": count, "model": model, "max_cost": max_cost, **vars(server), **scope.selection}
    grouped = workspace.group_failures(scope.set_name, **options)
    note_each(grouped.notes)
    show(grouped, "\n".join([str(grouped), *(f"  {name}" for name in grouped.modes)]))


@command("failures modes")
def _modes(
    mode: str | None = None,
    /,
    *,
    workspace: Opened,
    set_name: SetName,
    rename: Name = None,
    description: str | None = None,
    tag: Names = None,
    untag: Names = None,
    merge_into: Name = None,
    split: bool = False,
    delete: bool = False,
    judges: Annotated[list[str] | None, Parameter(name="--judge", metavar="MODEL")] = None,
    dry_run: bool = False,
    against: Name = None,
    criterion: Criterion = None,
    server: ServerFlags = USUAL_SERVER,
    max_cost: MaxCost = None,
    background: Background = False,
) -> None:
    """The failure modes with their rates. Name one to change it, or to have a judge look for it.

    Args:
        mode: One mode.
        rename: Its new name.
        description: What judges and labellers are to look for. It adds the mode if that is new.
        tag: The ids of answers to tag with it.
        untag: The ids of answers to take out of it.
        merge_into: The mode that takes its answers.
        split: Divide its answers in two.
        delete: Delete it and its tags.
        judges: Look for it in every stored answer. No agent is called. Repeatable.
        dry_run: With --judge, only say what it would take.
        against: Compare each agent with this one, and not with its own version before.
    """
    edit = rename is not None or description is not None
    actions = {"tag": tag, "untag": untag, "merge_into": merge_into, "split": split, "delete": delete, "judge": judges}
    at_most_one(**{"rename" if rename is not None else "description": edit}, **actions)
    if dry_run and not judges:
        raise UsageError("--dry-run goes with --judge.")
    if mode is None:
        if edit or any(actions.values()):
            raise UsageError("Name the failure mode, as in `juryroom failures modes NAME`.")
    elif judges:
        options = JudgeArguments(judges=judges, max_cost=max_cost, send_private=server.send_private)
        options |= {"base_url": server.base_url, "key_variable": server.key_variable}
        return _judge(workspace, mode, set_name, options, dry_run=dry_run, background=background)
    elif edit:
        workspace.save_failure_mode(mode, set_name, description=description, rename=rename)
    elif tag or untag:
        workspace.tag_failures(tag or untag or [], mode, set_name, tagged=bool(tag))
    elif merge_into:
        workspace.merge_failure_modes(mode, merge_into, set_name)
    elif split:
        workspace.split_failure_mode(mode, set_name, criterion=criterion)
    elif delete:
        workspace.delete_failure_mode(mode, set_name)
    else:
        raise UsageError(
            "Say what to do with this mode, such as --description or --judge. Without a name, all are listed."
        )
    return _list(workspace, set_name, against)


def _judge(
    workspace: Workspace, mode: str, set_name: str, options: JudgeArguments, *, dry_run: bool, background: bool
) -> None:
    forecast = workspace.forecast_failure_mode(mode, set_name, **options)
    note_each(forecast.notes)
    if dry_run:
        return show(forecast, str(forecast))
    note(str(forecast))
    with progress_bar() as report:
        run = workspace.judge_failure_mode(mode, set_name, wait=not background, on_progress=report, **options)
    return show_run(run)


def _list(workspace: Workspace, set_name: str, against: str | None) -> None:
    found, rates = (
        records(workspace.failure_modes(set_name)),
        records(workspace.failure_rates(set_name, against=against)),
    )
    lines = []
    for mode in found:
        mode["rates"] = [rate for rate in rates if rate["mode"] == mode["name"]]
        lines.append(f"{mode['name']}{' (proposed)' * mode['proposed']}: {counted(mode['tagged'], 'answer')} tagged")
        lines += [f"  {mode['description']}"] if mode["description"] else []
        lines += [f"  {rate['agent']}: {rate['text']}\n    {rate['about']}" for rate in mode["rates"]]
        if mode["rates"]:
            lines.append(
                f"  {mode['rates'][0]['gate']}. To label or gate it, give --criterion {quoted(mode['criterion'], 80)}."
            )
        else:
            lines.append("  No rate yet: tagged answers were picked. --judge looks for it in every answer.")
    show(found, "\n".join(lines) or "No failure mode yet. `juryroom failures group` proposes some.")
