"""Keep the items that wait for a blind label off the pages that show verdicts."""

import pandas as pd
import streamlit as st

from juryroom.errors import counted
from juryroom_studio import reads


def items(set_name: str, criterion: str) -> set[str]:
    found: set[str] = reads.cached("kept_blind", set_name, criterion=criterion)
    return found


def say_left_out(count: int, noun: str = "item") -> None:
    if count:
        st.caption(f"Left out, to keep {'it' if count == 1 else 'them'} blind for Audit: {counted(count, noun)}.")


def without(rows: pd.DataFrame, columns: list[str], set_name: str, criterion: str) -> pd.DataFrame:
    """The rows that have no such item in these columns. Says how many went."""
    hidden = rows[columns].isin(items(set_name, criterion)).any(axis=1)
    say_left_out(int(hidden.sum()), "pair")
    return rows[~hidden]
