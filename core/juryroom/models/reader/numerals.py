"""The numbers in a text, however they are written."""

import re
from dataclasses import dataclass, field
from fractions import Fraction

from juryroom.models.reader import units
from juryroom.models.reader.findings import Unclear
from juryroom.models.reader.units import Unit

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: n for n, word in enumerate(_SMALL.split())} | {w: 10 * n for n, w in enumerate(_TENS.split(), start=2)}
_FACTOR_NAMES = {
    12: "dozen",
    100: "hundred",
    10**3: "thousand mil mille tausend тыс тысяча тысячи тысяч ألف آلاف हज़ार हजार พัน ribu nghìn",
    10**5: "lakh lakhs लाख",
    10**6: "million millions millón millones milhão milhões milione milioni millionen mio млн миллион миллиона "
    "миллионов مليون ملايين ล้าน juta triệu milyon",
    10**7: "crore crores करोड़",
    10**9: "billion milliard milliards milliarde milliarden miliardi mrd млрд миллиард миллиарда миллиардов مليار",
    10**12: "trillion",
}
FACTORS = {name: factor for factor, names in _FACTOR_NAMES.items() for name in names.split()}
_HAN_DIGITS = {
    sign: n
    for n, signs in enumerate(["零〇", "一", "二两兩", "三", "四", "五", "六", "七", "八", "九"])
    for sign in signs
}
_HAN_PLACES = {
    sign: 10**power
    for power, signs in {1: "十십", 2: "百백", 3: "千천", 4: "万萬만", 8: "亿億억"}.items()
    for sign in signs
}
_MOST_DIGITS = 200

