"""Ask an agent each multiple-choice question with its options in the original order and in others."""

import random
from dataclasses import dataclass
from string import ascii_uppercase

from juryroom.defaults import OTHER_ORDERS
from juryroom.domain.records import Question
from juryroom.errors import JuryroomError
from juryroom.features.contamination import arrangements, model_results
from juryroom.features.contamination.order_figures import FAILED, KIND, UNREADABLE, Answered, suspect_ps
from juryroom.features.contamination.prompts import Asked, ModelRequest, Prompts
from juryroom.features.runs.options import check_whole
from juryroom.jobs.worker import Worker
from juryroom.models import specs
from juryroom.models.reader.choices import picked
from juryroom.models.reader.findings import Unclear
from juryroom.models.reader.references import lettered
from juryroom.models.reader.thoughts import without_thoughts
from juryroom.store import checks, questions
from juryroom.store.checks import Row
from juryroom.store.database import Database


@dataclass(frozen=True)
class Request(ModelRequest):
    """Up to `orders` other orders are tried, on `count` of the questions or on all."""

    kind = KIND
    orders: int
    count: int | None

    def estimate(self, database: Database) -> Asked:
        return _Plan(database, self).prompts.planned

    def carry_out(self, worker: Worker) -> Asked:
        plan = _Plan(worker.database, self)
        plan.prompts.prepare(worker)
        asked = plan.prompts.send_all(worker)
        report, rows = {"orders": self.orders, "count": self.count}, plan.rows()
        with worker.database.write() as tables:
            checks.add(tables, plan.set_id, KIND, asked.model, report, rows)
        return asked


class _Plan:
    def __init__(self, database: Database, request: Request) -> None:
        check_whole("number of other orders", request.orders, 1)
        check_whole("count", 1 if request.count is None else request.count, 1)
        if request.orders > OTHER_ORDERS:
            raise JuryroomError(f"The number of other orders can be at most {OTHER_ORDERS}.")
        with database.read() as tables:
            self.set_id, spec = questions.find_set(tables, request.set_name), request.resolve(tables)
            self._questions = model_results.current(tables, self.set_id)
            withheld = request.withheld(tables, self._questions.values(), spec)
        specs.check_fit(spec, spec.family, None)
        self._left_out, keys = arrangements.obstacles(list(self._questions.values())), {}
        self._left_out |= {question.key: "being private (--send-private)" for question in withheld}
        for name, question in self._questions.items():
            if name not in self._left_out and (key := arrangements.key_of(question)):
                keys[name] = key
            else:
                self._left_out.setdefault(name, "no single right option")
        if not keys:
            why = model_results.left_out(self._left_out.values(), []) or "The set has none."
            raise JuryroomError(f"The check needs multiple-choice questions whose options can be reordered. {why}")
        # Each question draws its own place, so a larger count keeps the questions of a smaller one.
        shuffled = sorted(keys, key=lambda name: random.Random(name).random())
        # The tests take their questions to be independent, so a conversation gives one turn.
        turn_of = {self._questions[name].conversation: name for name in reversed(shuffled)} | {"": ""}
        spare = {name for name in keys if turn_of[self._questions[name].conversation] not in ("", name)}
        drawn = [name for name in shuffled if name not in spare][: request.count]
        self._left_out |= dict.fromkeys(keys.keys() - set(drawn), "not being drawn")
        self._left_out |= dict.fromkeys(spare, "being another turn of a checked conversation")
        self._asked = [(self._questions[name], keys[name]) for name in drawn]
        self._orders = {one.key: arrangements.orders(one, key, request.orders) for one, key in self._asked}
        shown = [arrangements.arranged(one, order) for one, _ in self._asked for order in self._orders[one.key]]
        self.prompts = Prompts(database, request, spec, {self.set_id: shown}, len(withheld))

    def rows(self) -> list[Row]:
        """`picks` has, for each order, the original letter of the option picked. The original order is first."""
        answered = [
            Answered(question, key, {order: self._pick(question, order) for order in self._orders[question.key]})
            for question, key in self._asked
        ]
        details: dict[str, dict[str, object]] = {name: {"left_out": why} for name, why in self._left_out.items()}
        details |= {one.question.key: {"key": one.key, "picks": one.picks} for one in answered}
        flags = {name: p <= model_results.SUSPECT for name, p in suspect_ps(answered).items() if p is not None}
        return [Row(name, question.basis, flags.get(name), details[name]) for name, question in self._questions.items()]

    def _pick(self, question: Question, order: str) -> str:
        shown = arrangements.arranged(question, order)
        if (reply := self.prompts.reply(shown)) is None:
            return FAILED
        try:
            letter = picked(without_thoughts(reply), lettered(shown))
        except Unclear:
            return UNREADABLE
        return order[ascii_uppercase.index(letter)] if letter else UNREADABLE
