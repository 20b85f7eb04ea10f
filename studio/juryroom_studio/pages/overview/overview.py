"""Overview: can this result be trusted, and what is the next thing to do?"""

import io
from functools import partial

import streamlit as st

from juryroom import Workspace
from juryroom.charts.leaderboard import score_plot
from juryroom.errors import counted
from juryroom.features.failures import Rate
from juryroom.features.report import Line, headline
from juryroom.features.scores import source
from juryroom.frames import rows
from juryroom_studio.state import access, choices, reads
from juryroom_studio.widgets import draw, findings, rates, score_parts

MEANINGS = {
    "Sample size": "Are there enough questions for precise scores, or for a settled order?",
    "Judge calibration": "Do the scores rest on people, or on judges who agree with them?",
    "Agreement among people": "Do two people give the same answer the same verdict?",
    "Formality sensitivity": "Does a score hold when the question is put another way?",
    "Contamination": "Has a model seen the questions before?",
    "Validity": "Does the score mean what it claims?",
}
REPORT_HELP = "One HTML file that opens offline, on every criterion. It never quotes a private question."


def written(workspace: Workspace, extension: str, set_name: str) -> bytes:
    out = io.BytesIO()
    out.name = f"report{extension}"
    workspace.report(out, set_name)
    return out.getvalue()


def download(label: str, extension: str, set_name: str, *, main: bool = False) -> None:
    contents, name = partial(written, reads.workspace(), extension, set_name), f"{set_name}-report{extension}"
    if main:
        icon = ":material/download:"
        st.download_button(label, contents, name, help=REPORT_HELP, on_click="ignore", type="primary", icon=icon)
    else:
        st.download_button(label, contents, name, on_click="ignore", width="stretch")


def show_line(number: int, line: Line) -> None:
    name = draw.tag("div", "", draw.text(line.check, "jr-name"), draw.text(MEANINGS[line.check], "jr-label"))
    with st.container(horizontal=True, key=f"line_{number}"):
        cells = findings.badge(line.status), name, draw.text(line.evidence)
        st.html(draw.tag("div", "jr-overview", *cells), width="stretch")
        if access.offered(line.page, line.view):
            choices.step(line.page, line.view, line.step, line.check)


def offer_failures(chosen: str, criterion: str) -> None:
    count = reads.cached(Workspace.failure_counts, chosen, criterion=criterion)["failed"]
    if count and st.button(f"Why did {counted(count, 'answer')} fail?", icon=":material/troubleshoot:"):
        choices.put("mode", "failures")
        choices.put("failures", "answers")
        choices.put("tagged")
        st.switch_page(choices.page("Review"))


def show(chosen: str) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title("Can this result be trusted?")
        criterion = choices.pick_criterion(chosen) if choices.rated_set() else None
        if access.can_edit():
            if criterion:
                offer_failures(chosen, criterion)
            download("Report", ".html", chosen, main=True)
            with st.popover("Tables"):
                download("Markdown", ".md", chosen)
                download("LaTeX", ".tex", chosen)

    checks = reads.cached(Workspace.overview, chosen, criterion=criterion)
    score_parts.finding(headline(list(checks.status)))
    with st.container(gap=None):
        for number, line in enumerate(rows(checks, Line)):
            show_line(number, line)
    st.caption("“Not checked” also covers a check that ran on too little to tell. It is never a pass.")

    if criterion and len(scores := reads.cached(Workspace.scores, chosen, criterion=criterion).drop(columns="group")):
        scores = scores.sort_values("value", ascending=False, kind="stable")
        plot = score_plot(scores, "Score", score_parts.ends(scores))
        alt = "The agents in order, each with its interval"
        scope = choices.Scope(criterion=criterion, run=None, raters=None)
        score_parts.agents_chart(plot, scores, "scores", alt, chosen, scope)
        draw.notes((source(scores), *score_parts.cautions(scores, "agent")))

    if measured := rows(reads.cached(Workspace.failure_rates, chosen), Rate):
        st.subheader("Failure modes", help="The share of an agent's answers that show each. Lower is better.")
        rates.show(measured, named=True)


if set_name := choices.set_name():
    show(set_name)
else:
    st.title("Can this result be trusted?")
    draw.next_step("There is no result yet. Import questions, or open the demo.", "Questions")
