"""What is left of a run: its plan minus the stored results. Starting and resuming are the same."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, filterfalse, product
from typing import TYPE_CHECKING, NamedTuple

from juryroom.domain.records import ORIGINAL, Criterion, Outcome, Question
from juryroom.domain.replies import Reply
from juryroom.domain.scales import PAIRWISE
from juryroom.features.runs import reuse
from juryroom.features.runs.plan import Plan
from juryroom.jobs.loop import NO_VERDICT
from juryroom.jobs.queues import CallQueue
from juryroom.models.judges.shown import Shown
from juryroom.store import answers, members, questions, ratings
from juryroom.store.answers import Answer, Item
from juryroom.store.database import Tables

if TYPE_CHECKING:
    from juryroom.models.client import Client

ORDERS = ("AB", "BA")


class Wording(NamedTuple):
    question_id: str
    variant_id: str
    basis: str
    question: Question
    level: str

    def item(self, answer_id: str, other_answer_id: str | None = None, key: str = "") -> Item:
        return Item(self.question_id, self.variant_id, self.basis, answer_id, other_answer_id, key)


@dataclass(frozen=True, slots=True)
class Ask:
    wording: Wording
    repeat: int
    failed_before: bool

    @classmethod
    def of(cls, prompt: str) -> "Ask":
        """For a prompt that is in no set."""
        return cls(Wording("", "", "", Question("", prompt), ORIGINAL), 1, False)

    @property
    def question(self) -> Question:
        return self.wording.question

    def call(self, client: "Client") -> Outcome:
        question, level = self.question, self.wording.level
        return client.complete(question.messages(level), question.further_turns(level))


@dataclass(frozen=True, slots=True)
class Judge:
    """In a run the judge sees the original wording, so that any effect of formality is the agent's.

    For a pair, the answers in `shown` are the item's A and B, whichever `order` shows first. So is the verdict.
    """

    item_id: str
    criterion: Criterion
    shown: Shown
    order: str = ""
    failed_before: bool = False

    @property
    def question(self) -> Question:
        return self.shown.question

    @property
    def texts(self) -> list[str]:
        return [answer.text for answer in self.shown.answers]

    def call(self, client: "Client") -> Outcome:
        shown = replace(self.shown, answers=self.shown.answers[::-1]) if self.order == "BA" else self.shown
        outcome = client.rate(self.criterion, shown)
        return replace(outcome, value=reuse.as_stored(outcome.value, self.order))


Call = Ask | Judge
# One model's share of a run.
Step = CallQueue[Call]


@dataclass
class _Slot:
    """One wording in one repeat: the answers so far, by the agent's place, and how many are to come."""

    given: dict[int, Answer] = field(default_factory=dict)
    coming: int = 0


