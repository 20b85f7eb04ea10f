"""A run's plan: every call that it is to make, with the versions pinned."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from juryroom.errors import JuryroomError, listed
from juryroom.files.rubrics import read_rubric
from juryroom.models import catalog, hub, specs
from juryroom.models.specs import ModelSpec, Role
from juryroom.records import ORIGINAL, Criterion, Question
from juryroom.scales import Scale
from juryroom.store.questions import Version

MOST_CALLS = 1_000_000
MOST_CONCURRENCY = 100


@dataclass(frozen=True)
class RunOptions:
    """`temperature` and `max_tokens` are the agents'. None leaves a setting to the model."""

    agents: Sequence[str] | None = None
    judges: Sequence[str] | None = None
    rubric: str = "correctness"
    base_url: str | None = None
    concurrency: int = 8
    repeats: int = 1
    limit: int | None = None
    variants: bool = True
    temperature: float | None = None
    max_tokens: int | None = None
    judge_max_tokens: int | None = None


@dataclass(frozen=True)
class Plan:
    question_ids: tuple[str, ...]
    variants: bool
    repeats: int
    agents: tuple[ModelSpec, ...]
    judges: tuple[ModelSpec, ...]
    criteria: tuple[Criterion, ...]

    def levels(self, question: Question) -> list[str]:
        return list(question.wordings) if self.variants else [ORIGINAL]

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {role: [spec.to_json() for spec in getattr(self, role)] for role in ("agents", "judges")}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Plan":
        agents, judges = (tuple(ModelSpec(**spec) for spec in stored[role]) for role in ("agents", "judges"))
        criteria = tuple(
            Criterion(**{**entry, "scale": Scale(entry["scale"]["kind"], tuple(entry["scale"]["values"]))})
            for entry in stored["criteria"]
        )
        return cls(tuple(stored["question_ids"]), stored["variants"], stored["repeats"], agents, judges, criteria)


@dataclass(frozen=True)
class Forecast:
    """The size of a whole run, before any stored result is counted, and what to know before it starts."""

    questions: int
    answers: int
    verdicts: int
    notes: tuple[str, ...]


def make(versions: Sequence[Version], options: RunOptions) -> tuple[Plan, Forecast]:
    """Refuses whatever can be seen to fail without calling a model."""
    _check_numbers(options)
    questions = [version.question for version in versions[: options.limit]]
    if not questions:
        raise JuryroomError("The set has no questions. Add or import some first.")
    if blank := [question.key for question in questions if not question.text]:
        raise JuryroomError(f"These questions have no text to ask: {listed(blank)}. Give them one, or archive them.")
    criteria = tuple(read_rubric(options.rubric))
    usual_judges = catalog.DEFAULT_JUDGES if criteria[0].rubric == "correctness" else [catalog.REASONING_JUDGE]
    agents = _models(catalog.DEFAULT_AGENTS if options.agents is None else options.agents, "agent", options)
    judges = _models(usual_judges if options.judges is None else options.judges, "judge", options)
    if options.base_url and not any(spec.base_url for spec in (*agents, *judges)):
        raise JuryroomError(
            "No chosen model is on your server. Name its models as openai/NAME, or leave out the address."
        )
    for agent in agents:
        specs.check_fit(agent, agent.family, None)
    for judge in judges:
        specs.check_fit(judge, judge.family, criteria[0])
        if specs.needs_reference(judge, judge.family) and not any(question.references for question in questions):
            raise JuryroomError(
                f"{judge.name} compares answers with references, and these questions have none. "
                "Add references, or choose a served model as the judge."
            )
    if any(spec.embedded for spec in (*agents, *judges)):
        specs.check_runtime()

    ids = tuple(version.id for version in versions[: options.limit])
    plan = Plan(ids, options.variants, options.repeats, agents, judges, criteria)
    answers = sum(len(plan.levels(question)) for question in questions) * plan.repeats * len(agents)
    forecast = Forecast(len(ids), answers, answers * len(judges) * len(criteria), _notes(plan))
    if answers + forecast.verdicts > MOST_CALLS:
        raise JuryroomError(f"A run makes at most {MOST_CALLS:,} calls. Use fewer questions, repeats or models.")
    return plan, forecast


def _check_numbers(options: RunOptions) -> None:
    for name in ("concurrency", "repeats", "limit", "max_tokens", "judge_max_tokens"):
        if (value := getattr(options, name)) is not None and value < 1:
            raise JuryroomError(f"The {name.replace('_', ' ')} must be 1 or more, not {value}.")
    if options.concurrency > MOST_CONCURRENCY:
        raise JuryroomError(f"The concurrency can be at most {MOST_CONCURRENCY}.")
    if options.temperature is not None and not (math.isfinite(options.temperature) and options.temperature >= 0):
        raise JuryroomError(f"The temperature must be 0 or more, not {options.temperature}.")


def _models(names: Sequence[str], role: Role, options: RunOptions) -> tuple[ModelSpec, ...]:
    chosen = dict.fromkeys(
        specs.parse(name, role, options.base_url) for name in ([names] if isinstance(names, str) else names)
    )
    if not chosen:
        raise JuryroomError(f"Choose at least one {role}.")
    if role == "agent":
        temperature = None if options.temperature is None else float(options.temperature)
        return tuple(replace(spec, temperature=temperature, max_tokens=options.max_tokens) for spec in chosen)
    return tuple(
        replace(spec, max_tokens=options.judge_max_tokens) if spec.kind == "served" else spec for spec in chosen
    )


def _notes(plan: Plan) -> tuple[str, ...]:
    notes = []
    absent = {spec.name: spec for spec in (*plan.agents, *plan.judges) if spec.embedded and not hub.cached(spec)}
    if absent:
        sizes = [catalog.CATALOG[name].megabytes for name in absent if name in catalog.CATALOG]
        size = f" ({catalog.size_text(sum(sizes))})" if len(sizes) == len(absent) else ""
        notes.append(f"First use downloads {listed(absent)} from huggingface.co{size}.")
    if plan.repeats > 1 and any(spec.embedded and not spec.temperature for spec in plan.agents):
        notes.append("At temperature 0 an embedded agent repeats itself. Set a temperature for repeats that differ.")
    return tuple(notes)
