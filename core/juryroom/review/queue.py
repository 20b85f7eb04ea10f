"""The items on which raters disagree, worst first."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from juryroom.analysis.panel import Panel
from juryroom.errors import JuryroomError, listed, quoted

COLUMNS = [
    "item", "criterion", "disagreement", "no_verdict", "question_id", "question", "formality",
    "agent", "answer", "other_agent", "other_answer", "verdicts", "ruling",
]  # fmt: skip


def disagreements(
    panels: Sequence[Panel],
    *,
    settled: bool,
    agreed: bool = False,
    questions: Sequence[str] | None = None,
    verdicts: Mapping[str, str | float] | None = None,
) -> pd.DataFrame:
    """Ranked by the mean distance between two raters, from 0 to 1, and then by the verdicts missing.

    An item on which a rater gave no verdict is in the queue even if the others agree. Where fewer than
    two did, its disagreement is undefined, and it ranks as if they agreed.
    """
    if questions is not None:
        questions = [questions] if isinstance(questions, str) else questions
        known = {key for panel in panels for key in panel.items.question_id.unique()}
        if unknown := [quoted(str(key)) for key in questions if key not in known]:
            raise JuryroomError(f"None of these items belongs to the question {listed(unknown)}. Check its id.")
    agreed = agreed or questions is not None or bool(verdicts)
    parts = [_disputed(p, agreed, _matching(p, questions, verdicts or {})) for p in panels if len(p.items)]
    if not parts:
        return pd.DataFrame(columns=COLUMNS)
    queue = pd.concat(parts, ignore_index=True)
    if not settled:
        queue = queue[queue.ruling.isna()]
    ranked = queue.sort_values(
        ["disagreement", "no_verdict"], ascending=False, kind="stable", key=lambda c: c.fillna(0)
    )
    return ranked.reset_index(drop=True)[COLUMNS]


def _matching(panel: Panel, questions: Sequence[str] | None, verdicts: Mapping[str, str | float]) -> NDArray[np.bool_]:
    scale = panel.criterion.scale
    match = np.full(len(panel.items), True) if questions is None else np.array(panel.items.question_id.isin(questions))
    for rater, verdict in verdicts.items():
        if (value := scale.read(str(verdict))) is None:
            raise JuryroomError(f"{quoted(str(verdict))} is not on the scale of {panel.criterion.name}: {scale}.")
        match &= panel.numbers[:, panel.column(rater)] == scale.number(value)
    return match


def _disputed(panel: Panel, agreed: bool, among: NDArray[np.bool_]) -> pd.DataFrame:
    scale = panel.criterion.scale
    low, high = scale.bounds
    total, pairs = np.zeros(len(panel.items)), np.zeros(len(panel.items))
    for a, b in combinations(panel.numbers.T, 2):
        gap = np.abs(a - b)
        total += np.nan_to_num(np.sign(gap) if scale.kind == "nominal" else gap / (high - low))
        pairs += ~np.isnan(gap)
    missing = (panel.asked & np.isnan(panel.numbers)).sum(axis=1)
    keep = among & (panel.disputed | (agreed & panel.asked.any(axis=1)))
    # Rounded, so that equal disputes keep the set's order whatever the order of the additions.
    mean = np.divide(total, pairs, out=np.full(len(total), np.nan), where=pairs > 0).round(9)
    names = panel.raters.name.to_numpy()
    return panel.items[keep].assign(
        criterion=panel.criterion.name,
        disagreement=pd.array(mean[keep], dtype="Float64"),
        no_verdict=missing[keep],
        verdicts=[
            dict(zip(names[a], v[a], strict=True)) for v, a in zip(panel.values[keep], panel.asked[keep], strict=True)
        ],
    )
