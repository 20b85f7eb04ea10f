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
    return split_thoughts(reply)[1]


def split_thoughts(reply: str) -> tuple[str, str]:
    """The thinking, and the rest.

    A lone closing tag ends thinking that the prompt opened. A lone opening tag starts thinking that was cut off.
    """
    kept: list[str] = []
    thoughts: list[str] = []
    start, opened = 0, None
    for tag in TAG.finditer(reply):
        if not tag["closes"]:
            opened = opened or tag
            continue
        if opened:
            kept.append(reply[start : opened.start()])
            thoughts.append(reply[opened.end() : tag.start()])
        else:
            thoughts += [*kept, reply[start : tag.start()]]
            kept.clear()
        start, opened = tag.end(), None
    # A lone opening tag in the middle of a line is only a mention of the tag.
    if opened and not reply[start : opened.start()].rpartition("\n")[2].strip():
        kept.append(reply[start : opened.start()])
        thoughts.append(reply[opened.end() :])
    else:
        kept.append(reply[start:])
    thinking = "\n\n".join(filter(None, map(str.strip, thoughts)))
    return _TOKENS.sub("", thinking).strip(), _TOKENS.sub("", "".join(kept)).strip()
