"""The n-grams of some texts, and a search for them.

An n-gram is found where a row of whole words spells its letters, however they are spaced. The search looks at only
every eighth letter: a filter holds a window from each of an n-gram's first eight letters, so one of them is met. What
passes the filter is looked up by hash, and what is found is compared letter by letter.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from juryroom.features.contamination.letters import WORD, Letters, Places, overlapping

Hashes = NDArray[np.uint64]

# Wording that this many different questions share is the set's boilerplate, and identifies none of them.
SHARED = 3

# The letters in a window, and the step between windows. An n-gram takes the first pair that fits in it.
_WINDOWS = ((32, 8), (16, 8), (8, 4))
FEWEST_LETTERS = sum(_WINDOWS[-1]) - 1

# How many numbers are worked on at once: few enough for memory, or for the processor's cache.
_BATCH, _CACHED = 2**16, 2**15
_ODD = np.array([0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 0xD6E8FEB86659FD93], np.uint64)
_MASK_BITS, _SIEVE_BITS = 12, 18
_MASKS = np.bitwise_or.reduce(1 << np.random.default_rng(0).integers(0, 64, (5, 2**_MASK_BITS), np.uint64))
# N-grams are hashed and compared in rows of this many letters. Entry n of `_FIRST` keeps a row's first n.
_ROW = 64
_FIRST = (np.tri(_ROW + 1, _ROW, -1, np.uint8) * np.uint8(255)).view(np.uint64)
_BY_COLUMN = np.random.default_rng(1).integers(0, 2**64, _ROW // 8, np.uint64) | np.uint64(1)


class Hits(NamedTuple):
    """The letters from each of `starts` to its end spell one of `grams`."""

    starts: Places
    ends: Places
    grams: Places

    def only(self, chosen: NDArray[np.bool_ | np.intp]) -> "Hits":
        return Hits(*(column[chosen] for column in self))


class Index:
    """The n-grams that belong to each text, in order. `uses` counts the different questions that have the text.

    A text with no n-gram of its own, being short or made of shared wording, has one: the `whole` of it. If even that is
    `shared`, finding it points to no one question. A text of fewer than `FEWEST_LETTERS` has none.
    """

    def __init__(self, texts: Sequence[str], uses: Sequence[int], words: int) -> None:
        encoded = [text.encode(errors="replace") + b" " for text in texts]
        letters = Letters(b"".join(encoded))
        bounds = letters.places.searchsorted(np.cumsum([0, *map(len, encoded)]))
        tokens = np.concatenate([at[letters.at_edge(at)] for at in _counting(letters.count)])
        weights = np.append(0, np.cumsum(letters.weights(tokens), dtype=np.intp))
        self._stream = letters.stream
        del letters, encoded
        self.words: NDArray[np.float64] = np.diff(weights[tokens.searchsorted(bounds)]) / WORD

        owners = bounds.searchsorted(tokens, "right") - 1
        ends = np.append(tokens, [bounds[-1], bounds[-1] + 1])[weights.searchsorted(weights[:-1] + words * WORD)]
        fits = (ends <= bounds[owners + 1]) & (ends - tokens >= FEWEST_LETTERS)
        starts, ends, owners = tokens[fits], ends[fits], owners[fits]
        hashes = _hashes(self._stream, starts, ends)
        first, shared = _sharing(hashes, owners, np.array(uses))
        own = first & ~shared

        self.whole = np.bincount(owners[own], minlength=len(texts)) == 0
        wholes = np.flatnonzero(self.whole & (np.diff(bounds) >= FEWEST_LETTERS))
        whole_hashes = _hashes(self._stream, bounds[wholes], bounds[wholes + 1])
        self.shared = np.zeros(len(texts), bool)
        self.shared[wholes] = _sharing(whole_hashes, wholes, np.array(uses))[1]

        self.owners = np.append(owners[own], wholes)
        self._starts, self._ends = np.append(starts[own], bounds[wholes]), np.append(ends[own], bounds[wholes + 1])
        self._by_hash = _Table(np.append(hashes[own], whole_hashes), np.arange(len(self.owners)))
        lengths = self._ends - self._starts
        self.longest = int(lengths.max(initial=0))
        self._filters = []
        left = np.ones(len(lengths), bool)
        for width, step in _WINDOWS:
            if (chosen := left & (lengths >= width + step - 1)).any():
                self._filters.append(_Filter(self._stream, self._starts[chosen], lengths[chosen], width, step))
            left &= ~chosen

    def counts(self, chosen: NDArray[np.bool_] | slice = slice(None)) -> Places:
        """How many of these n-grams each text has."""
        return np.bincount(self.owners[chosen], minlength=len(self.words))

    def search(self, letters: Letters) -> Hits:
        found = [Hits(*np.empty((3, 0), np.intp))]
        for starts, ends in (spans for one in self._filters for spans in one.candidates(letters)):
            for which, grams in self._by_hash.find(_hashes(letters.stream, starts, ends)):
                found.append(self._confirmed(letters, Hits(starts[which], ends[which], grams)))
        return Hits(*map(np.concatenate, zip(*found, strict=True)))

    def _confirmed(self, letters: Letters, hits: Hits) -> Hits:
        ours, lengths = self._starts[hits.grams], hits.ends - hits.starts
        same = lengths == self._ends[hits.grams] - ours
        for which, offset, kept in _stretches(lengths * same):
            theirs = _rows(letters.stream, hits.starts[which] + offset, _ROW)
            differing = (theirs ^ _rows(self._stream, ours[which] + offset, _ROW)) & kept != 0
            same[which[differing.view(np.uint64)[:, 0] != 0]] = False
        return hits.only(same)


class _Table:
    """Values by key, several to a key. A key's first bits say where to look."""

    def __init__(self, keys: Hashes, values: Places) -> None:
        order, size = np.argsort(keys), max(len(keys).bit_length(), 1)
        self._keys, self._values, self._shift = keys[order], values[order].astype(np.int32), np.uint64(64 - size)
        slots = np.arange(2**size + 1, dtype=np.uint64)
        self._firsts = (self._keys >> self._shift).searchsorted(slots).astype(np.int32)

    def find(self, wanted: Hashes) -> Iterator[tuple[Places, Places]]:
        """Places in `wanted`, each with one of its key's values."""
        slots = (wanted >> self._shift).view(np.int64)
        firsts = self._firsts.take(slots)
        for which, nth in _spread(self._firsts.take(slots + 1) - firsts):
            rows = firsts.take(which) + nth
            equal = np.flatnonzero(self._keys.take(rows) == wanted.take(which))
            yield which.take(equal), self._values.take(rows.take(equal)).astype(np.intp)


