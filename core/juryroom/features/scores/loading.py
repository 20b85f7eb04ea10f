"""Make a score sheet from what is stored. This is the one way in which any score is loaded."""

import json
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np
import pandas as pd

from juryroom.domain.scales import Scale, fold, folded
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.features.calibration import gate
from juryroom.features.labels import sample as samples
from juryroom.features.labels.sample import Sample
from juryroom.features.ratings import identical
from juryroom.features.ratings import table as rating_table
from juryroom.features.ratings.clusters import Clusters
from juryroom.features.ratings.identical import Identical
from juryroom.features.ratings.table import RatingTable
from juryroom.features.scores import checklists, judges, labelled, unanswered, votes
from juryroom.features.scores.judges import Judge
from juryroom.features.scores.labelled import FEWEST_LABELS, Labelled
from juryroom.features.scores.sheet import CORRECTED, JUDGES, PEOPLE, Agent, Sheet, of_agents
from juryroom.features.scores.votes import JUDGED
from juryroom.frames import places, within
from juryroom.stats.arrays import Floats, Ints, Mask
from juryroom.store import failures, members, memo, points, questions, runs, verdicts
from juryroom.store.database import Database

_NOUNS = {"agents": "agent", "tags": "tag", "formality": "formality level"}
_SWAPPED = [("agent", "other_agent"), ("failed", "other_failed"), ("low", "high"), ("judged_low", "judged_high")]
_SHARES = ["score", "low", "high", *JUDGED, "people"]
_MARKS = ["other_failed", "ruled", "settled", "turned", "lent", "no_passages"]
_NO_ANSWER = {"place": -1, "answer": -1} | dict.fromkeys(_MARKS, False)


def load(database: Database, scope: Scope) -> Sheet:
    """The sheet of the one criterion in scope, on which a higher score is better. So it refuses a failure mode."""
    if (sheet := load_any(database, scope)).criterion.is_failure_mode:
        raise JuryroomError(
            f"{sheet.criterion.name} is a failure mode, on which more is worse, so agents are not ranked by it. "
            "`juryroom failures modes` gives its rates and their changes."
        )
    return sheet


def load_any(database: Database, scope: Scope) -> Sheet:
    """As `load`, for work in which it does not matter which end of the scale is the good one."""
    with database.read() as tables:
        name = rating_table.criterion_of(tables, scope).criterion.name
    return _load(database, scope, name)


def load_each(database: Database, scope: Scope) -> list[Sheet]:
    """A sheet for each criterion in scope."""
    with database.read() as tables:
        stored = members.criteria(tables, questions.find_set(tables, scope.set_name))
    return [_load(database, scope, one.criterion.name) for one in rating_table.choose(stored, scope.criterion)]


def _load(database: Database, scope: Scope, criterion: str) -> Sheet:
    raters = None if scope.raters is None else tuple([scope.raters] if isinstance(scope.raters, str) else scope.raters)
    whole = Scope(scope.set_name, criterion, raters, scope.run)
    return _in_view(memo.remembered(database, ("sheet", whole), partial(_sheet, database, whole)), scope)


class _Agents:
    """The items' agents as numbers into `names`: one row of `codes`, and for pairs a second for the other agent."""

    def __init__(self, items: pd.DataFrame) -> None:
        pairs = items.other_agent.notna().any()
        codes, names = pd.factorize(pd.concat([items.agent, items.other_agent]) if pairs else items.agent)
        self.names, self.codes = names.tolist(), codes.reshape(2 if pairs else 1, len(items))

    def count(self, marked: Mask) -> Ints:
        """How many of each agent's items are marked."""
        return np.bincount(self.codes[:, marked].ravel() + 1, minlength=len(self.names) + 1)[1:]

    def among(self, agents: Collection[str]) -> Mask:
        """For each entry of `codes`, whether it is one of these."""
        return np.array([*(name in agents for name in self.names), False])[self.codes]


