"""Import answers made elsewhere, and find the stored answer that a row of a file means."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

from juryroom.errors import JuryroomError, counted, listed
from juryroom.files.answers import read_answers
from juryroom.files.columns import joined
from juryroom.files.items import UNNAMED_AGENT, Items, Side
from juryroom.files.tables import Table
from juryroom.scales import fold
from juryroom.sets.summary import Imported
from juryroom.sets.wordings import plain, store_wordings
from juryroom.store import answers, members, questions
from juryroom.store.database import Database, Tables


def import_table(database: Database, table: Table, set_name: str, agent: str | None) -> Imported:
    items, notes = read_answers(table, agent)
    with database.write() as tables:
        return store(tables, questions.find_set(tables, set_name, create=True), items, notes)


def store(tables: Tables, set_id: str, items: Items, notes: Sequence[str] = ()) -> Imported:
    wordings, question_notes = store_wordings(tables, set_id, items)
    found = Finder(tables, set_id, any_agent=False)
    ids = {
        found.id_of(variant_id, repeat, side)
        for (_, variant_id, _), repeat, side in joined(wordings, items.repeat, items.first).values
    }
    added = found.store()
    notes = [*question_notes, *found.notes(told_apart=False), *notes]
    if doubled := len(items.numbers) - len(ids):
        notes.append(
            f"{counted(doubled, 'answer')} stood in the file twice and counted once. A repeat column keeps both."
        )
    return Imported("answer", added, 0, len(ids) - added, tuple(notes))


class Finder:
    """Gives the id of the stored answer that fits a row, or else of a new one, which `store` then adds.

    With `any_agent`, a row that names no agent may mean any agent's answer.
    """

    def __init__(self, tables: Tables, set_id: str, *, any_agent: bool) -> None:
        self._tables, self._set_id, self._any_agent = tables, set_id, any_agent
        self._earlier = {agent["id"]: agent["name"] for agent in members.every(tables, "agents", set_id)}
        self._agent_ids = {fold(name): agent_id for agent_id, name in self._earlier.items()}
        self._spelled: dict[str, str] = {}
        self._added_agents: dict[str, str] = {}
        self._stored = answers.of_set(tables, set_id)
        self._new: list[tuple[Any, ...]] = []
        self._failed = {row[0] for row in self._stored if row[5] == "failed"}
        # By wording, repeat, agent, text and key. An answer with a key also fits a row that gives none.
        self._by_text: dict[tuple[str, int, str, str, str], str] = {}
        self._has_texts = False
        for id_, variant_id, agent_id, repeat, key, status, text in self._stored:
            if status != "failed":
                self._has_texts |= bool(text)
                for own in {key, ""}:
                    self._by_text.setdefault((variant_id, repeat, agent_id, plain(text), own), id_)

    def id_of(self, variant_id: str, repeat: int, side: Side) -> str:
        agent, text, key, status = side
        agent_id = self._spelled.get(agent) or self._agent_id(agent)
        lookup = variant_id, repeat, agent_id, plain(text or ""), key
        if status != "failed":
            if text is not None and (found := self._by_text.get(lookup)):
                return found
            if (text is None or agent == UNNAMED_AGENT) and (found := self._search(lookup, agent, text)):
                return found
        id_ = answers.answer_id(variant_id, agent_id, repeat, key, text or "", status == "failed")
        if id_ in self._failed:
            return id_
        if agent_id not in self._earlier:
            self._added_agents.setdefault(agent_id, agent)
        self._new.append((id_, variant_id, agent_id, repeat, key, status, text or ""))
        if status == "failed":
            self._failed.add(id_)
            return id_
        self._by_text[lookup] = id_
        if key:
            self._by_text.setdefault((*lookup[:4], ""), id_)
        if "_by_call" in vars(self):
            self._by_call[variant_id, repeat, agent_id].append((key, id_))
        return id_

    def store(self) -> int:
        """Returns the number of new answers."""
        members.named(self._tables, "agents", self._set_id, {name: {} for name in self._added_agents.values()})
        answers.import_answers(self._tables, self._set_id, self._new)
        return len(self._new)

    def notes(self, *, told_apart: bool) -> list[str]:
        notes = []
        if self._earlier and self._added_agents:
            added, had = listed(self._added_agents.values()), listed(self._earlier.values())
            notes.append(f"Added as new agents: {added}. The set had {had}.")
        counts = Counter(row[1:4] for row in chain(self._stored, self._new) if row[5] != "failed")
        crowded = {call for call, count in counts.items() if count > 1 and not told_apart}
        if crowded and (doubled := len(crowded & {row[1:4] for row in self._new if not row[4]})):
            notes.append(
                f"In {counted(doubled, 'case')} one agent has several different answers to one question. "
                "Each is its own item, so raters are compared only where their answer texts are the same."
            )
        return notes

    def _agent_id(self, name: str) -> str:
        new = members.id_for("agents", self._set_id, name)
        self._spelled[name] = self._agent_ids.setdefault(fold(name), new)
        return self._spelled[name]

    def _search(self, lookup: tuple[str, int, str, str, str], agent: str, text: str | None) -> str | None:
        """For a row that leaves out the agent or the text."""
        variant_id, repeat, own, wanted, key = lookup

        def fitting(agent_id: str) -> Collection[str]:
            if text is None:
                return [id_ for has, id_ in self._by_call.get((variant_id, repeat, agent_id), ()) if key in ("", has)]
            return [*filter(None, [self._by_text.get((variant_id, repeat, agent_id, wanted, key))])]

        found = [ids for ids in [fitting(own)] if ids]
        if not found and agent == UNNAMED_AGENT and self._any_agent:
            found = [ids for agent_id in self._agent_ids.values() if (ids := fitting(agent_id))]
        if len(found) > 1:
            raise JuryroomError(f"several agents answered; add an agent column ({listed(self._earlier.values())})")
        if found and len(found[0]) > 1:
            raise JuryroomError(f"{agent} has several answers to this question; add an answer column")
        if not found and text is None and self._has_texts:
            raise JuryroomError(
                f"the set has no such answer by {agent}. Add an answer column, or check the question and "
                f"the agent ({listed(self._earlier.values())})"
            )
        return next((id_ for ids in found for id_ in ids), None)

    @cached_property
    def _by_call(self) -> dict[tuple[str, int, str], list[tuple[str, str]]]:
        """The key and id of each answer, by wording, repeat and agent. Only files without texts need it."""
        calls = defaultdict(list)
        for id_, variant_id, agent_id, repeat, key, status, _ in (*self._stored, *self._new):
            if status != "failed":
                calls[variant_id, repeat, agent_id].append((key, id_))
        return calls
