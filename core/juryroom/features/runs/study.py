"""A study: a run's questions, rubric, models and options in files, with the score that it must reach."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import tomlkit

from juryroom import scratch
from juryroom.domain import versions
from juryroom.domain.progress import OnProgress
from juryroom.domain.scales import fold
from juryroom.domain.scope import Scope
from juryroom.errors import Ambiguous, JuryroomError, counted, quoted
from juryroom.features.definitions import saved
from juryroom.features.imports import export, importing
from juryroom.features.runs import control, study_file, summary, threshold
from juryroom.features.runs.options import RunArguments, RunOptions
from juryroom.features.runs.study_file import ROLES, ImportOptions
from juryroom.features.runs.threshold import Result
from juryroom.features.scores import history, loading
from juryroom.features.sets import privacy, rubrics, templates
from juryroom.files import rubrics as rubric_files
from juryroom.files import writers
from juryroom.models.agents import code
from juryroom.models.definitions import Definition
from juryroom.models.embedded.catalog import DEFAULT_AGENTS
from juryroom.store import answers, questions
from juryroom.store.database import Database

_MARKDOWN = (".md",)


def run(
    database: Database,
    path: Path,
    changes: RunArguments,
    limits: Mapping[str, object],
    encoding: str | None,
    on_progress: OnProgress | None,
    summary_file: Path | None,
    force: bool,
) -> Result:
    """`changes` override the file's options, `limits` its threshold's, and `encoding` that of its questions."""
    if summary_file:
        _check_summary_file(summary_file, force)
    study = study_file.read(path)
    folder, set_name = path.resolve().parent, study.get("set", path.stem)
    for key in ROLES.values():
        if names := study.get(key):
            study[key] = [_absolute(folder, str(name)) for name in names]
    in_file = {name: value for name, value in study.items() if name in RunArguments.__annotations__}
    options = RunOptions(**study_file.validated(RunArguments, in_file, path.name) | changes)
    stated = study_file.plain_keys(study.get("threshold", {}))
    if isinstance(named := stated.get("baseline"), str):
        stated["baseline"] = _absolute(folder, named)
    wanted = threshold.read({**stated, **{name: value for name, value in limits.items() if value is not None}})
    if ("threshold" in study or wanted.model_dump(exclude_defaults=True)) and not wanted.can_fail:
        raise JuryroomError("The threshold has no min_score and no baseline, so it could never fail. Give one.")
    reading = study_file.validated(ImportOptions, study.get("reading", {}), f"{path.name}: [import]")
    if encoding:
        reading["encoding"] = encoding

    def store_definitions(database: Database) -> None:
        with database.write() as tables:
            for role in ROLES:
                # A panel's judges must be there before it is.
                for name, given in sorted(study.get(role, {}).items(), key=lambda entry: _is_panel(entry[1])):
                    try:
                        saved.save(tables, role, name, given, folder)
                    except JuryroomError as problem:
                        raise JuryroomError(f"{path.name}, {role} {quoted(name)}: {problem}") from problem
            if "criteria" in study:
                rubrics.put(tables, options.rubric, study["criteria"])
            wanted.check(rubrics.find(tables, options.rubric).criteria)

    procedural = templates.from_entries(path.name, study.get("templates", ()))
    # Tried first, so that a mistake in them leaves the questions as they were too.
    store_definitions(database.dry_run())
    listing = folder / study["questions"] if "questions" in study else None
    keys, notes = _import(database, listing, set_name, reading) if listing else (None, [])
    if procedural:
        keys = list(dict.fromkeys([*(keys or ()), *templates.save(database, procedural, set_name)[1]]))
    store_definitions(database)
    launch, listed = _plan(database, set_name, options, keys, wanted.baseline)
    wanted.check(launch.plan.criteria)
    number, on_run = control.store_launch(database, launch)
    ended = control.start(database, number, True, on_progress)
    result = threshold.apply(database, set_name, ended, wanted, baseline_listed=listed)
    result = replace(result, notes=(*notes, *on_run, *result.notes), summary=_summary(database, set_name, result))
    if summary_file:
        with writers.opened(summary_file, _MARKDOWN, force=force) as (file, _):
            file.write(result.summary.encode())
    return result


def _plan(
    database: Database, set_name: str, options: RunOptions, keys: list[str] | None, baseline: str | None
) -> tuple[control.Launch, bool]:
    """The run, with the baseline as its first agent; and whether that is one of the study's own agents too."""
    own = control.plan_run(database, set_name, options, keys)
    if baseline is None:
        return own, False
    with questions.reading(database, set_name) as (tables, set_id):
        from_file = fold(baseline) in map(fold, answers.imported_counts(tables, set_id))
        saved_models = saved.SavedModels(tables, set_id)
    typed = f"{saved.IMPORTED}/{baseline}" if from_file and not saved_models.offered(baseline) else baseline
    others = DEFAULT_AGENTS if options.agents is None else options.agents
    others = [others] if isinstance(others, str) or callable(others) else others
    if fold(typed) == saved.IMPORTED:
        raise JuryroomError(f"The baseline is one agent. Write {saved.IMPORTED}/NAME.")
    launch = control.plan_run(database, set_name, replace(options, agents=[typed, *others]), keys)
    if len(launch.plan.agents) == 1 and not saved_models.names_version(baseline):
        raise JuryroomError(
            "The baseline is the study's only agent, so the threshold could never fail. Name another agent, or an "
            f"earlier version such as {quoted(f'{launch.plan.agents[0].name}@v1', 200)}."
        )
    if len(launch.plan.agents) == 1 and not saved_models.member(baseline, "agent"):
        raise JuryroomError(
            f"The baseline {baseline} has no results in this workspace, and is the study's agent as it stands. Keep "
            "the workspace in which the baseline ran, or define the baseline as an agent of its own."
        )
    return launch, len(launch.plan.agents) == len(own.plan.agents)