def _sheet(database: Database, scope: Scope) -> Sheet:
    """Of all the agents and questions, so that a filter changes neither the panel nor the correction."""
    labels, shown = _verdicts(database, scope)
    table = labels.table
    scale, items = table.criterion.scale, table.items
    with database.read() as tables:
        set_id, criterion_id = questions.find_set(tables, scope.set_name), labels.criterion_id
        failed = unanswered.rows(tables, set_id, scope, table.criterion, items, shown)
        hedges = failures.hedges(tables, criterion_id)
        skipped = failures.not_judged(tables, criterion_id) if table.criterion.needs_passages else []
        pairs = scale.kind == "pairwise"
        unrated = verdicts.unrated(tables, set_id, criterion_id, len(items), pairs=pairs, points=table.is_checklist)
    orders, hedged = _with_hedges(table, hedges)

    touched = table.people.any() or items.ruling.notna().any()
    same = labels.identical() if touched else identical.apart(len(items))
    rulings = identical.with_shared_rulings(database, scope.set_name, table, same).rulings
    people = _shared(votes.of_people(orders, table, np.flatnonzero(table.people).tolist()), same)
    settled = np.where(np.isnan(rulings), people, rulings)
    unsettled = np.isnan(settled)

    found, agents = judges.candidates(database, scope, table), _Agents(items)
    given = [agents.count(table.asked[:, judge.columns].any(axis=1) & shown) for judge in found.voting]
    panel_of = judges.panels_of(found, agents.names, np.reshape(given, (len(given), len(agents.names))).T)
    judged, failed_by_hedge = _judged(table, agents, orders, hedged, panel_of)
    # Were these left out, an agent would gain by returning no passages where it is unsure.
    no_passages = within(items["item"], skipped) & np.isnan(judged.low) if skipped else np.zeros(len(items), bool)
    judged.low[no_passages], judged.high[no_passages] = scale.bounds
    incomplete = agents.count(shown & unsettled) > 0
    by_people = set(compress(agents.names, (agents.count(shown) > 0) & ~incomplete))

    sample = None
    if table.people.any() and incomplete.any():
        each = [votes.count(orders, table.asked, [judge.columns], scale).score for judge in found.predicting]
        known = np.where(shown & agents.among(by_people).any(axis=0), settled, np.nan)
        sample = labelled.of(labels, same, np.array(each).reshape(-1, len(items)).T, known)

    unused = ("ruling", "conversation", *(() if table.is_checklist else ("point", "weight")))
    columns = {
        **{name: items[name] for name in items.columns if name not in unused},
        **{name: np.where(unsettled, own, settled) for name, own in judged._asdict().items()},
        **dict(zip(JUDGED, judged, strict=True)),
        "place": np.arange(len(items)),
        "answer": same.group,
        "turned": same.turned,
        "people": people,
        "ruled": ~np.isnan(rulings),
        "settled": ~unsettled,
        "failed": failed_by_hedge & unsettled,
        "other_failed": False,
        "no_passages": no_passages,
        "lent": ~shown,
    }
    rows, lends = pd.DataFrame(columns), labels.stale & ~shown & (sample is not None and sample.weights > 0)
    if not shown.all():
        rows = pd.concat([rows[shown], rows[lends]], ignore_index=True)
    if len(failed):
        failed = failed.assign(judged=failed.score, judged_low=failed.low, judged_high=failed.high, people=failed.score)
        failed = failed.assign(**{name: blank for name, blank in _NO_ANSWER.items() if name not in failed})
        rows = pd.concat([rows, failed], ignore_index=True)
    rows = for_each_agent(numbered(rows, table.clusters, scale), scale)
    rows, lent = (rows[~rows.lent], rows[rows.lent]) if lends.any() else (rows, rows[:0])
    unrated, stale = (unrated, int(labels.stale.sum())) if scope.run is None else (unrated[:0], 0)
    table, bases = replace(table, stale=stale), _bases(rows, panel_of, by_people, sample)
    sheet = Sheet(database, scope, set_id, table, orders, found, bases, rows, lent, unrated, sample)
    return _by_answer(sheet) if table.is_checklist else sheet


