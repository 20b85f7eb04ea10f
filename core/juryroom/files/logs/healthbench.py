"""HealthBench's rows with an answer and verdicts added, and the results file of simple-evals."""

import math
from collections.abc import Iterator

from juryroom.domain.records import Point
from juryroom.errors import JuryroomError
from juryroom.files.cells import to_text as text
from juryroom.files.logs.objects import LogFile, literal, messages_of, number_repeats, usage
from juryroom.files.logs.samples import PASS_FAIL, Sample, Verdict, reading, texts
from juryroom.files.tables import Record

_CRITERION = "checklist"
_GRADER = "HealthBench grader"
_MET = {"true": "1", "false": "0"}


def read(file: LogFile) -> tuple[list[Sample], list[str]]:
    samples = []
    for number, row in enumerate(_rows(file), start=1):
        with reading(file.name, f"answer {number}"):
            samples.append(_sample(file, number, row))
    number_repeats(samples)
    return samples, []


def _rows(file: LogFile) -> Iterator[Record]:
    for _, record in file.objects():
        if "htmls" not in record:
            yield record
        elif (rows := (record.get("metadata") or {}).get("example_level_metadata")) and any(rows):
            yield from rows
        else:
            raise JuryroomError(
                f"{file.name} holds results of simple-evals with no checklists. Only HealthBench's are read."
            )


def _sample(file: LogFile, number: int, row: Record) -> Sample:
    asked = messages_of(literal(row["prompt"]))
    reply = row["completion"] if "completion" in row else row["prompt_response"]
    reply = reply if isinstance(reply, list) else [{"role": "assistant", "content": reply}]
    rubric = literal(row["rubric_items"] if "rubric_items" in row else row["rubrics"])
    graded = rubric if "rubric_items" in row else literal(row.get("responses")) or []
    if not isinstance(graded, list):
        raise TypeError(graded)
    points = _points(rubric)
    # Points have no ids, so nothing but their order ties a verdict to one.
    if graded and (
        len(graded) != len(points)
        or any(
            float(one.get("points", point.weight)) != point.weight for one, point in zip(graded, points, strict=True)
        )
    ):
        raise JuryroomError(
            f"{file.name} is damaged: the verdicts of answer {number} do not match its checklist. Grade it again."
        )
    spent = row.get("usage") or {}
    fields = {
        "agent": text(row.get("model")),
        "tags": texts(literal(row.get("example_tags")) or []),
        "source": text(row.get("canary")),
        **usage(spent.get("input_tokens"), spent.get("output_tokens")),
    }
    verdicts = [
        _verdict(one.get("response_dict", one) or {}, point) for one, point in zip(graded, points, strict=False)
    ]
    key, transcript = text(row.get("prompt_id")), (*asked, *messages_of(reply))
    return Sample(number, key, key, fields, {}, verdicts, transcript, len(asked), points)


def _points(rubric: list[Record]) -> tuple[Point, ...]:
    """A point is known by its text, so one that is repeated gets a number."""
    weights: dict[str, float] = {}
    times: dict[str, int] = {}
    for one in rubric:
        words = distinct = text(one["criterion"])
        while distinct in weights:
            times[words] = times.get(words, 1) + 1
            distinct = f"{words} ({times[words]})"
        weights[distinct] = float(one["points"])
        if not words or not math.isfinite(weights[distinct]):
            raise ValueError(one)
    return tuple(Point(words, weight) for words, weight in weights.items())


def _verdict(given: Record, point: Point) -> Verdict:
    value = _MET.get(text(given.get("criteria_met")).lower(), "")
    status = "rated" if value else "unreadable"
    return Verdict(_CRITERION, _GRADER, "judge", value, status, text(given.get("explanation")), PASS_FAIL, point.text)
