"""Try an agent or a judge before a run. The calls are real, and no result is stored."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

import pandas as pd

from juryroom.domain.records import Criterion, Outcome, Question
from juryroom.domain.replies import Reply
from juryroom.domain.scales import PAIRWISE, fold
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.features.definitions.saved import SavedModels
from juryroom.features.runs import coverage, plan
from juryroom.features.runs.work import ORDERS, Ask, Judge
from juryroom.features.sets import privacy, rubrics
from juryroom.jobs.pools import Clients, Task
from juryroom.models import definitions, specs
from juryroom.models.agents import callables
from juryroom.models.judges import templates
from juryroom.models.judges.shown import Shown
from juryroom.models.specs import ModelSpec, Role
from juryroom.store import exposures, judged, questions
from juryroom.store.database import Database

if TYPE_CHECKING:
    from juryroom.models.steps import Step

SAMPLES = 3

_TIMEOUT_SECONDS = 60

NameOrDefinition = str | Mapping[str, object] | Callable[..., object]


class Trial(TypedDict):
    """How one call went. `steps` are its requests with their replies, and each use of a tool."""

    model: str
    question: str
    status: str
    text: str
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    seconds: float | None
    steps: list["Step"]


@dataclass(frozen=True)
class Options:
    """As a run's."""

    base_url: str | None = None
    key_variable: str | None = None
    send_private: bool = False


def try_agent(database: Database, agent: NameOrDefinition, question: str, options: Options) -> Trial:
    if not question.strip():
        raise JuryroomError("Give a question to ask.")
    with database.read() as tables:
        saved_models, private = SavedModels(tables), exposures.private_in(tables, question)
    [spec] = resolve(saved_models, agent, "agent", options)
    specs.check_fit(spec, spec.family, None)
    _record_exposure(database, private, spec, [], options)
    [outcome] = _outcomes(spec, "agent", [Ask.of(question)])
    return _trial(spec, question, outcome)


def try_judge(
    database: Database, judge: NameOrDefinition, set_name: str, rubric: str, criterion: str | None, options: Options
) -> pd.DataFrame:
    with database.read() as tables:
        set_id = questions.find_set(tables, set_name)
        saved_models = SavedModels(tables, set_id)
        chosen = _criterion(rubrics.find(tables, rubric).criteria, criterion)
        given = judged.samples(tables, set_id)
        asked = [one for one in questions.current(tables, set_id) if one.question.text or one.original_id in given]
    asked, _ = coverage.with_checklists(asked, [chosen])
    judges = resolve(saved_models, judge, "judge", options)
    if privacy.outside(judges) and not options.send_private:
        with database.read() as tables:
            (chosen,), _ = privacy.without_private_anchors(tables, [chosen])
    # A trial uses private questions only if there are no others.
    asked = [version for version in asked if not version.question.private] or asked
    if not asked:
        raise JuryroomError("A judge is tried on answers to the set's questions. Add or import some first.")
    pair = chosen.scale == PAIRWISE
    samples = _stored([(v.question, given.get(v.original_id, [])) for v in asked], chosen)
    samples = samples or _made_up([version.question for version in asked], pair)
    cases = [
        (
            source,
            Judge("", chosen, Shown(question, replies, _point(question, turn) if chosen.each_point else ""), order),
        )
        for turn, (question, source, replies) in enumerate(samples)
        for order in (ORDERS if pair else ("",))
    ]
    rows = []
    for spec in judges:
        plan.check_judge(spec, [chosen], [version.question for version in asked])
        keys = [(set_id, question.key) for question, *_ in samples]
        _record_exposure(database, keys, spec, [chosen], options, private=asked[0].question.private)
        outcomes = _outcomes(spec, "judge", [call for _, call in cases])
        for (source, call), outcome in zip(cases, outcomes, strict=False):
            question, texts = call.question.prompt() or call.question.key, call.texts
            about = {"model": spec.name, "criterion": chosen.name, "question": question, "source": source}
            shown = {"references": list(call.question.references), "answers": texts, "order": call.order}
            about |= {"point": call.shown.point} if chosen.each_point else {}
            about |= {"note": " ".join(notes)} if (notes := templates.notes([spec])) else {}
            verdict = outcome.value and chosen.scale.label(outcome.value)
            rows.append({**about, **shown, "verdict": verdict, **_trial(spec, question, outcome)})
    return pd.DataFrame(rows, dtype=object)


