"""Whether an agent does better with the options in their original order."""

import streamlit as st

from juryroom.charts.probing import order_accuracy
from juryroom.defaults import OTHER_ORDERS
from juryroom.features.contamination import OrderCheck
from juryroom.features.contamination.order_figures import KIND
from juryroom.features.scores import p_text
from juryroom.stats.ordering import OrderTest
from juryroom.workspace import Workspace
from juryroom_studio.pages.contamination import asking, progress
from juryroom_studio.state import access, reads
from juryroom_studio.widgets import draw, findings

_NOT_CHECKED = (
    "Not checked. An agent that has memorised multiple-choice questions does better with the options in "
    "their original order. Choose any agent to ask it in that order and in others."
)


def show(set_name: str) -> None:
    if not (busy := progress.show(set_name, KIND)) and access.can_edit():
        _form(set_name)
    if not (found := {check.agent: check for check in reads.cached(Workspace.order_checks, set_name)}):
        if not busy:
            st.info(_NOT_CHECKED)
        return
    check: OrderCheck = asking.chosen("Result for", KIND, found, set_name, busy=busy)
    findings.show([check.finding])
    left, right = st.columns([3, 2])
    with left:
        if check.accuracy.value.notna().any():
            alt = "Share right in the original order, in the others, and by the position of the right option"
            draw.figure(order_accuracy(check.accuracy), check.accuracy, "answer-order", alt=alt)
    with right:
        draw.tiles(
            ("Rotation test", _p(check.rotation), "Moves the right option through every position."),
            ("Same-slot test", _p(check.same_slot), "Holds it in place and reorders the wrong ones."),
        )
        st.caption(
            "Either test is evidence at p of 0.025 or less. A liking for one position fools neither, but can open a "
            "gap. Up to one question in twenty is a suspect by chance."
        )
    columns = {
        "suspect": "Suspect",
        "original": "Right in original",
        "others": asking.number("Other orders", "The share right"),
        "missing": st.column_config.NumberColumn("Missing", help="Replies that failed or picked no one option"),
        "left_out": "Left out for",
    }
    asking.table(check.questions.sort_values(["suspect", "gap"], ascending=False), columns)


def _p(test: OrderTest) -> str:
    return "No test" if test.p is None else p_text(test.p)


def _form(set_name: str) -> None:
    row, below = st.container(horizontal=True, vertical_alignment="bottom"), st.container()
    with row:
        agent = asking.model("Agent to check", KIND)
        about = "At most. Every rotation is always asked; with four options, the same-slot test needs 7."
        orders = st.number_input("Other orders", 1, OTHER_ORDERS, OTHER_ORDERS, help=about, width=150)
        count = st.number_input("Questions", 1, value=None, placeholder="All", width=150)
        asking.launch(KIND, reads.workspace().check_order, agent, set_name, below, orders=orders, count=count)
