"""Names that a rewording lost or brought in, known by their capitals."""

from collections.abc import Iterator
from itertools import groupby

from juryroom.errors import quoted
from juryroom.features.variants import english
from juryroom.features.variants.words import STOPS, Wording

_AFTER_VERB = english.DETERMINERS | english.ASKING


def faults(original: Wording, variant: Wording) -> Iterator[str]:
    yield from (f"The name {quoted(name)} is missing." for name in _absent(original, variant, opening=True))
    for name in _absent(variant, original, opening=False):
        yield f"The name {quoted(name)} is not in the original."


def _absent(source: Wording, other: Wording, *, opening: bool) -> list[str]:
    """The capitalised words that the other text lacks. With `opening`, also a sentence's first if it may be a name."""
    words = [".", *source.words, "."]
    names = []
    absent = source.vocabulary - other.vocabulary
    for place in [place for place, word in enumerate(source.words, 1) if word in absent]:
        token = source.tokens[place - 1]
        if not token[0].isupper():
            continue
        word, first = words[place].partition("'")[0], words[place - 1] in STOPS
        if word in english.CHATTER or word in english.UNITS or word in english.CARDINALS:
            continue
        if len(word) == 1 and (words[place - 1] in ("°", "degrees") or words[place - 1][-1].isdigit()):
            continue
        common = word in english.COMMON or words[place].endswith("n't")
        verb = words[place + 1] in _AFTER_VERB or word.endswith(english.NOT_NAMES)
        if first and (common or word in english.ORDINALS or not opening or verb):
            continue
        if not common or word in ("us", "may", "will"):
            names.append(token.partition("'")[0])
    if not names or "".join(source.tokens).isupper():
        return []
    stems = {word.partition("'")[0].removesuffix("s") for word in other.vocabulary}
    # "UK" and "United Kingdom" are one name.
    stems |= {short.removesuffix("s") for short in _initials(other)}
    stems |= {w.removesuffix("s") for short, run in _initials(source).items() if short in other.vocabulary for w in run}
    return [name for name in names if name.casefold().removesuffix("s") not in stems]


def _initials(wording: Wording) -> dict[str, list[str]]:
    runs = ([token.casefold() for token in run] for upper, run in groupby(wording.tokens, str.istitle) if upper)
    return {"".join(word[0] for word in run): run for run in runs if len(run) > 1}
