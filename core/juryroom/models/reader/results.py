"""Find which of an answer's numbers is its result. When in doubt there is none."""

import re
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from juryroom.models.reader import markers, units
from juryroom.models.reader.final import REACH, SENTENCE_END, disclaimed
from juryroom.models.reader.findings import Hedge, Unclear
from juryroom.models.reader.numerals import NOT_WHOLE, NUMBER, Number, number, plain

# What makes a number part of something else: "not 5", "under 5", "√5", "x + 5", "5^2", "5π", "5k", "two thirds".
_BOUND_BEFORE = re.compile(
    r"(?:\b(?:not|than|least|most|under|over|above|below|up to|half of|between|root of|log|ln|sin|cos|tan)|n['’]t|sqrt"
    r"|[<>≤≥≠√/^±+×]|\b[b-z] ?[-*]|\}(?=\{)|[a-z](?=\()|(?-i:[A-Z])-|\\[a-z]+"
    r"|不是|分之|大于|小于|超过)(?: be| equal to)? ?[({]?\Z",
    re.IGNORECASE,
)
_SCALED = re.compile(
    rf"[⁰¹²³⁴-⁹⅐-⅞]|(?:[kKMB]|bn)\b| ?(?:[\^π√]|\\(?!end|quad)[a-z])|th centur|分之|点\S|兆|조|{NOT_WHOLE}"
)
_BOUND_AFTER = re.compile(
    r" is (?:wrong|incorrect|not (?:right|correct))|"
    r"[a-z]\b|!(?= ?[-+*/=×])| ?(?:[+×±]|/ ?[(\\π√a-z]\b|/ ?[(\\π√]|[-*] ?[a-z]\b|[xyz]\b(?! ?\d)|, ?\\)|以[上下]"
)
# After any other word, "one" may be no number: "a hard one", "one moment".
_COUNTS_ONE = re.compile(r"\b(?:is|are|was|were|has|have|had|only|just|exactly) \Z", re.IGNORECASE)
# "The two trains", "no one" and "one of them" give no result.
_COUNTS_NOTHING = re.compile(r"\b(?:the|these|those|all|no|each|which|this|that|any) \Z", re.IGNORECASE)
_VAGUE = re.compile(r"\b(?:dozen|hundred|thousand|[mb]illion|half|third|quarter|none|once|twice)\b", re.IGNORECASE)
_REASON = re.compile(
    r"\b(?:because|since|which)\b| \((?![^()]*\bor\b|(?:about |[~≈] ?)?-?[$€£]?[\d.,/]+[^()\d]{0,16}\))|, as\b|因为",
    re.IGNORECASE,
)
_CONCLUDES = re.compile(
    r"\A(?:so|thus|hence|therefore|now|finally)\b|, so\b|\b(?:total|altogether|in all)\b|所以|因此|一共|总共",
    re.IGNORECASE,
)
_EXPLAINS = re.compile(r"\A\W*(?:(?:this|that|it)(?: is|['’]s) because|because|note|if)\b", re.IGNORECASE)
_CHECKS = re.compile(r"\A\W*(?:to |let me |let['’]s |quick |sanity )?(?:double.)?(?:check|verif)", re.IGNORECASE)
_BOLD = re.compile(r"\*\*([^*\n]{1,80})\*\*")
_STEP = re.compile(r"^(?:#+ )?(?:\*\*)?(?:step \d+|\d{1,2}[.)](?= \S))", re.IGNORECASE | re.MULTILINE)
_OFFERS = re.compile(
    rf"(?: ?[^\W\d]+){{0,1}}+,? ?\(?(?:{markers.OR}(?: {markers.MAYBE})?|{markers.MAYBE}) ?(?:[a-z] ?= ?)?"
    rf"|,? ?\(?(?:{markers.OR}(?: {markers.MAYBE})?|{markers.MAYBE}) ?(?:[a-z] ?= ?)?",
    re.IGNORECASE,
)
_ODDS = re.compile(r"\d (?:in|out of) \d")
_MOST_FORMS = 4
_COUNTED = re.compile(r"\bhow many (?:more |different |total )?([a-z]{3,30}?)(?:e?s)?\b", re.IGNORECASE)


class AmbiguousNumber(Unclear):
    """The text has several numbers, and does not say which is its result."""

    def __init__(self) -> None:
        super().__init__("It is unclear which of the answer's numbers is its result.")


