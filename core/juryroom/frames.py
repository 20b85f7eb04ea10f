"""What data frames lack."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows, with None for every kind of missing value."""
    plain = frame.astype(object)
    return list(plain.where(plain.notna(), None).to_dict("records"))


def within(texts: pd.Series, others: Iterable[str]) -> NDArray[np.bool_]:
    """As `isin`, which spends a second on each 100,000 texts that it looks for."""
    sides = texts, others if isinstance(others, pd.Series) else list(others)
    return np.array(pc.is_in(*(pa.array(side, pa.large_string()) for side in sides)), dtype=bool)
