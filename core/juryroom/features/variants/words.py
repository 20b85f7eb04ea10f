"""A text taken apart into words, once, for all the checks."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from juryroom.features.variants import english

_SIGNS = str.maketrans(
    {"’": "'", "−": "-", "℃": "°C", "℉": "°F", "½": " 1/2", "¼": " 1/4", "¾": " 3/4", "⅓": " 1/3", "⅔": " 2/3"}
    | {raised: f"^{digit} " for digit, raised in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}
    | {"⁻": "^-", "\uff1f": "?", "\u061f": "?", "\u3002": ". "}
    | dict.fromkeys(map(chr, range(0x300, 0x370)), "")
)
_SHORTHAND = {
    "mph": ("miles", "per", "hour"),
    "kph": ("km", "per", "hour"),
    "kmh": ("km", "per", "hour"),
}

# Chinese and Japanese have no spaces, so each of their characters is a word. Indic vowel signs are not in \w.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(
    r"(?:[A-Za-z]\.){2,}|[A-Za-z][A-Za-z0-9]*+(?:'[A-Za-z]+)?(?![^\W_" + _UNSPACED + "])"
    r"|(?:(?<![A-Za-z\d)%])[-–])?(?:\d+|(?<![\w.])\.\d+)(?:[.,:/]\d+)*(?:(?:st|nd|rd|th)\b)?"
    rf"|[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[\u0900-\u0eff])+|[$¢€£¥%°+×÷*/.?!:;,\n]"
)
_TITLE = re.compile(r"\b(?:(Mr|Mrs|Ms|Dr|St|Mt|vs)\.|[Nn]o\.(?= ?\d)|per cent\b)")
STOPS = frozenset(".?!:;\n")
MARKS = STOPS | {","}


@dataclass(frozen=True)
class Wording:
    """`tokens` are as written, punctuation included; `words` are the same in lower case."""

    tokens: list[str]
    words: list[str]
    vocabulary: frozenset[str]
    line: str

    @property
    def english(self) -> bool:
        if not self.vocabulary.isdisjoint(english.TELLTALES):
            return True
        return self.vocabulary.isdisjoint(english.FOREIGN) and "".join(filter(str.isalpha, self.line)).isascii()


@lru_cache(maxsize=64)
def read(text: str) -> Wording:
    if not text.isascii():
        text = unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).translate(_SIGNS))
        text = text.replace("^-^", "^-")
    text = _TITLE.sub(lambda found: found[1] or ("percent" if found[0][0] == "p" else "number"), text)
    tokens = [
        part
        for token in _TOKEN.findall(text.replace("-$", "$-"))
        for part in _SHORTHAND.get(token, (token if token[-1] != "." else token.replace(".", "") or token,))
    ]
    line = " ".join(tokens).casefold()
    words = line.split(" ") if tokens else []
    return Wording(tokens, words, frozenset(words), f" {line} ")
