"""The workspace, and the slow reads from it, cached until its data changes."""

from pathlib import Path
from typing import Any

import streamlit as st

from juryroom.workspace import Workspace, locate


def workspace() -> Workspace:
    return _open(locate())


def cached(method: str, set_name: str, **options: Any) -> Any:
    return _call(workspace().path, workspace().revision(), method, set_name, options)


@st.cache_resource(show_spinner=False)
def _open(path: Path) -> Workspace:
    return Workspace(path)


@st.cache_data(max_entries=32, show_spinner="Working out the figures")
def _call(path: Path, revision: object, method: str, set_name: str, options: dict[str, Any]) -> Any:
    return getattr(_open(path), method)(set_name=set_name, **options)
