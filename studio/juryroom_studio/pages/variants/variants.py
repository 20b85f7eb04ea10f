"""Variants: each question beside its rewordings, with what the checks found, to accept, edit or reject."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import pandas as pd
import streamlit as st

from juryroom import JuryroomError
from juryroom.features.sets import split_turns
from juryroom.features.variants import UNCHECKED
from juryroom.frames import records
from juryroom.workspace import Workspace
from juryroom_studio.pages.variants.variant_dialogs import edit_dialog, generate_dialog, levels_dialog
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import draw, progress

SIDE_BY_SIDE = 3
# In a larger set, the accepted variants are checked only on screen, or once Flagged is opened.
MOST_TO_CHECK_UNASKED = 1000
SHADES = {"accepted": "jr-high", "draft": "jr-middle"}
VIEWS = {
    "To decide": "state == 'draft'",
    "Flagged": "checks == 'flagged' and state != 'rejected'",
    "Accepted": "state == 'accepted'",
    "Without a variant": "state in ('missing', 'rejected', 'failed')",
    "All": "id == id",
}


def attempt(action: Callable[[], object]) -> None:
    """For a button's callback, where a refusal would otherwise end the page."""
    try:
        action()
    except JuryroomError as refusal:
        st.session_state.refused = str(refusal)


def decision(
    label: str, rows: pd.DataFrame, set_name: str, *, accept: bool, primary: bool = False, small: bool = False
) -> None:
    """The rows are in the key, so a press can only reach the wordings that were on screen."""
    key = f"{label}_{hash(tuple(zip(rows.id, rows.level, rows.text, strict=True)))}"
    decide = partial(reads.workspace().accept_variants if accept else reads.workspace().reject_variants, rows, set_name)
    kind: Literal["primary", "secondary"] = "primary" if primary else "secondary"
    st.button(label, key=key, on_click=attempt, args=(decide,), type=kind, size="small" if small else "medium")


def numbered(turns: list[str]) -> str:
    """The drawn turns of a wording, each under its number if there are several."""
    if len(turns) == 1:
        return turns[0]
    return "".join(draw.text(f"Turn {number}", "jr-label") + turn for number, turn in enumerate(turns, start=1))


def wording(set_name: str, rows: pd.DataFrame) -> None:
    [row] = records(rows)
    state = draw.text(row["state"], f"jr-badge {SHADES.get(row['state'], 'jr-none')}", "span")
    author = f" · {row['author']}" if row["author"] and row["text"] else ""
    parts = [draw.tag("div", "jr-label", state, draw.text(f" {row['level']}{author}", "", "span"))]
    if row["text"]:
        parts.append(numbered(list(map(draw.reworded, split_turns(row["question"]), split_turns(row["text"])))))
    look = "jr-label" if row["checks"] == "incomplete" else "jr-finding"
    parts += [draw.text(finding, look) for finding in row["findings"]]
    parts += [draw.text("✓ Passed the checks", "jr-label")] if row["checks"] == "passed" else []
    st.html(draw.tag("div", f"jr-wording jr-{row['state']}", *parts))
    with st.container(horizontal=True, gap="xsmall"):
        if row["state"] in ("draft", "rejected"):
            good = (row["state"], row["checks"]) == ("draft", "passed")
            decision("Accept", rows, set_name, accept=True, primary=good, small=True)
        if st.button("Edit" if row["text"] else "Write", key=f"edit_{row['level']}_{row['id']}", size="small"):
            edit_dialog(set_name, row)
        if row["state"] in ("draft", "accepted"):
            decision("Reject", rows, set_name, accept=False, small=True)


def card(set_name: str, rows: pd.DataFrame) -> None:
    first = rows.iloc[0]
    with st.container(border=True):
        for start in range(0, len(rows), SIDE_BY_SIDE):
            original, *columns = st.columns(1 + min(len(rows), SIDE_BY_SIDE))
            if not start:
                turns = numbered([draw.text(turn) for turn in split_turns(first.question)])
                original.html(draw.text(f"{first.id} · original", "jr-label") + turns)
            for place, column in enumerate(columns[: len(rows) - start], start):
                with column:
                    wording(set_name, rows.iloc[[place]])


