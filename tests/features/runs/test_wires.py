"""Whole runs against each provider's wire format: what is sent, by which route, and what the run then says."""

import re
import ssl
import subprocess
from datetime import date, timedelta
from unittest.mock import Mock

import pytest
from dspy.clients.model_metadata import model_info

from juryroom.jobs import job
from juryroom.models import installing, settings
from juryroom.models.embedded import catalog
from juryroom.models.providers import routes
from paths import ROOT
from wires import (
    TEXT,
    ProviderServer,
    Wire,
    chat,
    claude,
    gemini,
    ollama,
    ollama_as_openai,
    openai_error,
    responses,
)

NOT_FOUND = Wire("404 page not found", 404)
CUT = Wire({"error": "the prompt is longer than the context length currently available to the model"}, 400)


@pytest.fixture
def wire(monkeypatch, ask):
    ask(1)
    with ProviderServer() as server:
        server.root = server.url.removesuffix("/v1")
        for provider in ("openai", "anthropic", "gemini", "openrouter", "ollama", "azure", "moonshot"):
            monkeypatch.setenv(f"{provider.upper()}_BASE_URL", server.url)
            monkeypatch.setenv(f"{provider.upper()}_API_KEY", f"key-of-{provider}")
        monkeypatch.setenv("AZURE_OPENAI_API_KEY", "key-of-azure")
        yield server


@pytest.fixture
def asked(workspace, wire):
    def run(agent, *replies, **options):
        wire.replies = list(replies)
        return workspace.run("s", agents=[agent], judges=["rule/exact"], **options)

    return run


@pytest.fixture
def judged(workspace, wire, file):
    def run(judge, *replies, **options):
        wire.replies = list(replies)
        agent = file("def answer(question): return 'gold'", "bot.py")
        return workspace.run("s", agents=[f"{agent}:answer"], judges=[judge], **options)

    return run


def paths(wire):
    return [request["path"] for request in wire.requests]


@pytest.mark.parametrize("model", ["openai/gpt-4o", "azure/mine"])
def test_openai_keeps_nothing_and_only_its_final_answer_counts(workspace, wire, asked, model):
    reply = responses("gold")
    aside = {"type": "message", "phase": "commentary", "content": [{"type": "output_text", "text": "Maybe tin."}]}
    reply.body["output"] = [aside, reply.body["output"][-1] | {"phase": "final_answer"}]
    assert asked(model, reply).state == "done"
    assert (paths(wire)[0].endswith("/responses"), wire.requests[0]["store"]) == (True, False)
    assert list(workspace.latest_answers(1).answer) == ["gold"]


def test_a_compatible_server_may_refuse_the_store_field(wire, asked):
    refusal = openai_error(400, 'Invalid JSON payload received. Unknown name "store": Cannot find field.')
    assert asked("openai/m", refusal, chat(), base_url=wire.url).state == "done"
    assert [request.get("store") for request in wire.requests] == [False, None]


def test_every_reasoning_effort_is_sent_without_asking_for_a_summary(workspace, wire):
    wire.replies = [responses()]
    for effort in settings.EFFORTS:
        assert workspace.try_agent({"model": catalog.EXAMPLE_MODEL, "reasoning_effort": effort})["text"] == TEXT
    efforts = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
    assert [request["reasoning"] for request in wire.requests] == [{"effort": effort} for effort in efforts]


def test_addresses_in_the_environment_mean_what_they_do_to_the_sdks(wire, asked, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", wire.root)
    monkeypatch.setenv("OLLAMA_BASE_URL", wire.root)
    wire.paths = {"/v1/responses": NOT_FOUND}
    runs = {"anthropic/m": claude(), "ollama/m": ollama(), "openai/llama": chat(), "openai/gpt-4o": chat()}
    assert {asked(*one).state for one in runs.items()} == {"done"}
    chats = "/v1/chat/completions"
    assert paths(wire) == ["/v1/messages", "/api/chat", chats, "/v1/responses", chats]
    assert "key-of-openai" in wire.requests[-1]["headers"]


def test_another_providers_key_stays_away_from_a_named_address(wire, asked):
    assert asked(f"anthropic/m@{wire.url}", claude()).state == "done"
    assert "key-of" not in wire.requests[0]["headers"]


@pytest.mark.parametrize("judge", ["ollama/m", "openai/m"])
def test_ollama_is_told_to_refuse_a_long_prompt(workspace, wire, judged, judge):
    wire.paths = {"/v1/chat/completions": ollama_as_openai(read=2050), "/api/chat": CUT}
    ended = judged(judge, base_url=wire.url)
    assert re.match(r"1 call failed.* too long for this model.* Raise OLLAMA_CONTEXT_LENGTH", ended.message)
    sent = wire.requests[-1]
    assert (sent["truncate"], sent["shift"], sent["stream"], sent["options"]) == (
        False,
        False,
        False,
        {"temperature": 0},
    )
    wire.paths["/api/chat"] = ollama()
    assert workspace.resume_run(1).state == "done"
    assert list(workspace.scores("s").value) == [1]


def test_ollama_gets_tool_calls_and_thinking_in_its_own_form(workspace, wire, monkeypatch):
    monkeypatch.setattr("dspy.LM.supports_function_calling", True)

    def uses(name, **arguments):
        return ollama(content="", tool_calls=[{"function": {"name": name, "arguments": arguments}}])

    wire.replies = [uses("calculator", expression="6*7"), uses("submit", answer="42")]
    agent = {"kind": "react", "model": "ollama/m", "tools": ["calculator"], "reasoning_effort": "none"}
    assert workspace.try_agent(agent)["text"] == "42"
    sent = wire.requests[-1]
    [[call]] = (message["tool_calls"] for message in sent["messages"] if message.get("tool_calls"))
    assert (sent["think"], call["function"]["arguments"]) == (False, {"expression": "6*7"})


def test_usage_without_a_reply_is_paid_once_and_counted(workspace, wire, asked):
    workspace.save_agent("bot", {"model": "gemini/m", "input_price": 1000, "output_price": 1000})
    ended = asked("bot", Wire({"usageMetadata": {"promptTokenCount": 700, "thoughtsTokenCount": 300}}), max_cost=5)
    assert (len(wire.requests), ended.spending) == (1, "700 tokens in, 300 out · $1.00 of at most $5.00")
    assert "The provider gave no whole reply" in ended.message


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (openai_error(402, "In-flight budget", 402, {"Retry-After": "0"}), "rate-limited on every try"),
        (openai_error(200, "Slow down", 429), "rate-limited on every try"),
        (
            openai_error(403, "Request blocked by a guardrail", 403),
            "1 call failed. The last was to openrouter/m. The pro",
        ),
        (openai_error(200, "This model's maximum context length is 8192", 400), "too long for this model"),
    ],
)
def test_what_the_card_says_of_openrouter(asked, reply, message):
    assert message in asked("openrouter/m", reply).message


