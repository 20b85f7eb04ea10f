"""Published benchmarks nest their questions in ways that would read as nonsense if taken cell by cell."""

import random

from juryroom.errors import counted
from juryroom.files.cells import join_list, split_list
from juryroom.files.columns import joined
from juryroom.files.tables import Record, Table, plain_name
from juryroom.scales import read_number


def flatten(record: Record) -> list[str]:
    """Rewrite a record in place as a plain question, and say what was kept."""
    shapes = (_chat_messages, _turns, _task_prefix, _scored_options, _labelled_options, _spans)
    return [note for shape in shapes if (note := shape(record))]


def worked_solutions(table: Table) -> Table:
    """GSM8K ends its solution with a line that holds the result."""

    def result(cell: str) -> str:
        _, marker, last = cell.rpartition("\n#### ")
        return last if marker and read_number(last.replace(",", "")) is not None else cell

    cells = table.column("references")
    if not (count := int(cells.where(lambda cell: result(cell) != cell).sum())):
        return table
    note = f"In {counted(count, 'question')}, the reference is the number after ####, without the worked solution."
    return table.with_column(table.roles.index("references"), cells.map(result)).noting(note)


def correct_answers(table: Table) -> Table:
    """TruthfulQA puts semicolons between its correct answers, one of which is its best answer."""
    places = {plain_name(table.headers[index]): index for index in table.indexes("references")}
    if not {"bestanswer", "correctanswers"} <= places.keys():
        return table

    def others(cells: tuple[str, ...]) -> str:
        answers = (part.strip() for entry in split_list(cells[1]) for part in entry.split(";"))
        return join_list([answer for answer in dict.fromkeys(answers) if answer not in ("", cells[0])])

    both = joined(*(table.column_at(places[name]) for name in ("bestanswer", "correctanswers")))
    note = f"In {counted(len(table), 'question')}, the references are the best answer and the other correct answers."
    return table.with_column(places["correctanswers"], both.map(others)).noting(note)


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
