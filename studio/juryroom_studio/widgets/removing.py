"""The dialogs that undo an import, rename a set, and delete. Each shows what would go before it asks."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from juryroom.errors import counted
from juryroom.features.removal import Removal
from juryroom_studio.state import choices, reads, unsaved
from juryroom_studio.widgets import draw, refusals

Remove = Callable[..., Removal]


@refusals.shown()
def confirm(remove: Remove, asked: object, button: str, set_name: str | None = None) -> None:
    """`asked` tells one removal from another. A click confirms only the counts and backups that were shown."""
    _close_if_done(set_name)
    preview = _preview(remove, asked)
    draw.words(str(preview))
    draw.changes_table(preview.changes, "Now", "After the undo")
    if preview.warning:
        st.warning(draw.escaped(preview.warning), icon=":material/warning:")
    draw.notes(preview.notes)
    backups = False
    if preview.backups:
        backups = st.checkbox(
            f"Also delete {counted(len(preview.backups), 'backup')} with this data, and all else in there"
        )
        draw.notes(preview.backups)
    agreed = not preview.warning or st.checkbox("Remove the later work too", key=f"later_{asked}_{preview.warning}")
    with st.container(horizontal=True, vertical_alignment="center"):
        pressed = st.button(
            button, type="primary", disabled=not agreed, key=f"remove_{asked}_{preview}_{preview.backups}"
        )
        st.caption("What goes is erased from the workspace, and cannot be brought back.")
    if pressed:
        with st.spinner("Erasing"):
            later = {"later_work": True} if preview.warning else {}
            _results().append(remove(delete_backups=backups, **later))
        _close_if_done(set_name)


def _results() -> list[Removal]:
    """A second click ends the script at its next use of the session, so the result goes into a list that is there."""
    results: list[Removal] = st.session_state.setdefault("removal_results", [])
    return results


def _close_if_done(set_name: str | None) -> None:
    if _results():
        _forget(set_name)
        st.rerun()


def _preview(remove: Remove, asked: object) -> Removal:
    """Kept, because it rehearses the whole removal."""
    key = asked, reads.workspace().revision(), list(reads.workspace().backups().file)
    if st.session_state.get("removal_preview", (None,))[0] != key:
        with st.spinner("Counting"):
            st.session_state.removal_preview = key, remove(dry_run=True)
    preview: Removal = st.session_state.removal_preview[1]
    return preview


def _forget(set_name: str | None) -> None:
    """No cache would serve the removed text again, but it should not stay in memory either."""
    st.cache_data.clear()
    for name in ("removal_preview", "previews", "stored"):
        st.session_state.pop(name, None)
    if set_name:
        st.session_state.get("drafts", {}).pop(set_name, None)
        if set_name not in list(reads.workspace().sets().name):
            unsaved.forget(set_name)
            choices.put("set")


def said() -> None:
    """What the last removal did."""
    if results := _results():
        done = results.pop()
        st.success(draw.escaped(str(done)), icon=":material/check:")
        deleted = (f"Deleted the backup {file}." for file in done.deleted_backups)
        staying = (f"This backup still holds some of it: {file}" for file in done.backups)
        draw.notes((*done.notes, *deleted, *staying))


@st.dialog("Imports", width="large")
def imports_dialog(set_name: str) -> None:
    _close_if_done(set_name)
    every = reads.workspace().imports(set_name)
    if every.empty:
        st.caption("No import into this set is on record.")
        return
    shown = every.assign(created=every.created.str[:16].str.replace("T", " "))
    names = {"number": "Import", "created": "When (UTC)", "kind": "Of", "source": "File", "summary": "Result"}
    table = shown[list(names)].rename(columns=names).assign(State=every.undone.map({True: "undone", False: ""}))
    st.dataframe(table, hide_index=True, height=212 if len(table) > 5 else "content")
    if files := dict(zip(every.number[~every.undone].tolist(), every.source[~every.undone], strict=True)):
        number = st.selectbox("Undo", list(files), format_func=lambda n: f"Import {n}: {files[n]}", width=420)
        _undo(set_name, number)


@st.dialog("Undo the import", width="large")
def undo_dialog(set_name: str, number: int) -> None:
    _undo(set_name, number)


def _undo(set_name: str, number: int) -> None:
    undo = partial(reads.workspace().undo_import, set_name, number)
    confirm(undo, ("undo", set_name, number), f"Undo import {number}", set_name)


@st.dialog("Rename the set")
def rename_dialog(set_name: str) -> None:
    with st.form("rename_set", border=False), refusals.shown():
        name = st.text_input("Name", set_name)
        st.caption("Links, scripts and study files that use the old name need the new one.")
        if st.form_submit_button("Rename", type="primary"):
            name = reads.workspace().rename_set(set_name, name)
            drafts = st.session_state.get("drafts", {})
            if set_name in drafts:
                drafts[name] = drafts.pop(set_name)
            unsaved.forget(set_name)
            choices.show_set(name)


@st.dialog("Delete the set", width="medium")
def delete_set_dialog(set_name: str) -> None:
    confirm(partial(reads.workspace().delete_set, set_name), ("set", set_name), "Delete for good", set_name)


@st.dialog("Delete agents or raters", width="medium")
def members_dialog(set_name: str) -> None:
    _close_if_done(set_name)
    workspace = reads.workspace()
    agents = st.multiselect("Agents, with their answers", list(workspace.agents(set_name).name))
    raters = st.multiselect("Raters, with their ratings and labels", list(workspace.raters(set_name).name))
    if agents or raters:
        remove = partial(workspace.remove_from_set, set_name, agents=agents, raters=raters)
        confirm(remove, ("members", set_name, agents, raters), "Delete for good", set_name)


@st.dialog("Delete questions", width="medium")
def questions_dialog(set_name: str, ids: list[str]) -> None:
    remove = partial(reads.workspace().remove_from_set, set_name, questions=ids)
    confirm(remove, ("questions", set_name, hash(tuple(ids))), "Delete for good", set_name)


@st.dialog("Delete the rubric")
def rubric_dialog(name: str) -> None:
    confirm(partial(reads.workspace().delete_rubric, name), ("rubric", name), "Delete for good")


@st.dialog("Delete")
def model_dialog(name: str) -> None:
    confirm(partial(reads.workspace().delete_model, name), ("model", name), "Delete for good")
