"""The commands on annotators, their assignments and their calibration rounds."""

from collections.abc import Iterator
from typing import Annotated

import pandas as pd
from cyclopts import Parameter

from juryroom.cli.app import command, group
from juryroom.cli.figures import for_json, for_table
from juryroom.cli.flags import Criterion, Names, Opened, Positive, SetName, Whole, split_names
from juryroom.cli.output import note_each, show, table
from juryroom.defaults import RATERS_PER_ITEM, ROUND_EXAMPLES
from juryroom.domain.scales import Scale
from juryroom.domain.subject import Subject
from juryroom.errors import counted
from juryroom.frames import records

Annotator = Annotated[str, Parameter(help="The annotator.")]
Annotators = Annotated[str, Parameter(help="Their names, with commas between them.")]
RoundNumber = Annotated[Positive | None, Parameter(help="The round. By default, the latest.")]

group("annotator", "Save or archive an annotator, or free a guest's name.")
group("round", "Start, score or show a calibration round.")


@command("annotators")
def _annotators(
    *,
    workspace: Opened,
    set_name: Annotated[str | None, Parameter(name="--set", metavar="NAME")] = None,
    archived: bool = False,
    criterion: Criterion = None,
) -> None:
    """List the annotators, with their work in a set.

    Args:
        set_name: Adds its other people, and everyone's counts.
        archived: The archived ones instead.
    """
    rows = records(workspace.annotators(set_name, criterion=criterion, archived=archived))
    empty = "Nobody is archived." if archived else "No annotators yet. Add one with `juryroom annotator save NAME`."
    show(rows, table(rows, empty))


@command("annotator save")
def _save(name: Annotator, /, *, workspace: Opened, field: str | None = None, experience: str | None = None) -> None:
    """Add, change or bring back an annotator.

    Args:
        field: What they know, such as medicine.
        experience: In words, such as `6 years`.
    """
    saved = workspace.save_annotator(name, field=field, experience=experience)
    show({"name": saved}, f"Saved {saved}.")


@command("annotator archive")
def _archive(name: Annotator, /, *, workspace: Opened) -> None:
    """Offer an annotator no longer, and withdraw their assignments."""
    workspace.archive_annotator(name)
    show({"name": name}, f"Archived {name}. Their labels stay.")


@command("annotator free")
def _free(name: Annotator, /, *, workspace: Opened) -> None:
    """Let another browser join a team under this name."""
    taken = workspace.free_name(name)
    said = f"Freed {name}." if taken else f"{name} was free already."
    show({"name": name, "freed": taken}, f"{said} The next guest who gives that name has it.")


@command("assign")
def _assign(
    annotators: Annotators,
    /,
    *,
    workspace: Opened,
    set_name: SetName,
    per_item: Positive = RATERS_PER_ITEM,
    items: Names = None,
    criterion: Criterion = None,
) -> None:
    """Share the drawn items among annotators.

    Args:
        per_item: The raters for each item.
        items: These items in place of the drawn ones.
    """
    done = workspace.assign(split_names(annotators), set_name, criterion=criterion, per_item=per_item, items=items)
    note_each([done.warning or ""])
    show(done, str(done))


@command("withdraw")
def _withdraw(name: Annotator, /, *, workspace: Opened, set_name: SetName, criterion: Criterion = None) -> None:
    """Take back an annotator's open assignments."""
    count = workspace.withdraw(name, set_name, criterion=criterion)
    show({"withdrawn": count}, f"Withdrew {counted(count, 'open assignment')} from {name}.")


@command("coverage")
def _coverage(*, workspace: Opened, set_name: SetName, criterion: Criterion = None) -> None:
    """How many items have labels from 0, 1, 2, and 3 or more people."""
    found = workspace.coverage(set_name, criterion=criterion)
    counts = {labels: len(items) for labels, items in found.groups.items()}
    title = "drawn or assigned items" if found.drawn else "items"
    note_each([found.warning or ""])
    value = {"drawn": found.drawn, "counts": counts, "warning": found.warning, "items": found.items}
    show(value, table([{"people": labels, title: count} for labels, count in counts.items()], ""))


@command("round start")
def _start(
    annotators: Annotators,
    /,
    *,
    workspace: Opened,
    set_name: SetName,
    count: Positive = ROUND_EXAMPLES,
    seed: Whole | None = None,
    private: bool = False,
    criterion: Criterion = None,
) -> None:
    """Choose pre-scored examples for these people to score alone.

    Args:
        count: The examples.
        private: Also take private questions. Not with guests.
    """
    number = workspace.start_round(
        split_names(annotators), set_name, criterion=criterion, count=count, seed=seed, private=private
    )
    show({"number": number}, f"Round {number} is open. `juryroom round show NAME` gives its examples.")


@command("round score")
def _score(
    name: Annotator,
    place: Positive,
    verdict: str,
    /,
    *,
    workspace: Opened,
    set_name: SetName,
    note: str = "",
    number: RoundNumber = None,
    criterion: Criterion = None,
) -> None:
    """Give a person's score for one example.

    Args:
        place: The example's number.
    """
    workspace.score_example(name, place, verdict, set_name, criterion=criterion, number=number, note=note)
    show({"place": place}, f"{name} scored example {place}: {verdict}.")


@command("round show")
def _show(
    name: Annotator, /, *, workspace: Opened, set_name: SetName, number: RoundNumber = None, criterion: Criterion = None
) -> None:
    """A person's examples or, once they have finished, the discussion."""
    found = workspace.calibration_round(name, set_name, criterion=criterion, number=number)
    if found is None:
        show(None, "There is no calibration round yet. Start one with `juryroom round start`.")
        return
    scale, discussion = found.criterion.scale, found.discussion
    value = {"number": found.number, "progress": found.progress, "examples": found.examples, "discussion": None}
    progress = ", ".join(f"{person} {count} of {len(found.examples)}" for person, count in found.progress.items())
    lines = [f"Round {found.number} on {found.criterion.name} ({scale}): {progress}."]
    if discussion:
        value["discussion"] = {
            "examples": discussion.examples,
            "agreement": for_json(discussion.agreement, "agreement", "annotator"),
            "offsets": for_json(discussion.offsets, "offset", "annotator"),
        }
        lines.append(table(for_table(discussion.agreement, "agrees with the key", "annotator"), "Nobody has finished."))
        if len(discussion.offsets):
            lines.append(table(for_table(discussion.offsets, "score less the key", "annotator"), ""))
    lines += _examples((discussion or found).examples, scale)
    show(value, "\n\n".join(lines))


def _examples(examples: pd.DataFrame, scale: Scale) -> Iterator[str]:
    for row in records(examples):
        lines = [f"Example {row['place']}", *Subject.from_json(row).lines()]
        if "key" in row:
            lines.append(f"Key ({row['key_source']}): {scale.label(row['key'])}  {row['key_note']}".rstrip())
            lines += [f"{name}: {scale.label(v)}  {row['notes'][name]}".rstrip() for name, v in row["scores"].items()]
        elif row["score"] is not None:
            lines.append(f"Your score: {scale.label(row['score'])}")
        yield "\n".join(lines)
