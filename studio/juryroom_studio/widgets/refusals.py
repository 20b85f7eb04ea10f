"""Show a refusal as a message. It ends the block in which it was raised, and the rest of the page is still drawn."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from juryroom import JuryroomError
from juryroom_studio.widgets import draw


@contextmanager
def shown(*, toast: bool = False) -> Iterator[None]:
    try:
        yield
    except JuryroomError as refusal:
        if toast:
            st.toast(draw.escaped(str(refusal)), icon=":material/error:", duration="long")
        else:
            draw.refusal(refusal)


# Wraps a widget's callback, which runs before there is a page to draw on.
as_toast = shown(toast=True)
