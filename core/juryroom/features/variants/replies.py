"""Whether a rewording still asks, or has turned into a reply."""

import re
from collections.abc import Iterator

from juryroom.errors import quoted
from juryroom.features.variants import english
from juryroom.features.variants.words import MARKS, STOPS, Wording

_WISH = re.compile(
    r" (?:wonder|wondering|curious|(?:like|love|wish|want|need) to (?:know|ask|learn)|wanna know|any idea"
    r"|inquire|enquire|request|(?:could|would|can|will) you|you (?:could|would)) "
)
_FILLER = MARKS | english.COMMON - {"yes", "no", "true", "false"}
_BEFORE_REQUEST = MARKS | {"please", "kindly", "so", "just", "now", "and", "then", "hey", "briefly", "pray"}


def faults(original: Wording, variant: Wording) -> Iterator[str]:
    """A reply in place of the question, or after it, whether or not it is right."""
    if not variant.vocabulary - MARKS:
        yield "It has no words."
    elif (asked := _tokens_after_request(original)) is None:
        return
    elif (rest := _tokens_after_request(variant)) is None:
        if original.english:
            yield "It is no longer a question or a request."
    elif not asked and variant.english and set(variant.words[-rest:] if rest else ()) - original.vocabulary - _FILLER:
        extra = " ".join(token for token in variant.tokens[-rest:] if token not in MARKS)
        yield f"It goes on after the question: {quoted(extra)}."


def _tokens_after_request(wording: Wording) -> int | None:
    """How many tokens follow the last sentence that asks for something; None if none does."""
    words, end = wording.words, len(wording.words)
    for start in range(end - 1, -1, -1):
        if start and words[start - 1] not in ".?!\n":
            continue
        if _asks(words[start:end]):
            return len(words) - end
        end = start
    return None


def _asks(sentence: list[str]) -> bool:
    if sentence[-1] == "?" or _WISH.search(f" {' '.join(sentence)} "):
        return True
    # A search query has no question mark, nor any other.
    query = sentence[-1] not in STOPS
    return any(
        (before in _BEFORE_REQUEST and word in english.REQUESTS)
        or (query and (word in english.ASKING or (before == "." and word in english.AUXILIARIES)))
        for before, word in zip([".", *sentence], sentence, strict=False)
    )
