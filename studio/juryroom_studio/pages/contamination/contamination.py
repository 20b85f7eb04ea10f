"""Contamination: has a model seen these questions, and what is left of its score if so?"""

from collections.abc import Callable
from functools import partial

import streamlit as st

from juryroom_studio.pages.contamination import overlap, private, probes, scores, templates
from juryroom_studio.state import access, choices
from juryroom_studio.widgets import draw, findings

VIEWS: dict[str, tuple[str, Callable[[str], None]]] = {
    "summary": ("Summary", partial(findings.threat_map, page="Contamination")),
    "overlap": ("Corpus overlap", overlap.show),
    "likelihood": ("Likelihood", probes.likelihood),
    "order": ("Answer order", probes.order),
    "wording": ("Wording", scores.wording),
    "scores": ("Unflagged", scores.unflagged),
    "window": ("Rolling window", scores.window),
    "private": ("Private split", private.show),
    "templates": ("Templates", templates.show),
}

st.title("Contamination")
if (chosen := choices.set_name()) is None:
    draw.next_step("There are no questions to check yet. Import some, or open the demo.", "Questions")
else:
    titles = {name: title for name, (title, _) in VIEWS.items() if access.offered("Contamination", name)}
    shown = choices.tab("contamination", titles)
    with st.container(key=f"contamination_{shown}"):
        VIEWS[shown][1](chosen)
