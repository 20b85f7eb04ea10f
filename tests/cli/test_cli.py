import io
import json
import subprocess
import sys

import pytest

from juryroom.models import specs
from paths import ROOT
from scripted import Reply

ESTIMATE = {"value", "low", "high", "n", "reason"}


def test_the_main_job(cli, file, server, tmp_path):
    questions = file("\ufeffquestion,answer\nOne?,One\nTwo?,20\nThree?,30\n")
    assert cli("import", "questions", questions, "--set", "s")[:2] == (0, "3 questions added.\n")
    models = ["--agent", "openai/agent", "--judge", "openai/kind", "--judge", "rule/contains", "--base-url", server.url]
    code, run, _ = cli("run", "--set", "s", *models, "--json")
    assert (code, run["state"], run["done"]) == (0, "done", 9)

    queue = cli("disagreements", "--set", "s", "--json")[1]
    assert [row["question"] for row in queue] == ["Two?", "Three?"]
    assert "It is right." in cli("show", queue[0]["item"], "--set", "s")[1]
    assert cli("rule", queue[0]["item"], "pass", "--set", "s", "--note", "Close enough")[0] == 0
    assert queue[0]["item"] not in cli("disagreements", "--set", "s")[1]

    found = cli("--json", "agreement", "--set", "s")[1]
    [pair] = found["pairs"]
    assert set(found["alpha"]) == set(pair["kappa"]) == ESTIMATE
    assert (pair["a"], pair["b"], pair["kappa"]["value"], pair["kappa"]["n"]) == ("openai/kind", "rule/contains", 0, 3)
    [score] = cli("scores", "--set", "s", "--json")[1]
    # One agreed pass, one ruled a pass, and one even split, which counts half.
    assert score["score"]["value"] == pytest.approx(2.5 / 3)
    assert (score["score"]["n"], score["ruled"], score["unscored"]) == (3, 1, 0)

    for kind, expected in {
        "questions": {"id": "q001", "references": ["One"]},
        "ratings": {"status": "rated"},
        "rulings": {"note": "Close enough"},
    }.items():
        assert cli("export", kind, tmp_path / "out.jsonl", "--set", "s")[0] == 0
        assert json.loads((tmp_path / "out.jsonl").read_text().splitlines()[0]).items() >= expected.items()
    assert cli("retract", queue[0]["item"], "--set", "s")[0] == cli("archive", "q001", "--set", "s")[0] == 0
    assert cli("sets", "--json")[1] == [{"name": "s", "questions": 2}]
    assert "9/9" in cli("runs", "--set", "s")[1]


def test_an_undefined_figure_is_null_with_a_reason(cli, votes):
    votes(a=[1, 1], b=[1, 1])
    found = cli("agreement", "--set", "s", "--json")[1]
    assert found["alpha"] == {"value": None, "low": None, "high": None, "n": 2, "reason": "every verdict is the same"}
    assert "undefined (every verdict is the same)" in cli("agreement", "--set", "s")[1]


def test_the_workspace_flag_wins_before_or_after_the_command(cli, file, tmp_path):
    cli("--workspace", tmp_path / "mine", "import", "questions", file("question\nQ?"), "--set", "s")
    assert cli("sets", "--json")[1] == []
    assert len(cli("sets", "--json", "--workspace", tmp_path / "mine")[1]) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["agreement", "--set", "nope"], 'no set named "nope". The sets are: s.'),
        (["agreement", "--set", "s", "--raters", "a,z"], 'no rater "z"'),
        (["agreement", "--set", "s", "--criterion", "z"], 'no criterion "z"'),
        (["agreement", "--set", "s", "--run", "7"], "no run 7"),
        (["agreement"], "--set requires"),
        (["disagreements", "--set", "s", "--limit", "-1"], "1 or more"),
        (["import", "questions", "missing.csv", "--set", "s"], "Cannot read missing.csv"),
        (["export", "ratings", "out.doc", "--set", "s"], "End the file's name"),
        (["export", "ratings", "no/such/folder.csv", "--set", "s"], "Cannot write"),
        (["export", "rulings", "out.csv", "--set", "s"], "no rulings"),
        (["resume", "3"], "no run 3"),
        (["--port", "99999"], "port"),
    ],
)
def test_a_refusal_is_one_message(cli, votes, arguments, message):
    votes(a=[1], b=[0])
    code, out, err = cli(*arguments, "--json")
    assert (code != 0, out, err.count("\n")) == (True, "", 1)
    assert message in err


def test_a_run_that_did_not_finish_exits_non_zero(cli, votes, server):
    votes(a=[1])
    server.script = lambda *_: Reply("No", 401)
    code, _, err = cli("run", "--set", "s", "--agent", "x", "--judge", "rule/contains", "--base-url", server.url)
    assert code == 1
    assert "wants a key" in err


