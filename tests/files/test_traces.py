import io
import json
import re

import pytest

from agent_logs import ARGUMENTS, CHAT, EPISODE, WRITTEN, flat, genai, langfuse, observation, openinference, otlp, span
from juryroom import JuryroomError
from juryroom.domain.messages import Message, ToolCall
from juryroom.files.logs import read_log
from juryroom.files.message_cells import messages_in

ERROR = {"code": "STATUS_CODE_ERROR", "message": "Rate limit"}
TOOL = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "weather", "gen_ai.tool.call.result": "Snow"}


def read(*values, **options):
    source = io.BytesIO("\n".join(map(json.dumps, values)).encode())
    source.name = "traces.jsonl"
    log = read_log(source, **options)
    return [record | {"messages": messages_in(record["messages"])} for _, record in log.records], " ".join(log.notes)


def only(*values):
    (row,), _ = read(*values)
    return row


def said(*texts):
    return [{"role": ("user", "assistant")[place % 2], "content": text} for place, text in enumerate(texts)]


def test_a_call_recorded_by_a_wrapper_and_by_two_instrumentations_counts_once():
    wrapper = {"gen_ai.request.model": "m", "gen_ai.usage.input_tokens": 10, "gen_ai.usage.output_tokens": 2}
    total = {"gen_ai.operation.name": "invoke_agent", "gen_ai.usage.input_tokens": 10}
    first = otlp(span("agent", 0, total), span("wrapper", 0, wrapper, "agent"))
    inner = span("client", 0, genai(CHAT[:2], CHAT[4:]), "wrapper")
    row = only(first, otlp(inner, inner, span("twin", 0, openinference(CHAT[:2], CHAT[4:]), "agent")))
    assert (row["messages"], row["input_tokens"], row["agent"]) == ((*EPISODE[:2], EPISODE[4]), 10, "m")


def test_a_twin_without_messages_is_known_by_its_tokens():
    assert only(otlp(span("a", 0, genai(CHAT[:2], CHAT[4:])), span("twin", 0, genai([], []))))["input_tokens"] == 10


def test_different_calls_at_one_time_both_count_whatever_they_reply():
    calls = [span(key, 0, genai(said(key), CHAT[4:])) for key in "ab"]
    assert only(otlp(*calls))["input_tokens"] == 20


def test_the_question_comes_first_and_once_where_a_calls_input_is_missing():
    root = span("root", 0, {"input.value": "Weather?"}, seconds=3)
    calls = span("a", 0, genai([], CHAT[2:3]), "root"), span("b", 2, genai(CHAT[1:4], CHAT[4:]), "root")
    assert only(otlp(root, *calls))["messages"] == EPISODE[1:]


def test_two_real_calls_with_the_same_reply_both_count():
    calls = [span(key, 0, genai(CHAT[:2], CHAT[4:]), name="chat") for key in "ab"]
    assert only(otlp(*calls))["input_tokens"] == 20


@pytest.mark.parametrize("window", [9, 3, 1])
def test_turns_are_joined_by_id_however_much_history_each_call_repeats(window):
    turns = said("Go?", "Sure?", "yes", "Sure?", "yes", "Gone.")
    spans = [
        span("a", 60 * at, genai(turns[:at][-window:], [turns[at]]) | {"gen_ai.conversation.id": "c"}, trace=f"t{at}")
        for at in (5, 1, 3)
    ]
    row = only(*map(otlp, spans))
    assert [one.text for one in row["messages"]] == [one["content"] for one in turns]
    assert (row["question"], row["input_tokens"], row["seconds"]) == ("Go?", 30, 3)


def test_a_tools_span_gives_the_result_and_the_call_that_no_model_call_recorded():
    asked = span("a", 0, genai(CHAT[:2], CHAT[2:3]))
    assert only(otlp(asked, span("b", 1, TOOL)))["messages"] == EPISODE[:4]
    direct = span("b", 1, TOOL | {"input.value": repr(ARGUMENTS)}, status=ERROR)
    assert only(otlp(span("a", 0, genai(CHAT[:2], CHAT[4:])), direct))["messages"][3:] == (
        Message("assistant", calls=(ToolCall("weather", WRITTEN),)),
        Message("tool", "Snow", name="weather", error=True),
    )


