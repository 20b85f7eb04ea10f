"""A study's test against a baseline, and its summary for a pull request."""

import pytest
from markdown_it import MarkdownIt

from juryroom import JuryroomError, Workspace
from juryroom.features.runs.summary import code
from scripted import usual


def bot(wrong=()):
    return f"def answer(question):\n    return 'lead' if int(question.split()[1]) in {list(wrong)} else 'gold'\n"


@pytest.fixture
def study(file):
    def write(new=(), old=(), questions=40, baseline="old.py:answer", margin=0.1, judge="rule/exact"):
        file(bot(new), "new.py")
        file(bot(old), "old.py")
        rows = [
            f"Question {n} for @octocat #1 `x` <b>,gold,{'private' if n == 1 else 'dev'}\n" for n in range(questions)
        ]
        file("question,reference,split\n" + "".join(rows), "quiz.csv")
        lines = f'questions = "quiz.csv"\nagents = ["new.py:answer"]\njudges = ["{judge}"]\n'
        return file(
            lines + (f'[threshold]\nbaseline = "{baseline}"\nmargin = {margin}\n' if baseline else ""), "s.toml"
        )

    return write


@pytest.mark.parametrize(
    ("new", "old", "questions", "ended", "why"),
    [
        ((), (), 40, 0, ""),
        ((), (), 20, 3, "is not ruled out, and the margin is 0.1; about 37 questions in all would settle it"),
        ((0,), range(5, 12), 40, 0, ""),
        (range(20), (), 40, 3, "worse than the baseline by more than 0.1"),
        (range(6), (), 40, 3, "it is 0.15 below the baseline, which is not within the margin of 0.1; about"),
    ],
)
def test_an_agent_must_be_shown_to_keep_up(cli, study, new, old, questions, ended, why):
    code, found, _ = cli("study", "run", study(new, old, questions), "--json")
    checks = {check["agent"]: check for check in found["checks"]}
    own = checks["new.py:answer"]
    assert (code, why in own["why"], own["passed"], checks["old.py:answer"]["passed"]) == (ended, True, not ended, None)
    assert own["difference"]["value"] == pytest.approx((len(old) - len(new)) / questions)


def test_the_baseline_can_be_a_version_whose_code_is_gone(workspace, study, cli):
    with pytest.raises(JuryroomError, match="no version 1"):
        workspace.run_study(study(baseline="new.py:answer@v1"))
    workspace.run_study(study(baseline=None))
    assert "has not changed" in workspace.run_study(study(baseline="new.py:answer@v1")).notes[-1]
    code, out, _ = cli("study", "run", study(range(20), baseline="new.py:answer@v1"))
    assert (code, "-0.500" in out) == (3, True)


def test_a_new_workspace_does_not_take_the_agent_for_its_own_baseline(workspace, study, file):
    study()
    lines = (
        'questions = "quiz.csv"\njudges = "rule/exact"\n[agent.bot]\nkind = "function"\nfunction = "new.py:answer"\n'
    )
    for baseline, message in (("bot@v1", "no results in this workspace"), ("bot", "only agent")):
        with pytest.raises(JuryroomError, match=message):
            workspace.run_study(file(f'{lines}[threshold]\nbaseline = "{baseline}"\nmargin = 0.1', "s.toml"))


@pytest.mark.parametrize(("answered", "passed"), [(60, True), (55, False)])
def test_questions_that_an_imported_baseline_lacks_count_against_the_agent(workspace, study, file, answered, passed):
    workspace.run_study(study(questions=60, baseline=None))
    rows = [f"{key},live,gold" for key in workspace.questions("s").id[:answered]]
    workspace.import_answers(file("\n".join(["question_id,agent,answer", *rows])), "s")
    assert workspace.run_study(study(questions=60, baseline="live")).passed == passed


def test_missing_verdicts_count_as_the_worst(workspace, study, server):
    server.script = lambda model, prompt: "hmm" if "Question 7 " in prompt else usual(model, prompt)
    found = workspace.run_study(study(judge=f"kind@{server.url}"))
    [own] = (check for check in found.checks if check.difference)
    assert (found.passed, own.difference.value, own.lowest < -0.1) == (False, 0, True)


def test_rulings_cannot_make_an_agent_pass(workspace, study):
    path = study(range(8))
    workspace.run_study(path)
    for item in workspace.compare("new.py:answer", "old.py:answer", "s").differing.a_item:
        workspace.rule(item, "pass", "s")
    found = workspace.run_study(path)
    [own] = (check for check in found.checks if check.difference)
    assert (found.passed, own.difference.value, "overruled" in own.why) == (False, 0, True)


def test_the_summary_quotes_public_questions_as_text(cli, study, tmp_path):
    path, out = study((0, 1), (2,)), tmp_path / "summary.md"
    out.write_text("Mine")
    assert (cli("study", "run", path, "--summary", out)[0], out.read_text(), len(Workspace().sets())) == (1, "Mine", 0)
    assert [cli("study", "run", path, "--summary", out, *flags)[0] for flags in (["--force"], [])] == [3, 3]
    text = out.read_text()
    expected = ("Juryroom: failed", "0.950 (0.835 to 0.986), n = 40", "-0.025 (", "2 questions, of which 1 private")
    assert [part for part in (*expected, "Question 0 for", "Question 2 for") if part not in text] == []
    assert "Question 1 for" not in text
    parts = [part for block in MarkdownIt().parse(text) for part in block.children or () if part.type != "code_inline"]
    assert not [part.content for part in parts if set(part.content) & set("@#<")]


@pytest.mark.parametrize("text", ["`", "a `` @b", "x\n\n# @b", "\\", "` @b `", "\u202e@b", " "])
def test_any_text_stays_in_one_code_span(text):
    [_, inline, _] = MarkdownIt().parse(code(text))
    assert [part.type for part in inline.children] == ["code_inline"]


@pytest.mark.parametrize(
    ("threshold", "message"),
    [({"margin": 0.1}, "both a baseline and a margin"), ({"baseline": "x/y", "margin": 2}, "0 or more and under 1")],
)
def test_a_threshold_that_makes_no_sense_is_refused(workspace, study, threshold, message):
    with pytest.raises(JuryroomError, match=message):
        workspace.run_study(study(baseline=None), threshold=threshold)


def test_a_saved_study_takes_its_baseline_along(workspace, study, tmp_path):
    workspace.run_study(study(baseline=None))
    workspace.save_agent("before", {"kind": "function", "function": f"{tmp_path}/old.py:answer"})
    options = {"agents": [f"{tmp_path}/new.py:answer"], "judges": ["rule/exact"], "private": True}
    workspace.save_study(tmp_path / "a.toml", "s", threshold={"baseline": "before", "margin": 0.1}, **options)
    found = Workspace(tmp_path / "other").run_study(tmp_path / "a.toml")
    assert (found.passed, {check.baseline for check in found.checks}) == (True, {"before"})