def variants_of(set_name: str) -> None:
    workspace = reads.workspace()
    job = workspace.variant_progress(set_name)
    busy = job is not None and job.active
    large = choices.size(set_name) > MOST_TO_CHECK_UNASKED
    checked = not large or choices.picked_view("variants") == "Flagged"
    every = reads.cached(Workspace.variants, set_name, check_accepted=checked)
    if every.empty:
        st.title("Variants")
        st.info("No question of this set has a text to reword: the user's turns are in each answer's transcript.")
        return
    found = {name: every.query(condition) for name, condition in VIEWS.items()}
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Variants")
        if st.button("Levels", icon=":material/tune:", disabled=busy):
            levels_dialog(set_name)
        worded = every[every.state.isin(["draft", "accepted"])]
        unchecked = sum(UNCHECKED in findings for findings in worded.findings)
        if unchecked and not busy:
            check = partial(workspace.check_variants, set_name, wait=False)
            st.button(f"Check the meaning of {unchecked:,}", on_click=attempt, args=(check,))
        lacking = found["Without a variant"]
        if st.button("Generate", icon=":material/auto_awesome:", type="primary", disabled=busy or lacking.empty):
            generate_dialog(set_name, lacking)
    st.caption(
        "The same question in other words. Only accepted variants run, beside the original. "
        "The checks miss some changes of meaning, so read a draft before you accept it."
    )
    if refused := st.session_state.pop("refused", None):
        draw.refusal(refused)
    draw.notes(st.session_state.pop("level_notes", ()))
    if busy:
        read, stop = partial(workspace.variant_progress, set_name), partial(workspace.stop_variants, set_name)
        progress.watch(read, stop, "variants", refresh="Show the drafts so far")
    elif job and job.state != "stopped":
        progress.why_unfinished(job)

    with st.container(horizontal=True, vertical_alignment="center"):
        counts: dict[str, int | None] = {name: len(rows) for name, rows in found.items() if len(rows)}
        if large:
            # Last, so that the page never opens on it.
            counts.pop("Flagged", None)
            counts["Flagged"] = len(found["Flagged"]) if checked else None
        view = choices.view(counts, "variants")
        search = st.text_input("Search", placeholder="Search", label_visibility="collapsed", icon=":material/search:")
        if search:
            ids = reads.cached(Workspace.questions, set_name, search=search).id
            found = {name: rows[rows.id.isin(ids)] for name, rows in found.items()}
        drafts = found["To decide"]
        passed, flagged = (drafts[drafts.checks == result] for result in ("passed", "flagged"))
        if len(passed):
            decision(f"Accept the {len(passed):,} that passed", passed, set_name, accept=True, primary=True)
        # Behind a second click, so that a double click on the first button cannot reach these.
        if len(rest := drafts[drafts.checks != "passed"]):
            with st.popover(f"The {len(rest):,} that have not passed"):
                if len(flagged):
                    decision(f"Reject the {len(flagged):,} flagged", flagged, set_name, accept=False)
                decision(f"Accept all {len(rest):,} anyway", rest, set_name, accept=True)
        if drafts.empty and len(found["Accepted"]):
            st.page_link(choices.page("Runs"), label="Run agents on them")
    keys = list(draw.paged(found[view].drop_duplicates("id"), f"variants_{view}").id)
    shown = every if checked else reads.cached(Workspace.variants, set_name, ids=keys)
    for key in keys:
        card(set_name, shown[shown.id == key])


chosen = choices.set_name()
if chosen is None or not choices.size(chosen):
    st.title("Variants")
    draw.next_step("Variants reword questions. Import or type some first, or open the demo.", "Questions")
else:
    variants_of(chosen)
