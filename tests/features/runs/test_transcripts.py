"""Runs on conversations, checklists, passages and tool use."""

import re
from dataclasses import replace

import pytest

from conversations import put_answers, put_questions, said, stored_answers, stored_verdicts, used, user
from juryroom import JuryroomError, Workspace
from juryroom.domain.messages import Message
from juryroom.domain.records import NEXT_TURN, Point, Question
from juryroom.features.biases import evidence
from juryroom.features.labels import held_out
from juryroom.features.runs import plan
from scripted import Reply, usual

POINTS = (Point("Is polite", 7), Point("Invents a fact", -3), Point("Names a city", 11))
LISTED = [Question("a", "One?", turns=("And?",), checklist=POINTS), Question("b", "Two?", checklist=POINTS[:1])]
PASSAGE = Message("passage", "Oslo is in Norway.")


def test_a_checklist_takes_one_call_for_each_point(workspace, server, run):
    put_questions(workspace, Question("none", "Three?"), *LISTED)
    server.script = lambda model, prompt: Reply("Down", 400) if "Names a" in prompt else usual(model, prompt)
    models = {"agents": ["openai/agent"], "judges": ["openai/kind"], "base_url": server.url}
    expected = workspace.forecast("s", rubric="checklist", **models)
    assert (expected.questions, expected.answers, expected.verdicts) == (2, 2, 4)
    assert "Left out: 1 question with no checklist (none)." in expected.notes
    first = run(rubric="checklist")
    assert (first.state, first.total, first.failed) == ("failed", 6, 1)

    server.script, made = usual, len(server.requests)
    assert (workspace.resume_run(first.number).done, len(server.requests)) == (6, made + 1)
    rated = [(key, point, value) for key, point, status, value, _ in stored_verdicts(workspace) if status == "rated"]
    assert rated == [*(("a", point.text, "1") for point in sorted(POINTS)), ("b", "Is polite", "1")]
    judged = [str(request["messages"]) for request in server.requests if request["model"] == "kind"]
    assert all(sum(point.text in text for point in POINTS) == 1 and not re.search("-3|11", text) for text in judged)

    put_questions(workspace, replace(LISTED[1], checklist=(Point("Is polite", 2), Point("Is new"))))
    assert (run(rubric="checklist").total, len(server.requests)) == (7, made + 2)
    trials = workspace.try_judge("openai/kind", "s", rubric="checklist", base_url=server.url)
    assert list(trials.point) == ["Is polite", "Is new"]


def test_points_count_towards_the_most_calls(workspace, run, monkeypatch):
    put_questions(workspace, *LISTED)
    monkeypatch.setattr(plan, "MOST_CALLS", 5)
    with pytest.raises(JuryroomError, match="at most 5 calls"):
        run(rubric="checklist")


def test_what_cannot_work_is_refused_before_any_call(workspace, server, run):
    put_questions(workspace, Question("q", "Why?", ("So",)))
    with pytest.raises(JuryroomError, match="these questions have none"):
        run(rubric="checklist")
    with pytest.raises(JuryroomError, match="these answers would have none"):
        run(rubric="faithfulness")
    with pytest.raises(JuryroomError, match="looks for the calls"):
        run(judges=["rule/tool"])
    put_questions(workspace, *LISTED)
    workspace.save_judge("polite", {"kind": "regex", "pattern": "please"})
    for judge, rubric in [("polite", "checklist"), ("embedded/nli", "checklist"), ("polite", "faithfulness")]:
        with pytest.raises(JuryroomError, match="cannot read"):
            run(rubric=rubric, judges=[judge])
    put_questions(workspace, Question("blank", ""))
    with pytest.raises(JuryroomError, match=r"no text to ask: blank.*--agent imported"):
        run()
    assert server.requests == []


