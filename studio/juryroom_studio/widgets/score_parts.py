"""What the views on the agents share."""

from collections.abc import Iterable, Sequence
from typing import NoReturn, Unpack

import pandas as pd
import streamlit as st

from juryroom.domain.scope import Selection
from juryroom.errors import listed
from juryroom.workspace import Workspace
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import draw

COUNTS = {"ruled": "Ruled", "agent_failures": "Agent's failures", "missing": "Missing"}
NOTHING = "No agent has a score from these raters on these items. On pairs, the filter must hold both agents."


class Narrower(Selection, total=False):
    questions: Sequence[str]


def is_pass_rate(set_name: str, scope: choices.Scope) -> bool:
    return reads.cached(Workspace.metrics, set_name, **scope)["mean"] == "Pass rate"


def metric(set_name: str, scope: choices.Scope) -> tuple[str, str]:
    """The chosen metric and its title. There is no choice where only the mean is of use."""
    titles = reads.cached(Workspace.metrics, set_name, **scope)
    name = choices.one("Metric", "metric", titles, width=230) if len(titles) > 1 else "mean"
    return name, titles[name]


def finding(sentence: str, below: str = "") -> None:
    lines = draw.text(sentence), draw.text(below, "jr-label") if below else ""
    st.html(draw.tag("div", "jr-banner", draw.tag("div", "", *lines)))


def cautions(frame: pd.DataFrame, name: str, part: str | None = None) -> list[str]:
    """Each warning, and each reason for a missing figure or interval, once, with the names that it is about.

    A name is followed by the values in the column `part` if the remark holds for only some of its rows.
    """
    missing = frame.value.isna().map({True: "undefined, as ", False: "no interval, as "}).astype("string")
    remarks = pd.concat([frame.assign(remark=remark) for remark in (missing + frame.reason, frame.warning)])
    sizes, lines = frame[name].value_counts().to_dict(), []
    for remark, rows in remarks.groupby("remark", sort=False):
        names = [
            f"{who} ({listed(own[part].unique())})" if part and len(own) < sizes[who] else who
            for who, own in rows.groupby(name, sort=False)
        ]
        lines.append(f"{'All' if 2 < len(rows) == len(frame) else listed(names)}: {remark}.")
    return lines


def review(set_name: str, scope: choices.Scope, title: str, **narrower: Unpack[Narrower]) -> NoReturn:
    """Open the items behind a figure."""
    wanted: Narrower = {**scope, **narrower}
    items = reads.workspace().disagreements(set_name, **wanted, settled=True, agreed=True)["item"]
    choices.open_in_review(items, title, criterion=wanted["criterion"] or scope["criterion"], raters=scope["raters"])


def agents_chart(plot: object, data: pd.DataFrame, name: str, alt: str, set_name: str, scope: choices.Scope) -> None:
    """A chart in which a click opens that agent's answers."""
    if clicked := draw.figure(plot, data, name, alt=alt, clickable=True):
        review(set_name, scope, f"The answers of {clicked[0]}", agents=clicked[:1])


def ends(scores: pd.DataFrame) -> list[float]:
    """Of the scale."""
    return [scores.lowest.iloc[0], scores.highest.iloc[0]]


def card(title: str, content: str, if_empty: str = "Empty") -> str:
    body = draw.text(content) if content else draw.text(if_empty, "jr-absent")
    return draw.tag("section", "jr-card", draw.text(title, "jr-label"), body)


def heading(*parts: str, references: Iterable[str]) -> str:
    """The line above two answers that are shown side by side."""
    reference = " | ".join(references)
    below = draw.text(f"Reference: {reference}", "jr-label jr-line", title=reference) if reference else ""
    return draw.text(" · ".join(parts), "jr-name jr-spaced") + below
