"""Read a served judge's stored replies again, so that a run never builds on what an earlier release misread.

The replies were paid for, and the judge is the same, so it is not asked again and gets no new version.
"""

from collections import defaultdict
from itertools import product

from juryroom.domain.records import Outcome
from juryroom.features.runs.plan import Plan
from juryroom.features.runs.work import as_stored
from juryroom.store import members, ratings
from juryroom.store.database import Database
from juryroom.store.ratings import Rating


def reread(database: Database, set_id: str, plan: Plan) -> None:
    """Appends a rating wherever the reply now reads otherwise."""
    from juryroom.models.judges.replies import read_verdict

    changed: dict[str, list[Rating]] = defaultdict(list)
    for judge, criterion in product((judge for judge in plan.judges if judge.kind == "served"), plan.criteria):
        with database.read() as tables:
            rater_id = members.find(tables, "raters", set_id, judge.name, judge.to_json())
            criterion_id = members.find_criterion(tables, set_id, criterion)
            if not rater_id or not criterion_id:
                continue
            stored = ratings.replies(tables, criterion_id, rater_id)
        for row in stored:
            reply, order = row["justification"], row["shown_order"]
            if (value := as_stored(read_verdict(reply, criterion.scale), order)) != row["value"]:
                outcome = Outcome("unreadable" if value is None else "rated", reply, value, row["model"])
                changed[row["run_id"]].append(Rating(row["item_id"], criterion_id, rater_id, outcome, order))
    if changed:
        with database.write() as tables:
            for run_id, renewed in changed.items():
                ratings.add_ratings(tables, renewed, run_id)
