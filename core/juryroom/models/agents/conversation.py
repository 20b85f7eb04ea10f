"""Take an agent through a question and its scripted further turns, and gather the answer's messages."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count

from juryroom.domain.messages import Message, Messages, ToolCall, beyond_text, to_json
from juryroom.domain.records import Outcome
from juryroom.models.roles import split_system
from juryroom.models.specs import LONGEST_REPLY, OVERLONG
from juryroom.models.steps import Step

# The tool with which DSPy's ReAct hands in its answer.
_SUBMIT = "submit"

# Gives the agent's reply to these messages, and the steps that it took.
Ask = Callable[[Messages], tuple[Outcome, Sequence[Step]]]


def hold(ask: Ask, opening: Sequence[Message], turns: Sequence[str]) -> Outcome:
    """The text is the reply to the last turn.

    A failure in any turn fails the whole answer. After a reply that was cut off the conversation goes on, as it would
    for a user, and the answer counts as cut off.
    """
    said: list[Message] = []
    ids, cut_off = (f"call_{number}" for number in count(1)), False
    for number, turn in enumerate([None, *turns], start=1):
        said += [] if turn is None else [Message("user", turn)]
        # The agent adds its own system prompt and passages anew, and providers take no thinking back.
        history = [one._replace(thinking="") for one in said if one.role not in ("system", "passage")]
        outcome, steps = ask((*opening, *history))
        if outcome.status != "failed":
            own_system, rest = split_system(_messages(outcome, steps, ids))
            said += [*(one for one in own_system if one not in said), *rest]
            if beyond_text(said) and len(to_json(said)) > LONGEST_REPLY:
                outcome = replace(outcome, status="failed", text=OVERLONG)
        if outcome.status == "failed":
            where = f" That was in turn {number} of {len(turns) + 1}." if turns else ""
            return replace(outcome, text=outcome.text + where, messages=())
        cut_off |= outcome.status == "cut off"
    return replace(outcome, status="cut off" if cut_off else outcome.status, messages=beyond_text(said))


def _messages(outcome: Outcome, steps: Sequence[Step], ids: Iterator[str]) -> Messages:
    """One turn's. The recorded uses of tools and thinking are added, unless the agent reported its calls itself."""
    own_system, given = split_system(outcome.messages or [Message("assistant", outcome.text)])
    if any(one.calls for one in given):
        return outcome.messages
    used: list[Message] = []
    thoughts: list[str] = []
    for step in steps:
        thoughts += [step["thinking"]] if step.get("thinking") else []
        if step["kind"] == "tool" and step["name"] != _SUBMIT:
            call, errors = ToolCall(step["name"], step["arguments"], next(ids)), step.get("errors")
            result = errors[0] if errors else step.get("reply", "")
            used.append(Message("assistant", calls=(call,), thinking="\n\n".join(thoughts)))
            used.append(Message("tool", result, name=call.name, call_id=call.id, error=bool(errors)))
            thoughts = []
    last = given[-1]
    if thoughts and last.role == "assistant":
        last = last._replace(thinking="\n\n".join(dict.fromkeys(filter(None, [*thoughts, last.thinking]))))
    return (*own_system, *used, *given[:-1], last)
