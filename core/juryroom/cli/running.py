"""The commands for agents, judges, runs and studies."""

from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, fields
from textwrap import indent
from typing import Any

from juryroom.cli.output import note, pick, progress_bar, result, table
from juryroom.domain import transcripts
from juryroom.errors import JuryroomError, counted, quoted
from juryroom.features.runs.control import Run
from juryroom.features.runs.plan import RunOptions
from juryroom.features.runs.threshold import Threshold
from juryroom.frames import records
from juryroom.jobs.job import ACTIVE
from juryroom.models import definitions
from juryroom.models.specs import Role
from juryroom.workspace import Workspace

BELOW_THRESHOLD = 3

_TRIAL = ("base_url", "key_variable", "send_private")


def _options(a: Namespace) -> dict[str, Any]:
    given = pick(a, *(field.name for field in fields(RunOptions)))
    return given | {name: dict(given[name]) for name in given.keys() & {"provider_concurrency"}}


def _threshold(a: Namespace) -> dict[str, Any]:
    return pick(a, *(field.name for field in fields(Threshold)))


def _models(workspace: Workspace, a: Namespace) -> None:
    found = records(workspace.model_history(a.name) if a.name else workspace.models())
    rows = [
        {name: value for name, value in row.items() if name not in ("definition", "changes")}
        | {"settings": ", ".join(f"{k}: {v}" for k, v in row["definition"].items() if a.name or k != "kind")}
        for row in found
    ]
    result(a.json, found, table(rows, "None is saved yet. See `juryroom agent save --help`."))


def _save(workspace: Workspace, a: Namespace) -> None:
    role: Role = "agent" if a.command == "agent save" else "judge"
    definition = pick(a, "kind", *definitions.every_setting(role))
    if definition.get("reference"):
        del definition["reference"]
    version = (workspace.save_agent if role == "agent" else workspace.save_judge)(a.name, definition)
    result(a.json, {"name": a.name, "version": version}, f"{a.name} is at version {version}. Use it with --{role}.")


def _archive(workspace: Workspace, a: Namespace) -> None:
    workspace.archive_model(a.name)
    result(a.json, {"name": a.name}, f"Archived {a.name}. Its results stay.")


def _transcript(title: str, call: Mapping[str, Any]) -> str:
    lines = [" · ".join(filter(None, [title, transcripts.measures(call)]))]
    for step in call["steps"]:
        lines.append(f"  {transcripts.heading(step)}")
        lines += [f"    [{name}]\n{indent(text, '      ')}" for name, text, _ in transcripts.parts(step)]
    return "\n".join(lines)


def _refuse_failed(trials: Iterable[Mapping[str, Any]]) -> None:
    for trial in trials:
        if trial["status"] == "failed":
            raise JuryroomError(trial["text"])


def _try_agent(workspace: Workspace, a: Namespace) -> None:
    trial = workspace.try_agent(a.name, **pick(a, "question", *_TRIAL))
    answer = "" if trial["status"] == "failed" else f"\n\nAnswer: {trial['text']}"
    result(a.json, trial, _transcript(f"{trial['model']}: {trial['status']}", trial) + answer)
    _refuse_failed([trial])


def _try_judge(workspace: Workspace, a: Namespace) -> None:
    trials = records(workspace.try_judge(a.name, a.set_name, **pick(a, "rubric", "criterion", *_TRIAL)))
    rows = [
        {"judge": t["model"], "question": quoted(t["question"], 40), "answer": " vs ".join(map(quoted, t["answers"]))}
        | ({"order": t["order"]} if t["order"] else {})
        | {"from": t["source"], "verdict": t["verdict"] or t["status"], "reason": quoted(t["text"], 80)}
        for t in trials
    ]
    shown = [_transcript(f"{t['model']}: {t['verdict'] or t['status']}", t) for t in trials if t["steps"]]
    result(a.json, trials, "\n\n".join([*shown, table(rows, "")]))
    _refuse_failed(trials)


def _calls(workspace: Workspace, a: Namespace) -> None:
    calls = workspace.calls(a.item, a.set_name, criterion=a.criterion)
    shown = (_transcript(transcripts.title(call), call) for call in calls)
    result(a.json, calls, "\n\n".join(shown) or transcripts.NONE_RECORDED)


def _run(workspace: Workspace, a: Namespace) -> None:
    options = _options(a)
    forecast = workspace.forecast(a.set_name, **options)
    for line in forecast.notes:
        note(line)
    if a.dry_run:
        result(a.json, asdict(forecast), f"{table(forecast.rows(), '')}\n\n{forecast}")
        return
    note(str(forecast))
    with progress_bar() as show:
        run = workspace.run(a.set_name, wait=not a.background, on_progress=show, **options)
    ended(a, run)


def _resume(workspace: Workspace, a: Namespace) -> None:
    with progress_bar() as show:
        more = pick(a, "only_failed", "max_cost", "scheduler", "timeout", "base_url", "key_variable", "send_private")
        run = workspace.resume_run(a.number, wait=not a.background, on_progress=show, **more)
    if run.number != a.number:
        note(f"Run {a.number} goes on as run {run.number}, at the new address.")
    ended(a, run)


