"""`Workspace`: everything that the studio and the command line can do, as methods."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from juryroom import demo
from juryroom.analysis import agreement, panel, scores
from juryroom.analysis.agreement import Agreement
from juryroom.analysis.panel import Scope
from juryroom.files.formats import Source
from juryroom.review import queue, rulings
from juryroom.review.rulings import Case
from juryroom.runs import control
from juryroom.runs.control import OnProgress, Run
from juryroom.runs.plan import Forecast, RunOptions
from juryroom.sets import export, questions, ratings
from juryroom.sets.export import Out
from juryroom.sets.summary import Imported
from juryroom.store import answers, members
from juryroom.store import questions as stored_questions
from juryroom.store import ratings as stored_ratings
from juryroom.store.database import Database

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

    def questions(self, set_name: str) -> pd.DataFrame:
        """The current version of each question, with its variants."""
        return questions.current(self._database, set_name)

    def import_questions(self, source: Source, set_name: str) -> Imported:
        """Add a file's questions. A row with a known id makes a new version of that question."""
        return questions.import_file(self._database, source, set_name)

    def save_questions(self, rows: pd.DataFrame, set_name: str, *, archive: Collection[str] = ()) -> Imported:
        """Store rows shaped like those of `questions`; one without an id is new. Creates the set if need be.

        In the same step, archive the questions whose ids are in `archive`.
        """
        return questions.save(self._database, rows, set_name, archive)

    def export_questions(self, out: Out, set_name: str) -> int:
        """Write a file in the format of its extension, and return the number of rows."""
        return export.export_questions(self._database, out, set_name)

    # Ratings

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
    ) -> Imported:
        """Add a file's ratings, with the questions, answers, raters and criteria that they need."""
        options = ratings.Options(scale, criterion, raters, people, selection)
        return ratings.import_file(self._database, source, set_name, options)

    def export_ratings(self, out: Out, set_name: str, *, stale: bool = False) -> int:
        """`stale` adds the ratings of questions that have since been edited or archived."""
        return export.export_ratings(self._database, out, set_name, stale=stale)

    def criteria(self, set_name: str) -> pd.DataFrame:
        with self._database.read() as tables:
            stored = members.criteria(tables, stored_questions.find_set(tables, set_name))
        rows = [(c.criterion.name, str(c.criterion.scale), c.criterion.description) for c in stored]
        return pd.DataFrame(rows, columns=["name", "scale", "description"])

    def raters(self, set_name: str) -> pd.DataFrame:
        with self._database.read() as tables:
            stored = members.every(tables, "raters", stored_questions.find_set(tables, set_name))
        return pd.DataFrame(stored, columns=["name", "kind"])

    # Runs. The options are the fields of RunOptions, listed in docs/python.md.

    def forecast(self, set_name: str, **options: Any) -> Forecast:
        """How many calls a run with these options has, and what it would download. Starts nothing."""
        return control.prepare(self._database, set_name, RunOptions(**options))[2]

    def run(self, set_name: str, *, wait: bool = True, on_progress: OnProgress | None = None, **options: Any) -> Run:
        """Have agents answer and judges rate. Calls whose results are stored are not made again.

        With `wait=False` the run goes on in a process of its own. A model's failure is not raised: it is
        the returned run's `state` and `message`.
        """
        number = control.register(self._database, set_name, RunOptions(**options))
        return self.resume_run(number, wait=wait, on_progress=on_progress)

    def resume_run(self, number: int, *, wait: bool = True, on_progress: OnProgress | None = None) -> Run:
        """Make a run's missing and failed calls, on the versions of the questions that it began with."""
        return control.finish(self._database, number, on_progress) if wait else control.start(self._database, number)

    def stop_run(self, number: int) -> None:
        """Ask a run to stop once its calls under way have ended."""
        control.stop(self._database, number)

    def runs(self, set_name: str) -> list[Run]:
        """Newest first."""
        return control.of_set(self._database, set_name)

    # Review

    def disagreements(
        self,
        set_name: str,
        *,
        criterion: str | None = None,
        raters: Names = None,
        run: int | None = None,
        settled: bool = False,
    ) -> pd.DataFrame:
        """The items on which raters differ or one gave no verdict, worst first. `settled` keeps the ruled ones."""
        panels = panel.load(self._database, Scope(set_name, criterion, raters, run), texts=True)
        return queue.disagreements(panels, settled=settled)

    def case(self, item: str, set_name: str, *, criterion: str | None = None) -> Case:
        """One item with its question, its ratings and its ruling."""
        return rulings.case(self._database, Scope(set_name, criterion), item)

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

    def export_rulings(self, out: Out, set_name: str, *, stale: bool = False) -> int:
        return export.export_rulings(self._database, out, set_name, stale=stale)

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
        return scores.scores(panels, by, failed)
