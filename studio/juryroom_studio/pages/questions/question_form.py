"""One question in a form, with its history; and tags for several at once."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from juryroom import JuryroomError
from juryroom.domain.records import SPLITS, TYPES, Question
from juryroom.errors import counted
from juryroom.frames import records
from juryroom.models.reader.references import references
from juryroom.workspace import Workspace
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import draw

_BLANK: dict[str, Any] = {
    "id": "", "question": "", "references": [], "choices": [], "context": "", "tags": [], "source": "",
    "date_written": "", "split": "dev", "type": "free text",
}  # fmt: skip
_SPLIT_HELP = "A private question is left out of exports unless you ask for it."


def known_tags(set_name: str) -> list[str]:
    return sorted({tag for tags in reads.cached(Workspace.questions, set_name).tags for tag in tags}, key=str.casefold)


@st.dialog("Question", width="large")
def question_dialog(set_name: str, key: str | None = None) -> None:
    if key is None:
        _form(set_name, _BLANK)
        return
    questions = reads.cached(Workspace.questions, set_name)
    history = reads.workspace().history(key, set_name)
    form, versions = st.tabs([f"Edit {draw.escaped(key)}", f"History: {counted(len(history), 'version')}"])
    with form:
        for stored in records(questions[questions.id == key]):
            _form(set_name, stored)
    with versions:
        if version := draw.history(history):
            choices.show_set(set_name, reads.workspace().restore_questions([key], set_name, version=version))


def _form(set_name: str, stored: dict[str, Any]) -> None:
    left, right = st.columns([3, 2], gap="medium")
    with left:
        kind = st.segmented_control("Type", TYPES, default=stored["type"], required=True, format_func=str.capitalize)
        row: dict[str, Any] = {"question": st.text_area("Question", stored["question"])}
        if kind == "multiple choice":
            row["choices"] = _lines("Choices, one on each line", stored["choices"])
            right_now = references(Question("", "", tuple(stored["references"]), tuple(stored["choices"])))
            # A choice that is only reworded stays the right one.
            reworded = (
                dict(zip(stored["choices"], row["choices"], strict=False))
                if len(stored["choices"]) == len(row["choices"])
                else {}
            )
            now = (choice if choice in row["choices"] else reworded.get(choice) for choice in right_now)
            picked = st.multiselect("The right choice", row["choices"], [*filter(None, now)])
            # A reference that is a letter stays one while it names the same choice.
            same = (picked, row["choices"]) == (right_now, stored["choices"])
            row["references"] = stored["references"] if same else picked
        else:
            what = "numbers" if kind == "numeric" else "answers"
            row |= {
                "choices": [],
                "references": _lines(f"References: the accepted {what}, one on each line", stored["references"]),
            }
    with right:
        row["context"] = st.text_area("Context, shown before the question", stored["context"])
        row["tags"] = st.multiselect("Tags", known_tags(set_name), stored["tags"], accept_new_options=True)
        row["source"] = st.text_input("Source", stored["source"])
        with st.container(horizontal=True):
            row["date_written"] = st.text_input(
                "Date written", stored["date_written"], placeholder="Such as 2024-03-05"
            )
            row["split"] = st.segmented_control(
                "Split", SPLITS, default=stored["split"], required=True, help=_SPLIT_HELP
            )
    if not st.button("Save", type="primary"):
        return
    if kind != "free text" and Question("", "", tuple(row["references"]), tuple(row["choices"])).type != kind:
        draw.refusal(
            "Give two choices or more." if kind == "multiple choice" else "Give each reference as a plain number."
        )
        return
    try:
        summary = reads.workspace().save_questions(pd.DataFrame([{"id": stored["id"], **row}]), set_name)
    except JuryroomError as refusal:
        draw.refusal(refusal)
    else:
        choices.show_set(set_name, None if summary.unchanged else summary)


def _lines(label: str, entries: list[str]) -> list[str]:
    """Entries that run over several lines stay whole unless the box is edited."""
    typed = st.text_area(label, "\n".join(entries))
    return entries if typed == "\n".join(entries) else [line.strip() for line in typed.splitlines() if line.strip()]


@st.dialog("Tag questions")
def tag_dialog(set_name: str, ids: Sequence[str]) -> None:
    tags = known_tags(set_name)
    add = st.multiselect("Add tags", tags, accept_new_options=True, placeholder="Pick one, or type one and press Enter")
    remove = st.multiselect("Remove tags", tags)
    split = st.segmented_control("Move to the split", SPLITS, help=_SPLIT_HELP)
    if st.button(f"Change {counted(len(ids), 'question')}", type="primary", disabled=not (add or remove or split)):
        try:
            summary = reads.workspace().tag_questions(ids, set_name, add=add, remove=remove, split=split)
        except JuryroomError as refusal:
            draw.refusal(refusal)
        else:
            choices.show_set(set_name, summary)
