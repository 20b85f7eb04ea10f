"""Triage: a queue with every verdict in view, settled with one key each."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

import streamlit as st

from juryroom.errors import counted
from juryroom.features.review import DEFAULT, LIKELIEST_WRONG, QUEUES, VARIANTS, Case
from juryroom.features.team import Guest
from juryroom.frames import records
from juryroom.workspace import Workspace
from juryroom_studio.pages.review import desk as desks
from juryroom_studio.pages.review import guides
from juryroom_studio.pages.review.desk import Desk
from juryroom_studio.pages.review.sitting import Sitting
from juryroom_studio.state import access, choices, reads
from juryroom_studio.widgets import annotator, blind, cards, draw, keys
from juryroom_studio.widgets.call_cards import show_calls
from juryroom_studio.widgets.sides import Sides

_MOST_WORDINGS = 6
_NARROWING = ("raters", "agents", "tags", "formality")
# No rater has this name: one that is imported loses the space.
_JOINT = " joint"


@dataclass(frozen=True)
class _Screen:
    """`wordings` gives the items that answer an item's question in other words."""

    raters: list[str] | None
    order: str
    all_of_it: str
    wordings: Callable[[Case], list[str]] = lambda _: []

    def __call__(self, desk: Desk) -> None:
        sitting = desk.sitting
        if sitting.item is None:
            desk.show("", order="", verb="settled", mode="triage")
            self._end(desk)
            with desk.bar():
                desk.moves(undo=access.can_edit())
            return
        case = desk.case(sitting.item)
        desk.show(self._recorded_body(desk, case), order=self.order, verb="settled", mode="triage")
        if not access.can_edit():
            with desk.bar():
                desk.moves("Next", undo=False)
            return
        desk.corrections(case)
        calls = st.expander("Exact prompts, replies and tool steps", key="review_calls", on_change="rerun")
        if calls.open:
            with calls:
                show_calls(sitting.workspace.calls(case.item, **sitting.where))
        with desk.bar():
            if desk.panel(case):
                return
            desk.ruling(case, Sides())
            desk.moves()
        # Skipping stops at a settled item too.
        skips = ["Right", "S"] if sitting.first_open(sitting.place + 1) == sitting.place + 1 else []
        desk.send_ahead([*keys.bound(case.criterion.scale), *skips], partial(self._body, desk))

    def _recorded_body(self, desk: Desk, case: Case) -> str:
        """The queue is frozen, and the host may have drawn the item or put it in a round since."""
        sitting, shown = desk.sitting, {case.item, *self.wordings(case)}
        if not access.can_edit() and shown & cast(Guest, sitting.workspace).withheld(**sitting.where):
            return draw.text("This item now waits for a blind verdict, so it is not shown here.", "jr-finding")
        sitting.record_seen(shown)
        return self._body(desk, case)

    def _body(self, desk: Desk, case: Case) -> str:
        desk.sitting.cases(items := self.wordings(case))
        others = cards.other_wordings([desk.case(item) for item in items], self.raters)
        return cards.item(case) + cards.verdicts(case, self.raters) + others

    def _end(self, desk: Desk) -> None:
        sitting = desk.sitting
        if sitting.fixed:
            them = counted(len(sitting.fixed), "question")
            draw.next_step(
                f"You fixed the reference of {them}. No score counts those until they are judged again.", "Runs"
            )
        if still_open := len(sitting.members.difference(sitting.done)):
            st.info(f"That was the end of the queue, with {counted(still_open, 'item')} still open.")
            desk.button("Go to the first open item", "Enter", sitting.go, sitting.first_open())
        else:
            said = f"{self.all_of_it} is settled. The rulings now count in the agents' scores."
            draw.next_step(said, "Results", "Agreement")


