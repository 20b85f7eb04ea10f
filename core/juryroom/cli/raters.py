"""The commands that give figures on the raters."""

from argparse import Namespace
from collections.abc import Callable

from juryroom.analysis.estimates import estimates_in
from juryroom.cli.output import about, note, result, scope, table
from juryroom.errors import counted
from juryroom.frames import records
from juryroom.workspace import Workspace


def _agreement(workspace: Workspace, a: Namespace) -> None:
    found = workspace.agreement(**scope(a), level=a.level, weights=a.weights)
    pairs = list(zip(records(found.pairs), estimates_in(found.pairs), strict=True))
    for line in found.notes:
        note(line)
    value = {
        "criterion": found.criterion,
        "level": found.level,
        "weights": found.weights,
        "alpha": found.alpha.to_json(),
        **about(found.alpha),
        "pairs": [{"a": p["a"], "b": p["b"], "kappa": k.to_json(), "agree": p["agree"], **about(k)} for p, k in pairs],
        "notes": found.notes,
    }
    rows = [
        {
            "rater": p["a"],
            "with": p["b"],
            "kappa (95% interval)": k,
            "same verdict": p["agree"],
            "band": p["band"],
            "warning": k.warning,
        }
        for p, k in pairs
    ]
    lines = [
        f"Criterion {found.criterion}, {counted(found.alpha.questions, 'question')}.",
        "The 95% intervals resample whole questions.",
        f"Krippendorff's alpha, {found.level}: {found.alpha}"
        + (f"; {found.alpha.warning}" if found.alpha.warning else ""),
        f"\nCohen's kappa, weights: {found.weights}",
        table(rows, "Kappa needs two raters."),
    ]
    result(a.json, value, "\n".join(lines))


COMMANDS: dict[str, Callable[[Workspace, Namespace], None]] = {"agreement": _agreement}
