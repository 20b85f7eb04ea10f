"""Review: settle disputed items, label drawn ones blind, find out why answers fail, and count the rulings' causes."""

from importlib.resources import files

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from juryroom.charts.causes import cause_bars
from juryroom.errors import counted
from juryroom.features.review import NO_CAUSE, conversation_html
from juryroom.workspace import Workspace
from juryroom_studio.pages.review import audit, failures, modes, triage
from juryroom_studio.state import access, choices, reads
from juryroom_studio.widgets import draw, panes

MODES = {"triage": "Triage", "audit": "Audit", "failures": "Failures", "causes": "Causes"}


def whole_queue() -> None:
    choices.put("list")
    choices.put("mode", "triage")


def line_of_controls() -> DeltaGenerator:
    st.html(f"<style>{(files('juryroom_studio.pages.review') / 'review.css').read_text(encoding='utf-8')}</style>")
    line = st.container(horizontal=True, vertical_alignment="center", key="controls")
    line.title("Review", anchor=False)
    return line


def shortlisted(shortlist: choices.Shortlist) -> None:
    with (line := line_of_controls()):
        size = f"{counted(len(shortlist.items), 'item')} on {shortlist.criterion}"
        st.html(draw.tag("div", "jr-banner", draw.text(shortlist.title, "jr-text"), draw.text(size, "jr-label")))
        if st.button(f"Back to {shortlist.origin}", icon=":material/arrow_back:"):
            shortlist.go_back()
        st.button("Show the whole queue", on_click=whole_queue)
    triage.show_shortlist(shortlist, line)


def show_causes(set_name: str, criterion: str) -> None:
    causes = reads.workspace().causes(set_name, criterion=criterion)
    if not (total := int(causes.n[0])):
        st.info("No item has a ruling yet. In Triage, press C before a verdict to say why the raters differed.")
        return
    st.caption(
        f"The causes given with {counted(total, 'ruling')}. People choose what to rule on, so these are counts of "
        "their work and not rates for the set. Click a bar to open its items."
    )
    if clicked := draw.figure(cause_bars(causes), causes, "causes", alt="Rulings by cause", clickable=True):
        rulings, cause = reads.workspace().rulings(set_name, criterion=criterion, imported=False), clicked[0]
        items = rulings["item"][rulings.cause == ("" if cause == NO_CAUSE else cause)]
        choices.open_in_review(items, f"Rulings: {cause}", criterion=criterion)


def unrated_answers(set_name: str | None) -> int:
    """How many there are to read in a set with no verdicts. Guests are shown none."""
    return int(reads.cached(Workspace.agents, set_name).answers.sum()) if set_name and access.can_edit() else 0


def read_unrated(set_name: str, count: int) -> None:
    with line_of_controls():
        number = st.pagination(count, key=f"unrated_{set_name}_{count}")
        st.caption(f"Answer {number:,} of {count:,}")
    said = draw.text("No answer has a verdict yet. Have judges rate them on the Runs page, or import ratings.")
    answer = conversation_html(reads.workspace().transcript(number, set_name))
    panes.show(panes.Panes(f"{set_name} {number}", answer, said))


def pick_criterion(set_name: str) -> str:
    """Unlike the other pages, Review offers the failure modes that a judge has looked for."""
    # This moves a choice on to a criterion's new version.
    choices.criterion_of(set_name)
    newest = reads.workspace().newest_criteria(set_name)
    titles = {name: name for name in [*newest.values(), *newest]} | reads.cached(Workspace.failure_criteria, set_name)
    return choices.one("Criterion", "criterion", titles, width=120)


def in_mode(set_name: str) -> None:
    with (line := line_of_controls()):
        barred = {"audit": not access.can_label(), "failures": not access.can_edit()}
        mode = choices.tab("mode", {mode: title for mode, title in MODES.items() if not barred.get(mode)})
        views = {failures.ANSWERS: "Answers", failures.MODES: "Modes"}
        of_modes = mode == "failures" and choices.tab("failures", views) == failures.MODES
        criterion = choices.pick_criterion(set_name, width=120) if of_modes else pick_criterion(set_name)
    if of_modes:
        st.session_state.pop("review_choices", None)
        modes.show(set_name, criterion, line)
    elif mode == "failures":
        failures.show(set_name, criterion, line)
    elif mode == "triage":
        triage.show_queue(set_name, criterion, line)
    elif mode == "audit":
        audit.show(set_name, criterion, line)
    else:
        # Coming back from here starts afresh, with the rulings made meanwhile.
        st.session_state.pop("review_choices", None)
        show_causes(set_name, criterion)


if st.session_state.just_arrived:
    # Only the address opens an item. One remembered from Audit would be spoilt in Triage.
    st.session_state.linked = st.query_params.get("item")
    if "item" in st.query_params and st.query_params.get("mode") == "failures":
        choices.put("failures", failures.ANSWERS)
    if "set" in st.query_params and "mode" not in st.query_params:
        choices.put("mode", "triage")
if (chosen := choices.rated_set()) is None and (unrated := unrated_answers(choices.set_name())):
    read_unrated(str(choices.set_name()), unrated)
elif chosen is None:
    st.title("Review")
    draw.needs_ratings("There are no verdicts to review yet.")
elif sent := choices.shortlist():
    shortlisted(sent)
else:
    in_mode(chosen)
