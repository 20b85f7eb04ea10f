"""What a run would take: its calls, and rough figures for its tokens and cost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from juryroom.domain.records import Criterion
from juryroom.errors import counted, dollars, listed
from juryroom.features.runs.work import Ask, Judge, Step, Work
from juryroom.jobs import budget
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
    notes = list(notes)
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
    if earlier:
        read, written = calls * earlier.input, calls * earlier.output
    else:
        requests, added = _STYLES.get(spec.style or "", (1, 0))
        frame = _FRAME_TOKENS[step.role] + added + _tokens(spec.instructions or "")
        read = requests * (calls * frame + sum(map(_input_tokens, step.waiting)))
        read += _later_input_tokens(work, answer_tokens) if step.role == "judge" else 0
        reply = _EMBEDDED_REPLY_TOKENS if spec.embedded else _REPLY_TOKENS[step.role]
        written = requests * calls * min(reply, spec.max_tokens or reply)
    cost = read * rates[0] + written * rates[1] if rates else None
    measured = earlier.calls if earlier else 0
    return ModelForecast(spec.label, step.role, calls, round(read), round(written), cost, measured)


def _input_tokens(call: Ask | Judge) -> float:
    if isinstance(call, Ask):
        return _tokens(call.question.prompt(call.wording.level))
    return _rubric_tokens(call.criterion) + _tokens(call.question.prompt(), *call.question.references, *call.texts)


def _later_input_tokens(work: Work, answer_tokens: float) -> float:
    """By one judge, in the calls that wait for answers."""
    asked = [_tokens(ask.question.prompt(), *ask.question.references) for step in work.agents for ask in step.waiting]
    question = fmean(asked or [0])
    singles = sum(_rubric_tokens(criterion) + question + answer_tokens for criterion in work.singles)
    pairs = sum(2 * (_rubric_tokens(criterion) + question + 2 * answer_tokens) for criterion in work.pairwise)
    return work.answers_coming * singles + work.pairs_coming * pairs


def _rubric_tokens(criterion: Criterion) -> float:
    anchors = (text for anchor in criterion.anchors for text in vars(anchor).values())
    return _tokens(criterion.description, *criterion.levels.values(), *anchors)


def _tokens(*texts: str) -> float:
    return sum(map(len, texts)) / _CHARACTERS_A_TOKEN
