"""A request's messages as a chat template takes them."""

from collections.abc import Callable

from dspy.lm15 import Request


def chat_turns(request: Request, escaped: Callable[[str], str]) -> list[dict[str, str]]:
    """Neighbours with the same role are joined, since many templates take one system prompt and then alternate."""
    turns = [{"role": "system", "content": request.system}] if request.system else []
    for message in request.messages:
        role, text = "system" if message.role == "developer" else message.role, escaped(message.text or "")
        if role == "system" and turns and turns[-1]["role"] != "system":
            # Some templates drop a system message that is not the first.
            role, text = "user", f"[System]\n{text}"
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += f"\n\n{text}"
        else:
            turns.append({"role": role, "content": text})
    return turns
