"""Audit: a blind verdict first, then the judges, and a ruling if one is needed."""

from dataclasses import dataclass, replace
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from juryroom.domain.scales import fold
from juryroom.features.labels import BATCH, clean_name
from juryroom.features.review import Case, item_html, verdicts_html
from juryroom_studio.pages.review import controls, failures, keyboard
from juryroom_studio.pages.review.audit_session import AuditSession, Label
from juryroom_studio.pages.review.controls import Controls
from juryroom_studio.state import access, choices, reads, unsaved
from juryroom_studio.widgets import annotator, blind, cards, verdicts
from juryroom_studio.widgets.draw import text
from juryroom_studio.widgets.panes import Panes

_RULING = "ruling"
_DONE = "Your queue is done. Calibration shows what the labels say of the judges, and whether more are needed."
_HELD_BACK = "Another point of this answer waits for your label, so the judges stay hidden on this one."
_WHY = (
    "The studio picks items at random and hides the judges until your verdict is in. "
    "Those labels test the judges and correct the scores."
)


def show(set_name: str, criterion: str, line: DeltaGenerator) -> None:
    """`line` is the line of controls."""
    with line:
        name = annotator.ask(set_name, labelled=False)
    if not name:
        st.info(f"Say who you are, above, to begin. {_WHY}", icon=":material/arrow_forward:")
        return

    def begin() -> AuditSession:
        session = AuditSession(reads.workspace(), set_name, criterion, clean_name(name), unnamed=blind.unnamed())
        session.reasons = unsaved.of(set_name, "label notes", criterion, session.annotator)
        session.read_queue()
        return session

    session = controls.resume((set_name, criterion, name), begin)
    with line:
        quick = choices.switch("No reveal", "quick", help="One key for each item: the judges stay hidden")
        st.space("stretch")
        keyboard.guides(session, keyboard.AUDIT)
    controls.fragment(session, _Screen(session, reveal=not quick, had_items=bool(session.items)))


