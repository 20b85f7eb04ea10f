"""A calibration round: start one, score its examples alone, and then discuss them."""

from typing import Any

import streamlit as st

from juryroom import JuryroomError
from juryroom.defaults import ROUND_EXAMPLES
from juryroom.domain.estimates import estimates_in
from juryroom.domain.scales import Scale
from juryroom.errors import counted
from juryroom.features.people import Discussion, Round
from juryroom.workspace import Workspace
from juryroom_studio.pages.people import roster
from juryroom_studio.state import access, choices, reads, unsaved
from juryroom_studio.widgets import blind, cards, draw, keys
from juryroom_studio.widgets.draw import tag, text

_ABOUT = (
    f"Each person scores the same {ROUND_EXAMPLES} examples alone, and then all discuss where they differ from the "
    "key. The examples are items with a ruling, or on which people agree. These scores are practice, and never count "
    "as ratings."
)


def show(set_name: str, criterion: str, name: str | None) -> None:
    if name is None:
        st.caption(_ABOUT)
        st.info("Say who you are, above. The key stays hidden from anyone who has yet to score.")
        return
    workspace, where = reads.workspace(), {"set_name": set_name, "criterion": criterion}
    held = workspace.calibration_round(name, set_name, criterion=criterion)
    if held is None:
        st.caption(_ABOUT)
        if access.can_edit():
            with st.container(width=560):
                _start(where, "Start a round")
        else:
            st.info("The host has not started a calibration round.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        if len(held.numbers) > 1:
            numbers = [str(number) for number in reversed(held.numbers)]
            number = choices.one("Round", "round", numbers, "Round {}".format, width=130, label_visibility="collapsed")
            held = workspace.calibration_round(name, set_name, criterion=criterion, number=int(number)) or held
        progress = " · ".join(f"{person} {count} of {len(held.examples)}" for person, count in held.progress.items())
        st.caption(f"**Scored so far:** {draw.escaped(progress)}")
        if held.discussion:
            st.button("Refresh", icon=":material/refresh:", type="tertiary")
        if held.discussion and access.can_edit():
            with st.popover("Another round"), st.container(width=380):
                _start(where, "Start it")
    if held.discussion:
        blind.record(held.discussion.examples["item"], set_name, criterion)
        _discuss(held.discussion, held.criterion.scale, criterion)
    else:
        _score(held, name, where)


def _start(where: dict[str, Any], label: str) -> None:
    team = roster.pick("Who takes part", list(reads.cached(Workspace.annotators, **where).name))
    private = bool(reads.workspace().as_guest().hidden(where["set_name"])) and st.checkbox(
        "Also take private questions", help="Guests cannot take part in such a round"
    )
    if st.button(label, type="primary", disabled=not team):
        try:
            choices.put("round", str(reads.workspace().start_round(team, **where, private=private)))
        except JuryroomError as refusal:
            draw.refusal(refusal)
        else:
            st.rerun()


def _score(held: Round, name: str, where: dict[str, Any]) -> None:
    """The example on screen is the first without a score, unless the person has gone back."""
    criterion, examples, scale = held.criterion, held.examples, held.criterion.scale
    sitting = f"example_{name}_{where}_{held.number}"
    # The places have gaps where a question has been made private since the round began.
    places, first_open = examples.place.tolist(), int(examples.place[examples.score.isna()].iloc[0])
    place = st.session_state[sitting] if st.session_state.get(sitting) in places else first_open
    at = places.index(place)
    [example] = examples[examples.place == place].itertuples()
    # The example is in each widget's key, so that a press meant for one cannot reach the next.
    own = f"{sitting}_{place}"

    drafts = unsaved.of(where["set_name"], "round notes", name)

    def store(value: object) -> bool:
        note = st.session_state.get(f"{own}_note", "")
        try:
            reads.workspace().score_example(name, place, str(value), **where, number=held.number, note=note)
        except JuryroomError as refusal:
            st.toast(draw.escaped(str(refusal)), icon=":material/error:")
            return False
        return True

    def score(value: object) -> None:
        if store(value):
            st.session_state[sitting] = next((later for later in places if place < later < first_open), None)

    def keep_note() -> None:
        drafts[own] = st.session_state[f"{own}_note"]
        # The score is read afresh, since another may have come together with the note.
        now = reads.workspace().calibration_round(name, **where, number=held.number)
        if now and not now.discussion:
            for value in now.examples.score[now.examples.place == place].dropna():
                store(value)

    last = examples.score.isna().sum() == 1 and place == first_open
    parts = [
        f"Example {at + 1} of {len(examples)}",
        criterion.description,
        "This one is final: the key follows" * int(last),
    ]
    st.progress(examples.score.notna().mean(), draw.escaped(" · ".join(filter(None, parts))))
    st.html(_texts(example))
    with st.container(horizontal=True, vertical_alignment="center"):
        if scale.kind == "numeric":
            typed = st.number_input(
                "Score",
                *scale.bounds,
                float(example.score) if isinstance(example.score, str) else None,
                format="%g",
                placeholder=f"{scale.values[0]} to {scale.values[-1]}",
                label_visibility="collapsed",
                width=170,
                key=f"{own}_typed",
            )
            if st.button("Score", key=own, type="primary") and typed is not None:
                score(f"{typed:.12g}")
                st.rerun()
        else:
            for value, key in keys.verdict_keys(scale).items():
                label = keys.verdict_label(scale, value)
                icon = ":material/check:" if value == example.score else None
                st.button(
                    label, key=f"{own}={value}", icon=icon, shortcut=key, type="primary", on_click=score, args=(value,)
                )
        hint = "Why? Type it before you score; the discussion shows it"
        st.text_input(
            "Note",
            example.note or drafts.get(own, ""),
            placeholder=hint,
            label_visibility="collapsed",
            key=f"{own}_note",
            live=keys.TYPING_PAUSE,
            on_change=keep_note,
        )
        st.button("Back", disabled=at == 0, on_click=st.session_state.update, args=({sitting: places[at - 1]},))
    if criterion.levels or criterion.anchors:
        st.container(border=True).html(cards.rubric(criterion))


def _discuss(discussion: Discussion, scale: Scale, criterion: str) -> None:
    if discussion.agreement.empty:
        st.info("You are not in this round. Each person's scores appear here once they have finished.")
    else:
        offsets = dict(zip(discussion.offsets.annotator, estimates_in(discussion.offsets), strict=True))
        tiles = []
        for name, share in zip(discussion.agreement.annotator, estimates_in(discussion.agreement), strict=True):
            ends = share.reason if share.low is None else f"95% interval {share.low:.0%} to {share.high:.0%}"
            offset = offsets.get(name)
            detail = f"{ends}, n = {share.n}" + f" from {counted(share.questions, 'question')}" * (
                share.questions < share.n
            )
            if offset and offset.value is not None:
                bounds = "" if offset.low is None else f" ({offset.low:+z.1f} to {offset.high:+z.1f})"
                detail += f"\nPoints above the key: {offset.value:+z.1f}{bounds}"
            tiles.append((f"{name} agrees with the key", f"{share.value:.0%}", detail))
        draw.tiles(*tiles)
        near = " A score within a tenth of the scale agrees." if scale.kind == "numeric" else ""
        with st.container(horizontal=True, vertical_alignment="center"):
            size = counted(len(discussion.examples), "example")
            st.caption(f"**Biggest differences first.** {size} start a discussion; they cannot rank people.{near}")
            if st.button("Open these in Review", type="tertiary", help="Where the key is wrong, change the ruling"):
                choices.open_in_review(discussion.examples["item"], "A round's examples", criterion=criterion)
    if discussion.examples.key.nunique() == 1:
        st.warning("Every example has the same key, so one verdict for all scores 100%. Rule on other kinds of item.")
    for example in discussion.examples.itertuples():
        key = _verdict(scale.label(example.key), f"Key: {example.key_source}", example.key_note)
        scores = (
            _verdict(scale.label(value), name, example.notes[name], differs=name in example.differing)
            for name, value in example.scores.items()
        )
        differ = f" · {len(example.differing)} of {len(example.scores)} differ from the key" if example.scores else ""
        with st.container(border=True):
            heading = text(f"Example {example.place}{differ}", "jr-name")
            st.html(heading + tag("div", "jr-spaced", _texts(example)) + tag("div", "jr-row", key, *scores))


def _verdict(value: str, who: str, note: str, *, differs: bool = False) -> str:
    """Blue and amber would read as pass and fail, so a score that differs from the key is framed instead."""
    said = tag("div", "jr-who", text(who + " differs" * differs, "jr-name"), text(note, "jr-label jr-text"))
    return tag("header", "jr-head", text(value, f"jr-verdict {'jr-none' if differs else 'jr-middle'}", "span"), said)


def _texts(example: Any) -> str:
    """The question, references and answers, without the agents' names."""

    def cards(parts: dict[str, str]) -> list[str]:
        return [
            tag(
                "section",
                "jr-card jr-main",
                text(title, "jr-label"),
                text(words) if words else text("Empty", "jr-absent"),
            )
            for title, words in parts.items()
        ]

    asked = {"Question": example.question} | (
        {"Reference": "\n".join(example.references)} if example.references else {}
    )
    if len(example.answers) == 1:
        return tag("div", "jr-row", *cards(asked | {"Answer": example.answers[0]}))
    answers = cards(dict(zip(("Answer A", "Answer B"), example.answers, strict=True)))
    return tag("div", "jr-row", *cards(asked)) + tag("div", "jr-row", *answers)
