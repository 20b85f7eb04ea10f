"""A set's agents, raters and criteria.

Each is a version under a key. The first version is named by its key and later ones `key (v2)`, so that
results from two settings of one model never run together.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Literal, NotRequired, TypedDict

from juryroom.domain.records import Anchor, Criterion, digest, repeat_name
from juryroom.domain.scales import Scale, fold
from juryroom.store.database import Tables

Role = Literal["agents", "raters", "criteria"]


class Member(TypedDict):
    """A stored version. `spec` is JSON, and None if it was imported. Only a rater has a `kind`."""

    id: str
    key: str
    name: str
    position: int
    spec: str | None
    kind: NotRequired[str]


@dataclass(frozen=True)
class StoredCriterion:
    id: str
    set_id: str
    criterion: Criterion
    inferred: bool


def every(tables: Tables, role: Role, set_id: str) -> list[Member]:
    return tables.typed(Member, f"FROM {role} WHERE set_id = $set_id ORDER BY position", set_id=set_id)


def named(tables: Tables, role: Role, set_id: str, wanted: Mapping[str, Mapping[str, object]]) -> dict[str, str]:
    """The id for each name. One that is new is added without a spec, with the columns given for it."""
    ids = {fold(row["name"]): row["id"] for row in every(tables, role, set_id)}
    rows = []
    for name, columns in wanted.items():
        if fold(name) not in ids:
            rows.append({**_row(role, set_id, name, name, len(ids)), **columns})
            ids[fold(name)] = id_for(role, set_id, name)
    tables.append(role, rows)
    return {name: ids[fold(name)] for name in wanted}


def find(tables: Tables, role: Role, set_id: str, key: str, spec: Mapping[str, object]) -> str | None:
    """The id of the version with exactly this spec."""
    text = json.dumps(spec, sort_keys=True)
    return next((row["id"] for row in every(tables, role, set_id) if (row["key"], row["spec"]) == (key, text)), None)


def specified(
    tables: Tables, role: Role, set_id: str, key: str, spec: Mapping[str, object], version: int = 1, **columns: object
) -> str:
    """The id of the version with exactly this spec. A new one takes the first free number from `version` on."""
    if found := find(tables, role, set_id, key, spec):
        return found
    if not isinstance(repeat := spec.get("repeat"), int):
        return _add(tables, role, set_id, key, spec, columns, version=version)
    once = {name: value for name, value in spec.items() if name != "repeat"}
    first = specified(tables, role, set_id, key, once, version, **columns)
    [name] = (row["name"] for row in every(tables, role, set_id) if row["id"] == first)
    return _add(tables, role, set_id, key, spec, columns, name=repeat_name(name, repeat))


def names_by_spec(tables: Tables, set_id: str) -> dict[tuple[Role, str], str]:
    """What results call each agent and rater that ran here, by its role and its spec as JSON with sorted keys."""
    sql = """
        SELECT 'agents', spec, name FROM agents WHERE set_id = $set_id AND spec NOT NULL
        UNION ALL SELECT 'raters', spec, name FROM raters WHERE set_id = $set_id AND spec NOT NULL
    """
    return {(role, spec): name for role, spec, name in tables.rows(sql, set_id=set_id)}


def asked(tables: Tables, agent_id: str) -> dict[str, list[int]]:
    """For each wording, the repeats for which the agent has an answer or a failed call."""
    sql = "SELECT variant_id, list(DISTINCT repeat) FROM answers WHERE agent_id = $agent_id GROUP BY variant_id"
    return dict(tables.rows(sql, agent_id=agent_id))


def questions_asked(tables: Tables, agent_ids: Sequence[str]) -> set[str]:
    """The keys of the questions that any of these agents was asked, in any of their versions."""
    sql = """
        SELECT DISTINCT q.key FROM answers a JOIN variants v ON v.id = a.variant_id
        JOIN questions q ON q.id = v.question_id AND q.set_id = a.set_id
        WHERE agent_id IN (SELECT unnest($agent_ids::TEXT[]))
    """
    return set(tables.texts(sql, agent_ids=list(agent_ids)))


def make_newest(tables: Tables, set_id: str, key: str, spec: Mapping[str, object]) -> None:
    """Put this version of a judge, with its repeats, after its others. The last one holds the judge's vote."""
    versions = [row for row in every(tables, "raters", set_id) if row["key"] == key]
    ordered = sorted(versions, key=lambda row: json.loads(row["spec"] or "{}") | {"repeat": 0} == {**spec, "repeat": 0})
    for row, place in zip(ordered, versions, strict=True):
        if row is not place:
            _update(tables, "raters", row["id"], position=place["position"])


