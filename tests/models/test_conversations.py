"""What each kind of agent is sent of a conversation, and what is kept of its answer."""

import json
import threading
from pathlib import Path

import dspy
import pytest

from conversations import said, used, user
from juryroom.domain.messages import Message, ToolCall
from juryroom.models import definitions
from juryroom.models.client import Client, Halt
from juryroom.models.specs import OVERLONG, TOO_LONG
from scripted import Reply, tool_call

SYSTEM = Message("system", "You book flights.\n    Indented.")
KEY = "sk-0123456789abcdef0123"


def agent(**definition):
    spec = definitions.to_spec("agent", "bot", definitions.clean("agent", definition, Path.cwd()))
    return Client(spec, "agent", threading.Event())


@pytest.fixture
def served(server):
    return lambda **more: agent(**{"model": "openai/agent", "base_url": server.url} | more)


@pytest.fixture
def function(file):
    return lambda source: agent(kind="function", function=f"{file(source, 'bot.py')}:answer")


def sent(server, place=-1):
    return [(one["role"], one.get("content")) for one in server.requests[place]["messages"]]


def test_the_history_goes_in_its_own_roles_with_each_call_paired(server, served):
    history = [SYSTEM, user("Hi"), *used("find", '{"to": "Oslo"}', "F1"), *used("find", "{}", ""), user("Book it")]
    outcome = served(instructions="Be brief.").complete(history)
    messages = server.requests[0]["messages"]
    assert [one["role"] for one in messages] == ["system", "user", "assistant", "tool", "assistant", "tool", "user"]
    assert messages[0]["content"] == f"Be brief.\n\n{SYSTEM.text}"
    [first], [second] = messages[2]["tool_calls"], messages[4]["tool_calls"]
    assert (json.loads(first["function"]["arguments"]), messages[3]["content"]) == ({"to": "Oslo"}, "F1")
    assert first["id"] == messages[3]["tool_call_id"] != second["id"] == messages[5]["tool_call_id"]
    assert (outcome.text, outcome.messages) == ("An answer to: Book it", ())


def test_what_a_provider_would_refuse_goes_in_words(server, served):
    unanswered = Message("assistant", "Wait.", (ToolCall("find", "{}", "a"),))
    history = [SYSTEM, user("Hi"), unanswered, *used("sh", "ls -l", "a.txt"), Message("passage", "Oslo.", name="d1")]
    served().complete([*history, user("So?")])
    assert sent(server) == [
        ("system", SYSTEM.text),
        ("user", "Hi"),
        ("assistant", "Wait.\n[Calls find({})]"),
        ("assistant", "[Calls sh(ls -l)]"),
        ("user", "[Result of the tool sh]\na.txt"),
        ("user", "[Passage d1]\nOslo."),
        ("user", "So?"),
    ]


def test_each_turn_is_one_request_and_the_measures_are_summed(server, served):
    server.script = lambda _, prompt: f"<think>Hm, {prompt}</think>Re: {prompt}"
    outcome = served(input_price=2, output_price=10).complete([user("One")], ["Two", "Three"])
    assert sent(server, 1)[1:] == [("user", "One"), ("assistant", "Re: One"), ("user", "Two")]
    assert outcome.messages[:3] == (said("Re: One", "Hm, One"), user("Two"), said("Re: Two", "Hm, Two"))
    assert (outcome.text, outcome.input_tokens, outcome.output_tokens) == ("Re: Three", 21, 9)
    assert outcome.cost == pytest.approx(3 * 44e-6)
    assert outcome.seconds > sum(step["seconds"] for step in json.loads(outcome.steps)) - 0.002


def test_a_cut_off_turn_marks_the_answer_and_a_failed_one_fails_it(server, served):
    replies = {"cut": Reply("Half a", finish="length"), "long": Reply("maximum context length", 400)}
    replies["key"] = Reply("Bad key", 401)
    server.script = lambda _, prompt: replies.get(prompt, "Fine")
    bot = served()
    cut, failed = bot.complete([user("cut")], ["More"]), bot.complete([user("One")], ["long", "Never"])
    assert (cut.status, cut.text) == ("cut off", "Fine")
    assert (failed.status, failed.messages, failed.input_tokens, len(server.requests)) == ("failed", (), 7, 4)
    assert failed.text.startswith(TOO_LONG) and failed.text.endswith("That was in turn 2 of 3.")
    with pytest.raises(Halt) as halt:
        bot.complete([user("One")], ["key"])
    assert halt.value.outcome.input_tokens == 7


def test_a_chain_of_thought_is_kept_as_thinking_and_not_sent_back(server, served):
    server.script = lambda _, prompt: f"Let me see.\nAnswer: {prompt}!"
    outcome = served(kind="chain-of-thought").complete([user("One")], ["Two"])
    assert outcome.messages == (said("One!", "Let me see."), user("Two"), said("Two!", "Let me see."))
    assert sent(server)[2] == ("assistant", "One!")


