"""What the commands that delete share. Without --yes, one only says what it would take."""

from typing import Protocol

from juryroom.cli.output import changes_table, show
from juryroom.errors import JuryroomError
from juryroom.features.removal import Removal


class Remove(Protocol):
    def __call__(self, *, dry_run: bool, delete_backups: bool) -> Removal: ...


def show_removal(removal: Removal) -> None:
    lines = [str(removal), changes_table(removal.changes), removal.warning, *removal.notes]
    lines += [f"Deleted the backup {file}." for file in removal.deleted_backups]
    if removal.backups:
        how = "Delete one with `juryroom workspace backups --delete FILE`"
        lines.append(f"These backups hold some of it. {how if removal.done else '--delete-backups deletes them too'}:")
        lines += [f"  {file}" for file in removal.backups]
    show(removal, "\n".join(filter(None, lines)))


def confirmed(remove: Remove, *, yes: bool, delete_backups: bool) -> None:
    show_removal(remove(dry_run=not yes, delete_backups=delete_backups))
    if not yes:
        raise JuryroomError("Nothing was changed. This cannot be undone; to go ahead, add --yes.")