def _by_answer(sheet: Sheet) -> Sheet:
    """From a checklist's sheet with a row for each rated point. A run keeps the points that it had."""
    with sheet.database.read() as tables:
        versions = None if sheet.scope.run is None else runs.numbered(tables, sheet.scope.run)["plan"]["question_ids"]
        weights, answer_of = (
            points.checklists(tables, sheet.set_id, versions),
            points.answers_of_items(tables, sheet.set_id),
        )
    rows, own = checklists.scored(sheet.rows, weights, answer_of)
    unrated = checklists.left_to_rate(sheet.unrated, rows["item"].dropna(), weights, answer_of)
    return replace(sheet, rows=rows, unrated=unrated, points=own, own_scale=checklists.SCALE)


def _verdicts(database: Database, scope: Scope) -> tuple[Sample, Mask]:
    """Every item's verdicts by the raters in scope, and which items are in scope. A run is shown as it was."""
    raters = scope.raters
    if scope.run is not None:
        [of_run] = rating_table.load(database, scope, single=True)
        with database.read() as tables:
            plan = runs.numbered(tables, scope.run)["plan"]
            stored = members.every(tables, "raters", questions.find_set(tables, scope.set_name))
        own = (one for one in stored if one["kind"] == "human" or json.loads(one["spec"] or "0") in plan["judges"])
        raters = raters or [one["name"] for one in own]
    if raters is None:
        sample = gate.load(database, scope.set_name, str(scope.criterion)).sample
    else:
        [table] = rating_table.load(database, Scope(scope.set_name, scope.criterion, raters), single=True, stale=True)
        table = table.of_raters(np.asarray(table.asked.any(axis=0))) if scope.raters is None else table
        sample = samples.of_table(database, scope.set_name, table)
    return sample, ~sample.stale if scope.run is None else within(sample.table.items["item"], of_run.items["item"])


def _with_hedges(table: RatingTable, hedges: pd.DataFrame) -> tuple[Floats, Mask]:
    """The verdicts by order, with the scale's worst for a hedge (a rule found several answers), and the hedges."""
    hedged = np.zeros(table.asked.shape, dtype=bool)
    criterion = table.criterion
    if (
        hedges.empty
        or criterion.scale.kind in ("nominal", "pairwise")
        or table.is_checklist
        or criterion.is_failure_mode
    ):
        return table.orders, hedged
    row, column = places(hedges["item"], table.items["item"]), places(hedges.rater_id, table.raters.id)
    known = (row >= 0) & (column >= 0)
    hedged[row[known], column[known]] = True
    hedged &= np.isnan(table.numbers)
    return np.where(hedged[:, :, None], table.criterion.scale.bounds[0], table.orders), hedged


def _shared(scores: Floats, same: Identical) -> Floats:
    """An item without a score of its own takes that of its copies. A pair of identical answers is a tie."""
    if np.isnan(scores).all():
        return scores
    scores = np.where(np.isnan(scores), same.shared(scores), scores)
    return np.where(same.tied & ~np.isnan(scores), 0.5, scores)


def _judged(
    table: RatingTable, agents: _Agents, orders: Floats, hedged: Mask, panel_of: dict[str, tuple[Judge, ...]]
) -> tuple[votes.Votes, Mask]:
    """Each item's score by its agent's panel, and whether a hedge gave it the worst."""
    scale, items = table.criterion.scale, table.items
    found, failed = np.full((3, len(items)), np.nan), np.zeros(len(items), dtype=bool)
    for voters in dict.fromkeys(panel_of.values()):
        sides = agents.among({agent for agent, own in panel_of.items() if own == voters})
        own = sides.all(axis=0) if scale.kind == "pairwise" else sides[0]
        counted = votes.count(orders, table.asked, [judge.columns for judge in voters], scale)
        found = np.where(own, counted, found)
        columns = [column for judge in voters for column in judge.columns]
        failed |= own & hedged[:, columns].any(axis=1) & (counted.high == scale.bounds[0])
    return votes.Votes(*found), failed


