"""How a judge's new version differs from the old on people's labels."""

from collections.abc import Mapping, Sequence

import pandas as pd
import streamlit as st

from juryroom.domain.estimate import Estimate
from juryroom.errors import counted
from juryroom_studio.state import choices
from juryroom_studio.widgets import draw


def kappas(before: Estimate, after: Estimate, gain: Estimate, noun: str) -> None:
    """`noun` is what each figure's n counts."""
    draw.tiles(
        _tile("Kappa with people, before", before, noun),
        _tile("After", after, noun),
        _tile("Change, on the same items", gain, noun, "+"),
    )


def _tile(title: str, figure: Estimate, noun: str, sign: str = "") -> tuple[str, str, str]:
    if figure.value is None:
        return title, "undefined", figure.reason or ""
    interval = figure.reason if figure.low is None else f"95%: {figure.low:{sign}z.2f} to {figure.high:{sign}z.2f}"
    return title, f"{figure.value:{sign}z.2f}", f"{interval} · {counted(figure.n, noun)}"


def items(change: str, moved: Sequence[Mapping[str, str]], title: str, criterion: str, noun: str) -> None:
    """`change` is fixed or broken, and `title` names the list in Review."""
    way = "nearer to" if change == "fixed" else "further from"
    with st.container(horizontal=True, vertical_alignment="center"):
        if moved and st.button(f"Open {counted(len(moved), 'item')} in Review"):
            choices.open_in_review([item["item"] for item in moved], title, criterion=criterion)
        st.caption(f"{f'{noun.capitalize()}s' if moved else f'There is no {noun}'} whose verdict moved {way} people's.")
    if moved:
        rows = pd.DataFrame(moved, columns=["people", "before", "after", "question", "answer", "reason"])
        widths = {name: st.column_config.Column(width=260) for name in ("Question", "Answer", "Reason")}
        st.dataframe(rows.rename(columns=str.title), hide_index=True, column_config=widths)
