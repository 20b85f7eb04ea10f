import json
import re
from decimal import ROUND_HALF_UP, Decimal

import pytest

from juryroom import JuryroomError, Workspace
from pages import labelled, press, show, words
from scripted import Reply

SUM = {
    "name": "sum",
    "question": "{a} + {b}?",
    "variables": "a = 1..99999; b = 1..99999",
    "answer": "a + b",
    "count": 3,
}


@pytest.fixture
def options(workspace, server):
    server.script = lambda model, prompt: str(sum(map(int, re.findall(r"\d+", prompt))))
    workspace.save_template(SUM | {"variants": {"casual": "yo, {b} and {a}?"}}, "s")
    return {"agents": ["openai/agent"], "judges": ["rule/numeric"], "base_url": server.url}


def test_answers_are_exact_and_halves_go_away_from_zero(workspace):
    template = {
        "name": "t",
        "question": "{x} {n} {{{unit}}}",
        "variables": {"x": "-2.00..2.00 step 0.05", "n": [0, 2, 10], "unit": ["kg", "m"]},
        "constraints": ["x != 1"],
        "answer": "x / n",
        "decimals": 2,
        "count": 200,
    }
    drawn = workspace.preview_template(template, seed=7)
    assert drawn.equals(workspace.preview_template(template, seed=7)) and drawn.question.is_unique
    for question, answer in zip(drawn.question, drawn.answer, strict=True):
        x, n, unit = question.split()
        assert x != "1.00" and unit in ("{kg}", "{m}")
        assert answer == f"{(Decimal(x) / Decimal(n)).quantize(Decimal('0.01'), ROUND_HALF_UP):z}"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"answer": "print(a)"}, "are allowed"),
        ({"answer": "a.real"}, "are allowed"),
        ({"answer": "1e999999999"}, "are allowed"),
        ({"answer": "9 ** 9 ** 9"}, "100 digits"),
        ({"answer": "'x' * a"}, "no number"),
        ({"answer": "(" * 250 + "a"}, "no formula"),
        ({"answer": "a / 7"}, "needs rounding"),
        ({"answer": "c"}, "not among the variables"),
        ({"question": "{a.real} {b:>999999999}"}, "Braces hold only"),
        ({"constraints": "a + b"}, "no constraint"),
        ({"constraints": "a < 0"}, "0 different questions"),
        ({"question": "{a}?", "variables": "a = 1..3; b = 1..9"}, "two answers"),
        ({"variants": {"casual": "{a}?"}}, "must name"),
        ({"count": 201}, "1 to 200"),
    ],
)
def test_a_faulty_template_is_refused_and_stores_nothing(workspace, change, cause):
    with pytest.raises(JuryroomError, match=cause):
        workspace.save_template(SUM | change, "s")
    assert workspace.sets().empty


def test_each_run_draws_afresh_from_a_recorded_seed_and_n_does_not_grow(workspace, options, server):
    revision = workspace.revision()
    assert "3 fresh questions" in " ".join(workspace.forecast("s", **options).notes)
    assert workspace.revision() == revision
    first = workspace.run("s", **options)
    assert workspace.forecast("s", **options).calls == 12
    assert workspace.run("s", **options).number == 2 and len(set(server.prompts("agent"))) == 12
    for run in (first.number, None):
        assert workspace.scores("s", run=run)[["value", "questions"]].to_numpy().tolist() == [[1, 3]]
    assert workspace.template_scores("s")[["questions", "instances"]].to_numpy().tolist() == [[1, 3]]
    asked = workspace.questions("s")
    seed = int(asked.source[0].split()[-1])
    assert list(workspace.preview_template(workspace.templates("s")[0], seed=seed).question) == list(asked.question)
    assert workspace.run("s", **options | {"judges": ["rule/exact"], "fresh": False}).state == "done"
    assert len(server.requests) == 12


def test_the_same_command_resumes_an_unfinished_run_even_after_another_draw(workspace, options, server):
    adding = server.script
    server.script = lambda model, prompt: Reply("No.", 400) if "yo" in prompt else adding(model, prompt)
    assert workspace.run("s", **options).state == "failed"
    server.script = adding
    workspace.tag_questions(["sum#1"], "s", split="private")
    workspace.run("s", **options | {"agents": ["openai/other"]})
    again = workspace.run("s", **options)
    assert (again.number, again.state, len(set(server.prompts("agent")))) == (1, "done", 6)
    assert list(workspace.questions("s").split) == ["private", "dev", "dev"]


def test_a_study_carries_its_templates(workspace, options, tmp_path):
    [study] = workspace.save_study(tmp_path / "study.toml", "s", **options)
    other = Workspace(tmp_path / "other")
    assert other.run_study(study).passed and other.templates("s") == workspace.templates("s")


def test_files_and_commands(workspace, file, cli):
    table = 'Name;Question;Variables;Answer;Count;Casual\r\nsum;{a} + {b}?;"a = 1..9\nb = 1 to 9";a + b;4;{a} n {b}\r\n'
    assert cli("template", "import", file(table), "--set", "s", "--json")[1]["added"] == 1
    assert workspace.import_templates(file(json.dumps(workspace.templates("s")), "t.json"), "s").unchanged == 1
    flags = ("--question", "{a}?", "--variable", "a=1..9", "--answer", "a", "--count", 2, "--set", "s")
    assert cli("template", "save", "SUM", *flags)[0] == 0
    assert list(workspace.questions("s").id) == ["sum#1", "sum#2"]
    assert cli("template", "archive", "sum", "--set", "s")[0] == 0 and workspace.questions("s").empty


def test_the_form_previews_and_saves(workspace, file):
    workspace.import_questions(file("question\nWhy?"), "s")
    app = show("contamination", contamination="templates")
    assert "pens at $" in words(app)
    labelled(app.text_input, "Name")[0].set_value("change").run()
    press(app, "Save")
    assert len(workspace.questions("s", tag="template: change")) == 5
