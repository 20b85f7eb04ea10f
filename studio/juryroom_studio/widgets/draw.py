"""Put text from users and models on a page as text.

Streamlit reads most strings as Markdown: it would fetch an image that an answer names, and turn prices
into formulas. Such text goes through this module.
"""

import io
import re
from collections.abc import Iterable
from typing import Any

import pandas as pd
import pyarrow as pa
import streamlit as st

from juryroom.domain.diffs import word_diff
from juryroom.domain.elements import tag as tag
from juryroom.domain.elements import text as text
from juryroom.domain.estimates import estimates_in
from juryroom.features import imports
from juryroom.features.definitions import EXAMPLE_MODEL
from juryroom_studio.state import choices

MODEL_HELP = (
    f"Pick a built-in model, or type a name and press Enter: `{EXAMPLE_MODEL}`, `anthropic/…`, `gemini/…`, "
    "`ollama/llama3.2`, or the path of a model's folder. Keys come from the environment, such as `OPENAI_API_KEY`."
)

_PAGE_LENGTH = 10
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")

# Streamlit rewrites emoji codes and arrows even when escaped; an invisible joiner inside them prevents that.
_REWRITTEN = re.compile(r"(:)(?=[\w+/-]+[:\[])|(<)(?=[-=])|([-~>])(?=[>=])|(?<=\s)(-)(?=-\s)")


def escaped(text: str) -> str:
    """For the places that take only Markdown, such as labels and alerts."""
    joined = _REWRITTEN.sub(lambda found: f"{found[0]}\u2060", text)
    return _PUNCTUATION.sub(r"\\\g<0>", joined).replace("\n", "  \n")


def side_by_side(before: str, after: str, *titles: str) -> str:
    """Two texts, with the words that only one has marked."""
    runs = word_diff(before, after)
    old = (text(left, "", "del" if mark == "removed" else "span") for mark, left, _ in runs if left)
    new = (text(right, "", "ins" if mark == "added" else "span") for mark, _, right in runs if right)
    sides = zip(titles, (old, new), strict=True)
    cards = (tag("section", "jr-card", text(title, "jr-label"), tag("div", "jr-text", *side)) for title, side in sides)
    return tag("div", "jr-row", *cards)


def reworded(original: str, variant: str) -> str:
    """A variant with its new words marked, and below it the original's words that it dropped."""
    runs = word_diff(original, variant, ignore_case=True)
    own = (text(right, "", "ins" if mark == "added" else "span") for mark, _, right in runs if right)
    dropped = [text(left.strip(), "", "del") for mark, left, _ in runs if mark == "removed" and re.search(r"\w", left)]
    return tag("div", "jr-text", *own) + tag("div", "jr-label jr-dropped", " ".join(dropped))


