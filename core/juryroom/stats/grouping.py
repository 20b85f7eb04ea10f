"""Sort vectors into groups, and choose how many."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

from juryroom.stats.arrays import Floats, Ints

# One for each digit key.
MOST_GROUPS = 9
_LEAST_MEAN_SIZE = 3
# On many texts the silhouette favours two groups, which tell a reader nothing. So the least number of groups grows
# with the texts: one for every _TEXTS_FOR_A_GROUP, up to _MOST_REQUIRED.
_TEXTS_FOR_A_GROUP, _MOST_REQUIRED = 15, 6


def without_topics(vectors: Floats, topics: Floats) -> Floats:
    """Each row less its part along its topic's row, at length 1 again. A topic's row has length 1, or is all 0.

    A note's embedding lies near that of its question, so notes would otherwise group by subject, not by mistake.
    """
    rest = vectors - (vectors * topics).sum(axis=1, keepdims=True) * topics
    lengths = np.linalg.norm(rest, axis=1, keepdims=True)
    return np.asarray(np.divide(rest, lengths, out=vectors.copy(), where=lengths > 1e-3))


def group(vectors: Floats, count: int | None = None, seed: int = 0) -> Ints:
    """Each row's group by k-means, the largest first. The rows have length 1.

    Unless `count` is given, it is the one with the highest mean silhouette (Rousseeuw 1987) by cosine distance.
    """
    distinct = len(np.unique(vectors.round(5), axis=0))
    most = max(2, min(MOST_GROUPS, len(vectors) // _LEAST_MEAN_SIZE))
    most = min(most, distinct, len(vectors) - 1)
    least = max(2, min(most, _MOST_REQUIRED, len(vectors) // _TEXTS_FOR_A_GROUP))
    counts = [min(count, distinct)] if count else range(least, most + 1)
    found = [KMeans(k, n_init=10, random_state=seed).fit_predict(vectors) for k in counts]
    if len(found) > 1:
        found.sort(key=lambda labels: -silhouette_score(vectors, labels, metric="cosine"))
    labels = found[0] if found else np.zeros(len(vectors), dtype=np.int64)
    return np.asarray(np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels], dtype=np.int64)
