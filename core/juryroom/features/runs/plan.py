"""A run's plan: every call that it is to make, with the versions pinned."""

import math
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from juryroom.domain.records import ORIGINAL, Criterion, Question, Rubric
from juryroom.domain.scales import PAIRWISE, fold
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.features.definitions.saved import IMPORTED, Shelf
from juryroom.models import definitions, specs
from juryroom.models.agents import code
from juryroom.models.embedded import catalog, hub
from juryroom.models.specs import ModelSpec, Role
from juryroom.store.questions import Version

MOST_CALLS = 1_000_000
MOST_JUDGE_REPEATS = 10


@dataclass(frozen=True)
class RunOptions:
    """`temperature` and `max_tokens` are the agents'. None leaves a setting to the model. `max_cost` is US dollars.

    `after` keeps to the questions dated after it. Without `fresh`, templates' instances stay as they are.
    `key_variable` names the environment variable with the key for `base_url`. Without `send_private`, private
    questions and anchors are left out if a model is outside this machine.
    """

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
    judge_temperature: float | None = None
    judge_repeats: int = 1
    max_cost: float | None = None
    provider_concurrency: Mapping[str, int] | None = None
    timeout: float = specs.TIMEOUT_SECONDS
    scheduler: str | None = None
    after: str | None = None
    fresh: bool = True
    key_variable: str | None = None
    send_private: bool = False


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
        return {name: value for name, value in (vars(self) | parts).items() if (name, value) != ("rubric_version", 1)}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Plan":
        agents, judges = (tuple(map(ModelSpec.from_json, stored[role])) for role in ("agents", "judges"))
        criteria = tuple(map(Criterion.from_json, stored["criteria"]))
        ids, version = tuple(stored["question_ids"]), stored.get("rubric_version", 1)
        return cls(ids, stored["variants"], stored["repeats"], agents, judges, criteria, version)


def usual_judges(rubric: str) -> tuple[str, ...]:
    return catalog.DEFAULT_JUDGES if fold(rubric) == "correctness" else (catalog.REASONING_JUDGE,)


def make(
    versions: Sequence[Version],
    rubric: Rubric,
    imported: Mapping[str, Mapping[str, int]],
    shelf: Shelf,
    options: RunOptions,
) -> tuple[Plan, list[str]]:
    """The plan, and what to know before it starts. Refuses whatever can be seen to fail without calling a model.

    `imported` counts each imported agent's answers to each wording.
    """
    check_numbers(vars(options))
    questions = [version.question for version in versions[: options.limit]]
    if not questions:
        raise JuryroomError("The set has no questions. Add or import some first.")
    if blank := [question.key for question in questions if not question.text]:
        raise JuryroomError(f"These questions have no text to ask: {listed(blank)}. Give them one, or archive them.")
    typed_agents = catalog.DEFAULT_AGENTS if options.agents is None else options.agents
    agents = _models(typed_agents, "agent", options, shelf, imported)
    judges = _models(usual_judges(rubric.name) if options.judges is None else options.judges, "judge", options, shelf)
    criteria = tuple(criterion for criterion in rubric.criteria if criterion.scale != PAIRWISE or len(agents) > 1)
    if not criteria:
        raise JuryroomError(f"{rubric.name} compares pairs of answers, so it needs two agents or more.")
    specs.check_address([spec for spec in (*agents, *judges) if not shelf.offered(spec.name)], options.base_url)
    agents, judges = with_key(agents, judges, options.base_url, options.key_variable, shelf)
    for agent in agents:
        specs.check_fit(agent, agent.family, None)
    code.check_apart(reference for agent in agents for reference in definitions.references_of(agent))
    for judge in judges:
        check_judge(judge, criteria, questions)
    if not options.scheduler and any(spec.embedded for spec in (*agents, *judges)):
        specs.check_runtime()
    _check_providers([*agents, *judges], options.provider_concurrency or {})

    # Rules and embedded judges give the same verdict every time.
    further = range(2, options.judge_repeats + 1)
    judges = tuple(
        replace(judge, repeat=n) for judge in judges for n in (None, *(further if judge.kind == "served" else ()))
    )
    ids = tuple(version.id for version in versions[: options.limit])
    plan = Plan(ids, options.variants, options.repeats, agents, judges, criteria, rubric.version)
    answers = sum(_answers(plan, questions, agent, imported) for agent in agents)
    per_answer = sum(len(agents) - 1 if criterion.scale == PAIRWISE else 1 for criterion in criteria)
    if answers * (1 + per_answer * len(judges)) > MOST_CALLS:
        raise JuryroomError(f"A run makes at most {MOST_CALLS:,} calls. Use fewer questions, repeats or models.")
    alone = [f"One agent makes no pairs, so {c.name} is left out." for c in rubric.criteria if c not in criteria]
    return plan, [*_notes(plan, options, shelf), *alone]


