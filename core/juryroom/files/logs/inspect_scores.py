"""Inspect AI's scores: who gave them, on which criterion, and which are no verdict."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

from juryroom.domain.scales import fold, read_number
from juryroom.errors import listed
from juryroom.files.cells import to_text as text
from juryroom.files.logs.samples import CORRECT, PASS_FAIL, SHARE, Verdict, scrubbed, spelled
from juryroom.files.tables import Record

_LETTERS = {"C": "1", "P": "0.5", "I": "0", "N": "0"}
_WORDS = {"yes": "1", "true": "1", "no": "0", "false": "0"}
_NO_VERDICT = {"grader_failed": "unreadable", "scoring_failed": "failed", "excluded": "skipped"}
# Older versions gave such a reply the grade I.
_NO_GRADE = "Grade not found in model output"
_LIST = "list"
_MODEL_OPTION = re.compile(r"(model|grader|judge)(_name|_role)?$")

Series = tuple[str, int | None, str]


@dataclass(frozen=True)
class Score:
    """`vote` is a judge's place in a panel; `key` is that of a score with several values."""

    scorer: str
    vote: int | None
    key: str
    value: str
    status: str
    explanation: str
    edited: bool

    @property
    def series(self) -> Series:
        return self.scorer, self.vote, self.key


def scores_of(scores: Record) -> list[Score]:
    found: list[Score] = []
    for scorer, score in scores.items():
        panel = (score.get("metadata") or {}).get("panel")
        # A score that was edited afterwards no longer follows from its votes.
        if isinstance(panel, dict) and "votes" in panel and not score.get("history"):
            failures = {int(failure["index"]): failure for failure in panel["failures"]}
            for vote, value in enumerate(panel["votes"]):
                found += _split(scorer, vote, value, failures.get(vote, {}))
        else:
            found += _split(scorer, None, score["value"], score)
    return found


def _split(scorer: str, vote: int | None, given: object, about: Record) -> Iterator[Score]:
    explanation = text(about.get("explanation"))
    failure = "unreadable" if explanation.startswith(_NO_GRADE) else _NO_VERDICT.get(about.get("reason", ""))
    for key, raw in given.items() if isinstance(given, dict) else [("", given)]:
        value = "" if failure or isinstance(raw, list) else spelled(raw)
        status = _LIST if isinstance(raw, list) else "rated" if value else failure or "unreadable"
        why = explanation if value else scrubbed(explanation)
        yield Score(text(scorer), vote, text(key), value, status, why, bool(about.get("history")))


