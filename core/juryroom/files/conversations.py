"""Find the columns of a table that hold messages and passages, and the questions that its transcripts open with."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

from juryroom.domain.messages import Message, Messages, final_text
from juryroom.domain.scales import read_number
from juryroom.errors import JuryroomError, counted, quoted
from juryroom.files import outputs, transcripts
from juryroom.files.cells import list_cell, plain, split_list, structured, to_text
from juryroom.files.columns import Column, combine, either, first_rows, groups, joined
from juryroom.files.message_cells import MessageCell, cell_of, messages_in, read_passages, read_text_cell
from juryroom.files.tables import IGNORED, Problems, Table, plain_name

Read = TypeVar("Read")

MESSAGE_NAMES = ("messages", "transcript", "trajectory", "traj", "conversations", "chat", "dialogue", "dialog")
PASSAGE_NAMES = (
    "passages", "retrieved_contexts", "retrieval_context", "retrieved_passages", "retrieved_documents",
    "retrieved_context", "contexts",
)  # fmt: skip
HOLDING = ("messages", "messages_a", "turns", "conversation")
REPLIES = "answer's messages"
SIDES = ("", "_a", "_b")

# Only beside transcripts are these names sure to mean a question's id and a repeat.
_BESIDE_TRANSCRIPTS = {
    "question_id": ("taskid", "instanceid", "sampleid", "exampleid"),
    "repeat": ("trial", "attempt", "rollout"),
}
_LONGEST_ID = 200
_SENTENCE = re.compile(r"(\S+\s+){4}|.*\s.*[.!?:]\Z", re.DOTALL)


def read_each(cells: Column[str], read: Callable[[str], Read], problems: Problems) -> list[Read | None]:
    """`read` of each distinct cell. Its refusals become problems, and None stands for those cells."""
    found: list[Read | None] = []
    for row, cell in cells.distinct():
        try:
            found.append(read(cell))
        except JuryroomError as cause:
            problems.add(row, str(cause))
            found.append(None)
    return found


def in_questions(table: Table) -> Table:
    """With a list of messages divided into the history and the user's last turn."""
    table = _with_messages(table)
    role = "question" if _has_messages(table.column("question")) else "messages"
    if role == "messages" and "messages" in table and all(table.column("question").values):
        return table.with_roles({table.roles.index("messages"): ""})
    if role not in table:
        return _with_first_turn(table)
    cells = table.column(role)
    replies = cells.map(lambda cell: _last_reply(messages_in(cell)))
    table = _with_first_turn(_with_question(table, cells))
    if not (count := int(replies.where(bool).sum())):
        return table
    if "references" in table:
        return table.noting(f"In {counted(count, 'question')}, the reply to the user's last turn was left out.")
    note = f"In {counted(count, 'question')}, the reply to the user's last turn is the reference."
    return table.with_field("references", replies.map(lambda text: list_cell([text]) if text else "")).noting(note)


def in_answers(table: Table) -> Table:
    """With each transcript under `messages`, and each list of passages under `passages`."""
    table = _with_passages(_with_messages(table))
    prompts = None
    if _has_messages(table.column("answer")):
        # The Responses API has the messages that were sent under `input`, and those that came back under `output`.
        role = "question" if _has_messages(table.column("question")) and "messages" not in table else "messages"
        if role in table:
            prompts = table.column(role).map(partial(_as_messages, Message("user")))
            table = table.with_roles({table.roles.index(role): "messages"}).with_field("messages", prompts)
    for side in SIDES:
        if _has_messages(given := table.column(f"answer{side}")):
            whole = combine(_continued, table.column(f"messages{side}"), given)
            role = REPLIES if f"messages{side}" in table else f"messages{side}"
            table = table.with_roles({table.roles.index(f"answer{side}"): role}).with_field(f"messages{side}", whole)
    if _has_messages(asked := table.column("question")):
        unanswered = all(messages_in(cell)[-1].role == "user" for cell in asked.values if messages_in(cell))
        if unanswered or has_transcripts(table):
            table = _with_question(table, asked)
        else:
            table = table.with_roles({table.roles.index("question"): "messages"})
            table = table.with_field("messages", asked.map(partial(_as_messages, Message("user"))))
    table = _with_first_turn(table)
    if not has_transcripts(table):
        return table
    for role, names in _BESIDE_TRANSCRIPTS.items():
        for index in table.unknown():
            vague = role == "question_id" and role in table and not table.chosen(role) and _is_vague(table)
            if table.plain(index) in names and (role not in table or vague):
                table = table.with_roles(dict.fromkeys(table.indexes(role), "") | {index: role})
    return _with_openings(_with_system_prompt(_with_answer_or_reference(table)), prompts)


def has_transcripts(table: Table) -> bool:
    return "messages" in table or "messages_a" in table


def _has_messages(cells: Column[str]) -> bool:
    return MessageCell in set(map(type, cells.values))


def _is_vague(table: Table) -> bool:
    return plain_name(table.header("question_id")) not in ("questionid", "qid")


