"""What a set claims to measure, and whether its questions cover the sub-skills that this needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from juryroom.defaults import LEAST_SHARE
from juryroom.domain.estimates import estimate_frame
from juryroom.domain.findings import Finding
from juryroom.domain.scales import fold, folded
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.features.validity import scored as scored_sets
from juryroom.features.validity.scored import ScoredSet, stated, tidy
from juryroom.store import questions, statements
from juryroom.store.database import Database

CHECK = "uncovered sub-skills"
FEWEST_QUESTIONS = 10
MOST_SKILLS = 50

# One statement, with no name: {"statement": text, "skills": [{"name": text, "tags": [text]}]}.
_TOPIC = "construct"


@dataclass(frozen=True)
class Construct:
    """`skills` has each sub-skill's `tags`, its `questions`, how many are `scored`, and its `coverage`.

    `scores` has each agent's on each sub-skill. `unmapped` are the ids of the questions that belong to none, without
    the private ones, and `spare_tags` the set's tags that no sub-skill takes.
    """

    statement: str
    skills: pd.DataFrame
    scores: pd.DataFrame
    unmapped: tuple[str, ...]
    spare_tags: tuple[str, ...]
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]


def state(database: Database, set_name: str, statement: str, skills: Mapping[str, Sequence[str]]) -> None:
    if len(skills) > MOST_SKILLS:
        raise JuryroomError(f"A construct may have {MOST_SKILLS} sub-skills.")
    if not all(map(tidy, skills)) or len(folded(skills)) < len(skills):
        raise JuryroomError("Each sub-skill needs a name of its own.")
    if skills and not statement.strip():
        raise JuryroomError("Say what the set measures, such as: solving word problems in arithmetic.")
    stored = []
    for name, tags in skills.items():
        given = filter(None, map(tidy, [tags] if isinstance(tags, str) else tags))
        stored.append({"name": tidy(name), "tags": list({fold(tag): tag for tag in given}.values()) or [tidy(name)]})
    value = {"statement": statement.strip(), "skills": stored} if statement.strip() else None
    with database.write() as tables:
        statements.state(tables, questions.find_set(tables, set_name), _TOPIC, "", value)


def analyse(database: Database, marks: ScoredSet, *, private: bool = False) -> Construct:
    said = stated(database, marks, _TOPIC).get("", {"statement": "", "skills": []})
    keys, scored = marks.table.index, marks.table.notna().any(axis=1).to_numpy()
    rows, figures, mapped = [], [], np.zeros(len(keys), dtype=bool)
    ends = dict(zip(("lowest", "highest"), marks.scale.bounds, strict=True))
    for skill in said["skills"]:
        own = marks.tagged(skill["tags"])
        mapped |= own
        count, rated = int(own.sum()), int((own & scored).sum())
        enough = (rated if scored.any() else count) >= FEWEST_QUESTIONS
        coverage = "covered" if enough else "thin" if count else "uncovered"
        rows.append((skill["name"], skill["tags"], count, rated, coverage))
        figures += [
            ({"skill": skill["name"], "agent": agent, **ends}, marks.score(agent, keys[own])) for agent in marks.table
        ]
    skills = pd.DataFrame(rows, columns=["skill", "tags", "questions", "scored", "coverage"])
    taken = [tag for skill in said["skills"] for tag in skill["tags"]]
    unmapped = [question for question, inside in zip(marks.questions, mapped, strict=True) if rows and not inside]
    notes = list(marks.notes)
    if unknown := [quoted(tag) for tag in dict.fromkeys(taken) if fold(tag) not in folded(marks.tags)]:
        notes.insert(0, f"No question has the tag {listed(unknown)}.")
    return Construct(
        said["statement"],
        skills,
        estimate_frame(figures, ["skill", "agent", "lowest", "highest"]),
        tuple(question.key for question in unmapped if private or not question.private),
        tuple(tag for tag in marks.tags if fold(tag) not in folded(taken)),
        (_finding(skills, len(unmapped), marks),),
        tuple(notes),
    )


def findings(database: Database, scope: Scope) -> list[Finding]:
    return list(analyse(database, scored_sets.of(database, scope, lenient=True)).findings)


def _finding(skills: pd.DataFrame, unmapped: int, marks: ScoredSet) -> Finding:
    if skills.empty:
        advice = "State what the set measures and the sub-skills that this needs, and give each its tags."
        return Finding(CHECK, "", "not checked", "No sub-skills are stated.", advice)
    if not marks.tags:
        return Finding(CHECK, "", "not checked", "No question has a tag.", "Tag the questions by what they test.")
    uncovered, thin = (skills.skill[skills.coverage == kind] for kind in ("uncovered", "thin"))
    total, noun = len(marks.questions), "questions" if marks.why_none else "scored questions"
    covered = len(skills) - len(uncovered) - len(thin)
    parts = [f"{covered} of {counted(len(skills), 'sub-skill')} covered by {FEWEST_QUESTIONS} {noun} or more."]
    parts += [f"{words}: {listed(names)}." for words, names in (("Uncovered", uncovered), ("Thin", thin)) if len(names)]
    parts += [f"In no sub-skill: {unmapped:,} of {counted(total, 'question')}."] * bool(unmapped)
    evidence = " ".join(parts)
    if len(uncovered):
        advice = "The score says nothing about an uncovered sub-skill. Add or tag questions, or narrow the claim."
        return Finding(CHECK, "", "evidence", evidence, advice)
    if len(thin):
        return Finding(CHECK, "", "inconclusive", evidence, "Add questions to the thin sub-skills, and rate them.")
    if total - unmapped < LEAST_SHARE * total:
        advice = "Questions outside the construct still count in the score. Tag them, or archive them."
        return Finding(CHECK, "", "inconclusive", evidence, advice)
    return Finding(CHECK, "", "no evidence", evidence, "This rests on the tags. An independent indicator tests more.")
