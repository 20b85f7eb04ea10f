"""Questions as they are typed or pasted, with no header: a line each, or blocks such as `Q: … A: …`."""

import csv
import io
import re
from collections.abc import Sequence

from juryroom.errors import listed, quoted
from juryroom.files import limits
from juryroom.files.cells import split_list
from juryroom.files.tables import Record

Lines = Sequence[tuple[int, str]]
Records = list[tuple[int, Record]]

_MARK = re.compile(r"(?:\(?\d{1,6}[.)]|[-*•–])\s+")
_QUESTION = re.compile(r"\**(?:Q|Question) ?(\d*)\**\s*[:.)]\**\s+", re.IGNORECASE)
_ANSWER = re.compile(r"\**(?:A|Answer|Correct answer|Reference) ?(\d*)\**\s*:\**\s*", re.IGNORECASE)
_ANSWER_IN_LINE = re.compile(r"(?<=[?.])\s+\**(?:A|Answer)\**:\**\s+")
_CHOICE = re.compile(r"\(?([A-Za-z])[.):]\s+")
_OTHER_LABEL = re.compile(r"\**(?:Explanation|Solution|Reason(?:ing)?|Rationale|Hint|Note|Source)\**:", re.IGNORECASE)
_HEADING = re.compile(r"(?i:questions?:?)|```\w*|#+ [^?|]*")


def read_pasted(name: str, text: str) -> tuple[Records, list[str]]:
    """Records numbered by line, and notes for the user."""
    limits.check_shape(name, text.count("\n"))
    lines = [(n, line.rstrip()) for n, line in enumerate(re.split(r"\r\n?|\n", text), start=1) if line.strip()]
    in_blocks = any(_ANSWER.match(line.strip()) or _QUESTION.match(line.strip()) for _, line in lines)
    # A tab after a number or a bullet comes from a word processor's list, not from a spreadsheet.
    if not in_blocks and any("\t" in _unmarked(line) for _, line in lines):
        note = "Found no header, so the first two columns are the question and its references."
        return _spreadsheet_rows(text), [note]
    in_blocks = in_blocks or " AB" in "".join(_letter(line) or " " for _, line in lines)
    lines = lines if in_blocks else [line for line in lines if not _HEADING.fullmatch(line[1].strip())]
    marked = [at for at, (_, line) in enumerate(lines) if _MARK.match(line.strip()) or _QUESTION.match(line.strip())]
    # One line that starts with "1. " or "- " may mean it; only a list loses its marks, and may have a title.
    is_list = len(marked) > (1 if in_blocks else len(lines) / 2)
    title = lines[: marked[0]] if is_list else []
    passed = [] if any(re.search(r"\?| \| ", line) for _, line in title) else title
    if in_blocks:
        records = _blocks(lines[len(passed) :], passed)
    else:
        records = [(number, _record(_unmarked(line) if is_list else line)) for number, line in lines[len(passed) :]]
    left = listed(f"line {number} ({quoted(line, 30)})" for number, line in passed)
    return records, [f"Passed over what is neither a question nor an answer: {left}."] if passed else []


def _unmarked(line: str) -> str:
    return line.strip()[mark.end() :] if (mark := _MARK.match(line.strip())) else line.strip()


def _letter(line: str) -> str:
    return found[1].upper() if (found := _CHOICE.match(line.strip())) else ""


def _record(line: str) -> Record:
    """The references follow `Answer:`, or the first bar that is in no bracket."""
    cut = _ANSWER_IN_LINE.search(line) or _first_bar(line)
    if cut is None:
        return {"question": line}
    return {"question": line[: cut.start()], "references": [*split_list(line[cut.end() :].strip())]}


def _first_bar(line: str) -> re.Match[str] | None:
    depth = 0
    for found in re.finditer(r"[()]|\s\|(\s|$)", line):
        depth = max(0, depth + (found[0] == "(") - (found[0] == ")"))
        if "|" in found[0] and not depth:
            return found
    return None


def _spreadsheet_rows(text: str) -> Records:
    try:
        rows = list(csv.reader(io.StringIO(text, newline=""), delimiter="\t", strict=True))
    except csv.Error:
        # A spreadsheet quotes only the cells that hold a line break, so these marks are part of the text.
        rows = [line.split("\t") for line in re.split(r"\r\n?|\n", text)]
    # Further columns go by their numbers, so that the user can say what they hold.
    return [
        (number, {{1: "question", 2: "references"}.get(place, str(place)): cell for place, cell in enumerate(row, 1)})
        for number, row in enumerate(rows, start=1)
    ]


def _blocks(lines: Lines, passed: list[tuple[int, str]]) -> Records:
    """A question runs on until its choices or its answer, or until an empty or a marked line starts the next.

    Lines that belong to nothing are added to `passed`.
    """
    records: Records = []
    record: Record = {}
    numbered: dict[str, Record] = {}
    last = 0
    labelled = any(_QUESTION.match(_unmarked(line)) for _, line in lines)
    for place, (number, line) in enumerate(lines):
        bare, apart = _unmarked(line), number > last + 1
        label, answer = _QUESTION.match(bare), _ANSWER.match(bare)
        choices = record.get("choices", [])
        # "A: shark" is an answer, unless "B: whale" follows.
        lettered = not answer or (place + 1 < len(lines) and _letter(lines[place + 1][1]) == "B")
        if record and lettered and "references" not in record and _letter(line) == chr(ord("A") + len(choices)):
            record["choices"] = [*choices, _CHOICE.sub("", line.strip(), count=1)]
        elif record and answer:
            _add_answer(numbered.get(answer[1], record), bare[answer.end() :])
        elif len(record) != 1 and (_HEADING.fullmatch(bare) or (record and not label and _OTHER_LABEL.match(bare))):
            passed.append((number, line))
        elif label or not record or (not labelled and (len(record) > 1 or apart or bare != line.strip())):
            records.append((number, record := _record(bare[label.end() :] if label else bare)))
            numbered |= {label[1]: record} if label and label[1] else {}
        elif len(record) == 1:
            record["question"] += "\n" * (1 + apart) + line
        elif record.get("references") and not apart and not (passed and passed[-1][0] == last):
            record["references"][-1] += f"\n{line}"
        else:
            passed.append((number, line))
        last = number
    return records


def _add_answer(record: Record, text: str) -> None:
    """`B) whale` names the choice B."""
    named = {f"{chr(ord('A') + place)} {choice}".casefold() for place, choice in enumerate(record.get("choices", ()))}
    whole = f"{_letter(text)} {_CHOICE.sub('', text, count=1)}".casefold() in named
    record.setdefault("references", []).extend([_letter(text)] if whole else split_list(text))
