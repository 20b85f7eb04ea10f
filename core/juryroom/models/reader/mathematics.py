"""Compare an answer with a reference that is a number or a formula."""

import re

from juryroom.models.reader import amounts, expressions, final, markers
from juryroom.models.reader.amounts import Tolerance
from juryroom.models.reader.final import Claim
from juryroom.models.reader.findings import Finding, Unclear
from juryroom.models.reader.numerals import NUMBER, Number, plain, sole_number
from juryroom.models.reader.results import AmbiguousNumber, Results, candidates, every_number
from juryroom.models.reader.words import Words

# Working that was never carried out, a range, a time or a date.
_ARITHMETIC = re.compile(r"[-+*/:=\d\s.,()]+|.* or .*")
_LEADS = re.compile(r"[\W_]{0,4}(?:(?:about|approximately|exactly|[a-z] ?=) ?)?", re.IGNORECASE)
_ONLY_WORDS = re.compile(
    r"\W{0,3}(?: ?[^\W\d]{1,20}){0,2}+\W{0,3}\Z|[^\d]{0,20}(?:\b(?:because|since|as|which|or)\b|\()"
)
_NOTHING = re.compile(r"\b(?:no(?! idea| one)|nothing|any)\b", re.IGNORECASE)
_FALLS = re.compile(r"\b(?:decreased?s?|drop(?:ped|s)?|fell|falls|los[st]|below|down)\b", re.IGNORECASE)
_HEADS = re.compile(r"(?<!is):|\n")
_NON_ENGLISH = re.compile(rf"[^\W\x00-\x7f]|{markers.NON_ENGLISH}", re.IGNORECASE)


def compare(answer: str, reference: str, asked: str, tolerance: Tolerance) -> Finding:
    number = sole_number(reference)
    if number is None:
        return _with_formula(answer, expressions.formula(reference) or reference, asked, tolerance)
    return _WithNumber(answer, number, asked, tolerance).compare()


def _with_formula(answer: str, wanted: str, asked: str, tolerance: Tolerance) -> Finding:
    findings: dict[bool, Finding] = {}

    def read(claim: Claim) -> bool | None:
        if not (given := expressions.within(claim.sentence)):
            return None
        found = expressions.compare(given, wanted, asked, tolerance)
        findings[found.passed] = found
        return found.passed

    if settled := final.settle(answer, read):
        if re.search(r"[\d$\\]", final.retraction(answer, settled.claim.start)):
            raise Unclear("The answer may take back its result, and marks no other.")
        return findings[settled.reading]
    sentences = [one for one in final.SENTENCE_END.split(answer) if re.search(r"[\d$\\=+^π√]", one)]
    spelt_out = wanted in answer or Words(answer).holds(Words(wanted))
    if not (sentences or expressions.within(answer) or candidates(answer) or spelt_out):
        return Finding(False, "The answer gives no formula.")
    given = expressions.formula(answer) or expressions.within(sentences[-1] if sentences else answer)
    found = expressions.compare(given, wanted, asked, tolerance) if given else None
    # The last formula of several may only be a check of the result.
    if not found or (not found.passed and len(sentences) > 1):
        raise Unclear("It is unclear which formula is the answer's result.")
    return found


class _WithNumber:
    def __init__(self, answer: str, reference: Number, asked: str, tolerance: Tolerance) -> None:
        self._answer, self._reference, self._asked, self._tolerance = answer, reference, asked, tolerance
        self._results = Results(asked, reference.unit)

    def compare(self) -> Finding:
        try:
            given = self._result()
        except AmbiguousNumber:
            # Whichever is the result, it is wrong.
            if not any(map(self._may_match, every_number(self._answer))):
                return Finding(False, f"None of the answer's numbers is {self._relation}.")
            raise
        if isinstance(given, str):
            wanted = f"\\frac{{{self._reference.value.numerator}}}{{{self._reference.value.denominator}}}"
            passed = expressions.compare(given, wanted, self._asked, self._tolerance).passed
            return Finding(passed, f"The answer gives {given}, which is {'' if passed else 'not '}{self._relation}.")
        if given is None:
            if _NON_ENGLISH.search(self._answer) or (not self._reference.value and _NOTHING.search(self._answer)):
                raise Unclear("The answer gives no number that can be read, but may give one in words.")
            return Finding(False, "The answer gives no number.")
        found = amounts.compare(given, self._reference, self._asked, self._tolerance)
        if not found.passed and any(map(self._may_match, self._results.set_aside)):
            raise AmbiguousNumber
        if not found.passed and given.value == -self._reference.value and _FALLS.search(self._answer):
            raise Unclear("The answer has the reference's size, and may give its sign in words.")
        return found

    @property
    def _relation(self) -> str:
        return f"{self._tolerance.relation} {self._reference.written}"

    def _may_match(self, number: Number) -> bool:
        try:
            return amounts.compare(number, self._reference, self._asked, self._tolerance).passed
        except Unclear:
            return True

    def _result(self) -> Number | str | None:
        """A number, or a formula as LaTeX."""
        settled = final.settle(self._answer, self._read)
        if not settled:
            sentences = [one for one in final.SENTENCE_END.split(self._answer) if re.search(r"\d", one)]
            alone = _formula(sentences[0].rstrip("!")) if len(sentences) == 1 else None
            return alone or self._results.unmarked(self._answer)
        revised = every_number(final.retraction(self._answer, settled.claim.start), strict=False)
        if revised and settled.reading != revised[-1]:
            raise Unclear("The answer may take back its result, and marks no other.")
        return settled.reading

    def _read(self, claim: Claim) -> Number | str | None:
        sentence = claim.sentence if claim.closed else claim.sentence.rstrip("!")
        if re.match(r"- \d", sentence) and not claim.closed:
            raise Unclear("The dash before the answer's number may be a minus or a bullet.")
        number = sole_number(sentence)
        if number and (claim.closed or _is_result(sentence)):
            return number
        if latex := _formula(sentence):
            return latex
        if claim.closed:
            if (number := self._results.unmarked(sentence)) is None and not re.search(r"<|\b(?:your|here)\b", sentence):
                raise Unclear("The result that the answer marks is no number.")
            return number
        # "Answer:" may head the working, whose first sentence has no result yet.
        start = claim.start + len(sentence)
        heads = _HEADS.search(self._answer, max(0, claim.start - 8), claim.start) and not _is_result(sentence)
        if heads and candidates(plain(self._answer[start : start + final.REACH])):
            return None
        return self._results.stated(sentence)


def _formula(text: str) -> str | None:
    """The formula that the text gives, unless that is a number or ends in one."""
    latex = None if sole_number(text) else expressions.within(text)
    if not latex or not expressions.is_formula(latex) or _ARITHMETIC.fullmatch(latex):
        return None
    return None if sole_number(re.split(r"=|\\approx", latex)[-1]) else latex


def _is_result(sentence: str) -> bool:
    """Whether it opens with a number, and then says little more, gives a reason or offers another."""
    bare = plain(sentence).replace("**", "")
    lead = _LEADS.match(bare)
    found = NUMBER.match(bare) or NUMBER.match(bare, lead.end() if lead else 0)
    return bool(found and _ONLY_WORDS.match(bare, found.end()))
