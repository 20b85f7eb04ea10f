"""Agents compared on the questions that both answered."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from juryroom import stats
from juryroom.analysis import metrics, scores
from juryroom.analysis.estimates import estimate_frame
from juryroom.analysis.pairing import Pairing, Pairs
from juryroom.analysis.panel import Panel
from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.scales import PASS_FAIL, Scale, fold
from juryroom.stats.resampling import RESAMPLES

SIGNIFICANCE = 0.05

# Pairs of agents grow with the square.
MOST_AGENTS = 50


@dataclass(frozen=True)
class Duel:
    """`difference` is a's metric minus b's, and `a_score` and `b_score` are theirs on the questions that both have.

    `differing` has a row for each question on which their mean scores differ, the widest gap first, with the two
    answers that lie furthest apart.
    """

    criterion: str
    metric: str
    a: str
    b: str
    a_score: stats.Estimate
    b_score: stats.Estimate
    difference: stats.Comparison
    sentence: str
    differing: pd.DataFrame
    notes: tuple[str, ...]


def duel(panel: Panel, a: str, b: str, metric: str | metrics.Function, failed_calls: dict[str, int]) -> Duel:
    scale = panel.criterion.scale
    measure, scored = metrics.chosen(metric, scale), _scored(panel)
    a, b = (agent_named(name, scored.agent.unique(), panel) for name in (a, b))
    if a == b:
        raise JuryroomError(f"Both names are {a}. Name two different agents.")
    scored = scored[scored.agent.isin([a, b])]
    if scale.kind == "pairwise":
        scored = scored[scored.other_agent.isin([a, b])]
    pairing = Pairing(scored, scale)
    tested = pairs = pairing.of(a, b)
    on, by = scale, measure
    if measure.mark is not None and scale.kind != "nominal":
        tested = Pairing(scored.assign(score=measure.reached(scored.score.to_numpy())), scale).of(a, b)
        on, by = PASS_FAIL, metrics.MEAN
    elif not measure.is_mean:
        tested = Pairing(scored, scale, singly=True).of(a, b)
    found = difference(tested, on, by)
    a_score, b_score = (scores.summary(side, tested.questions, on, by) for side in (tested.a, tested.b))

    warnings = scores.unlike(panel)
    notes = [f"{agent}: {warnings[agent]}." for agent in (a, b) if agent in warnings]
    if scale.kind != "pairwise" and not notes:
        sides = (scored.index[scored.agent == agent] for agent in (a, b))
        if scores.other_raters(scores.rater_shares(panel), *sides):
            notes.append("The two were partly scored by different raters. Choose raters who rated both in full.")
    if unscored := scored["item"][scored.score.isna()].nunique():
        notes.append(f"Left out: {counted(unscored, 'item')} with no final score.")
    if not by.is_mean and (spare := int(scored.score.notna().sum()) - 2 * len(tested.a)):
        notes.append(f"Left out: {counted(spare, 'answer')} with no counterpart from the other agent.")
    if alone := len(pairing.question_ids) - len(np.unique(pairs.questions)):
        notes.append(f"Left out: {counted(alone, 'question')} with no wording on which both agents have a score.")
    notes += scores.left_out(panel, {agent: n for agent, n in failed_calls.items() if agent in (a, b)})
    differing = _differing(scored, pairing, pairs, a, b)[: 0 if scale.kind == "nominal" else None]
    sentence = _sentence(a, b, found, measure)
    return Duel(panel.criterion.name, measure.name, a, b, a_score, b_score, found, sentence, differing, tuple(notes))


def with_texts(found: Duel, texts: pd.DataFrame) -> pd.DataFrame:
    first, second = (texts.loc[found.differing[name]].reset_index() for name in ("a_item", "b_item"))
    return found.differing.assign(
        question=first.variant,
        references=first.references.map(list),
        a_answer=first.answer.where(first.agent == found.a, first.other_answer),
        b_answer=second.answer.where(second.agent == found.b, second.other_answer),
    )


def comparisons(panel: Panel, against: str | None) -> pd.DataFrame:
    """Every two agents, or one against each of the others, as one family."""
    scored = _scored(panel)
    couples = coupled(list(scored.agent.unique()), against, panel)
    pairing, scale, warnings = Pairing(scored, panel.criterion.scale), panel.criterion.scale, scores.unlike(panel)
    found = []
    for a, b in couples:
        gap = difference(pairing.of(a, b), scale)
        cautions = [f"for {agent}, {warnings[agent]}" for agent in (a, b) if agent in warnings]
        found.append(replace(gap, warning="; ".join(cautions) or gap.warning))
    return family(couples, found)


def coupled(agents: Sequence[str], against: str | None, panel: Panel) -> list[tuple[str, str]]:
    if against is not None:
        against = agent_named(against, agents, panel)
        return [(against, b) for b in agents if b != against]
    if len(agents) > MOST_AGENTS:
        raise JuryroomError(f"{len(agents)} agents are too many to compare in every pair. Name one with --against.")
    return list(combinations(agents, 2))


def family(couples: Sequence[tuple[str, str]], found: Sequence[stats.Comparison]) -> pd.DataFrame:
    """A row for each difference of `a` minus `b`. They are `apart` if p holds up under Holm's correction."""
    adjusted = stats.holm([gap.p for gap in found])
    tests = sum(p is not None for p in adjusted)
    rows = []
    for (a, b), gap, p in zip(couples, found, adjusted, strict=True):
        apart = p is not None and p <= SIGNIFICANCE
        # No signs can be more extreme than all alike, and no Monte Carlo p is below one over its draws.
        least = max(2.0 ** (1 - gap.questions), 1 / (1 + RESAMPLES) if gap.test == "sign-flip" else 0)
        if p is not None and not apart and least * tests > SIGNIFICANCE:
            hopeless = f"no difference could pass the test here, with {counted(tests, 'comparison')}"
            gap = replace(gap, warning="; ".join(filter(None, [hopeless, gap.warning])))
        counts = {"a_better": gap.a_better, "b_better": gap.b_better}
        rows.append(({"a": a, "b": b, "p": gap.p, "p_holm": p, "apart": apart, "test": gap.test, **counts}, gap))
    frame = estimate_frame(rows, ["a", "b", "p", "p_holm", "apart", "test", "a_better", "b_better"])
    return frame.astype({"p": "Float64", "p_holm": "Float64", "apart": bool, "a_better": "Int64", "b_better": "Int64"})


