"""The items behind a sheet's rows, to open in Review."""

from collections import defaultdict

import pandas as pd

from juryroom.features.scores.sheet import Sheet


def by_question(sheet: Sheet, rows: pd.DataFrame) -> dict[str, list[str]]:
    """The ids of what was rated for these rows. On a checklist, those are the points of each answer."""
    items, owner, _ = sheet.items(rows)
    places = items.place.to_numpy()
    ids = sheet.verdicts.items["item"].to_numpy()[places[places >= 0]]
    found = defaultdict(list)
    for key, item in zip(rows.question_id.to_numpy()[owner[places >= 0]], ids, strict=True):
        found[key].append(item)
    return dict(found)


def of(sheet: Sheet, rows: pd.DataFrame) -> list[str]:
    return [item for own in by_question(sheet, rows).values() for item in own]
