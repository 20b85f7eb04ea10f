"""Improve a judge: start an attempt, watch it, and decide on the version that it made."""

from collections.abc import Sequence

import streamlit as st

from juryroom import JuryroomError
from juryroom.defaults import BUDGET
from juryroom.errors import counted, dollars
from juryroom.features.improving import (
    BETTER,
    LEAST_BUDGET,
    MOST_BUDGET,
    NO_BETTER,
    UNTESTED,
    WORSE,
    Improvement,
    ImprovementForecast,
)
from juryroom.workspace import Workspace
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import draw, judge_changes, launcher, progress, refusals

_COLOURS: dict[str | None, progress.Colour] = {**progress.COLOURS, BETTER: "green", WORSE: "red", UNTESTED: "gray"}
_UNCLIPPED = "<style>.st-key-whole_texts .jr-card .jr-text { max-height: none; }</style>"


def show(set_name: str, criterion: str) -> None:
    raters = reads.workspace().raters(set_name)
    judges = list(raters.name[raters.kind.isin(["judge", "rule"])])
    if not judges:
        draw.next_step("No judge has rated this set yet. Launch a run with one.", "Runs")
        return
    st.caption(
        "An optimiser rewrites a judge's instructions from your rulings and their notes, on half of the questions. "
        "The other half tests the result. No judge or score changes until you adopt it."
    )
    attempts = reads.workspace().improvements(set_name, criterion=criterion)
    with refusals.shown():
        _launcher(set_name, criterion, judges, busy=any(one.progress.active for one in attempts))
    if attempts:
        with st.container(border=True), refusals.shown():
            _attempt(set_name, attempts)


def _forecast(
    set_name: str, criterion: str, judge: str, model: str | None = None, budget: int = BUDGET
) -> ImprovementForecast | JuryroomError:
    try:
        return reads.cached(
            Workspace.forecast_improvement, judge, set_name, criterion=criterion, reflection_model=model, budget=budget
        )
    except JuryroomError as refusal:
        return refusal


def _launcher(set_name: str, criterion: str, judges: Sequence[str], *, busy: bool) -> None:
    if not set(choices.get("improve")) & set(judges):
        fit = (j for j in reversed(judges) if isinstance(_forecast(set_name, criterion, j), ImprovementForecast))
        choices.put("improve", next(fit, judges[-1]))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        judge = choices.one("Judge", "improve", judges, width=300)
        forecast, model, budget = _forecast(set_name, criterion, judge), None, BUDGET
        ready = isinstance(forecast, ImprovementForecast)
        pressed = st.button("Improve", type="primary", icon=":material/auto_fix_high:", disabled=busy or not ready)
        if ready:
            model, budget = _options()
    forecast = _forecast(set_name, criterion, judge, model, budget) if ready else forecast
    if isinstance(forecast, JuryroomError):
        st.info(draw.escaped(str(forecast)), icon=":material/arrow_forward:")
        with st.container(horizontal=True):
            for title in () if ready else ("Review", "Runs"):
                choices.link(title, f"Go to {title}", criterion=criterion)
        return
    st.html(draw.text(str(forecast), "jr-text jr-label"))
    if pressed:
        improve = reads.workspace().improve
        started = improve(judge, set_name, criterion=criterion, reflection_model=model, budget=budget, wait=False)
        choices.put("attempt", str(started.number))
        st.rerun()


def _options() -> tuple[str | None, int]:
    with st.popover("Options", icon=":material/tune:"), st.container(width=320):
        model = st.text_input(
            "Reflection model", placeholder="A served judge's own", help="It writes the new instructions, with GEPA."
        )
        budget = st.number_input(
            "Budget", LEAST_BUDGET, MOST_BUDGET, BUDGET, 50, help="The verdicts that the optimiser may ask for."
        )
    return model.strip() or None, budget


