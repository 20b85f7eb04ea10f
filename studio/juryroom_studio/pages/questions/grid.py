"""The grid of questions. Edits are kept, also across pages and reloads, until they are saved or discarded."""

import uuid
from dataclasses import dataclass, field

import pandas as pd
import streamlit as st

from juryroom.domain.records import SPLITS
from juryroom.features.sets import details, join_list, variant_column
from juryroom.frames import within
from juryroom_studio.state import choices, reads, unsaved
from juryroom_studio.widgets import refusals

DETAILS_TITLE = "Comes with"

_TICK, _DETAILS = "ticked", "details"
_LIST_HELP = "Put ` | ` between several"
_BEFORE_VARIANTS = {
    _TICK: st.column_config.CheckboxColumn(" ", default=False, pinned=True, width=34),
    "id": st.column_config.TextColumn("Id", disabled=True, pinned=True, width=70),
    "question": st.column_config.TextColumn("Question", width=300),
    _DETAILS: st.column_config.TextColumn(
        DETAILS_TITLE, disabled=True, width=220, help="Tick the question and choose Edit to change these"
    ),
    "reference_material": st.column_config.TextColumn("Reference material", width=300),
    "references": st.column_config.TextColumn("References", width=170, help=_LIST_HELP),
    "choices": st.column_config.TextColumn("Choices", width=240, help=_LIST_HELP),
    "tags": st.column_config.TextColumn("Tags", width=120, help=_LIST_HELP),
    "split": st.column_config.SelectboxColumn("Split", options=SPLITS, width=75),
}
_AFTER_VARIANTS = {
    "context": st.column_config.TextColumn("Context", width=240),
    "source": st.column_config.TextColumn("Source", width=160),
    "date_written": st.column_config.TextColumn("Date written", width=110),
}
_ONLY_IF_USED = ("choices", "context", _DETAILS, "reference_material")


@dataclass(frozen=True)
class _Kept:
    """A draft as the browser's next session finds it. `steps` has an id for each edit that led to it."""

    stored: pd.DataFrame
    edited: pd.DataFrame
    usual: dict[str, str]
    steps: tuple[str, ...]


@dataclass
class _Draft:
    """`stored` is what the edits are measured against; `base` is what the widget was handed.

    `usual` is as it was when the edits began, like the list itself.
    """

    stored: pd.DataFrame
    base: pd.DataFrame
    edited: pd.DataFrame
    usual: dict[str, str]
    kept: _Kept | None = None
    all_ticked: bool = False
    key: str = field(default_factory=lambda: f"grid_{uuid.uuid4().hex}")

    @property
    def changed(self) -> pd.DataFrame:
        if self.edited.equals(self.stored):
            return self.edited.iloc[:0]
        before = set(map(tuple, self.stored.to_numpy()))
        return self.edited.loc[[row not in before and any(row) for row in map(tuple, self.edited.to_numpy())]]

    def onto(self, current: pd.DataFrame) -> pd.DataFrame:
        """The changed rows with only their edited cells laid over what is stored now, which may be newer."""
        rows = self.changed.copy()
        before, now = (frame.set_index("id") for frame in (self.stored, current))
        known = rows[rows.id.isin(before.index) & rows.id.isin(now.index)]
        for column in before.columns:
            keys = known.id[known[column] == known.id.map(before[column])]
            rows.loc[keys.index, column] = keys.map(now[column]) if column in now else ""
        return rows

    @property
    def unsaved(self) -> int:
        return len(self.changed)


