"""The progress of any job: its bar, and a watcher with a Stop button."""

from collections.abc import Callable
from typing import Literal

import streamlit as st

from juryroom.domain.progress import Progress
from juryroom.errors import counted, time_left
from juryroom_studio.widgets import draw

Amount = Callable[[Progress], str]

Colour = Literal["green", "red", "gray", "blue", "orange"]

COLOURS: dict[str | None, Colour] = {"done": "green", "failed": "red", "cancelled": "gray", "running": "blue"}


def calls(progress: Progress) -> str:
    return f"{progress.done - progress.failed:,} of {counted(progress.total, 'call')}"


def percent(progress: Progress) -> str:
    return f"{min(progress.done / progress.total, 1):.0%}"


def bar(progress: Progress, heading: str = "", amount: Amount = calls) -> None:
    """`amount` puts the counts into words, once there is a total."""
    parts = [
        heading,
        amount(progress) if progress.total else "",
        "" if progress.delays else time_left(progress.seconds_left),
        f"{progress.failed:,} failed" if progress.failed else "",
        f"{progress.no_verdict:,} with no verdict" if progress.no_verdict else "",
    ]
    share = (progress.done - progress.failed) / max(progress.total, 1)
    st.progress(min(share, 1.0), draw.escaped(" · ".join(filter(None, parts))))


def download_bar(progress: Progress) -> None:
    st.progress(progress.download or 0.0, draw.escaped(progress.message))


@st.fragment(run_every=1)
def watch(
    read: Callable[[], Progress | None], stop: Callable[[], None], key: str, amount: Amount = calls, refresh: str = ""
) -> None:
    """Follow an active job, and draw the page again when it ends. A button labelled `refresh` does that sooner.

    The page then holds a ticking fragment: use `choices.link` on it.
    """
    progress = read()
    if progress is None or not progress.active:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        if progress.download is None:
            bar(progress, progress.message, amount)
        else:
            download_bar(progress)
        if refresh and progress.done and st.button(refresh):
            st.rerun()
        st.button("Stop", key=f"stop_{key}", on_click=stop)


def why_unfinished(progress: Progress) -> None:
    """For a job that is no longer active. Nothing is drawn if it is done."""
    if progress.state in ("failed", "interrupted"):
        draw.refusal(progress.message)
    elif progress.state != "done":
        draw.words(progress.message)
