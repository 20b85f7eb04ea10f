"""The flags of backups and consent."""

from typing import Any

from juryroom.cli.old_flags import command, force_flag, group


def add(commands: Any) -> None:
    actions = group(commands, "workspace", "back up or restore the workspace, or agree to what it runs", "ACTION")

    def action(name: str, words: str) -> Any:
        return command(actions, name, words, "workspace", on_set=False)

    backup = action("backup", "write the whole workspace, private questions too, as one file")
    backup.add_argument("out", nargs="?", metavar="FILE", help="a .duckdb file or a folder; default: its backups/")
    force_flag(backup)
    backups = action("backups", "list the backups kept in the workspace's folder, or delete one")
    backups.add_argument("--delete", metavar="FILE", help="one of those, or one that a removal named")
    restore = action("restore", "replace everything with a backup, after backing up what is there")
    restore.add_argument("file", metavar="FILE")
    consent = action("consent", "list what the stored agents, judges and runs would run or call")
    choice = consent.add_mutually_exclusive_group()
    choice.add_argument("--agree", action="store_true", help="agree to all of it")
    choice.add_argument("--withdraw", action="store_true", help="take every agreement back")
