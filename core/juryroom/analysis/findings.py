"""What an agent's formality figures mean, in a sentence."""

from typing import Any

import pandas as pd

from juryroom.analysis.comparisons import p_text
from juryroom.errors import counted, listed

SCORE_CHANGES = "score changes"
ANSWERS_CHANGE = "answers change"
TOO_FEW = "too few questions"
STEADY = "steady"
NO_VARIANTS = "no variants"

OTHER_RATERS = "scored partly by other raters than the originals were"


def findings(
    agents: list[str], differences: pd.DataFrame, flips: pd.DataFrame, excess: pd.DataFrame, margin: float
) -> pd.DataFrame:
    """Only a test that holds up under Holm's correction makes a finding; a worst case or a flip alone never does."""
    rows = []
    for agent in agents:
        changes, shares, surplus = (frame[frame.agent == agent] for frame in (differences, flips, excess))
        finding, sentence = _finding(agent, changes, shares, surplus, margin)
        flipped = shares.value[shares.between == "wordings"].dropna()
        if finding in (TOO_FEW, STEADY) and surplus.value.isna().all() and flipped.max() > 0:
            sentence += f" Up to {_percent(flipped.max())} flip, but without repeats that cannot be told from chance."
        if len(unlike := changes.level[changes.warning.str.contains(OTHER_RATERS, na=False)]):
            sentence += (
                f" Caution: the {listed(unlike)} answers were {OTHER_RATERS}, which can cause or hide a change. "
                "Choose raters who rated every level."
            )
        rows.append((agent, finding, sentence))
    return pd.DataFrame(rows, columns=["agent", "finding", "sentence"])


def _finding(
    agent: str, differences: pd.DataFrame, flips: pd.DataFrame, excess: pd.DataFrame, margin: float
) -> tuple[str, str]:
    compared = differences.dropna(subset="value")
    if compared.empty:
        return NO_VARIANTS, f"{agent} has no question with a score in both the original and another wording."
    if len(changed := compared[compared.apart]):
        parts = "; and ".join(_change(row) for row in changed.itertuples())
        return SCORE_CHANGES, f"Wording changes the score of {agent}. Against the original it scores {parts}."

    bounded = compared.low.notna().all() and len(compared) == len(differences)
    steady = bounded and compared.low.min() >= -margin and compared.high.max() <= margin
    if len(flipping := excess[excess.apart & (excess.value.fillna(0) > 0)]):
        row = flipping.loc[flipping.value.idxmax()]
        shares = flips[flips.level == row.level].set_index("between").value
        mean = f"Its mean score stays within {margin:g}" if steady else "Too few questions to tell if its mean moves"
        return ANSWERS_CHANGE, (
            f"Wording changes which questions {agent} does well on: {_percent(shares['wordings'])} flip between the "
            f"original and {row.level} wording, and {_percent(shares['repeats'])} between identical repeats "
            f"({counted(row.n, 'question')}, Holm's {p_text(row.p_holm)}). {mean}."
        )
    fewest, most = compared.questions.min(), compared.questions.max()
    size = ("" if fewest == most else f"{fewest:,} to ") + counted(most, "question")
    span = f"{compared.low.min():+z.3f} to {compared.high.max():+z.3f}" if bounded else ""
    if steady:
        return STEADY, f"No level moves the score of {agent} by more than {margin:g}: {size} allow {span}."
    unbounded = listed(differences.level[differences.low.isna()])
    limit = f"allow a change of anything from {span}" if bounded else f"set no limit on the change for {unbounded}"
    return (
        TOO_FEW,
        f"Too few questions to tell whether wording changes the score of {agent}: the data ({size}) {limit}.",
    )


def _percent(share: float) -> str:
    return f"{100 * share:.2g}%" if share < 0.1 else f"{share:.0%}"


def _change(row: Any) -> str:
    interval = "" if pd.isna(row.low) else f"95% interval {row.low:+z.3f} to {row.high:+z.3f}, "
    return (
        f"{abs(row.value):.3f} {'higher' if row.value > 0 else 'lower'} on {row.level} wording "
        f"({interval}{counted(row.questions, 'question')}, Holm's {p_text(row.p_holm)})"
    )
