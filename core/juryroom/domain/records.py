"""The things that pass between the store, the files and the models."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from json.encoder import encode_basestring_ascii
from string import ascii_uppercase
from typing import Any

from juryroom.domain.scales import Scale

ORIGINAL = "original"
SPLITS = ("dev", "private")
TYPES = ("free text", "numeric", "multiple choice")

# Labels that a model wrote outside any run stand in for people's, but never count as theirs.
RATER_KINDS = ("human", "model-labelled", "judge", "rule")

# Only a rating with the first status has a value.
STATUSES = ("rated", "skipped", "unreadable", "cut off", "failed")

# How the items behind imported labels were chosen, which cannot be worked out afterwards.
SELECTIONS = ("complete", "random", "picked")

# Of a rubric or a criterion.
LONGEST_NAME = 60


_AMOUNT = re.compile(r"[+−-]?\.?\d+([.,/]\d+)*([eE][+-]?\d+)?")
in_json = encode_basestring_ascii

_JSON = json.JSONEncoder(sort_keys=True)
_HASHER = hashlib.blake2b(digest_size=8)


def digest(*parts: object) -> str:
    """An id made from content, so that storing the same thing twice stores it once."""
    return digest_json(_JSON.encode(parts))


def digest_json(text: str) -> str:
    """`digest` of parts that are already written as a JSON list, which `in_json` does in a third of the time.

    An import needs several ids for each question and answer.
    """
    hasher = _HASHER.copy()
    hasher.update(text.encode())
    return hasher.hexdigest()


def prompt_of(text: str, context: str, choices: Sequence[str]) -> str:
    if not context and not choices:
        return text
    options = "\n".join(f"{ascii_uppercase[i]}. {choice}" for i, choice in enumerate(choices))
    return "\n\n".join(part for part in (context, text, options) if part)


def variant_id_of(key: str, prompt: str, level_key: str = ORIGINAL) -> str:
    return digest_json(f"[{in_json(key)}, {in_json(level_key)}, {in_json(prompt)}]")


def basis_of(key: str, prompt: str, references: Sequence[str]) -> str:
    return digest_json(f"[{in_json(key)}, {in_json(prompt)}, [{', '.join(map(in_json, sorted(references)))}]]")


def repeat_name(judge: str, repeat: int | None) -> str:
    """Each further time that a judge is asked counts as a rater, under the judge's name with this ending."""
    return f"{judge} (repeat {repeat})" if repeat else judge


def without_repeat(rater: str) -> str:
    return re.sub(r" \(repeat \d+\)\Z", "", rater)


@dataclass(frozen=True)
class Level:
    """A formality level. `description` tells a model how to write at it; `key` outlasts a change of name."""

    name: str
    description: str = ""
    key: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "key", self.key or self.name)


DEFAULT_LEVELS = (
    Level("formal", "Polite and precise, as in an official letter: full sentences, no contractions."),
    Level("neutral", "Plain standard language, as in a textbook: neither stiff nor chatty."),
    Level("casual", "Relaxed, as in a message to a friend: contractions and everyday words."),
)
LEVELS = tuple(level.name for level in DEFAULT_LEVELS)


@dataclass(frozen=True)
class Question:
    """One version of a question. `key` is the id that users see, and stays the same across versions.

    The store fills in `level_keys`, the key of each level whose name is not its key.
    """

    key: str
    text: str
    references: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()
    context: str = ""
    tags: tuple[str, ...] = ()
    variants: Mapping[str, str] = field(default_factory=dict)
    source: str = ""
    written: str = ""
    private: bool = False
    level_keys: Mapping[str, str] = field(default_factory=dict, compare=False)

    @property
    def split(self) -> str:
        return SPLITS[self.private]

    @property
    def type(self) -> str:
        if self.choices:
            return "multiple choice"
        return "numeric" if self.references and all(map(_AMOUNT.fullmatch, self.references)) else "free text"

    @property
    def wordings(self) -> dict[str, str]:
        """The text at each formality level, the original first."""
        return {ORIGINAL: self.text, **self.variants}

    def prompt(self, level: str = ORIGINAL) -> str:
        """All that an agent is shown."""
        return prompt_of(self.text if level == ORIGINAL else self.variants[level], self.context, self.choices)

    def variant_id(self, level: str) -> str:
        """Changes only with what an agent is shown, so answers outlive a corrected reference."""
        return variant_id_of(self.key, self.prompt(level), self.level_keys.get(level, level))

    @property
    def basis(self) -> str:
        """Changes only with what a rater is shown, so ratings outlive a new tag."""
        return basis_of(self.key, self.prompt(), self.references)


@dataclass(frozen=True)
class Anchor:
    """An example of an answer that deserves `value`, and why. For a pair, `other_answer` is B."""

    value: str
    answer: str
    question: str = ""
    reason: str = ""
    other_answer: str = ""


@dataclass(frozen=True)
class Criterion:
    """One thing that is judged. `levels` says what each value of the scale means."""

    name: str
    scale: Scale
    description: str = ""
    levels: Mapping[str, str] = field(default_factory=dict)
    rubric: str = ""
    anchors: tuple[Anchor, ...] = ()

    def to_json(self) -> dict[str, object]:
        # Without `anchors` if there are none, which keeps the ids of runs that were stored without that key.
        return {name: value for name, value in asdict(self).items() if name != "anchors" or value}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Criterion":
        scale = Scale(stored["scale"]["kind"], tuple(stored["scale"]["values"]))
        anchors = tuple(Anchor(**anchor) for anchor in stored.get("anchors", ()))
        return cls(**{**stored, "scale": scale, "anchors": anchors})


@dataclass(frozen=True)
class Rubric:
    """One version of a rubric. A built-in one has no time of creation."""

    name: str
    criteria: tuple[Criterion, ...]
    version: int = 1
    created: str = ""


@dataclass(frozen=True)
class Outcome:
    """What one call to an agent or a judge gave.

    `text` is the answer, the justification, or the cause of a failure. An answer's status is `answered`,
    `cut off` or `failed`; a rating's is one of STATUSES. `cost` is in US dollars, and None where no price is known.
    `steps` is JSON: each request with its reply, and each use of a tool.
    """

    status: str
    text: str
    value: str | None = None
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    seconds: float | None = None
    steps: str = "[]"
