"""What both modes draw: the progress line, the buttons and their keys."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar
from urllib.parse import urlencode

import streamlit as st

from juryroom import JuryroomError
from juryroom.domain.records import Criterion
from juryroom.errors import counted
from juryroom.features.review import CAUSES, Case
from juryroom.files.cells import join_list
from juryroom_studio.pages.review.sitting import Ruled, Sitting
from juryroom_studio.state import access, choices, unsaved
from juryroom_studio.widgets import draw, keys
from juryroom_studio.widgets.draw import tag, text
from juryroom_studio.widgets.sides import Sides

Kind = TypeVar("Kind", bound=Sitting)
CAUSE, REFERENCE = "cause", "reference"
_SIGNS = {"Left": "←", "Right": "→", "Escape": "Esc"}


def sit(on: object, begin: Callable[[], Kind], *, browsing: bool = False) -> Kind:
    """The queue is read on arriving and when a choice changes, never between two verdicts."""
    if st.session_state.just_arrived or st.session_state.get("sitting_on") != on:
        new = begin()
        new.notes = unsaved.of(new.set_name, "ruling notes", new.criterion, new.annotator)
        new.start(st.session_state.pop("linked", None), browsing=browsing)
        st.session_state.update(sitting=new, sitting_on=on)
    current: Kind = st.session_state.sitting
    return current


@st.fragment
def work(sitting: Sitting, screen: Callable[["Desk"], None]) -> None:
    """A key press redraws only this, so the rest of the page costs it nothing."""
    desk = Desk(sitting)
    try:
        screen(desk)
    except JuryroomError as refusal:
        draw.refusal(refusal)
    with st.bottom:
        keys.listen(desk.keys, sitting.turn, sitting.item)
    choices.publish("item", *filter(None, [sitting.item]))
    choices.write_url()


class Desk:
    """One drawing of a sitting."""

    def __init__(self, sitting: Sitting) -> None:
        self.sitting = sitting
        self.keys = keys.Bindings()
        self._count = 0

    def case(self, item: str) -> Case:
        return replace(self.sitting.cases([item])[0], **self.sitting.ruled.get(item, Ruled())._asdict())

    def idle(self, pressed: Iterable[str], advice: str) -> None:
        self.keys.idle = dict.fromkeys(map(str.lower, pressed), advice)

    def send_ahead(self, pressed: Iterable[str], body: Callable[[Case], str]) -> None:
        """Lets the browser show the next open item as soon as one of these keys is down."""
        sitting = self.sitting
        if (place := sitting.first_open(sitting.place + 1)) < len(sitting.items):
            case = self.case(sitting.items[place])
            # A score is typed into a box, which would still be the last item's.
            if case.criterion.scale.kind != "numeric":
                self.keys.ahead = {"item": case.item, "html": body(case), "keys": list(map(str.lower, pressed))}

    def show(self, body: str, *, order: str, verb: str, mode: str, above: str = "") -> None:
        """The progress line and the item, as one element: a key counts only once that is on screen."""
        sitting, total = self.sitting, len(self.sitting.items)
        done = sum(item in sitting.members for item in sitting.done)
        order = "from a link, and not in this queue" if sitting.item == sitting.guest else order
        place = ", ".join(filter(None, [f"Item {sitting.place + 1:,} of {total:,}", order]))
        line = [text(f"{place if sitting.item else counted(total, 'item')} · {done:,} {verb}", "", "span")]
        line.append(text(sitting.message, "jr-said", "span", role="status"))
        if sitting.item:
            address = urlencode({"set": sitting.set_name, "criterion": sitting.criterion, "mode": mode})
            line.append(text("Link to this item", "", "a", href=f"?{address}&item={sitting.item}", target="_blank"))
        bar = tag("progress", "jr-progress", value=str(done), max=str(total))
        top = [tag("div", "jr-status", *line), bar] if total else line[1:2]
        refused = [text(sitting.refusal, "jr-text jr-refused", role="alert")] if sitting.refusal else []
        item = tag("div", "jr-item", body, **{"data-item": sitting.item or ""})
        st.html(tag("div", "jr-desk", *top, above, *refused, item, **{"data-turn": sitting.turn}))

    def button(
        self, label: str, key: str | None, action: Callable[..., None], *arguments: object, also: str = "", **look: Any
    ) -> None:
        """The turn is in the widget's key, so a press meant for one item cannot reach the next one's button."""
        sitting = self.sitting
        self._count += 1
        widget = f"{sitting.turn}_{self._count}"
        self.keys.buttons |= {one.lower(): widget for one in (key, also) if one}
        # Streamlit's own `shortcut` would take the key too, and refuses C and R. A key that is its label needs no hint.
        if key and key != label:
            self.keys.hints[widget] = _SIGNS.get(key, key)
        st.button(label, key=widget, on_click=sitting.act, args=(sitting.turn, action, *arguments), **look)

    @contextmanager
    def bar(self) -> Iterator[None]:
        with st.bottom, st.container(horizontal=True, vertical_alignment="center", key="bar"):
            yield

    def moves(self, forward: str = "Skip", *, undo: bool = True) -> None:
        sitting = self.sitting
        self.button("Back", "Left", sitting.go, sitting.place - 1, disabled=sitting.place == 0)
        if forward:
            self.button(forward, "Right", sitting.go, sitting.place + 1, also="S", disabled=sitting.item is None)
        if undo:
            self.button("Undo", "U", sitting.undo, disabled=not sitting.history)

    def verdicts(self, criterion: Criterion, title: str, verb: str, give: Callable[[str], None]) -> None:
        """`give` gets the verdict in the screen's terms."""
        scale, sitting = criterion.scale, self.sitting
        if scale.kind != "numeric":
            for value, key in keys.verdict_keys(scale).items():
                label = keys.verdict_label(scale, value)
                meaning = criterion.levels.get(value)
                wide = "content" if len(label) > 2 or key not in (label, None) else 48
                self.button(label, key, give, value, type="primary", width=wide, help=meaning and draw.escaped(meaning))
            return
        low, high = scale.bounds
        turn, typed = sitting.turn, f"score_{sitting.turn}"
        self.keys.box = typed

        def give_as_typed() -> None:
            if st.session_state[typed] is not None:
                sitting.act(turn, give, f"{st.session_state[typed]:.12g}")

        # In a form, so that only Enter or the button counts, and leaving the box does not.
        with st.form(f"form_{turn}", border=False, width=300), st.container(horizontal=True, key="score"):
            hint = f"{low:g} to {high:g}, then Enter"
            st.number_input(
                title, low, high, None, format="%g", placeholder=hint, label_visibility="collapsed", key=typed
            )
            st.form_submit_button(verb, type="primary", on_click=give_as_typed)

    def note(self, note: str, hint: str, keep: Callable[[str], None]) -> None:
        """`keep` gets the text at each pause in the typing."""
        key = self.keys.note = f"note_{self.sitting.turn}"
        self.keys.has_note = bool(note)
        with st.container(key="note"):
            st.text_input(
                "Note",
                note,
                placeholder=hint,
                label_visibility="collapsed",
                key=key,
                live=keys.TYPING_PAUSE,
                on_change=lambda: self.sitting.attempt(keep, st.session_state[key]),
            )

    def noted(self) -> Callable[[], str]:
        """What the note's box holds by the time that a verdict is given."""
        key = f"note_{self.sitting.turn}"
        return lambda: str(st.session_state.get(key, ""))

    def ruling(self, case: Case, sides: Sides) -> None:
        """`case` is as the screen shows it."""
        sitting, note, scale = self.sitting, self.noted(), case.criterion.scale

        def rule(value: str) -> None:
            sitting.rule(case.item, sides.verdict(value), sides.note(note()), scale.label(value))

        self.verdicts(case.criterion, "Ruling", "Rule", rule)
        self.note(
            sitting.notes.get(case.item, "") if case.ruling is None else case.note,
            "Note (N), kept with your ruling",
            lambda typed: sitting.note_ruling(case.item, typed, sides.note(typed)),
        )
        self.button((sitting.causes.get(case.item, case.cause) or "cause").capitalize(), "C", sitting.open, CAUSE)

    def corrections(self, case: Case) -> None:
        """The rarer actions, below the item."""
        if not access.can_edit():
            return
        with st.container(horizontal=True, key="corrections"):
            self.button("Fix the reference", "F", self.sitting.open, REFERENCE, type="tertiary")
            if case.ruling is not None:
                self.button("Retract", "X", self.sitting.retract, case.item, type="tertiary")

    def panel(self, case: Case, then: str = "") -> bool:
        """Draws the choice of a cause or the reference's form, if one is open. `then` is the panel after a cause."""
        sitting = self.sitting
        if sitting.panel == CAUSE:
            for number, cause in enumerate([*CAUSES, ""], start=1):
                label, key = (cause.capitalize(), str(number)) if cause else ("None", "0")
                self.button(label, key, sitting.choose_cause, case.item, cause, then)
            self.button("Cancel", "Escape", sitting.open, then, also="C", type="tertiary")
        elif sitting.panel == REFERENCE:
            turn, typed = sitting.turn, f"references_{sitting.turn}"
            self.keys.box = typed
            with (
                st.form(f"form_{turn}", border=False),
                st.container(horizontal=True, vertical_alignment="bottom", key="reference"),
            ):
                title = "The right reference; several as one | two. Saving makes this question's ratings stale."
                st.text_area(title, join_list(case.question.references), height=68, key=typed)
                st.form_submit_button(
                    "Save the reference",
                    type="primary",
                    on_click=lambda: sitting.act(turn, sitting.fix_reference, case.item, st.session_state[typed]),
                )
            self.button("Cancel", "Escape", sitting.open, "", type="tertiary")
        return sitting.panel in (CAUSE, REFERENCE)
