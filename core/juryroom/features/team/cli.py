"""The commands of a live round."""

from juryroom.cli.app import UsageError, at_most_one, command, group
from juryroom.cli.figures import for_json, for_table
from juryroom.cli.flags import Criterion, Names, Opened, Positive, SetName
from juryroom.cli.output import note_each, show, table
from juryroom.defaults import LIVE_ITEMS
from juryroom.errors import JuryroomError, counted, listed
from juryroom.frames import records
from juryroom.workspace import Workspace

group("live", "Hold a live round, in which everyone labels the same item.")


@command("live start")
def _start(
    *,
    workspace: Opened,
    set_name: SetName,
    criterion: Criterion = None,
    count: Positive = LIVE_ITEMS,
    items: Names = None,
) -> None:
    """Start a live round on the next drawn items.

    Args:
        count: The items.
        items: These items in place of drawn ones.
    """
    at_most_one(count=count != LIVE_ITEMS, items=items)
    workspace.start_live_round(set_name, criterion=criterion, count=count, items=items)
    _show(workspace=workspace)


@command("live show")
def _show(*, workspace: Opened) -> None:
    """The current item, who has answered, and the agreement so far."""
    if (round_ := workspace.live_round()) is None:
        raise JuryroomError("There has been no live round yet. Start one with `juryroom live start`.")
    value: dict[str, object] = {"set": round_.set_name, "criterion": round_.criterion}
    value |= {name: getattr(round_, name) for name in ("items", "shown", "place", "item", "revealed", "answered")}
    if round_.item is None:
        lines = [f"The round on {round_.set_name} has ended, with {counted(len(round_.shown), 'item')} revealed."]
    else:
        answered = listed(round_.answered) or "nobody"
        lines = [f"Item {round_.place} of {len(round_.items)}: {round_.item}", f"Answered: {answered}"]
    if case := round_.case:
        answers, ratings = [text for _, text in case.answers], records(case.ratings)
        value |= {"question": case.question.prompt(), "answers": answers, **case.subject.to_json()}
        value |= {"ratings": ratings, "ruling": case.ruling}
        lines += case.subject.lines()
        label = case.criterion.scale.label
        lines += [f"{one['rater']}: {label(one['value']) if one['value'] else one['status']}" for one in ratings]
    if round_.shown:
        found = workspace.live_agreement()
        for name, frame in (("raw", found.raw), ("alpha", found.alpha)):
            value[name] = for_json(frame, name, "rater", "kind")
            lines += ["", table(for_table(frame, f"{name} agreement with people", "rater"), "")]
        note_each(found.notes)
    show(value, "\n".join(lines))


@command("live label")
def _label(
    name: str,
    item: str,
    verdict: str | None = None,
    /,
    *,
    workspace: Opened,
    skip: bool = False,
    note: str = "",
    seen: bool = False,
) -> None:
    """Give a person's verdict on the current item.

    Args:
        name: The annotator.
        item: Its id, so that a late verdict cannot reach the next item.
        seen: They have seen other verdicts on it.
    """
    if (verdict is not None) == skip:
        raise UsageError("Give either a verdict or --skip.")
    workspace.label_live(name, item, verdict, note=note, seen=seen)
    show({"item": item}, f"{name} has answered.")


@command("live reveal")
def _reveal(*, workspace: Opened) -> None:
    """Store the verdicts as labels, and show them with the judges'."""
    workspace.reveal_live(_current(workspace))
    _show(workspace=workspace)


@command("live next")
def _next(*, workspace: Opened) -> None:
    """Go on to the next item."""
    workspace.advance_live(_current(workspace))
    _show(workspace=workspace)


@command("live end")
def _end(*, workspace: Opened) -> None:
    """End the round early."""
    workspace.end_live_round()
    _show(workspace=workspace)


def _current(workspace: Workspace) -> str:
    """Empty if no round is under way, which the workspace then refuses."""
    round_ = workspace.live_round()
    return (round_ and round_.item) or ""
