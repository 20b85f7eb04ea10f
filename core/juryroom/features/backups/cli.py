"""The commands on the workspace as a whole."""

from typing import Annotated

from cyclopts import Parameter

from juryroom.cli.app import at_most_one, command, group
from juryroom.cli.flags import Folder, Force, Opened
from juryroom.cli.output import show, table
from juryroom.errors import listed
from juryroom.features.backups import backups
from juryroom.frames import records
from juryroom.workspace import Workspace

group("workspace", "Back up or restore the workspace, or agree to what it runs.")


@command("workspace backup")
def _back_up(out: str | None = None, /, *, workspace: Opened, force: Force = False) -> None:
    """Write the whole workspace, private questions too, as one file.

    Args:
        out: A .duckdb file or a folder. By default, its backups/.
    """
    file = workspace.back_up(out, force=force)
    show({"file": str(file)}, f"Wrote {file}. It holds everything, private questions too.")


@command("workspace backups")
def _backups(*, workspace: Opened, delete: Annotated[str | None, Parameter(metavar="FILE")] = None) -> None:
    """List the backups kept in the workspace's folder, or delete one.

    Args:
        delete: One of those, or one that a removal named.
    """
    if delete is not None:
        file = workspace.delete_backup(delete)
        show({"deleted": str(file)}, f"Deleted {file}.")
        return
    kept = records(workspace.backups())
    show(kept, table(kept, "No backups are kept here. `juryroom workspace backup` makes one."))


@command("workspace restore")
def _restore(file: str, /, *, folder: Folder) -> None:
    """Replace everything with a backup, after backing up what is there."""
    # It takes no open workspace, because the present one may be past opening.
    path = backups.locate(folder)
    before = backups.restore(path, file)
    waiting = int((~Workspace(path).permissions().agreed).sum())
    said = [f"Restored {file} to {path}."]
    if before:
        said.append(f"What was there is kept as {before}.")
    if waiting:
        said.append("Its agents and judges wait for your consent: see `juryroom workspace consent`.")
    show({"workspace": str(path), "kept": before and str(before), "awaiting_consent": waiting}, " ".join(said))


@command("workspace consent")
def _consent(*, workspace: Opened, agree: bool = False, withdraw: bool = False) -> None:
    """List what the stored agents, judges and runs would run or call.

    Args:
        agree: Agree to all of it.
        withdraw: Take every agreement back.
    """
    at_most_one(agree=agree, withdraw=withdraw)
    if agree or withdraw:
        workspace.consent(agree)
    found = records(workspace.permissions())
    states = {True: "agreed ", False: "waiting"}
    lines = [f"{states[one['agreed']]}  {one['action']} ({listed(one['used_by'])})" for one in found]
    if not all(one["agreed"] for one in found):
        lines.append("If you trust where this workspace came from, add --agree.")
    show(found, "\n".join(lines) or "Nothing in this workspace runs code or calls a server.")
