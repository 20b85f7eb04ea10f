"""Whether a judge favours some answers over others that people rate the same: the long, or its own family's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from juryroom.errors import listed
from juryroom.features.biases.evidence import LEVEL, Check, Evidence, amount, not_checked, warned
from juryroom.features.labels.sample import Floats
from juryroom.stats import Comparison
from juryroom.stats.adjusted import adjusted_gap

PEOPLE, OTHER_JUDGES = "people", "other judges"

_MOST_SEEN = 0.5
_MOST_ITEMS = 200
_MOST_BY_ERROR = 2
_NUMERIC_STEPS = 10


@dataclass(frozen=True)
class Yardstick:
    """Whose `scores` the judge is held against, and how many items each stands for; 0 if it does not count."""

    name: str
    scores: Floats
    weights: Floats
    warning: str | None = None


def people(evidence: Evidence, column: int) -> Yardstick | Check:
    """Their mean, not their majority: a split vote marks a doubtful answer, which should be set against its like."""
    sample, rated = evidence.sample, np.zeros(len(evidence.items), dtype=bool)
    rated[evidence.verdicts(column).row] = True
    asked = sample.panel.asked[:, column]
    picks = sample.answered[sample.answered.draw.isin(sample.places.draw[asked].unique())]
    design = sample.design(picks, sample.domain(column, rated) & ~evidence.spent[:, column], sample.labelled & rated)
    if not design.used.any():
        return not_checked("people have labelled no random sample", "Draw items and label them.", PEOPLE)
    if design.unsampled:
        return not_checked(f"no label yet where the {listed(design.unsampled)}", "Label more drawn items.", PEOPLE)
    scores = np.full(len(rated), np.nan)
    scores[design.used] = np.nanmean(sample.labels[design.used], axis=1)
    swayed = design.weights[sample.seen].sum() > _MOST_SEEN * design.weights.sum()
    warning = "most labels were made with the verdicts in view, which can hide a bias" if swayed else None
    return Yardstick(PEOPLE, scores, design.weights, warning)


def length(evidence: Evidence, column: int) -> Check:
    lengths = evidence.lengths
    if (lengths.answer == (lengths.other_answer if evidence.pairs else lengths.answer.max())).all():
        return not_checked("the answers are equally long")
    if isinstance(yardstick := people(evidence, column), Check):
        return replace(yardstick, words=f"Longer answers may really be better. {yardstick.words}")
    sides = answers(evidence, column, yardstick)
    sides = sides[sides.long != 0]
    found = contrast(evidence, sides, sides.long > 0, yardstick, ["first"])
    cut = "" if evidence.pairs else f" (over {_cut(evidence):,.0f} characters)"
    return _worded(found, evidence, f"longer answers{cut}", "shorter ones")


def own_family(evidence: Evidence, column: int, families: Mapping[tuple[str, str], str | None]) -> Check:
    """`families` is by role and name. Length is held equal too, since a family's answers often differ in it."""
    judge = evidence.judges[column]
    if judge["kind"] == "rule":
        return not_checked("a rule has no model family")
    if not (family := families["judge", judge["name"]]):
        return not_checked("its family is not known", "Name it among the families.")
    kin = [name for (role, name), own in families.items() if (role, own) == ("agent", family)]
    judged = evidence.items.iloc[evidence.verdicts(column).row]
    agents = set(judged.agent) | set(judged.other_agent.dropna())
    if not agents & set(kin) or agents <= set(kin):
        which = "every" if agents & set(kin) else "no"
        return not_checked(f"{which} agent is of its family, {family}", "Correct the families if that is wrong.")

    if isinstance(yardstick := people(evidence, column), Check):
        others = [place for place, one in evidence.judges.items() if families.get(("judge", one["name"])) != family]
        if not others:
            return yardstick
        yardstick = _other_judges(evidence, others)
    sides = answers(evidence, column, yardstick)
    sides = sides[sides.agent.isin(kin) != sides.rival.isin(kin)] if evidence.pairs else sides
    found = contrast(evidence, sides, sides.agent.isin(kin), yardstick, ["first", "long"])
    return _worded(found, evidence, f"its own family's answers ({family})", "others of like length")


