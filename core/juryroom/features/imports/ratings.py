"""Import ratings: all of a file or none of it, and nothing twice."""

import shlex
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from juryroom.domain.records import SELECTIONS
from juryroom.domain.scales import fold, is_blank
from juryroom.errors import Ambiguous, JuryroomError, column_flag, counted, listed, quoted
from juryroom.features.imports import criteria
from juryroom.features.imports.answers import store_items
from juryroom.features.imports.options import Options as Options
from juryroom.features.sets.questions import Imported
from juryroom.files import headers
from juryroom.files.columns import Column, Mask, Rows, combine, constant, either, first_rows, groups, joined
from juryroom.files.ratings import Ratings, guess_kind
from juryroom.files.tables import IGNORED, Table
from juryroom.store import members, ratings
from juryroom.store.database import Tables

_MIRRORED: dict[str | None, str] = {"A": "B", "B": "A"}


def _note_on_unused_raters(tables: Tables, set_id: str, table: Table) -> list[str]:
    """A file's raters may be imported a few at a time, so leaving one out of `--raters` withdraws no rating."""
    stored = {fold(rater["name"]) for rater in members.every(tables, "raters", set_id)}
    unused = (table.headers[index] for index in table.indexes(""))
    if not (names := [header for header in unused if fold(header) in stored]):
        return []
    flags = " ".join(map(column_flag, names))
    return [f"The set keeps any earlier ratings by {listed(names)}. To withdraw them, import again with {flags}"]


def _withdraw(
    tables: Tables, set_id: str, names: Collection[str], criterion_ids: Sequence[str], item_ids: Sequence[str]
) -> list[str]:
    """Withdraw these raters' imported ratings of the file's items. Returns notes."""
    notes = []
    for rater in members.every(tables, "raters", set_id):
        if fold(rater["name"]) in names and (
            count := ratings.withdraw_imported(tables, rater["id"], criterion_ids, item_ids)
        ):
            notes.append(
                f"Withdrawn: {counted(count, 'earlier rating')} by {rater['name']}, whose column is now left out. "
                "Importing that column again undoes this."
            )
    return notes


def store(
    tables: Tables, set_id: str, given: Ratings, options: Options, notes: Sequence[str] = (), wide: Table | None = None
) -> Imported:
    """`wide` is the file, if each rater has a column. An earlier import may have taken more of those for raters."""
    if options.selection not in (None, *SELECTIONS):
        raise JuryroomError(f"The selection must be one of {listed(SELECTIONS)}.")
    criterion, verdict = criteria.store_criteria(tables, set_id, given, options)
    item, mirrored, item_notes = store_items(tables, set_id, given.items)
    rater, kind, rater_notes = _store_raters(tables, set_id, given, options.people, wide=wide is not None)
    value = either(mirrored, verdict.map(lambda one: _MIRRORED.get(one, one)), verdict)
    order = either(mirrored, given.order.map(lambda shown: shown[::-1]), given.order)
    human = kind.map(lambda word: word == "human")
    unrated = value.where(lambda one: one is None)
    off_scale = unrated & ~given.value.where(is_blank)
    blank = unrated & ~off_scale & given.status.where(lambda word: not word or word == "failed")

    kept = _first_in_each_slot(given, groups(item, criterion, rater, order), value, blank)

    said = combine(lambda status, person: status or ("skipped" if person else "unreadable"), given.status, human)
    said = said.map(lambda word: "unreadable" if word == "rated" else word)
    status = either(unrated, either(off_scale, constant("unreadable", len(item)), said), constant("rated", len(item)))
    selection = combine(lambda own, person: own or (options.selection if person else None), given.selection, human)
    why = combine(_off_scale_note, given.value, given.justification) if off_scale.any() else given.justification
    columns = {"item_id": item, "criterion_id": criterion.map(lambda own: own.id), "rater_id": rater, "value": value}
    columns |= {"shown_order": order, "status": status, "selection": selection}
    columns["justification"] = either(off_scale, why, given.justification)
    rows = pa.table({name: column.arrow() for name, column in columns.items()} | {"blank": blank})
    fates = ratings.import_ratings(tables, set_id, rows if len(kept) == len(rows) else rows.take(kept))
    for own in criterion.values:
        criteria.check_stored(tables, own)

    notes = [*(note for own in criterion.values for note in own.notes), *rater_notes, *item_notes, *notes]
    if wide is not None:
        notes += _note_on_unused_raters(tables, set_id, wide)
        dropped = set(map(fold, wide.chosen(IGNORED))) - set(map(fold, given.rater.values))
        notes += _withdraw(tables, set_id, dropped, [own.id for own in criterion.values], item.values)
    if fates["spared"]:
        notes.append(f"Kept the stored verdict for {counted(fates['spared'], 'empty cell')}.")
    if doubled := len(rows) - len(kept):
        notes.append(f"{counted(doubled, 'rating')} stood in the file twice and counted once.")
    if without := int(unrated[kept].sum()) - fates["spared"]:
        notes.append(f"No verdict in {counted(without, 'rating')}: counted as missing, and not as a low score.")
    return Imported("rating", fates["added"], fates["changed"], fates["unchanged"], tuple(notes))


