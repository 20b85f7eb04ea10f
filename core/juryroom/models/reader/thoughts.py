"""Set a model's thinking aside. It holds drafts that the model went on to reject."""

import re

_NAME = r"(?:seed:)?(?:think|thinking|thoughts?)"
_OPENS = rf"<{_NAME}>|\[THINK\]|◁think▷|<\|(?:begin_of_thought|START_THINKING)\|>|<\|channel\|>analysis<\|message\|>"
_CLOSES = (
    rf"</{_NAME}>|\[/THINK\]|◁/think▷|<\|(?:end_of_thought|END_THINKING)\|>|<\|channel\|>final<\|message\|>"
    r"|assistantfinal"
)
TAG = re.compile(rf"{_OPENS}|(?P<closes>{_CLOSES})", re.IGNORECASE)
_TOKENS = re.compile(r"<\|(?:(?:begin|end)_of_solution|(?:START|END)_RESPONSE|start\|>assistant<\|channel|return)\|>")


def without_thoughts(reply: str) -> str:
    """A tag that only closes ends thinking that began in the prompt. One that is never closed was cut off."""
    kept: list[str] = []
    start, opened = 0, None
    for tag in TAG.finditer(reply):
        if not tag["closes"]:
            opened = opened or tag
            continue
        if opened:
            kept.append(reply[start : opened.start()])
        else:
            kept.clear()
        start, opened = tag.end(), None
    # In the middle of a line, a tag that is never closed is only talked about.
    cut_off = opened and not reply[start : opened.start()].rpartition("\n")[2].strip()
    kept.append(reply[start : opened.start()] if opened and cut_off else reply[start:])
    return _TOKENS.sub("", "".join(kept)).strip()
