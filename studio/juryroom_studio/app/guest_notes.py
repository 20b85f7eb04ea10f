"""What the frame shows in a team demo: who you are, what guests cannot see, and the way back to a fresh demo."""

import streamlit as st

from juryroom.defaults import DEMO_SETS
from juryroom.errors import counted, listed
from juryroom_studio.state import access, choices, reads, switching, unsaved
from juryroom_studio.widgets import draw, refusals


def sidebar() -> None:
    if not access.can_edit():
        name = access.guest_name()
        st.html(draw.text(f"You are {name}, a guest" if name else "Read-only", "jr-label"))
        return
    folder = reads.workspace().path
    st.html(draw.text(f"Workspace: {folder.name}", "jr-label", title=str(folder)))
    if choices.set_name() in DEMO_SETS and st.button("Reset the demo", icon=":material/restart_alt:", type="tertiary"):
        _reset()


def say_hidden(page: str) -> None:
    """A live round has no private items for the host either."""
    set_name = choices.set_name()
    if access.can_edit() or not set_name or page == "Live round":
        return
    if count := reads.guest().hidden(set_name):
        st.caption(
            f"Hidden here: {counted(count, 'private question')}. Every count and figure is for the other questions "
            "alone, and may differ from that of the whole set."
        )


@st.dialog("Reset the demo")
def _reset() -> None:
    found = reads.workspace().reset_demo(dry_run=True)
    if found.sets:
        draw.words(
            f"This puts {listed(found.sets)} back as shipped. Every label, ruling, run and edit in them is deleted "
            "for good. Your other sets, rubrics, agents and annotators stay."
        )
    if found.note:
        draw.words(found.note)
    if found.sets and st.button("Delete and reset", type="primary"):
        with refusals.shown():
            with st.spinner("Loading the demo"):
                reads.workspace().reset_demo()
            for set_name in found.sets:
                unsaved.forget(set_name)
            kept = {name: choices.get(name) for name in ("set", "as")}
            switching.move_on()
            st.session_state.chosen = kept
            st.rerun()
