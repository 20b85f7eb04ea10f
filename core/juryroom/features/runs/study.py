"""A study: a run's questions, rubric, models and options in files, with the score that it must reach."""

import json
import os
import tomllib
from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import tomlkit

from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.features.definitions import saved
from juryroom.features.imports import export, importing
from juryroom.features.runs import control, plan, threshold
from juryroom.features.runs.plan import RunOptions
from juryroom.features.runs.threshold import Result, Threshold
from juryroom.features.sets import privacy, rubrics, templates
from juryroom.files import formats, writers
from juryroom.files import rubrics as rubric_files
from juryroom.files.doubts import Unsettled
from juryroom.files.text import decode
from juryroom.jobs.job import OnProgress
from juryroom.models.agents import code
from juryroom.models.specs import Role
from juryroom.store import questions
from juryroom.store.database import Database

_ROLES: dict[Role, str] = {"agent": "agents", "judge": "judges"}
_NUMBER = (int, float)
_TYPES: dict[str, Any] = {
    **dict.fromkeys(("set", "questions", "rubric", "base_url", "key_variable", "scheduler", "after"), str),
    **dict.fromkeys(("agents", "judges", "criteria", "templates"), list),
    **dict.fromkeys(("concurrency", "repeats", "limit", "max_tokens", "judge_max_tokens", "judge_repeats"), int),
    **dict.fromkeys(("temperature", "judge_temperature", "max_cost", "timeout"), _NUMBER),
    **dict.fromkeys(("provider_concurrency", "threshold", "import", *_ROLES), dict),
    **dict.fromkeys(("variants", "fresh", "send_private"), bool),
}
_IMPORT_TYPES: dict[str, Any] = {
    **dict.fromkeys(("encoding", "sheet", "dates", "key_type", "references"), str),
    "columns": dict,
    "header": bool,
}
_IN_WORDS = {
    str: "a text",
    list: "a list",
    int: "a whole number",
    _NUMBER: "a number",
    dict: "a table",
    bool: "true or false",
}


def run(
    database: Database,
    source: str | Path,
    changes: Mapping[str, Any],
    limits: Mapping[str, Any],
    on_progress: OnProgress | None,
    encoding: str | None = None,
) -> Result:
    """`changes` override the file's options, `limits` its threshold's, and `encoding` that of its questions."""
    path = Path(source).expanduser()
    content = _read(path)
    folder, set_name = path.resolve().parent, content.get("set", path.stem)
    chosen = {field.name: content[field.name] for field in fields(RunOptions) if field.name in content}
    for names in chosen.keys() & _ROLES.values():
        chosen[names] = [_from(folder, name) for name in chosen[names]]
    options, wanted = RunOptions(**chosen | dict(changes)), threshold.read({**content.get("threshold", {}), **limits})
    plan.check_numbers(vars(options))
    if ("threshold" in content or wanted != Threshold()) and wanted.min_score in (None, {}):
        raise JuryroomError("The threshold has no min_score, so it could never fail. Give one.")

    def store_models(database: Database) -> None:
        with database.write() as tables:
            for role in _ROLES:
                # A panel's judges must be there before it is.
                for name, given in sorted(
                    content.get(role, {}).items(), key=lambda entry: isinstance(entry[1], dict) and "judges" in entry[1]
                ):
                    try:
                        saved.save(tables, role, name, given, folder)
                    except JuryroomError as problem:
                        raise JuryroomError(f"{path.name}, {role} {quoted(name)}: {problem}") from problem
            if "criteria" in content:
                rubrics.put(tables, options.rubric, content["criteria"])
            wanted.check(rubrics.find(tables, options.rubric).criteria)

    procedural = templates.from_entries(path.name, content.get("templates", ()))
    # Tried first, so that a mistake in them leaves the questions as they were too.
    store_models(database.rehearse())
    reading = content.get("import", {}) | ({"encoding": encoding} if encoding else {})
    listing = folder / content["questions"] if "questions" in content else None
    keys, notes = _import(database, listing, set_name, reading) if listing else (None, [])
    if procedural:
        keys = list(dict.fromkeys([*(keys or ()), *templates.save(database, procedural, set_name)[1]]))
    store_models(database)
    set_id, planned, on_plan = control.prepare(database, set_name, options, keys)
    wanted.check(planned.criteria)
    number, on_run = control.admit(database, options, set_id, planned, on_plan)
    result = threshold.apply(database, set_name, control.finish(database, number, on_progress), wanted)
    return replace(result, notes=(*notes, *on_run, *result.notes))


