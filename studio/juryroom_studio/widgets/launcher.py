"""Choose a run's agents, judges and limits, see what it would take, and launch it or save it as a study."""

import io
import zipfile
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import streamlit as st

from juryroom import JuryroomError
from juryroom.errors import counted
from juryroom.features.definitions import IMPORTED
from juryroom.features.runs import MOST_JUDGE_REPEATS, usual_judges
from juryroom.models.embedded import catalog
from juryroom.models.specs import MOST_CONCURRENCY, OFFERED, TIMEOUT_SECONDS
from juryroom.workspace import Workspace
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import draw

_MOST_TO_ESTIMATE_UNASKED = 5_000
_KEPT: dict[str, Any] = {"persist_state": "session"}
_CORRECTIONS = "run_corrections"

ADDRESS, KEY_VARIABLE, TIMEOUT = "Address of an OpenAI-compatible server", "Key's variable", "Timeout, in seconds"


def launcher(set_name: str) -> None:
    options = _settings(set_name)
    if _large(set_name, options) and st.session_state.get("run_estimated") != (set_name, options):
        st.caption("On a set this large, counting the calls takes a few seconds. Choose the settings first.")
        asked = {"run_estimated": (set_name, options)}
        st.button("Estimate the run", type="primary", on_click=st.session_state.update, args=(asked,))
        return
    try:
        forecast = reads.workspace().forecast(set_name, **options)
    except JuryroomError as refusal:
        st.warning(draw.escaped(str(refusal)))
        st.button("Launch", disabled=True)
        return
    size = f"{counted(forecast.answers, 'answer')} and {counted(forecast.verdicts, 'verdict')}."
    draw.notes((f"{size} {forecast}", *forecast.notes))
    with st.container(horizontal=True):
        if st.button("Launch", type="primary", icon=":material/play_arrow:"):
            reads.workspace().run(set_name, wait=False, **options)
            st.session_state.pop(_CORRECTIONS, None)
            # An earlier run, if still chosen, would hide this one's results on every page.
            choices.put("run")
        with st.popover("By model"):
            st.dataframe(forecast.rows(), hide_index=True, width="content")
        if st.button("Save as a study"):
            _study_dialog(set_name, options)


def corrections() -> dict[str, Any]:
    """The address, key variable or timeout that the user has changed in the form since the last launch."""
    return dict(st.session_state.get(_CORRECTIONS, {}))


def _correcting(name: str, key: str) -> dict[str, Any]:
    def note() -> None:
        st.session_state[_CORRECTIONS] = corrections() | {name: st.session_state[key]}

    return {"key": key, "on_change": note, **_KEPT}


def _large(set_name: str, options: dict[str, Any]) -> bool:
    asked = choices.size(set_name)
    return bool(min(asked, options["limit"] or asked) * len(options["agents"]) > _MOST_TO_ESTIMATE_UNASKED)


def _models(label: str, offered: Sequence[str], usual: tuple[str, ...]) -> list[str]:
    """The choice is the user's until the usual one changes, as it does with another rubric or imported answers."""
    key = f"run_{label}"
    if st.session_state.get(f"{key}_usual") != usual:
        st.session_state.update({key: list(usual), f"{key}_usual": usual})
    return st.multiselect(
        label, offered, key=key, accept_new_options=True, select_all=False, wrap=True, help=draw.MODEL_HELP, **_KEPT
    )


def _settings(set_name: str) -> dict[str, Any]:
    agents, saved = reads.cached(Workspace.agents, set_name), reads.workspace().models()
    imported = tuple(f"{IMPORTED}/{name}" for name in agents.name[agents.imported & (agents.answers > 0)])
    offered = {role: [*saved.name[saved.role == role], *OFFERED[role]] for role in OFFERED}
    above = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        options: dict[str, Any] = {"rubric": choices.one("Rubric", "rubric", list(reads.workspace().rubrics().name))}
        options["limit"] = st.number_input("Questions", 1, value=None, placeholder="All", key="run_limit", **_KEPT)
        options["max_cost"] = cap_input("run_cap", None)
    with above:
        options["agents"] = _models("Agents", [*imported, *offered["agent"]], imported or catalog.DEFAULT_AGENTS)
        options["judges"] = _models("Judges", offered["judge"], usual_judges(options["rubric"]))
    options["variants"] = st.toggle("Ask the accepted variants too", True, key="run_variants", **_KEPT)
    if reads.cached(Workspace.templates, set_name):
        keep = "Turn this off (--no-fresh) to add a judge or an agent to the last run's questions."
        options["fresh"] = st.toggle(
            "Draw fresh questions from the templates", True, help=keep, key="run_fresh", **_KEPT
        )
    below = st.container()
    with (folded := st.expander("Your own server, repeats and limits")):
        options |= _details()
    # An anchor may hold another set's private question, so the choice is there for every set.
    with below if len(reads.cached(Workspace.questions, set_name, split="private")) else folded:
        options["send_private"] = send_private_input(f"run_private_{set_name}")
    return options


