"""Try an agent or a judge as its form stands, and show what was sent."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import streamlit as st

from juryroom.defaults import TRIAL_QUESTION
from juryroom.frames import records
from juryroom_studio.pages.models import version_trial
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import call_cards, draw, refusals
from juryroom_studio.widgets.draw import tag, text

Result = TypeVar("Result")


def _tried(label: str, settings: object, attempt: Callable[[], Result]) -> Result | None:
    """The result of the button's last press, for as long as the settings are those that were tried."""
    if st.button(label, icon=":material/bolt:"):
        st.session_state.pop("trial", None)
        with refusals.shown(), st.spinner("Calling. A built-in model is downloaded on first use.", show_time=True):
            st.session_state.trial = settings, attempt()
    tried, result = st.session_state.get("trial", (None, None))
    return result if tried == settings else None


def try_agent(definition: Mapping[str, object]) -> None:
    question = st.text_input("Test question", TRIAL_QUESTION, key="trial_question", persist_state="session") or ""
    trial = _tried("Test connection", (definition, question), lambda: reads.workspace().try_agent(definition, question))
    if trial is None:
        st.caption("Makes one real call, and stores nothing.")
        return
    if trial["status"] == "failed":
        draw.refusal(trial["text"])
    else:
        cut_off = " The answer was cut off at the token limit." if trial["status"] == "cut off" else ""
        st.success(f"It works.{cut_off}", icon=":material/check:")
        st.html(tag("section", "jr-card jr-main", text("Answer", "jr-label"), text(trial["text"])))
    if trial["steps"]:
        st.html(call_cards.folded("The exact prompt and reply", call_cards.steps(trial), unfolded=True))


def try_judge(name: str, definition: Mapping[str, object]) -> None:
    workspace, set_name = reads.workspace(), choices.set_name()
    if set_name is None:
        draw.next_step("A judge is tried on answers to a set's questions. Import or type some first.", "Questions")
        return
    if choices.tab("trial", {"preview": "Three answers", "labelled": "Labelled answers"}) == "labelled":
        version_trial.show(name, definition, set_name)
        return
    with st.container(horizontal=True):
        rubric = choices.one("Rubric", "rubric", list(workspace.rubrics().name))
        names = [criterion["name"] for criterion in workspace.rubric(rubric)]
        criterion = st.selectbox("Criterion", names, disabled=len(names) == 1)
    trials = _tried(
        "Try on three answers",
        (definition, set_name, rubric, criterion),
        lambda: records(workspace.try_judge(definition, set_name, rubric=rubric, criterion=criterion)),
    )
    if trials is None:
        st.caption(f"Makes real calls on answers in {draw.escaped(set_name)}, and stores nothing.")
        return
    draw.notes(dict.fromkeys(trial["note"] for trial in trials if trial.get("note")))
    for place, trial in enumerate(trials):
        if trial["status"] == "failed":
            draw.refusal(trial["text"])
        st.html(_verdict(trial, panel=definition["kind"] == "panel", unfolded=place == 0))


def _verdict(trial: Mapping[str, Any], *, panel: bool, unfolded: bool) -> str:
    verdict = trial["verdict"] or f"no verdict: {trial['status']}"
    look = "jr-middle" if trial["verdict"] else "jr-none"
    about = [trial["model"] if panel else "", trial["source"], trial["order"] and f"{trial['order'][0]} shown first"]
    who = tag("div", "", text(trial["question"], "jr-name"), text(" · ".join(filter(None, about)), "jr-label"))
    titles = ("Answer",) if len(trial["answers"]) == 1 else ("A", "B")
    parts = [tag("header", "jr-head", text(verdict, f"jr-verdict {look}", "span"), who)]
    parts += [text(f"Point: {trial['point']}")] if "point" in trial else []
    parts += [text(f"{title}: {answer}") for title, answer in zip(titles, trial["answers"], strict=True)]
    if trial["steps"]:
        parts.append(call_cards.folded("The exact prompt and reply", call_cards.steps(trial), unfolded=unfolded))
    else:
        parts.append(text(trial["text"], "jr-text jr-label"))
    return tag("section", "jr-card", *parts)
