"""The form of one rubric. What is typed is kept, also across pages, until it is saved or discarded."""

import uuid
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import streamlit as st

from juryroom import JuryroomError
from juryroom.domain.scales import KINDS, PAIRWISE, PASS_FAIL, Scale, declared_scale, fold, scale_of_kind
from juryroom.features.sets import CriterionEntry
from juryroom_studio.widgets import draw

_text_input = partial(st.text_input, persist_state="session")
_checkbox = partial(st.checkbox, persist_state="session")

EACH_POINT = "Rate each point of a question's checklist"
NEEDS_PASSAGES = "Skip answers that have no passages"

_VALUES = {
    "ordinal": ("Levels, lowest first", "1-5", "A range, or words such as poor < fair < good"),
    "nominal": ("Categories", "", "Such as refusal, answer, off topic"),
    "numeric": ("Range", "0-100", "Such as 0-100"),
}


def _new_id() -> str:
    return uuid.uuid4().hex


@dataclass
class CriterionDraft:
    """As it was when the form opened. It and each anchor have an id, so that their widgets survive a removal above.

    `shown` are the levels as last drawn.
    """

    name: str = ""
    scale: str = "1-5"
    description: str = ""
    levels: dict[str, str] = field(default_factory=dict)
    anchors: dict[str, dict[str, str]] = field(default_factory=dict)
    each_point: bool = False
    needs_passages: bool = False
    shown: dict[str, str] | None = None
    id: str = field(default_factory=_new_id)

    @classmethod
    def of(cls, entry: CriterionEntry) -> "CriterionDraft":
        anchors = {_new_id(): anchor for anchor in entry["anchors"]}
        flags = entry.get("each_point", False), entry.get("needs_passages", False)
        return cls(entry["name"], entry["scale"], entry["description"], entry["levels"], anchors, *flags)


@dataclass
class Draft:
    """`name` is empty for a rubric that is not stored yet."""

    name: str
    criteria: list[CriterionDraft]
    id: str = field(default_factory=_new_id)


def edit_criteria(draft: Draft) -> list[CriterionEntry] | None:
    """The criteria as typed, or None while a scale cannot be read."""
    entries = []
    for criterion in draft.criteria:
        with st.container(border=True):
            entries.append(_criterion(criterion, draft))
    st.button("Add a criterion", icon=":material/add:", on_click=draft.criteria.append, args=(CriterionDraft(),))
    return None if None in entries else [entry for entry in entries if entry]


def _line(
    label: str, stored: str, key: str, hint: str | None = None, look: Literal["visible", "collapsed"] = "visible"
) -> str:
    """One line, unless a file gave the text several: a one-line box would drop the breaks."""
    if "\n" in stored:
        return st.text_area(label, stored, placeholder=hint, label_visibility=look, key=key, persist_state="session")
    return _text_input(label, stored, placeholder=hint, label_visibility=look, key=key)


def _criterion(entry: CriterionDraft, draft: Draft) -> CriterionEntry | None:
    stored = declared_scale(entry.scale)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = _text_input("Criterion", entry.name, placeholder="Such as clarity", width=220, key=f"{entry.id}_name")
        key = f"{entry.id}_kind"
        kind = st.selectbox("Scale", KINDS, KINDS.index(stored.kind), width=140, key=key, persist_state="session")
        values = ""
        if kind in _VALUES:
            label, usual, hint = _VALUES[kind]
            typed = stored.declaration if kind == stored.kind else usual
            values = _text_input(label, typed, placeholder=hint, help=draw.escaped(hint), key=f"{entry.id}_{kind}")
        if len(draft.criteria) > 1:
            st.button("Remove", key=f"{entry.id}_remove", on_click=draft.criteria.remove, args=(entry,))
    hint = "Such as: How easy is the answer to follow?"
    description = _line("The question that a rater answers", entry.description, f"{entry.id}_about", hint)
    try:
        scale = scale_of_kind(kind, values)
    except JuryroomError as refusal:
        st.warning(draw.escaped(str(refusal)))
        return None
    with st.container(horizontal=True):
        each_point = scale == PASS_FAIL and _checkbox(EACH_POINT, entry.each_point, key=f"{entry.id}_each_point")
        needs_passages = _checkbox(NEEDS_PASSAGES, entry.needs_passages, key=f"{entry.id}_needs_passages")
    left, right = st.columns(2, gap="medium")
    with left:
        levels = _levels(entry, scale)
    with right:
        st.caption("Anchors: example answers, each with the value that it deserves. Judges are shown them.")
        anchors = [_anchor(id_, entry, scale) for id_ in entry.anchors]
        st.button("Add an anchor", key=f"{entry.id}_anchor", on_click=entry.anchors.update, args=({_new_id(): {}},))
    return CriterionEntry(
        name=name,
        scale=scale.exact_declaration,
        description=description,
        levels=levels,
        anchors=anchors,
        each_point=each_point,
        needs_passages=needs_passages,
    )


def _levels(entry: CriterionDraft, scale: Scale) -> dict[str, str]:
    st.caption("What each end of the scale means" if scale.kind == "numeric" else "What each level means")
    labels = [scale.label(value) for value in scale.values]
    if scale.kind == "numeric":
        labels = sorted({*labels, *(value for value in entry.levels if scale.read(value) == value)}, key=float)
    # A level that is reworded keeps its description: by its word in any case, or else by its place.
    earlier = entry.shown or {label: entry.levels.get(label, "") for label in labels}
    by_word = {fold(label): meaning for label, meaning in earlier.items()}
    if len(earlier) == len(labels):
        moved = (pair for pair in zip(earlier, labels, strict=True) if fold(pair[0]) not in map(fold, labels))
        by_word = {fold(new): earlier[old] for old, new in moved} | by_word
    meanings = entry.shown = {}
    for label in labels:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.html(draw.text(label, "jr-name"), width=70)
            meaning, key = by_word.get(fold(label), entry.levels.get(label, "")), f"{entry.id}_level_{label}"
            meanings[label] = _line(draw.escaped(f"Level {label}"), meaning, key, look="collapsed")
    return {label: meaning for label, meaning in meanings.items() if meaning.strip()}


def _anchor(id_: str, entry: CriterionDraft, scale: Scale) -> dict[str, str]:
    anchor = entry.anchors[id_]

    def box(part: str, label: str) -> dict[str, str]:
        stored, key = anchor.get(part, ""), f"{id_}_{part}"
        long = "answer" in part
        typed = st.text_area(label, stored, key=key, persist_state="session") if long else _line(label, stored, key)
        return {part: typed} if typed.strip() else {}

    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            typed = box("question", "Question")
            value = _anchor_value(anchor.get("value", ""), scale, id_)
        typed |= box("answer", "Answer A" if scale == PAIRWISE else "Answer")
        typed |= box("other_answer", "Answer B") if scale == PAIRWISE else {}
        with st.container(horizontal=True, vertical_alignment="bottom"):
            typed |= box("reason", "Why")
            st.button("Remove", key=f"{id_}_remove", on_click=entry.anchors.__delitem__, args=(id_,))
    return {"value": value, **typed}


def _anchor_value(stored: str, scale: Scale, id_: str) -> str:
    if scale.kind == "numeric":
        return _text_input("Deserves", stored, width=110, key=f"{id_}_number")
    labels, key = [scale.label(value) for value in scale.values], f"{id_}_value"
    place = labels.index(stored) if stored in labels else None
    value = st.selectbox("Deserves", labels, place, placeholder="Choose", width=110, key=key, persist_state="session")
    return value or ""
