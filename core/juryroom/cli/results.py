"""The commands that give figures on the agents."""

from argparse import Namespace
from collections.abc import Callable

from juryroom.analysis.estimates import estimates_in
from juryroom.cli.output import about, note, result, scope, table
from juryroom.frames import records
from juryroom.workspace import Workspace


def _scores(workspace: Workspace, a: Namespace) -> None:
    frame = workspace.scores(**scope(a), by=a.by)
    own = ["criterion", "agent", *([] if a.by == "criterion" else ["group"]), "ruled", "unscored", "failed_calls"]
    scores = list(zip(records(frame[own]), estimates_in(frame), strict=True))
    note("Uncorrected: a score is only as good as the raters behind it.")
    rows = [{**row, "score (95% interval)": score, "warning": score.warning} for row, score in scores]
    value = [{**row, "score": score.to_json(), **about(score)} for row, score in scores]
    result(a.json, value, table(rows, f"Nothing to score by {a.by}."))


COMMANDS: dict[str, Callable[[Workspace, Namespace], None]] = {"scores": _scores}
