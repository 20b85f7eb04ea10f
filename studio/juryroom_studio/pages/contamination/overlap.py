"""Corpus overlap: which questions are in a corpus, and the passages that hold them."""

from itertools import chain, pairwise
from typing import Any

import streamlit as st

from juryroom.defaults import NGRAM_WORDS
from juryroom.domain.records import Question
from juryroom.errors import counted
from juryroom.features.contamination import FEWEST_WORDS, MOST_WORDS, Scan
from juryroom.features.sets import read_history
from juryroom.frames import records
from juryroom.workspace import Workspace
from juryroom_studio.pages.contamination import probes
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import draw, findings, refusals, uploads

_KIND = "overlap"
_FORMATS = "Text, JSONL or Parquet on the machine that runs Juryroom, also packed as gz, zst, bz2 or xz."
_ENCODING = "Of text that is not UTF-8 and has no byte-order mark (--encoding). It applies to every such file."


def show(set_name: str) -> None:
    _launcher(set_name)
    busy = probes.watch(set_name, _KIND)
    scans = {scan.corpus: scan for scan in reversed(reads.cached(Workspace.corpus_scans, set_name))}
    findings.show(scan.finding for scan in scans.values())
    if scans:
        _details(set_name, scans)
    elif not busy:
        st.info(
            "No corpus has been scanned. Name any training or fine-tuning data that you have, and Juryroom shows which "
            "questions are in it, whatever their case, punctuation and spacing. It calls no model.",
            icon=":material/arrow_upward:",
        )


def _launcher(set_name: str) -> None:
    with st.form("overlap", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        path = st.text_input(
            "Corpus", key="overlap_corpus", placeholder="The path of a file or a folder", help=_FORMATS
        )
        why = "A question is flagged if the corpus has this many of its words in a row, or all of a shorter one."
        words = st.number_input("Words in a row", FEWEST_WORDS, MOST_WORDS, NGRAM_WORDS, help=why, width=140)
        encoding = uploads.encoding_box("overlap_encoding", "UTF-8", width=200, help=_ENCODING)
        pressed = st.form_submit_button("Scan", type="primary")
    if pressed:
        with refusals.shown():
            # File managers copy a path with quotes around it.
            reads.workspace().scan_corpus(path.strip().strip('"'), set_name, words=words, encoding=encoding, wait=False)
            choices.put("corpus")


def _details(set_name: str, scans: dict[str, Scan]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        scan = scans[choices.one("Scan of", "corpus", list(scans), width=260) if len(scans) > 1 else next(iter(scans))]
        rows = scan.questions.sort_values("overlap", ascending=False, kind="stable")
        lists = {"Flagged": rows[rows.flagged.fillna(False)], "Cannot tell": rows[rows.flagged.isna()]}
        counts = {name: len(own) for name, own in lists.items()} | {"Unreadable files": scan.unreadable_count}
        counts = {name: count for name, count in counts.items() if count}
        shown = choices.view(counts, _KIND) if counts else None
        st.space("stretch")
        st.button(
            "Forget this scan",
            type="tertiary",
            icon=":material/delete:",
            help=f"Withdraws the flags of this scan, made {scan.created[:16].replace('T', ' ')} UTC",
            on_click=reads.workspace().forget_check,
            args=(_KIND, scan.corpus, set_name),
        )
    if shown in lists:
        st.caption(f"Overlap is the share of a question's own runs of {scan.words} words that the corpus has.")
        asked = {question["id"]: question for question in records(reads.cached(Workspace.questions, set_name))}
        st.container().html("".join(_card(row, asked[row["id"]]) for row in records(draw.paged(lists[shown], _KIND))))
    elif shown:
        draw.notes(tuple(f"{name}: {why}" for name, why in scan.unreadable.items()))


def _turn(question: dict[str, Any], part: str) -> str:
    """The text of a part such as "turn 2"."""
    asked = Question("", question["question"], history=read_history(question["history"]), turns=question["turns"])
    return asked.user_turns()[int(part.removeprefix("turn ")) - 1]


def _card(row: dict[str, Any], question: dict[str, Any]) -> str:
    share = ""
    if row["ngrams"] > 1:
        share = f"{row['overlap']:.0%} overlap: {row['found']:,} of {counted(row['ngrams'], 'n-gram')}"
    other = "" if row["part"] == "question" else question.get(row["part"]) or _turn(question, row["part"])
    title = " · ".join(filter(None, [row["id"], other and f"by its {row['part']}", share, row["reason"]]))
    asked = "\n".join(filter(None, [question["question"], other if isinstance(other, str) else "\n".join(other)]))
    cards = [draw.tag("section", "jr-card", draw.text(title, "jr-label"), draw.text(asked))]
    if passage := row["passage"]:
        cuts = pairwise([0, *chain(*row["marks"]), len(passage)])
        parts = (draw.text(passage[slice(*cut)], "", "ins" if nth % 2 else "span") for nth, cut in enumerate(cuts))
        where = draw.text(", ".join(filter(None, [row["file"], row["place"]])), "jr-label")
        cards.append(draw.tag("section", "jr-card", where, draw.tag("div", "jr-text", *parts)))
    return draw.tag("div", "jr-row", *cards)
