"""What every page that takes a verdict shares: its keys and labels, the box for a score, and the box for a note."""

from collections.abc import Callable
from typing import Literal, TypedDict

import streamlit as st

from juryroom.domain.scales import Scale
from juryroom_studio.widgets import draw

# A note is sent after this pause, so that a reload or the end of a round does not lose it.
_TYPING_PAUSE = "600ms"

ButtonType = Literal["primary", "secondary", "tertiary"]


class ButtonLook(TypedDict, total=False):
    type: ButtonType
    icon: str
    help: str | None
    width: int | Literal["content"]
    disabled: bool


def keys(scale: Scale) -> dict[str, str | None]:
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


def label(scale: Scale, value: str) -> str:
    """For its button."""
    return draw.escaped(scale.label(value).capitalize() if scale.kind == "pass/fail" else value)


def one_press_keys(scale: Scale) -> list[str]:
    return [] if scale.kind == "numeric" else list(filter(None, keys(scale).values()))


def score_box(
    scale: Scale,
    key: str,
    verb: str,
    give: Callable[[str], None],
    now: str | None = None,
    *,
    look: ButtonType = "primary",
    clear: bool = False,
    name: str = "Score",
) -> None:
    """For a numeric scale. It is a form, so that only Enter or the button counts, and leaving the box does not."""

    def submit() -> None:
        if st.session_state[key] is not None:
            give(f"{st.session_state[key]:.12g}")

    (low, high), start = scale.bounds, None if now is None else float(now)
    hint = f"{low:g} to {high:g}, then Enter"
    with (
        st.form(f"form_{key}", clear_on_submit=clear, border=False, width=300),
        st.container(horizontal=True, key="score"),
    ):
        st.number_input(name, low, high, start, format="%g", placeholder=hint, label_visibility="collapsed", key=key)
        st.form_submit_button(verb, type=look, on_click=submit)


def note_box(note: str, hint: str, key: str, keep: Callable[[str], None]) -> None:
    """`keep` gets the text at each pause in the typing."""
    st.text_input(
        "Note",
        note,
        placeholder=hint,
        label_visibility="collapsed",
        key=key,
        live=_TYPING_PAUSE,
        on_change=lambda: keep(st.session_state[key]),
    )
