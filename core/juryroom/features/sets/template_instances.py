"""A template, and the questions that a seed makes of it."""

import keyword
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from fractions import Fraction
from random import Random
from typing import Any

from juryroom.domain.records import Question
from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.features.sets import template_formulas as arithmetic
from juryroom.features.sets.template_formulas import NUMBER, Value

MOST_INSTANCES = 200
MOST_VARIABLES = 20
LONGEST_TEXT = 10_000

# All the tries of one draw may work through this many characters of formulas, which takes a few seconds at most.
_EFFORT = 1_500_000
_MOST_TRIES = 20_000
_RANGE = re.compile(rf"({NUMBER}) ?(?:\.\.|to) ?({NUMBER})(?: step ({NUMBER}))?", re.ASCII)
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{ *(\w+) *\}|[{}]")

# Gives a variable's value and its text, from the variables before it.
_Drawer = Callable[[Random, Mapping[str, Value]], tuple[Value, str | None]]


@dataclass(frozen=True)
class Template:
    """`variables` gives each name's range, choices or formula. Every draw makes `count` different questions."""

    name: str
    question: str
    variables: Mapping[str, str]
    answer: str
    constraints: tuple[str, ...] = ()
    decimals: int | None = None
    count: int = 1
    variants: Mapping[str, str] = field(default_factory=dict)
    tags: tuple[str, ...] = ()
    split: str = "dev"

    def to_json(self) -> dict[str, object]:
        given = {name: value for name, value in asdict(self).items() if value not in (None, (), {})}
        return {name: list(value) if isinstance(value, tuple) else value for name, value in given.items()}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Template":
        template = cls(**stored)
        return replace(template, constraints=tuple(template.constraints), tags=tuple(template.tags))

    @property
    def keys(self) -> list[str]:
        return [f"{self.name}#{number}" for number in range(1, self.count + 1)]


def draw(template: Template, seed: int) -> list[Question]:
    """A try that breaks a constraint, divides by zero or repeats an earlier question is made again."""
    drawers = _drawers(template.variables)
    constraints = [(text, arithmetic.parse(text, drawers)) for text in template.constraints]
    answer, shown = arithmetic.parse(template.answer, drawers), _shown_variables(template)
    size = sum(map(len, [*template.variables.values(), *template.constraints, template.answer]))
    random, tries = Random(f"{seed} {template.name}"), min(_MOST_TRIES, _EFFORT // size)
    found: dict[tuple[str, ...], tuple[dict[str, str], str]] = {}
    for _ in range(tries):
        values: dict[str, Value] = {}
        spelled: dict[str, str | None] = {}
        with suppress(ZeroDivisionError):
            for name, drawer in drawers.items():
                values[name], spelled[name] = drawer(random, values)
            if all(_is_met(text, constraint(values)) for text, constraint in constraints):
                texts = {name: spelled[name] or _as_text(name, values[name], None) for name in shown}
                reference = _as_text("The answer", answer(values), template.decimals)
                if found.setdefault(tuple(texts.values()), (texts, reference))[1] != reference:
                    raise JuryroomError("The same question came out with two answers. Show all that the answer needs.")
        if len(found) == template.count:
            return [_question(template, key, *drawn) for key, drawn in zip(template.keys, found.values(), strict=True)]
    raise JuryroomError(
        f"{tries:,} tries gave {counted(len(found), 'different question')} of the {template.count} wanted. "
        "Widen the ranges, loosen the constraints or lower the count."
    )


def _drawers(variables: Mapping[str, str]) -> dict[str, _Drawer]:
    drawers: dict[str, _Drawer] = {}
    for name, text in variables.items():
        if not re.fullmatch(r"[A-Za-z]\w{0,29}", name, re.ASCII) or keyword.iskeyword(name):
            raise JuryroomError(f"{quoted(name)} cannot name a variable. Use letters, digits and _, as in price_2.")
        if span := _RANGE.fullmatch(text):
            drawers[name] = _range(name, *span.groups())
        elif text.lower().startswith("one of "):
            drawers[name] = _choice(name, text[len("one of ") :])
        else:
            drawers[name] = _derived(arithmetic.parse(text, list(drawers)))
    return drawers


def _range(name: str, *spelled: str | None) -> _Drawer:
    places = max(len(text.partition(".")[2]) for text in spelled if text)
    low, high, step = (Fraction(text or f"1/{10**places}") for text in spelled)
    if low > high or step <= 0:
        raise JuryroomError(f"The range of {name} must go upwards, in steps above 0.")

    def drawer(random: Random, values: Mapping[str, Value]) -> tuple[Value, str]:
        number = low + step * random.randrange((high - low) // step + 1)
        return number, arithmetic.written(number, places)

    return drawer


def _choice(name: str, text: str) -> _Drawer:
    words = [word.strip() for word in text.split(",")]
    if not all(words) or max(map(len, words)) > arithmetic.LONGEST:
        raise JuryroomError(f"Each choice of {name} needs 1 to {arithmetic.LONGEST} characters, with commas between.")
    options = [(Fraction(word) if re.fullmatch(NUMBER, word, re.ASCII) else word, word) for word in words]
    return lambda random, values: random.choice(options)


def _derived(formula: arithmetic.Formula) -> _Drawer:
    return lambda random, values: (formula(values), None)


def _shown_variables(template: Template) -> list[str]:
    """The variables that the question names. Each variant must name the same, or it would be another question."""

    def names(text: str) -> set[str]:
        if any(found[0] in ("{", "}") for found in _PLACEHOLDER.finditer(text)):
            raise JuryroomError("Braces hold only a variable's name, as in {a}. Write {{ and }} for plain braces.")
        return set(filter(None, _PLACEHOLDER.findall(text)))

    if not (shown := names(template.question)):
        raise JuryroomError("The question names no variable. Put one in braces, as in {a}.")
    if unknown := shown - template.variables.keys():
        raise JuryroomError(f"The question names {listed(sorted(unknown))}, but there is no such variable.")
    if unlike := [level for level, text in template.variants.items() if names(text) != shown]:
        raise JuryroomError(
            f"The variant {listed(unlike)} must name the question's variables: {listed(sorted(shown))}."
        )
    return sorted(shown)


def _is_met(text: str, result: object) -> bool:
    try:
        return arithmetic.truth(result)
    except ValueError as problem:
        raise JuryroomError(f"{quoted(text)} is no constraint: {problem}.") from None


def _as_text(name: str, value: object, places: int | None) -> str:
    if isinstance(value, str) and value.strip():
        return value.strip()
    if not isinstance(value, Fraction):
        raise JuryroomError(f'{name} must come to a number or a word, as in "yes" if a > b else "no".')
    try:
        return arithmetic.written(value, places)
    except ValueError as problem:
        raise JuryroomError(f"{name} needs rounding: {problem}. Use round(x, 2), or the answer's decimals.") from None


def _question(template: Template, key: str, texts: Mapping[str, str], reference: str) -> Question:
    def filled(text: str) -> str:
        whole = _PLACEHOLDER.sub(lambda found: texts[found[1]] if found[1] else found[0][0], text)
        if len(whole) > LONGEST_TEXT:
            raise JuryroomError(f"A question that a template makes may have {LONGEST_TEXT:,} characters at most.")
        return whole

    variants = {level: filled(text) for level, text in template.variants.items()}
    return Question(key, filled(template.question), (reference,), variants=variants)
