"""The commands and their flags."""

from argparse import SUPPRESS, ArgumentError, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from importlib import import_module
from ipaddress import IPv4Address

from juryroom.cli.old_flags import Parser, command, positive

# Each has a module parser_TOPIC, and `--help` lists their commands in this order.
_TOPICS = (
    "prepare", "runs", "reviewing", "people", "calibrating", "improving", "raters",
    "planning", "validating", "scanning", "probing", "guarding", "presenting", "keeping", "reporting",
)  # fmt: skip
_FEATURES = ("scores",)


def parse(argv: Sequence[str] | None) -> Namespace:
    defaults = Namespace(workspace=None, json=False, port=None, no_browser=False, command="studio")
    vars(defaults).update(
        team=False, address=None, read_only=False, https=False, certificate=None, certificate_key=None
    )
    # The studio need not wait a tenth of a second for the other commands' flags.
    _serving(studio := Parser(prog="juryroom", add_help=False, exit_on_error=False))
    with suppress(ArgumentError):
        found, rest = studio.parse_known_args(argv, copy(defaults))
        if not rest:
            return found
    return build().parse_args(argv, defaults)


def build() -> ArgumentParser:
    from importlib.metadata import version

    top = Parser(prog="juryroom", description="Can I trust this score? With no command, opens the studio.")
    top.add_argument("--version", action="version", version=f"juryroom {version('juryroom')}")
    _serving(top)
    commands = top.add_subparsers(metavar="COMMAND")

    demo = command(commands, "demo", "open the studio on the demo", on_set=False)
    _serving(demo)
    demo.add_argument("--load-only", action="store_true", help="add the demo's set and open nothing")
    demo.add_argument("--record", metavar="DIR", help="run the models again and rewrite the demo's files in DIR")
    command(commands, "sets", "list the sets", on_set=False)
    for topic in _TOPICS:
        import_module(f"juryroom.cli.parser_{topic}").add(commands)
    for feature in _FEATURES:
        import_module(f"juryroom.features.{feature}.flags").add(commands)
    return top


def _serving(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=_port, default=SUPPRESS, help="default: 8501, or the next that is free")
    parser.add_argument("--no-browser", action="store_true", default=SUPPRESS, help="only print the address")
    team = "serve it on the network over HTTPS, behind the passphrase in $JURYROOM_PASSPHRASE or one that you type"
    parser.add_argument("--team", action="store_true", default=SUPPRESS, help=team)
    parser.add_argument("--address", type=_address, default=SUPPRESS, help="with --team; default: 0.0.0.0, all of them")
    https = "with --team on a loopback --address, which is otherwise served in the clear"
    parser.add_argument("--https", action="store_true", default=SUPPRESS, help=https)
    certificate = "with --team: a PEM certificate, in place of one made on the spot"
    parser.add_argument("--certificate", metavar="FILE", default=SUPPRESS, help=certificate)
    parser.add_argument("--certificate-key", metavar="FILE", default=SUPPRESS, help="its key, if in another file")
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
