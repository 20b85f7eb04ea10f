"""Keep the items that wait for a blind label off the pages that show verdicts, and record who saw the others."""

from collections.abc import Iterable

import pandas as pd
import streamlit as st

from juryroom.errors import counted
from juryroom.workspace import Workspace
from juryroom_studio.server import browsers
from juryroom_studio.state import access, reads
from juryroom_studio.widgets import annotator, draw


def items(set_name: str, criterion: str) -> set[str]:
    return reads.cached(Workspace.kept_blind, set_name, criterion=criterion)


def unnamed() -> str | None:
    """What stands for a host who has not said their name. Whoever then labels at this browser has seen what it has."""
    return f"browser {browsers.current()}" if access.can_edit() else None


def viewer() -> str | None:
    """Under whom to record what is shown. None for someone who only watches, and cannot label."""
    return annotator.name() or unnamed()


def record(shown: Iterable[str], set_name: str, criterion: str) -> None:
    """Call before drawing any verdict, score or key of these items."""
    if (shown := list(shown)) and (who := viewer()):
        reads.workspace().record_seen(who, shown, set_name, criterion=criterion)


def left_out(count: int, noun: str = "item") -> str:
    if not count:
        return ""
    return f"Left out, to keep {'it' if count == 1 else 'them'} blind for Audit: {counted(count, noun)}."


def say_left_out(count: int, noun: str = "item") -> None:
    if count:
        st.caption(left_out(count, noun))


def paged(rows: pd.DataFrame, columns: list[str], set_name: str, criterion: str, key: str) -> pd.DataFrame:
    """A page of the rows that have no such item in these columns, recorded as seen. Says how many went."""
    hidden = rows[columns].isin(items(set_name, criterion)).any(axis=1)
    say_left_out(int(hidden.sum()), "pair")
    shown = draw.paged(rows[~hidden], key)
    record(shown[columns].to_numpy().ravel(), set_name, criterion)
    return shown
