"""A check under way, or why the last one gave no result."""

import streamlit as st

from juryroom.errors import time_left
from juryroom.jobs.job import ACTIVE
from juryroom_studio.state import access, reads
from juryroom_studio.widgets import draw


def show(set_name: str, kind: str) -> bool:
    """True while the check is under way. The page then holds a ticking fragment: use `choices.link` on it."""
    progress = reads.workspace().check_progress(kind, set_name) if access.can_edit() else None
    if progress is None or progress.state == "done":
        return False
    if progress.state in ACTIVE:
        _watch(set_name, kind)
    elif progress.state == "stopped":
        st.caption(draw.escaped(progress.message))
    else:
        draw.refusal(progress.message)
    return progress.state in ACTIVE


@st.fragment(run_every=1)
def _watch(set_name: str, kind: str) -> None:
    progress = reads.workspace().check_progress(kind, set_name)
    if progress is None or progress.state not in ACTIVE:
        st.rerun()
    share = min(progress.download or progress.done / max(progress.total, 1), 1.0)
    words = " · ".join(filter(None, [progress.message, f"{share:.0%}" * bool(share), time_left(progress.seconds_left)]))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(share, draw.escaped(words))
        st.button("Stop", key=f"stop_{kind}", on_click=reads.workspace().stop_check, args=(kind, set_name))
