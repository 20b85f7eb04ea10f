"""The flags of the commands that give figures on the raters."""

from typing import Any

from juryroom.cli.flags import scoped


def add(commands: Any) -> None:
    agreement = scoped(commands, "agreement", "Krippendorff's alpha, and Cohen's kappa for each pair of raters")
    agreement.add_argument(
        "--level", choices=["nominal", "ordinal", "interval", "ratio"], help="alpha's; default: the scale's"
    )
    agreement.add_argument(
        "--weights", choices=["none", "linear", "quadratic"], help="kappa's; default: quadratic on graded scales"
    )