def _attempt(set_name: str, attempts: Sequence[Improvement]) -> None:
    known = {str(one.number): one for one in attempts}
    with st.container(horizontal=True, vertical_alignment="center"):
        titles = {number: f"Attempt {number} · {one.judge}" for number, one in known.items()}
        one = known[choices.one("Attempt", "attempt", titles, width=340, label_visibility="collapsed")]
        state, cost = one.progress.state, one.progress.cost
        outcome = one.result if state == "done" else "running" if one.progress.active else state
        st.badge(str(outcome), color=_COLOURS.get(outcome, "orange"))
        about = [f"{one.optimiser} on {counted(one.lessons, 'settled item')}", dollars(cost) if cost else ""]
        st.caption(draw.escaped(" · ".join(filter(None, [*about, f"{one.created[:16].replace('T', ' ')} UTC"]))))
    if one.progress.active:
        _watch(set_name, one.number)
        return
    progress.why_unfinished(one.progress)
    if state == "done":
        draw.words(one.why)
        if one.before and one.after and one.gain:
            judge_changes.kappas(one.before, one.after, one.gain, "held-out label")
        draw.notes(tuple(filter(None, [one.progress.message, *one.notes])))
    with st.container(horizontal=True, vertical_alignment="center"):
        _actions(set_name, one)
    if one.prompt_before and one.prompt_after:
        _details(one, one.prompt_before, one.prompt_after)


def _watch(set_name: str, number: int) -> None:
    workspace = reads.workspace()
    progress.watch(
        lambda: next(one.progress for one in workspace.improvements(set_name) if one.number == number),
        lambda: workspace.stop_improvement(number),
        "improvement",
        lambda now: f"{now.done:,} of up to {counted(now.total, 'call')}",
    )


def _actions(set_name: str, one: Improvement) -> None:
    workspace, done = reads.workspace(), one.progress.state == "done"
    if one.saved_as and one.run:
        waiting = not workspace.run_status(one.run).total
        if waiting and st.button("Rate the set with it", type="primary", help="A run that reuses the stored answers"):
            workspace.resume_run(one.run, wait=False)
            st.rerun()
        choices.link("Runs", f"Go to run {one.run}")
        st.caption(draw.escaped(f"Adopted as {one.saved_as}, version {one.version}."))
        return
    unsure = done and one.instructions and one.result in (UNTESTED, NO_BETTER)
    if unsure and st.button("Label 50", type="primary" if one.result == UNTESTED else "secondary"):
        workspace.draw(set_name, criterion=one.criterion)
        choices.put("mode", "audit")
        st.switch_page(choices.page("Review"))
    if one.instructions:
        _adopt(one)
    if one.instructions or not done:
        label = ("Test on new labels" if done else "Finish the test") if one.instructions else "Try again"
        cap = launcher.cap_input(f"improve_cap_{one.number}", None) if "spending cap" in one.progress.message else None
        if st.button(label, help="A held-out verdict that it has given is not asked for again"):
            workspace.resume_improvement(one.number, max_cost=cap, wait=False)
            st.rerun()


def _adopt(one: Improvement) -> None:
    better = one.result == BETTER and one.progress.state == "done"
    with (
        st.popover("Adopt" if better else "Adopt anyway", type="primary" if better else "secondary"),
        st.form(f"adopt_{one.number}", border=False, width=380),
    ):
        st.caption(
            "It becomes a saved judge's newest version, which later runs use in every set and on every criterion. "
            "Under another name it is one more judge, with a vote of its own."
        )
        name = st.text_input("Name", placeholder="The judge's own, if it is a saved one")
        if st.form_submit_button("Save this version"):
            reads.workspace().adopt_improvement(one.number, name=name.strip() or None)
            st.rerun()


def _details(one: Improvement, before: str, after: str) -> None:
    lists = {"fixed": one.fixed, "broken": one.broken} if one.gain else {}
    counts = {name: f"{name.title()} · {len(items):,}" for name, items in lists.items()}
    shown = choices.tab("changes", {"instructions": "What changed", "prompt": "The whole prompt", **counts})
    if shown in lists:
        title = f"{shown.title()} by attempt {one.number} to improve {one.judge}"
        judge_changes.items(shown, lists[shown], title, one.criterion, "held-out item")
        return
    texts = (before, after) if shown == "prompt" else (one.instructions_before or "(none)", one.instructions or "")
    with st.container(key="whole_texts"):
        st.html(_UNCLIPPED + draw.side_by_side(*texts, f"{shown.title()}, before", "After"))