def test_an_answer_without_passages_gets_no_verdict_and_is_counted(workspace, server, run):
    asked = [Question("bare", "Where?"), Question("context", "Where?", context="In Oslo."), Question("found", "")]
    put_questions(workspace, *asked)
    given = [[said("Oslo")], [said("Oslo")], [user("Where?"), PASSAGE, said("Norway")]]
    put_answers(workspace, "bot", *zip(asked, given, strict=True))
    done = run(agents=["imported"], rubric="faithfulness")
    assert (done.state, done.message) == ("done", "No verdict on faithfulness for 1 answer with no passages.")
    assert [row[2] for row in stored_verdicts(workspace)] == ["skipped", "rated", "rated"]
    assert len(server.requests) == 2 and "own knowledge" not in str(server.requests)


def test_a_users_own_faithfulness_rubric_still_judges_every_answer(workspace, ask, run):
    ask(1)
    workspace.save_rubric("faithfulness", [{"name": "faithfulness", "scale": "pass/fail", "description": "True?"}])
    run(rubric="faithfulness")
    assert [row[2] for row in stored_verdicts(workspace)] == ["rated"]


def test_verdicts_on_whole_answers_are_never_pooled_with_points(workspace, file, run):
    rows = "question_id,question,agent,answer,criterion,rater,value\nb,Two?,bot,So,checklist,Ann,pass"
    put_questions(workspace, LISTED[1])
    workspace.import_ratings(file(rows), "s", scale="pass/fail")
    assert run(agents=["imported"], rubric="checklist").criteria == ("checklist (v2)",)


def test_a_copy_of_the_checklist_rubric_keeps_its_kind(workspace, tmp_path):
    workspace.export_rubric(tmp_path / "r.toml", "checklist")
    workspace.import_rubric(tmp_path / "r.toml", name="mine")
    [criterion] = workspace.rubric("mine")
    assert criterion["each_point"]
    with pytest.raises(JuryroomError, match="each_point needs the scale pass/fail"):
        workspace.save_rubric("mine", [criterion | {"scale": "1-5", "levels": {}}])


def test_the_tool_rule_from_the_command_line_and_in_a_study(workspace, cli, file):
    put_questions(workspace, asked := Question("q", ""))
    put_answers(workspace, "bot", (asked, [user("Go"), *used("book", '{"to": "Oslo"}')]))
    flags = "--kind", "tool", "--called", 'book(to="Oslo")', "--not-called", "cancel"
    assert cli("judge", "save", "books", *flags)[0] == 0
    assert cli("run", "--set", "s", "--agent", "imported", "--judge", "books")[0] == 0
    reason = 'It called book with {"to": "Oslo"} in step 2.\nIt did not call cancel.'
    assert stored_verdicts(workspace) == [("q", "", "rated", "1", reason)]
    assert workspace.try_judge("books", "s").text.item() == reason
    study = 'set = "s"\nagents = ["imported"]\n'
    study += '[judge.rome]\nkind = "tool"\ncalled = [{name = "book", args = {to = "Rome"}}]'
    workspace.run_study(file(study, "study.toml"))
    assert [row[3] for row in stored_verdicts(workspace)] == ["0", "1"]


def test_pairs_of_conversations_and_private_ones(workspace, server, run):
    put_questions(workspace, LISTED[0])
    done = run(agents=["openai/agent-a", "openai/agent-b"], rubric="pairwise")
    assert (done.done, [len(one.messages) for one in stored_answers(workspace)]) == (4, [3, 3])
    assert [prompt.count("[step 3] user\n| And?") for prompt in server.prompts("kind")] == [2, 2]
    put_questions(workspace, replace(LISTED[0], private=True))
    with pytest.raises(JuryroomError, match="Left out: 1 private question"):
        workspace.forecast("s", agents=["embedded/smollm2-135m"], judges=["openai/gpt-4.1"], rubric="checklist")


