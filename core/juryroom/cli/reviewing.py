"""The commands that review and settle items."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict

from juryroom.cli.output import pick, result, scope, table
from juryroom.errors import quoted
from juryroom.frames import records
from juryroom.workspace import Workspace


def _disagreements(workspace: Workspace, a: Namespace) -> None:
    wanted = {"questions": a.questions, "verdicts": a.verdicts and dict(a.verdicts)}
    wanted["search"] = a.search
    options = pick(a, "queue", "suspect", "spare_drawn", "settled", "agreed")
    queue = records(workspace.disagreements(**scope(a), **wanted, **options)[: a.limit])
    rows = [
        {
            "item": row["item"],
            "criterion": row["criterion"],
            "disagreement": "undefined" if row["disagreement"] is None else f"{row['disagreement']:.2f}",
            "question": quoted(row["question"] or row["question_id"], 40),
            "agent": " vs ".join(filter(None, [row["agent"], row["other_agent"]])),
            **({"ruling": row["ruling"]} if a.settled else {}),
            "verdicts": ", ".join(f"{rater}: {value or 'none'}" for rater, value in row["verdicts"].items()),
        }
        for row in queue
    ]
    result(a.json, queue, table(rows, "No open item matches." if any(wanted.values()) else "No disagreement is open."))


def _queues(workspace: Workspace, a: Namespace) -> None:
    queues = records(workspace.queues(**scope(a), **pick(a, "suspect", "search", "spare_drawn")))
    columns = ["queue", "items", "open", *["spared"] * a.spare_drawn]
    rows = [{name: row[name] for name in columns} | {"holds": row["reason"] or row["title"]} for row in queues]
    result(a.json, queues, table(rows, ""))


def _show(workspace: Workspace, a: Namespace) -> None:
    case = workspace.case(a.item, a.set_name, criterion=a.criterion)
    ratings, label = records(case.ratings), case.criterion.scale.label
    lines = [f"Question: {case.question.prompt()}", f"Reference: {' | '.join(case.question.references)}"]
    lines += [f"Answer of {agent}: {text}" for agent, text in case.answers]
    for rating in ratings:
        verdict = label(rating["value"]) if rating["value"] else rating["status"]
        lines.append(f"\n{rating['rater']} ({rating['rater_kind']}): {verdict}\n{rating['justification']}".rstrip())
    lines.append(f"\nRuling: {label(case.ruling) if case.ruling else 'none'}")
    about = {"note": case.note, "cause": case.cause, "annotator": case.annotator}
    lines += [f"{name.capitalize()}: {text}" for name, text in about.items() if text]
    value = {"item": case.item, "criterion": case.criterion.name, "question": case.question.prompt()}
    value_too = {
        "references": case.question.references,
        "answers": [{"agent": g, "answer": t} for g, t in case.answers],
    }
    result(a.json, {**value, **value_too, "ratings": ratings, "ruling": case.ruling, **about}, "\n".join(lines))


def _rule(workspace: Workspace, a: Namespace) -> None:
    workspace.rule(a.item, a.verdict, a.set_name, **pick(a, "criterion", "note", "cause", "annotator"))
    result(a.json, {"item": a.item}, f"Ruled {a.verdict} on {a.item}.")


def _retract(workspace: Workspace, a: Namespace) -> None:
    workspace.retract(a.item, a.set_name, criterion=a.criterion)
    result(a.json, {"item": a.item}, f"Retracted the ruling on {a.item}.")


def _causes(workspace: Workspace, a: Namespace) -> None:
    causes = records(workspace.causes(a.set_name, criterion=a.criterion))
    rows = [{"cause": row["cause"], "rulings": f"{row['count']:,} of {row['n']:,}"} for row in causes if row["n"]]
    result(a.json, causes, table(rows, "No item has a ruling yet. `juryroom rule --cause` gives one its cause."))


def _fix_reference(workspace: Workspace, a: Namespace) -> None:
    fixed = workspace.fix_reference(a.item, a.references, a.set_name)
    result(a.json, asdict(fixed), str(fixed))


COMMANDS: dict[str, Callable[[Workspace, Namespace], None]] = {
    "disagreements": _disagreements,
    "queues": _queues,
    "show": _show,
    "rule": _rule,
    "retract": _retract,
    "causes": _causes,
    "fix-reference": _fix_reference,
}
