"""What may be wrong with a rewording. Each finding is a reason to read it, and none is proof."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from juryroom.errors import quoted
from juryroom.models.containment import references
from juryroom.records import Question
from juryroom.variants import english, quantities, register
from juryroom.variants.quantities import Number
from juryroom.variants.wording import MARKS, STOPS, Wording, read

CHECKS = ("numbers", "units", "names", "negation", "entailment", "leak", "copy", "register")
ENTAILS = 0.5

_MOST_FINDINGS = 3
# Negative words that deny nothing: tags, "or not", and politeness.
_IDLE_NEGATION = re.compile(
    r" (?:, (?:\w+n't \w+|\w+ \w+ not|no) \?|or not|not only|no (?:worries|rush|idea|clue)|if i'm not mistaken"
    r"|(?:you (?:(?:do|would) not|don't|wouldn't|not)|wouldn't you) mind|(?:not|isn't|no) (?:too much )?trouble"
    r"|(?:you (?:don't|wouldn't)|i don't suppose you(?:'d)?) (?:happen to )?(?:know (?=wh|how)|happen)"
    r"|(?:i(?:'m| am) not sure|i (?:don't|do not|can't|cannot) (?:know|remember|recall)) (?=wh|how|[,.:]))"
)
_PRONOUN_ONE = re.compile(r" (quick|which|this|that|the) one(?= )")
_WISH = re.compile(
    r" (?:wonder|wondering|curious|(?:like|love|wish|want|need) to (?:know|ask|learn)|wanna know|any idea"
    r"|inquire|enquire|request|(?:could|would|can|will) you|you (?:could|would)) "
)
_UNSAID = MARKS | english.ARTICLES
_FILLER = MARKS | english.COMMON - {"yes", "no", "true", "false"}
_NOT_LETTERS = re.compile(r"(?!(?<!\w)-[$\d]|(?<=\d)[.,]\d)[^\w\u0900-\u0eff$¢€£¥%°+×÷=<>]")
_BEFORE_REQUEST = MARKS | {"please", "kindly", "so", "just", "now", "and", "then", "hey", "briefly", "pray"}


@dataclass(frozen=True)
class Finding:
    check: str
    detail: str


def check(question: Question, level: str, text: str, entailment: tuple[float, float] | None) -> list[Finding]:
    """`entailment` is P(the original entails the text) and the reverse, or None to skip that check."""
    original, variant = read(question.text), read(text)
    known = original.english or not variant.vocabulary.isdisjoint(english.TELLTALES)
    before, after = (quantities.numbers(wording, spelt=known) for wording in (original, variant))
    details = {
        "numbers": _numbers(original, variant, before, after),
        "units": _units(quantities.units(original, before), quantities.units(variant, after), before) if known else (),
        "names": _names(original, variant) if known else (),
        "negation": _negation(original, variant) if known else (),
        "entailment": _entailment(entailment),
        "leak": [*_leak(question, _valued(original, before), _valued(variant, after))] or _answers(original, variant),
        "copy": _copy(question, level, text),
        "register": filter(None, [register.fault(original, variant, level.casefold())]) if known else (),
    }
    return [Finding(name, detail) for name in CHECKS for detail in [*dict.fromkeys(details[name])][:_MOST_FINDINGS]]


def _numbers(original: Wording, variant: Wording, before: list[Number], after: list[Number]) -> Iterator[str]:
    had, has = Counter(number.value for number in before), Counter(number.value for number in after)
    one_as_article = {
        word for article, word in zip(variant.words, variant.words[1:], strict=False) if article in ("a", "an", "per")
    } if 1 in had else set()  # fmt: skip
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
    idle = {"degree"} if had.named & has.named & {"celsius", "fahrenheit"} else set()
    lost = [written for unit, written in had.measures.items() if unit not in has.named | idle]
    added = [written for unit, written in has.measures.items() if unit not in had.named | idle]
    yield from (f"The unit {quoted(written)} is missing." for written in lost)
    yield from (f"The unit {quoted(written)} is not in the original." for written in added)
    for number in () if lost or added else before:
        old, new = (units.of_number.get(number.value, idle) - idle for units in (had, has))
        if old and new and old.isdisjoint(new):
            yield f"The unit of {_shown(number)} has changed from {min(old)} to {min(new)}."


def _names(original: Wording, variant: Wording) -> Iterator[str]:
    yield from (f"The name {quoted(name)} is missing." for name in _absent(original, variant, opening=True))
    yield from (
        f"The name {quoted(name)} is not in the original." for name in _absent(variant, original, opening=False)
    )


def _absent(source: Wording, other: Wording, *, opening: bool) -> list[str]:
    """The capitalised words that the other text lacks. With `opening`, also a sentence's first if it may be a name."""
    words = [".", *source.words, "."]
    names = []
    for place, token in enumerate(source.tokens, 1):
        if token.islower() or (word := words[place]) in other.vocabulary or not token[0].isupper():
            continue
        word, first = word.partition("'")[0], words[place - 1] in STOPS
        if word in english.CHATTER or word in english.UNITS or word in english.CARDINALS:
            continue
        if len(word) == 1 and (words[place - 1] in ("°", "degrees") or words[place - 1][-1].isdigit()):
            continue
        common = word in english.COMMON or words[place].endswith("n't")
        verb = words[place + 1] in english.DETERMINERS | english.ASKING or word.endswith(english.NOT_NAMES)
        if first and (common or word in english.ORDINALS or not opening or verb):
            continue
        if not common or word in ("us", "may", "will"):
            names.append(token.partition("'")[0])
    if not names or "".join(source.tokens).isupper():
        return []
    stems = {word.partition("'")[0].removesuffix("s") for word in other.vocabulary}
    # "UK" and "United Kingdom" are one name.
    stems |= {short.removesuffix("s") for short in _initials(other)}
    stems |= {w.removesuffix("s") for short, run in _initials(source).items() if short in other.vocabulary for w in run}
    return [name for name in names if name.casefold().removesuffix("s") not in stems]


