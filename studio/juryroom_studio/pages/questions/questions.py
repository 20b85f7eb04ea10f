"""Questions: import, paste or type them; search, tag, edit and export them; archive them and bring them back."""

import io
from collections.abc import Callable

import pandas as pd
import streamlit as st

from juryroom.defaults import SCIENCE_DEMO
from juryroom.domain.records import SPLITS, TYPES
from juryroom.errors import counted
from juryroom.features.imports import EXTENSIONS
from juryroom.features.sets import Imported, join_list, title
from juryroom.workspace import Workspace
from juryroom_studio.pages.questions import grid
from juryroom_studio.pages.questions.question_form import known_tags, question_dialog, tag_dialog
from juryroom_studio.state import access, choices, reads
from juryroom_studio.widgets import draw, refusals, removing
from juryroom_studio.widgets.importer import import_dialog, import_form

NEXT = {
    "rating": [("Review", "Review the answers")],
    "answer": [("Runs", "Have judges rate them"), ("Review", "Go to Review")],
}
EXPORTS: dict[str, Callable[..., int]] = {
    "questions": Workspace.export_questions,
    "answers": Workspace.export_answers,
    "ratings": Workspace.export_ratings,
    "rulings": Workspace.export_rulings,
}


def open_demo() -> None:
    choices.put("set", reads.workspace().load_demo())
    st.switch_page(choices.page("Review"))


@st.dialog("New set")
def new_set() -> None:
    with st.form("new_set", border=False):
        name = st.text_input("Name")
        if st.form_submit_button("Create", type="primary"):
            with refusals.shown():
                reads.workspace().save_questions(pd.DataFrame(), name, new=True)
                choices.show_set(name)


@st.dialog("Export")
def export_dialog(set_name: str) -> None:
    kind = st.segmented_control("What", list(EXPORTS), default="questions", required=True, format_func=str.capitalize)
    out = io.BytesIO()
    out.name = f"{kind}{st.selectbox('Format', EXTENSIONS)}"
    private = choices.private_too(set_name)
    with refusals.shown():
        rows = EXPORTS[kind](reads.workspace(), out, set_name, private=private)
        label = f"Download {counted(rows, 'row')}"
        st.download_button(label, out.getvalue(), f"{set_name}-{out.name}", type="primary", on_click="ignore")


def welcome() -> None:
    st.title("Can I trust this score?")
    removing.said()
    st.write(
        "Write questions, have agents answer and judges rate, settle their disagreements, and see how far they agree."
    )
    demo, own = st.columns(2, border=True)
    with demo:
        st.subheader("Look around first")
        st.write(
            "Three sets with the recorded answers and verdicts of small models: science questions, research ideas, "
            "and a quiz that was half leaked into one agent. They need no key and no download."
        )
        if st.button("Open the demo", type="primary"):
            open_demo()
    with own:
        st.subheader("Write your own questions")
        st.write("Paste a list from a document, a spreadsheet or a chat, or name a set and fill in a grid.")
        with st.container(horizontal=True):
            if st.button("Paste questions"):
                import_dialog(None, paste=True)
            if st.button("New set"):
                new_set()
    with st.container(border=True):
        st.subheader("Import a file")
        import_form(None)


def manage(set_name: str) -> None:
    dialogs = {
        "List or undo imports": removing.imports_dialog,
        "Rename the set": removing.rename_dialog,
        "Delete agents or raters": removing.members_dialog,
        "Delete the set": removing.delete_set_dialog,
    }
    if picked := st.menu_button("Manage", list(dialogs), icon=":material/settings:", key="manage"):
        dialogs[picked](set_name)


