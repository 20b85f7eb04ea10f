"""How well the proposed groups match FaithBench's labels, against TF-IDF with k-means and against chance.

    python benchmarks/failure_groups.py ../shared/data/faithbench/samples.jsonl.gz

It takes each distinct note that has exactly one of the four labels. The grouping is the product's own, with the
article as the question. It was chosen on every third article, and those are left out here. Intervals resample the
source articles and keep the groups as they are. The second table draws as many notes as one person might write.
"""

import gzip
import json
import sys

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

from juryroom.models.embedded import sentences
from juryroom.stats.grouping import group, without_topics

LABELS = {"Benign", "Questionable", "Unwanted.Intrinsic", "Unwanted.Extrinsic"}
RESAMPLES, DRAWS, DRAWN = 300, 60, 40
OURS, TOLD, PEER, CHANCE = "Juryroom", "Juryroom, told 4", "TF-IDF and k-means, told 4", "Chance"


def read(path):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        rows = [
            (sample["source"], mark["note"].strip(), *own)
            for sample in map(json.loads, lines)
            for mark in sample["annotations"]
            if (mark["note"] or "").strip() and len(own := LABELS.intersection(mark["label"])) == 1
        ]
    notes = pd.DataFrame(rows, columns=["source", "note", "label"]).drop_duplicates("note")
    return notes[pd.factorize(notes.source)[0] % 3 > 0].reset_index(drop=True)


def groupings(texts, vectors, random):
    words, ours = TfidfVectorizer(stop_words="english").fit_transform(texts), group(vectors)
    peer = KMeans(len(LABELS), n_init=10, random_state=0).fit_predict(words)
    return {OURS: ours, TOLD: group(vectors, len(LABELS)), PEER: peer, CHANCE: random.permutation(ours)}


def match(truth, found):
    return np.array([adjusted_rand_score(truth, found), adjusted_mutual_info_score(truth, found)])


def show(name, values, lows, highs):
    cells = (f"{value:z.3f} ({low:z.3f} to {high:z.3f})" for value, low, high in zip(values, lows, highs, strict=True))
    print(f"| {name} | {' | '.join(cells)} |")


def with_gap(figures):
    return figures | {"Juryroom less TF-IDF": figures[OURS] - figures[PEER]}


def main(path):
    notes, random = read(path), np.random.default_rng(0)
    truth, vectors = (
        pd.factorize(notes.label)[0],
        without_topics(*(sentences.embed(notes[name].tolist()) for name in ("note", "source"))),
    )
    found, sources = groupings(notes.note, vectors, random), list(notes.groupby("source").indices.values())
    print(f"{len(notes):,} notes on {len(sources)} articles; Juryroom chose {found[OURS].max() + 1} groups.")
    print("| All the notes | Adjusted Rand index | Adjusted mutual information |")
    picks = random.integers(len(sources), size=(RESAMPLES, len(sources)))
    resamples = [np.concatenate([sources[one] for one in pick]) for pick in picks]
    values = with_gap({name: match(truth, own) for name, own in found.items()})
    spread = with_gap(
        {name: np.array([match(truth[rows], own[rows]) for rows in resamples]) for name, own in found.items()}
    )
    for name, value in values.items():
        show(name, value, *np.percentile(spread[name], [2.5, 97.5], axis=0))

    print(f"| Mean of {DRAWS} draws of {DRAWN} notes | Adjusted Rand index | Adjusted mutual information |")
    draws = [random.choice(len(notes), DRAWN, replace=False) for _ in range(DRAWS)]
    each = [(rows, groupings(notes.note[rows], vectors[rows], random)) for rows in draws]
    for name, own in with_gap(
        {name: np.array([match(truth[rows], one[name]) for rows, one in each]) for name in found}
    ).items():
        mean, margin = own.mean(axis=0), 2 * own.std(axis=0, ddof=1) / np.sqrt(DRAWS)
        show(name, mean, mean - margin, mean + margin)


if __name__ == "__main__":
    main(sys.argv[1])
