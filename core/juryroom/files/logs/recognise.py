"""Which tool wrote a file. Only its beginning is read, so a log that was cut short is still known."""

import re
from collections.abc import Iterator

INSPECT = "Inspect AI"
PROMPTFOO = "promptfoo"
LM_EVAL = "lm-evaluation-harness"
LABEL_STUDIO = "Label Studio"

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


def is_archive(data: bytes) -> bool:
    """Whether it is Inspect's .eval archive, the only binary log."""
    return data.startswith(_ZIP) and bool(_FIRST_MEMBER.match(data[_FIRST_MEMBER_AT:1000]))


def recognise(text: str) -> str | None:
    head = text[:_HEAD_CHARACTERS]
    if opening := _OPENING.match(head):
        seen = set()
        for key in _first_keys(head):
            seen.add(key)
            for tool, keys in _SIGNS[opening[1]]:
                if keys <= seen:
                    return tool
    return None


def _first_keys(head: str) -> Iterator[str]:
    depth = 0
    for token in _TOKEN.finditer(head):
        if token[1] is None:
            depth += 1 if token[0] == "{" else -1
            if depth == 0:
                return
        elif depth == 1 and token[2]:
            yield token[1]
