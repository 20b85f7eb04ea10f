"""The things that pass between the store, the files and the models."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from string import ascii_uppercase

from juryroom.scales import Scale

ORIGINAL = "original"
LEVELS = ("formal", "neutral", "casual")

# Labels that a model wrote outside any run stand in for people's, but never count as theirs.
RATER_KINDS = ("human", "model-labelled", "judge", "rule")

# Only a rating with the first status has a value.
STATUSES = ("rated", "skipped", "unreadable", "cut off", "failed")

# How the items behind imported labels were chosen, which cannot be worked out afterwards.
SELECTIONS = ("complete", "random", "picked")


def digest(*parts: object) -> str:
    """An id made from content, so that storing the same thing twice stores it once."""
    return hashlib.blake2b(json.dumps(parts, sort_keys=True).encode(), digest_size=8).hexdigest()


@dataclass(frozen=True)
class Level:
    """A formality level. `description` tells a model how to write at it."""

    name: str
    description: str = ""


DEFAULT_LEVELS = (
    Level("formal", "Polite and precise, as in an official letter: full sentences, no contractions."),
    Level("neutral", "Plain standard language, as in a textbook: neither stiff nor chatty."),
    Level("casual", "Relaxed, as in a message to a friend: contractions and everyday words."),
)


@dataclass(frozen=True)
class Question:
    """One version of a question. `key` is the id that users see, and stays the same across versions."""

    key: str
    text: str
    references: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()
    context: str = ""
    tags: tuple[str, ...] = ()
    variants: Mapping[str, str] = field(default_factory=dict)

    @property
    def wordings(self) -> dict[str, str]:
        """The text at each formality level, the original first."""
        return {ORIGINAL: self.text, **self.variants}

    def prompt(self, level: str = ORIGINAL) -> str:
        """All that an agent is shown."""
        options = "\n".join(f"{ascii_uppercase[i]}. {choice}" for i, choice in enumerate(self.choices))
        return "\n\n".join(part for part in (self.context, self.wordings[level], options) if part)

    def variant_id(self, level: str) -> str:
        """Changes only with what an agent is shown, so answers outlive a corrected reference."""
        return digest(self.key, level, self.prompt(level))

    @property
    def basis(self) -> str:
        """Changes only with what a rater is shown, so ratings outlive a new tag."""
        return digest(self.key, self.prompt(), sorted(self.references))


@dataclass(frozen=True)
class Criterion:
    """One thing that is judged. `levels` says what each value of the scale means."""

    name: str
    scale: Scale
    description: str = ""
    levels: Mapping[str, str] = field(default_factory=dict)
    rubric: str = ""


@dataclass(frozen=True)
class Outcome:
    """What one call to an agent or a judge gave.

    `text` is the answer, the justification, or the cause of a failure. An answer's status is `answered`,
    `cut off` or `failed`; a rating's is one of STATUSES.
    """

    status: str
    text: str
    value: str | None = None
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
