"""How far a set's raters agree: alpha for all of them, kappa for each pair."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from juryroom.analysis.estimates import estimate_frame
from juryroom.analysis.panel import Panel
from juryroom.errors import JuryroomError, counted, listed
from juryroom.stats import Estimate, cohen_kappa, krippendorff_alpha, mean_score
from juryroom.stats.alpha import LEVELS
from juryroom.stats.kappa import MOST_CATEGORIES, WEIGHTS, band


@dataclass(frozen=True)
class Agreement:
    """`pairs` has a row for each two raters, with their kappa in the columns of an estimate.

    `raters` has each one's counts, and as its estimate the share of the rulings that its verdict matched.
    """

    criterion: str
    level: str
    weights: str
    alpha: Estimate
    pairs: pd.DataFrame
    raters: pd.DataFrame
    notes: tuple[str, ...]


def agreement(panel: Panel, level: str | None, weights: str | None) -> Agreement:
    scale = panel.criterion.scale
    level = level or {"ordinal": "ordinal", "numeric": "interval"}.get(scale.kind, "nominal")
    weights = weights or ("quadratic" if scale.graded else "none")
    if level not in LEVELS or weights not in WEIGHTS:
        raise JuryroomError(f"The level must be one of {listed(LEVELS)}, and the weights one of {listed(WEIGHTS)}.")
    if scale.kind == "nominal" and (level, weights) != ("nominal", "none"):
        raise JuryroomError(
            f"The values of {panel.criterion.name} have no order, so only the nominal level without weights "
            "applies. To give them one, import again with a scale such as --scale 'poor<fair<good'."
        )
    questions = pd.factorize(panel.items.question_id)[0]
    try:
        alpha = krippendorff_alpha(panel.numbers.T, level=level, questions=questions)
    except ValueError as error:
        raise JuryroomError(f"Choose another level: {error}.") from error

    names = list(panel.raters.name)
    pairs = []
    for i, j in combinations(range(len(names)), 2):
        both = ~np.isnan(panel.numbers[:, [i, j]]).any(axis=1)
        a, b = panel.numbers[both, i], panel.numbers[both, j]
        kappa = _kappa(panel, a, b, questions[both], weights)
        if kappa.value is not None and (panel.raters.picked[i] or panel.raters.picked[j]):
            kappa = replace(
                kappa, warning="these items were picked, not drawn at random, so this kappa holds only for them"
            )
        words = None if kappa.value is None else band(kappa.value)
        pairs.append(({"a": names[i], "b": names[j], "agree": int((a == b).sum()), "band": words}, kappa))
    frame = estimate_frame(pairs, ["a", "b", "agree", "band"])
    return Agreement(panel.criterion.name, level, weights, alpha, frame, _raters(panel, questions), _notes(panel))


def _kappa(panel: Panel, a: np.ndarray, b: np.ndarray, questions: np.ndarray, weights: str) -> Estimate:
    scale = panel.criterion.scale
    points = [scale.number(value) for value in scale.values]
    if scale.kind == "numeric":
        low, high = np.ceil(points[0]), np.floor(points[1])
        if high - low >= MOST_CATEGORIES or (np.concatenate([a, b]) % 1).any():
            reason = "kappa needs whole-number scores on a short scale; use alpha"
            return Estimate(None, None, None, len(a), reason, len(np.unique(questions)))
        points = list(np.arange(low, high + 1))
    return cohen_kappa(a, b, scale=points, weights=weights, questions=questions)


def _raters(panel: Panel, questions: np.ndarray) -> pd.DataFrame:
    rulings = panel.rulings
    rows = []
    for column, (name, kind) in enumerate(zip(panel.raters.name, panel.raters.kind, strict=True)):
        verdicts = panel.numbers[:, column]
        rated = ~np.isnan(verdicts)
        ruled = rated & ~np.isnan(rulings)
        matched = mean_score(verdicts[ruled] == rulings[ruled], rate=True, questions=questions[ruled])
        counts = {"rated": int(rated.sum()), "no_verdict": int((panel.asked[:, column] & ~rated).sum())}
        rows.append(
            (
                {"rater": name, "kind": kind, **counts},
                matched if ruled.any() else replace(matched, reason="no ruling yet"),
            )
        )
    return estimate_frame(rows, ["rater", "kind", "rated", "no_verdict"])


def _notes(panel: Panel) -> tuple[str, ...]:
    notes = []
    if labelled := list(panel.raters.name[panel.raters.kind == "model-labelled"]):
        notes.append(
            f"{listed(labelled)}: a model wrote these labels. Agreement with them is not agreement with people."
        )
    if twins := list(panel.raters.name[panel.raters.key.duplicated(keep=False)]):
        notes.append(
            f"Versions and repeats of one judge count as raters of their own here, which moves alpha: {listed(twins)}."
        )
    if missing := int((panel.asked & np.isnan(panel.numbers)).sum()):
        notes.append(f"Left out: {counted(missing, 'rating')} with no verdict. Review lists the items.")
    if panel.stale:
        notes.append(f"Left out: {counted(panel.stale, 'item')} whose question has since been edited or archived.")
    for name, picked, seen in zip(panel.raters.name, panel.raters.picked, panel.asked.sum(axis=0), strict=True):
        if picked:
            notes.append(f"{name} rated picked items. Figures with this rater do not hold for the whole set.")
        elif seen < len(panel.items) / 2:
            notes.append(
                f"{name} rated {seen:,} of {counted(len(panel.items), 'item')}. Unless those were drawn at "
                "random, figures with this rater do not hold for the whole set."
            )
    return tuple(notes)
