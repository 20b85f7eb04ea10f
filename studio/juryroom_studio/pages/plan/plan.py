"""Plan: how many questions a comparison needs, and how many labels a kappa."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from juryroom import JuryroomError
from juryroom.charts.planning import effect_curve, power_curve, width_curve
from juryroom.domain.scales import read_number, write_number
from juryroom.errors import counted
from juryroom.features.agreement import WEIGHTS
from juryroom.features.planning import GOALS, USUAL_POWER, Study
from juryroom.features.scores import ONLY_PAIRED, TITLES, Pilot
from juryroom.workspace import Workspace
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import draw

FINDS = GOALS | {"labels": "Labels for kappa"}
OUTCOMES = {"scores": "Scores", "passes": "Pass/fail"}
PAIRINGS = {"paired": "The same for both (paired)", "unpaired": "Different ones (unpaired)"}
NEEDS = {
    ("scores", "paired"): ("sd", "correlation"),
    ("scores", "unpaired"): ("sd",),
    ("passes", "paired"): ("discordant",),
    ("passes", "unpaired"): ("rate",),
}
HELP = {
    "effect": "The smallest difference that would matter, in the score's units. Five points of pass rate is 0.05.",
    "n": "How many questions each agent answers. Variants and repeats add none.",
    "sd": "How much one agent's score varies from question to question.",
    "correlation": "Between the two agents' scores on the same questions.",
    "rate": "One agent's pass rate, from 0 to 1. The effect is added to it.",
    "discordant": "The share of questions, from 0 to 1, that just one of the two agents passes.",
    "power": "The chance of detecting the effect if it is real.",
    "alpha": "The chance of a false alarm, two-sided. For several comparisons, divide 0.05 by their number.",
    "width": "From end to end: 0.2 is about 0.1 to each side.",
    "kappa": "The lower the kappa, the more labels it usually takes.",
}


def number(label: str, name: str, start: float | None = None, step: float = 0.01) -> float | None:
    """A box that starts at the remembered number. The workspace says what is wrong with one that is out of range."""
    key, kept = f"plan_{name}", choices.get(name)
    value = st.session_state[key] = read_number(kept[0]) if kept else start

    def keep() -> None:
        choices.put(name, "" if st.session_state[key] is None else write_number(float(st.session_state[key])))

    st.number_input(label, value=None, step=step, format="%g", help=HELP[name], key=key, on_change=keep, width=165)
    choices.publish(name, *kept)
    return value


def choose_pilot() -> Callable[[], Pilot] | None:
    """What measures the pilot, if the chosen set has two rated agents."""
    set_name = choices.rated_set()
    agents = reads.cached(Workspace.filters, set_name)["agents"] if set_name else []
    if set_name is None or len(agents) < 2:
        st.caption("To measure the spread in place of guessing it, run two agents on a few dozen questions.")
        return None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        a = choices.one("Pilot agent", "a", agents, width=230)
        b = choices.one("Compared with", "b", [agent for agent in agents if agent != a], width=230)
        return partial(reads.workspace().pilot, a, b, set_name, **choices.scope(set_name, without=["agents"]))


def fill_in(measure: Callable[[], Pilot], paired: bool) -> None:
    with st.spinner("Measuring the pilot"):
        pilot = measure()
    design = pilot.design(paired=paired)
    # The other design's figures too, so that none is left over from an earlier pilot.
    with suppress(JuryroomError):
        design |= pilot.design(paired=not paired)
    for name in TITLES:
        choices.put(name, *([write_number(design[name])] if name in design else []))
    choices.put("outcome", "scores" if "sd" in design else "passes")
    st.session_state.pilot = pilot, design
    st.rerun()


def pilot_source(design: dict[str, float | None], paired: bool) -> None:
    """Where the figures in the boxes came from, for as long as they are the pilot's."""
    pilot: Pilot
    pilot, filled = st.session_state.get("pilot", (None, {}))
    lines = []
    for name, value in design.items():
        if name in filled and filled[name] == value:
            figure = pilot.figures[name]
            lines.append(f"{TITLES[name]}: {figure}" + (f"; {figure.warning}." if figure.warning else "."))
    if lines and pilot.pairwise and not paired:
        raise JuryroomError(ONLY_PAIRED)
    if lines:
        source = f"From {pilot.a} and {pilot.b} on {pilot.criterion}, with 95% intervals."
        draw.notes((" ".join([source, *lines]), *pilot.notes))


