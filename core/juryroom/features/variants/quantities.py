"""The numbers and units in a wording, by value, however they are spelt."""

import re
from dataclasses import dataclass
from decimal import Decimal

from juryroom.features.variants import english
from juryroom.features.variants.english import CARDINALS, MULTIPLES, ORDINALS, PARTS, SCALES, SHORT_UNITS, UNITS
from juryroom.features.variants.words import Wording

_PLAIN = re.compile(r"(-?(?:\d{1,3}(?:,\d{3}){1,9}|\d{0,30})(?:\.\d{1,30})?)(?:/([1-9]\d{0,9}))?(?:st|nd|rd|th)?")
_NUMBER_WORDS = frozenset({*CARDINALS, *ORDINALS, *SCALES, *MULTIPLES, *PARTS})
_UNIT_WORDS = frozenset({*UNITS, *SHORT_UNITS})
_CURRENCIES = frozenset("$€£¥")


@dataclass(frozen=True)
class Number:
    """It takes up words `start` to `end`. A date, a time or the like has its own spelling as its value."""

    value: Decimal | str
    written: str
    start: int
    end: int


@dataclass(frozen=True)
class Units:
    """`measures` maps the units that clearly measure something to their spelling; `named` are all that occur."""

    measures: dict[str, str]
    named: set[str]
    of_number: dict[Decimal | str, set[str]]


def numbers(wording: Wording, *, spelt: bool) -> list[Number]:
    """With `spelt`, those in English words too."""
    starts = {w for w in wording.vocabulary if not w[0].isalpha() and (w[0].isdecimal() or w[-1].isdecimal())}
    starts |= wording.vocabulary & _NUMBER_WORDS if spelt else set()
    words, end = [*wording.words, "", "", ""], 0
    found: list[Number] = []
    for start in [place for place, word in enumerate(words) if word in starts]:
        if start < end:
            continue
        value, end = _number(words, start)
        before = words[start - 1]
        minus = before == "negative" or (before == "minus" and not (found and found[-1].end == start - 1))
        if minus and isinstance(value, Decimal):
            value, start = value.copy_negate(), start - 1
        if value is not None:
            found.append(Number(value, " ".join(wording.tokens[start:end]), start, end))
    return found


def _number(words: list[str], start: int) -> tuple[Decimal | str | None, int]:
    word, end = words[start], start + 1
    if word in MULTIPLES:
        return Decimal(MULTIPLES[word]), end
    if word == "half" and words[end + (words[end] == "a")] in SCALES:
        end += words[end] == "a"
        return Decimal(SCALES[words[end]]) / 2, end + 1
    if word == "half" or (word in PARTS and words[start - 1] == "a" and words[end] in ("of", "as")):
        return Decimal(1) / PARTS[word], end
    if word in ORDINALS:
        is_unit = word == "second" and (words[start - 1] in ("per", "/", "each", "every") or words[start - 1].isdigit())
        return None if is_unit else Decimal(ORDINALS[word]), end
    if word in PARTS:
        return None, end
    if word in _NUMBER_WORDS:
        return _spelt(words, start)
    plain = _PLAIN.fullmatch(word.replace("–", "-"))
    if not plain:
        return word, end
    value = Decimal(plain[1].replace(",", ""))
    if plain[2]:
        value /= int(plain[2])
    if words[end] in SCALES:
        value, end = value * SCALES[words[end]], end + 1
    if words[end : end + 3] == ["and", "a", "half"] or words[end] == "1/2":
        return value + Decimal("0.5"), end + (1 if words[end] == "1/2" else 3)
    return value, end


def _spelt(words: list[str], start: int) -> tuple[Decimal, int]:
    """`room` is what the next word must stay under to belong to this number: five fits after twenty, not six."""
    total, group, room, end = 0, 0, 100, start
    while end < start + 20:
        word = words[end]
        if word in SCALES:
            group, room = (group or 1) * SCALES[word], 100 if word != "dozen" else 0
            if SCALES[word] > 100:
                total, group = total + group, 0
        elif CARDINALS.get(word, room) < room:
            group, room = group + CARDINALS[word], 10 if CARDINALS[word] >= 20 else 0
        elif room == 10 and ORDINALS.get(word, room) < room:
            return Decimal(total + group + ORDINALS[word]), end + 1
        elif not (word == "and" and room == 100 and words[end + 1] in CARDINALS):
            break
        end += 1
    value = Decimal(total + group)
    if words[end] in PARTS and (not words[end].startswith("quarter") or words[end + 1] in ("of", "as")):
        return value / PARTS[words[end]], end + 1
    if words[end : end + 3] == ["and", "a", "half"]:
        return value + Decimal("0.5"), end + 3
    return value, end


def units(wording: Wording, found: list[Number]) -> Units:
    result, words = Units({}, set(), {}), wording.words
    ending, starting = {number.end: number for number in found}, {number.start: number for number in found}
    for place in [place for place, word in enumerate(words) if word in _UNIT_WORDS]:
        word, before = words[place], words[place - 1] if place else ""
        number = (starting.get(place + 1) if word in _CURRENCIES else None) or ending.get(place)
        if word not in UNITS and not (number or before in ("/", "°", "degrees")):
            continue
        # Neither "the 1960s" nor "a second try" measures time.
        if (word == "s" and number and re.fullmatch(r"\d{3}0", number.written)) or place in starting:
            continue
        unit = UNITS.get(word) or SHORT_UNITS[word]
        result.named.add(unit)
        if number or before in english.BEFORE_UNIT or word in english.ALWAYS_UNITS:
            result.measures.setdefault(unit, wording.tokens[place])
        if number:
            result.of_number.setdefault(number.value, set()).add(unit)
    return result
