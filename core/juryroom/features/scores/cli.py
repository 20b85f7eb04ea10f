"""The commands that give figures on the agents."""

from argparse import Namespace
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import pandas as pd

from juryroom.cli.figures import Rows, for_json, for_table, in_lines
from juryroom.cli.output import about, note, progress_bar, result, scope, table
from juryroom.cli.running import ended
from juryroom.domain.estimates import estimates_in
from juryroom.errors import JuryroomError, counted, quoted
from juryroom.features.scores import leaderboard
from juryroom.features.scores.comparisons import verdict
from juryroom.features.scores.leaderboard import Leaderboard
from juryroom.features.scores.sheet import COUNTS
from juryroom.frames import records
from juryroom.stats.correlation import METHODS
from juryroom.workspace import Workspace

_TEST = ["p", "p_holm", "apart"]
_SHOWN_COUNTS = ["ruled", "agent_failures", "missing"]
_LISTED = 20


def _scores(workspace: Workspace, a: Namespace) -> None:
    group = [] if a.by == "criterion" else ["group"]
    if a.of == "raters":
        if a.metric != "mean":
            raise JuryroomError("--metric applies to the agents' scores. Leave it out with --of raters.")
        frame = workspace.rater_scores(**scope(a), by=a.by)
        value, rows = _figures(frame, ["criterion", "rater", "kind", *group, "unscored"], "score")
        return result(a.json, value, table(rows, f"Nothing to score by {a.by}."))

    frame = workspace.scores(**scope(a), by=a.by, metric=a.metric)
    value, rows = _figures(frame, ["criterion", "agent", *group, "basis", "panel", "labels", *COUNTS], "score")
    if group or a.metric != "mean" or frame.empty:
        _, rows = _figures(frame, ["criterion", "agent", *group, "basis", *_SHOWN_COUNTS], "score")
        _notes([leaderboard.source(frame)] * (a.by != "rater"))
        return result(a.json, value, table(rows, f"Nothing to score by {a.by}."))
    boards = [workspace.leaderboard(**scope(a) | {"criterion": name}) for name in frame.criterion.unique()]
    _notes(line for board in boards for line in board.notes)
    places = {(board.criterion, agent): place for board in boards for agent, place in _places(board).items()}
    value = [row | places[row["criterion"], row["agent"]] for row in value]
    return result(a.json, value, "\n\n".join(map(_board_text, boards)))


def _places(board: Leaderboard) -> dict[str, dict[str, Any]]:
    """What the leaderboard adds to each agent's score in JSON."""
    gaps = for_json(board.neighbours, "difference", "a", "b", *_TEST, "test")
    following = {gap.pop("a"): {"agent": gap.pop("b"), **gap} for gap in gaps}
    strengths = dict(zip(board.strengths.agent, estimates_in(board.strengths), strict=True))
    places = {}
    for row in records(board.agents):
        agent = row["agent"]
        places[agent] = {name: row[name] for name in ("rank", "best_rank", "worst_rank")} | {
            "next": following.get(agent)
        }
        if strength := strengths.get(agent):
            places[agent] |= {"pool": row["pool"], "strength": strength.to_json(), "strength_warning": strength.warning}
    return places


def _board_text(board: Leaderboard) -> str:
    following = {row["a"]: row for row in records(board.neighbours)}
    strengths = dict(zip(board.strengths.agent, estimates_in(board.strengths), strict=True))
    rows = []
    for row, score in zip(records(board.agents), estimates_in(board.agents), strict=True):
        gap, strength = following.get(row["agent"]), strengths.get(row["agent"])
        rows.append(
            {
                **({"pool": row["pool"]} if board.agents.pool.nunique() > 1 else {}),
                "rank": row["rank"],
                "plausible": row["best_rank"] and f"{row['best_rank']} to {row['worst_rank']}",
                "agent": row["agent"],
                **({"Bradley-Terry strength (95% interval)": strength} if strengths else {}),
                "score (95% interval)": score,
                "apart from next (Holm)": gap and verdict(gap),
                **{name: row[name] for name in _SHOWN_COUNTS},
                "warning": (strength and strength.warning) or score.warning,
            }
        )
    return f"Criterion {board.criterion}. {board.sentence}\n{table(rows, '')}\n{board.source}"


