"""Which tool wrote a file. Only its beginning is read, so a log that was cut short is still known."""

import re
from collections.abc import Iterator, Mapping

INSPECT = "Inspect AI"
PROMPTFOO = "promptfoo"
LM_EVAL = "lm-evaluation-harness"
LABEL_STUDIO = "Label Studio"
TAU = "τ-bench"
TAU_SECOND = "τ²-bench"
HEALTHBENCH = "HealthBench"
ATIF = "ATIF"
SWE_AGENT = "SWE-agent"
LANGFUSE = "Langfuse"
OPENTELEMETRY = "OpenTelemetry"

_ZIP = b"PK\x03\x04"
_HEAD_CHARACTERS = 2 * 2**20
_FIRST_MEMBER = re.compile(rb"_journal/|header\.json|samples/[^\0]*?_epoch_\d+\.json")
_FIRST_MEMBER_AT = 30
_OPENING = re.compile(r"\s*(\[?)\s*\{")
_TOKEN = re.compile(r'"((?:[^"\\]++|\\.)*+)(?:"|\\?\Z)(\s*:)?|[{}]', re.DOTALL)

# Keys of the first object, by whether it stands in a list.
_SIGNS = {
    "": [
        (INSPECT, {"version", "status", "eval"}),
        (PROMPTFOO, {"evalId", "results"}),
        (PROMPTFOO, {"promptIdx", "testIdx"}),
        (LM_EVAL, {"doc_id", "doc", "target", "arguments"}),
    ],
    "[": [
        (LABEL_STUDIO, {"data", "annotations"}),
        (LABEL_STUDIO, {"data", "predictions"}),
        (LABEL_STUDIO, {"annotator", "annotation_id", "lead_time"}),
    ],
}
# The same for transcripts, which may stand in a list or not. `a.b` is the key b of an object under a.
_TRANSCRIPT_SIGNS = [
    (TAU, {"task_id", "reward", "traj"}),
    (TAU_SECOND, {"info.agent_info", "info.user_info"}),
    (HEALTHBENCH, {"prompt", "rubrics", "prompt_response"}),
    (HEALTHBENCH, {"prompt", "rubric_items", "completion"}),
    (HEALTHBENCH, {"htmls", "convos"}),
    (HEALTHBENCH, {"score", "metrics", "htmls"}),
    (ATIF, {"schema_version", "agent", "steps"}),
    (SWE_AGENT, {"trajectory.action", "trajectory.observation", "trajectory.response"}),
    (SWE_AGENT, {"trajectory", "history", "info"}),
    (SWE_AGENT, {"info.model_stats", "info.exit_status"}),
    (OPENTELEMETRY, {"resourceSpans"}),
    (OPENTELEMETRY, {"resource_spans"}),
    (OPENTELEMETRY, {"trace.resourceSpans"}),
    (OPENTELEMETRY, {"batches.scopeSpans"}),
    (OPENTELEMETRY, {"batches.instrumentationLibrarySpans"}),
    *(
        (LANGFUSE, {f"{under}{key}" for key in keys})
        for under in ("", "data.", "trace.", "traces.", "observations.")
        for keys in (
            ("id", "type", "traceId", "startTime"),
            ("id", "type", "trace_id", "start_time"),
            ("id", "timestamp", "sessionId", "release"),
            ("id", "timestamp", "session_id", "release"),
            ("id", "traceId", "source", "dataType"),
            ("id", "trace_id", "source", "data_type"),
        )
    ),
]
_OUTER_KEYS = {key.partition(".")[0] for _, keys in _TRANSCRIPT_SIGNS for key in keys if "." in key}


def is_archive(data: bytes) -> bool:
    """Whether it is Inspect's .eval archive, the only binary log."""
    return data.startswith(_ZIP) and bool(_FIRST_MEMBER.match(data[_FIRST_MEMBER_AT:1000]))


def recognise(text: str) -> str | None:
    head = text[:_HEAD_CHARACTERS]
    if opening := _OPENING.match(head):
        signs = [*_SIGNS[opening[1]], *_TRANSCRIPT_SIGNS]
        wanted = {key for _, keys in signs for key in keys}
        seen = set()
        for key in _first_keys(head):
            if key in wanted and key not in seen:
                seen.add(key)
                if tool := next((tool for tool, keys in signs if keys <= seen), None):
                    return tool
    return None


def tools_of(record: Mapping[str, object]) -> list[str]:
    """The tools whose signs a whole object has."""
    seen = set(record)
    for key in record.keys() & _OUTER_KEYS:
        value = record[key]
        for inner in value if isinstance(value, list) else [value]:
            if isinstance(inner, dict):
                seen.update(f"{key}.{name}" for name in inner)
    return [tool for tool, keys in (*_TRANSCRIPT_SIGNS, *_SIGNS[""], *_SIGNS["["]) if keys <= seen]


def _first_keys(head: str) -> Iterator[str]:
    depth, outer = 0, ""
    for token in _TOKEN.finditer(head):
        if token[1] is None:
            depth += 1 if token[0] == "{" else -1
            if depth == 0:
                return
        elif depth == 1 and token[2]:
            outer = token[1]
            yield outer
        elif depth == 2 and token[2]:
            yield f"{outer}.{token[1]}"
