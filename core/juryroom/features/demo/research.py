"""Open research questions, judged on `discovery` and in pairs. The recording is every call, prompts and all."""

import json
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from juryroom.defaults import RESEARCH_DEMO
from juryroom.domain.progress import OnProgress, Progress
from juryroom.domain.records import ORIGINAL, Outcome, digest
from juryroom.errors import JuryroomError
from juryroom.features.demo import parts
from juryroom.features.runs import control, ledger
from juryroom.features.runs.options import RunOptions
from juryroom.features.runs.plan import Plan
from juryroom.features.runs.work import Ask, Call, Step, Work
from juryroom.jobs.pools import Clients
from juryroom.models.embedded import catalog
from juryroom.store.answers import Answer
from juryroom.store.database import Database, Tables

_RUNS = [RunOptions(agents=catalog.AGENTS, rubric=rubric, max_tokens=120) for rubric in ("discovery", "pairwise")]

_Outcomes = Callable[[Step, Sequence[Call]], Iterable[Outcome]]


def load(tables: Tables, folder: Path) -> None:
    lines = map(json.loads, (folder / "calls.jsonl").read_bytes().splitlines())
    recorded = {line.pop("call"): Outcome(**line | {"steps": json.dumps(line["steps"])}) for line in lines}
    set_id = parts.add_set(tables, RESEARCH_DEMO, folder)
    for stored in json.loads((folder / "runs.json").read_bytes()):
        plan = parts.add_plan(tables, set_id, stored)
        _play(tables, set_id, plan, lambda step, calls: (recorded[_name(step, call)] for call in calls))
    parts.add_ratings(tables, set_id, folder / parts.LABELS)


def record(folder: Path, on_progress: OnProgress | None) -> tuple[int, int]:
    lines: list[str] = []
    answers: set[tuple[str, ...]] = set()

    def make(step: Step, calls: Sequence[Call]) -> Iterable[Outcome]:
        with closing(Clients()) as clients, ThreadPoolExecutor(catalog.EMBEDDED_BATCH) as pool:
            outcomes = pool.map(lambda call: call.call(clients.get(step.spec, step.role)), calls)
            for done, (call, outcome) in enumerate(zip(calls, outcomes, strict=True), start=1):
                if outcome.status == "failed":
                    raise JuryroomError(f"The research demo was left as it is. {outcome.text}")
                line = {"call": _name(step, call), **vars(outcome), "steps": json.loads(outcome.steps)}
                lines.append(json.dumps(line, ensure_ascii=False) + "\n")
                if isinstance(call, Ask):
                    answers.add((call.question.key, ORIGINAL, step.spec.name, outcome.text))
                if on_progress:
                    on_progress(Progress("running", step.spec.name, done, len(calls)))
                yield outcome

    with TemporaryDirectory() as scratch:
        database = Database(Path(scratch))
        with database.write() as tables:
            set_id = parts.add_set(tables, RESEARCH_DEMO, folder)
        plans = [parts.portable(control.plan_run(database, RESEARCH_DEMO, options).plan) for options in _RUNS]
        with database.write() as tables:
            for stored in plans:
                _play(tables, set_id, parts.add_plan(tables, set_id, stored), make)
    (folder / "calls.jsonl").write_text("".join(lines), encoding="utf-8")
    (folder / "runs.json").write_text(json.dumps(plans, indent=1) + "\n", encoding="utf-8")
    return parts.keep_labels(folder, answers)


def _name(step: Step, call: Call) -> str:
    judged = () if isinstance(call, Ask) else (call.criterion.name, digest(call.texts), call.order)
    return " ".join(filter(None, [step.spec.name, call.question.key, *judged]))


def _play(tables: Tables, set_id: str, plan: Plan, outcomes: _Outcomes) -> None:
    """Go through a run one model at a time."""
    work = Work(tables, set_id, plan)
    results: list[ledger.Result] = []
    for step in work.steps:
        calls = [step.waiting.popleft() for _ in range(len(step.waiting))]
        for call, outcome in zip(calls, outcomes(step, calls), strict=True):
            results.append((step, call, outcome))
            if isinstance(call, Ask):
                work.answered(step, call, Answer(call.wording.variant_id, step.member_id or "", call.repeat, outcome))
    parts.add_run(tables, set_id, plan, work, results)