def test_text_cannot_steer_the_terminal(cli, file):
    cli("import", "ratings", file("question,rater,value\n\x1b[2JQ?,a,1\n\x1b[2JQ?,b,0"), "--set", "s")
    assert "?[2JQ?" in cli("disagreements", "--set", "s")[1]


def test_heavy_libraries_load_only_when_a_model_is_called(votes):
    votes(a=[1, 0], b=[0, 0])
    script = "import sys; from juryroom.cli import main; main(['agreement', '--set', 's']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "juryroom.stats" in loaded
    assert not {"torch", "transformers", "dspy", "streamlit"} & set(loaded)


def test_questions_from_standard_input_to_the_archive_and_back(cli, monkeypatch, tmp_path):
    def pasted(*flags):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("Tea? | té\ntea | té\nWhy?".encode("cp1252"))))
        return cli("import", "questions", "-", "--set", "s", "--encoding", "cp1252", "--json", *flags)[1]

    assert pasted("--preview")["rows"][0] == {"question": "Tea?", "references": "té"}
    assert pasted()["added"] == 3
    assert "Tea-]{+tea+}" in cli("duplicates", "--set", "s")[1].replace("?", "")
    assert (
        cli("tag", "--search", "tea", "--add", "drinks", "--split", "private", "--set", "s")[1]
        == "2 questions changed.\n"
    )
    assert "Left out 2 private questions" in cli("export", "questions", tmp_path / "out.csv", "--set", "s")[2]
    cli("archive", "q002", "--set", "s")
    assert [row["id"] for row in cli("questions", "--tag", "drinks", "--set", "s", "--json")[1]] == ["q001"]
    cli("restore", "q002", "--at", "1", "--set", "s")
    assert "tags: [-drinks-]" in cli("history", "q002", "--set", "s")[1]


def test_a_preview_of_a_refused_file_shows_its_columns(cli, file):
    path = file("a=b;Meaning\nKeys?;piano")
    code, out, err = cli("import", "questions", path, "--set", "s", "--preview")
    assert (code, "Meaning  not used" in out, "no question column" in err) == (1, True, True)
    assert cli("import", "questions", path, "--set", "s", "--column", "a=b=question", "--column", "Meaning=")[0] == 0


def test_variants_and_levels(cli, file, server, monkeypatch):
    monkeypatch.setattr(specs, "has_runtime", lambda: False)
    server.script = lambda *_: "Could you please state why 7?"
    cli("import", "questions", file("question\nWhy 7?\nWhy 8?"), "--set", "s")
    assert cli("levels", "formal", "terse=Short", "--set", "s", "--json")[1][1] == {
        "name": "terse",
        "description": "Short",
    }
    drafted = cli("variants", "generate", "--level", "formal", "--model", f"w@{server.url}", "--set", "s")
    assert "2 drafts to decide on, of which 0 passed" in drafted[1]
    assert "! The number 8 is missing." in cli("variants", "list", "--flagged", "--set", "s")[1]
    assert cli("variants", "accept", "--set", "s", "--json")[1] == {"accepted": 0, "left": 2}
    assert cli("variants", "reject", "--flagged", "--set", "s", "--json")[1] == {"rejected": 1}
    assert cli("variants", "accept", "--all", "--set", "s", "--json")[1] == {"accepted": 1, "left": 0}
    assert "The number 8 is missing" in cli("variants", "write", "q002", "terse", "Why?", "--set", "s")[2]
    cli("levels", "--rename", "terse=short", "--set", "s")
    rows = cli("variants", "list", "--set", "s", "--json")[1]
    assert [(row["level"], row["state"]) for row in rows] == [
        ("formal", "accepted"), ("short", "missing"), ("formal", "rejected"), ("short", "accepted"),
    ]  # fmt: skip
    assert cli("variants", "progress", "--set", "s", "--json")[1]["state"] == "done"


def test_the_rubric_in_the_manual_judges_imported_answers(cli, file, server):
    manual = (ROOT / "docs" / "rubrics.md").read_text(encoding="utf-8")
    assert "version 1" in cli("import", "rubric", file(manual.split("```toml")[1].split("```")[0], "r.toml"))[1]
    assert "Anchor for unclear" in cli("rubric", "tutoring")[1]
    assert cli("rubrics", "--json")[1][-1]["criteria"] == ["clarity"]
    cli("import", "answers", file("question,answer\nWhy?,So"), "--agent", "bot", "--set", "s")
    assert cli("agents", "--set", "s", "--json")[1] == [{"name": "bot", "imported": True, "answers": 1}]
    server.script = lambda *_: "Verdict: fair"
    cli("run", "--set", "s", "--rubric", "tutoring", "--agent", "imported", "--judge", f"j@{server.url}")
    assert cli("scores", "--set", "s", "--json")[1][0]["score"]["value"] == 2
