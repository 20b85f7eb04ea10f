"""Read the verdict in a judge's reply. When in doubt there is no verdict: a guess would become a score."""

import re

from juryroom.scales import Scale, read_number

_THOUGHT = re.compile(r"<(think|thinking)>.*?(</\1>|\Z)|\A.*</think>", re.DOTALL | re.IGNORECASE)
_MARKER = re.compile(
    r"""
    (?: (?<![\w-]) (?:verdict|score|rating|grade) ["']? [ \t]* [:=]
      | \[result\] | <(?:verdict|score)> | \[\[\ ?\#\#\ ?(?:verdict|score)\ ?\#\#\ ?\]\] )
    [\s"'\[(]*
    """,
    re.IGNORECASE | re.VERBOSE,
)
_ALTERNATIVE = re.compile(r"[ \t]*(?:[,/|–-]|or\b|to\b)[ \t]*(\w.*)", re.IGNORECASE)
# A verdict that runs on into more words ("No doubt it is right"), or is a question or a share, is none.
# Nor are "A-", "good-ish" and "4+".
_ENDS = re.compile(r"(?![+-])[ \t]*($|[^\w\s?%]|because\b)")
# The comma in "1,200" may mark decimals or thousands.
_BLURRED = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}(?!\d)")


def without_thoughts(reply: str) -> str:
    """A reasoning model's reply less its thinking, which holds verdicts that it went on to reject."""
    return _THOUGHT.sub("", reply).strip()


def read_verdict(reply: str, scale: Scale) -> str | None:
    """The stored value, if every verdict that the reply states is one and the same value on the scale."""
    text = re.sub(r"[*`]", "", without_thoughts(reply))
    stated = {_value(text[marker.end() :], scale) for marker in _MARKER.finditer(text)}
    if stated:
        return stated.pop() if len(stated) == 1 else None
    # With no marker, only a reply that is a verdict, or opens with a verdict word, can be read.
    found = _match(text, scale)
    if found and (read_number(found["value"]) is None or text.rstrip(". ") == text[: found.start("rest")]):
        return _value(text, scale)
    return None


def _match(text: str, scale: Scale) -> re.Match[str] | None:
    """A number, a word, or one of the scale's own values, which may be several words."""
    own = sorted((value for value in scale.values if read_number(value) is None), key=len, reverse=True)
    values = "".join(rf"{re.escape(value)}(?![\w-])|" for value in own)
    pattern = rf"(?P<value>{values}[+-]?\d+(?:[.,]\d+)?|[^\W\d]+)(?:\s*(?:/|out of)\s*(?P<top>\d+))?(?P<rest>[^\n]*)"
    return re.match(pattern, text, re.IGNORECASE)


def _value(text: str, scale: Scale) -> str | None:
    found = _match(text, scale)
    if not found or (found["top"] and float(found["top"]) != scale.bounds[1]):
        return None
    other = (further := _ALTERNATIVE.match(found["rest"])) and _match(further[1], scale)
    value = scale.read(found["value"])
    rest = found["rest"].removeprefix("%") if scale.bounds == (0, 100) else found["rest"]
    if (other and scale.read(other["value"]) not in (None, value)) or not _ENDS.match(rest) or _BLURRED.match(found[0]):
        return None
    return value
