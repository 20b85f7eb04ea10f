"""The form of one rubric. What is typed is kept, also across pages, until it is saved or discarded."""

import uuid
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from juryroom import JuryroomError
from juryroom.domain.scales import KINDS, PAIRWISE, Scale, declared_scale, fold, scale_of_kind
from juryroom_studio.widgets import draw

Entry = dict[str, Any]

_VALUES = {
    "ordinal": ("Levels, lowest first", "1-5", "A range, or words such as poor < fair < good"),
    "nominal": ("Categories", "", "Such as refusal, answer, off topic"),
    "numeric": ("Range", "0-100", "Such as 0-100"),
}


def _part(entry: Entry) -> Entry:
    """With an id of its own, so that its widgets stay with it when one before it is removed."""
    return {**entry, "id": uuid.uuid4().hex}


@dataclass
class Draft:
    """`name` is empty for a rubric that is not stored yet; `criteria` are as they were when the form opened."""

    name: str
    criteria: list[Entry]
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    def __post_init__(self) -> None:
        self.criteria = [_part(entry | {"anchors": list(map(_part, entry["anchors"]))}) for entry in self.criteria]
        if not self.criteria:
            self.add_criterion()

    def add_criterion(self) -> None:
        self.criteria.append(_part({"name": "", "scale": "1-5", "description": "", "levels": {}, "anchors": []}))


def edit_criteria(draft: Draft) -> list[Entry] | None:
    """The criteria as typed, or None while a scale cannot be read."""
    entries = []
    for entry in draft.criteria:
        with st.container(border=True):
            entries.append(_criterion(entry, draft))
    st.button("Add a criterion", icon=":material/add:", on_click=draft.add_criterion)
    return None if None in entries else [entry for entry in entries if entry]


def _kept(entry: Entry, name: str) -> dict[str, Any]:
    return {"key": f"{entry['id']}_{name}", "persist_state": "session"}


def _line(label: str, stored: str, **options: Any) -> str:
    """One line, unless a file gave the text several: a one-line box would drop the breaks."""
    box: Any = st.text_area if "\n" in stored else st.text_input
    return str(box(label, stored, **options))


def _criterion(entry: Entry, draft: Draft) -> Entry | None:
    stored = declared_scale(entry["scale"])
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input(
            "Criterion", entry["name"], placeholder="Such as clarity", width=220, **_kept(entry, "name")
        )
        kind = st.selectbox("Scale", KINDS, KINDS.index(stored.kind), width=140, **_kept(entry, "kind"))
        values = ""
        if kind in _VALUES:
            label, usual, hint = _VALUES[kind]
            typed = stored.declaration if kind == stored.kind else usual
            values = st.text_input(label, typed, placeholder=hint, help=draw.escaped(hint), **_kept(entry, kind))
        if len(draft.criteria) > 1:
            st.button("Remove", key=f"{entry['id']}_remove", on_click=draft.criteria.remove, args=(entry,))
    hint = "Such as: How easy is the answer to follow?"
    description = _line(
        "The question that a rater answers", entry["description"], placeholder=hint, **_kept(entry, "about")
    )
    try:
        scale = scale_of_kind(kind, values)
    except JuryroomError as refusal:
        st.warning(draw.escaped(str(refusal)))
        return None
    left, right = st.columns(2, gap="medium")
    with left:
        levels = _levels(entry, scale)
    with right:
        st.caption("Anchors: example answers, each with the value that it deserves. Judges are shown them.")
        anchors = [_anchor(anchor, entry, scale) for anchor in entry["anchors"]]
        st.button("Add an anchor", key=f"{entry['id']}_anchor", on_click=entry["anchors"].append, args=(_part({}),))
    typed_scale = scale.exact_declaration
    return {"name": name, "scale": typed_scale, "description": description, "levels": levels, "anchors": anchors}


def _levels(entry: Entry, scale: Scale) -> dict[str, str]:
    st.caption("What each end of the scale means" if scale.kind == "numeric" else "What each level means")
    labels = [scale.label(value) for value in scale.values]
    if scale.kind == "numeric":
        labels = sorted({*labels, *(value for value in entry["levels"] if scale.read(value) == value)}, key=float)
    # A level that is reworded keeps its description: by its word in any case, or else by its place.
    earlier: dict[str, str] = entry.setdefault("shown", {label: entry["levels"].get(label, "") for label in labels})
    by_word = {fold(label): meaning for label, meaning in earlier.items()}
    if len(earlier) == len(labels):
        moved = (pair for pair in zip(earlier, labels, strict=True) if fold(pair[0]) not in map(fold, labels))
        by_word = {fold(new): earlier[old] for old, new in moved} | by_word
    meanings = entry["shown"] = {}
    for label in labels:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.html(draw.text(label, "jr-name"), width=70)
            meanings[label] = _line(
                draw.escaped(f"Level {label}"),
                by_word.get(fold(label), entry["levels"].get(label, "")),
                label_visibility="collapsed",
                **_kept(entry, f"level_{label}"),
            )
    return {label: meaning for label, meaning in meanings.items() if meaning.strip()}


def _anchor(anchor: Entry, entry: Entry, scale: Scale) -> Entry:
    def box(part: str, label: str) -> dict[str, str]:
        typed = (st.text_area if "answer" in part else _line)(label, anchor.get(part, ""), **_kept(anchor, part))
        return {part: typed} if typed.strip() else {}

    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            typed = box("question", "Question")
            if scale.kind == "numeric":
                value = st.text_input("Deserves", anchor.get("value", ""), width=110, **_kept(anchor, "number"))
            else:
                labels = [scale.label(value) for value in scale.values]
                place = labels.index(anchor["value"]) if anchor.get("value") in labels else None
                value = st.selectbox(
                    "Deserves", labels, place, placeholder="Choose", width=110, **_kept(anchor, "value")
                )
        typed |= box("answer", "Answer A" if scale == PAIRWISE else "Answer")
        typed |= box("other_answer", "Answer B") if scale == PAIRWISE else {}
        with st.container(horizontal=True, vertical_alignment="bottom"):
            typed |= box("reason", "Why")
            st.button("Remove", key=f"{anchor['id']}_remove", on_click=entry["anchors"].remove, args=(anchor,))
    return {"value": value or "", **typed}
