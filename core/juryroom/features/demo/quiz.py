"""A quiz, half of which was leaked into one agent, with every check that can be made on it.

`benchmarks/record_quiz.py` writes the recording. The tuned models are not shipped, so their answers count as imported.
"""

import json
from pathlib import Path

from juryroom.defaults import QUIZ_DEMO
from juryroom.features.demo import parts
from juryroom.features.runs.work import Work
from juryroom.features.validity import construct, goodhart, indicators, production
from juryroom.files.tables import Reading
from juryroom.store import checks, statements
from juryroom.store.checks import Row
from juryroom.store.database import Database, Tables
from juryroom.store.removal import Within

GENERAL, LEAKED = "smollm2-135m-general", "smollm2-135m-leaked"

_CONSTRUCT = "General knowledge, as a pub quiz asks for it."
_SKILLS = ("science", "geography", "history", "arts", "sport")
_INDICATOR = "open questions"


def load(database: Database, tables: Tables, folder: Path) -> None:
    recorded = json.loads((folder / "recorded.json").read_bytes())
    set_id = parts.add_set(tables, QUIZ_DEMO, folder)
    plan = parts.add_plan(tables, set_id, recorded["plan"])
    parts.add_ratings(tables, set_id, folder / "recorded.csv")
    parts.add_run(tables, set_id, plan, Work(tables, set_id, plan), [])
    for check in recorded["checks"]:
        rows = [Row(*row) for row in check["rows"]]
        checks.add(tables, set_id, check["kind"], check["subject"], check["report"], rows)
    # Recorded, because the test for shift would load scikit-learn.
    for name, value in recorded["production"].items():
        statements.state(tables, set_id, production.TOPIC, name, value)
    within = Within(database, tables)
    construct.state(within, QUIZ_DEMO, _CONSTRUCT, dict.fromkeys(_SKILLS, ()))
    indicators.import_file(within, folder / "open-answers.csv", QUIZ_DEMO, _INDICATOR, False, Reading())
    goodhart.state(within, QUIZ_DEMO, _INDICATOR, GENERAL, LEAKED, [plan.agents[0].name, LEAKED])
