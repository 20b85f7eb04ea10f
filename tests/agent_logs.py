"""One episode, written as each tool logs it."""

import json

from juryroom.domain.messages import Message, ToolCall

ARGUMENTS = {"city": "Oslo", "days": 2, "margin": 0.5}
WRITTEN = json.dumps(ARGUMENTS)
EPISODE = (
    Message("system", "Be brief."),
    Message("user", "Weather?"),
    Message("assistant", "Looking.", (ToolCall("weather", WRITTEN, "c1"),)),
    Message("tool", "Snow", name="weather", call_id="c1"),
    Message("assistant", "It snows."),
)
CHAT = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Weather?"},
    {"role": "assistant", "content": "Looking.",
     "tool_calls": [{"id": "c1", "type": "function", "function": {"name": "weather", "arguments": WRITTEN}}]},
    {"role": "tool", "tool_call_id": "c1", "content": "Snow"},
    {"role": "assistant", "content": "It snows."},
]  # fmt: skip


def tau(task_id=7, trial=0, reward=1.0, **more):
    task = {
        "instruction": "You want to ski.",
        "actions": [{"name": "weather", "kwargs": ARGUMENTS}],
        "outputs": ["snow"],
    }
    info = {"task": task, "user_cost": 9.0, "reward_info": {"info": {"r_actions": reward}}}
    return {"task_id": task_id, "reward": reward, "info": info, "traj": CHAT, "trial": trial} | more


def tau_second(*later, **more):
    used = {"prompt_tokens": 10, "completion_tokens": 2}
    messages = [
        CHAT[0],
        CHAT[1] | {"usage": {"prompt_tokens": 900, "completion_tokens": 900}},
        CHAT[2] | {"tool_calls": [{"id": "c1", "name": "weather", "arguments": ARGUMENTS}], "usage": used},
        {"role": "tool", "id": "c1", "content": "Snow", "error": False},
        CHAT[4] | {"usage": used},
        *later,
    ]
    simulation = {"task_id": "t", "trial": 0, "messages": messages, "reward_info": {"reward": 1.0}, "duration": 3,
                  "agent_cost": 0.5, "user_cost": 9.0, "termination_reason": "user_stop"}  # fmt: skip
    return {
        "info": {"user_info": {}, "agent_info": {"llm": "m"}, "environment_info": {"policy": "Never guess."}},
        "tasks": [{"id": "t", "user_scenario": {"instructions": {"reason_for_call": "Skiing"}}}],
        "simulations": [simulation | more],
    }


def inspect(messages=None, **more):
    call = {"id": "c1", "function": "weather", "arguments": ARGUMENTS}
    result = CHAT[3] | {"content": "attachment://long", "function": "weather"}
    used = {"input_tokens": 4, "input_tokens_cache_read": 6, "output_tokens": 2, "total_tokens": 12, "total_cost": 0.25}
    model = {"event": "model", "model": "m", "output": {"usage": used}}
    scoring = {"event": "span_begin", "type": "scorer", "id": "s", "name": "match", "working_start": 3.0}
    sample = {
        "id": "q", "epoch": 1, "input": "Weather?", "target": "snow", "scores": {"match": {"value": "C"}},
        "messages": messages or [*CHAT[:2], CHAT[2] | {"tool_calls": [call]}, result, CHAT[4]],
        "output": {"choices": [{"message": CHAT[4]}]}, "attachments": {"long": "Snow"},
        "events": [model, model, scoring, model], "working_time": 5.0,
    }  # fmt: skip
    return {"version": 2, "status": "success", "eval": {"model": "m"}, "samples": [sample | more]}


def atif(**more):
    metrics = {"prompt_tokens": 10, "completion_tokens": 2, "cost_usd": 0.25}
    steps = [
        {"source": "system", "message": "Be brief."},
        {"source": "user", "message": [{"type": "text", "text": "Weather?"}], "timestamp": "2026-01-01T00:00:00Z"},
        {"source": "agent", "message": "Looking.", "metrics": metrics,
         "tool_calls": [{"tool_call_id": "c1", "function_name": "weather", "arguments": ARGUMENTS}],
         "observation": {"results": [{"source_call_id": "c1", "content": "Snow"}]}},
        {"source": "agent", "message": "It snows.", "metrics": metrics, "timestamp": "2026-01-01T01:00:03+01:00"},
    ]  # fmt: skip
    return {"schema_version": "ATIF-v1.7", "session_id": "s", "agent": {"name": "bot"}, "steps": steps} | more


def swe_agent(history=None, ending="submitted"):
    result = {"role": "tool", "content": "Snow", "tool_call_ids": ["c1"]}
    return {
        "trajectory": [{"action": "weather", "observation": "Snow", "response": "Looking."}],
        "history": history or [CHAT[0], CHAT[1] | {"is_demo": True}, *CHAT[1:3], result, CHAT[4]],
        "info": {"exit_status": ending, "model_stats": {"tokens_sent": 20, "tokens_received": 4, "instance_cost": 0.5}},
        "replay_config": json.dumps({"agent": {"model": {"name": "m", "api_key": "sk-" + "k" * 30}}}),
    }


