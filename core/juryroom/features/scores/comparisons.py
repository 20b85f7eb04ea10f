"""Agents compared on the questions that both answered."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from itertools import combinations

import numpy as np
import pandas as pd

from juryroom import stats
from juryroom.domain import versions
from juryroom.domain.estimates import estimate_frame
from juryroom.domain.scales import fold, folded
from juryroom.errors import JuryroomError, counted
from juryroom.features.scores import metrics, repeats, scoring, tables
from juryroom.features.scores.pairing import Paired
from juryroom.features.scores.scoring import SIGNIFICANCE
from juryroom.features.scores.sheet import JUDGES, Difference, Score, Sheet
from juryroom.stats.resampling import RESAMPLES
from juryroom.store import answers as stored_answers

# The number of pairs to test grows with the square of the number of agents.
MOST_AGENTS = 50
_OF_ANSWERS = {"item_a": "a_item", "item_b": "b_item", "score_a": "a_item_score", "score_b": "b_item_score"}
_DIFFERING = ["question_id", "a_score", "b_score", "difference", "formality", *_OF_ANSWERS.values()]


@dataclass(frozen=True, kw_only=True)
class Gap(stats.Comparison):
    """`a` minus `b`, as one of a family of differences. They are `apart` if p holds up under Holm's correction."""

    a: str
    b: str
    p_holm: float | None
    apart: bool

    @property
    def verdict(self) -> str:
        """Whether the two can be told apart, in words."""
        if self.p_holm is None:
            return f"undefined ({self.reason})"
        return f"{'yes' if self.apart else 'no'}, {p_text(self.p_holm)}"


@dataclass(frozen=True)
class HeadToHead:
    """`difference` is a's metric minus b's, and `a_score` and `b_score` are theirs on the questions that both have.

    `differing` has a row for each question on which their mean scores differ, the widest gap first, with the two
    answers that lie furthest apart, their `items`, and on a checklist the `points` on which the two differ.
    """

    criterion: str
    metric: str
    a: str
    b: str
    a_score: Score
    b_score: Score
    difference: Difference
    sentence: str
    differing: pd.DataFrame
    notes: tuple[str, ...]


def head_to_head(sheet: Sheet, a: str, b: str, metric: str | metrics.Function) -> HeadToHead:
    measure, (a, b) = metrics.chosen(metric, sheet.scale), two_agents(sheet, a, b)
    sheet = sheet.among([a, b])
    first, second = (sheet.by_agent.get(agent, sheet.rows[:0]) for agent in (a, b))
    if measure.tries:
        found = _over_repeats(sheet, a, b, measure.tries)
    else:
        found = scoring.difference(sheet, first, second, metric=measure)
    sheet = sheet.by_the_judges() if found.basis == JUDGES else sheet
    both = scoring.pair(sheet, first, second)
    tested = both if measure.tries else scoring.pair(sheet, first, second, metric=measure)
    a_score, b_score = (scoring.paired_score(sheet, side, measure) for side in tested.sides)

    remarks = [f"{agent}: {warning}." for agent, warning in tables.coverage(sheet).items()]
    if measure.tries:
        remarks += [f"{agent}: {own.warning}." for agent, own in ((a, a_score), (b, b_score)) if own.warning]
    if spare := len(both.a) + len(both.b) - len(tested.a) - len(tested.b):
        remarks.append(f"Left out: {counted(spare, 'answer')} with no counterpart from the other agent.")
    if alone := sheet.rows.question.nunique() - len(np.unique(both.questions)):
        remarks.append(f"Left out: {counted(alone, 'question')} with no wording on which both agents have a score.")
    comparable = found.reason not in (scoring.NO_MEAN, scoring.NO_JUDGE_IN_COMMON)
    moved = differing(both)[: None if comparable else 0]
    sentence, notes = _sentence(a, b, found, measure), (*remarks, *sheet.notes)
    return HeadToHead(sheet.criterion.name, measure.name, a, b, a_score, b_score, found, sentence, moved, notes)


