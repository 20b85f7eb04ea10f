"""The flags of the bias checks."""

from typing import Any

from juryroom.cli.flags import assignment, command, names, positive
from juryroom.defaults import PROBED_QUESTIONS


def add(commands: Any) -> None:
    checks = command(commands, "biases", "whether length, position, model family or wording sways each judge")
    checks.add_argument("--criterion", metavar="C")
    checks.add_argument("--judges", type=names, metavar="A,B", help="default: every version of every judge")
    checks.add_argument(
        "--family",
        type=assignment,
        action="append",
        default=[],
        metavar="NAME=FAMILY",
        help="an agent's or a judge's model family, in place of the one assumed; NAME= is none",
    )
    probe = command(commands, "probe-wording", "ask judges about the same answers under each wording, for `biases`")
    probe.add_argument("--criterion", metavar="C")
    probe.add_argument("--judges", type=names, metavar="A,B", help="default: all that can be asked")
    probe.add_argument(
        "--count", type=positive, default=PROBED_QUESTIONS, metavar="N", help="of questions; default: %(default)s"
    )
    probe.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    probe.add_argument("--concurrency", type=positive, default=8, metavar="N", help="calls at once; default: 8")
    probe.add_argument("--max-cost", type=float, metavar="USD", help="default: the spending cap of the judges' runs")
    probe.add_argument("--dry-run", action="store_true", help="only say how many calls it takes")
