"""promptfoo's results, as JSON or JSONL: a row for each test, prompt, provider and repeat, with its assertions."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from juryroom.domain.scales import fold, write_number
from juryroom.errors import counted, listed, quoted
from juryroom.files.cells import to_text as text
from juryroom.files.logs.columns import ID_NAMES, digest, find, question_and_context, take
from juryroom.files.logs.samples import (
    CORRECT,
    PASS_FAIL,
    SHARE,
    Sample,
    Verdict,
    cause,
    parse,
    reading,
    scrubbed,
    spelled,
    texts,
)
from juryroom.files.questions import REFERENCE_NAMES
from juryroom.files.tables import Record

# A row that merely failed an assertion has an error too, with the reason 1.
_ERROR = "2"

_RUBRICS = ("llm-rubric", "g-eval", "model-graded-closedqa", "agent-rubric", "search-rubric")
_JUDGES = (
    *_RUBRICS, "factuality", "model-graded-factuality", "answer-relevance", "context-faithfulness", "context-recall",
    "context-relevance", "conversation-relevance", "select-best", "moderation", "trajectory:goal-success",
)  # fmt: skip
# Every other type, such as latency, cost or is-json, is a criterion of its own.
_OF_CORRECTNESS = (
    *_RUBRICS, "factuality", "model-graded-factuality", "equals", "contains", "icontains", "contains-any",
    "contains-all", "icontains-any", "icontains-all", "starts-with", "regex", "similar", "levenshtein",
    "javascript", "python", "ruby", "assert-set", "human",
)  # fmt: skip
# Scripts, embeddings and older versions' judges fail without the mark graderError.
_UNREADABLE = re.compile(
    r"Could not extract JSON|Grader response contained neither|Error parsing output"
    r"|(llm-rubric|Model grader) produced (a )?malformed response"
)
_FAILED = re.compile(
    r"Custom function threw error|(Python|Ruby) code execution failed|API (call )?error|No output$"
    r"|Could not perform remote grading|Embedding not found|Invalid similarity score|Unknown error fetching"
)


@dataclass(frozen=True)
class _Check:
    """An assertion of weight 0 always passes, so only its score means something."""

    verdict: Verdict
    score: float
    weightless: bool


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
    for sample, verdicts in zip(samples, _verdicts(checks), strict=True):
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


def _checks(row: Record) -> list[_Check]:
    """Assertions of one type and value judge the same thing, even under different metric names."""
    results = (row.get("gradingResult") or {}).get("componentResults") or []
    if not results and row.get("failureReason") == _ERROR:
        failure = {"pass": False, "score": "0", "reason": row.get("error"), "metadata": {"graderError": True}}
        results = [failure | {"assertion": assertion} for assertion in row["testCase"].get("assert") or ()]
    default_judge = (row["testCase"].get("options") or {}).get("provider")
    groups: dict[tuple[str, str], list[Record]] = defaultdict(list)
    for result in _separate(results):
        assertion = result["assertion"]
        groups[text(assertion["type"]), text(assertion.get("value"))].append(result)
    checks = []
    rubrics = 0
    for (kind, _), group in groups.items():
        plain = kind.removeprefix("not-")
        metrics = [text(result["assertion"].get("metric")) for result in group]
        if metrics[0] and len(set(metrics)) == 1:
            criterion = metrics[0]
        elif plain in _RUBRICS:
            rubrics += 1
            criterion = CORRECT if rubrics == 1 else f"rubric {rubrics}"
        else:
            criterion = CORRECT if plain in _OF_CORRECTNESS else kind
        judged = plain in _JUDGES or plain.startswith("promptfoo:redteam")
        rater_kind = "human" if kind == "human" else "judge" if judged else "rule"
        names = [(judged and _model(r["assertion"].get("provider") or default_judge)) or kind for r in group]
        uses: Counter[str] = Counter()
        for result, name, metric in zip(group, names, metrics, strict=True):
            uses[name] += 1
            if names.count(name) > 1:
                name += f" ({metric})" if metric and metrics.count(metric) == 1 else f" #{uses[name]}"
            checks.append(_check(result, criterion, name, rater_kind))
    return checks


def _separate(results: Sequence[Record]) -> Iterator[Record]:
    """A result's parts follow it in the list. A set of judges counts as its parts, and anything else as a whole."""
    index = 0
    while index < len(results):
        result = results[index]
        parts = result.get("componentResults") or []
        index += 1 + len(parts)
        if result.get("assertion") or not parts:
            yield result | {"assertion": result.get("assertion") or {"type": "assertion"}}
            continue
        about = (result.get("metadata") or {}).get("assertionSet") or {}
        named = {"metric": about["metric"]} if about.get("metric") else {}
        if all(part["assertion"]["type"].removeprefix("not-") in _JUDGES for part in parts):
            yield from (part | {"assertion": named | part["assertion"]} for part in parts)
        else:
            broken = next((part for part in parts if _status(part) != "rated"), None)
            yield (broken if broken and not result["pass"] else result) | {"assertion": {"type": "assert-set"} | named}


