"""The published figures of the reference data, from its files as they are or merely reshaped."""

import gzip
import json

import pytest

from juryroom.domain.scope import Scope
from juryroom.features.scores import loading


def expected(folder):
    return json.loads((folder / "expected.json").read_text())


def test_tau_bench_gives_its_pass_at_k_and_pass_hat_k(workspace, shared):
    folder = shared / "data" / "tau-airline"
    workspace.import_results(folder / "gpt-4o-airline.json.gz", "s", agent="gpt-4o")
    known = expected(folder)
    for sign in "^@":
        for k, value in known[f"pass{sign}k"].items():
            [own] = workspace.scores("s", metric=f"pass{sign}{k}").itertuples()
            assert (own.value, own.questions, own.n) == (pytest.approx(value, abs=1e-6), 50, 200)
            assert own.low < value < own.high
    totals = workspace.costs("s").agents.set_index("measure").total
    assert (totals["steps"], totals["tool_calls"]) == (known["by_role"]["assistant"], known["tool_calls"])


def test_healthbench_gives_its_mean_and_each_questions_score(workspace, shared):
    folder = shared / "data" / "healthbench-graded"
    workspace.import_results(folder / "judge_responses.jsonl.gz", "s", agent="m42")
    known = expected(folder)["judge_responses.jsonl.gz"]
    [own] = workspace.scores("s").itertuples()
    assert (own.value, own.n, own.missing) == (pytest.approx(known["mean_score"], abs=1e-6), 100, 0)
    rows = loading.load(workspace._database, Scope("s")).rows
    assert dict(zip(rows.question_id, rows.score, strict=True)) == pytest.approx(known["per_question"], abs=1e-6)


def test_devai_gives_its_scores_and_kappa_point_by_point(workspace, shared, jsonl):
    folder, rows, texts = shared / "data" / "devai-checklists", [], {}
    with gzip.open(folder / "judgments.jsonl.gz", "rt") as lines:
        for one in map(json.loads, lines):
            own = one["requirements"]
            points = texts.setdefault(one["task"], [f"{at}. {point['criteria']}" for at, point in enumerate(own)])
            asked = {"question_id": str(one["task"]), "checklist": points, "agent": one["agent"], "rater": one["rater"]}
            asked |= {"criterion": "checklist", "rater_kind": "human" if "human" in one["rater"] else "judge"}
            rows += [
                asked | {"point": text, "value": said["satisfied"]} for text, said in zip(points, own, strict=True)
            ]
    workspace.import_ratings(jsonl(rows), "s")
    known = expected(folder)["agents"]
    for own in workspace.scores("s", by="rater").itertuples():
        assert own.value == pytest.approx(known[own.agent][own.group]["mean_of_task_shares"], abs=1e-6)
    assert set(workspace.scores("s").basis) == {"people"}
    for own in (workspace.agreement("s").pairs.iloc[0], workspace.gate("s").iloc[0]):
        assert (round(own.value, 3), own.n, own.questions) == (0.778, 1098, 55)


def test_mtrag_gives_its_means_over_whole_conversations(workspace, shared, jsonl):
    folder = shared / "data" / "mtrag-human"
    with gzip.open(folder / "human_evaluations.json.gz", "rt") as file:
        rated = json.load(file)["evaluations"]
    rows = [
        {"question_id": one["task_id"], "conversation": one["task_id"].split("<::>")[0], "agent": one["model_id"]}
        | {"criterion": "faithful", "rater": "rl_f", "value": one["annotations"]["rl_f"]["composite"]["value"]}
        for one in rated
    ]
    workspace.import_ratings(jsonl(rows), "s", scale="numeric 0-1")
    for own in workspace.scores("s").itertuples():
        assert own.value == pytest.approx(expected(folder)["by_model"][own.agent]["mean_rl_f"], abs=1e-6)
        assert (own.questions, own.clusters) == (121, "15 conversations")
