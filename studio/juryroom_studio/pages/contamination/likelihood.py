"""Whether a model finds the questions more familiar than controls."""

import streamlit as st

from juryroom.charts.probing import MEASURES, likelihood_strips
from juryroom.features.contamination import LikelihoodCheck
from juryroom.features.contamination.likelihood_figures import KIND
from juryroom.workspace import Workspace
from juryroom_studio.pages.contamination import asking, progress
from juryroom_studio.state import access, reads
from juryroom_studio.widgets import draw, findings

_ABOUT = {
    "perplexity": "How surprised the model is by an average token. Evidence is a ratio under 0.8 with p under 0.01.",
    "min_k": "The least likely fifth of a question's tokens. A suspect lies above 95% of the controls.",
    "order_score": "How much likelier the options are in their original order than rotated. Chance is about 0.",
}

_NOT_CHECKED = (
    "Not checked. A model is less surprised by text that it was trained on. Choose an embedded model, a "
    "model folder or a server that returns prompt log-probabilities, such as vLLM, and controls: similar "
    "questions that it cannot have seen, such as ones written after its cutoff."
)


def show(set_name: str) -> None:
    if not (busy := progress.show(set_name, KIND)) and access.can_edit():
        _form(set_name)
    if not (found := {check.model: check for check in reads.cached(Workspace.likelihood_checks, set_name)}):
        if not busy:
            st.info(_NOT_CHECKED)
        return
    check: LikelihoodCheck = asking.chosen("Result for", KIND, found, set_name, busy=busy)
    findings.show(check.findings)
    if check.questions.empty:
        return
    measures = [name for name in MEASURES if check.questions[name].notna().any()]
    data = check.questions.drop(columns="question")
    for column, name in zip(st.columns(len(measures) or 1), measures, strict=False):
        with column:
            draw.figure(likelihood_strips(data, name), data, f"likelihood-{name}", alt=MEASURES[name])
            st.caption(_ABOUT[name])
    if check.controls:
        st.caption(
            f"The controls are {draw.escaped(check.controls)}. An AUC of 0.5 is chance; at 1 the two sides part."
        )
    titles = {"perplexity": "Perplexity", "min_k": "Min-20%", "order_score": "Order score"}
    columns = {"suspect": "Suspect", **{name: asking.number(titles[name], _ABOUT[name]) for name in measures}}
    asking.table(check.questions[~check.questions.control].sort_values("min_k", ascending=False), columns)


def _form(set_name: str) -> None:
    tags = dict.fromkeys(tag for own in reads.cached(Workspace.questions, set_name).tags for tag in own)
    others = (name for name in reads.workspace().sets().name if name != set_name)
    controls = {f"Tag: {tag}": {"control_tag": tag} for tag in sorted(tags)}
    controls |= {f"Set: {name}": {"control_set": name} for name in others}
    row, below = st.container(horizontal=True, vertical_alignment="bottom"), st.container()
    with row:
        model = asking.model("Model to check", KIND)
        about = "Similar questions that the model cannot have seen. Without any, only the options' order is tested."
        picked = st.selectbox("Controls", list(controls), None, placeholder="None", help=about, width=260)
        asking.launch(
            KIND, reads.workspace().check_likelihood, model, set_name, below, **controls.get(picked or "", {})
        )
