"""Stored values before and after an import or an undo."""

import streamlit as st

from juryroom.features.imports import Changes


def changes_table(changes: Changes, before: str, after: str) -> None:
    """`before` and `after` are the titles of those columns."""
    if not changes.listed:
        return
    titles = {"what": "What changes", "field": "Field", "before": before, "after": after}
    rows = changes.frame().rename(columns=titles)
    wide = dict.fromkeys((before, after), st.column_config.TextColumn(width=340))
    st.dataframe(rows, hide_index=True, height=212 if len(rows) > 5 else "content", column_config=wide)
    if changes.more:
        st.caption(f"And {changes.more:,} more.")
