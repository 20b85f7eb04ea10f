"""What each provider really sends, through DSPy's client, and what becomes of it."""

import json
import threading
from dataclasses import replace

import pytest

from juryroom.domain.records import Criterion, Question
from juryroom.domain.replies import Reply
from juryroom.domain.scales import PASS_FAIL
from juryroom.models import specs
from juryroom.models.client import Client, Halt
from juryroom.models.judges.shown import Shown
from juryroom.models.providers import retries
from juryroom.models.specs import TOO_LONG, CallSettings
from wires import (
    TEXT,
    ProviderServer,
    Wire,
    chat,
    claude,
    claude_error,
    gemini,
    gemini_error,
    gemini_quota,
    ollama,
    ollama_as_openai,
    openai_error,
    responses,
)

PROVIDERS = ("openai", "anthropic", "gemini", "openrouter", "ollama", "hosted_vllm")
WHOLE = {"openai": responses(), "anthropic": claude(), "gemini": gemini(), "openrouter": chat(), "ollama": ollama()}
NO_TEMPERATURE = [
    ("anthropic", claude_error(400, "invalid_request_error", "`temperature` is deprecated for this model.")),
    ("openai", openai_error(400, "Unsupported parameter: 'temperature' is not supported with this model.")),
    ("openrouter", openai_error(400, "invalid temperature: only 1 is allowed for this model")),
    ("openrouter", openai_error(400, "Unsupported value: 'temperature' does not support 0 with this model.")),
]


def key_of(provider):
    return f"secret-of-{provider}-0123456789"


@pytest.fixture
def waits(monkeypatch):
    """The waits between attempts, which are noted and not made. Backing off counts as 0."""
    noted = []
    monkeypatch.setattr(retries, "_BACKOFF", lambda state: 0)
    monkeypatch.setattr(retries.Sender, "_sleep", lambda self, seconds: noted.append(seconds))
    monkeypatch.setattr(retries.RateLimiter, "send", lambda self, request, stopping: request())
    return noted


@pytest.fixture
def wire(monkeypatch, waits):
    """DSPy takes a provider's address from the environment, and still speaks that provider's own API."""
    with ProviderServer() as server:
        for provider in PROVIDERS:
            monkeypatch.setenv(f"{provider.upper()}_BASE_URL", server.url)
            monkeypatch.setenv(f"{provider.upper()}_API_KEY", key_of(provider))
        yield server


@pytest.fixture
def model(wire):
    opened = []

    def open_(provider, *replies, role="agent", name=None, **settings):
        # Only a model of OpenAI's own is asked on its newer route at another address.
        name = name or ("gpt-4o" if provider == "openai" else "m")
        wire.replies = list(replies)
        spec = replace(specs.parse(f"{provider}/{name}", role), **settings)
        opened.append(Client(spec, role, threading.Event()))
        return opened[-1]

    yield open_
    for client in opened:
        client.close()


def judged(client):
    return client.rate(Criterion("correctness", PASS_FAIL), Shown(Question("q", "Why?", ("So",)), (Reply("So"),)))


def halted(client):
    with pytest.raises(Halt) as halt:
        client.answer("Why?")
    return halt.value


def step(outcome):
    return json.loads(outcome.steps)[-1]


@pytest.mark.parametrize("provider", WHOLE)
def test_each_call_is_one_request_whose_thinking_is_paid_for_but_not_read(wire, model, provider):
    judge = model(provider, WHOLE[provider], role="judge", calling=CallSettings(input_price=1e6, output_price=10e6))
    for outcome in (judged(judge), judged(judge)):
        assert (outcome.value, outcome.text) == ("1", TEXT)
        assert (outcome.input_tokens, outcome.output_tokens, outcome.cost) == (700, 30, 1000)
    assert len(wire.requests) == 2
    sent = [name for name in PROVIDERS if key_of(name) in str(wire.requests)]
    assert sent == ([] if provider == "ollama" else [provider])
    assert key_of(provider) not in wire.requests[0]["path"]


