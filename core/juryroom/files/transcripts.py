"""Which part of a transcript is the question, and which is the answer."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from typing import NamedTuple, TypeVar

from juryroom.domain import messages
from juryroom.domain.messages import Message, Messages
from juryroom.domain.records import Question
from juryroom.errors import counted
from juryroom.files.cells import clean, plain, to_text

Group = TypeVar("Group", bound=Hashable)

_MEDIA = re.compile(r"\[([^\[\]\n]{1,60}?) not stored[:\]]")


class Said(NamedTuple):
    """What a row says of an answer besides its text. `steps` gives each passage's place in the whole conversation."""

    transcript: Messages = ()
    passages: Messages = ()
    steps: tuple[int, ...] = ()


def system_prompt(given: Messages) -> Messages:
    return given[: next((place for place, one in enumerate(given) if one.role != "system"), len(given))]


def without_system(given: Messages) -> Messages:
    return given[len(system_prompt(given)) :]


def opening(transcript: Messages, answer: str = "") -> Messages:
    """The messages up to the user's first; or all, if they end with the user and the `answer` is given beside them."""
    final = messages.final_text(transcript)
    if answer and transcript and transcript[-1].role == "user" and plain(answer) != plain(final):
        return transcript
    first = next((place for place, one in enumerate(transcript) if one.role == "user" and one.text.strip()), -1)
    return transcript[: first + 1]


def questions_of(keys: Sequence[str], agents: Sequence[str], openings: Sequence[Messages]) -> list[Messages]:
    """What of each opening is the question: nothing where one id's transcripts open differently.

    A system prompt is the agent's own, so that agents that differ in it answer the same questions. It belongs to the
    question only if it changes from one question to the next, and not between the answers to one.
    """
    # Most transcripts share one long prompt.
    systems, rests = list(map(cache(_wording), map(system_prompt, openings))), list(map(without_system, openings))
    wordings = [_wording(rest) for rest in rests]
    if _varying(agents, systems):
        # Without ids, an agent that has two prompts for the same words has been asked two questions.
        named = list(zip(keys, wordings, strict=True))
        by_agent = _varying(list(zip(named, agents, strict=True)), systems)
        told_apart, own = {name for name, _ in by_agent if not name[0]}, _varying(named, systems)
        shared = not own - told_apart
        rests = [
            whole if rest and (shared or name in told_apart) else rest
            for whole, rest, name in zip(openings, rests, named, strict=True)
        ]
    simulated = _varying(keys, wordings) - {""}
    return [() if key in simulated else rest for key, rest in zip(keys, rests, strict=True)]


def _varying(groups: Sequence[Group], values: Sequence[Hashable]) -> set[Group]:
    """The groups that have more than one value."""
    seen: dict[Group, Hashable] = {}
    return {group for group, value in zip(groups, values, strict=True) if seen.setdefault(group, value) != value}


def _wording(given: Messages) -> tuple[tuple[str, str], ...]:
    return tuple((one.role, plain(one.text)) for one in given)


def history_and_text(asked: Messages) -> tuple[Messages, str]:
    """The user's last turn is the question's text. Whatever follows it is left out."""
    last = next((place for place in reversed(range(len(asked))) if asked[place].role == "user"), None)
    if last is None:
        return (), ""
    return storable(asked[:last]), to_text(asked[last].text)


def storable(history: Messages) -> Messages:
    """With its texts cleaned as any cell's are, since a variant rewords them through cells."""
    return tuple(one._replace(text=clean(one.text)) for one in messages.from_json(stored(history).decode()))


def stored(given: Messages) -> bytes:
    """In UTF-8. As a Python text, one curly quotation mark would double a transcript's size."""
    # A lone surrogate, which JSON can spell, can be neither stored nor sent.
    return messages.to_json(given).encode(errors="replace")


def alike(one: Messages, other: Messages) -> bool:
    """Whether they differ at most in spacing."""
    return len(one) == len(other) and all(
        a == b or a._replace(text=plain(a.text)) == b._replace(text=plain(b.text))
        for a, b in zip(one, other, strict=True)
    )


def asks(transcript: Messages, question: Question, level: str) -> bool:
    """Whether a transcript can be of this question. An agent's prompt may have put more words around it."""
    turns = question.user_turns(level)
    said = [plain(one.text) for one in transcript if one.role == "user"]
    wanted = map(plain, turns[: len(turns) - len(question.turns)])
    return all(not turn or any(turn in text for text in said) for turn in wanted)


def answer_in(
    said: Said, question: Question, level: str, text: str | None, failed: bool
) -> tuple[str | None, Messages]:
    """An answer's final text, and the messages that are stored with it. `text` is what the row gives as the answer."""
    asked = question.messages(level)
    own = list(_after(_with_turns(said.transcript, question.further_turns(level)), asked))
    replied = own and own[-1].role == "assistant" and not own[-1].calls
    if text and not failed and not replied and plain(text) != plain(messages.final_text(own)):
        own.append(Message("assistant", text))
    if text is None and not any(one.role == "assistant" for one in own):
        return None, ()
    if said.steps:
        for step, passage in zip(said.steps, said.passages, strict=True):
            own.insert(max(step - 1 - len(asked), 0), passage)
    else:
        place = usual_place(own)
        own[place:place] = said.passages
    return text or to_text(messages.final_text(own)), messages.beyond_text(own) if own else ()


def usual_place(given: Sequence[Message]) -> int:
    """Where passages stand unless a file says otherwise: before the agent's last message."""
    return next((place for place in reversed(range(len(given))) if given[place].role == "assistant"), len(given))


def only_replies(transcript: Messages) -> int:
    """How many further replies it holds, if it leaves the user's turns between them blank, as MT-Bench's answers do."""
    roles = [one.role if one.text or one.role != "user" else "" for one in transcript[:3]]
    return len(transcript) // 2 if roles == ["assistant", "", "assistant"] else 0


def _with_turns(transcript: Messages, turns: Sequence[str]) -> Messages:
    if not only_replies(transcript):
        return transcript
    kept = transcript[: 2 * len(turns) + 1]
    return tuple(Message("user", turns[place // 2]) if place % 2 else one for place, one in enumerate(kept))


def _after(transcript: Messages, asked: Messages) -> Messages:
    """The transcript without the question. It stays whole if it words the question otherwise."""
    system = len(system_prompt(transcript))
    for part in filter(None, (asked, without_system(asked), asked[-1:])):
        wording = _wording(part)
        for start in range(system, max(system - len(part), -1), -1):
            if _wording(transcript[start : start + len(part)]) == wording:
                return transcript[:start] + transcript[start + len(part) :]
    return transcript


def media_note(texts: Iterable[str]) -> list[str]:
    kinds: dict[str, int] = defaultdict(int)
    for text in texts:
        for kind in _MEDIA.findall(text) if " not stored" in text else ():
            kinds[kind] += 1
    found = ", ".join(f"{kind}: {count:,}" for kind, count in kinds.items())
    total = counted(sum(kinds.values()), "attachment")
    return [f"Not stored: {total} ({found}). Each is named in its place, and no judge sees it."] if kinds else []
