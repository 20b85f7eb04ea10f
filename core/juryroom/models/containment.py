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
_LETTER = re.compile(r"(?i:(?:the )?(?:correct )?answer(?: is)?:? )?\(?([A-Z])(?:[).:]|$)")


def references(question: Question) -> list[str]:
    """The accepted answers in words: a reference that is a choice's letter becomes that choice."""
    by_letter = dict(zip(ascii_uppercase, question.choices, strict=False))
    return [r if r in question.choices else by_letter.get(r.upper(), r) for r in question.references]


def contains(question: Question, answer: str) -> Outcome:
    accepted = references(question)
    chosen = _LETTER.match(answer.replace("*", ""))
    if chosen and (place := ascii_uppercase.index(chosen[1])) < len(question.choices):
        right = question.choices[place].casefold() in map(str.casefold, accepted)
        evidence = f"The answer picks {chosen[1]}, which is {'' if right else 'not '}the reference."
        return Outcome("rated", evidence, str(int(right)))
    for reference in accepted:
        if _holds(answer, reference):
            return Outcome("rated", f"The answer contains {quoted(reference, 200)}.", "1")
    wanted = " or ".join(quoted(reference, 200) for reference in accepted)
    return Outcome("rated", f"The answer does not contain {wanted}, ignoring case, punctuation and articles.", "0")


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