class Results:
    """Finds the result in answers to one question, helped by its numbers and nouns and by the reference's unit."""

    def __init__(self, asked: str, unit: units.Unit | None) -> None:
        self._kind = unit and unit.kind
        self._given = {one.value for one in every_number(asked[-REACH * 4 :], strict=False)}
        counted = _COUNTED.findall(asked[-REACH * 4 :])
        self._counted = counted[-1].lower() if counted else None
        self.set_aside: list[Number] = []

    def stated(self, sentence: str) -> Number | None:
        """The result in what follows a marker."""
        return self._only(_result(plain(sentence).replace("**", "")))

    def unmarked(self, answer: str) -> Number | None:
        """None if the answer holds no number."""
        bold = _STEP.sub("", plain(answer))
        text = bold.replace("**", "")
        every = [number(found) for found in candidates(text)]
        if not every:
            if _VAGUE.search(text):
                raise Unclear("The answer gives an amount in words that cannot be read as a number.")
            return None
        sentences = [sentence for sentence in SENTENCE_END.split(bold) if candidates(sentence.replace("**", ""))]
        if len(set(every)) == 1 or not sentences:
            return self._only(text)
        checks = any(map(_CHECKS.match, SENTENCE_END.split(text)[1:])) and not _CONCLUDES.search(sentences[-1])
        if not checks and (found := [one for place in _conclusions(sentences) if (one := self._only(place))]):
            return _agreed(found + self._opening(sentences))
        if len(sentences) > 1:
            _refuse_hedge(candidates(sentences[-1].replace("**", "")), alone=True)
            raise AmbiguousNumber
        return self._only(_result(sentences[0].replace("**", "")))

    def _opening(self, sentences: list[str]) -> list[Number]:
        """A result that comes before its working, as in "She makes $18. That is 16 - 7 = 9 eggs"."""
        first, last = (sentence.replace("**", "") for sentence in (sentences[0], sentences[-1]))
        if len(sentences) == 1 or len(found := candidates(first)) != 1 or "=" in first or _CONCLUDES.search(last):
            return []
        opening = number(found[0])
        # A number that the working goes on to use was only a step, unless the working is hypothetical.
        used = any(opening in every_number(one.rpartition("=")[0], strict=False) for one in sentences[1:])
        return [] if opening.value in self._given or (used and not re.search(r"\bwould\b", last)) else [opening]

    def _only(self, text: str) -> Number | None:
        found = candidates(text)
        _refuse_hedge(found)
        for one in found:
            end = units.unit_at(text, one.end())[1]
            joined = len(found) > 1 and re.match(r" ?[-–*/x:] ?\d| to \$?\d", text[end : end + 8])
            # The 50 of "Half of 50 is 25" is the question's.
            subject = len(found) > 1 and text.startswith((" is ", " are "), end)
            bound = (_BOUND_BEFORE.search(_before(one)) and not subject) or _BOUND_AFTER.match(text, end)
            if joined or bound or disclaimed(text, one.start()) or _SCALED.match(text, end):
                raise Unclear(f"The answer's {one[0][:40]} is part of a bound, a denial or an expression.")
        numbers = [number(one) for one in found]
        pronoun = len(found) == 1 and _is_pronoun_one(found[0])
        if pronoun and len(text.split()) > 1 and not self._counts(numbers[0]):
            raise Unclear('The answer\'s "one" may be no number.')
        if len(set(numbers)) > 1 and not _in_parts(found):
            counts = [one for one in numbers if self._counts(one)]
            new = [one for one in numbers if one.value not in self._given]
            measures = [one for one in numbers if one.unit and one.unit.kind == self._kind]
            for fewer in (numbers, counts, measures, new):
                if fewer and all(same_amount(one, fewer[0]) for one in fewer):
                    self.set_aside += set(numbers) - set(fewer)
                    return _agreed(fewer)
        return _agreed(numbers) if numbers else None

    def _counts(self, one: Number) -> bool:
        """Whether it counts what the question asks how many there are of."""
        after = one.written.split()[1:] + one.noun.split()[:2]
        return bool(self._counted) and any(word.lower().startswith(self._counted or "") for word in after)


def every_number(text: str, *, strict: bool = True) -> list[Number]:
    """With `strict`, raises `Unclear` if the text may hold an amount that is none of them."""
    bare, numbers = plain(text).replace("**", ""), []
    found = list(NUMBER.finditer(bare))
    for one in found:
        try:
            numbers.append(number(one))
        except Unclear:
            if strict:
                raise
    scaled = (_SCALED.match(bare, units.unit_at(bare, one.end())[1]) for one in found)
    if strict and (_in_parts(found) or any(scaled) or _ODDS.search(bare)):
        raise AmbiguousNumber
    return numbers


def candidates(text: str) -> list[re.Match[str]]:
    """The numbers that may be a result. Chinese ones are also parts of words, so they count only without digits."""
    found = [one for one in NUMBER.finditer(text) if not _counts_nothing(one)]
    return [one for one in found if not one["han"] or one["han"][0].isascii()] or found


def same_amount(one: Number, other: Number) -> bool:
    """Whether the two are one amount in different forms, such as 50% and 0.5, or roughly 37 °C and 98.6 °F."""
    if one.unit and other.unit and one.unit != other.unit:
        converted = units.convert(one.value, one.unit, other.unit)
        return converted is not None and abs(converted - other.value) <= abs(other.value) / 50
    if one.percent != other.percent:
        return one.value / (100 if one.percent else 1) == other.value / (100 if other.percent else 1)
    rounded = ("/" in one.written) != ("/" in other.written) and abs(one.value - other.value) < Fraction(1, 200)
    return one.value == other.value or rounded


