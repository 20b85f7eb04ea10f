"""The methods that `imports` gives a workspace."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from juryroom.features.base import Base, Names
from juryroom.features.imports import export, importing
from juryroom.features.imports.importing import Preview, record
from juryroom.features.imports.ratings import Options
from juryroom.features.sets.summary import Imported
from juryroom.files.formats import Source
from juryroom.files.tables import Reading
from juryroom.files.templates import read_templates
from juryroom.files.writers import Out
from juryroom.store.imports import batch


class ImportsApi(Base):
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
        self,
        source: Source,
        set_name: str,
        *,
        agent: str | None = None,
        selection: str | None = None,
        scale: str | None = None,
        criterion: str | None = None,
        raters: Names = None,
        encoding: str | None = None,
    ) -> Imported:
        """Add a log of Inspect AI, promptfoo, lm-evaluation-harness or Label Studio."""
        options = Options(scale, criterion, raters, selection=selection)
        return self._import("results", source, set_name, {"encoding": encoding}, agent=agent, **vars(options))

    def preview_import(self, source: Source, set_name: str, *, kind: str | None = None, **options: Any) -> Preview:
        """What `import_KIND` would do with these options; stores nothing. With no kind, the file's is guessed."""
        return importing.preview(self._database, kind, source, set_name, options)

    def _import(self, kind: str, source: Source, set_name: str, reading: dict[str, Any], **options: Any) -> Imported:
        return importing.run(self._database, kind, source, set_name, vars(Reading(**reading)) | options)

    def export_questions(self, out: Out, set_name: str, *, private: bool = False, force: bool = False) -> int:
        """Write a file in the format of its extension, and return the number of rows.

        Every export leaves out the private questions, and all that belongs to them, unless `private` is set.
        None replaces a file that Juryroom did not write, unless `force` is set.
        """
        return export.export(self._database, "questions", out, set_name, private=private, force=force)

    def export_answers(
        self, out: Out, set_name: str, *, stale: bool = False, private: bool = False, force: bool = False
    ) -> int:
        """`stale` adds those of questions that have since been edited or archived."""
        return export.export(self._database, "answers", out, set_name, stale=stale, private=private, force=force)

    def export_ratings(
        self, out: Out, set_name: str, *, stale: bool = False, private: bool = False, force: bool = False
    ) -> int:
        return export.export(self._database, "ratings", out, set_name, stale=stale, private=private, force=force)

    def export_rulings(
        self, out: Out, set_name: str, *, stale: bool = False, private: bool = False, force: bool = False
    ) -> int:
        return export.export(self._database, "rulings", out, set_name, stale=stale, private=private, force=force)

    def import_templates(self, source: Source, set_name: str, **reading: Any) -> Imported:
        from juryroom.features.sets import templates

        name, rows, notes = read_templates(source, Reading(**reading))
        with batch(self._database) as database:
            done, _ = templates.save(database, templates.from_entries(name, rows), set_name)
            record(database, set_name, "templates", source, done)
        return replace(done, notes=(*notes, *done.notes))
