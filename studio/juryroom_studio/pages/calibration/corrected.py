"""Scores and differences three ways: by the judges alone, by people alone, and corrected."""

import pandas as pd
import streamlit as st

from juryroom.charts.calibration import three_ways_plot
from juryroom.errors import counted
from juryroom.features.scores import CORRECTED, JUDGES, PEOPLE
from juryroom.workspace import Workspace
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import draw, score_parts, trust

_SCORES = "Each agent's score"
_METHOD = (
    "Judges alone uses every item, but is as wrong as the judges are. People alone uses only the labels. Corrected "
    "predicts each label from all the judges, and moves by the errors that the labels reveal. It is the headline score."
)
_SAVED = (
    " Saved is how many more plain random labels would be needed for the same precision. Below 0, the judges were of "
    "no help."
)


def show(set_name: str, criterion: str) -> None:
    agents = reads.cached(Workspace.filters, set_name)["agents"]
    top = st.container(horizontal=True, vertical_alignment="bottom")
    with top:
        shown = choices.one(
            "Show",
            "against",
            [_SCORES, *agents] if len(agents) > 1 else [_SCORES],
            lambda name: name if name == _SCORES else f"{name} minus each other agent",
            width=340,
            label_visibility="collapsed",
        )
        filters = choices.filters(set_name, without=["agents"])
    scope: choices.Scope = {"criterion": criterion, "run": None, "raters": None, **filters}
    if shown == _SCORES:
        found, name, title = reads.cached(Workspace.corrected_scores, set_name, **scope), "agent", "Score"
    else:
        found, name = reads.cached(Workspace.corrected_comparisons, set_name, **scope, against=shown), "b"
        title = f"{shown} minus each other agent"
    if found.empty:
        st.info(score_parts.NOTHING)
        return
    with top:
        score_parts.finding(_headline(found, name))
    trust.strip(set_name, criterion, None)
    plot = three_ways_plot(found, title, name, score_parts.ends(found) if shown == _SCORES else None)
    score_parts.agents_chart(plot, found, "corrected", f"{title}, three ways", set_name, scope)
    st.caption(_METHOD + (_SAVED if found.saved.notna().any() else ""))
    draw.notes(score_parts.cautions(found[found.way == CORRECTED], name))


def _headline(found: pd.DataFrame, name: str) -> str:
    corrected, judges, people = (found[found.way == way].reset_index(drop=True) for way in (CORRECTED, JUDGES, PEOPLE))
    if corrected.value.isna().all():
        whose = f" for {corrected[name][0]}" * (corrected.reason.nunique() > 1 or corrected.reason[0][0].isdigit())
        return f"Nothing is corrected yet{whose}: {corrected.reason[0]}."
    if corrected.saved.isna().all() and corrected.value.equals(people.value):
        return "People labelled every item, so the corrected figures are theirs."
    compared = int((corrected.low.notna() & judges.value.notna()).sum())
    rest = f" For {len(corrected) - compared:,} more, see the notes below." if compared < len(corrected) else ""
    outside = int(((judges.value < corrected.low) | (judges.value > corrected.high)).sum())
    cases = counted(compared, "case")
    return f"The judges' figure lies outside the corrected interval in {outside:,} of {cases}.{rest}"
