"""The commands of backups and consent."""

from argparse import Namespace
from collections.abc import Callable

from juryroom.cli.output import result, table
from juryroom.errors import listed
from juryroom.features.backups import backups
from juryroom.frames import records
from juryroom.store.location import locate
from juryroom.workspace import Workspace


def _back_up(workspace: Workspace, a: Namespace) -> None:
    file = workspace.back_up(a.out, force=a.force)
    result(a.json, {"file": str(file)}, f"Wrote {file}. It holds everything, private questions too.")


def _backups(workspace: Workspace, a: Namespace) -> None:
    if a.delete is not None:
        file = workspace.delete_backup(a.delete)
        result(a.json, {"deleted": str(file)}, f"Deleted {file}.")
        return
    kept = records(workspace.backups())
    result(a.json, kept, table(kept, "No backups are kept here. `juryroom workspace backup` makes one."))


def restore(a: Namespace) -> None:
    """Takes no open workspace, because the present one may be past opening."""
    folder = locate(a.workspace)
    before = backups.restore(folder, a.file)
    waiting = int((~Workspace(folder).permissions().agreed).sum())
    said = [
        f"Restored {a.file} to {folder}.",
        before and f"What was there is kept as {before}.",
        waiting and "Its agents and judges wait for your consent: see `juryroom workspace consent`.",
    ]
    facts = {"workspace": str(folder), "kept": before and str(before), "awaiting_consent": waiting}
    result(a.json, facts, " ".join(map(str, filter(None, said))))


def _consent(workspace: Workspace, a: Namespace) -> None:
    if a.agree or a.withdraw:
        workspace.consent(a.agree)
    found = records(workspace.permissions())
    lines = [
        f"{'agreed ' if one['agreed'] else 'waiting'}  {one['action']} ({listed(one['used_by'])})" for one in found
    ]
    if not all(one["agreed"] for one in found):
        lines.append("If you trust where this workspace came from, add --agree.")
    result(a.json, found, "\n".join(lines) or "Nothing in this workspace runs code or calls a server.")


COMMANDS: dict[str, Callable[[Workspace, Namespace], None]] = {
    "workspace backup": _back_up,
    "workspace backups": _backups,
    "workspace restore": lambda _, a: restore(a),
    "workspace consent": _consent,
}
