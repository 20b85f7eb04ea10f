"""Causes: why the ruled items needed a ruling."""

import streamlit as st

from juryroom.charts.causes import cause_bars
from juryroom.errors import counted
from juryroom.features.review import NO_CAUSE
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import draw


def show(set_name: str, criterion: str) -> None:
    causes = reads.workspace().causes(set_name, criterion=criterion)
    if not (total := int(causes.n[0])):
        st.info("No item has a ruling yet. In Triage, press C before a verdict to say why the raters differed.")
        return
    st.caption(
        f"The causes given with {counted(total, 'ruling')}. People choose what to rule on, so these are counts of "
        "their work and not rates for the set. Click a bar to open its items."
    )
    if clicked := draw.figure(cause_bars(causes), causes, "causes", alt="Rulings by cause", clickable=True):
        rulings, cause = reads.workspace().rulings(set_name, criterion=criterion, imported=False), clicked[0]
        items = rulings["item"][rulings.cause == ("" if cause == NO_CAUSE else cause)]
        choices.open_in_review(items, f"Rulings: {cause}", criterion=criterion)
