"""The workspace's methods that add and reset the demo."""

from dataclasses import dataclass

from juryroom.defaults import DEMO_SETS
from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError, listed
from juryroom.features.base import Base
from juryroom.jobs.job import Job
from juryroom.store import questions, removal
from juryroom.store.database import Tables


@dataclass(frozen=True)
class Reset:
    """`sets` are the demo's. `spared` have the name of one, but are the user's own."""

    sets: tuple[str, ...]
    spared: tuple[str, ...]

    @property
    def note(self) -> str:
        return f"Your own set with a demo's name stays as it is: {listed(self.spared)}." if self.spared else ""


class DemoApi(Base):
    def load_demo(self) -> str:
        """Add the demo's set unless it is there, and return its name."""
        from juryroom.features.demo import recordings

        return recordings.load(self._database)

    def reset_demo(self, *, dry_run: bool = False) -> Reset:
        """Put the demo's sets back as shipped, deleting all that was added to them. `dry_run` only names them."""
        from juryroom.features.demo import recordings

        with self._database.read() if dry_run else self._database.write() as tables:
            shipped, spared = _demo_sets(tables)
            if not dry_run:
                for name, set_id in shipped.items():
                    self._refuse_if_busy(tables, name, set_id)
                    removal.remove_set(tables, set_id)
                recordings.load(removal.Within(self._database, tables))
                shipped, _ = _demo_sets(tables)
        return Reset(tuple(shipped), spared)

    def _refuse_if_busy(self, tables: Tables, name: str, set_id: str) -> None:
        for stored in removal.jobs(tables, set_id):
            if Job(self.path, stored["job"]).progress(stored).active:
                raise JuryroomError(f"Models are at work on {name}. Stop them, and then reset the demo.")


def _demo_sets(tables: Tables) -> tuple[dict[str, str], tuple[str, ...]]:
    """The ids of those that came with the demo, by name, and the names of the user's own."""
    names = [name for name in questions.list_sets(tables).name if fold(name) in DEMO_SETS]
    ids = {name: questions.find_set(tables, name) for name in names}
    shipped = {name: set_id for name, set_id in ids.items() if removal.came_recorded(tables, set_id)}
    return shipped, tuple(name for name in names if name not in shipped)
