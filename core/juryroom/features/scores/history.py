"""An agent's score over its versions, and what one change fixed and broke."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from juryroom.domain.estimate import Estimate
from juryroom.domain.estimates import estimate_frame, estimates_in
from juryroom.domain.scales import PASS_FAIL
from juryroom.domain.versions import explicit
from juryroom.errors import JuryroomError, counted, listed
from juryroom.features.scores import comparisons, costs, scoring, tables
from juryroom.features.scores.sheet import CORRECTED, COUNTS, JUDGES, Difference, Score, Sheet
from juryroom.frames import records

NO_REPEATS = "Neither version has answered a question twice, so nothing shows how many flip by chance."
_STEP_COLUMNS = ["before", "after", "basis", "p", "fixed", "broken", "unlike", "alike"]
_STEP_TYPES = {"p": "Float64", "fixed": "Int64", "broken": "Int64", "unlike": "string", "alike": "bool"}


@dataclass(frozen=True)
class History:
    """`versions` has each one's score, oldest first, and `costs` its mean `measure` per answer, if one is recorded.

    `differences` has each version minus the one `before`, on the questions that both have. `unlike` says how the two
    were not judged or asked alike, if so. Their own scores may be read against each other only if they are `alike`.
    """

    criterion: str
    agent: str
    title: str
    versions: pd.DataFrame
    differences: pd.DataFrame
    measure: str | None
    costs: pd.DataFrame
    notes: tuple[str, ...]

    def in_words(self) -> list[dict[str, object]]:
        """A row for each version, with each cell as text."""
        spent = dict(zip(self.costs.agent, estimates_in(self.costs), strict=True))
        steps = zip(records(self.differences), estimates_in(self.differences), strict=True)
        moves = [("", "", ""), *(_step_in_words(*step) for step in steps)]
        rows: list[dict[str, object]] = []
        for name, score, (gap, fixed, broken) in zip(
            self.versions.agent, estimates_in(self.versions), moves, strict=True
        ):
            figure = "not rated" if score.value is None else score.as_text("z.2f", why=False)
            rows.append({"Version": explicit(name), f"{self.title} (95%)": figure, "n": f"{score.n:,}"})
            rows[-1] |= {"Change (95%)": gap, "Fixed": fixed, "Broken": broken}
            if self.measure:
                cost = costs.figure_text(spent[name], self.measure, why=False) if name in spent else "unknown"
                rows[-1][f"{costs.MEASURES[self.measure].partition(' in ')[0]} per answer"] = cost
        return rows


def _step_in_words(step: Mapping[str, object], gap: Estimate) -> tuple[str, str, str]:
    if gap.value is None:
        return "not comparable", "", ""
    shared = f", on {gap.questions:,} shared" if step["unlike"] else ""
    return gap.as_text("+z.2f", why=False) + shared, f"{step['fixed']:,}", f"{step['broken']:,}"


@dataclass(frozen=True)
class Change:
    """`difference` is `after` minus `before`, whose scores here are on the questions that both have.

    `fixed` and `broken` have a row for each question whose mean score rose or fell, with the two answers, and whether
    it also `flips` between one version's repeats. `flips` has the share of questions that do, for each version with
    repeats, and `noise` says the same in words.
    """

    criterion: str
    before: str
    after: str
    before_score: Score
    after_score: Score
    difference: Difference
    sentence: str
    unlike: str | None
    fixed: pd.DataFrame
    broken: pd.DataFrame
    flips: dict[str, Estimate]
    noise: str
    notes: tuple[str, ...]

    @property
    def figures(self) -> str:
        before, after = (score.as_text(why=False) for score in (self.before_score, self.after_score))
        said = f"From {before} to {after}: a change of {self.difference.as_text('+z.3f', named=True)}."
        clipped = any(scoring.CLIPPED in (score.warning or "") for score in (self.before_score, self.after_score))
        return f"{said} A mean below 0 is shown as 0, but counts in full in the change." if clipped else said


def history(sheet: Sheet, agent: str, versions: Sequence[str]) -> History:
    own = sheet if sheet.scale.kind == "pairwise" else sheet.among(versions)
    scored = {row[0]["agent"]: row for row in tables.score_rows(own, "criterion", ())}
    absent = {"criterion": sheet.criterion.name, "panel": [], **dict.fromkeys(COUNTS, 0), **sheet.ends}
    rows = [scored.get(name) or ({**absent, "agent": name}, _no_score(sheet)) for name in versions]
    bases = {name: score.basis for name, (_, score) in zip(versions, rows, strict=True)}
    steps = []
    for before, after in pairwise(versions):
        two = sheet.among([before, after])
        gap, unlike = _difference(two, before, after)
        moved = comparisons.differing(scoring.pair(two, *_rows(two, after, before))) if gap.value is not None else None
        counts = (
            {} if moved is None else {"fixed": (moved.difference > 0).sum(), "broken": (moved.difference < 0).sum()}
        )
        alike = not unlike and bases[before] == bases[after] and sheet.scale.kind != "pairwise"
        steps.append(({"before": before, "after": after, "unlike": unlike, "alike": alike, **counts}, gap))
    spent = costs.costs(sheet.database, replace(sheet.scope, agents=None, raters=None))
    spent = replace(spent, agents=spent.agents[spent.agents.agent.isin(versions)])
    measure = next((name for name in ("cost", "tokens", *spent.known) if _has_some(spent, name)), None)
    pairs = ["A share of wins depends on the opponents met, so go by the differences."]
    return History(
        sheet.criterion.name,
        agent,
        tables.title(sheet),
        estimate_frame(rows, [name for name in tables.COLUMNS if name != "group"], tables.TYPES),
        estimate_frame(steps, _STEP_COLUMNS, _STEP_TYPES),
        measure,
        spent.of(measure or ""),
        (*(pairs if sheet.scale.kind == "pairwise" else ()), *own.notes),
    )


def change(sheet: Sheet, before: str, after: str) -> Change:
    if before == after:
        raise JuryroomError(f"Both names are {before}. Name two different versions.")
    sheet = sheet.among([before, after])
    gap, unlike = _difference(sheet, before, after)
    if gap.value is None:
        none = Score(None, None, None, 0, gap.reason)
        sentence, empty = f"The two cannot be compared: {unlike or gap.reason}.", comparisons.nothing_differs()
        lists = _in_time_order(empty).assign(flips=False)
        return Change(sheet.criterion.name, before, after, none, none, gap, sentence, unlike, lists, lists, {}, "", ())
    found = comparisons.head_to_head(sheet, after, before, "mean")
    both = scoring.pair(sheet, *_rows(sheet, after, before))
    flipped = {name: own for name, rows in ((before, both.b), (after, both.a)) if len(own := _flipped(rows))}
    unsteady = {question for own in flipped.values() for question in own.question_id[own.flips]}
    moved = _in_time_order(comparisons.with_texts(sheet, found))
    moved = moved.assign(flips=moved.question_id.isin(unsteady))
    fixed, broken = (moved[sign * moved.difference > 0].reset_index(drop=True) for sign in (1, -1))
    flips = {name: _share(sheet, own) for name, own in flipped.items()}
    by_judges = ["The lists rest on the verdicts on each answer, which labels on other answers do not correct."]
    return Change(
        *(sheet.criterion.name, before, after, found.b_score, found.a_score, gap, _sentence(before, after, gap)),
        *(unlike, fixed, broken, flips, _noise(flipped, fixed, broken)),
        (*found.notes, *(by_judges if gap.basis == CORRECTED else ())),
    )


def _rows(sheet: Sheet, first: str, second: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    return sheet.by_agent.get(first, sheet.rows[:0]), sheet.by_agent.get(second, sheet.rows[:0])


def _has_some(spent: costs.Costs, measure: str) -> bool:
    return bool((spent.of(measure).value > 0).any())


def _no_score(sheet: Sheet) -> Score:
    return Score(
        None, None, None, 0, f"none of its answers to the questions in view is rated on {sheet.criterion.name}"
    )


def _difference(two: Sheet, before: str, after: str) -> tuple[Difference, str | None]:
    """`after` minus `before`, and how they were not judged or asked alike, if so."""
    if lacking := [explicit(name) for name in (before, after) if name not in two.by_agent]:
        why = f"no answer of {' or '.join(lacking)} to the questions in view is rated on {two.criterion.name}"
        why = f"the two have not met in a pair on {two.criterion.name}" if two.scale.kind == "pairwise" else why
        return Difference(None, None, None, 0, why), why
    gap = scoring.difference(two, *_rows(two, after, before))
    if gap.reason == scoring.NO_JUDGE_IN_COMMON:
        panels = (
            f"{explicit(name)} was judged by {listed(two.agents[name].panel) or 'no judge that has a vote now'}"
            for name in (before, after)
        )
        return gap, ", and ".join(panels)
    if two.scale.kind in ("pairwise", "nominal"):
        return gap, None
    own, theirs = (set(rows.cell[rows.low.notna() | (gap.basis == CORRECTED)]) for rows in _rows(two, before, after))
    if own == theirs:
        return gap, None
    noun = "wording" if two.rows.cell.nunique() > two.rows.question.nunique() else "question"
    return gap, f"only {len(own & theirs):,} of their {counted(len(own | theirs), noun)} have a rated answer from both"


def _in_time_order(differing: pd.DataFrame) -> pd.DataFrame:
    """A comparison's `a` is the later version."""
    sides = {"a": "after", "b": "before"}
    parts = {name: name.partition("_") for name in differing.columns}
    return differing.rename(columns={name: f"{sides[s]}_{rest}" for name, (s, _, rest) in parts.items() if s in sides})


