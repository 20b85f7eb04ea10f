"""Find the places where an answer marks its final result, whatever the question's type."""

import json
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from juryroom.models.reader import markers
from juryroom.models.reader.findings import Unclear

Reading = TypeVar("Reading")

# No claim is read from more characters than this, which keeps the time linear however many markers there are.
REACH = 600
_MOST_CLAIMS = 24
# A claim's rank, strongest first. A stronger claim overrides a weaker one before it.
_FINAL, _BOXED, _STATED = range(3)

_FLAGS = re.IGNORECASE | re.MULTILINE
_WIDE = {point: point - 0xFEE0 for point in range(0xFF01, 0xFF5F)} | {0xFF0C: ", ", 0x066B: ".", 0x066C: ","}
_KEYS = "final[ _]?answer|answer|choice|答案|respuesta|réponse|antwort|ответ"
_TAGGED = re.compile(r"<((?:final_?)?answer|solution)>|\[(answer)\]|<\|begin_of_(box)\|>", re.IGNORECASE)
_KEYED = re.compile(
    rf"""["'](?:{_KEYS})["'] ?:\s{{0,9}}"""
    rf"""(?:"((?:[^"\\]|\\.){{0,{REACH * 4}}})"|'([^'\n]{{0,{REACH}}})'"""
    rf"""|\[([^\[\]]{{0,{REACH}}})\]|([-\w.+/]{{1,200}}))""",
    re.IGNORECASE,
)
# Models write LaTeX into JSON with single backslashes, so \b and \f are no escapes here.
_ESCAPE = re.compile(r"""(?:\\u[0-9a-fA-F]{4})+|\\["\\/]|\\n(?!eq?\b)""")
_BOX = re.compile(r"\\(?:boxed|fbox) ?(?=\{)|\\boxed (?P<bare>[^\s${}]{1,40})")
_BRACE = re.compile(r"\\.|[{}]")
_DELIMITERS = r"(?:[\s$*]|\\[()\[\]]|\\q?quad|\\text\{|\}){0,12}"
_JOINS = re.compile(rf"{_DELIMITERS},? ?(?P<word>{markers.OR}|and|,){_DELIMITERS}(?:[a-z] ?= ?)?", re.IGNORECASE)
_OFFERS = re.compile(rf"{_DELIMITERS}[,(]? ?{markers.OR} (?!equivalently|simply|in )[^\n.]{{1,40}}(?:\.\d+)?")
_DENIES = re.compile(rf"(?:\bnot|n['’]t)(?: be)?{_DELIMITERS}\Z")
_HASHES = re.compile(r"#### ?(?P<last>[^\n#]{1,40})\Z|^#### ?(?P<number>-?[\d.,]*\d)$", re.MULTILINE)
_MARKERS = {_FINAL: re.compile(markers.FINAL, _FLAGS), _STATED: re.compile(markers.STATED, _FLAGS)}
_LEAD = re.compile(r"(?:[*_]{1,3}(?=\s))?\s*")
_DISPLAY = re.compile(r"\$\$.+?\$\$|\\\[.+?\\\]", re.DOTALL)
_RETRACTS = re.compile(markers.RETRACTS, _FLAGS)
_DISCLAIMS = re.compile(markers.DISCLAIMS, re.IGNORECASE)
_SUPPOSES = re.compile(r"\bif\b[^.\n]*\Z", re.IGNORECASE)
_NEXT_QUESTION = re.compile(
    r"\n[#* ]{0,6}(?:Q|Question|Problem|Human|User)(?: \d{1,3})?\*{0,2}:\*{0,2}\s{0,4}(.{0,40})"
)
# Not after an initial or a title, as in "J. K. Rowling" and "St. Louis".
SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b(?:St|Mr|Ms|Dr|Mt|vs|sq)\.)(?<!\bMrs\.)\s|(?<=[。।])|\n")


@dataclass(frozen=True)
class Claim:
    """A result that the answer marks: the content of a box, a tag or a field (`closed`), or the rest of a line."""

    text: str
    rank: int
    start: int
    end: int
    closed: bool = False

    @property
    def sentence(self) -> str:
        return self.text if self.closed else SENTENCE_END.split(self.text, 1)[0]


@dataclass(frozen=True)
class FinalClaim(Generic[Reading]):
    reading: Reading
    claim: Claim


def tidy(text: str) -> str:
    """Replace other scripts' digits and full-width signs with ASCII, and runs of spaces with one."""
    narrow = re.sub(r"(?![0-9])\d", lambda digit: str(unicodedata.digit(digit[0])), text.translate(_WIDE))
    return "\n".join(" ".join(line.split()) for line in narrow.split("\n")).strip()


def retraction(text: str, start: int = 0) -> str:
    """What follows the last "Wait," or "Actually," from `start` on."""
    ends = [found.end() for found in _RETRACTS.finditer(text, max(start, 1))]
    return text[ends[-1] :] if ends else ""


def disclaimed(text: str, start: int) -> bool:
    """Whether what starts there follows words such as "Many people think" or "I doubt that"."""
    return bool(_DISCLAIMS.search(text, max(0, start - 60), start))


def before_next_question(text: str, asked: str) -> str:
    """A model with no stop word goes on to make up another question, and answers that too."""
    for found in _NEXT_QUESTION.finditer(text):
        if found[1].strip() not in asked:
            return text[: found.start()].strip()
    return text


