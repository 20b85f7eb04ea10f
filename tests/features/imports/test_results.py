"""Other tools' logs, from the file to the queue."""

import json

import pytest


@pytest.mark.parametrize("name", ["inspect_small.eval", "inspect_small.json"])
def test_an_inspect_log_has_two_disagreements_and_two_missing_verdicts(workspace, shared, name):
    path = shared / "data/peer-files" / name
    assert workspace.preview_import(path, "s").kind == "results"
    assert workspace.import_results(path, "s").added == 20
    queue = workspace.disagreements("s")
    assert [(row.question_id, row.no_verdict) for row in queue.itertuples()] == [
        ("q3", 0),
        ("q4", 0),
        ("q5", 1),
        ("q5", 1),
    ]
    assert list(workspace.scores("s", by="rater")[["value", "n"]].itertuples(index=False)) == [(0.7, 10), (0.875, 8)]
    assert workspace.import_results(path, "s").unchanged == 20


@pytest.mark.parametrize(("name", "missing"), [("promptfoo_results.json", 4), ("lm_eval_samples.jsonl", 1)])
def test_failed_verdicts_stay_failures(workspace, shared, name, missing):
    added = workspace.import_results(shared / "data/peer-files" / name, "s").added
    assert workspace.disagreements("s").no_verdict.sum() == missing
    assert workspace.import_results(shared / "data/peer-files" / name, "s").unchanged == added


def inspect_log(model, *scores):
    samples = [
        {"id": f"k{n}", "epoch": 1, "input": f"Q{n}?", "target": "A", "output": {"completion": "A"}}
        | (
            {"error": {"message": "Timed out"}}
            if score == "error"
            else {"scores": score and {"match": {"value": score}}}
        )
        for n, score in enumerate(scores)
    ]
    return json.dumps({"version": 2, "status": "success", "eval": {"model": model}, "samples": samples})


def test_failed_calls_and_unjudged_answers_come_along(workspace, file):
    workspace.import_results(file(inspect_log("bot", "C", "error", None), "log.json"), "s")
    assert workspace.forecast("s", agents=["imported"], judges=["rule/contains"]).answers == 2
    # A failed call counts on a criterion once that has rated the agent's other answers.
    workspace.import_ratings(file("question_id,agent,rater,value\nk2,bot,match,1"), "s")
    [score] = workspace.scores("s").itertuples()
    assert (score.value, score.n, score.failed_calls) == (1, 2, 1)


def test_logs_with_and_without_partial_credit_share_a_set(workspace, file):
    for model, scores in {"a": "CI", "b": "PC", "c": "II"}.items():
        workspace.import_results(file(inspect_log(model, *scores), "log.json"), "s")
    assert list(workspace.scores("s").value) == [0.5, 0.75, 0]


def test_label_studio_gives_people_and_judges(workspace, file):
    def said(word):
        return {"result": [{"from_name": "ok", "to_name": "t", "type": "choices", "value": {"choices": [word]}}]}

    task = {
        "data": {"question": "Q?", "response": "A"},
        "annotations": [said("Yes") | {"completed_by": 7}],
        "predictions": [said("No") | {"model_version": "judge-1"}],
    }
    unlabelled = {"data": {"question": "R?", "response": "B"}, "annotations": []}
    workspace.import_results(file(json.dumps([task, unlabelled]), "export.json"), "s", selection="picked")
    assert list(workspace.raters("s").kind) == ["human", "judge"]
    assert list(workspace.disagreements("s").verdicts) == [{"annotator 7": "1", "judge-1": "0"}]
    assert len(workspace.questions("s")) == 2