@dataclass(frozen=True)
class _Screen:
    session: AuditSession
    reveal: bool
    had_items: bool

    def __call__(self, ui: Controls) -> None:
        if self.session.items and not self.had_items:
            # The rubric and the keys lie outside the fragment, and were not drawn for an empty queue.
            st.rerun()
        if self.session.item is None:
            self._end(ui)
            return
        case = self.session.case(self.session.item)
        if (label := self.session.labels.get(case.item)) and label.value is not None and label.revealed:
            self._revealed(ui, case, label.value, label.note)
        else:
            self._blind(ui, case, label)

    def _show(self, ui: Controls, item: Panes) -> None:
        found = self.session.progress
        aim = "" if found is None else text(str(found), "jr-aim jr-high" if found.stop else "jr-aim jr-label", "span")
        ui.show(item, order="", verb="done", mode="audit", aside=aim)

    def _blind_panes(self, case: Case) -> Panes:
        """Nothing here may depend on the ratings, the ruling or the agents."""
        session, sides = self.session, self.session.sides(case)
        right, label = [], session.labels.get(case.item)
        if label and label.value is not None:
            own = sides.verdict(label.value)
            right.append(cards.own_verdict(own, case.criterion.scale, "Give another to change it"))
        elif case.item in session.done:
            right.append(text("You skipped this item." if label else "You have labelled this item.", "jr-finding"))
        if case.item in session.seen:
            right.append(text("You have seen this item's verdicts, so your label is not blind.", "jr-finding"))
        if self.reveal and session.has_open_points(case):
            right.append(text(_HELD_BACK, "jr-label jr-task"))
        return Panes(case.item, item_html(sides.case(case.blind())), "".join(right) + cards.rubric(case.criterion))

    def _blind(self, ui: Controls, case: Case, label: Label | None) -> None:
        session, item, scale, sides = self.session, case.item, case.criterion.scale, self.session.sides(case)
        self._show(ui, self._blind_panes(case))
        reveal = self.reveal and not session.has_open_points(case)

        def give(value: str) -> None:
            session.label(item, Label(sides.verdict(value), ui.typed_note(), reveal), scale.label(value))

        with ui.bar():
            if ui.form(case):
                return
            ui.verdicts(case.criterion, "Verdict", "Label", give)
            typed = label.note if label else session.reasons.get(item, "")
            ui.note(typed, "Note (N), kept with your label or skip", partial(session.note_label, item))
            if item in session.done:
                ui.moves("Next")
            else:
                ui.button("Skip", "S", lambda: session.label(item, Label(None, ui.typed_note(), revealed=False), ""))
                ui.moves("")
            ui.corrections(replace(case, ruling=None))
            if label:
                self._take_back(ui, item)
        if item in session.done:
            return
        # One Enter too many after a reveal must not skip the next item.
        ui.idle(["Enter", "Right"], "Give a verdict, or press S to skip this item.")
        ui.send_ahead(["S", *([] if reveal else verdicts.one_press_keys(scale))], self._blind_panes)

    def _revealed(self, ui: Controls, stored: Case, value: str, note: str) -> None:
        session, scale = self.session, stored.criterion.scale
        sides = session.sides(stored)
        case = sides.case(stored)
        others = [name for name in case.ratings.rater.tolist() if fold(name) != fold(session.annotator)]
        own = cards.own_verdict(sides.verdict(value), scale, session.annotator, note)
        self._show(ui, Panes(case.item, item_html(case, others), own + verdicts_html(case, others)))
        with ui.bar():
            if ui.form(case, then=_RULING):
                return
            if session.form == _RULING:
                ui.ruling(case, sides)
                ui.button("Cancel", "Escape", session.open, "", type="tertiary")
                return
            ui.button("Next", "Enter", session.go, session.first_open(session.place + 1), also="Right", type="primary")
            if access.can_edit():
                ui.button("Rule", "R", session.open, _RULING)
            ui.note(note, "Note (N), kept with your label", partial(session.note_label, case.item))
            ui.moves("")
            ui.corrections(case)
            self._take_back(ui, case.item)
        # Ruling takes a key of its own, so that a verdict meant for the next item cannot settle this one.
        ruling = ", and R rules" if access.can_edit() else ""
        verdict_keys = "0123456789" if scale.kind == "numeric" else verdicts.one_press_keys(scale)
        ui.idle([*verdict_keys, "C", "S"], f"Your verdict is in. Enter goes on{ruling}.")
        ui.send_ahead(["Enter", "Right"], self._blind_panes)

    def _take_back(self, ui: Controls, item: str) -> None:
        ui.button("Take back your label", None, self.session.take_back, item, type="tertiary")

    def _end(self, ui: Controls) -> None:
        session = self.session
        self._show(ui, Panes())
        if not ui.offer_open_items():
            of_mode = bool(session.items) and session.case(session.items[-1]).criterion.is_failure_mode
            said = (
                "Your queue is done. Your labels test this failure mode's judge, and correct its rate."
                if of_mode
                else _DONE
            )
            if (progress := session.progress) is not None:
                said = f"Your queue is done, and {'you can stop' if progress.stop else 'the aim is not met yet'}."
            st.info(said if session.items else f"Nothing waits for your label. {_WHY}", icon=":material/arrow_forward:")
            with st.container(horizontal=True, vertical_alignment="center"):
                # At the end of a queue Enter has just meant "go on", and one too many must not draw.
                if access.can_edit():
                    ui.button(f"Label {BATCH}", "D", session.draw, type="primary")
                else:
                    ui.button("Look for more", "D", session.look_again, help="The host draws the items")
                if of_mode and access.can_edit():
                    choices.link("Review", "See the rate", mode="failures", failures=failures.MODES)
                elif of_mode:
                    choices.link("Overview", "See the rate")
                elif session.items:
                    choices.link("Calibration", "Go to Calibration", criterion=session.criterion)
        if session.items:
            with ui.bar():
                ui.moves("")
