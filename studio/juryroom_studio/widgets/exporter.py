"""Taking a set's data out as a file."""

import io
from collections.abc import Callable

import streamlit as st

from juryroom import Workspace
from juryroom.errors import counted
from juryroom.features.imports import EXTENSIONS
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import refusals

_EXPORTS: dict[str, Callable[..., int]] = {
    "questions": Workspace.export_questions,
    "answers": Workspace.export_answers,
    "ratings": Workspace.export_ratings,
    "rulings": Workspace.export_rulings,
}


@st.dialog("Export")
def export_dialog(set_name: str) -> None:
    kind = st.segmented_control("What", list(_EXPORTS), default="questions", required=True, format_func=str.capitalize)
    out = io.BytesIO()
    out.name = f"{kind}{st.selectbox('Format', EXTENSIONS)}"
    private = choices.private_too(set_name)
    with refusals.shown():
        rows = _EXPORTS[kind](reads.workspace(), out, set_name, private=private)
        label = f"Download {counted(rows, 'row')}"
        st.download_button(label, out.getvalue(), f"{set_name}-{out.name}", type="primary", on_click="ignore")
