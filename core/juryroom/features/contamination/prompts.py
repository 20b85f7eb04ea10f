"""The model calls of the likelihood and order checks. Each reply is stored, so running a check again resumes it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

from juryroom.domain.records import ORIGINAL, Outcome, Question, digest
from juryroom.errors import JuryroomError, counted
from juryroom.features.definitions.saved import IMPORTED, SavedModels
from juryroom.features.runs.options import check_whole
from juryroom.features.runs.plan import MOST_CALLS
from juryroom.features.sets import privacy
from juryroom.jobs.exposure import ExposureLog
from juryroom.jobs.loop import CallLoop
from juryroom.jobs.queues import CallQueue
from juryroom.jobs.worker import Worker
from juryroom.models import specs
from juryroom.models.embedded import hub
from juryroom.models.specs import ModelSpec
from juryroom.store import calls, check_calls
from juryroom.store.database import Database, Tables

if TYPE_CHECKING:
    from juryroom.models.client import Client


@dataclass(frozen=True)
class Asked:
    """How many `calls` to `model` were left to make, and how many were already `stored`.

    A dry run has `made` none. The calls that `failed` are retried next time.
    """

    model: str
    calls: int
    stored: int
    notes: tuple[str, ...] = ()
    made: int = 0
    failed: int = 0

    def __str__(self) -> str:
        stored = f" {self.stored:,} were already stored." if self.stored else ""
        if not self.made:
            return f"{counted(self.calls, 'call') if self.calls else 'No call'} to make to {self.model}.{stored}"
        failed = f", of which {self.failed:,} failed" if self.failed else ""
        return f"Made {counted(self.made, 'call')}{failed}.{stored}"


@dataclass(frozen=True)
class ModelRequest:
    """Which model to check on which set, and how to call it. Each check adds `estimate` and `carry_out`."""

    kind: ClassVar[str]
    set_name: str
    model: str
    base_url: str | None
    key_variable: str | None
    send_private: bool
    concurrency: int

    def resolve(self, tables: Tables) -> ModelSpec:
        """The model, named as a run's agent would be."""
        if self.model.strip().lower().partition("/")[0] == IMPORTED:
            raise JuryroomError("Imported answers came from a file, so there is no model to ask. Name the model.")
        saved_models = SavedModels(tables)
        [spec] = saved_models.resolve(self.model, "agent", self.base_url)
        specs.check_address([] if saved_models.offered(self.model) else [spec], self.base_url)
        return specs.with_key(spec, self.key_variable)

    def withheld(self, tables: Tables, asked: Iterable[Question], spec: ModelSpec) -> list[Question]:
        """The private questions that may not go to this model."""
        if self.send_private or not privacy.outside([spec]):
            return []
        privacy.check_prompt(tables, spec, [])
        return [question for question in asked if question.private]


@dataclass(frozen=True)
class _Prompt:
    question: Question
    kind: str
    failed_before: bool

    def call(self, client: "Client") -> Outcome:
        if self.kind == "likelihood":
            return client.log_probabilities(self.question.prompt())
        return client.complete(self.question.messages())


class Prompts:
    """What one check shows a model, and the replies so far. `planned` counts the calls that are left.

    `shown` has, by set id, the questions with their options in the order to show. `withheld` counts those kept private.
    """

    def __init__(
        self, database: Database, asked: ModelRequest, spec: ModelSpec, shown: dict[str, list[Question]], withheld: int
    ) -> None:
        kind, concurrency = asked.kind, asked.concurrency
        check_whole("concurrency", concurrency, 1)
        specs.check_concurrency(concurrency)
        if (total := sum(map(len, shown.values()))) > MOST_CALLS:
            raise JuryroomError(f"A check makes at most {MOST_CALLS:,} calls. Use fewer questions.")
        self._kind, self._spec, self._model_id = kind, spec, digest(spec.to_json())
        with database.read() as tables:
            self._replies = check_calls.latest(tables, kind, self._model_id)
        self._queues, leaving = {set_id: CallQueue[_Prompt]("agent", spec, concurrency) for set_id in shown}, {}
        for set_id, queue in self._queues.items():
            for question in (question for question in shown[set_id] if self.reply(question) is None):
                queue.waiting.append(_Prompt(question, kind, question.variant_id(ORIGINAL) in self._replies))
                leaving[set_id, question.key] = question
        notes = [*hub.download_notes([spec] if leaving else []), *privacy.warning(list(leaving.values()), [spec], None)]
        notes += [privacy.left_out(withheld, privacy.outside([spec]))] if withheld else []
        left = sum(len(queue.waiting) for queue in self._queues.values())
        self.planned = Asked(spec.name, left, total - left, tuple(notes))

    def reply(self, question: Question) -> str | None:
        """None until a call has succeeded."""
        return self._replies.get(question.variant_id(ORIGINAL))

    def prepare(self, worker: Worker) -> None:
        """Download an embedded model, if there are calls to make to it."""
        worker.stop_message = "The check was stopped before it had a result. Its calls so far are stored."
        if self.planned.calls and self._spec.embedded:
            specs.check_runtime()
            worker.download([self._spec])

    def send_all(self, worker: Worker) -> Asked:
        store = worker.batched(calls.add)
        logs = {
            queue: ExposureLog(worker.database, set_id, f"{self._kind} check", [queue], every=True)
            for set_id, queue in self._queues.items()
        }

        def record_exposure(queue: CallQueue[_Prompt], prompt: _Prompt) -> None:
            logs[queue].record(queue, prompt)

        def collect(_: CallQueue[_Prompt], prompt: _Prompt, outcome: Outcome) -> None:
            variant_id = prompt.question.variant_id(ORIGINAL)
            store(check_calls.row(self._kind, self._model_id, prompt.question.key, variant_id, outcome))
            self._replies[variant_id] = None if outcome.status == "failed" else outcome.text

        worker.expect(self.planned.calls)
        CallLoop(worker, list(logs), collect, f"Asking {self._spec.name}", before_call=record_exposure).run()
        worker.flush()
        made, failed = worker.progress.done, worker.progress.failed
        return replace(self.planned, made=made, failed=failed, notes=(worker.last_failure,) if failed else ())
