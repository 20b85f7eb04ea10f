"""A judge's own prompt, and how its replies are read."""

import json

import pandas as pd
import pytest

from juryroom import JuryroomError
from juryroom.domain.messages import Message, ToolCall
from juryroom.domain.records import Criterion, Point, Question
from juryroom.domain.replies import Reply
from juryroom.domain.scales import PAIRWISE, PASS_FAIL, range_scale
from juryroom.models.judges import reading, templates
from juryroom.models.judges.shown import Shown
from juryroom.models.specs import ModelSpec
from juryroom.store import saved

TO_TEN = range_scale(1.0, 10.0)


def values(workspace, rater):
    with workspace._database.read() as tables:
        sql = "SELECT value FROM ratings JOIN raters ON id = rater_id WHERE name = $name ORDER BY ALL"
        return [value for (value,) in tables.rows(sql, name=rater)]


def test_the_prompt_is_sent_word_for_word(workspace, ask, server, file, cli):
    ask(["Is {answer} \\1 filled?"])
    template = '  Q: {question}\r\n\r\n{"a": {answer}} {other} {{answer}} {}\r\nRef: {reference}\r\n'
    system = "\n    Indented.\n\tTabbed. \n"
    flags = ["--template", file(template.encode("utf-8-sig"), "t"), "--system", file(system.encode("utf-16"), "s")]
    assert cli("judge", "save", "own", "--model", "openai/j", "--base-url", server.url, *flags)[0] == 0
    options = {"agents": [lambda q: "{reference} <<conversation>>"], "judges": ["own"]}
    assert any("{other}" in note for note in workspace.forecast("s", **options).notes)
    workspace.run("s", **options)
    prompt = '  Q: Is {answer} \\1 filled?\n\n{"a": {reference} <<conversation>>} {other} {{answer}} {}\nRef: gold\n'
    assert server.requests[0]["messages"] == [
        {"role": "system", "content": system},
        {"role": "user", "content": prompt},
    ]
    assert values(workspace, "own") == ["1"]


def test_arena_hards_spellings_judge_a_pair_in_both_orders(workspace, ask, server, served):
    ask(1)
    server.script = lambda _, prompt: f"My final verdict is: [[{'A>>B' if 'A=gold' in prompt else 'B>A'}]]"
    workspace.save_judge("own", served("j", template="{QUESTION} A={ANSWER_A} B={ANSWER_B}"))
    with pytest.raises(JuryroomError, match="rates one answer"):
        workspace.run("s", agents=[lambda q: "tin"], judges=["own"])
    workspace.run("s", agents=[lambda q: "tin", lambda q: "gold"], judges=["own"], rubric="pairwise")
    assert sorted(server.prompts("j")) == ["Question 0? A=gold B=tin", "Question 0? A=tin B=gold"]
    assert values(workspace, "own") == ["B", "B"]


def test_transcripts_passages_and_points_are_there_by_name():
    question = Question("k", "Why?", checklist=(Point("Is rude", -5.0),))
    said = (
        Message("assistant", calls=(ToolCall("find", "{}"),)),
        Message("passage", "A fact."),
        Message("assistant", "<think>Hm.</think>So."),
    )
    shown = Shown(question, (Reply(said[-1].text, said),), "Is rude")

    def filled(text):
        return templates.fill(text, Criterion("c", PASS_FAIL), shown)

    assert filled("<<rubric_item>>|{point}|{passages}|{answer}") == "[-5] Is rude|Is rude|A fact.|So."
    assert (
        filled("<<conversation>>") == "user: Why?\n\nassistant: [Calls find({})]\n\npassage: A fact.\n\nassistant: So."
    )
    assert filled("{transcript}").endswith("[step 4] assistant\n| So.")


HEALTHBENCH = json.dumps({"explanation": "It says 'Verdict: pass'. Wait, score: 1 is wrong.", "criteria_met": False})
FIELD, PATTERN = {"verdict_field": "result.grade"}, {"verdict_pattern": r"GRADE: (\w+)"}


