"""Show a refusal as a message. It ends the block in which it was raised, and the rest of the page is still drawn."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from juryroom import JuryroomError
from juryroom_studio.widgets import draw


@contextmanager
def shown(*, toast: bool = False) -> Iterator[None]:
    """A widget's callback runs before the page is drawn, and needs a `toast`."""
    try:
        yield
    except JuryroomError as refusal:
        if toast:
            st.toast(draw.escaped(str(refusal)), icon=":material/error:", duration="long")
        else:
            draw.refusal(refusal)
