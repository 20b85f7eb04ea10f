"""LaTeX mathematics as MathML, which browsers draw without a script or a font of ours."""

import html
import re
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

# The converter copies addresses, styles and text from the formula, so only these are passed on.
_TAGS = {
    "math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mfrac", "msqrt", "mroot", "msub", "msup", "msubsup",
    "munder", "mover", "munderover", "mtable", "mtr", "mtd", "mstyle", "menclose",
}  # fmt: skip
_ATTRIBUTES = {
    "display", "displaystyle", "mathvariant", "stretchy", "fence", "form", "accent", "movablelimits", "largeop",
    "linethickness", "columnalign", "notation", "width", "minsize", "maxsize", "lspace", "rspace",
}  # fmt: skip
_PLAIN_VALUE = re.compile(r"[a-z -]{1,30}|\d(\.\d+)?(em)?")
# A macro can expand without end, and the others hide text or name a file.
_REFUSED = re.compile(r"\\(?:(?:re)?new[a-z]+|def|let|Declare[A-Za-z]+|href|includegraphics|[hv]?phantom)(?![A-Za-z])")
_PERCENT = re.compile(r"(?<!\\)%")
_ALIGNED = re.compile(r"\\(begin|end)\{align(?:ed)?\}")


def mathml(latex: str, *, block: bool) -> str | None:
    """None if it cannot be drawn faithfully."""
    if _REFUSED.search(latex):
        return None
    # Models mean a percentage by %, and not a comment. The converter knows `aligned` only as `align*`.
    latex = _ALIGNED.sub(r"\\\1{align*}", _PERCENT.sub(r"\\%", latex))
    try:
        return _written(convert_to_element(latex, display="block" if block else "inline"))
    except Exception:  # The converter's errors share no base class, and deep nesting is a RecursionError.
        return None


def _written(element: Element) -> str:
    name = element.tag if element.tag in _TAGS else "mrow"
    kept = ((key, value) for key, value in element.items() if key in _ATTRIBUTES and _PLAIN_VALUE.fullmatch(value))
    attributes = "".join(f' {key}="{value}"' for key, value in kept)
    # The converter writes symbols as character references.
    own = html.escape(html.unescape(element.text or ""))
    return f"<{name}{attributes}>{own}{''.join(map(_written, element))}</{name}>"
