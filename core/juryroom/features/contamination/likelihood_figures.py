"""The figures of a likelihood check, from the stored scores of the questions that have not been edited since."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from string import ascii_uppercase

import numpy as np
import pandas as pd

from juryroom.domain.estimate import Estimate
from juryroom.domain.findings import Finding, Status
from juryroom.domain.records import Question
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, counted
from juryroom.features.contamination import arrangements, model_results
from juryroom.features.contamination.model_results import FAILED, FEWEST, SUSPECT
from juryroom.features.scores.comparisons import p_text
from juryroom.stats import mean_score
from juryroom.stats.membership import Contrast, auc, perplexity_ratio, tail_shares
from juryroom.stats.ordering import OrderTest, rotation_test
from juryroom.store import checks, questions
from juryroom.store.checks import Check
from juryroom.store.database import Database

KIND = "likelihood"
PERPLEXITY, MIN_K, ORDER = "perplexity", "min-K%", "order likelihood"
SIGNIFICANCE = 0.01
RATIO = 0.8

_MOST_LENGTH_RATIO = 1.5
_MOST_FORM_GAP = 0.2
_COLUMNS = ("id", "question", "control", "tokens", "perplexity", "min_k", "order_score", "suspect")
_NO_CONTROLS = "Check again with controls: similar questions that the model cannot have seen."
_ADVICE = {
    "evidence": "Do not rely on this model's score here. Compare it on unflagged or private questions. A difference "
    "in topic or style from the controls, or an order that reads naturally, can look the same.",
    "inconclusive": "Check again on the whole set, with more questions or with controls that are more like them.",
}


@dataclass(frozen=True)
class Read:
    """A model's scores on one question: its `loss` per token and its Min-K%, which are None if the call failed.

    `rotations` has the log-probability of each rotation of the options, the original first, or `no_rotations` says why.
    A question that is `left_out` was not shown to the model.
    """

    question: Question
    tokens: int
    loss: float | None = None
    min_k: float | None = None
    rotations: Sequence[float] | None = None
    no_rotations: str | None = None
    control: bool = False
    left_out: str | None = None

    @property
    def detail(self) -> dict[str, object]:
        """The fields that are stored."""
        fields = vars(self) | {"question": None, "control": self.control or None}
        return {name: value for name, value in fields.items() if value is not None}

    @property
    def order_score(self) -> float | None:
        """How much likelier the original order is than its rotations, in nats."""
        return float(self.rotations[0] - np.mean(self.rotations[1:])) if self.rotations else None


@dataclass(frozen=True)
class LikelihoodCheck:
    """One model's result. If the check cannot run on the model, there are only `findings`.

    `perplexity` is the geometric mean of the `set` and of the `controls`. `auc` has one entry for each detector, and
    `rotation` is the test of the order score that needs no controls. `questions` has the controls too.
    """

    model: str
    checked: str
    findings: tuple[Finding, ...]
    controls: str | None = None
    notes: tuple[str, ...] = ()
    perplexity: Mapping[str, Estimate] = field(default_factory=dict)
    ratio: Contrast | None = None
    auc: Mapping[str, Contrast] = field(default_factory=dict)
    rotation: OrderTest | None = None
    questions: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=_COLUMNS))


def results(database: Database, set_name: str) -> list[LikelihoodCheck]:
    with questions.reading(database, set_name) as (tables, set_id):
        stored = checks.current(tables, set_id, KIND)
        own, elsewhere = model_results.current(tables, set_id) if stored else {}, {}
        for name in {check.report.get("control_set") for check in stored} - {None}:
            # Controls whose set is gone count for nothing, as edited ones do.
            with suppress(JuryroomError):
                elsewhere[name] = model_results.current(tables, questions.find_set(tables, str(name)))
    return [_result(check, own, elsewhere.get(check.report.get("control_set"), {})) for check in stored]


def findings(database: Database, scope: Scope) -> list[Finding]:
    found = (one for check in results(database, scope.set_name) for one in check.findings)
    advice = "Check an embedded model, a model folder, or a server that returns prompt log-probabilities."
    none = Finding(KIND, "", "not checked", "No model has been checked for familiarity with the questions.", advice)
    return model_results.in_scope(found, scope) or [none]


def unreadable(question: Question) -> str | None:
    """Why the check leaves a question out. A model reads plain text here, and any names of roles would be our own."""
    if not question.text:
        return "having no text"
    return "being a conversation" if question.history or question.turns else None


def mismatch(tested: Sequence[Question], controls: Sequence[Question]) -> list[str]:
    """How the controls differ from the questions in ways that move perplexity by themselves."""
    tested, controls = ([one for one in side if not unreadable(one)] for side in (tested, controls))
    if not tested or not controls:
        return []
    found = []
    own, other = (float(np.median([len(question.prompt()) for question in side])) for side in (tested, controls))
    if max(own, other) > _MOST_LENGTH_RATIO * min(own, other):
        found.append(f"their median length is {other:,.0f} characters, and the questions' is {own:,.0f}")
    for part, words in (("choices", "options"), ("context", "a context")):
        own, other = (float(np.mean([bool(getattr(one, part)) for one in side])) for side in (tested, controls))
        if abs(own - other) > _MOST_FORM_GAP:
            found.append(f"{other:.0%} of them have {words}, and {own:.0%} of the questions")
    return [f"The controls are badly matched: {'; '.join(found)}."] if found else []


def suspects(tested: Sequence[Read], controls: Sequence[Read]) -> dict[str, bool | None]:
    """Flag the questions whose Min-K% score exceeds the controls' 95th percentile. None where it cannot be told.

    About 5% do by chance, so none is flagged unless the whole set differs from the controls.
    """
    own, other = ([one.min_k for one in _distinct(side) if one.min_k is not None] for side in (tested, controls))
    flags: dict[str, bool | None] = dict.fromkeys(one.question.key for one in tested)
    if SUSPECT * (1 + len(other)) < 1 or mismatch(*([one.question for one in side] for side in (tested, controls))):
        return flags
    stands_out = _significant(auc(own, other).p)
    scores = {one.question.key: one.min_k for one in tested if one.min_k is not None}
    shares = tail_shares(np.array(list(scores.values())), np.array(other))
    return flags | {key: bool(stands_out and share <= SUSPECT) for key, share in zip(scores, shares, strict=True)}


def _result(check: Check, own: Mapping[str, Question], elsewhere: Mapping[str, Question]) -> LikelihoodCheck:
    report, model = check.report, check.subject
    if why := report.get("cannot_run"):
        advice = "Check its answer order or scan a corpus instead, or serve its weights with vLLM."
        return LikelihoodCheck(model, check.created, (Finding(KIND, model, "not checked", why, advice),))
    read = [Read(own[row.question], **row.detail) for row in check.rows] + [
        Read(elsewhere[key], **detail)
        for key, basis, detail in report["controls"]
        if key in elsewhere and elsewhere[key].basis == basis
    ]
    all_tested, all_controls = [one for one in read if not one.control], [one for one in read if one.control]
    sides = _distinct(all_tested), _distinct(all_controls)
    losses = [[one.loss for one in side if one.loss is not None] for side in sides]
    ratio = perplexity_ratio(*map(np.exp, losses))
    means = dict(zip(("set", "controls"), map(_geometric_mean, losses), strict=True))
    areas = {
        PERPLEXITY: auc(*map(np.negative, losses)),
        MIN_K: auc(*([one.min_k for one in side] for side in sides)),
        ORDER: auc(*([one.order_score for one in side] for side in sides)),
    }
    rotation = _rotation(sides[0])

    notes = mismatch(*([one.question for one in side] for side in sides))
    if ratio.low is not None and ratio.low > 1 / RATIO:
        notes.append("The model finds the controls far more familiar than the questions, so they are a poor baseline.")
    lost = model_results.left_out((one.left_out or FAILED for one in all_tested if one.loss is None), check.unchecked)
    unrotated = model_results.left_out((one.no_rotations for one in all_tested), check.unchecked)
    flags = {row.question: row.flagged for row in check.rows}
    suspected = sum(bool(flag) for flag in flags.values())
    words = (
        f"Perplexity {_text(means['set'])} against the controls' {_text(means['controls'])}. Ratio {_text(ratio)}, "
        f"t = {ratio.statistic or 0:z.2f}; AUC {_text(areas[PERPLEXITY])}",
        f"AUC {_text(areas[MIN_K])}, with {counted(suspected, 'suspect')}",
    )
    found = (
        _against_controls(PERPLEXITY, model, ratio, words[0], notes, lost, small=(ratio.value or 0) >= RATIO),
        _against_controls(MIN_K, model, areas[MIN_K], words[1], notes, lost),
        _order_finding(model, areas[ORDER], rotation, unrotated),
    )
    rows = [_row(one, flags[one.question.key]) for one in all_tested] + [_row(one, None) for one in all_controls]
    kinds = dict.fromkeys(["perplexity", "min_k", "order_score"], "Float64") | {"suspect": "boolean"}
    named = [f"the {part} {report[f'control_{part}']}" for part in ("tag", "set") if report[f"control_{part}"]]
    frame = pd.DataFrame(rows, columns=_COLUMNS).astype(kinds)
    return LikelihoodCheck(
        model, check.created, found, " of ".join(named) or None, tuple(notes), means, ratio, areas, rotation, frame
    )


def _against_controls(
    detector: str, model: str, test: Contrast, words: str, doubts: Sequence[str], lost: str, *, small: bool = False
) -> Finding:
    """Any `doubts` about the controls make it inconclusive. So does a difference that is significant but `small`."""
    if test.p is None:
        return Finding(detector, model, "not checked", f"No test, as {test.reason}. {lost}".strip(), _NO_CONTROLS)
    sentences = [f"{words}. {counted(test.n, 'question')}, {counted(test.controls, 'control')}, {p_text(test.p)}."]
    few, significant = min(test.n, test.controls) < FEWEST, _significant(test.p)
    status: Status = "inconclusive" if doubts or significant or lost or few else "no evidence"
    if significant and not small and not doubts:
        status = "evidence"
    elif significant and small:
        sentences.append(f"That is beyond chance, but the ratio is not under {RATIO}.")
    elif few:
        sentences.append(f"Ruling it out takes {FEWEST} on each side.")
    return Finding(detector, model, status, " ".join([*sentences, *doubts, lost]).strip(), _ADVICE.get(status, ""))


def _order_finding(model: str, area: Contrast, rotation: OrderTest, lost: str) -> Finding:
    """Controls decide where there are enough, since they also allow for orders that simply read well."""
    alone = f"The original order's log-probability above its rotations': {model_results.describe(rotation)}."
    if area.p is not None and (area.controls >= FEWEST or rotation.p is None):
        return _against_controls(ORDER, model, area, f"AUC {_text(area)}", (), lost)
    if rotation.p is None:
        advice = f"It needs questions with options in no natural order. {_NO_CONTROLS if rotation.n else ''}".strip()
        return Finding(ORDER, model, "not checked", f"No test, as {rotation.reason}. {lost}".strip(), advice)
    able = _significant(rotation.least_p) and rotation.n >= max(FEWEST, area.n) and not lost
    status: Status = "evidence" if _significant(rotation.p) else "no evidence" if able else "inconclusive"
    return Finding(ORDER, model, status, f"{alone} {lost}".strip(), _ADVICE.get(status, ""))


def _rotation(tested: Sequence[Read]) -> OrderTest:
    """Each rotation scores its log-probability above the mean of the others. Questions without one key are left out."""
    scores, slots, subjects = [], [], []
    for one in tested:
        if one.rotations and (key := arrangements.key_of(one.question)):
            sums, slot = np.array(one.rotations), ascii_uppercase.index(key)
            above = (sums - sums.mean()) * len(sums) / (len(sums) - 1)
            scores.append(above[(slot - np.arange(len(sums))) % len(sums)])
            slots.append(slot)
            subjects.append(model_results.tags(one.question))
    return rotation_test(scores, slots, subjects=subjects)


def _significant(p: float | None) -> bool:
    return p is not None and p < SIGNIFICANCE


def _distinct(side: Sequence[Read]) -> list[Read]:
    kept = {question.key for question in model_results.distinct(one.question for one in side)}
    return [one for one in side if one.question.key in kept]


def _text(estimate: Estimate) -> str:
    return estimate.as_text("z.2f", named=True, why=estimate.value is None)


def _geometric_mean(losses: Sequence[float]) -> Estimate:
    mean = mean_score(losses)
    value, low, high = (None if part is None else float(np.exp(part)) for part in (mean.value, mean.low, mean.high))
    return Estimate(value, low, high, mean.n, mean.reason, mean.questions, "geometric mean; t on the logarithms")


def _row(one: Read, suspect: bool | None) -> dict[str, object]:
    return model_results.first_columns(one.question) | {
        "control": one.control,
        "tokens": one.tokens or None,
        "perplexity": None if one.loss is None else np.exp(one.loss),
        "min_k": one.min_k,
        "order_score": one.order_score,
        "suspect": suspect,
    }