def difference(pairs: Pairs, scale: Scale, metric: metrics.Metric = metrics.MEAN) -> stats.Comparison:
    if scale.kind == "nominal":
        return stats.Comparison(None, None, None, len(pairs.a), scores.NO_MEAN)
    if not len(pairs.a):
        reason = (
            "no pair of the two has a score" if scale.kind == "pairwise" else "no wording has a score on both sides"
        )
        return stats.Comparison(None, None, None, 0, reason)
    return stats.compare(pairs.a, pairs.b, metric.function, questions=pairs.questions)


def agent_named(name: str, agents: Iterable[str], panel: Panel) -> str:
    known = {fold(agent): agent for agent in agents}
    if fold(name) not in known:
        raise JuryroomError(
            f"No agent {quoted(name)} has answers rated on {panel.criterion.name} here. "
            f"These have: {listed(known.values()) or 'none'}."
        )
    return known[fold(name)]


def p_text(p: float) -> str:
    """Rounded up, so that a p just over a threshold never reads as meeting it."""
    return "p < 0.001" if p < 0.001 else f"p = {np.ceil(round(p * 1000, 6)) / 1000:.3f}"


def verdict(gap: Mapping[str, Any]) -> str:
    """Whether the two agents in a row of a `family` can be told apart."""
    if gap["p_holm"] is None:
        return f"undefined ({gap['reason']})"
    return f"{'yes' if gap['apart'] else 'no'}, {p_text(gap['p_holm'])}"


def _scored(panel: Panel) -> pd.DataFrame:
    return scores.for_each_agent(scores.scored_items(panel), panel.criterion.scale)


def _differing(scored: pd.DataFrame, pairing: Pairing, pairs: Pairs, a: str, b: str) -> pd.DataFrame:
    means = pairs.by_question()
    gaps = {"a_score": means.a, "b_score": means.b, "difference": pairs.differences()}
    questions = pd.DataFrame({"question_id": pairing.question_ids[means.questions], **gaps})
    questions = questions[questions.difference != 0]
    # The two sides of a rated pair are one item.
    shared = ["question_id", "formality", *(["pair"] if scored.other_agent.notna().any() else [])]
    kinds = scored.assign(pair=scored["item"]).dropna(subset="score").drop_duplicates([*shared, "agent", "score"])
    first, second = (kinds.loc[kinds.agent == agent, [*shared, "item", "score"]] for agent in (a, b))
    answers = first.merge(second, on=shared, suffixes=("_a", "_b")).merge(questions, on="question_id")
    answers["gap"] = (answers.score_a - answers.score_b) * np.sign(answers.difference)
    widest = answers.loc[answers.groupby("question_id", sort=False).gap.idxmax()]
    ordered = widest.sort_values("difference", key=lambda gaps: -gaps.abs().round(9), kind="stable")
    columns = [*questions.columns, "formality", "item_a", "item_b", "score_a", "score_b"]
    names = {"item_a": "a_item", "item_b": "b_item", "score_a": "a_item_score", "score_b": "b_item_score"}
    return ordered[columns].rename(columns=names).reset_index(drop=True)


def _sentence(a: str, b: str, found: stats.Comparison, metric: metrics.Metric) -> str:
    if found.value is None:
        return f"{a} and {b} cannot be compared: {found.reason}."
    if found.p is None:
        return (
            f"The {metric.name} of {a} minus that of {b} is {found.value:+.3g} on "
            f"{counted(found.questions, 'question')}. It has no test, as {found.reason}: compare their means."
        )
    basis = f"on {counted(found.questions, 'question')} ({p_text(found.p)})"
    if found.p <= SIGNIFICANCE:
        higher, lower = (a, b) if found.value > 0 else (b, a)
        claim = "scores higher" if metric.is_mean else f"has a higher {metric.name}"
        return f"{higher} {claim} than {lower}, by more than chance explains {basis}."
    return f"{a} and {b} cannot be told apart {basis}. That does not show that they are equal."
