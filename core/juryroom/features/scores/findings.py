"""What an agent's formality figures mean, in a sentence."""

from typing import Any

import pandas as pd

from juryroom.errors import counted, listed
from juryroom.features.scores.comparisons import p_text
from juryroom.features.scores.scoring import NOT_FIRM
from juryroom.frames import records

SCORE_CHANGES = "score changes"
ANSWERS_CHANGE = "answers change"
TOO_FEW = "too few questions"
STEADY = "steady"
NO_VARIANTS = "no variants"

_Rows = list[dict[str, Any]]


def findings(
    agents: list[str], differences: pd.DataFrame, flips: pd.DataFrame, excess: pd.DataFrame, margin: float, span: float
) -> pd.DataFrame:
    """Only a test that holds up under Holm's correction makes a finding; a worst case or a flip alone never does."""
    tables, rows = [records(frame) for frame in (differences, flips, excess)], []
    for agent in agents:
        changes, shares, surplus = ([row for row in table if row["agent"] == agent] for table in tables)
        finding, sentence = _finding(agent, changes, shares, surplus, margin, span)
        flipped = max((row["value"] or 0 for row in shares), default=0)
        if (
            finding in (TOO_FEW, STEADY)
            and flipped
            and NOT_FIRM not in sentence
            and not any(row["n"] for row in surplus)
        ):
            sentence += f" Up to {_percent(flipped)} flip, but without repeats that cannot be told from chance."
        rows.append((agent, finding, sentence))
    return pd.DataFrame(rows, columns=["agent", "finding", "sentence"])


def _finding(agent: str, changes: _Rows, shares: _Rows, surplus: _Rows, margin: float, span: float) -> tuple[str, str]:
    sizes = [row["questions"] for row in changes if row["n"]]
    if not sizes:
        return NO_VARIANTS, f"{agent} has no question with a score in both the original and another wording."
    if changed := [_change(row) for row in changes if row["apart"]]:
        parts = "; and ".join(changed)
        return SCORE_CHANGES, f"Wording changes the score of {agent}. Against the original it scores {parts}."

    unbounded = [row["level"] for row in changes if not row["n"]]
    ends = [] if unbounded else [end for row in changes for end in _allowed(row, span)]
    steady = bool(ends) and max(map(abs, ends)) <= margin
    if flipping := [row for row in surplus if row["apart"] and row["value"] > 0]:
        most = max(flipping, key=lambda row: row["value"])
        share = {row["between"]: _percent(row["value"]) for row in shares if row["level"] == most["level"]}
        mean = f"Its mean score stays within {margin:g}" if steady else "Too few questions to tell if its mean moves"
        across = f"flip between the original and {most['level']} wording"
        # The two shares rest on the same questions only if all of them have repeats.
        if all(row["n"] == most["n"] for row in shares if row["level"] == most["level"]):
            flipped = f"{share['wordings']} {across}, and {share['repeats']} between identical repeats"
        else:
            flipped = f"of those with repeats, {_percent(most['value'])} more {across} than between repeats"
        return ANSWERS_CHANGE, (
            f"Wording changes which questions {agent} does well on: {flipped} "
            f"({counted(most['n'], 'question')}, Holm's {p_text(most['p_holm'])}). {mean}."
        )
    size = ("" if min(sizes) == max(sizes) else f"{min(sizes):,} to ") + counted(max(sizes), "question")
    reach = f"{min(ends):+z.3f} to {max(ends):+z.3f}" if ends else ""
    if steady:
        return STEADY, f"No level moves the score of {agent} by more than {margin:g}: {size} allow {reach}."
    limit = (
        f"allow a change of anything from {reach}" if ends else f"set no limit on the change for {listed(unbounded)}"
    )
    if any(row["warning"] == NOT_FIRM for row in changes):
        return TOO_FEW, f"It cannot be told whether wording changes the score of {agent}, as {NOT_FIRM}."
    doubt = f"Too few questions to tell whether wording changes the score of {agent}"
    return TOO_FEW, f"{doubt}: the data ({size}) {limit}."


def _allowed(row: dict[str, Any], span: float) -> list[float]:
    """The interval, stretched for a share of questions too small to have shown up that swing the whole scale."""
    unseen = span * (1 - 0.025 ** (1 / row["questions"]))
    ends = [end for end in (row["low"], row["high"]) if end is not None]
    return [*ends, max(row["value"] - unseen, -span), min(row["value"] + unseen, span)]


def _percent(share: float) -> str:
    return f"{100 * share:.2g}%" if share < 0.1 else f"{share:.0%}"


def _change(row: dict[str, Any]) -> str:
    interval = "" if row["low"] is None else f"95% interval {row['low']:+z.3f} to {row['high']:+z.3f}, "
    return (
        f"{abs(row['value']):.3f} {'higher' if row['value'] > 0 else 'lower'} on {row['level']} wording "
        f"({interval}{counted(row['questions'], 'question')}, Holm's {p_text(row['p_holm'])})"
    )
