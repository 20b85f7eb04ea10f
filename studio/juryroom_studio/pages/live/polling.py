"""The round as every browser follows it. However many ask, the workspace is read about once a second."""

import streamlit as st

from juryroom import Workspace
from juryroom.features.team import LiveAgreement, LiveRound
from juryroom_studio.state import reads

TICK = 1.0


def now(*, fresh: bool) -> LiveRound | None:
    if fresh:
        _revision.clear()
    workspace = reads.workspace()
    return _round(workspace, reads.view(), _revision(workspace, reads.view()))


def stage(round_: LiveRound | None) -> object:
    """What changes the page as a whole. Who has answered does not."""
    return round_ and (round_.id, round_.item, round_.revealed, round_.case and (round_.case.ruling, round_.case.stale))


def agreement(round_: LiveRound) -> LiveAgreement:
    """Only a reveal adds blind labels to a round, so a verdict on the next item need not work it out again."""
    return _agreement(reads.workspace(), reads.view(), round_.id, round_.shown)


@st.cache_resource(ttl=TICK, show_spinner=False)
def _revision(_workspace: Workspace, view: object) -> object:
    return _workspace.revision()


@st.cache_resource(max_entries=8, show_spinner=False)
def _round(_workspace: Workspace, view: object, revision: object) -> LiveRound | None:
    return _workspace.live_round()


@st.cache_resource(max_entries=8, ttl=60, show_spinner=False)
def _agreement(_workspace: Workspace, view: object, round_id: str, shown: tuple[str, ...]) -> LiveAgreement:
    return _workspace.live_agreement()
