"""Membership inference: have a model read the questions, their controls and the rotations of their options."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from juryroom.domain.progress import Progress
from juryroom.domain.records import Question
from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.features.contamination import arrangements, model_results
from juryroom.features.contamination.likelihood_figures import KIND, Read, mismatch, suspects, unreadable
from juryroom.features.contamination.prompts import Asked, ModelRequest, Prompts
from juryroom.features.sets import duplicates, privacy
from juryroom.jobs.job import Job
from juryroom.jobs.worker import Worker
from juryroom.models import specs
from juryroom.models.embedded import catalog, hub
from juryroom.models.providers import completions
from juryroom.stats.membership import min_k_prob
from juryroom.store import checks, questions
from juryroom.store.checks import Row
from juryroom.store.database import Database

# The share of a text's tokens, the least likely, that its Min-K% score averages.
SHARE = 0.2

_NEAR_DUPLICATE = 0.9


@dataclass(frozen=True)
class Request(ModelRequest):
    kind = KIND
    control_set: str | None
    control_tag: str | None

    def estimate(self, database: Database) -> Asked:
        plan = _Plan(database, self)
        try:
            plan.check_model()
        except completions.NoLikelihood as refusal:
            return Asked(plan.spec.name, 0, 0, (str(refusal),))
        planned, left_out = plan.prompts.planned, model_results.left_out(map(unreadable, plan.tested), [])
        return replace(
            planned, notes=(*planned.notes, *filter(None, [left_out]), *mismatch(plan.tested, plan.controls))
        )

    def carry_out(self, worker: Worker) -> Asked:
        if self.control_set is not None:
            _protect_controls(worker, self.control_set)
        plan = _Plan(worker.database, self)
        try:
            plan.check_model()
            plan.prompts.prepare(worker)
            # An embedded model's family is known only once it is on disk.
            plan.check_model()
            asked = plan.prompts.send_all(worker)
            report, rows = plan.results()
        except JuryroomError as refusal:
            # A server that has scored texts before has a fault now, which must not replace their result.
            if not str(refusal).startswith(completions.CANNOT_RUN) or plan.prompts.planned.stored:
                raise
            report, rows, asked = {"cannot_run": str(refusal)}, [], Asked(plan.spec.name, 0, 0, (str(refusal),))
        with worker.database.write() as tables:
            checks.add(tables, plan.set_id, KIND, plan.spec.name, report, rows)
        return asked


def _protect_controls(worker: Worker, control_set: str) -> None:
    """Show as a job on the control set too, so that nothing is removed from it while calls with its text are stored."""
    with worker.database.read() as tables:
        job = Job(worker.database.folder, f"{worker.job.name}-controls-{questions.find_set(tables, control_set)}")
    worker.hold(job, "Waiting for the controls")
    with worker.database.write() as tables:
        job.store(tables, Progress("running"))


class _Plan:
    """The questions that are `tested`, their `controls`, and the `prompts` that show both to the model."""

    def __init__(self, database: Database, request: Request) -> None:
        self._request, control_set, tag = request, request.control_set, request.control_tag
        with database.read() as tables:
            self.set_id = questions.find_set(tables, request.set_name)
            # An embedded judge is no agent, but may be named here.
            is_judge = request.model.strip().lower() in catalog.CATALOG.keys() - set(catalog.AGENTS)
            self.spec = specs.parse(request.model, "judge") if is_judge else request.resolve(tables)
            control_id = self.set_id if control_set is None else questions.find_set(tables, control_set)
            self._two_sets = control_id != self.set_id
            own, offered = (list(model_results.current(tables, one).values()) for one in (self.set_id, control_id))
            withheld = request.withheld(tables, own + offered if self._two_sets else own, self.spec)
        if withheld:
            own, offered = ([question for question in side if not question.private] for side in (own, offered))
            if not (own and offered):
                raise JuryroomError(privacy.left_out(len(withheld), privacy.outside([self.spec])))
        self.controls = [] if control_set is None else offered
        if tag is not None:
            self.controls = [question for question in offered if fold(tag) in model_results.tags(question)]
            if not self.controls:
                tags = listed(dict.fromkeys(one for question in offered for one in question.tags)) or "none"
                raise JuryroomError(f"No question has the tag {quoted(tag)}. The tags are: {tags}.")
        control_keys = set() if self._two_sets else {question.key for question in self.controls}
        self.tested = [question for question in own if question.key not in control_keys]
        self._check_sides(asked_for=control_set is not None or tag is not None)
        shown: dict[str, list[Question]] = {self.set_id: [], control_id: []}
        for set_id, side in ((self.set_id, self.tested), (control_id, self.controls)):
            obstacles = arrangements.obstacles(side)
            shown[set_id] += (text for question in side for text in _texts(question, obstacles))
        self.prompts = Prompts(database, request, self.spec, shown, len(withheld))

    def check_model(self) -> None:
        """Raises NoLikelihood if the model is known to give no log-probabilities."""
        folder = hub.cached(self.spec) if self.spec.embedded else None
        completions.check(self.spec, specs.family_of(folder) if folder else self.spec.family)

    def results(self) -> tuple[dict[str, object], list[Row]]:
        """The report and the rows to store. A row must be of the checked set, so other controls go in the report."""
        tested, controls = self._scores(self.tested, control=False), self._scores(self.controls, control=True)
        flags = suspects(tested, controls)
        rows = [Row(one.question.key, one.question.basis, flags[one.question.key], one.detail) for one in tested]
        others = [Row(one.question.key, one.question.basis, False, one.detail) for one in controls]
        report: dict[str, object] = {
            "control_set": self._request.control_set if self._two_sets else None,
            "control_tag": self._request.control_tag,
            "share": SHARE,
            "controls": [[row.question, row.basis, row.detail] for row in others if self._two_sets],
        }
        return report, rows if self._two_sets else rows + others

    def _scores(self, side: Sequence[Question], *, control: bool) -> list[Read]:
        obstacles, found = arrangements.obstacles(side), []
        for question in side:
            if left_out := unreadable(question):
                found.append(Read(question, 0, no_rotations=left_out, control=control, left_out=left_out))
                continue
            replies = map(self.prompts.reply, _texts(question, obstacles))
            log_probs: list[list[float]] = [json.loads(reply) if reply else [] for reply in replies]
            own, why = log_probs[0], obstacles.get(question.key, None if all(log_probs) else model_results.FAILED)
            loss, min_k = (-math.fsum(own) / len(own), min_k_prob(own, SHARE)) if own else (None, None)
            rotations = None if why else list(map(math.fsum, log_probs))
            found.append(Read(question, len(own), loss, min_k, rotations, why, control))
        return found

    def _check_sides(self, *, asked_for: bool) -> None:
        if not self.tested:
            why = "Every question of the set is a control" if self.controls else "The set has no questions"
            raise JuryroomError(f"{why}, so there is nothing to check.")
        if asked_for and not self.controls:
            raise JuryroomError("The control set has no questions.")
        tested, controls = ([one for one in side if not unreadable(one)] for side in (self.tested, self.controls))
        for noun, given, read in (("question", self.tested, tested), ("control", self.controls, controls)):
            if given and not read:
                raise JuryroomError(
                    f"Not checked: every {noun} is a conversation or has no text, and this check has a model read "
                    "plain text. A scan of a corpus does read conversations."
                )
        if not controls and len(arrangements.obstacles(tested)) == len(tested):
            raise JuryroomError(
                "No question has options to reorder, so the check needs controls: similar questions that the model "
                "cannot have seen. Name a set or a tag that holds them."
            )
        if shared := _duplicates(tested, controls):
            raise JuryroomError(
                f"The controls repeat {counted(len(shared), 'question')} of the set, and must be other questions: "
                f"{listed(shared)}. Archive one of each pair."
            )


def _duplicates(tested: Sequence[Question], controls: Sequence[Question]) -> list[str]:
    """Pairs that are the same but for case, spacing and the options' order, or nearly so."""

    def content(question: Question) -> tuple[str, ...]:
        return fold(question.context), fold(question.text), *sorted(map(fold, question.choices))

    own, is_control = {content(question): question for question in tested}, set(map(id, controls))
    pairs = [(control, own[content(control)]) for control in controls if content(control) in own]
    near = duplicates.find([*tested, *controls]) if controls and not pairs else []
    across = (pair for pair in near if id(pair[0]) in is_control and id(pair[1]) not in is_control)
    pairs += [(control, question) for control, question, likeness in across if likeness >= _NEAR_DUPLICATE]
    return [f"{control.key} and {question.key}" for control, question in pairs]


def _texts(question: Question, obstacles: Mapping[str, str]) -> list[Question]:
    """The question with each rotation of its options, or only as it is if they cannot be reordered."""
    if unreadable(question):
        return []
    if question.key in obstacles:
        return [question]
    return [arrangements.arranged(question, order) for order in arrangements.rotations(len(question.choices))]
