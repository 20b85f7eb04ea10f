"""Harbor's Agent Trajectory Interchange Format, in which a long run continues in further files."""

import re
from collections.abc import Iterator
from dataclasses import replace

from juryroom.domain.messages import Message, media
from juryroom.errors import JuryroomError, counted
from juryroom.files import formats, limits
from juryroom.files.cells import to_text as text
from juryroom.files.logs.objects import LogFile, agent_name, amount, messages_of, moment, number_repeats, total, usage
from juryroom.files.logs.samples import Sample, reading
from juryroom.files.tables import Record
from juryroom.files.text import decode

_CONTINUATION = re.compile(r"\.cont-\d+(?=\.)")
_NEXT = "continued_trajectory_ref"


def read(file: LogFile) -> tuple[list[Sample], list[str]]:
    """Given any file of a run, its other files are read from the same folder, so importing each adds nothing."""
    runs: list[list[Record]] = []
    for _, part in file.objects():
        last = runs[-1][-1] if runs else {}
        if last.get(_NEXT) and _is_continuation(part) and last.get("session_id") == part.get("session_id"):
            runs[-1].append(part)
        else:
            runs.append([part])
    notes = []
    if len(runs) == len(runs[0]) == 1:
        parts = _parts(file, _CONTINUATION.sub("", file.name))
        parts = parts if file.name in parts else _parts(file, file.name)
        if len(parts) > 1:
            runs = [[*parts.values()]]
            notes.append(f"The run is joined from {counted(len(parts), 'file')}: {', '.join(parts)}.")
    samples = []
    for number, run in enumerate(runs, start=1):
        with reading(file.name, f"trajectory {number}"):
            samples.append(_sample(file, number, run))
    number_repeats(samples)
    advice = "To join a run's files, keep them in one folder and import one by its path."
    if unfinished := sum(bool(run[-1].get(_NEXT)) for run in runs):
        notes.append(f"Marked as cut off: {counted(unfinished, 'run')} whose continuation was not found. {advice}")
    if late := sum(_is_continuation(run[0]) for run in runs):
        notes.append(f"The earlier files of {counted(late, 'run')} were not found, so steps are missing. {advice}")
    return samples, notes


def _is_continuation(part: Record) -> bool:
    copied = any(step.get("is_copied_context") for step in part["steps"])
    return copied or bool((part["agent"].get("extra") or {}).get("continuation_index"))


def _parts(file: LogFile, name: str) -> dict[str, Record]:
    """The files of a run from this one on. A file may name only another in its own folder."""
    parts: dict[str, Record] = {}
    size = 0
    while name and file.folder and not re.search(r"[/\\:]", name):
        path = next((path for end in ("", ".gz") if (path := file.folder / f"{name}{end}").is_file()), None)
        if path is None:
            break
        if path.name in parts:
            raise JuryroomError(f"{file.name} is damaged: {name} continues in a circle. Have its tool write it again.")
        data = formats.load(path)[2]
        limits.check_size(file.name, size := size + len(data))
        found = [*replace(file, name=path.name, text=decode(path.name, data, file.encoding)).objects()]
        ((_, parts[path.name]),) = found
        name = text(parts[path.name].get(_NEXT)).removeprefix("./")
    return parts


def _sample(file: LogFile, number: int, run: list[Record]) -> Sample:
    messages: list[Message] = []
    earlier: set[Message] = set()
    for part in run:
        start = len(messages)
        for step in part["steps"]:
            said = messages_of([*_messages(step)])
            # The rest of what was copied, such as a summary for the handover, is new to the transcript.
            messages += [one for one in said if not (step.get("is_copied_context") and one in earlier)]
        earlier.update(messages[start:])
    own = [step for part in run for step in part["steps"] if not step.get("is_copied_context")]
    agent = run[0]["agent"]
    model = agent.get("model_name") or next((step["model_name"] for step in own if step.get("model_name")), "")
    times = [moment(step["timestamp"]) for step in own if step.get("timestamp")]
    read, written, cost = (_spent(run, own, kind) for kind in ("prompt_tokens", "completion_tokens", "cost_usd"))
    fields = {
        "agent": file.agent or agent_name(text(agent.get("name")), text(model)),
        "answer_status": "cut off" if run[-1].get(_NEXT) else "answered",
        **usage(read, written, cost, max(times) - min(times) if len(times) > 1 else None),
    }
    if not any(one.role == "assistant" for one in messages):
        fields |= {"answer_status": "failed", "answer": "The trajectory holds no step by the agent."}
    return Sample(number, "", "", fields, {}, [], tuple(messages))


def _messages(step: Record) -> Iterator[Record]:
    yield {
        "role": step["source"],
        "content": step.get("message"),
        "reasoning_content": step.get("reasoning_content"),
        "tool_calls": step.get("tool_calls"),
    }
    for result in (step.get("observation") or {}).get("results") or ():
        helpers = [
            media("subagent's trajectory", text(one.get("trajectory_path") or one.get("trajectory_id")))
            for one in result.get("subagent_trajectory_ref") or ()
        ]
        content = result.get("content") or "\n".join(helpers)
        yield {"role": "tool", "content": content, "tool_call_id": result.get("source_call_id")}


def _spent(run: list[Record], steps: list[Record], kind: str) -> float | None:
    """The last file's total covers the whole run with its subagents. One below the steps' sum is that file's alone."""
    summed = total(step["metrics"].get(kind) for step in steps if step.get("metrics"))
    if _is_continuation(run[0]):
        # The earlier files may be imported too, with their own totals.
        return summed
    stated = amount((run[-1].get("final_metrics") or {}).get(f"total_{kind}"))
    return max((figure for figure in (summed, stated) if figure is not None), default=None)
