"""What a run would take: its calls, and rough figures for its tokens and cost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import fmean

from juryroom.domain.records import Criterion, Question
from juryroom.errors import counted, dollars, listed
from juryroom.features.runs import coverage
from juryroom.features.runs.work import Ask, Judge, Step, Work
from juryroom.jobs import budget
from juryroom.models.judges.shown import characters
from juryroom.store.calls import Usage

_CHARACTERS_A_TOKEN = 4
_FRAME_TOKENS = {"agent": 15, "judge": 110}
_REPLY_TOKENS = {"agent": 200, "judge": 100}
_EMBEDDED_REPLY_TOKENS = 30
# For each style of agent: its requests for one answer, and the tokens that DSPy adds to each.
_STYLES = {"react": (3, 600), "dspy-program": (1, 400)}


@dataclass(frozen=True)
class ModelForecast:
    """The `calls` still to make. The tokens rest on `measured` earlier calls or, with none, on the texts' lengths."""

    name: str
    role: str
    calls: int
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    measured: int

    @property
    def basis(self) -> str:
        return counted(self.measured, "call") if self.measured else "text length" if self.input_tokens else ""


@dataclass(frozen=True)
class Forecast:
    """`answers` and `verdicts` are the whole run's. `calls` are those not yet stored, and what the rest is about.

    `cost` is in US dollars. It leaves out the `unpriced` models, and is None if no other would be called.
    """

    questions: int
    answers: int
    verdicts: int
    notes: tuple[str, ...]
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    unpriced: tuple[str, ...]
    models: tuple[ModelForecast, ...]

    def rows(self) -> list[dict[str, str]]:
        """The models in words."""
        return [
            {
                "model": row.name,
                "calls": f"{row.calls:,}",
                "tokens in": "" if row.input_tokens is None else _rounded(row.input_tokens),
                "tokens out": "" if row.output_tokens is None else _rounded(row.output_tokens),
                "cost": "unknown" if row.cost is None else dollars(row.cost) if row.cost else "none",
                "based on": row.basis,
            }
            for row in self.models
        ]

    def __str__(self) -> str:
        stored = self.answers + self.verdicts - self.calls
        parts = [f"{counted(self.calls, 'call')} to make" + (f", and {stored:,} already stored." if stored else ".")]
        if self.input_tokens:
            parts.append(f"Roughly {_rounded(self.input_tokens)} tokens in and {_rounded(self.output_tokens)} out.")
        if self.cost or (self.calls and not self.unpriced):
            parts.append(f"Roughly {dollars(self.cost)}." if self.cost else "No cost.")
        if self.unpriced:
            parts.append(f"No price is known for {listed(self.unpriced)}.")
        return " ".join(parts)


def _rounded(count: int) -> str:
    return f"{int(float(f'{count:.2g}')):,}"


def make(
    work: Work, questions: int, usage: Mapping[str, Usage], max_cost: float | None, notes: Sequence[str]
) -> Forecast:
    """`usage` is what each of the set's models has used so far."""
    rows: list[ModelForecast] = []
    for step in work.steps:
        coming = [row.output_tokens / row.calls for row in rows if row.role == "agent" and row.output_tokens]
        earlier = usage.get(step.member_id or "")
        rows.append(_model(work, step, earlier, fmean(coming or [_REPLY_TOKENS["agent"]])))
    busy = [row for row in rows if row.calls]
    unpriced = tuple(dict.fromkeys(row.name for row in busy if row.cost is None))
    cost = None if busy and all(row.cost is None for row in busy) else sum(row.cost or 0.0 for row in busy)
    notes = [*notes, *filter(None, [coverage.without_passages(work.without_passages, work.singles + work.by_point)])]
    if work.untried:
        notes.append(
            f"New here, and not yet tried on the labelled answers: {listed(work.untried)}. To see first what it fixes "
            "and breaks, try it on the Agents and judges page, or with `juryroom judge try NAME --labelled`."
        )
    if max_cost is not None:
        budget.Budget(max_cost).watch(step for step in work.steps if work.left(step))
        notes += [f"The cap does not cover what {listed(unpriced)} may spend."] if unpriced else []
        notes += ["The run will probably reach its spending cap before it ends."] if (cost or 0) > max_cost else []
    answers, verdicts = (sum(s.stored + work.left(s) for s in steps) for steps in (work.agents, work.judges))
    tokens_in, tokens_out = sum(row.input_tokens or 0 for row in rows), sum(row.output_tokens or 0 for row in rows)
    calls = sum(row.calls for row in rows)
    return Forecast(
        questions, answers, verdicts, tuple(notes), calls, tokens_in, tokens_out, cost, unpriced, tuple(rows)
    )


