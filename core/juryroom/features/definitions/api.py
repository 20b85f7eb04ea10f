"""The methods that `definitions` gives a workspace."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from juryroom.features.base import Base
from juryroom.features.definitions import foreign, saved


class DefinitionsApi(Base):
    def __init__(self, path: str | Path | None = None) -> None:
        super().__init__(path)
        foreign.claim(self._database)

    def permissions(self) -> pd.DataFrame:
        """Each `action` that the stored agents, judges and runs would take, its users, and whether it is `agreed`."""
        return foreign.overview(self._database)

    def consent(self, agreed: bool = True) -> None:
        """Agree, for this user and computer, to all that `permissions` lists; or take every agreement back."""
        foreign.agree(self._database, agreed)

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
