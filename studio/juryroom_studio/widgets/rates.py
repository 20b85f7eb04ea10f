"""Failure modes' rates, each in words with what it rests on."""

from collections.abc import Sequence

import streamlit as st

from juryroom.features.failures import Rate
from juryroom_studio.widgets.draw import tag, text


def show(rates: Sequence[Rate], *, named: bool = False) -> None:
    """In the order given, never by rate. With `named`, each line starts with its mode."""
    lines = []
    for rate in rates:
        words = text(rate.sentence if named else rate.text, "jr-text jr-rate-words"), text(rate.about, "jr-label")
        lines.append(tag("div", "jr-rate", text(rate.agent, "jr-name"), tag("div", "", *words)))
    st.html("".join(lines))
