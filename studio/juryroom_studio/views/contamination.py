"""Contamination: has a model seen these questions, and what is left of its score if so?"""

import streamlit as st

from juryroom_studio import choices, draw
from juryroom_studio.contamination import likelihood, order, overlap, private, scores, templates, wording

VIEWS = {
    "overlap": ("Corpus overlap", overlap.show),
    "likelihood": ("Likelihood", likelihood.show),
    "order": ("Answer order", order.show),
    "wording": ("Wording", wording.show),
    "scores": ("Safer scores", scores.show),
    "private": ("Private split", private.show),
    "templates": ("Templates", templates.show),
}

st.title("Contamination")
if (chosen := choices.set_name()) is None:
    draw.next_step("There are no questions to check yet. Import some, or open the demo.", "Questions")
else:
    shown = choices.tab("contamination", {name: title for name, (title, _) in VIEWS.items()})
    with st.container(key=f"contamination_{shown}"):
        VIEWS[shown][1](chosen)
