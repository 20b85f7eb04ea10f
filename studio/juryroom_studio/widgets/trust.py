"""How far each judge can be trusted, shown beside every score."""

from collections.abc import Sequence
from contextlib import suppress

import streamlit as st

from juryroom import JuryroomError
from juryroom.errors import counted
from juryroom.features.ratings import FEW_RATERS
from juryroom.stats.looks import NOT_TRUSTED, TRUSTED
from juryroom.workspace import Workspace
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import draw


def badge(status: str, *, drift: bool = False, unchecked: bool = False) -> str:
    """`unchecked` says that no label stands for some of the judge's items."""
    caveat = ", drifting" if drift else ", new items unchecked" if unchecked and status == TRUSTED else ""
    shade = "jr-low" if drift else {TRUSTED: "jr-high", NOT_TRUSTED: "jr-low"}.get(status, "jr-middle")
    return draw.text(status + caveat, f"jr-badge {shade}", "span")


def strip(set_name: str, criterion: str | None, raters: Sequence[str] | None) -> None:
    """The status of each judge among `raters`, on one criterion or on each."""
    # The gate refuses a set that is too large, whose scores can still be had from a few of its raters.
    with suppress(JuryroomError):
        gate = reads.cached(Workspace.gate, set_name, criterion=criterion, judges=raters, brief=True)
        if gate.judge.nunique() > FEW_RATERS:
            alike = gate.groupby(["criterion", "status", "drift", gate.uncovered > 0]).judge
            counts = alike.transform("size").map(lambda count: counted(count, "judge"))
            gate = gate.assign(judge=counts, why="")[alike.cumcount() == 0]
        parts = []
        for (judge, status, drift, unchecked), rows in gate.groupby(
            ["judge", "status", "drift", gate.uncovered > 0], sort=False
        ):
            partly = f" on {', '.join(rows.criterion)}" * int(
                rows.criterion.nunique() < gate.criterion[gate.judge == judge].nunique()
            )
            words = (
                draw.text(f"{judge} ", "", "span"),
                badge(status, drift=drift, unchecked=unchecked),
                draw.text(partly, "", "span"),
            )
            parts.append(draw.tag("span", "jr-label", *words, title=rows.why.iloc[0]))
        if parts:
            with st.container(horizontal=True, vertical_alignment="center", key="trust"):
                st.html(draw.tag("div", "jr-strip", *parts))
                if st.session_state.page != "Calibration":
                    st.page_link(choices.page("Calibration"), label="Test the judges")
