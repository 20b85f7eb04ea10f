"""Find one text in another, word for word, with each script's own marks and word boundaries."""

import unicodedata
from collections.abc import Iterator
from functools import cached_property

import regex

ARTICLES = {"a", "an", "the"}

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_LETTER = rf"[\p{{L}}\p{{M}}\p{{N}}--[{_UNSPACED}\p{{Katakana}}\p{{Hangul}}ー]]"
# A number is one word, sign and decimals included, so that 3 is not found in 3.5 or -3. Where a script has no
# spaces, each letter with its marks and vowels is a word.
_WORD = regex.compile(
    rf"""(?:(?<!{_LETTER})-)? \d+(?:[.,]\d+)*+ (?!{_LETTER})
    | [เ-ไເ-ໄ]? [[{_UNSPACED}]&&[\p{{L}}\p{{Nl}}]] [\p{{M}}ะาະາ]*
    | [\p{{Katakana}}ー]+ | \p{{Hangul}}+ | {_LETTER}+[+\#]*""",
    regex.VERBOSE | regex.VERSION1,
)
_CLOCK = regex.compile(r"(?<=\d) ?([ap])\.?m\b")
_THOUSANDS = regex.compile(r"-?\d{1,3}(,\d{3})+(\.\d+)?")
# Vowel points are optional in Arabic and Hebrew, and so are a stress mark in Russian and invisible joiners.
_OPTIONAL = regex.compile(r"[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u0655\u0670\u0640\p{Cf}\ufe00-\ufe0f]")
_ACCENT = regex.compile(r"(?<=[\p{Latin}\p{Greek}])\p{M}+|(?<=\p{Cyrillic})\u0301|(?<=\u0435)\u0308")
_PARTICLES = regex.compile(
    "(?:들|에서|에게|으로|부터|까지|보다|처럼|[은는이가을를의에와과도만로])*"
    "(?:입니다|입니까|예요|에요|었습니다|였습니다|었다|였다|라고|라는|며|고|다|야|요|죠|임|인)?"
)
_PREFIXES = regex.compile("[وف]?[بكل]?(?:ال|ل)?|ו?ש?[בכלמ]?ה?")
_GLUES = regex.compile(r"[\p{Hangul}\p{Katakana}\p{Arabic}\p{Hebrew}]")
_NO_NOUN = r"(?! (?!is\b|because\b|since\b|or\b|and\b)\p{Ll})"
_ARABIC_ARTICLE = "ال"


class Words:
    """A text's words, without regard to case and punctuation."""

    def __init__(self, text: str) -> None:
        self.text = text
        apart = _OPTIONAL.sub("", unicodedata.normalize("NFKD", text.replace("−", "-")).casefold())
        found = _WORD.findall(_CLOCK.sub(r" \1m", unicodedata.normalize("NFC", apart)))
        self.written = [word.replace(",", "") if _THOUSANDS.fullmatch(word) else word for word in found]
        self.plain = [word if word.isascii() else _unaccented(word) for word in self.written]

    @cached_property
    def _meaningful(self) -> list[int]:
        # The last word of "vitamin A" is no article.
        return [at for at, word in enumerate(self.plain) if word not in ARTICLES or at == len(self.plain) - 1]

    def find(self, wanted: "Words") -> Iterator[tuple[int, int]]:
        """Where each occurrence starts and ends, in words."""
        needle = wanted._meaningful
        if not needle:
            return
        last = wanted.plain[-1]
        places = [at for at, word in enumerate(self.plain) if word not in ARTICLES or word == last]
        for start in range(len(places) - len(needle) + 1):
            if all(
                self._matches(places[start + step], wanted, at, first=step == 0, last=step == len(needle) - 1)
                for step, at in enumerate(needle)
            ):
                yield places[start], places[start + len(needle) - 1] + 1

    def holds(self, wanted: "Words") -> bool:
        if not set(wanted.plain) - ARTICLES:
            # "A" and "%" have no words left, and would match every answer, so look for them exactly as written.
            alone = rf"(?<!\p{{Latin}}){regex.escape(wanted.text)}(?![\p{{Latin}}\d])"
            # Before a word, "A" is an article after all. Beside another bracket, "] )" is part of a longer row.
            pattern = alone + _NO_NOUN if wanted.plain else rf"(?<![\])}}>] ?){alone}(?! ?[\])}}>])"
            return bool(regex.search(pattern, self.text))
        return any(self.find(wanted))

    def may_hold(self, wanted: "Words") -> bool:
        """Whether it is part of a longer word, in a script that writes compounds or endings without a space."""
        return bool(_GLUES.search(wanted.text)) and "".join(wanted.plain) in "".join(self.plain)

    def _matches(self, place: int, wanted: "Words", at: int, *, first: bool, last: bool) -> bool:
        word, target = self.plain[place], wanted.plain[at]
        if word == target:
            # Accents may be left off, but two different ones make two words.
            spelt = {self.written[place], wanted.written[at]}
            return len(spelt) == 1 or word in spelt
        if word.isascii():
            return False
        if last and word.startswith(target) and len(word) < len(target) + 9:
            return bool(_PARTICLES.fullmatch(word[len(target) :])) and (len(target) > 1 or not first)
        stem = target.removeprefix(_ARABIC_ARTICLE)
        return first and len(target) > 3 and word.endswith(stem) and bool(_PREFIXES.fullmatch(word[: -len(stem)]))


def _unaccented(word: str) -> str:
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", word)))
