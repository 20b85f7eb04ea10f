"""What an agent's answer takes in money, tokens, time and steps, and what the judging took."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from juryroom import stats
from juryroom.domain.estimate import Estimate
from juryroom.domain.estimates import estimate_frame, estimates_in
from juryroom.domain.scales import fold, folded
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, counted, dollars, listed, quoted
from juryroom.features.ratings import clusters as stored_clusters
from juryroom.features.ratings.clusters import Clusters
from juryroom.features.ratings.table import choose
from juryroom.frames import records
from juryroom.store import costs as stored_costs
from juryroom.store import members, questions, runs
from juryroom.store.database import Database

MEASURES = {
    "cost": "Cost in US dollars",
    "tokens": "Tokens",
    "input_tokens": "Input tokens",
    "output_tokens": "Output tokens",
    "seconds": "Seconds",
    "steps": "Steps",
    "tool_calls": "Tool calls",
}
_FILTERS = {"agents": ("agent", "agent"), "tags": ("tags", "tag"), "formality": ("formality", "formality level")}
_COLUMNS = ["agent", "measure", "answers", "unknown", "total"]
_TYPES = {"cost": "Float64", "seconds": "Float64", "input_tokens": "Int64", "output_tokens": "Int64"}


@dataclass(frozen=True)
class Costs:
    """`agents` has a row for each `agent` and `measure`: the mean per answer, and the `total` over its `answers`.

    An answer for which the measure is `unknown` is in neither, and there are no rows if the set records no measure.
    `judges` has the sums over each judge's calls, which are no part of any agent's figures.
    """

    agents: pd.DataFrame
    judges: pd.DataFrame
    notes: tuple[str, ...]

    @property
    def known(self) -> list[str]:
        """The measures that some agent has a figure for. First come those that most agents have."""
        counts = self.agents.groupby("measure", sort=False).value.count()
        return list(counts[counts > 0].sort_values(ascending=False, kind="stable").index)

    def of(self, measure: str) -> pd.DataFrame:
        return self.agents[self.agents.measure == measure].reset_index(drop=True)

    def agents_in_words(self) -> list[dict[str, object]]:
        """A row for each agent and measure that some agent has, with each cell as text."""
        shown = self.agents[self.agents.measure.isin(self.known)]
        return [
            {
                "Agent": row["agent"],
                "Measure": MEASURES[row["measure"]],
                "Per answer (95% interval)": figure_text(figure, row["measure"]),
                "n": f"{figure.n:,} from {figure.sample}",
                "Total": amount(row["total"], row["measure"], total=True),
            }
            for row, figure in zip(records(shown), estimates_in(shown), strict=True)
        ]

    def judges_in_words(self) -> list[dict[str, object]]:
        return [
            {
                "Judge": row["judge"],
                "Calls": f"{row['calls']:,}",
                "Cost": ("at least " if 0 < row["unpriced"] < row["calls"] else "") + amount(row["cost"], "cost"),
                **{MEASURES[name]: amount(row[name], name, total=True) for name in _TYPES if name != "cost"},
            }
            for row in records(self.judges)
        ]


def amount(value: float | None, measure: str, *, total: bool = False) -> str:
    if value is None:
        return "unknown"
    if measure == "cost":
        return dollars(value)
    return f"{value:,.0f}" if value >= 100 or (total and value % 1 == 0) else f"{value:.3g}"


def costs(database: Database, scope: Scope) -> Costs:
    """The criterion and the raters choose only among the judges' calls."""
    with questions.reading(database, scope.set_name) as (tables, set_id):
        run = None if scope.run is None else runs.numbered(tables, scope.run)
        if run and run["set_id"] != set_id:
            raise JuryroomError(f"Run {scope.run} belongs to another set than {scope.set_name}.")
        run_id, criteria = run["id"] if run else None, choose(members.criteria(tables, set_id), scope.criterion)
        judges = stored_costs.of_judges(tables, set_id, [one.id for one in criteria], run_id).astype(_TYPES)
        answers = stored_costs.of_answers(tables, set_id, run_id) if stored_costs.are_recorded(tables, set_id) else None
        clusters = stored_clusters.of_set(tables, set_id)
    if scope.raters is not None:
        judges = judges[judges.judge.map(fold).isin(folded(scope.raters))].reset_index(drop=True)
    if answers is None:
        return Costs(estimate_frame([], _COLUMNS), judges, ())
    answers = _filtered(answers, scope)
    answers = answers.assign(tokens=answers.input_tokens + answers.output_tokens)
    rows, notes = [], list(clusters.notes(answers.question_id))
    for agent, own in answers.groupby("agent", sort=False):
        for measure in MEASURES:
            about = {"agent": agent, "measure": measure, "answers": len(own), "unknown": int(own[measure].isna().sum())}
            rows.append((about | {"total": own[measure].sum(min_count=1)}, per_answer(own, measure, clusters)))
        notes += _notes(str(agent), own)
    if len(judges) and any(getattr(scope, facet) is not None for facet in _FILTERS):
        notes.append("The judges' sums are over all their calls, whatever the filters.")
    frame = estimate_frame(rows, _COLUMNS, {"total": "Float64"})
    return Costs(frame, judges, tuple(notes))


