"""A study's file, and the exit code that a user's CI acts on."""

import re
import shutil

import pytest

from juryroom import JuryroomError, Workspace
from juryroom.features.runs.options import RunArguments, RunOptions
from paths import ROOT
from scripted import Reply, usual

BOT = "def answer(question):\n    return 'lead' if question == 'Question 0?' else 'gold'\n"


@pytest.fixture
def study(file):
    """Three of its four answers are right."""
    file(BOT, "bot.py")
    file("question,reference\n" + "".join(f"Question {n}?,gold\n" for n in range(4)), "quiz.csv")
    usual_lines = 'questions = "quiz.csv"\nagents = ["bot.py:answer"]\njudges = ["rule/exact"]\n'
    return lambda more="", lines=usual_lines: file(lines + more, "study.toml")


@pytest.mark.parametrize(
    ("flags", "code", "why"),
    [
        ([], 0, ""),
        (["--min-score", "0.76"], 3, "below 0.76"),
        (["--compare", "low"], 3, "the interval reaches below 0.75"),
        (["--compare", "low", "--min-score", "0.3"], 0, ""),
    ],
)
def test_the_exit_code_follows_the_threshold(cli, study, flags, code, why):
    ended, found, _ = cli("study", "run", study("[threshold]\nmin_score = 0.75"), *flags, "--json")
    [check] = found["checks"]
    assert (ended, found["passed"], check["why"]) == (code, code == 0, why)
    assert (check["score"]["value"], check["score"]["n"]) == (0.75, 4)


def test_missing_verdicts_and_failed_calls_never_pass(cli, study, server):
    path = study(lines=f'questions = "quiz.csv"\nagents = "bot.py:answer"\njudges = "kind@{server.url}"\n')
    server.script = lambda model, prompt: Reply("No", 400) if "lead" in prompt else usual(model, prompt)
    assert cli("study", "run", path, "--min-score", "0.5")[0] == 1
    server.script = lambda *_: "hmm"
    code, out, _ = cli("study", "run", path, "--min-score", "0.5")
    assert (code, "1 of 4 items have no score" in out) == (3, True)
    assert cli("study", "run", path, "--min-score", "0.5", "--max-unscored", "0.25")[0] == 0


def test_a_saved_study_moves_with_its_code(workspace, server, served, ask, tmp_path):
    (here := tmp_path / "here").mkdir()
    (here / "bot.py").write_text(BOT)
    ask(4, formal=["Pray?", "", "", ""])
    workspace.save_agent("bot", {"kind": "function", "function": f"{here}/bot.py:answer"})
    for name in ("kind", "harsh"):
        workspace.save_judge(name, served(name))
    workspace.save_judge("jury", {"kind": "panel", "judges": ["kind", "harsh"]})
    workspace.save_rubric("mine", [{"name": "sound", "scale": "1-5", "description": "Is it sound?"}])
    options = {"agents": ["bot"], "judges": ["jury"], "rubric": "mine", "repeats": 2}
    workspace.save_study(here / "a.toml", "s", threshold={"min_score": {"sound": 3}}, **options)
    assert str(tmp_path) not in (here / "a.toml").read_text()

    moved = shutil.move(here, tmp_path / "there") / "a.toml"
    server.script = lambda model, prompt: f"Verdict: {4 if model == 'kind' else 3}"
    elsewhere = Workspace(tmp_path / "other")
    for _ in range(2):
        found = elsewhere.run_study(moved)
    assert (found.passed, found.checks[0].score.value, found.checks[0].score.n) == (True, 3.5, 10)
    assert len(server.requests) == 20


def test_an_edited_agent_is_checked_on_its_own_answers(cli, study, file):
    path = study("[threshold]\nmin_score = 0.5")
    assert cli("study", "run", path)[0] == 0
    file("def answer(question):\n    return 'tin'\n", "bot.py")
    code, found, _ = cli("study", "run", path, "--json")
    assert (code, [check["score"]["value"] for check in found["checks"]]) == (3, [0])


