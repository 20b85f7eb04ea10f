"""Store a run's results, and correct the verdicts that were misread."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product

from juryroom.domain.records import Outcome
from juryroom.features.runs import reuse
from juryroom.features.runs.plan import Plan
from juryroom.features.runs.work import Ask, Call, Step
from juryroom.models.specs import ModelSpec, Role
from juryroom.store import answers, calls, members, ratings, runs
from juryroom.store.answers import Answer, Item
from juryroom.store.database import Database, Tables
from juryroom.store.ratings import Rating

Result = tuple[Step, Call, Outcome]


def enrol(tables: Tables, set_id: str, role: Role, spec: ModelSpec) -> str:
    """A model joins the set with its first result, so a mistyped name or address leaves nothing behind."""
    if role == "agent":
        return members.specified(tables, "agents", set_id, spec.name, spec.to_json(), spec.calling.version)
    reuse.carry_tuning(tables, spec)
    kind = "rule" if spec.kind == "rule" else "judge"
    return members.specified(tables, "raters", set_id, spec.name, spec.to_json(), spec.calling.version, kind=kind)


def store(
    tables: Tables, set_id: str, run_id: str, plan: Plan, items: Sequence[Item], results: Sequence[Result]
) -> None:
    given, rated, made = [], [], []
    criteria: dict[str, str] = {}
    for step, call, outcome in results:
        member = step.member_id = step.member_id or enrol(tables, set_id, step.role, step.spec)
        about: dict[str, object]
        if isinstance(call, Ask):
            given.append(Answer(call.wording.variant_id, member, call.repeat, outcome))
            about = {"variant_id": call.wording.variant_id, "repeat": call.repeat}
        else:
            # All of them and in the rubric's order, whichever call happened to end first.
            criteria = criteria or {one.name: members.rubric_criterion(tables, set_id, one) for one in plan.criteria}
            rated.append(Rating(call.item_id, criteria[call.criterion.name], member, outcome, call.order))
            about = {"item_id": call.item_id, "criterion_id": rated[-1].criterion_id, "shown_order": call.order}
        made.append(calls.row(run_id, member, call.question.key, outcome, about))
    answers.add_answers(tables, set_id, given, run_id)
    answers.add_items(tables, set_id, items)
    runs.include(tables, run_id, (item.id for item in items))
    ratings.add_ratings(tables, rated, run_id)
    calls.add(tables, made)


def reread(database: Database, set_id: str, plan: Plan) -> None:
    """Read each judge's stored replies again in its own way, and append a rating wherever one reads otherwise.

    So a run never builds on what an earlier release misread. The replies were paid for, and the judge is the same, so
    it is not asked again and gets no new version.
    """
    changed: dict[str, list[Rating]] = defaultdict(list)
    for judge, criterion in product(filter(reuse.reads_replies, plan.judges), plan.criteria):
        with database.read() as tables:
            rater_id = members.find(tables, "raters", set_id, judge.name, judge.to_json())
            criterion_id = members.find_criterion(tables, set_id, criterion)
            if not rater_id or not criterion_id:
                continue
            stored = ratings.replies(tables, criterion_id, rater_id)
        for row in stored:
            reply, order = Outcome("rated", row["justification"], model=row["model"]), row["shown_order"]
            if (outcome := reuse.read_anew(judge, reply, order, criterion.scale)).value != row["value"]:
                changed[row["run_id"]].append(Rating(row["item_id"], criterion_id, rater_id, outcome, order))
    if changed:
        with database.write() as tables:
            for run_id, renewed in changed.items():
                ratings.add_ratings(tables, renewed, run_id)
