"""Ask before someone else's workspace runs or calls anything."""

import pandas as pd
import streamlit as st

from juryroom.domain.records import digest
from juryroom.domain.scales import fold
from juryroom.errors import listed
from juryroom_studio.state import switching
from juryroom_studio.widgets import draw


def ask(name: str | None = None) -> bool:
    """Draws the question if anything awaits consent, or with `name`, if that agent or judge does. Says if it did."""
    workspace = switching.shown()
    every = workspace.permissions()
    waiting = every[~every.agreed]
    if not any(name is None or fold(name) in map(fold, users) for users in waiting.used_by):
        return False
    with st.container(border=True):
        st.warning(
            "This workspace names code or servers that you have not agreed to on this computer. You can read and "
            "label everything; none of the following happens until you agree.",
            icon=":material/gpp_maybe:",
        )
        actions(waiting)
        with st.container(horizontal=True, vertical_alignment="center"):
            # Under this key, a click agrees to no list but the one that was shown.
            if st.button("Agree to all of these", key=f"agree_{digest(ascii(list(waiting.action)))}"):
                workspace.consent()
                st.rerun()
            st.caption("Only if you trust where it came from. Code runs with your files and keys.")
    return True


def actions(permissions: pd.DataFrame) -> None:
    lines = (
        draw.tag("li", "", draw.text(action, name="span"), draw.text(f" · {listed(users)}", "jr-label", "span"))
        for action, users in zip(permissions.action, permissions.used_by, strict=True)
    )
    st.html(draw.tag("ul", "jr-notes", *lines))
