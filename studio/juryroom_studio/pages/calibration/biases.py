"""Whether length, position, model family or wording sways a judge."""

from dataclasses import dataclass

import pandas as pd
import streamlit as st

from juryroom import JuryroomError
from juryroom.charts.probing import dots_with_figures, findings_grid
from juryroom.defaults import PROBED_QUESTIONS
from juryroom.domain.progress import Progress
from juryroom.domain.records import digest
from juryroom.errors import counted, listed
from juryroom.features import biases
from juryroom.features.biases import BIASED, INCONCLUSIVE, NOT_CHECKED
from juryroom.features.scores import p_text
from juryroom.frames import rows
from juryroom.workspace import Workspace
from juryroom_studio.state import access, choices, reads
from juryroom_studio.widgets import draw, progress
from juryroom_studio.widgets.score_parts import finding

# For each check: the title of its chart, what it does, and which items lie behind it.
_ABOUT = {
    "length": (
        "Longer minus shorter answers",
        "Longer answers may really be better, so they are set against shorter ones that people rated the same.",
        "The items on which it departs from people in this direction",
    ),
    "position": (
        "First answer's share of wins, minus half",
        "Each pair should get the same verdict whichever answer is shown first. A tie is half a win.",
        "The pairs that flipped or, with one order, on which it departs from people in this direction",
    ),
    "own family": (
        "Its own family's answers minus the others'",
        "Answers by agents of the judge's model family are set against others of like merit and length.",
        "The items on which it departs from the other raters in this direction",
    ),
    "wording": (
        "Each wording minus the original",
        "The answer stays the same, and only the question is reworded. These verdicts enter no score.",
        "The items whose verdict changed under another wording",
    ),
}


@dataclass(frozen=True)
class _Row:
    judge: str
    check: str
    finding: str
    sentence: str
    basis: str
    p_holm: float | None
    no_verdict: int
    examples: tuple[str, ...]
    warning: str | None


def show(set_name: str, criterion: str) -> None:
    given = _given_families(set_name)
    judges = choices.if_many("Judges", "tested", set_name, "Some of them")
    found = reads.cached(Workspace.bias_checks, set_name, criterion=criterion, families=given, judges=judges)
    draw.notes(found.notes)
    checks = found.checks[found.checks.reason.fillna("") != biases.ONLY_PAIRS]
    if checks.empty:
        draw.next_step("No judge has rated this criterion, so there is none to check.", "Runs")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        finding(_headline(checks))
        _families(found.families, given)
    above, below = st.container(), st.container(horizontal=True, vertical_alignment="bottom")
    with below:
        row = _choose(checks)
        title, how, behind = _ABOUT[row.check]
        label = f"Open {counted(len(row.examples), 'item')} in Review"
        if row.examples and st.button(label, icon=":material/gavel:", help=behind):
            choices.open_in_review(row.examples, f"Behind the {row.check} check of {row.judge}", criterion=criterion)
        if row.check == "wording" and access.can_edit():
            _probe(set_name, criterion, row.judge, first=row.finding == NOT_CHECKED)
        elif row.basis == biases.PEOPLE and row.finding == NOT_CHECKED:
            choices.link("Calibration", "Label items at the gate", calibration="gate", criterion=criterion)
    with above:
        _grid(checks, row)
    if refusal := st.session_state.pop("probe_refusal", None):
        draw.refusal(refusal)
    draw.words(row.sentence if row.finding == NOT_CHECKED else f"{row.finding.capitalize()}. {row.sentence}")
    lost = [f"Left out: {counted(row.no_verdict, 'item')} on which it gave no verdict."] if row.no_verdict else []
    draw.notes((*([f"Caution: {row.warning}."] if row.warning else []), *lost))
    parts = found.details[(found.details.judge == row.judge) & (found.details.check == row.check)]
    gaps, flips = parts[parts.measure == biases.CHANGE], parts[parts.measure == biases.FLIPS]
    left, right = st.columns(2) if len(flips) else [st.container()] * 2
    with left:
        _chart(gaps, title, "bias", None)
    with right:
        _chart(flips, "Share of verdicts that flip", "flips", (0, 1))
    st.caption(how if row.p_holm is None else f"{how} Allowing for all the checks, {p_text(row.p_holm)}.")