def _filtered(answers: pd.DataFrame, scope: Scope) -> pd.DataFrame:
    keep = pd.Series(True, answers.index)
    for facet, (column, noun) in _FILTERS.items():
        if (given := getattr(scope, facet)) is None:
            continue
        names = answers[column].explode().dropna()
        stored = names.unique()
        asked = [given] if isinstance(given, str) else given
        if unknown := [quoted(name) for name in asked if fold(name) not in folded(list(stored))]:
            there = listed(stored) or "none"
            raise JuryroomError(f"No answer in view has the {noun} {listed(unknown)}. There are: {there}.")
        keep &= answers.index.isin(names.index[names.isin([name for name in stored if fold(name) in folded(given)])])
    return answers[keep]


def per_answer(answers: pd.DataFrame, measure: str, clusters: Clusters) -> Estimate:
    """The mean over questions, with a score's interval.

    Amounts are skewed and have no upper end, so it allows for an unseen question as far again as the others range.
    """
    known = answers[answers[measure].notna()]
    if known.empty:
        return Estimate(None, None, None, 0, "no price is known" if measure == "cost" else "it was not recorded")
    keys, values = known.question_id, known[measure].to_numpy(dtype=float)
    least, spread = float(values.min()), float(np.ptp(values))
    bounds = (max(least - spread, min(least, 0)), least + 2 * spread) if spread else None
    found = stats.mean_score(values, questions=pd.factorize(keys)[0], clusters=clusters.units(keys), bounds=bounds)
    if not spread and len(values) > 1:
        found = replace(found, reason="it is the same for every answer")
    if unknown := len(answers) - len(known):
        found = replace(found, warning=f"it is unknown for {unknown:,} of {counted(len(answers), 'answer')}")
    return clusters.described(found, keys)


def _notes(agent: str, answers: pd.DataFrame) -> list[str]:
    unknown = {title.lower(): int(answers[name].isna().sum()) for name, title in MEASURES.items() if "_" not in name}
    notes = []
    if partly := [f"{name} for {count:,}" for name, count in unknown.items() if 0 < count < len(answers)]:
        words = listed(partly).replace(" in us dollars", "")
        notes.append(f"Of the {len(answers):,} answers of {agent}, unknown and left out: {words}.")
    if unreported := int(answers.unreported[answers.cost.notna()].sum()):
        notes.append(f"{counted(unreported, 'failed attempt')} of {agent} reported no cost, so it may have cost more.")
    return notes


def figure_text(figure: Estimate, measure: str, *, why: bool = True) -> str:
    if figure.value is None:
        return f"unknown: {figure.reason}" if why else "unknown"
    ends = f"{amount(figure.low, measure)} to {amount(figure.high, measure)}"
    return f"{amount(figure.value, measure)} ({figure.interval_text(why=why) if figure.low is None else ends})"
