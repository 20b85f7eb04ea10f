"""A set's templates. Each instance is a question under a key of its own, and each draw a new version of it."""

import json
import re
import secrets
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from datetime import UTC, datetime

import pandas as pd

from juryroom.domain.records import ORIGINAL, SPLITS, Question, digest
from juryroom.domain.scales import fold, read_number
from juryroom.errors import JuryroomError, listed, quoted, refuse_rows
from juryroom.features.sets import levels
from juryroom.features.sets.questions import Imported
from juryroom.features.sets.template_formulas import MOST_DECIMALS
from juryroom.features.sets.template_instances import LONGEST_TEXT, MOST_INSTANCES, MOST_VARIABLES, Template, draw
from juryroom.files.cells import split_list, to_cell, to_text
from juryroom.store import questions, statements
from juryroom.store.database import Database, Tables
from juryroom.store.questions import Version

TAG = "template: "
MOST_TEMPLATES = 1_000

TOPIC = "template"
_SEED = ", seed "
_SETTINGS = [field.name for field in fields(Template)]
# A template is tried on this many draws before it is stored, so that a fault seldom waits for a run.
_TRIAL_INSTANCES = 50


def of_set(tables: Tables, set_id: str) -> dict[str, Template]:
    """The set's templates, by folded name."""
    return {name: Template.from_json(stored) for name, stored in statements.stated(tables, set_id, TOPIC).items()}


def preview(given: object, seed: int) -> pd.DataFrame:
    rows = [
        {"id": question.key, "question": question.text, "answer": question.references[0], "variants": question.variants}
        for question in draw(validated(given), seed)
    ]
    return pd.DataFrame(rows)


def _from_settings(given: object) -> Template:
    """From settings as a form, a file or a caller spells them. It is not tried yet."""
    if not isinstance(given, Mapping):
        raise JuryroomError(f"Give a template's settings by name: {listed(_SETTINGS)}.")
    named = {fold(str(name)): value for name, value in given.items()}
    if unknown := [quoted(name) for name in named if name not in _SETTINGS]:
        raise JuryroomError(f"A template has no setting {listed(unknown)}. It has: {listed(_SETTINGS)}.")
    texts = {name: to_text(named.get(name)) for name in _SETTINGS}
    if missing := [name for name in ("name", "question", "variables", "answer") if not texts[name]]:
        raise JuryroomError(f"The template needs its {listed(missing)}.")
    if long := [name for name, text in texts.items() if len(text) > LONGEST_TEXT]:
        raise JuryroomError(f"A template's {listed(long)} may have {LONGEST_TEXT:,} characters at most.")
    if not re.fullmatch(r"\w[\w .+-]{0,59}", name := " ".join(texts["name"].split())):
        raise JuryroomError("A template's name has 1 to 60 letters, digits, spaces and the signs . _ + -.")
    if (split := fold(texts["split"]) or "dev") not in SPLITS:
        raise JuryroomError(f"The split must be one of {listed(SPLITS)}, not {quoted(split)}.")
    variables, constraints = _variables(texts["variables"]), _lines(texts["constraints"])
    if max(len(variables), len(constraints)) > MOST_VARIABLES:
        raise JuryroomError(f"A template has at most {MOST_VARIABLES} variables, and as many constraints.")
    return Template(
        name,
        texts["question"],
        variables,
        texts["answer"].removeprefix("=").strip(),
        constraints,
        _whole("decimals", texts["decimals"], 0, MOST_DECIMALS),
        _whole("count", texts["count"], 1, MOST_INSTANCES) or 1,
        _variants(texts["variants"]),
        split_list(texts["tags"]),
        split,
    )


