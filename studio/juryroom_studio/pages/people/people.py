"""People: who labels, which items each is given, and a round of practice before they begin."""

import streamlit as st

from juryroom.defaults import RATERS_PER_ITEM
from juryroom.errors import counted
from juryroom.features.labels import BATCH
from juryroom.features.people import Coverage
from juryroom.workspace import Workspace
from juryroom_studio.pages.people import practice, roster
from juryroom_studio.state import access, choices, reads
from juryroom_studio.widgets import annotator, draw, refusals

_DRAWN, _DISPUTED, _RULED = "Drawn at random", "Disputed, not yet ruled", "Ruled"


def share_out(set_name: str, criterion: str, names: list[str]) -> None:
    coverage = reads.cached(Workspace.coverage, set_name, criterion=criterion)
    left, right = st.columns([3, 2], gap="large")
    with left:
        st.subheader("Share out items")
        _assign(set_name, criterion, names, drawn=coverage.drawn)
    with right:
        st.subheader("Coverage")
        _coverage(coverage, criterion)


def _assign(set_name: str, criterion: str, names: list[str], *, drawn: bool) -> None:
    st.caption("Everyone gets an equal share, and each two people some items in common. Labels already given count.")
    team = roster.pick("Among", names)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kind = st.selectbox(
            "Items",
            [_DRAWN, _DISPUTED, _RULED],
            width=200,
            help="Only drawn items test the judges and correct the scores. Labels on others settle those items alone.",
        )
        per_item = st.number_input("Raters per item", 1, 20, RATERS_PER_ITEM, width=130)
        ready = drawn or kind != _DRAWN
        assign = st.button("Assign", type="primary" if ready else "secondary", disabled=not (team and ready))
        more = kind == _DRAWN and st.button(
            f"Draw {BATCH}",
            type="secondary" if ready or not team else "primary",
            help=f"Pick items at random until {BATCH} wait for a first label",
        )
    workspace, key = reads.workspace(), f"shared_{set_name}_{criterion}"
    with refusals.shown():
        if more:
            st.session_state[key] = str(workspace.draw(set_name, count=BATCH, criterion=criterion)), None
        elif assign:
            source = Workspace.rulings if kind == _RULED else Workspace.disagreements
            items = None if kind == _DRAWN else list(reads.cached(source, set_name, criterion=criterion)["item"])
            done = workspace.assign(team, set_name, criterion=criterion, per_item=per_item, items=items)
            st.session_state[key] = str(done), done.warning
        if more or assign:
            st.rerun()
    outcome, warning = st.session_state.pop(key, (None, None))
    if outcome:
        st.success(draw.escaped(outcome))
    if warning:
        st.warning(draw.escaped(warning))


def _coverage(coverage: Coverage, criterion: str) -> None:
    which = counted(len(coverage.items), "drawn or assigned item" if coverage.drawn else "item")
    st.caption(f"How many people have labelled each of the {which}. Review shows the finished ones.")
    groups = coverage.groups
    for column, (labels, items) in zip(st.columns(len(groups), gap="xsmall"), groups.items(), strict=True):
        people = f"{labels} {'person' if labels == '1' else 'people'}"
        with column, st.container(border=True, gap=None):
            st.html(draw.text(people, "jr-label") + draw.text(f"{len(items):,}", "jr-figure"))
            unlabelled = coverage.drawn and labels == "0"
            if st.button("Review", key=f"coverage_{labels}", type="tertiary", disabled=not items or unlabelled):
                choices.open_in_review(items, f"Labelled by {people}", criterion=criterion)
    if coverage.warning and (coverage.drawn or coverage.items.labels.any()):
        st.warning(draw.escaped(coverage.warning))


if (chosen := choices.rated_set()) is None:
    st.title("People")
    if access.can_edit():
        roster.show(None, None)
    draw.needs_ratings("There is nothing to label yet.")
else:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title("People", width=150)
        criterion = choices.pick_criterion(chosen, width=220)
        asking = st.container(width="content")
    views = {"work": "Annotators and their work", "round": "Calibration round"}
    shown = choices.tab("people", views) if access.can_edit() else "round"
    with st.container(key=f"people_{shown}"):
        if shown == "work":
            share_out(chosen, criterion, roster.show(chosen, criterion))
        else:
            with asking:
                name = annotator.ask(chosen)
            practice.show(chosen, criterion, name)