def with_key(
    agents: Sequence[ModelSpec], judges: Sequence[ModelSpec], base_url: str | None, variable: str | None, shelf: Shelf
) -> tuple[tuple[ModelSpec, ...], tuple[ModelSpec, ...]]:
    """The key goes to one server: `base_url`, or else the only one whose address is part of a model's name."""
    direct = [spec for spec in (*agents, *judges) if spec.base_url and not shelf.offered(spec.name)]
    servers = {specs.api_root(base_url)} if base_url else {spec.base_url for spec in direct}
    keyed = [spec for spec in direct if variable and spec.base_url in servers]
    if variable and (len(servers) != 1 or not keyed):
        specs.check_key_variable(variable)
        raise JuryroomError(
            "The key's variable is for one server of your own. Give its address with --base-url, or save each "
            "model with its own key_variable."
        )
    agents, judges = ([specs.with_key(s, variable) if s in keyed else s for s in side] for side in (agents, judges))
    return tuple(agents), tuple(judges)


def check_judge(judge: ModelSpec, criteria: Sequence[Criterion], questions: Sequence[Question]) -> None:
    for criterion in criteria:
        specs.check_fit(judge, judge.family, criterion)
    if judge.kind == "rule" and len(criteria) > 1:
        raise JuryroomError(f"{judge.name} would give every criterion the same verdict. Use a rubric with only one.")
    if specs.needs_reference(judge, judge.family) and not any(question.references for question in questions):
        raise JuryroomError(
            f"{judge.name} compares answers with references, and these questions have none. "
            "Add references, or choose a served model as the judge."
        )


def check_numbers(given: Mapping[str, Any]) -> None:
    """Of those options that are there."""
    for name, value in given.items():
        words = name.replace("_", " ")
        if name in ("repeats", "limit", "max_tokens", "judge_max_tokens", "judge_repeats") and value is not None:
            if value < 1:
                raise JuryroomError(f"The {words} must be 1 or more, not {value}.")
        elif name in ("temperature", "judge_temperature", "max_cost") and not 0 <= (value or 0) < math.inf:
            raise JuryroomError(f"The {words} must be 0 or more, not {value}.")
    if given.get("judge_repeats", 1) > MOST_JUDGE_REPEATS:
        raise JuryroomError(f"The judge repeats can be at most {MOST_JUDGE_REPEATS}.")
    if not 0 < given.get("timeout", 1) <= 86_400:
        raise JuryroomError(f"The timeout must be above 0 seconds and at most a day, not {given['timeout']}.")
    for concurrency in (given.get("concurrency", 1), *(given.get("provider_concurrency") or {}).values()):
        specs.check_concurrency(concurrency)


