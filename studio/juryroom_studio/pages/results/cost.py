"""What each agent's answers take, and its score against that."""

import pandas as pd
import streamlit as st

from juryroom.charts.costs import cost_plot
from juryroom.errors import listed
from juryroom.features.scores import MEASURES, source
from juryroom.workspace import Workspace
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import draw, score_parts

_NOTHING = "No cost, tokens, time or steps were recorded. A run records them, and an import keeps those of its file."
_COUNTED = "Failed attempts are included, and the judges' calls are not. Only the agent's own steps count."


def show(set_name: str, scope: choices.Scope) -> None:
    found = reads.cached(Workspace.costs, set_name, **scope)
    if found.known:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            measure = choices.one("Per answer", "measure", found.known, MEASURES.__getitem__, width=200)
            metric, title = score_parts.metric(set_name, scope)
        scores, costs = reads.cached(Workspace.scores, set_name, **scope, metric=metric), found.of(measure)
        _chart(set_name, scope, scores, costs, title, MEASURES[measure])
        st.dataframe(pd.DataFrame(found.agents_in_words()), hide_index=True)
        st.caption(_COUNTED)
        draw.notes(found.notes)
    else:
        st.info(_NOTHING)
    if len(found.judges):
        st.subheader("The judges' calls")
        st.dataframe(pd.DataFrame(found.judges_in_words()), hide_index=True)


def _chart(
    set_name: str, scope: choices.Scope, scores: pd.DataFrame, costs: pd.DataFrame, title: str, measure: str
) -> None:
    spent = costs.set_index("agent")[["value", "low", "high", "n"]].add_prefix("per_answer_")
    data = scores.drop(columns="group").join(spent, on="agent")
    drawn = data.value.notna() & data.per_answer_value.notna()
    if drawn.any():
        plot = cost_plot(scores, costs, title, measure, score_parts.ends(scores))
        score_parts.agents_chart(
            plot, data, "score-against-cost", "Each agent's score against its cost", set_name, scope
        )
    left_out = listed(agent for agent in costs.agent if agent not in set(data.agent[drawn]))
    lacking = [f"Not drawn, for lack of a score or of this measure: {left_out}."] if left_out else []
    draw.notes((*filter(None, [source(scores)]), *lacking, *score_parts.cautions(scores, "agent")))
