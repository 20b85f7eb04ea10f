"""Live round: everyone labels the same item blind, and the host reveals people and judges together."""

from collections.abc import Callable
from dataclasses import replace
from importlib.resources import files
from typing import Unpack

import streamlit as st

from juryroom import JuryroomError, Workspace
from juryroom.defaults import LIVE_ITEMS
from juryroom.domain.scales import Scale
from juryroom.errors import counted
from juryroom.features.review import Case, item_html, verdicts_html
from juryroom.features.team import MOST_ITEMS, LiveAgreement, LiveRound, Vote
from juryroom_studio.pages.live import board
from juryroom_studio.state import access, choices, reads, unsaved
from juryroom_studio.widgets import annotator, blind, cards, draw, panes, refusals, verdicts
from juryroom_studio.widgets.draw import tag, text
from juryroom_studio.widgets.panes import Panes

ABOUT = (
    "Everyone labels the same item blind. Then the host reveals people and judges together, and the agreement updates."
)
DRAWN, DISPUTED = "Drawn at random", "Most disputed"
TICK = 1.0


def current_round(*, fresh: bool) -> LiveRound | None:
    """However many browsers ask, the workspace is read about once a second."""
    if fresh:
        _revision.clear()
    workspace = reads.workspace()
    return _round(workspace, reads.view(), _revision(workspace, reads.view()))


def stage(round_: LiveRound | None) -> object:
    """What changes the page as a whole. Who has answered does not."""
    return round_ and (round_.id, round_.item, round_.revealed, round_.case and (round_.case.ruling, round_.case.stale))


def agreement(round_: LiveRound) -> LiveAgreement:
    """Only a reveal adds blind labels to a round, so a verdict on the next item need not work it out again."""
    return _agreement(reads.workspace(), reads.view(), round_.id, round_.shown)


@st.cache_resource(ttl=TICK, show_spinner=False)
def _revision(_workspace: Workspace, view: object) -> object:
    return _workspace.revision()


@st.cache_resource(max_entries=8, show_spinner=False)
def _round(_workspace: Workspace, view: object, revision: object) -> LiveRound | None:
    return _workspace.live_round()


@st.cache_resource(max_entries=8, ttl=60, show_spinner=False)
def _agreement(_workspace: Workspace, view: object, round_id: str, shown: tuple[str, ...]) -> LiveAgreement:
    return _workspace.live_agreement()


def room(*parts: str) -> None:
    st.html(tag("div", "jr-live", *parts))


@st.fragment(run_every=TICK)
@refusals.shown()
def follow(drawn: object, *, counting: bool = False) -> None:
    """Redraws the page once the round has moved on from the stage that was `drawn`."""
    round_ = current_round(fresh=False)
    if stage(round_) != drawn:
        st.rerun()
    if round_ and counting:
        room(board.answered(round_, [str(one.name) for one in access.login.present()] if access.login else []))


def joining() -> list[str]:
    return [f"Guests join at {access.login.addresses[0]}"] if access.login and access.can_edit() else []


@refusals.as_toast
def start(set_name: str, criterion: str, kind: str, count: int) -> None:
    workspace, items = reads.workspace(), None
    if kind == DISPUTED:
        public = reads.as_workspace(workspace.as_guest())
        disputed = public.disagreements(set_name, criterion=criterion, spare_drawn=True)
        if not (items := list(disputed["item"][:count])):
            raise JuryroomError("No item is disputed and without a ruling. Choose drawn items instead.")
    workspace.start_live_round(set_name, criterion=criterion, count=count, items=items)
    st.rerun()


def offer_start(set_name: str) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        criterion = choices.pick_criterion(set_name, width=200)
        about = "Only drawn items test the judges and correct the scores. Disputed ones make the better debate."
        kind = st.selectbox("Items", [DRAWN, DISPUTED], width=190, help=about)
        count = st.number_input("How many", 1, MOST_ITEMS, LIVE_ITEMS, width=130)
        if st.button("Start a round", type="primary"):
            start(set_name, criterion, kind, count)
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
        draw.needs_ratings("There is nothing to label yet.")
    if last and last.shown and last.set_name == choices.set_name():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.subheader(f"The last round: {counted(len(last.shown), 'item')} revealed", anchor=False, width="content")
            choices.link("Calibration", "Go to the gate", criterion=last.criterion, calibration="gate")
        room(board.figures(agreement(last)))
        with st.container(horizontal=True):
            for item in last.shown:
                where = {"criterion": last.criterion, "mode": "triage", "item": item}
                choices.link("Review", f"Item {last.items.index(item) + 1}", **where)


def verdict_buttons(scale: Scale, key: str, give: Callable[[str], None], verb: str, look: verdicts.ButtonType) -> None:
    """`key` holds the item, so that a press meant for one cannot reach the next."""
    if scale.kind == "numeric":
        verdicts.score_box(scale, key, verb, give, look=look, clear=True, name=verb)
        return
    for value in verdicts.keys(scale):
        st.button(verdicts.label(scale, value), key=f"{key}={value}", on_click=give, args=(value,), type=look)


