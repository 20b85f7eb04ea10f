"""Failure modes: propose them, put them right, and measure one with a judge and blind labels."""

from functools import partial
from typing import NamedTuple

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from juryroom import JuryroomError, Workspace
from juryroom.errors import counted
from juryroom.features.failures import JudgeArguments, Rate
from juryroom.features.labels import BATCH
from juryroom.features.runs import Run, usual_judges
from juryroom.frames import rows
from juryroom_studio.pages.review import failures
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import consent, draw, launcher, progress, rates, refusals
from juryroom_studio.widgets.draw import escaped, tag, text

_NOTES_SHOWN = 3
_START = (
    "No failure mode yet. Write notes on twenty or so failed answers, then propose modes. The notes and the judges' "
    "reasons are grouped on this machine, with no key; the first time, that downloads a model of 90 MB."
)
_ASKED = "Judges and labellers are asked this or, without it, the name. If you change it, the mode is measured afresh."


class _Mode(NamedTuple):
    """A row of `Workspace.failure_modes`."""

    name: str
    description: str
    proposed: bool
    answers: list[str]
    criterion: str
    judged_as: str
    id: str


def show(set_name: str, criterion: str, line: DeltaGenerator) -> None:
    """`line` is the line of controls."""
    workspace = reads.workspace()
    modes = {mode.id: mode for mode in rows(workspace.failure_modes(set_name), _Mode)}
    with line:
        st.space("stretch")
        model, cap, send_private = _naming(set_name)
        wanted = st.button("Propose modes", type="secondary" if modes else "primary")
    # It is always there, so that what follows keeps its place.
    above = st.container()
    if wanted:
        with above, refusals.shown(), st.spinner("Grouping the notes"):
            found = workspace.group_failures(
                set_name, criterion=criterion, model=model, max_cost=cap, send_private=send_private
            )
            st.session_state.modes_said = " ".join([str(found), *found.notes])
            st.rerun()
    if said := st.session_state.pop("modes_said", None):
        above.caption(escaped(said))
    if not modes:
        st.info(_START, icon=":material/arrow_forward:")
        failures.offer(set_name, criterion)
        return
    measured = rows(reads.cached(Workspace.failure_rates, set_name), Rate)
    left, right = st.container(key="modes").columns([2, 5], gap="medium")
    with left:
        chosen = modes[next(id_ for id_ in [*choices.get("failure"), *modes] if id_ in modes)]
        captions = [escaped(_caption(mode, measured)) for mode in modes.values()]
        bound = choices.bind("failure", chosen.id)
        st.radio(
            "Failure mode",
            list(modes),
            format_func=lambda id_: escaped(modes[id_].name),
            captions=captions,
            label_visibility="collapsed",
            width="stretch",
            **bound,
        )
        st.caption("Proposing again replaces only the modes that are still marked as proposed.")
    with right, refusals.shown():
        _edit(set_name, criterion, chosen, [other for other in modes.values() if other is not chosen])
        _notes(set_name, criterion, chosen)
        _measure(set_name, chosen, [rate for rate in measured if rate.mode == chosen.name])


def _caption(mode: _Mode, measured: list[Rate]) -> str:
    state = "measured" if any(rate.mode == mode.name for rate in measured) else "proposed" * mode.proposed
    return " · ".join(filter(None, [f"{len(mode.answers):,} tagged", state]))


def _saved(role: str, kind: str | None = None) -> list[str]:
    saved = reads.workspace().models()
    return list(saved.name[(saved.role == role) & (kind is None or saved.kind == kind)])


def _naming(set_name: str) -> tuple[str | None, float | None, bool]:
    chosen = st.session_state.get("naming_model")
    with (
        st.popover(f"Names by {escaped(chosen)}" if chosen else "Names from the notes", type="tertiary", key="naming"),
        st.container(width=380),
    ):
        model = st.selectbox(
            "A model to name the groups",
            _saved("agent"),
            index=None,
            placeholder="None, or type PROVIDER/MODEL",
            accept_new_options=True,
            key="naming_model",
            help=draw.MODEL_HELP,
        )
        st.caption("One call for each group, so nine at most. Each holds up to twelve notes or reasons.")
        return model, launcher.cap_input("naming_cap", None), launcher.send_private_input(f"naming_private_{set_name}")


def _edit(set_name: str, criterion: str, mode: _Mode, others: list[_Mode]) -> None:
    workspace = reads.workspace()
    # A box is filled again only if its own text has changed, so saving one does not undo typing in the other.
    for key, stored in (("mode_name", mode.name), ("mode_description", mode.description)):
        if key not in st.session_state or st.session_state.get(f"{key}_was") != (mode.id, stored):
            st.session_state.update({key: stored, f"{key}_was": (mode.id, stored)})

    @refusals.as_toast
    def save() -> None:
        name, description = st.session_state.mode_name, st.session_state.mode_description
        # Both boxes may call this before the page is drawn again.
        now = next((one.name for one in rows(workspace.failure_modes(set_name), _Mode) if one.id == mode.id), mode.name)
        workspace.save_failure_mode(now, set_name, description=description, rename=name)

    @refusals.as_toast
    def merge(into: _Mode) -> None:
        workspace.merge_failure_modes(mode.name, into.name, set_name)
        choices.put("failure", into.id)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input("Name", key="mode_name", on_change=save)
        with st.popover("Merge into", disabled=not others, key=f"merge_{mode.id}"):
            for other in others:
                st.button(escaped(other.name), key=f"into_{other.id}", type="tertiary", on_click=merge, args=(other,))
        split = st.button("Split", disabled=len(mode.answers) < 2, help="Divide its answers in two, by their notes")
        with st.popover("Delete", key=f"delete_{mode.id}"):
            st.caption("The mode and its tags go. The notes stay.")
            delete = refusals.as_toast(workspace.delete_failure_mode)
            st.button("Delete this mode", type="primary", on_click=delete, args=(mode.name, set_name))
    if split:
        with refusals.shown(), st.spinner("Splitting"):
            new = workspace.split_failure_mode(mode.name, set_name, criterion=criterion)
            st.session_state.modes_said = f"Split off: {new}."
            st.rerun()
    hint = "One sentence by which anyone can tell whether an answer shows it"
    st.text_area(
        "What to look for",
        height=68,
        key="mode_description",
        on_change=save,
        placeholder=hint,
        help=_ASKED,
    )


