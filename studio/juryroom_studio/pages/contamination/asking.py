"""What the likelihood and order views share: the choice of a model, the launch, and the questions behind a result."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import pandas as pd
import streamlit as st

from juryroom import JuryroomError
from juryroom.errors import counted
from juryroom.features.contamination import Asked
from juryroom.models.specs import OFFERED
from juryroom.workspace import Workspace
from juryroom_studio.state import access, choices, reads
from juryroom_studio.widgets import draw, launcher


def model(label: str, kind: str) -> str | None:
    saved = reads.workspace().models()
    return st.selectbox(
        label,
        [*saved.name[saved.role == "agent"], *OFFERED["agent"]],
        index=None,
        placeholder="Choose one, or type a name or a folder",
        accept_new_options=True,
        help=f"{draw.MODEL_HELP} On your own server: `openai/NAME@http://localhost:8000/v1`.",
        key=f"{kind}_model",
        width=380,
    )


def launch(
    kind: str, check: Callable[..., Asked], typed: str | None, set_name: str, below: Any, **options: Any
) -> None:
    """The button, with what it would take in `below`."""
    asked = None
    if len(reads.cached(Workspace.questions, set_name, split="private")):
        with below:
            options["send_private"] = launcher.send_private_input(f"{kind}_private_{set_name}")
    try:
        asked = check(typed, set_name, **options, dry_run=True) if typed else None
        if asked:
            with below:
                draw.notes((str(asked), *asked.notes))
    except JuryroomError as refusal:
        below.warning(draw.escaped(str(refusal)))
    if st.button("Check", type="primary", icon=":material/play_arrow:", disabled=not asked) and asked:
        check(typed, set_name, **options, wait=False)
        st.session_state[f"{kind}_awaited"] = asked.model
        st.rerun()


def chosen(label: str, kind: str, found: Mapping[str, Any], set_name: str, *, busy: bool) -> Any:
    """One of the stored results, the latest at first, with the way to its suspects and a button to withdraw it."""
    if not busy and (awaited := st.session_state.pop(f"{kind}_awaited", None)) in found:
        choices.put(f"{kind}_of", awaited)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = choices.one(label, f"{kind}_of", list(found)[::-1], width=380)
        table = found[name].questions
        if not busy:
            _review(set_name, set(table.id[table.suspect.fillna(False).astype(bool)]), f"Suspects for {name}")
        if access.can_edit():
            about = f"Checked on {found[name].checked[:10]}. Its calls stay stored."
            forget = reads.workspace().forget_check
            st.button("Forget this result", type="tertiary", help=about, on_click=forget, args=(kind, name, set_name))
    return found[name]


def table(questions: pd.DataFrame, columns: Mapping[str, Any]) -> None:
    shown = questions.assign(question=questions.question.fillna("(private)"))[["id", "question", *columns]]
    config = {"id": "Id", "question": st.column_config.TextColumn("Question", width="large"), **columns}
    st.dataframe(shown, hide_index=True, placeholder="", column_config=config, height=300)


def number(title: str, about: str) -> Any:
    return st.column_config.NumberColumn(title, format="%.2f", help=about)


def _review(set_name: str, keys: Collection[str], title: str) -> None:
    if not keys or not choices.rated_set():
        return
    if st.button(f"Open {counted(len(keys), 'suspect')} in Review", icon=":material/gavel:"):
        names = list(reads.workspace().criteria(set_name).name)
        criterion = next((name for name in choices.get("criterion") if name in names), names[0])
        items = reads.workspace().disagreements(set_name, criterion=criterion, settled=True, agreed=True)
        choices.open_in_review(items["item"][items.question_id.isin(keys)], title, criterion=criterion)
