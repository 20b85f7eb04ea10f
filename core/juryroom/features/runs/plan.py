"""A run's plan: every call that it is to make, with the versions pinned."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from juryroom.domain.records import ORIGINAL, Criterion, Question, Rubric
from juryroom.domain.scales import PAIRWISE, fold
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.features.definitions.saved import IMPORTED, SavedModels
from juryroom.features.runs import coverage
from juryroom.features.runs.options import RunOptions, as_list
from juryroom.features.sets import privacy
from juryroom.models import definitions, rules, specs, tool_use
from juryroom.models.agents import callables, code
from juryroom.models.embedded import catalog, hub
from juryroom.models.judges import functions, templates
from juryroom.models.specs import ModelSpec, Role
from juryroom.store.database import Tables
from juryroom.store.questions import Version

MOST_CALLS = 1_000_000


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

    def to_json(self) -> dict[str, object]:
        parts = {part: [one.to_json() for one in getattr(self, part)] for part in ("agents", "judges", "criteria")}
        # Version 1 is left out, which keeps the ids of runs that were stored before rubrics had versions.
        return {name: value for name, value in (vars(self) | parts).items() if (name, value) != ("rubric_version", 1)}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Plan":
        agents, judges = (tuple(map(ModelSpec.from_json, stored[role])) for role in ("agents", "judges"))
        criteria = tuple(map(Criterion.from_json, stored["criteria"]))
        ids, version = tuple(stored["question_ids"]), stored.get("rubric_version", 1)
        return cls(ids, stored["variants"], stored["repeats"], agents, judges, criteria, version)


def usual_judges(rubric: str) -> tuple[str, ...]:
    return catalog.DEFAULT_JUDGES if fold(rubric) == "correctness" else (catalog.REASONING_JUDGE,)


def _usual_agents(options: RunOptions, saved_models: SavedModels, imported: Collection[str]) -> tuple[str, ...]:
    """Whoever brings answers and a judge of their own wants those answers judged."""
    judges = _models(options.judges, "judge", options, saved_models) if imported and options.judges else ()
    return (IMPORTED,) if any(judge.style for judge in judges) else catalog.DEFAULT_AGENTS


def make(
    versions: Sequence[Version],
    rubric: Rubric,
    imported: Mapping[str, Mapping[str, int]],
    saved_models: SavedModels,
    options: RunOptions,
) -> tuple[Plan, list[str]]:
    """The plan, and what to know before it starts. Refuses whatever can be seen to fail without calling a model.

    `imported` counts each imported agent's answers to each wording.
    """
    questions = [version.question for version in versions[: options.limit]]
    if not questions:
        raise JuryroomError("The set has no questions. Add or import some first.")
    typed_agents = _usual_agents(options, saved_models, imported) if options.agents is None else options.agents
    agents = _models(typed_agents, "agent", options, saved_models, imported)
    coverage.check_askable(questions, agents)
    judges = _models(
        usual_judges(rubric.name) if options.judges is None else options.judges, "judge", options, saved_models
    )
    criteria = tuple(criterion for criterion in rubric.criteria if criterion.scale != PAIRWISE or len(agents) > 1)
    if not criteria:
        raise JuryroomError(f"{rubric.name} compares pairs of answers, so it needs two agents or more.")
    specs.check_address([spec for spec in (*agents, *judges) if not saved_models.offered(spec.name)], options.base_url)
    agents, judges = with_key(agents, judges, options.base_url, options.key_variable, saved_models)
    for agent in agents:
        specs.check_fit(agent, agent.family, None)
    code.check_apart(reference for spec in (*agents, *judges) for reference in definitions.references_of(spec))
    for judge in judges:
        check_judge(judge, criteria, questions)
    coverage.check_passages(questions, agents, criteria)
    if not options.scheduler and any(spec.embedded for spec in (*agents, *judges)):
        specs.check_runtime()
    _check_providers([*agents, *judges], options.provider_concurrency or {})

    # Rules and embedded judges give the same verdict every time.
    further = range(2, options.judge_repeats + 1)
    judges = tuple(replace(judge, repeat=n) for judge in judges for n in (None, *(further if _may_vary(judge) else ())))
    ids = tuple(version.id for version in versions[: options.limit])
    plan = Plan(ids, options.variants, options.repeats, agents, judges, criteria, rubric.version)
    if sum(_count_calls(plan, questions, agent, imported) for agent in agents) > MOST_CALLS:
        raise JuryroomError(f"A run makes at most {MOST_CALLS:,} calls. Use fewer questions, repeats or models.")
    no_pairs = [f"One agent makes no pairs, so {c.name} is left out." for c in rubric.criteria if c not in criteria]
    return plan, [*_notes(plan, options, saved_models), *templates.notes(judges), *no_pairs]


def screen_private(tables: Tables, plan: Plan, asked: Sequence[Version], options: RunOptions) -> tuple[Plan, list[str]]:
    """The plan without the private questions and anchors that would go outside, and notes on what goes where.

    All agents lose the same questions, so that their scores can still be compared.
    """
    models, notes = [*plan.agents, *plan.judges], []
    if not options.send_private and (readers := privacy.outside(models, options.scheduler)):
        public = [version for version in asked if not version.question.private]
        if len(public) < len(asked):
            notes.append(privacy.left_out(len(asked) - len(public), readers))
        if not public:
            raise JuryroomError(f"No question is left to ask. {notes[0]}")
        asked, plan = public, replace(plan, question_ids=tuple(version.id for version in public))
        if judging := privacy.outside(plan.judges, options.scheduler):
            criteria, count = privacy.without_private_anchors(tables, plan.criteria)
            plan = replace(plan, criteria=criteria)
            notes += [privacy.left_out(count, judging, "anchor")] if count else []
        check_prompts(tables, plan, options.scheduler)
    return plan, notes + privacy.warning([version.question for version in asked], models, options.scheduler)


def check_prompts(tables: Tables, plan: Plan, scheduler: str | None) -> None:
    for chosen, criteria in ((plan.agents, ()), (plan.judges, plan.criteria)):
        for spec in chosen:
            privacy.check_prompt(tables, spec, criteria, scheduler)


def note_prompts(tables: Tables, plan: Plan, scheduler: str | None) -> None:
    for chosen, criteria in ((plan.agents, ()), (plan.judges, plan.criteria)):
        for spec in chosen:
            privacy.note_prompt(tables, spec, criteria, "run", scheduler)


def with_key(
    agents: Sequence[ModelSpec],
    judges: Sequence[ModelSpec],
    base_url: str | None,
    variable: str | None,
    saved_models: SavedModels,
) -> tuple[tuple[ModelSpec, ...], tuple[ModelSpec, ...]]:
    """The key goes to one server: `base_url`, or else the only one whose address is part of a model's name."""
    direct = [spec for spec in (*agents, *judges) if spec.base_url and not saved_models.offered(spec.name)]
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
    if judge.template:
        from juryroom.models.judges import reading

        templates.check_fit(judge, criteria)
        for criterion in criteria:
            reading.check(judge, criterion.scale)
        if templates.needs_reference(judge) and not any(question.references for question in questions):
            raise JuryroomError(f"The template of {judge.name} shows a reference, and these questions have none.")
    elif judge.in_memory:
        functions.check(judge.name, callables.parameters(callables.held(judge).function), criteria)
    elif judge.function and (parameters := code.parameters(judge.function)) is not None:
        functions.check(judge.name, parameters, criteria)
    if judge.kind == "rule" and len(criteria) > 1:
        raise JuryroomError(f"{judge.name} would give every criterion the same verdict. Use a rubric with only one.")
    if not specs.needs_reference(judge, judge.family):
        return
    if judge.kind == "rule" and judge.rule == rules.TOOL and not any(map(tool_use.from_references, questions)):
        raise JuryroomError(
            f'{judge.name} looks for the calls in a question\'s references, such as search() or book(city="Oslo"), and '
            "these questions have none. Add them, or save a judge of the kind tool with called or not_called."
        )
    if not any(question.references for question in questions):
        raise JuryroomError(
            f"{judge.name} compares answers with references, and these questions have none. "
            "Add references, or choose a served model as the judge."
        )


