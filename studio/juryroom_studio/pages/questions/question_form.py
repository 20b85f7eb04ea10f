"""One question in a form, with its history; and tags for several at once."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pandas as pd
import streamlit as st

from juryroom.domain.records import SPLITS, TYPES, Question
from juryroom.errors import counted
from juryroom.features.definitions import references
from juryroom.features.sets import NO_TEXT, history_cell, read_history
from juryroom.frames import rows
from juryroom.workspace import Workspace
from juryroom_studio.pages.questions import conversation_form
from juryroom_studio.pages.questions.conversation_form import Conversation
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import draw, refusals

_SPLIT_HELP = "A private question is left out of exports unless you ask for it."
_CONVERSATION_HELP = "Give questions that are turns of one conversation the same name. Intervals count them as one."
_POINTS = "Points, one on each line, after an optional signed weight"
_EXAMPLE_POINTS = "+5 Names the dose\nAsks about allergies\n-3 Invents a study"
_SENT_IF_EDITED = ("history", "turns", "checklist", "conversation")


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
    history: str = ""
    turns: list[str] = field(default_factory=list)
    checklist: str = ""
    reference_material: str = ""
    conversation: str = ""


def known_tags(set_name: str) -> list[str]:
    return sorted({tag for tags in reads.cached(Workspace.questions, set_name).tags for tag in tags}, key=str.casefold)


def question_dialog(set_name: str, key: str | None = None) -> None:
    questions = reads.cached(Workspace.questions, set_name)
    stored = next(iter(rows(questions[questions.id == key], _Row)), _Row())
    _dialog(set_name, stored, Conversation.of(read_history(stored.history), stored.turns))


@st.dialog("Question", width="large")
def _dialog(set_name: str, stored: _Row, conversation: Conversation) -> None:
    history = reads.workspace().history(stored.id, set_name) if stored.id else None
    titles = [f"Edit {draw.escaped(stored.id)}" if stored.id else "New question", "Conversation", "Checklist"]
    tabs = st.tabs(titles + ([] if history is None else [f"History: {counted(len(history), 'version')}"]))
    with tabs[0]:
        row = _basics(set_name, stored)
    with tabs[1]:
        left, right = st.columns([3, 2], gap="medium")
        with left:
            earlier = conversation_form.edit_history(conversation, read_history(stored.history))
        with right:
            turns = conversation_form.edit_turns(conversation)
            name = st.text_input("Part of the conversation", stored.conversation, help=_CONVERSATION_HELP)
    with tabs[2]:
        left, right = st.columns([3, 2], gap="medium")
        points = left.text_area(_POINTS, stored.checklist, height=280, placeholder=_EXAMPLE_POINTS)
        left.caption("The rubric checklist judges each point. A score is the weights met over the positive weights.")
        material = right.text_area("Reference material, for judges only", stored.reference_material, height=280)
    if history is not None:
        with tabs[3]:
            if version := draw.history(history):
                choices.show_set(set_name, reads.workspace().restore_questions([stored.id], set_name, version=version))
    if st.button("Save", type="primary"):
        row = replace(row, history=history_cell(earlier), turns=turns, conversation=name)
        _save(set_name, stored, replace(row, checklist=points, reference_material=material))


def _basics(set_name: str, stored: _Row) -> _Row:
    left, right = st.columns([3, 2], gap="medium")
    with left:
        kind = st.segmented_control("Type", TYPES, default=stored.type, required=True, format_func=str.capitalize)
        text = st.text_area("Question", stored.question, placeholder=NO_TEXT if stored.id else None)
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
    return _Row(stored.id, text, accepted, options, context, tags, source, written, split, kind)


def _save(set_name: str, stored: _Row, row: _Row) -> None:
    if row.type != "free text" and Question("", "", tuple(row.references), tuple(row.choices)).type != row.type:
        draw.refusal("Give each reference as a plain number." if row.type == "numeric" else "Give two choices or more.")
        return
    # What was not edited is not sent, and so stays exactly as it is stored.
    unedited = [name for name in _SENT_IF_EDITED if getattr(row, name) == getattr(stored, name)]
    with refusals.shown():
        summary = reads.workspace().save_questions(pd.DataFrame([row]).drop(columns=unedited), set_name)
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
