"""The flags of live rounds, and of resetting the demo."""

from typing import Any

from juryroom.cli.old_flags import command, group, names, positive
from juryroom.defaults import LIVE_ITEMS


def add(commands: Any) -> None:
    steps = group(commands, "live", "hold a live round, in which everyone labels the same item", "ACTION")
    start = command(steps, "start", "start a live round on the next drawn items", "live")
    start.add_argument("--criterion", metavar="C")
    which = start.add_mutually_exclusive_group()
    which.add_argument("--count", type=positive, default=LIVE_ITEMS, metavar="N", help="the items (%(default)s)")
    which.add_argument("--items", type=names, metavar="ID,ID", help="these items in place of drawn ones")
    command(steps, "show", "the current item, who has answered, and the agreement so far", "live", on_set=False)
    label = command(steps, "label", "give a person's verdict on the current item", "live", on_set=False)
    label.add_argument("name", help="the annotator")
    label.add_argument("item", help="its id, so that a late verdict cannot reach the next item")
    verdict = label.add_mutually_exclusive_group(required=True)
    verdict.add_argument("verdict", nargs="?")
    verdict.add_argument("--skip", action="store_true")
    label.add_argument("--note", default="")
    label.add_argument("--seen", action="store_true", help="they have seen other verdicts on it")
    command(steps, "reveal", "store the verdicts as labels, and show them with the judges'", "live", on_set=False)
    command(steps, "next", "go on to the next item", "live", on_set=False)
    command(steps, "end", "end the round early", "live", on_set=False)

    reset = command(commands, "reset-demo", "put the demo's sets back as shipped", on_set=False)
    reset.add_argument("--yes", action="store_true", help="confirm that all that was added to them may be deleted")
