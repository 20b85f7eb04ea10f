"""Word classifiers: whether two samples of text differ, and the topics of a sample."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from juryroom.domain.estimate import Estimate
from juryroom.stats.arrays import Floats, Ints, Sparse
from juryroom.stats.membership import auc
from juryroom.stats.resampling import SEED

FEWEST_TEXTS = 20
FOLDS = 5

_MOST_TESTED = 2_000
_MOST_CLASSIFIED = 5_000
_MOST_CHARACTERS = 2_000
_NEAR_COPY = 0.7
# In scripts without spaces each character is a word.
_WORD = re.compile(r"[\u2e80-\u9fff]|[^\W\u2e80-\u9fff]+")


@dataclass(frozen=True)
class Shift(Estimate):
    """The AUC on `n` held-out texts, of which `questions` are the first sample's, and its one-sided `p`."""

    p: float | None = None


def shift_test(first: Sequence[str], second: Sequence[str], copies: Ints | None = None, seed: int = SEED) -> Shift:
    """A classifier two-sample test (Lopez-Paz and Oquab 2017): learn on half of each sample, and test on the rest.

    Scores from cross-validation are not independent, and would not give a valid p. Copies and near copies count once,
    or the classifier would recognise a text that it has learnt. `copies` says how often each of the `second` came.
    """
    rng = np.random.default_rng(seed)
    sides = _distinct_texts(first, second, np.ones(len(second), dtype=int) if copies is None else copies, rng)
    sides = [[side[i] for i in rng.permutation(len(side))[:_MOST_TESTED]] for side in sides]
    labels = np.repeat([0, 1], [len(side) for side in sides])
    kept = np.arange(len(labels))
    if min(map(len, sides)) >= FEWEST_TEXTS:
        features = _features(sides[0] + sides[1])
        kept = _without_near_copies(features, rng.permutation(kept))
    rows = [kept[labels[kept] == side] for side in (0, 1)]
    if min(map(len, rows)) < FEWEST_TEXTS:
        sizes = f"{len(rows[0]):,} questions and {len(rows[1]):,} other queries"
        reason = f"it needs {FEWEST_TEXTS} distinct texts a side, and there are {sizes}, with near copies counted once"
        return Shift(None, None, None, 0, reason)
    learnt = np.concatenate([side[::2] for side in rows])
    model = _classifier().fit(features[learnt], labels[learnt])
    ours, theirs = (model.decision_function(features[side[1::2]]).round(9) for side in rows)
    found, n, method = auc(theirs, ours), len(ours) + len(theirs), f"held-out AUC, seed {seed}"
    return Shift(found.value, found.low, found.high, n, found.reason, len(ours), method, p=found.p)


def guessed_topics(
    examples: Sequence[str], topics: Ints, queries: Sequence[str], copies: Ints, seed: int = SEED
) -> tuple[Floats, Floats]:
    """How many queries a classifier gives to each topic, and its guesses for the held-out examples of each.

    Each topic, numbered from 0, needs `FOLDS` examples. The same fitted models make both, so one can correct the other.
    """
    from sklearn.model_selection import StratifiedKFold

    drawn = np.random.default_rng(seed).multivariate_hypergeometric(copies, min(int(copies.sum()), _MOST_CLASSIFIED))
    size, chosen = int(topics.max()) + 1, np.flatnonzero(drawn)
    features = _features([*map(_normalised, examples), *(_normalised(queries[i]) for i in chosen.tolist())])
    known, unknown = features[: len(examples)], features[len(examples) :]
    counts, confusion = np.zeros(size), np.zeros((size, size))
    for learnt, held in StratifiedKFold(FOLDS, shuffle=True, random_state=seed).split(known, topics):
        model = _classifier().fit(known[learnt], topics[learnt])
        np.add.at(confusion, (topics[held], model.predict(known[held])), 1)
        counts += np.bincount(model.predict(unknown), drawn[chosen], size) / FOLDS
    return counts, confusion


def _distinct_texts(
    first: Sequence[str], second: Sequence[str], copies: Ints, rng: np.random.Generator
) -> list[list[str]]:
    """Each side's distinct texts. One on both sides goes to the side of a random one of its copies.

    A fixed rule would put the popular texts on one side, which the classifier would take for a shift.
    """
    counts = [Counter(map(_normalised, first)), Counter[str]()]
    for text, count in zip(second, copies.tolist(), strict=True):
        counts[1][_normalised(text)] += count
    sides: list[list[str]] = [[], []]
    for text in sorted((counts[0].keys() | counts[1].keys()) - {""}):
        ours, theirs = (side[text] for side in counts)
        sides[rng.random() * (ours + theirs) >= ours].append(text)
    return sides


def _normalised(text: str) -> str:
    return " ".join(_WORD.findall(unicodedata.normalize("NFKC", text[:_MOST_CHARACTERS]).casefold()))


def _features(texts: Sequence[str]) -> Sparse:
    # Imported here, since scikit-learn would add a second to the start of every command.
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectoriser = TfidfVectorizer(token_pattern=r"\S+|^$", sublinear_tf=True, max_features=20_000)
    return scipy.sparse.csr_array(vectoriser.fit_transform(texts))


def _classifier() -> Any:
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(C=5, class_weight="balanced", max_iter=500)


def _without_near_copies(features: Sparse, order: Ints) -> Ints:
    """Those rows, in this order, that are unlike every earlier one that stays."""
    gone, kept = np.zeros(len(order), dtype=bool), []
    for block in np.array_split(order, len(order) // 500 + 1):
        for row, alike in zip(block, (features[block] @ features.T).toarray() >= _NEAR_COPY, strict=True):
            if not gone[row]:
                kept.append(row)
                gone |= alike
    return np.array(kept)
