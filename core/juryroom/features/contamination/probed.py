"""What the results of the likelihood and order checks share."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from juryroom.domain.estimate import Estimate
from juryroom.domain.findings import Finding
from juryroom.domain.records import Question
from juryroom.domain.scales import fold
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
    """The first of each that reads the same. A copy is no further evidence."""
    first: dict[str, Question] = {}
    for question in asked:
        first.setdefault(question.prompt(), question)
    return list(first.values())


def subject(question: Question) -> frozenset[str]:
    return frozenset(map(fold, question.tags))


def about(question: Question) -> dict[str, Any]:
    """The first columns of a table of questions. A private one's text stays out."""
    return {"id": question.key, "question": None if question.private else question.text}


def left_out(reasons: Iterable[str | None], unchecked: Sequence[str]) -> str:
    """A sentence, or nothing if every question counts."""
    counts = Counter(filter(None, reasons)) + Counter({"an edit or no check yet": len(unchecked)})
    each = listed(f"{count:,} for {why}" for why, count in counts.most_common())
    return f"Left out: {counted(counts.total(), 'question')} ({each})." if counts else ""


def figure(estimate: Estimate) -> str:
    interval = "no interval" if estimate.low is None else f"95% interval {estimate.low:z.2f} to {estimate.high:z.2f}"
    return f"undefined ({estimate.reason})" if estimate.value is None else f"{estimate.value:z.2f} ({interval})"


def tested(test: OrderTest) -> str:
    if test.p is None:
        return f"no test, as {test.reason}"
    chance = f"{test.low:z.2f} to {test.high:z.2f} by chance"
    return f"{test.observed:z.2f} against {chance}, n = {test.n:,}, {p_text(test.p)}"


def in_scope(found: Mapping[str, Sequence[Finding]], scope: Scope) -> list[Finding]:
    """Of the models in `scope`, given each model's findings. A set-level test cannot be narrowed by tag."""
    names = [scope.agents] if isinstance(scope.agents, str) else scope.agents
    return [one for model, own in found.items() if names is None or fold(model) in map(fold, names) for one in own]
