import pandas as pd
import pytest

from juryroom.features.sets import privacy
from juryroom.store import exposures, questions
from pages import show, words


@pytest.fixture
def run(workspace, server):
    rows = {"id": ["open", "a", "b"], "question": ["Open?", "Secret one?", "Secret two?"], "reference": "gold"}
    workspace.save_questions(pd.DataFrame(rows | {"split": ["dev", "private", "private"]}), "s")
    return lambda: workspace.run("s", agents=["openai/agent"], judges=["openai/kind"], base_url=server.url)


def test_the_canary_is_in_each_file_with_a_private_question_and_changes_no_import(workspace, run, server, tmp_path):
    run()
    canary = workspace.private_split("s").canary
    for kind in ("questions", "answers", "ratings"):
        export, out = getattr(workspace, f"export_{kind}"), tmp_path / f"{kind}.csv"
        export(out, "s")
        assert "Secret" not in out.read_text() and "canary" not in out.read_text()
        export(out, "s", private=True)
        written = pd.read_csv(out)
        assert list(written.canary == canary) == list(written.question.str.contains("Secret"))
        done = getattr(workspace, f"import_{kind}")(out, "s")
        assert (done.added, done.changed) == (0, 0)
    study = workspace.save_study(tmp_path / "s.toml", "s", private=True, agents=["openai/a"], judges=["rule/exact"])
    assert all(canary in path.read_text() for path in study)
    assert "canary" not in str(server.requests)


def test_a_question_is_on_record_before_it_reaches_the_server(workspace, run, server):
    usual, known = server.script, []

    def script(model, prompt):
        if "Secret one?" in prompt:
            sent = workspace.private_split("s").exposures.set_index("model")
            known.append("a" in sent.ids[f"openai/{model}"])
        return usual(model, prompt)

    server.script = script
    run()
    found = workspace.private_split("s")
    assert known == [True, True]
    assert found.exposures[["where", "questions", "confirmed"]].to_numpy().tolist() == [["this machine", 2, 2]] * 2
    assert [one.status for one in found.findings] == ["no evidence"]


def test_trials_and_drafts_are_on_record_even_if_made_private_later(workspace, run, server, monkeypatch):
    monkeypatch.setattr("juryroom.features.variants.drafter.Drafter._check", lambda self, every: "")
    workspace.try_agent("openai/agent", "Tell me: secret ONE?", base_url=server.url)
    workspace.try_judge("openai/kind", "s", base_url=server.url)
    assert "Secret" not in str(server.prompts("kind"))
    workspace.generate_variants("s", model="openai/writer", base_url=server.url, ids=["open"], levels=["casual"])
    workspace.tag_questions(["open"], "s", split="private")
    assert workspace.private_split("s").exposures[["model", "purposes", "ids"]].to_numpy().tolist() == [
        ["openai/agent", "trial", ["a"]],
        ["openai/kind", "trial", ["open"]],
        ["openai/writer", "drafting", ["open"]],
    ]


def test_an_outside_provider_is_warned_of_and_is_evidence(workspace, run):
    [note] = workspace.forecast("s", agents=["anthropic/x", "ollama/y"], judges=["rule/exact"], send_private=True).notes
    assert "2 private questions outside this machine, to anthropic." in note
    assert not workspace.forecast("s", agents=["anthropic/x"], judges=["rule/exact"], limit=1).notes
    workspace.save_questions(pd.DataFrame({"id": ["copy"], "question": ["Secret two?"]}), "other")
    with workspace._database.write() as tables:
        exposures.note(tables, questions.find_set(tables, "other"), ["copy"], "anthropic", "anthropic/x", "trial")
    said = words(show("contamination", contamination="private", set="s"))
    assert "1 of the 2 private questions went to anthropic/x" in said and "as public ones" in said


def test_where_a_provider_is():
    places = {
        "this machine": ["embedded", "localhost:1", "127.0.0.1:80", "[::1]:80"],
        "outside": ["openai", "localhost.example", "dask hub.example:8786"],
        "unknown": ["function", "imported", "dask 127.0.0.1:8786"],
    }
    assert {place: {*map(privacy.where, names)} for place, names in places.items()} == {p: {p} for p in places}


def test_only_completing_the_canary_is_evidence(workspace, run, server, cli):
    canary = workspace.private_split("s").canary
    server.script = lambda model, prompt: canary if model == "knows" else prompt
    ask = ("--set", "s", "--base-url", server.url, "--json")
    statuses = [cli("ask-canary", f"openai/{model}", *ask)[1]["status"] for model in ("echoes", "knows")]
    assert statuses == ["inconclusive", "evidence"]
    assert canary[-16:] not in str(server.requests)
