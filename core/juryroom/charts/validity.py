"""Scores against an indicator, by sub-skill and re-weighted; the topic mix; and the questions' discrimination."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from juryroom.charts.intervals import dot_plot, label_width
from juryroom.charts.style import COLOURS, GRID, GUIDE, label, look, named_axis
from juryroom.domain.estimate import Estimate
from juryroom.errors import counted
from juryroom.frames import records

_MOST_BUBBLES, _MOST_DOTS = 3_000, 1_000
_SCORE = "Score, with 95% interval"


def skills_plot(scores: pd.DataFrame) -> go.Figure:
    """A click gives back the sub-skill and the agent."""
    scored = scores[scores.value.notna().groupby(scores.skill).transform("any")]
    if scored.agent.nunique() <= scored.skill.nunique():
        return dot_plot(scores, _SCORE, rows="skill", series="agent", ends=_ends(scores))
    # There are fewer sub-skills than agents, so the sub-skills get the colours.
    figure = dot_plot(scored, _SCORE, rows="agent", series="skill", ends=_ends(scores))
    return figure.for_each_trace(lambda trace: trace.update(customdata=[pair[::-1] for pair in trace.customdata]))


def reweighted_plot(scores: pd.DataFrame) -> go.Figure:
    return dot_plot(scores, _SCORE, rows="agent", series="way", ends=_ends(scores))


def agents_scatter(agents: pd.DataFrame, indicator: str) -> go.Figure:
    """Each agent's `score` against its `indicator`. With a `lineage` column, arrows lead from version to version."""
    figure, joined, named = go.Figure(), "lineage" in agents, _with_room_for_a_name(agents)
    for number, (_, own) in enumerate(agents.groupby("lineage", sort=False) if joined else [("", agents)]):
        x, y, colour = own.score.astype(float), own.indicator.astype(float), look(number).colour
        figure.add_scatter(
            x=x.tolist(),
            y=y.tolist(),
            error_x=_bars(own, "score", "score_"),
            error_y=_bars(own, "indicator", "indicator_"),
            mode="markers+text",
            text=[label(agent) if agent in named else "" for agent in own.agent],
            textposition="top center",
            textfont={"size": 11},
            marker={"color": colour, "symbol": look(number).marker, "size": 10},
            customdata=[[agent] for agent in own.agent],
            hovertext=_agent_texts(own),
            hoverinfo="text",
            cliponaxis=False,
        )
        for start in range(len(own) - 1 if joined else 0):
            tail = {"ax": x.iloc[start], "ay": y.iloc[start], "axref": "x", "ayref": "y", "startstandoff": 6}
            head = {"x": x.iloc[start + 1], "y": y.iloc[start + 1], "arrowhead": 2, "standoff": 6}
            figure.add_annotation(text="", arrowcolor=colour, arrowwidth=1.5, **tail, **head)
    return _with_axes(figure, "Score on the set, with 95% interval", indicator)


def answers_scatter(answers: pd.DataFrame, indicator: str) -> go.Figure:
    """Answers with the same `score` and `indicator` share a bubble, and a click gives back those two."""
    counts = answers.groupby(["score", "indicator"]).size().reset_index(name="answers")
    title = "An answer's score"
    if len(counts) > _MOST_BUBBLES:
        counts, title = counts.sample(_MOST_BUBBLES, random_state=0), f"{title} (a sample of the points)"
    largest = min(44, 6 + 3 * np.sqrt(counts.answers.max()), max(10, 250 / np.sqrt(len(counts))))
    bubbles = go.Scatter(
        x=counts.score.tolist(),
        y=counts.indicator.tolist(),
        mode="markers",
        marker={"color": COLOURS[0], "opacity": 0.6, "line": {"width": 0}}
        | {"size": np.maximum(largest * np.sqrt(counts.answers / counts.answers.max()), 4).tolist()},
        customdata=counts[["score", "indicator"]].to_numpy().tolist(),
        hovertext=[f"{counted(int(n), 'answer')} at {score:.3g}, {value:.3g}" for score, value, n in counts.to_numpy()],
        hoverinfo="text",
    )
    return _with_axes(go.Figure(bubbles), title, indicator)


