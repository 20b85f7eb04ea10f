"""The methods that `backups` gives a workspace."""

from pathlib import Path
from typing import Self

import pandas as pd

from juryroom.features.backups import backups
from juryroom.features.backups.backups import Source, locate
from juryroom.features.base import Base
from juryroom.store.database import Database


class BackupsApi(Base):
    def revision(self) -> object:
        """A value that changes whenever a figure might. Use it as a cache key."""
        # A restore can bring other data with as many rows.
        return super().revision(), backups.generation(self.path)

    def back_up(self, out: str | Path | None = None, *, force: bool = False) -> Path:
        """Write the whole workspace, private questions too, as one file. It may be in use meanwhile.

        `out` is a .duckdb file or a folder; by default, the workspace's own folder of backups. Returns the file.
        `force` replaces a file that Juryroom did not write.
        """
        return backups.back_up(self._database, out, force=force)

    def backup_bytes(self) -> bytes:
        """A backup that is kept nowhere, such as for a download."""
        return backups.as_bytes(self._database)

    def delete_backup(self, file: str | Path) -> Path:
        """One that `backups` lists or that a removal names. Any other file is refused."""
        return backups.delete(self._database, file)

    def backups(self) -> pd.DataFrame:
        """Those in the workspace's own folder of backups, newest first, each with the `reason` why it was made."""
        return backups.kept(self.path)

    def restore_backup(self, source: Source) -> Path | None:
        """Replace everything with a backup. Returns the backup made of what was there, or None if nothing was.

        Any other Workspace that has this folder open can go on reading, but must be opened again to write.
        """
        before = backups.restore(self.path, source)
        self._database = Database(self.path)
        return before

    @classmethod
    def from_backup(cls, source: Source, path: str | Path) -> Self:
        """Restore a backup into a folder, and open it. The folder may be new, or its file past reading."""
        backups.restore(locate(path), source)
        return cls(path)
