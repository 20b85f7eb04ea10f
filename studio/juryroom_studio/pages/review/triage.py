"""Triage: a queue with every verdict in view, settled with one key each."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from juryroom.errors import counted
from juryroom.features.review import DEFAULT, LIKELIEST_WRONG, QUEUES, VARIANTS, Case
from juryroom.frames import records, rows
from juryroom.workspace import Workspace
from juryroom_studio.pages.review import controls, keyboard
from juryroom_studio.pages.review.controls import Controls
from juryroom_studio.pages.review.session import Session
from juryroom_studio.state import access, choices, reads
from juryroom_studio.widgets import annotator, blind, cards, draw, verdicts
from juryroom_studio.widgets.call_cards import show_calls

_MOST_WORDINGS = 6
_NARROWING = ("raters", "agents", "tags", "formality")
# No rater has this name: one that is imported loses the space.
_JOINT = " joint"


class _Size(NamedTuple):
    """A row of `Workspace.queues`. The counts are None if there is a `reason` why the queue cannot be made."""

    queue: str
    title: str
    items: int | None
    spared: int | None
    reason: str | None


@dataclass(frozen=True)
class _Screen:
    """`wordings` gives the items that answer an item's question in other words."""

    raters: list[str] | None
    order: str
    all_of_it: str
    wordings: Callable[[Case], list[str]] = lambda _: []

    def __call__(self, ui: Controls) -> None:
        session = ui.session
        if session.item is None:
            ui.show("", order="", verb="settled", mode="triage")
            self._end(ui)
            with ui.bar():
                ui.moves(undo=access.can_edit())
            return
        case = session.case(session.item)
        ui.show(self._recorded_body(session, case), order=self.order, verb="settled", mode="triage")
        if not access.can_edit():
            with ui.bar():
                ui.moves("Next", undo=False)
            return
        ui.corrections(case)
        calls = st.expander("Exact prompts, replies and tool steps", key="review_calls", on_change="rerun")
        if calls.open:
            with calls:
                show_calls(session.workspace.calls(case.item, **session.where))
        with ui.bar():
            if ui.form(case):
                return
            ui.ruling(case, cards.Sides())
            ui.moves()
        # Skipping stops at a settled item too.
        skips = ["Right", "S"] if session.first_open(session.place + 1) == session.place + 1 else []
        ui.send_ahead([*verdicts.one_press_keys(case.criterion.scale), *skips], partial(self._body, session))

    def _recorded_body(self, session: Session, case: Case) -> str:
        """The queue is frozen, and the host may have drawn the item or put it in a round since."""
        shown = {case.item, *self.wordings(case)}
        if not access.can_edit() and shown & reads.guest().withheld(**session.where):
            return draw.text("This item now waits for a blind verdict, so it is not shown here.", "jr-finding")
        session.record_seen(shown)
        return self._body(session, case)

    def _body(self, session: Session, case: Case) -> str:
        session.cases(items := self.wordings(case))
        others = cards.other_wordings([session.case(item) for item in items], self.raters)
        return cards.item(case) + cards.verdicts(case, self.raters) + others

    def _end(self, ui: Controls) -> None:
        session = ui.session
        if session.fixed:
            fixed = f"You fixed the reference of {counted(len(session.fixed), 'question')}."
            draw.next_step(f"{fixed} No score counts those until they are judged again.", "Runs")
        if not ui.offer_open_items():
            said = f"{self.all_of_it} is settled. The rulings now count in the agents' scores."
            draw.next_step(said, "Results", "Agreement")


