"""One agent's scores as an array of questions by levels by repeats, and the figures of each question in it.

NaN pads the array. The original wording is the first level. Where a wording has several answers, a figure is what one
answer picked at random would give on average, so more repeats make it steadier but no larger.
"""

import math

import numpy as np
import pandas as pd
import scipy

from juryroom.domain.scales import Scale
from juryroom.errors import JuryroomError
from juryroom.frames import places
from juryroom.stats.arrays import Floats, Ints, Mask

# As shares of the scale: how far apart two scores are to count as a flip, and the largest change that counts as none.
_DEFAULTS = {"gap": 0.5, "margin": 0.05}


def distance(name: str, given: float | None, scale: Scale) -> float:
    span = scale.bounds[1] - scale.bounds[0]
    if given is None:
        return _DEFAULTS[name] * span
    if not isinstance(given, int | float) or not math.isfinite(given) or not 0 < given <= span:
        raise JuryroomError(f"The {name} must be above 0, and at most the length of the scale, which is {span:g}.")
    return float(given)


def arranged(scored: pd.DataFrame, levels: list[str]) -> tuple[Floats, pd.Index]:
    """The array, and its questions' ids."""
    questions, ids = pd.factorize(scored.question_id)
    level = places(scored.formality, levels)
    kept = scored.score.notna().to_numpy()
    questions, level = questions[kept], level[kept]
    repeat = np.asarray(pd.Series(level).groupby(questions * len(levels) + level).cumcount())
    table = np.full((len(ids), len(levels), repeat.max(initial=0) + 1), np.nan)
    table[questions, level, repeat] = scored.score.to_numpy()[kept]
    return table, ids


def answers(table: Floats) -> Ints:
    """How many scores lie along the last axis."""
    return np.asarray((~np.isnan(table)).sum(axis=-1))


def means(table: Floats) -> Floats:
    return _share(np.nansum(table, axis=-1), answers(table))


def flips_between(first: Floats, second: Floats, gap: float) -> Floats:
    """For each question, the chance that an answer to one wording and an answer to the other are `gap` apart."""
    return _share(_apart(first, second, gap), answers(first) * answers(second))


def flips_within(repeats: Floats, gap: float) -> Floats:
    """The same for two different answers to one wording. If wording does not matter, the two are equal on average."""
    return _share(_apart(repeats, repeats, gap), answers(repeats) * (answers(repeats) - 1))


def worst_of_levels(table: Floats) -> Floats:
    """The lowest score among one answer to each wording that the question has."""
    flat = table.reshape(len(table), -1)
    order = np.argsort(flat, axis=1)
    ordered, level_of = np.take_along_axis(flat, order, axis=1), order // table.shape[2]
    # The chance that every level's answer stands at this place in the order or later.
    later = np.ones(flat.shape)
    for level, counts in enumerate(answers(table).T):
        own = (level_of == level) & ~np.isnan(ordered)
        later *= np.nan_to_num(_share(own[:, ::-1].cumsum(axis=1)[:, ::-1], counts[:, None]), nan=1)
    chance = -np.diff(np.where(np.isnan(ordered), 0, later), axis=1, append=0)
    return _between(np.nansum(ordered * chance, axis=1), ordered)


def worst_of_repeats(repeats: Floats, picks: Ints) -> Floats:
    """The lowest score among `picks` different answers to one wording; NaN if it has fewer."""
    ordered, counts = np.sort(repeats, axis=1), answers(repeats)
    ways = scipy.special.comb(counts[:, None] - 1 - np.arange(repeats.shape[1]), picks[:, None] - 1)
    choices = np.asarray(scipy.special.comb(counts, picks), dtype=np.float64)
    return _between(_share(np.nansum(ordered * ways, axis=1), choices), ordered)


def far_apart(differences: Floats, gap: float) -> Mask:
    """Whether each difference is at least `gap`, allowing for rounding in a mean of verdicts."""
    return np.abs(differences) >= gap * (1 - 1e-9)


def _apart(first: Floats, second: Floats, gap: float) -> Ints:
    return np.asarray(sum(far_apart(second - repeat[:, None], gap).sum(axis=1) for repeat in first.T))


def _between(values: Floats, scores: Floats) -> Floats:
    """Clipped to each row's range of scores, which an average can leave by rounding."""
    return np.clip(values, np.fmin.reduce(scores, axis=1), np.fmax.reduce(scores, axis=1))


def _share(parts: Floats | Ints, wholes: Floats | Ints) -> Floats:
    return np.asarray(np.divide(parts, wholes, out=np.full(parts.shape, np.nan), where=wholes > 0))
