"""What the charts share."""

import html
import textwrap

# Okabe and Ito's palette. Each colour has its own marker and dash, so none is told apart by hue alone.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#8C8C8C", "#B3A100")
MARKERS = ("circle", "square", "diamond", "triangle-up", "x", "triangle-down", "cross", "star")
DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot", "solid", "dash")
GRID = "rgba(128, 128, 128, 0.25)"
CLEAR = "rgba(0, 0, 0, 0)"


def label(text: str, width: int = 200) -> str:
    """Plotly reads a label as HTML and as a template; a name must stay text. Long ones break at slashes."""
    parts = text.replace("/", "/\n").splitlines() if len(text) > width else [text]
    lines = [line for part in parts for line in textwrap.wrap(part, width)]
    return "<br>".join(html.escape(line, quote=False).replace("%", "&#37;") for line in lines)
