"""The panel: the judges whose votes make the score, the same for every agent that is compared."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from juryroom.defaults import LEAST_SHARE
from juryroom.domain.records import without_repeat
from juryroom.domain.scales import fold
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.features.calibration import gate
from juryroom.features.ratings import table as rating_table
from juryroom.features.ratings.table import RatingTable
from juryroom.stats.arrays import Ints
from juryroom.store import members, questions, saved, statements
from juryroom.store.database import Database

_TOPIC = "panel"

SUPERSEDED, ARCHIVED = "a newer version replaces it", "it is archived"
MODEL_LABELLED, FAILED_GATE = "it is a model-labelled reference", "it is not trusted"
NOT_CHOSEN, INCOMPLETE = "it was not chosen", "it has not rated all that the others have"


@dataclass(frozen=True)
class Judge:
    """One version of a judge, with the `columns` of its repeats. `no_vote` says why it has none, if so."""

    name: str
    key: str
    columns: tuple[int, ...]
    no_vote: str = ""


@dataclass(frozen=True)
class Candidates:
    """Every judge of a criterion. If the user has `chosen` them, those with a vote are the panel as they stand."""

    judges: tuple[Judge, ...]
    chosen: bool

    @property
    def voting(self) -> list[Judge]:
        return [judge for judge in self.judges if not judge.no_vote]

    @property
    def predicting(self) -> list[Judge]:
        """A judge that is not trusted still helps to predict people's labels, since they correct it."""
        return [judge for judge in self.judges if judge.no_vote in ("", FAILED_GATE)]


def candidates(database: Database, scope: Scope, table: RatingTable) -> Candidates:
    """`table` has the raters that `scope` names, or its run's, or all."""
    columns: dict[str, list[int]] = {}
    people, names, stored_keys = table.people, table.raters.name.tolist(), table.raters.key.tolist()
    for column in np.flatnonzero(~people).tolist():
        columns.setdefault(without_repeat(names[column]), []).append(column)
    keys = {name: without_repeat(stored_keys[own[0]]) for name, own in columns.items()}
    newest = {key: name for name, key in keys.items()}
    reasons = {name: SUPERSEDED for name, key in keys.items() if newest[key] != name}
    chosen = scope.raters is not None
    if not chosen and scope.run is None:
        with database.read() as tables:
            stated = statements.stated(tables, questions.find_set(tables, scope.set_name), _TOPIC)
            wanted = stated.get(rating_table.criterion_of(tables, scope).id, [])
            archived = set(map(fold, saved.archived_judges(tables)))
        references = {name for name, kind in zip(names, table.raters.kind, strict=True) if kind == "model-labelled"}
        reasons = {name: ARCHIVED for name, key in keys.items() if fold(key) in archived} | reasons
        if chosen := any(key in wanted and name not in reasons for name, key in keys.items()):
            reasons = {name: NOT_CHOSEN for name, key in keys.items() if key not in wanted} | reasons
        else:
            reasons = {name: MODEL_LABELLED for name in keys if name in references} | reasons
    if not chosen and people.any() and len(left := keys.keys() - reasons.keys()) > 1:
        reports = gate.load(database, scope.set_name, table.criterion.name).reports(sorted(left))
        failed = {report.judge for report in reports if report.status == gate.NOT_TRUSTED}
        reasons |= dict.fromkeys(failed if failed < left else (), FAILED_GATE)
    judges = (Judge(name, keys[name], tuple(own), reasons.get(name, "")) for name, own in columns.items())
    return Candidates(tuple(judges), chosen)


def panels_of(found: Candidates, agents: Sequence[str], rated: Ints) -> dict[str, tuple[Judge, ...]]:
    """Each agent's panel. `rated` has, for each agent and each judge with a vote, how many of its items it was given.

    Agents share a panel if one judge has rated them all. It is that judge, and each other that has rated nearly as
    much of every agent. Agents that no one judge has rated get separate panels, and are not compared.
    """
    voting, left = found.voting, np.flatnonzero(rated.any(axis=1))
    if found.chosen:
        return {agents[row]: tuple(voting) for row in left.tolist()}
    result: dict[str, tuple[Judge, ...]] = {}
    while len(left):
        counts = rated[left]
        shares = counts / counts.max(axis=1, keepdims=True)
        *_, lead = max(
            (np.count_nonzero(own), own[own > 0].min(), counts[:, column].sum(), voting[column].name, column)
            for column, own in enumerate(shares.T)
            if own.any()
        )
        pool, left = left[counts[:, lead] > 0], left[counts[:, lead] == 0]
        nearly = (rated[pool] >= LEAST_SHARE * rated[pool, lead][:, None]).all(axis=0)
        result |= dict.fromkeys((agents[row] for row in pool.tolist()), tuple(compress(voting, nearly)))
    return result


def and_people(database: Database, scope: Scope) -> list[str] | None:
    """The raters in scope, and every person."""
    if scope.raters is None:
        return None
    with database.read() as tables:
        stored = members.every(tables, "raters", questions.find_set(tables, scope.set_name))
    named = [scope.raters] if isinstance(scope.raters, str) else scope.raters
    return [*named, *(rater["name"] for rater in stored if rater["kind"] == "human")]


def choose(database: Database, scope: Scope, names: Sequence[str] | None) -> None:
    """Store a criterion's panel. It follows each judge to its newest version. None leaves the choice to the rules."""
    names = [names] if isinstance(names, str) else names or []
    with database.write() as tables:
        set_id, criterion = questions.find_set(tables, scope.set_name), rating_table.criterion_of(tables, scope)
        archived = set(map(fold, saved.archived_judges(tables)))
        raters = (one for one in members.every(tables, "raters", set_id) if one["kind"] != "human")
        known = {fold(one["name"]): without_repeat(one["key"]) for one in raters if fold(one["key"]) not in archived}
        if unknown := [quoted(name) for name in names if fold(name) not in known]:
            usable = listed(dict.fromkeys(known.values()))
            raise JuryroomError(f"The set has no judge {listed(unknown)} that could vote. It has: {usable}.")
        keys = list(dict.fromkeys(known[fold(name)] for name in names))
        statements.state(tables, set_id, _TOPIC, criterion.id, keys or None)
