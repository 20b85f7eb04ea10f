"""One question in a form, with its history; and tags for several at once."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd
import streamlit as st

from juryroom.domain.records import SPLITS, TYPES, Question
from juryroom.errors import counted
from juryroom.features.definitions import references
from juryroom.frames import rows
from juryroom.workspace import Workspace
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import draw, refusals

_SPLIT_HELP = "A private question is left out of exports unless you ask for it."


@dataclass(frozen=True)
class _Row:
    """A row of `Workspace.questions`, by default a blank one."""

    id: str = ""
    question: str = ""
    references: list[str] = field(default_factory=list)
    choices: list[str] = field(default_factory=list)
    context: str = ""
    tags: list[str] = field(default_factory=list)
    source: str = ""
    date_written: str = ""
    split: str = "dev"
    type: str = "free text"


def known_tags(set_name: str) -> list[str]:
    return sorted({tag for tags in reads.cached(Workspace.questions, set_name).tags for tag in tags}, key=str.casefold)


@st.dialog("Question", width="large")
def question_dialog(set_name: str, key: str | None = None) -> None:
    if key is None:
        _form(set_name, _Row())
        return
    questions = reads.cached(Workspace.questions, set_name)
    history = reads.workspace().history(key, set_name)
    form, versions = st.tabs([f"Edit {draw.escaped(key)}", f"History: {counted(len(history), 'version')}"])
    with form:
        for stored in rows(questions[questions.id == key], _Row):
            _form(set_name, stored)
    with versions:
        if version := draw.history(history):
            choices.show_set(set_name, reads.workspace().restore_questions([key], set_name, version=version))


def _form(set_name: str, stored: _Row) -> None:
    left, right = st.columns([3, 2], gap="medium")
    with left:
        kind = st.segmented_control("Type", TYPES, default=stored.type, required=True, format_func=str.capitalize)
        text = st.text_area("Question", stored.question)
        if kind == "multiple choice":
            options = _lines("Choices, one on each line", stored.choices)
            accepted = _right_choices(stored, options)
        else:
            what = "numbers" if kind == "numeric" else "answers"
            options, accepted = [], _lines(f"References: the accepted {what}, one on each line", stored.references)
    with right:
        context = st.text_area("Context, shown before the question", stored.context)
        tags = st.multiselect("Tags", known_tags(set_name), stored.tags, accept_new_options=True)
        source = st.text_input("Source", stored.source)
        with st.container(horizontal=True):
            written = st.text_input("Date written", stored.date_written, placeholder="Such as 2024-03-05")
            split = st.segmented_control("Split", SPLITS, default=stored.split, required=True, help=_SPLIT_HELP)
    if not st.button("Save", type="primary"):
        return
    if kind != "free text" and Question("", "", tuple(accepted), tuple(options)).type != kind:
        draw.refusal("Give each reference as a plain number." if kind == "numeric" else "Give two choices or more.")
        return
    with refusals.shown():
        row = _Row(stored.id, text, accepted, options, context, tags, source, written, split)
        summary = reads.workspace().save_questions(pd.DataFrame([row]), set_name)
        choices.show_set(set_name, None if summary.unchanged else summary)


def _right_choices(stored: _Row, options: list[str]) -> list[str]:
    before = references(Question("", "", tuple(stored.references), tuple(stored.choices)))
    # A choice that is only reworded stays the right one.
    reworded = dict(zip(stored.choices, options, strict=True)) if len(stored.choices) == len(options) else {}
    now = (choice if choice in options else reworded.get(choice) for choice in before)
    picked = st.multiselect("The right choice", options, [*filter(None, now)])
    # A reference that is a letter stays one while it names the same choice.
    return stored.references if (picked, options) == (before, stored.choices) else picked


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
        with refusals.shown():
            summary = reads.workspace().tag_questions(ids, set_name, add=add, remove=remove, split=split)
            choices.show_set(set_name, summary)
