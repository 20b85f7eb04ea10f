"""`Workspace`: everything that the studio and the command line can do, as methods."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from juryroom import demo
from juryroom.analysis import agreement, panel, scores
from juryroom.analysis.agreement import Agreement
from juryroom.analysis.panel import Scope
from juryroom.files import rubrics as rubric_files
from juryroom.files.formats import Source
from juryroom.files.tables import Reading
from juryroom.files.writers import Out
from juryroom.jobs import OnProgress
from juryroom.models import catalog
from juryroom.review import queue, rulings
from juryroom.review.rulings import Case
from juryroom.runs import control, study, trials
from juryroom.runs import threshold as thresholds
from juryroom.runs.control import Run
from juryroom.runs.forecast import Forecast
from juryroom.runs.plan import RunOptions
from juryroom.runs.threshold import Result
from juryroom.runs.trials import Chosen
from juryroom.sets import browse, export, imports, levels, questions, rubrics, saved
from juryroom.sets.imports import Preview
from juryroom.sets.levels import Wanted
from juryroom.sets.ratings import Options
from juryroom.sets.summary import Imported
from juryroom.store import answers, members
from juryroom.store import questions as stored_questions
from juryroom.store import ratings as stored_ratings
from juryroom.store.database import Database
from juryroom.store.runs import Progress
from juryroom.variants import control as drafting
from juryroom.variants import slots

VARIABLE = "JURYROOM_WORKSPACE"
DEFAULT_FOLDER = "~/.juryroom/workspace"

Names = Sequence[str] | None


def locate(path: str | Path | None = None) -> Path:
    return Path(path or os.environ.get(VARIABLE) or DEFAULT_FOLDER).expanduser().resolve()


class Workspace:
    """A folder with one DuckDB file, created on first use. Any number of processes may have it open.

    With no path it is the folder in JURYROOM_WORKSPACE, or else ~/.juryroom/workspace.
    Every method raises JuryroomError for input that it refuses, and has then changed nothing.
    """

    def __init__(self, path: str | Path | None = None) -> None:
        self.path = locate(path)
        self._database = Database(self.path)

    def __repr__(self) -> str:
        return f"Workspace({str(self.path)!r})"

    def revision(self) -> object:
        """A value that changes whenever a figure might. Use it as a cache key."""
        with self._database.read() as tables:
            return stored_ratings.stamp(tables)

    # Sets and questions

    def sets(self) -> pd.DataFrame:
        with self._database.read() as tables:
            return stored_questions.list_sets(tables)

    def load_demo(self) -> str:
        """Add the demo's set unless it is there, and return its name."""
        return demo.load(self._database)

    def questions(
        self,
        set_name: str,
        *,
        search: str = "",
        tag: str | None = None,
        split: str | None = None,
        type: str | None = None,
        archived: bool = False,
    ) -> pd.DataFrame:
        """The current version of each question, with its accepted variants. `search` takes words from any field."""
        return browse.find(self._database, set_name, search, tag, split, type, archived)

    def save_questions(self, rows: pd.DataFrame, set_name: str, *, archive: Collection[str] = ()) -> Imported:
        """Store rows shaped like those of `questions`; one without an id is new. Creates the set if need be.

        In the same step, archive the questions whose ids are in `archive`.
        """
        return questions.save(self._database, rows, set_name, archive)

    def tag_questions(
        self,
        ids: Collection[str],
        set_name: str,
        *,
        add: Collection[str] = (),
        remove: Collection[str] = (),
        split: str | None = None,
    ) -> Imported:
        """Add and remove tags, or move questions to the split `dev` or `private`."""
        return browse.tag(self._database, ids, set_name, add, remove, split)

    def restore_questions(self, ids: Collection[str], set_name: str, *, version: int | None = None) -> Imported:
        """Bring back archived questions, or an earlier version as the newest."""
        return browse.restore(self._database, ids, set_name, version)

    def history(self, id: str, set_name: str) -> pd.DataFrame:
        """A question's versions, newest first. `changes` gives each changed field's text before and after."""
        return browse.history(self._database, id, set_name)

    def duplicates(self, set_name: str) -> pd.DataFrame:
        """Each question that is nearly the same as an earlier one."""
        return browse.near_duplicates(self._database, set_name)

    # Variants

    def levels(self, set_name: str) -> pd.DataFrame:
        """The formality levels in order, without the original."""
        return pd.DataFrame(levels.of_set(self._database, set_name))[["name", "description"]]

    def save_levels(
        self,
        wanted: Wanted,
        set_name: str,
        *,
        rename: Mapping[str, str] | None = None,
    ) -> list[str]:
        """Replace the levels with these names, or names and descriptions. Returns notes on the variants affected.

        `rename` gives an old level's new name, so that its variants, answers and ratings go with it.
        """
        return levels.save(self._database, set_name, wanted, rename or {})

    def variants(self, set_name: str, *, ids: Names = None, levels: Names = None) -> pd.DataFrame:
        """A row for each question and level, with its `state`, its `text` and what the `checks` found."""
        return slots.overview(self._database, set_name, ids, levels)

    def generate_variants(
        self,
        set_name: str,
        *,
        model: str = catalog.REWRITER,
        base_url: str | None = None,
        ids: Names = None,
        levels: Names = None,
        concurrency: int = 8,
        wait: bool = True,
        on_progress: OnProgress | None = None,
    ) -> Progress:
        """Draft the variants that are missing, rejected or failed, and check them. No draft runs until accepted."""
        order = drafting.Order(model, base_url, ids, levels, concurrency)
        return drafting.launch(self._database, set_name, order, wait, on_progress)

    def check_variants(self, set_name: str, *, wait: bool = True, on_progress: OnProgress | None = None) -> Progress:
        """Check the entailment of the variants and drafts that lack it. The other checks need no model."""
        return drafting.launch(self._database, set_name, drafting.Order(), wait, on_progress)

    def variant_progress(self, set_name: str) -> Progress | None:
        """How far the set's last drafting or checking has got."""
        return drafting.progress(self._database, set_name)

    def stop_variants(self, set_name: str) -> None:
        drafting.stop(self._database, set_name)

    def accept_variants(self, rows: pd.DataFrame, set_name: str) -> int:
        """Make each row's `text` the variant of its `id` at its `level`. Returns the number that changed."""
        return slots.decide(self._database, rows, set_name, "accepted")

    def reject_variants(self, rows: pd.DataFrame, set_name: str) -> int:
        """Turn down rows of `variants`. One that was accepted leaves its question."""
        return slots.decide(self._database, rows, set_name, "rejected")

    # Rubrics, which all sets share

    def rubrics(self) -> pd.DataFrame:
        return rubrics.overview(self._database)

    def rubric(self, name: str, *, version: int | None = None) -> list[dict[str, Any]]:
        """Its criteria, as `save_rubric` takes them."""
        with self._database.read() as tables:
            return rubric_files.to_entries(rubrics.find(tables, name, version).criteria)

    def save_rubric(self, name: str, criteria: Sequence[Mapping[str, Any]]) -> int:
        """Store a new version, unless nothing changed. Returns its number."""
        return rubrics.save(self._database, name, criteria)

    def rubric_history(self, name: str) -> pd.DataFrame:
        """Its versions, newest first, with their `changes`."""
        return rubrics.history(self._database, name)

    def import_rubric(self, source: Source, *, name: str | None = None) -> tuple[str, int]:
        """From a TOML or JSON file. Returns the name and the version."""
        own, criteria = rubric_files.read_file(source)
        return name or own, rubrics.save(self._database, name or own, criteria)

    def export_rubric(self, out: Out, name: str, *, version: int | None = None) -> None:
        with self._database.read() as tables:
            rubric = rubrics.find(tables, name, version)
        rubric_files.write_file(rubric.name, rubric.criteria, out)

    # Files. `reading` is any of columns, header and sheet, which docs/files.md describes.

    def import_questions(self, source: Source, set_name: str, *, dates: str | None = None, **reading: Any) -> Imported:
        """Add a file's questions, or those in a StringIO of pasted text. A known id makes a new version."""
        return self._import("questions", source, set_name, reading, dates=dates)

    def import_answers(
        self, source: Source, set_name: str, *, agent: str | None = None, agents: Names = None, **reading: Any
    ) -> Imported:
        """Add answers made elsewhere. A run judges them as the agent `imported/NAME`."""
        return self._import("answers", source, set_name, reading, agent=agent, agents=agents)

    def import_ratings(
        self,
        source: Source,
        set_name: str,
        *,
        scale: str | None = None,
        criterion: str | None = None,
        raters: Names = None,
        people: Names = None,
        selection: str | None = None,
        rubric: str | None = None,
        **reading: Any,
    ) -> Imported:
        """Add a file's ratings, with the questions, answers, raters and criteria that they need."""
        options = Options(scale, criterion, raters, people, selection, rubric)
        return self._import("ratings", source, set_name, reading, **vars(options))

    def import_results(
        self, source: Source, set_name: str, *, agent: str | None = None, selection: str | None = None
    ) -> Imported:
        """Add a log of Inspect AI, promptfoo, lm-evaluation-harness or Label Studio."""
        return self._import("results", source, set_name, {}, agent=agent, selection=selection)

    def preview_import(self, source: Source, set_name: str, *, kind: str | None = None, **options: Any) -> Preview:
        """What `import_KIND` would do with these options; stores nothing. With no kind, the file's is guessed."""
        return imports.preview(self._database, kind, source, set_name, options)

    def _import(self, kind: str, source: Source, set_name: str, reading: dict[str, Any], **options: Any) -> Imported:
        return imports.run(self._database, kind, source, set_name, vars(Reading(**reading)) | options)

    def export_questions(self, out: Out, set_name: str, *, private: bool = False) -> int:
        """Write a file in the format of its extension, and return the number of rows.

        Every export leaves out the private questions, and all that belongs to them, unless `private` is set.
        """
        return export.export(self._database, "questions", out, set_name, private=private)

    def export_answers(self, out: Out, set_name: str, *, stale: bool = False, private: bool = False) -> int:
        """`stale` adds those of questions that have since been edited or archived."""
        return export.export(self._database, "answers", out, set_name, stale=stale, private=private)

    def export_ratings(self, out: Out, set_name: str, *, stale: bool = False, private: bool = False) -> int:
        return export.export(self._database, "ratings", out, set_name, stale=stale, private=private)

    def export_rulings(self, out: Out, set_name: str, *, stale: bool = False, private: bool = False) -> int:
        return export.export(self._database, "rulings", out, set_name, stale=stale, private=private)

    # A set's members

    def agents(self, set_name: str) -> pd.DataFrame:
        with self._database.read() as tables:
            return answers.agents(tables, stored_questions.find_set(tables, set_name))

    def criteria(self, set_name: str) -> pd.DataFrame:
        with self._database.read() as tables:
            stored = members.criteria(tables, stored_questions.find_set(tables, set_name))
        rows = [(c.criterion.name, str(c.criterion.scale), c.criterion.description) for c in stored]
        return pd.DataFrame(rows, columns=["name", "scale", "description"])

    def raters(self, set_name: str) -> pd.DataFrame:
        with self._database.read() as tables:
            stored = members.every(tables, "raters", stored_questions.find_set(tables, set_name))
        return pd.DataFrame(stored, columns=["name", "kind"])

    # Saved agents and judges, which all sets share. docs/models.md lists the settings of a definition.

    def models(self) -> pd.DataFrame:
        """The saved agents and judges, each with the `definition` of its newest version."""
        return saved.overview(self._database)

    def save_agent(self, name: str, definition: Mapping[str, Any]) -> int:
        """Store a new version, unless nothing changed. Returns its number."""
        with self._database.write() as tables:
            return saved.save(tables, "agent", name, definition, Path.cwd())

    def save_judge(self, name: str, definition: Mapping[str, Any]) -> int:
        with self._database.write() as tables:
            return saved.save(tables, "judge", name, definition, Path.cwd())

    def model_history(self, name: str) -> pd.DataFrame:
        """Its versions, newest first, with their `changes`."""
        return saved.history(self._database, name)

    def archive_model(self, name: str) -> None:
        """Offer it no longer. Its results stay, and saving it again brings it back."""
        saved.archive(self._database, name)

    def try_agent(
        self, agent: Chosen, question: str = trials.QUESTION, *, base_url: str | None = None
    ) -> dict[str, Any]:
        """Ask a named or defined agent one question. Stores nothing; a failure is the result's `status`."""
        return trials.try_agent(self._database, agent, question, base_url)

    def try_judge(
        self,
        judge: Chosen,
        set_name: str,
        *,
        rubric: str = "correctness",
        criterion: str | None = None,
        base_url: str | None = None,
    ) -> pd.DataFrame:
        """A named or defined judge's verdicts on three answers, with its exact prompts in `steps`. Stores nothing."""
        return trials.try_judge(self._database, judge, set_name, rubric, criterion, base_url)

    # Runs. The options are the fields of RunOptions, listed in docs/commands.md.

    def forecast(self, set_name: str, **options: Any) -> Forecast:
        """The calls, tokens and cost of a run with these options, and what it would download. Starts nothing."""
        return control.foresee(self._database, set_name, RunOptions(**options))

    def run(self, set_name: str, *, wait: bool = True, on_progress: OnProgress | None = None, **options: Any) -> Run:
        """Have agents answer and judges rate. Calls whose results are stored are not made again.

        With `wait=False` the run goes on in a process of its own. A model's failure is not raised: it is
        the returned run's `state` and `message`.
        """
        number = control.register(self._database, set_name, RunOptions(**options))
        return control.finish(self._database, number, on_progress) if wait else control.start(self._database, number)

    def resume_run(
        self,
        number: int,
        *,
        wait: bool = True,
        on_progress: OnProgress | None = None,
        only_failed: bool = False,
        max_cost: float | None = None,
        scheduler: str | None = None,
    ) -> Run:
        """Make a run's missing and failed calls, on the versions of the questions that it began with."""
        control.reopen(self._database, number, only_failed, max_cost, scheduler)
        return control.finish(self._database, number, on_progress) if wait else control.start(self._database, number)

    def stop_run(self, number: int) -> None:
        """Pause a run once its calls under way have ended."""
        control.stop(self._database, number)

    def cancel_run(self, number: int) -> None:
        """End a run at once and for good. Its results stay."""
        control.cancel(self._database, number)

    def runs(self, set_name: str) -> list[Run]:
        """Newest first."""
        return control.of_set(self._database, set_name)

    def run_status(self, number: int) -> Run:
        return control.status(self._database, number)

    def latest_answers(self, number: int, count: int = 5) -> pd.DataFrame:
        return control.latest_answers(self._database, number, count)

    def failures(self, number: int) -> pd.DataFrame:
        """A run's failed calls that have not been made good, each with its cause."""
        return control.failures(self._database, number)

    def save_study(
        self,
        out: str | Path,
        set_name: str,
        *,
        threshold: Mapping[str, Any] | None = None,
        private: bool = False,
        folder: str | Path | None = None,
        **options: Any,
    ) -> list[Path]:
        """Write a run with these options as a TOML file, and its questions beside it. Returns the two paths.

        Paths to code start at the file's own folder, or at `folder` if the files are to be moved there.
        """
        file, wanted = Path(out).expanduser(), thresholds.read(threshold or {})
        home = Path(folder or file.parent).expanduser().resolve()
        return study.save(self._database, file, home, set_name, RunOptions(**options), wanted, private)

    def run_study(
        self,
        source: str | Path,
        *,
        threshold: Mapping[str, Any] | None = None,
        on_progress: OnProgress | None = None,
        **options: Any,
    ) -> Result:
        """Bring a study's file into the workspace, run it, and check its threshold. Arguments override the file."""
        return study.run(self._database, source, options, threshold or {}, on_progress)

    # Review

    def disagreements(
        self,
        set_name: str,
        *,
        criterion: str | None = None,
        raters: Names = None,
        run: int | None = None,
        settled: bool = False,
        agreed: bool = False,
    ) -> pd.DataFrame:
        """The items on which raters differ or one gave no verdict, worst first.

        `settled` keeps the ruled ones, and `agreed` adds all the others.
        """
        panels = panel.load(self._database, Scope(set_name, criterion, raters, run), texts=True)
        return queue.disagreements(panels, settled=settled, agreed=agreed)

    def case(self, item: str, set_name: str, *, criterion: str | None = None) -> Case:
        """One item with its question, its ratings and its ruling."""
        return rulings.case(self._database, Scope(set_name, criterion), item)

    def calls(self, item: str, set_name: str, *, criterion: str | None = None) -> list[dict[str, Any]]:
        """The calls behind an item's answers and verdicts, with the exact prompts, replies and tool `steps`."""
        return rulings.calls_of(self._database, Scope(set_name, criterion), item)

    def rule(
        self,
        item: str,
        verdict: str | float,
        set_name: str,
        *,
        criterion: str | None = None,
        note: str = "",
        submission: str | None = None,
    ) -> None:
        """Settle an item. Its ratings stay as they are. Calls with the same `submission` count once."""
        rulings.rule(self._database, Scope(set_name, criterion), item, verdict, note, submission)

    def retract(self, item: str, set_name: str, *, criterion: str | None = None) -> None:
        """Take back an item's ruling."""
        rulings.retract(self._database, Scope(set_name, criterion), item)

    def rulings(self, set_name: str, *, criterion: str | None = None) -> pd.DataFrame:
        """Each ruled item, with its ruling and note."""
        return rulings.ruled(self._database, Scope(set_name, criterion))

    # Figures

    def agreement(
        self,
        set_name: str,
        *,
        criterion: str | None = None,
        raters: Names = None,
        run: int | None = None,
        level: str | None = None,
        weights: str | None = None,
    ) -> Agreement:
        """Krippendorff's alpha, and Cohen's kappa for each pair. `level` and `weights` follow the scale."""
        [verdicts] = panel.load(self._database, Scope(set_name, criterion, raters, run), single=True)
        return agreement.agreement(verdicts, level, weights)

    def scores(
        self,
        set_name: str,
        *,
        criterion: str | None = None,
        raters: Names = None,
        run: int | None = None,
        by: str = "criterion",
    ) -> pd.DataFrame:
        """Each agent's score by criterion, tag, formality or rater. A ruling overrides the raters."""
        panels = panel.load(self._database, Scope(set_name, criterion, raters, run))
        with self._database.read() as tables:
            failed = answers.failed_calls(tables, stored_questions.find_set(tables, set_name))
        return scores.scores(panels, by, failed, levels.names(self._database, set_name))