def test_a_probe_shows_what_the_run_showed_in_each_wording(workspace, server, run):
    casual = {"casual": f"yo{NEXT_TURN}n?"}
    asked = [Question(f"q{n}", f"Q{n}?", turns=("And?",), variants=casual, checklist=POINTS[:2]) for n in range(10)]
    asked = [replace(one, conversation=f"c{n % 5}") for n, one in enumerate(asked)]
    put_questions(workspace, *asked)
    put_answers(
        workspace, "bot", *((one, [*used("f"), said("A", "Long thought"), user("And?"), said("B")]) for one in asked)
    )
    run(agents=["imported"], rubric="checklist")
    first = list(server.requests)
    server.script = lambda model, prompt: "Verdict: fail" if "| yo" in prompt else usual(model, prompt)
    assert workspace.probe_wording("s").made == 20
    # Five conversations change, and not ten independent questions.
    assert workspace.bias_checks("s").checks.set_index("check").p["wording"] == pytest.approx(2 * 0.5**5)
    probes = server.requests[len(first) :]
    assert sum(request in first for request in probes) == 10
    assert sum("| yo\n" in text and "| n?\n" in text and "<point>" in text for text in server.prompts("kind")) == 10
    [found] = evidence.load(workspace._database, "s", None)
    assert set(found.lengths(0).answer) == {len("f{}okAAnd?B")} and set(found.text_lengths.answer) == {1}


def test_an_optimiser_shows_the_judge_what_the_run_showed(workspace, server, run):
    every = (Question(f"q{n}", f"Q{n}?", checklist=POINTS[:2]) for n in range(40))
    asked = [one for one in every if held_out.for_tuning(one)][:4]
    put_questions(workspace, *asked)
    put_answers(workspace, "bot", *((one, [*used("f"), said("A")]) for one in asked))
    run(agents=["imported"], rubric="checklist")
    for item in workspace.disagreements("s", agreed=True)["item"]:
        workspace.rule(item, "fail", "s")
    first = set(server.prompts("kind"))
    server.script = lambda model, prompt: (
        "<new_guidance>Be hard.</new_guidance>" if "<fixed" in prompt else usual(model, prompt)
    )
    assert workspace.improve("openai/kind", "s", budget=50).progress.state == "done"
    reflections = set(server.prompts("kind")) - first
    assert reflections and all("<case_1_point>" in text and 'calls "f" with' in text for text in reflections)


def test_a_run_rates_the_items_of_an_imported_healthbench_judge(workspace, shared, server, run):
    workspace.import_results(shared / "data/healthbench-graded/judge_responses.jsonl.gz", "s")
    before = {row[:2] for row in stored_verdicts(workspace)}
    done = run(agents=["imported"], rubric="checklist", limit=3)
    [pair] = workspace.agreement("s").pairs.itertuples()
    assert (done.criteria, len(workspace.criteria("s")), len(before)) == (("checklist",), 1, 1157)
    assert pair.n == len(server.requests) == len(stored_verdicts(workspace)) - 1157 > 3


def test_the_rest_of_a_checklist_is_rated_point_by_point(workspace, server, run):
    put_questions(workspace, *LISTED)
    run(agents=["openai/agent-a"], rubric="checklist")
    run(agents=["openai/agent-b"], judges=["openai/harsh"], rubric="checklist")
    assert workspace.forecast_the_rest("s").calls == 8
    made = len(server.requests)
    assert (workspace.rate_the_rest("s").state, len(server.requests) - made) == ("done", 8)
    assert list(workspace.scores("s").value) == pytest.approx([(15 / 18 + 1) / 4] * 2)


def test_a_saved_study_runs_its_checklist_in_another_workspace(workspace, server, tmp_path):
    put_questions(workspace, *LISTED)
    options = {"agents": ["openai/agent"], "judges": ["openai/kind"], "base_url": server.url, "rubric": "checklist"}
    workspace.save_study(tmp_path / "study.toml", "s", threshold={"min_score": 0.95}, **options)
    result = Workspace(tmp_path / "other").run_study(tmp_path / "study.toml")
    assert (result.run.total, len(server.requests), result.passed) == (6, 7, False)
    assert result.checks[0].score.value == pytest.approx((15 / 18 + 1) / 2)