def test_react_keeps_its_tool_steps_and_sees_them_in_the_next_turn(server, served):
    replies = [tool_call("calculator", expression="6 * 7"), tool_call("submit", answer="42")]
    replies += [tool_call("calculator", expression="x"), tool_call("submit", answer="No")]
    server.script = lambda *_: replies[len(server.requests) - 1]
    outcome = served(kind="react", tools=["calculator"]).complete([SYSTEM, user("6 * 7?")], ["Times x?"])
    call = ToolCall("calculator", '{"expression": "6 * 7"}', "call_1")
    assert outcome.messages[:4] == (
        Message("assistant", calls=(call,), thinking="Next."),
        Message("tool", "42", name="calculator", call_id="call_1"),
        said("42", "Next."),
        user("Times x?"),
    )
    assert (outcome.messages[5].error, outcome.messages[5].call_id, outcome.text) == (True, "call_2", "No")
    assert [role for role, _ in sent(server, 2)] == ["system", "user", "assistant", "tool", "assistant", "user"]
    assert sent(server, 2)[0][1].endswith(SYSTEM.text) and "Times x?" in sent(server, 2)[-1][1]


def test_a_saved_program_gets_the_conversation_as_its_input(server, served, tmp_path):
    dspy.Predict("query -> result").save(tmp_path / "p.json")
    server.script = lambda *_: "<result>\nYes\n</result>"
    outcome = served(kind="dspy-program", program=tmp_path / "p.json").complete([user("One")], ["Two"])
    assert outcome.messages == (said("Yes"), user("Two"), said("Yes"))
    assert "User: One\n\nAssistant: Yes\n\nUser: Two" in sent(server)[-1][1]


def test_a_function_gets_the_question_or_the_messages_by_its_parameters_name(function):
    plain = function("def answer(question): return question")
    assert plain.answer("One").text == "One"
    assert plain.complete([user("One")], ["Two"]).text == "User: One\n\nAssistant: One\n\nUser: Two"
    given = function("import json\nasync def answer(messages, /): return json.dumps(messages)").answer("One").text
    assert json.loads(given) == [{"role": "user", "content": "One"}]
    assert (
        function("def answer(q, *, messages): return f'{q} {len(messages)}'").complete([user("A")], "B").text == "B 3"
    )


RETRIEVER = """
import os
def answer(messages):
    call = {"id": "c", "type": "function", "function": {"name": "find", "arguments": os.environ["MY_API_KEY"]}}
    new = [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "c", "content": "ok"}]
    new.append({"role": "assistant", "content": f"Saw {len(messages)}", "reasoning_content": os.environ["MY_API_KEY"]})
    passages = [{"title": "d1", "text": os.environ["MY_API_KEY"]}]
    return {"messages": [{"role": "system", "content": "Mine"}, *messages, *new], "passages": passages}
"""


def test_a_functions_messages_are_kept_without_its_input_and_without_keys(function, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", KEY)
    outcome = function(RETRIEVER).complete([user("One")], ["Two"])
    turn = (*used("find", "[key]"), Message("passage", "[key]", name="d1"))
    own = Message("system", "Mine")
    assert outcome.messages == (own, *turn, said("Saw 1", "[key]"), user("Two"), *turn, said("Saw 5", "[key]"))
    assert outcome.text == "Saw 5" and KEY not in repr(outcome)


@pytest.mark.parametrize(
    ("returned", "status", "text", "roles"),
    [
        ('{"answer": " Oslo ", "passages": ["a", "b"]}', "answered", "Oslo", ["passage", "passage", "assistant"]),
        ('{"role": "assistant", "content": "Oslo "}', "answered", "Oslo", []),
        ('[{"role": "assistant", "tool_calls": [{"function": {"name": "f"}}]}]', "answered", "", ["assistant"]),
        ('["a", "b"]', "answered", '["a", "b"]', []),
        ('[{"role": "user", "content": question}]', "failed", "The agent gave no text", []),
        ('{"passages": ["a"]}', "failed", "The agent gave no text", []),
        ('[{"role": "wizard", "content": "Hi"}]', "failed", "The agent's messages cannot be read: message 1", []),
        ('{"answer": "Oslo", "passages": ["a" * 2_100_000] * 2}', "failed", OVERLONG, []),
    ],
    ids=range(8),
)
def test_what_a_function_may_return(function, returned, status, text, roles):
    outcome = function(f"def answer(question): return {returned}").answer("Where?")
    assert (outcome.status, [one.role for one in outcome.messages]) == (status, roles)
    assert outcome.text.startswith(text) if status == "failed" else outcome.text == text


def test_an_endpoint_gets_messages_and_may_return_them_with_passages(server):
    def script(_, prompt):
        reply = {"messages": [{"role": "assistant", "content": f"Re: {prompt}"}], "passages": [prompt]}
        return Reply(raw=json.dumps(reply).encode())

    server.script = script
    bot = agent(kind="endpoint", url=server.url, body={"model": "e", "messages": "$messages"})
    outcome = bot.complete([user("$question")], ["Two"])
    assert sent(server) == [("user", "$question"), ("assistant", "Re: $question"), ("user", "Two")]
    assert outcome.messages[2:] == (user("Two"), Message("passage", "Two"), said("Re: Two"))
