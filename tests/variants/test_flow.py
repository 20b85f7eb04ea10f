"""From a draft to a run. The entailment model is left out, except where a test asks for it."""

import threading

import pandas as pd
import pytest

from juryroom import JuryroomError
from juryroom.models import retries, specs
from scripted import Reply, wait_until

WORDINGS = {
    "formal": "Could you please state how many legs 2 spiders have?",
    "casual": "hey, how many legs have 3 spiders got?",
}


@pytest.fixture(autouse=True)
def quiz(workspace, server):
    workspace.save_questions(
        pd.DataFrame({"id": ["k"], "question": ["How many legs do 2 spiders have?"], "reference": ["16"]}), "s"
    )
    workspace.save_levels({"formal": "WRITE-formal", "casual": "WRITE-casual"}, "s")

    def script(model, prompt):
        told = server.requests[-1]["messages"][0]["content"]
        return next(text for level, text in WORDINGS.items() if f"WRITE-{level}" in told) if model == "writer" else "16"

    server.script = script


@pytest.fixture
def generate(workspace, server):
    return lambda **options: workspace.generate_variants(
        "s", model="writer", base_url=server.url, concurrency=1, **options
    )


@pytest.fixture
def no_entailment(monkeypatch):
    monkeypatch.setattr(specs, "has_runtime", lambda: False)


def states(workspace):
    return list(workspace.variants("s").state)


def test_only_accepted_variants_run(workspace, server, generate, no_entailment):
    def asked():
        server.requests.clear()
        workspace.run("s", agents=["agent"], judges=["rule/contains"], base_url=server.url)
        return server.prompts("agent")

    assert states(workspace) == ["missing", "missing"]
    assert "Entailment was not checked" in generate().message
    assert "16" not in str([request["messages"][-1] for request in server.requests])
    drafts = workspace.variants("s")
    assert drafts[["state", "checks", "text", "author"]].to_numpy().tolist() == [
        ["draft", "incomplete", WORDINGS["formal"], "writer"],
        ["draft", "flagged", WORDINGS["casual"], "writer"],
    ]
    assert asked() == ["How many legs do 2 spiders have?"]

    assert workspace.accept_variants(drafts[:1], "s") == workspace.reject_variants(drafts[1:], "s") == 1
    assert workspace.accept_variants(drafts[:1], "s") == 0
    assert asked() == [WORDINGS["formal"]]
    workspace.accept_variants(drafts[1:].assign(text="yo, legs on 2 spiders?"), "s")
    assert list(workspace.variants("s").author) == ["writer", ""]
    assert asked() == ["yo, legs on 2 spiders?"]

    workspace.reject_variants(workspace.variants("s", levels=["Formal"]), "s")
    assert list(workspace.scores("s", by="formality").group) == ["original", "casual"]


def test_drafting_again_leaves_drafts_and_variants_alone(workspace, server, generate, no_entailment):
    generate(levels=["casual"])
    assert states(workspace) == ["missing", "draft"]
    generate()
    generate()
    assert len(server.requests) == 2
    workspace.reject_variants(workspace.variants("s")[1:], "s")
    generate()
    assert (len(server.requests), states(workspace)) == (3, ["draft", "draft"])


def test_a_draft_of_an_earlier_text_cannot_be_accepted(workspace, generate, no_entailment):
    generate()
    drafts = workspace.variants("s")
    workspace.save_questions(pd.DataFrame({"id": ["k"], "question": ["How many wings do 2 bees have?"]}), "s")
    assert states(workspace) == ["missing", "missing"]
    with pytest.raises(JuryroomError, match="k, formal: the question has changed"):
        workspace.accept_variants(drafts, "s")


def test_a_failed_call_is_no_draft(workspace, server, generate, no_entailment, monkeypatch):
    monkeypatch.setattr(retries, "_BACKOFF", lambda state: 0)
    working, server.script = server.script, lambda *_: Reply("Nope", 401)
    assert "wants a key" in generate().message
    assert (len(server.requests), states(workspace)) == (1, ["missing", "missing"])
    server.script = lambda *_: Reply("Could you please", finish="length")
    ended = generate()
    assert (ended.state, ended.failed) == ("failed", 2)
    assert workspace.variants("s")[["state", "text"]].to_numpy().tolist() == [["failed", ""]] * 2
    with pytest.raises(JuryroomError, match="no text"):
        workspace.accept_variants(workspace.variants("s"), "s")
    server.script = working
    assert generate().state == "done"


