"""The commands for annotators, their assignments and their calibration rounds."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from juryroom.cli.figures import for_json, for_table
from juryroom.cli.output import note, pick, result, table
from juryroom.domain.scales import Scale
from juryroom.errors import counted
from juryroom.frames import records
from juryroom.workspace import Workspace


def _annotators(workspace: Workspace, a: Namespace) -> None:
    rows = records(workspace.annotators(a.set_name, criterion=a.criterion, archived=a.archived))
    empty = "Nobody is archived." if a.archived else "No annotators yet. Add one with `juryroom annotator save NAME`."
    result(a.json, rows, table(rows, empty))


def _save(workspace: Workspace, a: Namespace) -> None:
    name = workspace.save_annotator(a.name, field=a.field, experience=a.experience)
    result(a.json, {"name": name}, f"Saved {name}.")


def _archive(workspace: Workspace, a: Namespace) -> None:
    workspace.archive_annotator(a.name)
    result(a.json, {"name": a.name}, f"Archived {a.name}. Their labels stay.")


def _free(workspace: Workspace, a: Namespace) -> None:
    taken = workspace.free_name(a.name)
    said = f"Freed {a.name}." if taken else f"{a.name} was free already."
    result(a.json, {"name": a.name, "freed": taken}, f"{said} The next guest who gives that name has it.")


def _assign(workspace: Workspace, a: Namespace) -> None:
    done = workspace.assign(a.annotators, a.set_name, **pick(a, "criterion", "per_item", "items"))
    if done.warning:
        note(done.warning)
    result(a.json, asdict(done), str(done))


def _withdraw(workspace: Workspace, a: Namespace) -> None:
    count = workspace.withdraw(a.name, a.set_name, criterion=a.criterion)
    result(a.json, {"withdrawn": count}, f"Withdrew {counted(count, 'open assignment')} from {a.name}.")


def _coverage(workspace: Workspace, a: Namespace) -> None:
    found = workspace.coverage(a.set_name, criterion=a.criterion)
    counts = {labels: len(items) for labels, items in found.groups.items()}
    rows = [
        {"people": labels, "drawn or assigned items" if found.drawn else "items": n} for labels, n in counts.items()
    ]
    if found.warning:
        note(found.warning)
    value = {"drawn": found.drawn, "counts": counts, "warning": found.warning, "items": records(found.items)}
    result(a.json, value, table(rows, ""))


def _start(workspace: Workspace, a: Namespace) -> None:
    number = workspace.start_round(a.annotators, a.set_name, **pick(a, "criterion", "count", "seed", "private"))
    result(a.json, {"number": number}, f"Round {number} is open. `juryroom round show NAME` gives its examples.")


def _score(workspace: Workspace, a: Namespace) -> None:
    workspace.score_example(a.name, a.place, a.verdict, a.set_name, **pick(a, "criterion", "number", "note"))
    result(a.json, {"place": a.place}, f"{a.name} scored example {a.place}: {a.verdict}.")


def _show(workspace: Workspace, a: Namespace) -> None:
    found = workspace.calibration_round(a.name, a.set_name, criterion=a.criterion, number=a.number)
    if found is None:
        result(a.json, None, "There is no calibration round yet. Start one with `juryroom round start`.")
        return
    scale, discussion = found.criterion.scale, found.discussion
    value = {
        "number": found.number,
        "progress": found.progress,
        "examples": records(found.examples),
        "discussion": None,
    }
    progress = ", ".join(f"{name} {count} of {len(found.examples)}" for name, count in found.progress.items())
    lines = [f"Round {found.number} on {found.criterion.name} ({scale}): {progress}."]
    if discussion:
        value["discussion"] = {
            "examples": records(discussion.examples),
            "agreement": for_json(discussion.agreement, "agreement", "annotator"),
            "offsets": for_json(discussion.offsets, "offset", "annotator"),
        }
        lines.append(table(for_table(discussion.agreement, "agrees with the key", "annotator"), "Nobody has finished."))
        if len(discussion.offsets):
            lines.append(table(for_table(discussion.offsets, "score less the key", "annotator"), ""))
    lines += [_example(row, scale) for row in records((discussion or found).examples)]
    result(a.json, value, "\n\n".join(lines))


def _example(row: dict[str, Any], scale: Scale) -> str:
    lines = [f"{row['place']}. {row['question']}", f"Reference: {' | '.join(row['references']) or 'none'}"]
    titles = ["Answer A", "Answer B"] if len(row["answers"]) > 1 else ["Answer"]
    lines += [f"{title}: {text}" for title, text in zip(titles, row["answers"], strict=True)]
    if "key" in row:
        lines.append(f"Key ({row['key_source']}): {scale.label(row['key'])}  {row['key_note']}".rstrip())
        lines += [f"{name}: {scale.label(v)}  {row['notes'][name]}".rstrip() for name, v in row["scores"].items()]
    elif row["score"] is not None:
        lines.append(f"Your score: {scale.label(row['score'])}")
    return "\n".join(lines)


def _alternative_test(workspace: Workspace, a: Namespace) -> None:
    found = workspace.alternative_test(a.set_name, criterion=a.criterion, epsilon=a.epsilon, raters=a.raters)
    of_judge = "judge", "status", "matched", "tested", "no_verdict"
    of_person = "judge", "annotator", "p", "adjusted_p", "matched"
    value = {
        "criterion": found.criterion,
        "epsilon": found.epsilon,
        "judges": for_json(found.judges, "advantage", *of_judge),
        "people": for_json(found.people, "lead", *of_person),
        "notes": found.notes,
    }
    lines = [
        f"Criterion {found.criterion}. A judge matches a person whose lead is shown to be under {found.epsilon:g}, and "
        "passes if it matches half of them.",
        table(for_table(found.judges, "share of wins", *of_judge), "No judge has rated these items."),
        table(for_table(found.people, "person's lead", *of_person), "There are no people to hold a judge against."),
    ]
    for line in found.notes:
        note(line)
    result(a.json, value, "\n\n".join(lines))


COMMANDS: dict[str, Callable[[Workspace, Namespace], None]] = {
    "annotators": _annotators,
    "annotator save": _save,
    "annotator archive": _archive,
    "annotator free": _free,
    "assign": _assign,
    "withdraw": _withdraw,
    "coverage": _coverage,
    "round start": _start,
    "round show": _show,
    "round score": _score,
    "alternative-test": _alternative_test,
}
