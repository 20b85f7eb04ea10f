"""The commands and their flags."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from importlib.metadata import version
from ipaddress import IPv4Address

from juryroom.cli import (
    parser_biases,
    parser_calibrating,
    parser_guarding,
    parser_improving,
    parser_keeping,
    parser_people,
    parser_planning,
    parser_prepare,
    parser_presenting,
    parser_probing,
    parser_raters,
    parser_reporting,
    parser_results,
    parser_reviewing,
    parser_runs,
    parser_scanning,
    parser_validating,
)
from juryroom.cli.flags import Parser, command, positive


def parse(argv: Sequence[str] | None) -> Namespace:
    defaults = Namespace(workspace=None, json=False, port=None, no_browser=False, command="studio")
    vars(defaults).update(team=False, address=None, read_only=False)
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
    parser_reviewing.add(commands)
    parser_people.add(commands)
    parser_calibrating.add(commands)
    parser_biases.add(commands)
    parser_improving.add(commands)
    parser_raters.add(commands)
    parser_results.add(commands)
    parser_planning.add(commands)
    parser_validating.add(commands)
    parser_scanning.add(commands)
    parser_probing.add(commands)
    parser_guarding.add(commands)
    parser_presenting.add(commands)
    parser_keeping.add(commands)
    parser_reporting.add(commands)
    return top


def _serving(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=_port, default=SUPPRESS, help="default: 8501, or the next that is free")
    parser.add_argument("--no-browser", action="store_true", default=SUPPRESS, help="only print the address")
    team = "serve it on the network, behind the passphrase in $JURYROOM_PASSPHRASE or one that you type"
    parser.add_argument("--team", action="store_true", default=SUPPRESS, help=team)
    parser.add_argument("--address", type=_address, default=SUPPRESS, help="with --team; default: 0.0.0.0, all of them")
    read_only = "for presenting: nobody can change anything, and private questions are hidden"
    parser.add_argument("--read-only", action="store_true", default=SUPPRESS, help=read_only)


def _address(text: str) -> str:
    try:
        return str(IPv4Address(text))
    except ValueError:
        raise ArgumentTypeError("must be an IPv4 address of this computer, such as 192.168.1.20") from None


def _port(text: str) -> int:
    if positive(text) > 65535:
        raise ArgumentTypeError("must be at most 65535")
    return int(text)
