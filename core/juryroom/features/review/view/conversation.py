"""A conversation as HTML: numbered steps, each tool call with its result, and what is long folded away."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from juryroom.domain.elements import tag, text
from juryroom.domain.messages import Message, Messages, ToolCall
from juryroom.domain.records import Point
from juryroom.domain.subject import ROLES, Subject
from juryroom.features.review.view.markup import data, prose

# In characters: what is shown without a fold, and how much of a folded text its heading shows.
_SHORT_DATA, _SHORT_CALL, _SHORT_REFERENCE, _SHORT_QUESTION, _PREVIEW = 160, 500, 600, 1200, 300
_LONGEST_PINNED_POINT = 400
_HIDDEN = "hidden from the agent"

_Cited = Mapping[int, Collection[str]]


def conversation_html(subject: Subject, about: Sequence[str] = (), cited: _Cited | None = None) -> str:
    """`about` has elements that go below the question. `cited` has, for a step's number, the raters who cite it."""
    steps, transcripts = _Steps(cited or {}, subject.is_plain, named=any(subject.agents)), subject.transcripts
    starts = list(map(subject.answer_start, transcripts))
    # A pair's question is shown once, unless each agent had a system prompt of its own.
    shared = starts[0] if len({said[:start] for said, start in zip(transcripts, starts, strict=True)}) == 1 else 0
    answers = []
    for title, said, start in zip(subject.titles(), transcripts, starts, strict=True):
        own = [*steps.of(said, shared, start, question=True), text(title, "jr-answer-title")]
        answers.append(tag("section", "jr-answer", *own, *steps.of(said, start, len(said))))
    asked = steps.of(transcripts[0], 0, shared, question=True)
    parts = [*asked, *about, *_references(subject), tag("div", "jr-answers", *answers)]
    look = "jr-conversation jr-plain" if subject.is_plain else "jr-conversation"
    return _point(subject.point) + tag("div", look, *parts)


def aside(title: str, content: str, look: str = "") -> str:
    """A text that is no step of the conversation."""
    body = data(content) if content.startswith(('{"', '[{"')) else prose(content)
    shown = _fold(title, content, body) if len(content) > _SHORT_REFERENCE else text(title, "jr-role") + body
    return tag("div", f"jr-aside {look}", shown)


def _point(point: Point | None) -> str:
    if point is None:
        return ""
    weight = text(f"{point.weight:+g}".replace("-", "−"), "jr-weight", title="The point's weight")
    meaning = "Pass if the answer does this" + (", which lowers its score" if point.weight < 0 else "")
    words = tag("div", "", text(f"Checklist point · {meaning}", "jr-role"), text(point.text))
    looks = ["jr-point", "jr-penalty" * (point.weight < 0), "jr-pinned" * (len(point.text) <= _LONGEST_PINNED_POINT)]
    return tag("div", " ".join(filter(None, looks)), weight, words)


def _references(subject: Subject) -> Iterator[str]:
    if subject.references:
        title = "References" if len(subject.references) > 1 else "Reference"
        yield aside(f"{title} · {_HIDDEN}", "\n".join(subject.references), "jr-reference")
    if material := subject.reference_material:
        yield aside(f"Reference material · {_HIDDEN}", material, "jr-reference")


def _fold(title: str, content: str, body: str) -> str:
    size = text(f"{len(content):,} characters", "jr-size", "span")
    preview = text(" ".join(content[:_PREVIEW].split()), "jr-preview", "span")
    return tag("details", "jr-fold", tag("summary", "", text(title, "jr-role", "span"), size, preview), body)


@dataclass(frozen=True)
class _Steps:
    """Unless `named`, a message's author is left out, since it may be the agent's name."""

    cited: _Cited
    plain: bool
    named: bool

    def of(self, said: Messages, start: int, end: int, *, question: bool = False) -> Iterator[str]:
        while start < end:
            message, results = said[start], _results(said, start, end)
            parts = [self._message(message, question)]
            for place, call in enumerate(message.calls):
                at = results.get(place)
                result = "" if at is None else self._step(at, said[at], _result(said[at], "Result"))
                parts.append(tag("div", "jr-use", _call(call), result))
            yield self._step(start, message, *parts)
            start += 1 + len(results)

    def _step(self, place: int, message: Message, *body: str) -> str:
        number, raters = place + 1, self.cited.get(place + 1)
        look = f"jr-step jr-{message.role}" + " jr-cited" * bool(raters) + " jr-error" * message.error
        mark = [text(f"Cited by {', '.join(raters)}", "jr-cited-by")] if raters else []
        parts = text(str(number), "jr-number"), tag("div", "jr-body", *mark, *body)
        return tag("div", look, *parts, **{"data-step": str(number)})

    def _message(self, message: Message, question: bool) -> str:
        name = message.name if self.named or message.role in ("tool", "passage") else ""
        title = " · ".join(filter(None, [ROLES[message.role], name]))
        if message.role == "tool":
            return _result(message, title)
        if self.plain:
            title = "Question" if question else ""
        thinking = _fold("Thinking", message.thinking, prose(message.thinking)) if message.thinking else ""
        if message.role in ("system", "passage"):
            return _fold(title, message.text, prose(message.text))
        if question and len(message.text) > _SHORT_QUESTION:
            return thinking + _fold(title, message.text, prose(message.text))
        if not message.text.strip() and message.calls and message.role == "assistant":
            return thinking
        words = prose(message.text) if message.text.strip() else "" if message.calls else text("Empty", "jr-absent")
        return (text(title, "jr-role") if title else "") + thinking + words


def _results(said: Messages, at: int, end: int) -> dict[int, int]:
    """For each call of this message, the place of its result among the tool messages that follow at once."""
    waiting: dict[str, deque[int]] = defaultdict(deque)
    for place, call in enumerate(said[at].calls):
        waiting[call.id].append(place)
    found = {}
    for later in range(at + 1, end):
        if said[later].role != "tool" or not waiting[said[later].call_id]:
            break
        found[waiting[said[later].call_id].popleft()] = later
    return found


def _call(call: ToolCall) -> str:
    if len(call.arguments) > _SHORT_CALL:
        return tag("div", "jr-tool-call", _fold(call.name, call.arguments, data(call.arguments)))
    return tag("div", "jr-tool-call", text(call.name, "jr-role", "span"), data(call.arguments))


def _result(message: Message, title: str) -> str:
    title += " · error" * message.error
    if len(message.text) > _SHORT_DATA or message.text.count("\n") > 3:
        return _fold(title, message.text, data(message.text))
    return text(title, "jr-role", "span") + (data(message.text) if message.text else text("Empty", "jr-absent", "span"))
