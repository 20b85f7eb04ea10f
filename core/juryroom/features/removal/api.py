"""The workspace's methods that undo, rename and delete."""

from functools import partial
from typing import Literal, TypedDict, Unpack

import pandas as pd

from juryroom.errors import JuryroomError
from juryroom.features.base import Base, Names
from juryroom.features.removal import erasing, sets, shared, undoing
from juryroom.features.removal.result import Removal


class Options(TypedDict, total=False):
    """`dry_run` gives the same result and changes nothing. `delete_backups` also deletes those that hold the data."""

    dry_run: bool
    delete_backups: bool


class RemovalApi(Base):
    """What these methods remove is gone from the workspace's folder, apart from the backups that their result names."""

    def imports(self, set_name: str) -> pd.DataFrame:
        """The set's imports, newest first."""
        return undoing.overview(self._database, set_name)

    def undo_import(
        self, set_name: str, number: int | None = None, *, later_work: bool = False, **options: Unpack[Options]
    ) -> Removal:
        """Remove what an import added, by default the latest, and bring back what it overwrote.

        If later work depends on it, it is refused, unless `later_work` lets that go too.
        """
        undo = partial(undoing.undo, number, later_work or options.get("dry_run", False))
        return erasing.erase(self._database, set_name, undo, **options)

    def rename_set(self, old: str, new: str) -> str:
        """Returns the new name as stored."""
        return sets.rename(self._database, old, new)

    def delete_set(self, set_name: str, **options: Unpack[Options]) -> Removal:
        return erasing.erase(self._database, set_name, sets.delete, **options)

    def remove_from_set(
        self,
        set_name: str,
        *,
        agents: Names = None,
        raters: Names = None,
        questions: Names = None,
        **options: Unpack[Options],
    ) -> Removal:
        """Delete these agents, raters and questions (by id), with all that depends on them."""
        chosen = _listed(agents), _listed(raters), _listed(questions)
        if not any(chosen):
            raise JuryroomError("Name an agent, a rater or a question to remove.")
        return erasing.erase(self._database, set_name, partial(sets.remove, *chosen), **options)

    def delete_rubric(self, name: str, **options: Unpack[Options]) -> Removal:
        """Every version of one of your rubrics. Refused while a set or a run uses it."""
        return erasing.erase(self._database, None, lambda tables, _: shared.delete_rubric(tables, name), **options)

    def delete_model(
        self, name: str, *, role: Literal["agent", "judge"] | None = None, **options: Unpack[Options]
    ) -> Removal:
        """Every version of a saved agent or judge. Refused while a set, a run or a panel uses it."""
        return erasing.erase(self._database, None, lambda tables, _: shared.delete_model(tables, name, role), **options)


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else [] if names is None else [str(name) for name in names]
