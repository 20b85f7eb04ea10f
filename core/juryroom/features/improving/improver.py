"""Have an optimiser propose new instructions, then try them on the held-out items."""

import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from juryroom.domain.records import Outcome
from juryroom.domain.scales import PAIRWISE
from juryroom.errors import JuryroomError, Stopped, counted
from juryroom.features.improving import comparison
from juryroom.features.improving import material as materials
from juryroom.features.improving.material import Material
from juryroom.features.labels.held_out import fingerprint
from juryroom.features.runs.budget import Budget
from juryroom.features.runs.settings import Settings
from juryroom.features.runs.work import ORDERS, Judge
from juryroom.features.sets import privacy
from juryroom.jobs.calls import TICK_SECONDS, Caller, Cancelled, Line, Threads
from juryroom.jobs.job import Job, OnProgress
from juryroom.models.client import Client
from juryroom.models.judges import optimisers
from juryroom.models.judges.lessons import Lesson
from juryroom.models.specs import ModelSpec, Role
from juryroom.store import improvements, runs
from juryroom.store.database import Database
from juryroom.store.runs import Progress

STOPPED = "Stopped. The judge is as it was."

# If more of a fruitless search's calls failed, it did not show that the judge cannot be improved.
_MOST_FAILED = 0.2


@dataclass(frozen=True)
class _Reflect:
    prompt: str

    def call(self, client: Client) -> Outcome:
        return client.answer(self.prompt)


