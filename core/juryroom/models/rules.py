"""Judges that need no model: each compares an answer with the references, or with a pattern, by a fixed rule."""

import re
from fractions import Fraction
from string import ascii_uppercase

import regex  # type: ignore[import-untyped, unused-ignore]

from juryroom.errors import JuryroomError, listed, quoted
from juryroom.models.containment import contains, references
from juryroom.models.numbers import FACTORS, Number, Unclear, final_number, sole_number
from juryroom.models.rule_choice import picked
from juryroom.records import Outcome, Question
from juryroom.scales import fold

RULES = {
    "exact": "The answer equals a reference, ignoring case, spacing and final punctuation.",
    "contains": "The answer holds a reference word for word, ignoring case, punctuation and articles.",
    "numeric": "The answer's final number equals a reference, or lies within a tolerance of it.",
    "choice": "The answer picks the letter of the right choice.",
    "regex": "A pattern is found in the answer. If it has a group, what that captures equals a reference.",
}

PATTERN_SECONDS = 2.0

_TOLERANCE = re.compile(r"(\d{1,30}(?:\.\d{1,30})?|\.\d{1,30})(e[+-]?\d{1,3})? ?(%)?", re.IGNORECASE)


def check(rule: str, *, pattern: str | None = None, tolerance: str | None = None) -> None:
    """Refuse an unknown rule, and settings that are missing, malformed or meant for another rule."""
    if rule not in RULES:
        raise JuryroomError(f"There is no rule {quoted(rule)}. Choose one of: {listed(RULES)}.")
    for name, setting, owner in (("pattern", pattern, "regex"), ("tolerance", tolerance, "numeric")):
        if setting and rule != owner:
            raise JuryroomError(f"The {rule} rule takes no {name}. Leave it out, or use the {owner} rule.")
    if rule == "regex":
        _compiled(pattern)
    _tolerance(tolerance)


def needs_reference(rule: str, pattern: str | None) -> bool:
    return rule != "regex" or _compiled(pattern).groups > 0


def apply(
    rule: str, question: Question, answer: str, *, pattern: str | None = None, tolerance: str | None = None
) -> Outcome:
    """Pass or fail with the evidence; `unreadable` for an ambiguous answer, `skipped` for an unsuited question."""
    check(rule, pattern=pattern, tolerance=tolerance)
    if not question.references and needs_reference(rule, pattern):
        return Outcome("skipped", "The question has no reference to compare the answer with.")
    if rule == "numeric":
        return _numeric(question, answer, tolerance)
    if rule == "regex":
        return _regex(question, answer, pattern)
    if rule == "choice":
        return _choice(question, answer)
    return contains(question, answer) if rule == "contains" else _exact(question, answer)


def _rated(evidence: str, *, passed: bool) -> Outcome:
    return Outcome("rated", evidence, str(int(passed)))


def _either(texts: list[str]) -> str:
    return " or ".join(quoted(text, 200) for text in texts)


def _exact(question: Question, text: str, subject: str = "The answer") -> Outcome:
    accepted = references(question)
    accepted += [letter for letter in _right_letters(question) if letter not in question.choices]
    given = _comparable(text)
    for reference in accepted:
        if given == _comparable(reference):
            return _rated(f"{subject} equals {quoted(reference, 200)}.", passed=True)
    return _rated(f"{subject} does not equal {_either(accepted)}.", passed=False)


def _comparable(text: str) -> str:
    # Folding alone would make 10² equal 102.
    folded = fold(re.sub(r"(?<=\d)(?=[⁰¹²³⁴-⁹])", "^", text).replace("’", "'").replace("−", "-"))
    return folded.rstrip(" .,;:!?。") or text.strip()


def _right_letters(question: Question) -> list[str]:
    accepted = references(question)
    # Case may be all that tells two choices apart, as with the genotypes "Aa" and "aa".
    spell = str if set(accepted) <= set(question.choices) else fold
    wanted = set(map(spell, accepted))
    return [letter for letter, text in zip(ascii_uppercase, question.choices, strict=False) if spell(text) in wanted]


def _choice(question: Question, answer: str) -> Outcome:
    if not question.choices:
        return Outcome("skipped", "The question has no choices.")
    if not (right := _right_letters(question)):
        return Outcome("skipped", "The question's reference is none of its choices.")
    choices = dict(zip(ascii_uppercase, question.choices, strict=False))
    letters = picked(answer, choices)
    if len(letters) > 1:
        return Outcome("unreadable", f"The answer names several choices: {', '.join(sorted(letters))}.")
    if letters:
        [letter] = letters
        return _rated(f"The answer picks {letter}. The reference is {' or '.join(right)}.", passed=letter in right)
    mentioned = set(re.findall(r"\b(?![AI] (?!is\b)[a-z]|I['’])[A-Z]\b", answer)) & choices.keys()
    if mentioned or contains(Question("", "", question.choices), answer).value == "1":
        return Outcome("unreadable", "The answer mentions a choice, but does not plainly pick it.")
    return _rated("The answer names none of the choices.", passed=False)


