"""Workspace: back it up, restore it, open another, and agree to what it runs."""

import io
from datetime import date
from pathlib import Path

import streamlit as st

from juryroom import JuryroomError, Workspace
from juryroom.errors import counted
from juryroom.features.backups import holds_workspace, locate
from juryroom_studio.state import switching
from juryroom_studio.widgets import consent, draw, refusals

UPLOAD = "A file from your computer"


def rerun_saying(message: str) -> None:
    st.session_state.workspace_said = message
    st.rerun()


@st.dialog("Restore a backup")
@refusals.shown()
def restore_dialog(kept: dict[str, str]) -> None:
    source: str | io.BytesIO | None = st.selectbox("From", [UPLOAD, *kept], format_func=lambda one: kept.get(one, one))
    if source == UPLOAD:
        source = st.file_uploader("Backup", type="duckdb", label_visibility="collapsed")
    st.caption("This replaces every set, label and run here, in all tabs. What is here now is backed up first.")
    if st.button("Replace everything", type="primary", disabled=source is None) and source:
        with st.spinner("Checking and restoring"):
            # Not through the shared object, which must go on refusing what other tabs had under way.
            before = Workspace(workspace.path).restore_backup(source)
        switching.move_on()
        rerun_saying("Restored." + (f" What was here is kept as {before.name}." if before else ""))


@st.dialog("Delete a backup")
@refusals.shown()
def delete_dialog(kept: dict[str, str]) -> None:
    file = st.selectbox("Backup", list(kept), None, format_func=kept.__getitem__)
    if st.button("Delete for good", type="primary", disabled=file is None) and file:
        rerun_saying(f"Deleted {workspace.delete_backup(file)}.")


def backups() -> None:
    st.subheader("Backups", anchor=False)
    st.caption("One file with everything, private questions too, but no keys. A run can go on meanwhile.")
    with st.container(horizontal=True):
        name = f"{workspace.path.name}-{date.today()}.duckdb"
        st.download_button(
            "Download", workspace.backup_bytes, name, type="primary", icon=":material/download:", on_click="ignore"
        )
        keeping = st.button("Keep one here", help="In this workspace's folder, under backups")
        restoring = st.button("Restore…")
        deleting = st.button("Delete…", disabled=workspace.backups().empty)
    if keeping:
        rerun_saying(f"Wrote {workspace.back_up()}.")
    kept = workspace.backups()
    kept["when"] = [created[:19].replace("T", " ") for created in kept.created]
    labels = {file: f"{when} UTC, {why}" for file, when, why in zip(kept.file, kept.when, kept.reason, strict=True)}
    if restoring:
        restore_dialog(labels)
    elif deleting:
        delete_dialog(labels)
    if kept.empty:
        st.caption("None is kept here yet. Juryroom makes one by itself before each upgrade and each restore.")
        return
    sizes = [f"{size / 1e6:,.1f} MB" for size in kept["bytes"]]
    # Under one key, the columns would keep the widths of other rows.
    rows = {"Made (UTC)": kept.when, "Why": kept.reason, "Size": sizes}
    st.dataframe(rows, hide_index=True, key=f"backups_{kept.file[0]}")


def go_to(folder: Path, *, new: bool = False) -> None:
    if holds_workspace(folder) == new:
        raise JuryroomError(
            f"{folder} already holds a workspace. Open it instead."
            if new
            else f"{folder} holds no workspace. Check the path, or create one there."
        )
    switching.switch(folder)
    rerun_saying(f"{'Created' if new else 'Opened'} {folder}.")


def others() -> None:
    st.subheader("Another workspace", anchor=False)
    st.caption("Every tab follows. Runs that are under way go on in their own workspace.")
    with st.form("folder", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        typed = st.text_input("Folder", placeholder="~/studies/support-bot", label_visibility="collapsed").strip()
        opening, creating = st.form_submit_button("Open"), st.form_submit_button("Create")
    if opening or creating:
        try:
            folder = locate(typed) if typed else None
        except (OSError, RuntimeError, ValueError):
            folder = None
        if not folder:
            raise JuryroomError("Give the path of a folder on the computer that runs Juryroom.")
        go_to(folder, new=creating)
    recent = [folder for folder in switching.recent() if folder != workspace.path]
    if recent:
        st.html(draw.text("Recent", "jr-label"))
    for folder in recent:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            chosen = st.button("Open", key=f"recent_{folder}")
            st.html(draw.text(folder.name, "jr-name") + draw.text(str(folder.parent), "jr-label"))
        if chosen:
            go_to(folder)


workspace = switching.shown()
st.title("Workspace")
st.html(draw.text(f"{workspace.path} · {counted(len(workspace.sets()), 'set')}", "jr-label"))
if said := st.session_state.pop("workspace_said", None):
    st.success(draw.escaped(said), icon=":material/check:")
consent.ask()
for column, part in zip(st.columns(2, gap="large"), (backups, others), strict=True):
    with column, refusals.shown():
        part()
if len(agreed := workspace.permissions().query("agreed")):
    with st.expander(f"What this workspace may run or call · {len(agreed):,}"):
        consent.actions(agreed)
        if st.button("Take my consent back", help="A run that is under way goes on."):
            workspace.consent(False)
            st.rerun()