def edit_questions(
    set_name: str, shown: pd.DataFrame, every: pd.DataFrame, usual: dict[str, str], *, tick_all: bool
) -> tuple[list[str], bool]:
    """Draw the questions in `shown`. Returns the ticked ids, and whether there are edits that are not saved.

    `usual` fills a new row's empty cells, so that one added to a list of private questions is private.
    """
    variants = {
        variant_column(level): st.column_config.TextColumn(f"{level.capitalize()} variant", width=240)
        for level in reads.workspace().levels(set_name).name
    }
    columns = _BEFORE_VARIANTS | variants | _AFTER_VARIANTS
    drafts = st.session_state.setdefault("drafts", {})
    browser_drafts, saved_steps = unsaved.of(set_name, "grid"), unsaved.of(set_name, "saved grid edits")
    now = _as_text(every, [name for name in columns if name != _TICK])
    stored, draft = now[within(now.id, shown.id)].reset_index(drop=True), drafts.get(set_name)
    if draft is None and "edits" in browser_drafts:
        draft = _resumed(browser_drafts["edits"], now)
    if draft is None or (not draft.unsaved and not draft.stored.equals(stored)):
        draft = _Draft(stored, stored, stored, usual, draft.kept if draft else None)
    drafts[set_name] = draft
    if not draft.unsaved:
        draft.usual = usual
    if draft.all_ticked != tick_all:
        draft.all_ticked, draft.key = tick_all, f"grid_{uuid.uuid4().hex}"
    if draft.key not in st.session_state:
        # The widget forgets its edits while another page is open.
        draft.base = draft.edited
    edited = st.data_editor(
        draft.base.assign(**{_TICK: tick_all})[[_TICK, *draft.base]],
        key=draft.key,
        num_rows="add",
        hide_index=True,
        column_config=columns,
        row_height=62,
        height=min(540, 170 + 62 * len(draft.base)),
        placeholder="",
    )
    draft.edited = edited.drop(columns=_TICK).fillna("").reset_index(drop=True)
    _keep(draft, browser_drafts)
    # Another tab may have taken these edits up and saved them. Saving them again could undo what it went on to do.
    saved_elsewhere = draft.kept and draft.kept.steps[-1] in saved_steps
    ticked = [key for key in edited.id[edited[_TICK].eq(True)].dropna() if key]
    behind = "" if draft.stored.id.equals(stored.id) else " The list follows the search again after that."

    with st.bottom, st.container(horizontal=True, vertical_alignment="center"):
        save = st.button("Save changes", type="primary", disabled=not draft.unsaved)
        discard = st.button("Discard", disabled=not draft.unsaved)
        st.caption(
            f"Not saved yet: {draft.unsaved} added or edited.{behind}"
            if draft.unsaved
            else "Double-click a cell to edit it; add a question in the last row. Old runs keep the text they saw."
        )
    if discard or saved_elsewhere:
        _drop(draft, browser_drafts)
        del drafts[set_name]
        st.rerun()
    if save:
        with st.bottom, refusals.shown():
            # A field that has no column here stays as it is stored.
            rows = draft.onto(now).drop(columns=_DETAILS, errors="ignore")
            for column, value in draft.usual.items():
                rows.loc[(rows.id == "") & (rows[column] == ""), column] = value
            summary = reads.workspace().save_questions(rows, set_name)
            saved_steps.update(dict.fromkeys(draft.kept.steps if draft.kept else ()))
            _drop(draft, browser_drafts)
            del drafts[set_name]
            choices.show_set(set_name, summary)
    return ticked, bool(draft.unsaved)


def details_of(questions: pd.DataFrame) -> list[str]:
    """For each question, what it has that only its form can edit."""
    cells = zip(questions.question, questions.history, questions.turns, questions.checklist, strict=True)
    return [", ".join(filter(None, ["" if text else "no text", details(*rest)])) for text, *rest in cells]


def _keep(draft: _Draft, browser_drafts: dict[str, _Kept]) -> None:
    if not draft.unsaved:
        _drop(draft, browser_drafts)
    elif draft.kept is None or not draft.kept.edited.equals(draft.edited):
        steps = (*(draft.kept.steps if draft.kept else ()), uuid.uuid4().hex)
        draft.kept = browser_drafts["edits"] = _Kept(draft.stored, draft.edited, draft.usual, steps)
    else:
        browser_drafts.setdefault("edits", draft.kept)


def _drop(draft: _Draft, browser_drafts: dict[str, _Kept]) -> None:
    """Edits that another tab has made since are still kept."""
    if draft.kept and browser_drafts.get("edits") is draft.kept:
        del browser_drafts["edits"]
    draft.kept = None


def _resumed(kept: _Kept, now: pd.DataFrame) -> _Draft:
    """Without the questions that have been archived or deleted since."""
    stored, edited = (
        rows[(rows.id == "") | within(rows.id, now.id)].reset_index(drop=True) for rows in (kept.stored, kept.edited)
    )
    return _Draft(stored, edited, edited, kept.usual, kept)


def _as_text(questions: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    lists = {name: questions[name].map(join_list) for name in ("references", "tags", "choices")}
    plain = questions.assign(**lists, **{_DETAILS: details_of(questions)})[columns].astype("str")
    used = {name for name in _ONLY_IF_USED if (plain[name] != "").any()}
    # Only beside its reference material can a question be saved without a text.
    used |= {"reference_material"} if (plain.question == "").any() else set()
    return plain[[name for name in columns if name not in _ONLY_IF_USED or name in used]]
