"""The report's paragraph on methods: counts, versions and seeds, enough to cite and to repeat."""

import json
from functools import cache
from importlib.metadata import version

import pandas as pd

from juryroom.domain.records import digest
from juryroom.errors import counted
from juryroom.features.ratings import subset
from juryroom.features.report.figures import Figures
from juryroom.stats import resampling
from juryroom.store import draws, members, questions, runs

_LIBRARIES = {"dspy": "DSPy", "numpy": "NumPy", "scipy": "SciPy", "scikit-learn": "scikit-learn", "duckdb": "DuckDB"}
_KINDS = {"human": "person", "model-labelled": "model-labelled, not a person"}
_SETTINGS = {"temperature": "temperature", "max_tokens": "token limit", "style": "style"}
_CHECKLIST = (
    "An item is one point of a question's checklist. An answer's score is the weights of the points met over the sum "
    "of the positive weights, and only the mean over questions is clipped to 0 to 1."
)


@cache
def software() -> str:
    libraries = ", ".join(f"{name} {version(package)}" for package, name in _LIBRARIES.items())
    return f"The figures were worked out by Juryroom {version('juryroom')}, with {libraries}."


def paragraph(figures: Figures) -> str:
    table, scope, items = figures.table, figures.scope, figures.table.items
    criterion_id = figures.gate.sample.criterion_id
    with questions.reading(figures.database, scope.set_name) as (tables, set_id):
        current = questions.current(tables, set_id)
        every_agent, every_rater = members.every(tables, "agents", set_id), members.every(tables, "raters", set_id)
        drawn = draws.of_criterion(tables, criterion_id)[["number", "seed"]].to_numpy()
        made = [run for run in reversed(runs.of_set(tables, set_id)) if scope.run in (None, run["number"])]
    answering = set(pd.concat([items.agent, items.other_agent.dropna()]))
    agents = [_described(one) for one in every_agent if one["name"] in answering]
    # Of many raters it names the judges behind the scores, and some of the others.
    shown, voting = subset.of(table), [judge.name for judge in figures.sheet.candidates.predicting]
    named = {*table.raters.id[shown.columns], *table.raters.id[subset.named(table, voting)]}
    raters = [_described(one) for one in every_rater if one["id"] in named]
    if len(raters) < len(table.raters):
        raters.append(f"and {len(table.raters) - len(raters):,} more")
    verdicts, ruled = int(pd.notna(table.values).sum()), int(items.ruling.notna().sum())
    fingerprint, repeats = digest(sorted(version.basis for version in current)), items.repeat.nunique()
    rubric = f" of the rubric {table.criterion.rubric}" if table.criterion.rubric else ""
    agents_failed, missing = figures.board.agents[["agent_failures", "missing"]].sum()
    sentences = [
        f"The set {scope.set_name} has {counted(len(current), 'question')} (fingerprint {fingerprint}).",
        f"The figures cover {counted(len(items), 'item')} on {counted(items.question_id.nunique(), 'question')}"
        f"{'' if scope.run is None else f' from run {scope.run}'}, in {counted(items.formality.nunique(), 'wording')}"
        f"{f' and up to {repeats} repeats' if repeats > 1 else ''}, "
        f"from {counted(len(agents), 'agent')}: {'; '.join(agents)}.",
        f"They were rated on {table.criterion.name}{rubric} ({table.criterion.scale}) by "
        f"{counted(len(table.raters), 'rater')}: {'; '.join(raters)}.",
        f"There are {counted(verdicts, 'verdict')} and {counted(ruled, 'ruling')}. "
        f"The scale's worst value goes to {counted(int(agents_failed), 'answer')} that an agent failed to give. "
        f"The intervals allow for the worst and the best of {counted(int(missing), 'missing verdict')}. "
        f"Left out: {counted(table.stale, 'item')} whose question has since changed.",
        *(
            f"Run {run['number']} ({run['created']:%Y-%m-%d}) made {run['done']:,} of {counted(run['total'], 'call')} "
            f"with version {run['plan'].get('rubric_version', 1)} of its rubric."
            for run in made
        ),
        *(f"Draw {number} of items for people to label had the seed {seed}." for number, seed in drawn),
        figures.board.source,
        *([_CHECKLIST] if table.is_checklist else []),
        "Intervals are 95% and treat a question's wordings and repeats, a template's instances, and a conversation's "
        "turns as one unit.",
        *_named("Scores use", figures.board.agents.method),
        *_named("Neighbours are compared, under Holm's correction, by", figures.board.neighbours.test),
        f"Resampled figures use {resampling.RESAMPLES:,} draws from the seed {resampling.SEED}.",
    ]
    return " ".join(sentences)


def _described(member: members.Member) -> str:
    """Never an address or a path: the report leaves this machine."""
    kind = [_KINDS.get(member["kind"], member["kind"])] if "kind" in member else []
    if member["spec"] is None:
        return f"{member['name']} ({', '.join(kind if member.get('kind') == 'human' else [*kind, 'imported'])})"
    spec = json.loads(member["spec"])
    model = [spec["source"]] if spec["kind"] in ("hub", "served") and spec["source"] != member["name"] else []
    settings = [f"{words} {spec[name]}" for name, words in _SETTINGS.items() if spec.get(name) is not None]
    return f"{member['name']} ({', '.join([*kind, *model, *settings, f'version {digest(spec)[:8]}'])})"


def _named(opening: str, methods: pd.Series) -> list[str]:
    names = [name for name in methods.dropna().unique() if name]
    return [f"{opening}: {'; '.join(names)}."] if names else []