class Improver(Caller):
    """The caller holds the job's lock. The candidate and its verdicts go only into the attempt's report."""

    _material: Material

    def __init__(self, database: Database, attempt: Mapping[str, Any], job: Job, on_progress: OnProgress) -> None:
        super().__init__(job)
        self._database, self._attempt, self._on_progress = database, dict(attempt), on_progress
        with database.read() as tables:
            spent = (runs.reported(tables, job.name) or {}).get("cost")
        self._progress = Progress("running", cost=spent)
        self._crew, self._budget = Threads(), Budget(attempt.get("max_cost"), spent)
        self._lines: dict[ModelSpec, Line] = {}
        self._outcomes: dict[tuple[ModelSpec, object], Outcome] = {}
        self._unstored: list[dict[str, Any]] = []
        self._testing = False
        self._doing = self._last_failure = ""
        self._reported = 0.0

    def run(self) -> None:
        attempt = self._attempt
        try:
            with closing(self._crew):
                self._material = materials.load(self._database, attempt["set"], attempt["criterion"], attempt["judge"])
                self._keep_to_the_run()
                self.download([self._material.spec])
                if "instructions" not in attempt:
                    self._store("proposed", self._propose())
                if attempt["instructions"] is not None:
                    self._store("tested", self._test())
        except (Stopped, KeyboardInterrupt) as cause:
            self._flush(state="stopped", message=STOPPED)
            if isinstance(cause, KeyboardInterrupt):
                raise
        except JuryroomError as refusal:
            stage = "test" if "instructions" in attempt else "optimiser"
            self._flush(state="failed", message=f"The {stage} failed, and the judge is as it was. {refusal}")
        else:
            self._flush(state="done", message=self._failures, total=self._progress.done)

    def judge(self, asked: Sequence[tuple[str, Lesson]]) -> list[Outcome]:
        """A pair is tuned on in its stored order, which is the one that the notes speak of."""
        material = self._material
        calls = [
            (material.with_instructions(instructions), Judge(one.item, material.criterion, one.question, one.texts))
            for instructions, one in asked
        ]
        self._call("judge", calls)
        return [self._outcomes[spec, call.item_id] for spec, call in calls]

    def reflect(self, prompt: str) -> Outcome:
        spec = self._reflector()
        self._call("agent", [(spec, _Reflect(prompt))])
        return self._outcomes[spec, None]

    def limit(self, spec: ModelSpec) -> int:
        return Settings.of(self._material.run).limit(spec)

    def affords(self, line: Line) -> bool:
        return self._budget.affords(line)

    def doing(self, lines: Sequence[Line]) -> str:
        loading = (f"Loading {line.spec.model_name}" for line in lines if line.spec.embedded and not line.ended)
        return next(loading, self._doing)

    def heed(self) -> None:
        # After Ctrl-C, one of the optimiser's threads may still be here.
        if self._progress.state != "running":
            raise Cancelled
        super().heed()

    def report(self, message: str, download: float | None = None) -> None:
        if self._progress.state == "running" and time.monotonic() - self._reported >= TICK_SECONDS / 2:
            self._flush(message=message, download=download)

    def collect(self, line: Line, task: Judge | _Reflect, result: Outcome) -> None:
        now, failed = self._progress, result.status == "failed"
        cost = now.cost if result.cost is None else (now.cost or 0) + result.cost
        total = max(now.total, now.done + 1)
        self._progress = replace(now, done=now.done + 1, total=total, failed=now.failed + failed, cost=cost)
        self._last_failure = result.text if failed else self._last_failure
        self._outcomes[line.spec, task.item_id if isinstance(task, Judge) else None] = result
        if self._testing and isinstance(task, Judge):
            said = {"status": result.status, "value": result.value, "text": result.text}
            self._unstored.append({"item": task.item_id, "order": task.order, **said})
        self._budget.count(line, result)
        line.watch(result, failed_before=False)

    def _reflector(self) -> ModelSpec:
        own = replace(self._material.spec, temperature=None, max_tokens=None, reference=None)
        other = self._attempt["reflector"]
        spec = replace(ModelSpec.from_json(other) if other else own, instructions=optimisers.REFLECTOR)
        if other and (spec.provider, spec.base_url) == (own.provider, own.base_url):
            spec = replace(spec, terms=replace(spec.terms, key_variable=own.terms.key_variable))
        return spec

    def _keep_to_the_run(self) -> None:
        """Its spending cap holds unless the attempt has one, and its leave to send private text is the judge's only."""
        judge, criteria = self._material.spec, [self._material.criterion]
        settings = Settings.of(self._material.run)
        reflectors = [] if judge.embedded or "instructions" in self._attempt else [self._reflector()]
        if self._budget.cap is None:
            self._budget.cap = settings.max_cost
        self._budget.watch([Line("judge", judge), *(Line("agent", spec) for spec in reflectors)])
        allowed = privacy.outside([judge]) if settings.send_private else []
        with self._database.write() as tables:
            for spec in (judge, *(replace(one, instructions=judge.instructions) for one in reflectors)):
                if privacy.outside([spec]) != allowed:
                    privacy.check_prompt(tables, spec, criteria)
                privacy.note_prompt(tables, spec, criteria, "improving a judge")

    @property
    def _failures(self) -> str:
        if not (failed := self._progress.failed):
            return ""
        return f"{counted(failed, 'call')} failed, and none of them counts as a verdict. The last: {self._last_failure}"

    def _propose(self) -> dict[str, Any]:
        material, spec = self._material, self._material.spec
        material.check_enough()
        self._doing = f"Learning from {counted(len(material.lessons), 'settled item')}"
        self._progress = replace(self._progress, total=self._attempt["calls"])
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
        if self._progress.failed > _MOST_FAILED * self._progress.done:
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
        self._testing, self._doing = True, "Testing the new version on held-out labels"
        self._progress = replace(self._progress, total=self._progress.done + len(calls))
        self._call("judge", calls)
        self._flush(message="Working out the figures")
        with self._database.read() as tables:
            given = improvements.calls(tables, number)
        return comparison.compare(material, given)

    def _call(self, role: Role, calls: Sequence[tuple[ModelSpec, Judge | _Reflect]]) -> None:
        timeout = Settings.of(self._material.run).timeout
        lines = {}
        for spec, task in calls:
            ready = replace(spec, terms=replace(spec.terms, timeout=timeout))
            lines[spec] = self._lines.setdefault(spec, Line(role, ready))
            lines[spec].waiting.append(task)
        self._budget.watch(list(lines.values()))
        self.call_all(list(lines.values()), self._crew)
        if any(line.waiting for line in lines.values()):
            raise JuryroomError(f"{self._budget.reached} Resume it with a higher one (--max-cost).")

    def _store(self, step: str, report: Mapping[str, Any]) -> None:
        with self._database.write() as tables:
            improvements.add(tables, self._attempt, step, report)
        self._attempt |= report

    def _flush(self, download: float | None = None, **changes: Any) -> None:
        self._progress, self._reported = replace(self._progress, download=download, **changes), time.monotonic()
        with self._database.write() as tables:
            improvements.add_calls(tables, self._attempt, self._unstored)
            runs.report(tables, self.job.name, self._progress)
        self._unstored = []
        self._on_progress(self._progress)
