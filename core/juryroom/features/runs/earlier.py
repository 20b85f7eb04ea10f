"""Earlier versions in a run. One whose code is gone is never asked again, but its stored answers can be judged."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

from juryroom.domain import versions as names
from juryroom.domain.records import ORIGINAL
from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError, counted
from juryroom.features.definitions.saved import IMPORTED, SavedModels
from juryroom.features.runs.options import NameOrCallable, RunOptions, as_list
from juryroom.features.runs.plan import Plan
from juryroom.models.specs import ModelSpec
from juryroom.store import members
from juryroom.store.database import Tables
from juryroom.store.questions import Version

Counts = Mapping[str, Mapping[str, int]]


def with_stored_answers(
    tables: Tables, saved_models: SavedModels, asked: Sequence[Version], options: RunOptions, imported: Counts
) -> tuple[RunOptions, Counts, list[str]]:
    """The options with each version that cannot be asked as an imported agent; all such agents' counts; and notes."""
    if options.agents is None:
        return options, imported, []
    agents, counts, notes = list[NameOrCallable](), dict(imported), []
    for typed in [options.agents] if isinstance(options.agents, str) or callable(options.agents) else options.agents:
        if not isinstance(typed, str) or not saved_models.names_version(typed):
            agents.append(typed)
            continue
        prefix, _, rest = typed.partition("/")
        stored_only = fold(prefix) == IMPORTED
        member = saved_models.member(rest if stored_only else typed, "agent")
        if member and member["spec"] and not stored_only:
            if not (why := saved_models.why_gone(ModelSpec.from_json(json.loads(member["spec"])))):
                agents.append(typed)
                continue
            _check_answered(tables, member, why, asked, options)
            notes.append(f"{names.explicit(member['name'])} is not asked again, as {why}. Its stored answers count.")
        if member and member["spec"]:
            slots = members.asked(tables, member["id"])
            counts[member["name"]] = {variant: len(repeats) for variant, repeats in slots.items()}
        agents.append(f"{IMPORTED}/{member['name']}" if member else typed)
    return replace(options, agents=agents), counts, notes


def _check_answered(
    tables: Tables, member: members.Member, why: str, asked: Sequence[Version], options: RunOptions
) -> None:
    slots = members.asked(tables, member["id"])
    wordings = [
        version.variant_id(level)
        for version in asked[: options.limit]
        for level in (version.question.wordings if options.variants else [ORIGINAL])
    ]
    wanted = list(product(wordings, range(1, options.repeats + 1)))
    if lacking := sum(repeat not in slots.get(variant, ()) for variant, repeat in wanted):
        raise JuryroomError(
            f"{names.explicit(member['name'])} cannot be run again: {why}. It lacks {lacking:,} of this run's "
            f"{counted(len(wanted), 'answer')}. Put it back as it was, or name it "
            f"{IMPORTED}/{names.for_shell(member['name'])} to judge only the answers that it gave."
        )


def judge_notes(saved_models: SavedModels, planned: Plan, options: RunOptions) -> list[str]:
    """The version of a judge that ran last holds its vote."""
    typed = [name for name in as_list(options.judges) if isinstance(name, str)]
    pinned = {fold(names.split(name)[0]): name for name in typed if saved_models.names_version(name)}
    alone = [
        name for key, name in pinned.items() if sum(fold(j.name) == key and not j.repeat for j in planned.judges) == 1
    ]
    return [f"The scores will rest on {names.explicit(name)} until another version of it is run." for name in alone]
