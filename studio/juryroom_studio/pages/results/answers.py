"""Two answers to one question, side by side."""

import pandas as pd

from juryroom_studio.state import choices
from juryroom_studio.widgets import blind, draw


def paged(rows: pd.DataFrame, set_name: str, criterion: str, key: str) -> pd.DataFrame:
    """A page of the rows none of whose `items` waits for a blind label, recorded as seen.

    A checklist's score gives away the verdicts on all its points, so every one of them counts.
    """
    waiting = blind.items(set_name, criterion)
    hidden = pd.Series([not waiting.isdisjoint(items) for items in rows["items"]], rows.index, dtype=bool)
    blind.say_left_out(int(hidden.sum()), "pair")
    shown = draw.paged(rows[~hidden], key)
    blind.record((item for items in shown["items"] for item in items), set_name, criterion)
    return shown


def review(rows: pd.DataFrame, title: str, criterion: str) -> None:
    choices.open_in_review((item for items in rows["items"] for item in items), title, criterion=criterion)


def points(differing: list[str]) -> str:
    """Those of a checklist on which the two answers differ."""
    return "".join(draw.text(f"They differ on: {point}", "jr-label jr-line", title=point) for point in differing)