def test_a_judge_leaves_out_a_temperature_that_its_model_is_not_made_for(wire, judged):
    refusal = openai_error(400, "invalid temperature: only 1 is allowed for this model")
    assert judged("openrouter/moonshotai/kimi-k3", refusal, chat()).state == "done"
    assert "temperature" not in wire.requests[-1]
    for model, sent in (("gemini-3.5-flash", None), ("gemini-2.5-flash", 0)):
        assert judged(f"gemini/{model}", gemini()).state == "done"
        assert wire.requests[-1].get("generationConfig", {}).get("temperature") == sent


def both_clients(url):
    endpoint = {"kind": "endpoint", "url": url, "answer_field": "choices.0.message.content"}
    return endpoint, {"model": "openai/m", "base_url": url}


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "ALL_PROXY"])
def test_a_proxy_carries_all_calls_but_those_to_this_machine(workspace, wire, monkeypatch, variable):
    for name in ("no_proxy", "http_proxy", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    with ProviderServer() as proxy:
        wire.replies = proxy.replies = [chat()]
        monkeypatch.setenv(variable, proxy.url.removesuffix("/v1"))
        assert [workspace.try_agent(agent)["text"] for agent in both_clients(wire.url)] == [TEXT, TEXT]
        assert (len(wire.requests), proxy.requests) == (2, [])
        # From here on the scripted server stands for another machine.
        monkeypatch.setattr(routes, "is_loopback", lambda host: False)
        assert [workspace.try_agent(agent)["text"] for agent in both_clients(wire.url)] == [TEXT, TEXT]
        assert (len(wire.requests), paths(proxy)) == (2, [wire.url, f"{wire.url}/chat/completions"])
        monkeypatch.setenv(variable, f"socks5://me:secret@127.0.0.1:{proxy.server_port}")
        for agent in both_clients(wire.url):
            said = workspace.try_agent(agent)["text"]
            assert f"{variable} must name a proxy" in said and "secret" not in said


@pytest.mark.parametrize("variable", ["REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"])
def test_both_clients_trust_a_named_authority(workspace, tmp_path, monkeypatch, variable):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -days 1"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([*make.split(), *names], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    server = ProviderServer()
    server.socket, server.replies = context.wrap_socket(server.socket, server_side=True), [chat()]
    for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"):
        monkeypatch.delenv(name, raising=False)
    with server:
        agents = both_clients(server.url.replace("http", "https"))
        assert all("is not trusted" in workspace.try_agent(agent)["text"] for agent in agents)
        monkeypatch.setenv(variable, str(certificate))
        assert [workspace.try_agent(agent)["text"] for agent in agents] == [TEXT, TEXT]


def test_examples_name_one_model_which_is_not_about_to_retire():
    root = ROOT
    files = [root / "README.md", *root.glob("docs/*.md"), *root.glob("core/**/*.py"), *root.glob("studio/**/*.py")]
    hosted = re.compile(r"\b(?:openai/(?:gpt|o\d)|anthropic/claude|gemini/gemini)[\w.-]*\w")
    assert {name for file in files for name in hosted.findall(file.read_text("utf-8"))} == {catalog.EXAMPLE_MODEL}
    listed = model_info(*catalog.EXAMPLE_MODEL.split("/"))
    assert listed["input_cost_per_token"] > 0
    assert date.fromisoformat(listed.get("deprecation_date", "9999-01-01")) > date.today() + timedelta(days=90)


def test_the_advice_to_install_works_without_pip(monkeypatch):
    monkeypatch.setattr(installing, "find_spec", lambda name: None)
    command, under_uvx = installing.advice("dspy[litellm]").splitlines()
    assert command.startswith("uv pip install --python") and under_uvx.endswith('--with "dspy[litellm]"')


def test_a_background_run_opens_no_window_on_windows(tmp_path, monkeypatch):
    started = {}
    with monkeypatch.context() as windows:
        windows.setattr(job.sys, "platform", "win32")
        windows.setattr(job.subprocess, "Popen", lambda _, **options: started.update(options) or Mock())
        job.Job(tmp_path, "1").spawn(print)
    assert started["creationflags"] == 0x08000200
