"""Which of a set's agents are versions of one another, and in what order."""

import json
from collections.abc import Collection, Mapping, Sequence

from juryroom.domain import versions as names
from juryroom.domain.diffs import changes
from juryroom.domain.records import digest
from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.store import members, questions, statements
from juryroom.store.database import Database, Tables

# Each statement is a list of digests of agents' names, so that a removed agent leaves no name behind.
_TOPIC = "versions"
_TITLES = {
    "style": "kind",
    "code": "digest of its code",
    "files": "digest of its model's files",
    "prompts": "version of Juryroom's prompts",
}


def of_set(tables: Tables, set_id: str) -> dict[str, list[str]]:
    """For each agent, its versions' names as results show them, oldest first. Every agent is in exactly one list.

    `NAME` and `NAME (v2)` are versions of one agent, and so are those that the user has joined.
    """
    by_name: dict[str, list[str]] = {}
    for member in members.every(tables, "agents", set_id):
        by_name.setdefault(_key(member["name"]), []).append(member["name"])
    found = {key: sorted(own, key=lambda name: names.numbered(name)[1]) for key, own in by_name.items()}
    for joined in statements.stated(tables, set_id, _TOPIC).values():
        if present := [key for key in joined if key in found]:
            found[present[0]] += [name for key in present[1:] for name in found.pop(key)]
    return {names.numbered(own[0])[0]: own for own in found.values()}


def named(known: Collection[str], typed: str) -> str:
    """The stored spelling of a version, which may be typed as `NAME@v2`."""
    for spelling in (fold, lambda name: fold(names.shown(name))):
        if found := [name for name in known if spelling(name) == spelling(typed)]:
            return found[0]
    raise JuryroomError(f"The set has no agent {quoted(typed)}. It has: {listed(known) or 'none'}.")


def of_agent(tables: Tables, set_id: str, typed: str) -> tuple[str, list[str]]:
    """The agent of which this is the name or a version, and its versions."""
    every = of_set(tables, set_id)
    owners = {name: agent for agent, own in every.items() for name in (*own, *(names.split(one)[0] for one in own))}
    agent = owners[named(owners, typed)]
    return agent, every[agent]


def join(database: Database, set_name: str, agents: Sequence[str]) -> None:
    """State that these agents are versions of one, oldest first. One agent alone is parted from the others again."""
    if not (agents := [agents] if isinstance(agents, str) else agents):
        raise JuryroomError("Name the agents that are versions of one, oldest first.")
    with database.write() as tables:
        set_id = questions.find_set(tables, set_name)
        known = [member["name"] for member in members.every(tables, "agents", set_id)]
        known = list(dict.fromkeys([*known, *(names.split(name)[0] for name in known)]))
        keys = list(dict.fromkeys(_key(named(known, typed)) for typed in agents))
        if len(keys) == 1 and len(agents) > 1:
            raise JuryroomError("These are versions of one agent already, in the order of their numbers.")
        for name, joined in statements.stated(tables, set_id, _TOPIC).items():
            if len(left := [key for key in joined if key not in keys]) < len(joined):
                statements.state(tables, set_id, _TOPIC, name, left if len(left) > 1 else None)
        if len(keys) > 1:
            statements.state(tables, set_id, _TOPIC, digest(keys), keys)


def settings_changed(database: Database, set_name: str, before: str, after: str) -> dict[str, tuple[str, str]]:
    """Each setting that differs, with its text before and after. An imported agent has none."""
    with questions.reading(database, set_name) as (tables, set_id):
        specs = {member["name"]: member["spec"] for member in members.every(tables, "agents", set_id)}
    first, second = (specs[named(specs, typed)] for typed in (before, after))
    return changes(_settings(json.loads(first)), _settings(json.loads(second))) if first and second else {}


def _settings(spec: Mapping[str, object]) -> dict[str, str]:
    """Under the names that a definition gives them."""
    texts = {name: ", ".join(value) if isinstance(value, list) else str(value) for name, value in spec.items()}
    if spec["kind"] in ("hub", "folder", "served"):
        texts.setdefault("model", texts["name"])
    return {_TITLES.get(name, name): text for name, text in texts.items() if name not in ("name", "kind", "source")}


def _key(name: str) -> str:
    return digest(fold(names.split(name)[0]))
