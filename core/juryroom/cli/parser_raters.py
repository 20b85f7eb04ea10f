"""The flags of the commands that give figures on the raters."""

from typing import Any

from juryroom.cli.old_flags import scoped


def add(commands: Any) -> None:
    agreement = scoped(commands, "agreement", "Krippendorff's alpha, and Cohen's kappa for each pair of raters")
    agreement.add_argument(
        "--statistic", choices=["kappa", "alpha", "raw", "ac1"], default="kappa", help="each pair's; default: kappa"
    )
    confusion = scoped(commands, "confusion", "one rater's verdicts against the truth, with its two kinds of error")
    confusion.add_argument("--rater", metavar="NAME", help="default: the first judge")
    confusion.add_argument("--truth", metavar="NAME", help="a rater, or `people`, the default if three or more rated")
    scoped(commands, "leniency", "how often each rater gives each verdict, and whether it scores higher than people")
    alphas = {
        "left-out": "alpha with each rater left out",
        "self-agreement": "each judge's agreement with itself over repeats",
        "versus-people": "each judge's agreement with people, beside theirs with each other",
    }
    for parser in (agreement, *(scoped(commands, name, words) for name, words in alphas.items())):
        parser.add_argument(
            "--level", choices=["nominal", "ordinal", "interval", "ratio"], help="alpha's; default: the scale's"
        )
    for parser in (agreement, confusion):
        parser.add_argument(
            "--weights", choices=["none", "linear", "quadratic"], help="kappa's; default: quadratic on graded scales"
        )
