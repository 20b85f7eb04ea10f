"""promptfoo's assertions: who made them, on which criterion, and which are no verdict."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from juryroom.domain.scales import fold, write_number
from juryroom.files.cells import to_text as text
from juryroom.files.logs.samples import CORRECT, PASS_FAIL, SHARE, Verdict, cause, scrubbed, spelled
from juryroom.files.tables import Record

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
class Check:
    """An assertion of weight 0 always passes, so only its score means something."""

    verdict: Verdict
    score: float
    weightless: bool


def checks_of(results: Sequence[Record], default_judge: object) -> list[Check]:
    """Assertions of one type and value judge the same thing, even under different metric names."""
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
        names = [(judged and _model(r["assertion"].get("provider") or default_judge)) or kind for r in group]
        uses: Counter[str] = Counter()
        for result, name, metric in zip(group, names, metrics, strict=True):
            uses[name] += 1
            if names.count(name) > 1:
                name += f" ({metric})" if metric and metrics.count(metric) == 1 else f" #{uses[name]}"
            checks.append(
                _check(result, criterion, name, "human" if kind == "human" else "judge" if judged else "rule")
            )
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


def _check(result: Record, criterion: str, rater: str, kind: str) -> Check:
    status, reason = _status(result), text(result.get("reason"))
    if not isinstance(result["pass"], bool):
        raise TypeError(result["pass"])
    value = spelled(result["pass"]) if status == "rated" else ""
    verdict = Verdict(
        criterion, text(rater), kind, value, status, scrubbed(reason) if value else cause(reason), PASS_FAIL
    )
    return Check(verdict, float(spelled(result["score"]) or value or 0), result["assertion"].get("weight") == "0")


def verdicts(rows: Sequence[Sequence[Check]]) -> Iterator[list[Verdict]]:
    """For each row, a verdict by each rater on each criterion, and its score too where that says more."""
    every = [check for row in rows for check in row]
    scored = {_slot(c) for c in every if c.weightless or (c.verdict.value and c.score != float(c.verdict.value))}
    unbounded = {check.verdict.criterion for check in every if not 0 <= check.score <= 1}
    for row in rows:
        slots: dict[tuple[str, str], list[Check]] = defaultdict(list)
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


def _slot(check: Check) -> tuple[str, str]:
    return fold(check.verdict.criterion), fold(check.verdict.rater)


def _all_of(parts: Sequence[Verdict]) -> Verdict:
    """One rater's several assertions pass only together. One that fails decides, even if another gave no verdict."""
    deciding = [v for v in parts if v.value == "0"] or [v for v in parts if not v.value] or parts
    return replace(deciding[0], justification="\n".join(dict.fromkeys(verdict.justification for verdict in deciding)))
