"""Runs: choose agents, judges and a rubric, launch, and watch."""

from typing import Any

import streamlit as st

from juryroom import JuryroomError
from juryroom.errors import counted, time_left
from juryroom.jobs import ACTIVE
from juryroom.models import catalog
from juryroom.models.specs import MOST_CONCURRENCY
from juryroom.runs.control import Run
from juryroom.runs.plan import usual_judges
from juryroom.sets.saved import IMPORTED
from juryroom_studio import choices, draw, reads

BADGES: dict[str, Any] = {"done": "green", "failed": "red", "stopped": "orange", "interrupted": "orange"}
KEPT: dict[str, Any] = {"persist_state": "session"}


def models(label: str, offered: tuple[str, ...], usual: tuple[str, ...]) -> list[str]:
    """The choice is the user's until the usual one changes, as it does with another rubric or imported answers."""
    key = f"run_{label}"
    if st.session_state.get(f"{key}_usual") != usual:
        st.session_state.update({key: list(usual), f"{key}_usual": usual})
    return st.multiselect(
        label, offered, key=key, accept_new_options=True, select_all=False, wrap=True, help=draw.MODEL_HELP, **KEPT
    )


def settings(set_name: str) -> dict[str, Any]:
    agents = reads.cached("agents", set_name)
    imported = tuple(f"{IMPORTED}/{name}" for name in agents.name[agents.imported & (agents.answers > 0)])
    above = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        options: dict[str, Any] = {"rubric": choices.one("Rubric", "rubric", list(reads.workspace().rubrics().name))}
        options["limit"] = st.number_input("Questions", 1, value=None, placeholder="All", key="run_limit", **KEPT)
    with above:
        options["agents"] = models("Agents", (*imported, *catalog.AGENTS), imported or catalog.DEFAULT_AGENTS)
        options["judges"] = models("Judges", catalog.JUDGES, usual_judges(options["rubric"]))
    options["variants"] = st.toggle("Ask the accepted variants too", True, key="run_variants", **KEPT)
    with st.expander("Your own server, repeats and limits"):
        options["base_url"] = st.text_input(
            "Address of an OpenAI-compatible server",
            placeholder="http://localhost:11434/v1",
            help="Ollama, vLLM or llama.cpp. Name its models above as `openai/NAME`.",
            key="run_url",
            **KEPT,
        ).strip()
        left, right = st.columns(2)
        unset: dict[str, Any] = {"value": None, "placeholder": "The model's default", **KEPT}
        options["repeats"] = left.number_input("Repeats", 1, key="run_repeats", **KEPT)
        options["concurrency"] = right.number_input(
            "Calls at once", 1, MOST_CONCURRENCY, 8, key="run_concurrency", **KEPT
        )
        options["temperature"] = left.number_input("Agents' temperature", 0.0, step=0.1, key="run_temperature", **unset)
        options["max_tokens"] = right.number_input("Agents' max tokens", 1, key="run_tokens", **unset)
        options["judge_max_tokens"] = left.number_input("Judges' max tokens", 1, key="run_judge_tokens", **unset)
    return options


def launcher(set_name: str) -> None:
    options = settings(set_name)
    try:
        forecast = reads.workspace().forecast(set_name, **options)
    except JuryroomError as refusal:
        st.warning(draw.escaped(str(refusal)))
        st.button("Launch", disabled=True)
        return
    size = f"{counted(forecast.answers, 'answer')} and {counted(forecast.verdicts, 'verdict')}."
    draw.notes((f"{size} Those already stored are not asked for again.", *forecast.notes))
    if st.button("Launch", type="primary", icon=":material/play_arrow:"):
        reads.workspace().run(set_name, wait=False, **options)


def run_card(run: Run) -> None:
    began = run.created[:16].replace("T", " ")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**Run {run.number}**", width="content")
        st.badge(run.state, color=BADGES.get(run.state, "blue"))
        rubric = run.rubric + (f", version {run.rubric_version}" if run.rubric_version > 1 else "")
        st.caption(f"{counted(run.questions, 'question')} · {draw.escaped(rubric)} · {began} UTC")
    st.html(draw.text(f"Agents: {', '.join(run.agents)}\nJudges: {', '.join(run.judges)}", "jr-text jr-label"))
    counts = [f"{run.done:,} of {counted(run.total, 'call')}" if run.total else "", time_left(run.seconds_left)]
    counts += [f"{n:,} {words}" for n, words in ((run.failed, "failed"), (run.no_verdict, "with no verdict")) if n]
    st.progress(run.done / max(run.total, 1), " · ".join(filter(None, counts)))
    if run.download is not None:
        st.progress(run.download, draw.escaped(run.message))
    elif run.state == "failed":
        draw.refusal(run.message)
    elif run.message:
        draw.words(run.message)

    with st.container(horizontal=True):
        if run.state in ACTIVE:
            if st.button("Stop", key=f"stop_{run.number}"):
                reads.workspace().stop_run(run.number)
                st.toast("Stopping after the calls under way.")
        elif run.state != "done" and st.button(
            "Resume", key=f"resume_{run.number}", help="Makes only the missing and failed calls"
        ):
            reads.workspace().resume_run(run.number, wait=False)
            st.rerun()
        for title, label in (("Review", "Review disagreements"), ("Agreement", "See agreement")):
            if run.done > run.failed and run.state not in ACTIVE and st.button(label, key=f"{title}_{run.number}"):
                choices.put("run", str(run.number))
                choices.put("criterion", *run.criteria[:1])
                st.switch_page(choices.page(title))


@st.fragment(run_every=1)
def watch(set_name: str) -> None:
    try:
        runs = reads.workspace().runs(set_name)
        if not runs:
            st.info(
                "No runs on this set yet. Press Launch: the built-in models need no key. "
                "A run goes on if you close this page, or Juryroom itself."
            )
        for run in runs:
            with st.container(border=True):
                run_card(run)
    except JuryroomError as refusal:
        draw.refusal(refusal)


st.title("Runs")
chosen = choices.set_name()
if chosen is None or reads.cached("questions", chosen).empty:
    draw.next_step("A run needs questions. Import or type some first, or open the demo.", "Questions")
else:
    new, history = st.columns([2, 3], gap="medium")
    with new:
        launcher(chosen)
    with history:
        watch(chosen)
