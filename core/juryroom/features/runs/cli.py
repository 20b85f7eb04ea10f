"""The commands on runs and studies."""

from collections import Counter
from dataclasses import asdict, dataclass
from functools import partial
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from juryroom.cli.app import UsageError, command, group
from juryroom.cli.flags import (
    Assignments,
    Background,
    BaseUrl,
    Criterion,
    Encoding,
    Force,
    KeyVariable,
    Names,
    Opened,
    SendPrivate,
    SetName,
    Whole,
)
from juryroom.cli.output import note, note_each, progress_bar, refuse_unfinished, show, show_run, summary_of, table
from juryroom.domain import call_steps
from juryroom.errors import quoted
from juryroom.frames import records

group("study", "Save a run as a file, or run one and check its score.")


BELOW_THRESHOLD = 3


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class RunFlags:
    """A run's options. One that is left out has its usual value, or the one in a study's file.

    Args:
        agents: A model or a saved agent. Repeatable. By default, the two small SmolLM2 models.
        judges: A model or a saved judge. Repeatable. By default, containment, NLI and flan-t5.
        rubric: correctness (the default), discovery, pairwise or your own.
        concurrency: Calls at once to each provider (8).
        provider_concurrency: One provider's own number, as in anthropic=4. Repeatable.
        repeats: Answers to each wording (1).
        judge_repeats: Verdicts of each served judge on each item (1).
        limit: Only the first N questions.
        no_variants: Only the original wordings.
        after: Only the questions dated after this, such as a model's cutoff.
        no_fresh: Keep the templates' last instances.
        temperature: The agents'.
        judge_temperature: The served judges' (0).
        max_tokens: The longest answer.
        judge_max_tokens: The longest reply of a served judge.
        max_cost: Stop before the run has spent more US dollars than this.
        timeout: The seconds that a whole reply, or an agent's code, may take (300).
        scheduler: Make the calls on the Dask cluster at this address.
    """

    agents: Annotated[list[str] | None, Parameter(name="--agent", metavar="MODEL")] = None
    judges: Annotated[list[str] | None, Parameter(name="--judge", metavar="MODEL")] = None
    rubric: str | None = None
    base_url: BaseUrl = None
    key_variable: KeyVariable = None
    send_private: SendPrivate | None = None
    concurrency: Whole | None = None
    provider_concurrency: Assignments = None
    repeats: Whole | None = None
    judge_repeats: Whole | None = None
    limit: Whole | None = None
    no_variants: bool = False
    after: str | None = None
    no_fresh: bool = False
    temperature: float | None = None
    judge_temperature: float | None = None
    max_tokens: Whole | None = None
    judge_max_tokens: Whole | None = None
    max_cost: float | None = None
    timeout: float | None = None
    scheduler: str | None = None

    def given(self) -> dict[str, Any]:
        options = _given(self)
        for name in ("variants", "fresh"):
            if options.pop(f"no_{name}"):
                options[name] = False
        if limits := self.provider_concurrency:
            if not all(number.isdecimal() and int(number) for number in limits.values()):
                raise UsageError("--provider-concurrency needs a provider and a number, as in anthropic=4.")
            options["provider_concurrency"] = {provider: int(number) for provider, number in limits.items()}
        return options


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class ThresholdFlags:
    """What a study must reach.

    Args:
        min_score: Each agent must reach this.
        compare: The score itself, or its interval's low end.
        max_unscored: The share of items that may have no score (0.1).
        baseline: An agent, or an earlier version such as bot@v1, to test the others against.
        margin: Each must be shown to be no more than this below the baseline.
    """

    min_score: float | None = None
    compare: Literal["value", "low"] | None = None
    max_unscored: float | None = None
    baseline: Annotated[str | None, Parameter(metavar="AGENT")] = None
    margin: float | None = None


_RUN, _THRESHOLD = RunFlags(), ThresholdFlags()


def _given(flags: RunFlags | ThresholdFlags) -> dict[str, Any]:
    return {name: value for name, value in asdict(flags).items() if value is not None}


