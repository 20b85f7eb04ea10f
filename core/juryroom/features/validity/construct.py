"""What a set claims to measure, and whether its questions cover the sub-skills that this needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from juryroom.defaults import LEAST_SHARE
from juryroom.domain.estimates import estimate_frame
from juryroom.domain.findings import Finding
from juryroom.domain.scales import fold, folded
from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.features.validity.scored import ScoredSet, tidy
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

    `scores` has each agent's score on each sub-skill. `unmapped` are the ids of the public questions that belong to no
    sub-skill, and `spare_tags` are the set's tags that no sub-skill uses.
    """

    statement: str
    skills: pd.DataFrame
    scores: pd.DataFrame
    unmapped: tuple[str, ...]
    spare_tags: tuple[str, ...]
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]


class _Skill(NamedTuple):
    skill: str
    tags: list[str]
    questions: int
    scored: int
    coverage: str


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


def analyse(scored: ScoredSet, *, private: bool = False) -> Construct:
    statement, skills = _stated(scored)
    lowest, highest = scored.scale.bounds
    scores = []
    for skill in skills:
        keys, labels = scored.table.index[scored.tagged(skill.tags)], {"lowest": lowest, "highest": highest}
        scores += [({"skill": skill.skill, "agent": name} | labels, scored.score(name, keys)) for name in scored.agents]
    used = [tag for skill in skills for tag in skill.tags]
    unmapped = [one for one, mapped in zip(scored.questions, scored.tagged(used), strict=True) if skills and not mapped]
    notes = scored.notes
    if unknown := [quoted(tag) for tag in dict.fromkeys(used) if fold(tag) not in folded(scored.tags)]:
        notes = (f"No question has the tag {listed(unknown)}.", *notes)
    return Construct(
        statement,
        pd.DataFrame(skills, columns=_Skill._fields),
        estimate_frame(scores, ["skill", "agent", "lowest", "highest"]),
        tuple(question.key for question in unmapped if private or not question.private),
        tuple(tag for tag in scored.tags if fold(tag) not in folded(used)),
        (finding(scored),),
        notes,
    )


def finding(scored: ScoredSet) -> Finding:
    if not (skills := _stated(scored)[1]):
        advice = "State what the set measures and the sub-skills that this needs, and give each its tags."
        return Finding(CHECK, "", "not checked", "No sub-skills are stated.", advice)
    if not scored.tags:
        return Finding(CHECK, "", "not checked", "No question has a tag.", "Tag the questions by what they test.")
    uncovered, thin = ([one.skill for one in skills if one.coverage == kind] for kind in ("uncovered", "thin"))
    total, mapped = len(scored.questions), int(scored.tagged(tag for skill in skills for tag in skill.tags).sum())
    covered, noun = len(skills) - len(uncovered) - len(thin), "questions" if scored.why_unscored else "scored questions"
    evidence = f"{covered} of {counted(len(skills), 'sub-skill')} covered by {FEWEST_QUESTIONS} {noun} or more."
    evidence += f" Uncovered: {listed(uncovered)}." if uncovered else ""
    evidence += f" Thin: {listed(thin)}." if thin else ""
    evidence += f" In no sub-skill: {total - mapped:,} of {counted(total, 'question')}." if mapped < total else ""
    if uncovered:
        advice = "The score says nothing about an uncovered sub-skill. Add or tag questions, or narrow the claim."
        return Finding(CHECK, "", "evidence", evidence, advice)
    if thin:
        return Finding(CHECK, "", "inconclusive", evidence, "Add questions to the thin sub-skills, and rate them.")
    if mapped < LEAST_SHARE * total:
        advice = "Questions outside the construct still count in the score. Tag them, or archive them."
        return Finding(CHECK, "", "inconclusive", evidence, advice)
    return Finding(CHECK, "", "no evidence", evidence, "This rests on the tags. An independent indicator tests more.")


def _stated(scored: ScoredSet) -> tuple[str, list[_Skill]]:
    """The stored statement, and its sub-skills with their coverage."""
    stored, skills = scored.stated(_TOPIC).get("", {"statement": "", "skills": []}), []
    for skill in stored["skills"]:
        tagged, has_score = scored.tagged(skill["tags"]), scored.table.notna().any(axis=1).to_numpy()
        count, rated = int(tagged.sum()), int((tagged & has_score).sum())
        enough = (rated if has_score.any() else count) >= FEWEST_QUESTIONS
        coverage = "covered" if enough else "thin" if count else "uncovered"
        skills.append(_Skill(skill["name"], skill["tags"], count, rated, coverage))
    return stored["statement"], skills