def mix_plot(topics: pd.DataFrame) -> go.Figure:
    """Each topic's `set_share` beside its `share` in production. A click gives back the topic."""
    figure, names = go.Figure(), [label(topic, 30) for topic in topics.topic]
    for number, (column, title) in enumerate([("set_share", "The set"), ("share", "Production")]):
        figure.add_bar(
            x=topics[column].tolist(),
            y=list(range(len(topics))),
            orientation="h",
            name=title,
            marker={"color": COLOURS[number], "pattern": {"shape": "/" * number, "solidity": 0.15}},
            error_x=_bars(topics, column, "") if column == "share" else None,
            customdata=[[topic] for topic in topics.topic],
            hovertext=[f"{title}: {share:.1%}" for share in topics[column]],
            hoverinfo="text",
        )
    return figure.update_layout(
        xaxis={"tickformat": ".0%", "side": "top", "showgrid": True, "gridcolor": GRID, "fixedrange": True},
        yaxis=named_axis(names),
        legend={"orientation": "h", "x": 0, "y": 1, "yref": "container", "yanchor": "top"},
        height=72 + 38 * max(len(names), 2),
        margin={"l": label_width(names), "r": 16, "t": 64, "b": 8},
        dragmode=False,
    )


def items_scatter(questions: pd.DataFrame) -> go.Figure:
    """The questions with a `discrimination`, against their `mean`. A click gives back the question's id."""
    figure, tested = go.Figure(), questions.dropna(subset="discrimination")
    if len(tested) > _MOST_DOTS:
        # Keep one dot for each spot. The others would be hidden under it.
        spots = (tested[["mean", "discrimination"]].astype(float) * 20).round().assign(kind=tested.kind)
        tested = tested[~spots.duplicated()]
    for number, own in enumerate([tested[tested.kind != "reversed"], tested[tested.kind == "reversed"]]):
        figure.add_scatter(
            x=own["mean"].tolist(),
            y=own.discrimination.tolist(),
            mode="markers",
            marker={"color": look(number).colour, "symbol": look(number).marker, "size": 7, "opacity": 0.7},
            customdata=[[key] for key in own.question_id],
            hovertext=[
                f"{label(key)}<br>{value:z.2f}, over {counted(agents, 'agent')}"
                for key, value, agents in zip(own.question_id, own.discrimination, own.agents, strict=True)
            ],
            hoverinfo="text",
        )
    figure.add_hline(0, line={"color": GUIDE, "width": 1.5}, layer="below")
    return _with_axes(figure, "The question's mean score", "Discrimination").update_yaxes(range=[-1.05, 1.05])


def _with_room_for_a_name(agents: pd.DataFrame) -> set[str]:
    """The agents whose names cover no other name, on a plot of about 420 by 280 pixels. The rest show on hover."""
    places = []
    for side, pixels in (("score", 420), ("indicator", 280)):
        figures = agents[[side, f"{side}_low", f"{side}_high"]].astype(float)
        places.append(figures[side].to_numpy() * pixels / (figures.max().max() - figures.min().min() or 1))
    taken: list[tuple[str, float, float]] = []
    for name, x, y in zip(agents.agent, *places, strict=True):
        if all(abs(y - top) > 13 or abs(x - left) > 3 * len(name + other) for other, left, top in taken):
            taken.append((name, x, y))
    return {name for name, _, _ in taken}


def _ends(scores: pd.DataFrame) -> list[float]:
    return [scores.lowest.iloc[0], scores.highest.iloc[0]]


def _bars(rows: pd.DataFrame, name: str, prefix: str) -> dict[str, object]:
    """Error bars from the column `name` to the columns `low` and `high`, whose names have this `prefix`."""
    above, below = (rows[f"{prefix}high"] - rows[name]), (rows[name] - rows[f"{prefix}low"])
    lengths = {"array": above.fillna(0).tolist(), "arrayminus": below.fillna(0).tolist()}
    return {**lengths, "width": 0, "thickness": 1, "color": "rgba(128, 128, 128, 0.6)"}


def _agent_texts(agents: pd.DataFrame) -> list[str]:
    texts = []
    for row in records(agents):
        lines = [label(row["agent"])]
        for side in ("score", "indicator"):
            mean = Estimate(row[side], row[f"{side}_low"], row[f"{side}_high"], row[f"{side}_n"])
            lines.append(f"{side} {mean.as_text('z.3g', why=False)}, n = {mean.n:,}")
        texts.append("<br>".join(lines))
    return texts


def _with_axes(figure: go.Figure, x: str, y: str) -> go.Figure:
    axis = {"showgrid": True, "gridcolor": GRID, "zeroline": False, "automargin": True, "fixedrange": True}
    return figure.update_layout(
        xaxis=axis | {"title": {"text": x, "font": {"size": 13}}},
        yaxis=axis | {"title": {"text": label(y, 50), "font": {"size": 13}}},
        showlegend=False,
        height=380,
        margin={"l": 56, "r": 24, "t": 32, "b": 44},
        dragmode=False,
    )
