"""Whether a model does better with a question's options in their original order, allowing for its liking a position.

The key is the right option, and a slot is a position among the options, counted from 0.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from juryroom.stats import resampling
from juryroom.stats.arrays import Floats, Values, as_numbers
from juryroom.stats.membership import tail_shares
from juryroom.stats.resampling import SEED, Resampler

_MIDDLE = (0.025, 0.975)


@dataclass(frozen=True)
class OrderTest:
    """The mean score `observed` in the original order of `n` questions, and the one-sided `p`.

    If that order were nothing special the mean would be `expected`, and from `low` to `high` 95 times in 100.
    `least_p` is the smallest p that these replies could have given. Without a test, `reason` says why.
    """

    n: int
    observed: float | None = None
    expected: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    least_p: float | None = None
    reason: str | None = None


def rotation_test(
    scores: Iterable[Values], keys: Iterable[int], *, subjects: Iterable[Hashable] | None = None, seed: int = SEED
) -> OrderTest:
    """Each question has a score for each cyclic rotation, by the key's slot; `keys` are the original slots.

    The null shuffles the original slots between questions with the same subject and number of options. A question
    that lacks a score is left out.
    """
    rows, slots = _rows(scores), list(keys)
    names = [None] * len(rows) if subjects is None else list(subjects)
    matched = len(rows) == len(slots) == len(names)
    if not matched or any(slot not in range(len(row)) for row, slot in zip(rows, slots, strict=True)):
        raise ValueError("each question needs one subject, and a key that is one of its slots, counted from 0")
    groups = defaultdict(list)
    for row, slot, name in zip(rows, slots, names, strict=True):
        if not np.isnan(row).any():
            groups[name, len(row)].append((row, int(slot)))
    if not (n := sum(map(len, groups.values()))):
        return OrderTest(0, reason="no question has a result in every rotation")
    if all(len({slot for _, slot in group}) == 1 for group in groups.values()):
        return OrderTest(n, reason="the questions of a subject all have their key in one position")

    resampler, observed, expected, sums = Resampler(seed), 0.0, 0.0, np.zeros(resampling.RESAMPLES)
    for group in groups.values():
        table, own = np.array([row for row, _ in group]), np.array([slot for _, slot in group])
        each = np.arange(len(own))
        observed += float(table[each, own].sum())
        expected += float(table.mean(axis=0)[own].sum())
        shuffled = (resampler.shuffled(own, size) for size in resampling.batches(len(own)))
        sums += np.concatenate([table[each, drawn].sum(axis=1) for drawn in shuffled])
    means = sums / n
    p, least = tail_shares(np.array([observed / n, max(observed / n, means.max())]), means).tolist()
    low, high = np.quantile(means, _MIDDLE, method="inverted_cdf").tolist()
    return OrderTest(n, observed / n, expected / n, low, high, p, least)


def same_slot_test(correct: Iterable[Values]) -> OrderTest:
    """Each question has 1 or 0 for its original order, then for orders that keep the key's slot. None is missing.

    The null picks one of a question's orders, the original included. Its distribution is worked out exactly.
    """
    rows = [row for row in _verdicts(correct) if np.count_nonzero(~np.isnan(row)) > 1 and not np.isnan(row[0])]
    if not (n := len(rows)):
        return OrderTest(0, reason="no question has a result in its original order and in another with the same key")
    shares, observed = np.array([np.nanmean(row) for row in rows]), int(sum(row[0] for row in rows))
    certain, chances = int((shares == 1).sum()), np.ones(1)
    for share in shares[(shares > 0) & (shares < 1)]:
        chances = np.convolve(chances, [1 - share, share])
    low, high = ((certain + np.searchsorted(chances.cumsum(), _MIDDLE)) / n).tolist()
    p = min(float(chances[observed - certain :].sum()), 1.0)
    return OrderTest(n, observed / n, float(shares.mean()), low, high, p, float(chances[-1]))


def suspect_p(correct: Iterable[Values], slots: Iterable[Sequence[Hashable]], level: float) -> list[float | None]:
    """How unusual each question's original order is. Both lists have a row for each question, the original first.

    An order scores its own verdict minus the mean of its question's others. The original's score is ranked among all
    the non-original orders with the same entry in `slots`. None where these are too few for a p of `level`.
    """
    originals: dict[Hashable, dict[int, float]] = defaultdict(dict)
    others, rows = defaultdict(list), _verdicts(correct)
    for number, (row, own) in enumerate(zip(rows, slots, strict=True)):
        if len(read := np.flatnonzero(~np.isnan(row))) < 2:
            continue
        scores = row - (np.nansum(row) - row) / (len(read) - 1)
        for place in read.tolist():
            if place:
                others[own[place]].append(scores[place])
            else:
                originals[own[0]][number] = scores[0]
    found: dict[int, float] = {}
    for slot, scored in originals.items():
        if level * (1 + len(others[slot])) >= 1:
            shares = tail_shares(np.array(list(scored.values())), np.array(others[slot]))
            found.update(zip(scored, shares.tolist(), strict=True))
    return [found.get(number) for number in range(len(rows))]


def _rows(table: Iterable[Values]) -> list[Floats]:
    rows = [as_numbers(row, "each question's scores") for row in table]
    if any(row.ndim != 1 for row in rows):
        raise ValueError("each question needs a list of scores")
    return rows


def _verdicts(table: Iterable[Values]) -> list[Floats]:
    rows = _rows(table)
    if not all(((row == 0) | (row == 1) | np.isnan(row)).all() for row in rows):
        raise ValueError("a verdict is 1, 0 or None")
    return rows
