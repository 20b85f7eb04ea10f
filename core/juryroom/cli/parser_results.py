"""The flags of the commands that give figures on the agents."""

from typing import Any

from juryroom.cli.flags import scoped


def add(commands: Any) -> None:
    scores = scoped(commands, "scores", "each agent's score, with rulings overriding the raters")
    scores.add_argument("--by", choices=["criterion", "tag", "formality", "rater"], default="criterion")
