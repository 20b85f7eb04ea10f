"""pass@k and pass^k: the chance that any, or each, of k tries at a question passes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from juryroom.domain.scales import PASS_FAIL, Scale
from juryroom.errors import counted
from juryroom.features.scores.metrics import Tries
from juryroom.features.scores.sheet import CORRECTED, JUDGES, Sheet
from juryroom.features.scores.votes import JUDGED
from juryroom.stats.arrays import Floats, Ints
from juryroom.stats.tries import all_pass

_SHARE = Scale("numeric", ("0", "1"))


def by_wording(sheet: Sheet, tries: Tries) -> Sheet:
    """A row for each agent and wording, scored over its repeats, so that the mean of these scores is the metric.

    Repeats that a wording lacks are missing. Labels correct only a mean of verdicts, so they correct nothing here.
    """
    rows = sheet.rows[sheet.rows.low.notna()]
    group = np.asarray(rows.groupby(["agent", "cell"], sort=False).ngroup(), dtype=np.int64)
    sizes = np.bincount(group)

    def chance(scores: pd.Series, unasked: float | None = None) -> Floats:
        passes = scores.to_numpy(dtype=float)
        if sheet.scale.graded:
            passes = np.where(np.isnan(passes), np.nan, passes >= sheet.scale.bounds[1] - 1e-9)
        return _chance(passes, group, sizes, tries, unasked)

    def ends(low: pd.Series, high: pd.Series) -> tuple[Floats, Floats]:
        return chance(low, 0), chance(high, 1)

    low, high = ends(rows.low, rows.high)
    judged = chance(rows.judged), *ends(rows.judged_low.fillna(rows.low), rows.judged_high.fillna(rows.high))
    cells = rows.iloc[np.unique(group, return_index=True)[1]].assign(
        score=chance(rows.score),
        low=low,
        high=high,
        people=np.where(low < high, np.nan, chance(rows.people.fillna(rows.score))),
        repeats=sizes,
        **dict(zip(JUDGED, judged, strict=True)),
    )
    agents = {name: replace(one, basis=JUDGES) if one.basis == CORRECTED else one for name, one in sheet.agents.items()}
    # With more repeats than tries, a wording's score is a share of the ways to choose them.
    scale = _SHARE if (sizes > tries.count).any() else PASS_FAIL
    return replace(sheet, rows=cells, agents=agents, points=None, own_scale=scale)


def why_none(cells: pd.DataFrame, tries: Tries) -> str | None:
    """Why these rows of `by_wording` give no figure, if so."""
    if cells.empty or cells.score.notna().any():
        return None
    if cells.repeats.max() < tries.count:
        return f"it takes {tries.count} repeats, and no question has more than {cells.repeats.max()}"
    return f"no question has verdicts on {counted(tries.count, 'repeat')}"


def cautions(sheet: Sheet, cells: pd.DataFrame, tries: Tries) -> list[str]:
    """On these rows of `by_wording`. `sheet` is the one that they were made from."""
    short = cells.question[cells.repeats < tries.count].nunique()
    said = {
        f"{counted(short, 'question')} with fewer than {tries.count} repeats taken as missing": short,
        f"only the highest score, {sheet.scale.bounds[1]:g}, counts as a pass": sheet.scale.graded,
    }
    return [words for words, holds in said.items() if holds]


def _chance(passes: Floats, group: Ints, sizes: Ints, tries: Tries, unasked: float | None) -> Floats:
    """For each group. The repeats that it lacks count as `unasked`, if that is given."""
    if unasked is not None:
        lacking = np.repeat(np.arange(len(sizes)), (tries.count - sizes).clip(0))
        passes, group = np.append(passes, np.full(len(lacking), unasked)), np.append(group, lacking)
    if tries.every:
        return all_pass(passes, group, tries.count).round(12)
    return (1 - all_pass(1 - passes, group, tries.count)).round(12)
