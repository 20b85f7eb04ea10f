"""The two checks that probe a model: the likelihood of the questions, and the order of their options."""

from collections.abc import Callable, Collection
from functools import partial
from typing import TypeVar

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.elements.lib.column_types import ColumnConfig

from juryroom import JuryroomError
from juryroom.charts.probing import MEASURES, dots_with_figures, likelihood_strips
from juryroom.defaults import OTHER_ORDERS
from juryroom.errors import counted
from juryroom.features.contamination import Asked, LikelihoodCheck, OrderCheck
from juryroom.features.definitions import OFFERED
from juryroom.features.scores import p_text
from juryroom.workspace import Workspace
from juryroom_studio.state import access, choices, reads
from juryroom_studio.widgets import draw, findings, launcher, progress

Check = TypeVar("Check", LikelihoodCheck, OrderCheck)
Columns = dict[str, str | ColumnConfig]
_ABOUT = {
    "perplexity": "How surprised the model is by an average token. Evidence is a ratio under 0.8 with p under 0.01.",
    "min_k": "The least likely fifth of a question's tokens. A suspect lies above 95% of the controls.",
    "order_score": "How much likelier the options are in their original order than rotated. Chance is about 0.",
}

_NO_LIKELIHOOD_CHECK = (
    "Not checked. A model is less surprised by text that it was trained on. Choose an embedded model, a "
    "model folder or a server that returns prompt log-probabilities, such as vLLM, and controls: similar "
    "questions that it cannot have seen, such as ones written after its cutoff."
)
_NO_ORDER_CHECK = (
    "Not checked. An agent that has memorised multiple-choice questions does better with the options in "
    "their original order. Choose any agent to ask it in that order and in others."
)


def likelihood(set_name: str) -> None:
    """Whether a model finds the questions more familiar than controls."""
    check = _header(set_name, "likelihood", _likelihood_form, Workspace.likelihood_checks, _NO_LIKELIHOOD_CHECK)
    if check is None or check.questions.empty:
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
    numbers = {name: _number(titles[name], _ABOUT[name]) for name in measures}
    tested = check.questions[~check.questions.control].sort_values("min_k", ascending=False)
    _table(tested, {"suspect": "Suspect", **numbers})


def _likelihood_form(set_name: str) -> None:
    tags = dict.fromkeys(tag for own in reads.cached(Workspace.questions, set_name).tags for tag in own)
    workspace = reads.workspace()
    others = (name for name in workspace.sets().name if name != set_name)
    by_tag, by_set = {f"Tag: {tag}": tag for tag in sorted(tags)}, {f"Set: {name}": name for name in others}
    row, below = st.container(horizontal=True, vertical_alignment="bottom"), st.container()
    with row:
        model = _model_box("Model to check", "likelihood")
        about = "Similar questions that the model cannot have seen. Without any, only the options' order is tested."
        picked = st.selectbox("Controls", [*by_tag, *by_set], None, placeholder="None", help=about, width=260) or ""
        check = partial(workspace.check_likelihood, control_set=by_set.get(picked), control_tag=by_tag.get(picked))
        _launch("likelihood", check, model, set_name, below)


def order(set_name: str) -> None:
    """Whether an agent does better with the options in their original order."""
    if not (check := _header(set_name, "order", _order_form, Workspace.order_checks, _NO_ORDER_CHECK)):
        return
    left, right = st.columns([3, 2])
    with left:
        if check.accuracy.value.notna().any():
            alt = "Share right in the original order, in the others, and by the position of the right option"
            plot = dots_with_figures(check.accuracy, "Share right", "orders", (0, 1))
            draw.figure(plot, check.accuracy, "answer-order", alt=alt)
    with right:
        rotation, same_slot = ("No test" if p is None else p_text(p) for p in (check.rotation.p, check.same_slot.p))
        draw.tiles(
            ("Rotation test", rotation, "Moves the right option through every position."),
            ("Same-slot test", same_slot, "Holds it in place and reorders the wrong ones."),
        )
        st.caption(
            "Either test is evidence at p of 0.025 or less. A liking for one position fools neither, but can open a "
            "gap. Up to one question in twenty is a suspect by chance."
        )
    columns: Columns = {
        "suspect": "Suspect",
        "original": "Right in original",
        "others": _number("Other orders", "The share right"),
        "missing": st.column_config.NumberColumn("Missing", help="Replies that failed or picked no one option"),
        "left_out": "Left out for",
    }
    _table(check.questions.sort_values(["suspect", "gap"], ascending=False), columns)


