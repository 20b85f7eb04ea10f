import threading

from juryroom.domain.messages import Message
from juryroom.domain.records import Criterion, Question
from juryroom.domain.replies import Reply
from juryroom.domain.scales import PASS_FAIL
from juryroom.models import specs
from juryroom.models.client import Client
from juryroom.models.judges.shown import Shown


def client(server, role):
    return Client(specs.parse(f"openai/{role}@{server.url}", role), role, threading.Event())


def test_an_agent_is_sent_every_message(server):
    turns = [Message("user", "Hello."), Message("assistant", "Hi."), Message("user", "Why?")]
    assert client(server, "agent").complete(turns).status == "answered"
    assert server.requests[0]["messages"][1:] == [{"role": turn.role, "content": turn.text} for turn in turns]


def test_two_criteria_of_one_name_each_get_their_own_prompt(server):
    judge, descriptions = client(server, "judge"), ["Is it short?", "Is it kind?"]
    for description in descriptions:
        judge.rate(Criterion("good", PASS_FAIL, description), Shown(Question("q", "Why?"), (Reply("Because."),)))
    assert all(text in sent["messages"][0]["content"] for text, sent in zip(descriptions, server.requests, strict=True))
