"""Agreement: how far the raters agree, and where each one errs. Only the view that is shown is worked out."""

import streamlit as st

from juryroom.features.agreement import LEVELS, WEIGHTS
from juryroom_studio.pages.agreement import rater_views
from juryroom_studio.state import choices
from juryroom_studio.widgets import draw

VIEWS = {
    "pairs": ("Rater by rater", rater_views.pairs),
    "confusion": ("Confusion matrix", rater_views.confusion),
    "people": ("Judges and people", rater_views.versus_people),
    "leniency": ("Leniency", rater_views.leniency),
    "left-out": ("Each left out", rater_views.left_out),
    "repeats": ("Repeats", rater_views.repeats),
}


def method(label: str, name: str, options: tuple[str, ...]) -> str | None:
    chosen = choices.one(label, name, [rater_views.BY_SCALE, *options])
    return None if chosen == rater_views.BY_SCALE else chosen


if (set_name := choices.rated_set()) is None:
    st.title("Agreement")
    draw.next_step(
        "Agreement needs verdicts from two raters. Launch a run, import ratings, or open the demo.", "Runs", "Questions"
    )
else:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title("Agreement", width=150)
        scope = choices.scope(set_name)
        with st.popover("Method"):
            level = method("Alpha's level of measurement", "level", LEVELS)
            weights = method("Kappa's weights", "weights", WEIGHTS)
    shown = choices.tab("figure", {name: title for name, (title, _) in VIEWS.items()})
    # A container of its own, so that one view's charts do not linger while the next is worked out.
    with st.container(key=f"agreement_{shown}"):
        VIEWS[shown][1](rater_views.Chosen(set_name, scope, level, weights))
