"""Each kind of agent, and the record of its calls."""

import dspy
import pytest

from juryroom import JuryroomError
from scripted import Reply, tool_call, usual


@pytest.fixture
def run_saved(workspace, ask):
    def launch(definition, questions=("What is 6 * 7?",)):
        if questions:
            ask(questions)
        workspace.save_agent("bot", definition, whole=True)
        return workspace.run("s", agents=["bot"], judges=["rule/contains"])

    return launch


def test_a_call_is_kept_exactly_as_it_went(server, served, run_saved, calls):
    done = run_saved(served("agent", instructions="Be {brief}.", temperature=0.3, input_price=2, output_price=10))
    call, ruled = calls()
    [step] = call["steps"]
    assert step["messages"] == server.requests[0]["messages"]
    assert (step["messages"][0]["content"], step["reply"]) == ("Be {brief}.", "An answer to: What is 6 * 7?")
    assert step["settings"] == {"temperature": server.requests[0]["temperature"]} == {"temperature": 0.3}
    assert (call["input_tokens"], call["output_tokens"]) == (done.input_tokens, done.output_tokens) == (7, 3)
    assert call["cost"] == done.cost == pytest.approx((7 * 2 + 3 * 10) / 1e6)
    assert call["seconds"] > 0
    assert (ruled["model"], ruled["criterion"], ruled["steps"]) == ("rule/contains", "correct", [])


@pytest.mark.parametrize(
    "replies", [["Not gold, surely.\n**Final answer:** lead"], ["Not gold, surely. So lead it is.", "lead"]]
)
def test_only_the_end_of_a_chain_of_thought_is_judged(workspace, server, served, run_saved, answers, calls, replies):
    server.script = lambda *_: replies[len(server.requests) - 1]
    run_saved(served("agent", kind="chain-of-thought"))
    assert (answers().answer.item(), workspace.scores("s").value[0]) == ("lead", 0)
    assert [step["reply"] for step in calls()[0]["steps"]] == replies
    assert calls()[0]["input_tokens"] == 7 * len(replies)


def test_react_uses_its_tools_and_each_step_is_kept(server, served, run_saved, answers, calls, file):
    tools = file('def look_up(word: str) -> str:\n    """Find a word."""\n    return word.upper()\n', "tools.py")
    turns = [tool_call("calculator", expression=e) for e in ("__import__('os')", "6 * 7")]
    turns += [tool_call("look_up", word="gold"), tool_call("submit", answer="42 GOLD")]
    server.script = lambda *_: turns[len(server.requests) - 1]
    run_saved(served("agent", kind="react", tools=["calculator", f"{tools}:look_up"]))
    used = [step for step in calls()[0]["steps"] if step["kind"] == "tool"]
    assert "only numbers" in used[0]["errors"][0]
    assert [(step["name"], step["reply"]) for step in used[1:3]] == [("calculator", "42"), ("look_up", "GOLD")]
    assert "GOLD" in str(server.requests[-1]["messages"])
    assert (answers().answer.item(), calls()[0]["output_tokens"]) == ("42 GOLD", 12)


def test_react_calls_tools_natively_where_the_model_can(server, served, run_saved, answers):
    turns = [Reply(tool=("calculator", {"expression": "6 * 7"})), Reply(tool=("submit", {"answer": "42"}))]
    server.script = lambda *_: turns[len(server.requests) - 1]
    run_saved(served("gpt-4.1", kind="react", tools=["calculator"]))
    assert [tool["function"]["name"] for tool in server.requests[0]["tools"]] == ["calculator", "submit"]
    assert answers().answer.item() == "42"


def test_a_react_agent_that_never_submits_has_failed(workspace, server, served, run_saved):
    server.script = lambda *_: tool_call("calculator", expression="1")
    assert run_saved(served("agent", kind="react", tools=["calculator"], max_steps=2)).failed == 1
    assert (len(server.requests), len(workspace.criteria("s"))) == (3, 0)


@pytest.mark.parametrize("whole", [False, True])
def test_a_saved_dspy_program_keeps_its_instructions_and_examples(server, served, run_saved, answers, tmp_path, whole):
    program = dspy.ChainOfThought(dspy.Signature("query -> result", "Tuned words."))
    program.predict.demos = [{"query": "Learnt example?", "reasoning": "So.", "result": "Yes"}]
    program.save(path := tmp_path / ("program" if whole else "program.json"), save_program=whole)
    server.script = lambda *_: "<plan>\nMaybe gold.\n</plan>\n<result>\nlead\n</result>"
    run_saved(served("agent", kind="dspy-program", program=str(path)))
    assert all(text in str(server.requests[0]["messages"]) for text in ("Tuned words.", "Learnt example?", "6 * 7"))
    assert answers().answer.item() == "lead"


def test_a_function_may_raise_or_return_nothing(workspace, run_saved, answers, file):
    code = "async def answer(q):\n    return {'A?': 'gold', 'B?': None}[q]\n"
    ended = run_saved({"kind": "function", "function": f"{file(code, 'bot.py')}:answer"}, ["A?", "B?", "C?"])
    assert list(answers().answer_status) == ["answered", "failed", "failed"]
    causes = workspace.failures(ended.number).sort_values("cause").cause
    assert [cause[:24] for cause in causes] == ["The agent gave no text, ", "The call raised KeyError"]
    assert (ended.cost, ended.unpriced) == (0, 3)


