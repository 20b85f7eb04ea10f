"""The commands that look for contamination, and those that give scores which allow for it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Annotated

from cyclopts import Parameter

from juryroom.cli.app import command, group
from juryroom.cli.figures import for_json, for_table, note_source
from juryroom.cli.flags import BaseUrl, Encoding, KeyVariable, Opened, Positive, ScopeFlags, ServerFlags, SetName
from juryroom.cli.output import as_json, note, note_each, progress_bar, show, table
from juryroom.defaults import CHECK_CONCURRENCY, NGRAM_WORDS, OTHER_ORDERS
from juryroom.domain.findings import Finding
from juryroom.domain.progress import Progress
from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.features.contamination import Asked, LikelihoodCheck, OrderCheck, SaferScores, Scan
from juryroom.frames import records
from juryroom.workspace import Workspace

group("check", "Watch, stop or withdraw a check for contamination.")

_Result = LikelihoodCheck | OrderCheck
Kind = Annotated[str, Parameter(help="Overlap, likelihood or order.")]


@command("overlap")
def _overlap(
    corpus: str | None = None,
    /,
    *,
    workspace: Opened,
    set_name: SetName,
    words: Positive = NGRAM_WORDS,
    encoding: Encoding = None,
    scheduler: Annotated[str | None, Parameter(metavar="ADDRESS")] = None,
    background: bool = False,
) -> None:
    """Look for the questions in a corpus.

    Args:
        corpus: A file or a folder. Without it, the stored scans.
        words: In an n-gram.
        scheduler: Of a Dask cluster whose workers see the same path.
        background: Return at once. See `juryroom check status`.
    """
    if corpus is None:
        return _show_scans(workspace.corpus_scans(set_name))
    scan = partial(workspace.scan_corpus, corpus, set_name, words=words, scheduler=scheduler, encoding=encoding)
    with progress_bar() as on_progress:

        def in_words(now: Progress) -> None:
            # With a total, the bar would speak of calls.
            share = now.done / max(now.total, 1)
            on_progress(replace(now, done=int(10 * share), total=0, download=share))

        found = scan(wait=not background, on_progress=in_words)
    if found is None:
        return show([], "The scan goes on in the background. `juryroom check status overlap` shows how far it is.")
    return _show_scans([found])


def _show_scans(scans: Sequence[Scan]) -> None:
    rows, shown = [], []
    for scan in scans:
        note_each(f"Unreadable: {name}. {why}" for name, why in scan.unreadable.items())
        if as_json():
            note(str(scan))
        rows += records(scan.questions.assign(corpus=scan.corpus))
        shown += [_matches(scan), str(scan)]
    show(rows, "\n\n".join(filter(None, shown)) or "No corpus has been scanned. Name a file or a folder.")


def _matches(scan: Scan) -> str:
    """A table of the questions that are flagged, or that the scan could not tell about."""
    lines = [
        {
            "id": row["id"],
            "overlap": f"{row['found']} of {row['ngrams']}" if row["ngrams"] else None,
            "flagged": "yes" if row["flagged"] else "cannot tell",
            "where": ", ".join(filter(None, [row["file"], row["place"]])),
            "passage": quoted(row["passage"][slice(*row["marks"][0])], 50) if row["flagged"] else row["reason"],
        }
        for row in records(scan.questions[scan.questions.flagged.fillna(True)])
    ]
    return table(lines, "")


@command("check status")
def _status(kind: Kind, /, *, workspace: Opened, set_name: SetName) -> None:
    """How far a check is, or how it ended."""
    if (now := workspace.check_progress(kind, set_name)) is None:
        show(None, f"No {kind} check has been started on this set.")
        return
    share = f" ({now.done / now.total:.0%})" if now.total and now.active else ""
    show(now, f"{now.state.capitalize()}{share}. {now.message}".strip())


@command("check stop")
def _stop(kind: Kind, /, *, workspace: Opened, set_name: SetName) -> None:
    """Stop the check under way."""
    now = workspace.check_progress(kind, set_name)
    workspace.stop_check(kind, set_name)
    words = "stops in a moment" if now and now.active else "is not under way"
    show({"kind": kind}, f"The {kind} check {words}.")


@command("check forget")
def _forget(kind: Kind, subject: str, /, *, workspace: Opened, set_name: SetName) -> None:
    """Withdraw a check's result and its flags.

    Args:
        subject: The corpus or the model.
    """
    workspace.forget_check(kind, subject, set_name)
    show({"kind": kind, "subject": subject}, f"Withdrew the {kind} check of {subject}.")


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class CallFlags(ServerFlags):
    """How a check calls its model.

    Args:
        concurrency: Calls at once.
        dry_run: Only say how many calls it takes.
    """

    concurrency: Positive = CHECK_CONCURRENCY
    dry_run: bool = False


_CALLS = CallFlags()


@command("likelihood")
def _likelihood(
    *,
    workspace: Opened,
    set_name: SetName,
    model: str | None = None,
    control_set: str | None = None,
    control_tag: str | None = None,
    calls: CallFlags = _CALLS,
) -> None:
    """Whether a model finds the questions more familiar than controls.

    Args:
        model: Check this one. Without it, print the stored results.
        control_set: Similar questions that it cannot have seen.
        control_tag: The controls have this tag, in that set or this one.
    """
    if model is None and (control_set or control_tag or calls != _CALLS):
        raise JuryroomError("Name the model to check, with --model.")
    check = partial(workspace.check_likelihood, set_name=set_name, control_set=control_set, control_tag=control_tag)
    _check_model(model, "--model", check, calls, partial(workspace.likelihood_checks, set_name))


@command("answer-order")
def _order(
    *,
    workspace: Opened,
    set_name: SetName,
    agent: str | None = None,
    orders: Positive = OTHER_ORDERS,
    count: Positive | None = None,
    calls: CallFlags = _CALLS,
) -> None:
    """Whether an agent does better with the options in their original order.

    Args:
        agent: Check this one. Without it, print the stored results.
        orders: The most other orders to try.
        count: The number of questions. By default, all.
    """
    if agent is None and (orders != OTHER_ORDERS or count or calls != _CALLS):
        raise JuryroomError("Name the agent to check, with --agent.")
    check = partial(workspace.check_order, set_name=set_name, orders=orders, count=count)
    _check_model(agent, "--agent", check, calls, partial(workspace.order_checks, set_name))


def _check_model(
    model: str | None, flag: str, check: Callable[..., Asked], calls: CallFlags, stored: Callable[[], Sequence[_Result]]
) -> None:
    """Check the model and show its result or, without a model, show all that are `stored`."""
    asked = None
    if model is not None:
        planned = check(model, **asdict(replace(calls, dry_run=True)))
        note_each(planned.notes)
        if calls.dry_run:
            return show(planned, str(planned))
        note(str(planned))
        with progress_bar() as on_progress:
            asked = check(model, **asdict(calls), on_progress=on_progress)
    found = [one for one in stored() if not asked or one.model == asked.model]
    text = "\n\n".join(map(_result_text, found)) or f"Not checked. Name one to check, with {flag}."
    # Unlike `to_json`, `asdict` gives every field of an estimate, such as its test's p.
    show([asdict(one) for one in found], text)
    if asked and asked.failed:
        failed = counted(asked.failed, "call")
        raise JuryroomError(f"{failed} failed; the same command tries again. {' '.join(asked.notes)}")
    return None


def _result_text(found: _Result) -> str:
    lines = [f"{one.subject}, {one.check}: {one.status}. {one.evidence}" for one in found.findings]
    lines += dict.fromkeys(one.advice for one in found.findings if one.advice)
    suspects = listed(found.questions.id[found.questions.suspect.fillna(False).astype(bool)])
    return "\n".join([*lines, f"Suspects: {suspects}."] if suspects else lines)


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
        "questions": found.questions,
        "notes": found.notes,
    }
    suspects = [
        {"agent": agent, "passed only in the original": listed(own.question_id)}
        for agent, own in found.questions.groupby("agent", sort=False)
    ]
    parts = for_table(found.scores, "score", "agent", "wording"), for_table(found.drops, "drop", *columns), suspects
    _report(value, [table(part, "") for part in parts], found.findings)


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
    found = workspace.flagged_scores(scope.set_name, **scope.selection, checks=checks)
    _show_safer(workspace, scope, found, "on the unflagged")


@command("window-scores")
def _window_scores(*, workspace: Opened, scope: ScopeFlags) -> None:
    """Scores before and after each agent's cutoff, and the ranking after the latest."""
    _show_safer(workspace, scope, workspace.window_scores(scope.set_name, **scope.selection), "in the window")


