"""The calls of the likelihood and order checks. Each is stored as it ends, so the same check again resumes."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from numbers import Integral
from typing import TYPE_CHECKING, Any

from juryroom.domain.records import ORIGINAL, Outcome, Question, digest
from juryroom.errors import JuryroomError, counted
from juryroom.features.definitions.saved import IMPORTED, Shelf
from juryroom.features.runs.plan import MOST_CALLS
from juryroom.features.sets import privacy
from juryroom.jobs.calls import Caller, Line, Threads
from juryroom.jobs.job import Job, OnProgress
from juryroom.models import specs
from juryroom.models.embedded import hub
from juryroom.models.specs import ModelSpec
from juryroom.store import calls, readings
from juryroom.store.database import Database, Tables
from juryroom.store.runs import Progress

if TYPE_CHECKING:
    from juryroom.models.client import Client


Call = Callable[["Client", str], Outcome]


@dataclass(frozen=True)
class Asked:
    """`calls` to `model` were still to make, beside those already `stored`. A dry run has `made` none of them.

    Those that `failed` are made again next time.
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
        return f"Made {counted(self.made, 'call')}{f', of which {self.failed:,} failed' * bool(self.failed)}.{stored}"


@dataclass(frozen=True)
class _Prompt:
    set_id: str
    question: Question
    send: Call
    failed_before: bool

    def call(self, client: "Client") -> Outcome:
        return self.send(client, self.question.prompt())


def check_whole(name: str, value: object, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise JuryroomError(f"The {name} must be a whole number, {least} or more, not {value}.")


def resolve(tables: Tables, typed: str, base_url: str | None, key_variable: str | None) -> ModelSpec:
    """A name as a run's agent would have it."""
    if typed.strip().lower().partition("/")[0] == IMPORTED:
        raise JuryroomError("Imported answers came from a file, so there is no model to ask. Name the model itself.")
    shelf = Shelf(tables)
    [spec] = shelf.resolve(typed, "agent", base_url)
    specs.check_address([] if shelf.offered(typed) else [spec], base_url)
    return specs.with_key(spec, key_variable)


def withheld(tables: Tables, asked: Iterable[Question], spec: ModelSpec, send_private: bool) -> list[Question]:
    """The private questions that may not go to this model."""
    if send_private or not privacy.outside([spec]):
        return []
    privacy.check_prompt(tables, spec, [])
    return [question for question in asked if question.private]


class Asker(Caller):
    """Shows one model each of `shown`: a set's id, and one of its questions with the options in some order."""

    def __init__(
        self,
        database: Database,
        kind: str,
        spec: ModelSpec,
        shown: Sequence[tuple[str, Question]],
        send: Call,
        concurrency: int,
        withheld: int = 0,
    ) -> None:
        # A request to stop comes through `on_progress`, so this job's files are never written.
        super().__init__(Job(database.folder, kind))
        check_whole("concurrency", concurrency, 1)
        specs.check_concurrency(concurrency)
        if len(shown) > MOST_CALLS:
            raise JuryroomError(f"A check makes at most {MOST_CALLS:,} calls. Use fewer questions.")
        self._database, self._kind, self._spec, self._concurrency = database, kind, spec, concurrency
        self._model_id = digest(spec.to_json())
        self._on_progress: OnProgress | None = None
        self._unstored: list[dict[str, Any]] = []
        with database.read() as tables:
            self._results = readings.latest(tables, kind, self._model_id)
        self._waiting = [
            _Prompt(set_id, question, send, question.variant_id(ORIGINAL) in self._results)
            for set_id, question in shown
            if self.result(question) is None
        ]
        leaving = {(prompt.set_id, prompt.question.key): prompt.question for prompt in self._waiting}
        notes = [*hub.download_notes([spec] * bool(leaving)), *privacy.warning(list(leaving.values()), [spec], None)]
        notes += [privacy.left_out(withheld, privacy.outside([spec]))] if withheld else []
        self.tally = Asked(spec.name, len(self._waiting), len(shown) - len(self._waiting), tuple(notes))

    def result(self, question: Question) -> str | None:
        """What came back, or None while no call has succeeded."""
        return self._results.get(question.variant_id(ORIGINAL))

    def ask(self, on_progress: OnProgress | None, after_download: Callable[[], None] = lambda: None) -> None:
        self._on_progress, self.tally = on_progress, replace(self.tally, notes=())
        if not self._waiting:
            return
        if self._spec.embedded:
            specs.check_runtime()
        self.download([self._spec])
        after_download()
        line = Line("agent", self._spec)
        try:
            with closing(Threads()) as crew:
                # If the first call shows that no other can succeed, only its question has left.
                for prompts in filter(None, [self._waiting[:1], self._waiting[1:]]):
                    self._note(prompts)
                    line.waiting.extend(prompts)
                    self.call_all([line], crew)
        finally:
            self._store()

    def limit(self, spec: ModelSpec) -> int:
        return self._concurrency

    def doing(self, lines: Sequence[Line]) -> str:
        return f"Asking {self._spec.name}"

    def collect(self, line: Line, task: _Prompt, result: Outcome) -> None:
        variant_id, failed = task.question.variant_id(ORIGINAL), result.status == "failed"
        self._unstored.append(readings.row(self._kind, self._model_id, task.question.key, variant_id, result))
        self._results[variant_id] = None if failed else result.text
        self.tally = replace(self.tally, made=self.tally.made + 1, failed=self.tally.failed + failed)
        if failed:
            self.tally = replace(self.tally, notes=(f"The last failure: {result.text}",))
        line.watch(result, task.failed_before)

    def report(self, message: str, download: float | None = None) -> None:
        self._store()
        if self._on_progress:
            tally = self.tally
            self._on_progress(Progress("running", message, tally.made, tally.calls, tally.failed, download=download))

    def _note(self, prompts: Sequence[_Prompt]) -> None:
        with self._database.write() as tables:
            for set_id in {prompt.set_id for prompt in prompts}:
                keys = (prompt.question.key for prompt in prompts if prompt.set_id == set_id)
                privacy.note(tables, set_id, keys, self._spec, f"{self._kind} check")

    def _store(self) -> None:
        rows, self._unstored = self._unstored, []
        if rows:
            with self._database.write() as tables:
                calls.add(tables, rows)
