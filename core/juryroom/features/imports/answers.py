"""Find or add the answers that a file speaks of, and the items that its ratings are about."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from juryroom.domain.messages import from_json
from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.features.imports.transcripts import with_messages, with_stored_points
from juryroom.features.imports.wordings import store_wordings
from juryroom.features.sets.questions import Imported
from juryroom.files import transcripts
from juryroom.files.answers import with_failures
from juryroom.files.cells import plain
from juryroom.files.columns import Column, Mask, Rows, constant, either, first_rows, groups, joined, recoded, stacked
from juryroom.files.items import UNNAMED_AGENT, Answers, Items
from juryroom.files.tables import Problems, Table, plain_name
from juryroom.files.usage import Usage
from juryroom.store import answers, costs, members, questions
from juryroom.store.database import Tables

_FEWEST_TO_WARN = 3


@dataclass(frozen=True)
class _Found:
    """Each row's answer. `ambiguous` counts the calls that now have several answers and no key to tell them apart."""

    ids: Column[str]
    added: int
    ambiguous: int
    other_notes: list[str]

    def notes(self, *, told_apart: bool = False) -> list[str]:
        several = (
            f"In {counted(self.ambiguous, 'case')} one agent has several different answers to one question. "
            "Each is its own item, so raters are compared only where their answers are the same."
        )
        return [*self.other_notes, several] if self.ambiguous and not told_apart else self.other_notes


def warn_if_references(tables: Tables, set_id: str, table: Table) -> list[str]:
    """A warning if the file's answers are the set's references, as those of a question file would be."""
    if "answer" not in table or "references" in table or table.chosen("answer") or len(table) < _FEWEST_TO_WARN:
        return []
    if plain_name(header := table.header("answer")) not in ("answer", "output"):
        return []
    stored = [version.question for version in questions.latest(tables, set_id).values()]
    right = {(own, one) for question in stored for own in (question.key, question.text) for one in question.references}
    asked = table.column("question_id" if "question_id" in table else "question")
    if not right.issuperset(joined(asked, table.column("answer")).values):
        return []
    return [
        f"Every answer under {quoted(header)} is its question's reference, word for word. "
        "Check that this column holds the agent's answers, and not the right ones."
    ]


def store(tables: Tables, set_id: str, items: Items, notes: Sequence[str]) -> Imported:
    wordings, question_notes = store_wordings(tables, set_id, items)
    items, message_notes = with_messages(items, wordings.questions)
    given, failures = with_failures(items.first)
    found = _find_or_add(tables, set_id, wordings.variant_id, items.repeat, given, items.problems(), any_agent=False)
    notes, distinct = [*question_notes, *found.notes(), *message_notes, *notes, *failures], len(found.ids.values)
    if doubled := len(items.numbers) - distinct:
        notes.append(
            f"{counted(doubled, 'answer')} stood in the file twice and counted once. A repeat column keeps both."
        )
    return Imported("answer", found.added, 0, distinct - found.added, tuple(notes))


def _find_or_add(
    tables: Tables,
    set_id: str,
    variant: Column[str],
    repeat: Column[int],
    given: Answers,
    problems: Problems,
    *,
    any_agent: bool,
) -> _Found:
    """Each row's answer, stored if it is new. With `any_agent`, a row with no agent may mean any agent's."""
    earlier = {agent["id"]: agent["name"] for agent in members.every(tables, "agents", set_id)}
    by_name = {fold(name): agent_id for agent_id, name in earlier.items()}
    agent = given.agent.map(lambda name: by_name.setdefault(fold(name), members.id_for("agents", set_id, name)))
    failed = given.status.map(lambda status: status == "failed")
    call = groups(variant, repeat, agent)
    same, key = _same_answer(call, given, failed)
    rows = first_rows(same)

    variants, agents, repeats, keys = variant.at(rows), agent.at(rows), repeat.at(rows), key.at(rows)
    texts = [text or "" for text in given.text.at(rows)]
    messages = [own or b"" for own in given.messages.at(rows)]
    ids = list(
        map(answers.answer_id, variants, agents, repeats, keys, texts, failed.at(rows), map(bytes.decode, messages))
    )
    answered = ~failed.where(bool)[rows]
    new, before = np.ones(len(rows), dtype=bool), np.zeros(len(rows), dtype=int)
    if stored := answers.of_set(tables, set_id):
        index = _StoredAnswers(stored, earlier, any_agent)
        causes: dict[str, int] = {}
        each = zip(
            variants,
            agents,
            repeats,
            keys,
            given.agent.at(rows),
            given.text.at(rows),
            given.messages.at(rows),
            strict=True,
        )
        for place, wanted in enumerate(each):
            try:
                known = index.find(*wanted) if answered[place] else index.failure(ids[place])
            except JuryroomError as cause:
                causes.setdefault(f": {cause}", int(rows[place]))
            else:
                ids[place], new[place], before[place] = known or ids[place], not known, index.count(*wanted[:3])
        for words, row in causes.items():
            problems.add(row, words)
        problems.refuse()

    names = [name for name in given.agent.take(rows[new]).values if by_name[fold(name)] not in earlier]
    members.named(tables, "agents", set_id, {name: {} for name in names})
    columns = {"id": ids, "variant_id": variants, "agent_id": agents, "repeat": repeats, "key": keys, "text": texts}
    took, notes = _usage(given.usage, same, rows)
    if took and not new.all() and (differing := costs.count_differing(tables, ids, took)):
        notes.append(
            f"Left out the tokens, cost or time of {counted(differing, 'answer')} that the set already had without "
            "them, or with others. To store these, undo the earlier import or import into a new set."
        )
    answers.import_rows(tables, "answers", set_id, columns | {"status": given.status.at(rows), **took}, new, messages)
    if earlier and names:
        notes.append(f"Added as new agents: {listed(names)}. The set had {listed(earlier.values())}.")
    ambiguous = _count_ambiguous(call[rows], new & answered, ~key.where(bool)[rows], before)
    of_each_row = Column(range(len(ids)), same).replaced(ids)
    return _Found(of_each_row, int(new.sum()), ambiguous, notes)


