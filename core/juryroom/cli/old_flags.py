"""What the commands' parsers are built from."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError
from typing import Any, NoReturn


class Parser(ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a later flag starts the same way.
        super().__init__(**options, allow_abbrev=False)
        # No default, so that a flag before the command is not overwritten after it.
        self.add_argument(
            "--workspace",
            metavar="DIR",
            default=SUPPRESS,
            help="default: $JURYROOM_WORKSPACE, else ~/.juryroom/workspace",
        )
        self.add_argument("--json", action="store_true", default=SUPPRESS, help="print one JSON value")

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.\n")


def command(commands: Any, name: str, words: str, verb: str = "", *, on_set: bool = True) -> ArgumentParser:
    parser: ArgumentParser = commands.add_parser(name, help=words, description=f"{words[0].upper()}{words[1:]}.")
    parser.set_defaults(command=f"{verb} {name}".strip())
    if on_set:
        parser.add_argument("--set", dest="set_name", metavar="NAME", required=True)
    return parser


def group(commands: Any, name: str, words: str, metavar: str = "KIND") -> Any:
    return commands.add_parser(name, help=words).add_subparsers(metavar=metavar, required=True)


def key_flag(parser: ArgumentParser, default: object = None) -> None:
    words = "the environment variable with the key for --base-url, which gets no other"
    parser.add_argument("--key-variable", metavar="NAME", default=default, help=words)


def send_private_flag(parser: ArgumentParser, default: object = False) -> None:
    words = "let private questions go to providers outside this machine"
    parser.add_argument("--send-private", action="store_true", default=default, help=words)


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError("must be a whole number, 1 or more")
    return int(text)


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.rpartition("=")
    if not equals or not name.strip():
        raise ArgumentTypeError("needs two names with = between them")
    return name.strip(), value.strip()


def encoding_flag(parser: ArgumentParser, what: str = "a file") -> None:
    words = f"of {what} that is not UTF-8 and has no byte-order mark, such as windows-1252"
    parser.add_argument("--encoding", metavar="NAME", help=words)


def force_flag(parser: ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="replace a file that Juryroom did not write")


def removal_flags(parser: ArgumentParser, yes: str = "go ahead; without it, only say what would go") -> None:
    parser.add_argument("--yes", action="store_true", help=yes)
    parser.add_argument("--delete-backups", action="store_true", help="also delete the backups that hold the data")


def table_flags(parser: ArgumentParser, **column: Any) -> None:
    """How a file of rows is read."""
    words = "repeatable; what a column holds. With nothing after =, it is left out"
    parser.add_argument(
        "--column", dest="columns", type=assignment, action="append", metavar="NAME=FIELD", help=words, **column
    )
    parser.add_argument("--sheet", metavar="NAME", help="of a workbook that has several")
    encoding_flag(parser)


def scoped(commands: Any, name: str, words: str) -> ArgumentParser:
    parser = command(commands, name, words)
    parser.add_argument("--criterion", metavar="C")
    parser.add_argument("--raters", type=names, metavar="A,B,C")
    parser.add_argument("--run", type=int, metavar="N", help="only this run's items and judges")
    parser.add_argument("--agents", type=names, metavar="A,B", help="only these agents' answers")
    parser.add_argument("--tags", type=names, metavar="T,U", help="only the questions with any of these tags")
    parser.add_argument("--formality", type=names, metavar="L,M", help="only these levels; one is `original`")
    return parser