def _order_form(set_name: str) -> None:
    row, below = st.container(horizontal=True, vertical_alignment="bottom"), st.container()
    with row:
        agent = _model_box("Agent to check", "order")
        about = "At most. Every rotation is always asked; with four options, the same-slot test needs 7."
        orders = st.number_input("Other orders", 1, OTHER_ORDERS, OTHER_ORDERS, help=about, width=150)
        count = st.number_input("Questions", 1, value=None, placeholder="All", width=150)
        check = partial(reads.workspace().check_order, orders=orders, count=count)
        _launch("order", check, agent, set_name, below)


def watch(set_name: str, kind: str) -> bool:
    """Draw the check under way, or why the last one gave no result. Returns whether one is under way."""
    workspace = reads.workspace()
    if not access.can_edit() or (now := workspace.check_progress(kind, set_name)) is None:
        return False
    if now.active:
        read, stop = partial(workspace.check_progress, kind, set_name), partial(workspace.stop_check, kind, set_name)
        progress.watch(read, stop, kind, progress.percent)
    else:
        progress.why_unfinished(now)
    return now.active


def offered_models() -> list[str]:
    saved = reads.workspace().models()
    return [*saved.name[saved.role == "agent"], *OFFERED["agent"]]


def _model_box(label: str, kind: str) -> str | None:
    return st.selectbox(
        label,
        offered_models(),
        index=None,
        placeholder="Choose one, or type a name or a folder",
        accept_new_options=True,
        help=f"{draw.MODEL_HELP} On your own server: `openai/NAME@http://localhost:8000/v1`.",
        key=f"{kind}_model",
        width=380,
    )


def _launch(kind: str, check: Callable[..., Asked], model: str | None, set_name: str, below: DeltaGenerator) -> None:
    """`check` is the workspace's method. What the check would take, or why it cannot run, is drawn in `below`."""
    asked = None
    with below:
        if len(reads.cached(Workspace.questions, set_name, split="private")):
            check = partial(check, send_private=launcher.send_private_input(f"{kind}_private_{set_name}"))
        try:
            if model:
                asked = check(model, set_name, dry_run=True)
                draw.notes((str(asked), *asked.notes))
        except JuryroomError as refusal:
            st.warning(draw.escaped(str(refusal)))
    if st.button("Check", type="primary", icon=":material/play_arrow:", disabled=not asked) and asked:
        check(model, set_name, wait=False)
        st.session_state[f"{kind}_awaited"] = asked.model
        st.rerun()


def _header(
    set_name: str, kind: str, form: Callable[[str], None], stored: Callable[..., list[Check]], if_none: str
) -> Check | None:
    """Draw the check under way or else its `form`, then the findings of a chosen result. Returns that result."""
    if not (busy := watch(set_name, kind)) and access.can_edit():
        form(set_name)
    if not (found := {check.model: check for check in reads.cached(stored, set_name)}):
        if not busy:
            st.info(if_none)
        return None
    if not busy and (awaited := st.session_state.pop(f"{kind}_awaited", None)) in found:
        choices.put(f"{kind}_of", awaited)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = choices.one("Result for", f"{kind}_of", list(found)[::-1], width=380)
        questions = found[name].questions
        if not busy:
            _review(set_name, set(questions.id[questions.suspect.fillna(False).astype(bool)]), f"Suspects for {name}")
        if access.can_edit():
            about = f"Checked on {found[name].checked[:10]}. Its calls stay stored."
            forget = reads.workspace().forget_check
            st.button("Forget this result", type="tertiary", help=about, on_click=forget, args=(kind, name, set_name))
    findings.show(found[name].findings)
    return found[name]


def _table(questions: pd.DataFrame, columns: Columns) -> None:
    shown = questions.assign(question=questions.question.fillna("(private)"))[["id", "question", *columns]]
    config: Columns = {"id": "Id", "question": st.column_config.TextColumn("Question", width="large"), **columns}
    st.dataframe(shown, hide_index=True, placeholder="", column_config=config, height=300)


def _number(title: str, about: str) -> ColumnConfig:
    return st.column_config.NumberColumn(title, format="%.2f", help=about)


def _review(set_name: str, keys: Collection[str], title: str) -> None:
    if not keys or not (criterion := choices.criterion_of(set_name)):
        return
    if st.button(f"Open {counted(len(keys), 'suspect')} in Review", icon=":material/gavel:"):
        items = reads.workspace().disagreements(set_name, criterion=criterion, settled=True, agreed=True)
        choices.open_in_review(items["item"][items.question_id.isin(keys)], title, criterion=criterion)
