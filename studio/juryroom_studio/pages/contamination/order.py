"""Whether an agent does better with the options in their original order."""

from functools import partial

import streamlit as st

from juryroom.charts.probing import dots_with_figures
from juryroom.defaults import OTHER_ORDERS
from juryroom.features.scores import p_text
from juryroom.workspace import Workspace
from juryroom_studio.pages.contamination import shared
from juryroom_studio.state import reads
from juryroom_studio.widgets import draw, findings

_KIND = "order"
_NOT_CHECKED = (
    "Not checked. An agent that has memorised multiple-choice questions does better with the options in "
    "their original order. Choose any agent to ask it in that order and in others."
)


def show(set_name: str) -> None:
    if not (check := shared.header(set_name, _KIND, _form, Workspace.order_checks, _NOT_CHECKED)):
        return
    findings.show(check.findings)
    left, right = st.columns([3, 2])
    with left:
        if check.accuracy.value.notna().any():
            alt = "Share right in the original order, in the others, and by the position of the right option"
            plot = dots_with_figures(check.accuracy, "Share right", "orders", (0, 1))
            draw.figure(plot, check.accuracy, "answer-order", alt=alt)
    with right:
        rotation, same_slot = ("No test" if p is None else p_text(p) for p in (check.rotation.p, check.same_slot.p))
        draw.tiles(
            ("Rotation test", rotation, "Moves the right option through every position."),
            ("Same-slot test", same_slot, "Holds it in place and reorders the wrong ones."),
        )
        st.caption(
            "Either test is evidence at p of 0.025 or less. A liking for one position fools neither, but can open a "
            "gap. Up to one question in twenty is a suspect by chance."
        )
    columns: shared.Columns = {
        "suspect": "Suspect",
        "original": "Right in original",
        "others": shared.number("Other orders", "The share right"),
        "missing": st.column_config.NumberColumn("Missing", help="Replies that failed or picked no one option"),
        "left_out": "Left out for",
    }
    shared.table(check.questions.sort_values(["suspect", "gap"], ascending=False), columns)


def _form(set_name: str) -> None:
    row, below = st.container(horizontal=True, vertical_alignment="bottom"), st.container()
    with row:
        agent = shared.model_box("Agent to check", _KIND)
        about = "At most. Every rotation is always asked; with four options, the same-slot test needs 7."
        orders = st.number_input("Other orders", 1, OTHER_ORDERS, OTHER_ORDERS, help=about, width=150)
        count = st.number_input("Questions", 1, value=None, placeholder="All", width=150)
        check = partial(reads.workspace().check_order, orders=orders, count=count)
        shared.launch(_KIND, check, agent, set_name, below)
