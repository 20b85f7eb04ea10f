"""The part of a row that can be read only once its question is known: its transcript, and its point."""

from dataclasses import replace

from juryroom.domain.records import Question
from juryroom.errors import counted, quoted
from juryroom.files import transcripts
from juryroom.files.cells import plain
from juryroom.files.columns import Column, first_rows, groups
from juryroom.files.items import Answers, Items


def with_messages(items: Items, questions: Column[Question]) -> tuple[Items, list[str]]:
    """With each answer's final text and the messages that follow its question; and notes for the user."""
    first, cut = _with_messages(items.first, questions, items.level)
    second, _ = _with_messages(items.second, questions, items.level) if items.pair.any() else (items.second, 0)
    note = (
        f"Left out the later replies of {counted(cut, 'answer')}, because the set's question lacks those turns. "
        "To keep them, import the questions with their turns first."
    )
    return replace(items, first=first, second=second), [note] if cut else []


def _with_messages(given: Answers, questions: Column[Question], level: Column[str]) -> tuple[Answers, int]:
    if all(said is None for said in given.said.values):
        return given, 0
    codes = groups(questions, given.said, given.text, given.status)
    rows = first_rows(codes)
    texts: list[str | None] = []
    messages: list[bytes | None] = []
    cut = 0
    each = (column.at(rows) for column in (given.text, given.status))
    for said, question, own_level, text, status in zip(
        given.said.at(rows), questions.at(rows), level.at(rows), *each, strict=True
    ):
        if said is None:
            texts.append(text)
            messages.append(None)
            continue
        final, own = transcripts.answer_in(said, question, own_level, text, status == "failed")
        texts.append(final)
        messages.append(None if final is None else transcripts.stored(own))
        cut += transcripts.only_replies(said.transcript) > len(question.turns)
    column = Column(range(len(rows)), codes)
    return replace(given, text=column.replaced(texts), messages=column.replaced(messages)), cut


def with_stored_points(items: Items, questions: Column[Question]) -> Column[str]:
    """Each row's point as its question's checklist spells it. Refuses one that the checklist lacks."""
    if not any(items.point.values):
        return items.point
    spellings = [{plain(point.text): point.text for point in one.checklist} for one in questions.values]
    codes = groups(questions, items.point)
    points, problems = [], items.problems()
    for row in first_rows(codes).tolist():
        given = items.point[row]
        points.append(spellings[questions.codes[row]].get(plain(given), ""))
        if given and not points[-1]:
            problems.add(row, f": the checklist of question {quoted(questions[row].key)} has no point {quoted(given)}")
    problems.refuse()
    return Column(range(len(points)), codes).replaced(points)
