"""Published benchmarks nest their questions in ways that would read as nonsense if taken cell by cell."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import Any

from juryroom.errors import counted
from juryroom.scales import read_number

Record = dict[str, Any]


def flatten(records: Sequence[Record]) -> list[str]:
    """Rewrite records in place as plain questions, and return notes on what was kept."""
    shapes = (_chat_messages, _turns, _worked_solution, _task_prefix, _scored_options)
    applied = Counter(note for record in records for shape in shapes if (note := shape(record)))
    return [f"In {counted(count, 'question')}, {note}." for note, count in applied.items()]


def _chat_messages(record: Record) -> str | None:
    """OpenAI Evals."""
    messages = record.get("input")
    if not (messages and isinstance(messages, list) and all(isinstance(m, dict) and "content" in m for m in messages)):
        return None
    *earlier, last = messages
    record["input"] = last["content"]
    if not earlier:
        return None
    said = (m["content"] if m.get("role") == "system" else f"{m.get('role')}: {m['content']}" for m in earlier)
    record["context"] = "\n\n".join(map(str, said))
    return "the last chat message is the question and the earlier ones are its context"


def _turns(record: Record) -> str | None:
    """MT-Bench, whose references are one for each turn."""
    if not isinstance(record.get("turns"), list) or not record["turns"] or "question" in record:
        return None
    record["question"], *later = record.pop("turns")
    if isinstance(record.get("reference"), list):
        record["reference"] = record["reference"][:1]
    return "only the first turn and its reference were kept" if later else None


def _worked_solution(record: Record) -> str | None:
    """GSM8K."""
    _, marker, result = str(record.get("answer")).rpartition("\n#### ")
    if not marker or read_number(result.replace(",", "")) is None:
        return None
    record["answer"] = result
    return "the reference is the number after ####, without the worked solution"


def _task_prefix(record: Record) -> str | None:
    """BIG-bench, where the instruction stands once for the whole file."""
    if "context" in record or not (prefix := record.pop("task_prefix", None)):
        return None
    record["context"] = prefix
    return "the file's task_prefix is the context"


def _scored_options(record: Record) -> str | None:
    """BIG-bench, which nearly always lists the right option first."""
    if not isinstance(record.get("target_scores"), dict):
        return None
    scores = {option: read_number(str(score)) or 0 for option, score in record.pop("target_scores").items()}
    record["choices"] = random.Random(str(record.get("input"))).sample(sorted(scores), len(scores))
    record["references"] = [option for option, score in scores.items() if 0 < score == max(scores.values())]
    return "the options in target_scores were shuffled, the same way on every import"
