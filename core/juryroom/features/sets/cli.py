"""The commands on sets, questions, levels and rubrics."""

from dataclasses import asdict, dataclass
from functools import partial
from typing import Annotated, Literal

import pandas as pd
from cyclopts import Parameter

from juryroom.cli.app import at_most_one, command, group
from juryroom.cli.flags import USUAL_TABLE, Assignments, DeleteBackups, Opened, SetName, TableFlags, Version, Whole
from juryroom.cli.output import confirmed, note, show, stored, table
from juryroom.domain.diffs import marked
from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError, counted, quoted
from juryroom.frames import records

group("template", "Save, try, import or archive templates.")


@command("sets")
def _sets(*, workspace: Opened) -> None:
    """List the sets."""
    sets = records(workspace.sets())
    show(sets, table(sets, "No sets yet. Try `juryroom demo`, or `juryroom import questions`."))


@command("questions")
def _questions(
    *,
    workspace: Opened,
    set_name: SetName,
    search: Annotated[str, Parameter(metavar="WORDS")] = "",
    tag: str | None = None,
    kind: Annotated[Literal["free text", "numeric", "multiple choice"] | None, Parameter(name="--type")] = None,
    archived: bool = False,
    split: Literal["dev", "private"] | None = None,
) -> None:
    """List or search a set's questions.

    Args:
        search: All of them, in any field.
        archived: The archived ones instead.
    """
    from juryroom.features.sets import forms, turns

    found = records(workspace.questions(set_name, search=search, tag=tag, split=split, type=kind, archived=archived))
    details = [forms.details(row["history"], row["turns"], row["checklist"]) for row in found]
    rows = [
        {"id": row["id"], "question": quoted(turns.title(row["question"], row["reference_material"]))}
        | ({"with": own} if any(details) else {})
        | {"references": quoted(" | ".join(row["references"]), 30)}
        | {"type": row["type"], "split": row["split"], "tags": " | ".join(row["tags"]), "version": row["version"]}
        for row, own in zip(found, details, strict=True)
    ]
    show(found, table(rows, "No question fits."))


@command("tag")
def _tag(
    *ids: str,
    workspace: Opened,
    set_name: SetName,
    search: Annotated[str | None, Parameter(metavar="WORDS")] = None,
    add: Annotated[list[str] | None, Parameter(metavar="TAG")] = None,
    remove: Annotated[list[str] | None, Parameter(metavar="TAG")] = None,
    split: Literal["dev", "private"] | None = None,
) -> None:
    """Add or remove tags, or change the split, of several questions.

    Args:
        search: Instead of ids: the questions that hold these words.
        add: Repeatable.
        remove: Repeatable.
    """
    if bool(ids) == (search is not None):
        raise JuryroomError('Give either the questions\' ids or --search. --search "" takes every question.')
    chosen = ids or list(workspace.questions(set_name, search=search or "").id)
    stored(workspace.tag_questions(chosen, set_name, add=add or (), remove=remove or (), split=split))


@command("archive")
def _archive(ids: list[str], /, *, workspace: Opened, set_name: SetName) -> None:
    """Take questions out of a set, keeping their data."""
    summary = workspace.save_questions(pd.DataFrame(), set_name, archive=ids)
    show({"archived": len(set(ids))}, summary.notes[0])


@command("restore")
def _restore(ids: list[str], /, *, workspace: Opened, set_name: SetName, at: Version = None) -> None:
    """Bring back archived questions, or an earlier version."""
    stored(workspace.restore_questions(ids, set_name, version=at))


def _versions(history: pd.DataFrame) -> None:
    lines = []
    for version in records(history):
        lines.append(f"Version {version['version']}  {version['created'] or ''}".rstrip())
        lines += [f"  {name}: {marked(*texts)}" for name, texts in version["changes"].items()]
    show(records(history), "\n".join(lines))


@command("history")
def _history(id: str, /, *, workspace: Opened, set_name: SetName) -> None:
    """A question's versions, and what changed in each."""
    _versions(workspace.history(id, set_name))


@command("duplicates")
def _duplicates(*, workspace: Opened, set_name: SetName) -> None:
    """The questions that are nearly the same as another."""
    found = records(workspace.duplicates(set_name))
    rows = [
        {"id": row["id"], "like": row["other_id"], "similarity": f"{row['similarity']:.2f}"}
        | {"difference": marked(row["other_question"], row["question"])}
        for row in found
    ]
    show(found, table(rows, "No question is nearly the same as another."))


