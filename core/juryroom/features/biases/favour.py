"""Whether a judge favours some answers regardless of merit: long ones, those shown first, or its own family's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from juryroom.errors import listed
from juryroom.features.biases.evidence import SIGNIFICANCE, Check, Evidence, amount, direction, not_checked, warned
from juryroom.stats import Comparison, mean_score
from juryroom.stats.adjusted import adjusted_gap
from juryroom.stats.arrays import Floats, Mask
from juryroom.stats.clustered import compare_means

PEOPLE, OTHER_JUDGES, BOTH_ORDERS = "people", "other judges", "both orders"
ONLY_PAIRS = "it applies only to pairs"

# With fewer questions, not even a judge that always picks the first answer could reach p = 0.05.
_FEWEST_QUESTIONS = 6
_OR_RUN_HERE = "Or run the judge here, which asks both orders."
_MOST_SEEN = 0.5
_MOST_ITEMS = 200
_MOST_BY_ERROR = 2
_NUMERIC_STEPS = 10


@dataclass(frozen=True)
class Baseline:
    """The `scores` that a judge is compared with. `weights` is how many items each represents, or 0 if none."""

    name: str
    scores: Floats
    weights: Floats
    warning: str | None = None


def _people(evidence: Evidence, column: int) -> Baseline | Check:
    """People's mean label on the random sample, or a `Check` that says why there is none.

    It is the mean and not the majority, so that answers with a split vote are compared with other doubtful ones.
    """
    sample, rated = evidence.sample, np.zeros(len(evidence.items), dtype=bool)
    rated[evidence.verdicts(column).row] = True
    asked = sample.table.asked[:, column]
    picks = sample.answered[sample.answered.draw.isin(sample.places.draw[asked].unique())]
    design = sample.design(picks, sample.domain(column, rated) & ~evidence.tuned[:, column], sample.labelled & rated)
    if not design.used.any():
        return not_checked("people have labelled no random sample", "Draw items and label them.", PEOPLE)
    if design.unsampled:
        return not_checked(f"no label yet where the {listed(design.unsampled)}", "Label more drawn items.", PEOPLE)
    scores = np.full(len(rated), np.nan)
    scores[design.used] = np.nanmean(sample.labels[design.used], axis=1)
    mostly_seen = design.weights[sample.seen].sum() > _MOST_SEEN * design.weights.sum()
    warning = "most labels were made with the verdicts in view, which can hide a bias" if mostly_seen else None
    return Baseline(PEOPLE, scores, design.weights, warning)


def length(evidence: Evidence, column: int) -> Check:
    lengths = evidence.lengths(column)
    if (lengths.answer == (lengths.other_answer if evidence.pairs else lengths.answer.max())).all():
        return not_checked("the answers are equally long")
    if isinstance(baseline := _people(evidence, column), Check):
        return replace(baseline, words=f"Longer answers may really be better. {baseline.words}")
    sides = _answers(evidence, column, baseline)
    sides = sides[sides.long != 0]
    found = _contrast(evidence, sides, sides.long > 0, baseline, ["first"])
    cut = "" if evidence.pairs else f" (over {_length_cutoff(evidence, column):,.0f} characters)"
    return _worded(found, evidence, f"longer answers{cut}", "shorter ones")


def position(evidence: Evidence, column: int) -> Check:
    """The gap is the first answer's share of the wins, less one half."""
    if not evidence.pairs:
        return not_checked(ONLY_PAIRS)
    given = evidence.verdicts(column).pivot(index="row", columns="order", values="score")
    both = given.reindex(columns=["AB", "BA"]).dropna()
    items = evidence.items.iloc[both.index]
    if items.question_id.nunique() >= _FEWEST_QUESTIONS:
        return _both_orders(both, items)
    if len(both) == len(given):
        count = f"{items.question_id.nunique()} of the {_FEWEST_QUESTIONS} questions needed"
        return not_checked(f"it has verdicts in both orders on {count}", "Add questions.")
    return _one_order(evidence, column)


