"""A calibration round: start one, score its examples alone, and then discuss them."""

from functools import partial

import streamlit as st

from juryroom.defaults import ROUND_EXAMPLES
from juryroom.domain.estimates import estimates_in
from juryroom.domain.scales import Scale
from juryroom.domain.subject import Subject
from juryroom.errors import counted
from juryroom.features.people import Discussion, Round
from juryroom.features.review import conversation_html
from juryroom.frames import records
from juryroom.workspace import Workspace
from juryroom_studio.pages.people import roster
from juryroom_studio.state import access, choices, reads, unsaved
from juryroom_studio.widgets import blind, cards, draw, panes, refusals, verdicts
from juryroom_studio.widgets.draw import tag, text
from juryroom_studio.widgets.panes import Panes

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
    workspace = reads.workspace()
    round_ = workspace.calibration_round(name, set_name, criterion=criterion)
    if round_ is None:
        st.caption(_ABOUT)
        if access.can_edit():
            with st.container(width=560):
                _start(set_name, criterion, "Start a round")
        else:
            st.info("The host has not started a calibration round.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        if len(round_.numbers) > 1:
            numbers = [str(number) for number in reversed(round_.numbers)]
            number = choices.one("Round", "round", numbers, "Round {}".format, width=130, label_visibility="collapsed")
            round_ = workspace.calibration_round(name, set_name, criterion=criterion, number=int(number)) or round_
        counts = (f"{person} {count} of {len(round_.examples)}" for person, count in round_.progress.items())
        st.caption(f"**Scored so far:** {draw.escaped(' · '.join(counts))}")
        if round_.discussion:
            st.button("Refresh", icon=":material/refresh:", type="tertiary")
        if round_.discussion and access.can_edit():
            with st.popover("Another round"), st.container(width=380):
                _start(set_name, criterion, "Start it")
    if round_.discussion:
        blind.record(round_.discussion.examples["item"], set_name, criterion)
        _discuss(round_.discussion, round_.criterion.scale, criterion)
    else:
        _score(round_, name, set_name)


@refusals.shown()
def _start(set_name: str, criterion: str, label: str) -> None:
    workspace = reads.workspace()
    team = roster.pick("Who takes part", list(reads.cached(Workspace.annotators, set_name, criterion=criterion).name))
    private = bool(workspace.as_guest().hidden(set_name)) and st.checkbox(
        "Also take private questions", help="Guests cannot take part in such a round"
    )
    if st.button(label, type="primary", disabled=not team):
        choices.put("round", str(workspace.start_round(team, set_name, criterion=criterion, private=private)))
        st.rerun()


def _score(round_: Round, name: str, set_name: str) -> None:
    """The example on screen is the first without a score, unless the person has gone back."""
    criterion, examples, scale = round_.criterion, round_.examples, round_.criterion.scale
    chosen = f"example_{name}_{set_name}_{criterion.name}_{round_.number}"
    # The places have gaps where a question has been made private since the round began.
    places, first_open = examples.place.tolist(), int(examples.place[examples.score.isna()].iloc[0])
    place = st.session_state[chosen] if st.session_state.get(chosen) in places else first_open
    at, drafts = places.index(place), unsaved.of(set_name, "round notes", name)
    # The example is in each widget's key, so that a press meant for one cannot reach the next.
    example, own = records(examples)[at], f"{chosen}_{place}"

    def store(value: str) -> None:
        workspace, note = reads.workspace(), st.session_state.get(f"{own}_note", "")
        workspace.score_example(name, place, value, set_name, criterion=criterion.name, number=round_.number, note=note)

    @refusals.as_toast
    def score(value: str) -> None:
        store(value)
        st.session_state[chosen] = next((later for later in places if place < later < first_open), None)

    @refusals.as_toast
    def keep_note(note: str) -> None:
        drafts[own] = note
        # The score is read afresh, since another may have come together with the note.
        now = reads.workspace().calibration_round(name, set_name, criterion=criterion.name, number=round_.number)
        if now and not now.discussion:
            for value in now.examples.score[now.examples.place == place].dropna():
                store(value)

    parts = [f"Example {at + 1} of {len(examples)}"]
    if examples.score.isna().sum() == 1 and place == first_open:
        parts.append("This one is final: the key follows")
    st.progress(examples.score.notna().mean(), draw.escaped(" · ".join(filter(None, parts))))
    panes.show(Panes(own, conversation_html(Subject.from_json(example)), cards.rubric(criterion)))
    with st.bottom, st.container(horizontal=True, vertical_alignment="center"):
        if scale.kind == "numeric":
            verdicts.score_box(scale, own, "Score", score, example["score"])
        else:
            for value, key in verdicts.keys(scale).items():
                label, press = verdicts.label(scale, value), partial(score, value)
                icon = ":material/check:" if value == example["score"] else None
                st.button(label, key=f"{own}={value}", icon=icon, shortcut=key, type="primary", on_click=press)
        hint = "Why? Type it before you score; the discussion shows it"
        verdicts.note_box(example["note"] or drafts.get(own, ""), hint, f"{own}_note", keep_note)
        st.button("Back", disabled=at == 0, on_click=st.session_state.update, args=({chosen: places[at - 1]},))


def _discuss(discussion: Discussion, scale: Scale, criterion: str) -> None:
    tiles = []
    if discussion.agreement.empty:
        st.info("You are not in this round. Each person's scores appear here once they have finished.")
    else:
        offsets = dict(zip(discussion.offsets.annotator, estimates_in(discussion.offsets), strict=True))
        for name, share in zip(discussion.agreement.annotator, estimates_in(discussion.agreement), strict=True):
            detail = f"{share.interval_text('.0%', named=True)}, n = {share.n}"
            if share.questions < share.n:
                detail += f" from {counted(share.questions, 'question')}"
            if (offset := offsets.get(name)) and offset.value is not None:
                detail += f"\nPoints above the key: {offset.as_text('+z.1f', why=False)}"
            tiles.append((f"{name} agrees with the key", f"{share.value:.0%}", detail))
        near = " A score within a tenth of the scale agrees." if scale.kind == "numeric" else ""
        with st.container(horizontal=True, vertical_alignment="center"):
            size = counted(len(discussion.examples), "example")
            st.caption(f"**Biggest differences first.** {size} start a discussion; they cannot rank people.{near}")
            if st.button("Open these in Review", type="tertiary", help="Where the key is wrong, change the ruling"):
                choices.open_in_review(discussion.examples["item"], "A round's examples", criterion=criterion)
    if discussion.examples.key.nunique() == 1:
        st.warning("Every example has the same key, so one verdict for all scores 100%. Rule on other kinds of item.")
    examples = {str(example["place"]): example for example in records(discussion.examples)}
    titles = {
        place: f"{place} · {len(one['differing'])} off" if one["differing"] else place
        for place, one in examples.items()
    }
    example = examples[choices.tab("example", titles)]
    scores, differing = example["scores"], example["differing"]
    said = [_verdict(scale.label(example["key"]), f"Key: {example['key_source']}", example["key_note"])]
    for name, value in scores.items():
        said.append(_verdict(scale.label(value), name, example["notes"][name], differs=name in differing))
    differ = f" · {len(differing)} of {len(scores)} differ from the key" if scores else ""
    heading = text(f"Example {example['place']}{differ}", "jr-name")
    overall = [text("Over all the examples", "jr-answer-title jr-task"), draw.tiles_html(*tiles)] if tiles else []
    right = "".join([heading, *said, *overall])
    panes.show(Panes(example["item"], conversation_html(Subject.from_json(example)), right))


def _verdict(value: str, who: str, note: str, *, differs: bool = False) -> str:
    """Blue and amber would read as pass and fail, so a score that differs from the key is framed instead."""
    said = tag("div", "jr-who", text(f"{who} differs" if differs else who, "jr-name"), text(note, "jr-label jr-text"))
    return tag(
        "header", "jr-head jr-spaced", text(value, f"jr-verdict {'jr-none' if differs else 'jr-middle'}", "span"), said
    )
