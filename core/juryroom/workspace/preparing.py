"""Sets, questions, variants and rubrics."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from juryroom import lazy
from juryroom.features.base import Base, Names
from juryroom.files import rubrics as rubric_files
from juryroom.files.formats import Source
from juryroom.files.writers import Out
from juryroom.jobs import OnProgress
from juryroom.models import catalog
from juryroom.sets import browse, levels, questions, rubrics
from juryroom.sets.levels import Wanted
from juryroom.sets.summary import Imported
from juryroom.store import answers, members
from juryroom.store import questions as stored_questions
from juryroom.store.runs import Progress

if TYPE_CHECKING:
    from juryroom import demo
    from juryroom.variants import control as drafting
    from juryroom.variants import slots
else:
    [demo] = lazy.modules("juryroom", "demo")
    drafting, slots = lazy.modules("juryroom.variants", "control, slots")


class Preparing(Base):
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

    def variants(
        self, set_name: str, *, ids: Names = None, levels: Names = None, check_accepted: bool = True
    ) -> pd.DataFrame:
        """A row for each question and level, with its `state`, its `text` and what the `checks` found.

        Without `check_accepted`, which takes 2 s for 10,000, an accepted variant has no result in `checks`.
        """
        return slots.overview(self._database, set_name, ids, levels, check_accepted=check_accepted)

    def generate_variants(
        self,
        set_name: str,
        *,
        model: str = catalog.REWRITER,
        base_url: str | None = None,
        key_variable: str | None = None,
        send_private: bool = False,
        ids: Names = None,
        levels: Names = None,
        concurrency: int = 8,
        wait: bool = True,
        on_progress: OnProgress | None = None,
    ) -> Progress:
        """Draft the variants that are missing, rejected or failed, and check them. No draft runs until accepted."""
        order = drafting.Order(model, base_url, ids, levels, concurrency, key_variable, send_private)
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

    def import_rubric(self, source: Source, *, name: str | None = None, encoding: str | None = None) -> tuple[str, int]:
        """From a TOML or JSON file. Returns the name and the version."""
        own, criteria = rubric_files.read_file(source, encoding)
        return name or own, rubrics.save(self._database, name or own, criteria)

    def export_rubric(self, out: Out, name: str, *, version: int | None = None, force: bool = False) -> None:
        with self._database.read() as tables:
            rubric = rubrics.find(tables, name, version)
        rubric_files.write_file(rubric.name, rubric.criteria, out, force=force)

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
