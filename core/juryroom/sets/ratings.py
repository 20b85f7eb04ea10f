"""Import ratings: all of a file or none of it, and nothing twice."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from juryroom.errors import JuryroomError, counted, listed, quoted, refuse_rows
from juryroom.files.formats import Source
from juryroom.files.ratings import LAYOUT, RatingRow, guess_kind, read_ratings
from juryroom.files.tables import read_table
from juryroom.records import SELECTIONS, Outcome
from juryroom.scales import fold
from juryroom.sets import criteria
from juryroom.sets.items import store_items
from juryroom.sets.summary import Imported
from juryroom.store import members, questions, ratings
from juryroom.store.database import Database, Tables
from juryroom.store.ratings import Rating

_MIRRORED: dict[str | None, str] = {"A": "B", "B": "A"}


@dataclass(frozen=True)
class Options:
    """What the user says of a file, where the file does not."""

    scale: str | None = None
    criterion: str | None = None
    raters: Sequence[str] | None = None
    people: Sequence[str] | None = None
    selection: str | None = None


def import_file(database: Database, source: Source, set_name: str, options: Options) -> Imported:
    if options.selection not in (None, *SELECTIONS):
        raise JuryroomError(f"The selection must be one of {listed(SELECTIONS)}.")
    table = read_table(source, LAYOUT)
    rows, notes = read_ratings(table, options.raters)
    with database.write() as tables:
        set_id = questions.find_set(tables, set_name, create=True)
        return store(tables, set_id, table.name, rows, options, notes)


def store(
    tables: Tables, set_id: str, source: str, rows: Sequence[RatingRow], options: Options, notes: Sequence[str] = ()
) -> Imported:
    names = _criterion_names(tables, set_id, rows, options.criterion)
    grouped: dict[str, list[RatingRow]] = defaultdict(list)
    for row in rows:
        grouped[names[row.criterion]].append(row)
    settled = {name: criteria.settle(tables, set_id, name, group, options.scale) for name, group in grouped.items()}
    places, item_notes = store_items(tables, set_id, source, rows)
    raters, rater_notes = _store_raters(tables, set_id, source, rows, options.people)

    before = {rating.slot: rating for rating in ratings.of_set(tables, set_id)}
    rated = {slot for slot, rating in before.items() if rating.outcome.value is not None}
    spared = 0
    found: dict[tuple[str, ...], tuple[int, Rating]] = {}
    problems = []
    for row, (item_id, mirrored) in zip(rows, places, strict=True):
        criterion = settled[names[row.criterion]]
        rater_id, kind = raters[row.rater]
        selection = row.selection or (options.selection if kind == "human" else None)
        value = criterion.values[row.value]
        outcome = _outcome(row, _MIRRORED.get(value, value) if mirrored else value, kind)
        rating = Rating(item_id, criterion.id, rater_id, outcome, row.order[::-1] if mirrored else row.order, selection)
        if not row.status and value is None and criteria.is_blank(row.value) and rating.slot in rated:
            # A sheet that is filled in bit by bit does not take back what an earlier copy gave.
            spared += 1
            continue
        first, earlier = found.setdefault(rating.slot, (row.number, rating))
        if earlier.outcome.value != outcome.value:
            problems.append(
                f"rows {first} and {row.number} give different verdicts by {row.rater} on one item; "
                "keep one, or tell them apart with a criterion, agent or repeat column"
            )
    refuse_rows(source, problems)

    given = [rating for _, rating in found.values()]
    fresh = [rating for rating in given if not _same(before.get(rating.slot), rating)]
    ratings.add_ratings(tables, fresh)
    for one in settled.values():
        criteria.check_stored(tables, one)
    changed = sum(rating.slot in before for rating in fresh)

    notes = [*(note for one in settled.values() for note in one.notes), *rater_notes, *item_notes, *notes]
    if spared:
        notes.append(f"Kept the stored verdict for {counted(spared, 'empty cell')}.")
    if doubled := len(rows) - spared - len(given):
        notes.append(f"{counted(doubled, 'rating')} stood in the file twice and counted once.")
    if blank := sum(rating.outcome.value is None for rating in given):
        notes.append(f"No verdict in {counted(blank, 'rating')}: left out of every figure.")
    return Imported("rating", len(fresh) - changed, changed, len(given) - len(fresh), tuple(notes))


def _criterion_names(tables: Tables, set_id: str, rows: Sequence[RatingRow], given: str | None) -> dict[str, str]:
    """The criterion for each spelling in the file."""
    spellings = list(dict.fromkeys(row.criterion for row in rows))
    first = {fold(spelling): spelling for spelling in reversed(spellings)}
    if given and len(first) > 1:
        raise JuryroomError(f"The file names its own criteria ({listed(first.values())}). Leave out --criterion.")
    if given or spellings == [""]:
        return dict.fromkeys(spellings, given or criteria.default_name(rows, members.criteria(tables, set_id)))
    return {spelling: first[fold(spelling)] for spelling in spellings}


def _store_raters(
    tables: Tables, set_id: str, source: str, rows: Sequence[RatingRow], people: Sequence[str] | None
) -> tuple[dict[str, tuple[str, str]], list[str]]:
    """The id and kind for each spelling of a rater's name."""
    spellings = dict.fromkeys(row.rater for row in rows)
    if missing := {fold(person) for person in people or ()} - {fold(name) for name in spellings}:
        raise JuryroomError(f"{source} has no rating by {listed(sorted(missing))}. Check the people's names.")
    said = dict.fromkeys(map(fold, people or ()), "human")
    problems = {}
    for row in rows:
        if row.kind and said.setdefault(name := fold(row.rater), row.kind) != row.kind:
            problems[name] = f"row {row.number}: {row.rater} is a {row.kind} here and a {said[name]} elsewhere"
    refuse_rows(source, list(problems.values()))

    stored = {fold(rater["name"]): rater["kind"] for rater in members.every(tables, "raters", set_id)}
    raters = {}
    guessed: dict[str, list[str]] = defaultdict(list)
    for name in spellings:
        kind = said.get(fold(name)) or stored.get(fold(name))
        if kind is None:
            kind = stored[fold(name)] = guess_kind(name) if people is None else "judge"
            guessed[kind].append(name)
        raters[name] = members.imported_rater(tables, set_id, name, kind), kind
    taken = "; ".join(
        f"as {'people' if kind == 'human' else 'judges'}: {listed(names)}" for kind, names in guessed.items()
    )
    advice = "If a column is no rater, import into a new set with --raters. To correct a kind, add --people."
    return raters, [f"Raters taken {taken}. {advice}"] if guessed and people is None else []


def _outcome(row: RatingRow, value: str | None, kind: str) -> Outcome:
    if value is not None:
        return Outcome("rated", row.justification, value)
    if not criteria.is_blank(row.value):
        return Outcome(
            "unreadable", f"The file gave {quoted(row.value)}, off the scale.\n\n{row.justification}".strip()
        )
    blank = "skipped" if kind == "human" else "unreadable"
    return Outcome(blank if row.status in ("", "rated") else row.status, row.justification)


def _same(stored: Rating | None, given: Rating) -> bool:
    """A file that leaves out the justification or the selection does not erase them."""
    return (
        stored is not None
        and (stored.outcome.status, stored.outcome.value) == (given.outcome.status, given.outcome.value)
        and given.outcome.text in ("", stored.outcome.text)
        and given.selection in (None, stored.selection)
    )
