"""Live round: everyone labels the same item blind, and the host reveals people and judges together."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.resources import files
from typing import Any

import streamlit as st

from juryroom import JuryroomError
from juryroom.defaults import LIVE_ITEMS
from juryroom.domain.scales import Scale
from juryroom.errors import counted
from juryroom.features.review import Case
from juryroom.features.team import MOST_ITEMS, LiveRound, Vote
from juryroom_studio.pages.live import board
from juryroom_studio.pages.live import round as rounds
from juryroom_studio.state import access, choices, reads, unsaved
from juryroom_studio.widgets import annotator, blind, cards, draw, keys
from juryroom_studio.widgets.draw import tag, text
from juryroom_studio.widgets.sides import Sides

ABOUT = (
    "Everyone labels the same item blind. Then the host reveals people and judges together, and the agreement updates."
)
DRAWN, DISPUTED = "Drawn at random", "Most disputed"


def attempt(action: Callable[..., object], *arguments: object, **options: object) -> None:
    try:
        action(*arguments, **options)
    except JuryroomError as refusal:
        st.session_state.live_refusal = str(refusal)


def room(*parts: str, revealed: bool = False) -> None:
    st.html(tag("div", f"jr-live{' jr-revealed' * revealed}", *parts))


@st.fragment(run_every=rounds.TICK)
def follow(drawn: object, *, counting: bool = False) -> None:
    """Redraws the page once the round has moved on from the stage that was `drawn`."""
    try:
        held = rounds.now(fresh=False)
    except JuryroomError as refusal:
        draw.refusal(refusal)
        return
    if rounds.stage(held) != drawn:
        st.rerun()
    if held and counting:
        room(board.answered(held, [str(one.name) for one in access.door.present()] if access.door else []))


def joining() -> list[str]:
    return [f"Guests join at {access.door.addresses[0]}"] if access.door and access.can_edit() else []


def start(set_name: str, criterion: str, kind: str, count: int) -> None:
    workspace, items = reads.workspace(), None
    if kind == DISPUTED:
        disputed = workspace.as_guest().disagreements(set_name, criterion=criterion, spare_drawn=True)
        if not (items := list(disputed["item"][:count])):
            raise JuryroomError("No item is disputed and without a ruling. Choose drawn items instead.")
    workspace.start_live_round(set_name, criterion=criterion, count=count, items=items)


def offer_start(set_name: str) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        criterion = choices.one("Criterion", "criterion", list(reads.workspace().criteria(set_name).name), width=200)
        about = "Only drawn items test the judges and correct the scores. Disputed ones make the better debate."
        kind = st.selectbox("Items", [DRAWN, DISPUTED], width=190, help=about)
        count = st.number_input("How many", 1, MOST_ITEMS, LIVE_ITEMS, width=130)
        if st.button("Start a round", type="primary"):
            attempt(start, set_name, criterion, kind, count)
            st.rerun()
    for line in joining() or ["For others to join from their own browsers, start Juryroom with --team."]:
        room(text(line))


def between_rounds(last: LiveRound | None) -> None:
    st.title("Live round")
    st.caption(ABOUT)
    if not access.can_edit():
        st.info("No round is under way. This page follows as soon as the host starts one.")
    elif set_name := choices.rated_set():
        offer_start(set_name)
    else:
        draw.next_step(
            "There is nothing to label yet. Launch a run, import ratings, or open the demo.", "Runs", "Questions"
        )
    if last and last.shown and last.set_name == choices.set_name():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.subheader(f"The last round: {counted(len(last.shown), 'item')} revealed", anchor=False, width="content")
            choices.link("Calibration", "Go to the gate", criterion=last.criterion, calibration="gate")
        room(board.figures(rounds.agreement(last)))
        with st.container(horizontal=True):
            for item in last.shown:
                where = {"criterion": last.criterion, "mode": "triage", "item": item}
                choices.link("Review", f"Item {last.items.index(item) + 1}", **where)


def verdict_buttons(scale: Scale, key: str, give: Callable[[str], Any], verb: str, **look: Any) -> None:
    """`key` holds the item, so that a press meant for one cannot reach the next."""
    if scale.kind != "numeric":
        for value in keys.verdict_keys(scale):
            st.button(keys.verdict_label(scale, value), key=f"{key}={value}", on_click=give, args=(value,), **look)
        return

    def give_as_typed() -> None:
        if st.session_state[key] is not None:
            give(f"{st.session_state[key]:.12g}")

    with st.form(f"{key}_form", border=False, clear_on_submit=True, width=280), st.container(horizontal=True):
        hint = "{:g} to {:g}".format(*scale.bounds)
        st.number_input(verb, *scale.bounds, None, format="%g", placeholder=hint, label_visibility="collapsed", key=key)
        st.form_submit_button(verb, on_click=give_as_typed, **look)


def vote(held: LiveRound, case: Case, name: str) -> None:
    scale, own, sides = case.criterion.scale, f"live_{held.id}_{case.item}_{name}", Sides(held.swapped)
    workspace, unnamed = reads.workspace(), blind.unnamed()

    def give(value: str | None) -> None:
        seen = bool(unnamed and case.item in workspace.seen(unnamed, held.set_name, criterion=held.criterion))
        note = st.session_state.get(f"{own}_note", "")
        workspace.label_live(name, case.item, value and sides.verdict(value), note=note, seen=seen, shuffled=True)

    # It is there after the reveal too, so that the note's box keeps its place and whatever is being typed.
    with st.container(horizontal=True, vertical_alignment="center", key="live_verdicts", width="content"):
        if not held.revealed:
            verdict_buttons(scale, own, partial(attempt, give), "Label", type="primary")
            st.button("Skip", key=f"{own}_skip", on_click=attempt, args=(give, None))
    # The host's screen may be the projector's, so it gets no note and no echo.
    if access.can_edit():
        return
    said = workspace.live_vote(name)
    said = said if said and said.item == case.item else None
    if said or not held.revealed:
        note_box(held, name, said, f"{own}_note")
    if said:
        verdict = "to skip it" if said.value is None else scale.label(sides.verdict(said.value))
        more = "" if held.revealed else " You can change that until the reveal."
        st.html(
            text(f"You said {verdict}{', with that note' if said.note else ''}.{more}", "jr-label"), width="content"
        )


def note_box(held: LiveRound, name: str, said: Vote | None, key: str) -> None:
    """Until there is a verdict to store it with, the note is a draft."""
    workspace, item = reads.workspace(), str(held.item)
    drafts = unsaved.of(held.set_name, "label notes", held.criterion, name)

    def keep() -> None:
        note = drafts[item] = st.session_state[key]
        if said:
            attempt(workspace.annotate_label, name, item, note, held.set_name, criterion=held.criterion)

    st.text_input(
        "Note",
        said.note if said else drafts.get(item, ""),
        placeholder="Why? Kept with your verdict",
        label_visibility="collapsed",
        key=key,
        live=keys.TYPING_PAUSE,
        on_change=keep,
    )


def lead(held: LiveRound, name: str | None) -> None:
    workspace, item = reads.workspace(), str(held.item)

    def button(label: str, action: Callable[..., object], *arguments: object, **look: Any) -> None:
        def press() -> None:
            attempt(action, *arguments)

        st.button(label, key=f"live_{item}_{label}", on_click=press, **look)

    def rule(value: str) -> None:
        verdict = Sides(held.swapped).verdict(value)
        attempt(workspace.rule, item, verdict, held.set_name, criterion=held.criterion, annotator=name or "")

    if held.revealed and held.case:
        st.html(text("Rule", "jr-name"), width="content")
        verdict_buttons(held.case.criterion.scale, f"live_ruling_{item}", rule, "Rule")
    st.space("stretch")
    button("End the round", workspace.end_live_round, type="tertiary")
    if held.revealed:
        button("Next item" if held.place < len(held.items) else "Finish", workspace.advance_live, item, type="primary")
    else:
        button("Move on", workspace.advance_live, item, type="tertiary", help="Go on without a reveal")
        button("Reveal", workspace.reveal_live, item, icon=":material/visibility:")


def under_way(held: LiveRound) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(f"Item {held.place} of {len(held.items)}", anchor=False, width="content")
        st.html(text(" · ".join(["Live round", held.criterion, *joining()]), "jr-label"))
        name = annotator.ask(held.set_name, label_visibility="collapsed")
        if held.case:
            with st.popover("Rubric"), st.container(width=520):
                st.html(cards.rubric(held.case.criterion))
    case = held.case and Sides(held.swapped).case(held.case)
    if case is None:
        st.info("This item's question has been made private, so the round cannot show it.")
    elif held.revealed:
        room(cards.item(case), board.tally(case), board.figures(rounds.agreement(held)), revealed=True)
        explained = list(case.ratings.rater[case.ratings.justification != ""])
        room(cards.verdicts(replace(case, ruling=None), explained))
    else:
        room(cards.item(case, blind=True))
    voting = case and name and not (held.revealed and access.can_edit())
    if voting or access.can_edit():
        with st.bottom, st.container(horizontal=True, vertical_alignment="center"):
            if voting and case and name:
                vote(held, case, name)
            if access.can_edit():
                lead(held, name)


st.html(f"<style>{(files('juryroom_studio.pages.live') / 'live.css').read_text(encoding='utf-8')}</style>")
latest = rounds.now(fresh=True)
if latest and latest.item and latest.set_name != choices.set_name():
    choices.put("set", latest.set_name)
    st.rerun()
if refused := st.session_state.pop("live_refusal", None):
    st.toast(draw.escaped(refused), icon=":material/error:", duration="long")
with st.container():
    if latest and latest.item:
        under_way(latest)
    else:
        between_rounds(latest)
follow(rounds.stage(latest), counting=bool(latest and latest.item and not latest.revealed))
