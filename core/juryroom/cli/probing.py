"""The commands of the checks that ask a model."""

from argparse import Namespace
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, is_dataclass
from typing import Any

import pandas as pd

from juryroom.cli.output import note, pick, progress_bar, result
from juryroom.domain.findings import Finding
from juryroom.errors import JuryroomError, counted, listed
from juryroom.features.contamination.asking import Asked
from juryroom.frames import records
from juryroom.workspace import Workspace


def _likelihood(workspace: Workspace, a: Namespace) -> None:
    asked = _ask(workspace.check_likelihood, a, "model", "control_set", "control_tag")
    if not a.dry_run:
        found = [one for one in workspace.likelihood_checks(a.set_name) if not asked or one.model == asked.model]
        _show(a, found, [_in_words(one.findings, one.questions) for one in found], "--model", asked)


def _order(workspace: Workspace, a: Namespace) -> None:
    asked = _ask(workspace.check_order, a, "agent", "orders", "count")
    if not a.dry_run:
        found = [one for one in workspace.order_checks(a.set_name) if not asked or one.agent == asked.model]
        _show(a, found, [_in_words([one.finding], one.questions) for one in found], "--agent", asked)


def _ask(check: Callable[..., Asked], a: Namespace, who: str, *names: str) -> Asked | None:
    given = pick(a, who, *names, "base_url", "key_variable", "send_private", "concurrency")
    options = {name: value for name, value in given.items() if value is not None}
    if who not in options:
        if options or a.dry_run:
            raise JuryroomError(f"Name the {who} to check, with --{who}.")
        return None
    asked = check(set_name=a.set_name, **options, dry_run=True)
    for line in asked.notes:
        note(line)
    if a.dry_run:
        result(a.json, asdict(asked), str(asked))
        return asked
    note(str(asked))
    with progress_bar() as show:
        return check(set_name=a.set_name, **options, on_progress=show)


def _in_words(findings: Sequence[Finding], questions: pd.DataFrame) -> str:
    lines = [f"{one.subject}, {one.check}: {one.status}. {one.evidence}" for one in findings]
    lines += dict.fromkeys(one.advice for one in findings if one.advice)
    suspects = questions.id[questions.suspect.fillna(False).astype(bool)]
    return "\n".join([*lines, *[f"Suspects: {listed(suspects)}."] * bool(len(suspects))])


def _show(a: Namespace, found: Sequence[object], texts: Sequence[str], flag: str, asked: Asked | None) -> None:
    result(a.json, _plain(found), "\n\n".join(texts) or f"Not checked. Name one to check, with {flag}.")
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


COMMANDS: dict[str, Callable[[Workspace, Namespace], None]] = {"likelihood": _likelihood, "answer-order": _order}
