"""What a question accepts, where its references may be its choices' letters."""

import re
from dataclasses import replace
from string import ascii_uppercase

from juryroom.domain.records import Question
from juryroom.domain.scales import fold

_KEY = re.compile(r"\(?([A-Z])\)?")
_LABEL = re.compile(r"(?<!\S)(?:\(([A-Z])\)|([A-Z])[).:]) ")


def lettered(question: Question) -> dict[str, str]:
    return dict(zip(ascii_uppercase, question.choices, strict=False))


def references(question: Question) -> list[str]:
    """The accepted answers in words: a reference that is a choice's letter becomes that choice."""
    by_letter = lettered(question)
    return [r if r in question.choices else by_letter.get(r.upper(), r) for r in question.references]


def right_letters(question: Question) -> list[str]:
    accepted = references(question)
    # Case may be all that tells two choices apart, as with the genotypes "Aa" and "aa".
    spell = str if set(accepted) <= set(question.choices) else fold
    wanted = set(map(spell, accepted))
    return [letter for letter, text in lettered(question).items() if spell(text) in wanted]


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
