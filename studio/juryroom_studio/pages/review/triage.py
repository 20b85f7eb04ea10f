"""Triage: a queue with every verdict in view, settled with one key each."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from juryroom.errors import counted
from juryroom.features.review import DEFAULT, LIKELIEST_WRONG, QUEUES, VARIANTS, Case, item_html, verdicts_html
from juryroom.frames import records, rows
from juryroom.workspace import Workspace
from juryroom_studio.pages.review import controls, failures, keyboard
from juryroom_studio.pages.review.controls import PROMPTS, Controls
from juryroom_studio.pages.review.session import Session
from juryroom_studio.state import access, choices, reads
from juryroom_studio.widgets import annotator, blind, cards, draw, verdicts
from juryroom_studio.widgets.call_cards import calls_html
from juryroom_studio.widgets.panes import Panes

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
    """`wordings` gives the items that answer an item's question in other words. `spared` were left out."""

    raters: list[str] | None
    order: str
    all_of_it: str
    spared: int
    wordings: Callable[[Case], list[str]] = lambda _: []

    def __call__(self, ui: Controls) -> None:
        session, aside = ui.session, draw.text(blind.left_out(self.spared), "jr-label", "span")
        if session.item is None:
            ui.show(Panes(), order="", verb="settled", mode="triage", aside=aside)
            self._end(ui)
            with ui.bar():
                ui.moves(undo=access.can_edit())
            return
        case = session.case(session.item)
        ui.show(self._recorded(session, case), order=self.order, verb="settled", mode="triage", aside=aside)
        if not access.can_edit():
            with ui.bar():
                ui.moves("Next", undo=False)
            return
        with ui.bar():
            if ui.form(case):
                return
            ui.ruling(case, cards.Sides())
            ui.moves()
            label, form = ("Verdicts", "") if session.form == PROMPTS else ("Prompts", PROMPTS)
            ui.button(label, "P", session.open, form, type="tertiary")
            ui.corrections(case)
        # Skipping stops at a settled item too.
        skips = ["Right", "S"] if session.first_open(session.place + 1) == session.place + 1 else []
        ui.send_ahead([*verdicts.one_press_keys(case.criterion.scale), *skips], partial(self._panes, session))

    def _recorded(self, session: Session, case: Case) -> Panes:
        """The queue is frozen, and the host may have drawn the item or put it in a round since."""
        shown = {case.item, *self.wordings(case)}
        if not access.can_edit() and shown & reads.guest().withheld(**session.where):
            said = "This item now waits for a blind verdict, so it is not shown here."
            return Panes(case.item, draw.text(said, "jr-finding"))
        session.record_seen(shown)
        drawn = self._panes(session, case)
        if session.form == PROMPTS:
            return drawn._replace(right=calls_html(session.workspace.calls(case.item, **session.where)))
        return drawn

    def _panes(self, session: Session, case: Case) -> Panes:
        session.cases(items := self.wordings(case))
        others = cards.other_wordings([session.case(item) for item in items], self.raters)
        right = cards.task(case.criterion) + verdicts_html(case, self.raters)
        return Panes(case.item, item_html(case, self.raters) + others, right)

    def _end(self, ui: Controls) -> None:
        fixed = ui.session.fixed
        if fixed:
            said = f"You fixed the reference of {counted(len(fixed), 'question')}."
            draw.next_step(
                f"{said} No score counts those, or your rulings on them, until they are judged again.", "Runs"
            )
        if not ui.offer_open_items():
            said = f"{self.all_of_it} is settled." + ("" if fixed else " The rulings now count in the agents' scores.")
            draw.next_step(said, "Results", "Agreement")
            if access.can_edit():
                where = {"criterion": ui.session.criterion, "mode": "failures", "failures": failures.ANSWERS}
                choices.link("Review", "Read the answers that failed", **where)


