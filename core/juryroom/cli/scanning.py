"""The commands of corpus scans, and those that all checks for contamination share."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict

from juryroom.cli.output import result
from juryroom.jobs import ACTIVE
from juryroom.workspace import Workspace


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
    "check status": _status,
    "check stop": _stop,
    "check forget": _forget,
}