@st.cache_data(max_entries=32, show_spinner=False)
def curve_of(study: Study) -> pd.DataFrame:
    return study.curve()


def answer(study: Study) -> None:
    st.html(draw.text(str(study), "jr-banner"))
    tiles = []
    for way, figure in study.figures().items():
        detail = "go by this figure" if way == study.test else study.warning or "an approximation"
        detail = str(study.reason) if figure == "undefined" else detail
        tiles.append((f"{GOALS[study.solved]}, by the {way}", figure, detail))
    draw.tiles(*tiles)
    curve, (n, effect), (left, right) = curve_of(study), study.advised, st.columns(2)
    if curve.power.notna().any():
        with left:
            st.subheader(f"Power to detect {effect:.3g}")
            plot, data = power_curve(curve, n, study.target, study.test), curve[["n", "power", "exact_power"]]
            draw.figure(plot, data, "power", alt="Power by the number of questions")
    if curve.effect.notna().any():
        with right if curve.power.notna().any() else left:
            st.subheader(f"Smallest effect at a power of {100 * study.target:g}%")
            plot, data = effect_curve(curve, n, study.test), curve[["n", "effect", "exact_effect"]]
            draw.figure(plot, data, "smallest-effect", alt="The smallest detectable effect by the number of questions")


def questions(goal: str, outcome: str, pairing: str) -> None:
    pilot, paired = choose_pilot(), pairing == "paired"
    labels = {"effect": "Effect", "n": "Questions", "power": "Power", **TITLES, "alpha": "Significance level"}
    starts = {"power": USUAL_POWER, "alpha": 0.05}
    names = [name for name in ("effect", "n", *NEEDS[outcome, pairing], "power", "alpha") if name != goal]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        given = {name: number(labels[name], name, starts.get(name), 10.0 if name == "n" else 0.01) for name in names}
        wanted = pilot and st.button("Fill in from the pilot", icon=":material/input:")
    if pilot and wanted:
        fill_in(pilot, paired)
    pilot_source({name: given[name] for name in NEEDS[outcome, pairing]}, paired)
    if missing := [labels[name] for name in names if given[name] is None]:
        st.info(f"Fill in {counted(len(missing), 'more figure')}: {', '.join(missing)}.", icon=":material/edit:")
        return
    # The boxes hold what the user typed, such as 2.5 questions, and `power` says what is wrong with it.
    options: dict[str, Any] = given | {"paired": paired}
    answer(reads.workspace().power(**options))


def labels() -> None:
    with st.container(horizontal=True):
        width, kappa = number("Width of the interval", "width", 0.2), number("Kappa expected", "kappa", 0.7)
        typed = st.session_state.plan_shares = next(iter(choices.get("shares")), "0.5, 0.5")
        st.text_input(
            "Share of each verdict",
            help="In the scale's order. For 80% passes: `0.2, 0.8`. For five points, five shares.",
            key="plan_shares",
            on_change=lambda: choices.put("shares", st.session_state.plan_shares),
            width=260,
        )
        choices.publish("shares", *choices.get("shares"))
        weights = choices.one("Kappa's weights", "planned_weights", WEIGHTS, width=170)
    shares = [read_number(share.strip()) for share in typed.split(",")]
    if width is None or kappa is None or None in shares:
        st.info("Give a width, a kappa, and shares with commas between them, such as 0.2, 0.8.", icon=":material/edit:")
        return
    found = reads.workspace().labels_needed(width, kappa=kappa, shares=[s or 0 for s in shares], weights=weights)
    st.html(draw.text(str(found), "jr-banner"))
    far_off = "" if weights == "none" else " A judge that is sometimes far off needs more labels."
    draw.tiles(("Labels needed", f"{found.n:,}", f"About half of such studies get a wider interval.{far_off}"))
    curve = found.curve()
    draw.figure(width_curve(curve, found.n), curve, "labels", alt="The width of kappa's interval by the labels made")


with st.container(horizontal=True, vertical_alignment="bottom"):
    st.title("Plan", width=150)
    goal = choices.one("Find", "find", FINDS, width=190)
    if goal != "labels":
        outcome = choices.one("Outcome", "outcome", OUTCOMES, width=150)
        pairing = choices.one("The two agents' questions", "pairing", PAIRINGS, width=250)
if goal == "labels":
    labels()
else:
    questions(goal, outcome, pairing)