def _record_exposure(
    database: Database,
    sent: Sequence[tuple[str, str]],
    spec: ModelSpec,
    criteria: Sequence[Criterion],
    options: Options,
    *,
    private: bool = True,
) -> None:
    """`sent` has each question's set and key. Refuses to send `private` ones outside without permission."""
    readers = privacy.outside([spec])
    if spec.kind == "rule" or not (sent or readers):
        return
    if sent and private and readers and not options.send_private:
        raise JuryroomError(
            f"This would send a private question outside this machine, to {listed(readers)}. Try another question, "
            "or allow it with --send-private."
        )
    with database.write() as tables:
        if not options.send_private:
            privacy.check_prompt(tables, spec, criteria)
        privacy.note_prompt(tables, spec, criteria, "trial")
        for set_id, key in sent:
            privacy.note(tables, set_id, [key], spec, "trial")


def resolve(saved_models: SavedModels, chosen: NameOrDefinition, role: Role, options: Options) -> list[ModelSpec]:
    if callable(chosen):
        found = [callables.hold(chosen, role)]
    elif isinstance(chosen, str):
        found = saved_models.resolve(chosen, role, options.base_url)
    else:
        found = saved_models.specs(role, f"this {role}", definitions.clean(role, chosen, Path.cwd()))
        check_instructions(saved_models, found if role == "judge" else ())
    return [specs.with_key(spec, options.key_variable) for spec in found]


def check_instructions(saved_models: SavedModels, judges: Sequence[ModelSpec]) -> None:
    """For judges that are not saved yet. What a saved one already holds can still be tried."""
    for judge in judges:
        templates.check_instructions(judge.instructions, (one.spec.get("instructions") for one in saved_models.every))


def _criterion(criteria: Sequence[Criterion], name: str | None) -> Criterion:
    for criterion in criteria:
        if name is None or fold(name) == fold(criterion.name):
            return criterion
    raise JuryroomError(
        f"The rubric has no criterion {quoted(name or '')}. It has: {listed(c.name for c in criteria)}."
    )


def _point(question: Question, turn: int) -> str:
    return question.checklist[turn % len(question.checklist)].text


Sample = tuple[Question, str, tuple[Reply, ...]]


def _stored(answered: Sequence[tuple[Question, list[tuple[str, Reply]]]], criterion: Criterion) -> list[Sample]:
    """From the start, the middle and the end of the set, taking the agents in turn."""
    pair = criterion.scale == PAIRWISE
    if criterion.needs_passages:
        fit = [(asked, [one for one in given if Shown(asked, one[1:]).has_passages]) for asked, given in answered]
        answered = fit if any(len(given) > pair for _, given in fit) else answered
    usable = [(question, given) for question, given in answered if len(given) > pair]
    usable = [entry for entry in usable if entry[0].references] or usable
    places = dict.fromkeys(round(n * (len(usable) - 1) / (SAMPLES - 1)) for n in range(SAMPLES if usable else 0))
    samples = []
    for turn, (question, given) in enumerate(usable[place] for place in places):
        agents, texts = zip(*(given[(turn + n) % len(given)] for n in range(1 + pair)), strict=True)
        samples.append((question, " and ".join(agents), texts))
    return samples


def _made_up(asked: Sequence[Question], pair: bool) -> list[Sample]:
    """For a set with no answers yet."""
    question = next((one for one in asked if one.references), asked[0])
    own_references = set(question.references)
    others = (one.references[0] for one in asked if one.references and own_references.isdisjoint(one.references))
    texts = {"the reference": next(iter(question.references), ""), "another question's reference": next(others, "")}
    texts |= {"a refusal": "I do not know.", "the question again": question.text}
    kinds = [kind for kind, text in texts.items() if text][:SAMPLES]
    chosen = [(kinds[0], other) for other in kinds[1:]] if pair else [(kind,) for kind in kinds]
    return [(question, f"made up: {' and '.join(own)}", tuple(Reply(texts[kind]) for kind in own)) for own in chosen]


def _outcomes(spec: ModelSpec, role: Role, tasks: Sequence[Task]) -> Iterator[Outcome]:
    """The first call goes alone, and is the only one if it fails."""
    spec = replace(spec, calling=replace(spec.calling, timeout=_TIMEOUT_SECONDS, attempts=2))

    def make(task: Task) -> Outcome:
        try:
            return task.call(clients.get(spec, role))
        except JuryroomError as refusal:
            return getattr(refusal, "outcome", None) or Outcome("failed", str(refusal))

    with closing(Clients()) as clients, ThreadPoolExecutor(len(tasks)) as pool:
        yield (first := make(tasks[0]))
        yield from pool.map(make, [] if first.status == "failed" else tasks[1:])


def _trial(spec: ModelSpec, question: str, outcome: Outcome) -> Trial:
    return Trial(
        model=spec.name,
        question=question,
        status=outcome.status,
        text=outcome.text,
        input_tokens=outcome.input_tokens,
        output_tokens=outcome.output_tokens,
        cost=outcome.cost,
        seconds=outcome.seconds,
        steps=json.loads(outcome.steps),
    )
