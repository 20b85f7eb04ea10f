"""What tuning for the benchmark costs in the real world."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from juryroom.charts.validity import agents_scatter
from juryroom.domain.estimate import Estimate
from juryroom.features.validity import Correlation, Goodhart
from juryroom.workspace import Workspace
from juryroom_studio.pages.validity import saving
from juryroom_studio.state import access, choices, reads
from juryroom_studio.widgets import draw, findings, score_parts


def show(set_name: str, scope: choices.Scope) -> None:
    found = reads.cached(Workspace.goodhart, set_name, **scope)
    findings.show(found.findings)
    if access.can_edit():
        if not (indicators := reads.cached(Workspace.indicators, set_name, **scope).indicators):
            choices.link("Validity", "First import real-world results", validity="indicators")
        elif st.button("Choose the indicator and the systems", icon=":material/edit:"):
            _form(set_name, found, indicators)
    if found.indicator is None:
        return
    if found.benchmark:
        draw.tiles(
            _tile(f"Goodhart gap: how much better {found.real_world} does on {found.indicator}", found.gap),
            _tile(f"How much better {found.benchmark} does on the set", found.lead),
        )
    if found.steps:
        plot, alt = agents_scatter(found.versions, found.indicator), "Each version's score against the indicator"
        score_parts.agents_chart(plot, found.versions, "versions", alt, set_name, scope)
        columns = ["From", "To", "Gain on the set", "Gain in the real world", "Verdict"]
        steps = [(step.before, step.after, str(step.score), str(step.indicator), step.verdict) for step in found.steps]
        st.dataframe(pd.DataFrame(steps, columns=columns), hide_index=True)
        st.caption("Arrows lead from version to version. Gains are paired, with 95% intervals; above 0 is better.")
    draw.notes(found.notes)


def _tile(title: str, figure: Estimate) -> tuple[str, str, str]:
    interval = figure.reason if figure.low is None else figure.interval_text("+z.3g", named=True)
    return title, "undefined" if figure.value is None else f"{figure.value:+z.3g}", f"{interval} · n = {figure.n:,}"


@st.dialog("Goodhart gap")
def _form(set_name: str, found: Goodhart, indicators: Sequence[Correlation]) -> None:
    measured = {each.name: list(each.measured) for each in indicators}
    name = _pick("The indicator that stands for the real world", list(measured), found.indicator or indicators[0].name)
    agents = measured.get(name or "", [])
    real_world = _pick("The system tuned for the real world", agents, found.real_world)
    benchmark = _pick("The system tuned for the benchmark", agents, found.benchmark)
    st.caption("If you picked these two from several candidates, measure them on other tasks than you picked them on.")
    listed = [agent for agent in found.listed if agent in agents]
    versions = st.multiselect("Versions, oldest first", agents, listed, placeholder="By name: bot, bot (v2), …")
    if st.button("Save", type="primary"):
        store = reads.workspace().state_goodhart
        saving.attempt(lambda: store(name, set_name, real_world=real_world, benchmark=benchmark, versions=versions))


def _pick(label: str, options: list[str], before: str | None) -> str | None:
    return st.selectbox(label, options, options.index(before) if before in options else None)
