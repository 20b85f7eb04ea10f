"""Which questions' options can be reordered, and the orders in which to show them.

An order is the options' original letters as shown: `BCDA` shows the second option first.
"""

import random
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from math import factorial
from string import ascii_uppercase

from juryroom.defaults import OTHER_ORDERS
from juryroom.domain.records import Question
from juryroom.domain.scales import fold
from juryroom.models.reader.references import references

_ABOUT_OTHERS = re.compile(
    r"\b(all|none|both|neither|any|either|each|some|one|two|three) (of )?(the |these )?"
    r"((options|choices|answers|statements) )?(above|below|these|them|those|listed|others|preceding|foregoing)\b"
    r"|\b(all|none|both|neither) (of )?(the )?(\w+ )?(options|choices|answers)\b"
    r"|^(all|none|both|neither)( are (correct|true|false|right|wrong))?$|^other$"
    r"|^((both|neither|either|only|options?|answers?|choices?) )*\(?[a-h]\)?"
    r"((,|,? and|,? n?or| ?&| but not) \(?[a-h]\)?)*( only| are (both )?(correct|true))?$"
)
_NUMBER = re.compile(r"(?:(?<!\w)-)?\d+(?:,\d{3})*(?:\.\d+)?(?:/0*[1-9]\d*)?")
_SCALES = [
    scale.split(",")
    for scale in (
        "zero,one,two,three,four,five,six,seven,eight,nine,ten,eleven,twelve",
        "first,second,third,fourth,fifth,sixth,seventh,eighth,ninth,tenth",
        "i,ii,iii,iv,v,vi,vii,viii,ix,x",
        "monday,tuesday,wednesday,thursday,friday,saturday,sunday",
        "january,february,march,april,may,june,july,august,september,october,november,december",
        "spring,summer,autumn,fall,winter",
        "never,rarely,seldom,sometimes,often,usually,always",
        "very low,low,medium,moderate,high,very high",
        "strongly disagree,disagree,neutral,agree,strongly agree",
        "negative,neutral,positive",
        "yes,no,maybe",
        "true,false",
        "true; true,true; false,false; true,false; false",
    )
]


def obstacles(questions: Sequence[Question]) -> dict[str, str]:
    """For each question whose options cannot be reordered, by its key, the reason."""
    found = {question.key: why for question in questions if (why := _obstacle(question))}
    # One in six questions with three options is alphabetical by chance, so this counts only if most of the set is.
    rest = [question for question in questions if question.key not in found and len(question.choices) > 2]
    ordered = [question.key for question in rest if list(question.choices) == sorted(question.choices, key=fold)]
    return found | (dict.fromkeys(ordered, "options in alphabetical order") if 2 * len(ordered) > len(rest) else {})


def key_of(question: Question) -> str | None:
    """The letter of the right option, if there is exactly one."""
    right = references(question)
    spell = str if set(right) <= set(question.choices) else fold
    letters = [ascii_uppercase[at] for at, text in enumerate(question.choices) if spell(text) in map(spell, right)]
    return letters[0] if len(letters) == 1 else None


def rotations(options: int) -> list[str]:
    """Every rotation of this many options, the original order first."""
    letters = ascii_uppercase[:options]
    return [letters[shift:] + letters[:shift] for shift in range(options)]


def orders(question: Question, key: str, others: int) -> list[str]:
    """The rotations, and for each of them further orders with the key in the same slot, while `others` allows.

    Every slot gets as many, so that a liking for one position weighs alike on all questions. They are seeded by the
    question, and a larger `others` only adds to them.
    """
    count, found = len(question.choices), []
    each = min(max((others + 1) // count, 1), factorial(count - 1))
    for rotation in rotations(count):
        rng, slot, own = random.Random(f"{question.key} {rotation}"), rotation.index(key), [rotation]
        while len(own) < each:
            rest = rng.sample(rotation.replace(key, ""), count - 1)
            if (order := "".join([*rest[:slot], key, *rest[slot:]])) not in own:
                own.append(order)
        found += own
    return found


def arranged(question: Question, order: str) -> Question:
    return replace(question, choices=tuple(question.choices[ascii_uppercase.index(letter)] for letter in order))


def _obstacle(question: Question) -> str | None:
    if not question.text:
        return "having no text"
    if question.turns:
        return "having further turns"
    if len(question.choices) < 2:
        return "no options"
    if len(question.choices) > OTHER_ORDERS + 1:
        return f"more than {OTHER_ORDERS + 1} options"
    if len(set(question.choices)) < len(question.choices):
        return "two equal options"
    plain = [fold(choice).replace("−", "-") for choice in question.choices]
    if any(map(_ABOUT_OTHERS.search, plain)):
        return "an option that refers to others"
    return "options in a natural order" if _natural(plain) else None


def _natural(options: Sequence[str]) -> bool:
    """Whether the options run up or down by their first numbers, or along a familiar scale."""
    if all(numbers := [_NUMBER.search(option) for option in options]):
        parts = (found[0].replace(",", "").partition("/") for found in numbers if found)
        return _monotone([float(above) / float(below or 1) for above, _, below in parts])
    words = [option.replace(",", ";") for option in options]
    return any(set(words) <= set(scale) and _monotone([scale.index(word) for word in words]) for scale in _SCALES)


def _monotone(values: Sequence[float]) -> bool:
    steps = {(after > before) - (after < before) for before, after in pairwise(values)}
    return len(steps - {0}) == 1