def test_missing_usage_is_an_unknown_cost(model):
    outcome = model("openrouter", chat(tokens=None), calling=CallSettings(input_price=1, output_price=1)).answer("Why?")
    assert (outcome.status, outcome.output_tokens, outcome.cost) == ("answered", None, None)


@pytest.mark.parametrize(
    ("provider", "reply", "finish"),
    [
        ("openai", responses(status="incomplete", reason="content_filter"), "content_filter"),
        ("openai", responses(status="incomplete", reason="reasoning_deadline_exceeded"), "reasoning_deadline_exceeded"),
        ("openai", responses(status="cancelled"), "cancelled"),
        ("openai", responses(part="refusal"), "refusal"),
        ("anthropic", claude(stop="refusal"), "refusal"),
        ("gemini", gemini(finish="OTHER"), "other"),
        ("openrouter", chat(finish="content_filter"), "content_filter"),
        ("openrouter", chat(finish="error"), "error"),
        ("openrouter", chat(None, refusal=TEXT), "refusal"),
    ],
)
def test_a_filtered_refused_or_broken_reply_is_no_answer_and_no_verdict(wire, model, provider, reply, finish):
    for outcome in (model(provider, reply).answer("Why?"), judged(model(provider, reply, role="judge"))):
        assert (outcome.status, outcome.value, outcome.output_tokens) == ("failed", None, 30)
        assert f"(finish reason: {finish})" in outcome.text
        assert step(outcome)["reply"] == TEXT
    assert len(wire.requests) == 2