def save(
    database: Database,
    out: Path,
    folder: Path,
    set_name: str,
    options: RunOptions,
    wanted: Threshold,
    private: bool,
    *,
    force: bool = False,
) -> list[Path]:
    """Write the study, with paths that start at `folder`, and beside it the questions that no template makes."""
    if out.suffix.lower() != ".toml":
        raise JuryroomError("End the study's name with .toml.")
    _, planned, _ = control.prepare(database, set_name, replace(options, send_private=True))
    with database.read() as tables:
        shelf, rubric = saved.Shelf(tables), rubrics.find(tables, options.rubric)
        set_id = questions.find_set(tables, set_name)
        current = [version.question for version in questions.current(tables, set_id)]
        procedural = list(templates.of_set(tables, set_id).values())
    secret = {question.key for question in current if question.private}
    secret.update(key for template in procedural if template.split == "private" for key in template.keys)
    hidden = len(secret)
    if hidden and not private:
        raise JuryroomError(
            f"The set has {counted(hidden, 'private question')}, which the study's files would hold. "
            "Allow that with --private."
        )
    wanted.check(planned.criteria)
    listing, fixed = out.with_suffix(".questions.jsonl"), export.rows(database, "questions", set_name, private=True)
    drawn = {key for template in procedural for key in template.keys}
    fixed = fixed.filter([key not in drawn for key in fixed["id"].to_pylist()])
    typed = {role: getattr(options, key) or [s.name for s in getattr(planned, key)] for role, key in _ROLES.items()}
    typed = {role: [names] if isinstance(names, str) else list(names) for role, names in typed.items()}
    content: dict[str, Any] = {"set": set_name, **({"questions": listing.name} if len(fixed) else {})}
    content["rubric"] = rubric.name
    content |= {key: [_to(folder, _from(Path.cwd(), name)) for name in typed[role]] for role, key in _ROLES.items()}
    usual = RunOptions()
    content = content | {
        k: v for k, v in vars(options).items() if k not in content and v not in (getattr(usual, k), "", {})
    }
    content |= {"threshold": wanted.to_json()} if wanted.to_json() else {}
    for role in _ROLES:
        for name in typed[role]:
            if one := shelf.offered(name):
                own = [shelf.offered(member) for member in one.definition.get("judges", ())]
                for entry in filter(None, [*own, one]):
                    content.setdefault(role, {})[entry.name] = _portable(folder, entry.definition)
    content |= {"criteria": rubric_files.to_entries(rubric.criteria)} if rubric.created else {}
    procedural = [replace(one, split="private") if secret.intersection(one.keys) else one for one in procedural]
    content |= {"templates": [template.to_json() for template in procedural]} if procedural else {}
    heading = f"# {privacy.canary(database, set_name)}\n" if hidden else ""
    with writers.opened(out, (".toml",), force=force) as (file, _):
        file.write((heading + tomlkit.dumps(content)).encode())
        if len(fixed):
            export.write(database, fixed, listing, set_name, force=force)
    return [out, listing] if len(fixed) else [out]


