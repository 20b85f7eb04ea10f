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
    """A lone closing tag ends thinking that the prompt opened. A lone opening tag starts thinking that was cut off."""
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
    # A lone opening tag in the middle of a line is only a mention of the tag.
    cut_off = opened and not reply[start : opened.start()].rpartition("\n")[2].strip()
    kept.append(reply[start : opened.start()] if opened and cut_off else reply[start:])
    return _TOKENS.sub("", "".join(kept)).strip()
