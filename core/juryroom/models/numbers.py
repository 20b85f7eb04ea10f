"""Find the number that an answer gives as its result. When in doubt there is none."""

import re
from dataclasses import dataclass
from fractions import Fraction

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: n for n, word in enumerate(_SMALL.split())} | {w: 10 * n for n, w in enumerate(_TENS.split(), start=2)}
FACTORS = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_MOST_DIGITS = 200
_REACH = 600

_REWRITES = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r"<<[^<>\n]*>>", ""),
        (r"\{,\}|,\\!", ","),
        (r"\\(?:text|textbf|mathbf|mathrm)\{([^{}]*)\}", r"\1"),
        (r"(?<=\d)(?=\\[dt]?frac)", " "),
        (r"\\[dt]?frac\{(-?\d+)\}\{(\d+)\}", r"\1/\2"),
        (r"\\(?:times|cdot)", "×"),
        (r"\\[,;! ]", " "),
        (r"\\[()\[\]]|\\?[$€£¥`]|\\(?=%)|\^\{?\\circ\}?", ""),
        (r"(?<![\w)])–(?=\d)|−", "-"),
        (r"[^\S\n]+", " "),
        (r"(?<=\d) ?[×x*] ?10(?:\^|(?=[⁻⁰¹²³⁴-⁹]))[{(]?([-+⁻]?[\d⁰¹²³⁴-⁹]{1,3})[})]?", r"e\1"),
    )
]
_RAISED = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_VULGAR = str.maketrans({"½": " 1/2", "⅓": " 1/3", "⅔": " 2/3", "¼": " 1/4", "¾": " 3/4", "⅛": " 1/8"})
_NUMBER = re.compile(
    rf"""(?<![A-Za-z\d_^.]) (?P<minus> (?<![)%])- | (?:minus|negative)\ )?
    (?: (?:(?P<whole>\d+)\ )? (?P<above>\d+) \ ?/\ ? (?P<below>\d+) (?![.,]?\d)
      | (?P<digits> \d{{1,3}}(?:\ \d{{3}}){{1,20}}(?!\d)(?:[.,]\d+)? | \d+(?:[.,]\d+)* | \.\d+ )
        (?:e(?P<power>[+-]?\d+))?
      | (?P<words> (?:{"|".join(_TENS.split())})[ -](?:{"|".join(_SMALL.split()[1:10])}) | {"|".join(_WORDS)} )\b )
    (?:\ (?P<factor>(?a:{"|".join(FACTORS)}))\b)? (?P<percent>\ ?%|\ per\ ?cent\b)?""",
    re.IGNORECASE | re.VERBOSE,
)
_NOTATIONS = [
    (re.compile(r"\d*\.?\d+"), "", "."),
    (re.compile(r"[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d+)?"), ",", "."),
    (re.compile(r"\d+,\d+|\d{1,3}(\.\d{3})+(,\d+)?"), ".", ","),
]
_BLURRED = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
# What makes a number part of something else: "not 5", "under 5", "√5", "5^2", "5π", "5k", "two thirds".
_BOUND_BEFORE = re.compile(
    r"(?:\b(?:not|than|least|most|under|over|above|below|up to|half of|root of)|n['’]t|sqrt|[<>≤≥≠√/^]|\\[a-z]+)"
    r"(?: be| equal to)? ?[({]?\Z",
    re.IGNORECASE,
)
_BOUND_AFTER = re.compile(
    r"[⁰¹²³⁴-⁹⅐-⅞]|(?:[kKMBxyn]|bn)\b| ?(?:[\^π√+×]|pi\b|\\(?!end|quad)[a-z]|/ ?[(\\π√])"
    r"|[ -](?:and a|or (?:more|less|fewer)|squared|cubed)\b"
    r"|[ -](?:hal(?:f|ves)|thirds?|quarters?|(?:four|fif|six|eigh|ten)ths?)\b"
)
# "The two trains", "no one" and "one of them" give no result.
_COUNTS_NOTHING = re.compile(r"\b(?:the|these|those|all|no|each|which|this|that|any) \Z", re.IGNORECASE)
_VAGUE = re.compile(rf"\b(?:{'|'.join(FACTORS)}|half|third|quarter|none|once|twice)\b", re.IGNORECASE)

