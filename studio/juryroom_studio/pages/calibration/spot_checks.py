"""Spot-checks: whether the judges still agree with people on later runs."""

import streamlit as st

from juryroom.charts.calibration import drift_plot
from juryroom.errors import listed
from juryroom.features.labels import SPOT_CHECK_SIZE
from juryroom.workspace import Workspace
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import draw, score_parts

_METHOD = (
    f"Once people have labelled a sample, each run that adds answers draws {SPOT_CHECK_SIZE} of them, unless earlier "
    "ones still wait. A judge has drifted if its kappa on them is clearly below that on its first draw. So few labels "
    "show a collapse, not a slight fall."
)


def show(set_name: str, criterion: str) -> None:
    judges = choices.if_many("Judges", "tested", set_name, "The newest version of each judge")
    checks = reads.cached(Workspace.spot_checks, set_name, criterion=criterion, judges=judges, brief=judges is None)
    if checks.draw.nunique() < 2:
        st.info("There is no spot-check yet. Test the judges at the gate first; later runs then draw their own.")
        st.caption(_METHOD)
        return
    latest = checks.dropna(subset="drift").drop_duplicates("judge", keep="last")
    if latest.drift.any():
        st.warning(draw.escaped(f"Drift: {listed(latest.judge[latest.drift])} fell clearly in the latest spot-check."))
    elif len(latest):
        score_parts.finding("No evidence of drift in the latest finished spot-check.")
    else:
        score_parts.finding("Drift is not checked yet.")
    alt = "Each judge's kappa with people, draw by draw"
    if clicked := draw.figure(drift_plot(checks), checks, "spot-checks", alt=alt, clickable=True):
        drawn = reads.workspace().drawn(set_name, criterion=criterion)
        items = drawn["item"][(drawn.draw == clicked[0]) & drawn.label.notna()]
        choices.open_in_review(items, f"The labelled items of draw {clicked[0]}", criterion=criterion)
    st.caption(_METHOD)
    columns = {"judge": "Judge", "draw": "Draw", "run": "Run", "created": "Drawn (UTC)", "waiting": "Waiting"}
    shown = checks.assign(
        drift=checks.drift.map({True: "drifted", False: "no evidence"}),
        created=checks.created.astype("string").str[:16].str.replace("T", " "),
    )
    draw.estimates(shown, columns | {"drift": "Drift"}, "Kappa with people (95% interval)")