def _over_repeats(sheet: Sheet, a: str, b: str, tries: metrics.Tries) -> Difference:
    cells = repeats.by_wording(sheet, tries)
    sides = [cells.by_agent.get(agent, cells.rows[:0]) for agent in (a, b)]
    found = scoring.difference(cells, sides[0], sides[1])
    reasons = (
        f"for {agent}, {why}" for agent, own in zip((a, b), sides, strict=True) if (why := repeats.why_none(own, tries))
    )
    return replace(found, reason=next(reasons, found.reason))


def two_agents(sheet: Sheet, a: str, b: str) -> tuple[str, str]:
    if (first := _named(sheet, a)) == (second := _named(sheet, b)):
        raise JuryroomError(f"Both names are {first}. Name two different agents.")
    return first, second


def _named(sheet: Sheet, typed: str) -> str:
    """A version may be typed as `NAME@v2`."""
    return sheet.named(typed if fold(typed) in folded(list(sheet.by_agent)) else versions.shown(typed))


def with_texts(sheet: Sheet, found: HeadToHead) -> pd.DataFrame:
    """A failed call has no item, and so no text."""
    with sheet.database.read() as stored:
        wanted = pd.concat([found.differing.a_item, found.differing.b_item]).dropna().tolist()
        texts = stored_answers.texts(stored, sheet.set_id, wanted)
    rated = _rated(sheet, found.differing)
    first, second = (texts.reindex(found.differing[name]).reset_index() for name in ("a_item", "b_item"))
    either = first.where(first.variant.notna(), second)
    return found.differing.assign(
        question=either.variant.fillna(""),
        references=as_lists(either.references),
        a_answer=first.answer.where(first.agent == found.a, first.other_answer).fillna(""),
        b_answer=second.answer.where(second.agent == found.b, second.other_answer).fillna(""),
        items=pd.Series([items for items, _ in rated], found.differing.index, dtype=object),
        points=pd.Series([points for _, points in rated], found.differing.index, dtype=object),
    )


def _rated(sheet: Sheet, moved: pd.DataFrame) -> list[tuple[list[str], list[str]]]:
    """For each row, the items of its two answers, and the points on which they differ, whose items come first."""
    couples = [[item for item in two if pd.notna(item)] for two in zip(moved.a_item, moved.b_item, strict=True)]
    if sheet.points is None:
        return [(list(dict.fromkeys(two)), []) for two in couples]
    answers = sheet.rows[sheet.rows["item"].isin([item for two in couples for item in two])]
    points, owner = sheet.points.of(answers)
    ids, firsts = sheet.verdicts.items["item"].to_numpy(), answers["item"].to_numpy()
    verdicts: dict[str, dict[str, tuple[str, float]]] = {}
    for first, point, place, score in zip(firsts[owner], points.point, points.place, points.score, strict=True):
        if place >= 0:
            verdicts.setdefault(first, {})[point] = ids[place], score
    found = []
    for two in couples:
        sides = [verdicts[item] for item in two]
        every = dict.fromkeys(point for side in sides for point in side)
        apart = [point for point in every if np.ptp([side[point][1] for side in sides if point in side]) > 0]
        found.append(
            ([side[point][0] for point in dict.fromkeys([*apart, *every]) for side in sides if point in side], apart)
        )
    return found


def as_lists(references: pd.Series) -> pd.Series:
    return pd.Series([list(one) if np.ndim(one) else [] for one in references], references.index, dtype=object)


def comparisons(sheet: Sheet, against: str | None) -> pd.DataFrame:
    """Every two agents, or one against each of the others, as one family."""
    couples, rows, warnings = couples_of(sheet, against), sheet.by_agent, tables.coverage(sheet)
    found = []
    for a, b in couples:
        gap = scoring.difference(sheet, rows[a], rows[b])
        cautions = [f"for {agent}, {warnings[agent]}" for agent in (a, b) if agent in warnings]
        found.append(replace(gap, warning="; ".join(cautions) or gap.warning))
    return as_frame(family(couples, found)).assign(basis=[gap.basis for gap in found])


def couples_of(sheet: Sheet, against: str | None) -> list[tuple[str, str]]:
    agents = list(sheet.by_agent)
    if against is not None:
        against = _named(sheet, against)
        return [(against, b) for b in agents if b != against]
    if len(agents) > MOST_AGENTS:
        raise JuryroomError(f"{len(agents)} agents are too many to compare in every pair. Name one with --against.")
    return list(combinations(agents, 2))


