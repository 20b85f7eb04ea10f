import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from juryroom import JuryroomError
from juryroom.domain.chat_formats import looks_like_messages, read_messages, to_openai
from juryroom.domain.messages import Message, ToolCall

ARGUMENTS = {"city": "Tromsø", "days": 2}
WRITTEN = json.dumps(ARGUMENTS, ensure_ascii=False)
EXPECTED = (
    Message("system", "Be brief."),
    Message("user", "Weather?"),
    Message("assistant", "Looking.", (ToolCall("weather", WRITTEN, "c1"),), "Use the tool."),
    Message("tool", "Snow", name="weather", call_id="c1"),
    Message("assistant", "It snows."),
)
FORMS = {
    "chat": [
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "Weather?"}]},
        {"role": "assistant", "content": "Looking.", "reasoning_content": "Use the tool.", "refusal": None,
         "tool_calls": [{"id": "c1", "type": "function", "function": {"name": "weather", "arguments": WRITTEN}}]},
        {"role": "tool", "tool_call_id": "c1", "content": "Snow"},
        {"role": "assistant", "content": "It snows.", "tool_calls": None},
    ],
    "responses": [
        {"role": "system", "content": "Be brief."},
        {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Weather?"}]},
        {"type": "reasoning", "id": "r", "summary": [{"type": "summary_text", "text": "Use the tool."}]},
        {"role": "assistant", "content": "Looking."},
        {"type": "function_call", "id": "fc_9", "call_id": "c1", "name": "weather", "arguments": WRITTEN},
        {"type": "function_call_output", "id": "fco_9", "call_id": "c1", "output": "Snow"},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "It snows."}]},
    ],
    "anthropic": [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Weather?"},
        {"role": "assistant", "content": [
            {"type": "thinking", "thinking": "Use the tool.", "signature": "x"}, {"type": "text", "text": "Looking."},
            {"type": "tool_use", "id": "c1", "name": "weather", "input": ARGUMENTS}]},
        {"role": "user", "content": [
            {"type": "tool_result", "tool_use_id": "c1", "content": [{"type": "text", "text": "Snow"}]}]},
        {"role": "assistant", "content": [
            {"type": "text", "text": "It "}, {"type": "text", "text": "snows.", "citations": [{"cited": "Snow"}]}]},
    ],
    "langchain": [
        {"type": "system", "data": {"content": "Be brief."}},
        {"lc": 1, "type": "constructor", "id": ["langchain", "HumanMessage"], "kwargs": {"content": "Weather?"}},
        {"type": "ai", "content": "Looking.", "additional_kwargs": {"reasoning_content": "Use the tool."},
         "tool_calls": [{"name": "weather", "args": ARGUMENTS, "id": "c1", "type": "tool_call"}]},
        {"type": "tool", "content": "Snow", "tool_call_id": "c1", "status": "success", "name": None},
        {"type": "AIMessageChunk", "content": "It snows."},
    ],
    "gemini": [
        {"role": "system", "parts": [{"text": "Be brief."}]},
        {"role": "user", "parts": [{"text": "Weather?"}]},
        {"role": "model", "parts": [{"text": "Use the tool.", "thought": True}, {"text": "Looking."},
                                    {"functionCall": {"id": "c1", "name": "weather", "args": ARGUMENTS}}]},
        {"role": "user", "parts": [{"functionResponse": {"id": "c1", "name": "weather", "response": "Snow"}}]},
        {"role": "model", "parts": [{"text": "It snows."}]},
    ],
}  # fmt: skip


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_messages(form):
    assert looks_like_messages(FORMS[form])
    assert read_messages(FORMS[form]) == EXPECTED


def test_calls_without_ids_are_read_from_sharegpt_and_the_legacy_form():
    call = {"name": "weather", "arguments": WRITTEN}
    sharegpt = [("human", "Weather?"), ("function_call", json.dumps(call)), ("observation", "Snow"), ("gpt", "Snow.")]
    legacy = [
        {"role": "user", "content": "Weather?"},
        {"role": "assistant", "content": None, "function_call": call},
        {"role": "function", "name": "weather", "content": "Snow"},
        {"role": "Assistant", "content": None, "refusal": "Snow."},
    ]
    assert read_messages([{"from": role, "value": text} for role, text in sharegpt]) == read_messages(legacy) == (
        Message("user", "Weather?"),
        Message("assistant", calls=(ToolCall("weather", WRITTEN),)),
        Message("tool", "Snow", name="weather"),
        Message("assistant", "Snow."),
    )  # fmt: skip


