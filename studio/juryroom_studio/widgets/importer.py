"""The import form: a file or pasted text, a preview of how it is read, and the user's corrections."""

import io
from pathlib import Path
from typing import Any

import streamlit as st

from juryroom import JuryroomError
from juryroom.features.imports import DATE_ORDERS, IGNORED, KINDS, UNCLEAR, Preview, Source
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import draw, uploads
from juryroom_studio.widgets.changes import changes_table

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
    decoding: dict[str, Any] | None = {}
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
        "Questions, answers or ratings as CSV, TSV, xlsx, JSON, JSONL or Parquet; or the results of Inspect AI, "
        "promptfoo, lm-evaluation-harness or Label Studio",
        key="import_file",
    ):
        source, identity, suggestion = file, file.file_id, Path(file.name.removesuffix(".gz")).stem
        decoding = uploads.encoding(file)
    else:
        return
    if decoding is None:
        return

    guess = _preview(identity, None, set_name or suggestion, decoding, reads.workspace().revision(), source)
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
    chosen = st.session_state.setdefault("import_columns", {}).setdefault(
        (hash(identity), kind, "header" in options), {}
    )
    options |= {"columns": dict(chosen)} if chosen else {}
    # A question stays once it has been put, so that its answer can be changed.
    place = f"{hash(identity)}_{kind}"
    asked = st.session_state.setdefault("import_asked", {}).setdefault(place, [])
    doubt, answers = st.empty(), st.container()
    with answers:
        for option in asked:
            options |= _ask(option, place)
    unchanged = (kind, name, options) == (guess.kind, set_name or suggestion, decoding)
    seen = guess if unchanged else _preview(identity, kind, name, options, reads.workspace().revision(), source)
    if seen.asks:
        doubt.warning(draw.escaped(f"{seen.doubt} {_ADVICE.get(seen.asks, '')}"), icon=":material/help:")
    if seen.asks and seen.asks not in (*asked, *_ADVICE):
        asked.append(seen.asks)
        with answers:
            _ask(seen.asks, place)
    _show(seen, chosen)
    if st.button("Import", type="primary", disabled=seen.outcome is None, key="import_go"):
        try:
            with st.spinner("Importing"):
                summary = getattr(reads.workspace(), f"import_{kind}")(source, name, **options)
        except JuryroomError as refusal:
            draw.refusal(refusal)
        else:
            st.session_state.imported = summary, int(reads.workspace().imports(name).number[0])
            choices.show_set(name, summary)


def _ask(option: str, place: str) -> dict[str, Any]:
    """The control that settles a doubt, and the option once the user has given it."""
    key = f"import_{option}_{place}"
    answer: Any = None
    if option in _CHOICES:
        label, words = _CHOICES[option]
        answer = st.radio(label, list(words), None, format_func=words.__getitem__, horizontal=True, key=key)
    elif option == "sides":
        label = "The verdicts that mean the first answer, the second, and a tie if there is one"
        answer = _names(st.text_input(label, placeholder="Such as 1, 2, 0", key=key)) or None
    elif option == "people":
        people = _names(st.text_input("All the raters who are people", placeholder="Names with commas", key=key))
        answer = [] if st.checkbox("No rater in this file is a person", key=f"{key}_none") else people or None
    return {} if answer is None else {option: answer}


def _preview(
    identity: str, kind: str | None, name: str, options: dict[str, Any], revision: object, source: Source
) -> Preview:
    """The last two are kept, so that only a changed choice reads a large file again."""
    kept = st.session_state.setdefault("previews", {})
    asked = (identity, name, options, revision, kind)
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
    if len(seen.rows):
        st.dataframe(seen.rows.rename_axis("Row"), height=min(212, 37 + 35 * len(seen.rows)), placeholder="")
    if seen.outcome:
        draw.words(f"Nothing is stored yet. The import will give: {seen.outcome}")
        changes_table(seen.changes, "Now", "After the import")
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


def _names(typed: str) -> list[str]:
    return [name.strip() for name in typed.split(",") if name.strip()]


def _options(kind: str) -> dict[str, Any]:
    """Those that the user has set. The labels name the flags, because the messages do."""
    options: dict[str, Any] = {}
    if kind == "questions":
        options["dates"] = st.selectbox("Dates such as 01/02/2024 (--dates)", DATE_ORDERS, None, placeholder="Inferred")
    if kind in ("answers", "results"):
        options["agent"] = st.text_input("Who answered (--agent)", placeholder="If the file does not say").strip()
    if kind == "answers":
        options["agents"] = _names(st.text_input("A column for each agent (--agents)", placeholder="Names with commas"))
    if kind in ("ratings", "results"):
        options["scale"] = st.text_input(
            "Scale (--scale)", placeholder="Inferred; or pass/fail, 1-5, poor<good"
        ).strip()
        options["criterion"] = st.text_input("Criterion (--criterion)", placeholder="If the file names none").strip()
        options["raters"] = _names(st.text_input("Only these raters or columns (--raters)", placeholder="All"))
    if kind == "ratings":
        options["rubric"] = st.selectbox(
            "Rubric (--rubric)", reads.workspace().rubrics().name, None, placeholder="None"
        )
        options["people"] = _names(
            st.text_input("The raters who are people (--people)", placeholder="Names with commas")
        )
    if kind in ("ratings", "results"):
        options["selection"] = st.selectbox(
            "Which items did the people rate?", _SELECTIONS, format_func=_SELECTIONS.__getitem__
        )
    if kind == "results":
        return {name: value for name, value in options.items() if value}
    options["sheet"] = st.text_input("Sheet (--sheet)", placeholder="Of a workbook that has several").strip()
    headless = {"header": False} if st.checkbox("It has no header row (--no-header)") else {}
    return {name: value for name, value in options.items() if value} | headless
