"""Published benchmarks nest their questions and answers in ways that would read as nonsense if taken cell by cell."""

import random
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import TypeGuard

from juryroom.domain.messages import Message
from juryroom.domain.scales import read_number
from juryroom.files import keys, usage
from juryroom.files.cells import Fractional, Whole, to_cell, to_text
from juryroom.files.tables import Record, plain_name

# Rewrites a record of one benchmark's shape in place, and returns a note if the user should know.
Shape = Callable[[Record], str | None]
Flat = tuple[list[Record], list[str]]

_NESTED = frozenset({dict, list})
_QUESTIONS = ("question", "input", "prompt", "query", "problem")
_CHOICES = ("choices", "options")
_KEYS = ("answerKey", "answer_key", "answer", "target", "gold", "reference", "correct_answer", "answer_idx")


def questions(record: Record) -> Flat:
    """Rewrite a record as flat questions. Also gives a note for each change that the user should know of."""
    return _flat(record, (*_QUESTION_SHAPES, _scored_options))


def answers(record: Record) -> Flat:
    """As `questions`, but options with scores are left alone: the order in which the agent saw them is unknown."""
    return _flat(record, (_chat, usage.spread, *_QUESTION_SHAPES))


def shuffled(options: Iterable[str], question: str) -> list[str]:
    """Shuffled the same way on every import. Files nearly always list the right option first."""
    ordered = sorted(options)
    return random.Random(question).sample(ordered, len(ordered))


def is_nested(record: Record) -> bool:
    """Whether there may be anything to flatten."""
    return not _NESTED.isdisjoint(map(type, record.values())) or "task_prefix" in record


def _flat(record: Record, shapes: Sequence[Shape]) -> Flat:
    rows = _paragraphs(record) or (_replies(record) if _chat in shapes else None) or [record]
    return rows, [note for row in rows for shape in shapes if (note := shape(row))]


def _is_list_of_objects(value: object, *names: str) -> TypeGuard[list[Record]]:
    """Whether it is a list of objects that all have these fields."""
    if not (value and isinstance(value, list)):
        return False
    return all(isinstance(one, dict) and all(name in one for name in names) for one in value)


def _without(record: Record, name: str) -> Record:
    return {own: value for own, value in record.items() if own != name}


def _paragraphs(record: Record) -> list[Record] | None:
    """SQuAD has articles, their paragraphs, and those paragraphs' questions."""
    if _is_list_of_objects(record.get("paragraphs"), "qas"):
        inner = (_without(record, "paragraphs") | paragraph for paragraph in record["paragraphs"])
        return list(chain.from_iterable(_paragraphs(paragraph) or () for paragraph in inner))
    if _is_list_of_objects(record.get("qas"), "question"):
        return [_without(record, "qas") | one for one in record["qas"]]
    return None


def _replies(record: Record) -> list[Record] | None:
    """MT-Bench and Arena-Hard list each try's replies under `choices`. The question has the user's turns between."""
    if not _is_list_of_objects(tries := record.get("choices"), "turns"):
        return None
    rows = []
    for number, one in enumerate(tries, start=1):
        replies = one["turns"] if isinstance(one["turns"], list) else [one["turns"]]
        turns = [(Message("user"), Message("assistant", to_text(_message_text(reply)))) for reply in replies]
        rows.append(_without(record, "choices") | {"messages": tuple(chain(*turns))[1:], "repeat": number})
    return rows


def _message_text(message: object) -> object:
    """A message's text, which Arena-Hard puts under `answer` and chat APIs in parts."""
    content = message.get("content", message) if isinstance(message, dict) else message
    if _is_list_of_objects(content, "text"):
        return "\n".join(str(part["text"]) for part in content)
    return content.get("answer", content) if isinstance(content, dict) else content


def _chat(record: Record) -> None:
    """Arena-Hard 2 has the text of a message under `answer`. Anthropic's system prompt may be a list of blocks."""
    if not isinstance(messages := record.get("messages"), list):
        return
    if messages and isinstance(last := messages[-1], dict) and isinstance(last.get("content"), dict):
        last["content"] = _message_text(last)
    if _is_list_of_objects(record.get("system"), "text"):
        record["system_prompt"] = "\n\n".join(str(block["text"]) for block in record.pop("system"))


def _add_context(record: Record, parts: Iterable[object]) -> None:
    texts = (to_text(part) for part in (record.get("context"), *parts))
    record["context"] = "\n\n".join(filter(None, texts))


