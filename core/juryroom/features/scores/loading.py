"""Make a score sheet from what is stored. This is the one way in which any score is loaded."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from juryroom.domain.scales import Scale, fold, folded
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.features.labels import sample as samples
from juryroom.features.labels.sample import Sample
from juryroom.features.ratings import identical
from juryroom.features.ratings import table as panels
from juryroom.features.ratings.identical import Identical
from juryroom.features.ratings.table import Panel
from juryroom.features.scores import judges, labelled, unanswered, votes
from juryroom.features.scores.judges import Judge
from juryroom.features.scores.labelled import FEWEST_LABELS, Labelled
from juryroom.features.scores.sheet import CORRECTED, JUDGES, PEOPLE, Agent, Sheet
from juryroom.features.sets import templates
from juryroom.frames import places, within
from juryroom.store import cache, failures, members, questions, runs, verdicts
from juryroom.store.database import Database

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

_NOUNS = {"agents": "agent", "tags": "tag", "formality": "formality level"}
_SWAPPED = [("agent", "other_agent"), ("failed", "other_failed"), ("low", "high"), ("judged_low", "judged_high")]
_SHARES = ["score", "low", "high", "judged", "judged_low", "judged_high", "people"]
_BLANKS = {"place": -1, "answer": -1, "other_failed": False, "ruled": False, "settled": False, "turned": False}


def load(database: Database, scope: Scope) -> Sheet:
    """The sheet of the one criterion in scope."""
    with database.read() as tables:
        name = panels.criterion_of(tables, scope).criterion.name
    raters = None if scope.raters is None else tuple([scope.raters] if isinstance(scope.raters, str) else scope.raters)
    whole = Scope(scope.set_name, name, raters, scope.run)
    return _in_view(cache.remembered(database, ("sheet", whole), partial(_sheet, database, whole)), database, scope)


def load_each(database: Database, scope: Scope) -> list[Sheet]:
    """A sheet for each criterion in scope."""
    with database.read() as tables:
        stored = members.criteria(tables, questions.find_set(tables, scope.set_name))
    return [load(database, replace(scope, criterion=c.criterion.name)) for c in panels.choose(stored, scope.criterion)]


def _sheet(database: Database, scope: Scope) -> Sheet:
    """Of all the agents and questions, so that a filter changes neither the panel nor the correction."""
    labels, shown = _verdicts(database, scope)
    panel = labels.panel
    scale, items = panel.criterion.scale, panel.items
    with database.read() as tables:
        set_id, criterion_id = questions.find_set(tables, scope.set_name), panels.criterion_of(tables, scope).id
        failed = unanswered.rows(tables, set_id, scope, panel.criterion, items[shown])
        hedges = failures.hedges(tables, criterion_id)
        unrated = verdicts.unrated(tables, set_id, criterion_id, len(items), pairs=scale.kind == "pairwise")
        template = {key: name for name, one in templates.of_set(tables, set_id).items() for key in one.keys}
    orders, hedged = _with_hedges(panel, hedges)

    people = votes.count(
        orders, ~np.isnan(panel.numbers), [[c] for c in np.flatnonzero(panel.people).tolist()], scale
    ).score
    touched = panel.people.any() or items.ruling.notna().any()
    same = labels.identical() if touched else identical.apart(len(items))
    rulings = identical.with_shared_rulings(database, scope.set_name, panel, same).rulings
    people = _shared(people, same)
    settled = np.where(np.isnan(rulings), people, rulings)

    found = judges.candidates(database, scope, panel)
    given = {judge.name: panel.asked[:, judge.columns].any(axis=1) & shown for judge in found.voting}
    panel_of = judges.panels_of(found, _by_agent(items, given))
    judged, failed_by_hedge = _judged(panel, orders, hedged, panel_of)
    complete = _by_agent(items, {"all": shown, "open": shown & np.isnan(settled)})
    by_people = set(complete.index[(complete["all"] > 0) & (complete["open"] == 0)])

    sample = None
    if panel.people.any() and len(by_people) < (complete["all"] > 0).sum():
        each = [votes.count(orders, panel.asked, [judge.columns], scale).score for judge in found.predicting]
        known = shown & (items.agent.isin(by_people) | items.other_agent.isin(by_people)).to_numpy(dtype=bool)
        sample = labelled.of(labels, same, np.array(each).reshape(-1, len(items)).T, np.where(known, settled, np.nan))

    open_ = np.isnan(settled)
    rows = items.drop(columns="ruling").assign(
        place=np.arange(len(items)),
        answer=same.group,
        turned=same.turned,
        people=people,
        ruled=~np.isnan(rulings),
        settled=~open_,
        failed=failed_by_hedge & open_,
        other_failed=False,
        **{name: np.where(open_, own, settled) for name, own in judged._asdict().items()},
        **dict(zip(("judged", "judged_low", "judged_high"), judged, strict=True)),
    )
    lent = rows[items.stale & ~shown & (False if sample is None else sample.weights > 0)]
    if len(failed):
        failed = failed.assign(judged=failed.score, judged_low=failed.low, judged_high=failed.high, people=failed.score)
        failed = failed.assign(**{name: blank for name, blank in _BLANKS.items() if name not in failed})
    rows = pd.concat([rows[shown], lent, *([failed] if len(failed) else [])], ignore_index=True)
    rows = rows.assign(lent=np.arange(len(rows)) - shown.sum() >= 0) if len(lent) else rows.assign(lent=False)
    rows = for_each_agent(numbered(rows.assign(lent=rows.lent & (rows.place >= 0)), template, scale), scale)
    own = rows[~rows.lent]
    agents = _agents(own, panel_of, by_people, sample)
    unrated = unrated if scope.run is None else unrated[:0]
    stale = 0 if scope.run is not None else int(items.stale.sum())
    return Sheet(
        database,
        scope,
        set_id,
        replace(panel, stale=stale),
        orders,
        found,
        agents,
        own,
        rows[rows.lent],
        unrated,
        sample,
    )


def _verdicts(database: Database, scope: Scope) -> tuple[Sample, Mask]:
    """Every item's verdicts by the raters in scope, and which items are in scope. A run is shown as it was."""
    raters = scope.raters
    if scope.run is not None:
        [of_run] = panels.load(database, scope, single=True)
        with database.read() as tables:
            plan = runs.numbered(tables, scope.run)["plan"]
            stored = members.every(tables, "raters", questions.find_set(tables, scope.set_name))
        own = (one for one in stored if one["kind"] == "human" or json.loads(one["spec"] or "0") in plan["judges"])
        raters = raters or [one["name"] for one in own]
    if raters is None:
        sample = samples.shared(database, scope.set_name, str(scope.criterion))
    else:
        [panel] = panels.load(database, Scope(scope.set_name, scope.criterion, raters), single=True, stale=True)
        panel = panel.of_raters(np.asarray(panel.asked.any(axis=0))) if scope.raters is None else panel
        sample = samples.of_panel(database, scope.set_name, panel)
    return sample, ~sample.stale if scope.run is None else within(sample.panel.items["item"], of_run.items["item"])


