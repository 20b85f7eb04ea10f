"""The chosen set, run, criterion and raters. They carry across pages and live in the URL."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import streamlit as st

from juryroom_studio import reads

PAGES = {
    "Questions": ":material/help:",
    "Runs": ":material/play_circle:",
    "Review": ":material/gavel:",
    "Agreement": ":material/grid_view:",
}
_ALL_RUNS = "All"


def page(title: str) -> Any:
    file = Path(__file__).parent / "views" / f"{title.lower()}.py"
    return st.Page(file, title=title, icon=PAGES[title], default=title == "Questions")


def arrive(title: str) -> None:
    """Call once at the top of each script run. A new browser session takes its choices from the URL."""
    if "chosen" not in st.session_state:
        st.session_state.chosen = {name: st.query_params.get_all(name) for name in st.query_params}
    st.session_state.just_arrived = st.session_state.get("page") != title
    st.session_state.page = title
    st.session_state.in_url = {}


def get(name: str) -> list[str]:
    return list(st.session_state.chosen.get(name, []))


def put(name: str, *values: str) -> None:
    if name == "set" and get(name) not in ([], list(values)):
        # All other choices belong to the set that is being left.
        st.session_state.chosen = {}
    st.session_state.chosen[name] = list(values)


def publish(name: str, *values: str) -> None:
    """Choose, and show it in this page's URL."""
    put(name, *values)
    st.session_state.in_url[name] = list(values)


def write_url() -> None:
    """Call once at the end of each script run: every write is a step in the browser's history."""
    wanted = {name: values for name, values in st.session_state.in_url.items() if values}
    if wanted != {name: st.query_params.get_all(name) for name in st.query_params}:
        st.query_params.from_dict(wanted)


def set_name() -> str | None:
    return next(iter(get("set")), None)


def pick_set(names: Sequence[str]) -> None:
    if names and get("set") and get("set")[0] not in names:
        st.warning("The set in this link is not in this workspace. Showing the first set instead.")
    if names:
        one("Set", "set", names)
    else:
        publish("set")


def one(label: str, name: str, options: Sequence[str], describe: Callable[[str], str] = str, **layout: Any) -> str:
    """A select box that starts at the remembered choice."""
    key = f"choose_{name}"
    chosen = st.session_state[key] = next((value for value in get(name) if value in options), options[0])
    st.selectbox(
        label, options, format_func=describe, key=key, on_change=lambda: put(name, st.session_state[key]), **layout
    )
    publish(name, chosen)
    return chosen


def raters(name: str, set_name: str) -> list[str] | None:
    """None for all raters."""
    key, options = f"choose_{name}", list(reads.workspace().raters(set_name).name)
    chosen = st.session_state[key] = [value for value in get(name) if value in options]
    st.multiselect(
        "Raters", options, key=key, placeholder="All raters", on_change=lambda: put(name, *st.session_state[key])
    )
    publish(name, *chosen)
    return chosen or None


def criterion_and_run(set_name: str, criteria: Sequence[str]) -> tuple[str, int | None]:
    criterion = one("Criterion", "criterion", criteria, width=170)
    numbers = [str(run.number) for run in reads.workspace().runs(set_name) if run.done]
    if not numbers:
        return criterion, None
    run = one("Run", "run", [_ALL_RUNS, *numbers], lambda n: n if n == _ALL_RUNS else f"Run {n}", width=120)
    return criterion, None if run == _ALL_RUNS else int(run)