def test_editing_the_code_or_what_it_imports_makes_a_new_version(workspace, ask, answers, file):
    file("WORD = 'gold'", "words_of_bot.py")
    bot = file("import words_of_bot\ndef answer(q):\n    return words_of_bot.WORD\n", "bot.py")
    workspace.save_agent("bot", {"kind": "function", "function": f"{bot}:answer"})
    ask(1)
    for word in ("gold", "gold", "lead"):
        file(f"WORD = '{word}'", "words_of_bot.py")
        workspace.run("s", agents=["bot"], judges=["rule/contains"])
    assert answers()[["agent", "answer"]].to_numpy().tolist() == [["bot", "gold"], ["bot (v2)", "lead"]]
    assert list(workspace.model_history("bot").version) == [2, 1]


def test_an_endpoint_gets_its_own_body_and_key(workspace, server, run_saved, answers, monkeypatch):
    monkeypatch.setenv("BOT_KEY", "a-secret-value")
    body = {"model": "agent", "messages": [{"content": "Q: $question"}]}
    definition = {"kind": "endpoint", "url": server.url, "body": body, "key_variable": "BOT_KEY"}
    assert "no field answer. Its fields are: id" in run_saved(definition, ['Say "$question"?']).message
    server.script = lambda *given: Reply("Busy", 503) if len(server.requests) == 2 else usual(*given)
    assert run_saved(definition | {"answer_field": "choices.0.message.content"}, None).state == "done"
    assert answers().answer.item() == 'An answer to: Q: Say "$question"?'
    assert [request["key"] for request in server.requests] == ["Bearer a-secret-value"] * 3
    assert not any(b"a-secret-value" in path.read_bytes() for path in workspace.path.rglob("*") if path.is_file())


def test_trying_an_agent_stores_nothing(workspace, server, served):
    before = workspace.revision()
    trial = workspace.try_agent(served("agent"), "Hello?")
    assert (trial["status"], trial["text"]) == ("answered", "An answer to: Hello?")
    assert trial["steps"][0]["messages"] == server.requests[0]["messages"]
    server.script = lambda *_: Reply("No", 401)
    assert "wants a key" in workspace.try_agent(served("agent"))["text"]
    assert (workspace.revision(), len(workspace.models())) == (before, 0)


def test_versions_and_what_they_ask_again(workspace, server, served, run_saved):
    def asked(**changes):
        server.requests.clear()
        run_saved(served("agent", **changes), None if len(workspace.sets()) else ["A?", "B?"])
        return workspace.models().version.item(), len(server.requests)

    assert [asked(), asked(), asked(input_price=1, output_price=1)] == [(1, 2), (1, 0), (2, 0)]
    assert [asked(instructions="Be brief."), asked()] == [(3, 2), (4, 0)]
    assert list(workspace.scores("s").agent) == ["bot", "bot (v3)"]
    assert workspace.model_history("BOT").changes[0] == {"instructions": ("Be brief.", "")}
    workspace.archive_model("bot")
    with pytest.raises(JuryroomError, match="archived"):
        workspace.run("s", agents=["bot"], judges=["rule/contains"])
    assert (len(workspace.models()), len(workspace.scores("s"))) == (0, 2)


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ({}, "needs the setting model"),
        ({"kind": "oracle"}, "no kind of agent"),
        ({"model": "openai/x", "temprature": 1}, 'no setting "temprature"'),
        ({"model": "openai/x", "max_tokens": "many"}, "whole number"),
        ({"model": "openai/x", "input_price": 1}, "both input_price and output_price"),
        ({"model": "openai/x", "key_variable": "sk-abcdefgh12345678"}, "not the key"),
        ({"model": "anthropic/x", "base_url": "http://127.0.0.1:1"}, "no use for base_url"),
        ({"kind": "function", "function": "nowhere.py:answer"}, "Cannot read"),
        ({"kind": "endpoint", "url": "http://127.0.0.1:1", "body": "{}"}, r"\$question"),
    ],
)
def test_a_faulty_definition_is_refused(workspace, definition, message):
    with pytest.raises(JuryroomError, match=message):
        workspace.save_agent("bot", definition)
    assert workspace.models().empty


@pytest.mark.parametrize("returned", ["{'error': 'rate limited'}", "float('nan')", "[]"])
def test_what_is_no_answer_is_not_judged(run_saved, file, returned):
    bot = file(f"def answer(q):\n    return {returned}\n", "bot.py")
    assert run_saved({"kind": "function", "function": f"{bot}:answer"}).failed == 1


def test_two_folders_each_keep_their_own_helper(workspace, ask, tmp_path):
    def agents(code):
        for word in ("gold", "lead"):
            (tmp_path / word).mkdir(exist_ok=True)
            (tmp_path / word / "helper_of_bot.py").write_text(f"WORD = '{word}'")
            (tmp_path / word / "bot.py").write_text(code + "    return helper_of_bot.WORD\n")
            yield f"{tmp_path / word / 'bot.py'}:answer"

    ask(3)
    workspace.run("s", agents=[*agents("import helper_of_bot\ndef answer(q):\n")], judges=["rule/exact"])
    scores = workspace.scores("s").set_index("agent").value.to_dict()
    assert scores == {"gold/bot.py:answer": 1, "lead/bot.py:answer": 0}
    late = [*agents("def answer(q):\n    import helper_of_bot\n")]
    assert [workspace.try_agent(agent)["text"] for agent in late * 2] == ["gold", "lead"] * 2
    with pytest.raises(JuryroomError, match="both imported as helper_of_bot"):
        workspace.run("s", agents=late, judges=["rule/exact"])
