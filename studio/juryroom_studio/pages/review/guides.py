"""The rubric and the list of keys, each a key away."""

import streamlit as st

from juryroom_studio.pages.review.session import Session
from juryroom_studio.state import access
from juryroom_studio.widgets import cards, verdicts
from juryroom_studio.widgets.draw import tag, text

TRIAGE = {"→ or S": "Skip", "N": "Write a note; Enter gives the keys back", "C, then a digit": "Choose a cause"}
AUDIT = {
    "Enter or →": "After the reveal, go on",
    "R": "After the reveal, rule; then N for a note and C for a cause",
    "S": "Skip. This is recorded, with your note as the reason",
    "N": "Write a note, before or after your verdict; Enter gives the keys back",
}
_BOTH = {
    "←": "Go back",
    "U": "Undo",
    "X": "Retract the ruling",
    "F": "Fix the reference; Ctrl+Enter saves",
    "L": "The rubric's levels and anchors",
    "?": "This list",
}
# The keys of those who cannot rule.
_LOOKING, _LABELLING = ("→ or S", "←", "/", "L", "?"), ("Enter or →", "S", "N", "U")


def show(session: Session, own: dict[str, str]) -> None:
    if not session.items:
        return
    criterion = session.cases([session.item or session.items[-1]])[0].criterion
    scale = criterion.scale
    if scale.kind == "numeric":
        giving = {"A number, then Enter": "Give that score"}
    else:
        bound = {key: scale.label(value) for value, key in verdicts.keys(scale).items() if key}
        giving = {", ".join(bound): f"Give the verdict {', '.join(bound.values())}"}
    with st.popover("Rubric", key="rubric"), st.container(width=520):
        st.html(cards.rubric(criterion))
    with st.popover("Keys", key="key_list"), st.container(width=460):
        every = giving | own | _BOTH
        usable = every if access.can_edit() else {*_LOOKING, *([*giving, *_LABELLING] if own is AUDIT else ())}
        rows = (text(key, "jr-name") + text(does) for key, does in every.items() if key in usable)
        st.html(tag("div", "jr-keys", *rows))