def _summary(run: Run) -> str:
    failed = f", {run.failed:,} failed" if run.failed else ""
    unread = f", {run.no_verdict:,} of them with no readable verdict" if run.no_verdict else ""
    ending = {"done": "is done", "running": "is running"}.get(run.state, "is not finished")
    stored = (
        f"Run {run.number} {ending}: {run.done - run.failed:,} of {counted(run.total, 'call')} stored{unread}{failed}."
    )
    return f"{stored} {run.spending}." if run.spending else stored


def ended(a: Namespace, run: Run) -> None:
    if run.state in ACTIVE:
        words = f"Run {run.number} goes on in the background. `juryroom status {run.number}` shows how far it is."
        result(a.json, asdict(run), words)
        return
    result(a.json, asdict(run), _summary(run))
    _refuse_unfinished(run)


def _refuse_unfinished(run: Run) -> None:
    if run.state != "done":
        capped = run.state == "stopped" and run.max_cost is not None
        again = "" if capped else "\nThe same command again makes only the calls that are missing."
        raise JuryroomError(run.message + again)


def _runs(workspace: Workspace, a: Namespace) -> None:
    runs = workspace.runs(a.set_name)
    rows = [
        {"run": r.number, "state": r.state, "calls": f"{r.done}/{r.total}", "failed": r.failed}
        | {"no verdict": r.no_verdict, "agents": ", ".join(r.agents), "judges": ", ".join(r.judges)}
        | {"spent": r.spending, "message": r.message}
        for r in runs
    ]
    result(a.json, [asdict(run) for run in runs], table(rows, "No runs yet. Start one with `juryroom run`."))


def _status(workspace: Workspace, a: Namespace) -> None:
    run = workspace.run_status(a.number)
    latest, failures = records(workspace.latest_answers(a.number)), records(workspace.failures(a.number))
    answers = [{"latest answers": r["agent"], "to": quoted(r["question"]), "": quoted(r["answer"])} for r in latest]
    causes = Counter((failure["model"], failure["cause"]) for failure in failures).most_common(10)
    failed = [{"failed calls": count, "to": model, "cause": cause} for (model, cause), count in causes]
    shown = [f"{_summary(run)}\n{run.message}".strip(), table(answers, ""), table(failed, "")]
    result(a.json, asdict(run) | {"latest": latest, "failures": failures}, "\n\n".join(filter(None, shown)))


def _stop(workspace: Workspace, a: Namespace) -> None:
    active = workspace.run_status(a.number).state in ACTIVE
    workspace.stop_run(a.number)
    words = "stops once any calls under way have ended" if active else "is not under way"
    result(a.json, {"run": a.number}, f"Run {a.number} {words}.")


def _cancel(workspace: Workspace, a: Namespace) -> None:
    workspace.cancel_run(a.number)
    result(a.json, {"run": a.number}, f"Cancelled run {a.number}. Its results stay.")


def _save_study(workspace: Workspace, a: Namespace) -> None:
    paths = workspace.save_study(
        a.out, a.set_name, threshold=_threshold(a), private=a.private, force=a.force, **_options(a)
    )
    study, *questions = map(str, paths)
    words = f"Wrote {' and '.join([study, *questions])}. Run it with `juryroom study run {study}`."
    result(a.json, {"study": study, "questions": next(iter(questions), None)}, words)


def _run_study(workspace: Workspace, a: Namespace) -> None:
    with progress_bar() as show:
        found = workspace.run_study(
            a.file, threshold=_threshold(a), encoding=a.encoding, on_progress=show, **_options(a)
        )
    for line in found.notes:
        note(line)
    marks = {True: "pass", False: "FAIL", None: "no threshold"}
    rows = [
        {"agent": c.agent, "criterion": c.criterion, "score (95% interval)": c.score, "unscored": c.unscored}
        | {"threshold": c.min_score, "result": marks[c.passed], "why": c.why}
        for c in found.checks
    ]
    checks = [vars(check) | {"score": check.score.to_json()} for check in found.checks]
    value = {"run": asdict(found.run), "passed": found.passed, "checks": checks, "notes": found.notes}
    result(a.json, value, "\n".join(filter(None, [_summary(found.run), table(rows, "")])))
    _refuse_unfinished(found.run)
    if not found.passed:
        raise SystemExit(BELOW_THRESHOLD)


COMMANDS: dict[str, Callable[[Workspace, Namespace], None]] = {
    "models": _models,
    "agent save": _save,
    "agent try": _try_agent,
    "agent archive": _archive,
    "judge save": _save,
    "judge try": _try_judge,
    "judge archive": _archive,
    "run": _run,
    "runs": _runs,
    "status": _status,
    "resume": _resume,
    "pause": _stop,
    "stop": _stop,
    "cancel": _cancel,
    "calls": _calls,
    "study save": _save_study,
    "study run": _run_study,
}
