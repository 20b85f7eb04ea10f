"""How far each judge can be trusted, shown beside every score."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import streamlit as st

from juryroom import JuryroomError, frames
from juryroom.errors import counted
from juryroom.features.calibration import NOT_TRUSTED, TRUSTED, JudgeReport
from juryroom.features.ratings import FEW_RATERS
from juryroom.workspace import Workspace
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import draw


def badge(report: JudgeReport) -> str:
    status, drift, unchecked = report.status, report.drift, report.uncovered > 0
    caveat = ", drifting" if drift else ", new items unchecked" if unchecked and status == TRUSTED else ""
    shade = "jr-low" if drift else {TRUSTED: "jr-high", NOT_TRUSTED: "jr-low"}.get(status, "jr-middle")
    return draw.text(status + caveat, f"jr-badge {shade}", "span")


def strip(set_name: str, criterion: str | None, raters: Sequence[str] | None) -> None:
    """The status of each judge among `raters`, on one criterion or on each."""
    # The gate refuses a set that is too large, whose scores can still be had from a few of its raters.
    with suppress(JuryroomError):
        gate = reads.cached(Workspace.gate, set_name, criterion=criterion, judges=raters, brief=True)
        rows = [(one.judge, one.criterion, badge(one), one.why) for one in frames.rows(gate, JudgeReport)]
        if gate.judge.nunique() > FEW_RATERS:
            alike = Counter((name, drawn) for _, name, drawn, _ in rows)
            rows = [(counted(count, "judge"), name, drawn, "") for (name, drawn), count in alike.items()]
        parts = []
        for judge, drawn in dict.fromkeys((judge, drawn) for judge, _, drawn, _ in rows):
            whys = {name: why for who, name, own, why in rows if (who, own) == (judge, drawn)}
            everywhere = all(name in whys for who, name, _, _ in rows if who == judge)
            partly = draw.text("" if everywhere else f" on {', '.join(whys)}", "", "span")
            words = draw.text(f"{judge} ", "", "span"), drawn, partly
            parts.append(draw.tag("span", "jr-label", *words, title=next(iter(whys.values()))))
        if parts:
            with st.container(horizontal=True, vertical_alignment="center", key="trust"):
                st.html(draw.tag("div", "jr-strip", *parts))
                if st.session_state.page != "Calibration":
                    st.page_link(choices.page("Calibration"), label="Test the judges")
