"""The methods that `ratings` gives a workspace."""

import pandas as pd

from juryroom.features.base import Base, for_guests
from juryroom.features.ratings import table
from juryroom.store import answers, members
from juryroom.store import questions as stored_questions


class RatingsApi(Base):
    @for_guests
    def agents(self, set_name: str) -> pd.DataFrame:
        with self._database.read() as tables:
            return answers.agents(tables, stored_questions.find_set(tables, set_name))

    @for_guests
    def criteria(self, set_name: str) -> pd.DataFrame:
        with self._database.read() as tables:
            stored = members.criteria(tables, stored_questions.find_set(tables, set_name))
        rows = [(c.criterion.name, str(c.criterion.scale), c.criterion.description) for c in table.choose(stored, None)]
        return pd.DataFrame(rows, columns=["name", "scale", "description"])

    @for_guests
    def newest_criteria(self, set_name: str) -> dict[str, str]:
        """Rewording a rubric makes new criteria. For each criterion's name, this has that of its latest version."""
        with stored_questions.reading(self._database, set_name) as (tables, set_id):
            ordinary = {one.id for one in table.choose(members.criteria(tables, set_id), None)}
            versions = [one for one in members.every(tables, "criteria", set_id) if one["id"] in ordinary]
        latest = {one["key"]: one["name"] for one in versions}
        return {one["name"]: latest[one["key"]] for one in versions}

    @for_guests
    def raters(self, set_name: str) -> pd.DataFrame:
        with self._database.read() as tables:
            stored = members.every(tables, "raters", stored_questions.find_set(tables, set_name))
        return pd.DataFrame(stored, columns=["name", "kind"])

    @for_guests
    def filters(self, set_name: str) -> dict[str, list[str]]:
        """The names that the filters `agents`, `tags` and `formality` take in this set."""
        return table.filters(self._database, set_name)
