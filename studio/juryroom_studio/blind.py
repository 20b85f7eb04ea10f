"""Keep the items that wait for a blind label off the pages that show verdicts."""

import pandas as pd
import streamlit as st

from juryroom.errors import counted
from juryroom_studio import access, reads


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


def say_private_wait(set_name: str, criterion: str) -> None:
    """Guests and live rounds pass these over, so the labels given may be no fair sample of the set."""
    if not access.can_edit() or not reads.workspace().as_guest().hidden(set_name):
        return
    private = reads.cached("questions", set_name, split="private")
    drawn = reads.cached("drawn", set_name, criterion=criterion)
    if drawn.label.notna().any() and (count := int((drawn.waiting & drawn.question_id.isin(private.id)).sum())):
        st.warning(
            f"Still unlabelled, and private: {counted(count, 'drawn item')}. Only you can label those, in Audit. Until "
            "then, the gate and the corrected scores let other items stand for them."
        )
