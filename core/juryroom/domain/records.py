"""The things that pass between the store, the files and the models."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from json.encoder import encode_basestring_ascii
from string import ascii_uppercase
from typing import Any, NamedTuple

from juryroom.domain.messages import Message, Messages
from juryroom.domain.scales import YES_NO, Scale

ORIGINAL = "original"
SPLITS = ("dev", "private")
TYPES = ("free text", "numeric", "multiple choice")

# Labels that a model wrote outside any run stand in for people's, but never count as theirs.
RATER_KINDS = ("human", "model-labelled", "judge", "rule")

# Only a rating with the first status has a value.
STATUSES = ("rated", "skipped", "unreadable", "cut off", "failed")

# How the items behind imported labels were chosen, which cannot be worked out afterwards.
SELECTIONS = ("complete", "random", "picked")

# A wording of a conversation holds all the user's turns, with this between them.
NEXT_TURN = "\n\n[next user turn]\n\n"

# Of a rubric or a criterion.
LONGEST_NAME = 60

# The rubric of every criterion that was made from a failure mode.
FAILURE_MODES = "failure modes (yes/no)"
# What stands before a mode's meaning: in its criterion's description, and in the scale column of a file.
FAILURE_QUESTION, FAILURE_SCALE = "Does the answer show the following failure? ", "failure mode:"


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


def basis_of(key: str, prompt: str, references: Sequence[str], reference_material: str = "") -> str:
    more = f", {in_json(reference_material)}" if reference_material else ""
    return digest_json(f"[{in_json(key)}, {in_json(prompt)}, [{', '.join(map(in_json, sorted(references)))}]{more}]")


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


class Point(NamedTuple):
    """One point of a checklist, known by its text. Meeting one with a negative weight lowers the score."""

    text: str
    weight: float = 1.0


@dataclass(frozen=True)
class Question:
    """One version of a question. `key` is the id that users see, and stays the same across versions.

    `text` is the user's turn that the agent first answers. `history` holds the messages before it, and `turns` what the
    user says after each reply. `reference_material` is what the agent never sees, such as a task's hidden goal.
    Questions with the same `conversation` are turns of one, and so are not independent.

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
    history: Messages = ()
    turns: tuple[str, ...] = ()
    checklist: tuple[Point, ...] = ()
    reference_material: str = ""
    conversation: str = ""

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
        return {ORIGINAL: NEXT_TURN.join(self.user_turns()), **self.variants}

    def user_turns(self, level: str = ORIGINAL) -> list[str]:
        """All that the user says, in order. A variant that lacks one part for each turn rewords `text` alone."""
        earlier = [one.text for one in self.history if one.role == "user"]
        if level == ORIGINAL:
            return [*earlier, self.text, *self.turns]
        parts = self.variants[level].split(NEXT_TURN)
        whole = len(parts) == len(earlier) + 1 + len(self.turns)
        return parts if whole else [*earlier, self.variants[level], *self.turns]

    def messages(self, level: str = ORIGINAL) -> Messages:
        """What an agent is sent first. There are none if the question is known only by its answers' transcripts."""
        turns = iter(self.user_turns(level))
        earlier = [one._replace(text=next(turns)) if one.role == "user" else one for one in self.history]
        asked = prompt_of(next(turns), self.context, self.choices)
        return (*earlier, Message("user", asked)) if asked else tuple(earlier)

    def further_turns(self, level: str = ORIGINAL) -> list[str]:
        return self.user_turns(level)[-len(self.turns) :] if self.turns else []

    def prompt(self, level: str = ORIGINAL) -> str:
        """All that an agent is shown, as one text. Ids are made of it, so its layout may not change."""
        if not self.history and not self.turns:
            return prompt_of(self.text if level == ORIGINAL else self.variants[level], self.context, self.choices)
        said = [*self.messages(level), *(Message("user", text) for text in self.further_turns(level))]
        calls = ["".join(f"\n{call.name}({call.arguments})" for call in one.calls) for one in said]
        return "\n\n".join(f"{one.role.capitalize()}: {one.text}{own}" for one, own in zip(said, calls, strict=True))

    def variant_id(self, level: str) -> str:
        """Changes only with what an agent is shown, so answers outlive a corrected reference."""
        return variant_id_of(self.key, self.prompt(level), self.level_keys.get(level, level))

    @property
    def basis(self) -> str:
        """Changes only with what a rater is shown, so ratings outlive a new tag. Each point is an item of its own."""
        return basis_of(self.key, self.prompt(), self.references, self.reference_material)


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
    """One thing that is judged. `levels` says what each value of the scale means.

    With `each_point`, what is rated is each point of a question's checklist, and a pass means that it is met. With
    `needs_passages`, a judge skips an answer that has none.
    """

    name: str
    scale: Scale
    description: str = ""
    levels: Mapping[str, str] = field(default_factory=dict)
    rubric: str = ""
    anchors: tuple[Anchor, ...] = ()
    each_point: bool = False
    needs_passages: bool = False

    def __post_init__(self) -> None:
        if self.is_failure_mode:
            object.__setattr__(self, "scale", YES_NO)

    @property
    def is_failure_mode(self) -> bool:
        """Its score is the share of answers with a fault, so more is worse. It is in scope only when it is named."""
        return self.rubric == FAILURE_MODES

    @classmethod
    def of_failure_mode(cls, name: str, meaning: str) -> "Criterion":
        levels = {"1": "It shows this failure.", "0": "It does not, whatever else is right or wrong with it."}
        return cls(name, YES_NO, FAILURE_QUESTION + meaning, levels, FAILURE_MODES)

    @property
    def scale_in_files(self) -> str:
        """A failure mode's has its meaning, so that no import takes a yes for a pass."""
        if self.is_failure_mode:
            return f"{FAILURE_SCALE} {self.description.removeprefix(FAILURE_QUESTION)}"
        return self.scale.exact_declaration

    def to_json(self) -> dict[str, object]:
        # The later fields are left out unless they are set, which keeps the ids of runs that were stored without them.
        later = ("anchors", "each_point", "needs_passages")
        stored = asdict(self) | {"scale": {"kind": self.scale.kind, "values": self.scale.values}}
        return {name: value for name, value in stored.items() if value or name not in later}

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
    `steps` is JSON: each request with its reply, and each use of a tool. An answer's `messages` are all that followed
    the question, and none if that was one plain reply.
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
    messages: Messages = ()
