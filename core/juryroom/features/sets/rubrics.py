"""The workspace's rubrics: the built-in ones, and each version of the user's."""

from itertools import pairwise

import pandas as pd

from juryroom.domain.diffs import changes
from juryroom.domain.records import FAILURE_MODES, LONGEST_NAME, Rubric
from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.files.cells import to_text
from juryroom.files.rubrics import RUBRICS, from_entries, read_rubric
from juryroom.store import saved
from juryroom.store.database import Tables

# A user's rubric that has another built-in one's name takes its place, so adding one refuses no name.
_RESERVED = ("correctness", "discovery", FAILURE_MODES)


def find(tables: Tables, name: str, version: int | None = None) -> Rubric:
    """The newest version, unless one is asked for."""
    versions = _versions(tables, name)
    if version is not None and not 1 <= version <= len(versions):
        raise JuryroomError(f"The rubric {versions[0].name} has the versions 1 to {len(versions)}, not {version}.")
    return versions[-1 if version is None else version - 1]


def overview(tables: Tables) -> pd.DataFrame:
    newest = {rubric.name: rubric for rubric in _every(tables)}
    rows = [(r.name, r.version, [c.name for c in r.criteria], not r.created) for r in newest.values()]
    return pd.DataFrame(rows, columns=["name", "version", "criteria", "built_in"])


def history(tables: Tables, name: str) -> pd.DataFrame:
    versions = _versions(tables, name)
    steps = pairwise([{}, *map(_as_text, versions)])
    rows = [(r.version, r.created, changes(*step)) for r, step in zip(versions, steps, strict=True)]
    return pd.DataFrame(rows[::-1], columns=["version", "created", "changes"])


def put(tables: Tables, typed: str, entries: object) -> int:
    """The number of the version that holds these criteria: a new one, unless they are the newest's."""
    name = " ".join(to_text(typed).split())
    if not fold(name) or len(name) > LONGEST_NAME:
        raise JuryroomError(f"A rubric needs a name of 1 to {LONGEST_NAME} letters.")
    if fold(name) in _RESERVED:
        raise JuryroomError(f"{fold(name)} is built in and cannot change. Save your rubric under another name.")
    earlier = [rubric for rubric in saved.rubrics(tables) if fold(rubric.name) == fold(name)]
    name = earlier[0].name if earlier else name
    criteria = tuple(from_entries(name, entries))
    if earlier and earlier[-1].criteria == criteria:
        return len(earlier)
    saved.add_rubric(tables, name, len(earlier) + 1, criteria)
    return len(earlier) + 1


def _every(tables: Tables) -> list[Rubric]:
    own = saved.rubrics(tables)
    taken = {fold(rubric.name) for rubric in own}
    return [*(Rubric(name, tuple(read_rubric(name))) for name in RUBRICS if name not in taken), *own]


def _versions(tables: Tables, name: str) -> list[Rubric]:
    every = _every(tables)
    if versions := [rubric for rubric in every if fold(rubric.name) == fold(name)]:
        return sorted(versions, key=lambda rubric: rubric.version)
    names = listed(dict.fromkeys(rubric.name for rubric in every))
    raise JuryroomError(f"There is no rubric named {quoted(name)}. The rubrics are: {names}.")


def _as_text(rubric: Rubric) -> dict[str, str]:
    texts = {"criteria": ", ".join(criterion.name for criterion in rubric.criteria)}
    for criterion in rubric.criteria:
        name, label = criterion.name, criterion.scale.label
        texts |= {f"{name}: scale": str(criterion.scale), f"{name}: description": criterion.description}
        texts |= {f"{name}: {flag}": "true" for flag in ("each_point", "needs_passages") if getattr(criterion, flag)}
        texts |= {f"{name}: level {label(value)}": meaning for value, meaning in criterion.levels.items()}
        for place, anchor in enumerate(criterion.anchors, start=1):
            parts = label(anchor.value), anchor.question, anchor.answer, anchor.other_answer, anchor.reason
            texts[f"{name}: anchor {place}"] = " · ".join(filter(None, parts))
    return texts
