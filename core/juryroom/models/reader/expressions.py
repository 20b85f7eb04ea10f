"""Tell a formula from prose, and compare two formulas."""

import re
from fractions import Fraction

from juryroom.errors import quoted
from juryroom.models.reader import algebra, markers, units
from juryroom.models.reader.amounts import Tolerance
from juryroom.models.reader.final import REACH
from juryroom.models.reader.findings import Finding, Hedge, Unclear
from juryroom.models.reader.numerals import DOLLARS, SUPERSCRIPTS, plain

_SPAN = re.compile(rf"{DOLLARS}|\\\((.{{1,600}}?)\\\)|\\\[(.{{1,600}}?)\\\]", re.DOTALL)
_SIGNS = {"−": "-", "π": "pi", "∞": "infty", "≤": "le", "≥": "ge", "≠": "ne", "±": "pm", "×": "times", "·": "cdot"}
_TO_LATEX = str.maketrans({sign: f"\\{name} " if name.isalpha() else name for sign, name in _SIGNS.items()})
_REWRITES = [
    (re.compile(pattern), latex)
    for pattern, latex in (
        (r"\A\*\*|\*\*(?=\.?\Z)|`|\\(?:left|right|displaystyle)(?![a-z])|(?<!\\)\\[,;! ]|\\\$", ""),
        (r"\\[dt]frac", r"\\frac"),
        (r"\\math(?:rm|cal) ?\{([eiO])\}", r" \1"),
        (r"\*\*", "^"),
        (r"\^\(([^()]*)\)", r"^{\1}"),
        (r"(?:√|(?<!\\)sqrt) ?(?:\(([^()]*)\)|\{([^{}]*)\}|(\d+|[a-z]))", r"\\sqrt{\1\2\3}"),
        (r"(?<![\\a-z])(pi|sin|cos|tan|cot|sec|csc|log|ln|exp)(?![a-z])", r"\\\1 "),
        (r"\\frac ?(\\[a-z]+|\w) ?(\\[a-z]+|\w)", r"\\frac{\1}{\2}"),
        (r"\\(?:text|mbox)\{ ?(or|and) ?\}", r" \1 "),
        (r",? +and +", ", "),
    )
]
_UNIT = re.compile(
    r"(?<=[\w})]) *(?:\\(?:text|mbox|mathrm) ?\{ ?(?P<text>[a-zA-Z /.]+)\}| (?P<words>[a-z]{2,}(?: [a-z]+)?))"
    r"(?P<power>\^\{?[23]\}?)?\Z"
)
_COMMAND = re.compile(r"\\(?:begin|end)\{\w+\}|\\[a-zA-Z]+| or ")
_FORMULA = re.compile(r"[a-zA-Z\d\s+\-*/^_=<>(){}\[\],.!|&\\%°:'\u0391-\u03c9]+")
# What sets a formula apart from "B-52", "C++", "1939-45", "3:30" and "12/25/2020".
_SIGN = re.compile(
    r"\\(?!text|mbox)[a-zA-Z{]|[\w)}] ?(?:[\^=+]|\*(?![A-Z])|[<>]=?) ?[-\w({\\]|\A[(\[]-?[\w./]+, ?-?[\w./, -]+[)\]]\Z"
    r"|(?<![\w.])\d*[a-z] ?[-/] ?[\d(]|[\d)] ?[-/] ?\d*[a-z]\b|\A-?\d+[abcinxyz]\Z|\A-[a-z]\Z|\d_\{?\d|\d\(|\)\("
    r"|\b[a-z] ?- ?[a-z]\b|\A\d+!\Z"
)
_LIST = re.compile(r"-?[\d./]+(?:, -?[\d./]+)+|-?\d+(?:,-?\d{1,2}){2,}|-?\d+,-\d+|-\d+,\d")
_QUALIFIES = re.compile(rf"\b(?:not|than|least|most|half|twice|times|plus|minus|negative)\b|n['’]t|{markers.OR}")
_INEQUALITY = re.compile(r"[<>]|\\[lg]eq?(?![a-z])")
_DEGREES = re.compile(r"°|\\circ")
_ANY_ORDER = re.compile(r"\b(?:all|any order|solutions|roots|values)\b", re.IGNORECASE)


def formula(text: str) -> str | None:
    """The text as LaTeX, if all of it is mathematics, but for a unit. It may be a mere number or letter."""
    if len(text) > REACH:
        return None
    latex = _SPAN.sub(lambda span: span[span.lastindex or 0], text.strip()).translate(_TO_LATEX)
    latex = re.sub(r"[⁻⁰¹²³⁴-⁹]+", lambda power: f"^{{{power[0].translate(SUPERSCRIPTS)}}}", latex)
    for pattern, replacement in _REWRITES:
        latex = pattern.sub(replacement, latex)
    latex = " ".join(latex.rstrip(" .。").split())
    bare = _COMMAND.sub(" ", _without_unit(latex)[0])
    # Letters side by side are a product only in what is plainly LaTeX.
    longest = 3 if re.search(r"\^|\\(?!text|mbox)", latex) else 2 if re.search(r"[=+]", latex) else 1
    prose = re.search(rf"[a-zA-Z]{{{longest + 1}}}|\b(?:is|it|so|of|to|the|not|are|was|get)\b", bare)
    return latex if _FORMULA.fullmatch(bare) and not prose else None


