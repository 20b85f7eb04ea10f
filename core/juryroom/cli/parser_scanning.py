"""The flags of corpus scans, and of what all checks for contamination share."""

from typing import Any

from juryroom.cli.flags import command, group


def add(commands: Any) -> None:
    actions = group(commands, "check", "watch, stop or withdraw a check for contamination", "ACTION")
    status = command(actions, "status", "how far a check is, or how it ended", "check")
    stop = command(actions, "stop", "stop the check under way", "check")
    forget = command(actions, "forget", "withdraw a check's result and its flags", "check")
    for parser in (status, stop, forget):
        parser.add_argument("kind", metavar="KIND", help="overlap, likelihood or order")
    forget.add_argument("subject", metavar="NAME", help="the corpus or the model")
