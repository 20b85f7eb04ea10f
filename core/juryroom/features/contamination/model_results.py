"""What the results of the likelihood and order checks share."""

from collections import Counter
from collections.abc import Iterable, Sequence

from juryroom.domain.estimate import range_text
from juryroom.domain.findings import Finding
from juryroom.domain.records import Question
from juryroom.domain.scales import fold, folded
from juryroom.domain.scope import Scope
from juryroom.errors import counted, listed
from juryroom.features.scores.comparisons import p_text
from juryroom.stats.ordering import OrderTest
from juryroom.store import questions
from juryroom.store.database import Tables

# With fewer questions, finding nothing says too little.
FEWEST = 20
SUSPECT = 0.05
FAILED = "a failed call"


def current(tables: Tables, set_id: str) -> dict[str, Question]:
    return {version.question.key: version.question for version in questions.current(tables, set_id)}


def distinct(asked: Iterable[Question]) -> list[Question]:
    """Without repeats of the same prompt, which add no evidence."""
    first: dict[str, Question] = {}
    for question in asked:
        first.setdefault(question.prompt(), question)
    return list(first.values())


def tags(question: Question) -> frozenset[str]:
    return frozenset(map(fold, question.tags))


def first_columns(question: Question) -> dict[str, object]:
    """A question's id and text, for a table. A private question's text is left out."""
    return {"id": question.key, "question": None if question.private else question.text}


def left_out(reasons: Iterable[str | None], unchecked: Sequence[str]) -> str:
    """A sentence that counts the questions left out for each reason. Empty if there are none."""
    counts = Counter(filter(None, reasons)) + Counter({"an edit or no check yet": len(unchecked)})
    each = listed(f"{count:,} for {why}" for why, count in counts.most_common())
    return f"Left out: {counted(counts.total(), 'question')} ({each})." if counts else ""


def describe(test: OrderTest) -> str:
    if test.p is None or test.low is None or test.high is None:
        return f"no test, as {test.reason}"
    chance = range_text(test.low, test.high, "z.2f")
    return f"{test.observed:z.2f} against {chance} by chance, n = {test.n:,}, {p_text(test.p)}"


def in_scope(found: Iterable[Finding], scope: Scope) -> list[Finding]:
    """The findings about the models in `scope`. A test of the whole set cannot be narrowed by tag."""
    return [one for one in found if scope.agents is None or fold(one.subject) in folded(scope.agents)]
