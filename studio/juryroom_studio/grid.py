"""The grid of questions. Edits are kept, also across pages, until they are saved or discarded."""

import uuid
from dataclasses import dataclass, field

import pandas as pd
import streamlit as st

from juryroom import JuryroomError
from juryroom.files.cells import join_list
from juryroom_studio import draw, reads, transfer

_ALWAYS = ("id", "question", "references", "formal", "casual", "tags")
_COLUMNS = {
    "id": st.column_config.TextColumn("Id", disabled=True, pinned=True, width=70),
    "question": st.column_config.TextColumn("Question", width=260),
    "references": st.column_config.TextColumn("References", width=170, help="Put ` | ` between several"),
    "formal": st.column_config.TextColumn("Formal variant", width=250),
    "neutral": st.column_config.TextColumn("Neutral variant", width=270),
    "casual": st.column_config.TextColumn("Casual variant", width=230),
    "tags": st.column_config.TextColumn("Tags", width=100, help="Put ` | ` between several"),
    "choices": st.column_config.TextColumn("Choices", width=240),
    "context": st.column_config.TextColumn("Context", width=240),
}


@dataclass
class _Draft:
    """`stored` is what the edits are measured against; `base` is what the widget was handed."""

    stored: pd.DataFrame
    base: pd.DataFrame
    edited: pd.DataFrame
    key: str = field(default_factory=lambda: f"grid_{uuid.uuid4().hex}")

    @property
    def changed(self) -> pd.DataFrame:
        before = set(self.stored.itertuples(index=False))
        return self.edited.loc[[row not in before and any(row) for row in self.edited.itertuples(index=False)]]

    def onto(self, current: pd.DataFrame) -> pd.DataFrame:
        """The changed rows with only their edited cells laid over what is stored now, which may be newer."""
        rows = self.changed.copy()
        before, now = (frame.set_index("id") for frame in (self.stored, current))
        for place, key in rows.id[rows.id.isin(before.index) & rows.id.isin(now.index)].items():
            for column in before.columns:
                if rows.at[place, column] == before.at[key, column]:
                    rows.at[place, column] = now.at[key, column] if column in now else ""
        return rows

    @property
    def removed(self) -> list[str]:
        return list(self.stored.id[~self.stored.id.isin(self.edited.id)])

    @property
    def unsaved(self) -> int:
        return len(self.changed) + len(self.removed)


def edit_questions(set_name: str, questions: pd.DataFrame) -> None:
    drafts = st.session_state.setdefault("drafts", {})
    stored, draft = _as_text(questions), drafts.get(set_name)
    if draft is None or (not draft.unsaved and not draft.stored.equals(stored)):
        draft = drafts[set_name] = _Draft(stored, stored, stored)
    if draft.key not in st.session_state:
        # The widget forgets its edits while another page is open.
        draft.base = draft.edited
    edited = st.data_editor(
        draft.base,
        key=draft.key,
        num_rows="dynamic",
        hide_index=True,
        column_config=_COLUMNS,
        row_height=62,
        height=min(540, 170 + 62 * len(draft.base)),
        placeholder="",
    )
    draft.edited = edited.fillna("").reset_index(drop=True)

    with st.bottom, st.container(horizontal=True, vertical_alignment="center"):
        save = st.button("Save changes", type="primary", disabled=not draft.unsaved)
        discard = st.button("Discard", disabled=not draft.unsaved)
        st.caption(
            f"Not saved yet: {len(draft.changed)} added or edited, {len(draft.removed)} to archive."
            if draft.unsaved
            else "Double-click a cell to edit it; add a question in the last row. Old runs keep the text they saw."
        )
    if discard:
        del drafts[set_name]
        st.rerun()
    if save:
        try:
            summary = reads.workspace().save_questions(draft.onto(stored), set_name, archive=draft.removed)
        except JuryroomError as refusal:
            with st.bottom:
                draw.refusal(refusal)
        else:
            del drafts[set_name]
            transfer.show_set(set_name, summary)


def _as_text(questions: pd.DataFrame) -> pd.DataFrame:
    lists = {name: questions[name].map(join_list) for name in ("references", "tags", "choices")}
    plain = questions.assign(**lists)[list(_COLUMNS)].astype("str")
    return plain[[name for name in _COLUMNS if name in _ALWAYS or (plain[name] != "").any()]]
