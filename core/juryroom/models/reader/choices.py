"""Find the choice that an answer to a multiple-choice question picks."""

import re
from collections.abc import Mapping

from juryroom.domain.scales import fold
from juryroom.models.reader import final, markers, text
from juryroom.models.reader.final import REACH, Claim
from juryroom.models.reader.findings import Hedge, Unclear
from juryroom.models.reader.numerals import sole_number
from juryroom.models.reader.words import Words

_MARKUP = re.compile(r"[*`$]|(?<!\w)__?|__?(?!\w)|\\(?:text|textbf|mathbf|mathrm) ?\{([^{}]*)\}|\\[()\[\] ]")
_CHOSEN = re.compile(markers.CHOSEN, re.IGNORECASE | re.MULTILINE)
_LETTER = re.compile(
    r"""[\s"'{\[「【>#]*(?i:either )?(?P<named>(?i:option|choice|letter|l['’]option|вариант|选项|選択肢"""
    r"|l?a (?:opción|opção|let+e?ra|alternativa)|la(?= )) ?)?\(?"
    r"(?P<letter>[A-Za-z])(?![A-Za-z\u00c0-\u024f\d'’+]|[-.][A-Za-z\d])"
)
# "A", "a" and "I" are also words, so they need a sign that they are not.
_CLOSES = re.compile(
    r" ?(?:\Z|[^\w\s]|[^\x00-\u024f])"
    r"| (?:because|since|as|which|porque|parce|weil|perché|is (?:the )?(?:correct|right|best|answer))\b"
)
_SEPARATOR = re.compile(r"""[)}\]"'」】]*[.:]?(?: [-–—])? ?""")
_FURTHER = re.compile(
    rf"""[)}}\]"']* ?(?:,? ?\(?(?:{markers.OR}|and\b|和)|[,;/&、]|(?<= )(?=(?-i:[B-HJ-Z])\b)) ?(?:{markers.MAYBE} )?""",
    re.IGNORECASE,
)
_ALSO = re.compile(
    rf"(?:\A|[,(] ?| )(?:or(?: {markers.MAYBE})?|{markers.MAYBE}) \(?([A-Z])\)?(?=\W*\Z|[,)]| (?:if|depending)\b)"
    r"|\b([A-Z])\)? (?:is|could|would|might|may) also (?:be )?(?:correct|right|valid|acceptable)\b"
)
_BOTH = re.compile(r"(?i:both) \(?([A-Z])\)? and \(?([A-Z])\)? are (?:correct|right)\b")
_NONE = re.compile(r"\bnone of (?:the (?:above|options|choices)|these|them)\b", re.IGNORECASE)
_DENIED = re.compile(r"\)?(?:\?| (?:is|was|seems)(?: not|n['’]t| wrong| incorrect| false)|[项项]?(?:错误|不))")
_NEGATION = re.compile(
    r"\b(?:not|no|never|neither|nor|wrong|incorrect|false|unlike|except|out|drop|people|might|eliminated?|excluded?)\b|n['’]t|[?不没]|ない"
)
_REJECTED = re.compile(r"[^.\n]{0,60}\b(?:wrong|incorrect|false|no\W*\Z|n[o']t (?:it|right|correct|the answer))")
_LISTED = re.compile(r"^(?:- )?\(?([A-Z])(?:[).:] |[).]?$)", re.MULTILINE)
_MENTION = re.compile(r"(?<![A-Za-z\d])(?![AI] (?!is\b)[a-z]|I['’])[A-Z](?![A-Za-z\d])|(?<=\()[a-z](?=\))")
_STRESSED = re.compile(r"\*\*([^*\n]{1,300})\*\*|\b(?:is|be|with) ((?:option |choice )?\(?[A-Z]\b\)?[^\n]{0,300})\Z")


def picked(answer: str, choices: Mapping[str, str], asked: str = "") -> str | None:
    """The letter, or None if the answer names no choice. `choices` maps letters to their texts.

    Raises `Hedge` if it offers several, and `Unclear` if it mentions some without plainly picking one.
    """
    return _Picker(final.tidy(answer), choices).pick(asked)


def _unmarked(words: str) -> str:
    return _MARKUP.sub(lambda found: found[1] or "", words).strip()


