"""Agents and judges: describe one, try it, and save it as a version. All sets share them."""

import streamlit as st

from juryroom import JuryroomError
from juryroom.domain.scales import fold
from juryroom.errors import counted
from juryroom.features.definitions import OFFERED, Role, SavedModel
from juryroom.frames import rows
from juryroom_studio.pages.models import model_trials
from juryroom_studio.pages.models.model_form import edit_definition
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import consent, draw, refusals, removing

ROLES: dict[Role, str] = {"agent": "Agents", "judge": "Judges"}


def show_saved(role: Role, name: str, message: str) -> None:
    """Start afresh from what is stored."""
    known = {fold(known): known for known in reads.workspace().models().name}
    choices.put(role, known.get(fold(name), ""))
    st.session_state.update(model_said=message, model_form=st.session_state.get("model_form", 0) + 1)
    st.rerun()


def save(role: Role, name: str, definition: dict[str, object]) -> None:
    workspace = reads.workspace()
    version = (workspace.save_agent if role == "agent" else workspace.save_judge)(name, definition, whole=True)
    show_saved(role, name, f"{name} is at version {version}. Choose it on the Runs page.")


def form(role: Role, stored: SavedModel | None, every: list[SavedModel]) -> tuple[str, dict[str, object]]:
    name = stored.name if stored else ""
    key = f"model_{st.session_state.get('model_form', 0)}_{role}_{name}_{stored and stored.version}"
    if not stored:
        name = st.text_input("Name", placeholder=f"my-{role}", key=f"{key}_name", persist_state="session") or ""
    judges = [one.name for one in every if one.role == "judge" and one.kind != "panel" and one is not stored]
    definition = edit_definition(role, stored.definition if stored else {}, [*judges, *OFFERED["judge"]], key)
    with st.container(horizontal=True, vertical_alignment="center"):
        saving = st.button("Save", type="primary")
        archiving = stored and st.button("Archive", help="Offer it no longer. Its results stay.")
        if stored and st.button("Delete", help="For good, if no set, run or panel uses it"):
            removing.model_dialog(name)
        st.caption(f"Version {stored.version}. A change makes a new one." if stored else "")
    with refusals.shown():
        if saving and not stored and fold(name) in (fold(one.name) for one in every):
            raise JuryroomError("This name is taken. Choose another, or pick that one above to edit it.")
        if saving:
            save(role, name, definition)
        if archiving:
            reads.workspace().archive_model(name)
            show_saved(role, "", f"Archived {name}. To bring it back, save one under that name.")
        if stored and stored.version > 1:
            with st.expander(f"History: {counted(stored.version, 'version')}"):
                versions = reads.workspace().model_history(name)
                if version := draw.history(versions):
                    save(role, name, versions.definition[versions.version == version].item())
    return name, definition


saved = rows(reads.workspace().models(), SavedModel)
st.title("Agents and judges")
with st.container(horizontal=True, vertical_alignment="bottom"):
    counts = {label: sum(one.role == role for one in saved) for role, label in ROLES.items()}
    shown: Role = "agent" if choices.view(counts, "models") == ROLES["agent"] else "judge"
    by_name = {one.name: one for one in saved if one.role == shown}
    new = f"(new {shown})"
    picked = choices.one(shown.capitalize(), shown, [new, *by_name], width=280, label_visibility="collapsed")
removing.said()
if said := st.session_state.pop("model_said", None):
    st.success(draw.escaped(said), icon=":material/check:")
elif not saved:
    st.caption("A run can name any model directly. Save one here to give it instructions, tools, code or prices.")
# Whatever the form holds counts as typed by the user.
if picked == new or not consent.ask(picked):
    settings, trial = st.columns(2, gap="medium")
    with settings:
        name, edited = form(shown, by_name.get(picked), saved)
    with trial:
        if shown == "agent":
            model_trials.try_agent(edited)
        else:
            model_trials.try_judge(name, edited)
