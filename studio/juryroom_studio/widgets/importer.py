"""The import form: a file or pasted text, a preview of how it is read, and the user's corrections."""

import io
from pathlib import Path

import pandas as pd
import streamlit as st

from juryroom.features.imports import DATE_ORDERS, IGNORED, KINDS, UNCLEAR, ImportOptions, Preview, Source
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import draw, refusals, uploads

_FILE, _PASTE = "A file", "Pasted text"
_MOST_MAPPED = 40
_EXAMPLE = "What is the capital of France? | Paris\nHow many legs has a spider? | 8"
_SELECTIONS = {
    None: "Not known",
    "complete": "They rated every item",
    "random": "They rated a random sample",
    "picked": "They rated picked items, such as disputed ones",
}

_CHOICES = {
    "key_type": (
        "The references name a choice by",
        {"text": "Its text", "letter": "Its letter", "from-0": "Position, from 0", "from-1": "Position, from 1"},
    ),
    "references": ("Such a cell holds", {"one": "One reference", "several": "Several accepted answers"}),
}
# What to do about a doubt that has no control of its own.
_ADVICE = {
    "columns": "Say what each column holds in the boxes below.",
    "sheet": "Type its name under Options.",
}


@st.dialog("Import", width="large")
def import_dialog(set_name: str | None, *, paste: bool = False) -> None:
    given = st.segmented_control(
        "From", [_FILE, _PASTE], default=_PASTE if paste else _FILE, required=True, label_visibility="collapsed"
    )
    import_form(set_name, paste=given == _PASTE)


def import_form(set_name: str | None, *, paste: bool = False) -> None:
    source: Source
    decoding: ImportOptions = {}
    if paste:
        text = st.text_area(
            "A question on each line, with its reference after ` | `. Spreadsheet cells and `Q:` `A:` blocks work too.",
            placeholder=_EXAMPLE,
            height=150,
            key="import_text",
        )
        source, identity, suggestion = io.StringIO(text), text.strip(), "my-questions"
        if not identity:
            # Pressing it takes the focus from the box, which is what sends the text.
            st.button("Preview")
            return
    elif file := st.file_uploader(
        "Questions, answers, transcripts or ratings as CSV, TSV, xlsx, JSON, JSONL or Parquet; or another tool's "
        "results, such as a log of Inspect AI or τ-bench, or OpenTelemetry traces",
        key="import_file",
    ):
        source, identity, suggestion = file, file.file_id, Path(file.name.removesuffix(".gz")).stem
        if (reading := uploads.encoding(file)) is None:
            return
        decoding = {"encoding": reading["encoding"]} if reading else {}
    else:
        return

    guess = _preview(identity, None, set_name or suggestion, decoding, source)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kind = st.segmented_control(
            "It holds", KINDS, default=guess.kind, required=True, format_func=str.capitalize, key=f"kind_{guess.kind}"
        )
        # Another tool's log brings its own questions, which would clash with those of the open set.
        usual = "" if kind == "results" else set_name or ""
        typed = st.text_input("Into the set", usual, placeholder=suggestion, key=f"import_set_{usual}")
        with st.popover("Options", icon=":material/tune:"):
            options = _options(kind) | decoding
    name = typed.strip() or suggestion
    place = f"{hash(identity)}_{kind}"
    chosen = st.session_state.setdefault(f"import_columns_{place}_{options.get('header')}", {})
    if chosen:
        options["columns"] = dict(chosen)
    # A question stays once it has been asked, so that its answer can be changed.
    asked = st.session_state.setdefault(f"import_asked_{place}", [])
    doubt, answers = st.empty(), st.container()
    with answers:
        for option in asked:
            options |= _ask(option, place)
    said = {option: value for option, value in options.items() if value is not None}
    unchanged = (kind, name, said) == (guess.kind, set_name or suggestion, decoding)
    seen = guess if unchanged else _preview(identity, kind, name, options, source)
    if seen.asks:
        doubt.warning(draw.escaped(f"{seen.doubt} {_ADVICE.get(seen.asks, '')}"), icon=":material/help:")
    if seen.asks and seen.asks not in (*asked, *_ADVICE):
        asked.append(seen.asks)
        with answers:
            _ask(seen.asks, place)
    _show(seen, chosen)
    if st.button("Import", type="primary", disabled=seen.outcome is None, key="import_go"):
        with refusals.shown():
            with st.spinner("Importing"):
                summary = reads.workspace().import_file(source, name, kind=kind, **options)
            st.session_state.imported = summary, int(reads.workspace().imports(name).number[0])
            choices.show_set(name, summary)
    if len(rows := _filled(seen)):
        st.dataframe(rows.rename_axis("Row"), height=min(212, 37 + 35 * len(rows)), placeholder="")


