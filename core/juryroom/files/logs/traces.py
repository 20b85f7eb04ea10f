"""From the spans of a conversation to its transcript. Each model call repeats the history, which is kept once."""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from juryroom.domain.messages import Message, Messages, ToolCall, final_text
from juryroom.errors import JuryroomError, counted
from juryroom.files.logs.objects import LogFile, agent_name, number_repeats, total, usage
from juryroom.files.logs.samples import Sample, Verdict, cause
from juryroom.files.logs.spans import Span, Trace, call_key, message_key
from juryroom.files.tables import Record


@dataclass(frozen=True)
class Conversation:
    """Each trace is one of the user's turns. `program` names the agent, without its model."""

    id: str
    traces: list[Trace]
    program: str
    key: str = ""
    fields: Record = field(default_factory=dict)
    verdicts: list[Verdict] = field(default_factory=list)


def to_samples(file: LogFile, conversations: Sequence[Conversation]) -> tuple[list[Sample], list[str]]:
    models: dict[str, set[str]] = defaultdict(set)
    for one in conversations:
        models[one.program] |= {_model(one)} - {""}
    samples: list[Sample] = []
    for one in sorted(conversations, key=lambda one: (min(trace.start for trace in one.traces), one.id)):
        traces = sorted(one.traces, key=lambda trace: trace.start)
        messages, asked = _transcript(traces)
        if not messages:
            continue
        # A run that failed before any call still counts against its agent.
        model = _model(one) or (min(models[one.program]) if len(models[one.program]) == 1 else "")
        fields = {"agent": file.agent or agent_name(one.program, model), **one.fields, **_usage(traces)}
        fields |= _ending(traces[-1], messages[asked:])
        key = one.key or ("" if asked else one.id)
        verdicts = [] if fields["answer_status"] == "failed" else one.verdicts
        samples.append(Sample(len(samples) + 1, key, key, fields, {}, verdicts, messages, asked))
    if not samples:
        raise JuryroomError(
            f"{file.name} holds no messages. Have the instrumentation record inputs and outputs, and export them too."
        )
    number_repeats(samples)
    notes = []
    if empty := len(conversations) - len(samples):
        notes.append(f"Left out {counted(empty, 'trace')} with no messages.")
    if inside := sum(len(trace.helper_calls) for one in conversations for trace in one.traces):
        notes.append(f"Tools made {counted(inside, 'model call')}. Their tokens count; their messages are left out.")
    return samples, notes


def _model(conversation: Conversation) -> str:
    return next((call.model for trace in conversation.traces for call in trace.calls if call.model), "")


def _usage(traces: Sequence[Trace]) -> Record:
    """The time leaves out the waits for the user. Without model calls, the outermost span's totals are used."""
    calls = [call for trace in traces for call in (*trace.calls, *trace.helper_calls)]
    calls = [call for call in calls if not call.error or call.input_tokens is not None]
    if not calls:
        stated = ([span for span in trace.others if span.input_tokens or span.cost] for trace in traces)
        calls = [spans[0] for spans in stated if spans]
    read, written = total(call.input_tokens for call in calls), total(call.output_tokens for call in calls)
    return usage(read, written, total(call.cost for call in calls), total(trace.seconds for trace in traces))


def _ending(trace: Trace, answer: Messages) -> Record:
    last = trace.calls[-1] if trace.calls else None
    replied = bool(answer) and answer[-1].role == "assistant" and not answer[-1].calls
    errors = [span.error for span in (*trace.calls[-1:], *trace.others[:1]) if span.error]
    if (errors and not replied) or not any(one.role == "assistant" for one in answer):
        return {"answer_status": "failed", "answer": cause(errors[0]) if errors else "The trace holds no reply."}
    return {"answer_status": "cut off" if last and last.cut_off else "answered"}


def _transcript(traces: Sequence[Trace]) -> tuple[Messages, int]:
    """The messages, and how many of them are the question: all up to the user's last before the first model call."""
    seen: Counter[Hashable] = Counter()
    messages: list[Message] = []
    asked = 0
    for trace in traces:
        opening, timed = _said(trace, seen)
        if not messages:
            asked = len(opening) if any(one.role == "user" for one in opening) else 0
        timed = _with_tools(timed, trace.tools)
        timed += [(span.start, passage) for span in trace.retrievals for passage in span.outputs]
        later = [message for _, message in sorted(timed, key=lambda pair: pair[0])]
        messages += [*opening, *later, *_own_reply(trace, later)]
    return _named(messages), asked


