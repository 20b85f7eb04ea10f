"""Whether a model finds the questions more familiar than controls."""

from functools import partial

import streamlit as st

from juryroom.charts.probing import MEASURES, likelihood_strips
from juryroom.workspace import Workspace
from juryroom_studio.pages.contamination import shared
from juryroom_studio.state import reads
from juryroom_studio.widgets import draw, findings

_KIND = "likelihood"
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
    if not (check := shared.header(set_name, _KIND, _form, Workspace.likelihood_checks, _NOT_CHECKED)):
        return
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
        st.caption(f"The controls are {draw.escaped(check.controls)}. An AUC of 0.5 is chance, and 1 is no overlap.")
    titles = {"perplexity": "Perplexity", "min_k": "Min-20%", "order_score": "Order score"}
    numbers = {name: shared.number(titles[name], _ABOUT[name]) for name in measures}
    tested = check.questions[~check.questions.control].sort_values("min_k", ascending=False)
    shared.table(tested, {"suspect": "Suspect", **numbers})


def _form(set_name: str) -> None:
    tags = dict.fromkeys(tag for own in reads.cached(Workspace.questions, set_name).tags for tag in own)
    workspace = reads.workspace()
    others = (name for name in workspace.sets().name if name != set_name)
    by_tag, by_set = {f"Tag: {tag}": tag for tag in sorted(tags)}, {f"Set: {name}": name for name in others}
    row, below = st.container(horizontal=True, vertical_alignment="bottom"), st.container()
    with row:
        model = shared.model_box("Model to check", _KIND)
        about = "Similar questions that the model cannot have seen. Without any, only the options' order is tested."
        picked = st.selectbox("Controls", [*by_tag, *by_set], None, placeholder="None", help=about, width=260) or ""
        check = partial(workspace.check_likelihood, control_set=by_set.get(picked), control_tag=by_tag.get(picked))
        shared.launch(_KIND, check, model, set_name, below)
