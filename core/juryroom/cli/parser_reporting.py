"""The flags of the map of threats, the overview and the report."""

from typing import Any

from juryroom.cli.old_flags import command, force_flag, names


def add(commands: Any) -> None:
    threats = command(commands, "threats", "each threat to the score's meaning, and its status")
    threats.add_argument("--page", type=str.lower, choices=("validity", "contamination"), help="only these threats")
    overview = command(commands, "overview", "whether the result can be trusted, in six checks")
    report = command(commands, "report", "write the evidence report")
    report.add_argument("out", metavar="OUT", help="ends in .html, or in .md or .tex for the tables alone")
    force_flag(report)
    for parser in (threats, overview, report):
        parser.add_argument("--criterion", metavar="C")
        parser.add_argument("--raters", type=names, metavar="A,B,C")
        parser.add_argument("--run", type=int, metavar="N", help="only this run's items and judges")
