"""Questions as they are typed or pasted, with no header: a line each, or blocks such as `Q: … A: …`."""

import csv
import io
import re

from juryroom.errors import JuryroomError, quoted
from juryroom.files import limits
from juryroom.files.cells import split_list
from juryroom.files.tables import Record

_MARK = re.compile(r"(?:\(?\d{1,6}[.)]|[-*•–])\s+")
_QUESTION = re.compile(r"\**(?:Q|Question) ?\d*\**\s*[:.)]\**\s+", re.IGNORECASE)
_ANSWER = re.compile(r"\**(?:A ?\d*|Answer ?\d*|Correct answer|Reference)\**\s*:\**\s*", re.IGNORECASE)
_CHOICE = re.compile(r"\(?([A-Za-z])[.)]\s+")
_HEADING = re.compile(r"(?i:questions?:?)|```\w*|#+ .*")


def read_pasted(name: str, text: str) -> tuple[list[tuple[int, Record]], list[str]]:
    """Records numbered by line, and notes for the user."""
    limits.check_shape(name, text.count("\n"))
    lines = [(number, line.strip()) for number, line in enumerate(re.split(r"\r\n?|\n", text), start=1)]
    filled = [(number, line) for number, line in lines if line and not _HEADING.fullmatch(line)]
    # A tab after a number or a bullet comes from a word processor's list, not from a spreadsheet.
    if any("\t" in _unmarked(line) for _, line in filled):
        return _spreadsheet_rows(name, text), []
    in_blocks = any(_ANSWER.match(line) or _QUESTION.match(line) for _, line in filled) or _has_choices(filled)
    marked = [place for place, (_, line) in enumerate(filled) if _MARK.match(line) or _QUESTION.match(line)]
    # One line that starts with "1. " or "- " may mean it; only a list loses its marks, and may have a title.
    is_list = len(marked) > (1 if in_blocks else len(filled) / 2)
    above = [line for _, line in filled[: marked[0]]] if is_list else []
    notes = []
    if above and not any("?" in line or " | " in line for line in above):
        filled, notes = filled[len(above) :], [f"Passed over what stands above the list: {quoted(' '.join(above))}."]
    if in_blocks:
        return _blocks(filled), notes
    split = ((number, split_list(_unmarked(line) if is_list else line)) for number, line in filled)
    return [(number, _record(*cells)) for number, cells in split if cells], notes


def _unmarked(line: str) -> str:
    return line[mark.end() :] if (mark := _MARK.match(line)) else line


def _record(question: str, *references: str) -> Record:
    return {"question": question} | ({"references": list(references)} if references else {})


def _spreadsheet_rows(name: str, text: str) -> list[tuple[int, Record]]:
    try:
        rows = list(csv.reader(io.StringIO(text, newline=""), delimiter="\t", strict=True))
    except csv.Error as error:
        raise JuryroomError(f"{name} has a quotation mark that is unclosed or out of place.") from error
    # Further columns go by their numbers, so that the user can say what they hold.
    return [
        (number, {{1: "question", 2: "references"}.get(place, str(place)): cell for place, cell in enumerate(row, 1)})
        for number, row in enumerate(rows, start=1)
    ]


def _has_choices(lines: list[tuple[int, str]]) -> bool:
    """Whether lettered lines stand under a question. A lettered list of questions starts with its letter."""
    letters = "".join(found[1].upper() if (found := _CHOICE.match(line)) else " " for _, line in lines)
    return " AB" in letters


def _blocks(lines: list[tuple[int, str]]) -> list[tuple[int, Record]]:
    """A question runs on until its choices or its answer, or until an empty or a marked line starts the next."""
    records: list[tuple[int, Record]] = []
    record: Record = {}
    last = 0
    labelled = any(_QUESTION.match(_unmarked(line)) for _, line in lines)
    for number, line in lines:
        choice, bare = _CHOICE.match(line), _unmarked(line)
        label = _QUESTION.match(bare)
        if record and (answer := _ANSWER.match(bare)):
            record.setdefault("references", []).extend(split_list(bare[answer.end() :]))
        elif record and choice and ord(choice[1].upper()) - ord("A") == len(record.get("choices", ())):
            record.setdefault("choices", []).append(line[choice.end() :])
        elif label or not record or (not labelled and (len(record) > 1 or number > last + 1 or bare != line)):
            # "Q: … A: …" may also stand on one line.
            question, *answers = re.split(r"\s+(?:A|Answer):\s+", bare[label.end() :] if label else bare, maxsplit=1)
            records.append((number, record := _record(question, *answers)))
        elif record.get("references"):
            record["references"][-1] += f"\n{line}"
        else:
            record["question"] += f"\n{line}"
        last = number
    return records