def show_queue(set_name: str, criterion: str, run: int | None, corner: Any) -> None:
    with st.container(horizontal=True, vertical_alignment="center", key="narrowing"):
        chooser = st.container(horizontal=True, width="content")
        raters = choices.raters("between", set_name)
        scope = {"criterion": criterion, "run": run, "raters": raters, "spare_drawn": True, **choices.filters(set_name)}
        search = _search()
        agreed = choices.switch("All items", "all", help="Also those that the queue does not hold, after its own")
    with chooser:
        queue, suspect, size = _choose(set_name, scope | {"search": search})
    wanted = scope | {"queue": queue, "suspect": suspect, "agreed": agreed, "settled": True}
    if size["reason"] and not st.session_state.get("linked"):
        st.info(draw.escaped(size["reason"]))
        return
    blind.say_left_out(size["spared"] or 0)

    def items() -> Iterable[str]:
        return (
            [] if size["reason"] else reads.cached(Workspace.disagreements, set_name, **wanted, search=search)["item"]
        )

    sitting = _sit(set_name, criterion, (wanted, search), items, browsing=bool(search))
    if not sitting.items:
        if sitting.refusal:
            draw.refusal(sitting.refusal)
        draw.next_step(_nothing(queue, search, size["spared"]), *filter(access.offered, ["Agreement", "Runs"]))
        return
    whole = queue == DEFAULT and not (search or size["spared"] or any(scope.get(name) for name in _NARROWING))
    screen = _Screen(raters, QUEUES[queue].order, "Every disagreement" if whole else "Each of these items")
    if queue == VARIANTS and not size["reason"]:
        screen = replace(screen, wordings=_wordings(reads.cached(Workspace.disagreements, set_name, **wanted)))
    with corner:
        guides.show(sitting, guides.TRIAGE | {"/": "Search"})
    desks.work(sitting, screen)


def show_shortlist(sent: choices.Shortlist, corner: Any) -> None:
    waiting = blind.items(sent.set_name, sent.criterion).intersection(sent.items)
    blind.say_left_out(len(waiting))
    sitting = _sit(
        sent.set_name, sent.criterion, sent, lambda: (item for item in sent.items if item not in waiting), browsing=True
    )
    if sitting.items:
        with corner:
            guides.show(sitting, guides.TRIAGE)
        desks.work(sitting, _Screen(sent.raters, "", "Each of these items"))
    elif not waiting:
        st.info("No item lies behind that figure.")


def _sit(set_name: str, criterion: str, on: object, items: Callable[[], Iterable[str]], *, browsing: bool) -> Sitting:
    def begin() -> Sitting:
        sitting = Sitting(reads.workspace(), set_name, criterion, annotator.name() or "", blind.viewer())
        sitting.hold(items())
        return sitting

    if (linked := st.session_state.get("linked")) and linked in blind.items(set_name, criterion):
        del st.session_state["linked"]
        st.warning("The item in this link waits for a blind verdict, so it opens only in Audit or in its round.")
    choices.publish("as", *choices.get("as"))
    return desks.sit((set_name, on), begin, browsing=browsing)


def _search() -> str:
    key = "choose_search"
    typed = st.session_state[key] = next(iter(choices.get("search")), "")
    with st.container(key="search", width=170):
        st.text_input(
            "Search",
            key=key,
            placeholder="Search (/)",
            label_visibility="collapsed",
            on_change=lambda: choices.put("search", *filter(None, [st.session_state[key].strip()])),
        )
    choices.publish("search", *choices.get("search"))
    return typed


def _choose(set_name: str, scope: dict[str, Any]) -> tuple[str, str | None, dict[str, Any]]:
    """The queue, the rater in doubt, and the queue's row of `Workspace.queues`."""
    names = scope["raters"] or list(reads.workspace().raters(set_name).name)
    suspect = next((name for name in choices.get("suspect") if name in names), None)
    sizes = {row["queue"]: row for row in records(reads.cached(Workspace.queues, set_name, **scope, suspect=suspect))}

    def describe(name: str) -> str:
        size = sizes[name]
        return f"{size['title']} · {'n/a' if size['reason'] else format(size['items'], ',')}"

    queue = choices.one("Queue", "queue", list(sizes), describe, width=260, label_visibility="collapsed")
    if queue != LIKELIEST_WRONG:
        return queue, None, sizes[queue]
    choices.one(
        "Whose verdict is in doubt",
        "suspect",
        [_JOINT, *names],
        lambda name: "Judges together" if name == _JOINT else name,
        width=160,
        label_visibility="collapsed",
    )
    return queue, suspect, sizes[queue]


def _wordings(queue: Any) -> Callable[[Case], list[str]]:
    def others(case: Case) -> list[str]:
        agents = {agent for agent, _ in case.answers}
        rows = records(queue[(queue.question_id == case.question.key) & (queue.formality != case.formality)])
        rows = [row for row in rows if {row["agent"], row["other_agent"]} - {None} == agents]
        # Among repeats, one answer stands for all that got the same verdicts in the same wording.
        return list({(row["formality"], str(row["verdicts"])): row["item"] for row in rows}.values())[:_MOST_WORDINGS]

    return others


def _nothing(queue: str, search: str, spared: int) -> str:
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