def numbered(rows: pd.DataFrame, clusters: Clusters, scale: Scale) -> pd.DataFrame:
    """With numbers for each row's `question`, its `cluster` of questions, and the `cell` on which agents are paired."""
    question = pd.factorize(rows.question_id)[0]
    level, levels = pd.factorize(rows.formality)
    cell = np.arange(len(rows)) if scale.kind == "pairwise" else pd.factorize(question * len(levels) + level)[0]
    cluster = clusters.numbers(rows.question_id) if clusters.of_question else question
    return rows.assign(question=question, cluster=cluster, cell=cell)


def for_each_agent(rows: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    """A pair gives each of its agents a row, with its share of the win."""
    if scale.kind != "pairwise":
        return rows.assign(second=False)
    first = rows[rows.agent != rows.other_agent].assign(second=False)
    second = first.rename(columns=dict(_SWAPPED) | {b: a for a, b in _SWAPPED})
    second = second.assign(second=True, turned=~second.turned, **{name: 1 - second[name] for name in _SHARES})
    return pd.concat([first, second], ignore_index=True)


def _bases(
    rows: pd.DataFrame, panel_of: dict[str, tuple[Judge, ...]], by_people: set[str], sample: Labelled | None
) -> dict[str, Agent]:
    """A score is corrected once random labels stand for most of the agent's answers."""
    (codes, names), place = pd.factorize(rows.agent), rows.place.to_numpy()
    answers, corrected = np.bincount(codes, place >= 0), []
    if sample is not None and sample.count >= FEWEST_LABELS:
        covered = np.bincount(codes, (place >= 0) & sample.covered[place])
        corrected = sorted(compress(names, (answers > 0) & (2 * covered >= answers)))
    bases = dict.fromkeys(corrected, CORRECTED) | dict.fromkeys(by_people, PEOPLE)
    # An agent that failed on everything has no verdict, and joins the others.
    usual = Agent(next(iter(bases.values()), JUDGES), next(iter(panel_of.values()), ()))
    return {
        agent: Agent(bases.get(agent, JUDGES), panel_of.get(agent, ())) if count else usual
        for agent, count in zip(names, answers, strict=True)
    }


def _in_view(sheet: Sheet, scope: Scope) -> Sheet:
    """Narrowed by the scope's filters, which may also name what only a failed call has."""
    if not (wanted := {facet: given for facet in _NOUNS if (given := getattr(scope, facet)) is not None}):
        return sheet
    with sheet.database.read() as tables:
        stored = verdicts.facets(tables, sheet.set_id)
    calls, names = sheet.rows[sheet.rows.place < 0], {}
    of_calls = {"agents": calls.agent, "tags": calls.tags.explode(), "formality": calls.formality}
    for facet, given in wanted.items():
        known = list(dict.fromkeys([*stored[facet], *of_calls[facet].dropna()]))
        asked = sorted([given] if isinstance(given, str) else given, key=fold)
        if unknown := [quoted(name) for name in asked if fold(name) not in map(fold, known)]:
            there = listed(known) or "none"
            raise JuryroomError(f"No item of the set has the {_NOUNS[facet]} {listed(unknown)}. There are: {there}.")
        names[facet] = [name for name in known if fold(name) in folded(given)]
    return replace(sheet.narrowed(partial(_passing, names)), scope=replace(scope, criterion=sheet.criterion.name))


def _passing(names: dict[str, list[str]], rows: pd.DataFrame) -> Mask:
    keep = of_agents(names["agents"], rows) if "agents" in names else np.ones(len(rows), dtype=bool)
    if "formality" in names:
        keep = keep & rows.formality.isin(names["formality"]).to_numpy()
    if "tags" in names:
        tags = rows.tags.explode()
        keep = keep & rows.index.isin(tags.index[tags.isin(names["tags"])])
    return keep