def send_private_input(key: str, value: bool = False) -> bool:
    about = "Lets them go to providers outside this machine, which cannot be undone. Otherwise they are left out."
    return st.checkbox("Send private questions", value, help=about, key=key)


def cap_input(key: str, value: float | None) -> float | None:
    return st.number_input(
        "Spending cap, US$", 0.0, value=value, step=1.0, format="%g", placeholder="None", key=key, **_KEPT
    )


def _details() -> dict[str, Any]:
    options: dict[str, Any] = {}
    options["base_url"] = st.text_input(
        ADDRESS,
        placeholder="http://localhost:11434/v1",
        help="Ollama, vLLM or llama.cpp. Name its models above as `openai/NAME`.",
        **_correcting("base_url", "run_url"),
    ).strip()
    options["key_variable"] = st.text_input(
        KEY_VARIABLE,
        placeholder="None",
        help="The name of the environment variable with that server's key, not the key. The server gets no other.",
        **_correcting("key_variable", "run_key_variable"),
    ).strip()
    unset = {"value": None, "placeholder": "The model's default"}
    numbers: dict[str, tuple[str, dict[str, Any]]] = {
        "repeats": ("Agents' repeats", {"min_value": 1}),
        "judge_repeats": ("Judges' repeats", {"min_value": 1, "max_value": MOST_JUDGE_REPEATS}),
        "temperature": ("Agents' temperature", {"min_value": 0.0, "step": 0.1, **unset}),
        "judge_temperature": ("Judges' temperature", {"min_value": 0.0, "step": 0.1, **unset, "placeholder": "0"}),
        "max_tokens": ("Agents' max tokens", {"min_value": 1, **unset}),
        "judge_max_tokens": ("Judges' max tokens", {"min_value": 1, **unset}),
        "concurrency": ("Calls at once, per provider", {"min_value": 1, "max_value": MOST_CONCURRENCY, "value": 8}),
        "timeout": (TIMEOUT, {"min_value": 1, "value": TIMEOUT_SECONDS}),
    }
    columns = st.columns(2)
    for place, (name, (label, bounds)) in enumerate(numbers.items()):
        kept = _correcting(name, "run_timeout") if name == "timeout" else {"key": f"run_{name}", **_KEPT}
        options[name] = columns[place % 2].number_input(label, **bounds, **kept)
    options["after"] = st.text_input(
        "Only questions dated after", placeholder="2024-03", key="run_after", **_KEPT
    ).strip()
    options["scheduler"] = st.text_input(
        "Dask scheduler", placeholder="tcp://localhost:8786", key="run_scheduler", **_KEPT
    ).strip()
    return options


@st.dialog("Save as a study")
def _study_dialog(set_name: str, options: dict[str, Any]) -> None:
    st.markdown("These settings and the questions, as files for your own CI: `juryroom study run study.toml`.")
    least = st.number_input(
        "Fail unless each agent scores at least", value=None, format="%g", placeholder="No threshold"
    )
    sure = st.toggle("The whole 95% interval must reach it", disabled=least is None)
    private, packed = choices.private_too(set_name), io.BytesIO()
    threshold = {"min_score": least, "compare": "low" if sure else "value"}
    try:
        with TemporaryDirectory() as folder, zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            out = Path(folder) / "study.toml"
            for file in reads.workspace().save_study(
                out, set_name, threshold=threshold, private=private, folder=Path.cwd(), **options
            ):
                archive.write(file, file.name)
    except JuryroomError as refusal:
        draw.refusal(refusal)
    else:
        st.caption(f"Paths to your code start at {draw.escaped(str(Path.cwd()))}, so unpack the files there.")
        st.download_button("Download", packed.getvalue(), f"{set_name}-study.zip", type="primary", on_click="ignore")
