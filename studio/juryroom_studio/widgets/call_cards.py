"""Calls as they went: each request's exact messages and reply, and each use of a tool."""

from collections.abc import Mapping, Sequence
from typing import Any

from juryroom.domain import call_steps
from juryroom_studio.widgets.draw import tag, text


def steps(call: Mapping[str, Any]) -> str:
    """With what it took, which each step of several also says of itself."""
    drawn = [text(call_steps.measures(call), "jr-label")]
    for step in call["steps"]:
        own = call_steps.measures(step) if len(call["steps"]) > 1 else ""
        drawn.append(text(" · ".join(filter(None, [call_steps.heading(step), own])), "jr-name jr-spaced"))
        for name, content, came_back in call_steps.parts(step):
            look = "jr-message jr-reply" if came_back else "jr-message"
            drawn.append(tag("div", look, text(name, "jr-label"), text(content)))
    return "".join(drawn)


def folded(title: str, *inner: str, unfolded: bool = False) -> str:
    state = {"open": ""} if unfolded else {}
    return tag("details", "jr-card jr-call", text(title, "", "summary"), *inner, **state)


def calls_html(calls: Sequence[Mapping[str, Any]]) -> str:
    cards = (
        folded(call_steps.title(call), text(call["cause"] or ""), steps(call), unfolded=call["role"] == "agent")
        for call in calls
    )
    return "".join(cards) or text(call_steps.NONE_RECORDED, "jr-absent")
