"""The figures of an answer-order check, from the stored picks on the questions that have not been edited since."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np
import pandas as pd

from juryroom.domain.estimate import Estimate
from juryroom.domain.estimates import estimate_frame
from juryroom.domain.findings import Finding, Status
from juryroom.domain.records import Question
from juryroom.domain.scope import Scope
from juryroom.errors import counted
from juryroom.features.contamination import arrangements, model_results
from juryroom.features.contamination.model_results import FEWEST, SUSPECT, describe, first_columns
from juryroom.stats import compare, mean_score
from juryroom.stats.ordering import OrderTest, rotation_test, same_slot_test, suspect_p
from juryroom.store import checks, questions
from juryroom.store.checks import Check
from juryroom.store.database import Database

KIND = "order"
CHECK = "answer order"
FAILED, UNREADABLE = "failed", "unreadable"
SIGNIFICANCE = 0.025
CUSTOMARY_GAP = 0.3

_COLUMNS = ("id", "question", "key", "original", "others", "gap", "missing", "suspect", "left_out")


class Answered(NamedTuple):
    """`key` is the right option's letter. `picks` has the letter picked in each order, FAILED or UNREADABLE."""

    question: Question
    key: str
    picks: Mapping[str, str]

    @property
    def slot(self) -> int:
        return ascii_uppercase.index(self.key)

    def correct(self, order: str) -> float:
        """1 or 0, and NaN for a missing reply."""
        return np.nan if self.picks[order] in (FAILED, UNREADABLE) else float(self.picks[order] == self.key)

    def with_key_at(self, slot: int | None = None) -> list[float]:
        """The verdicts on the orders with the key in this slot, or on all. The original is first among its own."""
        return [self.correct(order) for order in self.picks if slot in (None, order.index(self.key))]

    def rotated(self) -> list[float]:
        """The verdicts on the rotations, sorted by the key's slot."""
        rotations = arrangements.rotations(len(self.question.choices))
        return [self.correct(order) for order in sorted(rotations, key=lambda order: order.index(self.key))]

    def pair(self) -> tuple[float, float]:
        """The original's verdict and the mean of the others', or NaN twice."""
        own, *others = self.with_key_at()
        return (np.nan, np.nan) if np.isnan(own) or np.isnan(others).all() else (own, float(np.nanmean(others)))


@dataclass(frozen=True)
class OrderCheck:
    """One agent's result. Of the `replies`, those that `failed` or are `unreadable` are in no figure.

    `accuracy` has an estimate for the original order, for the others, and for each slot of the key over all orders.
    `gap` is the first minus the second. The finding rests on the `rotation` and `same_slot` tests, not on the gap.
    """

    agent: str
    checked: str
    finding: Finding
    rotation: OrderTest
    same_slot: OrderTest
    accuracy: pd.DataFrame
    gap: Estimate
    replies: int
    failed: int
    unreadable: int
    questions: pd.DataFrame

    @property
    def model(self) -> str:
        return self.agent

    @property
    def findings(self) -> tuple[Finding, ...]:
        return (self.finding,)


def results(database: Database, set_name: str) -> list[OrderCheck]:
    with questions.reading(database, set_name) as (tables, set_id):
        stored = checks.current(tables, set_id, KIND)
        own = model_results.current(tables, set_id) if stored else {}
    return [_result(check, own) for check in stored]


def findings(database: Database, scope: Scope) -> list[Finding]:
    found = (check.finding for check in results(database, scope.set_name))
    advice = "Check an agent. It needs multiple-choice questions."
    none = Finding(CHECK, "", "not checked", "No agent has been asked with the options in other orders.", advice)
    return model_results.in_scope(found, scope) or [none]


def suspect_ps(answered: Sequence[Answered]) -> dict[str, float | None]:
    slots = [[(len(order), order.index(one.key)) for order in one.picks] for one in answered]
    ps = suspect_p([one.with_key_at() for one in answered], slots, SUSPECT)
    return {one.question.key: p for one, p in zip(answered, ps, strict=True)}