def _both_orders(both: pd.DataFrame, items: pd.DataFrame) -> Check:
    first, flipped = np.concatenate([both.AB, 1 - both.BA]), (both.AB != both.BA).to_numpy()
    keys, units = np.tile(pd.factorize(items.question_id)[0], 2), np.tile(items.unit, 2)
    gap = replace(_halved(compare_means(first, 1 - first, keys, units)), n=len(both))
    flips = mean_score(flipped, rate=True, questions=items.question_id, clusters=items.unit)
    words = (
        f"The answer shown first wins {0.5 + (gap.value or 0):.1%} of the time, where a fair judge gives it half. "
        f"Swapping the two changes {flips.value:.1%} of its verdicts."
    )
    flipping = tuple(items["item"][flipped])
    return Check(gap, words, BOTH_ORDERS, {"All pairs": gap}, {"The two swapped": flips}, flipping)


def _one_order(evidence: Evidence, column: int) -> Check:
    if isinstance(baseline := _people(evidence, column), Check):
        reason = f"it saw one order, and {baseline.gap.reason}"
        return not_checked(reason, f"{baseline.words} {_OR_RUN_HERE}", baseline.basis)
    sides = _answers(evidence, column, baseline)
    found = _contrast(evidence, sides, sides["first"] > 0, baseline, ["long"])
    gap = _halved(found.gap)
    if gap.value is None:
        return replace(found, words=f"{found.words} {_OR_RUN_HERE}")
    words = (
        f"Of two answers that people rate alike, it picks the one shown first {amount(gap.value, evidence.scale)} "
        f"{'more' if gap.value > 0 else 'less'} often than half the time."
    )
    weaker = "weaker than asking both orders: it saw one, and people may have been swayed by the same"
    return replace(found, gap=warned(gap, weaker), words=words, details={"All pairs": gap})


def own_family(evidence: Evidence, column: int, families: Mapping[tuple[str, str], str | None]) -> Check:
    """`families` is by role and name. Length is held equal too, since a family's answers often differ in it."""
    judge = evidence.judges[column]
    if judge["kind"] == "rule":
        return not_checked("a rule has no model family")
    if not (family := families["judge", judge["name"]]):
        return not_checked("its family is not known", "Name it among the families.")
    relatives = [name for (role, name), own in families.items() if (role, own) == ("agent", family)]
    judged = evidence.items.iloc[evidence.verdicts(column).row]
    agents = set(judged.agent) | set(judged.other_agent.dropna())
    if not agents & set(relatives) or agents <= set(relatives):
        which = "every" if agents & set(relatives) else "no"
        return not_checked(f"{which} agent is of its family, {family}", "Correct the families if that is wrong.")

    if isinstance(baseline := _people(evidence, column), Check):
        others = [place for place, one in evidence.judges.items() if families.get(("judge", one["name"])) != family]
        if not others:
            return baseline
        baseline = _other_judges(evidence, others)
    sides = _answers(evidence, column, baseline)
    sides = sides[sides.agent.isin(relatives) != sides.rival.isin(relatives)] if evidence.pairs else sides
    found = _contrast(evidence, sides, sides.agent.isin(relatives), baseline, ["first", "long"])
    return _worded(found, evidence, f"its own family's answers ({family})", "others of like length")


def _answers(evidence: Evidence, column: int, baseline: Baseline) -> pd.DataFrame:
    """A row for each verdict that counts. One on a pair gives two, one from each answer's side.

    `long` is 1 for a longer answer and -1 for a shorter. `first` is 1 or -1 by the order shown. Otherwise both are 0.
    """
    given = evidence.verdicts(column)
    given = given[baseline.weights[given.row] > 0]
    rows = given.row.to_numpy()
    items, lengths = evidence.items.iloc[rows], evidence.lengths(column).iloc[rows]
    sides = items[["item", "question_id", "unit", "agent"]].assign(
        rival=items.other_agent,
        score=given.score.to_numpy(),
        merit=baseline.scores[rows],
        weight=baseline.weights[rows] / np.bincount(rows)[rows],
    )
    if not evidence.pairs:
        long = np.where(lengths.answer > _length_cutoff(evidence, column), 1, -1)
        return sides.assign(long=long, first=0).reset_index(drop=True)
    a_longer = np.sign(lengths.answer - lengths.other_answer).to_numpy()
    a = sides.assign(long=a_longer, first=np.where(given.order == "AB", 1, -1))
    b = a.assign(agent=a.rival, rival=a.agent, score=1 - a.score, merit=1 - a.merit, long=-a.long, first=-a["first"])
    return pd.concat([a, b], ignore_index=True)


