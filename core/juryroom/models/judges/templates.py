"""A judge's own prompt: the names in it that are filled, and with what. All else is sent as written. Loads no model."""

import re
from collections.abc import Iterable, Sequence

from juryroom.domain.messages import Message
from juryroom.domain.records import Criterion, Outcome
from juryroom.errors import JuryroomError, listed
from juryroom.models import rules
from juryroom.models.judges import inputs
from juryroom.models.judges.shown import NO_PASSAGES, Shown
from juryroom.models.reader.references import references
from juryroom.models.specs import ModelSpec

_SHOW_AN_ANSWER = ("answer", "transcript", "conversation")
NAMES = (
    "question", "reference", "references", "reference_material", "point", "criterion",
    *(f"{name}{ending}" for name in (*_SHOW_AN_ANSWER, "passages") for ending in ("", "_a", "_b")),
)  # fmt: skip

_RUBRIC_ITEM = "<<rubric_item>>"
# After our own spellings come MT-Bench's, Arena-Hard's two, and HealthBench's.
_SPELLINGS = {f"{{{name}}}": name for name in NAMES} | {
    "{ref_answer_1}": "reference",
    "{question_1}": "question",
    "{answer_1}": "answer_a",
    "{answer_2}": "answer_b",
    "{QUESTION}": "question",
    "{ANSWER_A}": "answer_a",
    "{ANSWER_B}": "answer_b",
    "<<conversation>>": "conversation",
    _RUBRIC_ITEM: "point",
}
# A name in doubled braces is no placeholder, as in Python's format strings.
_PLACEHOLDER = re.compile("|".join(rf"(?<!\{{){one}|{one}(?!\}})" for one in map(re.escape, _SPELLINGS)))
_OTHER_STYLE = re.compile(r"\{\{\s*(\w+)\s*\}\}|\{ +(\w+) +\}|\$(\w+)")
_LIKE_A_PLACEHOLDER = re.compile(r"\{\{ ?[A-Za-z_][\w.]* ?\}\}|\{[A-Za-z_][\w.]*\}|<<\w+>>")
_HELP = "{question}, {answer} and {reference}, or for a pair {answer_a} and {answer_b}"


def used(*texts: str | None) -> list[str]:
    """The names that these texts ask for."""
    return list(dict.fromkeys(_SPELLINGS[found] for text in texts for found in _PLACEHOLDER.findall(text or "")))


def check(template: str, system: str | None) -> None:
    """Refuse a prompt that would not show the judge what its author meant it to."""
    names, text = used(template, system), f"{template}\n{system or ''}"
    if "{question_2}" in text:
        raise JuryroomError(
            "The template fills in turns one by one, as in {question_2}. Put {conversation} in place of all the turns, "
            "or for a pair {conversation_a} and {conversation_b}."
        )
    for found in _OTHER_STYLE.finditer(text):
        if (name := found[found.lastindex or 0].lower()) in NAMES and name not in names:
            raise JuryroomError(f"The template has {found[0]}, which would be sent as it is. Write {{{name}}}.")
    shown = {ending for ending in ("", "_a", "_b") for name in _SHOW_AN_ANSWER if name + ending in names}
    if shown not in ({""}, {"_a", "_b"}):
        left = f" These would be sent as they are: {listed(stay)}." if (stay := unfilled(template, system)) else ""
        raise JuryroomError(f"The template must show the judge one answer, or both of a pair. Use {_HELP}.{left}")


def unfilled(*texts: str | None) -> list[str]:
    """What looks like a placeholder and is none."""
    rest = (_PLACEHOLDER.sub(" ", text or "") for text in texts)
    return list(dict.fromkeys(found for text in rest for found in _LIKE_A_PLACEHOLDER.findall(text)))


def notes(judges: Iterable[ModelSpec]) -> list[str]:
    return [
        f"The template of {judge.name} has {listed(stay)}, which is not filled and is sent as it is."
        for judge in judges
        if judge.template and not judge.repeat and (stay := unfilled(judge.template, judge.system))
    ]


def check_instructions(instructions: str | None, earlier: Iterable[str | None] = ()) -> None:
    """Refuse a placeholder in a rubric judge's guidance, unless one of its `earlier` versions had it."""
    known = {found for text in earlier for found in _placeholders(text)}
    if new := [found for found in _placeholders(instructions) if found not in known]:
        raise JuryroomError(
            f"The instructions hold {new[0]}, which would not be filled: they are only guidance beside Juryroom's own "
            "prompt. To send your prompt word for word, give it as --template FILE, or choose the kind template."
        )


def check_fit(judge: ModelSpec, criteria: Sequence[Criterion]) -> None:
    names = used(judge.template, judge.system)
    for criterion in criteria:
        inputs.check_fit(judge.name, names, names, criterion)
    if len(criteria) > 1 and "criterion" not in names:
        raise JuryroomError(
            f"{judge.name} would give every criterion the same verdict. Put {{criterion}} in its template, or use a "
            "rubric with only one."
        )


def needs_reference(judge: ModelSpec) -> bool:
    return bool({"reference", "references"}.intersection(used(judge.template, judge.system)))


def lacking(judge: ModelSpec, shown: Shown) -> Outcome | None:
    """A prompt that points to a reference or to passages is not sent with nothing in their place."""
    if needs_reference(judge) and not shown.question.references:
        return Outcome("skipped", rules.NO_REFERENCE, cost=0.0)
    if not shown.has_passages and any(name.startswith("passages") for name in used(judge.template, judge.system)):
        return Outcome("skipped", NO_PASSAGES, cost=0.0)
    return None


def fill(text: str, criterion: Criterion, shown: Shown) -> str:
    """In one pass, so that a placeholder inside an answer stays."""
    question, accepted = shown.question, "\n".join(references(shown.question))
    values = {
        "question": inputs.question_text(shown),
        "reference": accepted,
        "references": accepted,
        "reference_material": question.reference_material,
        "point": shown.point,
        "criterion": f"{criterion.name}: {criterion.description}" if criterion.description else criterion.name,
    }
    for ending, answer, final in inputs.sides(shown):
        values[f"answer{ending}"] = final
        values[f"transcript{ending}"] = shown.steps(answer)
        values[f"conversation{ending}"] = "\n\n".join(map(_turn, inputs.said(shown, answer)))
        values[f"passages{ending}"] = "\n\n".join(inputs.passage_texts(shown, answer))
    weight = next((point.weight for point in question.checklist if point.text == shown.point), 1)

    def value(found: re.Match[str]) -> str:
        return f"[{weight:g}] {shown.point}" if found[0] == _RUBRIC_ITEM else values[_SPELLINGS[found[0]]]

    return _PLACEHOLDER.sub(value, text)


def _turn(message: Message) -> str:
    calls = [f"[Calls {call.name}({call.arguments})]" for call in message.calls]
    return f"{message.role}: " + "\n".join(filter(None, [message.text, *calls]))


def _placeholders(text: str | None) -> list[str]:
    usual = (*NAMES, "input", "output", "response", "prediction", "expected")
    alike = _LIKE_A_PLACEHOLDER.findall(text or "")
    return [found for found in alike if found in _SPELLINGS or found.strip("{} ").lower() in usual]