# By Pandoc's rule, which tells "$x$" from "$5 and $6".
DOLLARS = r"\$\$([^$]{1,600})\$\$|(?<!\\)\$(?! )((?:\\\$|[^$\n]){1,600}?)(?<![ \\])\$(?!\d)"
_REWRITES = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r"<<[^<>\n]*>>", ""),
        (r"(?<=[$=(])- (?=\d)", "-"),
        (DOLLARS, r"\1\2"),
        (r"\{,\}|,\\! ?|(?<=\d)['’_](?=\d{3}(?!\d))", ","),
        (r"\\(?:text|textbf|mathbf|mathrm|mbox) ?\{([^{}]*)\}", r"\1"),
        (r"(?<=\d)(?=\\[dt]?frac)", " "),
        (r"\\[dt]?frac ?(?:\{(-?\d+)\}|(\d)) ?(?:\{(\d+)\}|(\d))", r"\1\2/\3\4"),
        (r"\\(?:times|cdot)", "×"),
        (r"\\approx", "≈"),
        (r"\\[,;! ]|(?<=\d)~", " "),
        (r"\^\{?\\circ\}?", "°"),
        (r"\\[()\[\]]|[`¥₹]|\\(?=[%$])|\\displaystyle", ""),
        (r"(?<![\w)])–(?=\d)|−|[负負](?=[\d一二三四五六七八九十])|マイナス", "-"),
        (r"([$€£]) ?-", r"-\1"),
        (r"[^\S\n]+", " "),
        (r"(?:(?<=°)|(?<=\bdegrees)) ?([CF])\b", r"°\1"),
        (r"°°|degrees°", "°"),
        (r"(?<=\d) ?[×x*] ?10(?:\^|(?=[⁻⁰¹²³⁴-⁹]))(?:[{(]([-+]?\d{1,3})[})]|([-+⁻]?[\d⁰¹²³⁴-⁹]{1,3}))", r"e\1\2"),
    )
]
SUPERSCRIPTS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_VULGAR = str.maketrans({"½": " 1/2", "⅓": " 1/3", "⅔": " 2/3", "¼": " 1/4", "¾": " 3/4", "⅛": " 1/8"})
_BELOW_100 = rf"(?:(?:{'|'.join(_TENS.split())})[ -](?:{'|'.join(_SMALL.split()[1:10])})|{'|'.join(_WORDS)})\b"
_LARGE = "(?:hundred|thousand|million|billion)"
# 千 in 千米 belongs to the unit, and 百 in 百分之 to the percentage.
_PLACE = f"(?!千[克米瓦卡焦]|百分|만큼)[{''.join(_HAN_PLACES)}]"
_HAN = f"[{''.join(_HAN_DIGITS)}]"
NUMBER = re.compile(
    rf"""(?<![A-Za-z\d_^.]) (?P<minus> (?<![)%])- | (?:minus|negative)\ )? (?P<currency>[$€£]\ ?)?
    (?: (?:(?P<whole>\d+)\ )? (?P<above>\d+) \ ?/\ ? (?P<below>\d+) (?![.,]?\d)
      | (?P<han> (?:\d{{1,9}}(?:[.,]\d{{1,9}})?\ ?(?:{_PLACE}){{1,2}}(?:(?<=[억만])\ (?=\d))?){{1,6}} \d{{0,4}}
               | (?:{_HAN}|十)(?:{_HAN}|{_PLACE}){{0,20}} )
      | (?P<digits> \d{{1,3}}(?:\ \d{{3}}){{1,20}}(?!\d)(?:[.,]\d+)? | \d+(?:[.,]\d+)* | \.\d+ )
        (?:e(?P<power>[+-]?\d+))?
      | (?P<words> (?a:{_BELOW_100} (?:(?:\ {_LARGE}){{1,2}},?(?:\ and)?\ {_BELOW_100}){{0,6}}
                   (?:\ hundred(?=\ {_LARGE}))? )) )
    (?:\ (?P<factor>{"|".join(sorted(FACTORS, key=len, reverse=True))})(?!\w))?
    (?P<percent>\ ?%|\ per\ ?cent\b)?""",
    re.IGNORECASE | re.VERBOSE,
)
_NOTATIONS = [
    (re.compile(r"\d*\.?\d+"), "", "."),
    (re.compile(r"[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d+)?"), ",", "."),
    (re.compile(r"\d+,\d+|\d{1,3}(\.\d{3})+(,\d+)?"), ".", ","),
]
_AMBIGUOUS_SEPARATOR = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_NOUN = re.compile(r"(?: [^\W\d]{2,30}){1,3}")
_PLAIN_TAIL = re.compile(r"(?:°|st|nd|rd|th|(?: [a-z/²³]{2,30}){0,3})\.?")
NOT_WHOLE = (
    r"[ -](?:and a|or (?:more|less|fewer)|squared|cubed|factorial|pi|point)\b"
    r"|[ -](?:hal(?:f|ves)|thirds?|quarters?|(?:four|fif|six|eigh|ten)ths?)\b"
)


@dataclass(frozen=True)
class Number:
    """Two are equal if they are the same amount, however they are written.

    `other` is the value if the separator means the opposite: 1.2 for "1,200", and 1200 for "1.200". `noun` is the
    words after a number with no unit. `restated` has the same amount in other units, where the text gives that too.
    """

    value: Fraction
    percent: bool = False
    written: str = field(default="", compare=False)
    other: Fraction | None = field(default=None, compare=False)
    factor: str = field(default="", compare=False)
    unit: Unit | None = field(default=None, compare=False)
    noun: str = field(default="", compare=False)
    restated: tuple["Number", ...] = field(default=(), compare=False)


def plain(text: str) -> str:
    """Without the LaTeX and the signs that do not change a number."""
    text = text.translate(_VULGAR)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return re.sub(r"(?<=\d)e[⁻⁰¹²³⁴-⁹]+", lambda power: power[0].translate(SUPERSCRIPTS), text).strip()


