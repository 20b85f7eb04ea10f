"""Published benchmarks nest their questions in ways that would read as nonsense if taken cell by cell."""

import random

from juryroom.files.tables import Record
from juryroom.scales import read_number


def flatten(record: Record) -> list[str]:
    """Rewrite a record in place as a plain question, and say what was kept."""
    shapes = (_chat_messages, _turns, _worked_solution, _task_prefix, _scored_options, _labelled_options, _spans)
    return [note for shape in shapes if (note := shape(record))]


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


def _labelled_options(record: Record) -> str | None:
    """ARC and OpenBookQA, whose labels are letters in most questions and digits in some."""
    options = record.get("choices")
    if not (isinstance(options, dict) and all(isinstance(options.get(part), list) for part in ("text", "label"))):
        return None
    record["choices"] = options["text"]
    if "answerKey" in record:
        key = record["answerKey"]
        record["answerKey"] = next(
            (t for t, label in zip(options["text"], options["label"], strict=False) if label == key), key
        )
    return "the choices were taken without their labels"


def _spans(record: Record) -> str | None:
    """SQuAD."""
    if not (isinstance(record.get("answers"), dict) and isinstance(record["answers"].get("text"), list)):
        return None
    record["answers"] = list(dict.fromkeys(map(str, record["answers"]["text"])))
    return "the references are the texts under answers"