def _result(check: Check, own: Mapping[str, Question]) -> OrderCheck:
    asked = {row.question: Answered(own[row.question], **row.detail) for row in check.rows if "picks" in row.detail}
    answered = [asked[question.key] for question in model_results.distinct(one.question for one in asked.values())]
    subjects = [model_results.tags(one.question) for one in answered]
    rotation = rotation_test([one.rotated() for one in answered], [one.slot for one in answered], subjects=subjects)
    same_slot = same_slot_test([one.with_key_at(one.slot) for one in answered])
    original, others = np.reshape([one.pair() for one in answered], (-1, 2)).T
    gap = compare(original, others)
    parts = {"Original order": original, "Other orders": others}
    for slot in range(max((len(one.question.choices) for one in answered), default=0)):
        verdicts = ([verdict for verdict in one.with_key_at(slot) if not np.isnan(verdict)] for one in answered)
        parts[f"Key at {ascii_uppercase[slot]}"] = np.array([np.mean(read) for read in verdicts if read])
    means = {name: mean_score(scores, rate=True) for name, scores in parts.items()}
    picks = Counter(pick for one in asked.values() for pick in one.picks.values())
    rows, reasons = [], []
    for row in check.rows:
        figures, why = _figures(asked[row.question]) if row.question in asked else ({}, row.detail["left_out"])
        rows.append(first_columns(own[row.question]) | figures | {"suspect": row.flagged, "left_out": why})
        reasons.append(why)
    lost = model_results.left_out(reasons, check.unchecked)
    words = [
        f"Share right in the original order, by rotation: {describe(rotation)}.",
        f"With the key in the same slot: {describe(same_slot)}.",
    ]
    if gap.value is not None:
        size = gap.as_text("z.2f", named=True, why=False)
        side = "above" if gap.value > CUSTOMARY_GAP else "not above"
        words.append(f"Gap to the other orders {size}, {side} the customary {CUSTOMARY_GAP}.")
    if picks[FAILED] or picks[UNREADABLE]:
        words.append(
            f"Of {picks.total():,} replies, {picks[FAILED]:,} failed and {picks[UNREADABLE]:,} picked no one option."
        )
    status, advice = _verdict((rotation, same_slot), whole=not lost and not picks[FAILED])
    kinds = dict.fromkeys(["original", "suspect"], "boolean") | dict.fromkeys(["others", "gap"], "Float64")
    return OrderCheck(
        check.subject,
        check.created,
        Finding(CHECK, check.subject, status, " ".join([*words, lost]).strip(), advice),
        rotation,
        same_slot,
        estimate_frame([({"orders": name}, mean) for name, mean in means.items()], ["orders"]),
        gap,
        picks.total(),
        picks[FAILED],
        picks[UNREADABLE],
        pd.DataFrame(rows, columns=_COLUMNS).astype(kinds | {"missing": "Int64"}),
    )


def _verdict(tests: Sequence[OrderTest], *, whole: bool) -> tuple[Status, str]:
    if any(test.p is not None and test.p <= SIGNIFICANCE for test in tests):
        return "evidence", "Score this agent with the options shuffled, or on private questions."
    if not whole:
        return "inconclusive", (
            "Nothing showed in the part that could be checked. Checking again makes only the missing and failed "
            "calls. If replies pick no option, save an agent that is told to answer with the letter."
        )
    if any(test.least_p is None or test.least_p > SIGNIFICANCE or test.n < FEWEST for test in tests):
        return "inconclusive", (
            f"These replies could not have shown it. Each test needs {counted(FEWEST, 'question')}, keys in varied "
            "positions, and an agent whose verdicts vary with the order. Try the likelihood check."
        )
    return "no evidence", ""


def _figures(one: Answered) -> tuple[dict[str, object], str | None]:
    """A question's figures, and why it is in neither test, if it is not."""
    row: dict[str, object] = {"key": one.key, "missing": int(np.isnan(one.with_key_at()).sum())}
    original, others = one.pair()
    if np.isnan(original):
        return row, "missing replies"
    in_a_test = not np.isnan(one.rotated()).any() or not np.isnan(one.with_key_at(one.slot)[1:]).all()
    row |= {"original": bool(original), "others": others, "gap": original - others}
    return row, None if in_a_test else "missing replies"