def healthbench(*points, **more):
    points = points or [("Names the weather.", 5, True)]
    graded = [{"response_dict": {"criteria_met": met, "explanation": "It's so."}, "points": n} for _, n, met in points]
    rubrics = [{"criterion": text, "points": weight} for text, weight, _ in points]
    row = {"prompt_id": "p", "prompt": CHAT[:2], "rubrics": rubrics, "prompt_response": CHAT[2:]}
    return row | {"responses": repr(graded)} | more


def observation(key, kind, second, given=None, result=None, **more):
    times = {"startTime": f"2026-01-01T00:00:0{second}Z", "endTime": f"2026-01-01T00:00:0{second + 1}Z"}
    texts = {"input": given and json.dumps(given), "output": result and json.dumps(result)}
    return {"id": key, "traceId": "t", "type": kind, "name": "weather", **times, **texts} | more


def langfuse(*scores, **more):
    spent = {"model": "m", "usageDetails": {"input": 4, "input_cached_tokens": 6, "output": 2}, "totalCost": 0.25}
    trace = {"id": "t", "timestamp": "2026-01-01T00:00:00Z", "name": "bot", "sessionId": None, "release": None}
    return {
        "trace": trace | {"scores": list(scores), "metadata": {"api_key": "sk-" + "k" * 30}} | more,
        "observations": [
            observation("c", "GENERATION", 2, CHAT[:4], {"choices": [{"message": CHAT[4]}]}, **spent),
            observation("b", "TOOL", 1, ARGUMENTS, "Snow"),
            observation("a", "GENERATION", 0, {"messages": CHAT[:2]}, CHAT[2], **spent),
        ],
    }


def span(key, second, attributes, parent="", trace="t", seconds=1, **more):
    def typed(value):
        if isinstance(value, int):
            return {"intValue": str(value)}
        return {"stringValue": value if isinstance(value, str) else json.dumps(value)}

    times = {"startTimeUnixNano": str(second * 10**9), "endTimeUnixNano": str((second + seconds) * 10**9)}
    listed = [{"key": name, "value": typed(value)} for name, value in attributes.items()]
    return {"traceId": trace, "spanId": key, "parentSpanId": parent, "name": key, **times, "attributes": listed} | more


def otlp(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def flat(prefix, value):
    if isinstance(value, dict | list):
        entries = value.items() if isinstance(value, dict) else enumerate(value)
        return {key: leaf for name, inner in entries for key, leaf in flat(f"{prefix}.{name}", inner).items()}
    return {prefix: value}


def genai(inputs, outputs):
    def parts(message):
        if message["role"] == "tool":
            return [{"type": "tool_call_response", "id": message["tool_call_id"], "response": message["content"]}]
        calls = [{"type": "tool_call", "id": call["id"], **call["function"]} for call in message.get("tool_calls", ())]
        return [{"type": "text", "content": message["content"]}, *calls]

    said, replied = ([{"role": one["role"], "parts": parts(one)} for one in side] for side in (inputs, outputs))
    return {"gen_ai.operation.name": "chat", "gen_ai.input.messages": said, "gen_ai.output.messages": replied,
            "gen_ai.usage.input_tokens": 10, "gen_ai.usage.output_tokens": 2}  # fmt: skip


def indexed(inputs, outputs):
    used = {"llm.request.type": "chat", "gen_ai.usage.prompt_tokens": 10, "gen_ai.usage.completion_tokens": 2}
    return used | flat("gen_ai.prompt", inputs) | flat("gen_ai.completion", outputs)


def openinference(inputs, outputs):
    def wrapped(messages):
        return [
            {"message": one | {"tool_calls": [{"tool_call": call} for call in one.get("tool_calls", ())]}}
            for one in messages
        ]

    used = {"openinference.span.kind": "LLM", "llm.token_count.prompt": 10, "llm.token_count.completion": 2}
    return used | flat("llm.input_messages", wrapped(inputs)) | flat("llm.output_messages", wrapped(outputs))


def traced(convention):
    return otlp(span("b", 2, convention(CHAT[:4], CHAT[4:])), span("a", 0, convention(CHAT[:2], CHAT[2:3])))


LOGS = {
    "τ-bench": [tau()],
    "τ²-bench": tau_second(),
    "Inspect AI": inspect(),
    "ATIF": atif(),
    "SWE-agent": swe_agent(),
    "HealthBench": healthbench(),
    "Langfuse": langfuse(),
    "OpenTelemetry, GenAI": traced(genai),
    "OpenTelemetry, indexed": traced(indexed),
    "OpenTelemetry, OpenInference": traced(openinference),
}
