"""Find or add the items that a rating file speaks of."""

import numpy as np

from juryroom.features.imports.answers import FoundAnswers, find_or_add
from juryroom.features.imports.wordings import store_wordings
from juryroom.files.columns import Column, Mask, constant, first_rows, groups, recoded, stacked
from juryroom.files.items import Answers, Items
from juryroom.files.tables import Problems
from juryroom.store import answers
from juryroom.store.database import Tables


def store_items(tables: Tables, set_id: str, items: Items) -> tuple[Column[str], Mask, list[str]]:
    """For each row, its item's id and whether it names a pair the other way round; and notes for the user."""
    wordings, notes = store_wordings(tables, set_id, items)
    one, other, found = _answers(tables, set_id, items, wordings[1])
    same = groups(one, other, items.pair_key)
    rows = first_rows(same)
    question_ids, variant_ids, bases = (column.at(rows) for column in wordings)
    ones, others, keys = one.at(rows), other.at(rows), items.pair_key.at(rows)
    ids = list(map(answers.item_id, bases, ones, others, keys))

    known = answers.item_ids(tables, set_id)
    new = [id_ not in known for id_ in ids]
    mirrored = np.zeros(len(rows), dtype=bool)
    for place in np.flatnonzero(items.pair[rows]).tolist():
        mirror = answers.item_id(bases[place], str(others[place]), ones[place], keys[place])
        if mirror != ids[place] and mirror in known:
            ids[place], new[place], mirrored[place] = mirror, False, True
        known.add(ids[place])
    columns: dict[str, object] = {"id": ids, "question_id": question_ids, "variant_id": variant_ids, "basis": bases}
    columns |= {"answer_id": ones, "other_answer_id": others, "key": keys}
    answers.import_rows(tables, "items", set_id, columns, new)
    item = Column(range(len(ids)), same).replaced(ids)
    return item, mirrored[same], notes + found.notes(told_apart=any(items.pair_key.values))


def _answers(
    tables: Tables, set_id: str, items: Items, variant: Column[str]
) -> tuple[Column[str], Column[str | None], FoundAnswers]:
    """The id of each row's answer, and of its other answer if it is a pair's."""
    count = len(items.numbers)
    if not items.pair.any():
        found = find_or_add(tables, set_id, variant, items.repeat, items.first, items.problems(), any_agent=True)
        return found.ids, constant(None, count), found
    # The pairs' second answers go below all the first ones.
    rows = np.concatenate([np.arange(count), np.flatnonzero(items.pair)])
    both = Answers(*map(stacked, vars(items.first).values(), vars(items.second.take(items.pair)).values()))
    problems = Problems(items.source, items.numbers[rows])
    found = find_or_add(tables, set_id, variant.take(rows), items.repeat.take(rows), both, problems, any_agent=True)
    second = np.full(count, len(found.ids.values))
    second[items.pair] = found.ids.codes[count:]
    return found.ids.take(rows[:count]), recoded([*found.ids.values, None], second), found