def vote(round_: LiveRound, case: Case, name: str) -> None:
    scale, own, sides = case.criterion.scale, f"live_{round_.id}_{case.item}_{name}", cards.Sides(round_.swapped)
    workspace, unnamed = reads.workspace(), blind.unnamed()

    @refusals.as_toast
    def give(value: str | None) -> None:
        seen = bool(unnamed and case.item in workspace.seen(unnamed, round_.set_name, criterion=round_.criterion))
        note = st.session_state.get(f"{own}_note", "")
        workspace.label_live(name, case.item, value and sides.verdict(value), note=note, seen=seen, shuffled=True)

    # It is there after the reveal too, so that the note's box keeps its place and whatever is being typed.
    with st.container(horizontal=True, vertical_alignment="center", key="live_verdicts", width="content"):
        if not round_.revealed:
            verdict_buttons(scale, own, give, "Label", "primary")
            st.button("Skip", key=f"{own}_skip", on_click=give, args=(None,))
    # The host's screen may be the projector's, so it gets no note and no echo.
    if access.can_edit():
        return
    said = workspace.live_vote(name)
    said = said if said and said.item == case.item else None
    if said or not round_.revealed:
        note_box(round_, name, said, f"{own}_note")
    if said:
        verdict = "to skip it" if said.value is None else scale.label(sides.verdict(said.value))
        more = "" if round_.revealed else " You can change that until the reveal."
        echo = f"You said {verdict}{', with that note' if said.note else ''}.{more}"
        st.html(text(echo, "jr-label"), width="content")


def note_box(round_: LiveRound, name: str, said: Vote | None, key: str) -> None:
    """Until there is a verdict to store it with, the note is a draft."""
    workspace, item = reads.workspace(), str(round_.item)
    drafts = unsaved.of(round_.set_name, "label notes", round_.criterion, name)

    @refusals.as_toast
    def keep(note: str) -> None:
        drafts[item] = note
        if said:
            workspace.annotate_label(name, item, note, round_.set_name, criterion=round_.criterion)

    verdicts.note_box(said.note if said else drafts.get(item, ""), "Why? Kept with your verdict", key, keep)


def host_controls(round_: LiveRound, name: str | None) -> None:
    workspace, item = reads.workspace(), str(round_.item)

    def button(label: str, action: Callable[..., None], *arguments: str, **look: Unpack[verdicts.ButtonLook]) -> None:
        st.button(label, key=f"live_{item}_{label}", on_click=refusals.as_toast(action), args=arguments, **look)

    @refusals.as_toast
    def rule(value: str) -> None:
        verdict = cards.Sides(round_.swapped).verdict(value)
        workspace.rule(item, verdict, round_.set_name, criterion=round_.criterion, annotator=name or "")

    if round_.revealed and round_.case:
        st.html(text("Rule", "jr-name"), width="content")
        verdict_buttons(round_.case.criterion.scale, f"live_ruling_{item}", rule, "Rule", "secondary")
    st.space("stretch")
    button("End the round", workspace.end_live_round, type="tertiary")
    if round_.revealed:
        label = "Next item" if round_.place < len(round_.items) else "Finish"
        button(label, workspace.advance_live, item, type="primary")
    else:
        button("Move on", workspace.advance_live, item, type="tertiary", help="Go on without a reveal")
        button("Reveal", workspace.reveal_live, item, icon=":material/visibility:")


def under_way(round_: LiveRound) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(f"Item {round_.place} of {len(round_.items)}", anchor=False, width="content")
        st.html(text(" · ".join(["Live round", round_.criterion, *joining()]), "jr-label"))
        name = annotator.ask(round_.set_name, labelled=False)
        if round_.case:
            with st.popover("Rubric"), st.container(width=520):
                st.html(cards.rubric(round_.case.criterion))
    follow(stage(round_), counting=not round_.revealed)
    case = round_.case and cards.Sides(round_.swapped).case(round_.case)
    if case is None:
        st.info("This item's question has been made private, so the round cannot show it.")
    elif round_.revealed:
        explained = list(case.ratings.rater[case.ratings.justification != ""])
        reasons = verdicts_html(replace(case, ruling=None), explained, overview=False)
        right = board.tally(case) + reasons + tag("div", "jr-spaced", board.figures(agreement(round_)))
        panes.show(Panes(case.item, item_html(case), right), look="jr-live")
    else:
        panes.show(Panes(case.item, item_html(case.blind()), cards.rubric(case.criterion)), look="jr-live")
    voting = case and name and not (round_.revealed and access.can_edit())
    if voting or access.can_edit():
        with st.bottom, st.container(horizontal=True, vertical_alignment="center"):
            if voting and case and name:
                vote(round_, case, name)
            if access.can_edit():
                host_controls(round_, name)


st.html(f"<style>{(files('juryroom_studio.pages.live') / 'live.css').read_text(encoding='utf-8')}</style>")
latest = current_round(fresh=True)
if latest and latest.item and latest.set_name != choices.set_name():
    choices.put("set", latest.set_name)
    st.rerun()
with st.container():
    if latest and latest.item:
        under_way(latest)
    else:
        between_rounds(latest)
        follow(stage(latest))
