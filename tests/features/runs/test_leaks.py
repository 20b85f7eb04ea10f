"""Keys and private text go only where the user has said. A cloud tag makes the scripted server count as outside."""

import pandas as pd
import pytest

from juryroom import JuryroomError
from juryroom.features.sets import privacy
from juryroom.models import specs
from juryroom.models.providers import routes
from pages import show, words
from scripted import Reply, ScriptedServer, usual

CLOUD_AGENT, CLOUD_JUDGE = "openai/agent:cloud", "openai/kind:120b-cloud"
SECRET = "What is the secret word?"


@pytest.fixture
def mixed(workspace):
    rows = {"id": ["open", "hidden"], "question": ["Is this open?", SECRET], "split": ["dev", "private"]}
    workspace.save_questions(pd.DataFrame(rows | {"choices": [["gold", "tin"]] * 2, "reference": "gold"}), "s")


def record(workspace):
    return workspace.private_split("s").exposures[["provider", "where", "confirmed"]].to_numpy().tolist()


def test_a_server_gets_only_the_key_that_is_named_for_it(workspace, server, ask, run, monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "MY_KEY"):
        monkeypatch.setenv(name, f"key-of-{name}")
    server.script = lambda *asked: usual(*asked) if "MY_KEY" in server.requests[-1]["key"] else Reply("No", 401)
    ask(1)
    with ScriptedServer() as other:
        refused = run(judges=[f"openai/kind@{other.url}"]).message
        assert "none was sent. OPENAI_API_KEY goes only to its own provider" in refused and "--key-variable" in refused
        assert run(judges=[f"openai/kind@{other.url}"], key_variable="MY_KEY").state == "done"
        with pytest.raises(JuryroomError, match="for one server"):
            run(agents=[f"openai/a@{server.url}"], judges=[f"openai/b@{other.url}"], base_url=None, key_variable="A")
    assert [request["key"] for request in server.requests + other.requests] == [
        f"Bearer {key}" for key in ("none", "key-of-MY_KEY", "none")
    ]
    with pytest.raises(JuryroomError, match="not the key"):
        run(key_variable="sk-123")


def test_a_key_named_on_resuming_is_kept_and_needs_consent_elsewhere(workspace, server, ask, run, monkeypatch):
    monkeypatch.setenv("MY_KEY", "key-of-mine")
    server.script = lambda *_: Reply("No", 401)
    ask(1)
    run()
    assert "Set MY_KEY to a valid key" in workspace.resume_run(1, key_variable="MY_KEY").message
    workspace.consent(False)
    assert any("the key in MY_KEY" in action for action in workspace.permissions().action)
    workspace.consent()
    server.script = usual
    assert (workspace.resume_run(1).state, server.requests[-1]["key"]) == ("done", "Bearer key-of-mine")


def test_private_questions_are_left_out_until_the_user_says_yes(workspace, server, mixed, run, cli):
    command = ("run", "--set", "s", "--agent", "openai/agent", "--judge", CLOUD_JUDGE, "--base-url", server.url)
    code, _, said = cli(*command)
    assert (code, SECRET in str(server.requests), record(workspace)) == (0, False, [])
    assert "Left out: 1 private question, which would go outside this machine, to ollama.com." in said
    assert "That cannot be undone" in cli(*command, "--send-private")[2]
    assert record(workspace)[0] == ["ollama.com", "outside", 1]


def test_the_page_asks_before_it_sends_them(mixed):
    page = show("runs", set="s")
    page.multiselect(key="run_Agents").set_value(["anthropic/x"])
    page.multiselect(key="run_Judges").set_value(["rule/exact"]).run()
    assert "Left out: 1 private question" in words(page)
    assert "sends 1 private question outside" in words(page.checkbox(key="run_private_s").check().run())


def test_a_question_made_private_during_a_pause_waits_for_a_yes(workspace, server, ask, run):
    ask(["Is this open?", SECRET], id=["open", "hidden"])
    server.script = lambda *_: Reply("No", 401)
    run(agents=[CLOUD_AGENT])
    workspace.tag_questions(["hidden"], "s", split="private")
    server.script = usual
    held = workspace.resume_run(1)
    assert (held.state, held.done, held.total, SECRET in str(server.requests)) == ("stopped", 2, 4, False)
    assert held.message.startswith("Left out: 1 private question")
    assert workspace.resume_run(1, send_private=True).state == "done"