def _read(path: Path) -> dict[str, Any]:
    name, extension, data = formats.load(path)
    try:
        content = (json.loads if extension == ".json" else tomllib.loads)(decode(name, data))
    except Unsettled as refusal:
        raise JuryroomError(f"{refusal.doubt} Save it as UTF-8: --encoding is for a study's questions.") from refusal
    except (ValueError, RecursionError) as error:
        raise JuryroomError(f"{name} is not a study in TOML or JSON ({error}). Fix it and try again.") from error
    if not isinstance(content, dict) or not content:
        raise JuryroomError(f"{name} holds no study. `juryroom study save` writes an example.")
    content = _plain_keys(content)
    if unknown := [quoted(key) for key in content if key not in _TYPES]:
        raise JuryroomError(f"{name}: a study has no setting {listed(unknown)}. It has: {', '.join(_TYPES)}.")
    for key, value in content.items():
        kind = _TYPES[key]
        if key in _ROLES.values() and isinstance(value, str):
            value = content[key] = [value]
        if not isinstance(value, kind) or isinstance(value, bool) != (kind is bool):
            quotes = ", without quotation marks" if isinstance(value, str) and kind in (int, _NUMBER, bool) else ""
            raise JuryroomError(f"{name}: {key} must be {_IN_WORDS[kind]}{quotes}.")
        if key in _ROLES.values() and not all(isinstance(one, str) for one in value):
            raise JuryroomError(f"{name}: {key} must hold names.")
        if key == "provider_concurrency" and not all(isinstance(one, int) for one in value.values()):
            raise JuryroomError(f"{name}: {key} must hold whole numbers.")
    if "threshold" in content:
        content["threshold"] = _plain_keys(content["threshold"])
    if "import" in content:
        content["import"] = _checked_import(name, _plain_keys(content["import"]))
    if "criteria" in content:
        content.setdefault("rubric", path.stem)
    for role, key in _ROLES.items():
        if content.get(role):
            _check_used(name, role, content[role], content.setdefault(key, list(content[role])))
    return content


def _plain_keys(table: Mapping[str, Any]) -> dict[str, Any]:
    return {key.lower().replace("-", "_").replace(" ", "_"): value for key, value in table.items()}


def _checked_import(file: str, given: dict[str, Any]) -> dict[str, Any]:
    for key, value in given.items():
        if key not in _IMPORT_TYPES:
            raise JuryroomError(f"{file}: [import] has no setting {quoted(key)}. It has: {', '.join(_IMPORT_TYPES)}.")
        if not isinstance(value, _IMPORT_TYPES[key]):
            raise JuryroomError(f"{file}: {key} must be {_IN_WORDS[_IMPORT_TYPES[key]]}.")
    if not all(isinstance(role, str) for role in given.get("columns", {}).values()):
        raise JuryroomError(f'{file}: columns must hold the names of fields, or "" for a column to leave out.')
    return given


def _check_used(file: str, role: Role, defined: Mapping[str, Any], chosen: list[str]) -> None:
    """A misspelt name would go to a server as a model's, and some servers answer to any."""
    panels = (_plain_keys(one).get("judges") for one in defined.values() if isinstance(one, dict))
    used = {fold(str(name)) for names in (chosen, *panels) if isinstance(names, list) for name in names}
    if idle := [quoted(name) for name in defined if fold(name) not in used]:
        raise JuryroomError(f"{file} defines the {role} {listed(idle)}, but its {role}s are: {listed(chosen)}.")


def _import(database: Database, file: Path, set_name: str, reading: Mapping[str, Any]) -> tuple[list[str], list[str]]:
    """The ids of the file's questions, and notes."""
    try:
        done, keys = importing.adopt_questions(database, file, set_name, reading)
    except Unsettled as refusal:
        example = 'columns = {NAME = "FIELD"}' if refusal.option == "columns" else f'{refusal.option} = "…"'
        raise JuryroomError(f"{refusal} A study says that under [import], as {example}.") from refusal
    return keys, [*done.notes, *([f"{file.name}: {done}"] if done.added or done.changed else [])]


def _from(folder: Path, name: str) -> str:
    """A model's name, made whole if it is a path from `folder`."""
    if code.REFERENCE.fullmatch(name):
        return code.locate(name, folder)
    return str((folder / name).resolve()) if name.startswith(".") else name


def _to(folder: Path, text: str) -> str:
    """A whole path as one from `folder`, so that the study can move with its code."""
    if not Path(text).is_absolute() or Path(text).drive != folder.drive:
        return text
    relative = Path(os.path.relpath(text, folder)).as_posix()
    return relative if relative.startswith(".") else f"./{relative}"


def _portable(folder: Path, definition: Mapping[str, Any]) -> dict[str, Any]:
    paths = {key: _to(folder, definition[key]) for key in ("model", "function", "program") if key in definition}
    tools = {"tools": [_to(folder, tool) for tool in definition["tools"]]} if "tools" in definition else {}
    return {**definition, **paths, **tools}
