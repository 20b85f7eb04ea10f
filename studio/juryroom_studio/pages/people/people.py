"""People: who labels, which items each is given, and a round of practice before they begin."""

import streamlit as st

from juryroom_studio.pages.people import assigning, practice, roster
from juryroom_studio.state import access, choices
from juryroom_studio.widgets import annotator, draw

if (chosen := choices.rated_set()) is None:
    st.title("People")
    if access.can_edit():
        roster.show(None, None)
    draw.next_step(
        "There is nothing to label yet. Launch a run, import ratings, or open the demo.", "Runs", "Questions"
    )
else:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title("People", width=150)
        criterion = choices.pick_criterion(chosen, width=220)
        asking = st.container(width="content")
    views = {"work": "Annotators and their work", "round": "Calibration round"}
    shown = choices.tab("people", views) if access.can_edit() else "round"
    with st.container(key=f"people_{shown}"):
        if shown == "work":
            assigning.show(chosen, criterion, roster.show(chosen, criterion))
        else:
            with asking:
                name = annotator.ask(chosen)
            practice.show(chosen, criterion, name)