def is_formula(text: str) -> bool:
    """Whether it is mathematics beyond doubt, and more than a number."""
    latex = formula(text)
    return bool(latex and (_SIGN.search(_without_unit(latex)[0]) or _LIST.fullmatch(latex)))


def within(sentence: str) -> str | None:
    """The formula that a sentence gives: all of it, its one span of mathematics, or its end after "is"."""
    if whole := formula(sentence):
        return whole
    spans = list(_SPAN.finditer(sentence[-REACH:]))
    claim = re.split(r",? (?:because|since|which)\b|, as\b", sentence[-REACH:])[0]
    said = re.split(r"\b(?:is|are|equals|get|be)\b:? |: ", claim)
    if len(said) > 1 and not _QUALIFIES.search(said[-2][-12:]) and (last := formula(said[-1])):
        return last
    return formula(spans[0][0]) if len(spans) == 1 and not _QUALIFIES.search(_SPAN.sub("", sentence)) else None


def compare(given: str, reference: str, asked: str, tolerance: Tolerance) -> Finding:
    """`given` and `reference` are LaTeX from `formula`."""
    (answer, unit), (wanted, wanted_unit) = _without_unit(given), _without_unit(reference)
    if unit and wanted_unit and _unit(unit) != _unit(wanted_unit):
        raise Unclear(f"The answer is in {quoted(unit)}, and the reference in {quoted(wanted_unit)}.")
    alternatives = re.split(r",? or ", answer)
    if len(alternatives) > 1 and not re.search(r",| or |\\(?:pm|cup)", wanted):
        if not all(_same(one, alternatives[0], Tolerance()) for one in alternatives[1:3]):
            raise Hedge("results", alternatives)
        answer = alternatives[0]
    if "=" not in wanted and answer.count("=") > 1 and not re.search(",| or ", answer):
        answer = answer.rpartition("=")[2]
    answer, wanted = (
        re.sub(r",? or ", r" \\text{ or } ", one).split(r"\approx")[0].strip() for one in (answer, wanted)
    )
    same = _same(answer, wanted, tolerance)
    if same and _squeezed(answer) != _squeezed(wanted):
        _refuse_other_form(answer, wanted, asked)
    if not same:
        _refuse_other_notation(answer, wanted)
    relation = f"{'' if same else 'not '}{tolerance.relation}"
    return Finding(same, f"The answer gives {quoted(answer, 200)}, which is {relation} {quoted(wanted, 200)}.")


def _same(answer: str, wanted: str, tolerance: Tolerance) -> bool:
    if _squeezed(answer) == _squeezed(wanted):
        return True
    same, target, value = algebra.compare(wanted, answer)
    if same is None:
        raise Unclear(f"{quoted(answer)} and {quoted(wanted)} cannot both be read as mathematics.")
    if target is None or value is None:
        return same
    distance = abs(Fraction(value) - Fraction(target))
    if same and distance <= abs(Fraction(target)) / 10**9:
        return True
    if tolerance.size:
        return tolerance.allows(Fraction(value), Fraction(target))
    tolerance.refuse_rounded(answer, wanted, distance)
    return False


def _refuse_other_form(answer: str, wanted: str, asked: str) -> None:
    """Give no verdict if the value is right but the question may have asked for a particular form."""
    if is_formula(answer) and len(_squeezed(answer)) > 2 and _squeezed(answer) in _squeezed(asked):
        raise Unclear("The answer repeats an expression of the question, which equals the reference in another form.")
    numbers = [re.findall(r"-?[\d./]+", one) for one in (answer, wanted)]
    if _LIST.fullmatch(wanted) and numbers[0] != numbers[1] and not _ANY_ORDER.search(asked):
        raise Unclear("The answer has the reference's items in another order or form.")
    bases = [re.findall(r"(?<=\d)_\{?(\d+)", one) for one in (answer, wanted)]
    if all(bases) and bases[0] != bases[1]:
        raise Unclear("The answer is written in another base than the reference.")


def _refuse_other_notation(answer: str, wanted: str) -> None:
    """Give no verdict if math-verify's "different" may come from a notation that it does not know."""
    both = answer + wanted
    if "\\cup" in both and bool(_INEQUALITY.search(answer)) != bool(_INEQUALITY.search(wanted)):
        raise Unclear("Inequalities cannot be compared with a union of intervals.")
    if "\\pi" in both and bool(_DEGREES.search(answer)) != bool(_DEGREES.search(wanted)):
        raise Unclear("One of the answer and the reference is in degrees, and the other may be in radians.")
    if re.search(r"\\(?:text|mbox|mathrm)(?! ?\{ ?or ?\})", answer):
        raise Unclear(f"The words in {quoted(answer)} cannot be read as mathematics.")


def _without_unit(latex: str) -> tuple[str, str]:
    found = _UNIT.search(latex)
    if not found or (found["words"] and not _is_unit(found["words"])):
        return latex, ""
    return latex[: found.start()], (found["text"] or found["words"]).strip() + (found["power"] or "")


def _is_unit(words: str) -> bool:
    return units.UNIT.fullmatch(words) is not None or words in ("units", "square units", "degrees", "radians")


def _unit(written: str) -> object:
    return units.unit_at(plain(written))[0] or written.casefold()


def _squeezed(latex: str) -> str:
    return re.sub(r"\s|\\(?:left|right)|\{(\w)\}", lambda found: found[1] or "", latex)
