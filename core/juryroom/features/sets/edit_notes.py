"""What an edit of stored questions means for their ratings and variants."""

from collections.abc import Iterator, Sequence

from juryroom.domain.records import Question
from juryroom.errors import counted, listed
from juryroom.files.questions import QuestionRow


def notes(edited: Sequence[tuple[QuestionRow, Question, Question]]) -> Iterator[str]:
    """Each row comes with its question before and after."""
    if reworded := sum(_seen_differently(old, new) for _, old, new in edited):
        yield (
            f"The wording or references of {counted(reworded, 'question')} changed. Ratings of the earlier "
            "text are kept, but no longer count; run again to replace them."
        )
    yield from _on_checklists([(old, new) for _, old, new in edited if old.basis == new.basis])
    retold = [(row, old, new) for row, old, new in edited if old.user_turns() != new.user_turns()]
    if kept := sum("references" not in row.given and bool(new.references) for row, _, new in retold):
        yield f"Check {counted(kept, 'question')} whose text changed: the earlier references were kept."
    if behind := [new.key for _, old, new in retold if old.variants.items() & new.variants.items()]:
        yield f"Check the variants of {listed(behind)}: the question changed, and they did not."
    if opened := [new.key for _, old, new in edited if old.private and not new.private]:
        yield f"No longer private, and so in exports: {listed(opened)}."


def _on_checklists(edited: Sequence[tuple[Question, Question]]) -> Iterator[str]:
    weights = [(dict(old.checklist), dict(new.checklist)) for old, new in edited if old.checklist != new.checklist]
    if gone := sum(len(old.keys() - new.keys()) for old, new in weights):
        yield (
            f"Verdicts on {counted(gone, 'reworded or removed point')} are kept, but no longer count. "
            "Those on the other points stand."
        )
    if fresh := sum(len(new.keys() - old.keys()) for old, new in weights):
        yield f"Run the rubric checklist to judge {counted(fresh, 'new or reworded point')}."
    if moved := sum(old[text] != new[text] for old, new in weights for text in old.keys() & new.keys()):
        yield f"The weight of {counted(moved, 'point')} changed. Scores follow at once, with no new verdict."


def _seen_differently(before: Question, after: Question) -> bool:
    return before.basis != after.basis or any(after.variants.get(k) != v for k, v in before.variants.items())
