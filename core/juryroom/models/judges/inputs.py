"""The parts of an item that the user's own judge can ask for by name. Loads no model."""

from collections.abc import Collection

from juryroom.domain.messages import Messages, passages
from juryroom.domain.records import Criterion
from juryroom.domain.replies import Reply
from juryroom.domain.scales import PAIRWISE
from juryroom.errors import JuryroomError
from juryroom.models.judges.shown import Shown
from juryroom.models.reader.thoughts import without_thoughts

# Each is also a pair's, with _a or _b after it.
OF_AN_ANSWER = ("answer", "messages", "transcript", "conversation", "passages")
OF_A_PAIR = tuple(f"{name}_{side}" for name in OF_AN_ANSWER for side in "ab")


def sides(shown: Shown) -> list[tuple[str, Reply, str]]:
    """For each answer: the ending of its names, itself, and its final text without thinking."""
    endings = ("",) if len(shown.answers) == 1 else ("_a", "_b")
    return list(zip(endings, shown.answers, map(without_thoughts, shown.final_texts), strict=True))


def question_text(shown: Shown) -> str:
    """For a question that is known only by its transcripts, the user's first turn."""
    return shown.prompt or next((one.text for one in shown.answers[0].messages if one.role == "user"), "")


def said(shown: Shown, answer: Reply) -> Messages:
    """The whole conversation, without the agent's thinking."""
    return tuple(
        one._replace(text=without_thoughts(one.text), thinking="") if one.role == "assistant" else one
        for one in shown.transcript(answer)
    )


def passage_texts(shown: Shown, answer: Reply) -> list[str]:
    given = [one.text for one in passages((*shown.question.history, *answer.messages))]
    return [shown.question.context, *given] if shown.question.context else given


def check_fit(judge: str, needed: Collection[str], offered: Collection[str], criterion: Criterion) -> None:
    """Refuse a criterion whose items lack a name that the judge needs, or that it would judge unseen.

    `offered` are all the names that it takes.
    """
    pair = criterion.scale == PAIRWISE
    if wrong := [name for name in needed if name in (OF_AN_ANSWER if pair else OF_A_PAIR)]:
        kind = "compares two answers. Use answer_a and answer_b" if pair else "rates one answer. Use --rubric pairwise"
        raise JuryroomError(f"{judge} asks for {wrong[0]}, but the criterion {criterion.name} {kind}.")
    if "point" in needed and not criterion.each_point:
        raise JuryroomError(f"{judge} asks for a checklist's point. Use it with the rubric checklist (--rubric).")
    if criterion.each_point and "point" not in offered:
        raise JuryroomError(f"{criterion.name} rates each point of a checklist, but {judge} does not ask for point.")
