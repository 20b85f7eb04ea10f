"""Scores on a set's templates alone, where each template weighs the same."""

import pandas as pd

from juryroom.domain.estimates import estimate_frame
from juryroom.domain.scope import Scope
from juryroom.features.contamination import evidence
from juryroom.features.scores import loading, scoring
from juryroom.features.sets import templates
from juryroom.store.database import Database


def template_scores(database: Database, scope: Scope) -> pd.DataFrame:
    sheet = evidence.with_scores(loading.load(database, scope))
    with database.read() as tables:
        keys = [key for one in templates.of_set(tables, sheet.set_id).values() for key in one.keys]
    rows = [
        (
            {
                "agent": agent,
                "instances": own.question_id[own.score.notna()].nunique(),
                "items": list(own["item"].dropna()),
            },
            scoring.score(sheet, own.assign(question=own.cluster)),
        )
        for agent, own in sheet.on_questions(keys).by_agent.items()
    ]
    return estimate_frame(rows, ["agent", "instances", "items"])
