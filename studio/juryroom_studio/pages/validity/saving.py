"""What the forms on validity share."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from juryroom import JuryroomError
from juryroom_studio.state import choices
from juryroom_studio.widgets import draw


def attempt(store: Callable[[], Any]) -> None:
    """Close the dialog if `store` succeeds, keeping the notes that it returns. Otherwise say why not."""
    try:
        with st.spinner("Saving"):
            notes = store()
    except JuryroomError as refusal:
        draw.refusal(refusal)
    else:
        st.session_state.validity_said = _place(), tuple(notes or ())
        st.rerun()


def said() -> None:
    """What the last import on this tab had to say."""
    place, notes = st.session_state.get("validity_said", (None, ()))
    if notes and place == _place():
        st.info(draw.escaped(" ".join(notes)))


def _place() -> list[str]:
    return choices.get("set") + choices.get("validity")