@command("levels")
def _levels(
    *levels: str,
    workspace: Opened,
    set_name: SetName,
    rename: Annotated[Assignments, Parameter(metavar="OLD=NEW")] = None,
) -> None:
    """List a set's formality levels, or replace them.

    Args:
        levels: All the levels in order, each as NAME or NAME=DESCRIPTION.
        rename: Its variants go with it.
    """
    if levels or rename:
        renamed = {fold(old): new for old, new in (rename or {}).items()}
        typed = [entry.partition("=") for entry in levels]
        wanted = [(name, description if given else None) for name, given, description in typed]
        now = [renamed.get(name, name) for name in workspace.levels(set_name).name]
        for line in workspace.save_levels(wanted or now, set_name, rename=renamed):
            note(line)
    found = records(workspace.levels(set_name))
    show(found, table(found, ""))


@command("rubrics")
def _rubrics(*, workspace: Opened) -> None:
    """List the rubrics."""
    rubrics = records(workspace.rubrics())
    show(rubrics, table([row | {"criteria": ", ".join(row["criteria"])} for row in rubrics], ""))


@command("rubric")
def _rubric(
    name: str,
    /,
    *,
    workspace: Opened,
    history: bool = False,
    delete: bool = False,
    yes: bool = False,
    delete_backups: DeleteBackups = False,
    at: Version = None,
) -> None:
    """Show a rubric, or delete it.

    Args:
        history: What changed in each version.
        delete: Every version, if no set or run uses it.
        yes: With --delete: go ahead.
    """
    at_most_one(history=history, delete=delete)
    if delete and at is not None:
        raise JuryroomError("--delete takes every version of the rubric, so leave out --at.")
    if delete:
        confirmed(partial(workspace.delete_rubric, name), yes=yes, delete_backups=delete_backups)
        return
    if history:
        _versions(workspace.rubric_history(name))
        return
    criteria = workspace.rubric(name, version=at)
    lines = []
    for criterion in criteria:
        lines.append(f"{criterion['name']} ({criterion['scale']}): {criterion['description']}")
        lines += [f"  {value}: {meaning}" for value, meaning in criterion["levels"].items()]
        lines += [f"  Anchor for {anchor['value']}: {quoted(anchor['answer'], 100)}" for anchor in criterion["anchors"]]
    show(criteria, "\n".join(lines))


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class TemplateFlags:
    """A template.

    Args:
        question: Its text, with variables in braces.
        variables: As in a=2..20. Repeatable.
        constraints: As in a>b. Repeatable.
        decimals: Round the answer to so many places.
        count: The instances in each run. By default, 1.
        variants: A formality level, and the text at that level. Repeatable.
    """

    question: str
    variables: Annotated[list[str], Parameter(name="--variable")]
    answer: Annotated[str, Parameter(metavar="FORMULA")]
    constraints: Annotated[list[str] | None, Parameter(name="--constraint")] = None
    decimals: Annotated[str | None, Parameter(metavar="N")] = None
    count: Annotated[str | None, Parameter(metavar="N")] = None
    variants: Annotated[list[tuple[str, str]] | None, Parameter(name="--variant", metavar="LEVEL TEXT")] = None
    tags: Annotated[list[str] | None, Parameter(name="--tag")] = None
    split: Literal["dev", "private"] | None = None

    def named(self, name: str) -> dict[str, object]:
        return asdict(self) | {"name": name, "variants": dict(self.variants or ())}


@command("templates")
def _templates(*, workspace: Opened, set_name: SetName) -> None:
    """List the templates of procedural questions."""
    found = workspace.templates(set_name)
    rows = [{name: one[name] for name in ("name", "count", "split", "question", "answer")} for one in found]
    show(found, table(rows, "The set has no templates. See `juryroom template save --help`."))


@command("template save")
def _save_template(name: str, /, *, workspace: Opened, set_name: SetName, template: TemplateFlags) -> None:
    """Add a template, or replace the one of its name."""
    stored(workspace.save_template(template.named(name), set_name))


@command("template try")
def _try_template(name: str, /, *, workspace: Opened, template: TemplateFlags, seed: Whole = 0) -> None:
    """Print the questions that a template makes."""
    found = workspace.preview_template(template.named(name), seed=seed)
    show(records(found), table(records(found.drop(columns="variants")), ""))


@command("template import")
def _import_templates(file: str, /, *, workspace: Opened, set_name: SetName, reading: TableFlags = USUAL_TABLE) -> None:
    """Add a file's templates."""
    stored(workspace.import_templates(file, set_name, **asdict(reading)))


@command("template archive")
def _archive_template(name: str, /, *, workspace: Opened, set_name: SetName) -> None:
    """Take out a template and its instances."""
    count = workspace.archive_template(name, set_name)
    show({"name": name, "questions": count}, f"Archived {name}, with {counted(count, 'instance')}.")
