"""Text reduced to its letters and digits, without case or accents, and where each of them came from.

Each character is replaced within its own bytes, so NumPy does it all, and a letter's place is that in the original.
"""

import sys
import unicodedata
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

Places = NDArray[np.intp]

# A word weighs this much. Where words are not spaced, each character is a token, and weighs a part of that.
WORD = 4

# What a byte that is no letter becomes: a gap between words, or filler that does not part them.
_GAP, _FILLER = 0, 1
_PADDING = 72
# Few enough bytes to stay in the processor's cache through several steps.
_CACHED = 2**17
_UNKNOWN = 0xFFFFFFFF
_NO_CHARACTER = 2**21

# By a character's first two bytes: Chinese and Japanese; then Thai, Lao, Burmese and Khmer.
_UNSPACED = np.zeros(2**16, np.uint8)
_UNSPACED[0xE380:0xEA00] = 2
_UNSPACED[0xE0B8:0xE0BC] = _UNSPACED[0xE180:0xE183] = _UNSPACED[0xE19E] = 1

_HEX = np.array([int(chr(byte), 16) if chr(byte) in "0123456789abcdefABCDEF" else 2**16 for byte in range(256)])
_BLANK_ESCAPE = np.isin(np.arange(256), list(b"nrtbf"))


class Letters:
    """`stream` holds `count` bytes of UTF-8, then zeros. Give `escaped` for JSON, whose escapes are then decoded."""

    def __init__(self, data: bytes, escaped: bool = False) -> None:
        raw = np.frombuffer(data + bytes(_PADDING), np.uint8)
        folded, kept = np.empty_like(raw), np.empty(len(raw), bool)
        for start in range(0, len(raw), _CACHED):
            part = slice(start, start + _CACHED)
            _fold_ascii(raw[part], folded[part], kept[part])
        if wide := not data.isascii():
            _fold_wide(raw, folded)
        if escapes := escaped and b"\\" in data:
            _fold_escapes(raw, folded)
        if wide or escapes:
            np.greater(folded, _FILLER, out=kept)
        # A place for the letter past the last.
        kept[-1] = True
        self._folded, self.places = folded, np.flatnonzero(kept)
        self.count = len(self.places) - 1
        self.stream = np.empty(self.count + _PADDING, np.uint8)
        self.stream[self.count :] = 0
        np.take(folded, self.places, out=self.stream[: self.count + 1], mode="wrap")
        self._any_unspaced = (wide or escapes) and self.stream.max() >= 0xE0

    def at_edge(self, letters: Places) -> NDArray[np.bool_]:
        """Whether a word ends just before each of these letters. The first and the one past the last count."""
        here = self.places.take(letters)
        before = self._folded.take(here - 1)
        edge: NDArray[np.bool_] = before == _GAP
        if len(unsure := np.flatnonzero(before == _FILLER)):
            # Filler may hide a gap, unless it is a single byte after a letter.
            unsure = unsure[self._folded.take(here[unsure] - 2) <= _FILLER]
        if len(unsure):
            here, last = here[unsure], self.places.take(letters[unsure] - 1)
            edge[unsure] = here - last - 1 != self._fillers.searchsorted(here) - self._fillers.searchsorted(last)
        if self._any_unspaced:
            near = np.flatnonzero(np.maximum(self.stream.take(letters), self.stream.take(letters - 3)) >= 0xE0)
            edge[near] |= self._unspaced(letters[near]) | self._unspaced(letters[near] - 3) > 0
        return edge

    def weights(self, starts: Places) -> NDArray[np.uint8]:
        """Of the tokens that start at these letters."""
        parts = self._unspaced(starts)
        return np.where(parts, parts, WORD)

    def end_of(self, letter: int) -> int:
        """The place just past a letter and its accents."""
        place = int(self.places[letter]) + 1
        while self._folded[place] == _FILLER:
            place += 1
        return place

    @cached_property
    def _fillers(self) -> Places:
        return np.flatnonzero(self._folded == _FILLER)

    def _unspaced(self, letters: Places) -> NDArray[np.uint8]:
        parts: NDArray[np.uint8] = _UNSPACED[self.stream[letters].astype(np.uint16) << 8 | self.stream[letters + 1]]
        return parts


