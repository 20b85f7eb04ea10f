"""Put text from users and models on a page as text.

Streamlit reads most strings as Markdown: it would fetch an image that an answer names, and turn prices
into formulas. Such text goes through this module.
"""

import html
import re
from typing import Any

import streamlit as st

from juryroom_studio import choices

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")

# Streamlit rewrites emoji codes and arrows even when escaped; an invisible joiner inside them prevents that.
_REWRITTEN = re.compile(r"(:)(?=[\w+/-]+[:\[])|(<)(?=[-=])|([-~>])(?=[>=])|(?<=\s)(-)(?=-\s)")


def escaped(text: str) -> str:
    """For the places that take only Markdown, such as labels and alerts."""
    joined = _REWRITTEN.sub(lambda found: f"{found[0]}\u2060", text)
    return _PUNCTUATION.sub(r"\\\g<0>", joined).replace("\n", "  \n")


def tag(name: str, classes: str, *inner: str, **attributes: str) -> str:
    """An HTML element around other elements. Text goes in through `text`."""
    extra = "".join(f' {key}="{html.escape(value)}"' for key, value in attributes.items())
    return f'<{name} class="{classes}"{extra}>{"".join(inner)}</{name}>'


def text(content: str, classes: str = "jr-text", name: str = "div", **attributes: str) -> str:
    return tag(name, classes, html.escape(content), **attributes)


def words(content: str) -> None:
    st.html(text(content))


def refusal(error: Exception | str) -> None:
    st.error(escaped(str(error)), icon=":material/error:")


def notes(lines: tuple[str, ...]) -> None:
    if lines:
        st.html(tag("ul", "jr-notes", *(text(line, "", "li") for line in lines)))


def chart(figure: Any, key: str, **options: Any) -> Any:
    buttons = {"displaylogo": False, "modeBarButtons": [["toImage"]]}
    return st.plotly_chart(figure, key=key, config=buttons, **options)


def next_step(message: str, *pages: str) -> None:
    """What an empty page shows."""
    st.info(message, icon=":material/arrow_forward:")
    with st.container(horizontal=True):
        for title in pages:
            st.page_link(choices.page(title), label=f"Go to {title}")
