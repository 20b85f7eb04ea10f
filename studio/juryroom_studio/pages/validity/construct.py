"""What the set measures, and how well it covers each sub-skill."""

import pandas as pd
import streamlit as st

from juryroom import JuryroomError
from juryroom.charts.validity import skills_plot
from juryroom.errors import listed
from juryroom.features.validity import Construct
from juryroom.frames import records
from juryroom.workspace import Workspace
from juryroom_studio.pages.validity import saving
from juryroom_studio.state import access, choices, reads
from juryroom_studio.widgets import draw, findings, score_parts


def show(set_name: str, scope: choices.Scope) -> None:
    found = reads.cached(Workspace.construct, set_name, **scope)
    findings.show(found.findings)
    with st.container(horizontal=True, vertical_alignment="center"):
        label = "Edit" if found.statement else "State the construct"
        if access.can_edit() and st.button(label, icon=":material/edit:"):
            _form(set_name, found)
        if found.statement:
            score_parts.finding(f"This set measures: {found.statement}")
    if found.skills.empty:
        return
    st.dataframe(found.skills.rename(columns=str.capitalize).rename(columns={"Skill": "Sub-skill"}), hide_index=True)
    if found.scores.value.notna().any():
        alt = "Each agent's score on each sub-skill"
        if clicked := draw.figure(skills_plot(found.scores), found.scores, "sub-skills", alt=alt, clickable=True):
            skill, agent = clicked
            tags = found.skills.set_index("skill").tags[skill]
            questions = [key for tag in tags for key in reads.workspace().questions(set_name, tag=tag).id]
            title = f"The answers of {agent} on {skill}"
            score_parts.review(set_name, scope, title, agents=[agent], questions=questions)
        st.caption("A question counts for each sub-skill that has one of its tags. Click a dot to read the answers.")
    outside = {"Questions": found.unmapped, "Tags": found.spare_tags}
    notes = (f"{what} in no sub-skill: {listed(names)}." for what, names in outside.items() if names)
    draw.notes((*notes, *found.notes))


@st.dialog("The construct", width="medium")
def _form(set_name: str, found: Construct) -> None:
    statement = st.text_area("What does this set measure?", found.statement, placeholder="Answering science questions")
    st.caption("List every sub-skill that this needs, also those that the set has no questions on.")
    given = pd.DataFrame({"Sub-skill": found.skills.skill.astype("string"), "Tags": found.skills.tags.astype(object)})
    tags = list(dict.fromkeys([*found.skills.tags.explode(), *found.spare_tags]))
    column = st.column_config.MultiselectColumn(options=tags, help="With none, it takes the tag of its own name")
    edited = st.data_editor(given, num_rows="dynamic", hide_index=True, column_config={"Tags": column}, placeholder="")

    def store() -> None:
        rows = [(row["Sub-skill"] or "", [] if row["Tags"] is None else list(row["Tags"])) for row in records(edited)]
        rows = [row for row in rows if any(row)]
        if len(dict(rows)) < len(rows):
            raise JuryroomError("Each sub-skill needs a name of its own.")
        reads.workspace().state_construct(statement, dict(rows), set_name)

    if st.button("Save", type="primary"):
        saving.attempt(store)
