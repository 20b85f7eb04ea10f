"""The gate: each judge's kappa with people, held against the threshold; and its spot-checks on later runs."""

import pandas as pd
import streamlit as st

from juryroom import frames
from juryroom.charts.calibration import drift_plot, gate_plot
from juryroom.errors import counted, listed
from juryroom.features.calibration import JudgeReport, remarks
from juryroom.features.labels import SPOT_CHECK_SIZE
from juryroom.features.ratings import FEW_RATERS, SHOWN
from juryroom.workspace import Workspace
from juryroom_studio.state import access, choices, reads
from juryroom_studio.widgets import draw, score_parts, trust
from juryroom_studio.widgets.draw import tag, text

_METHOD = (
    "Kappa is agreement with people beyond chance: 0 is guessing, 1 is perfect. The studio picks the items, more of "
    "them where judges differ, and weighs each label so that the figure holds for all the items. A judge is trusted "
    "once its whole interval lies above the threshold at a planned look: after 50, 100, 200, 400 or 800 sampled items. "
    "The looks take slightly wider intervals, since each is another chance to pass by luck. A judge's n leaves out "
    "skips and what it was tuned on, and adds items that were settled outside the draw where that cannot bias it. "
    "Each order of a pair is a verdict, and a missing verdict counts against the judge's status. "
    "Click a dot to read the items on which it differs from people."
)
_SPOT_CHECK_METHOD = (
    f"Once people have labelled a sample, each run that adds answers draws {SPOT_CHECK_SIZE} of them, unless earlier "
    "ones still wait. A judge has drifted if its kappa on them is clearly below that on its first draw. So few labels "
    "show a collapse, not a slight fall."
)


def show(set_name: str, criterion: str) -> None:
    judges = choices.if_many("Judges", "tested", set_name, "The newest version of each judge")
    gate = reads.cached(Workspace.gate, set_name, criterion=criterion, judges=judges, brief=judges is None)
    if gate.empty:
        draw.next_step("No judge has rated this criterion, so there is none to test.", "Runs")
        return
    least = float(gate.threshold[0])
    with st.container(horizontal=True, vertical_alignment="center"):
        st.html(tag("div", "jr-banner", text(_headline(gate))))
        if access.can_edit():
            _threshold(set_name, criterion, least)
        else:
            st.html(text(f"Threshold {least:.2f}", "jr-label"), width="content")
    if len(gate) > FEW_RATERS:
        draw.estimates(gate, {"judge": "Judge", "status": "Status", "why": "Why"}, "Kappa with people (95% interval)")
        st.caption(f"Below: the {SHOWN} of these {len(gate):,} with the highest kappa. Choose others above.")
        gate = gate.sort_values("value", ascending=False, kind="stable", ignore_index=True)[:SHOWN]
    st.html(tag("div", "jr-row", *map(_card, frames.rows(gate, JudgeReport))))
    if gate.value.notna().any():
        data = gate.drop(columns=["at_look", "people", "if_skips_disagree"])
        alt = "Each judge's kappa with people, against the threshold"
        clicked = draw.figure(gate_plot(gate), data, "gate", alt=alt, clickable=True)
        if clicked and (judge := clicked[0]) in set(gate.judge):
            items = reads.workspace().judge_errors(judge, set_name, criterion=criterion)["item"]
            choices.open_in_review(items, f"Where {judge} differs from the people's labels", criterion=criterion)
    st.caption(_METHOD)
    if gate.value.notna().any() and gate.people[0].value is None:
        draw.notes((f"People's agreement with each other is not known: {gate.people[0].reason}.",))


def spot_checks(set_name: str, criterion: str) -> None:
    judges = choices.if_many("Judges", "tested", set_name, "The newest version of each judge")
    checks = reads.cached(Workspace.spot_checks, set_name, criterion=criterion, judges=judges, brief=judges is None)
    if checks.draw.nunique() < 2:
        st.info("There is no spot-check yet. Test the judges at the gate first; later runs then draw their own.")
        st.caption(_SPOT_CHECK_METHOD)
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
    st.caption(_SPOT_CHECK_METHOD)
    columns = {"judge": "Judge", "draw": "Draw", "run": "Run", "created": "Drawn (UTC)", "waiting": "Waiting"}
    shown = checks.assign(
        drift=checks.drift.map({True: "drifted", False: "no evidence"}),
        created=checks.created.astype("string").str[:16].str.replace("T", " "),
    )
    draw.estimates(shown, columns | {"drift": "Drift"}, "Kappa with people (95% interval)")


def _threshold(set_name: str, criterion: str, least: float) -> None:
    with st.popover(f"Threshold {least:.2f}"):
        key = f"threshold_{set_name}_{criterion}_{least}"
        st.number_input(
            "The kappa that a judge must clear",
            min(0.05, least),
            max(0.95, least),
            least,
            0.05,
            key=key,
            on_change=lambda: reads.workspace().set_threshold(st.session_state[key], set_name, criterion=criterion),
            help="Choose it before you see the figures. It is kept for this criterion.",
        )


def _headline(gate: pd.DataFrame) -> str:
    if not (labels := int(gate.labels.max())):
        return "No judge is tested yet. Label a few items blind, and the studio tests them all at once."
    counts = ", ".join(f"{count} {status}" for status, count in gate.status.value_counts().items())
    apart = int(gate.spot_checked.max())
    more = f" Another {apart:,}, from a spot-check, count once you label more." if apart else ""
    return f"After {counted(labels, 'sampled item')}: {counts}.{more}"


def _card(row: JudgeReport) -> str:
    if row.value is None:
        reason = str(row.reason).removeprefix("not estimable: ")
        figure = [text(f"No kappa: {reason}.", "jr-label jr-absent jr-spaced")]
    else:
        size = f"n = {row.n:,} from {row.sample}"
        figure = [text(f"Kappa {row.as_text('z.2f', why=False)}", "jr-name jr-spaced"), text(size, "jr-label")]
    heading = tag("header", "jr-head", text(row.judge, "jr-name")), trust.badge(row)
    findings = (text(line, "jr-finding") for line in remarks(row))
    return tag("section", "jr-card", *heading, *figure, text(row.why, "jr-label jr-text"), *findings)
