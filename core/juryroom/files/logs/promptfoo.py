"""promptfoo's results, as JSON or JSONL: a row for each test, prompt, provider and repeat."""

import re
from collections import Counter

from juryroom.domain.scales import fold
from juryroom.errors import counted, listed, quoted
from juryroom.files.cells import to_text as text
from juryroom.files.logs import promptfoo_checks
from juryroom.files.logs.columns import ID_NAMES, digest, find, question_and_context, take
from juryroom.files.logs.samples import Sample, cause, parse, reading, scrubbed, texts
from juryroom.files.questions import REFERENCE_NAMES
from juryroom.files.tables import Record

# A row that merely failed an assertion has an error too, with the reason 1.
_ERROR = "2"


def read(name: str, data: str) -> tuple[list[Sample], list[str]]:
    values = parse(name, data)
    rows = values if "promptIdx" in values[0] else [row for value in values for row in value["results"]["results"]]
    columns: dict[int, tuple[str, str]] = {}
    order = []
    for position, row in enumerate(rows, start=1):
        with reading(name, f"result {position}"):
            provider = scrubbed(text(row["provider"].get("label") or row["provider"]["id"]))
            columns.setdefault(int(row["promptIdx"]), (provider, text(row["prompt"]["label"])))
            order.append((int(row["testIdx"]), int(row["promptIdx"]), position))
    agents, notes = _agents(columns)
    templates = " ".join(label for _, label in columns.values())
    prompted = {word for tag in re.findall(r"\{\{(.*?)\}\}", templates) for word in re.findall(r"\w+", tag)}

    samples, checks = [], []
    asked: Counter[tuple[int, str]] = Counter()
    for _, column, position in sorted(order):
        with reading(name, f"result {position}"):
            row = rows[position - 1]
            sample = _sample(position, row, prompted)
            asked[column, sample.place] += 1
            repeat = int(row["repeatIndex"]) + 1 if "repeatGroupId" in row else asked[column, sample.place]
            sample.fields |= {"agent": agents[column], "repeat": repeat}
            samples.append(sample)
            checks.append([] if sample.fields["answer_status"] == "failed" else _checks(row))
    for sample, verdicts in zip(samples, promptfoo_checks.verdicts(checks), strict=True):
        sample.verdicts = verdicts
    if failed := sum(check.verdict.status != "rated" for row in checks for check in row):
        notes.append(f"{counted(failed, 'assertion')} gave no verdict. promptfoo's own figures count each as a fail.")
    return samples, notes


def _agents(columns: dict[int, tuple[str, str]]) -> tuple[dict[int, str], list[str]]:
    """Each provider with each prompt is an agent."""
    prompts = list(dict.fromkeys(columns[index][1] for index in sorted(columns)))
    agents = {}
    uses: Counter[str] = Counter()
    for index, (provider, prompt) in sorted(columns.items()):
        agent = f"{provider} / prompt {prompts.index(prompt) + 1}" if prompts[1:] else provider
        uses[fold(agent)] += 1
        agents[index] = agent if uses[fold(agent)] == 1 else f"{agent} #{uses[fold(agent)]}"
    named = listed(f"prompt {n} is {quoted(scrubbed(prompt))}" for n, prompt in enumerate(prompts, start=1))
    return agents, [f"Each provider with each prompt is an agent: {named}."] if prompts[1:] else []


def _sample(position: int, row: Record, prompted: set[str]) -> Sample:
    given = {key: value for key, value in row["vars"].items() if not key.startswith("_") and key != "sessionId"}
    metadata = {**(row["testCase"].get("metadata") or {})}
    key = text(take(metadata, ID_NAMES) or take(given, ID_NAMES))
    place = text(row.get("repeatGroupId")) or digest([key, given])
    # What a prompt shows to the agent is no reference, whatever its name.
    reference = find({k: v for k, v in given.items() if k not in prompted}, (*REFERENCE_NAMES, "answer"))
    fields: Record = {"references": texts(given.pop(reference)) if reference else []}
    fields |= question_and_context(given)
    fields["question"] = fields["question"] or text(row["testCase"].get("description") or row["prompt"]["raw"])
    response = row.get("response") or {}
    if response.get("error") or response.get("output") is None:
        fields |= {"answer": cause(response.get("error") or row.get("error")), "answer_status": "failed"}
    else:
        status = "cut off" if response.get("finishReason") == "length" else "answered"
        fields |= {"answer": text(response["output"]), "answer_status": status}
    return Sample(position, place, key, fields, metadata)


def _checks(row: Record) -> list[promptfoo_checks.Check]:
    results = (row.get("gradingResult") or {}).get("componentResults") or []
    if not results and row.get("failureReason") == _ERROR:
        failure = {"pass": False, "score": "0", "reason": row.get("error"), "metadata": {"graderError": True}}
        results = [failure | {"assertion": assertion} for assertion in row["testCase"].get("assert") or ()]
    return promptfoo_checks.checks_of(results, (row["testCase"].get("options") or {}).get("provider"))
