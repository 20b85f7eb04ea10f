"""Data frames as plain Python."""

from typing import Any

import pandas as pd


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows, with None for every kind of missing value."""
    plain = frame.astype(object)
    return list(plain.where(plain.notna(), None).to_dict("records"))
