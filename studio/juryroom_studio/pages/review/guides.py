"""The rubric and the list of keys, each a key away."""

import streamlit as st

from juryroom_studio.pages.review.sitting import Sitting
from juryroom_studio.state import access
from juryroom_studio.widgets import cards, keys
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


def show(sitting: Sitting, own: dict[str, str]) -> None:
    if not sitting.items:
        return
    criterion = sitting.cases([sitting.item or sitting.items[-1]])[0].criterion
    scale = criterion.scale
    if scale.kind == "numeric":
        verdicts = {"A number, then Enter": "Give that score"}
    else:
        bound = {key: scale.label(value) for value, key in keys.verdict_keys(scale).items() if key}
        verdicts = {", ".join(bound): f"Give the verdict {', '.join(bound.values())}"}
    with st.popover("Rubric", key="rubric"), st.container(width=520):
        st.html(cards.rubric(criterion))
    with st.popover("Keys", key="key_list"), st.container(width=460):
        every = (verdicts | own | _BOTH).items()
        if not access.can_edit():
            usable = {*_LOOKING, *([*verdicts, *_LABELLING] if own is AUDIT else ())}
            every = {key: does for key, does in every if key in usable}.items()
        rows = (text(key, "jr-name") + text(does) for key, does in every)
        st.html(tag("div", "jr-keys", *rows))