def _first_in_each_slot(given: Ratings, slot: Rows, value: Column[str | None], blank: Mask) -> Rows:
    """The rows to store: one for each item, criterion, rater and order. Refuses rows that contradict each other."""
    counting, slots = np.arange(len(slot)), slot
    if blank.any():
        # An empty cell or a failed call takes back no verdict on the same item, in this file or an earlier one.
        counting = np.flatnonzero(~(blank & np.isin(slot, slot[value.where(lambda one: one is not None)])))
        slots = pd.factorize(slot[counting])[0]
    kept = counting[first_rows(slots)]
    first = np.arange(len(slot))
    first[counting] = kept[slots]
    problems, numbers = given.items.problems(), given.items.numbers
    problems.add_all(
        value.codes != value.codes[first],
        lambda row: (
            f"rows {numbers[first[row]]} and {numbers[row]} give different verdicts by {given.rater[row]} on "
            "one item; keep one, or tell them apart with a criterion, agent or repeat column"
        ),
    )
    problems.refuse()
    return kept


def _off_scale_note(value: str, justification: str) -> str:
    return f"The file gave {quoted(value)}, off the scale.\n\n{justification}".rstrip("\n")


def _kind(name: str, beside: Sequence[str]) -> str:
    return "human" if "human" in (guess_kind(name, beside), guess_kind(headers.rater_alone(name))) else "judge"


def _store_raters(
    tables: Tables, set_id: str, given: Ratings, people: Sequence[str] | None, *, wide: bool
) -> tuple[Column[str], Column[str], list[str]]:
    """Each row's rater's id and kind, and notes for the user."""
    source, spellings = given.items.source, given.rater.values
    if missing := {fold(person) for person in people or ()} - {fold(name) for name in spellings}:
        raise JuryroomError(f"{source} has no rating by {listed(sorted(missing))}. Check the people's names.")
    said = dict.fromkeys(map(fold, people or ()), "human")
    problems = given.items.problems()
    for row, (name, kind) in joined(given.rater, given.kind).distinct():
        if kind and said.setdefault(fold(name), kind) != kind:
            problems.add(row, f": {name} is a {kind} here and a {said[fold(name)]} elsewhere")
    problems.refuse()

    stored = {fold(rater["name"]): rater["kind"] for rater in members.every(tables, "raters", set_id)}
    kinds = {}
    guessed: dict[str, list[str]] = defaultdict(list)
    for name in spellings:
        if fold(name) not in said and fold(name) not in stored:
            stored[fold(name)] = _kind(name, spellings) if people is None else "judge"
            guessed[stored[fold(name)]].append(name)
        kinds[name] = said.get(fold(name)) or stored[fold(name)]
    if people is None and (unclear := list(filter(headers.could_be_person, guessed.get("judge", ())))):
        everyone = shlex.quote(",".join([*guessed.get("human", ()), *unclear]))
        doubt = f"Cannot tell whether these raters of {source} are people or judges: {listed(map(quoted, unclear))}."
        raise Ambiguous(doubt, "people", f'Name all the people, as in --people {everyone}, or none with --people "".')
    keys = {name: key for name, key in joined(given.rater, given.version_of).values if key}
    # The set's order says which version is the newest: `judge`, then `judge (v2)`, and `judge (v10)` after that.
    order = sorted(kinds, key=lambda name: (len(name), name) if name in keys else (0, ""))
    raters = {name: {"kind": kinds[name], "key": keys.get(name, name)} for name in order}
    ids = members.imported_raters(tables, set_id, raters)
    nouns = {"human": "people", "judge": "judges"}
    taken = "; ".join(f"as {nouns[kind]}: {listed(names)}" for kind, names in guessed.items())
    advice = "To correct a kind, import again with --people."
    if wide:
        advice += " If a column is no rater, import again and leave it out (--column NAME=)."
    notes = [f"Raters taken {taken}. {advice}"] if guessed and people is None else []
    return given.rater.map(ids.__getitem__), given.rater.map(kinds.__getitem__), notes
