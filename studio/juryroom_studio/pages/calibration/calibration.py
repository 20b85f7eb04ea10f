"""Calibration: can the judges be trusted, and what are the scores once their errors are corrected?"""

import streamlit as st

from juryroom_studio.pages.calibration import aim, alternative, biases, corrected, gate, improve
from juryroom_studio.state import access, choices
from juryroom_studio.widgets import draw

VIEWS = {
    "gate": ("The gate", gate.show),
    "corrected": ("Corrected scores", corrected.show),
    "spot-checks": ("Spot-checks", gate.spot_checks),
    "biases": ("Bias checks", biases.show),
    "alternative": ("In place of a person", alternative.show),
    "improve": ("Improve a judge", improve.show),
}

if (chosen := choices.rated_set()) is None:
    st.title("Calibration")
    draw.next_step(
        "There is no judge to test yet. Launch a run, import ratings, or open the demo.", "Runs", "Questions"
    )
else:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title("Calibration", width=190)
        criterion = choices.pick_criterion(chosen, width=220)
    titles = {name: title for name, (title, _) in VIEWS.items() if name != "improve" or access.can_edit()}
    shown = choices.tab("calibration", titles)
    if shown in ("gate", "corrected", "spot-checks"):
        aim.show(chosen, criterion)
    with st.container(key=f"calibration_{shown}"):
        VIEWS[shown][1](chosen, criterion)
