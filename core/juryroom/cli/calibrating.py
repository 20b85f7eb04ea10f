"""The commands that draw items, label them, and test the judges on them."""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from juryroom.cli.figures import beside, for_json, for_table, rounded
from juryroom.cli.output import note, pick, result, table
from juryroom.domain.estimate import Estimate
from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.features.calibration.gate import remarks
from juryroom.frames import records
from juryroom.workspace import Workspace

_NO_JUDGE = "No judge has rated these items."
_NO_DRAW = "Nothing is drawn yet. Try `juryroom draw`."


def _on(a: Namespace) -> dict[str, Any]:
    return pick(a, "set_name", "criterion")


def _draw(workspace: Workspace, a: Namespace) -> None:
    aim = pick(a, "apart", "within", "judge")
    if named := any(value is not None for value in aim.values()):
        # An aim that is refused must leave nothing drawn.
        workspace.aim(**_on(a), **aim)
    drawn = workspace.draw(**_on(a), count=a.count, seed=a.seed)
    if named:
        workspace.set_aim(**_on(a), **aim)
    result(a.json, asdict(drawn) | {"aim": _progress(workspace, a)}, str(drawn))


def _progress(workspace: Workspace, a: Namespace) -> dict[str, Any] | None:
    """Also says it on standard error. An aim whose agent or judge is gone must not make a stored label look refused."""
    try:
        found = workspace.aim(**_on(a))
    except JuryroomError as refusal:
        note(f"The stored aim no longer applies. {refusal}")
        return None
    if found is None:
        return None
    note(str(found))
    return asdict(found)


def _drawn(workspace: Workspace, a: Namespace) -> None:
    rows = records(workspace.drawn(**_on(a)))
    result(a.json, rows, table([rounded(row) for row in rows], _NO_DRAW))


def _to_label(workspace: Workspace, a: Namespace) -> None:
    queue = workspace.to_label(a.annotator, **_on(a))
    rows, shown = [], []
    for item in queue["item"][~queue.done][: a.limit]:
        case = workspace.case(item, **_on(a))
        question, references, answers = case.question.prompt(), case.question.references, [t for _, t in case.answers]
        rows.append({"item": item, "question": question, "references": references, "answers": answers})
        texts = zip(["A", "B"] if len(answers) > 1 else ["answer"], map(quoted, answers), strict=True)
        shown.append({"item": item, "question": quoted(question), "reference": " | ".join(references), **dict(texts)})
    result(a.json, rows, table(shown, "Nothing waits for a label. Try `juryroom draw`."))


def _label(workspace: Workspace, a: Namespace) -> None:
    verdicts = {item: verdict or None for item, verdict in a.verdicts}
    if len(verdicts) < len(a.verdicts):
        raise JuryroomError("An item is named twice. Give each one verdict.")
    workspace.label(a.annotator, verdicts, **_on(a), note=a.note, seen=a.seen)
    result(
        a.json,
        {"items": list(verdicts), "aim": _progress(workspace, a)},
        f"Stored {counted(len(verdicts), 'label')} by {a.annotator}.",
    )


def _retract_label(workspace: Workspace, a: Namespace) -> None:
    workspace.retract_label(a.annotator, a.item, **_on(a))
    result(a.json, {"item": a.item}, f"Took back the label on {a.item}.")
    note("The gate keeps a blind label whose verdicts were revealed, or that is older than your last three.")


def _labels(workspace: Workspace, a: Namespace) -> None:
    rows = records(workspace.labels(**_on(a), annotator=a.annotator))
    result(a.json, rows, table(rows, "No label has been given here yet."))


def _gate(workspace: Workspace, a: Namespace) -> None:
    found = workspace.gate(**_on(a), threshold=a.threshold, judges=a.judges, brief=a.brief)
    rows = for_json(found, "kappa", *found.columns[: found.columns.get_loc("value")])
    value = [{key: x.to_json() if isinstance(x, Estimate) else x for key, x in row.items()} for row in rows]
    shown = [
        {"judge": row["judge"], "criterion": row["criterion"], "status": row["status"]}
        | {"kappa with people (95% interval)": kappa, "why": row["why"]}
        for row, kappa in beside(found, "judge", "criterion", "status", "why")
    ]
    people = {
        row.criterion: f"\nPeople with each other on {row.criterion}: {row.people}"
        + (f" ({row.people.warning})" if row.people.warning else "")
        for row in found.itertuples()
    }
    about = defaultdict(list)
    for row in found.itertuples():
        for remark in remarks(row):
            about[remark].append(f"{row.judge} on {row.criterion}")
    for remark, judges in about.items():
        note(f"{'Every judge' if 1 < len(judges) == len(found) else listed(judges)}: {remark}")
    result(a.json, value, table(shown, _NO_JUDGE) + "\n" * bool(people) + "".join(people.values()))


def _judge_errors(workspace: Workspace, a: Namespace) -> None:
    rows = records(workspace.judge_errors(a.judge, **_on(a)))
    result(a.json, rows, table([rounded(row) for row in rows], "It differs from people on no sampled item."))


def _set_threshold(workspace: Workspace, a: Namespace) -> None:
    workspace.set_threshold(a.kappa, **_on(a))
    result(a.json, {"threshold": a.kappa}, f"Judges must now clear a kappa of {a.kappa:g}.")


def _spot_checks(workspace: Workspace, a: Namespace) -> None:
    found = workspace.spot_checks(**_on(a), judges=a.judges, brief=a.brief)
    columns = "judge", "criterion", "draw", "run", "created", "waiting", "drift"
    result(a.json, for_json(found, "kappa", *columns), table(for_table(found, "kappa", *columns), _NO_DRAW))


COMMANDS: dict[str, Callable[[Workspace, Namespace], None]] = {
    "draw": _draw,
    "drawn": _drawn,
    "to-label": _to_label,
    "label": _label,
    "retract-label": _retract_label,
    "labels": _labels,
    "gate": _gate,
    "judge-errors": _judge_errors,
    "set-threshold": _set_threshold,
    "spot-checks": _spot_checks,
}