def _usage(usage: Column[Usage], same: Rows, rows: Rows) -> tuple[dict[str, list[object]], list[str]]:
    """Each answer's tokens, cost and time. A figure that changes between one answer's rows is its raters'."""
    columns: dict[str, list[object]] = {}
    notes = []
    for name in Usage._fields:
        column: Column[float | None] = usage.map(attrgetter(name))
        known = column.where(lambda value: value is not None)
        if not known.any():
            continue
        first = rows.copy()
        first[same[known][::-1]] = np.flatnonzero(known)[::-1]
        if (known & (column.codes != column.codes[first][same])).any():
            notes.append(f"Left out {name}: it differs between the rows of one answer, so it is not the answer's.")
        else:
            columns[name] = list(column.at(first))
    return columns, notes


def _same_answer(call: Rows, given: Answers, failed: Column[bool]) -> tuple[Rows, Column[str]]:
    """A code for each row that is the same wherever the answer is, and each row's key."""
    calls = Column(range(call.max() + 1), call)
    several = groups(calls, given.text).max() > call.max()
    alike = calls, given.text.map(lambda text: plain(text or "")) if several else calls, given.messages, failed
    key = given.key
    if "" in key.values and len(key.values) > 1:
        # A row that gives no key means the first answer with its text.
        codes = groups(*alike)
        key = either(key.where(bool), key, key.take(first_rows(codes)[codes]))
    return groups(*alike, key), key


def _count_ambiguous(call: Rows, added: Mask, keyless: Mask, before: Rows) -> int:
    now = before + np.bincount(call, weights=added)[call]
    return len(np.unique(call[added & keyless & (now > 1)]))


class _StoredAnswers:
    """The answers that a set had before the import."""

    def __init__(self, rows: Sequence[answers.AnswerRow], agents: dict[str, str], any_agent: bool) -> None:
        self._agents, self._any_agent = agents, any_agent
        self._failed = {id_ for id_, *_, status, _, _ in rows if status == "failed"}
        self._has_texts = any(text or stored for *_, status, text, stored in rows if status != "failed")
        self._by_call: dict[tuple[str, str, int], list[tuple[str, str]]] = defaultdict(list)
        # By call, text and key. An answer with a key also fits a row that gives none, unless another has none.
        # Under each, the ids by the answers' messages.
        self._by_text: dict[tuple[str, str, int, str, str], dict[bytes, str]] = defaultdict(dict)
        for id_, variant_id, agent_id, repeat, key, status, text, stored in sorted(rows, key=lambda row: bool(row[4])):
            if status != "failed":
                self._by_call[variant_id, agent_id, repeat].append((key, id_))
                for own in {key, ""}:
                    self._by_text[variant_id, agent_id, repeat, plain(text), own].setdefault(stored, id_)

    def failure(self, id_: str) -> str | None:
        return id_ if id_ in self._failed else None

    def count(self, variant_id: str, agent_id: str, repeat: int) -> int:
        return len(self._by_call.get((variant_id, agent_id, repeat), ()))

    def find(
        self, variant_id: str, agent_id: str, repeat: int, key: str, name: str, text: str | None, messages: bytes | None
    ) -> str | None:
        """`text` and `messages` are None where the file does not give them."""

        def fitting(one: str) -> Collection[str]:
            if text is None:
                return [id_ for has, id_ in self._by_call.get((variant_id, one, repeat), ()) if key in ("", has)]
            return _with_same_messages(self._by_text.get((variant_id, one, repeat, plain(text), key), {}), messages)

        found = [*filter(None, [fitting(agent_id)])]
        if not found and name == UNNAMED_AGENT and self._any_agent:
            found = [*filter(None, map(fitting, self._agents))]
        if len(found) > 1:
            raise JuryroomError(f"several agents answered; add an agent column ({listed(self._agents.values())})")
        if found and len(found[0]) > 1:
            column = "an answer" if text is None else "a messages"
            raise JuryroomError(f"{name} has several answers to this question; add {column} column")
        if not found and b"" in self._by_text.get((variant_id, agent_id, repeat, plain(text or ""), key), {}):
            raise JuryroomError(
                f"the set has this answer by {name} without its steps, so it would count twice. Import into a new "
                "set, undo the earlier import, or give this one another repeat"
            )
        if not found and text is None and self._has_texts:
            raise JuryroomError(
                f"the set has no such answer by {name}. Add an answer column, or check the question and "
                f"the agent ({listed(self._agents.values())})"
            )
        return next(iter(found[0])) if found else None