def sole_number(text: str) -> Number | None:
    """The number that is all of a text, but for a unit, a noun or "x =" before it."""
    bare = re.sub(r"\A(?:[a-zA-Z] ?= ?)?(-?) ?", r"\1", plain(text).replace("**", ""))
    if len(bare) > _MOST_DIGITS * 2 or not (found := NUMBER.match(bare)):
        return None
    unit, end = units.unit_at(bare, found.end())
    rest = bare[end:]
    # Words after a number word make a name ("One Direction"), and so do capitals after digits ("3 Doors Down").
    named = found["words"] and not unit and rest not in ("", ".")
    if named or not _PLAIN_TAIL.fullmatch(rest) or re.search(NOT_WHOLE, rest):
        return None
    try:
        return number(found)
    except Unclear:
        return None


def number(found: re.Match[str]) -> Number:
    value, other = _magnitude(found), None
    factor = (found["factor"] or "").casefold()
    if value is None or (factor and factor not in FACTORS):
        raise Unclear(f"The answer's {found[0][:40]} cannot be read as one number.")
    if _AMBIGUOUS_SEPARATOR.fullmatch(found["digits"] or ""):
        other = value / 1000 if "," in found["digits"] else value * 1000
    times = (-1 if found["minus"] else 1) * (1 if found["words"] else FACTORS.get(factor, 1))
    scaled = times * Fraction(10) ** int(found["power"] or 0)
    unit, end = units.unit_at(found.string, found.end())
    noun = None if unit else _NOUN.match(found.string, end)
    return Number(
        value * scaled,
        bool(found["percent"]),
        written=found.string[found.start() : end],
        other=other and other * scaled,
        factor=factor,
        unit=units.NAMED[found["currency"][0]] if found["currency"] and not unit else unit,
        noun=noun[0].strip() if noun else "",
    )


def _magnitude(found: re.Match[str]) -> Fraction | None:
    if len(found[0]) > _MOST_DIGITS or len(found["power"] or "") > 4:
        return None
    if found["words"]:
        words = re.findall("[a-z]+", f"{found['words']} {found['factor'] or ''}".casefold())
        return _summed([(Fraction(_WORDS.get(word, 0)), FACTORS.get(word, 0)) for word in words], 1000)
    if found["han"]:
        return _han(found["han"])
    if found["below"]:
        below = int(found["below"])
        return int(found["whole"] or 0) + Fraction(int(found["above"]), below) if below else None
    return _digits(found["digits"])


def _digits(written: str) -> Fraction | None:
    digits = written.replace(" ", "")
    for notation, thousands, point in _NOTATIONS:
        if notation.fullmatch(digits):
            return Fraction(digits.replace(thousands, "").replace(point, "."))
    return None


def _han(written: str) -> Fraction | None:
    if all(sign in _HAN_DIGITS for sign in written):
        # Three digits or more are a year. 三四 is "three or four".
        return None if len(written) == 2 else Fraction("".join(str(_HAN_DIGITS[sign]) for sign in written))
    # 三万五 is 35,000 in Chinese and 30,005 in Japanese.
    if re.search(rf"[百千万萬亿億](?:\d|{_HAN})\Z", written):
        return None
    signs = re.findall(r"[\d.,]+|\S", written)
    amounts = [Fraction(_HAN_DIGITS.get(sign, 0)) if not sign.isascii() else _digits(sign) for sign in signs]
    return _summed([(n or Fraction(0), _HAN_PLACES.get(s, 0)) for n, s in zip(amounts, signs, strict=True)], 10_000)


def _summed(parts: list[tuple[Fraction, int]], group: int) -> Fraction:
    """Each part is an amount or a factor. A factor of `group` or more multiplies all since the last larger one."""
    total = section = current = Fraction(0)
    largest = 0
    for amount, factor in parts:
        if factor >= group:
            section += current
            total = (total + section) * factor if factor > largest else total + section * factor
            section, current, largest = Fraction(0), Fraction(0), max(largest, factor)
        elif factor:
            section, current = section + (current or 1) * factor, Fraction(0)
        else:
            current += amount
    return total + section + current