def _with_hedges(panel: Panel, hedges: pd.DataFrame) -> tuple[Floats, Mask]:
    """The verdicts by order, with the scale's worst where a rule found several answers, and where that is."""
    hedged = np.zeros(panel.asked.shape, dtype=bool)
    if hedges.empty or panel.criterion.scale.kind in ("nominal", "pairwise"):
        return panel.orders, hedged
    row, column = places(hedges["item"], panel.items["item"]), places(hedges.rater_id, panel.raters.id)
    known = (row >= 0) & (column >= 0)
    hedged[row[known], column[known]] = True
    hedged &= np.isnan(panel.numbers)
    return np.where(hedged[:, :, None], panel.criterion.scale.bounds[0], panel.orders), hedged


def _shared(scores: Floats, same: Identical) -> Floats:
    """An item without a score of its own takes that of its copies. Of two identical answers, neither is the better."""
    if np.isnan(scores).all():
        return scores
    scores = np.where(np.isnan(scores), same.shared(scores), scores)
    return np.where(same.level & ~np.isnan(scores), 0.5, scores)


def _by_agent(items: pd.DataFrame, marks: dict[str, Mask]) -> pd.DataFrame:
    """How many of each agent's items have each mark."""
    table = pd.DataFrame(marks, index=items.index)
    sides = [
        table.groupby(items[side], sort=False).sum() for side in ("agent", "other_agent") if items[side].notna().any()
    ]
    return pd.concat(sides).groupby(level=0, sort=False).sum() if sides else table.astype(int)


def _judged(
    panel: Panel, orders: Floats, hedged: Mask, panel_of: dict[str, tuple[Judge, ...]]
) -> tuple[votes.Votes, Mask]:
    """Each item's score by its agent's panel, and whether a hedge gave it the worst."""
    scale, items = panel.criterion.scale, panel.items
    found, failed = np.full((3, len(items)), np.nan), np.zeros(len(items), dtype=bool)
    for voters in dict.fromkeys(panel_of.values()):
        agents = [agent for agent, own in panel_of.items() if own == voters]
        own = within(items.agent, agents) & (within(items.other_agent, agents) if scale.kind == "pairwise" else True)
        counted = votes.count(orders, panel.asked, [judge.columns for judge in voters], scale)
        found = np.where(own, counted, found)
        columns = [column for judge in voters for column in judge.columns]
        failed |= own & hedged[:, columns].any(axis=1) & (counted.high == scale.bounds[0])
    return votes.Votes(*found), failed


