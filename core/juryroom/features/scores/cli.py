"""The commands that give figures on the agents."""

from dataclasses import replace
from typing import Annotated, Literal

import pandas as pd
from cyclopts import Parameter

from juryroom import frames
from juryroom.cli.app import at_most_one, command
from juryroom.cli.figures import Row, for_json, for_table, in_lines
from juryroom.cli.flags import Criterion, Names, Opened, Positive, ScopeFlags, SetName
from juryroom.cli.output import about, as_json, note_each, progress_bar, show, show_run, table
from juryroom.domain.estimates import estimates_in
from juryroom.errors import JuryroomError, counted, quoted
from juryroom.features.scores import history_text, leaderboard
from juryroom.features.scores.comparisons import Gap
from juryroom.features.scores.costs import Costs
from juryroom.features.scores.leaderboard import Leaderboard
from juryroom.features.scores.sheet import COUNTS
from juryroom.frames import records
from juryroom.stats.correlation import METHODS
from juryroom.workspace import Workspace

_TEST = ["p", "p_holm", "apart"]
_SHOWN_COUNTS = ["ruled", "agent_failures", "missing"]
_LISTED = 20


Metric = Annotated[
    str, Parameter(metavar="M", help="mean, median, sd, a percentile such as p10, at-least-4, pass@4 or pass^4.")
]
FlipGap = Annotated[float | None, Parameter(help="How far apart two scores are in a flip. By default, half the scale.")]
Limit = Annotated[Positive | None, Parameter(help="List N of them. By default 20, and all in JSON.")]


@command("scores")
def _scores(
    *,
    workspace: Opened,
    scope: ScopeFlags,
    by: Literal["criterion", "tag", "formality", "rater"] = "criterion",
    of: Literal["agents", "raters"] = "agents",
    metric: Metric = "mean",
    cost: bool = False,
    history: Annotated[str | None, Parameter(metavar="AGENT")] = None,
) -> None:
    """The leaderboard: each agent's score, and what it rests on.

    Args:
        of: Raters: the mean that each gives.
        cost: Cost, tokens, time and steps per answer, and the judges' cost.
        history: Its score over its versions, and what the newest fixed and broke. For another, write AGENT@v2.
    """
    if history:
        if (by, of, metric, cost, scope.agents) != ("criterion", "agents", "mean", False, None):
            raise JuryroomError(
                "--history is of one agent's score. Leave out --by, --of, --metric, --cost and --agents."
            )
        return _show_history(workspace, scope, history)
    if cost:
        if (by, of, metric) != ("criterion", "agents", "mean"):
            raise JuryroomError("--cost is per answer of each agent. Leave out --by, --of and --metric.")
        return _show_costs(workspace.costs(scope.set_name, **scope.selection))
    groups = [] if by == "criterion" else ["group"]
    if of == "raters":
        if metric != "mean":
            raise JuryroomError("--metric applies to the agents' scores. Leave it out with --of raters.")
        frame = workspace.rater_scores(scope.set_name, **scope.selection, by=by)
        value, rows = _figures(frame, ["criterion", "rater", "kind", *groups, "unscored"], "score")
        return show(value, table(rows, f"Nothing to score by {by}."))

    frame = workspace.scores(scope.set_name, **scope.selection, by=by, metric=metric)
    value, rows = _figures(frame, ["criterion", "agent", *groups, "basis", "panel", "labels", *COUNTS], "score")
    if groups or metric != "mean" or frame.empty:
        _, rows = _figures(frame, ["criterion", "agent", *groups, "basis", *_SHOWN_COUNTS], "score")
        note_each([leaderboard.source(frame)] * (by != "rater"))
        return show(value, table(rows, f"Nothing to score by {by}."))
    boards = [
        workspace.leaderboard(scope.set_name, **replace(scope, criterion=name).selection)
        for name in frame.criterion.unique()
    ]
    note_each(line for board in boards for line in board.notes)
    places: dict[object, dict[object, Row]] = {board.criterion: _places(board) for board in boards}
    value = [row | places[row["criterion"]][row["agent"]] for row in value]
    return show(value, "\n\n".join(map(_board_text, boards)))


