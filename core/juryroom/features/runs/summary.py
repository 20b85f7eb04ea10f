"""A study's result in short, as Markdown for a pull request.

Every name and question stands in a code span. There GitHub renders nothing, links nothing and mentions nobody.
"""

import re
import unicodedata
from collections.abc import Iterator, Mapping

import pandas as pd

from juryroom.domain.records import Question
from juryroom.errors import counted, cut_short
from juryroom.features.runs.threshold import Check, Result
from juryroom.features.scores.history import Change

_LISTED, _LONGEST = 3, 100
_BASES = {"judges": "by the judges, unchecked", "corrected": "corrected by people's labels", "people": "by people"}
_MARKS = {True: "Pass", False: "**Fail**", None: "Score"}


def markdown(result: Result, changes: Mapping[tuple[str, str], Change], asked: Mapping[str, Question]) -> str:
    """`changes` are from the baseline, by agent and criterion. No private question among those `asked` is quoted."""
    run = result.run
    if run.state != "done":
        stored = f"{run.done - run.failed:,} of {counted(run.total, 'call')} stored, {run.failed:,} failed"
        return f"## Juryroom: no result\n\nThe run is not finished: {stored}.\n"
    tested = any(check.passed is not None for check in result.checks)
    verdict = "failed" if not result.passed else "passed" if tested else "no threshold"
    lines = [f"## Juryroom: {verdict}", ""]
    for check in result.checks:
        lines += _check(check, changes.get((check.agent, check.criterion)), asked)
    if not result.passed and all(check.passed is not False for check in result.checks):
        lines.append("- **Fail**: an agent has no rated answer on some criterion.")
    judges = ", ".join(map(code, run.judge_versions))
    about = [counted(run.questions, "question"), f"judged by {judges}", "intervals are 95%", run.spending]
    return "\n".join([*lines, "", " · ".join(filter(None, about)).replace("$", r"\$"), ""])


def code(text: str) -> str:
    """On one line, without control characters, and cut short if long."""
    plain = "".join(sign for sign in " ".join(text.split()) if unicodedata.category(sign) not in ("Cc", "Cf", "Cs"))
    plain = cut_short(plain, _LONGEST) or "no text"
    fence = "`" * (1 + max(map(len, re.findall("`+", plain)), default=0))
    return f"{fence} {plain} {fence}" if "`" in plain else f"`{plain}`"


def _check(check: Check, change: Change | None, asked: Mapping[str, Question]) -> Iterator[str]:
    mark = "Baseline" if check.is_baseline and check.passed is None else _MARKS[check.passed]
    least = "" if check.min_score is None else f"; it must reach {check.min_score:g}"
    yield f"- {mark}: {code(check.agent)} on {code(check.criterion)}: {check.score}, {_BASES[check.basis]}{least}"
    if check.is_baseline and check.passed is not None:
        yield "  - This is the baseline."
    if check.why:
        yield f"  - Why: {check.why}."
    if check.unscored:
        yield f"  - {counted(check.unscored, 'item')} with no score."
    if check.difference is None or check.difference.value is None or change is None:
        return
    gap = f"{check.difference.as_text('+z.3f')} on {check.difference.sample}"
    yield f"  - Against the baseline: {gap}. It may be up to {check.margin:g} below."
    for title, rows in (("Broken", change.broken), ("Fixed", change.fixed)):
        yield from _questions(title, rows, asked)
    flips = [f"{round((own.value or 0) * own.n):,} of {own.n:,} for {code(name)}" for name, own in change.flips.items()]
    yield f"  - Questions that flip between identical repeats: {', '.join(flips) or 'unknown without repeats'}."


def _questions(title: str, rows: pd.DataFrame, asked: Mapping[str, Question]) -> Iterator[str]:
    public = [asked[key] for key in rows.question_id if key in asked and not asked[key].private]
    hidden = f", of which {len(rows) - len(public):,} private" if len(public) < len(rows) else ""
    yield f"  - {title}: {counted(len(rows), 'question')}{hidden}"
    yield from (f"    - {code(question.text or question.key)}" for question in public[:_LISTED])
