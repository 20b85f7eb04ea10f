"""What the words of an unknown column's name suggest. Mostly this decides whether to ask the user about it."""

import re
from collections.abc import Set

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")


def _word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_OUTPUT = _word_set(
    "pred preds prediction predictions predicted output outputs response responses resp resps completion completions "
    "generation generations generated reply replies"
)
_ANSWER = _word_set("answer answers ans")
_AUTHOR = _word_set("model llm agent ai bot assistant actual candidate student system extracted parsed")
_GOLD = _word_set("expected gold golden reference ref target ideal correct true truth incorrect wrong")
_VERDICT = _word_set(
    "score scores label labels rating ratings verdict grade judgement judgment annotation vote eval evaluation "
    "correct correctness pass passed acc accuracy match value result decision preference"
)
_METADATA = _word_set(
    "id ids uid uuid idx index row unnamed key hash canary seed run round trial turn step batch fold version "
    "time timestamp tstamp date created updated latency duration elapsed seconds ms cost price usage token tokens "
    "length len words chars count num rank temperature logprob logprobs confidence weight "
    "truncated truncation cut finish stop error errors refused refusal cached retries stale flag flagged status "
    "source src url dataset task type domain difficulty level language lang subset subcategory year "
    "note notes comment comments meta metadata title"
)
_QUALITIES = _word_set(
    "coherence fluency relevance consistency helpfulness faithfulness harmlessness completeness clarity toxicity"
)
_PERSON = _word_set("human humans annotator annotators labeller labeler manual")
_MACHINE = _word_set("gpt claude gemini llm model ai auto automatic non simulated synthetic")
_FLAGS = _word_set("is has was")
_KNOWN = _OUTPUT | _ANSWER | _AUTHOR | _GOLD | _VERDICT | _METADATA | _QUALITIES | _PERSON | _FLAGS


def words(header: str) -> list[str]:
    """`HumanJudgement2` has the words human, judgement and 2, and so has `HUMANJUDGEMENT2`."""
    return [part for word in _WORD.findall(header[:200]) for part in _split_compound(word.casefold())]


def _split_compound(word: str) -> tuple[str, ...]:
    halves = ((word[:cut], word[cut:]) for cut in range(2, len(word) - 2) if word not in _KNOWN)
    return next((both for both in halves if _KNOWN.issuperset(both)), (word,))


def is_metadata(header: str) -> bool:
    """Whether it seems to hold a fact about the row, such as its cost, and neither an answer nor a verdict."""
    own = words(header)
    if len(own) > 1 and own[0] in _FLAGS:
        return not _has(header, _VERDICT)
    # The last word says what it is: `response_time` is a time, and `task_response` a response.
    last = next((word for word in reversed(own) if not word.isdecimal()), "")
    return last in _METADATA or (_has(header, _METADATA) and not _has(header, _OUTPUT | _ANSWER | _VERDICT | _AUTHOR))


def is_output(header: str) -> bool:
    named = _has(header, _OUTPUT) or (_has(header, _ANSWER) and _has(header, _AUTHOR))
    return named and not _has(header, _GOLD | _VERDICT) and not is_metadata(header)


def could_be_output(header: str) -> bool:
    """Whether nothing in the name rules out answers, as with a column named after a model."""
    return not is_metadata(header) and not _has(header, _GOLD | _VERDICT | _QUALITIES)


def is_verdict(header: str) -> bool:
    return _has(header, _VERDICT) and not _has(header, _GOLD) and not is_metadata(header)


def could_be_rater(header: str) -> bool:
    return not is_metadata(header) and not set(words(header)) <= _QUALITIES | {"score"}


def rater_alone(name: str) -> str:
    """Without the words for what the rater gave: `HumanJudgement` is `human`."""
    return " ".join(word for word in words(name) if word not in _VERDICT)


def could_be_person(name: str) -> bool:
    return _has(name, _PERSON) and not _has(name, _MACHINE)


def _has(header: str, some: Set[str]) -> bool:
    return not some.isdisjoint(words(header))