def _panel(workspace: Workspace, a: Namespace) -> None:
    if a.rate_the_rest:
        forecast = workspace.forecast_the_rest(a.set_name, criterion=a.criterion)
        _notes([*forecast.notes, str(forecast)])
        with progress_bar() as show:
            run = workspace.rate_the_rest(a.set_name, criterion=a.criterion, on_progress=show)
        return ended(a, run)
    if a.use or a.reset:
        workspace.set_panel(a.use, a.set_name, criterion=a.criterion)
    judges = records(workspace.panel(a.set_name, criterion=a.criterion))
    return result(a.json, judges, table(judges, "No judge has rated these answers."))


def _compare(workspace: Workspace, a: Namespace) -> None:
    found = workspace.compare(**scope(a), a=a.a, b=a.b, metric=a.metric)
    gap, differing = found.difference, _first(found.differing, a)
    _notes(found.notes)
    value = {
        **{name: getattr(found, name) for name in ("criterion", "metric", "a", "b")},
        **{name: getattr(found, name).to_json() for name in ("a_score", "b_score", "difference")},
        **{name: getattr(gap, name) for name in ("basis", "p", "test", "a_better", "b_better")},
        **about(gap),
        "sentence": found.sentence,
        "differing": differing,
        "notes": found.notes,
    }
    rows = [
        {
            "id": row["question_id"],
            "question": quoted(row["question"], 40),
            "A": f"{row['a_score']:.3g}",
            "B": f"{row['b_score']:.3g}",
            "A's answer": quoted(row["a_answer"], 30),
            "B's answer": quoted(row["b_answer"], 30),
        }
        for row in differing
    ]
    figures = {f"A, {found.a}": found.a_score, f"B, {found.b}": found.b_score, "A minus B": gap}
    lines = [
        f"Criterion {found.criterion}, {found.metric}, with 95% intervals over questions.",
        *in_lines(figures),
        found.sentence + (f" Test: {gap.test}." if gap.test else ""),
        f"\n{_heading(differing, found.differing, 'question')} on which they differ:" if rows else "",
        table(rows, "They differ on no question that both have a score for."),
    ]
    result(a.json, value, "\n".join(lines))


def _comparisons(workspace: Workspace, a: Namespace) -> None:
    frame = workspace.comparisons(**scope(a), against=a.against)
    value, rows = _figures(frame, ["a", "b", "basis", *_TEST, "test", "a_better", "b_better"], "difference")
    _notes(["A difference is a minus b. Its interval holds for that pair alone; p_holm allows for all."])
    result(a.json, value, table(rows, "A comparison needs two agents."))


def _rankings(workspace: Workspace, a: Namespace) -> None:
    found = workspace.rankings(**scope(a), against=a.against, correlation=a.correlation)
    matches, match_rows = _figures(found.matches, ["rater", "kind"], "correlation")
    _notes(found.notes)
    value = {
        "criterion": found.criterion,
        "against": found.against,
        "sentence": found.sentence,
        "ranks": for_json(found.ranks, "score", "rater", "agent", "rank"),
        "matches": matches,
        "reversals": records(found.reversals),
        "notes": found.notes,
    }
    ranks: dict[str, dict[str, Any]] = {}
    for row in records(found.ranks):
        ranks.setdefault(row["agent"], {"agent ": row["agent"]})[row["rater"]] = row["rank"] or "no score"
    lines = [
        f"Criterion {found.criterion}. {found.sentence}\n",
        table(list(ranks.values()), "No agent has a score."),
        f"\n{METHODS[a.correlation]} between each order and that of {found.against or 'people'}:",
        table(match_rows, "There is no other rater."),
    ]
    result(a.json, value, "\n".join(lines))


