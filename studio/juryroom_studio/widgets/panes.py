"""Two panes that fill the window below them, and scroll by keyboard. Every page that shows an item uses them."""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import streamlit as st

from juryroom.features.review import style_sheet

KEYS = {
    "↑ ↓, PageUp, PageDown, Space": "Scroll the conversation; with Shift, the right pane",
    "J, K": "The next step; the one before",
    "O, E": "Open or fold this step; all of them",
    "G": "Go to the next step that a reason cites; with Shift, the one before",
    "V": "The raw text, or the rendered",
}


class Panes(NamedTuple):
    """`left` and `right` are HTML from core's view or from `draw`: the browser shows them unchecked.

    For as long as `item` stays the same, each pane keeps its place and its open folds.
    """

    item: str = ""
    left: str = ""
    right: str = ""


def show(panes: Panes, *, top: str = "", turn: str = "", look: str = "") -> None:
    """`top` goes above both panes, and `look` names further classes. `turn` tells Review's keys what is on screen.

    It is a component because `st.html` removes MathML, and would lose the panes' place at each redraw.
    """
    script, styles = _assets()
    component = st.components.v2.component("panes", js=script, css=styles, isolate_styles=False)
    component(key="panes", data={"panes": panes._asdict(), "top": top, "turn": turn, "look": look})


@cache
def _assets() -> tuple[str, str]:
    script, styles = ((files(__package__) / f"panes.{kind}").read_text(encoding="utf-8") for kind in ("js", "css"))
    return script, style_sheet() + styles
