"""The flags of the checks that ask a model."""

from typing import Any

from juryroom.cli.old_flags import command, key_flag, positive, send_private_flag
from juryroom.defaults import CHECK_CONCURRENCY, OTHER_ORDERS


def add(commands: Any) -> None:
    likelihood = command(commands, "likelihood", "whether a model finds the questions more familiar than controls")
    likelihood.add_argument("--model", metavar="MODEL", help="check this one; without it, print the stored results")
    likelihood.add_argument("--control-set", metavar="NAME", help="similar questions that it cannot have seen")
    likelihood.add_argument("--control-tag", metavar="TAG", help="the controls have this tag, in that set or this one")
    order = command(commands, "answer-order", "whether an agent does better with the options in their original order")
    order.add_argument("--agent", metavar="MODEL", help="check this one; without it, print the stored results")
    order.add_argument("--orders", type=positive, metavar="N", help=f"others at most; default: {OTHER_ORDERS}")
    order.add_argument("--count", type=positive, metavar="N", help="of questions; default: all")
    for parser in (likelihood, order):
        parser.add_argument("--base-url", metavar="URL", help="an OpenAI-compatible server for an openai/ model")
        key_flag(parser)
        send_private_flag(parser, None)
        parser.add_argument(
            "--concurrency", type=positive, metavar="N", help=f"calls at once; default: {CHECK_CONCURRENCY}"
        )
        parser.add_argument("--dry-run", action="store_true", help="only say how many calls it takes")
