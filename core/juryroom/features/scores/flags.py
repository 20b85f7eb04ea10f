"""The flags of the commands that give figures on the agents."""

from argparse import ArgumentParser
from typing import Any

from juryroom.cli.old_flags import command, names, positive, scoped


def add(commands: Any) -> None:
    scores = scoped(commands, "scores", "the leaderboard: each agent's score, and what it rests on")
    scores.add_argument("--by", choices=["criterion", "tag", "formality", "rater"], default="criterion")
    scores.add_argument("--of", choices=["agents", "raters"], default="agents", help="raters: the mean that each gives")
    _metric(scores)

    panel = command(commands, "panel", "the judges behind the scores, and how much each has left to rate")
    panel.add_argument("--criterion", metavar="C")
    change = panel.add_mutually_exclusive_group()
    change.add_argument("--use", type=names, metavar="A,B", help="make these judges the panel")
    change.add_argument("--reset", action="store_true", help="go back to the usual panel")
    change.add_argument("--rate-the-rest", action="store_true", help="have the panel rate the answers that it lacks")

    compare = scoped(commands, "compare", "two agents on the same questions, with those on which they differ")
    compare.add_argument("a", metavar="A")
    compare.add_argument("b", metavar="B")
    _metric(compare)
    _limit(compare)

    many = scoped(commands, "comparisons", "every two agents, with Holm's correction")
    many.add_argument("--against", metavar="AGENT", help="only this agent against each of the others")

    rankings = scoped(commands, "rankings", "each rater's order of the agents, and how well it matches people's")
    rankings.add_argument("--against", metavar="RATER", help="match with this rater's order instead")
    rankings.add_argument("--correlation", choices=["kendall", "spearman"], default="kendall")

    formality = scoped(commands, "formality", "whether each agent's score depends on the wording")
    _gap(formality)
    formality.add_argument(
        "--margin", type=float, metavar="M", help="the largest change that counts as none; default: 5%% of the scale"
    )

    flips = scoped(commands, "flips", "the answers of one agent whose score flips with the wording")
    flips.add_argument("agent", metavar="AGENT")
    _gap(flips)
    _limit(flips)

    corrected = scoped(commands, "corrected", "scores by the judges alone, by people alone, and corrected")
    corrected.add_argument("--differences", action="store_true", help="between every two agents, in place of scores")
    corrected.add_argument("--against", metavar="AGENT", help="the differences between this agent and each other one")


def _metric(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--metric",
        default="mean",
        metavar="M",
        help="mean (default), median, sd, a percentile such as p10, or a share such as at-least-4",
    )


def _gap(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--gap", type=float, metavar="G", help="how far apart two scores are in a flip; default: half the scale"
    )


def _limit(parser: ArgumentParser) -> None:
    parser.add_argument("--limit", type=positive, metavar="N", help="list N questions; default: 20, and all in JSON")
