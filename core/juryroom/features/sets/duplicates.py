"""Questions that say nearly the same. Counted as two, they make a score look surer than it is.

Similarity is the Jaccard index of two questions' runs of four characters, ignoring case and punctuation.
MinHash (Broder 1997) picks the pairs to measure, so the time grows with the set and not with its square.
"""

import re
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from juryroom.domain.records import Question
from juryroom.domain.scales import fold
from juryroom.errors import counted, listed
from juryroom.features.sets.turns import message_text

LEAST_SIMILARITY = 0.75

_SHINGLE = 4
# A pair at the least similarity shares a band with probability 1 - (1 - 0.75**3)**16, over 0.999.
_BANDS, _HASHES_IN_A_BAND = 16, 3
_MEASURED = 3
_AT_ONCE = 500


def find(questions: Sequence[Question]) -> list[tuple[Question, Question, float]]:
    """Each question that is like an earlier one, with that one and their similarity. All around them is the same."""
    asked = [question for question in questions if question.text]
    if len(asked) < 2:
        return []
    texts = [_plain(" ".join([question.text, *sorted(question.choices)])).ljust(_SHINGLE) for question in asked]
    signatures = np.concatenate([_signatures(texts[at : at + _AT_ONCE]) for at in range(0, len(texts), _AT_ONCE)])
    _, contexts = np.unique([hash(_surroundings(question)) for question in asked], return_inverse=True)

    # In each band, a question's candidate is the last one before it with the same hashes.
    candidates = np.full((len(asked), _BANDS), -1)
    agreeing = np.zeros(candidates.shape)
    for band, hashes in enumerate(np.split(signatures, _BANDS, axis=1)):
        keys = hashes.sum(axis=1) + contexts.astype(np.uint64)
        order = np.argsort(keys, kind="stable")
        same = (keys[order[1:]] == keys[order[:-1]]) & (contexts[order[1:]] == contexts[order[:-1]])
        later, earlier = order[1:][same], order[:-1][same]
        candidates[later, band] = earlier
        agreeing[later, band] = (signatures[later] == signatures[earlier]).mean(axis=1)

    found = []
    for place in np.flatnonzero(agreeing.max(axis=1) >= 0.5).tolist():
        likeliest = dict.fromkeys(candidates[place, np.argsort(-agreeing[place], kind="stable")].tolist())
        own = _shingles(texts[place])
        others = {other: _shingles(texts[other]) for other in list(likeliest)[:_MEASURED] if other >= 0}
        share, other = max((len(own & runs) / len(own | runs), other) for other, runs in others.items())
        if share >= LEAST_SIMILARITY:
            found.append((asked[place], asked[other], share))
    return found


def warning(questions: Sequence[Question], fresh: Collection[str]) -> list[str]:
    """A note if any of the questions with the ids `fresh` has a near-duplicate."""
    pairs = [f"{new.key} of {old.key}" for new, old, _ in find(questions) if new.key in fresh or old.key in fresh]
    return [f"Found {counted(len(pairs), 'near-duplicate')}: {listed(pairs)}."] if pairs else []


def _surroundings(question: Question) -> tuple[str, ...]:
    """The context and the other turns. "Why?" asks something else in each conversation."""
    return tuple(map(_plain, [question.context, *map(message_text, question.history), *question.turns]))


def _plain(text: str) -> str:
    return " ".join(re.sub(r"""[.,;:!?"“”()]|['’]""", "", fold(text)).split())


def _shingles(text: str) -> set[str]:
    return {text[at : at + _SHINGLE] for at in range(len(text) - _SHINGLE + 1)}


def _signatures(texts: Sequence[str]) -> NDArray[np.uint64]:
    """For each text, the least hash of its runs under each of several hash functions."""
    letters = np.frombuffer("".join(texts).encode("utf-32-le"), dtype=np.uint32).astype(np.uint64)
    odd = np.random.default_rng(0).integers(2**63, size=_SHINGLE + _BANDS * _HASHES_IN_A_BAND, dtype=np.uint64) * 2 + 1
    runs = np.lib.stride_tricks.sliding_window_view(letters, _SHINGLE) @ odd[:_SHINGLE]
    runs ^= runs >> 32
    ends = np.cumsum([len(text) for text in texts])
    # Each text's first and last whole run; what lies between two texts is reduced too, and dropped.
    bounds = np.column_stack([np.r_[0, ends[:-1]], ends - _SHINGLE + 1]).ravel()[:-1]
    return np.column_stack([np.minimum.reduceat(runs * factor, bounds)[::2] for factor in odd[_SHINGLE:]])
