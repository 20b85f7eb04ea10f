"""Read the verdict in a judge's reply. When in doubt there is no verdict: a guess would become a score."""

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass

from juryroom.domain.scales import Scale, read_number
from juryroom.models.reader import markers, thoughts

# A value is read from this many characters, which keeps the time linear however many markers a reply holds.
_REACH = 300

_MARKUP = re.compile(r"(?<!\d)\*|\*(?!\d)|[`\r]|__|\\text(?:bf)?(?=\{)|\\(?=\[\\\[|\]\\\])|(?<=\\[\[\]])\\(?=[\[\]])")
_QUOTATION = re.compile(
    r"""(?<!\\)"(?:[^"\\\n]|\\.)*+"|“[^“”\n]*”|«[^«»\n]*»|(?<!\w)'[^'\n]*'(?!\w)|^>.*""", re.MULTILINE
)
_MARKER = re.compile(
    r"""
    (?<![\w-]) (?:final_|overall_)? (?: verdict | winner | (?P<score>score|rating|grade) ) ["']? \ ? [:=]
    | \bverdict\ (?:is:|[–—-]\ )
    | ^ (?:\#{1,6}\ )? (?:final\ )? verdict $
    | \[result\] :? | <(?:verdict|winner|score|rating)> | \[score\ (?=\d)
    | \[\[\ ?\#\#\ ?(?:verdict|score)\ ?\#\#\ ?\]\]
    """,
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
# The word before "score" in "Clarity score: 5".
_ASPECT = re.compile(r"\b(?!(?:final|overall|total|my|the|a) )([^\W\d]+) \Z", re.IGNORECASE)
_LABELLED_NUMBER = re.compile(r"[:=] ?\d")
_RESTATED = re.compile(r"\b(?:final|overall|revised) (?:score|rating|grade|verdict) is ", re.IGNORECASE)
# These count only after the last marker. Before it, they are the judge's deliberation.
_REVISED = re.compile(
    r"\b(?:chang|revis|lower|(?<!to )rais|updat)(?:e|ed|ing)? (?:my|the) (?:score|rating|grade|verdict) to (?:an? )?"
    r"|\b(?:score|rating|grade|verdict) should (?:\w+ )?be (?:an? )?"
    r"|\b(?:it|this|answer|response) (?:should|must) (?:\w+ly )?(?:be (?:marked |rated )?(?:as )?(?:an? )?)?"
    r"(?=pass|fail)|\b(?:(?:this|it) is a|so:) (?=pass|fail)",
    re.IGNORECASE,
)
_RETRACTS = re.compile(markers.RETRACTS, re.IGNORECASE | re.MULTILINE)
_DOUBLE_BRACKETS = re.compile(r"(?=\[\[[^\[\]\n#]{1,30}\]\])")
_NO_ASPECT = {"confidence", "maximum", "max", "minimum", "perfect", "possible", "reference", "example"}

# Forms that count only where there is no marker. Each ends where the value starts.
_SENTENCE = r"(?:^|(?<=[.!] ))(?:(?:so|thus|hence|therefore|overall|in conclusion|in summary),? )?"
_UNMARKED = re.compile(
    r"""(?=\[\[[^\[\]\n]{1,30}\]\])
    | "(?:result|label|decision|judge?ment|preference|choice)"\ ?:
    | ^(?:final\ )?(?:result|decision|judge?ment|conclusion|preference|better\ (?:answer|response))\ ?:(?=.{1,40}\Z)
    | (?:^|(?<=\)\ ))score\ (?=\d+$)""",
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
_SPOKEN = re.compile(
    rf"{_SENTENCE}(?:(?:the|my) (?:overall |final )?(?:score|rating|grade|verdict|winner) is "
    r"|I(?: would|'d)? (?:give|rate) (?:(?:this|the) (?:answer|response)|it|this) (?:a )?(?:(?:score|rating) of )?)"
    r"(?=[^,\n]{1,20}(?:$|\. | because\b))",
    re.IGNORECASE | re.MULTILINE,
)
_FLAG = re.compile(
    r"""(?:^|["'])(?:pass(?:ed)?|(?:is_)?correct|criteri(?:a|on)[_ ]met)["']? ?:(?= ?["']?(?:yes|no|true|false)\b)""",
    re.IGNORECASE | re.MULTILINE,
)
_BRACKETED = re.compile(r"\[(\d{1,3})\]")
_CLOSING = re.compile(r"(?<=[.!)\"”])(?: ?\n\s{0,9}\[?([^\n\[\]]{1,40}?)\]?| \[(\d{1,3})\])\.?\Z")

_LEAD = re.compile(r"""(?:[\s"'“\[({$✅❌]|\\boxed)*""")
_OUT_OF = r"(?:\]{0,2},? ?(?:/|\(?out of|\(?on a scale (?:of|from) \d+ ?(?:to|-)) ?(?P<top>\d+(?:\.\d+)?))?"
_ALTERNATIVE = re.compile(
    r"""["'\])]*\ ? (?:\([^()]*\)\ ?)?
    (?: ,?\ ?(?:or|to|and)\b | [-=]> | \.{2,3} | \((?=\w+\)) | [,:;/|&~≈…→–—-] )
    \ ?["'\[(]* (?!no\ (?!or\b)\w) (\w.*)""",
    re.IGNORECASE | re.VERBOSE,
)
# A verdict that runs on into more words ("No doubt it is right"), or is a question, a share or a sum, is none.
# Nor are "A-", "good-ish", "4+", "N/A" and "A's".
_ENDS = re.compile(r"(?![+*-]|['’]\w) ?($|</|[^\w\s?%/+=<>&×]|(?:because|since)\b)")
_HESITATES = re.compile(r"\W*(?:wait|actually|no wait|partial(?:ly)?|partly|maybe|if|unless)\b", re.IGNORECASE)
# The comma in "1,200" may mark decimals or thousands.
_AMBIGUOUS_SEPARATOR = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}(?!\d)")
_CONTRARY = {
    "1": re.compile(r"(?:\bis|\bare|'s) (?:not correct|incorrect|wrong|partially|partly)\b|\A\w+, but\b", re.I),
    "0": re.compile(r"\b(?:candidate|answer|response|it) is (?:correct|right)\b", re.IGNORECASE),
}

_SIDES = {"a": "A", "1": "A", "b": "B", "2": "B"}
_NOUN = r"(?:answer|response|assistant|model|output|option|candidate)"
_SIDE = rf"(?:{_NOUN}[ _]\(?[AB12]\)?|(?-i:[AB]))(?![\w'’])"
_WINS = (
    rf" (?:wins|is (?:the |a )?(?:(?:clearly|slightly|much|significantly|somewhat|far) )?"
    r"(?:better|best|superior|preferred|winner)"
    rf"(?: (?:{_NOUN}|one|choice))?(?: than {_SIDE})?)(?: overall)?"
)
_PAIR_VALUE = re.compile(
    rf"(?P<tie>(?:it(?: is|['’]s) )?(?:a )?(?:tied?|draw)|A ?= ?B|B ?= ?A|(?-i:C)(?=\]\]))\b"
    r"|(?-i:[AB]) ?<<? ?(?P<greater>(?-i:[AB]))\b"
    rf"|(?P<side>{_SIDE}|[ab](?=[\"\]]|\.?$))(?: ?>>? ?[AB]\b|{_WINS})?",
    re.IGNORECASE,
)
_PREFERS = re.compile(
    rf"{_SENTENCE}(?:(?P<side>{_SIDE}){_WINS}|(?:I prefer|the (?:better|best) (?:{_NOUN}|one) is) (?P<named>{_SIDE})"
    r"|it(?: is|['’]s) a tie|both(?: answers| responses)? are equally (?:good|bad))(?=[.!]|$|,? (?:because|as|since) )",
    re.IGNORECASE | re.MULTILINE,
)
_SECOND_THOUGHT = re.compile(
    r"(?:^|[.;] )(?:however|but|yet|still|overall|that said|nevertheless|on the other hand|on balance)\b"
    r"|\b(?:is|are|the) (?:\w+ )?(?:better|best|winner|superior)\b|\b(?:prefer|preferred|wins|tie|equally)\b",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass(frozen=True)
class _Statement:
    """The value after one marker. A later verdict overrides an `aside`. One that is `sufficient` needs no other."""

    value: str | None
    aside: bool
    sufficient: bool


def read_verdict(reply: str, scale: Scale) -> str | None:
    """The stored value, if every verdict that the reply states is one and the same value on the scale."""
    if any(tag["closes"] for quotation in _QUOTATION.findall(reply) for tag in thoughts.TAG.finditer(quotation)):
        # A quoted </think> may come from the judged answer, and would hide all that the judge wrote before it.
        return None
    lines = _MARKUP.sub("", thoughts.without_thoughts(reply)).split("\n")
    text = "\n".join(" ".join(line.split()) for line in lines).strip()
    quotations = _Quotations(text)
    value = _stated(text, scale, quotations)
    # After a "Wait," the verdict must be stated again.
    retractions = [found.end() for found in _RETRACTS.finditer(text, 1) if not quotations.hold(found)]
    if value is None or not retractions:
        return value
    rest = text[retractions[-1] :]
    return value if _stated(rest, scale, _Quotations(rest)) == value else None


def _stated(text: str, scale: Scale, quotations: "_Quotations") -> str | None:
    if statements := list(_marked(text, scale, quotations)):
        if not statements[-1].aside:
            statements = [statement for statement in statements if not statement.aside]
        if any(statement.sufficient for statement in statements):
            values = {statement.value for statement in statements}
        else:
            values = set(_flags(text, scale, quotations))
        bracketed = (found for found in _DOUBLE_BRACKETS.finditer(text) if not quotations.hold(found))
        values |= {_value(_after(found), scale) for found in bracketed} - {None}
    else:
        values = set(_unmarked(text, scale, quotations))
    if values:
        last = max((marker.start() for marker in _MARKER.finditer(text)), default=0)
        again = [*_RESTATED.finditer(text), *_REVISED.finditer(text, last)]
        values |= {_value(_after(found), scale) for found in again} - {None}
    return values.pop() if len(values) == 1 else None


class _Quotations:
    def __init__(self, text: str) -> None:
        self.spans = [quotation.span() for quotation in _QUOTATION.finditer(text)]

    def hold(self, found: re.Match[str]) -> bool:
        """Whether the match is inside a quotation. A JSON key is not: its colon lies outside the marks."""
        before = bisect(self.spans, (found.start(), 0))
        return before > 0 and found.end() < self.spans[before - 1][1] + (found.end() > found.start())


def _after(found: re.Match[str]) -> str:
    return found.string[found.end() : found.end() + _REACH]


def _marked(text: str, scale: Scale, quotations: _Quotations) -> Iterator[_Statement]:
    in_words = scale.kind in ("pass/fail", "pairwise") or any(read_number(value) is None for value in scale.values)
    several = len(_LABELLED_NUMBER.findall(text)) > 1
    for marker in _MARKER.finditer(text):
        after, before = _after(marker), text[max(0, marker.start() - 30) : marker.start()]
        value, aspect = _value(after, scale), _ASPECT.search(before)
        if value is None and _DOUBLE_BRACKETS.search(after.lstrip().partition("\n")[0]) and not quotations.hold(marker):
            # The words only lead up to the label, as in "My verdict is: the second has the edge. [[B>A]]".
            value = _value(after[after.index("[[") :], scale)
        # In a comparison, a score or a grade rates one of the answers and is not the verdict.
        irrelevant = scale.kind == "pairwise" or (aspect and aspect[1].lower() in _NO_ASPECT)
        if quotations.hold(marker) or (marker["score"] and irrelevant):
            yield _Statement(value, aside=True, sufficient=False)
        else:
            heading = value is None and after.startswith("\n")
            other_scale = value is None and in_words and after.lstrip()[:1].isdigit()
            partial = bool(marker["score"] and (aspect or other_scale))
            yield _Statement(value, aside=heading or partial, sufficient=not (partial and several))


def _flags(text: str, scale: Scale, quotations: _Quotations) -> Iterator[str | None]:
    if scale.kind == "pass/fail":
        for found in _FLAG.finditer(text):
            yield None if quotations.hold(found) else _value(_after(found), scale)


def _unmarked(text: str, scale: Scale, quotations: _Quotations) -> Iterator[str | None]:
    yield from _flags(text, scale, quotations)
    for form in (_UNMARKED, _SPOKEN):
        for found in form.finditer(text):
            yield None if quotations.hold(found) else _value(_after(found), scale)
    if opening := _opening(text, scale):
        yield opening
    # A last line that is a verdict and no more, or "[4]" after the last sentence. Several of those are citations.
    closing = _CLOSING.search(text[-_REACH:])
    value = closing and _whole(closing[1] or closing[2], scale)
    if closing and value and (scale.graded or read_number(closing[1] or closing[2]) is None):
        yield value if set(_BRACKETED.findall(text)) <= {value} else None
    if scale.kind == "pairwise":
        yield from _preferences(text, quotations)


def _opening(text: str, scale: Scale) -> str | None:
    """A reply that is a verdict, or opens with a verdict word."""
    first, _, more = text[:_REACH].partition("\n")
    if value := _whole(first, scale):
        return None if more and _heads_a_part(text, scale) else value
    found = _match(first, scale)
    # These open lists and remarks: "1. It is clear", "A: good", "Correct: Paris", "Right, let me see".
    if not found or read_number(found["value"]) is not None or re.match(r"\w\b|right\b|[\w ]+:", first, re.IGNORECASE):
        return None
    value = None if scale.kind == "pairwise" else _value(first, scale)
    if value and scale.kind == "pass/fail" and _CONTRARY[value].search(first.partition(". ")[0]):
        return None
    return value


def _heads_a_part(text: str, scale: Scale) -> bool:
    """Whether the first line, though it reads as a value, is a heading such as "Answer A" or "1."."""
    first, *later = text.split("\n")
    if any(later) and re.fullmatch(rf"\d\.|{_NOUN} \w", first, re.IGNORECASE):
        return True
    others = {_whole(line[:_REACH], scale) for line in set(later)}
    return bool(others - {None, _whole(first, scale)})


def _preferences(text: str, quotations: _Quotations) -> Iterator[str | None]:
    """Sentences such as "Answer A is better", unless the reply weighs the two again and ends on no label."""
    end = 0
    for found in _PREFERS.finditer(text):
        side, end = found["side"] or found["named"], found.end()
        yield None if quotations.hold(found) else _side(side) if side else "tie"
    if end and _SECOND_THOUGHT.search(text, end) and not text.rstrip(".").endswith("]]"):
        yield None


def _side(name: str) -> str:
    return _SIDES[name.rstrip(")")[-1].lower()]


def _match(text: str, scale: Scale) -> re.Match[str] | None:
    """A number, a word, or one of the scale's own values, which may be several words."""
    own = sorted((value for value in scale.values if read_number(value) is None), key=len, reverse=True)
    values = "".join(rf"{re.escape(value)}(?![\w-])|" for value in own)
    return re.match(rf"(?P<value>{values}[+−-]?\d+(?:[.,]\d+)?|[^\W\d]+){_OUT_OF}", text, re.IGNORECASE)


def _read(text: str, scale: Scale) -> tuple[str | None, str]:
    """The value with which a line starts, and the rest of the line."""
    if scale.kind == "pairwise":
        found = _PAIR_VALUE.match(text)
        if not found:
            return None, ""
        return "tie" if found["tie"] else _side(found["side"] or found["greater"]), text[found.end() :]
    found = _match(text, scale)
    if not found or (found["top"] and float(found["top"]) != scale.bounds[1]) or _AMBIGUOUS_SEPARATOR.match(text):
        return None, ""
    rest = text[found.end() :]
    return scale.read(found["value"]), rest.removeprefix("%") if scale.bounds == (0, 100) else rest


def _whole(line: str, scale: Scale) -> str | None:
    value, rest = _read(line, scale)
    return None if rest.strip(".! ") else value


def _value(text: str, scale: Scale) -> str | None:
    """The verdict with which the text starts, unless its line takes it back or offers another."""
    line = (start := _LEAD.sub("", text, count=1)).partition("\n")[0]
    value, rest = _read(line, scale)
    if value is None or not _ENDS.match(rest) or _HESITATES.match(rest):
        return None
    if (further := _ALTERNATIVE.match(rest)) and _read(rest[further.start(1) :], scale)[0] not in (None, value):
        return None
    # Under a heading, "1. It is clear" and "A: good" start a list.
    if "\n" in text[: len(text) - len(start)] and (re.match(r"\w[.):] \S", line) or _heads_a_part(start, scale)):
        return None
    # "A: wrong, B: right" and "Answer A - 7" describe a side without picking it.
    if scale.kind == "pairwise" and value != "tie" and re.match(r" ?(?::|[(–—-] ?\d|[(,–—-].*[,;] ?[AB]\b)", rest):
        return None
    return value
