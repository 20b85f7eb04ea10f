"""The methods that `runs` gives a workspace."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import pandas as pd

from juryroom.defaults import TRIAL_QUESTION
from juryroom.domain.progress import OnProgress
from juryroom.domain.scope import Scope
from juryroom.features.base import Base
from juryroom.features.runs.options import NameOrCallable, RunArguments, RunOptions
from juryroom.store import answers, calls, runs

if TYPE_CHECKING:
    from juryroom.features.runs.control import Run
    from juryroom.features.runs.forecast import Forecast
    from juryroom.features.runs.threshold import Result
    from juryroom.features.runs.trials import Trial


class RunsApi(Base):
    def try_agent(
        self,
        agent: NameOrCallable | Mapping[str, object],
        question: str = TRIAL_QUESTION,
        *,
        base_url: str | None = None,
        key_variable: str | None = None,
        send_private: bool = False,
    ) -> Trial:
        """Ask a named or defined agent one question. Stores nothing; a failure is the result's `status`."""
        from juryroom.features.runs import trials

        return trials.try_agent(self._database, agent, question, trials.Options(base_url, key_variable, send_private))

    def try_judge(
        self,
        judge: NameOrCallable | Mapping[str, object],
        set_name: str,
        *,
        rubric: str = "correctness",
        criterion: str | None = None,
        base_url: str | None = None,
        key_variable: str | None = None,
        send_private: bool = False,
    ) -> pd.DataFrame:
        """A named or defined judge's verdicts on three answers, with its exact prompts in `steps`. Stores nothing."""
        from juryroom.features.runs import trials

        options = trials.Options(base_url, key_variable, send_private)
        return trials.try_judge(self._database, judge, set_name, rubric, criterion, options)

    def forecast(self, set_name: str, **options: Unpack[RunArguments]) -> Forecast:
        """The calls, tokens and cost of a run with these options, and what it would download. Starts nothing."""
        from juryroom.features.runs import control

        return control.forecast_of(self._database, control.plan_run(self._database, set_name, RunOptions(**options)))

    def run(
        self,
        set_name: str,
        *,
        wait: bool = True,
        on_progress: OnProgress | None = None,
        **options: Unpack[RunArguments],
    ) -> Run:
        """Have agents answer and judges rate. Calls whose results are stored are not made again.

        An agent or a judge is a name, or a callable such as a function or a DSPy module.

        With `wait=False` the run goes on in a process of its own. A model's failure is not raised: it is
        the returned run's `state` and `message`.
        """
        from juryroom.features.runs import control, runner

        chosen = RunOptions(**options)
        if not wait:
            chosen.refuse_callables(runner.IN_THE_BACKGROUND)
        number = control.register(self._database, set_name, chosen)
        return control.start(self._database, number, wait, on_progress)

    def forecast_the_rest(self, set_name: str, *, criterion: str | None = None) -> Forecast:
        """The calls and the cost of `rate_the_rest`. Starts nothing."""
        from juryroom.features.runs import control, unrated

        return control.forecast_of(self._database, unrated.plan_run(self._database, Scope(set_name, criterion)))

    def rate_the_rest(
        self, set_name: str, *, criterion: str | None = None, wait: bool = True, on_progress: OnProgress | None = None
    ) -> Run:
        """Have the panel's judges rate the stored answers that they have not. No agent is called."""
        from juryroom.features.runs import control, unrated

        number, _ = control.store_launch(self._database, unrated.plan_run(self._database, Scope(set_name, criterion)))
        return control.start(self._database, number, wait, on_progress)

    def forecast_versions(
        self, versions: Sequence[str], set_name: str, *, criterion: str | None = None, repeats: int = 1
    ) -> Forecast:
        """The calls and the cost of `run_versions`. Starts nothing."""
        from juryroom.features.runs import control, unrated

        launch = unrated.plan_versions(self._database, Scope(set_name, criterion), versions, repeats)
        return control.forecast_of(self._database, launch)

    def run_versions(
        self,
        versions: Sequence[str],
        set_name: str,
        *,
        criterion: str | None = None,
        repeats: int = 1,
        wait: bool = True,
        on_progress: OnProgress | None = None,
    ) -> Run:
        """Make versions comparable: each answers what any of them was asked, and the last one's judges rate it all."""
        from juryroom.features.runs import control, runner, unrated

        launch = unrated.plan_versions(self._database, Scope(set_name, criterion), versions, repeats)
        number, _ = control.store_launch(self._database, launch)
        if not wait:
            runner.check_for_background(self._database, number)
        return control.start(self._database, number, wait, on_progress)

    def last_run_options(self, set_name: str) -> RunArguments:
        """The agents, judges, rubric and models' settings of the set's last run, as arguments for `run`."""
        from juryroom.features.runs import again

        return again.last_options(self._database, set_name)

    def version_names(self, set_name: str) -> dict[str, list[str]]:
        """For `agent` and for `judge`, the name that runs each version of those that have several."""
        from juryroom.features.runs import again

        return again.version_names(self._database, set_name)

    def resume_run(
        self,
        number: int,
        *,
        wait: bool = True,
        on_progress: OnProgress | None = None,
        only_failed: bool = False,
        max_cost: float | None = None,
        scheduler: str | None = None,
        timeout: float | None = None,
        base_url: str | None = None,
        key_variable: str | None = None,
        send_private: bool | None = None,
    ) -> Run:
        """Make a run's missing and failed calls, on the versions of the questions that it began with.

        With another `base_url`, or a saved model whose address has been corrected, it goes on as a new run.
        """
        from juryroom.features.runs import control, runner

        if not wait:
            runner.check_for_background(self._database, number)
        changes = control.Changes(only_failed, max_cost, scheduler, timeout, base_url, key_variable, send_private)
        number = control.reopen(self._database, number, changes)
        return control.start(self._database, number, wait, on_progress)

    def stop_run(self, number: int) -> None:
        """Pause a run once its calls under way have ended."""
        from juryroom.features.runs import control

        control.stop(self._database, number)

    def cancel_run(self, number: int) -> None:
        """End a run at once and for good. Its results stay."""
        from juryroom.features.runs import control

        control.cancel(self._database, number)

    def runs(self, set_name: str) -> list[Run]:
        """Newest first."""
        from juryroom.features.runs import control

        return control.of_set(self._database, set_name)

    def run_status(self, number: int) -> Run:
        from juryroom.features.runs import control

        return control.status(self._database, number)

    def latest_answers(self, number: int, count: int = 5) -> pd.DataFrame:
        with self._database.read() as tables:
            rows = answers.latest(tables, runs.numbered(tables, number)["id"], max(count, 0))
        return pd.DataFrame(rows, columns=["agent", "question", "answer"])

    def failures(self, number: int) -> pd.DataFrame:
        """A run's failed calls that have not been made good, each with its cause."""
        with self._database.read() as tables:
            rows = calls.failures(tables, runs.numbered(tables, number)["id"])
        return pd.DataFrame(rows, columns=["model", "role", "question_id", "cause"])

    def save_study(
        self,
        out: str | Path,
        set_name: str,
        *,
        threshold: Mapping[str, object] | None = None,
        private: bool = False,
        folder: str | Path | None = None,
        force: bool = False,
        **options: Unpack[RunArguments],
    ) -> list[Path]:
        """Write a run with these options as a TOML file, and its questions beside it. Returns the two paths.

        Paths to code start at the file's own folder, or at `folder` if the files are to be moved there.
        """
        from juryroom.features.runs import study

        RunOptions(**options).refuse_callables("be written into a study")
        file = Path(out).expanduser()
        home = Path(folder or file.parent).expanduser().resolve()
        return study.save(self._database, file, home, set_name, RunOptions(**options), threshold or {}, private, force)

    def run_study(
        self,
        source: str | Path,
        *,
        threshold: Mapping[str, object] | None = None,
        encoding: str | None = None,
        summary: str | Path | None = None,
        force: bool = False,
        on_progress: OnProgress | None = None,
        **options: Unpack[RunArguments],
    ) -> Result:
        """Bring a study's file into the workspace, run it, and check its threshold. Arguments override the file.

        `summary` is a file to write the result to, in Markdown.
        """
        from juryroom.features.runs import study

        path, out = Path(source).expanduser(), Path(summary).expanduser() if summary else None
        return study.run(self._database, path, options, threshold or {}, encoding, on_progress, out, force)
