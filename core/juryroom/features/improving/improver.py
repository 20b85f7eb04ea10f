"""Have an optimiser propose new instructions, then try them on the held-out items."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np

from juryroom.domain.records import Outcome
from juryroom.domain.scales import PAIRWISE
from juryroom.errors import JuryroomError, Stopped, counted
from juryroom.features.improving import comparison
from juryroom.features.improving import material as materials
from juryroom.features.labels.held_out import fingerprint
from juryroom.features.runs.settings import Settings
from juryroom.features.runs.work import ORDERS, Ask, Judge
from juryroom.features.sets import privacy
from juryroom.jobs.budget import Budget
from juryroom.jobs.loop import CallLoop
from juryroom.jobs.pools import ThreadPool
from juryroom.jobs.queues import CallQueue, ModelCalls, T
from juryroom.jobs.worker import Worker
from juryroom.models.judges import optimisers
from juryroom.models.judges.lessons import GEPA, Lesson
from juryroom.models.specs import ModelSpec, Role
from juryroom.store import improvements
from juryroom.store.improvements import Attempt, Verdict

# If more of a fruitless search's calls failed, it did not show that the judge cannot be improved.
_MOST_FAILED = 0.2
_EMBEDDED_GUIDANCE_TOKENS = 120


def improve(worker: Worker, number: int) -> str:
    """The work of an attempt's job. The candidate and its verdicts go only into the attempt's report."""
    worker.stop_message = "Stopped. The judge is as it was."
    with worker.database.read() as tables:
        attempt = improvements.numbered(tables, number)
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

    def __init__(self, worker: Worker, pool: ThreadPool, attempt: Attempt) -> None:
        self._worker, self._database, self._pool, self._attempt = worker, worker.database, pool, attempt
        self._material = materials.load(self._database, attempt["set"], attempt["criterion"], attempt["judge"])
        self._settings = Settings.of(self._material.run)
        # The cap of the judge's run holds unless the attempt has its own.
        cap = attempt.get("max_cost")
        self._budget = Budget(self._settings.max_cost if cap is None else cap, worker.progress.cost)
        self._judges: dict[ModelSpec, CallQueue[Judge]] = {}
        self._reflectors: dict[ModelSpec, CallQueue[Ask]] = {}
        self._doing = ""

    def run(self) -> str:
        self._check_models()
        self._worker.download([self._material.spec, *self._reflectors_to_call()])
        if "instructions" not in self._attempt:
            self._store("proposed", self._propose())
        if (instructions := self._attempt["instructions"]) is not None:
            self._store("tested", self._test(instructions))
        self._worker.expect(self._worker.progress.done, self._worker.progress.done)
        return self._failures

    def judge(self, asked: Sequence[tuple[str, Lesson]]) -> list[Outcome]:
        """A pair is tuned on in its stored order, which is the one that the notes speak of."""
        material = self._material
        calls = [
            (material.with_instructions(instructions), Judge(one.item, material.criterion, one.shown))
            for instructions, one in asked
        ]
        outcomes: dict[tuple[ModelSpec, str], Outcome] = {}

        def collect(queue: ModelCalls, call: Judge, outcome: Outcome) -> None:
            outcomes[queue.spec, call.item_id] = outcome

        self._call(self._judges, "judge", calls, collect)
        return [outcomes[spec, call.item_id] for spec, call in calls]

    def reflect(self, prompt: str) -> Outcome:
        outcomes: list[Outcome] = []
        spec = self._reflector()
        calls = [(spec, Ask.of(f"{prompt}\n\n{optimisers.SMALL_REFLECTOR}" if spec.embedded else prompt))]
        self._call(self._reflectors, "agent", calls, lambda _, __, outcome: outcomes.append(outcome))
        return optimisers.as_tagged(outcomes[0]) if spec.embedded else outcomes[0]

    def _reflectors_to_call(self) -> list[ModelSpec]:
        proposing = self._attempt["optimiser"] == GEPA and "instructions" not in self._attempt
        return [self._reflector()] if proposing else []

    def _reflector(self) -> ModelSpec:
        own = replace(self._material.spec, temperature=None, max_tokens=None, reference=None)
        other = self._attempt["reflector"]
        spec = replace(ModelSpec.from_json(other) if other else own, instructions=optimisers.REFLECTOR)
        if spec.embedded:
            return replace(spec, max_tokens=_EMBEDDED_GUIDANCE_TOKENS)
        if other and (spec.provider, spec.base_url) == (own.provider, own.base_url):
            spec = replace(spec, calling=replace(spec.calling, key_variable=own.calling.key_variable))
        return spec

    def _check_models(self) -> None:
        """Each needs a price under a cap. The run's permission to send private text covers the judge only."""
        judge, criteria = self._material.spec, [self._material.criterion]
        reflectors = self._reflectors_to_call()
        self._budget.watch([ModelCalls("judge", judge), *(ModelCalls("agent", spec) for spec in reflectors)])
        allowed = privacy.outside([judge]) if self._settings.send_private else []
        with self._database.write() as tables:
            for spec in (judge, *(replace(one, instructions=judge.instructions) for one in reflectors)):
                if privacy.outside([spec]) != allowed:
                    privacy.check_prompt(tables, spec, criteria)
                privacy.note_prompt(tables, spec, criteria, "improving a judge")
            # The judge has seen every lesson before, so another reflection model is the only new reader.
            for spec in reflectors if self._attempt["reflector"] else ():
                keys = [lesson.shown.question.key for lesson in self._material.lessons]
                privacy.note(tables, self._material.set_id, keys, spec, "improving a judge")

    @property
    def _failures(self) -> str:
        if not (failed := self._worker.progress.failed):
            return ""
        return f"{counted(failed, 'call')} failed, and none of them counts as a verdict. {self._worker.last_failure}"

    def _propose(self) -> dict[str, object]:
        material, spec = self._material, self._material.spec
        material.check_enough()
        self._doing = f"Learning from {counted(len(material.lessons), 'settled item')}"
        self._worker.expect(self._attempt["calls"])
        start = material.criterion, spec.instructions or "", material.lessons, self
        reference = spec.reference is not False
        if self._attempt["optimiser"] == GEPA:
            found = optimisers.reflective(*start, self._attempt["budget"], reference=reference, embedded=spec.embedded)
        else:
            found = optimisers.few_shot(*start, reference=reference)
        learnt = sorted({fingerprint(lesson.shown.question) for lesson in material.lessons})
        report: dict[str, object] = {
            "instructions": found.instructions,
            "lessons": len(material.lessons),
            "learnt": learnt,
        }
        if found.instructions is not None:
            versions = spec.instructions or "", found.instructions
            prompts = [
                optimisers.prompt(material.criterion, one, material.lessons, embedded=spec.embedded) for one in versions
            ]
            return report | {"prompt_before": prompts[0], "prompt_after": prompts[1]}
        if self._worker.progress.failed > _MOST_FAILED * self._worker.progress.done:
            raise JuryroomError(self._failures)
        why = f"The optimiser tried {counted(found.tried, 'prompt')}, and none did better on the settled items."
        if not found.tried:
            why = "Asked again, the judge made no mistake for the optimiser to work on."
        return report | {"result": comparison.NO_BETTER, "why": f"{why} There is no new version."}

    def _test(self, instructions: str) -> dict[str, object]:
        material, number = self._material, self._attempt["number"]
        items, criterion = material.sample.table.items["item"], material.criterion
        with self._database.read() as tables:
            made = {(c["item"], c["order"]) for c in improvements.calls(tables, number) if c["status"] != "failed"}
        spec = material.with_instructions(instructions)
        calls = [
            (spec, Judge(items[row], criterion, material.shown[items[row]], order))
            for row in np.flatnonzero(material.test.used)
            for order in (ORDERS if criterion.scale == PAIRWISE else ("",))
            if (items[row], order) not in made
        ]
        add = self._worker.batched(partial(improvements.add_calls, self._attempt))

        def collect(_: object, call: Judge, got: Outcome) -> None:
            add(Verdict(item=call.item_id, order=call.order, status=got.status, value=got.value, text=got.text))

        self._doing, done = "Testing the new version on held-out labels", self._worker.progress.done
        self._worker.expect(done + len(calls), done)
        self._call(self._judges, "judge", calls, collect)
        self._worker.report("Working out the figures")
        self._worker.flush()
        with self._database.read() as tables:
            given = improvements.calls(tables, number)
        return comparison.compare(
            comparison.Compared(material.sample, material.column, material.test, material.shown), given
        )

    def _call(
        self,
        known: dict[ModelSpec, CallQueue[T]],
        role: Role,
        calls: Sequence[tuple[ModelSpec, T]],
        collect: Callable[[ModelCalls, T, Outcome], None],
    ) -> None:
        for spec, task in calls:
            ready = replace(spec, calling=replace(spec.calling, timeout=self._settings.timeout))
            known.setdefault(spec, CallQueue(role, ready, self._settings.limit(spec))).waiting.append(task)
        queues = [known[spec] for spec in dict(calls)]
        CallLoop(self._worker, queues, collect, self._doing, self._budget, remaining=None, pool=self._pool).run()
        if any(queue.waiting for queue in queues):
            raise JuryroomError(f"{self._budget.reached} Resume it with a higher one (--max-cost).")

    def _store(self, step: str, report: Mapping[str, object]) -> None:
        with self._database.write() as tables:
            improvements.add(tables, self._attempt, step, report)
            self._attempt.update(improvements.numbered(tables, self._attempt["number"]))
