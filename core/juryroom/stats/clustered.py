"""Means over questions, compared where the questions come in clusters, such as the turns of a conversation."""

from dataclasses import replace

import numpy as np
import pandas as pd

from juryroom.stats.arrays import Floats, Ints
from juryroom.stats.comparison import Comparison, compare


def totals(values: Floats, questions: Ints, clusters: Ints) -> Floats:
    """From a value for each item, one for each cluster, such that their mean is the mean over questions."""
    question, cluster = pd.factorize(questions)[0], pd.factorize(clusters)[0]
    sizes = np.bincount(question)
    return np.asarray(np.bincount(cluster, values / sizes[question]) * ((cluster.max() + 1) / len(sizes)))


def compare_means(a: Floats, b: Floats, questions: Ints, clusters: Ints) -> Comparison:
    """As `compare`, with a test and an interval over whole clusters. Each question still counts once in the value."""
    plain, known = compare(a, b, questions=questions), ~np.isnan(a + b)
    if plain.value is None or len(pd.unique(clusters[known])) in (1, plain.questions):
        return plain
    gaps = totals(np.where(np.isclose(a, b, rtol=1e-14, atol=0), 0, a - b)[known], questions[known], clusters[known])
    found = compare(gaps, np.zeros(len(gaps)))
    return replace(found, n=plain.n, questions=plain.questions, a_better=plain.a_better, b_better=plain.b_better)
