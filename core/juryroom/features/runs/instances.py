"""Which instances of a set's templates a run asks: fresh ones, those of its unfinished self, or the last."""

from collections.abc import Mapping
from dataclasses import replace

from juryroom.errors import counted
from juryroom.features.definitions.saved import IMPORTED
from juryroom.features.runs.plan import Plan
from juryroom.features.sets import templates
from juryroom.store import questions, runs
from juryroom.store.database import Tables


def choose(tables: Tables, set_id: str, plan: Plan, fresh: bool) -> tuple[Plan, list[str]]:
    """The plan as it is to run, and notes. Call it in the block that adds the run, so that two launches draw once."""
    owners = {key: template for template in templates.of_set(tables, set_id).values() for key in template.keys}
    if not owners:
        return plan, []
    asked = {version.id: version.question for version in questions.by_id(tables, plan.question_ids)}
    keys = {id_: question.key for id_, question in asked.items() if question.key in owners}
    used = {owners[key].name: owners[key] for key in keys.values()}
    # Imported answers are to the instances as they stand.
    if not keys or not fresh or any(agent.kind == IMPORTED for agent in plan.agents):
        return plan, []

    for run in runs.of_set(tables, set_id):
        other = Plan.from_json(run["plan"])
        if run["state"] not in ("done", "cancelled") and _same_but_for_draws(tables, plan, other, keys):
            return other, [f"Run {run['number']} is unfinished, so it goes on with its own instances."]
    stored = templates.redraw(tables, set_id, used.values(), set(keys.values()))
    ids = tuple(stored[keys[id_]].id if id_ in keys else id_ for id_ in plan.question_ids)
    drawn = (
        f"This run draws {counted(len(keys), 'fresh question')} from templates. Results on the last ones then show "
        "only under their own run. To add a judge or an agent to those instead, use --no-fresh."
    )
    return replace(plan, question_ids=ids), [drawn]


def _same_but_for_draws(tables: Tables, plan: Plan, other: Plan, instances: Mapping[str, str]) -> bool:
    if len(other.question_ids) != len(plan.question_ids) or replace(other, question_ids=plan.question_ids) != plan:
        return False
    differing = [pair for pair in zip(plan.question_ids, other.question_ids, strict=True) if pair[0] != pair[1]]
    versions = questions.by_id(tables, [id_ for pair in differing for id_ in pair])
    lineages = {version.id: templates.lineage(version.question) for version in versions}
    return all(own in instances and lineages[own] == lineages[theirs] for own, theirs in differing)
