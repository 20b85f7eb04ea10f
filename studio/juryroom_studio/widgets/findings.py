"""Findings, each with its status, its evidence and what to do."""

from collections.abc import Iterable

import streamlit as st

from juryroom.domain.findings import Finding
from juryroom_studio.widgets import draw

_LOOKS = {"evidence": "jr-low", "inconclusive": "jr-middle", "not checked": "jr-none", "no evidence": "jr-high"}
_LOOKS |= {"failed": "jr-low", "passed": "jr-high"}


def badge(status: str) -> str:
    return draw.text(status, f"jr-verdict jr-outcome {_LOOKS[status]}", "span")


def show(findings: Iterable[Finding]) -> None:
    if drawn := rows(findings):
        st.html(drawn)


def rows(findings: Iterable[Finding]) -> str:
    return "".join(map(_row, findings))


def _row(finding: Finding) -> str:
    title = draw.text(
        " · ".join(filter(None, [finding.check[:1].upper() + finding.check[1:], finding.subject])), "jr-name"
    )
    words = draw.text(finding.evidence), draw.text(finding.advice, "jr-text jr-label")
    return draw.tag("section", "jr-check", badge(finding.status), draw.tag("div", "", title, *words))
