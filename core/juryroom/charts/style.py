"""What the charts share."""

import html
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from plotly.colors import sample_colorscale, unlabel_rgb

from juryroom.domain.estimate import Estimate

# Okabe and Ito's palette, with the blue lightened for the dark page. Each colour has its own marker and dash, so none
# is told apart by hue alone.
COLOURS = ("#2380C4", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#8C8C8C", "#B3A100")
MARKERS = ("circle", "square", "diamond", "triangle-up", "x", "triangle-down", "cross", "star")
DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot", "solid", "dash")
GRID = "rgba(128, 128, 128, 0.25)"
CLEAR = "rgba(0, 0, 0, 0)"
# For guide lines and notes: mid-grey shows on both the light and the dark page.
GUIDE = "#858585"
INK = "#10181F"
# For cells, which bring their own background. Lightness falls along the first, so it survives in grey. The second
# is as dark at both ends, so its cells need their number or a sign.
SEQUENTIAL = ((0.0, "#F4F4F2"), (0.5, "#8DB8DB"), (1.0, "#0B4F8F"))
DIVERGING = ((0.0, "#B35806"), (0.5, "#F4F4F2"), (0.75, "#9CC3E0"), (1.0, "#0B4F8F"))
# For a chart whose marks are clicked, and for the text in a bar.
CLICKABLE = {"plot_bgcolor": CLEAR, "dragmode": False, "hovermode": "closest"}
INSIDE = {"textposition": "inside", "insidetextanchor": "middle", "textangle": 0}

Ramp = tuple[tuple[float, str], ...]


@dataclass(frozen=True)
class Look:
    colour: str
    marker: str
    dash: str


def look(index: int) -> Look:
    """How to draw one of several series. The first 24 all have different markers."""
    lap, place = divmod(index, len(COLOURS))
    marker = MARKERS[place] + ("", "-open", "-open-dot")[lap % 3]
    return Look(COLOURS[place], marker, DASHES[(place + lap) % len(DASHES)])


def shade(ramp: Ramp, share: float) -> tuple[str, str]:
    """A cell's fill at this share of the ramp, and the colour of text that reads on it."""
    [fill] = sample_colorscale([list(stop) for stop in ramp], min(max(share, 0.0), 1.0))
    red, green, blue = unlabel_rgb(fill)
    return fill, "#FFFFFF" if 0.299 * red + 0.587 * green + 0.114 * blue < 128 else INK


def named_axis(labels: Sequence[str], *, downwards: bool = True) -> dict[str, object]:
    """An axis with a place for each label, numbered from 0."""
    ends = [len(labels) - 0.5, -0.5] if downwards else [-0.5, len(labels) - 0.5]
    ticks: dict[str, object] = {"tickvals": list(range(len(labels))), "ticktext": list(labels), "range": ends}
    return ticks | {"showgrid": False, "zeroline": False, "automargin": True, "fixedrange": True}


def error_bars(estimates: Sequence[Estimate]) -> dict[str, object]:
    above = [None if one.high is None or one.value is None else one.high - one.value for one in estimates]
    below = [None if one.low is None or one.value is None else one.value - one.low for one in estimates]
    return {"array": above, "arrayminus": below, "width": 0}


def figure_text(estimate: Estimate, digits: int = 2) -> str:
    """With its interval, in few characters."""
    return estimate.as_text(f"z.{digits}f", why=False)


def hover_lines(estimate: Estimate) -> list[str]:
    size = f"n = {estimate.n:,} from {estimate.sample}"
    return [figure_text(estimate), size, *(label(text, 60) for text in (estimate.reason, estimate.warning) if text)]


def label(text: str, width: int = 200) -> str:
    """Plotly reads a label as HTML and as a template; a name must stay text. Long ones break at slashes."""
    parts = text.replace("/", "/\n").splitlines() if len(text) > width else [text]
    lines = [line for part in parts for line in textwrap.wrap(part, width)]
    return "<br>".join(html.escape(line, quote=False).replace("%", "&#37;") for line in lines)
