"""The flags of the commands that improve a judge."""

from argparse import SUPPRESS
from typing import Any

from juryroom.cli.old_flags import command, group, positive
from juryroom.defaults import BUDGET


def add(commands: Any) -> None:
    improve = command(commands, "improve", "make a new version of a judge from rulings, and test it on held-out labels")
    improve.add_argument("judge", help="its name among the set's raters")
    improve.add_argument("--reflection-model", metavar="MODEL", help="writes the guidance; default: the judge's own")
    improve.add_argument(
        "--budget",
        type=positive,
        metavar="N",
        default=SUPPRESS,
        help=f"the verdicts that GEPA may ask for; default: {BUDGET}",
    )
    improve.add_argument("--dry-run", action="store_true", help="say what it would do, and call no one")
    attempts = command(commands, "improvements", "the attempts to improve a judge")
    attempts.add_argument("number", type=int, nargs="?", help="show this one with its diff, and the items that changed")
    for parser in (improve, attempts):
        parser.add_argument("--criterion", metavar="C")

    actions = group(commands, "improvement", "stop, resume or adopt an attempt to improve a judge", "ACTION")
    words = {
        "stop": "stop an attempt once its calls under way have ended",
        "resume": "test the new version on the held-out labels that it lacks; without one, optimise again",
        "adopt": "save the new version as a judge",
    }
    parsers = {name: command(actions, name, about, "improvement", on_set=False) for name, about in words.items()}
    for parser in parsers.values():
        parser.add_argument("number", type=int)
    parsers["adopt"].add_argument("--name", help="default: the judge's own, as its newest version")
    for parser in (improve, parsers["resume"]):
        parser.add_argument("--max-cost", type=float, metavar="USD", help="default: the cap of the judge's run")
        parser.add_argument("--background", action="store_true", help="return at once")