def inner_question(record: Record) -> str | None:
    """CommonsenseQA and ARC, where the question is an object with its stem and its choices."""
    name = next((name for name in _QUESTIONS if isinstance(record.get(name), dict)), None)
    if name is None:
        return None
    inner = {plain_name(str(own)): (own, value) for own, value in record[name].items()}
    text = next((own for own in ("stem", *_QUESTIONS, "text") if own in inner), None)
    if text is None:
        return None
    record[name] = inner.pop(text)[1]
    for own in inner.keys() & {*_CHOICES, "id", "answer", "answerkey"} - set(map(plain_name, map(str, record))):
        record.update([inner.pop(own)])
    rest = [
        value if plain in ("context", "passage") else f"{own}: {to_text(value)}"
        for plain, (own, value) in inner.items()
        if to_cell(value) and plain != "questionconcept"
    ]
    if rest:
        _add_context(record, rest)
    return f"the question is the text inside {name}" + (", and the other fields there are its context" if rest else "")


def _turns(record: Record) -> None:
    """Arena-Hard gives each of the user's turns as an object."""
    if isinstance(record.get("turns"), list):
        record["turns"] = list(map(_message_text, record["turns"]))


def _task_prefix(record: Record) -> str | None:
    """BIG-bench, where the instruction stands once for the whole file."""
    if "context" in record or not (prefix := record.pop("task_prefix", None)):
        return None
    record["context"] = prefix
    return "the file's task_prefix is the context"


def _scored_options(record: Record) -> str | None:
    """BIG-bench gives each option a score, and the best are right."""
    if not isinstance(record.get("target_scores"), dict):
        return None
    scores = {option: read_number(str(score)) or 0 for option, score in record.pop("target_scores").items()}
    record["choices"], record["key_type"] = shuffled(scores, str(record.get("input"))), "text"
    record["references"] = [option for option, score in scores.items() if 0 < score == max(scores.values())]
    return "the options in target_scores were shuffled, the same way on every import"


def _labelled_options(record: Record) -> str | None:
    """ARC and OpenBookQA, whose labels are letters in most questions and digits in some; and MedQA's map."""
    for name in _CHOICES:
        if (options := by_label(record.get(name))) is None:
            continue
        record[name] = list(options.values())
        given = [own for own in _KEYS if isinstance(record.get(own), str | int)]
        # Beside another key, `answer` is the choice's text or the agent's answer.
        for own in [own for own in given if own != "answer"] or given:
            if str(record[own]) in options:
                record[own], record["key_type"] = options[str(record[own])], "text"
        return "the choices were taken without their labels"
    return None


def by_label(options: object) -> Record | None:
    """Options that have labels, in any of three layouts."""
    if _is_list_of_objects(options, "label", "text"):
        return {str(option["label"]): option["text"] for option in options}
    if not isinstance(options, dict):
        return None
    if all(isinstance(options.get(part), list) for part in ("text", "label")):
        return dict(zip(map(str, options["label"]), options["text"], strict=False))
    if not (options and _NESTED.isdisjoint(map(type, options.values()))):
        return None
    # Parquet gives every row the labels of the longest.
    labels = sorted((label for label in options if options[label] is not None), key=lambda one: (len(one), one))
    return {label: options[label] for label in labels}


def _numbered_key(record: Record) -> None:
    """MMLU as Hugging Face has it: the choices are texts, even those that spell numbers, and the key is not."""
    for name in _CHOICES:
        options = record.get(name)
        texts = options and isinstance(options, list) and all(type(option) in (str, Fractional) for option in options)
        given = [type(record[own]) for own in _KEYS if own in record] if texts else []
        if given and set(given) <= {Whole, int}:
            record.setdefault("key_type", keys.NUMBER)


def _spans(record: Record) -> str | None:
    """SQuAD gives its references as spans of the context."""
    given = record.get("answers")
    if _is_list_of_objects(given, "text"):
        given = {"text": [span["text"] for span in given]}
    if not (isinstance(given, dict) and isinstance(given.get("text"), list)):
        return None
    record["answers"] = list(dict.fromkeys(map(str, given["text"])))
    return "the references are the texts under answers"


def _aliases(record: Record) -> str | None:
    """TriviaQA gives one answer with its aliases."""
    given = record.get("answer")
    if not (isinstance(given, dict) and isinstance(given.get("aliases"), list) and "value" in given):
        return None
    record["answer"] = list(dict.fromkeys(map(str, [given["value"], *given["aliases"]])))
    return "the references are the answer's value and its aliases"


_QUESTION_SHAPES: tuple[Shape, ...] = (
    inner_question, _turns, _task_prefix, _labelled_options, _numbered_key, _spans, _aliases,
)  # fmt: skip
