"""Radar charts of agents or raters, each beside its intervals."""

from typing import Literal

import pandas as pd
import streamlit as st

from juryroom.charts.scores import FEWEST_SPOKES, MOST_SHAPES, MOST_SPOKES, interval_plot, radar
from juryroom.domain.scope import Selection
from juryroom.features.ratings import FEW_RATERS
from juryroom.features.scores import source
from juryroom.workspace import Workspace
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import draw, score_parts

_WHOSE = {"agent": "Agents", "rater": "Raters"}
_SPOKES = {"criterion": "Criteria", "tag": "Tags", "formality": "Formality", "rater": "Raters"}
_FILTERS: dict[str, Literal["tags", "formality"]] = {"tag": "tags", "formality": "formality"}
_USUAL_SHAPES = 5


def show(set_name: str, scope: choices.Scope) -> None:
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        whose = choices.one("Shapes", "of", _WHOSE, width=120)
        by = choices.one("Spokes", "by", _splits(set_name, whose), _SPOKES.__getitem__, width=140)
    wanted: Selection = {**scope, "criterion": None if by == "criterion" else scope["criterion"]}
    if whose == "agent":
        scores = reads.cached(Workspace.scores, set_name, **wanted, by=by)
    else:
        scores = reads.cached(Workspace.rater_scores, set_name, **wanted, by=by)
    if scores.empty:
        st.info("None of these questions has a tag." if by == "tag" else score_parts.NOTHING)
        return

    shares = (scores.value - scores.lowest) / (scores.highest - scores.lowest)
    ranked = list(shares.groupby(scores[whose], sort=False).mean().sort_values(ascending=False, kind="stable").index)
    usual = ranked if len(ranked) <= MOST_SHAPES else ranked[:_USUAL_SHAPES]
    with row:
        default = "All" if usual == ranked else f"The {_USUAL_SHAPES} highest of {len(ranked)}"
        names = choices.several(f"{_WHOSE[whose]} drawn", f"drawn_{whose}s", ranked, default) or usual
    groups = scores.groupby("group", sort=False).questions.max()
    spokes = groups.index[groups.index.isin(groups.nlargest(MOST_SPOKES).index)]
    drawn = pd.concat(scores[(scores[whose] == name) & scores.group.isin(spokes)] for name in names[:MOST_SHAPES])
    limits = []
    if len(names) > MOST_SHAPES:
        limits.append(f"The charts draw the first {MOST_SHAPES} that you chose. The table has all.")
    if len(groups) > MOST_SPOKES:
        limits.append(f"The charts have the {MOST_SPOKES} of {len(groups):,} spokes with most questions. Use Filter.")
    if len(spokes) < FEWEST_SPOKES:
        limits.append("A radar chart needs three spokes: three criteria, tags, formality levels or raters.")

    if len(drawn):
        order = {group: place for place, group in enumerate(spokes)}
        drawn = drawn.sort_values("group", key=lambda groups: groups.map(order), kind="stable")
        _charts(set_name, scope, drawn, whose, by)
    basis = "Each rater's own verdicts, without rulings." if "rater" in (whose, by) else source(scores)
    st.caption(f"{basis} Click a dot on an interval to read the answers behind it.")
    draw.notes((*limits, *score_parts.cautions(drawn, whose, "group")))
    with st.expander("The scores as a table"):
        columns = {whose: whose.capitalize(), "group": _SPOKES[by], "questions": "Questions"}
        columns |= score_parts.COUNTS if whose == "agent" else {"unscored": "No verdict"}
        draw.estimates(scores, columns, "Score (95% interval)")


def _splits(set_name: str, whose: str) -> list[str]:
    """Those that give enough spokes come first."""
    known, workspace = reads.cached(Workspace.filters, set_name), reads.workspace()
    sizes = {"criterion": len(workspace.criteria(set_name))} | {by: len(known[name]) for by, name in _FILTERS.items()}
    if whose == "agent":
        sizes["rater"] = len(workspace.raters(set_name))
    return sorted(sizes, key=lambda by: sizes[by] < FEWEST_SPOKES or (by == "rater" and sizes[by] > FEW_RATERS))


def _charts(set_name: str, scope: choices.Scope, drawn: pd.DataFrame, whose: str, by: str) -> None:
    subject = f"{_WHOSE[whose]} by {_SPOKES[by].lower()}"
    detail = st.container()
    if drawn.group.nunique() >= FEWEST_SPOKES and drawn.value.notna().any():
        shape, detail = st.columns(2)
        with shape:
            draw.figure(radar(drawn, whose), drawn, "radar", alt=f"{subject}, as a radar chart")
    with detail:
        plot = interval_plot(drawn, whose)
        clicked = draw.figure(plot, drawn, "intervals", alt=f"{subject}, with intervals", clickable=True)
    if clicked:
        group, name = clicked
        narrower: Selection = {"agents": [name]} if whose == "agent" else {"raters": [name]}
        if by == "criterion":
            narrower["criterion"] = group
        elif by == "rater":
            narrower["raters"] = [group]
        else:
            narrower[_FILTERS[by]] = [group]
        score_parts.review(set_name, scope, f"{name}, {group}", **narrower)
