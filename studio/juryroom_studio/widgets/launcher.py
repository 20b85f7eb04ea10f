"""Choose a run's agents, judges and limits, see what it would take, and launch it or save it as a study."""

import io
import zipfile
from collections.abc import Sequence
from functools import partial
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, TypedDict, TypeVar

import streamlit as st

from juryroom import JuryroomError
from juryroom.errors import counted
from juryroom.features.definitions import DEFAULT_AGENTS, IMPORTED, MOST_CONCURRENCY, OFFERED, TIMEOUT_SECONDS
from juryroom.features.runs import MOST_JUDGE_REPEATS, RunArguments, usual_judges
from juryroom.workspace import Workspace
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import draw, refusals

Number = TypeVar("Number", int, float)


class _Kept(TypedDict):
    persist_state: Literal["session"]


_KEPT = _Kept(persist_state="session")
_MOST_TO_ESTIMATE_UNASKED = 5_000
_UNSET = "The model's default"
_CORRECTIONS = "run_corrections"
_OF_LAST_RUN = {name: f"run_{name}" for name in ("temperature", "max_tokens", "judge_temperature", "judge_max_tokens")}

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


def corrected(key: str) -> str:
    """What the user has typed into the form's address, key variable or timeout since the last launch, if anything."""
    return str(st.session_state.get(_CORRECTIONS, {}).get(key) or "")


def _note_correction(key: str) -> None:
    st.session_state.setdefault(_CORRECTIONS, {})[key] = st.session_state[key]


def _large(set_name: str, options: RunArguments) -> bool:
    asked = choices.size(set_name)
    return min(asked, options["limit"] or asked) * len(options["agents"] or ()) > _MOST_TO_ESTIMATE_UNASKED


def _models(label: str, set_name: str, offered: Sequence[str], usual: Sequence[str]) -> list[str]:
    """It follows the usual choice until the user makes their own, which then lasts for as long as the set does."""
    key, usual = f"run_{label}", list(usual)
    last_set, last_usual = st.session_state.get(f"{key}_usual", (None, None))
    if last_usual != usual and (last_set != set_name or st.session_state.get(key) == last_usual):
        st.session_state[key] = usual
    st.session_state[f"{key}_usual"] = set_name, list(usual)
    return st.multiselect(
        label, offered, key=key, accept_new_options=True, select_all=False, wrap=True, help=draw.MODEL_HELP, **_KEPT
    )


def _names(models: Sequence[object] | None) -> Sequence[str]:
    return [str(name) for name in models or ()]


def _last_run(set_name: str) -> RunArguments:
    """On coming to a set, the form takes its last run's rubric, and the settings that make a model the same version."""
    last = reads.workspace().last_run_options(set_name)
    if last and st.session_state.get("run_last_of") != set_name:
        st.session_state.update({key: last.get(option) for option, key in _OF_LAST_RUN.items()})
        st.session_state.update(run_url=last["base_url"] or "", run_key_variable=last["key_variable"] or "")
        # A link may name the rubric. One that is only remembered, as from another set, may not suit the last judges.
        if not (st.session_state.just_arrived and "rubric" in st.query_params):
            choices.put("rubric", last["rubric"])
    st.session_state.run_last_of = set_name
    return last


def _settings(set_name: str) -> RunArguments:
    last, versions = _last_run(set_name), reads.workspace().version_names(set_name)
    agents, saved = reads.cached(Workspace.agents, set_name), reads.workspace().models()
    imported = tuple(f"{IMPORTED}/{name}" for name in agents.name[agents.imported & (agents.answers > 0)])
    offered = {role: [*saved.name[saved.role == role], *OFFERED[role], *versions[role]] for role in OFFERED}
    above = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        options = RunArguments(rubric=choices.one("Rubric", "rubric", list(reads.workspace().rubrics().name)))
        options["limit"] = st.number_input("Questions", 1, value=None, placeholder="All", key="run_limit", **_KEPT)
        options["max_cost"] = cap_input("run_cap", None)
    with above:
        usual = _names(last.get("agents")) or imported or DEFAULT_AGENTS
        options["agents"] = _models("Agents", set_name, [*imported, *offered["agent"]], usual)
        usual = _names(last.get("judges")) or usual_judges(options["rubric"])
        options["judges"] = _models("Judges", set_name, offered["judge"], usual)
    options["variants"] = st.toggle("Ask the accepted variants too", True, key="run_variants", **_KEPT)
    if reads.cached(Workspace.templates, set_name):
        keep = "Turn this off (--no-fresh) to add a judge or an agent to the last run's questions."
        options["fresh"] = st.toggle(
            "Draw fresh questions from the templates", True, help=keep, key="run_fresh", **_KEPT
        )
    below = st.container()
    with (folded := st.expander("Your own server, repeats and limits")):
        _details(options)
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


