"""The reader within runs: on imported and served answers, on judges' replies, and on what earlier readers stored."""

import json

import pytest

from juryroom.domain.scales import PAIRWISE, PASS_FAIL
from juryroom.models import rules
from juryroom.models.judges import rubric_judges
from juryroom.models.judges.replies import read_verdict


def stored(workspace, tmp_path, set_name="s"):
    workspace.export_ratings(tmp_path / "ratings.json", set_name)
    return json.loads((tmp_path / "ratings.json").read_bytes())


def test_a_model_judge_does_not_see_an_imported_answers_thinking(workspace, file, server, run):
    workspace.import_answers(file("question,reference,agent,answer\nWhere?,Lima,m,[THINK]A draft[/THINK]Cusco"), "s")
    run(agents=["imported"])
    [prompt] = server.prompts("kind")
    assert "Cusco" in prompt and "draft" not in prompt


@pytest.mark.parametrize("judge", ["rule/contains", "saved"])
def test_a_rule_with_a_new_reader_is_a_new_version(workspace, ask, run, server, monkeypatch, tmp_path, judge):
    ask(2)
    with monkeypatch.context() as earlier:
        earlier.setattr(rules, "READER", None)
        workspace.save_judge("saved", {"kind": "contains"})
        first = run(judges=[judge])
    assert run(judges=[judge]).number == first.number + 1
    assert sorted(row["rater"] for row in stored(workspace, tmp_path)) == [judge] * 2 + [f"{judge} (v2)"] * 2
    assert len(server.prompts("agent")) == 2


def test_a_run_that_began_with_an_earlier_reader_does_not_go_on_with_this_one(workspace, ask, run, server, monkeypatch):
    ask(1)
    usual, server.script = server.script, lambda *_: ""
    with monkeypatch.context() as earlier:
        earlier.setattr(rules, "READER", None)
        first = run(judges=["rule/contains"])
    server.script = usual
    resumed = workspace.resume_run(first.number)
    assert resumed.state == "failed" and "Launch it anew" in resumed.message


@pytest.mark.parametrize(
    ("rubric", "reply", "then", "now"),
    [
        ("correctness", "Verdict: pass\nWait, the year is off.", "1", [None, None]),
        ("pairwise", "My final verdict is: Assistant B is significantly better. [[B>>A]]", None, ["A", "B"]),
    ],
)
def test_a_stored_reply_is_read_again_without_a_call(
    workspace, ask, run, server, monkeypatch, tmp_path, rubric, reply, then, now
):
    ask(1)
    server.script = lambda model, prompt: reply if model == "kind" else f"{model} says so."
    options = {"agents": ["openai/agent", "openai/agent2"], "rubric": rubric}
    with monkeypatch.context() as earlier:
        earlier.setattr(rubric_judges, "read_verdict", lambda *_: then)
        run(**options)
    assert [row["value"] for row in stored(workspace, tmp_path)] == [then, then]
    run(**options)
    rows = stored(workspace, tmp_path)
    assert [row["value"] for row in sorted(rows, key=lambda row: row.get("order") or "", reverse=True)] == now
    assert len(server.prompts("kind")) == 2


def test_the_reported_cases(workspace, shared, tmp_path):
    """Those on answers and on judges' replies. A result such as "fail or no verdict" allows either.

    Scores count a hedge as a fail.
    """
    folder, words = shared / "inputs/reading", {"1": "pass", "0": "fail", None: "no verdict"}
    tried = 0
    for case in json.loads((folder / "cases.json").read_bytes()):
        if not isinstance(case["right"], list):
            continue
        path, last_word = folder / case["file"], case["do"].split()[-1]
        if last_word in ("correctness", "pairwise"):
            scale = PASS_FAIL if last_word == "correctness" else PAIRWISE
            found = [read_verdict(reply, scale) for reply in json.loads(path.read_bytes())]
        else:
            workspace.import_answers(path, path.stem)
            workspace.run(path.stem, agents=["imported"], judges=[last_word])
            rows = sorted(stored(workspace, tmp_path, path.stem), key=lambda row: row["question_id"])
            hedged = [row["justification"].startswith("The answer names several") for row in rows]
            found = ["0" if hedge else row["value"] for row, hedge in zip(rows, hedged, strict=True)]
        for value, right in zip(found, case["right"], strict=True):
            assert words.get(value, value) in right.split(" or "), case["file"]
        tried += 1
    assert tried >= 14