_BOX = re.compile(r"\\(?:boxed|fbox)\{((?:[^{}]|\{[^{}]*\}){0,200})\}")
_HASHES = re.compile(r"#### ?([^\n]{1,40})\Z|^#### ?(-?[\d.,]*\d)$", re.MULTILINE)
_STATED = r"answer(?: is\b:?| would be\b| ?[:=]|\" ?:|>|$)\s*"
_FINAL, _ANSWER = (re.compile(lead + _STATED, re.IGNORECASE | re.MULTILINE) for lead in (r"\bfinal[ _]", r"\b"))
_SENTENCE_END = re.compile(r"(?<=[.!?。])\s|\n")
_REASON = re.compile(r"\b(?:because|since|which)\b| \((?![^()]*\bor\b)|, as\b|</|\", ?\"", re.IGNORECASE)
_CONCLUDES = re.compile(r"\A(?:so|thus|hence|therefore|now|finally)\b|\b(?:total|altogether|in all)\b", re.IGNORECASE)
_EXPLAINS = re.compile(r"\A\W*(?:(?:this|that|it)(?: is|['’]s) because|because|note|(?:to )?(?:check|verif))", re.I)
_RETRACTS = re.compile(r"\b(?:wait|actually|correction|oops)\b", re.IGNORECASE)
_BOLD = re.compile(r"\*\*([^*\n]{1,80})\*\*")
_STEP = re.compile(r"^(?:#+ )?(?:\*\*)?(?:step \d+|\d{1,2}[.)](?= \S))", re.IGNORECASE | re.MULTILINE)


class Unclear(Exception):
    """The text has numbers, but no one of them is plainly its result."""


@dataclass(frozen=True)
class Number:
    """`other` is the value if the separator means the opposite: 1.2 for "1,200", and 1200 for "1.200"."""

    written: str
    value: Fraction
    other: Fraction | None = None
    percent: bool = False
    factor: str = ""


def sole_number(text: str) -> Number | None:
    """A reference's number: all that it holds but for a unit, or what follows #### in a worked solution."""
    plain = _plain(text).replace("**", "")
    if marked := _HASHES.findall(plain) or [(box, "") for box in _BOX.findall(plain)]:
        plain = "".join(marked[-1])
    found = _NUMBER.match(plain)
    # Words after a number word make a name ("One Direction"), and so do capitals after digits ("3 Doors Down").
    if not found or not re.fullmatch(
        r"\.?" if found["words"] else r"(?: ?°[CF]?|(?: [a-z/²³]+){0,3})\.?", plain[found.end() :]
    ):
        return None
    try:
        return _only(plain)
    except Unclear:
        return None


def final_number(answer: str) -> Number | None:
    """The answer's result, or None if it holds no number. Raises `Unclear` rather than guess."""
    bold = _STEP.sub("", _plain(answer))
    text = bold.replace("**", "")
    # What the answer says after second thoughts must agree with what it had marked.
    *earlier, later = _RETRACTS.split(text)
    marked = [*_BOX.findall(text), *map("".join, _HASHES.findall(text)), *_after(_FINAL, text)]
    for places in (marked, _after(_ANSWER, text)):
        if numbers := [number for place in dict.fromkeys(places) if (number := _only(_result(place)))]:
            if (
                earlier
                and (revised := _candidates(later))
                and numbers[-1].value not in (_number(f).value for f in revised)
            ):
                raise Unclear("The answer takes back its result without marking another.")
            return _agreed(numbers)
    every = [_number(found) for found in _candidates(text)]
    if not every:
        if _VAGUE.search(text):
            raise Unclear("The answer gives an amount in words that cannot be read as a number.")
        return None
    if len({number.value for number in every}) == 1:
        return _only(text)
    return _agreed(_conclusions(bold))


