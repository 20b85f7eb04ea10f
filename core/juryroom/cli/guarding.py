"""The commands of what limits contamination."""

from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from typing import Any

from juryroom.cli.figures import for_json, for_table
from juryroom.cli.output import note, pick, reading, result, scope, stored, table
from juryroom.domain.findings import Finding
from juryroom.errors import counted, listed
from juryroom.features.contamination.safer import SaferScores, place
from juryroom.features.scores.cli import note_source
from juryroom.frames import records
from juryroom.workspace import Workspace

_SETTINGS = ("name", "question", "variables", "answer", "constraints", "decimals", "count", "tags", "split")


def _said(findings: Iterable[Finding]) -> str:
    lines = (f"{one.subject or one.check}: {one.status}. {one.evidence} {one.advice}".strip() for one in findings)
    return "\n".join(lines)


def _report(a: Namespace, value: dict[str, Any], parts: Sequence[str], findings: Sequence[Finding]) -> None:
    text = "\n\n".join(filter(None, [_said(findings), *parts])) or "No agent has a score in view."
    result(a.json, value | {"findings": [asdict(finding) for finding in findings]}, text)


def _on_scores(workspace: Workspace, a: Namespace, notes: Iterable[str]) -> None:
    for line in notes:
        note(line)
    note_source(workspace, a)


def _wording_gap(workspace: Workspace, a: Namespace) -> None:
    found = workspace.wording_gap(**scope(a))
    _on_scores(workspace, a, found.notes)
    columns = ["agent", "p", "p_holm", "only_original", "by_chance"]
    value = {
        "criterion": found.criterion,
        "scores": for_json(found.scores, "score", "agent", "wording"),
        "drops": for_json(found.drops, "drop", *columns),
        "questions": records(found.questions),
        "notes": found.notes,
    }
    rows = [
        for_table(found.scores, "score", "agent", "wording"),
        for_table(found.drops, "drop", *columns),
        [
            {"agent": agent, "passed only in the original": listed(own.question_id)}
            for agent, own in found.questions.groupby("agent", sort=False)
        ],
    ]
    _report(a, value, [table(part, "") for part in rows], found.findings)


def _safer(workspace: Workspace, a: Namespace, found: SaferScores, kept: str) -> None:
    _on_scores(workspace, a, found.notes)
    value = {
        "criterion": found.criterion,
        "scores": for_json(found.scores, "score", "agent", "group"),
        "differences": for_json(found.differences, "difference", "agent", "beyond_chance"),
        "ranks": records(found.ranks),
        "ranking": for_json(found.ranking.agents, "score", "agent"),
        "sentence": found.ranking.sentence,
        "notes": found.notes,
    }
    ranks = [
        {"agent": row["agent"], f"rank {kept} (plausible)": place(row), "rank on all": place(row, "full_")}
        for row in records(found.ranks)
    ]
    parts = [table(for_table(found.scores, "score", "agent", "group"), ""), table(ranks, ""), found.ranking.sentence]
    _report(a, value, parts, found.findings)


def _flagged_scores(workspace: Workspace, a: Namespace) -> None:
    _safer(workspace, a, workspace.flagged_scores(**scope(a), checks=a.checks), "on the unflagged")


def _window_scores(workspace: Workspace, a: Namespace) -> None:
    _safer(workspace, a, workspace.window_scores(**scope(a)), "in the window")


def _flags(workspace: Workspace, a: Namespace) -> None:
    rows = records(workspace.flags(a.set_name))
    result(a.json, rows, table(rows, "No check for contamination has been run on this set."))


def _cutoffs(workspace: Workspace, a: Namespace) -> None:
    rows = records(workspace.cutoffs(a.set_name))
    result(a.json, rows, table(rows, "The set has no agents yet."))


def _set_cutoff(workspace: Workspace, a: Namespace) -> None:
    date = workspace.set_cutoff(a.agent, None if a.cutoff.lower() == "none" else a.cutoff)
    words = f"The cutoff of {a.agent} is {date}." if date else f"{a.agent} has no cutoff now."
    result(a.json, {"agent": a.agent, "cutoff": date}, f"{words} `juryroom cutoffs` shows whom it applies to.")


def _private_split(workspace: Workspace, a: Namespace) -> None:
    found = workspace.private_split(a.set_name)
    parts = [table(records(found.exposures.drop(columns="ids")), ""), f"Canary: {found.canary}"]
    _report(a, {"canary": found.canary, "exposures": records(found.exposures)}, parts, found.findings)


def _ask_canary(workspace: Workspace, a: Namespace) -> None:
    finding = workspace.ask_canary(a.agent, a.set_name, base_url=a.base_url, key_variable=a.key_variable)
    result(a.json, asdict(finding), _said([finding]))


def _templates(workspace: Workspace, a: Namespace) -> None:
    found = workspace.templates(a.set_name)
    rows = [{name: one[name] for name in ("name", "count", "split", "question", "answer")} for one in found]
    result(a.json, found, table(rows, "The set has no templates. See `juryroom template save --help`."))


def _given(a: Namespace) -> dict[str, Any]:
    return pick(a, *_SETTINGS) | {"variants": dict(a.variants or ())}


def _save_template(workspace: Workspace, a: Namespace) -> None:
    stored(a.json, workspace.save_template(_given(a), a.set_name))


def _try_template(workspace: Workspace, a: Namespace) -> None:
    found = workspace.preview_template(_given(a), seed=a.seed)
    result(a.json, records(found), table(records(found.drop(columns="variants")), ""))


def _import_templates(workspace: Workspace, a: Namespace) -> None:
    stored(a.json, workspace.import_templates(a.file, a.set_name, **reading(a)))


def _archive_template(workspace: Workspace, a: Namespace) -> None:
    count = workspace.archive_template(a.name, a.set_name)
    result(a.json, {"name": a.name, "questions": count}, f"Archived {a.name}, with {counted(count, 'instance')}.")


def _template_scores(workspace: Workspace, a: Namespace) -> None:
    found = workspace.template_scores(**scope(a))
    _on_scores(workspace, a, ())
    rows = for_table(found.assign(templates=found.questions), "score", "agent", "templates", "instances")
    result(
        a.json, for_json(found, "score", "agent", "instances"), table(rows, "No instance of a template has a score.")
    )


COMMANDS: dict[str, Callable[[Workspace, Namespace], None]] = {
    "wording-gap": _wording_gap,
    "flags": _flags,
    "flagged-scores": _flagged_scores,
    "cutoffs": _cutoffs,
    "set-cutoff": _set_cutoff,
    "window-scores": _window_scores,
    "private-split": _private_split,
    "ask-canary": _ask_canary,
    "templates": _templates,
    "template save": _save_template,
    "template try": _try_template,
    "template import": _import_templates,
    "template archive": _archive_template,
    "template-scores": _template_scores,
}
