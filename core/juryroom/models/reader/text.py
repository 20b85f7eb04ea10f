"""Compare an answer with a reference that is text."""

import re

from juryroom.domain.scales import fold
from juryroom.errors import quoted
from juryroom.models.reader import final, markers
from juryroom.models.reader.final import Claim
from juryroom.models.reader.findings import Finding, Hedge, Unclear
from juryroom.models.reader.words import ARTICLES, Words

# After a marker, more words than this are the start of an explanation rather than a result.
_SHORT = 6
_LONGEST_REFERENCE = 200

_COMMANDS = re.compile(r"\\(?:text(?:bf|it|rm)?|math(?:bf|rm)|mbox)(?![a-z])|\\[()\[\]]|\\(?=[ &%#])")
_WRAPPED = re.compile(r"""(\*\*|__|[*`"'$])(.+)\1|\{(.+)\}|“(.+)”|「(.+)」""", re.DOTALL)
_ALTERNATIVES = re.compile(
    rf"(?:, | \()(?:or )?{markers.MAYBE} |(?<!,) {markers.OR} (?:{markers.MAYBE} )?|或者|还是|または", re.IGNORECASE
)
_VERB = re.compile(rf"\b(?:is|was|are|were|be|it['’]s) |\A{markers.MAYBE} ", re.IGNORECASE)
_HESITATES = re.compile(rf"\b(?:either|{markers.MAYBE})\b", re.IGNORECASE)
_POLAR = {"yes": True, "true": True, "no": False, "false": False}
_OPENS_POLAR = re.compile(r"\W{0,4}(yes|no|true|false)(?![\w-]| (?!because|since|it\b|the\b|indeed)\w)", re.IGNORECASE)
_DECLINES = re.compile(r"\b(?:don['’]t know|do not know|not sure|cannot|can['’]t|unable|unknown)\b", re.IGNORECASE)
_DENIES = re.compile(
    r"\b(?:(?<!\bif )(?<!why )(?:not|\w+n t)(?: (?!only|merely|simply|surprisingly)\w+ly)?|rather than|instead of"
    r"|no longer|neither|nor)(?: the| an?)?\Z"
)
_DISMISSES = re.compile(r"(?:is|was) (?:wrong|incorrect|not (?:the|it|correct|right))\b|(?:is|was)n t (?:the|it)\b")
_INSIDE_WORDS = re.compile(r"[{}]|_(?=\{?\d)|(?<=\b[A-Z])\.|,(?= )")
_WORKING = re.compile(r"\d ?= ?\$?-?\d")
_OPPOSED = re.compile(r"\b(?:(\w{1,40}), )?(\w{1,40})(,?) or (?:the |an? )?(\w{1,40})")
_QUOTES = re.compile(r"""["“”'`*]""")


def unformatted(text: str) -> str:
    return _COMMANDS.sub("", text)


def equals(answer: str, reference: str) -> bool:
    """Whether the two are the same but for case, spacing, final punctuation and the markup around the answer."""
    wanted, given = _comparable(reference), unformatted(answer).strip()
    for _ in range(4):
        if _comparable(given) == wanted:
            return True
        wrapped = _WRAPPED.fullmatch(given.removesuffix("."))
        given = wrapped[wrapped.lastindex or 0].strip() if wrapped else given
    return _comparable(answer) == wanted


def _comparable(text: str) -> str:
    # Folding alone would make 10² equal 102.
    folded = fold(re.sub(r"(?<=\d)(?=[⁰¹²³⁴-⁹])", "^", text).replace("’", "'").replace("−", "-"))
    return folded.rstrip(" .,;:!?。।") or text.strip()


def compare(answer: str, reference: str, asked: str) -> Finding:
    """The reference must be in the final answer where one is marked, and otherwise anywhere."""
    wanted, shown = Words(unformatted(reference)), quoted(reference, 200)

    def read(claim: Claim) -> bool:
        # A reference of several sentences, or an explanation, runs on past the first one.
        runs_on = not claim.closed and (final.SENTENCE_END.search(reference) or len(claim.sentence.split()) > _SHORT)
        return _gives(answer[claim.start :] if runs_on else claim.sentence, wanted)

    settled = final.settle(answer, read)
    start = settled.claim.start if settled else 0
    if settled.reading if settled else _gives(answer, wanted):
        if (revised := final.retraction(answer, start)) and not _gives(revised, wanted):
            raise Unclear(f"The answer contains {shown}, but may take it back.")
        if not settled:
            return _among_rivals(answer, wanted, _rivals(asked, wanted))
        return Finding(True, f"The answer contains {shown}.")
    if settled and (not settled.claim.closed or final.retraction(answer, start)) and _gives(answer[start:], wanted):
        raise Unclear(f"The answer contains {shown}, but only after the result that it marks.")
    if len(reference) > _LONGEST_REFERENCE or (len(wanted.plain) > _SHORT and _WORKING.search(reference)):
        raise Unclear(
            "The reference is a long text or a worked solution, which a right answer need not repeat. "
            "Mark its result with \\boxed{} or ####, or use a model as the judge."
        )
    if " ".join(wanted.plain) in _POLAR and not settled and _is_indirect(answer):
        raise Unclear(f"The answer may mean {shown}, but says neither that nor its opposite.")
    subject = f"The final answer, {quoted(settled.claim.sentence)}," if settled else "The answer"
    if not settled and Words(answer).holds(wanted):
        return Finding(False, f"The answer contains {shown} only to deny it.")
    return Finding(False, f"{subject} does not contain {shown}, ignoring case, punctuation and articles.")