class Scorers:
    """A series is what one scorer, or one judge of its panel, says under one key. Each gets a rater and a criterion."""

    def __init__(self, header: Record, graders: dict[str, str], scores: Sequence[Score]) -> None:
        self._run, self._graders = header["eval"], graders
        self._specs = _specs(header)
        lists = dict.fromkeys(score.scorer for score in scores if score.status == _LIST)
        keyed = {score.scorer for score in scores if score.key}
        panels = dict.fromkeys(score.scorer for score in scores if score.vote is not None)
        self._values: dict[Series, set[str]] = defaultdict(set)
        for score in scores:
            if score.scorer not in lists and (score.key or score.value or score.scorer not in keyed):
                self._values[score.series] |= {score.value} - {""}
        if scores:
            # A scorer that raised an error on every sample left no score at all.
            silent = self._specs.keys() - {score.scorer for score in scores}
            self._values |= {(scorer, None, ""): set() for scorer in sorted(silent)}
        self._blanks = self._plan()
        self._graded = {series for series, values in self._values.items() if _range(values) != "word"}
        self.notes = [f"Left out the scores that are lists: {listed(lists)}."] if lists else []
        if edited := dict.fromkeys(score.scorer for score in scores if score.edited):
            self.notes.append(f"Some scores of {listed(edited)} were edited after the run, and count as the scorer's.")
        if panels:
            self.notes.append(f"Each vote in {listed(panels)} is a rater. The verdict combined from them is left out.")
        if any("P" in self._values[series] for series in self._graded):
            self.notes.append("Partial credit (P) is 0.5 on a scale from 0 to 1, as in Inspect.")

    def verdicts(self, scores: Sequence[Score], error: str) -> list[Verdict]:
        """With `error`, the scorers that gave nothing failed."""
        given = {score.series: score for score in scores}
        ran = {score.scorer for score in scores}
        verdicts = []
        for series, blank in self._blanks.items():
            whole = given.get((*series[:2], ""))
            if score := given.get(series) or (whole if whole and not whole.value else None):
                # Among grades such as A, B and C, the C does not mean correct.
                value = _number(score.value) if series in self._graded else score.value
                verdicts.append(replace(blank, value=value, status=score.status, justification=score.explanation))
            elif error and series[0] not in ran:
                verdicts.append(replace(blank, status="failed", justification=error))
        return verdicts

    def _plan(self) -> dict[Series, Verdict]:
        models = {series[:2]: self._model(*series[:2]) for series in self._values}
        uses = Counter(map(fold, models.values()))
        criteria = {series: self._criterion(series[0], series[2], values) for series, values in self._values.items()}
        ranges: dict[str, set[str]] = defaultdict(set)
        for series, criterion in criteria.items():
            ranges[fold(criterion)] |= {_range(self._values[series])} - {""}
        blanks = {}
        for series, criterion in criteria.items():
            scorer, vote, _ = series
            model, label = models[scorer, vote], scorer if vote is None else f"{scorer} vote {vote + 1}"
            rater = label if not model else model if uses[fold(model)] == 1 else f"{model} ({label})"
            judge = model or vote is not None or scorer.startswith("model_graded")
            apart = len(ranges[fold(criterion)]) > 1 and _range(self._values[series]) not in ("share", "")
            blanks[series] = Verdict(
                f"{criterion} ({scorer})" if apart else criterion, rater, "judge" if judge else "rule"
            )
        scales = {name: self._scale(name, blanks) for name in {blank.criterion for blank in blanks.values()}}
        return {series: replace(blank, scale=scales[blank.criterion]) for series, blank in blanks.items()}

    def _spec(self, scorer: str) -> Record:
        return self._specs.get(scorer, {"name": scorer, "options": {}, "metrics": ""})

    def _model(self, scorer: str, vote: int | None) -> str:
        options = self._spec(scorer)["options"]
        model = options.get("model")
        if not model and scorer.startswith("model_graded"):
            model = (self._run.get("model_roles") or {}).get(options.get("model_role", "grader"))
        if isinstance(model, list):
            model = None if vote is None else model[vote]
        elif not model and vote is None:
            model = self._graders.get(scorer)
        return scrubbed(text(model["model"] if isinstance(model, dict) else model))

    def _criterion(self, scorer: str, key: str, values: set[str]) -> str:
        spec = self._spec(scorer)
        lettered = bool(values) and values <= _LETTERS.keys()
        if key:
            return key
        if lettered or ("accuracy" in spec["metrics"] and _range(values) in ("share", "")):
            return CORRECT
        # One scorer used twice measures one thing only if nothing but its model differs.
        twins = [
            {option: value for option, value in other["options"].items() if not _MODEL_OPTION.search(option)}
            for other in self._specs.values()
            if other["name"] == spec["name"]
        ]
        return text(spec["name"]) if all(twin == twins[0] for twin in twins) else scorer

    def _scale(self, criterion: str, blanks: dict[Series, Verdict]) -> str:
        members = [series for series, blank in blanks.items() if blank.criterion == criterion]
        values = {value for series in members for value in self._values[series]}
        if _range(values) not in ("share", "") or not (criterion == CORRECT or values & _LETTERS.keys()):
            return ""
        partial = any(self._spec(scorer)["options"].get("partial_credit") for scorer, _, _ in members)
        return SHARE if partial or set(map(_number, values)) - {"0", "1"} else PASS_FAIL


def _specs(header: Record) -> dict[str, Record]:
    """Each scorer under the name that its scores have: a second `match` is `match1`."""
    specs: dict[str, Record] = {}
    for spec in header["eval"].get("scorers") or ():
        base = spec["name"].rpartition("/")[2]
        name = next(name for n in count() if (name := f"{base}{n or ''}") not in specs)
        specs[name] = {"name": base, "options": spec.get("options") or {}, "metrics": str(spec.get("metrics"))}
    for result in (header.get("results") or {}).get("scores") or ():
        spec = specs.setdefault(result["scorer"], {"name": result["scorer"], "options": {}, "metrics": ""})
        spec["options"] = {**(result.get("params") or spec["options"])}
        spec["metrics"] += str(result.get("metrics"))
    return specs


def _number(value: str) -> str:
    return _LETTERS.get(value) or _WORDS.get(value.lower(), value)


def _range(values: set[str]) -> str:
    numbers = [number for value in values if (number := read_number(_number(value))) is not None]
    if len(numbers) < len(values):
        return "word"
    return "" if not values else "share" if all(0 <= number <= 1 for number in numbers) else "number"