def _headline(checks: pd.DataFrame) -> str:
    if not (ran := int((checks.finding != NOT_CHECKED).sum())):
        return "No check could run yet. Click a cell to see what it needs."
    count, found = f"{ran} of {counted(len(checks), 'check')} could run", ""
    for kind in (BIASED, INCONCLUSIVE):
        if names := listed(f"{row.judge} ({row.check})" for row in rows(checks, _Row) if row.finding == kind):
            found += f"{kind.capitalize()}: {names}. "
    return f"{found}{count}." if found else f"{count}, and found no evidence of bias."


def _choose(checks: pd.DataFrame) -> _Row:
    """The judge and check to show in detail. At first, it is the clearest finding."""
    clearest = checks.assign(other=checks.finding != BIASED).sort_values(["other", "p"]).iloc[0]
    for name in ("judge", "check"):
        if not set(choices.get(name)) & set(checks[name]):
            choices.put(name, clearest[name])
    judge = choices.one("Judge", "judge", list(checks.judge.unique()), width=260)
    check = choices.one("Check", "check", list(checks.check.unique()), str.capitalize, width=150)
    return rows(checks[(checks.judge == judge) & (checks.check == check)], _Row)[0]


def _grid(checks: pd.DataFrame, chosen: _Row) -> None:
    plot = findings_grid(checks, BIASED, (chosen.judge, chosen.check))
    data, alt = checks.drop(columns="examples"), "Each judge's finding on each bias check"
    if clicked := draw.figure(plot, data, "bias-checks", alt=alt, clickable=True):
        choices.put("judge", clicked[0])
        choices.put("check", clicked[1])
        st.rerun()
    st.caption(
        "A figure is the gap with its 95% interval: 0 for a fair judge. The findings allow for the number of checks "
        "(Holm). No evidence is not proof of fairness. Click a cell for its detail."
    )


def _chart(parts: pd.DataFrame, title: str, name: str, ends: tuple[float, float] | None) -> None:
    if parts.value.notna().any():
        draw.figure(dots_with_figures(parts, title, "part", ends), parts, name, alt=f"{title}, with intervals")


def _given_families(set_name: str) -> dict[str, str]:
    workspace = reads.workspace()
    known = {*workspace.raters(set_name).name, *workspace.agents(set_name).name} if choices.get("family") else set()
    in_url = (one.rpartition("=") for one in choices.get("family"))
    given = {name: family for name, _, family in in_url if name in known}
    choices.publish("family", *(f"{name}={family}" for name, family in given.items()))
    return given


def _families(families: pd.DataFrame, given: dict[str, str]) -> None:
    key = f"families_{digest(list(families.name), given)}"

    def keep() -> None:
        edits = st.session_state[key]["edited_rows"].items()
        new = {families.name[int(place)]: (cells.get("family") or "").replace("=", " ") for place, cells in edits}
        choices.put("family", *(f"{name}={family}" for name, family in (given | new).items()))

    with st.popover("Model families", key="families"), st.container(width=460):
        st.caption("Assumed from the names. Edit a cell to correct one; the page's link keeps your changes.")
        st.data_editor(
            families[["name", "role", "family"]].astype("string"),
            key=key,
            on_change=keep,
            hide_index=True,
            disabled=["name", "role"],
            placeholder="not known",
            column_config={"name": "Name", "role": "Role", "family": "Family"},
        )


def _probe(set_name: str, criterion: str, judge: str, *, first: bool) -> None:
    """Offers the calls that are still to make. Leaving the page stops them, and keeps those that were made."""
    count = st.session_state.get("probe_count", PROBED_QUESTIONS)
    try:
        planned = reads.cached(
            Workspace.probe_wording, set_name, criterion=criterion, judges=[judge], count=count, dry_run=True
        )
    except JuryroomError:
        # The check's own sentence says why.
        return
    st.number_input("Questions", biases.FEWEST_QUESTIONS, None, PROBED_QUESTIONS, 10, key="probe_count", width=130)
    label = f"Ask it again: {counted(planned.calls, 'call')}" if planned.calls else "All are asked"
    about = draw.escaped(" ".join(["Real calls, on one answer to each question under every wording.", *planned.notes]))
    if not st.button(label, type="primary" if first else "secondary", disabled=not planned.calls, help=about):
        return
    place = st.container(width=260).empty()

    def report(now: Progress) -> None:
        with place:
            (progress.bar if now.download is None else progress.download_bar)(now)

    try:
        made = reads.workspace().probe_wording(
            set_name, criterion=criterion, judges=[judge], count=count, on_progress=report
        )
        st.session_state.probe_refusal = made.failed and " ".join([str(made), *made.notes])
    except JuryroomError as refusal:
        st.session_state.probe_refusal = str(refusal)
    st.rerun()
