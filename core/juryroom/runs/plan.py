"""A run's plan: every call that it is to make, with the versions pinned."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from juryroom.errors import JuryroomError, listed, quoted
from juryroom.models import catalog, hub, specs
from juryroom.models.specs import ModelSpec, Role
from juryroom.records import ORIGINAL, Criterion, Question, Rubric
from juryroom.scales import PAIRWISE, fold
from juryroom.store.questions import Version

MOST_CALLS = 1_000_000
IMPORTED = "imported"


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
    rubric_version: int = 1

    def levels(self, question: Question) -> list[str]:
        return list(question.wordings) if self.variants else [ORIGINAL]

    def to_json(self) -> dict[str, Any]:
        parts = {part: [one.to_json() for one in getattr(self, part)] for part in ("agents", "judges", "criteria")}
        # A first version goes unsaid, which keeps the ids of runs that were stored without that key.
        return {name: value for name, value in (asdict(self) | parts).items() if (name, value) != ("rubric_version", 1)}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Plan":
        agents, judges = (tuple(ModelSpec(**spec) for spec in stored[role]) for role in ("agents", "judges"))
        criteria = tuple(map(Criterion.from_json, stored["criteria"]))
        ids, version = tuple(stored["question_ids"]), stored.get("rubric_version", 1)
        return cls(ids, stored["variants"], stored["repeats"], agents, judges, criteria, version)


@dataclass(frozen=True)
class Forecast:
    """The size of a whole run, before any stored result is counted, and what to know before it starts."""

    questions: int
    answers: int
    verdicts: int
    notes: tuple[str, ...]


def usual_judges(rubric: str) -> tuple[str, ...]:
    return catalog.DEFAULT_JUDGES if fold(rubric) == "correctness" else (catalog.REASONING_JUDGE,)


def make(
    versions: Sequence[Version], rubric: Rubric, imported: Mapping[str, Mapping[str, int]], options: RunOptions
) -> tuple[Plan, Forecast]:
    """Refuses whatever can be seen to fail without calling a model.

    `imported` counts each imported agent's answers to each wording.
    """
    _check_numbers(options)
    questions = [version.question for version in versions[: options.limit]]
    if not questions:
        raise JuryroomError("The set has no questions. Add or import some first.")
    if blank := [question.key for question in questions if not question.text]:
        raise JuryroomError(f"These questions have no text to ask: {listed(blank)}. Give them one, or archive them.")
    criteria = tuple(criterion for criterion in rubric.criteria if criterion.scale != PAIRWISE)
    if not criteria:
        raise JuryroomError(f"{rubric.name} compares pairs, and a run judges single answers. Choose another rubric.")
    agents = _models(catalog.DEFAULT_AGENTS if options.agents is None else options.agents, "agent", options, imported)
    judges = _models(usual_judges(rubric.name) if options.judges is None else options.judges, "judge", options, {})
    specs.check_address([*agents, *judges], options.base_url)
    for agent in agents:
        specs.check_fit(agent, agent.family, None)
    for judge in judges:
        for criterion in criteria:
            specs.check_fit(judge, judge.family, criterion)
        if specs.needs_reference(judge, judge.family) and not any(question.references for question in questions):
            raise JuryroomError(
                f"{judge.name} compares answers with references, and these questions have none. "
                "Add references, or choose a served model as the judge."
            )
    if any(spec.embedded for spec in (*agents, *judges)):
        specs.check_runtime()

    ids = tuple(version.id for version in versions[: options.limit])
    plan = Plan(ids, options.variants, options.repeats, agents, judges, criteria, rubric.version)
    answers = sum(_answers(plan, questions, agent, imported) for agent in agents)
    pairs = [f"Runs judge no pairs, so {c.name} is left out." for c in rubric.criteria if c not in criteria]
    forecast = Forecast(len(ids), answers, answers * len(judges) * len(criteria), (*_notes(plan), *pairs))
    if answers + forecast.verdicts > MOST_CALLS:
        raise JuryroomError(f"A run makes at most {MOST_CALLS:,} calls. Use fewer questions, repeats or models.")
    return plan, forecast


def _check_numbers(options: RunOptions) -> None:
    for name in ("repeats", "limit", "max_tokens", "judge_max_tokens"):
        if (value := getattr(options, name)) is not None and value < 1:
            raise JuryroomError(f"The {name.replace('_', ' ')} must be 1 or more, not {value}.")
    specs.check_concurrency(options.concurrency)
    if options.temperature is not None and not (math.isfinite(options.temperature) and options.temperature >= 0):
        raise JuryroomError(f"The temperature must be 0 or more, not {options.temperature}.")


def _models(names: Sequence[str], role: Role, options: RunOptions, imported: Collection[str]) -> tuple[ModelSpec, ...]:
    chosen: dict[ModelSpec, None] = {}
    for name in [names] if isinstance(names, str) else names:
        from_file = role == "agent" and fold(name).partition("/")[0] == IMPORTED
        chosen |= dict.fromkeys(_imported(name, imported) if from_file else [specs.parse(name, role, options.base_url)])
    if not chosen:
        raise JuryroomError(f"Choose at least one {role}.")
    if role == "agent":
        temperature = None if options.temperature is None else float(options.temperature)
        return tuple(
            spec if spec.kind == IMPORTED else replace(spec, temperature=temperature, max_tokens=options.max_tokens)
            for spec in chosen
        )
    return tuple(
        replace(spec, max_tokens=options.judge_max_tokens) if spec.kind == "served" else spec for spec in chosen
    )


def _imported(typed: str, names: Collection[str]) -> list[ModelSpec]:
    """`imported/NAME` is the agent of that name whose answers came in a file, and `imported` is all of those."""
    wanted = fold(typed.partition("/")[2])
    if found := [ModelSpec(name, "imported", name) for name in names if wanted in ("", fold(name))]:
        return found
    others = f"It has those of {listed(names)}." if names else "Import some first."
    raise JuryroomError(f"The set has no imported answers{wanted and f' by {quoted(wanted)}'}. {others}")


def _answers(
    plan: Plan, questions: Sequence[Question], agent: ModelSpec, imported: Mapping[str, Mapping[str, int]]
) -> int:
    if agent.kind != IMPORTED:
        return sum(len(plan.levels(question)) for question in questions) * plan.repeats
    own = imported[agent.name]
    if count := sum(
        own.get(question.variant_id(level), 0) for question in questions for level in plan.levels(question)
    ):
        return count
    raise JuryroomError(f"{agent.name} has no imported answer to these questions as they are worded now.")


def _notes(plan: Plan) -> tuple[str, ...]:
    notes = hub.download_notes([*plan.agents, *plan.judges])
    if plan.criteria[0].rubric != "correctness" and any(spec.name == catalog.REASONING_JUDGE for spec in plan.judges):
        notes.append(f"{catalog.REASONING_JUDGE} is a weak judge. Use it to try this rubric out, not to rely on.")
    if plan.repeats > 1 and any(spec.embedded and not spec.temperature for spec in plan.agents):
        notes.append("At temperature 0 an embedded agent repeats itself. Set a temperature for repeats that differ.")
    return tuple(notes)
