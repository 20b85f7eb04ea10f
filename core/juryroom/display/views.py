"""Which blocks show a result. Any dataclass gets them from its fields, and a few have a view of their own."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from functools import singledispatch

import pandas as pd

from juryroom.display import summary
from juryroom.display.blocks import Block, Drawn, Table, Words
from juryroom.display.progress import progress_block
from juryroom.display.tables import cell, figure_text, size_text, tables
from juryroom.domain.elements import tag
from juryroom.domain.estimate import Estimate
from juryroom.domain.progress import Progress
from juryroom.features.agreement import Agreement, Confusion
from juryroom.features.agreement.agreement import STATISTICS
from juryroom.features.imports import Preview
from juryroom.features.report.checklist import headline
from juryroom.features.review import Case
from juryroom.features.runs import Run
from juryroom.features.scores import Costs, Formality, HeadToHead, Leaderboard
from juryroom.features.scores.costs import MEASURES
from juryroom.frames import records

_SENTENCES = ("sentence", "source", "why", "problem", "evidence", "advice")
# They lead the studio to a page, or name items.
_FOR_PROGRAMS = ("page", "view", "items", "a_item", "b_item", "original_item")
_MOST_RESULTS = 10


@singledispatch
def blocks(result: object) -> Iterator[Block]:
    """Its sentences, its estimates, a table for each frame or list of records, its other values, and its notes."""
    if not is_dataclass(result):
        yield Words(cell(result))
        return
    values = {one.name: getattr(result, one.name) for one in fields(result) if not one.name.startswith("_")}
    notes = values.pop("notes") if isinstance(values.get("notes"), list | tuple) else ()
    title = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", type(result).__name__).capitalize()
    yield Words(own) if (own := summary(result)) else Words(title, "title")
    yield from (Words(words) for name in _SENTENCES if (words := str(values.pop(name, None) or "")) not in own)
    yield from _estimates({name: one for name, one in values.items() if isinstance(one, Estimate)})
    facts = []
    for name, value in values.items():
        if parts := list(_field(value)):
            yield from (Words(name, "heading"), *parts)
        elif not (is_dataclass(value) or isinstance(value, pd.DataFrame)) and (words := cell(value)):
            facts.append(f"{name}: {words}")
    if facts and not own:
        yield Words(" · ".join(facts), "small")
    yield from _notes(notes)


def _field(value: object) -> Iterator[Block]:
    """Nothing for a value that a few words can show."""
    if isinstance(value, pd.DataFrame):
        yield from blocks(value) if len(value) else ()
    elif isinstance(value, Mapping) and value and all(isinstance(one, Estimate) for one in value.values()):
        yield from _estimates(value)
    elif isinstance(value, list | tuple) and value and (is_dataclass(value[0]) or isinstance(value[0], Mapping)):
        yield from blocks(list(value))
    elif is_dataclass(value) and not isinstance(value, Estimate) and {*map(cell, vars(value).values())} - {"", "0"}:
        yield from (one for one in blocks(value) if not (isinstance(one, Words) and one.style == "title"))
    elif isinstance(value, str) and "\n" in value:
        yield Words(value, "code")


def _estimates(named: Mapping[str, Estimate | None]) -> Iterator[Block]:
    if figures := {name: one for name, one in named.items() if one}:
        rows = [(name, figure_text(one), size_text(one)) for name, one in figures.items()]
        yield Table(["figure", "value (95% interval)", "n"], rows, list(figures.values()), chart_after=1)
        yield from _notes([f"{name}: {one.warning}" for name, one in figures.items() if one.warning])


def _notes(notes: Sequence[str]) -> Iterator[Block]:
    return (Words(note, "small") for note in dict.fromkeys(notes) if note)


def _section(heading: str, frame: pd.DataFrame, hidden: Sequence[str] = ()) -> Iterator[Block]:
    if len(frame):
        yield from (Words(heading, "heading"), *tables(frame, (*_FOR_PROGRAMS, *hidden)))


@blocks.register(pd.DataFrame)
def _frame(frame: pd.DataFrame) -> Iterator[Block]:
    if {"criterion", "check", "status", "evidence", "step"}.issubset(frame.columns):
        yield from _overview(frame)
    elif {"threat", "findings"}.issubset(frame.columns):
        findings = [{"threat": row["threat"], **one} for row in records(frame) for one in row["findings"]]
        yield from tables(pd.DataFrame(findings), ["check"])
    else:
        if {"judge", "threshold"}.issubset(frame.columns):
            yield Words("Each judge's kappa with people", "title")
        yield from tables(frame, _FOR_PROGRAMS)


def _overview(frame: pd.DataFrame) -> Iterator[Block]:
    for name, checks in frame.groupby("criterion", sort=False, dropna=False):
        yield Words(f"Can I trust the scores{'' if pd.isna(name) else f' on {name!s}'}?", "title")
        yield Words(headline(list(checks.status)))
        yield from tables(checks, (*_FOR_PROGRAMS, "criterion"))


@blocks.register(list)
def _list(results: list[object]) -> Iterator[Block]:
    """Flat records make one table."""
    rows = [one if isinstance(one, Mapping) else vars(one) for one in results]
    nested = any(isinstance(value, pd.DataFrame) for row in rows for value in row.values())
    if not nested and not any(isinstance(one, Progress) for one in results):
        yield from tables(pd.DataFrame(rows, dtype=object))
        return
    for one in results[:_MOST_RESULTS]:
        yield from blocks(one)
    if len(results) > _MOST_RESULTS:
        yield Words(f"The first {_MOST_RESULTS} of {len(results):,}.", "small")


@blocks.register
def _leaderboard(board: Leaderboard) -> Iterator[Block]:
    yield from (Words(f"Leaderboard on {board.criterion}", "title"), Words(board.sentence))
    yield from tables(board.agents, ["criterion"])
    yield from _section("Bradley-Terry strengths", board.strengths)
    yield from _section("Each agent (a) minus the next (b)", board.neighbours)
    yield from _notes([board.source, *board.notes])


@blocks.register
def _comparison(found: HeadToHead) -> Iterator[Block]:
    yield from (Words(f"{found.a} (a) against {found.b} (b) on {found.criterion}", "title"), Words(found.sentence))
    yield from _estimates({f"a: {found.a}": found.a_score, f"b: {found.b}": found.b_score, "a − b": found.difference})
    about = {"metric": found.metric, "basis": found.difference.basis, "test": found.difference.test}
    yield from _notes([" · ".join(f"{name}: {words}" for name, words in about.items() if words)])
    columns = ["question_id", "a_score", "b_score", "question", "a_answer", "b_answer"]
    yield from _section("Questions on which they differ", found.differing.filter(columns))
    yield from _notes(found.notes)


@blocks.register
def _agreement(found: Agreement) -> Iterator[Block]:
    yield Words(f"Agreement on {found.criterion}", "title")
    figures = {STATISTICS["alpha"]: found.alpha, "Fleiss' kappa": found.fleiss, STATISTICS["raw"]: found.raw}
    yield from _estimates(figures | {STATISTICS["ac1"]: found.ac1})
    about = (
        f"level: {found.level} · weights: {found.weights} · disputed: {found.disputed:,} · settled: {found.settled:,}"
    )
    yield Words(about, "small")
    yield from _section(f"{STATISTICS[found.statistic]} for each two raters", found.pairs)
    yield from _section(f"{STATISTICS['ac1']}, where one verdict dominates", found.skewed)
    yield from _section("Each rater's share of the rulings matched", found.raters)
    yield from _notes(found.notes)


@blocks.register
def _confusion(found: Confusion) -> Iterator[Block]:
    yield Words(f"{found.rater} against {found.truth} on {found.criterion}", "title")
    counts = {(row["truth"], row["verdict"]): row["count"] for row in records(found.cells)}
    truths, said = (list(dict.fromkeys(side[place] for side in counts)) for place in (0, 1))
    grid = [[counts.get((truth, verdict), 0) for verdict in said] for truth in truths]
    rows = [[truth, *(f"{count:,.10g}" for count in row)] for truth, row in zip(truths, grid, strict=True)]
    shades = [[0, *(count / max(1, *counts.values()) for count in row)] for row in grid]
    yield Table([f"{found.truth} ↓  {found.rater} →", *said], rows, shades=shades) if rows else Words("No matrix.")
    yield from _estimates(
        {STATISTICS["kappa"]: found.kappa, STATISTICS["raw"]: found.raw, STATISTICS["ac1"]: found.ac1}
    )
    yield from _section("Errors, as shares of the items on which they could be made", found.errors)
    yield from _notes(found.notes)


@blocks.register
def _formality(found: Formality) -> Iterator[Block]:
    yield from (Words(f"Formality on {found.criterion}", "title"), *map(Words, found.findings.sentence))
    yield from _section("Score by level", found.scores, ["criterion"])
    yield from _section("Level minus original, on the same questions", found.differences)
    yield from _section(f"Share of questions with scores at least {found.gap:g} apart", found.flips)
    yield from _section("Flips between wordings minus flips between repeats", found.excess)
    yield from _section("Mean of each question's lowest score", found.worst)
    yield from _notes(found.notes)


@blocks.register
def _costs(found: Costs) -> Iterator[Block]:
    yield Words("Costs", "title")
    for measure in found.known:
        yield from _section(f"{MEASURES[measure]} per answer", found.of(measure), ["measure"])
    if not found.known:
        yield Words("No cost, tokens, time or steps were recorded for these answers.")
    yield from _section("The judges' calls, in all", pd.DataFrame(found.judges_in_words()))
    yield from _notes(found.notes)


@blocks.register
def _preview(seen: Preview) -> Iterator[Block]:
    yield Words(f"Preview of an import of {seen.kind}. Nothing is stored.", "title")
    yield from blocks(seen.outcome) if seen.outcome else [Words(seen.problem or "")]
    yield from _section("Stored values that it would change", pd.DataFrame(map(vars, seen.changes.listed)))
    fields_of = {header: f"{header} → {field or 'not used'}" for header, field in seen.columns.items()}
    read = seen.rows.rename(columns=lambda header: header if header == seen.columns[header] else fields_of[header])
    yield from _section("The first rows", read[:5])


@blocks.register
def _progress(progress: Progress) -> Iterator[Block]:
    yield progress_block(progress)


@blocks.register
def _run(run: Run) -> Iterator[Block]:
    yield from (Words(f"Run {run.number}", "title"), progress_block(run))
    about = {"questions": run.questions, "agents": run.agents, "judges": run.judges, "rubric": run.rubric}
    facts = [f"{name}: {cell(value)}" for name, value in about.items() if value]
    yield Words(" · ".join(filter(None, [*facts, run.spending])), "small")


@blocks.register
def _case(case: Case) -> Iterator[Block]:
    from juryroom.features.review.view.item import item_html, style_sheet
    from juryroom.features.review.view.verdicts import verdicts_html

    yield Words(f"Item {case.item} on {case.criterion.name}", "title")
    panes = (tag("div", "jr-view jr-pane", side) for side in (item_html(case), verdicts_html(case)))
    html = f"<style>{style_sheet()}</style>{tag('div', 'jr-panes', *panes)}"
    yield Drawn(html, "\n".join([*case.subject.lines(), *case.verdict_lines()]))
