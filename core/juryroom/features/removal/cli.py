"""The commands that undo, rename and delete. Without --yes, one that deletes only says what it would take."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial

from juryroom.cli.output import changes_table, pick, result, table
from juryroom.errors import JuryroomError
from juryroom.features.removal.result import Removal
from juryroom.frames import records
from juryroom.workspace import Workspace


def _show(a: Namespace, removal: Removal) -> None:
    lines = [str(removal), changes_table(removal.changes), removal.warning, *removal.notes]
    lines += [f"Deleted the backup {file}." for file in removal.deleted_backups]
    if removal.backups:
        how = "Delete one with `juryroom workspace backups --delete FILE`"
        lines.append(f"These backups hold some of it. {how if removal.done else '--delete-backups deletes them too'}:")
        lines += [f"  {file}" for file in removal.backups]
    result(a.json, removal.to_json(), "\n".join(filter(None, lines)))


def confirmed(a: Namespace, remove: Callable[..., Removal]) -> None:
    _show(a, remove(dry_run=not a.yes, delete_backups=a.delete_backups))
    if not a.yes:
        raise JuryroomError("Nothing was changed. This cannot be undone; to go ahead, add --yes.")


def _imports(workspace: Workspace, a: Namespace) -> None:
    if a.action:
        _undo(workspace, a)
        return
    if a.preview or a.yes or a.delete_backups:
        raise JuryroomError("Those flags are for `juryroom imports undo`.")
    found = records(workspace.imports(a.set_name))
    rows = [row | {"undone": "undone" if row["undone"] else ""} for row in found]
    result(a.json, found, table(rows, "No import into this set is on record."))


def _undo(workspace: Workspace, a: Namespace) -> None:
    undo = partial(workspace.undo_import, a.set_name, a.number, delete_backups=a.delete_backups)
    _show(a, undo(dry_run=a.preview, later_work=a.yes))


def _rename(workspace: Workspace, a: Namespace) -> None:
    name = workspace.rename_set(a.old, a.new)
    result(a.json, {"set": name}, f"{a.old} is now {name}. Change the name in any study or script that uses it.")


def _delete_set(workspace: Workspace, a: Namespace) -> None:
    confirmed(a, partial(workspace.delete_set, a.set_name))


def _remove(workspace: Workspace, a: Namespace) -> None:
    confirmed(a, partial(workspace.remove_from_set, a.set_name, **pick(a, "agents", "raters", "questions")))


def _delete_model(workspace: Workspace, a: Namespace) -> None:
    confirmed(a, partial(workspace.delete_model, a.name, role=a.command.removesuffix(" delete")))


COMMANDS: dict[str, Callable[[Workspace, Namespace], None]] = {
    "imports": _imports,
    "set rename": _rename,
    "set delete": _delete_set,
    "set remove": _remove,
    "agent delete": _delete_model,
    "judge delete": _delete_model,
}