def settle(
    text: str, read: Callable[[Claim], Reading | None], also: re.Pattern[str] | None = None
) -> FinalClaim[Reading] | None:
    """The strongest claim that `read` can read. Every later claim must agree. `also` matches further markers."""
    found = claims(text, also)
    readings: dict[str, Reading | None] = {}

    def reading(claim: Claim) -> Reading | None:
        if claim.text not in readings:
            if len(readings) == _MOST_CLAIMS:
                raise Unclear("The answer marks a result too often to tell which is final.")
            # Set first, so that a claim whose reading raises is not read twice.
            readings[claim.text] = None
            readings[claim.text] = read(claim)
        return readings[claim.text]

    for first in sorted(found, key=lambda claim: claim.rank):
        if (value := reading(first)) is None:
            continue
        last = first
        for later in (claim for claim in found if claim.start > first.start):
            other = None
            with suppress(*([Unclear] if later.rank > first.rank else [])):
                other = reading(later)
            if other is None:
                continue
            corrects = later.rank <= first.rank and _RETRACTS.search(text, last.start + 1, later.start)
            if other != value and not corrects:
                raise Unclear("The answer marks different results, and it is unclear which is final.")
            value, last = other, later
        return FinalClaim(value, last)
    return None


def claims(text: str, also: re.Pattern[str] | None = None) -> list[Claim]:
    """The claims in the order of the text. If there is an answer tag or JSON field, prose is ignored."""
    fields = [
        replace(claim, rank=_FINAL, start=start, end=end, closed=True, text=claim.sentence)
        for content, start, end in _fields(text)
        for claim in _in_prose(content, None)[-1:] or [Claim(content, _FINAL, start, end, closed=True)]
        if content.strip(". ")
    ]
    return sorted(fields, key=lambda claim: claim.start) or _in_prose(text, also)


def _fields(text: str) -> Iterator[tuple[str, int, int]]:
    for tag in _TAGGED.finditer(text):
        ahead = text[tag.end() : tag.end() + REACH * 4]
        closer = f"</{tag[1]}>" if tag[1] else f"[/{tag[2]}]" if tag[2] else "<|end_of_box|>"
        if (length := ahead.find(closer)) >= 0 and tag[0] not in ahead[:length]:
            yield ahead[:length].strip(), tag.end(), tag.end() + length
    for key in _KEYED.finditer(text):
        value = key[1] or key[2] or key[4] or re.sub("[\"']", "", key[3] or "")
        unescaped = _ESCAPE.sub(lambda escape: json.loads(f'"{escape[0]}"'), value)
        yield tidy(unescaped.encode(errors="replace").decode()), key.start(), key.end()


def _in_prose(text: str, also: re.Pattern[str] | None) -> list[Claim]:
    boxes = list(_boxes(text))
    starts = [box.start for box in boxes]
    found = [
        Claim(hashes["last"] or hashes["number"], _FINAL, hashes.start(), hashes.end(), closed=True)
        for hashes in _HASHES.finditer(text)
        if "\\boxed" not in hashes[0]
    ]
    for rank, pattern in (*_MARKERS.items(), *([(_STATED, also)] if also else [])):
        for marker in pattern.finditer(text):
            if rank == _STATED and _states_no_result(marker):
                continue
            claim = _following(marker, rank)
            # "Final answer" often heads a sentence or two that lead up to the box.
            read_to = claim.start + (REACH if rank == _FINAL else len(claim.sentence))
            place = bisect_left(starts, marker.end())
            if place < len(boxes) and starts[place] <= read_to and not retraction(text[marker.end() : starts[place]]):
                boxes[place] = replace(boxes[place], rank=min(rank, boxes[place].rank))
            elif claim.text:
                found.append(claim)
    strongest = {claim.start: claim for claim in sorted(found + boxes, key=lambda claim: -claim.rank)}
    return [strongest[start] for start in sorted(strongest)]


def _states_no_result(marker: re.Match[str]) -> bool:
    """Whether "the answer is" only reports or supposes a result, or "answer =" is a line of code."""
    before = marker.string[max(0, marker.start() - 150) : marker.start()]
    supposed = "would" in marker[0] and _SUPPOSES.search(before)
    assigned = marker[0] in ("answer =", "answer=") and before.endswith("\n")
    return bool(supposed or assigned or disclaimed(marker.string, marker.start()))


def _following(marker: re.Match[str], rank: int) -> Claim:
    ahead = marker.string[marker.end() : marker.end() + REACH]
    rest = _LEAD.sub("", ahead, count=1)
    display = _DISPLAY.match(rest)
    line = display[0] if display else rest.partition("\n")[0]
    start = marker.end() + len(ahead) - len(rest)
    return Claim(" ".join(line.split()), rank, start, start + len(line))


def _boxes(text: str) -> Iterator[Claim]:
    """Boxes with only "or", "and" or a comma between them make one claim."""
    held: Claim | None = None
    for box in _BOX.finditer(text):
        content = box["bare"] or _braced(text[box.end() : box.end() + REACH])
        if not content or not content.strip(". ") or (held and box.start() < held.end):
            continue
        end = box.end() + (0 if box["bare"] else len(content) + 2)
        content = " ".join(content.split())
        joint = held and len(held.text) < REACH and _JOINS.fullmatch(text, held.end, box.start())
        if held and joint:
            held = replace(held, text=f"{held.text}{' ' * (joint['word'] != ',')}{joint['word']} {content}", end=end)
            continue
        if held:
            yield _in_context(held, text)
        held = Claim(content, _BOXED, box.start(), end, closed=True)
    if held:
        yield _in_context(held, text)


def _in_context(box: Claim, text: str) -> Claim:
    denied = "not " if _DENIES.search(text[max(0, box.start - 30) : box.start]) else ""
    offered = _OFFERS.match(text, box.end)
    return replace(box, text=denied + box.text + (re.sub(rf"\A{_DELIMITERS}", " ", offered[0]) if offered else ""))


def _braced(text: str) -> str | None:
    """What the opening brace holds, if it is closed."""
    depth = 0
    for brace in _BRACE.finditer(text):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if not depth:
            return text[1 : brace.start()]
    return None
