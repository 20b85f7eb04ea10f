"""The texts of chosen items, for figures that are worked out without them."""

from collections.abc import Sequence

import pandas as pd

from juryroom.store.answers import ITEMS
from juryroom.store.database import Tables


def of_items(tables: Tables, set_id: str, ids: Sequence[str]) -> pd.DataFrame:
    """`variant` is the wording that the agents were given."""
    sql = f"""
        SELECT item, variant, "references", agent, answer, other_answer FROM ({ITEMS})
        WHERE item IN (SELECT unnest(string_split($ids, ' ')))
    """
    found: pd.DataFrame = tables.arrow(sql, set_id=set_id, ids=" ".join(ids)).to_pandas()
    return found.set_index("item")
