"""Review's keys: send those of the item on screen to keys.js, and list them for the user."""

from dataclasses import dataclass, field
from importlib.resources import files

import streamlit as st

from juryroom_studio.pages.review.session import Session
from juryroom_studio.state import access
from juryroom_studio.widgets import cards, panes, verdicts
from juryroom_studio.widgets.draw import tag, text

_JS = (files("juryroom_studio.pages.review") / "keys.js").read_text(encoding="utf-8")
_CSS = """
.notice:not(:empty) {
  position: fixed; bottom: 5rem; left: 50%; transform: translateX(-50%); z-index: 1000000;
  padding: 0.5rem 1rem; border-radius: 0.4rem; background: #f0b04a; color: #1c1400;
}
"""
TRIAGE = {
    "→ or S": "Skip",
    "N": "Write a note; Enter gives the keys back",
    "C, then a digit": "Choose a cause",
    "P": "The exact prompts and replies",
}
AUDIT = {
    "Enter or →": "After the reveal, go on",
    "R": "After the reveal, rule; then N for a note and C for a cause",
    "S": "Skip. This is recorded, with your note as the reason",
    "N": "Write a note, before or after your verdict; Enter gives the keys back",
}
FAILURES = {
    "N": "Write a note. It is stored as you type, and Enter gives the keys back",
    "J or K, then N": "Write a note on the marked step",
    "Enter or →, ←": "The next answer; the one before",
    "1 to 9": "Tag the answer with that mode, or take the tag off",
    "M": "Tag it with a mode by name, which may be new",
    **panes.KEYS,
    "W": "Say who you are",
    "?": "This list",
}
_BOTH = {
    "←": "Go back",
    "U": "Undo",
    "X": "Retract the ruling",
    "F": "Fix the reference; Ctrl+Enter saves",
    "W": "Say who you are",
    "L": "The rubric's levels and anchors",
    "?": "This list",
}
# The keys of those who cannot rule.
_LOOKING, _LABELLING = ("→ or S", "←", "/", "L", "?", *panes.KEYS), ("Enter or →", "S", "N", "U")


@dataclass
class Bindings:
    """`buttons` maps keys to the widget keys of buttons, and `hints` those to the sign drawn on them.

    `idle` has advice for keys that do nothing just now. `ahead` has the next item's `panes`, and the `keys` that
    lead to it. `box` is the widget key of the field that takes the focus, and `note` that of the note's,
    which starts with a text if `has_note`. With `cites`, a note begins with the number of the marked step.
    """

    buttons: dict[str, str] = field(default_factory=dict)
    hints: dict[str, str] = field(default_factory=dict)
    idle: dict[str, str] = field(default_factory=dict)
    ahead: dict[str, object] | None = None
    box: str | None = None
    note: str | None = None
    has_note: bool = False
    cites: bool = False


def listen(bindings: Bindings, turn: str, item: str | None) -> None:
    """Keys are in lower case. Call last, so that the item is drawn before they count."""
    listener = st.components.v2.component(
        "review_keys", html='<div class="notice" role="alert"></div>', css=_CSS, js=_JS
    )
    listener(key="keys", data=vars(bindings) | {"turn": turn, "item": item})


def guides(session: Session, own: dict[str, str]) -> None:
    """The rubric and the list of keys, each a key away. `own` has the keys of the mode."""
    if not session.items:
        return
    criterion = session.cases([session.item or session.items[-1]])[0].criterion
    scale = criterion.scale
    if scale.kind == "numeric":
        giving = {"A number, then Enter": "Give that score"}
    else:
        bound = {key: scale.label(value) for value, key in verdicts.keys(scale).items() if key}
        giving = {", ".join(bound): f"Give the verdict {', '.join(bound.values())}"}
    with st.popover("Rubric", key="rubric", type="tertiary"), st.container(width=520):
        st.html(cards.rubric(criterion))
    every = giving | own | panes.KEYS | _BOTH
    usable = every if access.can_edit() else {*_LOOKING, *([*giving, *_LABELLING] if own is AUDIT else ())}
    key_list({key: does for key, does in every.items() if key in usable})


def key_list(keys: dict[str, str]) -> None:
    with st.popover("Keys", key="key_list", type="tertiary"), st.container(width=560):
        st.html(tag("div", "jr-keys", *(text(key, "jr-name") + text(does) for key, does in keys.items())))