def _show_history(workspace: Workspace, scope: ScopeFlags, agent: str) -> None:
    found, change, diff = workspace.agent_history(agent, scope.set_name, **scope.selection), None, {}
    if two := history_text.last_step(found, agent):
        change = workspace.version_change(two[0], two[1], scope.set_name, **scope.selection)
        diff = workspace.version_diff(two[0], two[1], scope.set_name)
    scored = found.versions[found.versions.value.notna()]
    note_each([leaderboard.source(scored), *found.notes, history_text.next_run(change, scope.set_name)])
    steps = ("before", "after", "basis", "p", "fixed", "broken", "unlike", "alike")
    value = vars(found) | {
        "versions": for_json(found.versions, "score", "agent", "basis", "panel", "labels", *COUNTS),
        "differences": for_json(found.differences, "difference", *steps),
        "costs": for_json(found.costs, "per_answer", "agent", "answers", "unknown", "total"),
        "change": change and vars(change) | {"p": change.difference.p, **about(change.difference), "diff": diff},
    }
    show(value, history_text.as_text(found, change, diff, table))


def _show_costs(found: Costs) -> None:
    note_each(found.notes)
    agents = for_json(found.agents, "per_answer", "agent", "measure", "answers", "unknown", "total")
    text = table(found.agents_in_words(), "No cost, tokens, time or steps were recorded for these answers.")
    judges = f"\n\nThe judges' calls, in all:\n{table(found.judges_in_words(), '')}" if len(found.judges) else ""
    show({"agents": agents, "judges": records(found.judges), "notes": found.notes}, text + judges)


def _places(board: Leaderboard) -> dict[object, Row]:
    """What the leaderboard adds to each agent's score in JSON."""
    gaps = for_json(board.neighbours, "difference", "a", "b", *_TEST, "test")
    following = {gap.pop("a"): {"agent": gap.pop("b"), **gap} for gap in gaps}
    strengths = dict(zip(board.strengths.agent, estimates_in(board.strengths), strict=True))
    places = {}
    for row in records(board.agents):
        agent, ranks = row["agent"], {name: row[name] for name in ("rank", "best_rank", "worst_rank")}
        places[agent] = ranks | {"next": following.get(agent)}
        if strength := strengths.get(agent):
            places[agent] |= {"pool": row["pool"], "strength": strength.to_json(), "strength_warning": strength.warning}
    return places


def _board_text(board: Leaderboard) -> str:
    following = {gap.a: gap.verdict for gap in frames.rows(board.neighbours, Gap)}
    strengths = dict(zip(board.strengths.agent, estimates_in(board.strengths), strict=True))
    rows = []
    for row, score in zip(records(board.agents), estimates_in(board.agents), strict=True):
        strength = strengths.get(row["agent"])
        rows.append(
            {
                **({"pool": row["pool"]} if board.agents.pool.nunique() > 1 else {}),
                "rank": row["rank"],
                "plausible": row["best_rank"] and f"{row['best_rank']} to {row['worst_rank']}",
                "agent": row["agent"],
                **({"Bradley-Terry strength (95% interval)": strength} if strengths else {}),
                "score (95% interval)": score,
                "apart from next (Holm)": following.get(row["agent"]),
                **{name: row[name] for name in _SHOWN_COUNTS},
                "warning": (strength and strength.warning) or score.warning,
            }
        )
    return f"Criterion {board.criterion}. {board.sentence}\n{table(rows, '')}\n{board.source}"


