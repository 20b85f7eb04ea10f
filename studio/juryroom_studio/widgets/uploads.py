"""What the forms that take a file ask about it. An encoding is asked for only where the file is not UTF-8."""

from typing import Literal

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from juryroom import JuryroomError
from juryroom.features.imports import Ambiguous, ReadingOptions, excerpt
from juryroom_studio.widgets import draw

_ENCODINGS = {
    "windows-1252": "Western European",
    "windows-1250": "Central European",
    "windows-1251": "Cyrillic",
    "koi8-r": "Cyrillic",
    "windows-1253": "Greek",
    "windows-1254": "Turkish",
    "windows-1255": "Hebrew",
    "windows-1256": "Arabic",
    "windows-1257": "Baltic",
    "windows-1258": "Vietnamese",
    "windows-874": "Thai",
    "gb18030": "Simplified Chinese, also GBK",
    "big5": "Traditional Chinese",
    "shift_jis": "Japanese",
    "euc-jp": "Japanese",
    "euc-kr": "Korean",
    "macintosh": "Western European, older Macs",
    "utf-16le": "Unicode with no byte-order mark",
    "utf-16be": "Unicode with no byte-order mark",
}


def encoding_box(key: str, placeholder: str, width: int | Literal["stretch"] = "stretch", help: str = "") -> str | None:
    return st.selectbox(
        "Encoding",
        list(_ENCODINGS),
        None,
        format_func=lambda name: f"{_ENCODINGS[name]} ({name})" if name in _ENCODINGS else name,
        key=key,
        placeholder=placeholder,
        accept_new_options=True,
        width=width,
        help=help,
    )


def encoding(file: UploadedFile | None) -> ReadingOptions | None:
    """The options with which the file's text can be read. None while there is no file, or its text cannot be read."""
    if file is None:
        return None
    if not (doubt := _excerpt(file, None)[1]):
        return {}
    choose, see = st.columns([2, 3])
    with choose:
        draw.words(f"{doubt} Choose the encoding in which it reads right.")
        chosen = encoding_box(f"encoding_{file.file_id}", "Choose one, or type its name")
    if chosen is None:
        return None
    with see:
        lines, doubt = _excerpt(file, chosen)
        if doubt:
            draw.refusal(f"{doubt} Try another.")
            return None
        st.code(lines, language=None, wrap_lines=True)
    return {"encoding": chosen}


def table(file: UploadedFile | None) -> ReadingOptions | None:
    """`encoding`, with the other options of a file of rows. Their labels name the flags, because the messages do."""
    if (options := encoding(file)) is None:
        return None
    with st.expander("Columns and sheet"):
        typed = st.text_input("What columns hold (--column)", placeholder="NAME=FIELD, with commas between")
        sheet = st.text_input("Sheet (--sheet)", placeholder="Of a workbook that has several").strip()
    pairs = (part.partition("=") for part in typed.split(",") if part.strip())
    return {**options, "columns": {name.strip(): role.strip() for name, _, role in pairs}, "sheet": sheet or None}


def _excerpt(file: UploadedFile, name: str | None) -> tuple[str, str]:
    """Some lines, or why the file is no text in this encoding. Kept, since a large file takes long to read."""
    kept = st.session_state.setdefault("excerpts", {})
    if kept.get(name is None, (None,))[0] != (file.file_id, name):
        try:
            found = excerpt(file, name), ""
        except Ambiguous as refusal:
            found = "", refusal.doubt
        except JuryroomError:
            # The import will say what else is wrong with it.
            found = "", ""
        kept[name is None] = (file.file_id, name), found
    lines, doubt = kept[name is None][1]
    return lines, doubt
