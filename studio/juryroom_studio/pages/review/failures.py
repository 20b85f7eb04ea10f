"""Failures: read the answers that failed, note what went wrong, and tag them with failure modes."""

from dataclasses import dataclass, replace
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from juryroom.errors import counted
from juryroom.features.review import Case, item_html, note_html, verdicts_html
from juryroom.frames import rows
from juryroom.workspace import Workspace
from juryroom_studio.pages.review import controls, keyboard
from juryroom_studio.pages.review.controls import Controls
from juryroom_studio.pages.review.failure_session import Failure, FailureSession
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import annotator, blind, draw
from juryroom_studio.widgets.draw import tag, text
from juryroom_studio.widgets.panes import Panes

ANSWERS, MODES = "answers", "modes"

_DIGITS, _NAMING, _ALL = "123456789", "naming", ""
_NO_MODES = (
    "Press N and say what went wrong first, in your own words. To point at a step, mark it with J or K before. "
    "After twenty or so notes, Modes proposes groups."
)


def open_view(view: str, mode: str = "", criterion: str = "") -> None:
    """For a button's click."""
    choices.put("mode", "failures")
    choices.put("failures", view)
    choices.put("tagged", *filter(None, [mode]))
    if criterion:
        choices.put("criterion", criterion)


def offer(set_name: str, criterion: str) -> None:
    """The way here, from a queue that has nothing left."""
    if count := reads.cached(Workspace.failure_counts, set_name, criterion=criterion)["failed"]:
        label = f"Read the {counted(count, 'failed answer')}"
        st.button(label, type="primary", icon=":material/troubleshoot:", on_click=open_view, args=(ANSWERS,))


def show(set_name: str, criterion: str, line: DeltaGenerator) -> None:
    """`line` is the line of controls."""
    names = list(reads.workspace().failure_modes(set_name).name)
    with line:
        titles = {_ALL: "All failed answers"} | {name: name for name in names}
        mode = choices.one("Tagged", "tagged", titles, width=175, label_visibility="collapsed") if names else _ALL
        filters = choices.filters(set_name)
        st.space("stretch")
        annotator.ask(set_name, labelled=False, width=125)
        keyboard.key_list(keyboard.FAILURES)

    def begin() -> FailureSession:
        found = reads.workspace().failed_answers(set_name, criterion=criterion, mode=mode or None, **filters)
        failures = {failure.id: failure for failure in rows(found, Failure)}
        spared = reads.workspace().failure_counts(set_name, criterion=criterion, **filters)["kept_blind"]
        st.session_state.failures_spared = spared
        return FailureSession(reads.workspace(), set_name, criterion, annotator.name() or "", failures=failures)

    session = controls.resume((set_name, "failures", criterion, mode, filters), begin, browsing=bool(mode))
    session.rename(annotator.name() or "", blind.viewer())
    if session.items:
        controls.fragment(session, _Screen(session, st.session_state.failures_spared))
    else:
        blind.say_left_out(st.session_state.failures_spared, "answer")
        st.info("No failed answer is in view.")


@dataclass(frozen=True)
class _Screen:
    session: FailureSession
    spared: int

    def __call__(self, ui: Controls) -> None:
        session = self.session
        aside = text(blind.left_out(self.spared, "answer"), "jr-label", "span")
        show = partial(ui.show, order="", verb="noted", mode="failures", aside=aside)
        if (id_ := session.item) is None:
            show(Panes())
            st.info("That was the last of these answers.", icon=":material/arrow_forward:")
            if st.button("Group them into modes", type="primary", on_click=open_view, args=(MODES,)):
                st.rerun()
            with ui.bar():
                ui.moves("", undo=False)
            return
        if session.failures[id_].items:
            session.record_seen(case.item for case in session.cases_of(id_))
        show(self._panes(id_))
        with ui.bar():
            if session.form == _NAMING:
                self._naming(ui, id_)
                return
            ui.keys.cites = True
            ui.note(session.own_note(id_), "What went wrong? (N)", partial(session.note, id_))
            for digit, (mode, own) in zip(_DIGITS, session.tagged.items(), strict=False):
                tip, has = draw.escaped(mode), id_ in own
                ui.button(
                    digit,
                    digit,
                    session.tag,
                    id_,
                    mode,
                    not has,
                    type="primary" if has else "secondary",
                    width=34,
                    help=tip,
                )
            ui.button("New mode", "M", session.open, _NAMING, type="tertiary")
            ui.moves("", undo=False)
            ui.button("Next", "Enter", session.go, session.place + 1, also="Right", type="primary")
        if session.place + 1 < len(session.items):
            ui.keys.ahead = {
                "panes": self._panes(session.items[session.place + 1])._asdict(),
                "keys": ["enter", "right"],
            }

    def _naming(self, ui: Controls, id_: str) -> None:
        session, turn = self.session, self.session.turn
        typed = ui.keys.box = f"mode_{turn}"
        with st.form(f"form_{turn}", border=False), st.container(horizontal=True, key="reference"):
            hint = "A new or existing mode, such as: invents a refund policy"
            st.text_input("The mode's name", placeholder=hint, label_visibility="collapsed", key=typed)
            st.form_submit_button(
                "Tag this answer",
                type="primary",
                on_click=lambda: session.act(turn, session.tag_by_name, id_, st.session_state[typed]),
            )
        ui.button("Cancel", "Escape", session.open, "", type="tertiary")

    def _panes(self, id_: str) -> Panes:
        session, cases = self.session, self.session.cases_of(id_)
        failure = session.failures[id_]
        # Where a pair was lost, the title must say by whom.
        loser = f" · {failure.agent}" if len(cases[0].answers) == 2 else ""
        right = [
            self._modes(id_),
            text(failure.why + loser if failure.items else "The agent gave no answer", "jr-answer-title"),
        ]
        right += [_verdicts(case) for case in cases if failure.items]
        if failure.notes:
            right.append(text("Notes", "jr-answer-title"))
        for name, note in failure.notes.items():
            right.append(tag("div", "jr-task", text(name, "jr-label"), note_html(note, cases[0])))
        return Panes(id_, item_html(replace(cases[0], point=None)), "".join(right))

    def _modes(self, id_: str) -> str:
        if not self.session.tagged:
            return text(_NO_MODES, "jr-label jr-task")
        lines = []
        for place, (mode, own) in enumerate(self.session.tagged.items()):
            if place < len(_DIGITS) or id_ in own:
                key = text(_DIGITS[place] if place < len(_DIGITS) else "M", "jr-key", "span")
                lines.append(tag("div", "jr-mode jr-tagged" if id_ in own else "jr-mode", key, text(mode, "", "span")))
        return tag("div", "jr-modes", *lines)


def _verdicts(case: Case) -> str:
    point = text(f"{case.point.weight:+g}  {case.point.text}", "jr-text jr-name jr-spaced") if case.point else ""
    if case.point and case.point.weight < 0:
        point += text("A penalty: pass means that the answer does this.", "jr-label")
    return point + verdicts_html(case)
