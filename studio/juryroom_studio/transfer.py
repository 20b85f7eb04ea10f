"""Bringing files in and taking them out."""

import io
from collections.abc import Callable
from pathlib import Path

import streamlit as st

from juryroom import JuryroomError
from juryroom.errors import counted
from juryroom.files.writers import EXTENSIONS
from juryroom.scales import fold
from juryroom.sets.summary import Imported
from juryroom_studio import choices, draw, reads

_SELECTIONS = {
    None: "Not known",
    "complete": "They rated every item",
    "random": "They rated a random sample",
    "picked": "They rated picked items, such as disputed ones",
}


def import_form(set_name: str | None) -> None:
    kind = st.segmented_control(
        "The file holds", ["Questions", "Ratings"], default="Questions", required=True, key="import_kind"
    )
    if kind == "Questions":
        st.caption("A `question` column, and optionally `id`, `reference`, `formal`, `casual` and `tags`.")
    else:
        st.caption("Columns `question`, `agent`, `answer`, and then `rater` and `value`, or one column for each rater.")
    file = st.file_uploader("CSV, TSV, xlsx, JSON, JSONL or Parquet", key="import_file")
    suggestion = Path(file.name.removesuffix(".gz")).stem if file else ""
    name = st.text_input(
        "Into the set", set_name or "", placeholder=suggestion or "A name for the set", key="import_set"
    )
    options = _rating_options() if kind == "Ratings" else {}
    if st.button("Import", type="primary", disabled=file is None, key="import_go") and file:
        workspace = reads.workspace()
        importer: Callable[..., Imported] = (
            workspace.import_questions if kind == "Questions" else workspace.import_ratings
        )
        try:
            with st.spinner("Importing"):
                summary = importer(file, name.strip() or suggestion, **options)
        except JuryroomError as refusal:
            draw.refusal(refusal)
        else:
            show_set(name.strip() or suggestion, summary)


def show_set(name: str, summary: Imported | None = None) -> None:
    """Go to a set's questions, saying what has just been stored."""
    stored = {fold(known): known for known in reads.workspace().sets().name}
    choices.put("set", stored.get(fold(name), name))
    st.session_state.stored = summary
    st.rerun()


def _rating_options() -> dict[str, object]:
    with st.expander("Scale, criterion and raters"):
        scale = st.text_input("Scale (--scale)", placeholder="Inferred; or pass/fail, 1-5, poor<fair<good")
        criterion = st.text_input("Criterion (--criterion)", placeholder="If the file names none")
        raters = st.text_input("Only these raters or columns (--raters)", placeholder="All; or names with commas")
        people = st.text_input("The raters who are people (--people)", placeholder="Names with commas")
        selection = st.selectbox(
            "Which items did the people rate?", list(_SELECTIONS), format_func=_SELECTIONS.__getitem__
        )
    names = {
        key: [name.strip() for name in typed.split(",") if name.strip()]
        for key, typed in (("raters", raters), ("people", people))
    }
    return {
        key: value
        for key, value in {
            "scale": scale.strip(),
            "criterion": criterion.strip(),
            "selection": selection,
            **names,
        }.items()
        if value
    }


@st.dialog("Import a file")
def import_dialog(set_name: str | None) -> None:
    import_form(set_name)


@st.dialog("Export")
def export_dialog(set_name: str) -> None:
    kind = st.segmented_control("What", ["Questions", "Ratings", "Rulings"], default="Questions", required=True).lower()
    extension = st.selectbox("Format", EXTENSIONS)
    out = io.BytesIO()
    out.name = f"{kind}{extension}"
    try:
        rows = getattr(reads.workspace(), f"export_{kind}")(out, set_name)
    except JuryroomError as refusal:
        draw.refusal(refusal)
    else:
        st.download_button(
            f"Download {counted(rows, 'row')}",
            out.getvalue(),
            f"{set_name}-{out.name}",
            type="primary",
            on_click="ignore",
        )