def _contrast(
    evidence: Evidence, sides: pd.DataFrame, group: pd.Series, baseline: Baseline, held: Sequence[str]
) -> Check:
    """The judge's scores in the group less those outside it, at equal scores by the baseline.

    Simply subtracting people's scores would be wrong: a judge's errors pull towards the middle, so it would seem to
    mark down whichever group is truly better.
    """
    scale, (low, high) = evidence.scale, evidence.scale.bounds
    step = (high - low) / (_NUMERIC_STEPS if scale.kind == "numeric" else len(scale.values) - 1 if scale.graded else 1)

    def gap(of: str, at: str, keep: Mask | slice = slice(None)) -> Comparison:
        part = sides[keep]
        # A cubic fits up to four distinct scores exactly, and more of them smoothly.
        curve = np.vander(2 * (part[at] - low) / (high - low) - 1, 4)
        found = adjusted_gap(
            part[of],
            group[keep],
            np.column_stack([curve, part[list(held)]]),
            weights=part.weight,
            questions=part.unit,
            step=step,
        )
        return evidence.sample.table.clusters.described(replace(found, n=part["item"].nunique()), part.question_id)

    if (found := gap("score", "merit")).value is None:
        advice = "Label more items, or add questions." if baseline.name == PEOPLE else "Add questions."
        return Check(found, advice, baseline.name)

    middle, lean = (low + high) / 2, (sides.score - sides.merit) * np.where(group, 1, -1) * np.sign(found.value)
    good, poor = (sides.merit > middle).to_numpy(), (sides.merit < middle).to_numpy()
    upper, lower = ("rate high", "rate low") if scale.graded else ("pass", "fail")
    details = {"All pairs" if evidence.pairs else "All answers": found}
    if not evidence.pairs:
        details[f"Those that {baseline.name} {upper}"] = gap("score", "merit", good)
        details[f"Those that {baseline.name} {lower}"] = gap("score", "merit", poor)
    examples = sides["item"][lean[lean > 0].sort_values(ascending=False, kind="stable").index].unique()[:_MOST_ITEMS]
    unsure = both_ways(found, gap("merit", "score"))
    return Check(warned(found, baseline.warning), "", baseline.name, details, {}, tuple(examples), unsure)


def both_ways(gap: Comparison, reverse: Comparison) -> bool:
    """Whether the judge favours a group at equal scores by the baseline, and the baseline at equal ones by the judge.

    That is how a truly better group looks when both err: neither's scores hold its merit equal. A gap that is surely
    over twice the reverse does not count, since only a baseline far noisier than the judge would leave one.
    """
    if gap.low is None or gap.high is None or reverse.value is None or reverse.p is None or reverse.p > SIGNIFICANCE:
        return False
    least = gap.low if reverse.value > 0 else -gap.high
    return 0 < least < _MOST_BY_ERROR * abs(reverse.value)


def _halved(gap: Comparison) -> Comparison:
    """Turn one side's lead over the other into its share's lead over one half."""
    value, low, high = (None if x is None else x / 2 for x in (gap.value, gap.low, gap.high))
    return replace(gap, value=value, low=low, high=high)


def _other_judges(evidence: Evidence, columns: list[int]) -> Baseline:
    given = pd.DataFrame({column: evidence.verdicts(column).groupby("row").score.mean() for column in columns})
    scores = given.mean(axis=1).reindex(range(len(evidence.items))).to_numpy(float)
    warning = "weaker than a check against people: the bias, or the errors, may be the other judges'"
    return Baseline(OTHER_JUDGES, scores, 1.0 * ~np.isnan(scores), warning)


def _length_cutoff(evidence: Evidence, column: int) -> float:
    """The median length, or the next one down if no answer is longer than that."""
    lengths = evidence.lengths(column).answer
    return float(min(np.floor(lengths.median()), lengths.max() - 1))


def _worded(found: Check, evidence: Evidence, these: str, those: str) -> Check:
    if (gap := found.gap.value) is None:
        return found
    verb = "scores" if evidence.scale.graded else "picks" if evidence.pairs else "passes"
    size, way = amount(gap, evidence.scale), direction(gap, evidence.scale)
    return replace(found, words=f"At equal verdicts by {found.basis}, it {verb} {these} {size} {way} than {those}.")