def _show_safer(workspace: Workspace, scope: ScopeFlags, found: SaferScores, kept: str) -> None:
    note_each(found.notes)
    note_source(workspace, scope)
    value = {
        "criterion": found.criterion,
        "scores": for_json(found.scores, "score", "agent", "group"),
        "differences": for_json(found.differences, "difference", "agent", "beyond_chance"),
        "ranks": found.ranks,
        "ranking": for_json(found.ranking.agents, "score", "agent"),
        "sentence": found.ranking.sentence,
        "notes": found.notes,
    }
    titles = "agent", f"rank {kept} (plausible)", "rank on all"
    ranks = [dict(zip(titles, row, strict=True)) for row in found.ranks_in_words()]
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
    _report({"canary": found.canary, "exposures": found.exposures}, parts, found.findings)


@command("ask-canary")
def _ask_canary(
    agent: str, /, *, workspace: Opened, set_name: SetName, base_url: BaseUrl = None, key_variable: KeyVariable = None
) -> None:
    """See whether a model can complete the set's canary."""
    finding = workspace.ask_canary(agent, set_name, base_url=base_url, key_variable=key_variable)
    show(finding, _findings_text([finding]))


@command("template-scores")
def _template_scores(*, workspace: Opened, scope: ScopeFlags) -> None:
    """Each agent's score on the templates, with an interval over templates."""
    found = workspace.template_scores(scope.set_name, **scope.selection)
    note_source(workspace, scope)
    rows = for_table(found.assign(templates=found.questions), "score", "agent", "templates", "instances")
    show(for_json(found, "score", "agent", "instances"), table(rows, "No instance of a template has a score."))


def _findings_text(findings: Iterable[Finding]) -> str:
    lines = (f"{one.subject or one.check}: {one.status}. {one.evidence} {one.advice}".strip() for one in findings)
    return "\n".join(lines)


def _report(value: Mapping[str, object], parts: Sequence[str], findings: Sequence[Finding]) -> None:
    text = "\n\n".join(filter(None, [_findings_text(findings), *parts])) or "No agent has a score in view."
    show({**value, "findings": findings}, text)