def _with_same_messages(ids: Mapping[bytes, str], messages: bytes | None) -> Collection[str]:
    if (messages or b"") in ids:
        return [ids[messages or b""]]
    if not messages:
        return ids.values() if messages is None else []
    # The migration that moved tool steps onto answers spelled its JSON otherwise.
    wanted = from_json(messages.decode()) if any(ids) else ()
    return [id_ for stored, id_ in ids.items() if stored and transcripts.alike(from_json(stored.decode()), wanted)][:1]


def store_items(tables: Tables, set_id: str, items: Items) -> tuple[Column[str], Mask, list[str]]:
    """For each row, its item's id and whether it names a pair the other way round; and notes for the user."""
    wordings, notes = store_wordings(tables, set_id, items)
    items, message_notes = with_messages(items, wordings.questions)
    point = with_stored_points(items, wordings.questions)
    one, other, found = _both_answers(tables, set_id, items, wordings.variant_id)
    same = groups(one, other, items.pair_key, point)
    rows = first_rows(same)
    question_ids, variant_ids, bases = (column.at(rows) for column in wordings[:3])
    ones, others, keys = one.at(rows), other.at(rows), items.pair_key.at(rows)
    ids = list(map(answers.item_id, bases, ones, others, keys, points := point.at(rows)))

    known = answers.item_ids(tables, set_id)
    new = [id_ not in known for id_ in ids]
    mirrored = np.zeros(len(rows), dtype=bool)
    for place in np.flatnonzero(items.pair[rows]).tolist():
        mirror = answers.item_id(bases[place], str(others[place]), ones[place], keys[place])
        if mirror != ids[place] and mirror in known:
            ids[place], new[place], mirrored[place] = mirror, False, True
        known.add(ids[place])
    columns: dict[str, object] = {"id": ids, "question_id": question_ids, "variant_id": variant_ids, "basis": bases}
    columns |= {"answer_id": ones, "other_answer_id": others, "key": keys} | (
        {"point": points} if any(point.values) else {}
    )
    answers.import_rows(tables, "items", set_id, columns, np.array(new))
    item = Column(range(len(ids)), same).replaced(ids)
    return item, mirrored[same], notes + message_notes + found.notes(told_apart=any(items.pair_key.values))


def _both_answers(
    tables: Tables, set_id: str, items: Items, variant: Column[str]
) -> tuple[Column[str], Column[str | None], _Found]:
    """The id of each row's answer, and of its other answer if it is a pair's."""
    count = len(items.numbers)
    if not items.pair.any():
        found = _find_or_add(tables, set_id, variant, items.repeat, items.first, items.problems(), any_agent=True)
        return found.ids, constant(None, count), found
    # The pairs' second answers go below all the first ones.
    rows = np.concatenate([np.arange(count), np.flatnonzero(items.pair)])
    both = Answers(*map(stacked, vars(items.first).values(), vars(items.second.take(items.pair)).values()))
    problems = Problems(items.source, items.numbers[rows])
    found = _find_or_add(tables, set_id, variant.take(rows), items.repeat.take(rows), both, problems, any_agent=True)
    second = np.full(count, len(found.ids.values))
    second[items.pair] = found.ids.codes[count:]
    return found.ids.take(rows[:count]), recoded([*found.ids.values, None], second), found
