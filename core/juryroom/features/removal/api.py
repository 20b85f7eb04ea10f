"""The workspace's methods that undo, rename and delete."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import pandas as pd

from juryroom.features.base import Base, Names

if TYPE_CHECKING:
    from juryroom.features.removal.result import Removal


class RemovalApi(Base):
    """What these methods remove is gone from the workspace's folder, apart from the backups that their result names.

    `delete_backups` deletes those too. `dry_run` gives the same result and changes nothing.
    """

    def imports(self, set_name: str) -> pd.DataFrame:
        """The set's imports, newest first."""
        from juryroom.features.removal import undoing

        return undoing.overview(self._database, set_name)

    def undo_import(
        self,
        set_name: str,
        number: int | None = None,
        *,
        later_work: bool = False,
        dry_run: bool = False,
        delete_backups: bool = False,
    ) -> Removal:
        """Remove what an import added, by default the latest, and bring back what it overwrote.

        If later work rests on it, it is refused, unless `later_work` lets that go too.
        """
        from juryroom.features.removal import erasing, undoing

        how = erasing.How(dry_run, delete_backups)
        return undoing.undo(self._database, set_name, number, how, later_work=later_work)

    def rename_set(self, old: str, new: str) -> str:
        """Returns the new name as stored."""
        from juryroom.features.removal import sets

        return sets.rename(self._database, old, new)

    def delete_set(self, set_name: str, *, dry_run: bool = False, delete_backups: bool = False) -> Removal:
        from juryroom.features.removal import erasing, sets

        return sets.delete(self._database, set_name, erasing.How(dry_run, delete_backups))

    def remove_from_set(
        self,
        set_name: str,
        *,
        agents: Names = None,
        raters: Names = None,
        questions: Names = None,
        dry_run: bool = False,
        delete_backups: bool = False,
    ) -> Removal:
        """Delete these agents, raters and questions (by id), with all that rests on them."""
        from juryroom.features.removal import erasing, sets

        how = erasing.How(dry_run, delete_backups)
        return sets.remove(self._database, set_name, _listed(agents), _listed(raters), _listed(questions), how)

    def delete_rubric(self, name: str, *, dry_run: bool = False, delete_backups: bool = False) -> Removal:
        """Every version of one of your rubrics. Refused while a set or a run uses it."""
        from juryroom.features.removal import erasing, shared

        return shared.delete_rubric(self._database, name, erasing.How(dry_run, delete_backups))

    def delete_model(
        self,
        name: str,
        *,
        role: Literal["agent", "judge"] | None = None,
        dry_run: bool = False,
        delete_backups: bool = False,
    ) -> Removal:
        """Every version of a saved agent or judge. Refused while a set, a run or a panel uses it."""
        from juryroom.features.removal import erasing, shared

        return shared.delete_model(self._database, name, role, erasing.How(dry_run, delete_backups))


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else [] if names is None else [str(name) for name in names]
