"""The verdicts that a judge need not be asked for: those of its trials, and those that only need reading anew."""

import json
from dataclasses import replace

from juryroom.domain.records import Criterion, Outcome, digest
from juryroom.domain.scales import Scale, fold
from juryroom.models.specs import ModelSpec
from juryroom.store import draws, improvements, members, reusable
from juryroom.store.database import Tables

# By item and order shown.
Known = dict[tuple[str, str], Outcome]


def as_stored(verdict: str | None, order: str) -> str | None:
    """A judge that sees a pair's B first calls it A."""
    return {"A": "B", "B": "A"}.get(verdict or "", verdict) if order == "BA" else verdict


def request_of(judge: ModelSpec) -> str:
    """The same for versions that differ only in their name or in how a reply is read."""
    unread = replace(judge, name="", verdict_field=None, verdict_pattern=None, verdict_map=None)
    return digest(unread.to_json())


def known(
    tables: Tables, set_id: str, judge: ModelSpec, criterion: Criterion, criterion_id: str, own_id: str | None = None
) -> Known:
    """Each was paid for before, so it has no cost now. With `own_id`, those that it gave as that rater are included."""
    found: Known = {}
    request = request_of(judge)
    for trial in improvements.trials(tables):
        if (trial["criterion_id"], trial["request"], trial["rubric"]) == (
            criterion_id,
            request,
            digest(criterion.to_json()),
        ):
            calls = (call for call in improvements.calls(tables, trial["number"]) if call["status"] != "failed")
            found |= {
                (c["item"], c["order"]): Outcome(c["status"], c["text"], c["value"], c.get("model")) for c in calls
            }
    for rater in members.every(tables, "raters", set_id) if judge.template else ():
        other = rater["key"] == judge.name and rater["spec"] and ModelSpec.from_json(json.loads(rater["spec"]))
        if other and other != judge and request_of(other) == request:
            found |= reusable.replies(tables, criterion_id, rater["id"])
    found |= reusable.replies(tables, criterion_id, own_id) if own_id else {}
    return {slot: replace(read_anew(judge, one, slot[1], criterion.scale), cost=0.0) for slot, one in found.items()}


def imported_twin(tables: Tables, set_id: str, criterion: Criterion) -> str | None:
    """The id of the imported criterion that a run would take over."""
    alike = (one for one in members.criteria(tables, set_id) if fold(one.criterion.name) == fold(criterion.name))
    return next((one.id for one in alike if not one.criterion.rubric and one.criterion.scale == criterion.scale), None)


def read_anew(judge: ModelSpec, outcome: Outcome, order: str, scale: Scale) -> Outcome:
    """As this judge reads the reply today. Any other outcome stays as it is."""
    if not reads_replies(judge) or outcome.status not in ("rated", "unreadable"):
        return outcome
    from juryroom.models.judges import reading

    value = as_stored(reading.read(judge, outcome.text, scale), order)
    return replace(outcome, status="unreadable" if value is None else "rated", value=value)


def reads_replies(judge: ModelSpec) -> bool:
    """Whether its verdicts are read from the texts that are stored with them."""
    return bool(judge.template) or (judge.kind == "served" and not judge.is_function)


def carry_tuning(tables: Tables, judge: ModelSpec) -> None:
    """Call it before a version joins a set. One that was tried under another name has seen the same questions."""
    request = request_of(replace(judge, repeat=None))
    tried = (one for one in improvements.trials(tables) if one["request"] == request and one["judge"] != judge.name)
    draws.add_tuned(tables, judge.name, sorted({question for one in tried for question in one["learnt"]}))


def is_untried(tables: Tables, set_id: str, judge: ModelSpec, criterion_id: str) -> bool:
    """Whether it is a new version of a judge whose verdicts people have settled, and has had no trial."""
    if judge.repeat or not any(one["key"] == judge.name for one in members.every(tables, "raters", set_id)):
        return False
    tried = request_of(judge) in (one["request"] for one in improvements.trials(tables))
    return not tried and improvements.any_settled(tables, set_id, criterion_id)