def _details(options: RunArguments) -> None:
    def text(label: str, key: str, placeholder: str, about: str | None = None) -> str:
        note = partial(_note_correction, key)
        return st.text_input(label, key=key, placeholder=placeholder, help=about, on_change=note, **_KEPT).strip()

    def whole(label: str, key: str, value: int = 1, most: int | None = None) -> int:
        note = partial(_note_correction, key)
        return next(columns).number_input(label, 1, most, value, key=key, on_change=note, **_KEPT)

    def optional(label: str, key: str, least: Number, step: Number, unset: str = _UNSET) -> Number | None:
        return next(columns).number_input(label, least, None, None, step, key=key, placeholder=unset, **_KEPT)

    about = "Ollama, vLLM or llama.cpp. Name its models above as `openai/NAME`."
    options["base_url"] = text(ADDRESS, "run_url", "http://localhost:11434/v1", about)
    about = "The name of the environment variable with that server's key, not the key. The server gets no other."
    options["key_variable"] = text(KEY_VARIABLE, "run_key_variable", "None", about)
    columns = cycle(st.columns(2))
    options["repeats"] = whole("Agents' repeats", "run_repeats")
    options["judge_repeats"] = whole("Judges' repeats", "run_judge_repeats", most=MOST_JUDGE_REPEATS)
    options["temperature"] = optional("Agents' temperature", "run_temperature", 0.0, 0.1)
    options["judge_temperature"] = optional("Judges' temperature", "run_judge_temperature", 0.0, 0.1, "0")
    options["max_tokens"] = optional("Agents' max tokens", "run_max_tokens", 1, 1)
    options["judge_max_tokens"] = optional("Judges' max tokens", "run_judge_max_tokens", 1, 1)
    options["concurrency"] = whole("Calls at once, per provider", "run_concurrency", 8, MOST_CONCURRENCY)
    options["timeout"] = whole(TIMEOUT, "run_timeout", TIMEOUT_SECONDS)
    options["after"] = text("Only questions dated after", "run_after", "2024-03")
    options["scheduler"] = text("Dask scheduler", "run_scheduler", "tcp://localhost:8786")


@st.dialog("Save as a study")
def _study_dialog(set_name: str, options: RunArguments) -> None:
    st.markdown("These settings and the questions, as files for your own CI: `juryroom study run study.toml`.")
    least = st.number_input(
        "Fail unless each agent scores at least", value=None, format="%g", placeholder="No threshold"
    )
    sure = st.toggle("The whole 95% interval must reach it", disabled=least is None)
    earlier = reads.workspace().version_names(set_name)["agent"]
    offered = list(dict.fromkeys([*_names(options["agents"]), *earlier]))
    baseline = st.selectbox("Fail if an agent may be worse than", offered, None, placeholder="No baseline")
    margin = st.number_input("By more than", 0.0, value=0.02, step=0.01, format="%g", disabled=baseline is None)
    private, packed = choices.private_too(set_name), io.BytesIO()
    threshold = {"min_score": least, "compare": "low" if sure else "value"}
    threshold |= {"baseline": baseline, "margin": margin} if baseline else {}
    with refusals.shown():
        with TemporaryDirectory() as folder, zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            out, save = Path(folder) / "study.toml", reads.workspace().save_study
            for file in save(out, set_name, threshold=threshold, private=private, folder=Path.cwd(), **options):
                archive.write(file, file.name)
        st.caption(f"Paths to your code start at {draw.escaped(str(Path.cwd()))}, so unpack the files there.")
        st.download_button("Download", packed.getvalue(), f"{set_name}-study.zip", type="primary", on_click="ignore")
