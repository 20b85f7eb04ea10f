"""The values of independent indicators. A statement names those in force by their digest."""

import pandas as pd
import pyarrow as pa

from juryroom.domain.records import digest
from juryroom.store.database import Tables


def add(tables: Tables, values: pd.DataFrame) -> str:
    """Store the columns `agent`, `question` and `value`, unless these very values are there. Returns their digest."""
    columns = {name: values[name].tolist() for name in ("agent", "question", "value")}
    id_ = digest("indicator", columns)
    tables.append("indicator_values", pa.table({"id": pa.repeat(id_, len(values)), **columns}), unless_same=["id"])
    return id_


def values(tables: Tables, id_: str) -> pd.DataFrame:
    return tables.frame("SELECT agent, question, value FROM indicator_values WHERE id = $id ORDER BY rowid", id=id_)
