"""Judges that need no model: each compares an answer with the references, or with a pattern, by a fixed rule.

The reader is imported where it is used, since every command loads this module.
"""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from juryroom.domain.records import Outcome, Question
from juryroom.errors import JuryroomError, listed, quoted

if TYPE_CHECKING:
    import regex

    from juryroom.models.reader.findings import Finding

# Raise this when a rule may judge the same answer otherwise, so that its verdicts are stored as a new version's.
READER = 2

RULES = {
    "exact": "The final answer is a reference and nothing more, ignoring case, spacing and final punctuation.",
    "contains": "The final answer gives a reference: a choice by its letter, a number by value, text word for word.",
    "numeric": "The final number or formula equals a reference, or lies within a tolerance of it.",
    "choice": "The answer picks the right choice, by its letter or by its text.",
    "regex": "A pattern is found in the answer. If it has a group, what that captures equals a reference.",
}
# It reads an answer's calls and not its text. See tool_use.py.
TOOL = "tool"
TOOL_HELP = (
    "The agent made these calls, and not those. With neither, it must make the calls in a question's references."
)

PATTERN_SECONDS = 2.0
NO_REFERENCE = "The question has no reference to compare the answer with."


def check(rule: str, *, pattern: str | None = None, tolerance: str | None = None) -> None:
    """Refuse an unknown rule, and settings that are missing, malformed or meant for another rule."""
    if rule not in RULES:
        raise JuryroomError(f"There is no rule {quoted(rule)}. Choose one of: {listed(RULES)}.")
    for name, setting, owner in (("pattern", pattern, "regex"), ("tolerance", tolerance, "numeric")):
        if setting and rule != owner:
            raise JuryroomError(f"The {rule} rule takes no {name}. Leave it out, or use the {owner} rule.")
    if rule == "regex":
        compile_pattern(pattern)
    if tolerance:
        from juryroom.models.reader.amounts import Tolerance

        Tolerance.parse(tolerance)


def needs_reference(rule: str, pattern: str | None) -> bool:
    return rule != "regex" or compile_pattern(pattern).groups > 0


def apply(
    rule: str, question: Question, answer: str, *, pattern: str | None = None, tolerance: str | None = None
) -> Outcome:
    """Pass or fail with the evidence; `unreadable` for an ambiguous answer, `skipped` for an unsuited question."""
    from juryroom.models.reader import algebra, amounts, findings, grading, references, thoughts

    check(rule, pattern=pattern, tolerance=tolerance)
    # A further turn such as "Are you sure?" keeps the options and units of those before it.
    question = references.with_listed_choices(replace(question, text="\n\n".join([question.text, *question.turns])))
    if unsuited := _unsuited(rule, question, pattern):
        return Outcome("skipped", unsuited)
    said = thoughts.without_thoughts(answer)
    try:
        if not said and answer.strip():
            found = findings.Finding(False, "The reply is all thinking, and gives no answer.")
        elif rule == "regex":
            found = _regex(question, said, pattern)
        elif rule == "exact":
            found = grading.of_first_question(question, said, partial(grading.by_equality, question))
        else:
            compare = grading.by_value if rule == "numeric" else grading.by_type
            allowed = amounts.Tolerance.parse(tolerance)
            found = grading.of_first_question(question, said, partial(compare, question, tolerance=allowed))
    except findings.Unclear as doubt:
        return Outcome("unreadable", str(doubt))
    except (algebra.Unfinished, TimeoutError) as error:
        return Outcome("failed", str(error))
    return Outcome("rated", found.evidence, str(int(found.passed)))


def _unsuited(rule: str, question: Question, pattern: str | None) -> str | None:
    from juryroom.models.reader import grading, references

    if not question.references and needs_reference(rule, pattern):
        return NO_REFERENCE
    if rule == "numeric" and not any(map(grading.is_mathematics, grading.results(question))):
        return "The question's reference is not a number or a formula."
    if rule == "choice" and not references.right_letters(question):
        return (
            "The question's reference is none of its choices." if question.choices else "The question has no choices."
        )
    return None


def compile_pattern(pattern: str | None) -> "regex.Pattern[str]":
    import regex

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


def _regex(question: Question, answer: str, pattern: str | None) -> "Finding":
    from juryroom.models.reader import grading
    from juryroom.models.reader.findings import Finding

    compiled, found = compile_pattern(pattern), None
    try:
        for found in compiled.finditer(answer, timeout=PATTERN_SECONDS, concurrent=True):
            if not compiled.groups:
                return Finding(True, f"The pattern matches {quoted(found[0], 200)}.")
    except (TimeoutError, MemoryError) as error:
        raise TimeoutError("The pattern took too long on this answer. Simplify it: avoid nested repeats.") from error
    if not found:
        return Finding(False, "The pattern is not found in the answer.")
    return grading.by_equality(question, found[1] or "", f"The capture {quoted(found[1] or '', 200)}")
