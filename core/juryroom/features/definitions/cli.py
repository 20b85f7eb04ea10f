"""The commands on saved agents and judges."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from juryroom.cli.app import command, group
from juryroom.cli.flags import USUAL_SERVER, Criterion, DeleteBackups, Names, Opened, ServerFlags, SetName, Yes
from juryroom.cli.output import confirmed, note, progress_bar, show, table
from juryroom.defaults import TRIAL_QUESTION
from juryroom.domain import call_steps
from juryroom.errors import JuryroomError, quoted
from juryroom.frames import records
from juryroom.models.settings import KINDS, SETTING_HELP

group("agent", "Save, try, archive or delete an agent.")
group("judge", "Save, try, archive or delete a judge.")


def _setting(name: str, flag: str | None = None) -> Parameter:
    """The form in the studio explains a setting in the same words."""
    return Parameter(name=flag, help=f"{SETTING_HELP[name][2]}.")


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    model: Annotated[str | None, _setting("model")] = None
    instructions: Annotated[str | None, _setting("instructions")] = None
    base_url: Annotated[str | None, _setting("base_url")] = None
    key_variable: Annotated[str | None, _setting("key_variable")] = None
    temperature: Annotated[str | None, _setting("temperature")] = None
    max_tokens: Annotated[str | None, _setting("max_tokens")] = None
    reasoning_effort: Annotated[str | None, _setting("reasoning_effort")] = None
    input_price: Annotated[str | None, _setting("input_price")] = None
    output_price: Annotated[str | None, _setting("output_price")] = None
    revision: Annotated[str | None, _setting("revision")] = None


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class AgentSettings(ModelSettings):
    kind: Annotated[str | None, Parameter(choices=list(KINDS["agent"]), help="At first, direct.")] = None
    tools: Annotated[list[str] | None, _setting("tools", "--tool")] = None
    max_steps: Annotated[str | None, _setting("max_steps")] = None
    program: Annotated[str | None, _setting("program")] = None
    function: Annotated[str | None, _setting("function")] = None
    answer_field: Annotated[str | None, _setting("answer_field")] = None
    url: Annotated[str | None, _setting("url")] = None
    body: Annotated[str | None, _setting("body")] = None


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class JudgeSettings(ModelSettings):
    kind: Annotated[
        str | None,
        Parameter(choices=list(KINDS["judge"]), help="At first rubric, unless --template or --function is given."),
    ] = None
    template: Annotated[Path | None, Parameter(metavar="FILE", help=f"{SETTING_HELP['template'][2]}.")] = None
    system: Annotated[Path | None, Parameter(metavar="FILE", help=f"{SETTING_HELP['system'][2]}.")] = None
    verdict_field: Annotated[str | None, _setting("verdict_field")] = None
    verdict_pattern: Annotated[str | None, _setting("verdict_pattern")] = None
    verdict_map: Annotated[str | None, _setting("verdict_map")] = None
    function: Annotated[str | None, _setting("function")] = None
    tolerance: Annotated[str | None, _setting("tolerance")] = None
    pattern: Annotated[str | None, _setting("pattern")] = None
    called: Annotated[list[str] | None, _setting("called")] = None
    not_called: Annotated[list[str] | None, _setting("not_called")] = None
    judges: Annotated[list[str] | None, _setting("judges", "--judge")] = None


_AGENT, _JUDGE = AgentSettings(), JudgeSettings()
Unset = Annotated[Names, Parameter(help="Drop these settings. All others that are not given stay as they are.")]


def _changes(given: Mapping[str, object], unset: list[str] | None) -> dict[str, object]:
    """The settings that the flags give, and None for each that is to be unset."""
    changes = {name: value for name, value in given.items() if value is not None}
    flags = {"tool": "tools", "judge": "judges", "no_reference": "reference"}
    dropped = [flags.get(name, name) for name in (typed.lower().replace("-", "_") for typed in unset or ())]
    if both := [name for name in dropped if name in changes]:
        raise JuryroomError(f"{both[0]} is both given and unset. Choose one.")
    return changes | dict.fromkeys(dropped)


@command("models")
def _models(name: str | None = None, /, *, workspace: Opened) -> None:
    """List the saved agents and judges, or one's versions."""
    found = records(workspace.model_history(name) if name else workspace.models())
    rows = [
        {key: value for key, value in row.items() if key not in ("definition", "changes")}
        | {
            "settings": ", ".join(
                f"{k}: {quoted(v) if k in ('template', 'system') else v}"
                for k, v in row["definition"].items()
                if name or k != "kind"
            )
        }
        for row in found
    ]
    show(found, table(rows, "None is saved yet. See `juryroom agent save --help`."))


@command("agent save")
def _save_agent(name: str, /, *, workspace: Opened, settings: AgentSettings = _AGENT, unset: Unset = None) -> None:
    """Save the agent, as a new version in which only the settings given change. --tool can be repeated."""
    version = workspace.save_agent(name, _changes(asdict(settings), unset))
    show({"name": name, "version": version}, f"{name} is at version {version}. Use it with --agent.")