def is_told_the_criterion(judge: ModelSpec) -> bool:
    """If not, it gives the same verdict whatever it is asked to judge."""
    if judge.template:
        return "criterion" in templates.used(judge.template, judge.system)
    if judge.in_memory:
        return "criterion" in callables.parameters(callables.held(judge).function)
    if judge.function:
        return "criterion" in (code.parameters(judge.function) or ())
    return judge.kind != "rule"


def _may_vary(judge: ModelSpec) -> bool:
    return judge.kind in ("served", "function")


def _check_providers(chosen: Sequence[ModelSpec], limits: Collection[str]) -> None:
    providers = dict.fromkeys(spec.provider for spec in chosen if spec.kind in ("served", "endpoint", "function"))
    if unknown := [quoted(name) for name in limits if name.lower() not in providers]:
        raise JuryroomError(f"The run calls no provider {listed(unknown)}. It calls: {listed(providers) or 'none'}.")


def _models(
    names: object, role: Role, options: RunOptions, saved_models: SavedModels, imported: Collection[str] = ()
) -> tuple[ModelSpec, ...]:
    chosen: list[ModelSpec] = []
    # A version that is named by its number keeps its own name and settings, and so do stored answers.
    pinned: list[ModelSpec] = []
    for name in as_list(names):
        if callable(name):
            chosen.append(callables.hold(name, role))
            continue
        if not isinstance(name, str):
            raise JuryroomError(f"Each {role} is a name or a callable, not of the type {type(name).__name__}.")
        from_file = role == "agent" and fold(name).partition("/")[0] == IMPORTED
        found = _imported(name, imported) if from_file else saved_models.resolve(name, role, options.base_url)
        if from_file or saved_models.names_version(name):
            pinned += found
            chosen += found
        else:
            chosen += [spec if spec.model else _with_settings(spec, role, options) for spec in found]
    if not chosen:
        raise JuryroomError(f"Choose at least one {role}.")
    chosen = list(dict.fromkeys(chosen))
    for place, spec in enumerate(chosen):
        others = [one for turn, one in enumerate(chosen) if (turn < place or not one.in_memory) and one not in pinned]
        if spec.in_memory and fold(spec.name) in (*saved_models.newest, *(fold(one.name) for one in others)):
            chosen[place] = callables.renamed(spec)
    current = [spec for spec in chosen if spec not in pinned]
    return tuple(spec if spec in pinned else _with_distinct_name(spec, role, current) for spec in chosen)