def _tolerance(text: str | None) -> tuple[Fraction, bool]:
    """Its size, and whether that is a share of the reference."""
    found = _TOLERANCE.fullmatch((text or "").strip() or "0")
    if not found:
        raise JuryroomError(
            f"{quoted(text or '')} is not a tolerance. Write a distance such as 0.01, or a share such as 1%."
        )
    return Fraction(found[1] + (found[2] or "")) / (100 if found[3] else 1), bool(found[3])


def _numeric(question: Question, answer: str, tolerance: str | None) -> Outcome:
    wanted = [number for reference in references(question) if (number := sole_number(reference))]
    if not wanted:
        return Outcome("skipped", "The question's reference is not a number.")
    if question.choices and (letters := picked(answer, dict(zip(ascii_uppercase, question.choices, strict=False)))):
        if len(letters) > 1:
            return _choice(question, answer)
        answer = question.choices[ascii_uppercase.index(letters.pop())]
    try:
        given = final_number(answer)
    except Unclear as doubt:
        return Outcome("unreadable", str(doubt))
    if given is None:
        return _rated("The answer gives no number.", passed=False)
    size, relative = _tolerance(tolerance)

    def near(pairs: list[tuple[Fraction, Fraction]]) -> bool:
        return any(abs(value - target) <= (size * abs(target) if relative else size) for value, target in pairs)

    gives, relation = f"The answer gives {given.written}, which", f"within {tolerance} of" if size else "equal to"
    readings = [(reference.written, *_readings(given, reference, question.text)) for reference in wanted]
    for written, sure, _ in readings:
        if near(sure):
            return _rated(f"{gives} is {relation} {written}.", passed=True)
    for written, _, doubtful in readings:
        if near(doubtful):
            return Outcome("unreadable", f"{gives} is {relation} {written} on only one of two ways to read them.")
    return _rated(f"{gives} is not {relation} {' or '.join(number.written for number in wanted)}.", passed=False)


def _readings(
    given: Number, reference: Number, asked: str
) -> tuple[list[tuple[Fraction, Fraction]], list[tuple[Fraction, Fraction]]]:
    """The values to compare, in the reference's unit: those that pass the answer, and those that cast doubt."""
    value, target = given.value, reference.value
    sure, doubtful = [(value, target)], []
    # Two numbers with the same separator mean the same by it.
    if not (given.other and reference.other and ("," in given.written) == ("," in reference.written)):
        doubtful = [(given.other or value, target), (value, reference.other or target)]
    if given.factor and not reference.factor:
        (sure if given.factor in asked.lower() else doubtful).append((value / FACTORS[given.factor], target))
    if reference.factor and not given.factor:
        (sure if reference.factor in asked.lower() else doubtful).append((value * FACTORS[reference.factor], target))
    if given.percent != reference.percent and 0 < abs(target if given.percent else value) <= 1:
        # A bare 0.5 is 50% unless the question asks for a percentage, and then it may be either.
        share = (value / 100 if given.percent else value * 100, target)
        if not re.search(r"%|per ?cent", asked, re.IGNORECASE):
            return [share], doubtful + sure
        (sure if abs(target if given.percent else value) < 1 else doubtful).append(share)
    return sure, doubtful


def _compiled(pattern: str | None) -> "regex.Pattern[str]":
    if not pattern:
        raise JuryroomError(r"The regex rule needs a pattern, such as Answer: (\w+).")
    try:
        compiled = regex.compile(pattern)
    except (regex.error, ValueError, KeyError, OverflowError, RecursionError) as error:
        raise JuryroomError(f"{quoted(pattern)} is not a regular expression: {error}.") from error
    if compiled.groups > 1:
        raise JuryroomError(
            f"The pattern has {compiled.groups} capture groups. Keep the one to compare, and write the others as (?:…)."
        )
    return compiled


def _regex(question: Question, answer: str, pattern: str | None) -> Outcome:
    compiled, found = _compiled(pattern), None
    try:
        for found in compiled.finditer(answer, timeout=PATTERN_SECONDS, concurrent=True):
            if not compiled.groups:
                return _rated(f"The pattern matches {quoted(found[0], 200)}.", passed=True)
    except (TimeoutError, MemoryError):
        return Outcome("failed", "The pattern took too long on this answer. Simplify it: avoid nested repeats.")
    if not found:
        return _rated("The pattern is not found in the answer.", passed=False)
    return _exact(question, found[1] or "", f"The capture {quoted(found[1] or '', 200)}")
