"""The methods that `imports` gives a workspace."""

from dataclasses import replace
from typing import Unpack

import pandas as pd

from juryroom.features.base import Base
from juryroom.features.imports import ImportOptions, as_frames, export, importing
from juryroom.features.imports.importing import Preview, record
from juryroom.features.imports.options import AnswerOptions, QuestionOptions, RatingOptions, ResultOptions
from juryroom.features.sets import templates
from juryroom.features.sets.questions import Imported
from juryroom.files.formats import Source
from juryroom.files.tables import Reading, ReadingOptions
from juryroom.files.templates import read_templates
from juryroom.files.writers import Out
from juryroom.store.imports import batch


class ImportsApi(Base):
    """A `source` is a path, an open binary file, a StringIO of pasted text, a data frame or a list of dicts."""

    def import_file(self, source: Source, set_name: str, *, kind: str, **options: Unpack[ImportOptions]) -> Imported:
        """`import_KIND`, for callers that learn the kind only as they run."""
        return importing.run(self._database, kind, source, set_name, options)

    def import_questions(self, source: Source, set_name: str, **options: Unpack[QuestionOptions]) -> Imported:
        """Add the questions of a file, a data frame or a list of dicts. A known id makes a new version."""
        return self.import_file(source, set_name, kind="questions", **options)

    def import_answers(self, source: Source, set_name: str, **options: Unpack[AnswerOptions]) -> Imported:
        """Add answers made elsewhere. A run judges them as the agent `imported/NAME`."""
        return self.import_file(source, set_name, kind="answers", **options)

    def import_ratings(self, source: Source, set_name: str, **options: Unpack[RatingOptions]) -> Imported:
        """Add a file's ratings, with the questions, answers, raters and criteria that they need."""
        return self.import_file(source, set_name, kind="ratings", **options)

    def import_results(self, source: Source, set_name: str, **options: Unpack[ResultOptions]) -> Imported:
        """Add another tool's log or traces, or a table of transcripts with any rewards beside them."""
        return self.import_file(source, set_name, kind="results", **options)

    def preview_import(
        self, source: Source, set_name: str, *, kind: str | None = None, **options: Unpack[ImportOptions]
    ) -> Preview:
        """What `import_KIND` would do with these options; stores nothing. With no kind, the file's is guessed."""
        return importing.preview(self._database, kind, source, set_name, options)

    def answers(self, set_name: str, *, stale: bool = False, private: bool = False) -> pd.DataFrame:
        """The rows of `export_answers`, which `import_answers` takes again. Private ones need `private`."""
        return as_frames.frame(self._database, "answers", set_name, stale=stale, private=private)

    def ratings(self, set_name: str, *, stale: bool = False, private: bool = False) -> pd.DataFrame:
        """The rows of `export_ratings`, each with its `item`. `value` holds numbers if every verdict is one."""
        return as_frames.frame(self._database, "ratings", set_name, stale=stale, private=private)

    def export_questions(self, out: Out, set_name: str, *, private: bool = False, force: bool = False) -> int:
        """Write a file in the format of its extension, and return the number of rows.

        Every export leaves out the private questions, and all that belongs to them, unless `private` is set.
        None replaces a file that Juryroom did not write, unless `force` is set.
        """
        return self._export("questions", out, set_name, False, private, force)

    def export_answers(
        self, out: Out, set_name: str, *, stale: bool = False, private: bool = False, force: bool = False
    ) -> int:
        """`stale` adds those of questions that have since been edited or archived."""
        return self._export("answers", out, set_name, stale, private, force)

    def export_ratings(
        self, out: Out, set_name: str, *, stale: bool = False, private: bool = False, force: bool = False
    ) -> int:
        return self._export("ratings", out, set_name, stale, private, force)

    def export_rulings(
        self, out: Out, set_name: str, *, stale: bool = False, private: bool = False, force: bool = False
    ) -> int:
        return self._export("rulings", out, set_name, stale, private, force)

    def _export(self, kind: str, out: Out, set_name: str, stale: bool, private: bool, force: bool) -> int:
        return export.export(self._database, kind, out, set_name, stale=stale, private=private, force=force)

    def import_templates(self, source: Source, set_name: str, **reading: Unpack[ReadingOptions]) -> Imported:
        name, rows, notes = read_templates(source, Reading(**reading))
        with batch(self._database) as database:
            done, _ = templates.save(database, templates.from_entries(name, rows), set_name)
            record(database, set_name, "templates", source, done)
        return replace(done, notes=(*notes, *done.notes))