def _formality(workspace: Workspace, a: Namespace) -> None:
    found = workspace.formality(**scope(a), gap=a.gap, margin=a.margin)
    _notes([leaderboard.source(found.scores), *found.notes])
    parts = {
        "scores": ("Score by level", ["level", "basis", "missing", "unscored"], "score"),
        "differences": ("Level minus original, on the same questions", ["level", *_TEST], "difference"),
        "flips": (f"Share of questions with scores at least {found.gap:g} apart", ["level", "between"], "share"),
        "excess": ("Flips between wordings minus flips between repeats", ["level", *_TEST], "difference"),
        "worst": ("Mean of each question's lowest score", ["over"], "score"),
    }
    value = {
        "criterion": found.criterion,
        "gap": found.gap,
        "margin": found.margin,
        "findings": records(found.findings),
    }
    lines = [f"Criterion {found.criterion}.", *found.findings.sentence]
    for key, (title, columns, name) in parts.items():
        value[key], rows = _figures(getattr(found, key), ["agent", *columns], name)
        lines += [f"\n{title}:", table(rows, "")] if rows else []
    result(a.json, value | {"notes": found.notes}, "\n".join(lines))


def _flips(workspace: Workspace, a: Namespace) -> None:
    found = workspace.flips(**scope(a), agent=a.agent, gap=a.gap)
    answers = _first(found.answers, a)
    value = {
        **{name: getattr(found, name) for name in ("criterion", "agent", "gap")},
        "cells": records(found.cells[["question_id", "level", "score", "n"]]),
        "answers": answers,
    }
    lines = [f"{_heading(answers, found.answers, 'flip')} of {found.agent} on {found.criterion}."]
    for row in answers:
        lines += [
            f"\n{row['question_id']}",
            f"  original, score {row['original_score']:.3g}: {quoted(row['original'], 100)}",
            f"    {quoted(row['original_answer'], 100)}",
            f"  {row['level']}, score {row['score']:.3g}: {quoted(row['variant'], 100)}",
            f"    {quoted(row['answer'], 100)}",
        ]
    result(a.json, value, "\n".join(lines))


def _corrected(workspace: Workspace, a: Namespace) -> None:
    if a.differences or a.against:
        found, name = workspace.corrected_comparisons(**scope(a), against=a.against), "difference"
        columns = ["a", "b", "way", "labels", "saved", "p", "p_holm"]
    else:
        found, name = workspace.corrected_scores(**scope(a)), "score"
        columns = ["criterion", "agent", "way", "labels", "saved"]
    value, rows = _figures(found, columns, name)
    result(a.json, value, table(rows, "No agent is in view."))


def note_source(workspace: Workspace, a: Namespace) -> None:
    """Says on standard error what the scores behind a check rest on, if there are any."""
    with suppress(JuryroomError):
        _notes([leaderboard.source(workspace.scores(**scope(a)))])


def _figures(frame: pd.DataFrame, columns: list[str], name: str) -> tuple[Rows, Rows]:
    """A frame's `columns` with its estimate under `name`: for JSON, and for a table."""
    return for_json(frame, name, *columns), for_table(frame, name, *columns)


def _first(frame: pd.DataFrame, a: Namespace) -> Rows:
    return records(frame[: a.limit or (None if a.json else _LISTED)])


def _heading(shown: Rows, every: pd.DataFrame, noun: str) -> str:
    return ("" if len(shown) == len(every) else f"The first {len(shown):,} of ") + counted(len(every), noun)


def _notes(lines: Iterable[str]) -> None:
    for line in filter(None, dict.fromkeys(lines)):
        note(line)


COMMANDS: dict[str, Callable[[Workspace, Namespace], None]] = {
    "scores": _scores,
    "panel": _panel,
    "compare": _compare,
    "comparisons": _comparisons,
    "rankings": _rankings,
    "formality": _formality,
    "flips": _flips,
    "corrected": _corrected,
}
