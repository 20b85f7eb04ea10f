"""Validity: does the score mean what it claims?"""

from collections.abc import Callable

import streamlit as st

from juryroom_studio.pages.validity import construct, goodhart, indicators, items, population
from juryroom_studio.state import choices
from juryroom_studio.widgets import draw, findings, trust

VIEWS: dict[str, tuple[str, Callable[[str, choices.Scope], None]]] = {
    "construct": ("Construct", construct.show),
    "indicators": ("Indicators", indicators.show),
    "goodhart": ("Goodhart gap", goodhart.show),
    "population": ("Population", population.show),
    "items": ("Item analysis", items.show),
}
_NO_RATINGS = choices.Scope(criterion="", run=None, raters=None)

if (chosen := choices.set_name()) is None:
    st.title("Validity")
    draw.next_step("There is no set to check yet. Import questions, or open the demo.", "Questions")
else:
    top = st.container(horizontal=True, vertical_alignment="bottom")
    shown = choices.tab("validity", {"summary": "Map of threats"} | {name: view[0] for name, view in VIEWS.items()})
    with top:
        st.title("Validity", width=150)
        without = ["tags", "agents", "formality"] if shown == "summary" else ["tags"]
        scope = choices.scope(chosen, without) if choices.rated_set() else None
    if scope:
        trust.strip(chosen, scope["criterion"], scope["raters"])
    with st.container(key=f"validity_{shown}"):
        if shown == "summary":
            findings.threat_map(chosen, scope)
        else:
            VIEWS[shown][1](chosen, scope or _NO_RATINGS)
