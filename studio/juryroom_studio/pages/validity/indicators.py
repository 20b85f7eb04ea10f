"""The scores against independent indicators."""

import streamlit as st

from juryroom.charts.validity import agents_scatter, answers_scatter
from juryroom.features.validity import Correlation
from juryroom.workspace import Workspace
from juryroom_studio.pages.validity import saving
from juryroom_studio.state import access, choices, reads
from juryroom_studio.widgets import draw, findings, score_parts, uploads

_EXAMPLE = "agent,question_id,expert score\nbot,q1,4\nbot,q2,2"


def show(set_name: str, scope: choices.Scope) -> None:
    found = reads.cached(Workspace.indicators, set_name, **scope)
    by_name = {each.name: each for each in found.indicators}
    saving.show_notes()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = choices.one("Indicator", "indicator", list(by_name), width=260) if by_name else ""
        if access.can_edit() and st.button("Import indicators", icon=":material/upload:"):
            _form(set_name)
        # The button is disabled until the last removal is undone or kept, so a double click removes only one.
        removed = st.session_state.setdefault("removed_indicators", {})
        if access.can_edit() and name:
            waiting, key = set_name in removed, f"remove_indicator_{name}"
            if st.button("Remove this one", type="tertiary", disabled=waiting, key=key) and not waiting:
                saving.attempt(lambda: _remove(name, set_name, removed))
    if set_name in removed:
        _offer_undo(set_name, removed)
    if not name:
        findings.show(found.findings)
        return
    chosen = by_name[name]
    findings.show(chosen.findings)
    if len(chosen.agents):
        _charts(set_name, scope, chosen)
    draw.notes((*chosen.notes, *found.notes))


def _remove(name: str, set_name: str, removed: dict[str, str]) -> None:
    reads.workspace().remove_indicator(name, set_name)
    removed[set_name] = name


def _offer_undo(set_name: str, removed: dict[str, str]) -> None:
    def restore() -> None:
        reads.workspace().restore_indicator(name := removed.pop(set_name), set_name)
        choices.put("indicator", name)

    with st.container(horizontal=True, vertical_alignment="center"):
        st.html(draw.text(f"Removed {removed[set_name]}."), width="content")
        if st.button("Undo", icon=":material/undo:"):
            saving.attempt(restore)
        if st.button("OK", type="tertiary"):
            del removed[set_name]
            st.rerun()


def _charts(set_name: str, scope: choices.Scope, chosen: Correlation) -> None:
    title = f"{chosen.name} (lower is better)" if chosen.lower_is_better else chosen.name
    sides = st.columns(2 if len(chosen.answers) else 1)
    with sides[0]:
        plot, alt = agents_scatter(chosen.agents, title), "Each agent's score against the indicator"
        score_parts.agents_chart(plot, chosen.agents, "indicator-agents", alt, set_name, scope)
    with sides[-1]:
        if len(answers := chosen.answers):
            plot, alt = answers_scatter(answers, title), "Each answer's score against the indicator"
            data = answers.dropna(subset="question_id")
            if clicked := draw.figure(plot, data, "indicator-answers", alt=alt, clickable=True):
                wanted = data[(data.score == clicked[0]) & (data.indicator == clicked[1])]
                rated = reads.workspace().disagreements(set_name, **scope, settled=True, agreed=True)
                items = rated.merge(wanted[["question_id", "agent"]])["item"]
                heading = f"Score {clicked[0]:.3g}, {chosen.name} {clicked[1]:.3g}"
                choices.open_in_review(items, heading, criterion=scope["criterion"], raters=scope["raters"])
    st.caption(
        "Rho is 1 if the score and the indicator give the same order, and 0 if they are unrelated. Across agents its "
        "interval takes the agents as a sample; across answers it resamples whole questions. Click a dot to read them."
    )


@st.dialog("Import indicators", width="medium")
def _form(set_name: str) -> None:
    st.caption(
        "An `agent` column, and a column of numbers or of pass and fail for each indicator. Add `question_id` if the "
        "values are for this set's questions, or `task` if they are for others. The same name replaces earlier values."
    )
    st.code(_EXAMPLE, language=None)
    file = st.file_uploader("CSV, TSV, xlsx, JSON, JSONL or Parquet", key="indicator_file")
    reading = uploads.table(file)
    name = st.text_input("Name, if the file has one indicator", placeholder="As in the file")
    lower: bool | list[str] = st.checkbox("Lower is better, as for complaints or errors")
    if lower:
        some = st.text_input("For which of the file's indicators?", placeholder="All, or names with commas between")
        lower = [title for title in some.split(",") if title.strip()] or True

    def store() -> tuple[str, ...]:
        assert file is not None and reading is not None
        done = reads.workspace().import_indicators(file, set_name, name=name, lower_is_better=lower, **reading)
        return str(done), *done.notes

    if st.button("Import", type="primary", disabled=reading is None):
        saving.attempt(store)