class Work:
    """Only reads the store. `unfiled` are the run's items that may not be stored yet.

    `without_passages` counts the answers so far that a criterion skips for that reason. `reused` are verdicts that
    need no call and are yet to be stored. `untried` names the judges' new versions that have had no trial.
    """

    def __init__(self, tables: Tables, set_id: str, plan: Plan) -> None:
        self.agents = [Step("agent", spec) for spec in plan.agents]
        self.judges = [Step("judge", spec) for spec in plan.judges]
        self.steps = [*self.agents, *self.judges]
        self.unfiled: list[Item] = []
        self.singles = [one for one in plan.criteria if one.scale != PAIRWISE and not one.each_point]
        self.by_point = [criterion for criterion in plan.criteria if criterion.each_point]
        self.pairwise = [criterion for criterion in plan.criteria if criterion.scale == PAIRWISE]
        self.answers_coming = self.points_coming = self.pairs_coming = self.no_verdict = self.without_passages = 0
        self._deferred: Counter[Step] = Counter()
        self._slots: dict[tuple[str, int], _Slot] = {}
        self.reused: list[tuple[Step, Call, Outcome]] = []
        self.untried: list[str] = []
        self._known: dict[tuple[Step, str], reuse.Known] = {}
        self._statuses = self._stored_statuses(tables, set_id, plan)
        wordings = _wordings(tables, set_id, plan)
        found: dict[str, tuple[int, Wording, Answer]] = {}
        for place, step in enumerate(self.agents):
            for wording, answer in self._stored_answers(tables, set_id, plan, wordings, step):
                step.stored += 1
                found[answer.id] = place, wording, answer
                self._queue_answer(wording, answer)
        if self.pairwise:
            self._stored_pairs(tables, set_id, found)
        self._statuses, self._known = {}, {}
        for step in self.steps:
            step.waiting = deque(sorted(step.waiting, key=lambda call: call.failed_before))

    def left(self, step: Step) -> int:
        """Its calls that have not ended, with those that wait for an answer or for a later launch."""
        return self.due(step) + self._deferred[step]

    def due(self, step: Step) -> int:
        """Those of its calls left that this launch is to make."""
        return len(step.waiting) + step.in_flight + (self.later if step.role == "judge" else 0)

    @property
    def later(self) -> int:
        """The calls that each judge will get once the agents have answered."""
        alone = self.answers_coming * len(self.singles) + self.points_coming * len(self.by_point)
        return alone + self.pairs_coming * len(self.pairwise) * len(ORDERS)

    def defer(self, unwanted: Callable[[Call], bool]) -> list[Call]:
        """Leave these of the waiting calls for a later launch. Returns them."""
        deferred: list[Call] = []
        for step in self.steps:
            own = list(filter(unwanted, step.waiting))
            step.waiting = deque(filterfalse(unwanted, step.waiting))
            self._deferred[step] += len(own)
            deferred += own
        return deferred

    def answered(self, step: Step, ask: Ask, answer: Answer) -> None:
        """Queue the verdicts that this answer makes possible."""
        wording, failed = ask.wording, answer.outcome.status == "failed"
        self.answers_coming -= 1
        self.points_coming -= len(wording.question.checklist)
        if not failed:
            self._queue_answer(wording, answer)
        if not self.pairwise:
            return
        slot = self._slots[wording.variant_id, ask.repeat]
        slot.coming -= 1
        self.pairs_coming -= len(slot.given) + (slot.coming if failed else 0)
        if not failed:
            own = self.agents.index(step)
            for place, other in slot.given.items():
                a, b = (answer, other) if own < place else (other, answer)
                self._queue_pair(wording, a, b)
            slot.given[own] = answer
        if not slot.coming:
            del self._slots[wording.variant_id, ask.repeat]

    def _queue_answer(self, wording: Wording, answer: Answer) -> None:
        """The answer is one item, and with each point of its question's checklist another."""
        item, shown = wording.item(answer.id), Shown(wording.question, (_reply(answer),))
        self._queue_verdicts(item, shown, self.singles)
        if not shown.has_passages and any(one.needs_passages for one in (*self.singles, *self.by_point)):
            self.without_passages += 1
        for point in wording.question.checklist if self.by_point else ():
            self._queue_verdicts(replace(item, point=point.text), replace(shown, point=point.text), self.by_point)

    def _queue_pair(self, wording: Wording, a: Answer, b: Answer, key: str = "") -> None:
        shown = Shown(wording.question, (_reply(a), _reply(b)))
        self._queue_verdicts(wording.item(a.id, b.id, key), shown, self.pairwise, ORDERS)

    def _queue_verdicts(
        self, item: Item, shown: Shown, criteria: Sequence[Criterion], orders: Sequence[str] = ("",)
    ) -> None:
        if criteria:
            self.unfiled.append(item)
        for step, criterion, order in product(self.judges, criteria, orders):
            status = self._statuses.get((step, criterion.name), {}).get((item.id, order))
            if status in (None, "failed") and (
                known := self._known.get((step, criterion.name), {}).get((item.id, order))
            ):
                self.reused.append((step, Judge(item.id, criterion, shown, order), known))
                status = known.status
            if status in (None, "failed"):
                step.waiting.append(Judge(item.id, criterion, shown, order, status == "failed"))
            else:
                step.stored += 1
                self.no_verdict += status in NO_VERDICT

    def _stored_statuses(
        self, tables: Tables, set_id: str, plan: Plan
    ) -> dict[tuple[Step, str], dict[tuple[str, str], str]]:
        for step in self.judges:
            step.member_id = members.find(tables, "raters", set_id, step.spec.name, step.spec.to_json())
        ids = {criterion.name: members.find_criterion(tables, set_id, criterion) for criterion in plan.criteria}
        for step, criterion in product(self.judges, plan.criteria):
            if criterion_id := ids[criterion.name] or reuse.imported_twin(tables, set_id, criterion):
                self._known[step, criterion.name] = reuse.known(tables, set_id, step.spec, criterion, criterion_id)
                is_new = not step.member_id and step.spec.name not in self.untried
                if is_new and reuse.is_untried(tables, set_id, step.spec, criterion_id):
                    self.untried.append(step.spec.name)
        return {
            (step, name): ratings.statuses(tables, criterion_id, step.member_id)
            for step, (name, criterion_id) in product(self.judges, ids.items())
            if criterion_id and step.member_id
        }

    def _stored_answers(
        self, tables: Tables, set_id: str, plan: Plan, wordings: list[Wording], step: Step
    ) -> Iterator[tuple[Wording, Answer]]:
        """An agent's stored answers to these wordings. Those that it has yet to give join its calls."""
        spec = step.spec
        if spec.kind == "imported":
            by_id = {wording.variant_id: wording for wording in wordings}
            given = answers.answered(tables, [members.id_for("agents", set_id, spec.name)])
            yield from ((by_id[a.variant_id], a) for a in given if a.variant_id in by_id and any(_reply(a)))
            return
        agent_id = step.member_id = members.find(tables, "agents", set_id, spec.name, spec.to_json())
        stored = {(a.variant_id, a.repeat): a for a in reversed(answers.answered(tables, [agent_id or ""]))}
        failed = answers.failed(tables, agent_id or "")
        for wording, repeat in product(wordings, range(1, plan.repeats + 1)):
            if answer := stored.get(slot := (wording.variant_id, repeat)):
                yield wording, answer
                continue
            step.waiting.append(Ask(wording, repeat, slot in failed))
            self.answers_coming += 1
            self.points_coming += len(wording.question.checklist)
            if self.pairwise:
                self._slots.setdefault(slot, _Slot()).coming += 1

    def _stored_pairs(self, tables: Tables, set_id: str, found: Mapping[str, tuple[int, Wording, Answer]]) -> None:
        """Pairs that are items already stay as they are, so that a new judge meets the other raters on them."""

        def pair(a: str, b: str, key: str = "") -> None:
            (place, wording, first), (other_place, _, second) = found[a], found[b]
            paired.add((wording.variant_id, first.repeat, frozenset((place, other_place))))
            self._queue_pair(wording, first, second, key)

        paired: set[tuple[str, int, frozenset[int]]] = set()
        for a, b, key in answers.pairs(tables, set_id):
            if a in found and b in found:
                pair(a, b, key)
        for place, wording, answer in found.values():
            slot = self._slots.setdefault((wording.variant_id, answer.repeat), _Slot())
            slot.given.setdefault(place, answer)
        for where, slot in self._slots.items():
            self.pairs_coming += slot.coming * len(slot.given) + slot.coming * (slot.coming - 1) // 2
            for one, other in combinations(slot.given, 2):
                if (*where, frozenset((one, other))) not in paired:
                    pair(slot.given[one].id, slot.given[other].id)
        self._slots = {where: slot for where, slot in self._slots.items() if slot.coming}


def _reply(answer: Answer) -> Reply:
    return Reply(answer.outcome.text, answer.outcome.messages)


def _wordings(tables: Tables, set_id: str, plan: Plan) -> list[Wording]:
    """Those of the versions that the run began with, but for variants that have since been rejected."""
    versions = questions.by_id(tables, plan.question_ids)
    varied = plan.variants and any(version.question.variants for version in versions)
    newest = questions.latest(tables, set_id) if varied else {}

    def rejected(version: questions.Version, level: str) -> bool:
        now = newest.get(version.question.key, version)
        # An edit to the question itself says nothing against the variants of its earlier text.
        if level == ORIGINAL or now.id == version.id or now.original_id != version.original_id:
            return False
        return version.variant_id(level) not in map(now.variant_id, now.question.variants)

    return [
        Wording(version.id, version.variant_id(level), version.basis, version.question, level)
        for version in versions
        for level in plan.levels(version.question)
        if not rejected(version, level)
    ]
