"""The panel: the judges whose votes make the score, the same for every agent that is compared."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from juryroom.defaults import LEAST_SHARE
from juryroom.domain.records import without_repeat
from juryroom.domain.scales import fold
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.features.calibration import gate
from juryroom.features.ratings import table as panels
from juryroom.features.ratings.table import Panel
from juryroom.stats.looks import NOT_TRUSTED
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


def candidates(database: Database, scope: Scope, panel: Panel) -> Candidates:
    """`panel` has the raters that `scope` names, or its run's, or all."""
    columns: dict[str, list[int]] = {}
    for column in np.flatnonzero(~panel.people).tolist():
        columns.setdefault(without_repeat(panel.raters.name[column]), []).append(column)
    keys = {name: without_repeat(panel.raters.key[own[0]]) for name, own in columns.items()}
    newest = {key: name for name, key in keys.items()}
    reasons = {name: SUPERSEDED for name, key in keys.items() if newest[key] != name}
    chosen = scope.raters is not None
    if not chosen and scope.run is None:
        with database.read() as tables:
            stated = statements.stated(tables, questions.find_set(tables, scope.set_name), _TOPIC)
            wanted = stated.get(panels.criterion_of(tables, scope).id, [])
            archived = set(map(fold, saved.archived_judges(tables)))
        references = set(panel.raters.name[panel.raters.kind == "model-labelled"])
        reasons = {name: ARCHIVED for name, key in keys.items() if fold(key) in archived} | reasons
        if chosen := any(key in wanted and name not in reasons for name, key in keys.items()):
            reasons = {name: NOT_CHOSEN for name, key in keys.items() if key not in wanted} | reasons
        else:
            reasons = {name: MODEL_LABELLED for name in keys if name in references} | reasons
    if not chosen and panel.people.any() and len(left := keys.keys() - reasons.keys()) > 1:
        failed = _not_trusted(database, scope, sorted(left))
        reasons |= dict.fromkeys(failed if failed < left else (), FAILED_GATE)
    return Candidates(
        tuple(Judge(name, keys[name], tuple(own), reasons.get(name, "")) for name, own in columns.items()), chosen
    )


def _not_trusted(database: Database, scope: Scope, names: Sequence[str]) -> set[str]:
    tested = gate.gate(database, scope.set_name, scope.criterion, None, names)
    return set(tested.judge[tested.status == NOT_TRUSTED])


def panels_of(found: Candidates, rated: pd.DataFrame) -> dict[str, tuple[Judge, ...]]:
    """Each agent's panel. `rated` has, for each agent and each judge with a vote, how many of its items it was given.

    Agents share a panel if one judge has rated them all. It is that judge, and each other that has rated nearly as
    much of every agent. Agents that no one judge has rated get separate panels, and are not compared.
    """
    by_name = {judge.name: judge for judge in found.voting}
    left = rated[rated.sum(axis=1) > 0]
    if found.chosen:
        return dict.fromkeys(left.index, tuple(found.voting))
    result: dict[str, tuple[Judge, ...]] = {}
    while len(left):
        shares = left.div(left.max(axis=1), axis=0)
        merits = {name: ((own > 0).sum(), own[own > 0].min(), left[name].sum(), name) for name, own in shares.items()}
        lead = max((name for name in merits if merits[name][0]), key=merits.__getitem__)
        pool, left = left[left[lead] > 0], left[left[lead] == 0]
        nearly = pool.ge(LEAST_SHARE * pool[lead], axis=0).all()
        result |= dict.fromkeys(pool.index, tuple(by_name[name] for name in nearly.index[nearly]))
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
    with database.write() as tables:
        set_id, criterion = questions.find_set(tables, scope.set_name), panels.criterion_of(tables, scope)
        keys = _keys(members.every(tables, "raters", set_id), saved.archived_judges(tables), names or ())
        statements.state(tables, set_id, _TOPIC, criterion.id, keys or None)


def _keys(raters: Sequence[Mapping[str, str]], archived: Collection[str], names: Sequence[str]) -> list[str]:
    usable = [one for one in raters if one["kind"] != "human" and fold(one["key"]) not in map(fold, archived)]
    known = {fold(one["name"]): without_repeat(one["key"]) for one in usable}
    names = [names] if isinstance(names, str) else names
    if unknown := [quoted(name) for name in names if fold(name) not in known]:
        raise JuryroomError(
            f"The set has no judge {listed(unknown)} that could vote. It has: {listed(dict.fromkeys(known.values()))}."
        )
    return list(dict.fromkeys(known[fold(name)] for name in names))
