"""Results: the agents' scores, and which differences hold."""

import streamlit as st

from juryroom_studio.pages.results import board, by_rater, duel, panel, profiles
from juryroom_studio.state import choices
from juryroom_studio.widgets import draw, trust

VIEWS = {
    "leaderboard": ("Leaderboard", board.show),
    "profiles": ("Radar", profiles.show),
    "compare": ("Compare two", duel.show),
    "raters": ("Ranking by rater", by_rater.show),
}

if (chosen := choices.rated_set()) is None:
    st.title("Results")
    draw.next_step("Results need rated answers. Launch a run, import ratings, or open the demo.", "Runs", "Questions")
else:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title("Results", width=150)
        scope = choices.scope(chosen)
    view = choices.tab("results", {name: title for name, (title, _) in VIEWS.items()})
    if view == "profiles":
        trust.strip(chosen, None, scope["raters"])
    else:
        panel.show(chosen, scope)
    VIEWS[view][1](chosen, scope)