def _flipped(rows: pd.DataFrame) -> pd.DataFrame:
    """For each question with a wording that has two scores or more, whether any such wording's scores differ."""
    wordings = rows.groupby(["question_id", "formality"], sort=False).score.agg(["count", "min", "max"])
    wordings = wordings[wordings["count"] > 1]
    flips = (wordings["max"] - wordings["min"] > 1e-9).groupby("question_id", sort=False).any()
    return flips.rename("flips").reset_index()


def _share(sheet: Sheet, flipped: pd.DataFrame) -> Estimate:
    clusters = sheet.verdicts.clusters
    values, keys = flipped.flips.to_numpy(dtype=float), flipped.question_id
    found = scoring.summary(values, np.arange(len(values)), PASS_FAIL, clusters=clusters.units(keys))
    return clusters.described(found, keys)


def _noise(flipped: dict[str, pd.DataFrame], fixed: pd.DataFrame, broken: pd.DataFrame) -> str:
    if not flipped:
        return NO_REPEATS
    each = (
        f"{explicit(name)} flips on {own.flips.sum():,} of {counted(len(own), 'question')}"
        for name, own in flipped.items()
    )
    lists = {"fixed": fixed, "broken": broken}
    among = [f"{rows.flips.sum():,} of the {len(rows):,} {name}" for name, rows in lists.items() if len(rows)]
    include = f" Those include {' and '.join(among)}." if among and any(o.flips.any() for o in flipped.values()) else ""
    return f"Between identical repeats, {' and '.join(each)}.{include}"


def _sentence(before: str, after: str, gap: Difference) -> str:
    by, (before, after) = "By these judges, " if gap.basis == JUDGES else "", map(explicit, (before, after))
    sample = f"on {gap.sample}" + ("" if gap.p is None else f" ({comparisons.p_text(gap.p)})")
    if gap.p is not None and gap.p <= scoring.SIGNIFICANCE:
        better = "better" if (gap.value or 0) > 0 else "worse"
        return f"{by}{after} is {better} than {before}, by more than chance explains {sample}."
    why = f", as {gap.warning}" if gap.warning == scoring.NOT_FIRM else ". That does not show that they are equal"
    return f"{by}{after} cannot be told apart from {before} {sample}{why}."
