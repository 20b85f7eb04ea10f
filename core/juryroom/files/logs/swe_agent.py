"""The trajectories of SWE-agent and mini-swe-agent."""

from collections.abc import Iterator

from juryroom.files.cells import to_text as text
from juryroom.files.logs.objects import LogFile, agent_name, messages_of, number_repeats, unpacked, usage
from juryroom.files.logs.samples import Sample, reading
from juryroom.files.tables import Record

_LIMITS = ("exit_cost", "exit_context", "exit_total_execution_time", "LimitsExceeded")
_ERRORS = ("exit_api", "exit_environment_error", "exit_error")


def read(file: LogFile) -> tuple[list[Sample], list[str]]:
    samples = []
    for number, run in file.objects():
        with reading(file.name, f"trajectory {number}"):
            samples.append(_sample(file, number, run))
    # Each trajectory is saved under its task's id.
    if len(samples) == 1 and not samples[0].key and ".traj" in file.name:
        samples[0].key = samples[0].place = file.stem
    number_repeats(samples)
    return samples, []


def _sample(file: LogFile, number: int, run: Record) -> Sample:
    """`history` and `trajectory` hold the same steps, and only the first has the prompts."""
    info = run.get("info") or {}
    config = unpacked(run.get("replay_config")) or info.get("config") or {}
    model = (config.get("agent") or {}).get("model") or config.get("model") or {}
    program, history = ("mini-swe-agent", run["messages"]) if "messages" in run else ("SWE-agent", run["history"])
    messages = messages_of([*_messages(history)])
    spent, ending = info.get("model_stats") or {}, text(info.get("exit_status"))
    # A replay, and a model with no known price, leave zeros.
    figures = (spent.get(name) or None for name in ("tokens_sent", "tokens_received", "instance_cost"))
    fields = {
        "agent": file.agent or agent_name(program, text(model.get("name") or model.get("model_name"))),
        "answer_status": "cut off" if not ending or any(limit in ending for limit in _LIMITS) else "answered",
        **usage(*figures),
    }
    if ending in _ERRORS or not any(one.role == "assistant" for one in messages):
        fields |= {"answer_status": "failed", "answer": f"The run ended with {ending or 'no step by the agent'}."}
    key = text(run.get("instance_id") or (config.get("problem_statement") or {}).get("id"))
    return Sample(number, key, key, fields, {}, [], messages)


def _messages(history: list[Record]) -> Iterator[Record]:
    """Without function calling, a command is the step's `action`, and its result comes back as the user's message."""
    awaited = False
    for step in history:
        if step.get("is_demo"):
            continue
        if "role" not in step:
            yield step
            continue
        message = {key: step.get(key) for key in ("role", "content", "tool_calls", "reasoning_content")}
        message["tool_call_id"] = step.get("tool_call_id") or next(iter(step.get("tool_call_ids") or ()), None)
        if step["role"] == "exit":
            message["role"] = "system"
        elif awaited and step["role"] == "user":
            message["role"] = "tool"
        command = text(step.get("action"))
        awaited = step["role"] == "assistant" and bool(command) and not step.get("tool_calls")
        if awaited:
            message["tool_calls"] = [{"name": command.split()[0], "arguments": command}]
        yield message | {"thinking_blocks": step.get("thinking_blocks")}
