"""Who is at this browser."""

import streamlit as st

from juryroom.domain.scales import fold
from juryroom.workspace import Workspace
from juryroom_studio.state import access, choices, reads
from juryroom_studio.widgets import refusals

_KEY = "choose_as"


def name() -> str | None:
    return next(iter(choices.get("as")), None) if access.can_edit() else access.guest_name()


def ask(set_name: str, *, labelled: bool = True, hint: str = "Your name", width: int = 170) -> str | None:
    """A box in which to pick your name or type a new one. None until someone has.

    Review draws it at every key press, so the names are read only on arriving at a page or a set.
    A guest gave their name on logging in, and gets no box.
    """
    if not access.can_edit():
        return name()
    if st.session_state.just_arrived or st.session_state.get("known_people", [None])[0] != set_name:
        st.session_state.known_people = set_name, list(reads.cached(Workspace.annotators, set_name).name)
    known = {fold(person): person for person in st.session_state.known_people[1]}
    chosen = name()
    chosen = st.session_state[_KEY] = known.setdefault(fold(chosen), chosen) if chosen and fold(chosen) else None
    st.selectbox(
        "You are",
        list(known.values()),
        index=None,
        placeholder=hint,
        accept_new_options=True,
        key=_KEY,
        on_change=_choose,
        args=(list(known),),
        width=width,
        label_visibility="visible" if labelled else "collapsed",
    )
    choices.publish("as", *filter(None, [chosen]))
    if host := access.visitor():
        host.name = chosen
    return chosen


def forget_names() -> None:
    """Call after changing who the annotators are."""
    st.session_state.pop("known_people", None)


@refusals.as_toast
def _choose(known: list[str]) -> None:
    chosen = st.session_state[_KEY]
    if chosen and fold(chosen) not in known:
        chosen = reads.workspace().save_annotator(chosen)
        forget_names()
    choices.put("as", *filter(None, [chosen]))
