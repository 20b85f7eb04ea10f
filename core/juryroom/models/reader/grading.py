"""Compare an answer with a question's references, each by its type: a choice, mathematics or text."""

import re
from collections.abc import Callable
from contextlib import suppress

from juryroom.domain.records import Question
from juryroom.errors import quoted
from juryroom.models.reader import choices, expressions, final, mathematics, text
from juryroom.models.reader.amounts import Tolerance
from juryroom.models.reader.findings import Finding, Hedge, Unclear
from juryroom.models.reader.numerals import sole_number
from juryroom.models.reader.references import lettered, references, right_letters

_ASKS_WHEN = re.compile(
    r"\bwhen (?:did|was|is|were|does|will|do|has|are)\b|\b(?:what|which) (?:year|date)\b"
    r"|哪一?年|什么时候|何年|いつ|몇 년|언제"
)
_BARE_WORDS = 4
_ASKS_AMOUNT = re.compile(r"\bhow (?:many|much)\b|多少")


def results(question: Question) -> list[str]:
    """The references, with a worked solution's result in place of the solution."""
    return [_result(final.tidy(reference)) for reference in references(question)]


def is_mathematics(reference: str) -> bool:
    return sole_number(reference) is not None or expressions.is_formula(reference)


def of_first_question(question: Question, answer: str, compare: Callable[[str], Finding]) -> Finding:
    """Grade the part before any further question, which the model may have made up or posed as a step."""
    own = final.before_next_question(answer, question.text)
    if own == answer:
        return compare(answer)
    found = compare(own)
    if final.claims(final.tidy(own)) or (found.passed and len(own.split()) <= _BARE_WORDS):
        return found
    with suppress(Unclear):
        if compare(answer).passed == found.passed:
            return found
    raise Unclear("The answer goes on to another question, and it is unclear which result is for this one.")


def by_type(question: Question, answer: str, tolerance: Tolerance) -> Finding:
    if right_letters(question):
        return by_choice(question, answer)
    return _by_references(question, answer, tolerance)


def by_choice(question: Question, answer: str) -> Finding:
    right = right_letters(question)
    try:
        letter = choices.picked(answer, lettered(question), question.text)
    except Hedge as hedge:
        if not set(hedge.alternatives) <= set(right):
            raise
        letter = hedge.alternatives[0]
    if letter is None:
        return Finding(False, "The answer names none of the choices.")
    return Finding(letter in right, f"The answer picks {letter}. The reference is {' or '.join(right)}.")


def by_value(question: Question, answer: str, tolerance: Tolerance) -> Finding:
    """As `by_type`, but a choice stands for its text, and a number need not be one of the choices."""
    offered = lettered(question)
    if offered and not is_mathematics(answer) and (letter := choices.picked(answer, offered, question.text)):
        answer = offered[letter]
    return _by_references(question, answer, tolerance)


def by_equality(question: Question, answer: str, subject: str = "The answer") -> Finding:
    """The answer, or the final answer that it marks, must be a reference and nothing more."""
    if right_letters(question):
        return by_choice(question, answer)
    accepted, given = results(question), final.tidy(answer)

    def equal(claimed: str) -> str:
        return next((reference for reference in accepted if _equals(claimed, reference, question.text)), "")

    found = next((reference for reference in references(question) if text.equals(answer, reference)), "")
    if not found and (settled := final.settle(given, lambda claim: equal(claim.text) or equal(claim.sentence))):
        if settled.reading and final.retraction(given, settled.claim.start):
            raise Unclear("The answer may take back its result, and marks no other.")
        found = settled.reading
    if found := found or equal(given):
        return Finding(True, f"{subject} equals {quoted(found, 200)}.")
    return Finding(False, f"{subject} does not equal {' or '.join(quoted(one, 200) for one in accepted)}.")


def _equals(given: str, reference: str, asked: str) -> bool:
    if text.equals(given, reference):
        return True
    return (
        not _is_name(reference, asked)
        and _is_bare(reference)
        and _is_bare(given)
        and mathematics.compare(given, reference, asked, Tolerance()).passed
    )


def _is_bare(written: str) -> bool:
    """Whether it is a formula, or a number with nothing after it."""
    number = sole_number(written)
    return not (number.unit or number.noun or number.percent) if number else expressions.is_formula(written)


def _by_references(question: Question, answer: str, tolerance: Tolerance) -> Finding:
    """One reference that passes is enough, and so are alternatives that are all accepted."""
    accepted, given = results(question), final.tidy(answer)
    doubts: list[Unclear] = []
    fails = []
    for reference in accepted:
        try:
            if is_mathematics(reference) and (tolerance.size or not _is_name(reference, question.text)):
                found = mathematics.compare(given, reference, question.text, tolerance)
            else:
                found = text.compare(given, reference, question.text)
            if found.passed:
                return found
            fails.append(found.evidence)
        except Unclear as doubt:
            doubts.append(doubt)
    for hedge in (doubt for doubt in doubts if isinstance(doubt, Hedge)):
        if all(any(text.equals(one, reference) for reference in accepted) for one in hedge.alternatives):
            return Finding(True, "Each of the answer's alternatives is a reference.")
        raise hedge
    if doubts:
        raise doubts[0]
    return Finding(False, " ".join(dict.fromkeys(fails)))


def _result(reference: str) -> str:
    """A box or #### anywhere marks a solution's result. "The answer is" does so only in its last sentence."""
    claims = final.claims(reference)
    marked = [claim.text for claim in claims if claim.closed]
    if claims and not marked and reference.endswith(last := claims[-1].sentence):
        marked = [] if re.search(r"answer ?=", reference, re.IGNORECASE) else [last.removesuffix(".")]
    result = ", ".join(dict.fromkeys(marked)) if marked else reference
    return result if is_mathematics(result) or not marked else re.sub("[{}$]", "", text.unformatted(result)).strip()


def _is_name(reference: str, asked: str) -> bool:
    """Whether the digits are a name rather than an amount: a year (perhaps within a date), a code or a version."""
    question = asked.casefold()
    if re.fullmatch(r"1\d{3}|20\d\d", reference):
        return bool(_ASKS_WHEN.search(question)) and not _ASKS_AMOUNT.search(question)
    code = re.fullmatch(r"0\d+", reference) and re.search(r"\b(?:code|zip|pin|id|number of the|agent)\b", question)
    return bool(code or (re.fullmatch(r"\d+\.\d+", reference) and re.search(r"\bversion\b", question)))