@pytest.mark.parametrize(
    ("provider", "reply", "cause"),
    [
        ("gemini", Wire({"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}), "PROHIBITED_CONTENT"),
        ("gemini", Wire({"candidates": [{"finishReason": "SAFETY"}]}), "SAFETY"),
        ("openai", openai_error(400, "Your prompt was flagged.", "invalid_prompt"), "flagged"),
        ("openai", openai_error(200, "It was flagged.", "bio_policy"), "flagged"),
        ("openrouter", openai_error(403, "m requires moderation. Your input was flagged.", 403), "flagged"),
        ("openrouter", openai_error(403, "Request blocked: prompt injection patterns detected", 403), "blocked"),
        ("openrouter", openai_error(403, "Forbidden", 403), "Forbidden"),
        ("openrouter", openai_error(200, "Invalid message", 400), "Invalid message"),
    ],
)
def test_a_blocked_prompt_fails_once_and_alone(wire, model, provider, reply, cause):
    outcome = model(provider, reply).answer("Why?")
    assert (outcome.status, len(wire.requests)) == ("failed", 1)
    assert cause in outcome.text


def test_a_reply_that_gemini_blocked_is_still_paid_for(wire, model):
    agent = model("gemini", gemini(None, "RECITATION"), calling=CallSettings(input_price=1e6, output_price=10e6))
    outcome = agent.answer("Why?")
    assert (outcome.status, outcome.cost, len(wire.requests)) == ("failed", 1000, 1)
    assert "recitation" in outcome.text
    assert model("gemini", gemini(None, "SAFETY"), name="gemini-2.5-flash").answer("Why?").cost > 0


@pytest.mark.parametrize("provider", WHOLE)
@pytest.mark.parametrize("body", [{}, {"error": "Unexpected endpoint"}, {"choices": []}, "", "<html>Sign in"])
def test_a_body_that_holds_no_reply_is_tried_again_and_is_no_verdict(wire, model, provider, body):
    outcome = judged(model(provider, Wire(body), role="judge", calling=CallSettings(attempts=2)))
    assert (outcome.status, len(wire.requests)) == ("failed", 2)


@pytest.mark.parametrize(
    ("provider", "reply"),
    [
        ("openai", Wire({"status": "completed", "output": []})),
        ("anthropic", Wire({"content": [], "stop_reason": "end_turn"})),
        ("gemini", Wire({"candidates": [{"content": {"role": "model"}, "finishReason": "STOP"}]})),
        ("ollama", ollama(content="")),
    ],
)
def test_a_model_that_says_nothing_is_asked_once(wire, model, provider, reply):
    outcome = model(provider, reply).answer("Why?")
    assert (outcome.status, len(wire.requests)) == ("failed", 1)
    assert "was empty" in outcome.text


@pytest.mark.parametrize(
    ("provider", "reply"),
    [
        ("openai", responses(None, "incomplete", "max_output_tokens")),
        ("anthropic", claude(None, "max_tokens")),
        ("gemini", gemini(None, "MAX_TOKENS")),
        ("openrouter", chat(None, "length", reasoning=TEXT)),
    ],
)
def test_a_limit_spent_on_reasoning_says_what_to_raise(model, provider, reply):
    answer, verdict = model(provider, reply).answer("Why?"), judged(model(provider, reply, role="judge"))
    assert (answer.status, answer.output_tokens, verdict.status, verdict.value) == ("failed", 30, "cut off", None)
    assert "--max-tokens" in answer.text


def test_null_content_is_no_answer_and_no_verdict(model):
    reply = chat(None, reasoning_content=TEXT)
    assert model("openrouter", reply).answer("Why?").status == "failed"
    assert judged(model("openrouter", reply, role="judge")).status == "unreadable"


@pytest.mark.parametrize(("finish", "status"), [("tool_calls", "answered"), ("length", "cut off")])
def test_a_tool_call_does_not_hide_the_token_limit(model, finish, status):
    submit = {"id": "1", "type": "function", "function": {"name": "submit", "arguments": '{"answer": "It is"}'}}
    reply = chat(None, finish, tool_calls=[submit])
    agent = model("openrouter", reply, name="openai/gpt-4o", style="react", tools=("calculator",))
    assert agent.answer("Why?").status == status


@pytest.mark.parametrize(
    ("provider", "reply", "advice"),
    [
        ("openai", openai_error(401, "Incorrect API key: secret-of***", "invalid_api_key"), "Set OPENAI_API_KEY"),
        ("anthropic", claude_error(401, "authentication_error", "invalid x-api-key"), "Set ANTHROPIC_API_KEY"),
        ("anthropic", claude_error(403, "permission_error", "Not allowed"), "may use this model"),
        (
            "gemini",
            gemini_error(400, "INVALID_ARGUMENT", "API key not valid.", ErrorInfo={"reason": "API_KEY_INVALID"}),
            "Set GEMINI_API_KEY",
        ),
        ("hosted_vllm", Wire({"error": "Unauthorized"}, 401), "key_variable"),
        ("openai", openai_error(429, "You exceeded your current quota", "insufficient_quota"), "no credit"),
        ("anthropic", claude_error(400, "invalid_request_error", "Your credit balance is too low to"), "no credit"),
        (
            "anthropic",
            claude_error(400, "invalid_request_error", "You have reached your specified API usage limits."),
            "no credit",
        ),
        ("openai", openai_error(429, "No credits remain.", "credit_balance_exhausted"), "no credit"),
        ("openai", openai_error(429, "Over the limit.", "project_spend_limit_exceeded"), "no credit"),
        (
            "anthropic",
            claude_error(429, "rate_limit_error", "Over the limit.", error_code="enforced_spend_limit_reached"),
            "no credit",
        ),
        ("gemini", gemini_error(429, "RESOURCE_EXHAUSTED", "Your prepayment credits are depleted."), "no credit"),
        ("gemini", gemini_error(429, "RESOURCE_EXHAUSTED", "It has exceeded its monthly spending cap."), "no credit"),
        ("gemini", gemini_error(400, "FAILED_PRECONDITION", "User location is not supported"), "cannot be used"),
        ("openai", openai_error(403, "Country, region, or territory not supported"), "territory"),
        ("openrouter", openai_error(402, "Insufficient credits", 402), "no credit"),
        ("openrouter", openai_error(200, "Insufficient credits", 402), "no credit"),
        ("openrouter", openai_error(200, "User not found", 401), "Set OPENROUTER_API_KEY"),
        ("openrouter", openai_error(403, "Key limit exceeded (total limit)", 403), "no credit"),
        ("gemini", gemini_quota("GenerateRequestsPerDayPerProjectPerModel-FreeTier"), "no quota left for today"),
        ("gemini", gemini_quota("GenerateRequestsPerMinutePerProjectPerModel", "600s"), "600 seconds"),
        (
            "openai",
            openai_error(429, "Slow down", headers={"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}),
            "asks for a wait",
        ),
        ("openai", openai_error(400, "The model 'm' does not exist.", "model_not_found"), "does not know the model"),
        ("anthropic", claude_error(404, "not_found_error", "model: m"), "does not know the model"),
        ("gemini", gemini_error(404, "NOT_FOUND", "models/m is not found"), "does not know the model"),
        ("ollama", Wire({"error": "model 'm' not found"}, 404), "ollama pull"),
        ("hosted_vllm", Wire({"detail": "Not Found"}, 404), "ends in /v1"),
        ("hosted_vllm", Wire("<!DOCTYPE html>\n<h1>Our models</h1>", 405), "HTTP 405, with a web page"),
        ("hosted_vllm", Wire({"detail": "Server is pinned to 'other'; requested 'm'."}, 400), "pinned to 'other'"),
        ("anthropic", claude_error(400, "invalid_request_error", "max_tokens: 128000 > 32000, which"), "settings"),
        ("ollama", Wire({"error": '"m" does not support thinking'}, 400), "settings"),
        ("openai", Wire("", 307, {"Location": "/elsewhere"}), "redirects"),
    ],
)
def test_what_would_fail_every_call_stops_at_the_first(wire, model, provider, reply, advice):
    halt = halted(model(provider, reply))
    assert advice in str(halt)
    assert len(wire.requests) == 1
    assert "secret-of" not in f"{halt} {halt.outcome}"


def test_a_refused_key_is_named_by_the_variable_that_it_came_from(model, monkeypatch):
    monkeypatch.delenv("GEMINI_API_KEY")
    monkeypatch.setenv("GOOGLE_API_KEY", key_of("google"))
    assert "Set GOOGLE_API_KEY" in str(halted(model("gemini", gemini_error(401, "UNAUTHENTICATED", "No"))))


def test_a_key_that_ends_in_a_line_break_is_explained_and_not_stored(model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key_of("openai") + "\r")
    halt = halted(model("openai", responses()))
    assert "line break" in str(halt)
    assert "secret-of" not in str(halt.outcome)
    assert model("openrouter", chat(f"{key_of('openai')}.")).answer("Why?").text == "[key]."


@pytest.mark.parametrize(
    ("provider", "reply", "wait"),
    [
        ("openai", openai_error(429, "Rate limit reached", "rate_limit_exceeded", {"retry-after-ms": "1500"}), 1.5),
        (
            "anthropic",
            claude_error(
                429,
                "rate_limit_error",
                "This request would exceed the rate limit of 30,000 input tokens per minute.",
                {"retry-after": "12"},
            ),
            12,
        ),
        ("gemini", gemini_quota("GenerateContentInputTokensPerModelPerMinute-FreeTier"), 7),
        ("anthropic", claude_error(529, "overloaded_error", "Overloaded"), 0),
        ("gemini", gemini_error(503, "UNAVAILABLE", "The model is overloaded."), 0),
        ("openrouter", openai_error(200, "Upstream error", 502), 0),
        ("openrouter", openai_error(402, "In-flight budget exhausted", 402, {"Retry-After": "3"}), 3),
        ("openai", openai_error(409, "Try again"), 0),
        ("ollama", openai_error(503, "server busy, please try again"), 0),
    ],
)
def test_a_limit_or_an_overload_is_waited_out(model, waits, provider, reply, wait):
    outcome = model(provider, reply, WHOLE[provider]).answer("Why?")
    assert (outcome.status, waits, len(step(outcome)["errors"])) == ("answered", [wait], 1)


def test_a_short_wait_that_does_not_help_gives_way_to_backing_off(model, waits, monkeypatch):
    monkeypatch.setattr(retries, "_BACKOFF", lambda state: 4)
    brief, long = (openai_error(429, "Slow down", headers={"retry-after-ms": ms}) for ms in (20, 9000))
    assert model("openai", brief, brief, brief, long, responses()).answer("Why?").status == "answered"
    assert waits == [0.02, 0.02, 4, 9]


def test_nothing_retries_behind_our_back(wire, model):
    outcome = model("openai", openai_error(500, "Oops"), calling=CallSettings(attempts=2)).answer("Why?")
    assert (outcome.status, len(wire.requests)) == ("failed", 2)


@pytest.mark.parametrize(
    ("provider", "reply"),
    [
        ("openai", openai_error(400, "Your input exceeds the context window.", "context_length_exceeded")),
        ("openai", openai_error(429, "Request too large for m on tokens per min (TPM)", "rate_limit_exceeded")),
        ("anthropic", claude_error(400, "invalid_request_error", "prompt is too long: 300000 tokens > 200000")),
        ("gemini", gemini_error(400, "INVALID_ARGUMENT", "The input token count exceeds the maximum")),
        ("hosted_vllm", openai_error(400, "This model's maximum context length is 8192 tokens.", 400)),
        ("hosted_vllm", openai_error(400, "request (9000 tokens) exceeds the available context size", 400)),
        ("hosted_vllm", Wire({"detail": "The prompt has 1425 tokens, but the model takes at most 1024"}, 400)),
        ("ollama", Wire({"error": "the input length exceeds the context length"}, 400)),
        ("ollama", Wire({"error": "the prompt is longer than the context length currently available"}, 400)),
        ("ollama", ollama(read=4096)),
        ("ollama", ollama(read=4000, written=200)),
        ("ollama", ollama(read=400)),
    ],
)
def test_a_text_that_does_not_fit_fails_once(wire, model, provider, reply):
    outcome = model(provider, reply).answer("word " * 500)
    assert (outcome.status, len(wire.requests)) == ("failed", 1)
    assert outcome.text.startswith(TOO_LONG)


@pytest.mark.parametrize("loaded", [Wire("Not found", 404), Wire({"models": []}), Wire({"models": [{"name": "m"}]})])
def test_an_ollama_that_does_not_state_its_context_still_answers(wire, model, loaded):
    wire.loaded = loaded
    assert model("ollama", ollama()).answer("Why?").status == "answered"


def test_a_token_limit_that_ollama_ignored_stops_the_run(wire, model):
    wire.paths = {"/api/chat": Wire("404 page not found", 404)}
    assert "ollama/m" in str(halted(model("openai", ollama_as_openai(written=30), base_url=wire.url, max_tokens=29)))
    wire.paths = {}
    assert model("ollama", ollama(written=30), max_tokens=30).answer("Why?").status == "answered"
    assert wire.requests[-1]["options"] == {"num_predict": 30}


@pytest.mark.parametrize(("provider", "refusal"), NO_TEMPERATURE)
def test_a_judge_gives_up_only_its_default_temperature(wire, model, provider, refusal):
    judge = model(provider, refusal, WHOLE[provider], role="judge")
    for outcome in (judged(judge), judged(judge)):
        assert outcome.status == "rated"
        assert "temperature" not in step(outcome)["settings"]
    assert [request.get("temperature") for request in wire.requests] == [0, None, None]
    with pytest.raises(Halt, match=r"these settings.*temperature"):
        judged(model(provider, refusal, WHOLE[provider], role="judge", temperature=0.0))


def test_the_record_holds_the_settings_that_anthropic_got(wire, model):
    outcome = model("anthropic", claude(), name="claude-haiku-4-5", temperature=1.5).answer("Why?")
    sent = {name: wire.requests[0][name] for name in ("temperature", "max_tokens")}
    assert step(outcome)["settings"] == sent == {"temperature": 1, "max_tokens": 64000}


def test_an_openai_reasoning_model_gets_the_limit_under_each_apis_name(wire, model):
    model("openai", responses(), name="gpt-5-mini", max_tokens=20000).answer("Why?")
    model("openai", chat(), name="gpt-5-mini", max_tokens=20000, base_url=wire.url).answer("Why?")
    limits = [[name for name, value in request.items() if value == 20000] for request in wire.requests]
    assert limits == [["max_output_tokens"], ["max_completion_tokens"]]