@command("panel")
def _panel(
    *,
    workspace: Opened,
    set_name: SetName,
    criterion: Criterion = None,
    use: Names = None,
    reset: bool = False,
    rate_the_rest: bool = False,
) -> None:
    """The judges behind the scores, and how much each has left to rate.

    Args:
        use: Make these judges the panel.
        reset: Go back to the usual panel.
        rate_the_rest: Have the panel rate the answers that it lacks.
    """
    at_most_one(use=use, reset=reset, rate_the_rest=rate_the_rest)
    if rate_the_rest:
        forecast = workspace.forecast_the_rest(set_name, criterion=criterion)
        note_each([*forecast.notes, str(forecast)])
        with progress_bar() as on_progress:
            run = workspace.rate_the_rest(set_name, criterion=criterion, on_progress=on_progress)
        return show_run(run)
    if use or reset:
        workspace.set_panel(use, set_name, criterion=criterion)
    judges = records(workspace.panel(set_name, criterion=criterion))
    return show(judges, table(judges, "No judge has rated these answers."))


@command("compare")
def _compare(
    a: str, b: str, /, *, workspace: Opened, scope: ScopeFlags, metric: Metric = "mean", limit: Limit = None
) -> None:
    """Two agents on the same questions, with those on which they differ."""
    found = workspace.compare(a, b, scope.set_name, **scope.selection, metric=metric)
    gap, differing = found.difference, _first(found.differing, limit)
    note_each(found.notes)
    test = {name: getattr(gap, name) for name in ("basis", "p", "test", "a_better", "b_better")}
    value = vars(found) | test | about(gap) | {"differing": differing}
    rows = [
        {
            "id": row["question_id"],
            "question": quoted(row["question"], 40),
            "A": f"{row['a_score']:.3g}",
            "B": f"{row['b_score']:.3g}",
            "A's answer": quoted(row["a_answer"], 30),
            "B's answer": quoted(row["b_answer"], 30),
        }
        for row in records(differing)
    ]
    figures = {f"A, {found.a}": found.a_score, f"B, {found.b}": found.b_score, "A minus B": gap}
    lines = [
        f"Criterion {found.criterion}, {found.metric}, with 95% intervals over {gap.clusters or 'questions'}.",
        *in_lines(figures),
        found.sentence + (f" Test: {gap.test}." if gap.test else ""),
        f"\n{_heading(differing, found.differing, 'question')} on which they differ:" if rows else "",
        table(rows, "They differ on no question that both have a score for."),
    ]
    show(value, "\n".join(lines))


@command("comparisons")
def _comparisons(
    *, workspace: Opened, scope: ScopeFlags, against: Annotated[str | None, Parameter(metavar="AGENT")] = None
) -> None:
    """Every two agents, with Holm's correction.

    Args:
        against: Only this agent against each of the others.
    """
    frame = workspace.comparisons(scope.set_name, **scope.selection, against=against)
    value, rows = _figures(frame, ["a", "b", "basis", *_TEST, "test", "a_better", "b_better"], "difference")
    note_each(["A difference is a minus b. Its interval holds for that pair alone; p_holm allows for all."])
    show(value, table(rows, "A comparison needs two agents."))


@command("rankings")
def _rankings(
    *,
    workspace: Opened,
    scope: ScopeFlags,
    against: Annotated[str | None, Parameter(metavar="RATER")] = None,
    correlation: Literal["kendall", "spearman"] = "kendall",
) -> None:
    """Each rater's order of the agents, and how well it matches people's.

    Args:
        against: Match with this rater's order instead.
    """
    found = workspace.rankings(scope.set_name, **scope.selection, against=against, correlation=correlation)
    matches, match_rows = _figures(found.matches, ["rater", "kind"], "correlation")
    note_each(found.notes)
    value = vars(found) | {"ranks": for_json(found.ranks, "score", "rater", "agent", "rank"), "matches": matches}
    ranks: dict[str, Row] = {}
    for row in records(found.ranks):
        ranks.setdefault(row["agent"], {"agent ": row["agent"]})[row["rater"]] = row["rank"] or "no score"
    lines = [
        f"Criterion {found.criterion}. {found.sentence}\n",
        table(list(ranks.values()), "No agent has a score."),
        f"\n{METHODS[correlation]} between each order and that of {found.against or 'people'}:",
        table(match_rows, "There is no other rater."),
    ]
    show(value, "\n".join(lines))


