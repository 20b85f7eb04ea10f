"""Whether a wording has moved towards its level, judged by the marker words that it gained and dropped."""

from juryroom.errors import quoted
from juryroom.features.variants.english import CASUAL, CASUAL_PHRASES, CONTRACTED_IS, FORMAL, SLANG, STIFF
from juryroom.features.variants.words import Wording

_CONTRACTED = ("n't", "'re", "'ve", "'ll", "'d", "'m")


def fault(original: Wording, variant: Wording, level: str) -> str | None:
    # A marker that the original has too may be its subject ("Who plays the Dude?"), unless it opens the text.
    own = (variant.vocabulary - original.vocabulary) | set(variant.words[:1])
    unfit = {"formal": SLANG, "neutral": SLANG | STIFF, "casual": STIFF}.get(level, frozenset()) & own
    if unfit:
        word = min(unfit)
        return f"The word {quoted(word)} is too {'stiff' if word in STIFF else 'chatty'} for {level} wording."
    if level not in ("formal", "casual"):
        return None
    rise = _formality(variant) - _formality(original)
    if (rise if level == "formal" else -rise) > 0:
        return None
    return f"The wording is no more {level} than the original."


def _formality(wording: Wording) -> int:
    words = wording.vocabulary
    casual = len(words & CASUAL) + sum(f" {phrase} " in wording.line for phrase in CASUAL_PHRASES)
    casual += sum(word in CONTRACTED_IS or word.endswith(_CONTRACTED) for word in words if "'" in word)
    return len(words & FORMAL) - casual - (wording.words[:1] == ["so"])
