"""Send the keys of the item on screen to keys.js."""

from dataclasses import dataclass, field
from importlib.resources import files

import streamlit as st

_JS = (files("juryroom_studio.pages.review") / "keys.js").read_text(encoding="utf-8")
_CSS = """
.notice:not(:empty) {
  position: fixed; bottom: 5rem; left: 50%; transform: translateX(-50%); z-index: 1000000;
  padding: 0.5rem 1rem; border-radius: 0.4rem; background: #f0b04a; color: #1c1400;
}
"""


@dataclass
class Bindings:
    """`buttons` maps keys to the widget keys of buttons, and `hints` those to the sign drawn on them.

    `idle` has advice for keys that do nothing just now. `ahead` is the next `item`, its `html`, and the `keys` that
    lead to it. `box` is the widget key of the field that takes the focus, and `note` that of the note's,
    which starts with a text if `has_note`.
    """

    buttons: dict[str, str] = field(default_factory=dict)
    hints: dict[str, str] = field(default_factory=dict)
    idle: dict[str, str] = field(default_factory=dict)
    ahead: dict[str, object] | None = None
    box: str | None = None
    note: str | None = None
    has_note: bool = False


def listen(bindings: Bindings, turn: str, item: str | None) -> None:
    """Keys are in lower case. Call last, so that the item is drawn before they count."""
    listener = st.components.v2.component(
        "review_keys", html='<div class="notice" role="alert"></div>', css=_CSS, js=_JS
    )
    listener(key="keys", data=vars(bindings) | {"turn": turn, "item": item})
