"""Ask an agent each multiple-choice question with its options in the original order and in others."""

import random
from collections.abc import Mapping
from string import ascii_uppercase
from typing import TYPE_CHECKING, Any

from juryroom.defaults import CHECK_CONCURRENCY, OTHER_ORDERS
from juryroom.domain.records import Outcome, Question
from juryroom.errors import JuryroomError
from juryroom.features.contamination import arrangements, asking, probed
from juryroom.features.contamination.asking import Asked, Asker
from juryroom.features.contamination.order_figures import FAILED, KIND, UNREADABLE, Answered, findings, suspect_ps
from juryroom.jobs.job import OnProgress
from juryroom.models import specs
from juryroom.models.reader.choices import picked
from juryroom.models.reader.findings import Unclear
from juryroom.models.reader.references import lettered
from juryroom.models.reader.thoughts import without_thoughts
from juryroom.store import checks, questions
from juryroom.store.checks import Row
from juryroom.store.database import Database

if TYPE_CHECKING:
    from juryroom.models.client import Client

__all__ = ["KIND", "check", "findings", "foresee"]


def foresee(database: Database, set_name: str, options: Mapping[str, Any]) -> Asked:
    return _Plan(database, set_name, **options).asker.tally


def check(database: Database, set_name: str, options: Mapping[str, Any], on_progress: OnProgress | None) -> Asked:
    """`options` are `agent`, and any of the later arguments of `_Plan`."""
    plan = _Plan(database, set_name, **options)
    plan.asker.ask(on_progress)
    rows = plan.rows()
    with database.write() as tables:
        checks.add(tables, plan.set_id, KIND, plan.spec.name, plan.report, rows)
    return plan.asker.tally


class _Plan:
    def __init__(
        self,
        database: Database,
        set_name: str,
        agent: str,
        orders: int = OTHER_ORDERS,
        count: int | None = None,
        base_url: str | None = None,
        concurrency: int = CHECK_CONCURRENCY,
        key_variable: str | None = None,
        send_private: bool = False,
    ) -> None:
        asking.check_whole("number of other orders", orders, 1)
        asking.check_whole("count", 1 if count is None else count, 1)
        if orders > OTHER_ORDERS:
            raise JuryroomError(f"The number of other orders can be at most {OTHER_ORDERS}.")
        with database.read() as tables:
            self.set_id = questions.find_set(tables, set_name)
            self.spec = asking.resolve(tables, agent, base_url, key_variable)
            self._questions = probed.current(tables, self.set_id)
            withheld = asking.withheld(tables, self._questions.values(), self.spec, send_private)
        specs.check_fit(self.spec, self.spec.family, None)
        self.report = {"orders": orders, "count": count}
        self._left_out, keys = arrangements.obstacles(list(self._questions.values())), {}
        self._left_out |= {question.key: "being private (--send-private)" for question in withheld}
        for name, question in self._questions.items():
            if name not in self._left_out and (key := arrangements.key_of(question)):
                keys[name] = key
            else:
                self._left_out.setdefault(name, "no single right option")
        if not keys:
            why = probed.left_out(self._left_out.values(), []) or "The set has none."
            raise JuryroomError(f"The check needs multiple-choice questions whose options can be reordered. {why}")
        # Each question draws its own place, so a larger count keeps the questions of a smaller one.
        drawn = sorted(keys, key=lambda name: random.Random(name).random())[:count]
        self._left_out |= dict.fromkeys(keys.keys() - set(drawn), "not being drawn")
        self._asked = {
            name: (keys[name], arrangements.orders(self._questions[name], keys[name], orders)) for name in drawn
        }
        shown = [
            (self.set_id, arrangements.arranged(self._questions[name], order))
            for name, (_, own) in self._asked.items()
            for order in own
        ]
        self.asker = Asker(database, KIND, self.spec, shown, _answer, concurrency, len(withheld))

    def rows(self) -> list[Row]:
        """`picks` has, for each order, the original letter of the option picked. The original order is first."""
        details: dict[str, dict[str, Any]] = {name: {"left_out": why} for name, why in self._left_out.items()}
        for name, (key, orders) in self._asked.items():
            details[name] = {"key": key, "picks": {order: self._pick(self._questions[name], order) for order in orders}}
        ps = suspect_ps([Answered(self._questions[name], **details[name]) for name in self._asked])
        flags = {name: p <= probed.SUSPECT for name, p in ps.items() if p is not None}
        return [Row(name, question.basis, flags.get(name), details[name]) for name, question in self._questions.items()]

    def _pick(self, question: Question, order: str) -> str:
        shown = arrangements.arranged(question, order)
        if (reply := self.asker.result(shown)) is None:
            return FAILED
        try:
            letter = picked(without_thoughts(reply), lettered(shown))
        except Unclear:
            return UNREADABLE
        return order[ascii_uppercase.index(letter)] if letter else UNREADABLE


def _answer(client: "Client", prompt: str) -> Outcome:
    return client.answer(prompt)
