"""Scores on a set's templates, with the template as the unit: its instances are not independent questions."""

import pandas as pd

from juryroom.analysis import scores
from juryroom.analysis.estimates import estimate_frame
from juryroom.analysis.panel import Scope
from juryroom.contamination import viewed
from juryroom.sets import templates
from juryroom.store.database import Database


def template_scores(database: Database, scope: Scope) -> pd.DataFrame:
    seen = viewed.load(database, scope)
    with database.read() as tables:
        owners = {key: name for name, one in templates.of_set(tables, seen.set_id).items() for key in one.keys}
    scored = scores.for_each_agent(scores.scored_items(seen.panel), seen.scale)
    scored = scored.assign(template=scored.question_id.map(owners)).dropna(subset="template")
    rows = [
        (
            {"agent": agent, "instances": own.question_id[own.score.notna()].nunique(), "items": list(own["item"])},
            scores.summary(own.score.to_numpy(), own.template.to_numpy(), seen.scale),
        )
        for agent, own in scored.groupby("agent", sort=False)
    ]
    return estimate_frame(rows, ["agent", "instances", "items"])
