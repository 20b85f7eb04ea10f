"""What a larger or a smaller study would give."""

import pandas as pd
import plotly.graph_objects as go

from juryroom.charts.style import CLEAR, COLOURS, GRID, GUIDE

_SIZE = "Questions that each agent answers"


def power_curve(curve: pd.DataFrame, n: int, target: float, test: str) -> go.Figure:
    figure = _lines(curve, {"exact_power": test, "power": "normal formula"}, ".1%")
    figure.add_hline(target, line={"color": GUIDE, "width": 1, "dash": "dot"})
    figure = _framed(figure, n, _SIZE, "Power").update_yaxes(range=[0, 1.02], tickformat=".0%")
    return figure.update_layout(legend={"y": 0.08, "yanchor": "bottom"})


def effect_curve(curve: pd.DataFrame, n: int, test: str) -> go.Figure:
    figure = _lines(curve, {"exact_effect": test, "effect": "normal formula"}, ".3g")
    return _framed(figure, n, _SIZE, "Smallest detectable effect")


def width_curve(curve: pd.DataFrame, n: int) -> go.Figure:
    figure = _lines(curve, {"width": "width"}, ".3g")
    return _framed(figure, n, "Labels", "Width of kappa's 95% interval").update_layout(showlegend=False)


def _lines(curve: pd.DataFrame, names: dict[str, str], digits: str) -> go.Figure:
    figure = go.Figure()
    for (column, name), colour, dash in zip(names.items(), COLOURS, ("solid", "dash"), strict=False):
        known = curve[curve[column].notna()]
        if len(known):
            figure.add_scatter(
                x=known.n.tolist(),
                y=known[column].tolist(),
                name=name,
                mode="lines" if len(known) > 1 else "markers",
                line={"color": colour, "dash": dash, "width": 2.5},
                hovertemplate=f"%{{y:{digits}}}",
            )
    return figure


def _framed(figure: go.Figure, n: int, across: str, up: str) -> go.Figure:
    figure.add_vline(n, line={"color": GUIDE, "width": 1, "dash": "dot"})
    figure.add_annotation(x=n, y=0, yref="paper", text=f"{n:,}", showarrow=False, xanchor="left", yanchor="bottom")
    axis = {"rangemode": "tozero", "showgrid": True, "gridcolor": GRID, "zeroline": False, "automargin": True}
    return figure.update_layout(
        xaxis=axis | {"title": {"text": across}, "tickformat": ",d"},
        yaxis=axis | {"title": {"text": up}},
        hovermode="x unified",
        showlegend=True,
        legend={"x": 1, "xanchor": "right", "y": 1, "yanchor": "top", "bgcolor": CLEAR},
        height=310,
        margin={"l": 0, "r": 8, "t": 32, "b": 0},
    )