def test_in_the_background_with_real_entailment(small_models, workspace, server, generate):
    working, gate = server.script, threading.Event()
    server.script = lambda *given: gate.wait(60) and working(*given)
    assert generate(wait=False).state == "starting"
    wait_until(lambda: server.requests)
    with pytest.raises(JuryroomError, match="being worked on"):
        generate()
    workspace.stop_variants("s")
    wait_until(lambda: "Stopping" in workspace.variant_progress("s").message)
    gate.set()
    wait_until(lambda: workspace.variant_progress("s").state == "stopped")
    assert states(workspace) == ["draft", "missing"]

    other = {"id": "k", "level": "casual", "text": "hey, what do 2 spiders eat?"}
    workspace.accept_variants(pd.DataFrame([other]), "s")
    assert workspace.check_variants("s").message == "Checked the meaning of 2."
    assert list(workspace.variants("s").checks) == ["passed", "flagged"]


def test_levels_are_reordered_renamed_and_removed(workspace, server, tmp_path):
    workspace.save_questions(workspace.questions("s").assign(**WORDINGS), "s")
    workspace.run("s", agents=["agent"], judges=["rule/contains"], base_url=server.url)
    assert workspace.save_levels(["Casual", "terse", "formal"], "s") == []
    assert list(workspace.scores("s", by="formality").group) == ["original", "casual", "formal"]
    assert workspace.questions("s").version[0] == 2

    [note] = workspace.save_levels(["chatty", "terse"], "s", rename={"casual": "Chatty"})
    assert note.startswith("Took 1 variant out with the level formal")
    assert list(workspace.scores("s", by="formality").group) == ["original", "chatty"]
    assert workspace.levels("s").to_numpy().tolist() == [["chatty", "WRITE-casual"], ["terse", ""]]
    workspace.export_questions(tmp_path / "out.csv", "s")
    workspace.import_questions(tmp_path / "out.csv", "copy")
    assert workspace.variants("copy").equals(workspace.variants("s"))
    assert list(workspace.variants("s").text) == [WORDINGS["casual"], ""]
    assert list(workspace.scores("s", by="formality", run=1).group) == ["original", "chatty", "formal"]


def test_a_renamed_level_keeps_its_drafts_answers_and_ratings(workspace, server, generate, no_entailment, file):
    generate()
    workspace.accept_variants(workspace.variants("s")[1:], "s")
    options = {"agents": ["agent"], "judges": ["rule/contains"], "base_url": server.url}
    workspace.run("s", **options)
    server.requests.clear()
    workspace.save_levels(["formal", "casual", "stiff"], "s", rename={"casual": "formal", "formal": "stiff"})
    assert states(workspace) == ["accepted", "missing", "draft"]
    workspace.tag_questions(["k"], "s", add=["new version"])
    workspace.run("s", **options)
    assert server.requests == []
    workspace.import_ratings(
        file("id,formality,variant,agent,rater,value,answer\nk,formal,,agent,human,0,16\nk,casual,Yo?,agent,human,1,x"),
        "s",
    )
    scores = workspace.scores("s", by="formality")
    # The person's verdict on "16" also covers the same answer to the original wording.
    assert dict(scores[["group", "value"]].to_numpy()) == {"original": 0, "formal": 0, "casual": 1}


@pytest.mark.parametrize(
    ("levels", "rename", "message"),
    [
        ([], {}, "1 to 12"),
        (["a", "A"], {}, "Two levels"),
        (["Original"], {}, "baseline"),
        (["?"], {}, "needs a name"),
        (["formal"], {"casual": "formal"}, "name of one that stays"),
        (["formal"], {"slang": "formal"}, 'no level "slang"'),
    ],
)
def test_levels_that_cannot_be(workspace, levels, rename, message):
    with pytest.raises(JuryroomError, match=message):
        workspace.save_levels(levels, "s", rename=rename)
    assert list(workspace.levels("s").name) == ["formal", "casual"]
