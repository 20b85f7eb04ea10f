"""The contamination checks on conversations, and on questions with no text."""

import json

import pandas as pd
import pytest

from juryroom import JuryroomError
from scripted import Reply

FIRST = "My grandmother kept bees on a windy hill above the harbour for forty years, so how did they survive?"
LATER = ["Which flowers would have fed them in the early spring?", "Would the honey have tasted of salt at all?"]
TEXTLESS = {"id": "task", "question": "", "reference_material": "Cancel the booking."}


def history(*texts):
    return json.dumps([{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)])


def test_a_scan_finds_an_earlier_turn_and_no_ngram_spans_turns(workspace, file):
    short = "alpha beta gamma delta epsilon zeta eta theta", "iota kappa lambda mu nu xi omicron pi rho"
    rows = [
        {"id": "b1", "question": FIRST, "conversation": "bees"},
        {"id": "b2", "question": LATER[0], "history": history(FIRST, "Well."), "conversation": "bees"},
        {
            "id": "b3",
            "question": LATER[1],
            "history": history(FIRST, "Well.", LATER[0], "Gorse."),
            "conversation": "bees",
        },
        {"id": "greek", "question": short[0], "turns": [short[1]]},
        TEXTLESS,
    ]
    workspace.save_questions(pd.DataFrame(rows), "s")
    across = f"{short[0].partition(' ')[2]} {{}} {short[1].rpartition(' ')[0]}"
    scan = workspace.scan_corpus(file("\n\n".join([FIRST, across.format(""), across.format("User:")]), "c.txt"), "s")
    found = scan.questions.set_index("id")
    assert list(found.flagged[:4]) == [True, True, True, False]
    assert list(found.part[:3]) == ["question", "turn 1", "turn 1"]
    assert (found.flagged["task"], found.reason["task"]) == (pd.NA, "Not checked: it has no text.")
    clean = workspace.scan_corpus(file("Nothing of the kind is in here.", "d.txt"), "s").finding
    assert clean.status == "inconclusive"
    assert "1 question: not checked, for having no text." in clean.evidence


def test_the_order_check_sends_real_roles_and_says_what_it_left_out(workspace, server):
    choice = {"question": "Which one?", "choices": ["pear", "fig"], "references": ["fig"]}
    rows = [choice | {"id": "a", "history": history("Hello", "Hi")}, choice | {"id": "b", "turns": ["Sure?"]}, TEXTLESS]
    workspace.save_questions(pd.DataFrame(rows), "s")
    server.script = lambda *_: "A"
    workspace.check_order("openai/agent", "s", base_url=server.url)
    sent = [[(one["role"], one["content"]) for one in request["messages"][-3:-1]] for request in server.requests]
    assert sent == [[("user", "Hello"), ("assistant", "Hi")]] * 2
    [check] = workspace.order_checks("s")
    assert "1 for having further turns, 1 for having no text" in check.finding.evidence
    assert check.finding.status == "inconclusive"


def test_the_likelihood_check_counts_conversations_as_not_checked(workspace, server):
    reply = {"choices": [{"logprobs": {"token_logprobs": [None, *[-1.0] * 10]}}]}
    reply["usage"] = {"prompt_tokens": 10, "completion_tokens": 1}
    server.script = lambda *_: Reply(raw=json.dumps(reply).encode())
    workspace.save_questions(pd.DataFrame([{"id": "talk", "question": "Why?", "turns": ["How?"]}, TEXTLESS]), "s")
    with pytest.raises(JuryroomError, match="Not checked: every question is a conversation or has no text"):
        workspace.check_likelihood("m", "s", base_url=server.url)
    workspace.save_questions(pd.DataFrame([{"question": "Which one?", "choices": ["pear", "fig"]}]), "s")
    workspace.check_likelihood("m", "s", base_url=server.url)
    assert [request["prompt"][:10] for request in server.requests] == ["Which one?"] * 2
    for finding in workspace.likelihood_checks("s")[0].findings:
        assert "1 for being a conversation, 1 for having no text" in finding.evidence
        assert finding.status != "no evidence"


def test_the_order_check_takes_one_turn_of_a_conversation(workspace, server):
    choice = {"choices": ["pear", "fig"], "references": ["fig"]}
    rows = [choice | {"question": f"Which {n}?", "conversation": name} for n, name in enumerate([*"aaabb", "", ""])]
    workspace.save_questions(pd.DataFrame(rows), "s")
    server.script = lambda *_: "A"
    workspace.check_order("openai/agent", "s", base_url=server.url)
    [check] = workspace.order_checks("s")
    assert (check.gap.n, len(server.requests)) == (4, 8)
    assert "3 for being another turn of a checked conversation" in check.finding.evidence