class _Picker:
    def __init__(self, answer: str, choices: Mapping[str, str]) -> None:
        self._answer, self._bare = answer, _unmarked(answer)
        self._texts = {letter: _unmarked(final.tidy(choice)) for letter, choice in choices.items()}
        self._words = {letter: Words(choice) for letter, choice in self._texts.items()}

    def pick(self, asked: str) -> str | None:
        # A choice may itself hold a marker, or read like a list of letters.
        if whole := self._is_text(self._bare):
            return whole
        settled = final.settle(self._answer, self._claimed, _CHOSEN)
        letter = settled.reading if settled else self._unannounced()
        if letter is None:
            self._refuse_mention(asked)
            return None
        revised = _unmarked(final.retraction(self._answer, settled.claim.start if settled else 0))
        named = self._mentioned(revised)
        if named - {letter} and (letter not in named or not _DENIED.search(revised)):
            raise Unclear(f"The answer picks {letter}, but may take it back.")
        if settled and not settled.claim.closed and "\n" not in self._bare:
            opening = self._opens(self._bare, marked=False)
            if opening not in (None, letter) and not final.retraction(self._answer):
                raise Unclear(f"The answer opens with {opening}, and then picks {letter}.")
        return letter

    def _claimed(self, claim: Claim) -> str | None:
        sentence = _unmarked(claim.sentence)
        if whole := self._is_text(sentence):
            return whole
        # A sentence does not seem to end at "A and D.", since that may be an initial.
        if whole := self._is_text(sentence.partition(". ")[0] if sentence[1:3] != ". " else ""):
            return whole
        letter = self._opens(_unmarked(claim.text), marked=True) or self._in_words(sentence)
        if letter:
            self._refuse_other_offer(letter, sentence)
        # "Answer:" may head a list that goes through all the choices.
        following = _unmarked(self._answer[claim.end : claim.end + REACH]).partition("\n")[0]
        heads = not claim.closed and _LISTED.match(_unmarked(claim.text)) and _LISTED.match(following)
        return None if heads and letter == "A" and following.lstrip("-( ")[0] == "B" else letter

    def _refuse_other_offer(self, letter: str, sentence: str) -> None:
        """Raise Hedge for a second choice, as in "B, or A if by mass" and "B, but A is also correct"."""
        offers = (found for found in _ALSO.finditer(sentence) if not self._negates(sentence[: found.start()], letter))
        others = {found[1] or found[2] for found in offers if found[0] not in self._texts[letter]}
        if others := (others & self._texts.keys()) - {letter}:
            raise Hedge("choices", sorted({letter, *others}))

    def _unannounced(self) -> str | None:
        lines = [line for line in self._bare.split("\n") if line.strip()]
        if not lines or (_NONE.search(self._bare) and not any(map(_NONE.search, self._texts.values()))):
            return None
        if (both := _BOTH.match(self._bare)) and set(both.groups()) <= self._texts.keys():
            if not any(set(both.groups()) <= set(_MENTION.findall(choice)) for choice in self._texts.values()):
                raise Hedge("choices", both.groups())
            return None
        listed = set(_LISTED.findall(self._bare)) & self._texts.keys()
        if len(listed) > 1:
            if all(self._is_choice(line) for line in lines):
                raise Hedge("choices", sorted(listed))
            return None
        ends = {self._opens(line[:REACH], marked=False) for line in (lines[0], lines[-1])} - {None}
        # A last line that argues against its letter belongs to a review of the choices that was cut off.
        if len(ends) == 1 and len(lines) > 1 and not self._opens(lines[0][:REACH], marked=False):
            ends = {letter for letter in ends if letter and not self._negates(lines[-1], letter)}
        if ends:
            return ends.pop() if len(ends | listed) == 1 else None
        sentences = [one for one in final.SENTENCE_END.split(self._answer) if one.strip()]
        for sentence in dict.fromkeys((sentences[-1][:REACH], sentences[0][:REACH])):
            bare = _unmarked(sentence)
            stressed = {self._opens(_unmarked(f[1] or f[2]), marked=False) for f in _STRESSED.finditer(sentence)}
            letters = stressed - {None} or {self._in_words(bare)} - {None}
            if len(letters) == 1 and (letter := letters.pop()) and not self._negates(bare, letter):
                others = self._mentioned(bare if letter in stressed else self._bare) - {letter}
                return None if others else letter
        return None

    def _opens(self, line: str, *, marked: bool) -> str | None:
        """The choice with which a line starts, by its letter, by its whole text, or by both."""
        named = self._by_text(line)
        found = _LETTER.match(line)
        if not found or (named and len(line) > 4) or (letter := found["letter"].upper()) not in self._texts:
            return _one(named)
        rest = line[found.end() :]
        words = _SEPARATOR.sub("", rest, count=1)
        own = self._texts[letter].removesuffix(".")
        repeats = bool(own) and words.lstrip("(").casefold().startswith(own.casefold())
        if len(offered := self._offered(line)) > 1:
            raise Hedge("choices", sorted(offered))
        sure = found["letter"].isupper() and (found["named"] or (marked and letter not in "AI"))
        if not repeats and (_DENIED.match(rest) or not (sure or _CLOSES.match(rest))):
            return _one(named)
        if letter == "I" and rest.startswith(",") and not marked:
            return None
        if found["named"] and not (marked or repeats or _CLOSES.match(rest)):
            return None
        if not marked and _REJECTED.match(words[len(own) :] if repeats else rest):
            return None
        described = self._by_text(words.strip("()."))
        if (described and letter not in described) or (named and letter not in named):
            other = min((described or named) - {letter})
            raise Unclear(f"The answer has the letter of {letter}, and the text of {other}.")
        return letter

    def _offered(self, line: str) -> set[str]:
        """The letters of "A or B", "A, B and C" and "A) red or B) green"."""
        offered: set[str] = set()
        start = 0
        while (found := _LETTER.match(line, start)) and (letter := found["letter"].upper()) in self._texts:
            if letter in offered or (offered and found["letter"].islower() and not line.islower()):
                break
            own = re.escape(self._texts[letter].removesuffix("."))
            repeated = re.compile(rf"{_SEPARATOR.pattern}\(?{own}\)?", re.IGNORECASE).match(line, found.end())
            end = repeated.end() if repeated else found.end()
            further = _FURTHER.match(line, end)
            # In "B, and A is wrong" the second is only talked about.
            if offered and not further and not re.match(r"\W*\Z|\)?[.;]| (?:because|since|are|depending)", line[end:]):
                return set()
            offered.add(letter)
            if not further:
                return offered
            start = further.end()
        return offered if len(offered) > 1 and start >= len(line) else set()

    def _is_text(self, words: str) -> str | None:
        """The choice whose whole text this is, unless it is short enough to be a letter too."""
        return _one(self._by_text(words)) if len(words) > 4 else None

    def _by_text(self, line: str) -> set[str]:
        if len(line) > REACH * 4:
            return set()
        as_written = {letter for letter, choice in self._texts.items() if choice == line.removesuffix(".")}
        named = as_written or {letter for letter, choice in self._texts.items() if text.equals(line, choice)}
        if named or not (number := sole_number(line)):
            return named
        numbers = {letter: sole_number(choice) for letter, choice in self._texts.items()}
        return {
            letter
            for letter, one in numbers.items()
            if one and one == number and number.unit in (None, one.unit or number.unit) and not number.noun
        }

    def _is_choice(self, line: str) -> bool:
        """Whether the line is a choice's letter, with its text or with nothing."""
        found = _LISTED.match(line)
        return bool(found) and fold(line[found.end() if found else 0 :]) in ("", *map(fold, self._texts.values()))

    def _in_words(self, sentence: str) -> str | None:
        """The one choice whose text the sentence holds."""
        held = self._held(sentence)
        if len(held) > 1:
            parts = re.split(
                rf",? {markers.OR} (?:{markers.MAYBE} )?|, ", re.sub(r"(?i)\A.{0,12}\beither ", "", sentence)
            )
            if re.search(markers.OR, sentence) and all(map(self._by_text, parts)):
                raise Hedge("choices", sorted(held))
            return None
        letter = _one(held)
        return None if letter and self._negates(sentence, letter) else letter

    def _held(self, words: str) -> set[str]:
        given = Words(words)
        spans = {letter: set(given.find(choice)) for letter, choice in self._words.items() if choice.text not in "Aa"}
        # "dark red" also holds the choice "red".
        inner = {
            (start, end)
            for first, last in set().union(*spans.values())
            for start in range(first, last)
            for end in {start + len(choice.plain) for choice in self._words.values()} | {last}
            if end <= last and (start, end) != (first, last)
        }
        return {letter for letter, places in spans.items() if places - inner}

    def _negates(self, sentence: str, letter: str) -> bool:
        return len(_NEGATION.findall(sentence.casefold())) > len(_NEGATION.findall(self._texts[letter].casefold()))

    def _mentioned(self, words: str) -> set[str]:
        held = self._held(words)
        inside = {one for letter in held for one in _MENTION.findall(self._texts[letter])}
        return held | ({one.upper() for one in set(_MENTION.findall(words)) - inside} & self._texts.keys())

    def _refuse_mention(self, asked: str) -> None:
        if self._mentioned(self._bare):
            raise Unclear("The answer mentions a choice, but does not plainly pick it.")
        given = set(Words(self._bare).plain) - set(Words(asked).plain)
        owners = [
            sum(word in choice.plain for choice in self._words.values()) for word in given if _is_distinctive(word)
        ]
        if 1 in owners or re.search(r"(?<!\w)[^\W\d\x00-\x7f](?!\w)|\b(?:option|choice) \d|\A\d\W*\Z", self._bare):
            raise Unclear("The answer may mean a choice, but has neither its letter nor its text.")


def _is_distinctive(word: str) -> bool:
    return len(word) > 3 or not (word.isascii() and word.isalpha())


def _one(letters: set[str]) -> str | None:
    return min(letters) if len(letters) == 1 else None
