"""Taking a set's data out as a file."""

import io

import streamlit as st

from juryroom import JuryroomError
from juryroom.errors import counted
from juryroom.features.imports import EXTENSIONS
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import draw

_KINDS = ("questions", "answers", "ratings", "rulings")


@st.dialog("Export")
def export_dialog(set_name: str) -> None:
    kind = st.segmented_control("What", _KINDS, default="questions", required=True, format_func=str.capitalize)
    out = io.BytesIO()
    out.name = f"{kind}{st.selectbox('Format', EXTENSIONS)}"
    private = choices.private_too(set_name)
    try:
        rows = getattr(reads.workspace(), f"export_{kind}")(out, set_name, private=private)
    except JuryroomError as refusal:
        draw.refusal(refusal)
    else:
        label = f"Download {counted(rows, 'row')}"
        st.download_button(label, out.getvalue(), f"{set_name}-{out.name}", type="primary", on_click="ignore")
