"""Overview: can this result be trusted, and what is the next thing to do?"""

import io
from functools import partial
from typing import Any

import streamlit as st

from juryroom import Workspace
from juryroom.charts.leaderboard import score_plot
from juryroom.features.report import headline
from juryroom.features.scores import source
from juryroom_studio.state import access, choices, reads
from juryroom_studio.widgets import draw, findings, score_parts

MEANINGS = {
    "Sample size": "Are there enough questions for precise scores, or for a settled order?",
    "Judge calibration": "Do the scores rest on people, or on judges who agree with them?",
    "Agreement among people": "Do two people give the same answer the same verdict?",
    "Formality sensitivity": "Does a score hold when the question is put another way?",
    "Contamination": "Has a model seen the questions before?",
    "Validity": "Does the score mean what it claims?",
}


def written(workspace: Workspace, extension: str, set_name: str) -> bytes:
    out = io.BytesIO()
    out.name = f"report{extension}"
    workspace.report(out, set_name)
    return out.getvalue()


def download(label: str, extension: str, set_name: str, **look: Any) -> None:
    contents = partial(written, reads.workspace(), extension, set_name)
    st.download_button(label, contents, f"{set_name}-report{extension}", on_click="ignore", **look)


def line(check: Any) -> None:
    name = draw.tag("div", "", draw.text(check.check, "jr-name"), draw.text(MEANINGS[check.check], "jr-label"))
    with st.container(horizontal=True, key=f"line_{check.Index}"):
        cells = findings.badge(check.status), name, draw.text(check.evidence)
        st.html(draw.tag("div", "jr-overview", *cells), width="stretch")
        if access.offered(check.page, check.view):
            choices.step(check.page, check.view, check.step, check.check)


def show(chosen: str) -> None:
    criteria = list(reads.workspace().criteria(chosen).name)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title("Can this result be trusted?")
        criterion = choices.one("Criterion", "criterion", criteria, width=170) if criteria else None
        if access.can_edit():
            words = "One HTML file that opens offline, on every criterion. It never quotes a private question."
            download("Report", ".html", chosen, icon=":material/download:", type="primary", help=words)
            with st.popover("Tables"):
                download("Markdown", ".md", chosen, width="stretch")
                download("LaTeX", ".tex", chosen, width="stretch")

    checks = reads.cached(Workspace.overview, chosen, criterion=criterion)
    score_parts.finding(headline(list(checks.status)))
    with st.container(gap=None):
        for check in checks.itertuples():
            line(check)
    st.caption("“Not checked” also covers a check that ran on too little to tell. It is never a pass.")

    if criterion and len(scores := reads.cached(Workspace.scores, chosen, criterion=criterion).drop(columns="group")):
        scores = scores.sort_values("value", ascending=False, kind="stable")
        plot = score_plot(scores, "Score", [scores.lowest.iloc[0], scores.highest.iloc[0]])
        if clicked := draw.figure(
            plot, scores, "scores", alt="The agents in order, each with its interval", clickable=True
        ):
            score_parts.review(
                chosen, {"criterion": criterion, "raters": None}, f"The answers of {clicked[0]}", agents=clicked[:1]
            )
        draw.notes((source(scores), *score_parts.cautions(scores, "agent")))


if set_name := choices.set_name():
    show(set_name)
else:
    st.title("Can this result be trusted?")
    draw.next_step("There is no result yet. Import questions, or open the demo.", "Questions")
