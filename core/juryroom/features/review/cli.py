"""The commands that list disputed items and settle them."""

from typing import Annotated

from cyclopts import Parameter

from juryroom.cli.app import command
from juryroom.cli.flags import Assignments, Criterion, Names, Opened, Person, Positive, ScopeFlags, SetName
from juryroom.cli.output import show, table
from juryroom.errors import quoted
from juryroom.frames import records

Suspect = Annotated[str | None, Parameter(metavar="RATER", help="For likeliest-wrong: whose verdict is in doubt.")]
Search = Annotated[str, Parameter(metavar="TEXT", help="Only the items that mention this.")]
SpareDrawn = Annotated[bool, Parameter(help="Leave out what waits for a blind label.")]


@command("disagreements")
def _disagreements(
    *,
    workspace: Opened,
    scope: ScopeFlags,
    queue: Annotated[str, Parameter(metavar="Q")] = "raters",
    suspect: Suspect = None,
    search: Search = "",
    spare_drawn: SpareDrawn = False,
    settled: bool = False,
    agreed: bool = False,
    questions: Names = None,
    verdicts: Annotated[Assignments, Parameter(name="--verdict", metavar="RATER=VALUE")] = None,
    limit: Positive | None = None,
) -> None:
    """The items on which raters disagree, worst first.

    Args:
        queue: One that `queues` lists.
        settled: Also those that have a ruling.
        agreed: Also the items on which they agree.
        questions: These questions' items, disputed or not.
        verdicts: The items that got this verdict, disputed or not. Repeat it for a cell of a confusion matrix.
        limit: Only the first N.
    """
    found = workspace.disagreements(
        scope.set_name,
        **scope.selection,
        queue=queue,
        suspect=suspect,
        spare_drawn=spare_drawn,
        settled=settled,
        agreed=agreed,
        questions=questions,
        verdicts=verdicts,
        search=search,
    )
    items = records(found[:limit])
    has_points = any(row["point"] for row in items)
    rows = [
        {
            "item": row["item"],
            "criterion": row["criterion"],
            "disagreement": "undefined" if row["disagreement"] is None else f"{row['disagreement']:.2f}",
            "question": quoted(row["question"] or row["question_id"], 40),
            **({"point": quoted(row["point"], 40) if row["point"] else ""} if has_points else {}),
            "agent": " vs ".join(filter(None, [row["agent"], row["other_agent"]])),
            **({"ruling": row["ruling"]} if settled else {}),
            "verdicts": ", ".join(f"{rater}: {value or 'none'}" for rater, value in row["verdicts"].items()),
        }
        for row in items
    ]
    if items or questions or verdicts or search:
        show(items, table(rows, "No open item matches."))
    else:
        show(items, "No disagreement is open. `juryroom failures` lists the answers that failed, to find out why.")


@command("queues")
def _queues(
    *,
    workspace: Opened,
    scope: ScopeFlags,
    suspect: Suspect = None,
    search: Search = "",
    spare_drawn: SpareDrawn = False,
) -> None:
    """The review queues, and how many items each holds."""
    found = workspace.queues(scope.set_name, **scope.selection, suspect=suspect, search=search, spare_drawn=spare_drawn)
    columns = ["queue", "items", "open", *(["spared"] if spare_drawn else [])]
    rows = [{name: row[name] for name in columns} | {"holds": row["reason"] or row["title"]} for row in records(found)]
    show(found, table(rows, ""))


@command("show")
def _show(item: str, /, *, workspace: Opened, set_name: SetName, criterion: Criterion = None) -> None:
    """One item with its conversation, verdicts and justifications."""
    case = workspace.case(item, set_name, criterion=criterion)
    ratings, about = records(case.ratings), {"note": case.note, "cause": case.cause, "annotator": case.annotator}
    lines = [*case.subject.lines(), *case.verdict_lines()]
    lines += [f"{name.capitalize()}: {about[name]}" for name in ("cause", "annotator") if about[name]]
    value = {"item": case.item, "criterion": case.criterion.name, "question": case.question.prompt()}
    answers = [{"agent": agent, "answer": text} for agent, text in case.answers]
    shown = {**case.subject.to_json(), "answers": answers, "ratings": ratings, "ruling": case.ruling}
    show({**value, **shown, **about}, "\n".join(lines))


@command("rule")
def _rule(
    item: str,
    verdict: str,
    /,
    *,
    workspace: Opened,
    set_name: SetName,
    criterion: Criterion = None,
    note: str = "",
    cause: str = "",
    annotator: Person = "",
) -> None:
    """Settle an item.

    Args:
        cause: Such as judge-wrong. `causes` lists them.
    """
    workspace.rule(item, verdict, set_name, criterion=criterion, note=note, cause=cause, annotator=annotator)
    show({"item": item}, f"Ruled {verdict} on {item}.")


@command("retract")
def _retract(item: str, /, *, workspace: Opened, set_name: SetName, criterion: Criterion = None) -> None:
    """Take back a ruling."""
    workspace.retract(item, set_name, criterion=criterion)
    show({"item": item}, f"Retracted the ruling on {item}.")


@command("causes")
def _causes(*, workspace: Opened, set_name: SetName, criterion: Criterion = None) -> None:
    """How many rulings have each cause."""
    causes = records(workspace.causes(set_name, criterion=criterion))
    rows = [{"cause": row["cause"], "rulings": f"{row['count']:,} of {row['n']:,}"} for row in causes if row["n"]]
    show(causes, table(rows, "No item has a ruling yet. `juryroom rule --cause` gives one its cause."))


@command("fix-reference")
def _fix_reference(item: str, references: list[str], /, *, workspace: Opened, set_name: SetName) -> None:
    """Correct the reference of an item's question.

    Args:
        references: All that the question is to have.
    """
    fixed = workspace.fix_reference(item, references, set_name)
    show(fixed, str(fixed))
