"""Audit: a blind verdict first, then the judges, and a ruling if one is needed."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import streamlit as st

from juryroom.domain.scales import fold
from juryroom.errors import counted
from juryroom.features.labels import BATCH, clean_name
from juryroom.features.review import Case
from juryroom_studio.pages.review import desk as desks
from juryroom_studio.pages.review import guides
from juryroom_studio.pages.review.desk import Desk
from juryroom_studio.pages.review.labelling import Label, Labelling
from juryroom_studio.state import access, choices, reads, unsaved
from juryroom_studio.widgets import blind, cards, keys
from juryroom_studio.widgets.draw import text

_RULING = "ruling"
_WHY = (
    "The studio picks items at random and hides the judges until your verdict is in. "
    "Those labels test the judges and correct the scores."
)


def show(set_name: str, criterion: str, name: str | None, corner: Any) -> None:
    if not name:
        st.info(f"Say who you are, above, to begin. {_WHY}", icon=":material/arrow_forward:")
        return

    def begin() -> Labelling:
        sitting = Labelling(reads.workspace(), set_name, criterion, clean_name(name), unnamed=blind.unnamed())
        sitting.reasons = unsaved.of(set_name, "label notes", criterion, sitting.annotator)
        sitting.read_queue()
        return sitting

    sitting = desks.sit((set_name, criterion, name), begin)
    with corner:
        quick = choices.switch("No reveal", "quick", help="One key for each item: the judges stay hidden")
        guides.show(sitting, guides.AUDIT)
    desks.work(sitting, _Screen(sitting, reveal=not quick, had_items=bool(sitting.items)))


@dataclass(frozen=True)
class _Screen:
    sitting: Labelling
    reveal: bool
    had_items: bool

    def __call__(self, desk: Desk) -> None:
        if self.sitting.items and not self.had_items:
            # The rubric and the keys lie outside the fragment, and were not drawn for an empty queue.
            st.rerun()
        if self.sitting.item is None:
            self._end(desk)
            return
        case = desk.case(self.sitting.item)
        if (label := self.sitting.labels.get(case.item)) and label.value is not None and label.revealed:
            self._revealed(desk, case, label.value, label.note)
        else:
            self._blind(desk, case, label)

    def _show(self, desk: Desk, *body: str) -> None:
        found = self.sitting.progress
        aim = "" if found is None else text(str(found), "jr-aim jr-high" if found.stop else "jr-aim jr-label")
        desk.show("".join(body), order="", verb="done", mode="audit", above=aim)

    def _blind_body(self, case: Case) -> str:
        """Nothing here may depend on the ratings, the ruling or the agents."""
        sitting, sides = self.sitting, self.sitting.sides(case)
        body, label = [cards.item(sides.case(case), blind=True)], sitting.labels.get(case.item)
        if label and label.value is not None:
            body.append(
                cards.own_verdict(sides.verdict(label.value), case.criterion.scale, "Give another to change it")
            )
        elif case.item in sitting.done:
            body.append(text("You skipped this item." if label else "You have labelled this item.", "jr-finding"))
        if case.item in sitting.seen:
            body.append(text("You have seen this item's verdicts, so your label is not blind.", "jr-finding"))
        return "".join(body)

    def _blind(self, desk: Desk, case: Case, label: Label | None) -> None:
        sitting, item, scale, note = self.sitting, case.item, case.criterion.scale, desk.noted()
        sides = sitting.sides(case)
        self._show(desk, self._blind_body(case))

        def give(value: str) -> None:
            sitting.label(item, Label(sides.verdict(value), note(), self.reveal), scale.label(value))

        with st.container(horizontal=True):
            desk.corrections(replace(case, ruling=None))
            if label:
                self._take_back(desk, item)
        with desk.bar():
            if desk.panel(case):
                return
            desk.verdicts(case.criterion, "Verdict", "Label", give)
            typed = label.note if label else sitting.reasons.get(item, "")
            desk.note(typed, "Note (N), kept with your label or skip", partial(sitting.note_label, item))
            if item in sitting.done:
                desk.moves("Next")
                return
            desk.button("Skip", "S", lambda: sitting.label(item, Label(None, note(), revealed=False), ""))
            desk.moves("")
        # One Enter too many after a reveal must not skip the next item.
        desk.idle(["Enter", "Right"], "Give a verdict, or press S to skip this item.")
        desk.send_ahead(["S", *([] if self.reveal else keys.bound(scale))], self._blind_body)

    def _revealed(self, desk: Desk, stored: Case, value: str, note: str) -> None:
        sitting, scale = self.sitting, stored.criterion.scale
        sides = sitting.sides(stored)
        case = sides.case(stored)
        others = [name for name in case.ratings.rater.tolist() if fold(name) != fold(sitting.annotator)]
        own = cards.own_verdict(sides.verdict(value), scale, sitting.annotator, note)
        self._show(desk, cards.item(case), own, cards.verdicts(case, others))
        with st.container(horizontal=True):
            desk.corrections(case)
            self._take_back(desk, case.item)
        with desk.bar():
            if desk.panel(case, then=_RULING):
                return
            if sitting.panel == _RULING:
                desk.ruling(case, sides)
                desk.button("Cancel", "Escape", sitting.open, "", type="tertiary")
                return
            desk.button(
                "Next", "Enter", sitting.go, sitting.first_open(sitting.place + 1), also="Right", type="primary"
            )
            if access.can_edit():
                desk.button("Rule", "R", sitting.open, _RULING)
            desk.note(note, "Note (N), kept with your label", partial(sitting.note_label, case.item))
            desk.moves("")
        # Ruling takes a key of its own, so that a verdict meant for the next item cannot settle this one.
        verdict_keys = "0123456789" if scale.kind == "numeric" else keys.bound(scale)
        desk.idle([*verdict_keys, "C", "S"], f"Your verdict is in. Enter goes on{', and R rules' * access.can_edit()}.")
        desk.send_ahead(["Enter", "Right"], self._blind_body)

    def _take_back(self, desk: Desk, item: str) -> None:
        desk.button("Take back your label", None, self.sitting.take_back, item, type="tertiary")

    def _end(self, desk: Desk) -> None:
        sitting = self.sitting
        self._show(desk)
        if still_open := len(sitting.members.difference(sitting.done)):
            st.info(f"That was the end of the queue, with {counted(still_open, 'item')} still open.")
            desk.button("Go to the first open item", "Enter", sitting.go, sitting.first_open())
        else:
            more = (
                "Your queue is done. Calibration shows what the labels say of the judges, and whether more are needed."
            )
            if sitting.progress is not None:
                more = "Your queue is done, and " + (
                    "you can stop." if sitting.progress.stop else "the aim is not met yet."
                )
            st.info(more if sitting.items else f"Nothing waits for your label. {_WHY}", icon=":material/arrow_forward:")
            with st.container(horizontal=True, vertical_alignment="center"):
                # At the end of a queue Enter has just meant "go on", and one too many must not draw.
                if access.can_edit():
                    desk.button(f"Label {BATCH}", "D", sitting.draw, type="primary")
                else:
                    desk.button("Look for more", "D", sitting.look_again, help="The host draws the items")
                if sitting.items:
                    choices.link("Calibration", "Go to Calibration", criterion=sitting.criterion)
        if sitting.items:
            with desk.bar():
                desk.moves("")
