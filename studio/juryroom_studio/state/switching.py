"""Which workspace the studio serves, and which one each tab shows.

A tab keeps the workspace that it was drawn from. Its callbacks, fragments and dialogs run without the shell, so
after a switch they still write there; after a restore the store refuses them.
"""

import json
import os
from contextlib import suppress
from pathlib import Path

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from juryroom.features.backups import VARIABLE, generation, holds_workspace, locate
from juryroom.scratch import home
from juryroom.workspace import Workspace

_MOST_RECENT = 8


def shown() -> Workspace:
    """This tab's workspace. Work outside any tab, such as making a download, gets the one that is served."""
    if not get_script_run_ctx(suppress_warning=True):
        return _open(*_served())
    return _pinned()[0]


def identity() -> object:
    """Differs for each workspace that a tab may show, and after a restore."""
    return _pinned()[1]


def follow() -> None:
    """Call at the top of each run. If another workspace is served now, the tab stops until its user moves on.

    Stopping takes the page's widgets away, and with them any edit that the browser still holds.
    """
    if (now := _served()) == (before := _pinned()[1]):
        return
    what = "was restored from a backup" if now[0] == before[0] else "is no longer the one that the studio has open"
    st.info(f"This tab's workspace {what}. Nothing that you had under way here goes into the new one.")
    st.button("Continue", type="primary", on_click=move_on)
    st.stop()


def move_on() -> None:
    """Start this tab afresh, on the workspace that is served."""
    st.session_state.clear()
    st.query_params.clear()


def switch(folder: Path) -> None:
    """For every tab, and until the studio closes. A folder that cannot be opened changes nothing."""
    Workspace(folder)
    last = [str(path) for path in dict.fromkeys([folder, locate(), *recent()])]
    os.environ[VARIABLE] = str(folder)
    with suppress(OSError):
        home().mkdir(parents=True, exist_ok=True)
        (home() / "recent.json").write_text(json.dumps(last[:_MOST_RECENT]), encoding="utf-8")
    move_on()


def recent() -> list[Path]:
    """Those that are still there, the last used first."""
    try:
        return list(filter(holds_workspace, map(Path, json.loads((home() / "recent.json").read_bytes()))))
    except (OSError, ValueError, TypeError):
        return []


def _pinned() -> tuple[Workspace, tuple[Path, bytes]]:
    if "workspace_shown" not in st.session_state:
        served = _served()
        st.session_state.workspace_shown = _open(*served), served
    pinned: tuple[Workspace, tuple[Path, bytes]] = st.session_state.workspace_shown
    return pinned


def _served() -> tuple[Path, bytes]:
    return (folder := locate()), generation(folder)


@st.cache_resource(max_entries=_MOST_RECENT, show_spinner=False)
def _open(folder: Path, restore: bytes) -> Workspace:
    return Workspace(folder)
