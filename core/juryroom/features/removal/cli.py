"""The commands that undo an import, and rename or delete a set."""

from functools import partial
from typing import Annotated, Literal

from cyclopts import Parameter

from juryroom.cli.app import command, group
from juryroom.cli.flags import DeleteBackups, Opened, Positive, SetName, Yes
from juryroom.cli.output import confirmed, show, show_removal, table
from juryroom.errors import JuryroomError
from juryroom.frames import records

group("set", "Rename or delete a set, or remove part of it.")


@command("imports")
def _imports(
    action: Literal["undo"] | None = None,
    number: Positive | None = None,
    /,
    *,
    workspace: Opened,
    set_name: SetName,
    preview: bool = False,
    yes: bool = False,
    delete_backups: DeleteBackups = False,
) -> None:
    """List a set's imports, or undo one.

    Args:
        action: Take an import back.
        number: By default, the latest.
        preview: Show what undoing would change, and change nothing.
        yes: Also remove the later work that rests on the import.
    """
    if action:
        done = workspace.undo_import(set_name, number, delete_backups=delete_backups, dry_run=preview, later_work=yes)
        show_removal(done)
        return
    if preview or yes or delete_backups:
        raise JuryroomError("Those flags are for `juryroom imports undo`.")
    found = records(workspace.imports(set_name))
    rows = [row | {"undone": "undone" if row["undone"] else ""} for row in found]
    show(found, table(rows, "No import into this set is on record."))


@command("set rename")
def _rename(old: str, new: str, /, *, workspace: Opened) -> None:
    """Give a set another name."""
    name = workspace.rename_set(old, new)
    show({"set": name}, f"{old} is now {name}. Change the name in any study or script that uses it.")


@command("set delete")
def _delete(name: str, /, *, workspace: Opened, yes: Yes = False, delete_backups: DeleteBackups = False) -> None:
    """Delete a set for good."""
    confirmed(partial(workspace.delete_set, name), yes=yes, delete_backups=delete_backups)


@command("set remove")
def _remove(
    *,
    workspace: Opened,
    set_name: SetName,
    agent: list[str] | None = None,
    rater: list[str] | None = None,
    question: Annotated[list[str] | None, Parameter(metavar="ID")] = None,
    yes: Yes = False,
    delete_backups: DeleteBackups = False,
) -> None:
    """Delete agents, raters or questions from a set for good. Each of their flags can be repeated."""
    removing = partial(workspace.remove_from_set, set_name, agents=agent, raters=rater, questions=question)
    confirmed(removing, yes=yes, delete_backups=delete_backups)
