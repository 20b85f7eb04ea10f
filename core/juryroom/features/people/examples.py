"""Choose a calibration round's examples among the items whose right score is known."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from juryroom.defaults import RATERS_PER_ITEM
from juryroom.domain.records import Question
from juryroom.errors import JuryroomError, counted
from juryroom.features.labels import held_out
from juryroom.features.people import annotators, assignments
from juryroom.features.people.annotators import OPEN
from juryroom.features.ratings.table import Panel
from juryroom.store import answers, ratings
from juryroom.store.database import Tables
from juryroom.store.ratings import Ruling

_NUMERIC_BANDS = 5


@dataclass(frozen=True)
class Avoid:
    """Items `used` in earlier rounds and `private` ones are never taken. Those `seen` by someone come last."""

    used: Collection[str]
    private: Collection[str]
    seen: Collection[str]


def choose(
    tables: Tables, set_id: str, criterion_id: str, panel: Panel, avoid: Avoid, count: int, seed: int | None
) -> list[dict[str, Any]]:
    """Spread over the scale's values and over questions, rulings first. They keep their texts as they are today."""
    keyed = _keyed(panel)
    tasks = annotators.work(tables, criterion_id)
    # Without its raters' ids, the panel's spent questions are the anchors alone.
    anchors = held_out.spent(tables, set_id, replace(panel, raters=panel.raters.assign(id="")))
    drawn = keyed["item"].isin(assignments.drawn_items(tables, criterion_id))
    barred = {
        "still to be labelled blind": (drawn & (keyed.people < RATERS_PER_ITEM))
        | keyed["item"].isin(tasks["item"][tasks.state == OPEN]),
        "used in an earlier round": keyed["item"].isin(avoid.used),
        "private": keyed["item"].isin(avoid.private),
        "among the rubric's anchors": anchors[keyed.index].any(axis=1),
        "without a text to read": (keyed.question == "") & (keyed.answer == ""),
    }
    usable = keyed[~np.logical_or.reduce(list(barred.values()))]
    if len(usable) < count:
        causes = ", ".join(f"{own.sum():,} {cause}" for cause, own in barred.items() if own.any())
        raise JuryroomError(
            f"A round needs {counted(count, 'example')} with a known score, and {panel.criterion.name} has "
            f"{len(usable):,}{f' (left out: {causes})' if causes else ''}. Rule on {count - len(usable):,} more in "
            "Review, with a note that says why, or import ratings on which two or more people agree."
        )
    rng, rulings = np.random.default_rng(seed), ratings.rulings(tables, criterion_id)
    usable = usable.iloc[rng.permutation(len(usable))]
    in_order = pd.concat([_spread(part, panel) for _, part in usable.groupby(usable["item"].isin(avoid.seen))])
    chosen = in_order.head(count).iloc[rng.permutation(count)]
    texts = answers.items(tables, set_id, list(chosen["item"]))
    return [_example(row, texts[row.item], rulings.get(row.item, Ruling())) for row in chosen.itertuples()]


def _keyed(panel: Panel) -> pd.DataFrame:
    """The items with a `key`: their ruling, or else the verdict of two or more people who all agree."""
    people = panel.of_raters(panel.people)
    lowest, highest = (end.reduce(people.numbers, axis=1, initial=np.nan) for end in (np.fmin, np.fmax))
    rated = ~np.isnan(people.numbers)
    rows = np.flatnonzero((rated.sum(axis=1) > 1) & (lowest == highest))
    agreed = pd.Series(people.values[rows, rated[rows].argmax(axis=1)] if len(rows) else [], rows, dtype=object)
    items = panel.items.assign(people=rated.sum(axis=1), ruled=panel.items.ruling.notna())
    return items.assign(key=items.ruling.astype(object).where(items.ruled, agreed)).dropna(subset="key")


def _spread(items: pd.DataFrame, panel: Panel) -> pd.DataFrame:
    """In the order in which to take them: one of each value in turn."""
    scale = panel.criterion.scale
    band = items.key.map(scale.number)
    if scale.kind == "numeric":
        band = np.digitize(band, np.linspace(*scale.bounds, _NUMERIC_BANDS + 1)[1:-1])
    items = items.assign(band=band).sort_values(["ruled", "people"], ascending=False, kind="stable")
    items = items.assign(again=items.duplicated("question_id")).sort_values("again", kind="stable")
    return items.assign(turn=items.groupby("band").cumcount()).sort_values("turn", kind="stable")


def _example(row: Any, item: dict[str, Any], ruling: Ruling) -> dict[str, Any]:
    question = Question(item["question_id"], item["question"], choices=tuple(item["choices"]), context=item["context"])
    return {
        "item": row.item,
        "question_id": question.key,
        "question": question.prompt(),
        "references": list(item["references"]),
        "answers": [item["answer"], *([] if item["other_agent"] is None else [item["other_answer"]])],
        "key": row.key,
        "key_source": "ruling" if row.ruled else f"{row.people} people agree",
        "key_note": ruling.note,
    }
