"""Answer files: a row for each answer, or a column for each agent."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from juryroom.domain.messages import from_json
from juryroom.errors import Ambiguous, JuryroomError, column_flag, counted, listed, quoted
from juryroom.files import items, limits, nested, outputs, parts, usage
from juryroom.files.columns import constant, either, stacked
from juryroom.files.conversations import HOLDING
from juryroom.files.items import Answers, Items
from juryroom.files.questions import REPEATABLE
from juryroom.files.references import with_plain_references
from juryroom.files.tables import Layout, Table, plain_name

AGENT_COLUMN = "agent's answers"
UNNAMED = f'The file names no agent, so these are the answers of "{items.UNNAMED_AGENT}". --agent names it.'

_STATUSES = ("answered", "cut off", "failed")
_EMPTY = "The file has no answer here."
_MARKED = "The file marks this call as failed, and gives no cause."


def layout(agents: Sequence[str] | None = None) -> Layout:
    """`agents` names the columns of a file that has one for each agent."""
    names = items.NAMES | {
        "agent": ("agent", "model", "model_id", "model_name", "system", "generator"),
        # Beside a column such as "response", "answer" is the reference.
        "answer": (*outputs.NAMES, "answer"),
        "answer_status": ("answer_status", "status"),
        AGENT_COLUMN: (),
    }
    refine = partial(_refine, agents or ())
    return Layout(names, items.REQUIRED, (*REPEATABLE, AGENT_COLUMN), refine, nested.answers, holding=HOLDING)


def read_answers(table: Table, agent: str | None = None) -> tuple[Items, list[str]]:
    """The answers, and notes for the user."""
    if AGENT_COLUMN in table:
        table = _long_form(table)
    if "answer" not in table and "messages" not in table:
        advice = "Choose it with --column NAME=answer, or, if each agent has a column, name those with --agents."
        raise Ambiguous(f"{table.name} has no answer column.", "columns", advice)
    if agent and "agent" in table:
        raise JuryroomError(
            f"{table.name} names its own agents, under {quoted(table.header('agent'))}. Leave out --agent."
        )
    problems = table.problems()
    found, notes = items.read_items(table, problems, _STATUSES, " ".join((agent or "").split()) or items.UNNAMED_AGENT)
    problems.refuse()
    if "agent" not in table and not agent:
        notes.append(UNNAMED)
    if "messages" in table and (scores := [i for i in table.unknown() if table.plain(i) in ("reward", "score")]):
        notes.append(f"To keep {quoted(table.headers[scores[0]])} as a rating, import the file as ratings or results.")
    return found, [*notes, *table.report()]


def with_failures(given: Answers) -> tuple[Answers, list[str]]:
    """An answer with no text and no use of a tool is a failed call, as it is in a run."""
    silent, rows, notes = ~given.text.where(bool), len(given.text), []
    marked = given.status.where(lambda word: word == "failed")
    empty = silent.copy()
    empty[silent] = marked[silent] | ~given.messages.take(silent).where(_uses_tools)
    causes = either(marked, constant(_MARKED, rows), constant(_EMPTY, rows))
    text, status = either(empty, causes, given.text), either(empty, constant("failed", rows), given.status)
    unanswered = text.where(lambda words: words == _EMPTY)
    if count := int(unanswered.sum()):
        notes.append(f"{counted(count, 'answer')} empty: each is the agent's failure, and gets the worst score.")
    if count := int((marked & ~unanswered).sum()):
        notes.append(f"{counted(count, 'answer')} marked as failed: missing from scores, which widens their intervals.")
    return replace(given, text=text, status=status), notes


def _uses_tools(stored: bytes | None) -> bool:
    return any(one.calls for one in from_json((stored or b"").decode()))


def _refine(agents: Sequence[str], table: Table) -> Table:
    place = {plain_name(header): index for index, header in enumerate(table.headers)}
    if missing := [quoted(name) for name in agents if plain_name(name) not in place]:
        raise JuryroomError(f"{table.name} has no column {listed(missing)}. Check the agents' names.")
    table = table.with_roles({place[plain_name(name)]: AGENT_COLUMN for name in agents})
    table = parts.with_spread_fields(items.with_transcripts(table))
    if AGENT_COLUMN in table:
        # One row's cost is not that of each agent in it.
        table = table.with_roles({index: "" for role in usage.NAMES for index in table.indexes(role)})
    if AGENT_COLUMN not in table:
        table = outputs.with_answer_column(table)
    elif "answer" in table and plain_name(table.header("answer")) == "answer" and "references" not in table:
        table = outputs.with_reference(table.with_roles({table.roles.index("answer"): ""}))
    if wrong := table.indexes(parts.DISTRACTORS):
        doubt = f"{table.name} does not show in which order the agent saw the choices, so a letter cannot be judged."
        flags = " ".join(column_flag(table.headers[index]) for index in wrong)
        advice = f"Add a choices column in that order; or, if the answers are in words, leave these out: {flags}"
        table = table.asking(wrong, doubt, advice)
    return parts.with_context(with_plain_references(items.without_row_ids(table)), one_row_each=False)


def _long_form(table: Table) -> Table:
    if clash := [role for role in ("agent", "answer") if role in table]:
        raise JuryroomError(
            f"{table.name} has a column for each agent, and also {quoted(table.header(clash[0]))}. Leave one kind out."
        )
    wide = table.indexes(AGENT_COLUMN)
    limits.check_shape(table.name, len(table) * len(wide), noun="answers")
    shared = [index for index in range(len(table.headers)) if index not in wide]
    rows = np.tile(np.arange(len(table)), len(wide))
    agents = stacked(*(constant(table.headers[index], len(table)) for index in wide))
    return replace(
        table,
        headers=[*(table.headers[index] for index in shared), "agent", "answer"],
        roles=[*(table.roles[index] for index in shared), "agent", "answer"],
        numbers=table.numbers[rows],
        columns=[*(table.columns[i].take(rows) for i in shared), agents, stacked(*table.columns_of(AGENT_COLUMN))],
    )
