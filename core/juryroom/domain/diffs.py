"""What changed between two texts, word by word."""

import re
from collections.abc import Mapping
from difflib import SequenceMatcher
from typing import Literal

Mark = Literal["same", "removed", "added"]

_TOKEN = re.compile(r"\w+(?:['’]\w+)*\s*|[^\w\s]\s*|\s+")

# Matching takes quadratic time at worst. Past this many words, the part that differs is shown as replaced whole.
_MOST_MATCHED = 1000


def word_diff(before: str, after: str, *, ignore_case: bool = False) -> list[tuple[Mark, str, str]]:
    """Runs of words, each as it stands in `before` and in `after`. Spacing does not count as a change."""
    old, new = _TOKEN.findall(before), _TOKEN.findall(after)
    a, b = ([(token.casefold() if ignore_case else token).strip() for token in side] for side in (old, new))
    start = _prefix_length(a, b)
    end = _prefix_length(a[start:][::-1], b[start:][::-1])
    middle = a[start : len(a) - end], b[start : len(b) - end]
    steps: list[tuple[str, int, int, int, int]] = [("replace", 0, len(middle[0]), 0, len(middle[1]))]
    if max(map(len, middle)) <= _MOST_MATCHED:
        steps = list(SequenceMatcher(None, *middle, autojunk=False).get_opcodes())
    runs: list[tuple[Mark, str, str]] = [("same", "".join(old[:start]), "".join(new[:start]))]
    for step, *ends in steps:
        left, right = "".join(old[start + ends[0] : start + ends[1]]), "".join(new[start + ends[2] : start + ends[3]])
        runs += [("same", left, right)] if step == "equal" else [("removed", left, ""), ("added", "", right)]
    runs.append(("same", "".join(old[len(old) - end :]), "".join(new[len(new) - end :])))
    return [run for run in runs if run[1] or run[2]]


def marked(before: str, after: str) -> str:
    """In one text, as git writes it: `The [-cat-]{+dog+} sat`."""
    frames = {"same": "{1}", "removed": "[-{0}-]", "added": "{{+{1}+}}"}
    return "".join(frames[mark].format(left, right) for mark, left, right in word_diff(before, after))


def changes(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, tuple[str, str]]:
    """The text before and after, for each field that differs."""
    pairs = {name: (before.get(name, ""), after.get(name, "")) for name in {**after, **before}}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def _prefix_length(one: list[str], other: list[str]) -> int:
    return next((n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
