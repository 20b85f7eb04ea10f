"""The flags of validity. Each command shows its check or, given something to store, only stores it."""

from argparse import ArgumentParser
from typing import Any

from juryroom.cli.old_flags import assignment, names, positive, scoped, table_flags


def add(commands: Any) -> None:
    construct = scoped(commands, "construct", "what the set measures: its sub-skills' coverage and scores")
    _exclusive(construct, "the construct").add_argument("--state", metavar="TEXT", help="store what the set measures")
    _repeated(construct, "--skill", "NAME=TAG,TAG", "with --state; NAME= takes the tag of that name")

    indicators = scoped(commands, "indicators", "the scores against independent indicators")
    action = indicators.add_mutually_exclusive_group()
    action.add_argument("--import", dest="file", metavar="FILE", help="store a file's indicators")
    action.add_argument("--remove", metavar="NAME")
    action.add_argument("--restore", metavar="NAME", help="bring back one that was removed")
    indicators.add_argument("--name", help="of the file's one indicator")
    _all_or_some(indicators, "--lower-is-better", "for all of the file's indicators, or for those named")

    goodhart = scoped(commands, "goodhart", "what tuning for the benchmark costs in the real world")
    _exclusive(goodhart, "the choice").add_argument("--indicator", metavar="NAME", help="store it as the real world")
    goodhart.add_argument("--real-world", metavar="AGENT", help="the system tuned for the real world")
    goodhart.add_argument("--benchmark", metavar="AGENT", help="the system tuned for the benchmark")
    goodhart.add_argument("--versions", type=names, metavar="A,B,C", help="oldest first; default: `bot`, `bot (v2)`")

    population = scoped(commands, "population", "the set against real use, and the scores re-weighted to it")
    action = _exclusive(population, "the mix and the test for shift")
    _repeated(action, "--share", "TOPIC=N", "store the production mix")
    action.add_argument("--import", dest="file", metavar="FILE", help="a sample of real queries")
    _all_or_some(population, "--predict", "have a classifier guess their topics, among all tags or those named")

    items = scoped(commands, "item-analysis", "questions that all pass, all fail, or that favour weaker agents")
    items.add_argument("--limit", type=positive, metavar="N", help="list N questions; default: 20, and all in JSON")
    for parser in (construct, items):
        parser.add_argument("--private", action="store_true", help="also list the private questions")
    for parser in (indicators, population):
        table_flags(parser, default=[])


def _exclusive(parser: ArgumentParser, what: str) -> Any:
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--forget", action="store_true", help=f"withdraw {what}")
    return action


def _repeated(parser: Any, flag: str, metavar: str, words: str) -> None:
    parser.add_argument(
        flag, type=assignment, action="append", default=[], metavar=metavar, help=f"repeatable; {words}"
    )


def _all_or_some(parser: ArgumentParser, flag: str, words: str) -> None:
    parser.add_argument(flag, type=names, nargs="?", const=True, default=False, metavar="A,B", help=words)