def _measure(set_name: str, mode: _Mode, measured: list[Rate]) -> None:
    workspace = reads.workspace()
    st.html(text("How often it happens", "jr-heading"))
    run = _last_run(set_name, mode)
    if run and run.active:
        progress.watch(partial(workspace.run_status, run.number), partial(workspace.stop_run, run.number), "mode")
        return
    if run:
        progress.why_unfinished(run)
    if mode.judged_as:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.html(text(f"Its verdicts and labels are for another wording: {mode.judged_as}", "jr-finding"))
            if st.button("Go back to that wording"):
                workspace.save_failure_mode(mode.name, set_name, description=mode.judged_as)
                st.rerun()
    if not measured:
        st.caption(
            "The tagged answers were picked, so their count is no rate. A judge can look for it in every answer."
        )
        _launch(set_name, mode, None)
        return
    rates.show(measured)
    with st.container(horizontal=True, vertical_alignment="center"):
        corrected = all(rate.basis != "judges" for rate in measured)
        about = "Answers picked at random, each with a yes or no question. They test the judge and correct the rate."
        st.button(
            f"Label {BATCH} blind",
            type="secondary" if corrected else "primary",
            help=about,
            on_click=_label,
            args=(set_name, mode),
        )
        st.button("Read what it found", on_click=failures.open_view, args=(failures.ANSWERS, "", mode.criterion))
        st.html(text(f"Against your labels, {measured[0].gate}", "jr-label"))
    with st.expander("Judge new answers, or use another judge", expanded=any(rate.to_rate for rate in measured)):
        _launch(set_name, mode, run)


def _last_run(set_name: str, mode: _Mode) -> Run | None:
    """A run names its criterion only once it has a verdict, so this browser remembers the one that it launched."""
    launched = st.session_state.get("mode_runs", {}).get((set_name, mode.description or mode.name))
    own = (run for run in reads.workspace().runs(set_name) if run.number == launched or mode.criterion in run.criteria)
    return next(own, None)


def _launch(set_name: str, mode: _Mode, earlier: Run | None) -> None:
    workspace, saved = reads.workspace(), _saved("judge")
    used = [name for name in (earlier.judges if earlier else ()) if name in saved]
    # Only a rubric judge is sure to be told the mode. Any other would look for what it was written for.
    offered = list(dict.fromkeys([*used, *_saved("judge", "rubric"), *usual_judges(""), *saved]))
    with (row := st.container(horizontal=True, vertical_alignment="center")):
        judge = st.selectbox(
            "Judge", offered, accept_new_options=True, label_visibility="collapsed", width=250, key="mode_judge"
        )
        with st.popover("Limits", type="tertiary"):
            cap, send_private = (
                launcher.cap_input("mode_cap", None),
                launcher.send_private_input(f"mode_private_{set_name}"),
            )
    options = JudgeArguments(judges=[str(judge)], max_cost=cap, send_private=send_private)
    if consent.ask(judge):
        return
    try:
        forecast = workspace.forecast_failure_mode(mode.name, set_name, **options)
    except JuryroomError as refusal:
        st.warning(escaped(str(refusal)))
        return
    st.caption(escaped(" ".join([str(forecast), *forecast.notes, "No agent is called."])))
    if row.button(
        "Look for it in every answer", type="secondary" if earlier else "primary", disabled=not forecast.calls
    ):
        run = workspace.judge_failure_mode(mode.name, set_name, wait=False, **options)
        st.session_state.setdefault("mode_runs", {})[set_name, mode.description or mode.name] = run.number
        st.rerun()


@refusals.as_toast
def _label(set_name: str, mode: _Mode) -> None:
    reads.workspace().draw(set_name, count=BATCH, criterion=mode.criterion)
    choices.put("criterion", mode.criterion)
    choices.put("mode", "audit")


def _notes(set_name: str, criterion: str, mode: _Mode) -> None:
    """People's notes only. A judge's reason is read beside its answer, where it is recorded as seen."""
    if not mode.answers:
        return
    st.html(text("Tagged answers", "jr-heading"))
    found = reads.cached(Workspace.failed_answers, set_name, criterion=criterion, mode=mode.name)
    if written := [note for notes in found.notes for note in notes.values()][:_NOTES_SHOWN]:
        st.html(tag("ul", "jr-notes", *(text(note, "", "li") for note in written)))
    label = f"Read and tag the {counted(len(found), 'answer')}"
    st.button(
        label,
        type="tertiary",
        icon=":material/arrow_forward:",
        on_click=failures.open_view,
        args=(failures.ANSWERS, mode.name),
    )
