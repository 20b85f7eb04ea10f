"""What the forms on validity share."""

from collections.abc import Callable

import streamlit as st

from juryroom_studio.state import choices
from juryroom_studio.widgets import draw, refusals


def attempt(store: Callable[[], tuple[str, ...] | None]) -> None:
    """Close the dialog if `store` succeeds, keeping the notes that it returns. Otherwise say why not."""
    with refusals.shown(), st.spinner("Saving"):
        st.session_state.validity_notes = _place(), store()
        st.rerun()


def show_notes() -> None:
    """The notes of the last import on this tab."""
    place, notes = st.session_state.get("validity_notes", (None, ()))
    if notes and place == _place():
        st.info(draw.escaped(" ".join(notes)))


def _place() -> list[str]:
    return choices.get("set") + choices.get("validity")
