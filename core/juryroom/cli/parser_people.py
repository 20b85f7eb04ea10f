"""The flags of the commands for annotators, their assignments and their calibration rounds."""

from typing import Any

from juryroom.cli.old_flags import command, group, names, positive
from juryroom.defaults import RATERS_PER_ITEM, ROUND_EXAMPLES


def add(commands: Any) -> None:
    listing = command(commands, "annotators", "list the annotators, with their work in a set", on_set=False)
    listing.add_argument("--set", dest="set_name", metavar="NAME", help="adds its other people, and everyone's counts")
    listing.add_argument("--archived", action="store_true", help="the archived ones instead")
    actions = group(commands, "annotator", "save or archive an annotator, or free a guest's name", "ACTION")
    save = command(actions, "save", "add, change or bring back an annotator", "annotator", on_set=False)
    save.add_argument("--field", help="what they know, such as medicine")
    save.add_argument("--experience", help="in words, such as `6 years`")
    archive = command(
        actions, "archive", "offer an annotator no longer, and withdraw their assignments", "annotator", on_set=False
    )
    free = command(actions, "free", "let another browser join a team under this name", "annotator", on_set=False)
    assign = command(commands, "assign", "share the drawn items among annotators")
    assign.add_argument(
        "--per-item", type=positive, default=RATERS_PER_ITEM, metavar="N", help="the raters for each item (%(default)s)"
    )
    assign.add_argument("--items", type=names, metavar="ID,ID", help="these items in place of the drawn ones")
    withdraw = command(commands, "withdraw", "take back an annotator's open assignments")
    coverage = command(commands, "coverage", "how many items have labels from 0, 1, 2, and 3 or more people")
    test = command(commands, "alternative-test", "whether each judge could take the place of a person")
    test.add_argument("--epsilon", type=float, default=0.2, help="0.2 for experts (default), 0.15 skilled, 0.1 crowd")
    test.add_argument("--raters", type=names, metavar="A,B,C", help="the judges and people who take part; default: all")

    steps = group(commands, "round", "start, score or show a calibration round", "ACTION")
    start = command(steps, "start", "choose pre-scored examples for these people to score alone", "round")
    start.add_argument("--count", type=positive, default=ROUND_EXAMPLES, metavar="N", help="the examples (%(default)s)")
    start.add_argument("--seed", type=int, metavar="N")
    start.add_argument("--private", action="store_true", help="also take private questions; not with guests")
    show = command(steps, "show", "a person's examples or, once they have finished, the discussion", "round")
    score = command(steps, "score", "give a person's score for one example", "round")
    for parser in (save, archive, free, withdraw, show, score):
        parser.add_argument("name", help="the annotator")
    score.add_argument("place", type=positive, help="the example's number")
    score.add_argument("verdict")
    score.add_argument("--note", default="")
    for parser in (show, score):
        parser.add_argument("--number", type=positive, metavar="N", help="the round; default: the latest")
    for parser in (assign, start):
        parser.add_argument("annotators", type=names, metavar="NAME,NAME")
    for parser in (listing, assign, withdraw, coverage, test, start, show, score):
        parser.add_argument("--criterion", metavar="C")
