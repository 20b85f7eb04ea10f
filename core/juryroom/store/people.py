"""Annotators, and the items that each is asked to label."""

import pandas as pd

from juryroom.store.database import Tables


def assignments(tables: Tables, criterion_id: str) -> pd.DataFrame:
    return tables.frame(
        """
        SELECT item_id AS item, annotator FROM assignments WHERE criterion_id = $criterion_id
        QUALIFY seq = max(seq) OVER (PARTITION BY item_id, lower(annotator)) AND NOT withdrawn ORDER BY seq
        """,
        criterion_id=criterion_id,
    )