def show_queue(set_name: str, criterion: str, run: int | None, corner: DeltaGenerator) -> None:
    with st.container(horizontal=True, vertical_alignment="center", key="narrowing"):
        chooser = st.container(horizontal=True, width="content")
        raters = choices.raters("between", set_name)
        scope: choices.Scope = {"criterion": criterion, "run": run, "raters": raters, **choices.filters(set_name)}
        search = "".join(choices.get("search")[:1]).strip()
        with st.container(key="search", width=170):
            st.text_input(
                "Search", placeholder="Search (/)", label_visibility="collapsed", **choices.bind("search", search)
            )
        agreed = choices.switch("All items", "all", help="Also those that the queue does not hold, after its own")
    with chooser:
        queue, suspect, size = _choose(set_name, scope, search)
    if size.reason and not st.session_state.get("linked"):
        st.info(draw.escaped(size.reason))
        return
    blind.say_left_out(size.spared or 0)

    def listed(search: str) -> pd.DataFrame:
        return reads.cached(
            Workspace.disagreements,
            set_name,
            **scope,
            queue=queue,
            suspect=suspect,
            agreed=agreed,
            search=search,
            spare_drawn=True,
            settled=True,
        )

    on = scope, queue, suspect, agreed, search
    session = _resume(set_name, criterion, on, lambda: () if size.reason else listed(search)["item"], bool(search))
    if not session.items:
        if session.refusal:
            draw.refusal(session.refusal)
        draw.next_step(_nothing(queue, search, size.spared), *filter(access.offered, ["Agreement", "Runs"]))
        return
    whole = queue == DEFAULT and not (search or size.spared or any(scope.get(name) for name in _NARROWING))
    screen = _Screen(raters, QUEUES[queue].order, "Every disagreement" if whole else "Each of these items")
    if queue == VARIANTS and not size.reason:
        screen = replace(screen, wordings=_wordings(listed("")))
    with corner:
        keyboard.guides(session, keyboard.TRIAGE | {"/": "Search"})
    controls.fragment(session, screen)


def show_shortlist(sent: choices.Shortlist, corner: DeltaGenerator) -> None:
    waiting = blind.items(sent.set_name, sent.criterion).intersection(sent.items)
    blind.say_left_out(len(waiting))
    shown = [item for item in sent.items if item not in waiting]
    session = _resume(sent.set_name, sent.criterion, sent, lambda: shown, browsing=True)
    if session.items:
        with corner:
            keyboard.guides(session, keyboard.TRIAGE)
        controls.fragment(session, _Screen(sent.raters, "", "Each of these items"))
    elif not waiting:
        st.info("No item lies behind that figure.")


def _resume(set_name: str, criterion: str, on: object, items: Callable[[], Iterable[str]], browsing: bool) -> Session:
    def begin() -> Session:
        session = Session(reads.workspace(), set_name, criterion, annotator.name() or "", blind.viewer())
        session.set_items(items())
        return session

    if (linked := st.session_state.get("linked")) and linked in blind.items(set_name, criterion):
        del st.session_state["linked"]
        st.warning("The item in this link waits for a blind verdict, so it opens only in Audit or in its round.")
    choices.publish("as", *choices.get("as"))
    return controls.resume((set_name, on), begin, browsing=browsing)


def _choose(set_name: str, scope: choices.Scope, search: str) -> tuple[str, str | None, _Size]:
    """The queue, the rater in doubt, and the queue's size."""
    names = scope["raters"] or list(reads.workspace().raters(set_name).name)
    suspect = next((name for name in choices.get("suspect") if name in names), None)
    found = reads.cached(Workspace.queues, set_name, **scope, search=search, suspect=suspect, spare_drawn=True)
    sizes = {size.queue: size for size in rows(found, _Size)}
    titles = {size.queue: f"{size.title} · {'n/a' if size.reason else f'{size.items:,}'}" for size in sizes.values()}
    queue = choices.one("Queue", "queue", titles, width=260, label_visibility="collapsed")
    if queue != LIKELIEST_WRONG:
        return queue, None, sizes[queue]
    whose = {_JOINT: "Judges together"} | {name: name for name in names}
    label = "Whose verdict is in doubt"
    choices.one(label, "suspect", whose, width=160, label_visibility="collapsed")
    return queue, suspect, sizes[queue]


def _wordings(queue: pd.DataFrame) -> Callable[[Case], list[str]]:
    def wordings(case: Case) -> list[str]:
        agents = {agent for agent, _ in case.answers}
        others = records(queue[(queue.question_id == case.question.key) & (queue.formality != case.formality)])
        others = [row for row in others if {row["agent"], row["other_agent"]} - {None} == agents]
        # Among repeats, one answer stands for all that got the same verdicts in the same wording.
        return list({(row["formality"], str(row["verdicts"])): row["item"] for row in others}.values())[:_MOST_WORDINGS]

    return wordings


def _nothing(queue: str, search: str, spared: int | None) -> str:
    if search:
        return "No item of this queue mentions that. Turn on All items to search the others too."
    if spared:
        return "All the items of this queue wait for a blind label. Label them in Audit first."
    if queue != DEFAULT:
        return "This queue holds no item. Choose another, or widen the filters."
    return (
        "Nothing to settle: no two of these raters differ on a current item. Raters who agree can still be "
        "wrong together, so add another judge, or turn on All items."
    )