def validated(given: object) -> Template:
    template = _from_settings(given)
    for seed in range(-(-_TRIAL_INSTANCES // template.count)):
        draw(template, seed)
    return template


def from_entries(source: str, entries: Mapping[str, object] | Sequence[object]) -> list[Template]:
    """Validate a file's templates. A refusal names each faulty one by its place."""
    if not isinstance(entries, Mapping):
        entries = {f"template {place}": entry for place, entry in enumerate(entries, start=1)}
    if len(entries) > MOST_TEMPLATES:
        raise JuryroomError(f"{source} has {len(entries):,} templates, and the limit is {MOST_TEMPLATES:,}.")
    found: dict[str, Template] = {}
    problems = []
    for place, entry in entries.items():
        try:
            if found.setdefault(fold((template := validated(entry)).name), template) is not template:
                raise JuryroomError(f"Another template is named {quoted(template.name)}.")
        except JuryroomError as problem:
            problems.append(f"{place}: {problem}")
    refuse_rows(source, problems)
    return list(found.values())


def save(database: Database, given: Sequence[Template], set_name: str) -> tuple[Imported, list[str]]:
    """Store those that are new or changed, each with a first draw. Also gives the keys of all their instances."""
    with questions.editing(database, set_name, create=True) as (tables, set_id):
        before, stored = of_set(tables, set_id), questions.latest(tables, set_id)
        # A template keeps its first spelling, which its instances' keys hold.
        given = [replace(one, name=before.get(fold(one.name), one).name) for one in given]
        new = [one for one in given if one != before.get(fold(one.name))]
        notes, seed = levels.admit(tables, set_id, (level for one in new for level in one.variants)), _seed()
        drawn, leaving = [], []
        for template in new:
            old = before.get(fold(template.name))
            drawn += _instances(template, old, stored, seed)
            leaving += _not_archived(stored, old.keys[template.count :] if old else ())
            statements.state(tables, set_id, TOPIC, fold(template.name), template.to_json())
        questions.put(tables, set_id, stored, drawn)
        questions.put(tables, set_id, stored, leaving, archived=True)
    added = sum(fold(one.name) not in before for one in new)
    summary = Imported("template", added, len(new) - added, len(given) - len(new), tuple(notes))
    return summary, [key for one in given for key in one.keys]


def remove(database: Database, name: str, set_name: str) -> int:
    """Remove a template, and return how many instances were archived with it."""
    with questions.editing(database, set_name) as (tables, set_id):
        known, stored = of_set(tables, set_id), questions.latest(tables, set_id)
        if not (template := known.get(fold(name))):
            others = listed(one.name for one in known.values()) or "none"
            raise JuryroomError(f"The set has no template {quoted(name)}. It has: {others}.")
        statements.state(tables, set_id, TOPIC, fold(name), None)
        return questions.put(tables, set_id, stored, _not_archived(stored, template.keys), archived=True)[1]


def redraw(tables: Tables, set_id: str, chosen: Iterable[Template], keys: set[str]) -> dict[str, Version]:
    """New versions of the instances under `keys`, each with the tags and the split that it has now."""
    stored, seed, drawn = questions.latest(tables, set_id), _seed(), []
    known = {level.name for level in questions.levels(tables, set_id)}
    for template in chosen:
        try:
            made = _draw_with_source(template, seed)
        except JuryroomError as problem:
            raise JuryroomError(f"The template {template.name} gave no fresh questions. {problem}") from problem
        if gone := template.variants.keys() - known:
            raise JuryroomError(f"The set no longer has the level {listed(gone)}. Edit the template {template.name}.")
        for question in made:
            if question.key in keys:
                last = stored[question.key].question
                drawn.append(replace(question, tags=last.tags, private=last.private))
    questions.put(tables, set_id, stored, drawn)
    return stored


def lineage(question: Question) -> tuple[str, str]:
    """The same for every draw of one instance, for as long as its template stays as it is."""
    return question.key, question.source.rpartition(_SEED)[0]


def _seed() -> int:
    return secrets.randbelow(2**32)


def _draw_with_source(template: Template, seed: int) -> list[Question]:
    source = f"template {template.name} ({digest(template.to_json())[:6]}){_SEED}{seed}"
    today = datetime.now(UTC).date().isoformat()
    return [replace(question, source=source, written=today) for question in draw(template, seed)]


def _instances(template: Template, old: Template | None, stored: Mapping[str, Version], seed: int) -> list[Question]:
    others = [key for key in template.keys[old.count if old else 0 :] if key in stored and not stored[key].archived]
    if taken := [key for key in others if not stored[key].question.source.startswith(f"template {template.name} (")]:
        raise JuryroomError(f"The set already has a question with the id {listed(taken)}. Rename the template.")
    # Only a change of the template's own split makes an instance public again.
    opened = old is not None and old.split != template.split
    hidden = {key for key in template.keys if not opened and key in stored and stored[key].question.private}
    tags = tuple(dict.fromkeys([*template.tags, TAG + template.name]))
    return [
        replace(question, tags=tags, private=template.split == "private" or question.key in hidden)
        for question in _draw_with_source(template, seed)
    ]


def _not_archived(stored: Mapping[str, Version], keys: Iterable[str]) -> list[Question]:
    return [stored[key].question for key in keys if not stored[key].archived]


def _lines(text: str) -> tuple[str, ...]:
    lines = (" ".join(line.split()) for entry in split_list(text) for line in re.split(r"[;\n]", entry))
    return tuple(filter(None, lines))


def _as_mapping(text: str) -> dict[str, object] | None:
    with suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(text), dict):
            return found
    return None


def _variables(text: str) -> dict[str, str]:
    """Read lines of `name = …`, or a JSON object in which a list gives a variable's choices."""
    if (given := _as_mapping(text)) is None:
        pairs = [tuple(map(str.strip, line.partition("=")[::2])) for line in _lines(text)]
    else:
        cells = {name: to_cell(value) for name, value in given.items()}
        if any("," in choice for cell in cells.values() if isinstance(cell, tuple) for choice in cell):
            raise JuryroomError("A choice cannot hold a comma.")
        pairs = [(name, cell if isinstance(cell, str) else f"one of {', '.join(cell)}") for name, cell in cells.items()]
    if not pairs or not all(name and value for name, value in pairs):
        raise JuryroomError("Write each variable on a line of its own, as in a = 2..20, or fruit = one of figs, pears.")
    if len(variables := {name: " ".join(value.split()) for name, value in pairs}) < len(pairs):
        raise JuryroomError("A variable is defined twice.")
    return variables


def _variants(text: str) -> dict[str, str]:
    if (given := _as_mapping(text or "{}")) is None:
        raise JuryroomError("The variants must give a wording for each formality level.")
    variants = {fold(level): wording for level, value in given.items() if (wording := to_text(value))}
    if ORIGINAL in variants or len(variants) > levels.MOST_LEVELS:
        raise JuryroomError(f"A template has at most {levels.MOST_LEVELS} variants, and its question is the original.")
    return variants


def _whole(name: str, text: str, least: int, most: int) -> int | None:
    if not text:
        return None
    if (number := read_number(text)) is None or not number.is_integer() or not least <= number <= most:
        raise JuryroomError(f"The {name} must be a whole number from {least} to {most}, not {quoted(text)}.")
    return int(number)
