"""Results: the agents' scores, and which differences hold."""

import pandas as pd
import streamlit as st

from juryroom import JuryroomError
from juryroom.errors import counted, dollars, listed
from juryroom.features.ratings import FEW_RATERS
from juryroom.workspace import Workspace
from juryroom_studio.pages.results import board, by_rater, cost, duel, history, profiles
from juryroom_studio.state import access, choices, reads
from juryroom_studio.widgets import draw, trust

VIEWS = {
    "leaderboard": ("Leaderboard", board.show),
    "profiles": ("Radar", profiles.show),
    "compare": ("Compare two", duel.show),
    "history": ("History", history.show),
    "cost": ("Cost", cost.show),
    "raters": ("Ranking by rater", by_rater.show),
}
_IMPORTED = (
    "These judges' verdicts came in a file, so they cannot be run here. "
    "Import their verdicts on the other answers, or run one judge on all the agents."
)


def show_panel(set_name: str, scope: choices.Scope) -> None:
    """The judges behind the score: who they are, a way to change them, and the run that fills their gaps."""
    criterion = scope["criterion"]
    if scope["raters"] is not None or scope["run"] is not None:
        trust.strip(set_name, criterion, scope["raters"])
        return
    judges = reads.cached(Workspace.panel, set_name, criterion=criterion)
    if judges.empty:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.popover(f"Panel: {counted(int(judges.votes.sum()), 'judge')}", icon=":material/groups:"):
            _choice(set_name, criterion, judges)
        trust.strip(set_name, criterion, list(judges.judge[judges.votes]))
    if len(behind := judges[judges.to_rate > 0]):
        _gaps(set_name, criterion, behind)


def _choice(set_name: str, criterion: str, judges: pd.DataFrame) -> None:
    voting, workspace = list(judges.judge[judges.votes]), reads.workspace()
    if access.can_edit():
        key = f"panel_{set_name}_{criterion}_{voting}"
        st.multiselect(
            "The judges behind the score",
            list(judges.judge[judges.choosable]),
            voting,
            key=key,
            on_change=lambda: workspace.set_panel(st.session_state[key] or None, set_name, criterion=criterion),
            help="The choice holds on every page, in the report and in commands.",
            width=420,
        )
    else:
        st.html(draw.text(f"Behind the score: {listed(voting) or 'no judge'}."))
    without = judges[~judges.votes]
    if len(without) > FEW_RATERS:
        draw.notes(f"No vote where {why}: {listed(own)}." for why, own in without.groupby("why").judge)
    else:
        draw.notes(f"{judge} has no vote: {why}." for judge, why in zip(without.judge, without.why, strict=True))
    if access.can_edit() and judges.chosen.any():
        st.button("Back to the usual panel", on_click=lambda: workspace.set_panel(None, set_name, criterion=criterion))


def _gaps(set_name: str, criterion: str, behind: pd.DataFrame) -> None:
    counts = (f"{count:,} by {judge}" for count, judge in zip(behind.to_rate, behind.judge, strict=True))
    gaps = f"Left to rate: {listed(counts)}."
    with st.container(horizontal=True, vertical_alignment="center"):
        # Without a run every judge was imported, and there is nothing to forecast.
        if not access.can_edit() or not reads.workspace().runs(set_name):
            st.html(draw.text(f"{gaps} {_IMPORTED}" if access.can_edit() else gaps, "jr-label"))
            return
        try:
            forecast = reads.cached(Workspace.forecast_the_rest, set_name, criterion=criterion)
        except JuryroomError as refusal:
            st.html(draw.text(f"{gaps} {refusal}", "jr-label"))
            return
        if st.button("Rate the rest", type="primary", help="The judges rate stored answers. No agent is called."):
            reads.workspace().rate_the_rest(set_name, criterion=criterion, wait=False)
            st.switch_page(choices.page("Runs"))
        cost = f", about {dollars(forecast.cost)}" if forecast.cost else ""
        unpriced = f" The price of {listed(forecast.unpriced)} is not known." if forecast.unpriced else ""
        words = [f"{gaps} That takes {counted(forecast.calls, 'call')}{cost}.{unpriced}", *forecast.notes]
        st.html(draw.text(" ".join(words), "jr-label"))


if (chosen := choices.rated_set()) is None:
    st.title("Results")
    draw.needs_ratings("Results need rated answers.")
else:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title("Results", width=150)
        scope = choices.scope(chosen)
    view = choices.tab("results", {name: title for name, (title, _) in VIEWS.items()})
    if view == "profiles":
        trust.strip(chosen, None, scope["raters"])
    else:
        show_panel(chosen, scope)
    VIEWS[view][1](chosen, scope)
