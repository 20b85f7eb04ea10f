"""The containment rule: does the answer hold a reference, word for word?"""

import re
import unicodedata
from string import ascii_uppercase

from juryroom.errors import quoted
from juryroom.records import Outcome, Question

_ARTICLES = {"a", "an", "the"}

# A number is one word, sign and decimals included, so that 3 is not found in 3.5 or -3.
# Chinese and Japanese have no spaces, so each of their characters is a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"(?:(?<!\w)-)?\d+(?:[.,]\d+)*(?![^\W{_UNSPACED}])|[{_UNSPACED}]|[^\W_{_UNSPACED}]+[+#]*")
_THOUSANDS = re.compile(r"-?\d{1,3}(,\d{3})+(\.\d+)?")
_LETTER = re.compile(
    r"\A\(?([A-Z])(?:[).:]|[ \t]*(?:\n|\Z))|(?i:answer|option|choice)(?: is)?:?\s*\(?([A-Z])(?![\w'’])"
)


def references(question: Question) -> list[str]:
    """The accepted answers in words: a reference that is a choice's letter becomes that choice."""
    by_letter = dict(zip(ascii_uppercase, question.choices, strict=False))
    return [r if r in question.choices else by_letter.get(r.upper(), r) for r in question.references]


def contains(question: Question, answer: str) -> Outcome:
    accepted = references(question)
    if question.choices:
        return _choice(question, accepted, answer)
    for reference in accepted:
        if _holds(answer, reference):
            return Outcome("rated", f"The answer contains {quoted(reference, 200)}.", "1")
    wanted = " or ".join(quoted(reference, 200) for reference in accepted)
    return Outcome("rated", f"The answer does not contain {wanted}, ignoring case, punctuation and articles.", "0")


def _choice(question: Question, accepted: list[str], answer: str) -> Outcome:
    """The choice that the answer picks by its letter, or else by its text."""
    by_letter = dict(zip(ascii_uppercase, question.choices, strict=False))
    letters = {first or later for first, later in _LETTER.findall(answer.replace("*", ""))} & by_letter.keys()
    if not letters:
        held = {letter: choice for letter, choice in by_letter.items() if _holds(answer, choice)}
        # "dark red" also holds the choice "red".
        letters = {
            k
            for k, choice in held.items()
            if not any(len(o) > len(choice) and _holds(o, choice) for o in held.values())
        }
    if len(letters) > 1:
        return Outcome("unreadable", f"The answer names several choices: {', '.join(sorted(letters))}.")
    if not letters:
        return Outcome("rated", "The answer names none of the choices.", "0")
    [letter] = letters
    right = by_letter[letter].casefold() in map(str.casefold, accepted)
    return Outcome(
        "rated", f"The answer picks {letter}, which is {'' if right else 'not '}the reference.", str(int(right))
    )


def _holds(answer: str, reference: str) -> bool:
    wanted, words = _words(reference), _words(answer)
    if not set(wanted) - _ARTICLES:
        # Nothing is left of "A" or "%", and nothing is in every answer: look for it exactly as written.
        return bool(re.search(rf"(?<![^\W\d]){re.escape(reference)}(?!\w)", answer))
    # The last word of "vitamin A" is no article.
    ignored = _ARTICLES - {wanted[-1]}
    needle, haystack = (" ".join(word for word in text if word not in ignored) for text in (wanted, words))
    return f" {needle} " in f" {haystack} "


def _words(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", text.replace("−", "-")).casefold()
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return [word.replace(",", "") if _THOUSANDS.fullmatch(word) else word for word in _WORD.findall(plain)]
