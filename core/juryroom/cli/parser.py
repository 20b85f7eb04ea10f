"""The commands and their flags."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, NoReturn


class _Parser(ArgumentParser):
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


def parse(argv: Sequence[str] | None) -> Namespace:
    defaults = Namespace(workspace=None, json=False, port=None, no_browser=False, command="studio")
    return build().parse_args(argv, defaults)


def build() -> ArgumentParser:
    top = _Parser(prog="juryroom", description="Can I trust this score? With no command, opens the studio.")
    top.add_argument("--version", action="version", version=f"juryroom {version('juryroom')}")
    _serving(top)
    commands = top.add_subparsers(metavar="COMMAND")

    demo = _command(commands, "demo", "open the studio on the demo", on_set=False)
    _serving(demo)
    demo.add_argument("--load-only", action="store_true", help="add the demo's set and open nothing")
    demo.add_argument("--record", metavar="DIR", help="run the models again and rewrite the demo's files in DIR")
    _command(commands, "sets", "list the sets", on_set=False)
    _files(commands)
    _runs(commands)
    _review(commands)

    agreement = _scoped(commands, "agreement", "Krippendorff's alpha, and Cohen's kappa for each pair of raters")
    agreement.add_argument(
        "--level", choices=["nominal", "ordinal", "interval", "ratio"], help="alpha's; default: the scale's"
    )
    agreement.add_argument(
        "--weights", choices=["none", "linear", "quadratic"], help="kappa's; default: quadratic on graded scales"
    )
    scores = _scoped(commands, "scores", "each agent's score, with rulings overriding the raters")
    scores.add_argument("--by", choices=["criterion", "tag", "formality", "rater"], default="criterion")
    return top


def _files(commands: Any) -> None:
    kinds = commands.add_parser("import", help="import questions or ratings").add_subparsers(
        metavar="KIND", required=True
    )
    _command(kinds, "questions", "add or update questions", "import").add_argument("file")
    ratings = _command(kinds, "ratings", "add ratings, long or wide, with their questions and answers", "import")
    ratings.add_argument("file")
    ratings.add_argument("--scale", help="pass/fail, pairwise, 1-5, 'poor<fair<good' or a,b,c; default: inferred")
    ratings.add_argument("--criterion", help="the name of the file's one criterion")
    ratings.add_argument("--raters", type=_names, metavar="A,B", help="only these raters, or columns of a wide file")
    ratings.add_argument("--people", type=_names, metavar="A,B", help="the raters who are people")
    ratings.add_argument("--selection", choices=["complete", "random", "picked"], help="how people's items were chosen")

    kinds = commands.add_parser("export", help="export questions, ratings or rulings").add_subparsers(
        metavar="KIND", required=True
    )
    for kind in ("questions", "ratings", "rulings"):
        export = _command(kinds, kind, f"write the set's {kind}", "export")
        export.add_argument("out", help="ends in .csv, .tsv, .xlsx, .json, .jsonl or .parquet")
        if kind != "questions":
            export.add_argument("--stale", action="store_true", help="also those of questions edited or archived since")
    _command(commands, "archive", "take questions out of a set, keeping their data").add_argument(
        "ids", nargs="+", metavar="ID"
    )


def _runs(commands: Any) -> None:
    run = _command(
        commands, "run", "have agents answer and judges rate; the same command again finishes what is missing"
    )
    for role, default in (("agent", "the two small SmolLM2 models"), ("judge", "containment, NLI and flan-t5")):
        run.add_argument(
            f"--{role}", dest=f"{role}s", action="append", metavar="MODEL", help=f"repeatable; default: {default}"
        )
    run.add_argument("--rubric", metavar="NAME", default="correctness", help="correctness (default) or discovery")
    run.add_argument("--base-url", metavar="URL", help="an OpenAI-compatible server for the openai/ models")
    run.add_argument("--concurrency", type=int, metavar="N", default=8, help="calls at once to a served model (8)")
    run.add_argument("--repeats", type=int, metavar="N", default=1, help="answers to each wording (1)")
    run.add_argument("--limit", type=int, metavar="N", help="only the first N questions")
    run.add_argument("--no-variants", dest="variants", action="store_false", help="only the original wordings")
    run.add_argument("--temperature", type=float, metavar="T", help="the agents'")
    run.add_argument("--max-tokens", type=int, metavar="N", help="longest answer")
    run.add_argument("--judge-max-tokens", type=int, metavar="N", help="longest reply of a served judge")
    _command(commands, "runs", "list a set's runs")
    resume = _command(commands, "resume", "make a run's missing and failed calls", on_set=False)
    for waiting in (run, resume):
        waiting.add_argument("--background", action="store_true", help="return at once; the run goes on")
    for numbered in (resume, _command(commands, "stop", "stop a run, keeping its results", on_set=False)):
        numbered.add_argument("number", type=int, metavar="RUN")


def _review(commands: Any) -> None:
    queue = _scoped(commands, "disagreements", "the items on which raters disagree, worst first")
    queue.add_argument("--settled", action="store_true", help="also those that have a ruling")
    queue.add_argument("--limit", type=_positive, metavar="N", help="only the first N")
    helps = {
        "show": "one item with its verdicts and justifications",
        "rule": "settle an item",
        "retract": "take back a ruling",
    }
    for name, words in helps.items():
        command = _command(commands, name, words)
        command.add_argument("item")
        command.add_argument("--criterion", metavar="C")
        if name == "rule":
            command.add_argument("verdict")
            command.add_argument("--note", default="")


def _command(commands: Any, name: str, words: str, verb: str = "", *, on_set: bool = True) -> ArgumentParser:
    parser: ArgumentParser = commands.add_parser(name, help=words, description=f"{words[0].upper()}{words[1:]}.")
    parser.set_defaults(command=f"{verb} {name}".strip())
    if on_set:
        parser.add_argument("--set", dest="set_name", metavar="NAME", required=True)
    return parser


def _scoped(commands: Any, name: str, words: str) -> ArgumentParser:
    parser = _command(commands, name, words)
    parser.add_argument("--criterion", metavar="C")
    parser.add_argument("--raters", type=_names, metavar="A,B,C")
    parser.add_argument("--run", type=int, metavar="N", help="only this run's items and judges")
    return parser


def _serving(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=_port, default=SUPPRESS, help="default: 8501, or the next that is free")
    parser.add_argument("--no-browser", action="store_true", default=SUPPRESS, help="only print the address")


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError("must be a whole number, 1 or more")
    return int(text)


def _port(text: str) -> int:
    if _positive(text) > 65535:
        raise ArgumentTypeError("must be at most 65535")
    return int(text)


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]