def _check_summary_file(path: Path, force: bool) -> None:
    """Before any call is paid for."""
    if path.suffix.lower() not in _MARKDOWN or not path.parent.is_dir():
        raise JuryroomError("End the summary's name with .md, and put it in a folder that exists.")
    if not force:
        scratch.refuse_to_replace(path)


def _summary(database: Database, set_name: str, result: Result) -> str:
    changes = {}
    for check in result.checks:
        if check.baseline and check.difference:
            sheet = loading.load(database, Scope(set_name, check.criterion, None, result.run.number))
            changes[check.agent, check.criterion] = history.change(sheet, check.baseline, check.agent)
    with questions.reading(database, set_name) as (tables, set_id):
        asked = {one.question.key: one.question for one in questions.current(tables, set_id)} if changes else {}
    return summary.markdown(result, changes, asked)


def save(
    database: Database,
    out: Path,
    folder: Path,
    set_name: str,
    options: RunOptions,
    limits: Mapping[str, object],
    private: bool,
    force: bool,
) -> list[Path]:
    """Write the study, with paths that start at `folder`, and beside it the questions that no template makes."""
    wanted = threshold.read(limits)
    if out.suffix.lower() != ".toml":
        raise JuryroomError("End the study's name with .toml.")
    planned = control.plan_run(database, set_name, replace(options, send_private=True)).plan
    if wanted.baseline:
        _plan(database, set_name, replace(options, send_private=True), None, wanted.baseline)
    with questions.reading(database, set_name) as (tables, set_id):
        saved_models, rubric = saved.SavedModels(tables), rubrics.find(tables, options.rubric)
        current = [version.question for version in questions.current(tables, set_id)]
        procedural = list(templates.of_set(tables, set_id).values())
    secret = {question.key for question in current if question.private}
    secret.update(key for template in procedural if template.split == "private" for key in template.keys)
    if secret and not private:
        raise JuryroomError(
            f"The set has {counted(len(secret), 'private question')}, which the study's files would hold. "
            "Allow that with --private."
        )
    wanted.check(planned.criteria)
    listing, fixed = out.with_suffix(".questions.jsonl"), export.rows(database, "questions", set_name, private=True)
    drawn = {key for template in procedural for key in template.keys}
    fixed = fixed.filter([key not in drawn for key in fixed["id"].to_pylist()])
    typed = {role: getattr(options, key) or [s.name for s in getattr(planned, key)] for role, key in ROLES.items()}
    typed = {role: [names] if isinstance(names, str) else list(names) for role, names in typed.items()}
    content: dict[str, object] = {"set": set_name, **({"questions": listing.name} if len(fixed) else {})}
    content["rubric"] = rubric.name
    for role, key in ROLES.items():
        content[key] = [_relative(folder, _absolute(Path.cwd(), name)) for name in typed[role]]
    usual = RunOptions()
    content |= {k: v for k, v in vars(options).items() if k not in content and v not in (getattr(usual, k), "", {})}
    if changed := wanted.model_dump(exclude_defaults=True):
        if wanted.baseline:
            changed["baseline"] = _relative(folder, _absolute(Path.cwd(), wanted.baseline))
        content["threshold"] = changed
    typed["agent"] += [wanted.baseline] if wanted.baseline else []
    for role in ROLES:
        chosen = filter(None, map(saved_models.offered, typed[role]))
        members = (
            saved_models.offered(name) for one in chosen for name in (*one.definition.get("judges", ()), one.name)
        )
        if defined := {one.name: _portable(folder, one.definition) for one in members if one}:
            content[role] = defined
    content |= {"criteria": rubric_files.to_entries(rubric.criteria)} if rubric.created else {}
    procedural = [replace(one, split="private") if secret.intersection(one.keys) else one for one in procedural]
    content |= {"templates": [template.to_json() for template in procedural]} if procedural else {}
    heading = f"# {privacy.canary(database, set_name)}\n" if secret else ""
    with writers.opened(out, (".toml",), force=force) as (file, _):
        file.write((heading + tomlkit.dumps(content)).encode())
        if len(fixed):
            export.write(database, fixed, listing, set_name, force=force)
    return [out, listing] if len(fixed) else [out]


