"""What a question accepts, where its references may be its choices' letters."""

from string import ascii_uppercase

from juryroom.domain.records import Question
from juryroom.domain.scales import fold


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
