"""The workspace's methods on saved agents and judges."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from juryroom.features import definitions
from juryroom.features.base import Base


class DefinitionsApi(Base):
    def permissions(self) -> pd.DataFrame:
        """Each `action` that the stored agents, judges and runs would take, its users, and whether it is `agreed`."""
        return definitions.permissions.overview(self._database)

    def consent(self, agreed: bool = True) -> None:
        """Agree, for this user and computer, to all that `permissions` lists; or take every agreement back."""
        definitions.permissions.agree(self._database, agreed)

    def models(self) -> pd.DataFrame:
        """The saved agents and judges, each with the `definition` of its newest version."""
        return definitions.saved.overview(self._database)

    def save_agent(self, name: str, definition: Mapping[str, object], *, whole: bool = False) -> int:
        """Store a new version, unless nothing changed. Returns its number.

        Only the settings given change, and None unsets one. With `whole`, all that are not given are unset.
        """
        save = definitions.saved.save if whole else definitions.saved.amend
        with self._database.write() as tables:
            return save(tables, "agent", name, definition, Path.cwd())

    def save_judge(self, name: str, definition: Mapping[str, object], *, whole: bool = False) -> int:
        save = definitions.saved.save if whole else definitions.saved.amend
        with self._database.write() as tables:
            return save(tables, "judge", name, definition, Path.cwd())

    def model_history(self, name: str) -> pd.DataFrame:
        """Its versions, newest first, with their `changes`."""
        return definitions.saved.history(self._database, name)

    def archive_model(self, name: str) -> None:
        """Offer it no longer. Its results stay, and saving it again brings it back."""
        definitions.saved.archive(self._database, name)