def history(versions: pd.DataFrame) -> int | None:
    """Each version with what it changed. Returns the one that the user asks to go back to."""
    wanted, shown = None, paged(versions, "history")
    for number, created, changes in zip(shown.version, shown.created, shown.changes, strict=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**Version {number}** · {created[:16].replace('T', ' ')} UTC")
            if number < len(versions) and st.button("Go back to this", key=f"back_{number}"):
                wanted = int(number)
        changed = changes.items()
        if number == 1:
            st.html(text("\n".join(f"{name}: {after}" for name, (_, after) in changed), "jr-text jr-label"))
        else:
            st.html("".join(side_by_side(*texts, f"{name}, before", "after") for name, texts in changed) or "<p></p>")
    return wanted


def paged(rows: pd.DataFrame, key: str) -> pd.DataFrame:
    """The rows of the chosen page. Where rows leave the list, the last page follows them."""
    pages = -(-len(rows) // _PAGE_LENGTH)
    if pages <= 1:
        return rows
    last = min(st.session_state.get(f"page_{key}", 1), pages)
    page = st.session_state[f"page_{key}"] = st.pagination(pages, default=last, key=f"pages_{key}_{pages}")
    return rows.iloc[(page - 1) * _PAGE_LENGTH : page * _PAGE_LENGTH]


def words(content: str) -> None:
    st.html(text(content))


def refusal(error: Exception | str) -> None:
    st.error(escaped(str(error)), icon=":material/error:")


def notes(lines: Iterable[str]) -> None:
    if entries := [text(line, "", "li") for line in lines]:
        st.html(tag("ul", "jr-notes", *entries))


def figure(plot: object, data: pd.DataFrame, name: str, *, alt: str, clickable: bool = False) -> list[Any] | None:
    """A chart that downloads as a picture and as its `data`. Returns the `customdata` of a point just clicked.

    `name` is the files' name, and must be unique on the page. `alt` says what it shows to those who cannot see it.
    """
    file_name = "-".join(filter(None, [choices.set_name(), name]))
    config = {
        "displaylogo": False,
        "displayModeBar": True,
        "modeBarButtons": [["toImage"]],
        "toImageButtonOptions": {"filename": file_name, "scale": 2},
    }
    # A click stays selected for as long as the chart keeps its key.
    turn = st.session_state.get(f"clicks_{name}", 0)
    key = f"chart_{name}_{turn}"
    with st.container(key=f"figure_{name}", gap=None):
        st.plotly_chart(
            plot, key=key, config=config, alt=alt, on_select="rerun" if clickable else "ignore", selection_mode="points"
        )
        st.download_button(
            "Data",
            lambda: _csv(data),
            f"{file_name}.csv",
            "text/csv",
            key=f"data_{name}",
            help="Download the chart's figures as CSV",
            icon=":material/download:",
            type="tertiary",
            on_click="ignore",
        )
    if not clickable or not (points := st.session_state[key]["selection"]["points"]):
        return None
    st.session_state[f"clicks_{name}"] = turn + 1
    clicked = points[0].get("customdata")
    return list(clicked.values() if isinstance(clicked, dict) else clicked) if clicked else None


def _csv(data: pd.DataFrame) -> bytes:
    out = io.BytesIO()
    out.name = "data.csv"
    imports.write_table(pa.Table.from_pandas(data, preserve_index=False), out)
    return out.getvalue()


def tiles(*parts: tuple[str, str, str]) -> None:
    st.html(tiles_html(*parts))


def tiles_html(*parts: tuple[str, str, str]) -> str:
    """A row of headline figures, each a title, the figure and a line of detail."""
    cards = (
        tag("section", "jr-card", text(title, "jr-label"), text(value, "jr-figure"), text(detail, "jr-label jr-text"))
        for title, value, detail in parts
    )
    return tag("div", "jr-row", *cards)


def estimates(frame: pd.DataFrame, columns: dict[str, str], title: str) -> None:
    """A table of these `columns` under new names, then each row's estimate in words under `title`."""
    found = estimates_in(frame)
    table = frame[list(columns)].rename(columns=columns).assign(**{title: [str(e) for e in found]})
    if any(e.warning for e in found):
        table["Caution"] = [e.warning or "" for e in found]
    st.dataframe(table, hide_index=True, placeholder="")


def changes_table(changes: "imports.Changes", before: str, after: str) -> None:
    """Stored values around an import or an undo. `before` and `after` are the titles of those columns."""
    if not changes.listed:
        return
    titles = {"what": "What changes", "field": "Field", "before": before, "after": after}
    rows = changes.frame().rename(columns=titles)
    wide = dict.fromkeys((before, after), st.column_config.TextColumn(width=340))
    st.dataframe(rows, hide_index=True, height=212 if len(rows) > 5 else "content", column_config=wide)
    if changes.more:
        st.caption(f"And {changes.more:,} more.")


def next_step(message: str, *pages: str) -> None:
    """What an empty page shows."""
    st.info(message, icon=":material/arrow_forward:")
    with st.container(horizontal=True):
        for title in pages:
            st.page_link(choices.page(title), label=f"Go to {title}")


def needs_ratings(why: str) -> None:
    next_step(f"{why} Launch a run, import ratings, or open the demo.", "Runs", "Questions")
