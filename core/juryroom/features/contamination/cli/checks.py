"""The commands that look for contamination."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, is_dataclass, replace
from functools import partial
from typing import Annotated, Any

import pandas as pd
from cyclopts import Parameter

from juryroom.cli.app import command, group
from juryroom.cli.flags import (
    BaseUrl,
    Encoding,
    KeyVariable,
    Opened,
    Positive,
    SendPrivate,
    SetName,
)
from juryroom.cli.output import as_json, note, note_each, progress_bar, show, table
from juryroom.defaults import CHECK_CONCURRENCY, NGRAM_WORDS, OTHER_ORDERS
from juryroom.domain.findings import Finding
from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.features.contamination.asking import Asked
from juryroom.features.contamination.overlap import Scan
from juryroom.frames import records
from juryroom.jobs.job import ACTIVE
from juryroom.store.runs import Progress

group("check", "Watch, stop or withdraw a check for contamination.")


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
        scans = workspace.corpus_scans(set_name)
    elif scan := _scan(
        partial(
            workspace.scan_corpus,
            corpus,
            set_name,
            words=words,
            scheduler=scheduler,
            encoding=encoding,
            wait=not background,
        )
    ):
        scans = [scan]
    else:
        show([], "The scan goes on in the background. `juryroom check status overlap` shows how far it is.")
        return
    rows, shown = [], []
    for scan in scans:
        for name, why in scan.unreadable.items():
            note(f"Unreadable: {name}. {why}")
        if as_json():
            note(str(scan))
        rows += (own := [row | {"corpus": scan.corpus} for row in records(scan.questions)])
        shown += [table([_line(row) for row in own if row["flagged"] is not False], ""), str(scan)]
    show(rows, "\n\n".join(filter(None, shown)) or "No corpus has been scanned. Name a file or a folder.")


def _scan(scan: Callable[..., Scan | None]) -> Scan | None:
    with progress_bar() as on_progress:

        def in_words(now: Progress) -> None:
            # With a total, the bar would speak of calls.
            share = now.done / max(now.total, 1)
            on_progress(replace(now, done=int(10 * share), total=0, download=share))

        return scan(on_progress=in_words)


def _line(row: Mapping[str, Any]) -> dict[str, object]:
    match = row["passage"][slice(*row["marks"][0])] if row["found"] else ""
    return {
        "id": row["id"],
        "overlap": f"{row['found']} of {row['ngrams']}" if row["ngrams"] else None,
        "flagged": "yes" if row["flagged"] else "cannot tell",
        "where": ", ".join(filter(None, [row["file"], row["place"]])),
        "passage": quoted(match, 50) if row["flagged"] else row["reason"],
    }


@command("check status")
def _status(kind: str, /, *, workspace: Opened, set_name: SetName) -> None:
    """How far a check is, or how it ended.

    Args:
        kind: Overlap, likelihood or order.
    """
    if (now := workspace.check_progress(kind, set_name)) is None:
        show(None, f"No {kind} check has been started on this set.")
        return
    share = f" ({now.done / now.total:.0%})" if now.total and now.state in ACTIVE else ""
    show(asdict(now), f"{now.state.capitalize()}{share}. {now.message}".strip())


@command("check stop")
def _stop(kind: str, /, *, workspace: Opened, set_name: SetName) -> None:
    """Stop the check under way.

    Args:
        kind: Overlap, likelihood or order.
    """
    now = workspace.check_progress(kind, set_name)
    workspace.stop_check(kind, set_name)
    words = "stops in a moment" if now and now.state in ACTIVE else "is not under way"
    show({"kind": kind}, f"The {kind} check {words}.")


@command("check forget")
def _forget(kind: str, subject: str, /, *, workspace: Opened, set_name: SetName) -> None:
    """Withdraw a check's result and its flags.

    Args:
        kind: Overlap, likelihood or order.
        subject: The corpus or the model.
    """
    workspace.forget_check(kind, subject, set_name)
    show({"kind": kind, "subject": subject}, f"Withdrew the {kind} check of {subject}.")


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class CallFlags:
    """How a check calls its model.

    Args:
        concurrency: Calls at once.
        dry_run: Only say how many calls it takes.
    """

    base_url: BaseUrl = None
    key_variable: KeyVariable = None
    send_private: SendPrivate = False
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
    asked = None
    if model is not None:
        asked = _ask(
            partial(workspace.check_likelihood, model, set_name, control_set=control_set, control_tag=control_tag),
            calls,
        )
    elif control_set or control_tag or calls != _CALLS:
        raise JuryroomError("Name the model to check, with --model.")
    if not calls.dry_run:
        found = [one for one in workspace.likelihood_checks(set_name) if not asked or one.model == asked.model]
        _show(found, [_in_words(one.findings, one.questions) for one in found], "--model", asked)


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
    asked = None
    if agent is not None:
        asked = _ask(partial(workspace.check_order, agent, set_name, orders=orders, count=count), calls)
    elif orders != OTHER_ORDERS or count or calls != _CALLS:
        raise JuryroomError("Name the agent to check, with --agent.")
    if not calls.dry_run:
        found = [one for one in workspace.order_checks(set_name) if not asked or one.agent == asked.model]
        _show(found, [_in_words([one.finding], one.questions) for one in found], "--agent", asked)


def _ask(check: Callable[..., Asked], calls: CallFlags) -> Asked:
    asked = check(**asdict(replace(calls, dry_run=True)))
    note_each(asked.notes)
    if calls.dry_run:
        show(asdict(asked), str(asked))
        return asked
    note(str(asked))
    with progress_bar() as on_progress:
        return check(**asdict(calls), on_progress=on_progress)


def _in_words(findings: Sequence[Finding], questions: pd.DataFrame) -> str:
    lines = [f"{one.subject}, {one.check}: {one.status}. {one.evidence}" for one in findings]
    lines += dict.fromkeys(one.advice for one in findings if one.advice)
    suspects = questions.id[questions.suspect.fillna(False).astype(bool)]
    return "\n".join([*lines, *[f"Suspects: {listed(suspects)}."] * bool(len(suspects))])


def _show(found: Sequence[object], texts: Sequence[str], flag: str, asked: Asked | None) -> None:
    show(_plain(found), "\n\n".join(texts) or f"Not checked. Name one to check, with {flag}.")
    if asked and asked.failed:
        raise JuryroomError(
            f"{counted(asked.failed, 'call')} failed; the same command tries again. {' '.join(asked.notes)}"
        )


def _plain(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        return records(value)
    if is_dataclass(value) or isinstance(value, Mapping):
        return {name: _plain(part) for name, part in (value if isinstance(value, Mapping) else vars(value)).items()}
    return [_plain(part) for part in value] if isinstance(value, list | tuple) else value
