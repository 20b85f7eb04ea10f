"""The flags of corpus scans, and of what all checks for contamination share."""

from typing import Any

from juryroom.cli.old_flags import command, encoding_flag, group, positive
from juryroom.defaults import NGRAM_WORDS


def add(commands: Any) -> None:
    scan = command(commands, "overlap", "look for the questions in a corpus")
    scan.add_argument("corpus", nargs="?", metavar="CORPUS", help="a file or a folder; without it, the stored scans")
    scan.add_argument(
        "--words", type=positive, default=NGRAM_WORDS, metavar="N", help="in an n-gram; default: %(default)s"
    )
    encoding_flag(scan, "text")
    scan.add_argument("--scheduler", metavar="ADDRESS", help="of a Dask cluster whose workers see the same path")
    scan.add_argument("--background", action="store_true", help="return at once; see `juryroom check status`")
    actions = group(commands, "check", "watch, stop or withdraw a check for contamination", "ACTION")
    status = command(actions, "status", "how far a check is, or how it ended", "check")
    stop = command(actions, "stop", "stop the check under way", "check")
    forget = command(actions, "forget", "withdraw a check's result and its flags", "check")
    for parser in (status, stop, forget):
        parser.add_argument("kind", metavar="KIND", help="overlap, likelihood or order")
    forget.add_argument("subject", metavar="NAME", help="the corpus or the model")
