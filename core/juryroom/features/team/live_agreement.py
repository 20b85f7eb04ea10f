"""How far people and judges agree on the items that a live round has revealed."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from juryroom.domain.estimates import estimate_frame
from juryroom.errors import JuryroomError, counted
from juryroom.features.agreement.measures import measures
from juryroom.features.labels import sample as samples
from juryroom.store import live
from juryroom.store.database import Database
from juryroom.store.public import Public

PEOPLE = "people"

_ONLY_THESE = "These figures hold only for the revealed items. The gate weighs drawn labels to hold for the whole set."


@dataclass(frozen=True)
class LiveAgreement:
    """Each table's first row holds people against each other, and the others a `rater` against one person at a time.

    `raw` is the share of such pairs that gave the same verdict, and `alpha` allows for chance. Only blind labels count.
    """

    raw: pd.DataFrame
    alpha: pd.DataFrame
    notes: tuple[str, ...]


def agreement(database: Database) -> LiveAgreement:
    with database.read() as tables:
        if not (every := live.every(tables)):
            raise JuryroomError("There has been no live round yet.")
        set_name, criterion = live.names(tables, every[-1])
    [sample] = samples.load(Public(database), set_name, criterion, single=True)
    table, revealed = sample.table, every[-1].revealed
    counts = table.items["item"].isin(revealed).to_numpy() & sample.labelled & ~sample.seen
    figures = measures(replace(table, items=table.items[counts]))
    # The last column is the ruling.
    theirs = sample.labels[counts, :-1]
    rows = [({"rater": PEOPLE, "kind": "human"}, figures.raw(theirs), figures.alpha(theirs))]
    judges = table.raters[~table.people]
    for column, name, kind in zip(judges.index, judges.name, judges.kind, strict=True):
        verdicts = table.given[counts, column]
        others = np.repeat(theirs[:, :, None], verdicts.shape[1], axis=2)
        both = figures.raw_with_each(verdicts, others), figures.alpha_with_each(verdicts, others)
        rows.append(({"rater": name, "kind": kind}, *both))
    raw = estimate_frame([(who, value) for who, value, _ in rows], ["rater", "kind"])
    alpha = estimate_frame([(who, value) for who, _, value in rows], ["rater", "kind"])
    lost = len(revealed) - int(counts.sum())
    left_out = f"Left out: {counted(lost, 'item')} without a blind label, or since edited or made private."
    return LiveAgreement(raw, alpha, (_ONLY_THESE, left_out) if lost else (_ONLY_THESE,))
