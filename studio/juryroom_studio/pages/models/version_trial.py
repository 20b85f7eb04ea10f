"""Try a judge as its form stands on the answers that people have settled, against a version that rated them."""

from collections.abc import Mapping
from functools import partial

import streamlit as st

from juryroom import JuryroomError
from juryroom.domain.progress import Progress
from juryroom.domain.scales import fold
from juryroom.errors import dollars
from juryroom.features.improving import VersionTrial
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import draw, judge_changes, refusals

_LAST = "Its last version"


def show(name: str, definition: Mapping[str, object], set_name: str) -> None:
    workspace = reads.workspace()
    raters = workspace.raters(set_name)
    if not (judges := list(raters.name[raters.kind.isin(["judge", "rule"])])):
        draw.next_step("A new version is compared with one that has rated this set. Launch a run first.", "Runs")
        return
    has_run = any(fold(one).partition(" (v")[0] == fold(name) for one in judges)
    with st.container(horizontal=True):
        against = st.selectbox("Compare with", [_LAST, *judges] if has_run else judges)
        criterion = choices.pick_criterion(set_name)
    trial = partial(
        workspace.try_judge_version,
        name.strip() or "this judge",
        set_name,
        definition=definition,
        against=None if against == _LAST else against,
        criterion=criterion,
    )
    try:
        planned = trial(dry_run=True)
    except JuryroomError as refusal:
        st.info(draw.escaped(str(refusal)), icon=":material/arrow_forward:")
        return
    settings = name, definition, set_name, against, criterion
    if st.button("Try on the labelled answers", icon=":material/bolt:"):
        st.session_state.pop("version_trial", None)
        bar = st.empty()

        def on_progress(now: Progress) -> None:
            bar.progress(now.done / max(now.total, 1), f"{now.done:,} of {now.total:,} calls")

        with refusals.shown():
            st.session_state.version_trial = settings, trial(on_progress=on_progress)
        bar.empty()
    tried, result = st.session_state.get("version_trial", (None, None))
    if tried == settings:
        _result(result)
    else:
        st.caption(draw.escaped(f"{planned} No score changes, and a later run reuses the calls."))


def _result(tried: VersionTrial) -> None:
    draw.words(f"{tried} That cost {dollars(tried.cost)}." if tried.cost else str(tried))
    if tried.before and tried.after and tried.gain:
        judge_changes.kappas(tried.before, tried.after, tried.gain, "random label")
    lists = {"broken": tried.broken, "fixed": tried.fixed}
    shown = choices.tab("moved", {change: f"{change.title()} · {len(items):,}" for change, items in lists.items()})
    title = f"{shown.title()} by the new version of {tried.judge}"
    judge_changes.items(shown, lists[shown], title, tried.criterion, "answer")
    draw.notes(tried.notes)