def _with_messages(table: Table) -> Table:
    """Read the messages that text cells spell. A column that is named for them and holds none loses its role."""
    problems = table.problems()
    for index, role in enumerate(table.roles):
        sure = role.startswith("messages") or role == "history"
        if not (sure or role in ("question", "conversation")):
            continue
        cells = table.columns[index]
        if "[" in {cell[:1] for cell in cells.values}:
            read = read_each(cells, partial(read_text_cell, sure=sure), problems)
            table = table.with_column(index, cells := cells.replaced([one or "" for one in read]))
        found = _has_messages(cells)
        if role == "conversation" and found:
            role, sure = "" if "messages" in table else "messages", True
            table = table.with_roles({index: role})
        prose = cells.where(lambda cell: cell and not isinstance(cell, MessageCell)) if role != "question" else None
        if sure and role and prose is not None and (found or table.chosen(role)):
            problems.add_all(prose, f"has no list of messages under {quoted(table.headers[index])}")
        elif sure and prose is not None and (prose.any() or role != "history"):
            table = table.with_roles({index: ""})
    problems.refuse()
    for role, fits in (("conversation", _is_id), ("turns", lambda cell: read_number(cell) is None)):
        if role in table and not table.chosen(role) and not all(map(fits, table.column(role).values)):
            table = table.with_roles({table.roles.index(role): ""})
    return table


def _is_id(cell: str) -> bool:
    return len(cell) <= _LONGEST_ID and "\n" not in cell


def _with_passages(table: Table) -> Table:
    if "passages" not in table:
        return table
    index, cells, problems = table.roles.index("passages"), table.column("passages"), table.problems()

    def listed(cell: str) -> str | None:
        if isinstance(cell, MessageCell) or not cell:
            return cell
        if (value := structured(cell)) is None and re.match(r"""\[\s*[{"']""", cell):
            raise JuryroomError("has passages that are not valid JSON; a spreadsheet may have cut the cell short")
        return read_passages(value)

    read = read_each(cells, listed, problems)
    problems.refuse()
    if table.plain(index) == "contexts" and not table.chosen("passages") and None in read:
        return table.with_roles({index: ""})
    each = zip(cells.values, read, strict=True)
    found = [one if isinstance(one, str) else read_passages(list(split_list(cell))) or "" for cell, one in each]
    return table.with_column(index, cells.replaced(found))


def _with_answer_or_reference(table: Table) -> Table:
    """Beside transcripts that end with a reply, an `answer` that does not repeat it may be the reference."""
    if "messages" not in table or "answer" not in table or table.chosen("answer"):
        return table
    index = table.roles.index("answer")
    if table.plain(index) != "answer" or "references" in table:
        return table
    if others := [own for own in table.unknown() if table.plain(own) in map(plain_name, outputs.NAMES)]:
        return table.taking(index, "references", "the reference").with_roles({others[0]: "answer"})
    rows = ((messages_in(cell), text) for cell, text in joined(table.column("messages"), table.column("answer")).values)
    same = [plain(final_text(own)) == plain(text) for own, text in rows if text and _last_reply(own)]
    doubt = f'Cannot tell whether "answer" in {table.name} is the right answer, or the agent\'s final one.'
    advice = "Say which with --column answer=references or --column answer=answer."
    return table if all(same) else table.asking([index], doubt, advice)


def _as_messages(kind: Message, cell: str) -> str:
    return cell if isinstance(cell, MessageCell) or not cell else cell_of([kind._replace(text=cell)])


def _continued(before: str, answer: str) -> str:
    return cell_of(messages_in(before) + messages_in(_as_messages(Message("assistant"), answer)))


def _through_last_turn(given: Messages) -> Messages:
    return given[: max((place + 1 for place, one in enumerate(given) if one.role == "user"), default=0)]


def _last_reply(given: Messages) -> str:
    return to_text(final_text(given[len(_through_last_turn(given)) :]))


def _with_question(table: Table, cells: Column[str]) -> Table:
    """With the question and history of the rows that have messages in `cells`."""
    parts = [transcripts.history_and_text(messages_in(cell)) for cell in cells.values]
    rows = cells.where(messages_in)
    earlier = either(rows, cells.replaced([cell_of(history) for history, _ in parts]), table.column("history"))
    texts = either(rows, cells.replaced([text for _, text in parts]), table.column("question"))
    if "history" in table:
        # Some files keep the earlier turns apart from the prompt.
        earlier = either(rows, combine(_continued_history, table.column("history"), earlier), earlier)
    return table.with_field("question", texts).with_field("history", earlier)


def _continued_history(before: str, after: str) -> str:
    return cell_of(messages_in(before) + messages_in(after))