def test_a_tools_own_model_calls_cost_tokens_and_a_traced_judges_do_not():
    rows, notes = read(
        otlp(
            span("a", 0, genai(CHAT[:2], CHAT[2:3])),
            span("tool", 1, TOOL, "a"),
            span("helper", 1, genai(said("Forecast it."), said("", "Snow")[1:]), "tool"),
            span("b", 2, genai(CHAT[:4], CHAT[4:])),
            span("judge", 3, {"openinference.span.kind": "EVALUATOR"}),
            span("verdict", 3, genai(said("Grade it."), said("", "Good")[1:]), "judge"),
        )
    )
    assert [(row["messages"], row["input_tokens"], row["seconds"]) for row in rows] == [(EPISODE, 30, 3)]
    assert "Tools made 1 model call" in notes


def test_passages_follow_the_question_in_their_order():
    documents = [{"document": {"id": f"d{n}", "content": f"Fact {n}"}} for n in range(12)]
    found = span("r", 0, {"openinference.span.kind": "RETRIEVER"} | flat("retrieval.documents", documents))
    before_ranking = span("inner", 0, {"openinference.span.kind": "RETRIEVER", "output.value": ["Noise"]}, "r")
    row = only(otlp(found, before_ranking, span("a", 1, openinference(CHAT[1:2], CHAT[4:]))))
    passages = [Message("passage", f"Fact {n}", name=f"d{n}") for n in range(12)]
    assert row["messages"] == (EPISODE[1], *passages, EPISODE[4])


def test_a_model_call_of_an_unknown_kind_is_known_by_its_reply():
    row = only(otlp(span("a", 0, genai(CHAT[1:2], CHAT[4:]) | {"gen_ai.operation.name": "respond"})))
    assert (row["messages"], row["input_tokens"]) == ((EPISODE[1], EPISODE[4]), 10)


def test_tempos_layout_is_read():
    spans = [span("a", 0, genai(CHAT[:4], CHAT[4:]))]
    assert only({"batches": [{"instrumentationLibrarySpans": [{"spans": spans}]}]})["messages"] == EPISODE


def test_a_sessions_traces_are_stored_as_turns_with_their_ratings(workspace, file):
    turns = said("Go?", "Sure?", "yes", "Gone.")
    score = {"id": "s", "name": "right", "value": 1, "source": "ANNOTATION", "dataType": "BOOLEAN"}
    records = [
        record | {"traceId": f"t{at}", "sessionId": "s1"}
        for at in (1, 3)
        for record in (observation("g", "GENERATION", at, turns[:at], turns[at]), score)
    ]
    assert workspace.import_results(file(json.dumps(records), "session.json"), "s").added == 2
    workspace.export_ratings(out := file("", "ratings.jsonl"), "s", force=True)
    rows = [json.loads(line) for line in out.read_text().splitlines()]
    assert [(row["question"], row["answer"], row["conversation"], row["rater_kind"]) for row in rows] == [
        ("Go?", "Sure?", "s1", "human"), ("yes", "Gone.", "s1", "human"),
    ]  # fmt: skip


def test_messages_in_events_are_read():
    def event(name, **about):
        return {"name": f"gen_ai.{name}", "attributes": span("", 0, about)["attributes"]}

    events = [event("user.message", content="Weather?"), event("choice", message={"content": "It snows."})]
    row = only(otlp(span("a", 0, {"gen_ai.operation.name": "chat"}, events=events)))
    assert row["messages"] == (EPISODE[1], EPISODE[4])


def test_a_failed_call_counts_against_its_agent_and_a_retried_one_does_not():
    named = {"gen_ai.agent.name": "bot"}
    failed, answered = genai(CHAT[:2], []) | named, genai(CHAT[:2], CHAT[4:]) | named | {"gen_ai.request.model": "m"}
    cut = answered | {"gen_ai.response.finish_reasons": ["length"]}
    rows, notes = read(
        otlp(span("a", 0, failed, trace="1", status=ERROR), span("http", 1, {}, trace="2")),
        otlp(span("a", 2, failed, trace="3", status=ERROR), span("b", 3, answered, trace="3"), span("a", 5, cut)),
    )
    assert [(row["agent"], row["repeat"], row["answer_status"], len(row["messages"])) for row in rows] == [
        ("bot (m)", 1, "failed", 2), ("bot (m)", 2, "answered", 3), ("bot (m)", 3, "cut off", 3),
    ]  # fmt: skip
    assert rows[0]["answer"] == "Rate limit" and "Left out 1 trace with no messages" in notes