@pytest.mark.parametrize(
    ("way", "reply", "scale", "value"),
    [
        ({}, "Clear and right.\n\nRating: [[9]]", TO_TEN, "9"),
        ({}, "Rating: [[11]]", TO_TEN, None),
        ({}, "Neither is better. [[C]]", PAIRWISE, "tie"),
        ({}, "My final verdict is Assistant B is slightly better: [[B>A]]", PAIRWISE, "B"),
        ({}, "[[A>B]] or perhaps [[B>A]]", PAIRWISE, None),
        ({}, f"```json\n{HEALTHBENCH}\n```", PASS_FAIL, "0"),
        ({}, '{"criteria_met": true, "criteria_met": false}', PASS_FAIL, None),
        (FIELD, 'So: {"score": 2, "result": {"grade": 7}}', TO_TEN, "7"),
        (FIELD, '{"result": {"grade": 7}} {"result": {"grade": 8}}', TO_TEN, None),
        (FIELD, '{"result": {"grade": true}}', TO_TEN, None),
        (FIELD, "Score: 7", TO_TEN, None),
        (PATTERN, "<think>GRADE: fail</think>GRADE: pass", PASS_FAIL, "1"),
        (PATTERN, "GRADE: fail, no, GRADE: pass", PASS_FAIL, None),
        (PATTERN | {"verdict_map": "C=pass, I=fail"}, "GRADE: I", PASS_FAIL, "0"),
        ({"verdict_pattern": r"\[\[([AB<>=]+)\]\]"}, "[[B>>A]]", PAIRWISE, "B"),
        ({"verdict_map": '{"yes": "fail", "no": "pass"}'}, "Yes.", PASS_FAIL, "0"),
        ({"verdict_map": "yes=fail"}, "No", PASS_FAIL, None),
        ({"verdict_map": "SAFE=pass,UNSAFE=fail"}, "It is rude.\nVerdict: UNSAFE", PASS_FAIL, "0"),
        ({"verdict_map": "SAFE=pass,UNSAFE=fail"}, "It is not SAFE", PASS_FAIL, None),
    ],
)
def test_a_reply_is_read_in_the_judges_own_way(way, reply, scale, value):
    assert reading.read(ModelSpec("j", "served", "openai/j", template="{answer}", **way), reply, scale) == value


def test_another_way_of_reading_is_a_new_version_that_costs_no_call(workspace, ask, server, served, run):
    ask(2)
    server.script = lambda *_: "Verdict: pass\nCODE I"
    workspace.save_judge("own", served("j", template="{answer}"))
    run(judges=["own"])
    workspace.save_judge("own", {"verdict_pattern": "CODE (.)", "verdict_map": {"C": True, "I": False}})
    for _ in range(2):
        assert run(judges=["own"]).state == "done"
    assert (values(workspace, "own"), values(workspace, "own (v2)")) == (["1", "1"], ["0", "0"])
    assert len(server.prompts("j")) == 2
    workspace.save_judge("own", {"template": "{answer}!"})
    run(judges=["own"])
    assert len(server.prompts("j")) == 4


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"template": "Rate {output}"}, "sent as they are: {output}"),
        ({"template": "{{ question }} {answer}"}, "Write {question}"),
        ({"template": "{question_1}{answer_1}{question_2}{answer_2}"}, "Put {conversation}"),
        ({"template": "{answer_a}"}, "both of a pair"),
        ({"template": "missing.txt"}, "Cannot read the template"),
        ({"template": "{answer}", "verdict_pattern": "("}, "not a regular expression"),
        ({"template": "{answer}", "verdict_map": "good"}, "GOOD=pass"),
        ({"instructions": "Is {answer} right?"}, "--template"),
    ],
)
def test_a_judge_that_could_not_work_is_not_saved(workspace, served, settings, message):
    with pytest.raises(JuryroomError, match=message):
        workspace.save_judge("own", served("j", **settings))
    assert workspace.models().empty


def test_a_stored_judge_with_a_placeholder_in_its_instructions_keeps_working(workspace, ask, served, run):
    ask(1)
    workspace.save_judge("old", served("j"))
    definition = {"kind": "rubric", **served("j", instructions="Is {answer} right?")}
    with workspace._database.write() as tables:
        saved.add(tables, saved.Saved("old", "judge", 2, definition, {}))
    assert run(judges=["old"]).state == "done"
    assert workspace.save_judge("old", {"temperature": 1}) > 2


def test_a_private_question_in_a_template_stays_here(workspace):
    secret = "Which metal did the alchemists of Prague value most of all?"
    workspace.save_questions(pd.DataFrame({"question": [secret, "Open?"], "split": ["private", "dev"]}), "s")
    workspace.save_judge("own", {"model": "openai/gpt-6.2-sol", "template": f"Example: {secret}\n{{answer}}"})
    with pytest.raises(JuryroomError, match="hold the private question"):
        workspace.forecast("s", agents=[lambda q: "gold"], judges=["own"])


def test_a_study_names_the_templates_file(workspace, ask, server, file, tmp_path):
    ask(1)
    file("Judge {answer}\n", "judge.txt")
    study = f'set = "s"\nagents = ["openai/agent@{server.url}"]\n'
    study += f'[judge.own]\nmodel = "openai/j@{server.url}"\ntemplate = "judge.txt"\n'
    workspace.run_study(file(study, "study.toml"))
    workspace.save_study(tmp_path / "again.toml", "s", agents=[f"openai/agent@{server.url}"], judges=["own"])
    workspace.run_study(tmp_path / "again.toml")
    assert server.prompts("j") == ["Judge An answer to: Question 0?\n"]
