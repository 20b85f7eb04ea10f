"""Build HTML in which text stays text."""

from html import escape


def tag(name: str, classes: str, *inner: str, **attributes: str) -> str:
    """An HTML element around other elements. Text goes in through `text`."""
    extra = "".join(f' {key}="{escape(value)}"' for key, value in attributes.items())
    return f'<{name} class="{classes}"{extra}>{"".join(inner)}</{name}>'


def text(content: str, classes: str = "jr-text", name: str = "div", **attributes: str) -> str:
    return tag(name, classes, escape(content), **attributes)
