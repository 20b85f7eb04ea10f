"""Questions and answers with messages, put straight into the set `s`."""

from juryroom.domain.messages import Message, ToolCall, beyond_text, final_text
from juryroom.domain.records import ORIGINAL, Outcome
from juryroom.store import answers, members, questions


def user(text):
    return Message("user", text)


def said(text, thinking=""):
    return Message("assistant", text, thinking=thinking)


def used(name, arguments="{}", result="ok", id_="c"):
    return Message("assistant", calls=(ToolCall(name, arguments, id_),)), Message(
        "tool", result, name=name, call_id=id_
    )


def put_questions(workspace, *asked):
    with questions.editing(workspace._database, "s", create=True) as (tables, set_id):
        questions.put(tables, set_id, questions.latest(tables, set_id), asked)


def put_answers(workspace, agent, *pairs):
    """As if imported. Each pair is a question and its answer's messages."""
    with questions.editing(workspace._database, "s") as (tables, set_id):
        agent_id = members.named(tables, "agents", set_id, {agent: {}})[agent]
        outcomes = [(asked, Outcome("answered", final_text(own), messages=beyond_text(own))) for asked, own in pairs]
        given = [answers.Answer(asked.variant_id(ORIGINAL), agent_id, 1, outcome) for asked, outcome in outcomes]
        answers.add_answers(tables, set_id, given)


def stored_answers(workspace):
    """The outcomes of the calls that did not fail, oldest first."""
    with questions.reading(workspace._database, "s") as (tables, set_id):
        ids = [agent["id"] for agent in members.every(tables, "agents", set_id)]
        return [answer.outcome for answer in answers.answered(tables, ids)]


def stored_verdicts(workspace):
    """The question, point, status, value and reason of each rating, in that order."""
    sql = """
        SELECT q.key, i.point, r.status, r.value, r.justification
        FROM ratings r JOIN items i ON i.id = item_id JOIN questions q ON q.id = i.question_id ORDER BY ALL
    """
    with workspace._database.read() as tables:
        return tables.rows(sql)