def _is_pronoun_one(found: re.Match[str]) -> bool:
    """Whether "one" may be no number. Capitalised in mid-sentence it counts, as in "The song is called One"."""
    before = _before(found)
    meant = _COUNTS_ONE.search(before) or (found[0] == "One" and re.search(r"[a-z:] [\"“]?\Z", before))
    return number(found).written.lower() == "one" and not meant


def _counts_nothing(found: re.Match[str]) -> bool:
    after = found.string[found.end() : found.end() + 4]
    if found[0] == "一":
        return bool(re.match(r"(?![个個只次年天人つ]|です)\w", after)) or _before(found).endswith(tuple("唯同第之"))
    return bool(found["words"]) and (
        bool(_COUNTS_NOTHING.search(_before(found))) or (found[0] + after).lower() == "one of "
    )


def _conclusions(sentences: list[str]) -> list[str]:
    """Where an answer that works through several numbers, and marks none of them, has its result."""
    first, last = (sentence.replace("**", "").strip() for sentence in (sentences[0], sentences[-1]))
    if NUMBER.fullmatch(first.removesuffix(".")) and not NUMBER.fullmatch(last.removesuffix(".")):
        return [first, *([_result(last)] if _CONCLUDES.search(last) else [])]
    if _EXPLAINS.match(last):
        return []
    if stressed := [found for found in _BOLD.finditer(sentences[-1]) if candidates(found[1]) and found[1][-1] != ":"]:
        qualified = any(_BOUND_BEFORE.search(_before(f)) for f in stressed) or re.search(markers.OR, last)
        return [last] if qualified else [_result(found[1]) for found in stressed]
    # A last sentence that concludes nothing may only explain a result given earlier.
    places = [_result(last)] if _CONCLUDES.search(last) or "=" in last else []
    places += [_result(last.rpartition("=")[2])] if "=" in last else []
    return places + [_result(place) for place in _BOLD.findall(sentences[0]) if places and len(sentences) > 1]


def _result(sentence: str) -> str:
    """The sentence without its reasons and working: " 18 " of "9 × 2 = 18 because 9 are left"."""
    claim = _REASON.split(sentence, 1)[0] if len(sentence) <= REACH else sentence
    claim = claim.rpartition(", so ")[2]
    if not candidates(claim) or claim.rstrip().endswith((*"+-×*/=", " x")):
        claim = sentence
    # In "x = 2 or x = 3", the last is no more the result than the first.
    if re.search(r"\b(?:or|and)\b[^=]{0,20}=", claim.partition("=")[2]):
        return claim
    exact = claim.rpartition("=")[2]
    return exact.replace("≈", "(") if re.fullmatch(r" ?-?\d+/\d+ ?≈ ?-?[\d.]+", exact) else exact.rpartition("≈")[2]


def _before(found: re.Match[str]) -> str:
    return found.string[max(0, found.start() - 24) : found.start()]


def _between(one: re.Match[str], other: re.Match[str]) -> str:
    return one.string[units.unit_at(one.string, one.end())[1] : other.start()]


def _in_parts(found: list[re.Match[str]]) -> bool:
    """Whether two make one amount, as in "2 hours and 30 minutes"."""
    return any(
        units.unit_at(one.string, one.end())[0] and _between(one, other) in (" ", ", ", " and ", "")
        for one, other in pairwise(found)
        if units.unit_at(other.string, other.end())[0]
    )


def _refuse_hedge(found: list[re.Match[str]], *, alone: bool = False) -> None:
    """Raise Hedge if all the numbers are alternatives, as in "7, 8 or 9". "2 or 3 of the 12" is only unclear."""
    gaps = [_between(one, other) for one, other in pairwise(found)]
    offers = [len(gap) < 60 and bool(_OFFERS.fullmatch(gap)) for gap in gaps]
    if not any(offers):
        return
    numbers = [number(one) for one in found]
    if all(same_amount(one, numbers[0]) for one in numbers):
        return
    # "18 eggs, or $36" may be one result told in two ways.
    alike = len({one.unit and one.unit.kind for one in numbers} - {None}) < 2 and not re.match(r" ?\w+, or", gaps[0])
    if alike and not alone and all(offer or gap == ", " for offer, gap in zip(offers, gaps, strict=True)):
        raise Hedge("numbers", (one.written for one in numbers))
    raise Unclear("The answer has alternatives among its numbers, and it is unclear what they are for.")


def _agreed(numbers: list[Number]) -> Number:
    if not all(same_amount(one, numbers[0]) for one in numbers):
        raise AmbiguousNumber
    return replace(numbers[0], restated=tuple(one for one in numbers[1:_MOST_FORMS] if one != numbers[0]))
