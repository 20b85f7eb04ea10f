"""The charts of the likelihood and answer-order checks."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from juryroom.charts.intervals import dot_plot, in_words, with_columns
from juryroom.charts.style import GRID, label, look

# Each measure's title, which says on which side the familiar questions lie.
MEASURES = {
    "perplexity": "Perplexity (lower is more familiar)",
    "min_k": "Min-20% log-probability (higher is more familiar)",
    "order_score": "Original order above rotations, nats",
}


def likelihood_strips(questions: pd.DataFrame, measure: str = "min_k") -> go.Figure:
    """A dot for each question and each control, by one of MEASURES. A dot's `customdata` is its id and `control`."""
    figure, known, names = go.Figure(), questions[questions[measure].notna()], []
    for row, (control, side) in enumerate(known.groupby("control")):
        style, values = look(int(control)), side[measure].astype(float)
        names.append(f"{'Controls' if control else 'Questions'}<br>n = {len(side):,}")
        figure.add_scatter(
            x=values,
            y=row + np.random.default_rng(0).uniform(-0.3, 0.3, len(side)),
            mode="markers",
            marker={"color": style.colour, "symbol": style.marker, "size": 7, "opacity": 0.75},
            customdata=[[key, bool(control)] for key in side.id],
            hovertext=[f"{label(key)}: {value:z.2f}" for key, value in zip(side.id, values, strict=True)],
            hoverinfo="text",
        )
    title = {"text": label(MEASURES[measure]), "font": {"size": 13}}
    scale = {"type": "log", "dtick": "D2"} if measure == "perplexity" else {}
    return figure.update_layout(
        xaxis={"title": title, "showgrid": True, "gridcolor": GRID, "fixedrange": True, **scale},
        yaxis={"tickvals": list(range(len(names))), "ticktext": names, "range": [len(names) - 0.5, -0.5]}
        | {"showgrid": False, "zeroline": False, "automargin": True, "fixedrange": True},
        showlegend=False,
        height=210,
        margin={"l": 76, "r": 8, "t": 26, "b": 48},
        dragmode=False,
    )


def order_accuracy(accuracy: pd.DataFrame) -> go.Figure:
    plot = dot_plot(accuracy, "Share right", rows="orders", ends=(0, 1))
    return with_columns(plot, {"95% interval": in_words(accuracy), "n": [f"{n:,}" for n in accuracy.n]})
