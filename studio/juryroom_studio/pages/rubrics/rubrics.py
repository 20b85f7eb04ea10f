"""Rubrics: what is judged, on which scale, and what each level means. All sets share them."""

import io

import streamlit as st

from juryroom import JuryroomError
from juryroom.domain.scales import declared_scale, fold
from juryroom.errors import counted
from juryroom.features.sets import CriterionEntry
from juryroom_studio.pages.rubrics.rubric_form import EACH_POINT, NEEDS_PASSAGES, CriterionDraft, Draft, edit_criteria
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import draw, refusals, removing, uploads
from juryroom_studio.widgets.draw import tag, text


def begin(name: str, criteria: list[CriterionEntry]) -> None:
    st.session_state.rubric_draft = Draft(name, [CriterionDraft.of(entry) for entry in criteria] or [CriterionDraft()])


def saved(name: str, version: int) -> None:
    known = {fold(known): known for known in reads.workspace().rubrics().name}
    choices.put("rubric", known[fold(name)])
    st.session_state.update(rubric_draft=None, rubric_saved=version)
    st.rerun()


@st.dialog("Import a rubric")
def import_dialog() -> None:
    file = st.file_uploader("A TOML or JSON file, like those that Export writes")
    decoding = uploads.encoding(file)
    name = st.text_input("Name", placeholder="The one in the file").strip()
    if st.button("Import", type="primary", disabled=decoding is None, key="rubric_import") and file:
        with refusals.shown():
            saved(*reads.workspace().import_rubric(file, name=name or None, encoding=(decoding or {}).get("encoding")))


def edit(draft: Draft) -> None:
    st.title("Edit rubric" if draft.name else "New rubric")
    name = st.text_input(
        "Name", draft.name, disabled=bool(draft.name), width=320, key=f"{draft.id}_name", persist_state="session"
    )
    criteria = edit_criteria(draft)
    with st.bottom:
        with st.container(horizontal=True, vertical_alignment="center"):
            save = st.button("Save", type="primary", disabled=criteria is None)
            st.button("Discard", on_click=st.session_state.pop, args=("rubric_draft",))
            st.caption("Saving makes a new version. Old runs keep the version that they used.")
        if save and criteria:
            with refusals.shown():
                if not draft.name and fold(name) in map(fold, reads.workspace().rubrics().name):
                    raise JuryroomError("There is already a rubric of this name. Choose another, or edit that one.")
                saved(name, reads.workspace().save_rubric(name, criteria))


def criterion_card(criterion: CriterionEntry) -> str:
    def line(value: str, *inner: str) -> str:
        return tag("div", "jr-level", text(value, "jr-verdict jr-middle", "span"), tag("div", "", *inner))

    parts = [text(criterion["name"], "jr-name"), text(str(declared_scale(criterion["scale"])), "jr-label")]
    parts += [text(EACH_POINT, "jr-label")] if criterion.get("each_point") else []
    parts += [text(NEEDS_PASSAGES, "jr-label")] if criterion.get("needs_passages") else []
    parts.append(text(criterion["description"]))
    parts += [line(value, text(about)) for value, about in criterion["levels"].items()]
    parts += [text("Anchors", "jr-label jr-spaced")] if criterion["anchors"] else []
    for anchor in criterion["anchors"]:
        texts = [(anchor.get(part), look) for part, look in ANCHOR_PARTS.items()]
        parts.append(line(anchor["value"], *(text(words, look) for words, look in texts if words)))
    return tag("section", "jr-card", *parts)


def show() -> None:
    workspace = reads.workspace()
    rubrics = workspace.rubrics().set_index("name")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Rubrics")
        st.button("New rubric", icon=":material/add:", type="primary", on_click=begin, args=("", []))
        if st.button("Import", icon=":material/upload:"):
            import_dialog()
    removing.said()
    if version := st.session_state.pop("rubric_saved", None):
        st.success(f"Saved as version {version}.", icon=":material/check:")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = choices.one("Rubric", "rubric", list(rubrics.index), width=260)
        criteria, built_in = workspace.rubric(name), rubrics.built_in[name]
        if not built_in:
            st.button("Edit", icon=":material/edit:", on_click=begin, args=(name, criteria))
        st.button(
            "Copy and edit" if built_in else "Copy", icon=":material/content_copy:", on_click=begin, args=("", criteria)
        )
        out = io.BytesIO()
        out.name = "rubric.toml"
        workspace.export_rubric(out, name)
        st.download_button("Export", out.getvalue(), f"{name}.toml", icon=":material/download:", on_click="ignore")
        if st.button("Run with it", icon=":material/play_arrow:"):
            st.switch_page(choices.page("Runs"), query_params={"rubric": name})
        if not built_in and st.button("Delete", icon=":material/delete:"):
            removing.rubric_dialog(name)
    st.caption("Built in." if built_in else f"Version {rubrics.version[name]}.")
    st.html(tag("div", "jr-row jr-wide", *map(criterion_card, criteria)))
    if rubrics.version[name] > 1:
        with st.expander(f"History: {counted(rubrics.version[name], 'version')}"):
            if version := draw.history(workspace.rubric_history(name)):
                saved(name, workspace.save_rubric(name, workspace.rubric(name, version=version)))


ANCHOR_PARTS = {
    "question": "jr-text jr-label",
    "answer": "jr-text",
    "other_answer": "jr-text",
    "reason": "jr-text jr-absent",
}

if open_draft := st.session_state.get("rubric_draft"):
    edit(open_draft)
else:
    show()