class _Filter:
    """A Bloom filter whose bits for one window lie in one number, and the lengths that go with each first window.

    One with few windows has a cheaper sieve before it, of a byte for each.
    """

    def __init__(self, stream: NDArray[np.uint8], starts: Places, lengths: Places, width: int, step: int) -> None:
        self._width, self._step = width, step
        held = np.zeros(len(stream), bool)
        for offset in range(step):
            held[starts + offset] = True
        size = max(12, int(np.count_nonzero(held)).bit_length() - 3)
        self._shift, self._bits = np.uint64(64 - size - _MASK_BITS), np.zeros(2**size, np.uint64)
        self._sieve = np.zeros(2**_SIEVE_BITS, bool) if size < _SIEVE_BITS - 5 else None
        for at in _counting(len(held)):
            np.bitwise_or.at(self._bits, *self._slots(keys := self._keys(stream, at[held[at]])))
            if self._sieve is not None:
                self._sieve[keys >> np.uint64(64 - _SIEVE_BITS)] = True
        keys = self._keys(stream, starts)
        distinct = np.unique(_mixed(keys) + lengths.astype(np.uint64), return_index=True)[1]
        self._lengths = _Table(keys[distinct], lengths[distinct])

    def candidates(self, letters: Letters) -> Iterator[tuple[Places, Places]]:
        """The starts and ends of rows of whole words that open like an n-gram and are as long."""
        size = _CACHED * self._step
        passed = np.concatenate([self._passing(letters, at, at + size) for at in range(0, letters.count + 1, size)])
        for first in range(0, len(passed), _BATCH // self._step):
            starts = (passed[first : first + _BATCH // self._step, None] - np.arange(self._step)).ravel()
            starts = starts.compress(starts >= 0)
            starts = starts.compress(letters.at_edge(starts))
            for which, lengths in self._lengths.find(self._keys(letters.stream, starts)):
                ends = starts[which] + lengths
                fits = np.flatnonzero(ends <= letters.count)
                fits = fits[letters.at_edge(ends[fits])]
                if len(fits):
                    yield starts[which[fits]], ends[fits]

    def _passing(self, letters: Letters, start: int, end: int) -> Places:
        keys = self._keys(letters.stream, slice(start, min(end, letters.count), self._step))
        if self._sieve is None:
            return start + self._held(keys) * self._step
        sifted = np.flatnonzero(self._sieve.take((keys >> np.uint64(64 - _SIEVE_BITS)).view(np.int64), mode="wrap"))
        return start + sifted[self._held(keys.take(sifted))] * self._step

    def _held(self, keys: Hashes) -> Places:
        slots, bits = self._slots(keys)
        return np.flatnonzero(self._bits.take(slots, mode="wrap") & bits == bits)

    def _keys(self, stream: NDArray[np.uint8], at: Places | slice) -> Hashes:
        if not isinstance(at, slice):
            return _rows(stream, at, self._width) @ _ODD[: self._width // 8]
        eights = overlapping(stream, 8)
        keys: Hashes = eights[at] * _ODD[0]
        for part in range(1, self._width // 8):
            keys += eights[8 * part :][at] * _ODD[part]
        return keys

    def _slots(self, keys: Hashes) -> tuple[NDArray[np.int64], Hashes]:
        top = (keys >> self._shift).view(np.int64)
        return top >> _MASK_BITS, _MASKS.take(top & len(_MASKS) - 1, mode="wrap")


def _sharing(hashes: Hashes, owners: Places, uses: Places) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Whether each n-gram is the first of its kind in its text, and whether enough questions have it to be shared."""
    order = np.argsort(hashes, kind="stable")
    hashes, owners = hashes[order], owners[order]
    new = np.ones(len(order), bool)
    new[1:] = hashes[1:] != hashes[:-1]
    kinds, first, shared = np.cumsum(new) - 1, np.empty_like(new), np.empty_like(new)
    new[1:] |= owners[1:] != owners[:-1]
    first[order], shared[order] = new, np.bincount(kinds, uses[owners] * new)[kinds] >= SHARED
    return first, shared


def _hashes(stream: NDArray[np.uint8], starts: Places, ends: Places) -> Hashes:
    hashes = np.zeros(len(starts), np.uint64)
    for which, offset, kept in _stretches(ends - starts):
        parts = _rows(stream, starts[which] + offset, _ROW) & kept
        parts *= _ODD[1]
        parts ^= parts >> np.uint64(32)
        hashes[which] = _mixed(hashes[which] + parts @ _BY_COLUMN)
    return hashes


def _mixed(numbers: Hashes) -> Hashes:
    mixed: Hashes = (numbers ^ numbers >> 32) * _ODD[3]
    return mixed


def _rows(stream: NDArray[np.uint8], starts: Places, width: int) -> Hashes:
    """The `width` letters from each start, eight in a number."""
    return np.ndarray(len(stream) - width + 1, f"V{width}", stream, strides=(1,))[starts, None].view(np.uint64)


def _stretches(lengths: Places) -> Iterator[tuple[Places, int, Hashes]]:
    """Which of these lengths go beyond each offset, and the mask of what they have in the row from there."""
    for first in range(0, len(lengths), _CACHED // 8):
        which, offset = np.arange(first, min(first + _CACHED // 8, len(lengths))), 0
        while len(which := which[lengths[which] > offset]):
            yield which, offset, _FIRST.take(lengths[which] - offset, axis=0, mode="clip")
            offset += _ROW


def _spread(counts: Places) -> Iterator[tuple[Places, Places]]:
    """Each pair (i, j) with j below `counts[i]`, in batches that keep memory small."""
    totals = np.append(0, np.cumsum(counts))
    first = 0
    while totals[first] < totals[-1]:
        last = max(first + 1, int(totals.searchsorted(totals[first] + _BATCH, "right")) - 1)
        which = np.repeat(np.arange(first, last), counts[first:last])
        yield which, np.arange(totals[first], totals[last]) - totals[which]
        first = last


def _counting(count: int) -> Iterator[Places]:
    return (np.arange(first, min(first + _BATCH, count)) for first in range(0, max(count, 1), _BATCH))