def _check_providers(chosen: Sequence[ModelSpec], limits: Collection[str]) -> None:
    providers = dict.fromkeys(spec.provider for spec in chosen if spec.kind in ("served", "endpoint", "function"))
    if unknown := [quoted(name) for name in limits if name.lower() not in providers]:
        raise JuryroomError(f"The run calls no provider {listed(unknown)}. It calls: {listed(providers) or 'none'}.")


def _models(
    names: Sequence[str], role: Role, options: RunOptions, shelf: Shelf, imported: Collection[str] = ()
) -> tuple[ModelSpec, ...]:
    chosen: list[ModelSpec] = []
    for name in [names] if isinstance(names, str) else names:
        from_file = role == "agent" and fold(name).partition("/")[0] == IMPORTED
        chosen += _imported(name, imported) if from_file else shelf.resolve(name, role, options.base_url)
    if not chosen:
        raise JuryroomError(f"Choose at least one {role}.")
    chosen = list(dict.fromkeys(spec if spec.model else _tuned(spec, role, options) for spec in chosen))
    return tuple(_named_apart(spec, role, [other for other in chosen if other.name == spec.name]) for spec in chosen)


def _named_apart(spec: ModelSpec, role: Role, namesakes: Sequence[ModelSpec]) -> ModelSpec:
    """Under one name they would be versions: two judges would share a vote, and two functions look alike."""
    if len(namesakes) > 1 and spec.function:
        shared = os.path.commonpath([other.function or "" for other in namesakes])
        return replace(spec, name=Path(spec.function).relative_to(shared).as_posix())
    if len(namesakes) > 1 and role == "judge" and spec.base_url:
        return replace(spec, name=f"{spec.name}@{spec.base_url.partition('://')[2]}")
    return spec


def _tuned(spec: ModelSpec, role: Role, options: RunOptions) -> ModelSpec:
    """A model that was named directly takes the run's settings."""
    if role == "agent" and (spec.embedded or spec.kind == "served"):
        temperature = None if options.temperature is None else float(options.temperature)
        return replace(spec, temperature=temperature, max_tokens=options.max_tokens)
    if spec.kind == "served":
        # A judge's default is 0, and must stay the same judge when that is spelt out.
        temperature = float(options.judge_temperature) if options.judge_temperature else None
        return replace(spec, temperature=temperature, max_tokens=options.judge_max_tokens)
    return spec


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


def _notes(plan: Plan, options: RunOptions, shelf: Shelf) -> list[str]:
    notes = [] if options.scheduler else hub.download_notes([*plan.agents, *plan.judges])
    if plan.criteria[0].rubric != "correctness" and any(s.model_name == catalog.REASONING_JUDGE for s in plan.judges):
        notes.append(f"{catalog.REASONING_JUDGE} is a weak judge. Use it to try this rubric out, not to rely on.")
    if plan.repeats > 1 and any(spec.embedded and not spec.temperature for spec in plan.agents):
        notes.append("At temperature 0 an embedded agent repeats itself. Set a temperature for repeats that differ.")
    if any(spec.repeat and not spec.temperature for spec in plan.judges):
        notes.append("At temperature 0 a judge's repeats mostly agree. Give it a temperature for independent draws.")
    if options.judge_repeats > 1 and (once := [spec.name for spec in plan.judges if spec.kind != "served"]):
        notes.append(f"Asked only once, because their verdicts never vary: {listed(once)}.")
    if small := [spec.name for spec in plan.agents if spec.embedded and spec.style in ("react", "dspy-program")]:
        notes.append(f"Small embedded models seldom keep to DSPy's formats, so many calls of {listed(small)} may fail.")
    tuned = (
        (plan.agents, (options.temperature, options.max_tokens)),
        (plan.judges, (options.judge_temperature, options.judge_max_tokens)),
    )
    apart = [s.name for chosen, given in tuned if given != (None, None) for s in chosen if shelf.offered(s.name)]
    if apart:
        notes.append(
            f"These keep the temperature and token limit that they were saved with: {listed(dict.fromkeys(apart))}."
        )
    return notes
