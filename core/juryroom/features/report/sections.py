"""What the report says. Private questions count in its figures, and are never named or quoted."""

from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass

import plotly.graph_objects as go

from juryroom.charts.calibration import gate_plot, three_ways_plot
from juryroom.charts.costs import cost_plot
from juryroom.charts.intervals import dot_plot
from juryroom.charts.kappa import pair_heat_map
from juryroom.charts.leaderboard import leaderboard_plot
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, counted
from juryroom.features.agreement.agreement import STATISTICS, agreement
from juryroom.features.agreement.measures import measures
from juryroom.features.calibration import gate
from juryroom.features.failures import modes, rates
from juryroom.features.ratings import subset
from juryroom.features.report.figures import Figures
from juryroom.features.report.tables import Table, of_estimates
from juryroom.features.report.threats import Assessed
from juryroom.features.review import disagreements, rulings
from juryroom.features.review.rulings import Case
from juryroom.features.scores import three_ways as three_ways
from juryroom.features.scores.costs import MEASURES, costs
from juryroom.features.scores.tables import scores, usual_metrics
from juryroom.features.scores.tables import title as score_title
from juryroom.store import exposures, questions
from juryroom.store.database import Database

EXAMPLES = 5


@dataclass(frozen=True)
class Section:
    """`words` come first, and `notes` last."""

    title: str
    words: str = ""
    charts: Sequence[go.Figure] = ()
    tables: Sequence[Table] = ()
    cases: Sequence[Case] = ()
    notes: Sequence[str] = ()


def of(figures: Figures, assessed: Sequence[Assessed], private: Set[str]) -> Iterator[Section]:
    parts: dict[str, Callable[[str, Figures], Section]] = {
        "Scores": _scores,
        "Cost": _costs,
        "Judges against people": _judges,
        "Agreement": _agreement,
        "Formality": _formality,
        "Telling disagreements": lambda title, figures: _disagreements(title, figures, private),
    }
    for title, part in parts.items():
        try:
            yield part(title, figures)
        except JuryroomError as refusal:
            yield Section(title, f"Not worked out. {refusal}")
    yield from of_threats(assessed)


def of_failure_modes(database: Database, scope: Scope) -> Iterator[Section]:
    """They belong to the whole set. A mode with no rate is listed once a person has worked on it."""
    measured = rates.of_set(database, scope.set_name)
    with questions.reading(database, scope.set_name) as (tables, set_id):
        others = [
            [mode.name, mode.description, f"{len(mode.answers):,}"]
            for mode in modes.of_set(tables, set_id)
            if not (mode.proposed or mode.private or any(rate.mode == mode.name for rate in measured))
            and not exposures.private_in(tables, f"{mode.name}\n{mode.description}")
        ]
    lines = [[rate.mode, rate.agent, rate.text, rate.about, rate.gate] for rate in measured]
    found = [
        Table("Failure modes: rates", ["Mode", "Agent", "Rate (95% interval)", "Rests on", "Judges"], lines),
        Table("Failure modes with no rate: the answers were picked", ["Mode", "Meaning", "Answers tagged"], others),
    ]
    if lines or others:
        words = "A rate is the share of an agent's answers that show the failure, so lower is better."
        yield Section("Failure modes", words, tables=[table for table in found if table.rows])


def of_threats(assessed: Sequence[Assessed]) -> Iterator[Section]:
    for page in dict.fromkeys(one.threat.page for one in assessed):
        alike: dict[tuple[str, ...], list[str]] = {}
        for one in (one for one in assessed if one.threat.page == page):
            several = len({finding.check for finding in one.findings}) > 1
            for finding in one.findings:
                name = f"{one.threat.name} ({finding.check})" if several else one.threat.name
                words = f"{finding.evidence} {finding.advice}".strip()
                alike.setdefault((name, finding.status, words), []).append(finding.subject)
        rows = [[threat, ", ".join(dict.fromkeys(subjects)), *rest] for (threat, *rest), subjects in alike.items()]
        table = Table(f"{page}: findings", ["Threat", "Of", "Status", "Evidence, and what to do"], rows)
        yield Section(page, "Only “no evidence” is a pass, and only for what that check can see.", tables=[table])


def _scores(title: str, figures: Figures) -> Section:
    board = figures.board
    if board.agents.empty:
        return Section(title, "No agent has a score.", notes=board.notes)
    counts = {"agent": "Agent", "agent_failures": "Agent's failures", "missing": "Missing"}
    name = score_title(figures.sheet)
    tables = [of_estimates("Scores", board.agents, counts, name)]
    chart = leaderboard_plot(board.agents, board.neighbours, name, figures.table.criterion.scale.bounds)
    if len(board.strengths):
        name = "Bradley-Terry strength in log odds"
        tables.append(of_estimates(name, board.strengths, {"agent": "Agent"}, "Strength"))
        chart = leaderboard_plot(board.ranked_strengths, board.neighbours, name, None)
    if len(board.neighbours):
        columns = {"a": "Agent", "b": "Next", "p_holm": "Holm's p"}
        tables.append(of_estimates("Each agent against the next", board.neighbours, columns, "Difference"))
    if over_repeats := [name for name in usual_metrics(figures.sheet) if name.startswith("pass")]:
        most = over_repeats[-1].removeprefix("pass@")
        for metric, meaning in ((f"pass^{most}", "all"), (f"pass@{most}", "any")):
            heading = f"{metric}: the chance that {meaning} of {most} tries pass, not corrected by labels"
            tables.append(
                of_estimates(heading, scores([figures.sheet], "criterion", [], metric), {"agent": "Agent"}, metric)
            )
    return Section(title, f"{board.sentence} {board.source}", [chart], tables, notes=board.notes)


