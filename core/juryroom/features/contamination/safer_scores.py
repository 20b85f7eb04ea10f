"""Scores on questions that a model is less likely to have seen, and when a gap to the suspect ones is evidence."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from juryroom.domain.estimate import Estimate
from juryroom.domain.estimates import estimate_frame
from juryroom.domain.findings import Finding
from juryroom.domain.scales import Scale
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, counted
from juryroom.features.scores import leaderboard, loading, rated_items, scoring
from juryroom.features.scores.leaderboard import Leaderboard
from juryroom.features.scores.sheet import Sheet
from juryroom.features.sets import templates
from juryroom.frames import records
from juryroom.stats.comparison import unpaired_difference
from juryroom.store.database import Database

# One side of a 95% interval.
SIGNIFICANCE = 0.025
# "No evidence" needs an interval that rules out a gap of this share of the scale, from at least this many questions.
# A smaller sample could miss a tenth of the questions that swing by the whole scale.
MARGIN = 0.1
FEWEST_TO_RULE_OUT = 36
# With fewer questions in a group, its interval is too rough to count a gap as evidence.
FEWEST_TO_TEST = 10

_PLACES = ["pool", "rank", "best_rank", "worst_rank"]


@dataclass(frozen=True)
class SaferScores:
    """`scores` has each agent's on each `group` of questions, with its `items`. `differences` is suspect minus safer.

    A difference is `beyond_chance` if it stays above 0 in an interval widened for the number of agents. `ranks` has
    each agent's place on the safer questions, and under `full_` that on all. `ranking` is the safer ones' leaderboard.
    """

    criterion: str
    scores: pd.DataFrame
    differences: pd.DataFrame
    ranks: pd.DataFrame
    ranking: Leaderboard
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]

    def ranks_in_words(self) -> list[tuple[str, str, str]]:
        """Each agent, its rank on the safer questions and its rank on all, both with their plausible range."""

        def words(pool: int, rank: int | None, best: int | None, worst: int | None) -> str:
            if rank is None:
                return "none"
            return f"{rank}" + (f" ({best} to {worst})" if best else "") + (f" in pool {pool}" if pool > 1 else "")

        return [
            (row["agent"], words(*(row[name] for name in _PLACES)), words(*(row[f"full_{name}"] for name in _PLACES)))
            for row in records(self.ranks)
        ]


@dataclass(frozen=True)
class Contrast:
    """One agent's two scores. It is `complete` if every question of the set has a score in one of the groups."""

    agent: str
    figures: Mapping[str, Estimate]
    items: Mapping[str, list[str]]
    gap: Estimate
    beyond_chance: bool
    complete: bool


def load_scores(database: Database, scope: Scope) -> Sheet:
    sheet = loading.load(database, scope)
    if sheet.scale.kind == "nominal":
        raise JuryroomError(f"{sheet.criterion.name} has categories and no score. Choose another criterion.")
    return sheet


def or_not_checked(check: str, work: Callable[[], list[Finding]]) -> list[Finding]:
    """The findings of `work`. If it refuses or finds none, one that says why the check was not made."""
    try:
        return work() or [Finding(check, "", "not checked", "No agent has a score in view.", "Run agents and judges.")]
    except JuryroomError as refusal:
        return [Finding(check, "", "not checked", str(refusal))]


def margin(scale: Scale) -> float:
    return MARGIN * (scale.bounds[1] - scale.bounds[0])


def rules_out(gap: Estimate, scale: Scale, questions: int) -> bool:
    return gap.high is not None and gap.high < margin(scale) and questions >= FEWEST_TO_RULE_OUT


def unchanged(sheet: Sheet) -> set[str]:
    """The questions not edited since they were answered. Flags and dates say nothing about an earlier text."""
    items = sheet.rows
    return sheet.questions.keys() - set(items.question_id[items.stale])


