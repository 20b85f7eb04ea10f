"""Findings, each with its status, its evidence and what to do; and the map of threats, which groups them."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any, NamedTuple

import streamlit as st

from juryroom import frames
from juryroom.defaults import DEMO_SETS, QUIZ_DEMO
from juryroom.domain.findings import Finding
from juryroom.workspace import Workspace
from juryroom_studio.state import access, choices, reads
from juryroom_studio.widgets import draw

_LOOKS = {"evidence": "jr-low", "inconclusive": "jr-middle", "not checked": "jr-none", "no evidence": "jr-high"}
_LOOKS |= {"failed": "jr-low", "passed": "jr-high"}


def badge(status: str) -> str:
    return draw.text(status, f"jr-verdict jr-outcome {_LOOKS[status]}", "span")


def show(findings: Iterable[Finding]) -> None:
    if drawn := _rows(findings):
        st.html(drawn)


def _rows(findings: Iterable[Finding]) -> str:
    return "".join(map(_row, findings))


def _row(finding: Finding) -> str:
    check = finding.check[:1].upper() + finding.check[1:]
    title = draw.text(" · ".join(filter(None, [check, finding.subject])), "jr-name")
    words = draw.text(finding.evidence), draw.text(finding.advice, "jr-text jr-label")
    return draw.tag("section", "jr-check", badge(finding.status), draw.tag("div", "", title, *words))


class _Threat(NamedTuple):
    threat: str
    detection: str
    mitigation: str
    step: str
    page: str
    view: str
    status: str
    findings: list[dict[str, Any]]


def threat_map(set_name: str, scope: choices.Scope | None = None, page: str | None = None) -> None:
    """Each threat's detection, mitigation and status in this set. With `page`, only those that it checks."""
    criterion = scope["criterion"] if scope else choices.criterion_of(set_name)
    raters, run = (scope["raters"], scope["run"]) if scope else (None, None)
    found = reads.cached(Workspace.threats, set_name, page=page, criterion=criterion, raters=raters, run=run)
    st.caption("Only “no evidence” is a pass, and only for what that check can see. Open a line for its evidence.")
    if set_name in DEMO_SETS and set_name != QUIZ_DEMO:
        st.caption(f"To see these checks filled in, choose the set {QUIZ_DEMO} in the sidebar.")
    for group, own in groupby(enumerate(frames.rows(found, _Threat)), lambda numbered: numbered[1].page):
        if page is None:
            st.subheader(group)
        lines = st.container(gap=None)
        for number, threat in own:
            with lines.container(horizontal=True, key=f"line_{number}"):
                st.html(_threat_line(threat), width="stretch")
                if access.offered(threat.page, threat.view):
                    label = threat.step if threat.status == "not checked" and access.can_edit() else "See the figures"
                    choices.step(threat.page, threat.view, label, threat.threat, whole=scope is None)


def _threat_line(threat: _Threat) -> str:
    columns = (
        badge(threat.status),
        draw.text(threat.threat, "jr-name"),
        draw.tag("div", "", draw.text("Detection", "jr-label"), draw.text(threat.detection)),
        draw.tag("div", "", draw.text("Mitigation", "jr-label"), draw.text(threat.mitigation)),
    )
    evidence = _rows(Finding(**finding) for finding in threat.findings)
    return draw.tag("details", "jr-threat", draw.tag("summary", "", *columns), evidence)
