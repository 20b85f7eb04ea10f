"""The reference of a multiple-choice question: a choice's text, its letter, or its position."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from juryroom.domain.scales import fold
from juryroom.errors import Ambiguous, JuryroomError, listed, quoted
from juryroom.files.columns import Column, combine, either, first_rows, groups
from juryroom.files.tables import Problems, Table

_MEANINGS = {"text": "as its text", "letter": "as its letter", "from-0": "counted from 0", "from-1": "counted from 1"}
TYPES = tuple(_MEANINGS)
# A typed file has a number where the choices are texts.
NUMBER = "number"

_STARTS = {"from-0": 0, "from-1": 1}
_WHOLE = re.compile(r"[0-9]{1,2}(\.0)?")

Key = tuple[int, tuple[str, ...], str]


def choice_problem(choices: Sequence[str], references: Sequence[str]) -> str:
    if choices and not 2 <= len(choices) <= len(ascii_uppercase):
        return f"needs 2 to {len(ascii_uppercase)} choices, written as one | two"
    known = {*map(str.casefold, choices), *ascii_uppercase[: len(choices)].casefold()}
    for reference in references:
        if choices and reference.casefold() not in known:
            return f": the reference {quoted(reference)} is neither one of the choices nor the letter of one"
    return ""


def named(choices: Sequence[str], reference: str) -> str:
    """The choice that a stored reference means: the one with that text, else the one with that letter."""
    return reference if reference in choices else _choice("letter", choices, reference) or reference


def needs_type(choices: Sequence[str], references: Sequence[str]) -> bool:
    """Whether a reference names different choices as a text and in another way."""
    return any(
        one in choices and any(_choice(kind, choices, one) not in (None, one) for kind in TYPES) for one in references
    )


def read_keys(
    table: Table, choices: Column[tuple[str, ...]], references: Column[tuple[str, ...]], problems: Problems
) -> tuple[Column[tuple[str, ...]], list[str]]:
    """The references as they are stored, and notes. One key type is inferred for all rows that give none."""
    said = table.reading.key_type
    if said not in (None, *TYPES):
        raise JuryroomError(f"The key type must be one of {listed(TYPES)}.")
    kinds = table.column("key_type").map(lambda kind: fold(kind) if fold(kind) in TYPES else said or fold(kind))
    problems.add_all(
        kinds.where(lambda kind: kind not in ("", NUMBER, *TYPES)),
        lambda row: f"has the key_type {quoted(kinds[row])}; use one of {listed(TYPES)}",
    )
    rows = first_rows(groups(choices, references, kinds))
    keys = [
        (row, own, one)
        for row, own, given, kind in zip(rows, choices.at(rows), references.at(rows), kinds.at(rows), strict=True)
        if kind not in TYPES and not choice_problem(own, ())
        for one in (given if own else ())
    ]
    found = _inferred(table, keys, NUMBER in kinds.values) if keys else "text"

    def stored(own: Sequence[str], given: Sequence[str], kind: str) -> tuple[str, ...]:
        return tuple(_stored(kind if kind in TYPES else found, own, one) for one in given)

    read = combine(stored, choices, references, kinds)
    beyond = combine(_out_of_range, choices, references, kinds)
    problems.add_causes(either(beyond.where(bool), beyond, combine(choice_problem, choices, read)))
    if found in _STARTS:
        return read, [f"The references are positions among the choices, {_MEANINGS[found]}."]
    if found == "letter" and any(_stored(found, own, one) != one for _, own, one in keys):
        return read, ["The references are letters, also where a choice's text is that letter."]
    return read, []


def _choice(kind: str, choices: Sequence[str], reference: str) -> str | None:
    if kind == "text":
        alike = (choice for choice in choices if choice.casefold() == reference.casefold())
        return reference if reference in choices else next(alike, None)
    if kind == "letter":
        place = ascii_uppercase.find(reference.upper()) if len(reference) == 1 else -1
    else:
        place = int(float(reference)) - _STARTS[kind] if _WHOLE.fullmatch(reference) else -1
    return choices[place] if 0 <= place < len(choices) else None


def _stored(kind: str, choices: Sequence[str], reference: str) -> str:
    """The reference as typed, or the choice's text where that could be read as another choice."""
    meant = _choice(kind, choices, reference)
    if meant is None:
        return reference
    others = {_choice(other, choices, reference) for other in ("text", "letter")}
    return meant if kind in _STARTS or others - {None, meant} else reference


def _out_of_range(choices: Sequence[str], references: Sequence[str], kind: str) -> str:
    for one in references if choices and kind in _STARTS else ():
        if _choice(kind, choices, one) is None:
            return f": the reference {quoted(one)} is no position among {len(choices)} choices, {_MEANINGS[kind]}"
    return ""


def _inferred(table: Table, keys: Sequence[Key], numbers: bool) -> str:
    """The one way of reading that fits every key."""
    fitting = [kind for kind in TYPES if all(_choice(kind, own, one) is not None for _, own, one in keys)]
    if positions := [kind for kind in fitting if kind in _STARTS]:
        texts = sum(_choice("text", own, one) is not None for _, own, one in keys)
        # Where the choices are numbers too, a few references that are not among them may be typing errors.
        fitting = positions if numbers or 2 * texts < len(keys) else ["text", *positions]
    # Some rows may give the text and others the letter.
    candidates = fitting or ["text", "letter"]
    for row, own, one in keys if len(candidates) > 1 else ():
        meanings = {kind: meant for kind in candidates if (meant := _choice(kind, own, one)) is not None}
        if len(set(meanings.values())) > 1:
            raise _ambiguous(table, (row, own, one), meanings)
    return candidates[-1] if positions else candidates[0]


def _ambiguous(table: Table, key: Key, meanings: dict[str, str]) -> Ambiguous:
    row, choices, reference = key
    cause = choice_problem(choices, [reference]) or f": the reference {quoted(reference)} reads in more than one way"
    ways = ", or ".join(f"{quoted(meant, 30)} ({_MEANINGS[kind]})" for kind, meant in meanings.items())
    flags = " or ".join(f"--key-type {kind}" for kind in meanings)
    doubt = f"{table.name}, row {table.numbers[row]}{cause}. It may be the choice {ways}."
    return Ambiguous(doubt, "key_type", f"Say which with {flags}.")