def _with_distinct_name(spec: ModelSpec, role: Role, chosen: Sequence[ModelSpec]) -> ModelSpec:
    """Models with the same name count as versions of one model, so two such judges would share a vote."""
    namesakes = [other for other in chosen if other.name == spec.name]
    if len(namesakes) > 1 and spec.function:
        shared = os.path.commonpath([other.function or "" for other in namesakes])
        return replace(spec, name=Path(spec.function).relative_to(shared).as_posix())
    if len(namesakes) > 1 and role == "judge" and spec.base_url:
        return replace(spec, name=f"{spec.name}@{spec.base_url.partition('://')[2]}")
    return spec


def _with_settings(spec: ModelSpec, role: Role, options: RunOptions) -> ModelSpec:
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


def _count_calls(
    plan: Plan, questions: Sequence[Question], agent: ModelSpec, imported: Mapping[str, Mapping[str, int]]
) -> int:
    """For one agent's answers and the verdicts on them."""

    def answers(question: Question) -> int:
        if agent.kind != IMPORTED:
            return len(plan.levels(question)) * plan.repeats
        return sum(imported[agent.name].get(question.variant_id(level), 0) for level in plan.levels(question))

    by_point = sum(criterion.each_point for criterion in plan.criteria)
    whole = sum(len(plan.agents) - 1 if one.scale == PAIRWISE else not one.each_point for one in plan.criteria)
    if count := sum(
        answers(one) * (1 + (whole + by_point * len(one.checklist)) * len(plan.judges)) for one in questions
    ):
        return count
    raise JuryroomError(f"{agent.name} has no imported answer to these questions as they are worded now.")


def _notes(plan: Plan, options: RunOptions, saved_models: SavedModels) -> list[str]:
    notes = [] if options.scheduler else hub.download_notes([*plan.agents, *plan.judges])
    if plan.criteria[0].rubric != "correctness" and any(s.model_name == catalog.REASONING_JUDGE for s in plan.judges):
        notes.append(f"{catalog.REASONING_JUDGE} is a weak judge. Use it to try this rubric out, not to rely on.")
    if plan.repeats > 1 and any(spec.embedded and not spec.temperature for spec in plan.agents):
        notes.append("At temperature 0 an embedded agent repeats itself. Set a temperature for repeats that differ.")
    if any(spec.repeat and not spec.temperature and not spec.is_function for spec in plan.judges):
        notes.append("At temperature 0 a judge's repeats mostly agree. Give it a temperature for independent draws.")
    if options.judge_repeats > 1 and (once := [spec.name for spec in plan.judges if not _may_vary(spec)]):
        notes.append(f"Asked only once, because their verdicts never vary: {listed(once)}.")
    if small := [spec.name for spec in plan.agents if spec.embedded and spec.style in ("react", "dspy-program")]:
        notes.append(f"Small embedded models seldom keep to DSPy's formats, so many calls of {listed(small)} may fail.")
    tuned = (
        (plan.agents, (options.temperature, options.max_tokens)),
        (plan.judges, (options.judge_temperature, options.judge_max_tokens)),
    )
    saved = [s.name for chosen, given in tuned if given != (None, None) for s in chosen if saved_models.offered(s.name)]
    if saved:
        notes.append(
            f"These keep the temperature and token limit that they were saved with: {listed(dict.fromkeys(saved))}."
        )
    return notes
