"""The commands that test judges against people."""

from collections import defaultdict
from typing import Annotated

from cyclopts import Parameter

from juryroom.cli.app import command
from juryroom.cli.figures import for_json, for_table, rounded
from juryroom.cli.flags import Criterion, Names, Opened, SetName
from juryroom.cli.output import note, note_each, show, table
from juryroom.errors import listed
from juryroom.features.calibration.report import JudgeReport, remarks
from juryroom.frames import records, rows

Judges = Annotated[Names, Parameter(help="By default, every version of every judge.")]
Brief = Annotated[bool, Parameter(help="Of over 50 versions, only each judge's newest.")]


@command("gate")
def _gate(
    *,
    workspace: Opened,
    set_name: SetName,
    criterion: Criterion = None,
    threshold: Annotated[float | None, Parameter(metavar="K")] = None,
    judges: Judges = None,
    brief: Brief = False,
) -> None:
    """Whether each judge agrees with people well enough to be trusted.

    Args:
        threshold: For this once. By default, the stored one, or 0.6.
    """
    found = workspace.gate(set_name, criterion=criterion, threshold=threshold, judges=judges, brief=brief)
    value = for_json(found, "kappa", *found.columns[: list(found.columns).index("value")])
    shown, people, about = [], {}, defaultdict(list)
    for row in rows(found, JudgeReport):
        names = {"judge": row.judge, "criterion": row.criterion, "status": row.status}
        shown.append(names | {"kappa with people (95% interval)": str(row), "why": row.why})
        warning = f" ({row.people.warning})" if row.people.warning else ""
        people[row.criterion] = f"\nPeople with each other on {row.criterion}: {row.people}{warning}"
        for remark in remarks(row):
            about[remark].append(f"{row.judge} on {row.criterion}")
    for remark, judges in about.items():
        note(f"{'Every judge' if 1 < len(judges) == len(found) else listed(judges)}: {remark}")
    show(value, table(shown, "No judge has rated these items.") + "\n" * bool(people) + "".join(people.values()))


@command("judge-errors")
def _judge_errors(judge: str, /, *, workspace: Opened, set_name: SetName, criterion: Criterion = None) -> None:
    """The sampled items on which a judge differs from people."""
    errors = records(workspace.judge_errors(judge, set_name, criterion=criterion))
    show(errors, table([rounded(row) for row in errors], "It differs from people on no sampled item."))


@command("set-threshold")
def _set_threshold(kappa: float, /, *, workspace: Opened, set_name: SetName, criterion: Criterion = None) -> None:
    """Store the kappa that judges must clear."""
    workspace.set_threshold(kappa, set_name, criterion=criterion)
    show({"threshold": kappa}, f"Judges must now clear a kappa of {kappa:g}.")


@command("spot-checks")
def _spot_checks(
    *, workspace: Opened, set_name: SetName, criterion: Criterion = None, judges: Judges = None, brief: Brief = False
) -> None:
    """Each judge's kappa with people on each draw, and whether it has drifted."""
    found = workspace.spot_checks(set_name, criterion=criterion, judges=judges, brief=brief)
    columns = "judge", "criterion", "draw", "run", "created", "waiting", "drift"
    text = table(for_table(found, "kappa", *columns), "Nothing is drawn yet. Try `juryroom draw`.")
    show(for_json(found, "kappa", *columns), text)


@command("alternative-test")
def _alternative_test(
    *, workspace: Opened, set_name: SetName, epsilon: float = 0.2, raters: Names = None, criterion: Criterion = None
) -> None:
    """Whether each judge could take the place of a person.

    Args:
        epsilon: 0.2 for experts, 0.15 for skilled people, 0.1 for a crowd.
        raters: The judges and people who take part. By default, all.
    """
    found = workspace.alternative_test(set_name, criterion=criterion, epsilon=epsilon, raters=raters)
    of_judge = "judge", "status", "matched", "tested", "no_verdict"
    of_person = "judge", "annotator", "p", "adjusted_p", "matched"
    value = vars(found) | {"judges": for_json(found.judges, "advantage", *of_judge)}
    value["people"] = for_json(found.people, "lead", *of_person)
    lines = [
        f"Criterion {found.criterion}. A judge matches a person whose lead is shown to be under {found.epsilon:g}, and "
        "passes if it matches half of them.",
        table(for_table(found.judges, "share of wins", *of_judge), "No judge has rated these items."),
        table(for_table(found.people, "person's lead", *of_person), "There are no people to hold a judge against."),
    ]
    note_each(found.notes)
    show(value, "\n\n".join(lines))