def _model(work: Work, step: Step, earlier: Usage | None, answer_tokens: float) -> ModelForecast:
    spec, calls = step.spec, work.left(step)
    rates = budget.rates(step) if calls else (0.0, 0.0)
    if not calls or not (spec.embedded or spec.kind == "served"):
        return ModelForecast(spec.label, step.role, calls, None, None, 0.0 if rates else None, 0)
    if not earlier:
        read, written = _by_length(work, step, answer_tokens)
    else:
        paid = calls - sum(map(_is_skipped, step.waiting))
        read, written = paid * earlier.input, paid * earlier.output
        asks = (ask for agent in work.agents for ask in agent.waiting) if step.role == "judge" else ()
        # The earlier calls may have been on single short answers.
        if any(map(_is_conversation, chain(step.waiting, asks))):
            read = max(read, _by_length(work, step, answer_tokens)[0])
    cost = read * rates[0] + written * rates[1] if rates else None
    measured = earlier.calls if earlier else 0
    return ModelForecast(spec.label, step.role, calls, round(read), round(written), cost, measured)


def _by_length(work: Work, step: Step, answer_tokens: float) -> tuple[float, float]:
    """The tokens that a model would read and write, from the lengths of the texts."""
    spec = step.spec
    requests, added = _STYLES.get(spec.style or "", (1, 0))
    reply = _EMBEDDED_REPLY_TOKENS if spec.embedded else _REPLY_TOKENS[step.role]
    reply = min(reply, spec.max_tokens or reply)
    paid = [call for call in step.waiting if not _is_skipped(call)]
    replies = work.left(step) - len(step.waiting) + sum(_turns(c.question) if isinstance(c, Ask) else 1 for c in paid)
    frame = _FRAME_TOKENS[step.role] + added + _tokens(spec.instructions or "", spec.template or "", spec.system or "")
    read = requests * (replies * frame + sum(_input_tokens(call, reply) for call in paid))
    read += _later_input_tokens(work, answer_tokens) if step.role == "judge" else 0
    return read, requests * replies * reply


def _is_skipped(call: Ask | Judge) -> bool:
    return isinstance(call, Judge) and call.criterion.needs_passages and not call.shown.has_passages


def _is_conversation(call: Ask | Judge) -> bool:
    return call.shown.has_steps if isinstance(call, Judge) else bool(call.question.history or call.question.turns)


def _turns(question: Question) -> int:
    return 1 + len(question.turns)


def _input_tokens(call: Ask | Judge, reply_tokens: float) -> float:
    if isinstance(call, Ask):
        # Each turn reads all that came before it.
        turns = _turns(call.question)
        return turns * (_tokens(call.question.prompt(call.wording.level)) + reply_tokens * (turns - 1) / 2)
    answers = sum(map(characters, call.shown.answers)) / _CHARACTERS_A_TOKEN
    return _rubric_tokens(call.criterion) + _question_tokens(call.question) + _tokens(call.shown.point) + answers


def _later_input_tokens(work: Work, answer_tokens: float) -> float:
    """By one judge, in the calls that wait for answers."""
    asked = [ask.question for step in work.agents for ask in step.waiting]
    question = fmean([*map(_question_tokens, asked)] or [0])
    singles = sum(_rubric_tokens(criterion) + question + answer_tokens for criterion in work.singles)
    pairs = sum(2 * (_rubric_tokens(criterion) + question + 2 * answer_tokens) for criterion in work.pairwise)
    points = sum(
        len(one.checklist) * (rubric + _question_tokens(one) + answer_tokens)
        + _tokens(*(p.text for p in one.checklist))
        for rubric in map(_rubric_tokens, work.by_point)
        for one in asked
    )
    return work.answers_coming * singles + work.pairs_coming * pairs + points


def _question_tokens(question: Question) -> float:
    return _tokens(question.prompt(), *question.references, question.reference_material)


def _rubric_tokens(criterion: Criterion) -> float:
    anchors = (text for anchor in criterion.anchors for text in vars(anchor).values())
    return _tokens(criterion.description, *criterion.levels.values(), *anchors)


def _tokens(*texts: str) -> float:
    return sum(map(len, texts)) / _CHARACTERS_A_TOKEN
