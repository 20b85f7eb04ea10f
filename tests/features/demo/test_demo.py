import shutil

import pandas as pd

from juryroom.features.demo import recordings
from juryroom.features.runs.options import RunOptions


def test_the_demo_is_whole_and_opens_offline(workspace):
    name = workspace.load_demo()
    questions = workspace.questions(name)
    assert len(questions) >= 48
    assert questions.tags.explode().nunique() == 6
    assert ((questions.formal != "") & (questions.casual != "")).all()
    [run] = workspace.runs(name)
    assert (run.state, run.done) == ("done", len(questions) * 3 * 2 * (1 + 4))

    found = workspace.agreement(name)
    assert set(found.raters.rated) == {len(questions) * 3 * 2}
    assert "human" not in set(found.raters.kind)
    assert list(found.raters.kind).count("model-labelled") == 1
    assert "a model wrote these labels" in found.notes[0]
    ratings = workspace.case(workspace.disagreements(name)["item"][0], name).ratings.set_index("rater")
    assert ", because " in ratings.justification["embedded/smollm2-1.7b"]


def test_the_research_set_has_a_graded_and_a_pairwise_run_with_their_calls(workspace):
    workspace.load_demo()
    runs = workspace.runs("research-demo")
    assert [(run.rubric, run.state, run.done) for run in runs] == [("pairwise", "done", 54), ("discovery", "done", 72)]
    for criterion in ("validity", "novelty", "impact", "better"):
        items = workspace.disagreements("research-demo", criterion=criterion, agreed=True)
        assert [len(verdicts) for verdicts in items.verdicts] == [2] * 18
    *answers, forward, backward = workspace.calls(items["item"][0], "research-demo", criterion="better")
    assert {call["steps"][0]["reply"].strip() for call in answers} == {items.answer[0], items.other_answer[0]}
    assert forward["steps"][0]["messages"] != backward["steps"][0]["messages"]
    assert workspace.forecast("research-demo", agents=runs[0].agents, max_tokens=120, rubric="pairwise").calls == 0


def test_the_quiz_shows_its_leak_and_nothing_else(workspace, few_resamples):
    workspace.load_demo()
    leaked = set(workspace.questions("quiz-demo", tag="trained").id)
    [scan] = workspace.corpus_scans("quiz-demo")
    assert set(scan.questions.id[scan.questions.flagged]) == leaked
    found = {check.model: {one.status for one in check.findings} for check in workspace.likelihood_checks("quiz-demo")}
    assert found == {"embedded/smollm2-135m": {"no evidence"}, "smollm2-135m-leaked": {"evidence"}}
    inflated = [one.subject for one in workspace.flagged_scores("quiz-demo").findings if one.status == "evidence"]
    assert inflated == ["smollm2-135m-leaked"]
    threats = workspace.threats("quiz-demo")
    assert "not checked" not in set(threats.status[threats.page == "Validity"])


def test_loading_again_keeps_the_users_rulings(workspace):
    name = workspace.load_demo()
    workspace.rule(workspace.disagreements(name)["item"][0], "pass", name)
    revision = workspace.revision()
    workspace.load_demo()
    assert workspace.revision() == revision


def test_a_run_of_the_same_models_builds_on_the_recording(workspace):
    name = workspace.load_demo()
    revision = workspace.revision()
    [recorded] = workspace.runs(name)
    assert workspace.resume_run(recorded.number).state == "done"
    assert workspace.revision() == revision


def test_recording_drops_the_labels_of_answers_that_changed(server, tmp_path, monkeypatch):
    folder = shutil.copytree(recordings.FOLDER, tmp_path / "demo", ignore=shutil.ignore_patterns("research", "quiz"))
    questions = pd.read_csv(folder / "questions.csv", dtype=str).head(1)
    questions.to_csv(folder / "questions.csv", index=False)
    labels = pd.read_csv(folder / "reference-labels.csv", dtype=str).head(2)
    labels.assign(
        question_id=questions.id[0], formality=["original", "formal"], agent="agent", answer=["Same", "Old"]
    ).to_csv(folder / "reference-labels.csv", index=False)
    server.script = lambda *_: "Same"
    monkeypatch.setattr(
        recordings.science, "_OPTIONS", RunOptions(agents=["agent"], judges=["rule/contains"], base_url=server.url)
    )
    assert recordings.record(folder) == (3, 2)
    assert list(pd.read_csv(folder / "reference-labels.csv").answer) == list(
        pd.read_csv(folder / "recorded.csv").answer[:1]
    )
