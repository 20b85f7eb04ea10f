"""Load the demo's sets from their recordings, or record them again."""

from importlib.resources import files
from pathlib import Path

from juryroom.defaults import QUIZ_DEMO, RESEARCH_DEMO, SCIENCE_DEMO
from juryroom.domain.progress import OnProgress
from juryroom.domain.scales import fold
from juryroom.features.demo import quiz, research, science
from juryroom.store import questions
from juryroom.store.database import Database

FOLDER = Path(str(files("juryroom_data"))) / "demo"


def load(database: Database) -> str:
    """Add the sets in one step, and name the first. One that is there stays as it is, rulings and all."""
    with database.write() as tables:
        known = {*map(fold, questions.list_sets(tables).name)}
        if SCIENCE_DEMO not in known:
            science.load(tables, FOLDER)
        if RESEARCH_DEMO not in known:
            research.load(tables, FOLDER / "research")
        if QUIZ_DEMO not in known:
            quiz.load(database, tables, FOLDER / "quiz")
    return SCIENCE_DEMO


def record(folder: Path, on_progress: OnProgress | None = None) -> tuple[int, int]:
    """Run the models again and rewrite the demo's files in `folder`.

    Returns the number of answers, and the number of those that have no reference label.
    """
    answers, unlabelled = science.record(folder, on_progress)
    more = research.record(folder / "research", on_progress) if (folder / "research").is_dir() else (0, 0)
    return answers + more[0], unlabelled + more[1]