def test_private_questions_are_saved_only_on_request(workspace, ask, tmp_path):
    ask(2, split=["dev", "private"])
    options = {"agents": ["openai/x"], "judges": ["rule/exact"]}
    with pytest.raises(JuryroomError, match="1 private question"):
        workspace.save_study(tmp_path / "a.toml", "s", **options)
    assert list(tmp_path.glob("a.*")) == []
    assert "Question 1?" in workspace.save_study(tmp_path / "a.toml", "s", private=True, **options)[1].read_text()


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("repeats = 'two'", "repeats must be a whole number"),
        ("repeat = 2", 'no setting "repeat"'),
        ("[threshold]\nmin_score = 80", "run from 0 to 1"),
        ("[threshold]\nminscore = 0.8", 'no setting "minscore"'),
        ("[threshold.min_score]\nright = 0.8", "the criteria are: correct"),
        ("[agent.'bot.py:answer']\nkind = 'direct'", 'agent "bot.py:answer": A name has'),
        ("[threshold]\ncompare = 'low'", "could never fail"),
        ("limit = '2'", "without quotation marks"),
        ("[judge.strict]\nkind = 'exact'", 'defines the judge "strict", but its judges are: rule/exact'),
        ("= 1", "not a study"),
        ("repeats = true", "repeats must be a whole number"),
        ("repeats = 0", "must be 1 or more"),
        ("criteria = 'sound'", "criteria must be a list"),
        ("provider_concurrency = {openai = 1.5}", "each entry of provider_concurrency must be a whole number"),
        ("reading = {}", 'no setting "reading". It has: agents, .*, import.'),
        ("[import]\nheader = 'no'", "header must be true or false, without quotation marks"),
        ("[import]\nsheets = 'a'", r'\[import\] has no setting "sheets"'),
        ("[threshold]\nmin_score = '0.8'", "min_score must be a number, without quotation marks"),
        ("[threshold]\nmin_score = nan", "min_score must be a finite number"),
        ("[threshold.min_score]\ncorrect = true", "each entry of min_score must be a number"),
        ("[threshold]\nmin_score = 0.5\nmax_unscored = 2", "max_unscored must be less than or equal to 1"),
        ("[threshold]\nmin_score = 0.5\ncompare = 'high'", "compare must be 'value' or 'low'"),
    ],
)
def test_a_faulty_study_changes_nothing(workspace, study, more, message):
    with pytest.raises(JuryroomError, match=message):
        workspace.run_study(study(more))
    assert (len(workspace.sets()), len(workspace.models())) == (0, 0)


def test_a_study_takes_every_option_of_a_run():
    assert RunArguments.__annotations__ == RunOptions.__annotations__


def test_the_study_in_the_manual_runs(cli, study, server):
    manual = (ROOT / "docs" / "runs.md").read_text(encoding="utf-8")
    lines = re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1].replace("http://localhost:11434/v1", server.url)
    assert cli("study", "run", study(lines=lines), "--json")[1]["checks"][0]["score"]["n"] == 4


def test_a_kept_workspace_scores_only_what_the_file_asks(workspace, study, file):
    def score(questions):
        file(questions, "quiz.csv")
        [check] = workspace.run_study(study()).checks
        return check.score.value, check.score.n

    assert score("question,reference,casual\nA?,gold,Question 0?\nB?,tin,\n") == (pytest.approx(0.25), 3)
    assert score("question,reference\nA?,gold\n") == (1, 1)
    assert list(workspace.questions("study").question) == ["A?", "B?"]


def test_judges_from_elsewhere_do_not_decide_a_study(workspace, study, file):
    path = study("[Threshold]\nMin-Score = 0.9\ncompare = 'Value'")
    assert not workspace.run_study(path).passed
    rows = "".join(f"q001,Question 0?,bot.py:answer,lead,correct,{rater},judge,1\n" for rater in "xy")
    workspace.import_ratings(
        file(f"question_id,question,agent,answer,criterion,rater,rater_kind,value\n{rows}"), "study"
    )
    assert (workspace.scores("study").value.item(), workspace.run_study(path).passed) == (0.75, False)


def test_a_threshold_on_a_criterion_that_cannot_be_judged_is_refused(workspace, study, server):
    lines = f'questions = "quiz.csv"\nagents = "bot.py:answer"\njudges = "kind@{server.url}"\n'
    scales = {"good": "pass/fail", "better": "pairwise"}
    rubric = "".join(f"[[criteria]]\nname = '{n}'\nscale = '{s}'\ndescription = 'So?'\n" for n, s in scales.items())
    with pytest.raises(JuryroomError, match="the criteria are: good"):
        workspace.run_study(study(f"{rubric}[threshold.min_score]\nbetter = 0.9", lines))
    assert "One agent makes no pairs, so better is left out." in workspace.run_study(study(rubric, lines)).notes