def show_queue(set_name: str, criterion: str, line: DeltaGenerator) -> None:
    """`line` is the line of controls."""
    with line:
        chooser = st.container(horizontal=True, width="content")
        agreed = choices.switch("All items", "all")
        scope = choices.scope_in_one(set_name, criterion, "between")
        raters, search = scope["raters"], "".join(choices.get("search")[:1]).strip()
        with st.container(key="search"):
            st.text_input(
                "Search", placeholder="Search (/)", label_visibility="collapsed", **choices.bind("search", search)
            )
        _ask_who(set_name)
    with chooser:
        queue, suspect, size = _choose(set_name, scope, search)
    if size.reason and not st.session_state.get("linked"):
        st.info(draw.escaped(size.reason))
        return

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
        blind.say_left_out(size.spared or 0)
        if session.refusal:
            draw.refusal(session.refusal)
        st.info(_nothing(queue, search, size.spared), icon=":material/arrow_forward:")
        with st.container(horizontal=True, vertical_alignment="center"):
            if access.can_edit():
                failures.offer(set_name, criterion)
            for title in filter(access.offered, ["Agreement", "Runs"]):
                st.page_link(choices.page(title), label=f"Go to {title}")
        return
    whole = queue == DEFAULT and not (search or size.spared or any(scope.get(name) for name in _NARROWING))
    all_of_it = "Every disagreement" if whole else "Each of these items"
    screen = _Screen(raters, QUEUES[queue].order, all_of_it, size.spared or 0)
    if queue == VARIANTS and not size.reason:
        screen = replace(screen, wordings=_wordings(listed("")))
    with line:
        keyboard.guides(session, keyboard.TRIAGE | {"/": "Search"})
    controls.fragment(session, screen)


def show_shortlist(sent: choices.Shortlist, line: DeltaGenerator) -> None:
    waiting = blind.items(sent.set_name, sent.criterion).intersection(sent.items)
    shown = [item for item in sent.items if item not in waiting]
    with line:
        _ask_who(sent.set_name)
    session = _resume(sent.set_name, sent.criterion, sent, lambda: shown, browsing=True)
    if session.items:
        with line:
            keyboard.guides(session, keyboard.TRIAGE)
        controls.fragment(session, _Screen(sent.raters, "", "Each of these items", len(waiting)))
    elif waiting:
        blind.say_left_out(len(waiting))
    else:
        st.info("No item lies behind that figure.")


def _ask_who(set_name: str) -> None:
    annotator.ask(set_name, labelled=False, hint="Who rules?", width=118)


def _resume(set_name: str, criterion: str, on: object, items: Callable[[], Iterable[str]], browsing: bool) -> Session:
    def begin() -> Session:
        session = Session(reads.workspace(), set_name, criterion, annotator.name() or "", blind.viewer())
        session.set_items(items())
        return session

    if (linked := st.session_state.get("linked")) and linked in blind.items(set_name, criterion):
        del st.session_state["linked"]
        st.warning("The item in this link waits for a blind verdict, so it opens only in Audit or in its round.")
    choices.publish("as", *choices.get("as"))
    session = controls.resume((set_name, on), begin, browsing=browsing)
    session.rename(annotator.name() or "", blind.viewer())
    return session


def _choose(set_name: str, scope: choices.Scope, search: str) -> tuple[str, str | None, _Size]:
    """The queue, the rater in doubt, and the queue's size."""
    names = scope["raters"] or list(reads.workspace().raters(set_name).name)
    suspect = next((name for name in choices.get("suspect") if name in names), None)
    found = reads.cached(Workspace.queues, set_name, **scope, search=search, suspect=suspect, spare_drawn=True)
    sizes = {size.queue: size for size in rows(found, _Size)}
    titles = {size.queue: f"{size.title} · {'n/a' if size.reason else f'{size.items:,}'}" for size in sizes.values()}
    queue = choices.one("Queue", "queue", titles, width=200, label_visibility="collapsed")
    if queue != LIKELIEST_WRONG:
        return queue, None, sizes[queue]
    whose = {_JOINT: "Judges together"} | {name: name for name in names}
    label = "Whose verdict is in doubt"
    choices.one(label, "suspect", whose, width=140, label_visibility="collapsed")
    return queue, suspect, sizes[queue]


def _wordings(queue: pd.DataFrame) -> Callable[[Case], list[str]]:
    def wordings(case: Case) -> list[str]:
        agents, point = {agent for agent, _ in case.answers}, case.point.text if case.point else ""
        alike = (queue.question_id == case.question.key) & (queue.point == point)
        others = records(queue[alike & (queue.formality != case.formality)])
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
