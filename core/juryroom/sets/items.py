"""Find or add the items that a rating file speaks of."""

import numpy as np

from juryroom.errors import JuryroomError
from juryroom.files.columns import Column, Mask, joined
from juryroom.files.items import Items
from juryroom.sets.answers import Finder
from juryroom.sets.wordings import store_wordings
from juryroom.store import answers
from juryroom.store.database import Tables


def store_items(tables: Tables, set_id: str, items: Items) -> tuple[Column[str], Mask, list[str]]:
    """For each row, its item's id and whether it names a pair the other way round; and notes for the user."""
    wordings, notes = store_wordings(tables, set_id, items)
    found = Finder(tables, set_id, any_agent=True)
    known = answers.item_ids(tables, set_id)
    rated = joined(wordings, items.repeat, items.first, items.second, items.pair_key)
    ids, new = [], []
    mirrored = np.zeros(len(rated.values), dtype=bool)
    causes: dict[str, int] = {}
    for place, ((question_id, variant_id, basis), repeat, first, second, pair_key) in enumerate(rated.values):
        try:
            one = found.id_of(variant_id, repeat, first)
            other = second and found.id_of(variant_id, repeat, second)
        except JuryroomError as cause:
            causes.setdefault(str(cause), place)
            continue
        item_id = answers.item_id(basis, one, other, pair_key)
        if other and other != one and (mirror := answers.item_id(basis, other, one, pair_key)) in known:
            item_id, mirrored[place] = mirror, True
        elif item_id not in known:
            known.add(item_id)
            new.append((item_id, question_id, variant_id, basis, one, other, pair_key))
        ids.append(item_id)
    problems = items.problems()
    for words, place in causes.items():
        problems.add(rated.firsts[place], f": {words}")
    problems.refuse()
    found.store()
    answers.import_items(tables, set_id, new)
    return rated.replaced(ids), mirrored[rated.codes], notes + found.notes(told_apart=any(items.pair_key.values))
