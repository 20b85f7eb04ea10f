"""The leaderboard."""

import streamlit as st

from juryroom.charts.leaderboard import leaderboard_plot, score_plot
from juryroom.features.scores import source
from juryroom.workspace import Workspace
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import draw, score_parts

_ALT = "The agents in order, each with its interval"
_LINES = (
    "A solid line joins neighbours that cannot be told apart, and a dashed rule parts those that can "
    "({test}, with Holm's correction). Click a dot to read that agent's answers."
)
_RESAMPLED = "Each interval comes from 10,000 resamples of whole questions."
_OVER_REPEATS = "Each question's figure uses all its repeats, and the interval is over questions."
_UNTESTED = "This order is not tested: use Compare two for a pair."


def show(set_name: str, scope: choices.Scope) -> None:
    top = st.container(horizontal=True, vertical_alignment="bottom")
    with top:
        metric, title = score_parts.metric(set_name, scope)
    if metric != "mean":
        _other_metric(set_name, scope, metric, title)
        return
    board = reads.cached(Workspace.leaderboard, set_name, **scope)
    if board.agents.empty:
        st.info(score_parts.NOTHING)
        draw.notes(board.notes)
        return
    with top:
        score_parts.finding(board.sentence, board.source)

    shown, test = board.agents, "paired tests on the same questions"
    if paired := len(board.strengths) > 0:
        shown, test = board.ranked_strengths, "by the difference in strength"
        title = "Bradley-Terry strength in log odds"
    gaps = board.neighbours.set_index("a")[["b", "value", "low", "high", "p", "p_holm", "apart"]].add_prefix("next_")
    plot = leaderboard_plot(shown, board.neighbours, title, None if paired else score_parts.ends(shown))
    score_parts.agents_chart(plot, shown.join(gaps, on="agent"), "leaderboard", _ALT, set_name, scope)
    st.caption(_LINES.format(test=test))
    draw.notes((*score_parts.cautions(shown, "agent"), *board.notes))
    if len(board.neighbours):
        with st.expander("Each agent against the next"):
            columns = {"a": "Agent", "b": "Next", "apart": "Told apart", "p": "p", "p_holm": "Holm's p", "test": "Test"}
            draw.estimates(board.neighbours, columns, "Difference (95% interval)")
    with st.expander("Shares of wins" if paired else "The scores as a table"):
        columns = {"agent": "Agent", **score_parts.COUNTS, "questions": "Questions"}
        draw.estimates(board.agents, columns, "Score (95% interval)")


def _other_metric(set_name: str, scope: choices.Scope, metric: str, title: str) -> None:
    scores = reads.cached(Workspace.scores, set_name, **scope, metric=metric).drop(columns="group")
    if scores.empty:
        st.info(score_parts.NOTHING)
        return
    scores = scores.sort_values("value", ascending=False, kind="stable")
    draw.notes((source(scores),))
    plot = score_plot(scores, title, score_parts.ends(scores))
    score_parts.agents_chart(plot, scores, "leaderboard", _ALT, set_name, scope)
    st.caption(f"{_OVER_REPEATS if metric.startswith('pass') else _RESAMPLED} {_UNTESTED}")
    draw.notes(score_parts.cautions(scores, "agent"))
