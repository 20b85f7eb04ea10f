"""The flags of the commands that undo, rename and delete."""

from argparse import ArgumentParser
from typing import Any

from juryroom.cli.flags import command, group, positive, removal_flags


def add(commands: Any) -> None:
    imports = command(commands, "imports", "list a set's imports, or undo one")
    imports.add_argument("action", nargs="?", choices=["undo"], help="take an import back")
    imports.add_argument("number", nargs="?", type=positive, metavar="N", help="default: the latest")
    imports.add_argument("--preview", action="store_true", help="show what undoing would change, and change nothing")
    removal_flags(imports, "also remove the later work that rests on the import")

    actions = group(commands, "set", "rename or delete a set, or remove part of it", "ACTION")
    rename = command(actions, "rename", "give a set another name", "set", on_set=False)
    rename.add_argument("old", metavar="OLD")
    rename.add_argument("new", metavar="NEW")
    delete = command(actions, "delete", "delete a set for good", "set", on_set=False)
    delete.add_argument("set_name", metavar="NAME")
    removal_flags(delete)
    _parts(command(actions, "remove", "delete agents, raters or questions from a set for good", "set"))


def _parts(parser: ArgumentParser) -> None:
    for part, metavar in (("agent", "A"), ("rater", "R"), ("question", "ID")):
        parser.add_argument(f"--{part}", dest=f"{part}s", action="append", metavar=metavar, help="repeatable")
    removal_flags(parser)
