"""Have an optimiser propose new instructions, then try them on the held-out items."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from juryroom.domain.records import Outcome
from juryroom.domain.scales import PAIRWISE
from juryroom.errors import JuryroomError, Stopped, counted
from juryroom.features.improving import comparison
from juryroom.features.improving import material as materials
from juryroom.features.labels.held_out import fingerprint
from juryroom.features.runs.settings import Settings
from juryroom.features.runs.work import ORDERS, Judge
from juryroom.features.sets import privacy
from juryroom.jobs.budget import Budget
from juryroom.jobs.loop import CallLoop
from juryroom.jobs.pools import ThreadPool
from juryroom.jobs.queues import CallQueue, ModelCalls
from juryroom.jobs.worker import Worker
from juryroom.models.client import Client
from juryroom.models.judges import optimisers
from juryroom.models.judges.lessons import Lesson
from juryroom.models.specs import ModelSpec, Role
from juryroom.store import improvements

# If more of a fruitless search's calls failed, it did not show that the judge cannot be improved.
_MOST_FAILED = 0.2


@dataclass(frozen=True)
class _Reflect:
    prompt: str
    failed_before = False

    def call(self, client: Client) -> Outcome:
        return client.answer(self.prompt)


def improve(worker: Worker, attempt: Mapping[str, Any]) -> str:
    """The work of an attempt's job. The candidate and its verdicts go only into the attempt's report."""
    worker.stop_message, attempt = "Stopped. The judge is as it was.", dict(attempt)
    try:
        with closing(ThreadPool()) as pool:
            return _Improver(worker, pool, attempt).run()
    except Stopped:
        raise
    except JuryroomError as refusal:
        stage = "test" if "instructions" in attempt else "optimiser"
        raise JuryroomError(f"The {stage} failed, and the judge is as it was. {refusal}") from refusal


class _Improver:
    """The optimiser makes its calls through `judge` and `reflect`."""

    def __init__(self, worker: Worker, pool: ThreadPool, attempt: dict[str, Any]) -> None:
        self._worker, self._database, self._pool, self._attempt = worker, worker.database, pool, attempt
        self._material = materials.load(self._database, attempt["set"], attempt["criterion"], attempt["judge"])
        self._settings = Settings.of(self._material.run)
        # The cap of the judge's run holds unless the attempt has its own.
        cap = attempt.get("max_cost")
        self._budget = Budget(self._settings.max_cost if cap is None else cap, worker.progress.cost)
        self._queues: dict[ModelSpec, CallQueue[Judge | _Reflect]] = {}
        self._doing = ""

    def run(self) -> str:
        self._check_models()
        self._worker.download([self._material.spec])
        if "instructions" not in self._attempt:
            self._store("proposed", self._propose())
        if self._attempt["instructions"] is not None:
            self._store("tested", self._test())
        self._worker.expect(self._worker.progress.done, self._worker.progress.done)
        return self._failures

    def judge(self, asked: Sequence[tuple[str, Lesson]]) -> list[Outcome]:
        """A pair is tuned on in its stored order, which is the one that the notes speak of."""
        material = self._material
        calls = [
            (material.with_instructions(instructions), Judge(one.item, material.criterion, one.question, one.texts))
            for instructions, one in asked
        ]
        outcomes: dict[tuple[ModelSpec, str], Outcome] = {}

        def collect(queue: ModelCalls, task: Judge | _Reflect, outcome: Outcome) -> None:
            if isinstance(task, Judge):
                outcomes[queue.spec, task.item_id] = outcome

        self._call("judge", calls, collect)
        return [outcomes[spec, call.item_id] for spec, call in calls]

    def reflect(self, prompt: str) -> Outcome:
        outcomes: list[Outcome] = []
        self._call("agent", [(self._reflector(), _Reflect(prompt))], lambda _, __, outcome: outcomes.append(outcome))
        return outcomes[0]

    def _reflector(self) -> ModelSpec:
        own = replace(self._material.spec, temperature=None, max_tokens=None, reference=None)
        other = self._attempt["reflector"]
        spec = replace(ModelSpec.from_json(other) if other else own, instructions=optimisers.REFLECTOR)
        if other and (spec.provider, spec.base_url) == (own.provider, own.base_url):
            spec = replace(spec, terms=replace(spec.terms, key_variable=own.terms.key_variable))
        return spec

    def _check_models(self) -> None:
        """Each needs a price under a cap. The run's permission to send private text covers the judge only."""
        judge, criteria = self._material.spec, [self._material.criterion]
        reflectors = [] if judge.embedded or "instructions" in self._attempt else [self._reflector()]
        self._budget.watch([ModelCalls("judge", judge), *(ModelCalls("agent", spec) for spec in reflectors)])
        allowed = privacy.outside([judge]) if self._settings.send_private else []
        with self._database.write() as tables:
            for spec in (judge, *(replace(one, instructions=judge.instructions) for one in reflectors)):
                if privacy.outside([spec]) != allowed:
                    privacy.check_prompt(tables, spec, criteria)
                privacy.note_prompt(tables, spec, criteria, "improving a judge")
            # The judge has seen every lesson before, so another reflection model is the only new reader.
            for spec in reflectors if self._attempt["reflector"] else ():
                keys = [lesson.question.key for lesson in self._material.lessons]
                privacy.note(tables, self._material.set_id, keys, spec, "improving a judge")

    @property
    def _failures(self) -> str:
        if not (failed := self._worker.progress.failed):
            return ""
        return f"{counted(failed, 'call')} failed, and none of them counts as a verdict. {self._worker.last_failure}"

    def _propose(self) -> dict[str, Any]:
        material, spec = self._material, self._material.spec
        material.check_enough()
        self._doing = f"Learning from {counted(len(material.lessons), 'settled item')}"
        self._worker.expect(self._attempt["calls"])
        start = material.criterion, spec.instructions or "", material.lessons, self
        if spec.embedded:
            found = optimisers.few_shot(*start, reference=spec.reference is not False)
        else:
            found = optimisers.reflective(*start, self._attempt["budget"], reference=spec.reference is not False)
        learnt = sorted({fingerprint(lesson.question) for lesson in material.lessons})
        report = {"instructions": found.instructions, "lessons": len(material.lessons), "learnt": learnt}
        if found.instructions is not None:
            versions = spec.instructions or "", found.instructions
            prompts = [optimisers.prompt(material.criterion, text, embedded=spec.embedded) for text in versions]
            return report | {"prompt_before": prompts[0], "prompt_after": prompts[1]}
        if self._worker.progress.failed > _MOST_FAILED * self._worker.progress.done:
            raise JuryroomError(self._failures)
        why = f"The optimiser tried {counted(found.tried, 'prompt')}, and none did better on the settled items."
        idle = "Asked again, the judge made no mistake for the optimiser to work on."
        return report | {
            "result": comparison.NO_BETTER,
            "why": f"{why if found.tried else idle} There is no new version.",
        }

    def _test(self) -> dict[str, Any]:
        material, number = self._material, self._attempt["number"]
        items, criterion = material.sample.panel.items["item"], material.criterion
        with self._database.read() as tables:
            made = {(c["item"], c["order"]) for c in improvements.calls(tables, number) if c["status"] != "failed"}
        spec = material.with_instructions(self._attempt["instructions"])
        calls = [
            (spec, Judge(items[row], criterion, material.questions[row], material.texts[items[row]], order))
            for row in np.flatnonzero(material.test.used)
            for order in (ORDERS if criterion.scale == PAIRWISE else ("",))
            if (items[row], order) not in made
        ]
        add = self._worker.batched(lambda tables, batch: improvements.add_calls(tables, self._attempt, batch))

        def collect(_: object, task: Judge | _Reflect, outcome: Outcome) -> None:
            if isinstance(task, Judge):
                verdict = {"status": outcome.status, "value": outcome.value, "text": outcome.text}
                add({"item": task.item_id, "order": task.order, **verdict})

        self._doing, done = "Testing the new version on held-out labels", self._worker.progress.done
        self._worker.expect(done + len(calls), done)
        self._call("judge", calls, collect)
        self._worker.report("Working out the figures")
        self._worker.flush()
        with self._database.read() as tables:
            given = improvements.calls(tables, number)
        return comparison.compare(material, given)

    def _call(
        self,
        role: Role,
        calls: Sequence[tuple[ModelSpec, Judge | _Reflect]],
        collect: Callable[[ModelCalls, Judge | _Reflect, Outcome], None],
    ) -> None:
        for spec, task in calls:
            ready = replace(spec, terms=replace(spec.terms, timeout=self._settings.timeout))
            self._queues.setdefault(spec, CallQueue(role, ready, self._settings.limit(spec))).waiting.append(task)
        queues = [self._queues[spec] for spec in dict(calls)]
        CallLoop(self._worker, queues, collect, self._doing, self._budget, remaining=None, pool=self._pool).run()
        if any(queue.waiting for queue in queues):
            raise JuryroomError(f"{self._budget.reached} Resume it with a higher one (--max-cost).")

    def _store(self, step: str, report: Mapping[str, Any]) -> None:
        with self._database.write() as tables:
            improvements.add(tables, self._attempt, step, report)
        self._attempt |= report
