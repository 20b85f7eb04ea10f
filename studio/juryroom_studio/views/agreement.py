"""Agreement: alpha for all raters, kappa for each pair, and the agents' scores."""

from typing import Any

import pandas as pd
import streamlit as st

from juryroom.analysis.agreement import Agreement
from juryroom.analysis.estimates import estimates_in
from juryroom.charts.kappa import kappa_heat_map
from juryroom.charts.scores import FEWEST_SPOKES, MOST_AGENTS, interval_plot, radar
from juryroom.errors import counted, listed
from juryroom.stats.alpha import LEVELS
from juryroom.stats.kappa import WEIGHTS
from juryroom_studio import choices, draw, reads

SPOKES = {"criterion": "Criteria", "tag": "Tags", "formality": "Formality", "rater": "Raters"}
BY_SCALE = "by scale"


def tile(title: str, figure: str, detail: str) -> str:
    parts = draw.text(title, "jr-label"), draw.text(figure, "jr-figure"), draw.text(detail, "jr-label")
    return draw.tag("section", "jr-card", *parts)


def headline(found: Agreement, queue: pd.DataFrame) -> None:
    alpha = found.alpha
    interval = alpha.reason if alpha.low is None else f"95% interval {alpha.low:z.2f} to {alpha.high:z.2f}"
    size = f"n = {counted(alpha.n, 'item')} from {counted(alpha.questions, 'question')}"
    settled = int(queue.ruling.notna().sum())
    tiles = [
        tile(
            f"Krippendorff's alpha, {found.level}, over {counted(len(found.raters), 'rater')}",
            "undefined" if alpha.value is None else f"{alpha.value:z.2f}",
            " · ".join(filter(None, [interval, size, alpha.warning])),
        ),
        tile(
            "Disagreements settled",
            f"{settled:,} of {len(queue):,}",
            "Rulings change the agents' final scores, never the agreement.",
        ),
    ]
    st.html(draw.tag("div", "jr-row", *tiles))
    draw.notes(found.notes)


def estimate_table(frame: pd.DataFrame, columns: dict[str, str], figure: str) -> None:
    estimates = estimates_in(frame)
    table = frame[list(columns)].rename(columns=columns).assign(**{figure: [str(e) for e in estimates]})
    if any(e.warning for e in estimates):
        table["Caution"] = [e.warning or "" for e in estimates]
    st.dataframe(table, hide_index=True, placeholder="")


def kappas(found: Agreement) -> None:
    st.subheader("Cohen's kappa for each pair of raters")
    if found.pairs.empty:
        st.info("Agreement needs two raters. Launch a run with another judge, or import ratings.")
        return
    weighting = "Unweighted" if found.weights == "none" else f"{found.weights.capitalize()} weights"
    st.caption(
        f"0 is chance, 1 is full agreement. {weighting}, with 95% intervals that resample whole questions. "
        "Click a cell to review that pair's disagreements."
    )
    figure = kappa_heat_map(found.pairs, list(found.raters.rater))
    clicked = draw.chart(figure, "kappas", on_select="rerun", selection_mode="points").selection.points
    if clicked:
        pair = clicked[0]["customdata"]
        choices.put("between", *(pair.values() if isinstance(pair, dict) else pair))
        st.switch_page(choices.page("Review"))
    reasons = found.pairs.reason[found.pairs.low.isna()].dropna().unique()
    draw.notes(
        (
            *(f"Undefined where {reason}." for reason in reasons),
            *(f"* {w[0].upper()}{w[1:]}." for w in found.pairs.warning.dropna().unique()),
        )
    )
    with st.expander("The pairs as a table"):
        columns = {"a": "Rater", "b": "With", "agree": "Same verdict", "band": "Band"}
        estimate_table(found.pairs, columns, "Kappa (95% interval)")


def rater_table(found: Agreement) -> None:
    if found.raters.value.isna().all():
        return
    st.subheader("The raters beside your rulings")
    st.caption("Rulings fall on disputed items, so these shares are not the raters' accuracy on the whole set.")
    columns = {"rater": "Rater", "kind": "Kind", "rated": "Verdicts", "no_verdict": "No verdict"}
    estimate_table(found.raters, columns, "Share of rulings matched (95% interval)")


def agents(set_name: str, scope: dict[str, Any]) -> None:
    st.subheader("Agents' scores")
    splits = {
        by: reads.cached("scores", set_name, **scope | ({"criterion": None} if by == "criterion" else {}), by=by)
        for by in SPOKES
    }
    spokes = {by: frame.group.nunique() for by, frame in splits.items() if len(frame)}
    if not spokes:
        st.info("No agent has a score from these raters yet.")
        return
    with st.container(horizontal=True):
        by = choices.one(
            "Split by", "by", sorted(spokes, key=lambda by: spokes[by] < FEWEST_SPOKES), SPOKES.__getitem__, width=170
        )
        scores = splits[by]
        ranked = list(scores.groupby("agent").value.mean().sort_values(ascending=False, kind="stable").index)
        shown = st.multiselect("Agents in the charts, best first", ranked, ranked[:5], max_selections=MOST_AGENTS)
    source = (
        "Each rater's own verdicts"
        if by == "rater"
        else "An item's score is your ruling, else the people's verdict, else the judges' majority or mean"
    )
    st.caption(
        f"{source}. Ties and missing verdicts are unscored. "
        "Uncorrected: a score is only as good as the raters behind it."
    )
    charted = scores[scores.agent.isin(shown)].sort_values(
        "agent", key=lambda names: names.map(ranked.index), kind="stable"
    )
    if charted.value.notna().any():
        shape, detail = st.columns(2) if charted.group.nunique() >= FEWEST_SPOKES else (None, st.container())
        if shape:
            with shape:
                draw.chart(radar(charted), "radar")
        with detail:
            draw.chart(interval_plot(charted), "intervals")
            if not shape:
                st.caption("A radar chart needs three spokes: three criteria, tags, formality levels or raters.")
    cautions = charted.dropna(subset="warning").groupby("warning", sort=False).agent.unique()
    draw.notes(tuple(f"{listed(names)}: {warning}." for warning, names in cautions.items()))
    totals = scores.groupby("agent", sort=False).failed_calls.first()
    draw.notes(
        tuple(
            f"{agent} has no answer to {counted(n, 'wording')} of this set: the calls failed."
            for agent, n in totals.items()
            if n
        )
    )
    with st.expander("The scores as a table", expanded=not charted.value.notna().any()):
        columns = {
            "agent": "Agent",
            "group": SPOKES[by],
            "ruled": "Ruled",
            "unscored": "Unscored",
            "questions": "Questions",
        }
        estimate_table(scores, columns, "Score (95% interval)")


if (chosen := choices.rated_set()) is None:
    st.title("Agreement")
    draw.next_step(
        "Agreement needs verdicts from two raters. Launch a run, import ratings, or open the demo.", "Runs", "Questions"
    )
else:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title("Agreement", width=150)
        criterion, run = choices.criterion_and_run(chosen)
        in_view = {"criterion": criterion, "run": run, "raters": choices.raters("raters", chosen)}
        with st.popover("Method"):
            method = {
                "level": choices.one("Alpha's level of measurement", "level", [BY_SCALE, *LEVELS]),
                "weights": choices.one("Kappa's weights", "weights", [BY_SCALE, *WEIGHTS]),
            }
    result = reads.cached("agreement", chosen, **in_view, **{k: v for k, v in method.items() if v != BY_SCALE})
    headline(result, reads.cached("disagreements", chosen, **in_view, settled=True))
    kappas(result)
    agents(chosen, in_view)
    rater_table(result)