@command("judge save")
def _save_judge(
    name: str,
    /,
    *,
    workspace: Opened,
    settings: JudgeSettings = _JUDGE,
    no_reference: bool = False,
    unset: Unset = None,
) -> None:
    """Save the judge; only the settings given change. --judge, --called and --not-called can be repeated.

    Args:
        no_reference: Hide the reference answers.
    """
    version = workspace.save_judge(
        name, _changes(asdict(settings) | {"reference": False if no_reference else None}, unset)
    )
    show({"name": name, "version": version}, f"{name} is at version {version}. Use it with --judge.")


@command("agent try")
def _try_agent(
    name: str, /, *, workspace: Opened, server: ServerFlags = USUAL_SERVER, question: str = TRIAL_QUESTION
) -> None:
    """Ask it one question, and show the exact prompt."""
    trial = workspace.try_agent(name, question=question, **asdict(server))
    answer = "" if trial["status"] == "failed" else f"\n\nAnswer: {trial['text']}"
    show(trial, call_steps.as_text(f"{trial['model']}: {trial['status']}", trial) + answer)
    _refuse_failed([trial])


@command("judge try")
def _try_judge(
    name: str,
    /,
    *,
    workspace: Opened,
    set_name: SetName,
    server: ServerFlags = USUAL_SERVER,
    rubric: Annotated[str, Parameter(metavar="NAME")] = "correctness",
    criterion: Criterion = None,
    labelled: bool = False,
    against: Annotated[str | None, Parameter(metavar="JUDGE")] = None,
    max_cost: Annotated[float | None, Parameter(metavar="USD")] = None,
    dry_run: bool = False,
) -> None:
    """Have it judge three answers, and show the exact prompt.

    Args:
        labelled: Try this version on the labelled and ruled answers instead, and show what it fixes and breaks.
        against: With --labelled, the judge to compare it with. By default, its last version in the set.
        max_cost: With --labelled, the spending cap. By default, that of the last run.
        dry_run: With --labelled, count the calls and make none.
    """
    if labelled:
        if server.base_url or server.key_variable or rubric != "correctness":
            raise JuryroomError("--labelled takes a saved judge's own server, and --criterion in place of --rubric.")
        trying = partial(workspace.try_judge_version, name, set_name, against=against, criterion=criterion)
        with progress_bar() as on_progress:
            tried = trying(
                max_cost=max_cost, send_private=server.send_private, dry_run=dry_run, on_progress=on_progress
            )
        parts = [str(tried), *tried.notes]
        if tried.gain:
            parts.append(f"\nKappa before  {tried.before}\nKappa after   {tried.after}\nChange        {tried.gain}")
        moved = [
            {"change": change, **one} | {part: quoted(one[part], 40) for part in ("question", "answer", "reason")}
            for change, items in (("fixed", tried.fixed), ("broken", tried.broken))
            for one in items
        ]
        show(asdict(tried), "\n".join([*parts, "", table(moved, "")]).strip())
        return
    if against or max_cost is not None or dry_run:
        raise JuryroomError("--against, --max-cost and --dry-run go with --labelled.")
    trials = records(workspace.try_judge(name, set_name, rubric=rubric, criterion=criterion, **asdict(server)))
    rows = [
        {"judge": t["model"], "question": quoted(t["question"], 40), "answer": " vs ".join(map(quoted, t["answers"]))}
        | ({"point": quoted(t["point"], 40)} if "point" in t else {})
        | ({"order": t["order"]} if t["order"] else {})
        | {"from": t["source"], "verdict": t["verdict"] or t["status"], "reason": quoted(t["text"], 80)}
        for t in trials
    ]
    shown = [call_steps.as_text(f"{t['model']}: {t['verdict'] or t['status']}", t) for t in trials if t["steps"]]
    for remark in dict.fromkeys(t["note"] for t in trials if t.get("note")):
        note(remark)
    show(trials, "\n\n".join([*shown, table(rows, "")]))
    _refuse_failed(trials)


def _refuse_failed(trials: Iterable[Mapping[str, Any]]) -> None:
    for trial in trials:
        if trial["status"] == "failed":
            raise JuryroomError(trial["text"])


@command("judge archive")
@command("agent archive")
def _archive(name: str, /, *, workspace: Opened) -> None:
    """Offer it no longer."""
    workspace.archive_model(name)
    show({"name": name}, f"Archived {name}. Its results stay.")


@command("agent delete")
def _delete_agent(name: str, /, *, workspace: Opened, yes: Yes = False, delete_backups: DeleteBackups = False) -> None:
    """Delete every version, if nothing uses it."""
    confirmed(partial(workspace.delete_model, name, role="agent"), yes=yes, delete_backups=delete_backups)


@command("judge delete")
def _delete_judge(name: str, /, *, workspace: Opened, yes: Yes = False, delete_backups: DeleteBackups = False) -> None:
    """Delete every version, if nothing uses it."""
    confirmed(partial(workspace.delete_model, name, role="judge"), yes=yes, delete_backups=delete_backups)