def family(couples: Sequence[tuple[str, str]], found: Sequence[stats.Comparison]) -> list[Gap]:
    adjusted = stats.holm([gap.p for gap in found])
    tests = sum(p is not None for p in adjusted)
    rows = []
    for (a, b), gap, p in zip(couples, found, adjusted, strict=True):
        apart = p is not None and p <= SIGNIFICANCE
        # The least possible p: that of all signs agreeing, or for a Monte Carlo test one over its draws.
        least = max(2.0 ** (1 - gap.questions), 1 / (1 + RESAMPLES) if gap.test == "sign-flip" else 0)
        if p is not None and not apart and least * tests > SIGNIFICANCE:
            hopeless = f"no difference could pass the test here, with {counted(tests, 'comparison')}"
            gap = replace(gap, warning="; ".join(filter(None, [hopeless, gap.warning])))
        parts = {field.name: getattr(gap, field.name) for field in fields(stats.Comparison)}
        rows.append(Gap(**parts, a=a, b=b, p_holm=p, apart=apart))
    return rows


def as_frame(gaps: Sequence[Gap]) -> pd.DataFrame:
    columns = ["a", "b", "p", "p_holm", "apart", "test", "a_better", "b_better"]
    types = {"p": "Float64", "p_holm": "Float64", "apart": "bool", "a_better": "Int64", "b_better": "Int64"}
    return estimate_frame([({}, gap) for gap in gaps], columns, types)


def p_text(p: float) -> str:
    """Rounded up, so that a p just over a threshold never reads as meeting it."""
    return "p < 0.001" if p < 0.001 else f"p = {np.ceil(round(p * 1000, 6)) / 1000:.3f}"


def differing(both: Paired) -> pd.DataFrame:
    a_score, b_score = both.means(*both.scores)
    cells = pd.DataFrame({"question": both.questions, "a_score": a_score, "b_score": b_score}).dropna()
    questions = cells.groupby("question", as_index=False).mean()
    questions["difference"] = questions.a_score - questions.b_score
    questions = questions[~np.isclose(questions.a_score, questions.b_score, rtol=1e-12, atol=0)]
    sides = (side.rows.assign(key=side.key) for side in both.sides)
    first, second = (side.dropna(subset="score").drop_duplicates(["key", "score"]) for side in sides)
    answers = first[["key", "question", "question_id", "formality", "item", "score"]].merge(
        second[["key", "item", "score"]], on="key", suffixes=("_a", "_b")
    )
    answers = answers.merge(questions, on="question")
    answers["gap"] = (answers.score_a - answers.score_b) * np.sign(answers.difference)
    widest = answers.loc[answers.groupby("question", sort=False).gap.idxmax()]
    ordered = widest.sort_values("difference", key=lambda gaps: -gaps.abs().round(9), kind="stable")
    return ordered.rename(columns=_OF_ANSWERS)[_DIFFERING].reset_index(drop=True)


def nothing_differs() -> pd.DataFrame:
    return pd.DataFrame(columns=[*_DIFFERING, "question", "references", "a_answer", "b_answer", "items", "points"])


def _sentence(a: str, b: str, found: Difference, metric: metrics.Metric) -> str:
    if found.value is None:
        return f"{a} and {b} cannot be compared: {found.reason}."
    if found.p is None:
        return (
            f"The {metric.name} of {a} minus that of {b} is {found.value:+.3g} on "
            f"{found.sample}. It has no test, as {found.reason}: compare their means."
        )
    basis = f"on {found.sample} ({p_text(found.p)})"
    by = "By these judges, " if found.basis == JUDGES else ""
    if found.p <= SIGNIFICANCE:
        higher, lower = (a, b) if found.value > 0 else (b, a)
        claim = "scores higher" if metric.is_mean else f"has a higher {metric.name}"
        return f"{by}{higher} {claim} than {lower}, by more than chance explains {basis}."
    if found.warning == scoring.NOT_FIRM:
        return f"{by}{a} and {b} cannot be told apart {basis}, as {found.warning}."
    return f"{by}{a} and {b} cannot be told apart {basis}. That does not show that they are equal."