def numbered(rows: pd.DataFrame, template: dict[str, str], scale: Scale) -> pd.DataFrame:
    """With numbers for each row's `question`, its `cluster` of questions, and the `cell` on which agents are paired."""
    question, keys = pd.factorize(rows.question_id)
    level, levels = pd.factorize(rows.formality)
    cell = np.arange(len(rows)) if scale.kind == "pairwise" else pd.factorize(question * len(levels) + level)[0]
    cluster = question
    if template:
        cluster = pd.factorize(pd.Series([(template.get(key), key not in template and key) for key in keys]))[0][
            question
        ]
    return rows.assign(question=question, cluster=cluster, cell=cell)


def for_each_agent(rows: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    """A pair gives each of its agents a row, with its share of the win."""
    if scale.kind != "pairwise":
        return rows.assign(second=False)
    first = rows[rows.agent != rows.other_agent].assign(second=False)
    second = first.rename(columns=dict(_SWAPPED) | {b: a for a, b in _SWAPPED})
    second = second.assign(second=True, turned=~second.turned, **{name: 1 - second[name] for name in _SHARES})
    return pd.concat([first, second], ignore_index=True)


def _agents(
    rows: pd.DataFrame, panel_of: dict[str, tuple[Judge, ...]], by_people: set[str], sample: Labelled | None
) -> dict[str, Agent]:
    """A score is corrected once random labels stand for most of the agent's answers."""
    corrected: Iterable[str] = ()
    if sample is not None and sample.count >= FEWEST_LABELS:
        answered = rows[rows.place >= 0]
        shares = pd.Series(sample.covered[answered.place], answered.index).groupby(answered.agent).mean()
        corrected = shares.index[shares >= 0.5]
    bases = dict.fromkeys(corrected, CORRECTED) | dict.fromkeys(by_people, PEOPLE)
    # An agent that failed on everything has no verdict, and joins the others.
    usual = Agent(next(iter(bases.values()), JUDGES), next(iter(panel_of.values()), ()))
    answering = set(rows.agent[rows.place >= 0].unique())
    return {
        agent: Agent(bases.get(agent, JUDGES), panel_of.get(agent, ())) if agent in answering else usual
        for agent in rows.agent.unique()
    }


def _in_view(sheet: Sheet, database: Database, scope: Scope) -> Sheet:
    wanted = {facet: folded(names) for facet in _NOUNS if (names := getattr(scope, facet)) is not None}
    if not wanted:
        return sheet
    with database.read() as tables:
        known = verdicts.facets(tables, sheet.set_id)
    unanswered = sheet.rows[sheet.rows.place < 0]
    for facet, column in zip(_NOUNS, (unanswered.agent, unanswered.tags.explode(), unanswered.formality), strict=True):
        known[facet] = list(dict.fromkeys([*known[facet], *column.dropna()]))
    for facet in wanted:
        given = getattr(scope, facet)
        _refuse_unknown(facet, [given] if isinstance(given, str) else given, known[facet])
    names = {facet: [name for name in known[facet] if fold(name) in own] for facet, own in wanted.items()}
    return replace(sheet.narrowed(partial(_passing, names)), scope=replace(scope, criterion=sheet.criterion.name))


def _refuse_unknown(facet: str, given: Sequence[str], known: Sequence[str]) -> None:
    if unknown := [quoted(name) for name in sorted(given, key=fold) if fold(name) not in map(fold, known)]:
        raise JuryroomError(
            f"No item of the set has the {_NOUNS[facet]} {listed(unknown)}. There are: {listed(known) or 'none'}."
        )


def _passing(names: dict[str, list[str]], rows: pd.DataFrame) -> Mask:
    """A pair passes only with both its agents. Otherwise just some of the other's games would count."""
    keep = pd.Series(True, rows.index)
    if "agents" in names:
        keep &= rows.agent.isin(names["agents"]) & (rows.other_agent.isna() | rows.other_agent.isin(names["agents"]))
    if "formality" in names:
        keep &= rows.formality.isin(names["formality"])
    if "tags" in names:
        tags = rows.tags.explode()
        keep &= rows.index.isin(tags.index[tags.isin(names["tags"])])
    return np.asarray(keep, dtype=bool)
