"""The commands and their flags."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from juryroom.cli import parser_planning, parser_prepare, parser_raters, parser_results, parser_runs
from juryroom.cli.flags import Parser, assignment, command, names, positive, scoped


def parse(argv: Sequence[str] | None) -> Namespace:
    defaults = Namespace(workspace=None, json=False, port=None, no_browser=False, command="studio")
    return build().parse_args(argv, defaults)


def build() -> ArgumentParser:
    top = Parser(prog="juryroom", description="Can I trust this score? With no command, opens the studio.")
    top.add_argument("--version", action="version", version=f"juryroom {version('juryroom')}")
    _serving(top)
    commands = top.add_subparsers(metavar="COMMAND")

    demo = command(commands, "demo", "open the studio on the demo", on_set=False)
    _serving(demo)
    demo.add_argument("--load-only", action="store_true", help="add the demo's set and open nothing")
    demo.add_argument("--record", metavar="DIR", help="run the models again and rewrite the demo's files in DIR")
    command(commands, "sets", "list the sets", on_set=False)
    parser_prepare.add(commands)
    parser_runs.add(commands)
    _review(commands)
    parser_raters.add(commands)
    parser_results.add(commands)
    parser_planning.add(commands)
    return top


def _review(commands: Any) -> None:
    queue = scoped(commands, "disagreements", "the items on which raters disagree, worst first")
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


def _serving(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=_port, default=SUPPRESS, help="default: 8501, or the next that is free")
    parser.add_argument("--no-browser", action="store_true", default=SUPPRESS, help="only print the address")


def _port(text: str) -> int:
    if positive(text) > 65535:
        raise ArgumentTypeError("must be at most 65535")
    return int(text)
