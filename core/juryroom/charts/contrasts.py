"""Each agent's scores on two groups of questions or wordings, with their difference."""

import pandas as pd
import plotly.graph_objects as go

from juryroom.charts.intervals import dot_plot, in_words, with_columns


def contrast_plot(scores: pd.DataFrame, differences: pd.DataFrame, series: str) -> go.Figure:
    """`scores` has two rows for each agent, which the column `series` tells apart, and `differences` has one."""
    ends = [float(scores.lowest.iloc[0]), float(scores.highest.iloc[0])]
    figure = dot_plot(scores, "Score, with 95% interval", rows="agent", series=series, ends=ends)
    first, second = scores[series].unique()
    return with_columns(figure, {f"{first.capitalize()} minus {second} (95% interval)": in_words(differences)})
