"""Blocks as HTML that needs no script and no network, or as plain text."""

import math
from collections.abc import Iterable, Sequence
from importlib.resources import files

from juryroom.display.blocks import Block, Drawn, Table, Words
from juryroom.domain.elements import tag, text
from juryroom.domain.estimate import Estimate
from juryroom.errors import printable

_WIDTH, _MARGIN = 220, 14
_LONG, _LONGEST_IN_TERMINAL = 40, 200
_STATUSES = {"passed": "good", "trusted": "good", "failed": "bad", "not trusted": "bad", "evidence": "bad"}


def html(blocks: Iterable[Block]) -> str:
    """The classes keep MathJax from reading two prices as a formula."""
    style = (files("juryroom.display") / "results.css").read_text(encoding="utf-8")
    return tag("div", "jr-result tex2jax_ignore mathjax_ignore", f"<style>{style}</style>", *map(_html, blocks))


def _html(block: Block) -> str:
    if isinstance(block, Words):
        return text(block.text, f"jr-words jr-{block.style}")
    return block.html if isinstance(block, Drawn) else tag("div", "jr-scroll", _table(block))


def _table(table: Table) -> str:
    head = [text(header, "", "th") for header in table.headers]
    rows = [[_cell(header, one) for header, one in zip(table.headers, row, strict=True)] for row in table.rows]
    if table.shades:
        each = (zip(row, shades, strict=True) for row, shades in zip(table.rows, table.shades, strict=True))
        rows = [[text(one, "", "td", style=f"--shade: {shade:.2f}") for one, shade in row] for row in each]
    if any(one.value is not None for one in table.estimates):
        ends = _ends(table.estimates, table.ends)
        head.insert(table.chart_after + 1, tag("th", "", _axis(ends)))
        for row, figure in zip(rows, table.estimates, strict=True):
            row.insert(table.chart_after + 1, tag("td", "", _interval(figure, ends)))
    body = tag("tbody", "", *(tag("tr", "", *row) for row in rows))
    return tag("table", "jr-grid" if table.shades else "", tag("thead", "", tag("tr", "", *head)), body)


def _cell(header: str, words: str) -> str:
    status = f"jr-{_STATUSES.get(words, 'open')}" if header == "status" else ""
    return text(words, status or ("jr-long" if len(words) > _LONG else ""), "td")


def _ends(figures: Sequence[Estimate], given: tuple[float, float] | None) -> tuple[float, float]:
    numbers = [*(given or [0]), *(end for one in figures for end in (one.value, one.low, one.high) if end is not None)]
    low, high = min(numbers), max(numbers)
    if low == high or (low, high) == given:
        return low, high + (low == high)
    step = 10.0 ** math.floor(math.log10(high - low))
    step *= 5 if high - low > 5 * step else 1
    return step * math.floor(low / step), step * math.ceil(high / step)


def _x(number: float, ends: tuple[float, float]) -> str:
    return f"{_MARGIN + (_WIDTH - 2 * _MARGIN) * (number - ends[0]) / (ends[1] - ends[0]):.1f}"


def _svg(*marks: str) -> str:
    return tag("svg", "jr-chart", *marks, width=str(_WIDTH), height="18", **{"aria-hidden": "true"})


def _axis(ends: tuple[float, float]) -> str:
    low, high = ends
    ticks = [low, high, *([0] if low < 0 < high and 0.2 < -low / (high - low) < 0.8 else [])]
    labels = {one: f"{one:z,.0f}" if abs(one) >= 10 else f"{one:z.3g}" for one in ticks}
    return _svg(*(text(label, "", "text", x=_x(one, ends), y="14") for one, label in labels.items()))


def _interval(figure: Estimate, ends: tuple[float, float]) -> str:
    guides = (_x(one, ends) for one in (*ends, *([0] if ends[0] < 0 < ends[1] else [])))
    marks = [tag("line", "jr-guide", x1=x, x2=x, y1="0", y2="18") for x in guides]
    if figure.low is not None and figure.high is not None:
        marks.append(tag("line", "jr-interval", x1=_x(figure.low, ends), x2=_x(figure.high, ends), y1="9", y2="9"))
    if figure.value is not None:
        marks.append(tag("circle", "jr-dot", cx=_x(figure.value, ends), cy="9", r="4"))
    return _svg(*marks)


def plain(blocks: Iterable[Block]) -> str:
    return printable("\n".join(map(_plain, blocks)).strip())


def _plain(block: Block) -> str:
    if isinstance(block, Table):
        lines = [[" ".join(one.split()) for one in row] for row in (block.headers, *block.rows)]
        widths = [min(max(map(len, column)), _LONGEST_IN_TERMINAL) for column in zip(*lines, strict=True)]
        return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
    return f"\n{block.text}" if isinstance(block, Words) and block.style in ("title", "heading") else block.text
