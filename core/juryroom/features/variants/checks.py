"""What may be wrong with a rewording. Each finding is a reason to read it, and none is proof."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, pairwise

from juryroom.domain.records import Question
from juryroom.errors import quoted
from juryroom.features.variants import english, names, quantities, replies
from juryroom.features.variants.quantities import Number
from juryroom.features.variants.words import MARKS, Wording, read
from juryroom.models.reader.references import references

CHECKS = ("numbers", "units", "names", "negation", "entailment", "leak", "copy", "register")

# A polite phrase alone lowers P(the original entails the variant), so that direction has the lower bar.
_LEAST_FORWARD, _LEAST_BACKWARD = 0.1, 0.5
_MOST_FINDINGS = 3
# Negative words that deny nothing: tags, "or not", and politeness.
_HARMLESS_NEGATION = re.compile(
    r" (?:, (?:\w+n't \w+|\w+ \w+ not|no) \?|or not|not only|no (?:worries|rush|idea|clue)|if i'm not mistaken"
    r"|(?:you (?:(?:do|would) not|don't|wouldn't|not)|wouldn't you) mind|(?:not|isn't|no) (?:too much )?trouble"
    r"|(?:you (?:don't|wouldn't)|i don't suppose you(?:'d)?) (?:happen to )?(?:know (?=wh|how)|happen)"
    r"|(?:i(?:'m| am) not sure|i (?:don't|do not|can't|cannot) (?:know|remember|recall)) (?=wh|how|[,.:]))"
)
_PRONOUN_ONE = re.compile(r" (quick|which|this|that|the) one(?= )")
_CONTRACTED = ("n't", "'re", "'ve", "'ll", "'d", "'m")
_IGNORED = MARKS | english.ARTICLES
_LETTERS = re.compile(r"[\w\u0900-\u0eff$¢€£¥%°+×÷=<>]+|(?<!\w)-(?=[$\d])|(?<=\d)[.,](?=\d)")


@dataclass(frozen=True)
class Finding:
    check: str
    detail: str


def check(question: Question, level: str, text: str, entailment: tuple[float, float] | None) -> list[Finding]:
    """`entailment` is P(the original entails the text) and the reverse, or None to skip that check."""
    # The word lists would raise false alarms on another language.
    is_english = read(question.text).english or not read(text).vocabulary.isdisjoint(english.TELLTALES)
    original, before, units_before, line_before = _analyse(question.text, is_english)
    variant, after, units_after, line_after = _analyse(text, is_english)
    details: dict[str, Iterable[str]] = {
        "numbers": _numbers(original, variant, before, after),
        "entailment": _entailment(entailment),
        "leak": [*_leak(question, line_before, line_after, is_english)] or replies.faults(original, variant),
        "copy": _copy(question, level, text),
    }
    if is_english:
        details["units"] = _units(units_before, units_after, before)
        details["names"] = names.faults(original, variant)
        details["negation"] = _negation(original, variant)
        details["register"] = _register(original, variant, level.casefold())
    found = ((name, dict.fromkeys(details.get(name, ()))) for name in CHECKS)
    return [Finding(name, detail) for name, distinct in found for detail in islice(distinct, _MOST_FINDINGS)]


# A question's levels are checked one after another, and share the original and the references.
@lru_cache(maxsize=64)
def _analyse(text: str, is_english: bool) -> tuple[Wording, list[Number], quantities.Units, str]:
    wording = read(text)
    numbers = quantities.numbers(wording, spelt=is_english)
    return wording, numbers, quantities.units(wording, numbers), _normalised(wording, numbers)


def _numbers(original: Wording, variant: Wording, before: list[Number], after: list[Number]) -> Iterator[str]:
    had, has = Counter(number.value for number in before), Counter(number.value for number in after)
    one_as_article = {word for lead, word in pairwise(variant.words if 1 in had else ()) if lead in ("a", "an", "per")}
    for number in before:
        written = number.written.casefold()
        if number.value == 1:
            # "One" is as often a pronoun, "1 hour" may become "an hour", and "first" may become "earliest".
            excused = written == "one" or not one_as_article.isdisjoint(original.words[number.end : number.end + 1])
            if 1 in has or excused or (written == "first" and variant.vocabulary & english.LIKE_FIRST):
                continue
        if number.value not in has:
            yield f"The number {_shown(number)} is missing."
        elif has[number.value] < had[number.value]:
            has[number.value] = had[number.value]
            yield f"The number {_shown(number)} comes up less often than in the original."
    for number in after:
        if number.value not in had and number.written.casefold() not in ("one", "first"):
            yield f"The number {_shown(number)} is not in the original."
    for sign in sorted(original.vocabulary & {"+", "×", "÷", "*"}):
        if english.OPERATORS[sign] not in map(english.OPERATORS.get, variant.vocabulary):
            yield f"The sign {sign} is missing."


def _shown(number: Number) -> str:
    return number.written if number.written[-1].isdigit() and len(number.written) < 40 else quoted(number.written)


def _units(had: quantities.Units, has: quantities.Units, before: list[Number]) -> Iterator[str]:
    # "Degrees" goes without saying beside Celsius or Fahrenheit.
    implied = {"degree"} if had.named & has.named & {"celsius", "fahrenheit"} else set()
    lost = [written for unit, written in had.measures.items() if unit not in has.named | implied]
    added = [written for unit, written in has.measures.items() if unit not in had.named | implied]
    yield from (f"The unit {quoted(written)} is missing." for written in lost)
    yield from (f"The unit {quoted(written)} is not in the original." for written in added)
    for number in () if lost or added else before:
        old, new = (units.of_number.get(number.value, implied) - implied for units in (had, has))
        if old and new and old.isdisjoint(new):
            yield f"The unit of {_shown(number)} has changed from {min(old)} to {min(new)}."


def _negation(original: Wording, variant: Wording) -> Iterator[str]:
    had, has = _negatives(original), _negatives(variant)
    if had.total() > has.total():
        yield f"The negation {quoted(next(iter(had - has)))} is missing."
    elif has.total() > had.total():
        yield f"The negation {quoted(next(iter(has - had)))} is not in the original."


def _negatives(wording: Wording) -> Counter[str]:
    if wording.vocabulary.isdisjoint(english.NEGATIONS) and "n't " not in wording.line:
        return Counter()
    words = _HARMLESS_NEGATION.sub(" ", wording.line).split()
    return Counter(word for word in words if word in english.NEGATIONS or word.endswith("n't"))


def _register(original: Wording, variant: Wording, level: str) -> Iterator[str]:
    """Whether a wording has moved towards its level, judged by the marker words that it gained and dropped."""
    # A marker that the original has too may be its subject ("Who plays the Dude?"), unless it opens the text.
    own = (variant.vocabulary - original.vocabulary) | set(variant.words[:1])
    slang, stiff = english.SLANG, english.STIFF
    if unfit := {"formal": slang, "neutral": slang | stiff, "casual": stiff}.get(level, frozenset()) & own:
        word = min(unfit)
        yield f"The word {quoted(word)} is too {'stiff' if word in stiff else 'chatty'} for {level} wording."
    elif level in ("formal", "casual"):
        rise = _formality(variant) - _formality(original)
        if (rise if level == "formal" else -rise) <= 0:
            yield f"The wording is no more {level} than the original."


def _formality(wording: Wording) -> int:
    words = wording.vocabulary
    casual = len(words & english.CASUAL) + sum(f" {phrase} " in wording.line for phrase in english.CASUAL_PHRASES)
    casual += sum(word in english.CONTRACTED_IS or word.endswith(_CONTRACTED) for word in words if "'" in word)
    return len(words & english.FORMAL) - casual - (wording.words[:1] == ["so"])


def _entailment(shares: tuple[float, float] | None) -> Iterator[str]:
    if shares is None:
        return
    forward, backward = shares
    if not backward >= _LEAST_BACKWARD:
        yield f"It may not ask all that the original asks: P(it entails the original) = {backward:.2f}."
    elif not forward >= _LEAST_FORWARD:
        yield f"It may say what the original does not: P(the original entails it) = {forward:.2f}."


def _normalised(wording: Wording, numbers: list[Number]) -> str:
    """The words on one line, less articles and punctuation, with each number in one spelling."""
    words = list(wording.words)
    for number in numbers:
        if number.written.casefold() != "one" or not _PRONOUN_ONE.match(f" {words[number.start - 1]} one "):
            value = number.value if isinstance(number.value, str) else f"{number.value.normalize():f}"
            words[number.start : number.end] = [value, *[","] * (number.end - number.start - 1)]
    kept = " ".join([word for word in words if word not in _IGNORED])
    return f" {kept} ".replace("'s ", " ")


def _leak(question: Question, original: str, variant: str, is_english: bool) -> Iterator[str]:
    for reference in references(question):
        *_, wanted = _analyse(reference, is_english)
        # A bare yes or no turns up in too many polite phrases.
        if wanted.strip() not in ("", "yes", "no") and wanted in variant and wanted not in original:
            yield f"It contains the answer {quoted(reference)}."


def _copy(question: Question, level: str, text: str) -> Iterator[str]:
    letters = _without_punctuation(text)
    if letters == _without_punctuation(question.text):
        yield "It has the same words as the original."
    else:
        for name, other in question.variants.items():
            if name != level and _without_punctuation(other) == letters:
                yield f"It has the same words as the {name} variant."


@lru_cache(maxsize=64)
def _without_punctuation(text: str) -> str:
    return "".join(_LETTERS.findall(text.casefold()))
