"""The annotators, with each one's progress and a link to their own queue."""

from typing import NamedTuple
from urllib.parse import urlencode, urljoin

import streamlit as st

from juryroom.errors import counted
from juryroom.frames import records
from juryroom.workspace import Workspace
from juryroom_studio.state import access, choices, reads
from juryroom_studio.widgets import annotator, draw, refusals

_FREEING = "A guest's name stays with their browser. Free it when they come on another, or if someone else took it."
_WIDTHS = [3, 3, 3, 1.2, 1.2, 1.2, 1.2, 3.2]


class _Person(NamedTuple):
    """The counts are those of the chosen set, if there is one."""

    name: str = ""
    field: str = ""
    experience: str = ""
    assigned: int = 0
    open: int = 0
    done: int = 0
    skipped: int = 0


def show(set_name: str | None, criterion: str | None) -> list[str]:
    """Returns their names."""
    workspace = reads.workspace()
    people = reads.cached(Workspace.annotators, set_name, criterion=criterion) if set_name else workspace.annotators()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(
            "**Annotators** are shared by all sets. Each works through their own queue, blind to all other verdicts."
            if len(people)
            else "**Nobody labels yet.** Add the people who will, three if you can, so that they can be compared."
        )
        if len(archived := workspace.annotators(archived=True)):
            with st.popover(f"Archived · {len(archived)}"):
                for place, name in enumerate(archived.name):
                    st.button(draw.escaped(f"Bring back {name}"), key=f"back_{place}", on_click=_restore, args=(name,))
        if st.button("Add an annotator", icon=":material/person_add:", type="secondary" if len(people) else "primary"):
            _edit(_Person(), set_name, criterion)
    if len(people):
        with st.container(border=True, gap="xsmall"):
            for column, title in zip(st.columns(_WIDTHS), people.columns, strict=False):
                column.html(draw.text(title.capitalize(), "jr-label"))
            for row in records(draw.paged(people, "annotators")):
                _row(_Person(**row), set_name, criterion)
    return list(people.name)


def pick(label: str, names: list[str]) -> list[str]:
    """Starts at the saved annotators: people who are known only from a file are seldom at hand."""
    saved = [name for name in reads.workspace().annotators().name if name in names]
    hint = "Choose people" if names else "Add an annotator first"
    return st.multiselect(label, names, saved, key=f"{label}_{names}_{saved}", placeholder=hint)


def _row(person: _Person, set_name: str | None, criterion: str | None) -> None:
    *cells, actions = st.columns(_WIDTHS, vertical_alignment="center")
    counts = [f"{count:,}" for count in person[3:]] if set_name else []
    for place, (cell, words) in enumerate(zip(cells, [*person[:3], *counts], strict=False)):
        cell.html(draw.text(words or "–", "jr-text" if place else "jr-name"))
    with actions, st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="right"):
        if criterion:
            choices.link("Review", "Their queue", **_queue(person.name, criterion))
        if st.button("Edit", key=f"edit_{person.name}", type="tertiary"):
            _edit(person, set_name, criterion)


def _queue(name: str, criterion: str) -> dict[str, str]:
    return {"criterion": criterion, "mode": "audit", "as": name}


def _restore(name: str) -> None:
    reads.workspace().save_annotator(name)
    annotator.forget_names()


@st.dialog("Annotator")
def _edit(person: _Person, set_name: str | None, criterion: str | None) -> None:
    workspace, known = reads.workspace(), bool(person.name)
    with st.form("annotator", border=False):
        name = st.text_input("Name", person.name, disabled=known)
        field = st.text_input("Field", person.field, placeholder="Such as medicine")
        experience = st.text_input("Experience", person.experience, placeholder="Such as 6 years")
        with st.container(horizontal=True):
            save = st.form_submit_button("Save", type="primary")
            withdraw = person.open and st.form_submit_button(f"Withdraw {counted(person.open, 'open item')}")
            archive = known and st.form_submit_button("Archive", help="Their labels stay. Their open items go back.")
            free = known and access.login and st.form_submit_button("Free the name", help=_FREEING)
    if known and set_name and criterion:
        st.caption("Their queue:" if access.login else "Their queue, for any browser on this computer:")
        query = urlencode({"set": set_name, **_queue(name, criterion)})
        studio = access.login.addresses[0] if access.login else st.context.url or "/"
        st.code(urljoin(studio, f"review?{query}"), language=None, wrap_lines=True)
    with refusals.shown():
        if save:
            # Adding a name that is already there must not blank what is known of them.
            blank = "" if known else None
            workspace.save_annotator(name, field=field or blank, experience=experience or blank)
        elif withdraw and set_name:
            workspace.withdraw(name, set_name, criterion=criterion)
        elif archive:
            workspace.archive_annotator(name)
        elif free:
            workspace.free_name(name)
            st.success(draw.escaped(f"The next guest who joins as {name} has the name, and the work done under it."))
        if save or withdraw or archive:
            annotator.forget_names()
            st.rerun()