def _is_panel(definition: object) -> bool:
    return isinstance(definition, dict) and "judges" in definition


def _import(database: Database, file: Path, set_name: str, reading: ImportOptions) -> tuple[list[str], list[str]]:
    """The ids of the file's questions, and notes."""
    try:
        done, keys = importing.adopt_questions(database, file, set_name, reading)
    except Ambiguous as refusal:
        example = 'columns = {NAME = "FIELD"}' if refusal.option == "columns" else f'{refusal.option} = "…"'
        raise JuryroomError(f"{refusal} A study says that under [import], as {example}.") from refusal
    return keys, [*done.notes, *([f"{file.name}: {done}"] if done.added or done.changed else [])]


def _absolute(folder: Path, name: str) -> str:
    """A model's name, made absolute if it is a path from `folder`. An earlier version is known by its name alone."""
    if versions.split(name)[1] is not None:
        return name
    if code.REFERENCE.fullmatch(name):
        return code.locate(name, folder)
    return str((folder / name).resolve()) if name.startswith(".") else name


def _relative(folder: Path, text: str) -> str:
    """An absolute path as one from `folder`, so that the study can move with its code."""
    if not Path(text).is_absolute() or Path(text).drive != folder.drive:
        return text
    relative = Path(os.path.relpath(text, folder)).as_posix()
    return relative if relative.startswith(".") else f"./{relative}"


def _portable(folder: Path, definition: Definition) -> dict[str, object]:
    paths: dict[str, str] = {
        key: _relative(folder, definition[key]) for key in ("model", "function", "program") if key in definition
    }
    tools = {"tools": [_relative(folder, tool) for tool in definition["tools"]]} if "tools" in definition else {}
    return {**definition, **paths, **tools}
