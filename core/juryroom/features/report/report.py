"""The evidence report: one HTML file that opens offline, or its tables and examples as Markdown or LaTeX."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files

import plotly.graph_objects as go
import plotly.io
from jinja2 import Environment, StrictUndefined
from plotly.offline import get_plotlyjs

from juryroom.domain.scope import Scope
from juryroom.errors import counted
from juryroom.features.report import checklist, methods, sections
from juryroom.features.report.checklist import Line
from juryroom.features.report.figures import Figures
from juryroom.features.report.sections import Section
from juryroom.features.report.tables import Table, latex_block, latex_text, markdown_block, markdown_text
from juryroom.features.report.threats import Assessed
from juryroom.features.review import item_html, style_sheet, verdicts_html
from juryroom.files import writers
from juryroom.store import questions
from juryroom.store.database import Database

EXTENSIONS = (".html", ".md", ".tex")


@dataclass(frozen=True)
class Part:
    """The report on one criterion. A set without verdicts has one part, with no `criterion`."""

    criterion: str | None
    lines: Sequence[Line]
    sections: Sequence[Section]
    methods: str
    raters: Sequence[str] = ()

    @property
    def headline(self) -> str:
        return checklist.headline([line.status for line in self.lines])

    @property
    def checklist(self) -> Table:
        rows = [[line.check, line.status, line.evidence] for line in self.lines]
        return Table("Can this result be trusted?", ["Check", "Status", "Evidence"], rows)

    @property
    def tables(self) -> list[Table]:
        return [self.checklist, *(table for section in self.sections for table in section.tables)]

    def examples(self) -> Iterator[tuple[str, str]]:
        """Each item that the report shows, as a title and plain text."""
        for section in self.sections:
            for case in section.cases:
                lines = [*case.subject.lines(), *case.verdict_lines(self.raters)]
                yield f"{section.title}: question {case.question.key}", "\n".join(lines)


def write(database: Database, scope: Scope, out: writers.Out, *, force: bool = False) -> list[Part]:
    with writers.opened(out, EXTENSIONS, force=force) as (file, extension):
        with database.read() as tables:
            latest = questions.latest(tables, questions.find_set(tables, scope.set_name))
        private = {key for key, version in latest.items() if version.question.private}
        parts = [_part(*found, private) for found in checklist.by_criterion(database, scope)]
        if scope.run is None and scope.raters is None:
            first, *others = parts[0].sections
            parts[0] = replace(parts[0], sections=[first, *sections.of_failure_modes(database, scope), *others])
        about = f"Written {datetime.now(UTC):%Y-%m-%d %H:%M} UTC."
        if hidden := sum(not latest[key].archived for key in private):
            about += f" The figures include {counted(hidden, 'private question')}, none of them named or quoted."
        render = {".html": _html, ".md": _markdown, ".tex": _latex}[extension]
        file.writelines(piece.encode(errors="replace") for piece in render(scope.set_name, about, parts))
    return parts


def _part(figures: Figures | None, assessed: Sequence[Assessed], lines: Sequence[Line], private: set[str]) -> Part:
    if figures is None:
        return Part(None, lines, list(sections.of_threats(assessed)), methods.software())
    words, shown = f"{methods.paragraph(figures)} {methods.software()}", list(sections.of(figures, assessed, private))
    return Part(figures.scope.criterion, lines, shown, words, list(figures.table.raters.name))


def _html(set_name: str, about: str, parts: Sequence[Part]) -> Iterator[str]:
    templates = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    page = templates.from_string((files("juryroom.features.report") / "report.html").read_text(encoding="utf-8"))
    script = get_plotlyjs() if any(section.charts for part in parts for section in part.sections) else ""
    view = {"style_sheet": style_sheet(), "item_html": item_html, "verdicts_html": verdicts_html}
    return page.generate(set_name=set_name, about=about, parts=parts, plotly=script, drawn=_drawn, **view)


def _drawn(chart: go.Figure) -> object:
    """In Plotly's white template: inside the studio a chart starts with Streamlit's, whose colours are placeholders."""
    chart.layout.template = None
    drawn = json.loads(chart.to_json())
    drawn["layout"]["template"] = _white_template()
    return drawn


@cache
def _white_template() -> object:
    """Giving it to each chart would check and copy it each time, which takes as long as making the chart."""
    return plotly.io.templates["plotly_white"].to_plotly_json()


def _markdown(set_name: str, about: str, parts: Sequence[Part]) -> Iterator[str]:
    yield f"# Evidence report: {markdown_text(set_name)}\n\n{about}\n"
    for part in parts:
        yield f"\n## {markdown_text(part.criterion or 'No verdicts yet')}\n\n{part.headline}\n"
        yield from (f"\n{table.markdown()}\n" for table in part.tables)
        yield from (f"\n**{markdown_text(title)}**\n\n{markdown_block(text)}\n" for title, text in part.examples())
        yield f"\n**Methods.** {markdown_text(part.methods)}\n"


def _latex(set_name: str, about: str, parts: Sequence[Part]) -> Iterator[str]:
    yield f"% Evidence report: {latex_text(set_name)}. {about}\n% Needs \\usepackage{{array,booktabs,longtable}}.\n"
    for part in parts:
        yield f"\n\\subsection*{{{latex_text(part.criterion or 'No verdicts yet')}}}\n"
        yield from (f"\n{table.latex()}\n" for table in part.tables)
        yield from (f"\n\\textbf{{{latex_text(title)}}}\n{latex_block(text)}\n" for title, text in part.examples())
        yield f"\n\\paragraph{{Methods}} {latex_text(part.methods)}\n"