def heading(set_name: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Questions")
        if st.button("Add", icon=":material/add:"):
            question_dialog(set_name)
        if st.button("Paste", icon=":material/content_paste:"):
            import_dialog(set_name, paste=True)
        if st.button("Import", icon=":material/upload:"):
            import_dialog(set_name)
        if st.button("Export", icon=":material/download:"):
            export_dialog(set_name)
        if st.button("New set", icon=":material/create_new_folder:"):
            new_set()
        manage(set_name)
        if SCIENCE_DEMO not in list(reads.workspace().sets().name) and st.button("Open the demo", type="tertiary"):
            open_demo()
    if st.session_state.just_arrived or st.session_state.get("stored", (None,))[0] != set_name:
        choices.say_stored(None)
    with st.container():
        removing.said()
        if summary := st.session_state.stored[1]:
            outcome(set_name, summary)


def outcome(set_name: str, summary: Imported) -> None:
    archived_only = not (summary.added or summary.changed or summary.unchanged) and summary.notes
    st.success(draw.escaped(summary.notes[0] if archived_only else str(summary)), icon=":material/check:")
    draw.notes(() if archived_only else summary.notes)
    steps = NEXT.get(summary.noun, [])
    if summary.added and not steps:
        steps = [("Variants", "Write or generate their variants"), ("Runs", "Run agents on them")]
    imported, number = st.session_state.get("imported", (None, 0))
    with st.container(horizontal=True, vertical_alignment="center"):
        for page, label in steps:
            st.page_link(choices.page(page), label=label)
        if imported is summary and st.button("Undo this import", icon=":material/undo:", type="tertiary"):
            removing.undo_dialog(set_name, number)


def archive(set_name: str, ids: list[str]) -> None:
    choices.say_stored(reads.workspace().save_questions(pd.DataFrame(), set_name, archive=ids))


def current(set_name: str, questions: pd.DataFrame) -> None:
    if questions.empty:
        st.info("This set has no questions yet. Paste some, import a file, or type the first in the grid below.")
    bar = st.container(horizontal=True, vertical_alignment="center")
    with bar:
        key, icon = f"search_{set_name}", ":material/search:"
        search = st.text_input("Search", placeholder="Search", label_visibility="collapsed", icon=icon, key=key)
        tag, kind, split = (
            st.selectbox(
                name,
                options,
                None,
                placeholder=f"Any {name}",
                key=f"{name}_{set_name}",
                label_visibility="collapsed",
                width=135,
            )
            for name, options in (("tag", known_tags(set_name)), ("type", TYPES), ("split", SPLITS))
        )
    shown = questions
    if search or tag or kind or split:
        shown = reads.cached(Workspace.questions, set_name, search=search, tag=tag, type=kind, split=split)
    with bar:
        # Another list starts with nothing ticked.
        tick_all = st.checkbox("Tick all", key=f"tick_all_{set_name}_{hash(tuple(shown.id))}", disabled=shown.empty)
    with st.container(key="grid"):
        usual = {"tags": join_list([tag]) if tag else "", "split": split or ""}
        ticked, unsaved = grid.edit_questions(set_name, shown, questions, usual, tick_all=tick_all)
    with bar:
        hint = "Tick one question to open its form and history"
        if st.button("Edit", disabled=len(ticked) != 1 or unsaved, help=hint):
            question_dialog(set_name, ticked[0])
        listed = f"all {len(shown):,}" if shown is questions else f"{len(shown):,} found"
        if st.button(f"Tag {len(ticked):,} ticked" if ticked else f"Tag {listed}", disabled=shown.empty or unsaved):
            tag_dialog(set_name, ticked or list(shown.id))
        st.button("Archive", disabled=not ticked or unsaved, on_click=archive, args=(set_name, ticked))
        if st.button("Delete", disabled=not ticked or unsaved, help="For good, with their answers and ratings"):
            removing.questions_dialog(set_name, ticked)


def near_duplicates(set_name: str, pairs: pd.DataFrame) -> None:
    st.caption("Counted as two, such questions make a score look surer than it is. Keep both if they really differ.")
    page = draw.paged(pairs, "duplicates")[["id", "question", "other_id", "other_question", "similarity"]]
    for key, text, other_key, other_text, similarity in page.to_numpy():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.html(draw.side_by_side(other_text, text, other_key, f"{key} · {similarity:.0%} alike"))
            st.button(f"Archive {draw.escaped(key)}", key=f"twin_{key}", on_click=archive, args=(set_name, [key]))


def listing(questions: pd.DataFrame) -> pd.DataFrame:
    titles = list(map(title, questions.question, questions.reference_material))
    shown = questions.assign(question=titles, also=grid.details_of(questions))
    columns = ["id", "question", *(["also"] if shown.also.any() else []), "references", "tags"]
    return shown[columns].rename(columns={"also": grid.DETAILS_TITLE}).rename(columns=str.capitalize)


def archived(set_name: str, questions: pd.DataFrame) -> None:
    st.caption("Their answers and ratings are kept, and count again once they are restored.")
    shown = listing(questions)
    key = f"archived_{hash(tuple(questions.id))}"
    picked = st.dataframe(shown, hide_index=True, on_select="rerun", key=key)["selection"]["rows"]
    ids = list(questions.id.iloc[picked] if picked else questions.id)
    which = f"{'' if picked else 'all '}{counted(len(ids), 'question')}"
    with st.container(horizontal=True):
        if st.button(f"Restore {which}"):
            choices.show_set(set_name, reads.workspace().restore_questions(ids, set_name))
        if st.button(f"Delete {which}"):
            removing.questions_dialog(set_name, ids)


def questions_of(set_name: str) -> None:
    heading(set_name)
    views = {
        "In the set": (current, reads.cached(Workspace.questions, set_name)),
        "Near-duplicates": (near_duplicates, reads.cached(Workspace.duplicates, set_name)),
        "Archived": (archived, reads.cached(Workspace.questions, set_name, archived=True)),
    }
    views = {name: view for name, view in views.items() if len(view[1]) or view[0] is current}
    name = choices.view({name: len(rows) for name, (_, rows) in views.items()}, "questions")
    show, rows = views[name]
    show(set_name, rows)


def read_only(set_name: str | None) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Questions")
        search = st.text_input("Search", placeholder="Search", label_visibility="collapsed", width=260)
    if set_name is None or (found := reads.cached(Workspace.questions, set_name, search=search)).empty:
        st.info("No question has those words." if search else "There are no questions to show.")
        return
    shown = listing(found)
    st.dataframe(shown, hide_index=True, height=min(700, 35 * len(shown) + 38))


if not access.can_edit():
    read_only(choices.set_name())
elif chosen := choices.set_name():
    questions_of(chosen)
else:
    welcome()
