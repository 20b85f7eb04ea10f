"""The settings of a saved agent or judge, as a form."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

import streamlit as st

from juryroom.features import definitions
from juryroom.features.definitions import EXAMPLE_MODEL, KIND_HELP, READING, SETTING_HELP, Role
from juryroom_studio.widgets import draw

_FOLDED = (
    "base_url", "key_variable", "temperature", "max_tokens", "input_price", "output_price", "reasoning_effort",
    "revision",
)  # fmt: skip


class _Common(TypedDict):
    help: str
    key: str
    persist_state: Literal["session"]


def edit_definition(role: Role, stored: Mapping[str, Any], judges: Sequence[str], key: str) -> dict[str, object]:
    """The definition as the form stands. `judges` may sit on a panel; `key` changes with what is being edited."""
    kinds = list(definitions.KINDS[role])
    kind = st.selectbox(
        "Kind",
        kinds,
        kinds.index(stored.get("kind", kinds[0])),
        format_func=lambda kind: KIND_HELP[kind][0],
        key=f"{key}_kind",
        persist_state="session",
    )
    st.caption(draw.escaped(KIND_HELP[kind][1]))
    names = definitions.settings_of(role, kind)
    models = [name for name in definitions.OFFERED[role] if name in definitions.CATALOG]

    def field(name: str) -> object:
        return _field(name, stored.get(name), {"model": models, "judges": judges}.get(name, ()), f"{key}_{name}")

    definition = {"kind": kind} | {name: field(name) for name in names if name not in (*_FOLDED, *READING)}
    if kind == "template":
        with st.expander("How to read its verdict", expanded=any(name in stored for name in READING)):
            st.caption(draw.escaped("Forms such as Verdict: pass, [[8]], [[A>B]] and criteria_met need none of these."))
            definition |= {name: field(name) for name in READING}
    if folded := [name for name in _FOLDED if name in names]:
        title = "Server, sampling and prices" if "base_url" in folded else "More"
        with st.expander(title, expanded=any(name in stored for name in folded)):
            for row in range(0, len(folded), 2):
                for name, column in zip(folded[row : row + 2], st.columns(2), strict=False):
                    with column:
                        definition[name] = field(name)
    return definition


def _field(name: str, value: Any, options: Sequence[str], key: str) -> object:
    label, example, about = SETTING_HELP[name]
    given: _Common = {"help": draw.escaped(about), "key": key, "persist_state": "session"}
    if name == "reference":
        return st.toggle(label, value is not False, **given)
    if name == "judges":
        offered = [*dict.fromkeys([*(value or ()), *options])]
        return st.multiselect(label, offered, value, accept_new_options=True, select_all=False, **given)
    if name == "model":
        offered = [*dict.fromkeys([*filter(None, [value]), *options])]
        typed = f"Pick one, or type a name such as {EXAMPLE_MODEL} and press Enter"
        return st.selectbox(label, offered, 0 if value else None, accept_new_options=True, placeholder=typed, **given)
    if name in ("tools", "called", "not_called"):
        lines = st.text_area(f"{label}, one on each line", "\n".join(value or ()), placeholder=example, **given)
        return (lines or "").splitlines()
    if name == "template":
        return st.text_area(label, value or "", height=220, placeholder=example, **given)
    box = st.text_area if name in ("instructions", "body", "system") else st.text_input
    return box(label, "" if value is None else str(value), placeholder=example, **given)