def _conclusions(bold: str) -> list[Number]:
    """The result of an answer that works through several numbers and marks none of them."""
    sentences = [sentence for sentence in _SENTENCE_END.split(bold) if _candidates(sentence.replace("**", ""))]
    if not sentences:
        return []
    first, last = (sentence.replace("**", "").strip() for sentence in (sentences[0], sentences[-1]))
    if _NUMBER.fullmatch(first.removesuffix(".")) and not _NUMBER.fullmatch(last.removesuffix(".")):
        places = [first, *([_result(last)] if _CONCLUDES.search(last) else [])]
    elif _EXPLAINS.match(last):
        places = []
    elif stressed := [
        found for found in _BOLD.finditer(sentences[-1]) if _candidates(found[1]) and found[1][-1] != ":"
    ]:
        places = (
            [last] if any(_BOUND_BEFORE.search(_before(f)) for f in stressed) else [_result(f[1]) for f in stressed]
        )
    else:
        # A last sentence that concludes nothing may only explain a result given earlier.
        places = [_result(last)] if _CONCLUDES.search(last) or "=" in last else []
        places += [_result(last.rpartition("=")[2])] if "=" in last else []
        places += [_result(place) for place in _BOLD.findall(sentences[0]) if places and len(sentences) > 1]
    return [number for place in places if (number := _only(place))]


def _plain(text: str) -> str:
    plain = text.translate(_VULGAR)
    for pattern, replacement in _REWRITES:
        plain = pattern.sub(replacement, plain)
    return re.sub(r"(?<=\d)e[⁻⁰¹²³⁴-⁹]+", lambda power: power[0].translate(_RAISED), plain).strip()


def _after(marker: re.Pattern[str], text: str) -> list[str]:
    return [_SENTENCE_END.split(text[found.end() : found.end() + _REACH], 1)[0] for found in marker.finditer(text)]


def _result(sentence: str) -> str:
    """Less its reasons and its working: " 18 " of "9 × 2 = 18 because 9 are left"."""
    claim = _REASON.split(sentence, 1)[0] if len(sentence) <= _REACH else sentence
    if not _candidates(claim) or claim.rstrip().endswith(tuple("+-×*/=x")):
        claim = sentence
    # In "x = 2 or x = 3", the last is no more the result than the first.
    return claim if re.search(r"\b(?:or|and)\b[^=]{0,20}=", claim.partition("=")[2]) else re.split("[=≈]", claim)[-1]


def _candidates(text: str) -> list[re.Match[str]]:
    return [
        found
        for found in _NUMBER.finditer(text)
        if not found["words"]
        or not (_COUNTS_NOTHING.search(_before(found)) or text[found.start() : found.end() + 4].lower() == "one of ")
    ]


def _before(found: re.Match[str]) -> str:
    return found.string[max(0, found.start() - 24) : found.start()]


def _only(text: str) -> Number | None:
    candidates = _candidates(text)
    for found in candidates:
        before, after = _before(found), text[found.end() : found.end() + 16]
        joined = len(candidates) > 1 and re.match(r" ?[-*/x:] ?\d", after)
        if joined or _BOUND_BEFORE.search(before) or _BOUND_AFTER.match(after):
            raise Unclear(f"The answer's {found[0][:40]} is part of a bound, a denial or an expression.")
    return _agreed([_number(found) for found in candidates]) if candidates else None


def _agreed(numbers: list[Number]) -> Number:
    if len({(number.value, number.percent) for number in numbers}) != 1:
        raise Unclear("The answer gives several numbers, and no one of them is plainly its result.")
    return numbers[-1]


def _number(found: re.Match[str]) -> Number:
    value, other = _magnitude(found), None
    if value is None:
        raise Unclear(f"The answer's {found[0][:40]} cannot be read as one number.")
    if _BLURRED.fullmatch(found["digits"] or ""):
        other = value / 1000 if "," in found["digits"] else value * 1000
    factor = (found["factor"] or "").casefold()
    times = (-1 if found["minus"] else 1) * FACTORS.get(factor, 1) * Fraction(10) ** int(found["power"] or 0)
    return Number(found[0], value * times, other and other * times, bool(found["percent"]), factor)


def _magnitude(found: re.Match[str]) -> Fraction | None:
    if len(found[0]) > _MOST_DIGITS or len(found["power"] or "") > 4:
        return None
    if found["words"]:
        words = re.split("[ -]", found["words"].casefold())
        return Fraction(sum(map(_WORDS.__getitem__, words))) if set(words) <= _WORDS.keys() else None
    if found["below"]:
        below = int(found["below"])
        return int(found["whole"] or 0) + Fraction(int(found["above"]), below) if below else None
    digits = found["digits"].replace(" ", "")
    for notation, thousands, point in _NOTATIONS:
        if notation.fullmatch(digits):
            return Fraction(digits.replace(thousands, "").replace(point, "."))
    return None