def answers(evidence: Evidence, column: int, yardstick: Yardstick) -> pd.DataFrame:
    """A row for each verdict that counts. One on a pair gives two, one from each answer's side.

    `long` and `first` are 1 or -1 for an answer that is the longer or was shown first, or the reverse, and else 0.
    """
    given = evidence.verdicts(column)
    given = given[yardstick.weights[given.row] > 0]
    rows = given.row.to_numpy()
    items, lengths = evidence.items.iloc[rows], evidence.lengths.iloc[rows]
    sides = items[["item", "question_id", "agent"]].assign(
        rival=items.other_agent,
        score=given.score.to_numpy(),
        merit=yardstick.scores[rows],
        weight=yardstick.weights[rows] / np.bincount(rows)[rows],
    )
    if not evidence.pairs:
        return sides.assign(long=np.where(lengths.answer > _cut(evidence), 1, -1), first=0).reset_index(drop=True)
    a = sides.assign(
        long=np.sign(lengths.answer - lengths.other_answer).to_numpy(), first=np.where(given.order == "AB", 1, -1)
    )
    b = a.assign(agent=a.rival, rival=a.agent, score=1 - a.score, merit=1 - a.merit, long=-a.long, first=-a["first"])
    return pd.concat([a, b], ignore_index=True)


def contrast(
    evidence: Evidence, sides: pd.DataFrame, group: pd.Series, yardstick: Yardstick, held: Sequence[str]
) -> Check:
    """The judge's scores in the group less those outside it, at equal scores by the yardstick.

    The plain excess over people would not do. A judge's errors pull towards the middle, so it would seem to slight
    whichever group is truly better.
    """
    scale, (low, high) = evidence.scale, evidence.scale.bounds
    step = (high - low) / (_NUMERIC_STEPS if scale.kind == "numeric" else len(scale.values) - 1 if scale.graded else 1)

    def gap(of: str, at: str, keep: np.ndarray | slice = slice(None)) -> Comparison:
        part = sides[keep]
        # A cubic fits up to four distinct scores exactly, and more of them smoothly.
        curve = np.vander(2 * (part[at] - low) / (high - low) - 1, 4)
        found = adjusted_gap(
            part[of],
            group[keep],
            np.column_stack([curve, part[list(held)]]),
            weights=part.weight,
            questions=part.question_id,
            step=step,
        )
        return replace(found, n=part["item"].nunique())

    if (found := gap("score", "merit")).value is None:
        advice = "Label more items, or add questions." if yardstick.name == PEOPLE else "Add questions."
        return Check(found, advice, yardstick.name)

    middle, lean = (low + high) / 2, (sides.score - sides.merit) * np.where(group, 1, -1) * np.sign(found.value)
    good, poor = (sides.merit > middle).to_numpy(), (sides.merit < middle).to_numpy()
    upper, lower = ("rate high", "rate low") if scale.graded else ("pass", "fail")
    parts = {} if evidence.pairs else {f"Those that {yardstick.name} {upper}": good}
    parts |= {} if evidence.pairs else {f"Those that {yardstick.name} {lower}": poor}
    details = {"All pairs" if evidence.pairs else "All answers": found}
    details |= {name: gap("score", "merit", keep) for name, keep in parts.items()}
    pulling = sides["item"][lean[lean > 0].sort_values(ascending=False, kind="stable").index].unique()[:_MOST_ITEMS]
    unsure = both_ways(found, gap("merit", "score"))
    return Check(
        warned(found, yardstick.warning), "", yardstick.name, details, items=tuple(pulling), inconclusive=unsure
    )


def both_ways(gap: Comparison, reverse: Comparison) -> bool:
    """Whether the judge favours a group at equal scores by the yardstick, and the yardstick at equal ones by the judge.

    That is how a truly better group looks when both err: neither's scores hold its merit equal. A gap that is surely
    over twice the reverse does not count, since only a yardstick far noisier than the judge would leave one.
    """
    if gap.low is None or gap.high is None or reverse.value is None or reverse.p is None or reverse.p > LEVEL:
        return False
    least = gap.low if reverse.value > 0 else -gap.high
    return 0 < least < _MOST_BY_ERROR * abs(reverse.value)


def _other_judges(evidence: Evidence, columns: list[int]) -> Yardstick:
    given = pd.DataFrame({column: evidence.verdicts(column).groupby("row").score.mean() for column in columns})
    scores = given.mean(axis=1).reindex(range(len(evidence.items))).to_numpy(float)
    warning = "weaker than a check against people: the bias, or the errors, may be the other judges'"
    return Yardstick(OTHER_JUDGES, scores, 1.0 * ~np.isnan(scores), warning)


def _cut(evidence: Evidence) -> float:
    """The median length, or the next one down if no answer is longer than that."""
    lengths = evidence.lengths.answer
    return float(min(np.floor(lengths.median()), lengths.max() - 1))


def _worded(found: Check, evidence: Evidence, these: str, those: str) -> Check:
    if (gap := found.gap.value) is None:
        return found
    verb = "scores" if evidence.scale.graded else "picks" if evidence.pairs else "passes"
    way = ("lower", "higher")[gap > 0] if evidence.scale.graded else ("less often", "more often")[gap > 0]
    size = amount(gap, evidence.scale)
    return replace(found, words=f"At equal verdicts by {found.basis}, it {verb} {these} {size} {way} than {those}.")
