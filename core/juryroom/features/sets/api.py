"""The methods that `sets` gives a workspace."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pandas as pd

from juryroom.domain.records import Rubric
from juryroom.features.base import Base, for_guests
from juryroom.features.sets import browse, levels, questions, rubrics, templates
from juryroom.features.sets.levels import Wanted
from juryroom.features.sets.questions import Imported
from juryroom.files.formats import Source
from juryroom.files.rubrics import CriterionEntry, read_file, to_entries, write_file
from juryroom.files.writers import Out
from juryroom.store import questions as stored_questions


class SetsApi(Base):
    @for_guests
    def sets(self) -> pd.DataFrame:
        with self._database.read() as tables:
            return stored_questions.list_sets(tables)

    @for_guests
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

    def save_questions(
        self, rows: pd.DataFrame, set_name: str, *, archive: Collection[str] = (), new: bool = False
    ) -> Imported:
        """Store rows shaped like those of `questions`; one without an id is new. Creates the set if need be.

        In the same step, archive the questions whose ids are in `archive`. With `new`, the set must not exist yet.
        """
        if new:
            questions.refuse_taken(self._database, set_name)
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

    @for_guests
    def levels(self, set_name: str) -> pd.DataFrame:
        """The formality levels in order, without the original."""
        with self._database.read() as tables:
            found = stored_questions.levels(tables, stored_questions.find_set(tables, set_name))
        return pd.DataFrame(found)[["name", "description"]]

    def save_levels(self, wanted: Wanted, set_name: str, *, rename: Mapping[str, str] | None = None) -> list[str]:
        """Replace the levels with these names, or names and descriptions. Returns notes on the variants affected.

        `rename` gives an old level's new name, so that its variants, answers and ratings go with it.
        """
        return levels.save(self._database, set_name, wanted, rename or {})

    def rubrics(self) -> pd.DataFrame:
        with self._database.read() as tables:
            return rubrics.overview(tables)

    def rubric(self, name: str, *, version: int | None = None) -> list[CriterionEntry]:
        """Its criteria, as `save_rubric` takes them."""
        return to_entries(self._find_rubric(name, version).criteria)

    def save_rubric(self, name: str, criteria: Sequence[Mapping[str, object]]) -> int:
        """Store a new version, unless nothing changed. Returns its number."""
        with self._database.write() as tables:
            return rubrics.put(tables, name, criteria)

    def rubric_history(self, name: str) -> pd.DataFrame:
        """Its versions, newest first, with their `changes`."""
        with self._database.read() as tables:
            return rubrics.history(tables, name)

    def import_rubric(self, source: Source, *, name: str | None = None, encoding: str | None = None) -> tuple[str, int]:
        """From a TOML or JSON file. Returns the name and the version."""
        own, criteria = read_file(source, encoding)
        return name or own, self.save_rubric(name or own, criteria)

    def export_rubric(self, out: Out, name: str, *, version: int | None = None, force: bool = False) -> None:
        write_file(self._find_rubric(name, version), out, force=force)

    def _find_rubric(self, name: str, version: int | None) -> Rubric:
        with self._database.read() as tables:
            return rubrics.find(tables, name, version)

    def templates(self, set_name: str) -> list[dict[str, Any]]:
        """Each as `save_template` takes it."""
        with self._database.read() as tables:
            found = templates.of_set(tables, stored_questions.find_set(tables, set_name))
        return [template.to_json() for template in found.values()]

    def preview_template(self, template: Mapping[str, object], *, seed: int = 0) -> pd.DataFrame:
        """The questions that this seed makes. Stores nothing."""
        return templates.preview(template, seed)

    def save_template(self, template: Mapping[str, object], set_name: str) -> Imported:
        """Add it, or replace the one of its name. Its instances join the set's questions."""
        return templates.save(self._database, [templates.validated(template)], set_name)[0]

    def archive_template(self, name: str, set_name: str) -> int:
        """Returns how many instances were archived with it."""
        return templates.remove(self._database, name, set_name)
