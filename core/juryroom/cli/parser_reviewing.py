"""The flags of the commands that review and settle items."""

from typing import Any

from juryroom.cli.old_flags import assignment, command, names, positive, scoped


def add(commands: Any) -> None:
    queue = scoped(commands, "disagreements", "the items on which raters disagree, worst first")
    queue.add_argument("--queue", default="raters", metavar="Q", help="one that `queues` lists; default: raters")
    for parser in (queue, scoped(commands, "queues", "the review queues, and how many items each holds")):
        parser.add_argument("--suspect", metavar="RATER", help="for likeliest-wrong: whose verdict is in doubt")
        parser.add_argument("--search", default="", metavar="TEXT", help="only the items that mention this")
        parser.add_argument("--spare-drawn", action="store_true", help="leave out what waits for a blind label")
    queue.add_argument("--settled", action="store_true", help="also those that have a ruling")
    queue.add_argument("--agreed", action="store_true", help="also the items on which they agree")
    queue.add_argument("--questions", type=names, metavar="ID,ID", help="these questions' items, disputed or not")
    queue.add_argument(
        "--verdict",
        dest="verdicts",
        type=assignment,
        action="append",
        metavar="RATER=VALUE",
        help="the items that got this verdict, disputed or not; repeat it for a cell of a confusion matrix",
    )
    queue.add_argument("--limit", type=positive, metavar="N", help="only the first N")
    helps = {
        "show": "one item with its verdicts and justifications",
        "calls": "the exact prompts, replies and tool steps behind one item",
        "rule": "settle an item",
        "retract": "take back a ruling",
    }
    for name, words in helps.items():
        parser = command(commands, name, words)
        parser.add_argument("item")
        parser.add_argument("--criterion", metavar="C")
        if name == "rule":
            parser.add_argument("verdict")
            parser.add_argument("--note", default="")
            parser.add_argument("--cause", default="", help="such as judge-wrong; `causes` lists them")
            parser.add_argument("--as", dest="annotator", default="", metavar="NAME", help="who rules")
    command(commands, "causes", "how many rulings have each cause").add_argument("--criterion", metavar="C")
    fix = command(commands, "fix-reference", "correct the reference of an item's question")
    fix.add_argument("item")
    fix.add_argument("references", nargs="+", metavar="REFERENCE", help="all that the question is to have")