def _filled(seen: Preview) -> pd.DataFrame:
    """A log's columns are Juryroom's own, so those that it leaves empty say nothing."""
    return seen.rows if seen.fields else seen.rows.loc[:, (seen.rows != "").any()]


def _ask(option: str, place: str) -> ImportOptions:
    """Draw the control that settles a doubt. Returns the option, which is None until the user has given it."""
    key = f"import_{option}_{place}"
    if option in _CHOICES:
        label, words = _CHOICES[option]
        answer = st.radio(label, list(words), None, format_func=words.__getitem__, horizontal=True, key=key)
        return {"key_type": answer} if option == "key_type" else {"references": answer}
    if option == "sides":
        label = "The verdicts that mean the first answer, the second, and a tie if there is one"
        return {"sides": _names(label, "Such as 1, 2, 0", key)}
    if option == "people":
        people = _names("All the raters who are people", key=key)
        nobody = st.checkbox("No rater in this file is a person", key=f"{key}_none")
        # An unanswered question leaves what was typed under Options.
        return {"people": [] if nobody else people} if nobody or people else {}
    return {}


def _preview(identity: str, kind: str | None, name: str, options: ImportOptions, source: Source) -> Preview:
    """The last two are kept, so that only a changed choice reads a large file again."""
    kept = st.session_state.setdefault("previews", {})
    asked = (identity, name, options, reads.workspace().revision(), kind)
    if kept.get(kind is None, (None,))[0] != asked:
        with st.spinner("Reading"):
            kept[kind is None] = asked, reads.workspace().preview_import(source, name, kind=kind, **options)
    seen: Preview = kept[kind is None][1]
    return seen


def _show(seen: Preview, chosen: dict[str, str]) -> None:
    if seen.fields and seen.columns:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            for place, (header, role) in enumerate(seen.columns.items()):
                if place < _MOST_MAPPED or role == UNCLEAR or header in chosen:
                    _mapping(f"import_column_{place}", header, role or IGNORED, seen, chosen)
        if len(seen.columns) > _MOST_MAPPED:
            st.caption(f"Only the first {_MOST_MAPPED} columns can be changed here; `--column` reaches the rest.")
    if seen.outcome:
        draw.words(f"Nothing is stored yet. The import will give: {seen.outcome}")
        draw.changes_table(seen.changes, "Now", "After the import")
        draw.notes(seen.outcome.notes)
    elif not seen.asks:
        draw.refusal(seen.problem or "")


def _mapping(key: str, header: str, role: str, seen: Preview, chosen: dict[str, str]) -> None:
    st.session_state[key] = None if role == UNCLEAR else role
    st.selectbox(
        draw.escaped(header[:40]),
        list(dict.fromkeys([IGNORED, *seen.fields, IGNORED if role == UNCLEAR else role])),
        placeholder="Choose",
        format_func=lambda field: "(not used)" if field == IGNORED else field.replace("_", " "),
        key=key,
        on_change=lambda: chosen.update({header: st.session_state[key]}),
        width=150,
    )


def _text(label: str, placeholder: str, key: str | None = None) -> str | None:
    return st.text_input(label, placeholder=placeholder, key=key).strip() or None


def _names(label: str, placeholder: str = "Names with commas", key: str | None = None) -> list[str] | None:
    return [name.strip() for name in (_text(label, placeholder, key) or "").split(",") if name.strip()] or None


def _options(kind: str) -> ImportOptions:
    """The labels name the flags, because the messages do."""
    options: ImportOptions = {}
    if kind == "questions":
        label = "Dates such as 01/02/2024 (--dates)"
        options["dates"] = st.selectbox(label, DATE_ORDERS, None, placeholder="Inferred")
    if kind in ("answers", "results"):
        options["agent"] = _text("Who answered (--agent)", "If the file does not say")
    if kind == "answers":
        options["agents"] = _names("A column for each agent (--agents)")
    if kind in ("ratings", "results"):
        options["scale"] = _text("Scale (--scale)", "Inferred; or pass/fail, 1-5, poor<good")
        options["criterion"] = _text("Criterion (--criterion)", "If the file names none")
        options["raters"] = _names("Only these raters or columns (--raters)", "All")
        if kind == "ratings":
            rubrics = reads.workspace().rubrics().name
            options["rubric"] = st.selectbox("Rubric (--rubric)", rubrics, None, placeholder="None")
            options["people"] = _names("The raters who are people (--people)")
        label = "Which items did the people rate?"
        options["selection"] = st.selectbox(label, _SELECTIONS, format_func=_SELECTIONS.__getitem__)
    if kind != "results":
        options["sheet"] = _text("Sheet (--sheet)", "Of a workbook that has several")
        if st.checkbox("It has no header row (--no-header)"):
            options["header"] = False
    return options