def test_a_sum_with_an_unknown_part_is_unknown():
    bare = {name: value for name, value in genai(CHAT[:4], CHAT[4:]).items() if "usage" not in name}
    assert "input_tokens" not in only(otlp(span("a", 0, genai(CHAT[:2], CHAT[2:3])), span("b", 2, bare)))


@pytest.mark.parametrize(
    ("spans", "problem"),
    [
        ([span("a", 0, {"gen_ai.operation.name": "chat"})], "holds no messages"),
        (
            [span("a", 0, genai([], []) | {"gen_ai.input.messages": '[{"role": "us'})],
            "in span a, gen_ai.input.messages",
        ),
        ([span("a", 0, {}, "b"), span("b", 0, {}, "a")], "trace t has a field of the wrong shape"),
    ],
)
def test_traces_that_cannot_be_read_are_refused(spans, problem):
    with pytest.raises(JuryroomError, match=problem):
        read(otlp(*spans))


def test_langfuses_exports_of_observations_give_the_same_messages():
    observations = langfuse()["observations"]
    stored = [{re.sub("([A-Z])", r"_\1", key).lower(): value for key, value in one.items()} for one in observations]
    whole = langfuse()["trace"] | {"observations": observations}
    for values in ([observations], stored, [{"data": observations, "meta": {}}], [whole], [{"traces": [whole]}]):
        assert only(*values)["messages"] == EPISODE


def test_langfuses_table_of_traces_gives_answers_scores_and_conversations():
    row = langfuse()["trace"] | {"input": {"question": "Weather?"}, "output": {"sky": "snow"}, "sessionId": "s1"}
    rows, _ = read([row | {"stars": [4], "tags": ["prod"], "totalCost": "0.5"}, row | {"id": "u", "sessionId": "s2"}])
    assert rows[0]["messages"] == (EPISODE[1], Message("assistant", '{"sky": "snow"}'))
    assert [rows[0][name] for name in ("criterion", "value", "tags", "cost")] == ["stars", "4", ["prod"], 0.5]
    assert [(one["question_id"], one["conversation"]) for one in rows] == [("t", "s1"), ("u", "s2")]


def test_langfuses_scores_are_ratings_by_judges_and_people():
    def score(name, value, source="EVAL", kind="NUMERIC", **more):
        return {"id": "s", "name": name, "value": value, "source": source, "dataType": kind, "timestamp": "2"} | more

    rows, notes = read(
        langfuse(
            score("toxic", 0, timestamp="1"),
            score("toxic", 1, comment="Rude"),
            score("right", 1, "ANNOTATION", "BOOLEAN", authorUserId="ann"),
            score("tone", 0, "API", "CATEGORICAL", stringValue="dry"),
            score("note", 0, kind="TEXT"),
        )
    )
    assert [[row.get(name) for name in ("criterion", "rater", "rater_kind", "value", "scale")] for row in rows] == [
        ["toxic", "Langfuse evaluator", "judge", "1", "numeric 0 to 1"],
        ["right", "ann", "human", "1", "pass/fail"],
        ["tone", "Langfuse API", "judge", "dry", None],
    ]
    assert rows[0]["justification"] == "Rude" and "Left out 2 scores" in notes


def test_a_key_among_a_functions_arguments_and_langfuses_own_judges_are_left_out():
    row = langfuse()["trace"] | {"input": {"city": "Oslo", "api_key": "0123456789abcdef"}, "output": "Snow"}
    rows, notes = read([row, row | {"id": "j", "environment": "langfuse-llm-as-a-judge"}])
    assert len(rows) == 1 and "Oslo" in rows[0]["question"] and "0123" not in str(rows)
    assert "1 trace of Langfuse's own evaluators" in notes


def test_what_the_application_returned_is_the_answer():
    assert only(langfuse(output="It snows."))["messages"] == EPISODE
    assert only(langfuse(output={"answer": "Snow!"}))["messages"] == (*EPISODE, Message("assistant", "Snow!"))


def test_models_under_one_name_are_separate_agents_unless_one_is_named():
    calls = [observation(n, "GENERATION", 0, CHAT[:2], CHAT[4], traceId=n, model=n, traceName="bot") for n in "xy"]
    assert [(row["agent"], row["repeat"]) for row in read(calls)[0]] == [("bot (x)", 1), ("bot (y)", 1)]
    assert [(row["agent"], row["repeat"]) for row in read(calls, agent="all")[0]] == [("all", 1), ("all", 2)]
