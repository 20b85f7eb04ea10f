"""The flags of the commands that size a study."""

from argparse import ArgumentTypeError
from typing import Any

from juryroom.cli.old_flags import command, positive, scoped


def add(commands: Any) -> None:
    words = "the questions needed for an effect, the smallest effect for a size, or the power for both"
    power = command(commands, "power", words, on_set=False)
    power.add_argument("--effect", type=float, metavar="D", help="the difference in mean score or pass rate")
    power.add_argument("--n", type=positive, metavar="N", help="the questions that each agent answers")
    power.add_argument("--sd", type=float, metavar="S", help="scores: one agent's standard deviation over questions")
    power.add_argument("--paired", action="store_true", help="both agents answer the same questions")
    power.add_argument("--correlation", type=float, metavar="R", help="paired scores: between the two agents'")
    power.add_argument("--rate", type=float, metavar="P", help="unpaired pass/fail: the rate that D is added to")
    power.add_argument("--discordant", type=float, metavar="S", help="paired pass/fail: the share that just one passes")
    power.add_argument("--power", type=float, metavar="P", help="default: 0.8")
    power.add_argument("--alpha", type=float, default=0.05, metavar="A", help="the two-sided level; default: 0.05")
    power.add_argument("--curve", action="store_true", help="also the figures for smaller and larger studies")

    pilot = scoped(commands, "pilot", "the spread of two agents' scores, as the flags that `power` needs")
    pilot.add_argument("a", metavar="A")
    pilot.add_argument("b", metavar="B")

    labels = command(commands, "labels-needed", "the labels that give kappa an interval of some width", on_set=False)
    labels.add_argument("--width", type=float, required=True, metavar="W", help="of the 95%% interval, end to end")
    labels.add_argument("--kappa", type=float, required=True, metavar="K", help="the agreement expected")
    labels.add_argument(
        "--shares", type=_shares, default=(0.5, 0.5), metavar="S,T", help="of each verdict, in order; default: 0.5,0.5"
    )
    labels.add_argument("--weights", choices=["none", "linear", "quadratic"], help="kappa's; default: none")
    labels.add_argument("--curve", action="store_true", help="also the labels for other widths")


def _shares(text: str) -> list[float]:
    try:
        return [float(share) for share in text.split(",")]
    except ValueError:
        raise ArgumentTypeError("must be numbers with commas between them, such as 0.2,0.8") from None
