"""The flags of the commands that draw items, label them, and test the judges on them."""

from argparse import ArgumentParser
from typing import Any

from juryroom.cli.old_flags import assignment, command, names, positive


def add(commands: Any) -> None:
    def on_criterion(name: str, words: str, *, personal: bool = False) -> ArgumentParser:
        parser = command(commands, name, words)
        parser.add_argument("--criterion", metavar="C")
        if personal:
            parser.add_argument("--as", dest="annotator", metavar="NAME", required=True, help="who labels")
        return parser

    draw = on_criterion("draw", "pick items at random for people to label")
    draw.add_argument("--count", type=positive, default=50, metavar="N", help="until N wait for a label; default: 50")
    draw.add_argument("--seed", type=int, metavar="N", help="default: a new one, which is stored")
    aim = draw.add_argument_group("what to label for; it is stored, and `label` says when to stop")
    aim.add_argument("--apart", nargs=2, metavar=("A", "B"), help="to tell these two agents apart")
    aim.add_argument("--within", type=float, metavar="W", help="to know each score within W, such as 0.05")
    aim.add_argument("--judge", metavar="JUDGE", help="to test this judge")
    on_criterion("drawn", "the drawn items, with how each was chosen and what it weighs")
    waiting = on_criterion("to-label", "the items that wait for a person's label, without verdicts", personal=True)
    waiting.add_argument("--limit", type=positive, default=50, metavar="N", help="only the first N; default: 50")
    label = on_criterion("label", "store a person's own verdicts", personal=True)
    label.add_argument("verdicts", type=assignment, nargs="+", metavar="ITEM=VERDICT", help="ITEM= skips it")
    label.add_argument("--note", default="")
    label.add_argument("--seen", action="store_true", help="they had seen other verdicts on these items")
    on_criterion("retract-label", "take back a label", personal=True).add_argument("item")
    on_criterion("labels", "the labels given here").add_argument("--as", dest="annotator", metavar="NAME")

    gate = on_criterion("gate", "whether each judge agrees with people well enough to be trusted")
    gate.add_argument("--threshold", type=float, metavar="K", help="for this once; default: the stored one, or 0.6")
    on_criterion("judge-errors", "the sampled items on which a judge differs from people").add_argument("judge")
    on_criterion("set-threshold", "store the kappa that judges must clear").add_argument("kappa", type=float)
    checks = on_criterion("spot-checks", "each judge's kappa with people on each draw, and whether it has drifted")
    for parser in (gate, checks):
        parser.add_argument("--judges", type=names, metavar="A,B", help="default: every version of every judge")
        parser.add_argument("--brief", action="store_true", help="of over 50 versions, only each judge's newest")
