"""A table of text, and its forms in Markdown and LaTeX. Every cell stays text in both."""

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from juryroom.domain.estimates import estimates_in
from juryroom.errors import printable
from juryroom.stats.arrays import Floats

_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&$~!#]")
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}"}
    | {"±": r"$\pm$", "−": "$-$", "×": r"$\times$", "≤": r"$\le$", "≥": r"$\ge$", "≈": r"$\approx$", "→": r"$\to$"}
    | {"√": r"$\surd$"}
    | {"α": r"$\alpha$", "κ": r"$\kappa$", "\N{GREEK SMALL LETTER RHO}": r"$\rho$", "τ": r"$\tau$"}
)
_WRAPPING = r">{\raggedright\arraybackslash}p{\dimexpr%.3f\linewidth-2\tabcolsep}"
# An article's page holds about this much small type. The gap between two columns takes two or three characters.
_LINE, _LINES, _GAP, _LONGEST_WORD = 74, 40, 2.5, 16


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
        """Needs the packages array, booktabs and longtable. A table floats, unless it is too long for a page."""
        lengths = np.array([[len(cell) for cell in row] for row in (self.headings, *self.rows)]).clip(1)
        widths = _widths(zip(self.headings, *self.rows, strict=True))
        heading, *rows = (" & ".join(map(latex_text, row)) + r" \\" for row in (self.headings, *self.rows))
        columns = "l" * len(widths)
        if (widths < lengths.max(axis=0)).any():
            shares = (widths + _GAP) / (widths + _GAP).sum()
            columns = "".join(_WRAPPING % (np.floor(share * 1000) / 1000) for share in shares)
            rows = [row.replace("/", r"/\allowbreak{}") for row in rows]
        caption, top = rf"\caption{{{latex_text(self.title)}}}", [r"\toprule", heading, r"\midrule"]
        if np.ceil(lengths / widths).max(axis=1).sum() > _LINES:
            opening = [r"{\small", rf"\begin{{longtable}}{{{columns}}}", rf"{caption} \\", *top, r"\endfirsthead"]
            return "\n".join([*opening, *top, r"\endhead", *rows, r"\bottomrule", r"\end{longtable}}"])
        opening = [r"\begin{table}[htbp]", r"\centering\small", caption, rf"\begin{{tabular}}{{{columns}}}"]
        return "\n".join([*opening, *top, *rows, r"\bottomrule", r"\end{tabular}", r"\end{table}"])


def _widths(columns: Iterable[Sequence[str]]) -> Floats:
    """In characters. Each column has room for its longest word, and a share of the rest by what it lacks."""
    texts = [(column, re.split(r"\s|(?<=[/-])", " ".join(column))) for column in columns]
    longest, least = np.array([[max(1, *map(len, parts)) for parts in text] for text in texts], dtype=float).T
    least, room = least.clip(max=_LONGEST_WORD), _LINE - _GAP * len(longest)
    if longest.sum() <= room or (least == longest).all():
        return np.asarray(longest)
    shares = longest - least
    return np.asarray(least + max(room - least.sum(), 0) * shares / shares.sum())


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", _one_line(text))


def latex_text(text: str) -> str:
    return _one_line(text).translate(_LATEX)


def markdown_block(text: str) -> str:
    """As code, in a fence that is longer than any that the text holds."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return "\n".join([f"{fence}text", *(printable(line) for line in text.splitlines()), fence])


def latex_block(text: str) -> str:
    """A paragraph for each line. The source's lines stay short enough for TeX's buffer."""
    lines = (
        ("\\quad " if line.startswith(" ") else "") + latex_text(line) for line in text.splitlines() if line.strip()
    )
    broken = (textwrap.fill(line, 120, break_long_words=False, break_on_hyphens=False) for line in lines)
    return "\n".join([r"\begin{quote}\small\raggedright\setlength{\parskip}{0pt}", "\n\n".join(broken), r"\end{quote}"])


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def of_estimates(title: str, frame: pd.DataFrame, columns: Mapping[str, str], figure: str) -> Table:
    """These `columns` under new headings, then each row's estimate with its counts, and any caution."""
    found = estimates_in(frame)
    cells = [(heading, [_cell(value) for value in frame[name]]) for name, heading in columns.items()]
    cells.append((f"{figure} (95% interval)", [one.as_text() for one in found]))
    cells += [("n", [f"{one.n:,}" for one in found]), ("Questions", [f"{one.questions:,}" for one in found])]
    if any(one.warning for one in found):
        cells.append(("Caution", [one.warning or "" for one in found]))
    headings, texts = zip(*cells, strict=True)
    return Table(title, headings, list(zip(*texts, strict=True)))


def _cell(value: str | float | None) -> str:
    return "" if pd.isna(value) else f"{value:.2g}" if isinstance(value, float) else str(value)
