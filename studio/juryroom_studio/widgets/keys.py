"""Review's keyboard."""

from dataclasses import dataclass, field
from importlib.resources import files

import streamlit as st

from juryroom.domain.scales import Scale
from juryroom_studio.widgets import draw

# A note is sent after this pause, so that a reload or the end of a round does not lose it.
TYPING_PAUSE = "600ms"

_JS = (files("juryroom_studio.widgets") / "keys.js").read_text(encoding="utf-8")
_CSS = """
.notice:not(:empty) {
  position: fixed; bottom: 5rem; left: 50%; transform: translateX(-50%); z-index: 1000000;
  padding: 0.5rem 1rem; border-radius: 0.4rem; background: #f0b04a; color: #1c1400;
}
"""


def verdict_keys(scale: Scale) -> dict[str, str | None]:
    """The key for each value, in the order of the buttons. Past ten values there are only buttons."""
    if scale.kind == "pass/fail":
        return {"1": "1", "0": "0"}
    if scale.kind == "pairwise":
        return {"A": "A", "tie": "T", "B": "B"}
    if any(value.lstrip("-").isdigit() for value in scale.values):
        # A digit never stands for a number other than itself, but for 0 as 10 where that is free.
        spare = {} if "0" in scale.values else {"10": "0"}
        return {value: value if len(value) == 1 and value.isdigit() else spare.get(value) for value in scale.values}
    return {value: str((place + 1) % 10) if place < 10 else None for place, value in enumerate(scale.values)}


def verdict_label(scale: Scale, value: str) -> str:
    """For its button."""
    return draw.escaped(scale.label(value).capitalize() if scale.kind == "pass/fail" else value)


def bound(scale: Scale) -> list[str]:
    """The keys that give a verdict at one press."""
    return [] if scale.kind == "numeric" else list(filter(None, verdict_keys(scale).values()))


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