def imported_raters(tables: Tables, set_id: str, wanted: Mapping[str, Mapping[str, str]]) -> dict[str, str]:
    """As `named`. A later import may correct the kind, but not that of a judge that ran here."""
    ids = named(tables, "raters", set_id, wanted)
    for kind in {columns["kind"] for columns in wanted.values()}:
        tables.rows(
            "UPDATE raters SET kind = $kind WHERE id IN (SELECT unnest($ids::TEXT[])) AND spec IS NULL",
            ids=[ids[name] for name, columns in wanted.items() if columns["kind"] == kind],
            kind=kind,
        )
    return ids


def criteria(tables: Tables, set_id: str) -> list[StoredCriterion]:
    stored = []
    for row in tables.records("FROM criteria WHERE set_id = $set_id ORDER BY position", set_id=set_id):
        spec = json.loads(row["spec"] or "{}")
        scale = Scale(row["scale_kind"], tuple(row["scale_values"]))
        words = spec.get("description", ""), spec.get("levels", {}), spec.get("rubric", "")
        anchors = tuple(Anchor(**entry) for entry in spec.get("anchors", ()))
        flags = spec.get("each_point", False), spec.get("needs_passages", False)
        criterion = Criterion(row["name"], scale, *words, anchors, *flags)
        stored.append(StoredCriterion(row["id"], set_id, criterion, row["scale_inferred"]))
    return stored


def imported_criterion(tables: Tables, set_id: str, name: str, scale: Scale, *, inferred: bool) -> str:
    columns = _scale_columns(scale, inferred)
    criterion_id = named(tables, "criteria", set_id, {name: columns})[name]
    _update(tables, "criteria", criterion_id, **columns)
    return criterion_id


def find_criterion(tables: Tables, set_id: str, criterion: Criterion) -> str | None:
    return find(tables, "criteria", set_id, criterion.name, _spec(criterion))


def criterion_names(tables: Tables, set_id: str, wanted: Sequence[Criterion]) -> tuple[str, ...]:
    """The set's names for those of a rubric's criteria that it has."""
    names = {(row["key"], row["spec"]): row["name"] for row in every(tables, "criteria", set_id)}
    keys = ((criterion.name, json.dumps(_spec(criterion), sort_keys=True)) for criterion in wanted)
    return tuple(names[key] for key in keys if key in names)


def rubric_criterion(tables: Tables, set_id: str, criterion: Criterion) -> str:
    """A rubric's criterion. It takes over an imported one of the same name and scale, so the raters compare."""
    if found := find_criterion(tables, set_id, criterion):
        return found
    for stored in criteria(tables, set_id):
        twin = stored.criterion
        alike = not twin.rubric and (fold(twin.name), twin.scale) == (fold(criterion.name), criterion.scale)
        if alike and _rated_by_point(tables, stored.id) <= {criterion.each_point}:
            spec = json.dumps(_spec(criterion), sort_keys=True)
            _update(tables, "criteria", stored.id, key=criterion.name, spec=spec, scale_inferred=False)
            return stored.id
    return _add(tables, "criteria", set_id, criterion.name, _spec(criterion), _scale_columns(criterion.scale, False))


def _rated_by_point(tables: Tables, criterion_id: str) -> set[bool]:
    """Whether its rated items have points. Verdicts on whole answers and on points do not compare."""
    sql = "SELECT DISTINCT point != '' FROM items WHERE id IN (SELECT item_id FROM ratings WHERE criterion_id = $id)"
    return {has_point for (has_point,) in tables.rows(sql, id=criterion_id)}


def _update(tables: Tables, role: Role, id_: str, **columns: object) -> None:
    changes = ", ".join(f"{name} = ${name}" for name in columns)
    tables.rows(f"UPDATE {role} SET {changes} WHERE id = $id", id=id_, **columns)


def _spec(criterion: Criterion) -> dict[str, object]:
    described = {name: value for name, value in criterion.to_json().items() if name != "name"}
    return described | {"scale": [criterion.scale.kind, *criterion.scale.values]}


def _scale_columns(scale: Scale, inferred: bool) -> dict[str, object]:
    return {"scale_kind": scale.kind, "scale_values": list(scale.values), "scale_inferred": inferred}


def _add(
    tables: Tables,
    role: Role,
    set_id: str,
    key: str,
    spec: Mapping[str, object],
    columns: Mapping[str, object],
    *,
    name: str = "",
    version: int = 1,
) -> str:
    taken = {fold(row["name"]) for row in every(tables, role, set_id)}
    stem = name or key
    names = (stem if number == 1 else f"{stem} (v{number})" for number in count(version))
    name = next(name for name in names if fold(name) not in taken)
    row = _row(role, set_id, key, name, len(taken))
    tables.append(role, [{**row, "spec": json.dumps(spec, sort_keys=True), **columns}])
    return id_for(role, set_id, name)


def id_for(role: Role, set_id: str, name: str) -> str:
    return digest(role, set_id, name)


def _row(role: Role, set_id: str, key: str, name: str, position: int) -> dict[str, object]:
    return {"id": id_for(role, set_id, name), "set_id": set_id, "key": key, "name": name, "position": position}