@command("run")
def _run(
    *,
    workspace: Opened,
    set_name: SetName,
    flags: RunFlags = _RUN,
    versions: Names = None,
    criterion: Criterion = None,
    dry_run: bool = False,
    background: Background = False,
) -> None:
    """Have agents answer and judges rate. The same command again finishes what is missing.

    --agent imported judges the answers that were imported, and --agent imported/NAME one agent's. NAME@v1 is an
    earlier version of an agent or a judge.

    Args:
        versions: Make these versions of an agent comparable: the same questions, and the same judges.
        criterion: With --versions, the one to judge.
        dry_run: Only print the calls, tokens and cost that it would take.
    """
    options = flags.given()
    if versions:
        repeats = options.pop("repeats", 1)
        if options:
            raise UsageError("--versions takes its models and settings from the earlier runs. Give only --repeats.")
        forecast = workspace.forecast_versions(versions, set_name, criterion=criterion, repeats=repeats)
        start = partial(workspace.run_versions, versions, set_name, criterion=criterion, repeats=repeats)
    elif criterion:
        raise UsageError("--criterion goes with --versions. Choose what to judge with --rubric.")
    else:
        forecast, start = workspace.forecast(set_name, **options), partial(workspace.run, set_name, **options)
    note_each(forecast.notes)
    if dry_run:
        show(forecast, f"{table(forecast.rows(), '')}\n\n{forecast}")
        return
    note(str(forecast))
    with progress_bar() as on_progress:
        run = start(wait=not background, on_progress=on_progress)
    show_run(run)


@command("resume")
def _resume(
    number: Whole,
    /,
    *,
    workspace: Opened,
    only_failed: bool = False,
    max_cost: Annotated[float | None, Parameter(metavar="USD")] = None,
    timeout: Annotated[float | None, Parameter(metavar="SECONDS")] = None,
    base_url: str | None = None,
    key_variable: KeyVariable = None,
    send_private: SendPrivate | None = None,
    scheduler: Annotated[str | None, Parameter(metavar="ADDRESS")] = None,
    background: Background = False,
) -> None:
    """Make a run's missing and failed calls.

    Args:
        only_failed: Only those that failed.
        max_cost: A new spending cap.
        timeout: A new timeout.
        base_url: The server's right address. It goes on as a new run.
        scheduler: Make the calls on this Dask cluster.
    """
    with progress_bar() as on_progress:
        run = workspace.resume_run(
            number,
            wait=not background,
            on_progress=on_progress,
            only_failed=only_failed,
            max_cost=max_cost,
            scheduler=scheduler,
            timeout=timeout,
            base_url=base_url,
            key_variable=key_variable,
            send_private=send_private,
        )
    if run.number != number:
        note(f"Run {number} goes on as run {run.number}, at the new address.")
    show_run(run)


@command("runs")
def _runs(*, workspace: Opened, set_name: SetName) -> None:
    """List a set's runs."""
    runs = workspace.runs(set_name)
    rows = [
        {"run": r.number, "state": r.state, "calls": f"{r.done}/{r.total}", "failed": r.failed}
        | {"no verdict": r.no_verdict, "agents": ", ".join(r.agent_versions)}
        | {"judges": ", ".join(r.judge_versions)}
        | {"spent": r.spending, "message": r.message}
        for r in runs
    ]
    show(runs, table(rows, "No runs yet. Start one with `juryroom run`."))


@command("agents")
def _agents(*, workspace: Opened, set_name: SetName, as_versions: Names = None) -> None:
    """List a set's agents.

    Args:
        as_versions: State that these are versions of one agent, oldest first. One alone is parted again.
    """
    if as_versions:
        workspace.set_agent_versions(as_versions, set_name)
        every = workspace.agent_versions(set_name)
        return show(every, "\n".join(", ".join(own) for own in every.values()))
    agents = records(workspace.agents(set_name))
    return show(agents, table(agents, "No agent has answered yet."))


