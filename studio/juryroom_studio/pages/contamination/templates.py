"""Templates: questions whose numbers are drawn afresh for each run."""

from typing import Any

import streamlit as st

from juryroom import JuryroomError
from juryroom.domain.records import digest
from juryroom.errors import counted
from juryroom.features.sets import MOST_DECIMALS, MOST_INSTANCES
from juryroom.workspace import Workspace
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import draw, refusals, trust, uploads

_NEW = "+ New template"
_SHOWN = 5
_EXAMPLE = {
    "name": "",
    "question": "{who} buys {n} pens at ${price} each and pays with $50. How many dollars is the change?",
    "variables": {"who": "one of Ana, Ben, Chi", "n": "2..12", "price": "0.50..6.00 step 0.05"},
    "constraints": ["n * price < 50"],
    "answer": "50 - n * price",
    "decimals": 2,
    "count": 5,
}
_VARIABLES = "One on each line: a range `a = 2..20`, choices `x = one of red, blue`, or a formula `total = a * 3`."
_FORMULAS = "`+ - * / // % **`, comparisons, `if … else`, abs, min, max, round, floor, ceil, gcd, lcm. All exact."


def show(set_name: str) -> None:
    stored = {one["name"]: one for one in reads.cached(Workspace.templates, set_name)}
    st.caption("Each run asks new instances of a template, so no model can have seen their answers.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = choices.one("Template", "template", [*stored, _NEW], width=300)
        with st.popover("Import", icon=":material/upload:"):
            _import(set_name)
        if name in stored and st.button("Archive", help="Takes its instances out of the set too"):
            reads.workspace().archive_template(name, set_name)
            st.rerun()
    left, right = st.columns(2, gap="large")
    with left:
        template = _form(set_name, stored.get(name, _EXAMPLE))
    with right:
        if _preview(template) and st.button("Save", type="primary", disabled=not template["name"]):
            if name == _NEW and template["name"].lower() in map(str.lower, stored):
                draw.refusal("The set has a template of this name. Choose it above to change it.")
            else:
                reads.workspace().save_template(template, set_name)
                choices.put("template", " ".join(template["name"].split()))
                st.toast(f"Saved, with {counted(template['count'], 'instance')} among the set's questions.")
                st.rerun()
    if stored and choices.rated_set():
        _scores(set_name)


def _form(set_name: str, start: dict[str, Any]) -> dict[str, Any]:
    key = digest(set_name, start)
    variables = "\n".join(f"{name} = {value}" for name, value in start["variables"].items())
    given = {
        **start,
        "name": st.text_input("Name", start["name"], key=f"name_{key}", disabled=bool(start["name"])).strip(),
        "question": st.text_area("Question", start["question"], 80, key=f"question_{key}"),
        "variables": st.text_area("Variables", variables, 110, key=f"variables_{key}", help=_VARIABLES),
        "constraints": st.text_input(
            "Constraints", "; ".join(start.get("constraints", ())), key=f"where_{key}", placeholder="a > b; a % b != 0"
        ),
        "answer": st.text_input("Answer", start["answer"], key=f"answer_{key}", help=_FORMULAS),
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        rounding = "Halves go away from zero. If this rounds the answer, say so in the question."
        # A number box can be emptied only if it has no default, so its first value goes in through its key.
        st.session_state.setdefault(f"decimals_{key}", start.get("decimals"))
        given["decimals"] = st.number_input(
            "Decimals", 0, MOST_DECIMALS, None, placeholder="Exact", help=rounding, key=f"decimals_{key}"
        )
        given["count"] = st.number_input("Instances in a run", 1, MOST_INSTANCES, start["count"], key=f"count_{key}")
        private = st.toggle("Private", start.get("split") == "private", key=f"private_{key}")
    with st.expander("Formality variants"):
        known = start.get("variants", {})
        given["variants"] = {
            level: st.text_area(draw.escaped(level), known.get(level, ""), 68, key=f"variant_{level}_{key}")
            for level in dict.fromkeys([*reads.workspace().levels(set_name).name, *known])
        }
    return given | {"split": "private" if private else "dev"}


def _preview(template: dict[str, object]) -> bool:
    """Returns whether the template can be drawn."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Preview", width="content")
        if st.button("Draw again", icon=":material/casino:", type="tertiary"):
            st.session_state.template_seed = st.session_state.get("template_seed", 0) + 1
    try:
        named = template | {"name": template["name"] or "new"}
        drawn = reads.workspace().preview_template(named, seed=st.session_state.get("template_seed", 0))
    except JuryroomError as refusal:
        draw.refusal(refusal)
        return False
    for question, variants, answer in drawn.head(_SHOWN)[["question", "variants", "answer"]].to_numpy():
        lines = (draw.text(f"{level}: {text}", "jr-text jr-label") for level, text in variants.items())
        st.html(draw.tag("section", "jr-card", draw.text(question), *lines, draw.text(answer, "jr-name")))
    if not template["name"]:
        st.caption("Give it a name to save it.")
    return True


def _import(set_name: str) -> None:
    file = st.file_uploader("A row for each template, with the columns name, question, variables and answer")
    reading = uploads.table(file)
    if file and reading and st.button("Import the templates", type="primary"):
        with refusals.shown():
            done = reads.workspace().import_templates(file, set_name, **reading)
            st.toast(draw.escaped(" ".join([str(done), *done.notes])))
            st.rerun()


def _scores(set_name: str) -> None:
    st.subheader("Scores on the templates")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        scope = choices.scope(set_name)
    found = reads.cached(Workspace.template_scores, set_name, **scope)
    if found.empty:
        st.caption("No instance has a score yet. Launch a run, or choose an earlier one.")
        return
    trust.strip(set_name, scope["criterion"], scope["raters"])
    columns = {"agent": "Agent", "questions": "Templates", "instances": "Instances"}
    draw.estimates(found, columns, "Score (95% interval)")
    st.caption("Instances of one template are not independent, so this interval counts each template once.")
    if st.button("Review these answers", icon=":material/gavel:"):
        items = found["items"].explode()
        choices.open_in_review(items, "Instances of templates", criterion=scope["criterion"], raters=scope["raters"])
