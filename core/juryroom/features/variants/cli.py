"""The commands on formality variants."""

from dataclasses import asdict
from typing import Annotated

import pandas as pd
from cyclopts import Parameter

from juryroom.cli.app import command, group
from juryroom.cli.flags import USUAL_SERVER, Background, Opened, ServerFlags, SetName, Whole
from juryroom.cli.output import note, note_each, progress_bar, show
from juryroom.domain.progress import Progress
from juryroom.domain.records import NEXT_TURN
from juryroom.errors import JuryroomError, counted
from juryroom.frames import records
from juryroom.models.embedded import catalog
from juryroom.workspace import Workspace

group("variants", "Draft, check, accept and reject formality variants.")

_BETWEEN = f" {NEXT_TURN.strip()} "

Id = Annotated[str, Parameter(help="By default, every question.")]
Levels = Annotated[list[str] | None, Parameter(name="--level", metavar="LEVEL", help="Only this level. Repeatable.")]


@command("variants list")
def _list_variants(
    *ids: Id, workspace: Opened, set_name: SetName, levels: Levels = None, flagged: bool = False
) -> None:
    """Each question's variants and drafts, with what the checks found.

    Args:
        flagged: Only those that failed a check.
    """
    found = workspace.variants(set_name, ids=ids or None, levels=levels)
    found = found[found.checks == "flagged"] if flagged else found
    lines = []
    for (key, question), rows in found.groupby(["id", "question"], sort=False):
        lines.append(f"{key}: {question}".replace(NEXT_TURN, _BETWEEN))
        for row in records(rows):
            state = ", ".join(filter(None, [row["state"], row["checks"]]))
            lines.append(f"  {row['level']} ({state}){row['text'] and ': '}{row['text']}".replace(NEXT_TURN, _BETWEEN))
            lines += [f"    ! {finding}" for finding in row["findings"]]
    show(found, "\n".join(lines) or "No variant fits.")


@command("variants generate")
def _generate(
    *ids: Id,
    workspace: Opened,
    set_name: SetName,
    levels: Levels = None,
    model: str = catalog.REWRITER,
    server: ServerFlags = USUAL_SERVER,
    concurrency: Whole = 8,
    background: Background = False,
) -> None:
    """Draft the variants that are missing or rejected, and check them.

    Args:
        concurrency: Calls at once to a served model.
    """
    with progress_bar() as on_progress:
        progress = workspace.generate_variants(
            set_name,
            model=model,
            ids=ids or None,
            levels=levels,
            **asdict(server),
            concurrency=concurrency,
            wait=not background,
            on_progress=on_progress,
        )
    _show_outcome(workspace, set_name, progress)


@command("variants check")
def _check(*, workspace: Opened, set_name: SetName, background: Background = False) -> None:
    """Check the entailment of the variants that lack it."""
    with progress_bar() as on_progress:
        progress = workspace.check_variants(set_name, wait=not background, on_progress=on_progress)
    _show_outcome(workspace, set_name, progress)


def _show_outcome(workspace: Workspace, set_name: str, progress: Progress) -> None:
    if progress.active:
        show(progress, "It goes on in the background. `juryroom variants progress` shows how far it is.")
        return
    drafts = workspace.variants(set_name).query("state == 'draft'")
    passed = (drafts.checks == "passed").sum()
    waiting = f"{counted(len(drafts), 'draft')} to decide on, of which {passed:,} passed the checks."
    show(progress, f"{progress.message}\n{waiting}" if progress.state == "done" else waiting)
    if progress.state != "done":
        raise JuryroomError(progress.message)


@command("variants accept")
def _accept(
    *ids: Id,
    workspace: Opened,
    set_name: SetName,
    levels: Levels = None,
    even_flagged: Annotated[bool, Parameter(name="--all")] = False,
) -> None:
    """Accept the drafts that passed the checks.

    Args:
        even_flagged: Also those that did not pass.
    """
    drafts = workspace.variants(set_name, ids=ids or None, levels=levels).query("state == 'draft'")
    accepted = workspace.accept_variants(drafts if even_flagged else drafts[drafts.checks == "passed"], set_name)
    if left := len(drafts) - accepted:
        note(f"Left {counted(left, 'draft')} that did not pass the checks. --all accepts those too.")
    show({"accepted": accepted, "left": left}, f"Accepted {counted(accepted, 'variant')}.")


@command("variants reject")
def _reject(*ids: Id, workspace: Opened, set_name: SetName, levels: Levels = None, flagged: bool = False) -> None:
    """Reject these questions' drafts and variants, or with --flagged the flagged drafts.

    Args:
        flagged: Only the drafts that failed a check.
    """
    if not (ids or flagged):
        raise JuryroomError("Give the questions' ids, or --flagged for the drafts that failed a check.")
    wanted = "state == 'draft' and checks == 'flagged'" if flagged else "state in ('draft', 'accepted')"
    rows = workspace.variants(set_name, ids=ids or None, levels=levels).query(wanted)
    rejected = workspace.reject_variants(rows, set_name)
    show({"rejected": rejected}, f"Rejected {counted(rejected, 'variant')}.")


@command("variants write")
def _write(id: str, level: str, text: str, /, *, workspace: Opened, set_name: SetName) -> None:
    """Write or edit one variant, which accepts it. In a conversation, put [next user turn] between the turns."""
    workspace.accept_variants(pd.DataFrame([{"id": id, "level": level, "text": text}]), set_name)
    [row] = records(workspace.variants(set_name, ids=[id], levels=[level]))
    note_each(row["findings"])
    show(row, f"Stored the {row['level']} variant of {id}.")


@command("variants progress")
def _variant_progress(*, workspace: Opened, set_name: SetName) -> None:
    """How far drafting or checking has got."""
    now = workspace.variant_progress(set_name)
    if now is None:
        show(None, "None has been started.")
    else:
        show(now, f"{now.state}: {now.done:,} of {counted(now.total, 'call')}. {now.message}")


@command("variants stop")
def _stop_variants(*, workspace: Opened, set_name: SetName) -> None:
    """Stop drafting or checking, keeping what is done."""
    workspace.stop_variants(set_name)
    show({"set": set_name}, "It stops once any calls under way have ended.")