@command("status")
def _status(number: Whole, /, *, workspace: Opened) -> None:
    """A run's progress, cost, latest answers and failed calls."""
    run = workspace.run_status(number)
    latest, failures = records(workspace.latest_answers(number)), records(workspace.failures(number))
    answers = [{"latest answers": r["agent"], "to": quoted(r["question"]), "": quoted(r["answer"])} for r in latest]
    causes = Counter((failure["model"], failure["cause"]) for failure in failures).most_common(10)
    failed = [{"failed calls": count, "to": model, "cause": cause} for (model, cause), count in causes]
    shown = [f"{summary_of(run)}\n{run.message}".strip(), table(answers, ""), table(failed, "")]
    show(asdict(run) | {"latest": latest, "failures": failures}, "\n\n".join(filter(None, shown)))


@command("pause")
def _stop(number: Whole, /, *, workspace: Opened) -> None:
    """Pause a run once its calls under way have ended."""
    active = workspace.run_status(number).active
    workspace.stop_run(number)
    words = "stops once any calls under way have ended" if active else "is not under way"
    show({"run": number}, f"Run {number} {words}.")


@command("cancel")
def _cancel(number: Whole, /, *, workspace: Opened) -> None:
    """End a run at once and for good, keeping its results."""
    workspace.cancel_run(number)
    show({"run": number}, f"Cancelled run {number}. Its results stay.")


@command("calls")
def _calls(item: str, /, *, workspace: Opened, set_name: SetName, criterion: Criterion = None) -> None:
    """The exact prompts, replies and tool steps behind one item."""
    calls = workspace.calls(item, set_name, criterion=criterion)
    shown = (call_steps.as_text(call_steps.title(call), call) for call in calls)
    show(calls, "\n\n".join(shown) or call_steps.NONE_RECORDED)


@command("study save")
def _save_study(
    out: str,
    /,
    *,
    workspace: Opened,
    set_name: SetName,
    flags: RunFlags = _RUN,
    threshold: ThresholdFlags = _THRESHOLD,
    private: bool = False,
    force: Force = False,
) -> None:
    """Write a run's settings as TOML, with its questions beside it.

    Args:
        out: Ends in .toml.
        private: Allow private questions in the files.
    """
    paths = workspace.save_study(
        out, set_name, threshold=_given(threshold), private=private, force=force, **flags.given()
    )
    study, *questions = map(str, paths)
    words = f"Wrote {' and '.join([study, *questions])}. Run it with `juryroom study run {study}`."
    show({"study": study, "questions": next(iter(questions), None)}, words)


@command("study run")
def _run_study(
    file: str,
    /,
    *,
    workspace: Opened,
    flags: RunFlags = _RUN,
    threshold: ThresholdFlags = _THRESHOLD,
    encoding: Encoding = None,
    summary: Annotated[str | None, Parameter(metavar="FILE.md")] = None,
    force: Force = False,
) -> None:
    """Run a study. It exits with 3 if a score misses its threshold. The flags override the file.

    Args:
        summary: Write the result here in Markdown, for a pull request.
    """
    with progress_bar() as on_progress:
        found = workspace.run_study(
            file,
            threshold=_given(threshold),
            encoding=encoding,
            summary=summary,
            force=force,
            on_progress=on_progress,
            **flags.given(),
        )
    note_each(found.notes)
    marks = {True: "pass", False: "FAIL", None: "no threshold"}
    rows = [
        {"agent": c.agent, "criterion": c.criterion, "score (95% interval)": c.score, "unscored": c.unscored}
        | {"threshold": c.min_score}
        | ({"minus the baseline": c.difference and c.difference.as_text("+z.3f", why=False)} if c.baseline else {})
        | {"result": "baseline" if c.is_baseline and c.passed is None else marks[c.passed], "why": c.why}
        for c in found.checks
    ]
    show(found, "\n".join(filter(None, [summary_of(found.run), table(rows, "")])))
    refuse_unfinished(found.run)
    if not found.passed:
        raise SystemExit(BELOW_THRESHOLD)