def _model(provider: object) -> str:
    if isinstance(provider, dict):
        return _model(provider.get("label") or provider.get("id") or provider.get("text") or provider.get("modelName"))
    return scrubbed(provider) if isinstance(provider, str) else ""


def _status(result: Record) -> str:
    reason, marked = text(result.get("reason")), (result.get("metadata") or {}).get("graderError")
    if not marked and spelled(result["score"]) not in ("0", ""):
        return "rated"
    return "unreadable" if _UNREADABLE.match(reason) else "failed" if marked or _FAILED.match(reason) else "rated"


def _check(result: Record, criterion: str, rater: str, kind: str) -> _Check:
    status, reason = _status(result), text(result.get("reason"))
    if not isinstance(result["pass"], bool):
        raise TypeError(result["pass"])
    value = spelled(result["pass"]) if status == "rated" else ""
    why = scrubbed(reason) if value else cause(reason)
    verdict = Verdict(criterion, text(rater), kind, value, status, why, PASS_FAIL)
    return _Check(verdict, float(spelled(result["score"]) or value or 0), result["assertion"].get("weight") == "0")


def _verdicts(rows: Sequence[Sequence[_Check]]) -> Iterator[list[Verdict]]:
    """For each row, a verdict by each rater on each criterion, and its score too where that says more."""
    every = [check for row in rows for check in row]
    scored = {_slot(c) for c in every if c.weightless or (c.verdict.value and c.score != float(c.verdict.value))}
    unbounded = {check.verdict.criterion for check in every if not 0 <= check.score <= 1}
    for row in rows:
        slots: dict[tuple[str, str], list[_Check]] = defaultdict(list)
        for check in row:
            slots[_slot(check)].append(check)
        found = []
        for slot, checks in slots.items():
            if weighted := [check.verdict for check in checks if not check.weightless]:
                found.append(_all_of(weighted))
            if slot in scored:
                whole = next((c.verdict for c in checks if not c.verdict.value), _all_of([c.verdict for c in checks]))
                value = whole.value and write_number(fmean(check.score for check in checks))
                scale = "" if whole.criterion in unbounded else SHARE
                found.append(replace(whole, criterion=f"{whole.criterion} score", value=value, scale=scale))
        yield found


def _slot(check: _Check) -> tuple[str, str]:
    return fold(check.verdict.criterion), fold(check.verdict.rater)


def _all_of(parts: Sequence[Verdict]) -> Verdict:
    """One rater's several assertions pass only together. One that fails decides, even if another gave no verdict."""
    deciding = [v for v in parts if v.value == "0"] or [v for v in parts if not v.value] or parts
    return replace(deciding[0], justification="\n".join(dict.fromkeys(verdict.justification for verdict in deciding)))