def _with_first_turn(table: Table) -> Table:
    """MT-Bench lists all the user's turns, and a reference for each. What is judged is the reply to the last."""
    if "turns" not in table:
        return table
    table = table.with_field("turns", table.column("turns").map(lambda cell: list_cell(_texts(cell))))
    turns = table.entries("turns")
    rows = ~table.column("question").where(bool) & turns.where(bool)
    if not rows.any():
        return table
    table = table.with_field(
        "question", either(rows, turns.map(lambda own: "".join(own[:1])), table.column("question"))
    )
    table = table.with_field("turns", either(rows, turns.map(lambda own: list_cell(own[1:])), table.column("turns")))
    references = table.column("references").map(lambda cell: _texts(cell, keep_empty=True))
    each = rows & joined(turns, references).where(lambda both: len(both[0]) == len(both[1]) > 1)
    if not each.any():
        return table
    last = references.map(lambda own: list_cell([one for one in own[-1:] if one]))
    earlier = references.map(
        lambda own: "\n\n".join(f"Reference for turn {n}: {one}" for n, one in enumerate(own[:-1], start=1) if one)
    )
    material = combine(lambda *texts: "\n\n".join(filter(None, texts)), table.column("reference_material"), earlier)
    table = table.with_field("references", either(each, last, table.column("references")))
    table = table.with_field("reference_material", either(each, material, table.column("reference_material")))
    return table.noting(
        f"In {counted(int(each.sum()), 'question')}, the reference is the last turn's. "
        "Those of earlier turns are reference material."
    )


def _texts(cell: str, *, keep_empty: bool = False) -> tuple[str, ...]:
    if not isinstance(value := structured(cell), list):
        return split_list(cell, keep_empty=keep_empty)
    texts = (to_text(one.get("content", one) if isinstance(one, dict) else one) for one in value)
    return tuple(text for text in texts if text or keep_empty)


def _with_system_prompt(table: Table) -> Table:
    """Anthropic keeps the system prompt beside the messages. In other files, `system` names the agent."""
    names = {table.plain(index): index for role in ("agent", "") for index in table.indexes(role)}
    index = names.get("systemprompt", names.get("system"))
    if index is None or "messages" not in table:
        return table
    prompts = table.columns[index]
    if table.roles[index] == "agent":
        other = next((names[name] for name in ("model", "generator") if name in names), None)
        if table.chosen("agent") or not (any(map(_SENTENCE.match, prompts.values)) or "" in prompts.values):
            return table
        table = table if other is None else table.with_roles({other: "agent"})

    def with_prompt(prompt: str, cell: str) -> str:
        given = messages_in(cell)
        there = not prompt or not given or plain(given[0].text) == plain(prompt)
        return cell if there else cell_of((Message("system", prompt), *given))

    table = table.with_roles({index: "system_prompt"})
    return table.with_field("messages", combine(with_prompt, prompts, table.column("messages")))


def _with_openings(table: Table, prompts: Column[str] | None) -> Table:
    """Give each row that names no question the one that its transcript opens with, or the one in `prompts`.

    An empty question beside an id stays empty. That is how a question with a simulated user is exported.
    """
    single = table.column("messages").where(bool)
    cells = either(single, table.column("messages"), table.column("messages_a"))
    texts = either(single, table.column("answer"), table.column("answer_a"))
    unasked = cells.where(bool) & ~table.column("question").where(bool)
    if "question" in table:
        unasked &= ~table.column("question_id").where(bool)
    if "question" in table and "history" not in table:
        table = _with_earlier_turns(table, cells, texts)
    if not unasked.any():
        return table
    opened = combine(lambda cell, text: transcripts.opening(messages_in(cell), text), cells, texts)
    if prompts is not None:
        opened = prompts.map(lambda cell: _through_last_turn(messages_in(cell)))
    agents = either(single, table.column("agent"), table.column("agent_a"))
    if "question_id" in table and _is_vague(table) and not table.chosen("question_id"):
        table = _without_row_ids(table, opened.map(transcripts.without_system), agents)
    keys = table.column("question_id")
    codes = groups(keys, agents, opened)
    rows = first_rows(codes)
    asked = transcripts.questions_of(keys.at(rows), agents.at(rows), opened.at(rows))
    column = Column(asked, codes).map(lambda own: own).map(cell_of)
    return _with_question(table, either(unasked, column, column.map(lambda _: "")))


def _with_earlier_turns(table: Table, cells: Column[str], answers: Column[str]) -> Table:
    """Where the row's question is a later turn of its transcript, the turns before it are the history."""

    def earlier(cell: str, question: str, answer: str) -> str:
        given, wanted = transcripts.without_system(messages_in(cell)), plain(question)
        users = [place for place, one in enumerate(given) if one.role == "user"]
        places = [place for place in users if wanted and plain(given[place].text) == wanted]
        if not places or (places[0] == users[0] and transcripts.opening(given, answer) != given):
            return ""
        return cell_of(given[: places[-1]])

    history = combine(earlier, cells, table.column("question"), answers)
    return table.with_field("history", history) if any(history.values) else table


def _without_row_ids(table: Table, opened: Column[Messages], agents: Column[str]) -> Table:
    """A column such as `id` names transcripts if several agents, or trials, of one question each have their own."""
    keys = table.column("question_id")

    def count(*columns: Column[object]) -> int:
        return int(np.max(groups(*columns)))

    tries: Sequence[Column[object]] = (opened, agents, table.column("repeat"))
    if count(keys) == count(keys, *tries) == count(*tries) > count(opened):
        return table.with_roles({table.roles.index("question_id"): IGNORED})
    return table