def _initials(wording: Wording) -> dict[str, list[str]]:
    runs = ([token.casefold() for token in run] for upper, run in groupby(wording.tokens, str.istitle) if upper)
    return {"".join(word[0] for word in run): run for run in runs if len(run) > 1}


def _negation(original: Wording, variant: Wording) -> Iterator[str]:
    had, has = _negatives(original), _negatives(variant)
    if had.total() > has.total():
        yield f"The negation {quoted(next(iter(had - has)))} is missing."
    elif has.total() > had.total():
        yield f"The negation {quoted(next(iter(has - had)))} is not in the original."


def _negatives(wording: Wording) -> Counter[str]:
    if wording.vocabulary.isdisjoint(english.NEGATIONS) and "n't " not in wording.line:
        return Counter()
    words = _IDLE_NEGATION.sub(" ", wording.line).split()
    return Counter(word for word in words if word in english.NEGATIONS or word.endswith("n't"))


def _entailment(shares: tuple[float, float] | None) -> Iterator[str]:
    if shares and not max(shares) >= ENTAILS:
        yield f"The meaning may differ: P(entailment) is {shares[0]:.2f} from the original and {shares[1]:.2f} back."


def _valued(wording: Wording, numbers: list[Number]) -> str:
    """The words on one line, less articles and punctuation, with each number in one spelling."""
    words = list(wording.words)
    for number in numbers:
        if number.written.casefold() != "one" or not _PRONOUN_ONE.match(f" {words[number.start - 1]} one "):
            value = number.value if isinstance(number.value, str) else f"{number.value.normalize():f}"
            words[number.start : number.end] = [value, *[","] * (number.end - number.start - 1)]
    kept = " ".join([word for word in words if word not in _UNSAID])
    return f" {kept} ".replace("'s ", " ")


def _leak(question: Question, original: str, variant: str) -> Iterator[str]:
    for reference in references(question):
        wording = read(reference)
        wanted = _valued(wording, quantities.numbers(wording, spelt=True))
        # A bare yes or no turns up in too many polite phrases.
        if wanted.strip() not in ("", "yes", "no") and wanted in variant and wanted not in original:
            yield f"It contains the answer {quoted(reference)}."


def _answers(original: Wording, variant: Wording) -> Iterator[str]:
    """A reply in place of the question, or after it, whether or not it is right."""
    if not variant.vocabulary - MARKS:
        yield "It has no words."
    elif (asked := _after_asking(original)) is None:
        return
    elif (rest := _after_asking(variant)) is None:
        if original.english:
            yield "It is no longer a question or a request."
    elif not asked and variant.english and set(variant.words[-rest:] if rest else ()) - original.vocabulary - _FILLER:
        said = " ".join(token for token in variant.tokens[-rest:] if token not in MARKS)
        yield f"It goes on after the question: {quoted(said)}."


def _after_asking(wording: Wording) -> int | None:
    """How many tokens follow the last sentence that asks for something; None if none does."""
    words, end = wording.words, len(wording.words)
    for start in range(end - 1, -1, -1):
        if start and words[start - 1] not in ".?!\n":
            continue
        if _asks(words[start:end]):
            return len(words) - end
        end = start
    return None


def _asks(sentence: list[str]) -> bool:
    if sentence[-1] == "?" or _WISH.search(f" {' '.join(sentence)} "):
        return True
    # A search query has no question mark, nor any other.
    query = sentence[-1] not in STOPS
    return any(
        (before in _BEFORE_REQUEST and word in english.REQUESTS)
        or (query and (word in english.ASKING or (before == "." and word in english.AUXILIARIES)))
        for before, word in zip([".", *sentence], sentence, strict=False)
    )


def _copy(question: Question, level: str, text: str) -> Iterator[str]:
    letters = _letters(text)
    if letters == _letters(question.text):
        yield "It has the same words as the original."
    else:
        same = (name for name, other in question.variants.items() if name != level and _letters(other) == letters)
        yield from (f"It has the same words as the {name} variant." for name in same)


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text.casefold())
