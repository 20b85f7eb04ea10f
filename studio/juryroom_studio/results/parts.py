"""What the views on the agents share."""

from collections.abc import Iterable
from typing import Any, NoReturn

import pandas as pd
import streamlit as st

from juryroom.errors import listed
from juryroom_studio import choices, draw, reads

Scope = dict[str, Any]

SOURCE = (
    "An item's score is your ruling, else the people's verdict, else the judges' majority or mean. Ties and missing "
    "verdicts are unscored. Uncorrected: a score is only as good as the raters behind it."
)
NOTHING = "No agent has a score from these raters on these items. On pairs, the filter must hold both agents."

_METRICS = {"mean": "Mean", "median": "Median", "p10": "10th percentile", "p90": "90th percentile", "sd": "Spread (SD)"}


def kind_of_scale(set_name: str, scope: Scope) -> str:
    criteria = reads.workspace().criteria(set_name)
    return str(criteria.scale[criteria.name == scope["criterion"]].iloc[0]).partition(",")[0]


def metric(set_name: str, scope: Scope) -> tuple[str, str]:
    """The chosen metric and its title. Only a graded scale offers any but the mean."""
    if (kind := kind_of_scale(set_name, scope)) not in ("ordinal", "numeric"):
        return "mean", {"pass/fail": "Pass rate", "pairwise": "Share of wins"}.get(kind, "Score")
    name = choices.one("Metric", "metric", list(_METRICS), _METRICS.__getitem__, width=170)
    return name, _METRICS[name]


def finding(sentence: str) -> None:
    st.html(draw.tag("div", "jr-banner", draw.text(sentence)))


def cautions(frame: pd.DataFrame, names: Iterable[str]) -> list[str]:
    """Each warning, and each reason for a missing figure or interval, once, with the rows that it is about."""
    named = frame.assign(name=list(names))
    undefined = named.value.isna().map({True: "undefined, as ", False: "no interval, as "}) + named.reason
    remarks = pd.concat([named.assign(remark=undefined), named.assign(remark=named.warning)]).dropna(subset="remark")
    every = named.name.nunique()
    return [
        f"{'All' if 2 < len(who) == every else listed(who)}: {remark}."
        for remark, who in remarks.groupby("remark", sort=False).name.unique().items()
    ]


def review(set_name: str, scope: Scope, title: str, **narrower: Any) -> NoReturn:
    """Open the items behind a figure."""
    wanted = scope | narrower
    items = reads.workspace().disagreements(set_name, **wanted, settled=True, agreed=True)["item"]
    choices.open_in_review(items, title, criterion=wanted["criterion"], raters=scope["raters"])


def card(title: str, content: str, if_empty: str = "Empty") -> str:
    body = draw.text(content) if content else draw.text(if_empty, "jr-absent")
    return draw.tag("section", "jr-card", draw.text(title, "jr-label"), body)


def heading(*parts: str, references: Iterable[str]) -> str:
    """The line above two answers that are shown side by side."""
    reference = " | ".join(references)
    below = draw.text(f"Reference: {reference}", "jr-label jr-line", title=reference) if reference else ""
    return draw.text(" · ".join(parts), "jr-name jr-spaced") + below
