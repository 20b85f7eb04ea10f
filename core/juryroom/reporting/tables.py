"""A table of text, and its forms in Markdown and LaTeX. Every cell stays text in both."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from juryroom.analysis.estimates import estimates_in
from juryroom.stats import Estimate

_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&$~!#]")
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}"}
    | {"±": r"$\pm$", "−": "$-$", "×": r"$\times$", "α": r"$\alpha$"}
)
# Characters in a LaTeX column beyond which it wraps.
_WIDE = 45


@dataclass(frozen=True)
class Table:
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]

    def markdown(self) -> str:
        lines = [[markdown_text(cell) for cell in row] for row in (self.headings, *self.rows)]
        lines.insert(1, ["---"] * len(self.headings))
        return "\n".join([f"**{markdown_text(self.title)}**", "", *(f"| {' | '.join(line)} |" for line in lines)])

    def latex(self) -> str:
        """Needs the packages booktabs and tabularx."""
        heading, *rows = (" & ".join(map(latex_text, row)) + r" \\" for row in (self.headings, *self.rows))
        widths = [max(map(len, column)) for column in zip(self.headings, *self.rows, strict=True)]
        columns = "".join("X" if width > _WIDE else "l" for width in widths)
        kind, width = ("tabularx", r"{\linewidth}") if "X" in columns else ("tabular", "")
        body = [rf"\begin{{{kind}}}{width}{{{columns}}}", r"\toprule", heading, r"\midrule", *rows, r"\bottomrule"]
        opening = [r"\begin{table}[htbp]", r"\centering\small", rf"\caption{{{latex_text(self.title)}}}"]
        return "\n".join([*opening, *body, rf"\end{{{kind}}}", r"\end{table}"])


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(text.split()))


def latex_text(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX)


def of_estimates(title: str, frame: pd.DataFrame, columns: Mapping[str, str], figure: str) -> Table:
    """These `columns` under new headings, then each row's estimate with its counts, and any caution."""
    found = estimates_in(frame)
    cautions = any(estimate.warning for estimate in found)
    rows = [
        [*map(_cell, labels), _in_words(e), f"{e.n:,}", f"{e.questions:,}", *[e.warning or ""] * cautions]
        for labels, e in zip(frame[list(columns)].itertuples(index=False), found, strict=True)
    ]
    return Table(
        title, [*columns.values(), f"{figure} (95% interval)", "n", "Questions", *["Caution"] * cautions], rows
    )


def _in_words(estimate: Estimate) -> str:
    return str(estimate).rpartition(", n = ")[0]


def _cell(value: object) -> str:
    return "" if pd.isna(value) else f"{value:.2g}" if isinstance(value, float) else str(value)
