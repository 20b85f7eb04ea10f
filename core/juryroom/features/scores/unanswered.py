"""The rows of a score sheet for what an agent was asked and did not answer."""

import json

import numpy as np
import pandas as pd

from juryroom.defaults import LEAST_SHARE
from juryroom.domain.records import ORIGINAL, Criterion
from juryroom.domain.scales import Scale
from juryroom.domain.scope import Scope
from juryroom.stats.arrays import Mask
from juryroom.store import answers, failures, members, runs
from juryroom.store.database import Tables

_COLUMNS = ["question_id", "formality", "repeat", "tags", "agent", "stale"]
_SIDES = ["agent", "other_agent"]


def rows(
    tables: Tables, set_id: str, scope: Scope, criterion: Criterion, items: pd.DataFrame, shown: Mask
) -> pd.DataFrame:
    """A row for each failed call that counts on this criterion; on pairs, one for each opponent that it had.

    The criterion's `items` are `shown` if in scope. `failed` and `other_failed` mark a side's own failure.
    """
    calls = failures.calls(tables, set_id)
    calls = calls if scope.run is not None or calls.empty else calls[~calls.stale]
    if calls.empty:
        return calls
    rated = items[shown]
    planned, rivals = _planned(tables, set_id, scope, criterion, calls)
    if scope.run is None:
        planned |= _imported(tables, set_id, calls, rated)
    failed = calls[calls.failed & planned]
    if criterion.scale.kind == "pairwise":
        return _games(failed, calls, rated, rivals)
    # An answer that was never given neither shows a failure mode nor lacks it, so there it is missing.
    return _scored(failed[_COLUMNS].assign(failed=failed.own & (not criterion.is_failure_mode)), criterion.scale)


def _planned(
    tables: Tables, set_id: str, scope: Scope, criterion: Criterion, calls: pd.DataFrame
) -> tuple[pd.Series, set[tuple[str, str]]]:
    """Which calls belong to a run that judges this criterion, and the couples of agents in such runs."""
    agents, planned, rivals = members.every(tables, "agents", set_id), pd.Series(False, calls.index), set()
    versions = calls.versions.explode()
    for run in runs.of_set(tables, set_id):
        plan = run["plan"]
        judged = members.criterion_names(tables, set_id, [Criterion.from_json(one) for one in plan["criteria"]])
        if scope.run not in (None, run["number"]) or criterion.name not in judged:
            continue
        stored = {spec["name"] for spec in plan["agents"] if spec["kind"] == "imported"}
        called = {agent["name"] for agent in agents if json.loads(agent["spec"] or "null") in plan["agents"]}
        rivals |= {(a, b) for a in stored | called for b in stored | called}
        own = calls.agent.isin(stored) | (calls.agent.isin(called) & (calls.repeat <= plan["repeats"]))
        asked = versions.isin(set(plan["question_ids"])).groupby(level=0).any()
        planned |= own & asked & (plan["variants"] | (calls.formality == ORIGINAL))
    return planned, rivals


def _imported(tables: Tables, set_id: str, calls: pd.DataFrame, rated: pd.DataFrame) -> pd.Series:
    """Which calls of imported agents count.

    All do, unless other criteria rate answers that this one does not. It then takes the failures on its own questions.
    """
    agents = answers.agents(tables, set_id).query("imported").set_index("name").answers
    if not calls.agent[calls.failed].isin(agents.index).any():
        return pd.Series(False, calls.index)
    on_any_criterion = failures.rated_answers(tables, set_id).set_index("agent").answers.reindex(agents.index)
    sides = [rated[["question_id", "formality", "repeat", name]].set_axis(range(4), axis=1) for name in _SIDES]
    counts = pd.concat(sides).drop_duplicates()[3].value_counts().reindex(agents.index, fill_value=0)
    wholly = agents.index[(counts >= LEAST_SHARE * on_any_criterion) & (counts > 0)]
    partly = agents.index[(counts > 0) | (agents == 0)]
    return calls.agent.isin(wholly) | (calls.agent.isin(partly) & calls.question_id.isin(rated.question_id.unique()))


def _scored(failed: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    worst, best = scale.bounds
    own = failed.failed & (scale.kind != "nominal")
    return failed.assign(failed=own, score=np.where(own, worst, np.nan), low=worst, high=np.where(own, worst, best))


def _games(
    failed: pd.DataFrame, calls: pd.DataFrame, rated: pd.DataFrame, rivals: set[tuple[str, str]]
) -> pd.DataFrame:
    """An agent that failed loses to each opponent that answered, and ties with one that failed too."""
    met = set(rated[_SIDES].drop_duplicates().itertuples(index=False, name=None))
    rivals = rivals | met | {(b, a) for a, b in met}
    others = calls[["variant_id", "repeat", "agent", "failed", "own"]].assign(counts=calls.index.isin(failed.index))
    keys = ["variant_id", "repeat"]
    games = pd.merge(failed, others.add_prefix("other_"), left_on=keys, right_on=[f"other_{key}" for key in keys])
    known = np.array([couple in rivals for couple in zip(games.agent, games.other_agent, strict=True)], dtype=bool)
    once = ~games.other_failed | (games.other_counts & (games.agent < games.other_agent))
    played: Mask = known & np.asarray(once & (games.agent != games.other_agent))
    games = games[played]
    own, theirs = games.own, games.other_failed & games.other_own
    low = np.where(theirs, 0.5, 0.0)
    high = np.where(own, np.where(games.other_failed, 0.5, 0.0), 1.0)
    games = games.assign(failed=own, other_failed=theirs, score=np.where(low == high, low, np.nan), low=low, high=high)
    return games.loc[:, [*_COLUMNS, "other_agent", "failed", "other_failed", "score", "low", "high"]]
