"""Find the letter that an answer to a multiple-choice question picks."""

import re
from collections.abc import Mapping

from juryroom.scales import fold

_REACH = 300
_MARKUP = re.compile(r"[*`$]|\\[()\[\]]|\\(?:text|textbf|mathbf|mathrm)(?=\{)")
_STATED = r"(?: is\b:?| would be\b| ?[:=]|\" ?:|>|$)\s*"
# Strongest first: a weaker marker counts only where no stronger one is followed by a choice.
_MARKERS = [
    re.compile(pattern, re.IGNORECASE | re.MULTILINE)
    for pattern in (
        rf"\\boxed(?=\{{)|\bfinal[ _]answer{_STATED}",
        rf"(?<!wrong )(?<!incorrect )\banswer{_STATED}|\b(?:correct|right|best|my) (?:option|choice){_STATED}"
        r"|\bI(?: would| will|'d|'ll)? (?:choose|pick|select|go with) |\A(?:it is|it['’]s) "
        r"|(?:^|(?<=[.,] ))(?=(?:(?:option|choice) )?\(?[A-Z]\)? is (?:the )?(?:correct|right|best|answer)\b)",
    )
]
_LETTER = re.compile(r"""[\s"'{\[]*(?i:(?:option|choice|letter) )?(?P<open>\()?(?P<letter>[A-Za-z])(?![\w'’-]|\.\w)""")
_CLOSES = re.compile(r" ?(?:\Z|[^\w\s])| (?:because|since|is (?:the )?(?:correct|right|best|answer))\b")
_FURTHER = re.compile(r"""[)}\]"']* ?(?:,? ?(?:or|and)\b|[,/&]) ?(?:maybe |possibly )?(?i:option )?\(?([A-Za-z])\b""")
_DENIED = re.compile(r"\)?(?:\?| (?:is|was|seems)(?: not|n['’]t| wrong| incorrect| false))")
_LISTED = re.compile(r"^(?:- )?\(?([A-Z])(?:[).:] |[).]?$)", re.MULTILINE)


def picked(answer: str, choices: Mapping[str, str]) -> set[str]:
    """The letters picked: none, one, or several if the answer wavers. `choices` maps letters to their texts."""
    text = "\n".join(" ".join(line.split()) for line in _MARKUP.sub("", answer).split("\n")).strip()
    by_text: dict[str, set[str]] = {}
    for letter, choice in choices.items():
        by_text.setdefault(fold(_MARKUP.sub("", choice)), set()).add(letter)

    def at(start: int, *, marked: bool) -> set[str]:
        line = text[start : start + _REACH].partition("\n")[0]
        return _letters(line, by_text, marked=marked) & choices.keys()

    for marker in _MARKERS:
        stated: set[str] = set()
        for found in marker.finditer(text):
            if letters := at(found.end(), marked=True):
                # "Answer:" may head a list that goes through all the choices.
                heads = found[0].endswith("\n") and not stated
                stated |= letters | (set(_LISTED.findall(text, found.end())) & choices.keys() if heads else set())
        if stated:
            return stated if marker is _MARKERS[0] or "\n" in text else stated | at(0, marked=False)
    listed = set(_LISTED.findall(text)) & choices.keys()
    last_line = text.rfind("\n") + 1
    opening, closing = at(0, marked=False), at(last_line, marked=False)
    return opening | closing | listed if opening or closing or len(listed) > 1 else set()


def _letters(line: str, by_text: Mapping[str, set[str]], *, marked: bool) -> set[str]:
    """The choices with which a line starts, by letter, by their whole text, or by both."""
    named = by_text.get(fold(line), set())
    found = _LETTER.match(line)
    if not found or (named and len(line) > 4):
        return named
    letter, rest = found["letter"], line[found.end() :]
    further, words = _FURTHER.match(rest), by_text.get(fold(rest.lstrip(").:-– ")), set())
    # "A", "a" and "I" are also words, so they need a sign that they are not.
    plain = marked and letter.isupper() and letter not in "AI"
    if _DENIED.match(rest) or not (plain or further or _CLOSES.match(rest) or letter in words):
        return named
    other = {further[1].upper()} if further and (further[1].isupper() or letter.islower()) else set()
    return {letter.upper()} | other | words | named