def _said(trace: Trace, seen: Counter[Hashable]) -> tuple[list[Message], list[tuple[float, Message]]]:
    """What is new in one trace: the messages up to the user's turn, and the later ones with their times."""
    opening: list[Message] = []
    timed: list[tuple[float, Message]] = []
    stated = next((span.inputs for span in trace.others if span.inputs), ())
    for call in trace.calls:
        first = not opening and not timed
        turn = _turn(call.inputs, answered=not seen) if first else 0
        for place, message in _new(call.inputs, seen, turn):
            if place <= turn:
                opening.append(message)
            else:
                timed.append((call.start, message))
        timed += [(call.start, message) for message in call.outputs]
        seen.update(map(message_key, call.outputs))
    asked = stated[: _turn(stated, answered=not opening and not timed)]
    if asked and not any(one.role == "user" for one in opening):
        # The first call's input is unknown. A later call's history may hold the same messages.
        keys = set(map(message_key, asked))
        moved = {message_key(one): at for at, (_, one) in reversed([*enumerate(timed)]) if message_key(one) in keys}
        seen.subtract(moved.keys())
        dropped = set(moved.values())
        timed = [pair for at, pair in enumerate(timed) if at not in dropped]
        opening += [one for _, one in _new(asked, seen, len(asked))]
    elif stated and stated[0].role == "system" and all(one.role != "system" for one in opening):
        opening[:0] = [one for _, one in _new(stated[:1], seen, 0)]
    return opening, timed


def _turn(inputs: Messages, *, answered: bool) -> int:
    """The place, from 1, of the user's last message. 0 if a reply follows it, unless it may be `answered`."""
    for place in range(len(inputs), 0, -1):
        if inputs[place - 1].role == "user":
            return place
        if inputs[place - 1].role == "assistant" and not answered:
            break
    return 0


def _new(inputs: Messages, seen: Counter[Hashable], turn: int) -> list[tuple[int, Message]]:
    """The second "yes" in a history is new if only one was seen. The message at `turn` is new in any case."""
    times: Counter[Hashable] = Counter()
    new = []
    for place, message in enumerate(inputs, start=1):
        key = message_key(message)
        times[key] += 1
        if times[key] > seen[key] or place == turn:
            seen[key] += 1
            new.append((place, message))
    return new


def _with_tools(timed: list[tuple[float, Message]], tools: Sequence[Span]) -> list[tuple[float, Message]]:
    """A tool's span supplies the result, and even the call, that no model call recorded."""
    calls = [call for _, message in timed for call in message.calls]
    answered = set(_pairs([message for _, message in timed]).values())
    waiting: dict[Hashable, deque[int]] = defaultdict(deque)
    for number, call in enumerate(calls):
        for key in (("id", call.id), call_key(call), ("name", call.name)):
            waiting[key].append(number)
    taken: set[int] = set()
    failed: set[int] = set()
    added = []
    for span in tools:
        if span.call is None:
            continue
        keys = [*([("id", span.call.id)] if span.call.id else []), call_key(span.call), ("name", span.call.name)]
        match = next((found for key in keys if (found := _next_free(waiting[key], taken)) is not None), None)
        call = span.call if match is None else calls[match]
        if match is None:
            added.append((span.start, Message("assistant", calls=(call,))))
        elif span.error:
            failed.add(match)
        if match not in answered and (span.outputs or span.error):
            words = span.outputs[0].text if span.outputs else cause(span.error)
            added.append((span.start, Message("tool", words, name=call.name, call_id=call.id, error=bool(span.error))))
    results = _pairs([message for _, message in timed]) if failed else {}
    marked = [
        (time, message._replace(error=True) if results.get(at) in failed else message)
        for at, (time, message) in enumerate(timed)
    ]
    return marked + added


def _next_free(numbers: deque[int], taken: set[int]) -> int | None:
    while numbers:
        if (number := numbers.popleft()) not in taken:
            taken.add(number)
            return number
    return None


def _pairs(messages: Sequence[Message]) -> dict[int, int]:
    """For the place of each result, the number of its call: the latest with its id, else the next with no result."""
    pairs: dict[int, int] = {}
    by_id: dict[str, int] = {}
    waiting: deque[int] = deque()
    taken: set[int] = set()
    count = 0
    for place, message in enumerate(messages):
        if message.calls:
            waiting = deque(range(count, count + len(message.calls)))
            by_id |= {call.id: number for number, call in zip(waiting, message.calls, strict=True) if call.id}
            count += len(message.calls)
        elif message.role == "tool":
            number = by_id[message.call_id] if message.call_id in by_id else _next_free(waiting, taken)
            if number is not None:
                pairs[place] = number
                taken.add(number)
    return pairs


def _named(messages: list[Message]) -> Messages:
    """Each result with its call's name and id, which some instrumentations record on only one of the two."""
    calls: list[ToolCall] = [call for message in messages for call in message.calls]
    for place, number in _pairs(messages).items():
        call, result = calls[number], messages[place]
        calls[number] = call._replace(id=call.id or result.call_id)
        messages[place] = result._replace(name=result.name or call.name, call_id=calls[number].id)
    each = iter(calls)
    return tuple(one._replace(calls=tuple(next(each) for _ in one.calls)) if one.calls else one for one in messages)


def _own_reply(trace: Trace, later: Sequence[Message]) -> Messages:
    """What the application returned, if that is not what its last model call said."""
    said = final_text(later).strip()
    for span in trace.others:
        reply = final_text(span.outputs)
        if reply and (span.kind == "trace" or not said):
            return () if reply.strip() == said else (Message("assistant", reply),)
    return ()
