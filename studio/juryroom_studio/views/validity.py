"""Validity: does the score mean what it claims?"""

import streamlit as st

from juryroom_studio import choices, draw, threats, trust
from juryroom_studio.validity import construct, goodhart, indicators, items, population

VIEWS = {
    "summary": ("Map of threats", lambda set_name, scope: threats.show(set_name)),
    "construct": ("Construct", construct.show),
    "indicators": ("Indicators", indicators.show),
    "goodhart": ("Goodhart gap", goodhart.show),
    "population": ("Population", population.show),
    "items": ("Item analysis", items.show),
}

if (chosen := choices.set_name()) is None:
    st.title("Validity")
    draw.next_step("There is no set to check yet. Import questions, or open the demo.", "Questions")
else:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title("Validity", width=150)
        scope = choices.scope(chosen, without=["tags"]) if choices.rated_set() else {}
    shown = choices.tab("validity", {name: title for name, (title, _) in VIEWS.items()})
    if scope:
        trust.strip(chosen, scope["criterion"], scope["raters"])
    with st.container(key=f"validity_{shown}"):
        VIEWS[shown][1](chosen, scope)