@command("formality")
def _formality(
    *,
    workspace: Opened,
    scope: ScopeFlags,
    gap: FlipGap = None,
    margin: Annotated[float | None, Parameter(metavar="M")] = None,
) -> None:
    """Whether each agent's score depends on the wording.

    Args:
        margin: The largest change that counts as none. By default, 5% of the scale.
    """
    found = workspace.formality(scope.set_name, **scope.selection, gap=gap, margin=margin)
    note_each([leaderboard.source(found.scores), *found.notes])
    parts = {
        "scores": ("Score by level", ["level", "basis", "missing", "unscored"], "score"),
        "differences": ("Level minus original, on the same questions", ["level", *_TEST], "difference"),
        "flips": (f"Share of questions with scores at least {found.gap:g} apart", ["level", "between"], "share"),
        "excess": ("Flips between wordings minus flips between repeats", ["level", *_TEST], "difference"),
        "worst": ("Mean of each question's lowest score", ["over"], "score"),
    }
    value, lines = dict(vars(found)), [f"Criterion {found.criterion}.", *found.findings.sentence]
    for key, (title, columns, name) in parts.items():
        value[key], rows = _figures(getattr(found, key), ["agent", *columns], name)
        lines += [f"\n{title}:", table(rows, "")] if rows else []
    show(value, "\n".join(lines))


@command("flips")
def _flips(agent: str, /, *, workspace: Opened, scope: ScopeFlags, gap: FlipGap = None, limit: Limit = None) -> None:
    """The answers of one agent whose score flips with the wording."""
    found = workspace.flips(agent, scope.set_name, **scope.selection, gap=gap)
    answers = _first(found.answers, limit)
    value = vars(found) | {"cells": found.cells[["question_id", "level", "score", "n"]], "answers": answers}
    lines = [f"{_heading(answers, found.answers, 'flip')} of {found.agent} on {found.criterion}."]
    for row in records(answers):
        lines += [
            f"\n{row['question_id']}",
            f"  original, score {row['original_score']:.3g}: {quoted(row['original'], 100)}",
            f"    {quoted(row['original_answer'], 100)}",
            f"  {row['level']}, score {row['score']:.3g}: {quoted(row['variant'], 100)}",
            f"    {quoted(row['answer'], 100)}",
        ]
    show(value, "\n".join(lines))


@command("corrected")
def _corrected(
    *,
    workspace: Opened,
    scope: ScopeFlags,
    differences: bool = False,
    against: Annotated[str | None, Parameter(metavar="AGENT")] = None,
) -> None:
    """Scores by the judges alone, by people alone, and corrected.

    Args:
        differences: Between every two agents, in place of scores.
        against: The differences between this agent and each other one.
    """
    if differences or against:
        found, name = workspace.corrected_comparisons(scope.set_name, **scope.selection, against=against), "difference"
        columns = ["a", "b", "way", "labels", "saved", "p", "p_holm"]
    else:
        found, name = workspace.corrected_scores(scope.set_name, **scope.selection), "score"
        columns = ["criterion", "agent", "way", "labels", "saved"]
    value, rows = _figures(found, columns, name)
    show(value, table(rows, "No agent is in view."))


def _figures(frame: pd.DataFrame, columns: list[str], name: str) -> tuple[list[Row], list[Row]]:
    """A frame's `columns` with its estimate under `name`: for JSON, and for a table."""
    return for_json(frame, name, *columns), for_table(frame, name, *columns)


def _first(frame: pd.DataFrame, limit: int | None) -> pd.DataFrame:
    return frame[: limit or (None if as_json() else _LISTED)]


def _heading(shown: pd.DataFrame, every: pd.DataFrame, noun: str) -> str:
    return ("" if len(shown) == len(every) else f"The first {len(shown):,} of ") + counted(len(every), noun)
