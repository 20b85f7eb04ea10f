"""Sort vectors into groups, and choose how many."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

from juryroom.stats.arrays import Floats, Ints

# One for each digit key.
MOST_GROUPS = 9
_LEAST_MEAN_SIZE = 3


def group(vectors: Floats, count: int | None = None, seed: int = 0) -> Ints:
    """Each row's group by k-means, the largest first. The rows have length 1.

    Unless `count` is given, it is the one with the highest mean silhouette (Rousseeuw 1987) by cosine distance.
    """
    distinct = len(np.unique(vectors.round(5), axis=0))
    most = max(2, min(MOST_GROUPS, len(vectors) // _LEAST_MEAN_SIZE))
    counts = [min(count, distinct)] if count else range(2, min(most, distinct, len(vectors) - 1) + 1)
    found = [KMeans(k, n_init=10, random_state=seed).fit_predict(vectors) for k in counts]
    if len(found) > 1:
        found.sort(key=lambda labels: -silhouette_score(vectors, labels, metric="cosine"))
    labels = found[0] if found else np.zeros(len(vectors), dtype=np.int64)
    return np.asarray(np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels], dtype=np.int64)
