"""What Review's queues draw: the progress line, the buttons and their keys."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeVar, Unpack
from urllib.parse import urlencode

import streamlit as st

from juryroom.domain.records import Criterion
from juryroom.errors import counted
from juryroom.features.review import CAUSES, Case
from juryroom.features.sets import join_list
from juryroom_studio.pages.review import keyboard
from juryroom_studio.pages.review.session import Ruled, Session
from juryroom_studio.state import access, choices, unsaved
from juryroom_studio.widgets import draw, panes, refusals, verdicts
from juryroom_studio.widgets.cards import Sides
from juryroom_studio.widgets.draw import tag, text
from juryroom_studio.widgets.panes import Panes

Kind = TypeVar("Kind", bound=Session)
CAUSE, REFERENCE, PROMPTS = "cause", "reference", "prompts"
_FIXING = (
    "The right reference; several as one | two. Saving takes all this question's ratings and rulings out of the "
    "scores, until it is judged again. U undoes it."
)
_SIGNS = {"Left": "←", "Right": "→", "Escape": "Esc"}


def resume(on: object, begin: Callable[[], Kind], *, browsing: bool = False) -> Kind:
    """The queue is read on arriving and when a choice changes, never between two verdicts."""
    if st.session_state.just_arrived or st.session_state.get("review_choices") != on:
        new = begin()
        new.notes = unsaved.of(new.set_name, "ruling notes", new.criterion, new.annotator)
        new.start(st.session_state.pop("linked", None), browsing=browsing)
        st.session_state.update(review_session=new, review_choices=on)
    current: Kind = st.session_state.review_session
    return current


@st.fragment
def fragment(session: Session, screen: Callable[["Controls"], None]) -> None:
    """A key press redraws only this, so the rest of the page costs it nothing."""
    ui = Controls(session)
    with refusals.shown():
        screen(ui)
    with st.bottom:
        keyboard.listen(ui.keys, session.turn, session.item)
    choices.publish("item", *filter(None, [session.item]))
    choices.write_url()


class Controls:
    """The widgets of one drawing of a session, with the keys that press them."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.keys = keyboard.Bindings()
        self._count, self._note_key = 0, f"note_{session.turn}"

    def idle(self, pressed: Iterable[str], advice: str) -> None:
        self.keys.idle = dict.fromkeys(map(str.lower, pressed), advice)

    def send_ahead(self, pressed: Iterable[str], drawn: Callable[[Case], Panes]) -> None:
        """Lets the browser show the next open item as soon as one of these keys is down."""
        session = self.session
        if (place := session.first_open(session.place + 1)) < len(session.items):
            case = session.case(session.items[place])
            # A score is typed into a box, which would still be the last item's.
            if case.criterion.scale.kind != "numeric":
                self.keys.ahead = {"panes": drawn(case)._asdict(), "keys": list(map(str.lower, pressed))}

    def show(self, item: Panes, *, order: str, verb: str, mode: str, aside: str = "") -> None:
        """The progress line and the item, as one element: a key counts only once that is on screen."""
        session, total = self.session, len(self.session.items)
        done = sum(item in session.members for item in session.done)
        order = "from a link, and not in this queue" if session.item == session.linked else order
        place = ", ".join(filter(None, [f"Item {session.place + 1:,} of {total:,}", order]))
        line = [text(f"{place if session.item else counted(total, 'item')} · {done:,} {verb}", "", "span")]
        line.append(text(session.message, "jr-said", "span", role="status"))
        line.append(aside)
        if session.item:
            address = urlencode({"set": session.set_name, "criterion": session.criterion, "mode": mode})
            line.append(text("Link to this item", "", "a", href=f"?{address}&item={session.item}", target="_blank"))
        bar = tag("progress", "jr-progress", value=str(done), max=str(total))
        top = [tag("div", "jr-status", *line), bar] if total else line[1:3]
        refused = [text(session.refusal, "jr-text jr-refused", role="alert")] if session.refusal else []
        panes.show(item, top="".join([*top, *refused]), turn=session.turn)

    def button(
        self,
        label: str,
        key: str | None,
        action: Callable[..., None],
        *arguments: object,
        also: str = "",
        **look: Unpack[verdicts.ButtonLook],
    ) -> None:
        """The turn is in the widget's key, so a press meant for one item cannot reach the next one's button."""
        session = self.session
        self._count += 1
        widget = f"{session.turn}_{self._count}"
        self.keys.buttons |= {one.lower(): widget for one in (key, also) if one}
        # Streamlit's own `shortcut` would take the key too, and refuses C and R. A key that is its label needs no hint.
        if key and key != label:
            self.keys.hints[widget] = _SIGNS.get(key, key)
        st.button(label, key=widget, on_click=session.act, args=(session.turn, action, *arguments), **look)

    @contextmanager
    def bar(self) -> Iterator[None]:
        with st.bottom, st.container(horizontal=True, vertical_alignment="center", key="bar"):
            yield

    def moves(self, forward: str = "Skip", *, undo: bool = True) -> None:
        session = self.session
        self.button("Back", "Left", session.go, session.place - 1, disabled=session.place == 0)
        if forward:
            self.button(forward, "Right", session.go, session.place + 1, also="S", disabled=session.item is None)
        if undo:
            self.button("Undo", "U", session.undo, disabled=not session.history)

    def verdicts(self, criterion: Criterion, name: str, verb: str, give: Callable[[str], None]) -> None:
        """`give` gets the verdict in the screen's terms."""
        scale, session = criterion.scale, self.session
        if scale.kind == "numeric":
            self.keys.box = f"score_{session.turn}"
            verdicts.score_box(scale, self.keys.box, verb, partial(session.act, session.turn, give), name=name)
            return
        for value, key in verdicts.keys(scale).items():
            label, meaning = verdicts.label(scale, value), criterion.levels.get(value)
            narrow = len(label) <= 2 and key in (label, None)
            tip = meaning and draw.escaped(meaning)
            self.button(label, key, give, value, type="primary", width=40 if narrow else "content", help=tip)

    def note(self, note: str, hint: str, keep: Callable[[str], None]) -> None:
        self.keys.note, self.keys.has_note = self._note_key, bool(note)
        with st.container(key="note"):
            verdicts.note_box(note, hint, self._note_key, partial(self.session.attempt, keep))

    def typed_note(self) -> str:
        """Call it in a verdict's action, to get what the note's box holds by then."""
        return str(st.session_state.get(self._note_key, ""))

    def offer_open_items(self) -> bool:
        """At the end of the queue. Returns whether any item is still open."""
        session = self.session
        if still_open := len(session.members.difference(session.done)):
            st.info(f"That was the end of the queue, with {counted(still_open, 'item')} still open.")
            self.button("Go to the first open item", "Enter", session.go, session.first_open())
        return bool(still_open)

    def ruling(self, case: Case, sides: Sides) -> None:
        """`case` is as the screen shows it."""
        session, scale = self.session, case.criterion.scale

        def rule(value: str) -> None:
            session.rule(case.item, sides.verdict(value), sides.note(self.typed_note()), scale.label(value))

        self.verdicts(case.criterion, "Ruling", "Rule", rule)
        before = case.note if case.item in session.ruled else session.notes.get(case.item, "")
        hint = "Note (N), kept with your ruling"
        self.note(before, hint, lambda typed: session.note_ruling(case.item, typed, sides.note(typed)))
        self.button((session.causes.get(case.item, case.cause) or "cause").capitalize(), "C", session.open, CAUSE)

    def corrections(self, case: Case) -> None:
        """The rarer actions."""
        if not access.can_edit():
            return
        if not case.criterion.is_failure_mode:
            self.button("Fix the reference", "F", self.session.open, REFERENCE, type="tertiary")
        if case.ruling is not None and case.item in self.session.ruled:
            self.button("Retract", "X", self.session.change, case.item, Ruled(), type="tertiary")

    def form(self, case: Case, then: str = "") -> bool:
        """Draws the choice of a cause or the reference's form, if one is open. `then` is the form after a cause."""
        session = self.session
        if session.form == CAUSE:
            for number, cause in enumerate([*CAUSES, ""], start=1):
                label, key = (cause.capitalize(), str(number)) if cause else ("None", "0")
                self.button(label, key, session.choose_cause, case.item, cause, then)
            self.button("Cancel", "Escape", session.open, then, also="C", type="tertiary")
        elif session.form == REFERENCE:
            turn, typed = session.turn, f"references_{session.turn}"
            self.keys.box = typed
            with (
                st.form(f"form_{turn}", border=False),
                st.container(horizontal=True, vertical_alignment="bottom", key="reference"),
            ):
                st.text_area(_FIXING, join_list(case.question.references), height=68, key=typed)
                st.form_submit_button(
                    "Save the reference",
                    type="primary",
                    on_click=lambda: session.act(turn, session.fix_reference, case.item, st.session_state[typed]),
                )
            self.button("Cancel", "Escape", session.open, "", type="tertiary")
        return session.form in (CAUSE, REFERENCE)
