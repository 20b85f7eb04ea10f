"""Review: the items on which raters disagree, worst first, settled with one key each."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from juryroom.errors import counted
from juryroom.review.rulings import Case
from juryroom_studio import cards, choices, draw, keys, reads
from juryroom_studio.call_cards import show_calls
from juryroom_studio.sitting import Sitting


def sit(set_name: str, scope: dict[str, Any] | choices.Shortlist) -> Sitting:
    """The queue is read on arriving and when a filter changes, never between two rulings."""
    if st.session_state.just_arrived or st.session_state.get("sitting_on") != (set_name, scope):
        if isinstance(scope, dict):
            items = list(reads.cached("disagreements", set_name, **scope, settled=True)["item"])
            sitting = Sitting(reads.workspace(), set_name, scope["criterion"], items)
        else:
            items = list(scope.items)
            sitting = Sitting(reads.workspace(), set_name, scope.criterion, items)
        linked = [item for item in choices.get("item") if item in items and "sitting" not in st.session_state]
        sitting.place = items.index(linked[0]) if linked else sitting.first_open(sitting.settled())
        st.session_state.update(sitting=sitting, sitting_on=(set_name, scope))
    current: Sitting = st.session_state.sitting
    choices.publish("item", *filter(None, [current.item]))
    return current


def button(
    sitting: Sitting, label: str, key: str | None, action: Callable[..., None], *arguments: object, **look: Any
) -> None:
    """The turn is in the widget's key, so a press meant for one item cannot reach the next one's button."""
    widget = f"{sitting.turn}_{len(drawn)}"
    drawn[key or widget] = widget
    # A key that is its own label needs no hint.
    hint = None if key == label else key
    st.button(label, key=widget, shortcut=hint, on_click=sitting.act, args=(sitting.turn, action, *arguments), **look)


def verdict_buttons(sitting: Sitting, case: Case, note: Callable[[], str]) -> None:
    scale = case.criterion.scale
    if scale.kind == "numeric":
        low, high = scale.bounds
        typed = f"score_{sitting.turn}"

        def rule_as_typed(turn: str) -> None:
            if st.session_state[typed] is not None:
                sitting.act(turn, sitting.rule, case.item, f"{st.session_state[typed]:.12g}", note)

        # In a form, so that only Enter or the button rules, and leaving the box does not.
        with st.form(f"form_{sitting.turn}", border=False, width=300), st.container(horizontal=True, key="score"):
            hint = f"{low:g} to {high:g}, then Enter"
            st.number_input(
                "Ruling", low, high, None, format="%g", placeholder=hint, label_visibility="collapsed", key=typed
            )
            st.form_submit_button("Rule", type="primary", on_click=rule_as_typed, args=(sitting.turn,))
        return
    for value, key in keys.verdict_keys(scale).items():
        label = draw.escaped(scale.label(value).capitalize() if scale.kind == "pass/fail" else value)
        meaning = case.criterion.levels.get(value)
        button(
            sitting,
            label,
            key,
            sitting.rule,
            case.item,
            value,
            note,
            type="primary",
            width="content" if len(label) > 2 else 48,
            help=meaning and draw.escaped(meaning),
        )


def decision_bar(sitting: Sitting, case: Case | None) -> None:
    with st.bottom, st.container(horizontal=True, vertical_alignment="center"):
        if case:
            note_key = f"note_{sitting.turn}"
            verdict_buttons(sitting, case, lambda: st.session_state.get(note_key, ""))
            with st.container(key="note"):
                st.text_input(
                    "Note",
                    sitting.notes.get(case.item, case.note),
                    placeholder="Note (N), kept with your ruling",
                    label_visibility="collapsed",
                    key=note_key,
                    on_change=lambda: sitting.notes.update({case.item: st.session_state[note_key]}),
                )
        button(sitting, "Back", "Left", sitting.go, sitting.place - 1, disabled=sitting.place == 0)
        button(sitting, "Skip", "Right", sitting.go, sitting.place + 1, disabled=case is None)
        button(sitting, "Undo", "U", sitting.undo, disabled=not sitting.history)


def end_of_queue(sitting: Sitting, settled: set[str], *, whole: bool) -> None:
    if still_open := len(sitting.items) - len(settled):
        st.info(f"That was the end of the queue, with {counted(still_open, 'item')} still open.")
        button(sitting, "Go to the first open item", None, sitting.go, sitting.first_open(settled))
    else:
        which = "Every disagreement" if whole else "Each of these items"
        draw.next_step(f"{which} is settled. Your rulings now count in the agents' scores.", "Results", "Agreement")


def review(sitting: Sitting, raters: list[str] | None, *, whole: bool) -> None:
    settled, total = sitting.settled(), len(sitting.items)
    case = reads.workspace().case(sitting.item, sitting.set_name, criterion=sitting.criterion) if sitting.item else None
    place = (
        f"Item {sitting.place + 1:,} of {total:,}{', worst first' if whole else ''}" if case else counted(total, "item")
    )
    parts = [place, f"{len(settled):,} settled", case.criterion.description if case else "", sitting.message]
    st.progress(len(settled) / total, draw.escaped(" · ".join(filter(None, parts))))
    with st.container():
        if sitting.refusal:
            draw.refusal(sitting.refusal)
        if case is None:
            end_of_queue(sitting, settled, whole=whole)
        else:
            cards.show_case(case, raters)
            if case.stale:
                st.caption("This question has since been edited or archived. A ruling here counts only for this run.")
            if case.ruling is not None:
                with st.container(horizontal=True, vertical_alignment="center"):
                    st.success(draw.escaped(f"Ruled: {case.criterion.scale.label(case.ruling)}. {case.note}"))
                    button(sitting, "Retract", None, sitting.retract, case.item)
            calls = st.expander("Exact prompts, replies and tool steps", key="review_calls", on_change="rerun")
            if calls.open:
                with calls:
                    show_calls(reads.workspace().calls(case.item, sitting.set_name, criterion=sitting.criterion))
    decision_bar(sitting, case)
    with st.bottom:
        keys.listen(drawn, sitting.turn)


def banner(shortlist: choices.Shortlist) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Review", width=150)
        size = f"{counted(len(shortlist.items), 'item')} on {shortlist.criterion}"
        st.html(draw.tag("div", "jr-banner", draw.text(shortlist.title, "jr-text"), draw.text(size, "jr-label")))
        if st.button(f"Back to {shortlist.origin}", icon=":material/arrow_back:"):
            shortlist.go_back()
        st.button("Show the whole queue", on_click=choices.put, args=("list",))


drawn: dict[str, str] = {}
if (chosen := choices.rated_set()) is None:
    st.title("Review")
    draw.next_step(
        "There are no verdicts to review yet. Launch a run, import ratings, or open the demo.", "Runs", "Questions"
    )
elif sent := choices.shortlist():
    banner(sent)
    if sent.items:
        review(sit(chosen, sent), sent.raters, whole=False)
    else:
        st.info("No item lies behind that figure.")
else:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title("Review", width=150)
        criterion, run = choices.criterion_and_run(chosen)
        between = choices.raters("between", chosen)
        narrowed = choices.filters(chosen)
        agreed = choices.switch("All items", "all", help="Also those on which the raters agree")
    today = sit(chosen, {"criterion": criterion, "run": run, "raters": between, "agreed": agreed, **narrowed})
    if today.items:
        review(today, between, whole=True)
    else:
        draw.next_step(
            "Nothing to settle: no two of these raters differ on a current item. Raters who agree can still be "
            "wrong together, so add another judge, or turn on All items.",
            "Agreement",
            "Runs",
        )
