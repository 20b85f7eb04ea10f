"""The commands that limit contamination, and give scores that allow for it."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Annotated, Any

from cyclopts import Parameter

from juryroom.cli.app import command
from juryroom.cli.figures import for_json, for_table, note_source
from juryroom.cli.flags import BaseUrl, KeyVariable, Opened, ScopeFlags, SetName
from juryroom.cli.output import note_each, show, table
from juryroom.domain.findings import Finding
from juryroom.errors import listed
from juryroom.features.contamination.safer import SaferScores, place
from juryroom.frames import records
from juryroom.workspace import Workspace


@command("wording-gap")
def _wording_gap(*, workspace: Opened, scope: ScopeFlags) -> None:
    """Whether each agent scores higher on the original wording than on its variants."""
    found = workspace.wording_gap(scope.set_name, **scope.selection)
    note_each(found.notes)
    note_source(workspace, scope)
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
    _report(value, [table(part, "") for part in rows], found.findings)


@command("flags")
def _flags(*, workspace: Opened, set_name: SetName) -> None:
    """List the contamination checks, with how many questions each has flagged."""
    rows = records(workspace.flags(set_name))
    show(rows, table(rows, "No check for contamination has been run on this set."))


@command("flagged-scores")
def _flagged_scores(
    *,
    workspace: Opened,
    scope: ScopeFlags,
    checks: Annotated[list[str] | None, Parameter(name="--check", metavar="KIND[:SUBJECT]")] = None,
) -> None:
    """Scores on flagged and unflagged questions, and the ranking without.

    Args:
        checks: One whose flags count. Repeatable. By default, all but order.
    """
    _safer(
        workspace, scope, workspace.flagged_scores(scope.set_name, **scope.selection, checks=checks), "on the unflagged"
    )


@command("window-scores")
def _window_scores(*, workspace: Opened, scope: ScopeFlags) -> None:
    """Scores before and after each agent's cutoff, and the ranking after the latest."""
    _safer(workspace, scope, workspace.window_scores(scope.set_name, **scope.selection), "in the window")


def _safer(workspace: Workspace, scope: ScopeFlags, found: SaferScores, kept: str) -> None:
    note_each(found.notes)
    note_source(workspace, scope)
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
    _report(value, parts, found.findings)


@command("cutoffs")
def _cutoffs(*, workspace: Opened, set_name: SetName) -> None:
    """List the dates on which the agents' training data ends."""
    rows = records(workspace.cutoffs(set_name))
    show(rows, table(rows, "The set has no agents yet."))


@command("set-cutoff")
def _set_cutoff(agent: str, cutoff: str, /, *, workspace: Opened) -> None:
    """State an agent's or a model's cutoff, for all sets.

    Args:
        cutoff: 2024, 2024-03 or 2024-03-05. None withdraws it.
    """
    date = workspace.set_cutoff(agent, None if cutoff.lower() == "none" else cutoff)
    words = f"The cutoff of {agent} is {date}." if date else f"{agent} has no cutoff now."
    show({"agent": agent, "cutoff": date}, f"{words} `juryroom cutoffs` shows whom it applies to.")


@command("private-split")
def _private_split(*, workspace: Opened, set_name: SetName) -> None:
    """The set's canary, and who has been sent its private questions."""
    found = workspace.private_split(set_name)
    parts = [table(records(found.exposures.drop(columns="ids")), ""), f"Canary: {found.canary}"]
    _report({"canary": found.canary, "exposures": records(found.exposures)}, parts, found.findings)


@command("ask-canary")
def _ask_canary(
    agent: str, /, *, workspace: Opened, set_name: SetName, base_url: BaseUrl = None, key_variable: KeyVariable = None
) -> None:
    """See whether a model can complete the set's canary."""
    finding = workspace.ask_canary(agent, set_name, base_url=base_url, key_variable=key_variable)
    show(asdict(finding), _said([finding]))


@command("template-scores")
def _template_scores(*, workspace: Opened, scope: ScopeFlags) -> None:
    """Each agent's score on the templates, with an interval over templates."""
    found = workspace.template_scores(scope.set_name, **scope.selection)
    note_source(workspace, scope)
    rows = for_table(found.assign(templates=found.questions), "score", "agent", "templates", "instances")
    show(for_json(found, "score", "agent", "instances"), table(rows, "No instance of a template has a score."))


def _said(findings: Iterable[Finding]) -> str:
    lines = (f"{one.subject or one.check}: {one.status}. {one.evidence} {one.advice}".strip() for one in findings)
    return "\n".join(lines)


def _report(value: dict[str, Any], parts: Sequence[str], findings: Sequence[Finding]) -> None:
    text = "\n\n".join(filter(None, [_said(findings), *parts])) or "No agent has a score in view."
    show(value | {"findings": [asdict(finding) for finding in findings]}, text)
