"""Choose a calibration round's examples among the items whose right score is known."""

from dataclasses import replace

import numpy as np
import pandas as pd

from juryroom.defaults import RATERS_PER_ITEM
from juryroom.errors import JuryroomError, counted
from juryroom.features.labels import held_out
from juryroom.features.people import annotators, assignments
from juryroom.features.people.annotators import OPEN
from juryroom.features.ratings.table import RatingTable
from juryroom.store import answers, guests, public, ratings, rounds, subjects
from juryroom.store.database import Tables
from juryroom.store.members import StoredCriterion
from juryroom.store.ratings import Ruling
from juryroom.store.rounds import Example

_NUMERIC_BANDS = 5


def choose(
    tables: Tables,
    stored: StoredCriterion,
    table: RatingTable,
    team: list[str],
    count: int,
    seed: int | None,
    private: bool,
) -> list[Example]:
    """Spread over the scale's values and over questions. Rulings come first, and what the `team` has seen last."""
    used = [example["item"] for earlier in rounds.of_criterion(tables, stored.id) for example in earlier["examples"]]
    seen = {item for name in team for item in guests.seen(tables, stored.id, name)}
    keyed, tasks = _keyed(table), annotators.tasks_of(tables, stored.id)
    # With blank ids, no judge counts as tuned on a question, so this finds only the rubric's anchors.
    anchors = held_out.used_in_tuning(tables, stored.set_id, replace(table, raters=table.raters.assign(id="")))
    drawn = keyed["item"].isin(assignments.drawn_items(tables, stored.id))
    barred = {
        "still to be labelled blind": (drawn & (keyed.people < RATERS_PER_ITEM))
        | keyed["item"].isin(tasks["item"][tasks.state == OPEN]),
        "used in an earlier round": keyed["item"].isin(used),
        "private": keyed["item"].isin(() if private else public.private_items(tables, stored.id)),
        "among the rubric's anchors": anchors[keyed.index].any(axis=1),
        "without a text to read": (keyed.question == "") & (keyed.answer == ""),
    }
    usable = keyed[~np.logical_or.reduce(list(barred.values()))]
    if len(usable) < count:
        causes = ", ".join(f"{own.sum():,} {cause}" for cause, own in barred.items() if own.any())
        raise JuryroomError(
            f"A round needs {counted(count, 'example')} with a known score, and {table.criterion.name} has "
            f"{len(usable):,}{f' (left out: {causes})' if causes else ''}. Rule on {count - len(usable):,} more in "
            "Review, with a note that says why, or import ratings on which two or more people agree."
        )
    rng, rulings = np.random.default_rng(seed), ratings.rulings(tables, stored.id)
    usable = usable.iloc[rng.permutation(len(usable))]
    in_order = pd.concat([_spread(part, table) for _, part in usable.groupby(usable["item"].isin(seen))])
    chosen = in_order.head(count).iloc[rng.permutation(count)]
    items, examples = answers.items(tables, stored.set_id, list(chosen["item"])), []
    for id_, key, ruled, people in zip(chosen["item"], chosen.key, chosen.ruled, chosen.people, strict=True):
        item = items[id_]
        asked, _ = subjects.read(item)
        example = Example(
            item=id_,
            question_id=asked.key,
            question=asked.prompt(),
            references=list(item["references"]),
            answers=[text for text in (item["answer"], item["other_answer"]) if text is not None],
            key=key,
            key_source="ruling" if ruled else f"{people} people agree",
            key_note=rulings.get(id_, Ruling()).note,
        )
        examples.append(example)
    return examples


def _keyed(table: RatingTable) -> pd.DataFrame:
    """The items with a `key`: their ruling, or else the verdict of two or more people who all agree."""
    people = table.of_raters(table.people)
    lowest, highest = (end.reduce(people.numbers, axis=1, initial=np.nan) for end in (np.fmin, np.fmax))
    rated = ~np.isnan(people.numbers)
    rows = np.flatnonzero((rated.sum(axis=1) > 1) & (lowest == highest))
    agreed = pd.Series(people.values[rows, rated[rows].argmax(axis=1)] if len(rows) else [], index=rows, dtype=object)
    items = table.items.assign(people=rated.sum(axis=1), ruled=table.items.ruling.notna())
    return items.assign(key=items.ruling.astype(object).where(items.ruled, agreed)).dropna(subset="key")


def _spread(items: pd.DataFrame, table: RatingTable) -> pd.DataFrame:
    """In the order in which to take them: one of each value in turn."""
    scale = table.criterion.scale
    band = items.key.map(scale.number).to_numpy()
    if scale.kind == "numeric":
        band = np.digitize(band, np.linspace(*scale.bounds, _NUMERIC_BANDS + 1)[1:-1])
    items = items.assign(band=band).sort_values(["ruled", "people"], ascending=False, kind="stable")
    items = items.assign(again=items.duplicated("question_id")).sort_values("again", kind="stable")
    return items.assign(turn=items.groupby("band").cumcount()).sort_values("turn", kind="stable")
