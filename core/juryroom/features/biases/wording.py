"""Whether a judge's verdict on the same answer changes with the wording of the question. It reads stored probes."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from juryroom.domain.estimate import Estimate
from juryroom.domain.records import ORIGINAL, digest
from juryroom.errors import counted, listed
from juryroom.features.biases.evidence import Check, Evidence, amount, direction, not_checked, warned
from juryroom.stats import Comparison, mean_score
from juryroom.stats.adjusted import FEWEST_QUESTIONS as FEWEST_QUESTIONS
from juryroom.stats.clustered import compare_means

PROBES = "probes"
NOT_ASKED = "it has not been asked under other wordings"

_AGAIN = "original, asked again"
_ASK = "Run the wording check, which makes new calls."


def obstacle(evidence: Evidence, column: int) -> Check | None:
    """Why this judge cannot be probed, if it cannot."""
    judge = evidence.judges[column]
    if judge["kind"] == "rule":
        return not_checked("a rule does not read the question")
    if judge["spec"] is None:
        return not_checked("an imported judge cannot be asked again", "Run it here to check it.")
    if (count := _reworded(evidence, column).question_id.nunique()) < FEWEST_QUESTIONS:
        reason = f"{count} of its questions have accepted variants, and {FEWEST_QUESTIONS} are needed"
        return not_checked(reason if count else "its questions have no accepted variants", "Add some under Variants.")
    return None


def items_to_probe(evidence: Evidence, column: int, count: int, seed: int) -> pd.DataFrame:
    """One item from each of `count` questions. A larger count keeps the items of a smaller one."""
    items = _reworded(evidence, column)
    shuffled = items.assign(
        turn=[digest(seed, key) for key in items.question_id], place=[digest(seed, item) for item in items["item"]]
    )
    # An answer that has probes stays its question's choice, so that a later run's answers cost nothing more.
    shuffled = shuffled.assign(fresh=~items.index.isin(evidence.on_table(evidence.probes, column).row))
    return shuffled.sort_values(["turn", "fresh", "place"]).drop_duplicates("question_id")[:count]


def wording(evidence: Evidence, column: int) -> Check:
    """The gap is that of the formality level with the clearest change, with p corrected for picking that level."""
    if found := obstacle(evidence, column):
        return found
    probes = evidence.on_table(evidence.probes, column)
    asked = map(evidence.questions.__getitem__, evidence.items.question_id.iloc[probes.row].unique())
    levels = {question.variant_id(level): level for question in asked for level in question.wordings}
    # A probe under a wording that has since been edited has no level.
    probes = probes.assign(level=probes.variant_id.map(levels)).dropna(subset="level")
    if probes.empty:
        return not_checked(NOT_ASKED, _ASK)
    table = probes.pivot(index=["row", "order"], columns="level", values="score")
    table = table.reindex(columns=list(dict.fromkeys([ORIGINAL, *levels.values()])))
    again, items = table.pop(ORIGINAL), evidence.items.iloc[table.index.get_level_values("row")]
    stored = evidence.verdicts(column).set_index(["row", "order"]).score.reindex(table.index)
    keys, reworded = list(items.question_id), {str(level): scores for level, scores in table.items()}

    def flips(before: pd.Series, after: pd.Series) -> Estimate:
        flipped = (after - before).abs().gt(0).where(before.notna() & after.notna())
        return mean_score(flipped, rate=True, questions=keys, clusters=items.unit.to_numpy())

    changes = {level: _change(scores, again, items) for level, scores in reworded.items()}
    flipped = {level: flips(again, scores) for level, scores in reworded.items()} | {_AGAIN: flips(stored, again)}
    lost = int(probes.score.isna().sum())
    missing = f"{lost:,} of {counted(len(probes), 'call')} gave no verdict" if lost else None
    tested = {level: gap for level, gap in changes.items() if gap.p is not None}
    if not tested:
        reason = f"no level has verdicts under both wordings on {FEWEST_QUESTIONS} questions"
        return not_checked(f"{reason}; {missing}" if missing else reason, _ASK)

    level = min(tested, key=lambda name: (tested[name].p, -abs(tested[name].value or 0)))
    gap = replace(tested[level], p=min(1.0, len(tested) * (tested[level].p or 0)))
    untested = listed(name for name in changes if name not in tested)
    gap = warned(gap, missing, untested and f"too few verdicts to check the level {untested}")
    moved = table.sub(again, axis=0).abs().gt(0).any(axis=1).to_numpy()
    words = _words(evidence, level, gap.value or 0, flipped)
    return Check(gap, words, PROBES, changes, flipped, tuple(items["item"][moved].unique()))


def _change(reworded: pd.Series, original: pd.Series, items: pd.DataFrame) -> Comparison:
    questions, units = pd.factorize(items.question_id)[0], items.unit.to_numpy()
    found = compare_means(reworded.to_numpy(float), original.to_numpy(float), questions, units)
    if found.questions >= FEWEST_QUESTIONS:
        return found
    reason = f"it has verdicts on {found.questions} of the {FEWEST_QUESTIONS} questions needed"
    return Comparison(None, None, None, found.n, reason, found.questions)


def _reworded(evidence: Evidence, column: int) -> pd.DataFrame:
    keys = [key for key, question in evidence.questions.items() if question.variants]
    return evidence.items[evidence.sample.table.asked[:, column] & evidence.items.question_id.isin(keys)]


def _words(evidence: Evidence, level: str, gap: float, flipped: Mapping[str, Estimate]) -> str:
    scale, picks = evidence.scale, "picks answer A" if evidence.pairs else "passes the same answers"
    verb, same = ("scores the same answers", "on average the same as") if scale.graded else (picks, "as often as")
    size = f"{amount(gap, scale)} {direction(gap, scale)} than" if gap else same
    floor = flipped[_AGAIN].value
    beside = "" if floor is None else f", against {floor:.1%} on merely asking again"
    return (
        f"Under the {level} wording it {verb} {size} under the original. "
        f"That wording changes {flipped[level].value:.1%} of its verdicts{beside}."
    )
