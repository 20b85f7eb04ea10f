"""Answer files: a row for each answer, or a column for each agent."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.files import items, limits
from juryroom.files.columns import constant, either
from juryroom.files.items import Items
from juryroom.files.questions import LISTS, as_published
from juryroom.files.tables import Layout, Problems, Table, plain_name

AGENT_COLUMN = "agent's answers"

_STATUSES = ("answered", "cut off", "failed")
_OUTPUTS = (
    "model_answer", "model_output", "model_response", "response", "output", "completion", "prediction", "generation",
)  # fmt: skip
_EMPTY = "The file has no answer here."


def layout(agents: Sequence[str] | None = None) -> Layout:
    """`agents` names the columns of a file that has one for each agent."""
    names = items.NAMES | {
        "agent": ("agent", "model", "model_id", "model_name", "system"),
        # Beside a column such as "response", "answer" is the reference.
        "answer": (*_OUTPUTS, "answer"),
        "answer_status": ("answer_status", "status"),
        AGENT_COLUMN: (),
    }
    return Layout(names, items.REQUIRED, (*LISTS, AGENT_COLUMN), partial(_refine, agents or ()))


def read_answers(table: Table, agent: str | None = None) -> tuple[Items, list[str]]:
    """The answers, and notes for the user. An empty answer is a failed call, as it is in a run."""
    if AGENT_COLUMN in table:
        table = _long_form(table)
    if "answer" not in table:
        raise JuryroomError(
            f'{table.name} has no answer column. Name the column with the answers "answer", or, if each agent '
            "has a column, name those with --agents."
        )
    if agent and "agent" in table:
        raise JuryroomError(
            f"{table.name} names its own agents, under {quoted(table.header('agent'))}. Leave out --agent."
        )
    problems = Problems(table.name, table.numbers)
    found, notes = items.read_items(table, problems, _STATUSES, " ".join((agent or "").split()) or items.UNNAMED_AGENT)
    problems.refuse()
    if "agent" not in table and not agent:
        notes.append(f'The file names no agent, so these are the answers of "{items.UNNAMED_AGENT}". --agent names it.')
    given, empty = found.first, ~found.first.text.where(bool)
    text, status = (
        either(empty, constant(word, len(table)), own) for word, own in ((_EMPTY, given.text), ("failed", given.status))
    )
    found = replace(found, first=replace(given, text=text, status=status))
    if failed := int(status.where(lambda word: word == "failed").sum()):
        notes.append(
            f"{counted(failed, 'answer')} empty or marked as failed: stored as failed calls, and never scored."
        )
    return found, [*notes, *table.report()]


def _refine(agents: Sequence[str], table: Table) -> Table:
    place = {plain_name(header): index for index, header in enumerate(table.headers)}
    if missing := [quoted(name) for name in agents if plain_name(name) not in place]:
        raise JuryroomError(f"{table.name} has no column {listed(missing)}. Check the agents' names.")
    table = items.without_row_ids(table.with_roles({place[plain_name(name)]: AGENT_COLUMN for name in agents}))
    spare = ("", "answer") if AGENT_COLUMN in table else ("",)
    if "answer" in place and table.roles[place["answer"]] in spare and "references" not in table:
        table = table.with_roles({place["answer"]: "references"}).noting('Took the column "answer" as the reference.')
    return as_published(table)


def _long_form(table: Table) -> Table:
    if clash := [role for role in ("agent", "answer") if role in table]:
        raise JuryroomError(
            f"{table.name} has a column for each agent, and also {quoted(table.header(clash[0]))}. Leave one kind out."
        )
    wide = table.indexes(AGENT_COLUMN)
    limits.check_shape(table.name, len(table) * len(wide), noun="answers")
    shared = [index for index in range(len(table.headers)) if index not in wide]
    agents = [pa.chunked_array([pa.repeat(table.headers[index], len(table))]) for index in wide]
    stacks = [*([table.cells[index]] * len(wide) for index in shared), agents, [table.cells[index] for index in wide]]
    return replace(
        table,
        headers=[*(table.headers[index] for index in shared), "agent", "answer"],
        roles=[*(table.roles[index] for index in shared), "agent", "answer"],
        numbers=np.tile(table.numbers, len(wide)),
        cells=[pa.chunked_array([chunk for part in parts for chunk in part.chunks]) for parts in stacks],
    )