@pytest.mark.parametrize(
    ("block", "shown"),
    [
        ({"type": "image_url", "image_url": {"url": "data:image/png;base64,QUJD"}}, "[image not stored: image/png]"),
        ({"type": "input_image", "image_url": "https://me:pw@x.test/a.png?sig=1"},
         "[image not stored: https://x.test/a.png]"),
        ({"type": "image", "source": {"type": "base64", "media_type": "image/gif", "data": "QUJD"}},
         "[image not stored: image/gif]"),
        ({"type": "image", "image": "QUJD"}, "[image not stored]"),
        ({"type": "input_audio", "input_audio": {"data": "QUJD", "format": "wav"}}, "[audio not stored: wav]"),
        ({"type": "file", "file": {"filename": "a.pdf", "file_data": "QUJD"}}, "[file not stored: a.pdf]"),
        ({"type": "document", "title": "Plan", "source": {"type": "base64", "data": "QUJD"}},
         "[document not stored: Plan]"),
        ({"type": "document", "title": "Plan", "source": {"type": "text", "data": "Go."}}, "Plan\nGo."),
        ({"type": "blob", "modality": "video", "mime_type": "video/mp4", "content": "QUJD"},
         "[video not stored: video/mp4]"),
        ({"inlineData": {"mimeType": "image/png", "data": "QUJD"}}, "[file not stored: image/png]"),
        ({"type": "hologram", "data": "QUJD"}, "[hologram not stored]"),
    ],
)  # fmt: skip
def test_media_and_unknown_blocks_are_named_and_their_bytes_left_out(block, shown):
    content = [{"type": "text", "text": "See:"}, block]
    assert read_messages([{"role": "user", "content": content}])[0].text == f"See:\n\n{shown}"
    if "type" in block:
        assert read_messages([{"role": "tool", "content": content}])[0].text == f"See:\n\n{shown}"


def test_a_result_that_is_json_stays_json_and_an_error_is_marked():
    rows = [{"type": "file", "path": "a.txt"}]
    failed = {"type": "tool_result", "tool_use_id": "c", "content": "No.", "is_error": True}
    assert read_messages([{"role": "tool", "content": rows}, {"role": "user", "content": [failed, "And?"]}]) == (
        Message("tool", json.dumps(rows)),
        Message("tool", "No.", call_id="c", error=True),
        Message("user", "And?"),
    )


def test_a_repeated_id_names_the_nearest_earlier_call():
    def used(name):
        call = {"id": "same", "function": {"name": name, "arguments": "{}"}}
        return [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "same", "content": ""}]

    assert [one.name for one in read_messages(used("a") + used("b"))] == ["", "a", "", "b"]


def test_tools_that_the_provider_runs_keep_their_calls_and_results():
    items = [
        {"type": "mcp_call", "id": "m", "name": "ask", "arguments": "{}", "error": "Down"},
        {"type": "image_generation_call", "id": "i", "result": "QUJD"},
        {"type": "mcp_list_tools", "id": "l"},
    ]
    assert read_messages(items) == (
        Message("assistant", calls=(ToolCall("ask", "{}", "m"),)),
        Message("tool", "Down", name="ask", call_id="m", error=True),
        Message("assistant", calls=(ToolCall("image_generation", "", "i"),)),
        Message("tool", "[image not stored]", name="image_generation", call_id="i"),
        Message("system", "[mcp_list_tools not stored]"),
    )


@pytest.mark.parametrize(
    ("wrong", "problem"),
    [
        ("Hello", "is not an object with a role"),
        ({"content": "Hello"}, "has no role"),
        ({"role": "narrator", "content": "Hello"}, 'has the unknown role "narrator"'),
        ({"role": ["user"]}, "has a field of the wrong shape"),
        ({"role": "user", "content": [3]}, "has a field of the wrong shape"),
        ({"role": "user", "message": "Hello"}, 'has its text under "message"'),
        ({"role": "assistant", "tool_calls": [{"id": "c"}]}, "has a tool call with no name"),
        ({"role": "assistant", "tool_calls": "search"}, "has a field of the wrong shape"),
        ({"from": "function_call", "value": "{"}, "has a tool call that is not valid JSON"),
    ],
)
def test_a_wrong_shape_is_refused_with_its_number(wrong, problem):
    with pytest.raises(JuryroomError, match=f"^message 2 {problem}"):
        read_messages([{"role": "user", "content": "Hi"}, wrong])


@pytest.mark.parametrize(
    "value", [[], "text", ["a"], [{"role": "admin"}], [{"type": "text", "text": "a"}], [{"from": "Oslo", "value": 3}]]
)
def test_other_lists_are_not_taken_for_messages(value):
    assert not looks_like_messages(value)


def test_half_of_a_surrogate_pair_is_replaced():
    assert read_messages(json.loads('[{"role": "user", "content": "a\\ud83d"}]'))[0].text == "a?"


words = st.sampled_from(["", "a", " é\n", "[1]"])
calls = st.lists(st.builds(ToolCall, st.sampled_from(["f", "g"]), words, words), max_size=2).map(tuple)
roles = st.sampled_from(["system", "user", "assistant", "tool", "passage"])


@given(st.lists(st.builds(Message, roles, words, calls, words, words, words, st.booleans()), max_size=8))
def test_what_is_written_reads_back_the_same(messages):
    assert read_messages(json.loads(json.dumps(to_openai(messages)))) == tuple(messages)
