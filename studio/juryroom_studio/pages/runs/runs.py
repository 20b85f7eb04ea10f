"""Runs: launch one on the left, and watch them on the right."""

from itertools import pairwise
from typing import TypedDict

import streamlit as st

from juryroom.errors import counted
from juryroom.features.runs import Run
from juryroom.features.sets import HOW_TO_SEND
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import draw, launcher, progress, refusals
from juryroom_studio.widgets.draw import tag, text

LATEST = 3


def summary(run: Run) -> None:
    began = run.created[:16].replace("T", " ")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**Run {run.number}**", width="content")
        colour = "blue" if run.active else progress.COLOURS.get(run.state, "orange")
        st.badge("paused" if run.state == "stopped" else run.state, color=colour)
        rubric = run.rubric + (f", version {run.rubric_version}" if run.rubric_version > 1 else "")
        st.caption(f"{counted(run.questions, 'question')} · {draw.escaped(rubric)} · {began} UTC")
    about = [f"Agents: {', '.join(run.agent_versions)}", f"Judges: {', '.join(run.judge_versions)}", run.spending]
    st.html(text("\n".join(filter(None, about)), "jr-text jr-label"))
    progress.bar(run)
    if run.download is not None:
        progress.download_bar(run)
    elif run.state == "failed":
        draw.refusal(run.message)
    elif run.message:
        draw.words(run.message.partition("\n")[0] if run.delays else run.message)


class Resumption(TypedDict, total=False):
    scheduler: str | None
    base_url: str
    key_variable: str
    timeout: float
    max_cost: float | None
    send_private: bool


def settings(run: Run) -> Resumption:
    """What Resume will use. A correction made in the form on the left shows here too."""
    chosen, number = Resumption(scheduler=run.scheduler), run.number
    url = launcher.corrected("run_url") or run.base_url or ""
    variable = launcher.corrected("run_key_variable") or run.key_variable or ""
    timeout = launcher.corrected("run_timeout") or run.timeout
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if run.takes_address:
            about = "At another address it goes on as a new run, which asks that server's models afresh."
            typed = st.text_input("Address", url, key=f"base_url_{number}_{url}", help=about, width=240)
            chosen["base_url"], key = typed.strip(), f"key_variable_{number}_{variable}"
            typed = st.text_input(launcher.KEY_VARIABLE, variable, key=key, placeholder="None", width=150)
            chosen["key_variable"] = typed.strip()
        chosen["timeout"] = st.number_input(
            launcher.TIMEOUT, 0.0, None, float(timeout), 30.0, "%g", key=f"timeout_{number}_{timeout}", width=150
        )
        if run.max_cost is not None:
            chosen["max_cost"] = launcher.cap_input(f"cap_{number}_{run.max_cost}", run.max_cost)
        if run.send_private or HOW_TO_SEND in run.message:
            chosen["send_private"] = launcher.send_private_input(f"private_{number}", run.send_private)
    return chosen


def later_version(run: Run, versions: dict[str, list[str]]) -> tuple[str, str, str] | None:
    """An agent of the run that has an earlier version, with that one and its own."""
    for agent, own in versions.items():
        for before, after in reversed(list(pairwise(own))):
            if after in run.agent_versions:
                return agent, before, after
    return None


def controls(run: Run, chosen: Resumption, versions: dict[str, list[str]]) -> None:
    workspace, number = reads.workspace(), run.number

    def button(label: str, about: str | None = None) -> bool:
        return st.button(label, key=f"{label}_{number}", help=about)

    if run.active:
        if button("Pause", "Waits for the calls under way, until their timeout at most"):
            workspace.stop_run(number)
            st.toast("Pausing after the calls under way.")
    elif run.state not in ("done", "cancelled"):
        resume = button("Resume", "Makes only the missing and failed calls")
        if resume or (run.failed and button("Retry the failures", "Makes no call that was never tried")):
            workspace.resume_run(number, wait=False, only_failed=not resume, **chosen)
            st.rerun()
    if run.state not in ("done", "cancelled") and button("Cancel", "Ends the run at once. Its results stay"):
        workspace.cancel_run(number)
        st.rerun()
    if run.done > run.failed and not run.active and (newest := later_version(run, versions)):
        agent, before, after = newest
        chosen_there = {"history": agent, "before": before, "after": after, "criterion": run.criteria[:1]}
        choices.link("Results", "What changed", key=str(number), results="history", run="All", **chosen_there)
    for title, label in (("Review", "Review disagreements"), ("Agreement", "See agreement")):
        if run.done > run.failed and not run.active:
            choices.link(title, label, run=str(number), criterion=run.criteria[:1])


def details(run: Run) -> None:
    """Below the buttons, which must not move as answers arrive."""
    for delay in run.delays:
        st.warning(draw.escaped(delay), icon=":material/hourglass_top:")
    if run.failed:
        failures = st.expander(counted(run.failed, "failed call"), key=f"failures_{run.number}", on_change="rerun")
        if failures.open:
            failures.dataframe(reads.workspace().failures(run.number), hide_index=True)
    if run.active and len(latest := reads.workspace().latest_answers(run.number, LATEST)):
        lines = (
            tag("div", "jr-message", text(f"{agent} · {question}", "jr-label jr-line"), text(answer, "jr-line"))
            for agent, question, answer in latest.to_numpy()
        )
        st.html(text("Latest answers", "jr-label") + "".join(lines))


@st.fragment(run_every=1)
@refusals.shown()
def watch(set_name: str) -> None:
    runs = reads.workspace().runs(set_name)
    before, st.session_state.runs_ended = st.session_state.runs_ended, sum(not r.active for r in runs)
    if before is not None and before < st.session_state.runs_ended:
        # The forecast beside it still counts the calls that have now been made.
        st.rerun()
    if not runs:
        st.info(
            "No runs on this set yet. Choose agents and judges, and launch one; the built-in models need no key. "
            "A run goes on if you close this page, or Juryroom itself."
        )
    versions = reads.workspace().agent_versions(set_name)
    for run in runs:
        with st.container(border=True):
            with st.container():
                summary(run)
                chosen = Resumption() if run.active or run.state in ("done", "cancelled") else settings(run)
            with st.container(horizontal=True, vertical_alignment="bottom"):
                controls(run, chosen, versions)
            details(run)


st.title("Runs")
chosen = choices.set_name()
if chosen is None or not choices.size(chosen):
    draw.next_step("A run needs questions. Import or type some first, or open the demo.", "Questions")
else:
    new, history = st.columns([2, 3], gap="medium")
    with new:
        launcher.launcher(chosen)
    with history:
        st.session_state.runs_ended = None
        watch(chosen)