def _costs(title: str, figures: Figures) -> Section:
    found, agents = costs(figures.database, figures.scope), figures.board.agents
    each = {"Per answer": found.agents_in_words(), "The judges' calls, in all": found.judges_in_words()}
    tables = [
        Table(name, list(rows[0]), [list(map(str, row.values())) for row in rows])
        for name, rows in each.items()
        if rows
    ]
    if not found.known:
        return Section(title, "No cost, tokens, time or steps were recorded for these answers.", tables=tables)
    measure, name = found.known[0], score_title(figures.sheet)
    chart = cost_plot(agents, found.of(measure), name, MEASURES[measure], figures.sheet.scale.bounds)
    words = "An agent's figures include its failed attempts, and not the judges' calls. Only its own steps count."
    return Section(title, words, [chart] if chart.data else [], tables, notes=found.notes)


def _judges(title: str, figures: Figures) -> Section:
    table, judges = figures.table, figures.judges
    if not judges:
        return Section(title, "No judge rated these items.")
    if all(one.value is None for one in judges):
        return Section(title, f"Not checked: {judges[0].reason}. The scores are only as good as the judges.")
    names = [one.judge for one in judges]
    tested = gate.gate(figures.database, figures.scope.set_name, figures.scope.criterion, None, names)
    shown = subset.of(table, subset.named(table, names), "judges")
    some = tested[tested.judge.isin(table.raters.name[shown.columns])].reset_index(drop=True)
    charts = [gate_plot(some)]
    tables = [of_estimates("Each judge against people", tested, {"judge": "Judge", "status": "Status"}, "Kappa")]
    ways = three_ways.scores([figures.sheet])
    if ways[ways.way == three_ways.CORRECTED].value.notna().any():
        charts.append(three_ways_plot(ways, "Score", "agent", figures.table.criterion.scale.bounds))
        tables.append(of_estimates("Scores three ways", ways, {"agent": "Agent", "way": "Way"}, "Score"))
    words = (
        f"A judge is trusted once the interval of its kappa with people lies above {figures.gate.threshold:g} at a "
        "planned look. A corrected score moves the judges' score by the errors that people's labels reveal."
    )
    notes = [f"{one.judge}: {' '.join([one.why, *gate.remarks(one)])}" for one in judges if one.judge in {*some.judge}]
    notes += [f"{note} The table has them all." for note in shown.notes]
    if older := int((table.tested & table.superseded & ~subset.named(table, names)).sum()):
        notes.append(f"Left out: {counted(older, 'older version')}. `juryroom gate` tests them all.")
    return Section(title, words, charts, tables, notes=notes)


def _agreement(title: str, figures: Figures) -> Section:
    found = agreement(measures(figures.table), None)
    if found.pairs.empty:
        return Section(title, "Agreement needs two raters.")
    weighted = found.statistic == "kappa" and found.weights != "none"
    name = STATISTICS[found.statistic] + (f", {found.weights} weights" if weighted else "")
    words = (
        f"Krippendorff's alpha ({found.level}) over all raters is {found.alpha}: 1 is full agreement and 0 is chance. "
        f"Of {counted(found.disputed, 'disputed item')}, {found.settled:,} have a ruling."
    )
    chart = pair_heat_map(found.pairs, list(found.raters.rater), found.skewed, name, signed=True)
    table = of_estimates(name, found.pairs, {"a": "Rater", "b": "With"}, found.statistic.capitalize())
    cautions = [f"Alpha: {found.alpha.warning}."] if found.alpha.warning else []
    if figures.table.people.any():
        cautions.append(
            "Here every item counts alike, and rulings not at all. For a judge's agreement with people, go by the "
            "section above, which weighs each label by how it was drawn."
        )
    return Section(title, words, [chart], [table], notes=[*cautions, *found.notes])


def _formality(title: str, figures: Figures) -> Section:
    if figures.table.items.formality.nunique() < 2:
        return Section(title, "Not checked: each question was asked in only one wording.")
    found = figures.formality
    notes = [*found.findings.sentence, *found.notes]
    if found.differences.empty:
        return Section(title, notes=notes)
    chart = dot_plot(found.differences, "Level minus original, with 95% interval", rows="agent", series="level")
    columns = {"agent": "Agent", "level": "Level", "p_holm": "Holm's p"}
    table = of_estimates("Each wording against the original", found.differences, columns, "Difference")
    return Section(title, "The change in score on the same questions, put another way.", [chart], [table], notes=notes)


def _disagreements(title: str, figures: Figures, private: Set[str]) -> Section:
    """The largest disagreements, one to a question. One that waits for a blind label would no longer be blind."""
    wanted = disagreements.Wanted(spare_drawn=True)
    every = disagreements.disagreements(figures.database, figures.scope, "raters", wanted, settled=True)
    shown = every[(every.disagreement.fillna(0) > 0) & ~every.question_id.isin(private)].drop_duplicates("question_id")
    if shown.empty:
        return Section(title, "There is none to show, leaving aside private questions and items that await a label.")
    cases = rulings.cases(figures.database, figures.scope, list(shown["item"][:EXAMPLES]))
    words = "The items on which the raters differ most, one to a question. They are picked, and so not typical."
    return Section(title, words, cases=cases)