def contrasts(sheet: Sheet, groups: Mapping[str, Mapping[str, str]], suspect: str, safer: str) -> list[Contrast]:
    """`groups` has, for each agent to compare, the group of each question."""
    widened = 1 - 2 * SIGNIFICANCE / max(len(groups), 1)
    found = []
    for agent, own in sheet.by_agent.items():
        if agent not in groups:
            continue
        group = own.question_id.map(groups[agent])
        sides = {name: own[group == name] for name in (suspect, safer)}
        figures = {name: scoring.score(sheet, side) for name, side in sides.items()}
        gap = unpaired_difference(*figures.values())
        wide = unpaired_difference(*(scoring.score(sheet, side, confidence=widened) for side in sides.values()))
        sizes = [figure.questions for figure in figures.values()]
        beyond = wide.low is not None and wide.low > 0 and min(sizes) >= FEWEST_TO_TEST
        items = {name: rated_items.of(sheet, side) for name, side in sides.items()}
        found.append(Contrast(agent, figures, items, gap, beyond, sum(sizes) >= len(sheet.questions)))
    return found


def finding(check: str, sheet: Sheet, contrast: Contrast, advice: str) -> Finding:
    """`advice` is given if there is evidence."""
    if sheet.scale.kind == "pairwise":
        why = "A share of wins moves with the other agents, so its gap is not tested. Compare the two rankings."
        return Finding(check, contrast.agent, "not checked", why)
    agent, gap, (suspect, safer) = contrast.agent, contrast.gap, contrast.figures
    sizes = {name: figure.questions for name, figure in contrast.figures.items()}
    counts = f"{counted(sizes[suspect], 'question')} and {sizes[safer]:,}"
    if gap.value is None:
        each = " and ".join(f"{counted(count, 'question')} {name}" for name, count in sizes.items())
        return Finding(check, agent, "not checked", f"Nothing to compare, with a score on {each}.")
    figure = f"{suspect.capitalize()} minus {safer}: {gap.as_text('+z.3f', named=True, why=False)}, on {counts}."
    if contrast.beyond_chance:
        return Finding(check, agent, "evidence", figure, advice)
    limit = f"a gap of {margin(sheet.scale):g} or more"
    if not rules_out(gap, sheet.scale, min(sizes.values())):
        return Finding(check, agent, "inconclusive", f"{figure} That neither shows nor rules out {limit}.")
    if not contrast.complete:
        rest = f"{figure} That rules out {limit} on those, but the set has {len(sheet.questions):,}."
        return Finding(check, agent, "inconclusive", rest)
    return Finding(check, agent, "no evidence", f"{figure} That rules out {limit}.")


@dataclass(frozen=True)
class Compared:
    """A comparison of two groups of questions. `safer` is the part of the `sheet` to rank on."""

    sheet: Sheet
    safer: Sheet
    contrasts: Sequence[Contrast]
    findings: list[Finding]
    notes: Sequence[str]

    def scores(self) -> SaferScores:
        """With the tables and the two rankings, which the findings do not need."""
        ends = self.sheet.ends
        figures = [
            ({"agent": one.agent, "group": name, "items": one.items[name]} | ends, figure)
            for one in self.contrasts
            for name, figure in one.figures.items()
        ]
        differences = [({"agent": one.agent, "beyond_chance": one.beyond_chance}, one.gap) for one in self.contrasts]
        full, ranking = leaderboard.leaderboard(self.sheet), leaderboard.leaderboard(self.safer)
        before = full.agents[["agent", *_PLACES]].rename(columns={name: f"full_{name}" for name in _PLACES})
        ranks = before.merge(ranking.agents[["agent", *_PLACES]], how="left", on="agent")
        return SaferScores(
            self.sheet.criterion.name,
            estimate_frame(figures, ["agent", "group", "items", *ends]),
            estimate_frame(differences, ["agent", "beyond_chance"]),
            ranks.sort_values(["pool", "rank"], kind="stable", ignore_index=True),
            ranking,
            tuple(self.findings),
            (*self.notes, *full.notes),
        )


def on_templates(database: Database, scope: Scope) -> pd.DataFrame:
    """Each agent's score on the set's templates alone, where each template weighs the same."""
    sheet = load_scores(database, scope)
    with database.read() as tables:
        keys = [key for one in templates.of_set(tables, sheet.set_id).values() for key in one.keys]
    rows = []
    for agent, own in sheet.on_questions(keys).by_agent.items():
        instances, items = own.question_id[own.score.notna()].nunique(), rated_items.of(sheet, own)
        score = scoring.score(sheet, own.assign(question=own.cluster))
        rows.append(({"agent": agent, "instances": instances, "items": items}, score))
    return estimate_frame(rows, ["agent", "instances", "items"])