def test_an_anchor_with_a_private_question_is_left_out(workspace, server, mixed, run):
    anchors = [{"value": "pass", "answer": "Gold", "question": text} for text in (SECRET.upper(), "Harmless?")]
    workspace.save_rubric("own", [{"name": "good", "scale": "pass/fail", "description": "Good?", "anchors": anchors}])
    options = {"judges": [CLOUD_JUDGE], "rubric": "own", "limit": 1, "base_url": server.url}
    assert "Left out: 1 private anchor" in workspace.forecast("s", agents=["openai/agent"], **options).notes[0]
    run(**options)
    workspace.try_judge(CLOUD_JUDGE, "s", rubric="own", base_url=server.url)
    assert "Harmless?" in str(server.requests) and "SECRET" not in str(server.requests)
    run(**options, send_private=True)
    assert "SECRET" in str(server.requests[-1]) and record(workspace) == [["ollama.com", "outside", 0]]


def test_no_other_way_out_takes_private_text_unasked(workspace, server, served, mixed, run, monkeypatch):
    monkeypatch.setattr("juryroom.features.variants.drafter.Drafter._check", lambda self, every: "")
    workspace.save_judge("told", served("kind:cloud", instructions=f"Take care with: {SECRET}"))
    with pytest.raises(JuryroomError, match="hold the private question hidden"):
        run(judges=["told"])
    with pytest.raises(JuryroomError, match="--send-private"):
        workspace.try_agent(CLOUD_AGENT, SECRET, base_url=server.url)
    assert "Left out: 1 private" in workspace.generate_variants("s", model=CLOUD_AGENT, base_url=server.url).message
    assert "Left out: 1 private" in workspace.check_order(CLOUD_AGENT, "s", base_url=server.url, dry_run=True).notes[0]
    workspace.check_order(CLOUD_AGENT, "s", base_url=server.url)
    assert server.requests and "secret" not in str(server.requests)


@pytest.mark.parametrize(
    ("model", "variable", "value", "recipient", "where"),
    [
        ("ollama/m", "", "", "ollama", "this machine"),
        ("hosted_vllm/m", "", "", "hosted_vllm", "this machine"),
        ("ollama/cloud-atlas:7b", "", "", "ollama", "this machine"),
        ("ollama/gpt-oss:120b-cloud", "", "", "ollama.com", "outside"),
        ("ollama_chat/glm:Cloud", "", "", "ollama.com", "outside"),
        ("ollama/m", "OLLAMA_BASE_URL", "https://me:secret@gpu.example/v1", "gpu.example", "outside"),
        ("ollama_chat/m", "OLLAMA_CHAT_API_BASE", "http://gpu.example:11434", "gpu.example:11434", "outside"),
        ("ollama/m@http://localhost:1/v1", "OLLAMA_API_BASE", "http://gpu.example", "localhost:1", "this machine"),
        ("openai/m", "OPENAI_BASE_URL", "http://127.0.0.1:1/v1", "127.0.0.1:1", "this machine"),
    ],
)
def test_the_resolved_route_decides(monkeypatch, model, variable, value, recipient, where):
    monkeypatch.setenv(variable or "UNUSED", value)
    found = routes.recipient(specs.parse(model, "agent"))
    assert (found, privacy.where(found)) == (recipient, where)


def test_the_record_keeps_where_the_environment_pointed(workspace, server, ask, monkeypatch):
    ask([SECRET], id=["hidden"])
    with monkeypatch.context() as moved:
        moved.setenv("OPENAI_BASE_URL", server.url)
        assert workspace.run("s", agents=["openai/agent"], judges=["rule/exact"]).state == "done"
    workspace.tag_questions(["hidden"], "s", split="private")
    assert record(workspace) == [[routes.host(server.url), "this machine", 1]]
