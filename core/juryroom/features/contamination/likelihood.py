"""Membership inference: have a model read the questions, their controls and the rotations of their options."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from juryroom.defaults import CHECK_CONCURRENCY
from juryroom.domain.records import Outcome, Question
from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.features.contamination import arrangements, asking, probed
from juryroom.features.contamination.asking import Asked, Asker
from juryroom.features.contamination.likelihood_figures import KIND, Read, findings, mismatch, suspects
from juryroom.features.sets import duplicates, privacy
from juryroom.jobs.job import OnProgress
from juryroom.models import specs
from juryroom.models.embedded import catalog, hub
from juryroom.models.providers import completions
from juryroom.models.specs import ModelSpec
from juryroom.stats.membership import min_k_prob
from juryroom.store import checks, questions
from juryroom.store.checks import Row
from juryroom.store.database import Database, Tables

if TYPE_CHECKING:
    from juryroom.models.client import Client

__all__ = ["KIND", "check", "findings", "foresee"]

SHARE = 0.2

_NEARLY = 0.9


def foresee(database: Database, set_name: str, options: Mapping[str, Any]) -> Asked:
    plan = _Plan(database, set_name, **options)
    try:
        plan.check_model()
    except completions.NoLikelihood as refusal:
        return Asked(plan.spec.name, 0, 0, (str(refusal),))
    return replace(plan.asker.tally, notes=(*plan.asker.tally.notes, *plan.mismatch()))


def check(database: Database, set_name: str, options: Mapping[str, Any], on_progress: OnProgress | None) -> Asked:
    """`options` are `model`, and any of the later arguments of `_Plan`."""
    plan = _Plan(database, set_name, **options)
    rows: list[Row] = []
    try:
        plan.check_model()
        plan.asker.ask(on_progress, after_download=plan.check_model)
    except JuryroomError as refusal:
        # A server that has scored texts before has a fault now, which must not replace their result.
        if not str(refusal).startswith(completions.CANNOT_RUN) or plan.asker.tally.stored:
            raise
        report, asked = {"cannot_run": str(refusal)}, Asked(plan.spec.name, 0, 0, (str(refusal),))
    else:
        (report, rows), asked = plan.measured(), plan.asker.tally
    with database.write() as tables:
        checks.add(tables, plan.set_id, KIND, plan.spec.name, report, rows)
    return asked


class _Plan:
    def __init__(
        self,
        database: Database,
        set_name: str,
        model: str,
        control_set: str | None = None,
        control_tag: str | None = None,
        base_url: str | None = None,
        concurrency: int = CHECK_CONCURRENCY,
        key_variable: str | None = None,
        send_private: bool = False,
    ) -> None:
        with database.read() as tables:
            self.set_id = questions.find_set(tables, set_name)
            self.spec = _resolve(tables, model, base_url, key_variable)
            control_id = self.set_id if control_set is None else questions.find_set(tables, control_set)
            own, offered = (list(probed.current(tables, one).values()) for one in (self.set_id, control_id))
            withheld = asking.withheld(
                tables, own if control_id == self.set_id else own + offered, self.spec, send_private
            )
        if withheld:
            own, offered = ([question for question in side if not question.private] for side in (own, offered))
            if not (own and offered):
                raise JuryroomError(privacy.left_out(len(withheld), privacy.outside([self.spec])))
        self._apart = control_id != self.set_id
        self._control_set, self._control_tag = control_set if self._apart else None, control_tag
        if control_tag is not None:
            self._controls = [question for question in offered if fold(control_tag) in probed.subject(question)]
            if not self._controls:
                tags = listed(dict.fromkeys(tag for question in offered for tag in question.tags)) or "none"
                raise JuryroomError(f"No question has the tag {quoted(control_tag)}. The tags are: {tags}.")
        else:
            self._controls = [] if control_set is None else offered
        keys = {question.key for question in self._controls if not self._apart}
        self._tested = [question for question in own if question.key not in keys]
        self._check_sides(asked_for=control_set is not None or control_tag is not None)
        self._sides = [(self.set_id, self._tested), (control_id, self._controls)]
        self._obstacles = [arrangements.obstacles(side) for _, side in self._sides]
        shown = [
            (set_id, text)
            for (set_id, side), obstacles in zip(self._sides, self._obstacles, strict=True)
            for question in side
            for text in _texts(question, obstacles)
        ]
        self.asker = Asker(database, KIND, self.spec, shown, _read, concurrency, len(withheld))

    def check_model(self) -> None:
        folder = hub.cached(self.spec) if self.spec.embedded else None
        completions.check(self.spec, specs.family_of(folder) if folder else self.spec.family)

    def mismatch(self) -> list[str]:
        return mismatch(self._tested, self._controls)

    def measured(self) -> tuple[dict[str, Any], list[Row]]:
        tested, controls = (
            [Read(question, self._detail(question, obstacles)) for question in side]
            for (_, side), obstacles in zip(self._sides, self._obstacles, strict=True)
        )
        flags = suspects(tested, controls)
        rows = [Row(one.question.key, one.question.basis, flags[one.question.key], one.detail) for one in tested]
        report = {"control_set": self._control_set, "control_tag": self._control_tag, "share": SHARE}
        others = [Row(one.question.key, one.question.basis, False, {**one.detail, "control": True}) for one in controls]
        if self._apart:
            return report | {"controls": [[row.question, row.basis, row.detail] for row in others]}, rows
        return report | {"controls": []}, rows + others

    def _detail(self, question: Question, obstacles: Mapping[str, str]) -> dict[str, Any]:
        """`loss` is per token. `rotations` has each whole text's log-probability, the original's first."""
        results = [self.asker.result(text) for text in _texts(question, obstacles)]
        read: list[list[float]] = [json.loads(result) if result else [] for result in results]
        own = read[0]
        detail: dict[str, Any] = {"tokens": len(own)}
        if own:
            detail |= {"loss": -math.fsum(own) / len(own), "min_k": min_k_prob(own, SHARE)}
        if question.key in obstacles or not all(read):
            return detail | {"no_rotations": obstacles.get(question.key, probed.FAILED)}
        return detail | {"rotations": list(map(math.fsum, read))}

    def _check_sides(self, *, asked_for: bool) -> None:
        if not self._tested:
            why = "Every question of the set is a control" if self._controls else "The set has no questions"
            raise JuryroomError(f"{why}, so there is nothing to check.")
        if asked_for and not self._controls:
            raise JuryroomError("The control set has no questions.")
        both = [*self._tested, *self._controls]
        if blank := [question.key for question in both if not question.text]:
            raise JuryroomError(f"These questions have no text: {listed(blank)}. Give them one, or archive them.")
        if not self._controls and len(arrangements.obstacles(self._tested)) == len(self._tested):
            raise JuryroomError(
                "No question has options to reorder, so the check needs controls: similar questions that the model "
                "cannot have seen. Name a set or a tag that holds them."
            )
        if shared := _shared(self._tested, self._controls):
            raise JuryroomError(
                f"The controls repeat {counted(len(shared), 'question')} of the set, and must be other questions: "
                f"{listed(shared)}. Archive one of each pair."
            )


def _shared(tested: Sequence[Question], controls: Sequence[Question]) -> list[str]:
    """Pairs that are the same but for case, spacing and the options' order, or nearly so."""

    def content(question: Question) -> tuple[str, ...]:
        return fold(question.context), fold(question.text), *sorted(map(fold, question.choices))

    own, is_control = {content(question): question for question in tested}, set(map(id, controls))
    pairs = [(control, own[content(control)]) for control in controls if content(control) in own]
    near = duplicates.find([*tested, *controls]) if controls and not pairs else []
    across = (pair for pair in near if id(pair[0]) in is_control and id(pair[1]) not in is_control)
    pairs += [(control, question) for control, question, likeness in across if likeness >= _NEARLY]
    return [f"{control.key} and {question.key}" for control, question in pairs]


def _resolve(tables: Tables, typed: str, base_url: str | None, key_variable: str | None) -> ModelSpec:
    """An embedded judge is no agent, but may be named here."""
    if typed.strip().lower() in catalog.CATALOG.keys() - set(catalog.AGENTS):
        return specs.parse(typed, "judge")
    return asking.resolve(tables, typed, base_url, key_variable)


def _texts(question: Question, obstacles: Mapping[str, str]) -> list[Question]:
    if question.key in obstacles:
        return [question]
    return [arrangements.arranged(question, order) for order in arrangements.rotations(len(question.choices))]


def _read(client: "Client", text: str) -> Outcome:
    from juryroom.models import likelihood

    return likelihood.read(client, text)
