import pytest

from juryroom.domain import messages
from juryroom.domain.chat_formats import read_messages, to_openai
from juryroom.domain.messages import Message, ToolCall
from juryroom.domain.records import NEXT_TURN, Point, Question

ANSWER = (
    Message("system", "Be brief."),
    Message("assistant", "", (ToolCall("search", '{"q": "é"}', "1"),), thinking="Look it up."),
    Message("tool", "", name="search", call_id="1", error=True),
    Message("passage", "Paris is the capital.", name="France"),
    Message("assistant", "Paris."),
    Message("user", "Thanks."),
)


def test_messages_come_back_as_they_were_stored_or_exported():
    assert messages.from_json(messages.to_json(ANSWER)) == read_messages(to_openai(ANSWER)) == ANSWER
    assert messages.final_text(ANSWER) == "Paris."


def test_the_agents_system_prompt_comes_before_the_question():
    asked = Question("q", "Capital?").messages()
    assert messages.transcript(asked, "Paris.", ANSWER) == (ANSWER[0], *asked, *ANSWER[1:])
    assert messages.transcript(asked, "Paris.", ()) == (*asked, Message("assistant", "Paris."))


@pytest.mark.parametrize(
    ("reason", "cited"),
    [("See [step 7].", [7]), ("Steps 2, 4 and 6-8", [2, 4, 6, 7, 8]), ("step 0, then step 99", []), ("3 steps", [])],
)
def test_cited_steps(reason, cited):
    assert messages.cited_steps(reason, 10) == cited


def test_a_variant_rewords_each_of_the_users_turns():
    history = Message("user", "Hi"), Message("assistant", "Hello")
    formal = NEXT_TURN.join(["Good day", "Which city?", "For what reason?"])
    question = Question("q", "Where?", history=history, turns=("Why?",), variants={"formal": formal, "casual": "Eh?"})
    assert [one.text for one in question.messages("formal")] == ["Good day", "Hello", "Which city?"]
    assert question.further_turns("formal") == ["For what reason?"]
    assert question.user_turns("casual") == ["Hi", "Eh?", "Why?"]


def test_ids_follow_what_is_shown_and_a_checklist_changes_none():
    plain = Question("q", "Where?")
    assert Question("q", "Where?", checklist=(Point("Names a city"),), conversation="c").basis == plain.basis
    assert Question("q", "Where?", turns=("Why?",)).variant_id("original") != plain.variant_id("original")
    hidden = Question("q", "Where?", reference_material="Paris")
    assert (hidden.variant_id("original"), hidden.basis != plain.basis) == (plain.variant_id("original"), True)