def _rivals(asked: str, wanted: Words) -> set[str]:
    """The words that the question sets against the reference, as "negative" in "Is it positive or negative?"."""
    found: set[str] = set()
    if not wanted.plain or not re.search(r"\bor\b", asked):
        return found
    own = set(wanted.plain) - ARTICLES
    for first, before, comma, after in _OPPOSED.findall(_QUOTES.sub("", asked)):
        # In "Which is larger, Paris or Rome?" the word before the comma is no option.
        listed = comma or own & set(Words(first).plain)
        opposed = set(Words(f"{first if listed else ''} {before} {after}").plain)
        if opposed & own:
            found |= opposed - own
    return found - {"not"} if found and Words(asked).holds(wanted) else set()


def _among_rivals(answer: str, wanted: Words, rivals: set[str]) -> Finding:
    """Where the question offers "X or Y", an answer may well mention both. Then only its opening words can decide."""
    shown, words = quoted(wanted.text, 200), Words(answer).plain if rivals else []
    named = [word for at, word in enumerate(words) if word in rivals and not _denied(words, at)]
    opening = Words(re.split(r"[.,;!\n]", answer, maxsplit=1)[0])
    if not named or opening.plain == wanted.plain or " ".join(wanted.plain) in _POLAR:
        return Finding(True, f"The answer contains {shown}.")
    if opening.plain == named[:1]:
        return Finding(False, f"The answer is {quoted(opening.text)}, and only mentions {shown}.")
    raise Unclear(f"The answer contains {shown} and {quoted(named[0])}, which the question offers in its place.")


def _is_indirect(answer: str) -> bool:
    """Whether an answer to a yes-or-no question says something, but not in those words."""
    words = set(Words(answer).plain)
    return bool(words) and not words & _POLAR.keys() and not _DECLINES.search(answer)


def _gives(text: str, wanted: Words) -> bool:
    given = Words(unformatted(text))
    polar = _POLAR.get(" ".join(wanted.plain))
    if polar is not None and (opening := _OPENS_POLAR.match(given.text)):
        return _POLAR[opening[1].casefold()] == polar
    if not given.holds(wanted):
        if _holds_unpunctuated(given.text, wanted.text):
            return True
        if given.may_hold(wanted):
            raise Unclear(f"{quoted(wanted.text)} is in the answer only as part of a longer word.")
        return False
    if not _ALTERNATIVES.search(wanted.text):
        _refuse_hedge(given.text, wanted)
    if polar is not None and (
        {_POLAR[word] for word in given.plain if word in _POLAR} != {polar}
        or (wanted.plain == ["no"] and not re.search(r"\bno\b(?! \w)", given.text, re.IGNORECASE))
    ):
        raise Unclear(f"The answer has the word {quoted(wanted.text)}, but does not plainly give it.")
    places = list(given.find(wanted))
    has_article = any(ARTICLES & set(given.plain[start:end]) for start, end in places)
    if places and "a" in wanted.plain[1:-1] and not has_article:
        # It may be the point, as in "vitamin A deficiency".
        raise Unclear(f'The answer has {quoted(wanted.text)} without its "a".')
    asserted = [(start, end) for start, end in places if not _denied(given.plain, start)]
    if asserted and all(_is_rejected(given.plain, start, end) for start, end in asserted):
        raise Unclear(f"The answer contains {quoted(wanted.text)}, but may only mention it to reject it.")
    return bool(asserted) or not places


def _holds_unpunctuated(text: str, wanted: str) -> bool:
    """Match "US" with "U.S.", and "H_2O" with "H2O". Case counts, so that "us" does not match."""
    bare, needle = (_INSIDE_WORDS.sub("", one) for one in (text, wanted))
    return bool(re.search(r"[A-Z][A-Z\d]", needle) and re.search(rf"(?<!\w){re.escape(needle)}(?!\w)", bare))


def _denied(words: list[str], start: int) -> bool:
    return bool(_DENIES.search(" ".join(words[max(0, start - 4) : start])))


def _is_rejected(words: list[str], start: int, end: int) -> bool:
    """Whether the words are rejected, as in "Many people think it is Lima" and "Lima is not the capital"."""
    before = re.sub(r" (s|t)\b", r"'\1", " ".join(words[max(0, start - 9) : start])) + " "
    return final.disclaimed(before, len(before)) or bool(_DISMISSES.match(" ".join(words[end : end + 3])))


def _refuse_hedge(text: str, wanted: Words) -> None:
    """ "Lima or Cusco" alone is a hedge. At a sentence's end, "or" as often brings another name for the same thing."""
    sentences = final.SENTENCE_END.split(text.strip())
    for sentence in dict.fromkeys((sentences[0][: final.REACH], sentences[-1][: final.REACH])):
        *before, offered = _VERB.split(sentence.strip("* "))
        if _HESITATES.search(sentence):
            offered = offered.replace(", or ", " or ")
        if re.search(r"\w, [^,]+\w or ", offered):
            offered = offered.replace(", ", " or ")
        parts = [part.strip(" .*)") for part in _ALTERNATIVES.split(offered.removeprefix("Either "))]
        words = [Words(part.removeprefix("either ")) for part in parts]
        if all(one.holds(wanted) for one in words) or not any(one.holds(wanted) and wanted.holds(one) for one in words):
            continue
        short = all(0 < len(one.plain) <= len(wanted.plain) + 3 for one in words)
        if short and (not before or _HESITATES.search(sentence)):
            raise Hedge("results", (one.text for one in words))
        raise Unclear(f"The answer contains {quoted(wanted.text)}, but offers something else too.")
