"""What a question's own wording says about its answers: the options that it lists, and the words that it opposes."""

import re
from dataclasses import replace
from string import ascii_uppercase

from juryroom.domain.records import Question
from juryroom.models.reader.words import ARTICLES, Words

_KEY = re.compile(r"\(?([A-Z])\)?")
_LABEL = re.compile(r"(?<!\S)(?:\(([A-Z])\)|([A-Z])[).:]) ")
_OPPOSED = re.compile(r"\b(?:(\w{1,40}), )?(\w{1,40})(,?) or (?:the |an? )?(\w{1,40})")
_QUOTES = re.compile(r"""["“”'`*]""")


def with_listed_choices(question: Question) -> Question:
    """With the options in its text as its choices, if it has no others and every reference is an option's letter."""
    keys = [key[1] for reference in question.references if (key := _KEY.fullmatch(reference))]
    if question.choices or not keys or len(keys) < len(question.references):
        return question
    # The last list counts, since worked examples may come before the question.
    listed: list[re.Match[str]] = []
    labels: list[re.Match[str]] = []
    for label in _LABEL.finditer(question.text):
        letter = label[1] or label[2]
        if letter == "A":
            labels = [label]
        elif labels and ord(letter) - ord("A") == len(labels):
            labels.append(label)
            listed = labels
    ends = [*(label.start() for label in listed[1:]), None]
    texts = [question.text[label.end() : end].partition("\n")[0] for label, end in zip(listed, ends, strict=False)]
    options = dict(zip(ascii_uppercase, (text.strip(" ,;") for text in texts), strict=False))
    if not set(keys) <= options.keys():
        return question
    return replace(question, choices=tuple(options.values()), references=tuple(options[key] for key in keys))


def rivals(asked: str, wanted: Words) -> set[str]:
    """The words that the question sets against the reference, as "negative" in "Is it positive or negative?"."""
    found: set[str] = set()
    if not wanted.plain or not re.search(r"\bor\b", asked):
        return found
    own = set(wanted.plain) - ARTICLES
    for first, before, comma, after in _OPPOSED.findall(_QUOTES.sub("", asked)):
        # In "Which is larger, Paris or Rome?" the word before the comma is no option.
        listed = comma or own & set(Words(first).plain)
        opposed = set(Words(f"{first if listed else ''} {before} {after}").plain)
        if opposed & own:
            found |= opposed - own
    return found - {"not"} if found and Words(asked).holds(wanted) else set()
