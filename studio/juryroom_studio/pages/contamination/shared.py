"""What the views of the checks share: progress, the choice of a model, the launch, and a result's questions."""

from collections.abc import Callable, Collection
from functools import partial
from typing import TypeVar

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.elements.lib.column_types import ColumnConfig

from juryroom import JuryroomError
from juryroom.errors import counted
from juryroom.features.contamination import Asked, LikelihoodCheck, OrderCheck
from juryroom.features.definitions import OFFERED
from juryroom.workspace import Workspace
from juryroom_studio.state import access, choices, reads
from juryroom_studio.widgets import draw, launcher, progress

Check = TypeVar("Check", LikelihoodCheck, OrderCheck)
Columns = dict[str, str | ColumnConfig]


def watch(set_name: str, kind: str) -> bool:
    """Draw the check under way, or why the last one gave no result. Returns whether one is under way."""
    workspace = reads.workspace()
    if not access.can_edit() or (now := workspace.check_progress(kind, set_name)) is None:
        return False
    if now.active:
        read, stop = partial(workspace.check_progress, kind, set_name), partial(workspace.stop_check, kind, set_name)
        progress.watch(read, stop, kind, progress.percent)
    else:
        progress.why_unfinished(now)
    return now.active


def offered_models() -> list[str]:
    saved = reads.workspace().models()
    return [*saved.name[saved.role == "agent"], *OFFERED["agent"]]


def model_box(label: str, kind: str) -> str | None:
    return st.selectbox(
        label,
        offered_models(),
        index=None,
        placeholder="Choose one, or type a name or a folder",
        accept_new_options=True,
        help=f"{draw.MODEL_HELP} On your own server: `openai/NAME@http://localhost:8000/v1`.",
        key=f"{kind}_model",
        width=380,
    )


def launch(kind: str, check: Callable[..., Asked], model: str | None, set_name: str, below: DeltaGenerator) -> None:
    """`check` is the workspace's method. What the check would take, or why it cannot run, is drawn in `below`."""
    asked = None
    with below:
        if len(reads.cached(Workspace.questions, set_name, split="private")):
            check = partial(check, send_private=launcher.send_private_input(f"{kind}_private_{set_name}"))
        try:
            if model:
                asked = check(model, set_name, dry_run=True)
                draw.notes((str(asked), *asked.notes))
        except JuryroomError as refusal:
            st.warning(draw.escaped(str(refusal)))
    if st.button("Check", type="primary", icon=":material/play_arrow:", disabled=not asked) and asked:
        check(model, set_name, wait=False)
        st.session_state[f"{kind}_awaited"] = asked.model
        st.rerun()


def header(
    set_name: str, kind: str, form: Callable[[str], None], stored: Callable[..., list[Check]], if_none: str
) -> Check | None:
    """Draw the check under way or else its `form`, then a choice among the stored results. Returns the chosen one."""
    if not (busy := watch(set_name, kind)) and access.can_edit():
        form(set_name)
    if not (found := {check.model: check for check in reads.cached(stored, set_name)}):
        if not busy:
            st.info(if_none)
        return None
    if not busy and (awaited := st.session_state.pop(f"{kind}_awaited", None)) in found:
        choices.put(f"{kind}_of", awaited)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = choices.one("Result for", f"{kind}_of", list(found)[::-1], width=380)
        questions = found[name].questions
        if not busy:
            _review(set_name, set(questions.id[questions.suspect.fillna(False).astype(bool)]), f"Suspects for {name}")
        if access.can_edit():
            about = f"Checked on {found[name].checked[:10]}. Its calls stay stored."
            forget = reads.workspace().forget_check
            st.button("Forget this result", type="tertiary", help=about, on_click=forget, args=(kind, name, set_name))
    return found[name]


def table(questions: pd.DataFrame, columns: Columns) -> None:
    shown = questions.assign(question=questions.question.fillna("(private)"))[["id", "question", *columns]]
    config: Columns = {"id": "Id", "question": st.column_config.TextColumn("Question", width="large"), **columns}
    st.dataframe(shown, hide_index=True, placeholder="", column_config=config, height=300)


def number(title: str, about: str) -> ColumnConfig:
    return st.column_config.NumberColumn(title, format="%.2f", help=about)


def _review(set_name: str, keys: Collection[str], title: str) -> None:
    if not keys or not (criterion := choices.criterion_of(set_name)):
        return
    if st.button(f"Open {counted(len(keys), 'suspect')} in Review", icon=":material/gavel:"):
        items = reads.workspace().disagreements(set_name, criterion=criterion, settled=True, agreed=True)
        choices.open_in_review(items["item"][items.question_id.isin(keys)], title, criterion=criterion)
