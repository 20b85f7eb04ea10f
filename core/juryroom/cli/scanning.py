"""The commands of corpus scans, and those that all checks for contamination share."""

from argparse import Namespace
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from typing import Any

from juryroom.cli.output import note, pick, progress_bar, result, table
from juryroom.errors import quoted
from juryroom.features.contamination.overlap import Scan
from juryroom.frames import records
from juryroom.jobs.job import ACTIVE
from juryroom.store.runs import Progress
from juryroom.workspace import Workspace


def _overlap(workspace: Workspace, a: Namespace) -> None:
    if a.corpus is None:
        scans = workspace.corpus_scans(a.set_name)
    elif scan := _scan(workspace, a):
        scans = [scan]
    else:
        result(a.json, [], "The scan goes on in the background. `juryroom check status overlap` shows how far it is.")
        return
    rows, shown = [], []
    for scan in scans:
        for name, why in scan.unreadable.items():
            note(f"Unreadable: {name}. {why}")
        if a.json:
            note(str(scan))
        rows += (own := [row | {"corpus": scan.corpus} for row in records(scan.questions)])
        shown += [table([_line(row) for row in own if row["flagged"] is not False], ""), str(scan)]
    result(a.json, rows, "\n\n".join(filter(None, shown)) or "No corpus has been scanned. Name a file or a folder.")


def _scan(workspace: Workspace, a: Namespace) -> Scan | None:
    with progress_bar() as show:

        def in_words(now: Progress) -> None:
            # With a total, the bar would speak of calls.
            share = now.done / max(now.total, 1)
            show(replace(now, done=int(10 * share), total=0, download=share))

        options = pick(a, "corpus", "set_name", "words", "scheduler", "encoding")
        return workspace.scan_corpus(**options, wait=not a.background, on_progress=in_words)


def _line(row: Mapping[str, Any]) -> dict[str, object]:
    match = row["passage"][slice(*row["marks"][0])] if row["found"] else ""
    return {
        "id": row["id"],
        "overlap": f"{row['found']} of {row['ngrams']}" if row["ngrams"] else None,
        "flagged": "yes" if row["flagged"] else "cannot tell",
        "where": ", ".join(filter(None, [row["file"], row["place"]])),
        "passage": quoted(match, 50) if row["flagged"] else row["reason"],
    }


def _status(workspace: Workspace, a: Namespace) -> None:
    if (now := workspace.check_progress(a.kind, a.set_name)) is None:
        result(a.json, None, f"No {a.kind} check has been started on this set.")
        return
    share = f" ({now.done / now.total:.0%})" if now.total and now.state in ACTIVE else ""
    result(a.json, asdict(now), f"{now.state.capitalize()}{share}. {now.message}".strip())


def _stop(workspace: Workspace, a: Namespace) -> None:
    now = workspace.check_progress(a.kind, a.set_name)
    workspace.stop_check(a.kind, a.set_name)
    words = "stops in a moment" if now and now.state in ACTIVE else "is not under way"
    result(a.json, {"kind": a.kind}, f"The {a.kind} check {words}.")


def _forget(workspace: Workspace, a: Namespace) -> None:
    workspace.forget_check(a.kind, a.subject, a.set_name)
    result(a.json, {"kind": a.kind, "subject": a.subject}, f"Withdrew the {a.kind} check of {a.subject}.")


COMMANDS: dict[str, Callable[[Workspace, Namespace], None]] = {
    "overlap": _overlap,
    "check status": _status,
    "check stop": _stop,
    "check forget": _forget,
}
