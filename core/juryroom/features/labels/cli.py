"""The commands that draw items and store people's labels."""

from dataclasses import asdict
from typing import Annotated

from cyclopts import Parameter

from juryroom.cli.app import command
from juryroom.cli.figures import rounded
from juryroom.cli.flags import Criterion, Opened, Person, Positive, SetName, Whole, assignments
from juryroom.cli.output import note, show, table
from juryroom.errors import JuryroomError, counted, quoted
from juryroom.frames import records
from juryroom.workspace import Workspace


@command("draw")
def _draw(
    *,
    workspace: Opened,
    set_name: SetName,
    criterion: Criterion = None,
    count: Positive = 50,
    seed: Whole | None = None,
    apart: Annotated[tuple[str, str] | None, Parameter(metavar="A B")] = None,
    within: Annotated[float | None, Parameter(metavar="W")] = None,
    judge: Annotated[str | None, Parameter(metavar="JUDGE")] = None,
) -> None:
    """Pick items at random for people to label.

    Args:
        count: Until N wait for a label.
        seed: By default, a new one, which is stored.
        apart: An aim: to tell these two agents apart. The aim is stored, and `label` says when to stop.
        within: An aim: to know each score within W, such as 0.05.
        judge: An aim: to test this judge.
    """
    if named := (apart, within, judge) != (None, None, None):
        # An aim that is refused must leave nothing drawn.
        workspace.aim(set_name, criterion=criterion, apart=apart, within=within, judge=judge)
    drawn = workspace.draw(set_name, criterion=criterion, count=count, seed=seed)
    if named:
        workspace.set_aim(set_name, criterion=criterion, apart=apart, within=within, judge=judge)
    show(asdict(drawn) | {"aim": _progress(workspace, set_name, criterion)}, str(drawn))


def _progress(workspace: Workspace, set_name: str, criterion: str | None) -> object:
    """For JSON, and also on standard error. If the aim's agent or judge is gone, the command must still succeed."""
    try:
        found = workspace.aim(set_name, criterion=criterion)
    except JuryroomError as refusal:
        note(f"The stored aim no longer applies. {refusal}")
        return None
    if found:
        note(str(found))
    return found


@command("drawn")
def _drawn(*, workspace: Opened, set_name: SetName, criterion: Criterion = None) -> None:
    """The drawn items, with how each was chosen and what it weighs."""
    rows = records(workspace.drawn(set_name, criterion=criterion))
    show(rows, table([rounded(row) for row in rows], "Nothing is drawn yet. Try `juryroom draw`."))


# The steps of the question, and of all, in an item whose texts say everything.
_PLAIN = ((1, 2), (0, 1))


@command("to-label")
def _to_label(
    *, workspace: Opened, set_name: SetName, annotator: Person, criterion: Criterion = None, limit: Positive = 50
) -> None:
    """The items that wait for a person's label, without verdicts.

    Args:
        limit: Only the first N.
    """
    queue = workspace.to_label(annotator, set_name, criterion=criterion)
    rows, shown = [], []
    for item in queue["item"][~queue.done][:limit]:
        case = workspace.case(item, set_name, criterion=criterion)
        question, references, answers = case.question.prompt(), case.question.references, [t for _, t in case.answers]
        rows.append({"item": item, "question": question, "references": references, "answers": answers})
        subject = case.subject
        if subject.point or subject.reference_material or (subject.question_steps, subject.steps) not in _PLAIN:
            rows[-1] |= subject.to_json()
        texts = zip(["A", "B"] if len(answers) > 1 else ["answer"], map(quoted, answers), strict=True)
        asked = {"item": item, "question": quoted(question), "reference": " | ".join(references)}
        shown.append(asked | dict(texts) | ({"point": quoted(case.point.text)} if case.point else {}))
    show(rows, table(shown, "Nothing waits for a label. Try `juryroom draw`."))


@command("label")
def _label(
    verdicts: list[str],
    /,
    *,
    workspace: Opened,
    set_name: SetName,
    annotator: Person,
    criterion: Criterion = None,
    note: str = "",
    seen: bool = False,
) -> None:
    """Store a person's own verdicts.

    Args:
        verdicts: Each as ITEM=VERDICT. ITEM= skips it.
        seen: They had seen other verdicts on these items.
    """
    given = {item: verdict or None for item, verdict in assignments(verdicts).items()}
    workspace.label(annotator, given, set_name, criterion=criterion, note=note, seen=seen)
    aim = _progress(workspace, set_name, criterion)
    show({"items": list(given), "aim": aim}, f"Stored {counted(len(given), 'label')} by {annotator}.")


@command("retract-label")
def _retract_label(
    item: str, /, *, workspace: Opened, set_name: SetName, annotator: Person, criterion: Criterion = None
) -> None:
    """Take back a label."""
    workspace.retract_label(annotator, item, set_name, criterion=criterion)
    show({"item": item}, f"Took back the label on {item}.")
    note("The gate keeps a blind label whose verdicts were revealed, or that is older than your last three.")


@command("labels")
def _labels(
    *,
    workspace: Opened,
    set_name: SetName,
    criterion: Criterion = None,
    annotator: Annotated[str | None, Parameter(name="--as", metavar="NAME")] = None,
) -> None:
    """The labels given here."""
    rows = records(workspace.labels(set_name, criterion=criterion, annotator=annotator))
    show(rows, table(rows, "No label has been given here yet."))