def overlapping(data: NDArray[np.uint8], size: int) -> NDArray[np.unsignedinteger]:
    """A view in which entry i is the number made of `size` bytes from byte i."""
    return np.ndarray(len(data) - size + 1, f"<u{size}", data, strides=(1,))


def _fold_ascii(raw: NDArray[np.uint8], folded: NDArray[np.uint8], kept: NDArray[np.bool_]) -> None:
    np.bitwise_or(raw, 32, out=folded)
    np.less(folded - 97, 26, out=kept)
    kept |= raw - 48 < 10
    folded *= kept.view(np.uint8)


def _fold_wide(raw: NDArray[np.uint8], folded: NDArray[np.uint8]) -> None:
    leads = np.flatnonzero(raw >= 0xC0)
    four = overlapping(raw, 4)[leads]
    lead = four & 255
    more = (lead >= 0xE0).astype(np.uint32) + (lead >= 0xF0) + 1
    slots = np.uint32(_UNKNOWN) >> (24 - 8 * more)
    whole = (four ^ 0x80808000) & 0xC0C0C000 & slots == 0
    bits = (lead & (63 >> more)) << 18 | (four & 0x3F00) << 4 | (four & 0x3F0000) >> 10 | four >> 24 & 63
    codes = bits >> (18 - 6 * more)
    if not whole.all():
        codes, slots = np.where(whole, codes, _NO_CHARACTER), np.where(whole, slots, 255)
    # These writes overlap. They are made in order, so each character has the last word on its own bytes.
    target = overlapping(folded, 4)
    target[leads] = target[leads] & ~slots | _replacements(codes) & slots


def _fold_escapes(raw: NDArray[np.uint8], folded: NDArray[np.uint8]) -> None:
    slashes = np.flatnonzero(raw == ord("\\"))
    # In a row of backslashes, every other one is itself escaped.
    row_starts = np.maximum.accumulate(np.where(np.diff(slashes, prepend=-2) > 1, slashes, 0))
    slashes = slashes[(slashes - row_starts) & 1 == 0]
    after = raw[slashes + 1]
    folded[slashes[_BLANK_ESCAPE[after]] + 1] = _GAP
    starts = slashes[after == ord("u")]
    codes = np.zeros(len(starts), np.intp)
    for digit in range(2, 6):
        codes = codes << 4 | _HEX[raw[starts + digit]]
    starts, codes = starts[codes < 2**16], codes[codes < 2**16]
    pairs = np.flatnonzero((codes[:-1] >> 10 == 0x36) & (codes[1:] >> 10 == 0x37) & (np.diff(starts) == 6))
    codes[pairs] = 2**16 + ((codes[pairs] & 1023) << 10 | codes[pairs + 1] & 1023)
    codes[pairs + 1] = ord("\N{WORD JOINER}")
    target = overlapping(folded, 4)
    target[starts + 2] = 0x01010101 * _FILLER
    target[starts] = _replacements(codes)


@cache
def _table() -> NDArray[np.uint32]:
    return np.full(_NO_CHARACTER + 1, _UNKNOWN, np.uint32)


def _replacements(codes: NDArray[np.integer]) -> NDArray[np.uint32]:
    """Four bytes for each character, worked out when it is first met."""
    table = _table()
    if (unknown := (found := table.take(codes)) == _UNKNOWN).any():
        for code in np.unique(codes[unknown]).tolist():
            table[code] = int.from_bytes(_replacement(code).ljust(4, bytes([_FILLER])), "little")
        return table.take(codes)
    return found


def _replacement(code: int) -> bytes:
    """What is no character, such as the part of one at a block's edge, is a gap."""
    if code > sys.maxunicode:
        return bytes([_GAP])
    character = chr(code)
    if unicodedata.category(character) in ("Mn", "Me", "Cf") and character != "\N{ZERO WIDTH SPACE}":
        return b""
    if not _is_letter(character):
        return bytes([_GAP] * 4)
    room = len(character.encode())
    plain = unicodedata.normalize("NFKD", character).upper().casefold()
    forms = ("".join(filter(_is_letter, plain)).encode(), character.lower().encode(), character.encode())
    return next((form for form in forms if len(form) <= room), bytes([_GAP]))


def _is_letter(character: str) -> bool:
    category = unicodedata.category(character)
    return (category[0] in "LN" or category == "Mc") and character != "\N{MODIFIER LETTER APOSTROPHE}"
