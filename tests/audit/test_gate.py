import json
import re
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from juryroom import JuryroomError
from juryroom.analysis import held_out
from juryroom.analysis.gate import remarks
from juryroom.records import Question
from juryroom.store import draws

pytestmark = pytest.mark.usefixtures("few_resamples")

TRUTH = np.arange(600) % 3 > 0


def erring(every, start=0):
    return [int(verdict != (i % every == start)) for i, verdict in enumerate(TRUTH)]


@pytest.fixture
def audit(workspace):
    """Draws `count` items of the set s, and labels them by the number of their question."""

    def label(count=50, truth=TRUTH, name="Ann", **how):
        if count:
            workspace.draw("s", count=count, seed=1)
        queue = workspace.to_label(name, "s")
        questions = workspace.disagreements("s", agreed=True, settled=True).set_index("item").question
        verdicts = {item: truth[int(re.search(r"\d+", questions[item])[0])] for item in queue["item"][~queue.done]}
        workspace.label(name, {item: None if v is None else int(v) for item, v in verdicts.items()}, "s", **how)
        return workspace.gate("s").set_index("judge")

    return label


def test_verdicts_come_only_at_the_planned_looks(workspace, votes, audit):
    votes(good=erring(601, 600), poor=erring(2), close=erring(7))
    before = workspace.gate("s")
    assert set(before.status) == {"undecided"} and before.value.isna().all() and set(before.more_labels) == {50}
    early = audit(49)
    assert set(early.status) == {"undecided"} and early.low["good"] > 0.6 and early.more_labels["good"] == 1
    gate = audit(1)
    assert list(gate.status) == ["trusted", "not trusted", "undecided"]
    assert "customary rule" in gate.why["close"]
    later = audit(30)
    assert (later.look["good"], later.at_look["good"].n, later.n["good"]) == (50, 50, 80)
    assert later.at_look["close"].value == gate.value["close"]


def test_the_kappa_is_weighted_and_the_threshold_is_kept(workspace, votes, audit):
    verdicts = erring(10)
    votes(a=verdicts, b=erring(20, 1))
    gate, drawn = audit(100), workspace.drawn("s")
    judge = [verdicts[int(key[1:])] for key in drawn.question_id]
    assert gate.value["a"] == pytest.approx(cohen_kappa_score(judge, list(drawn.score), sample_weight=drawn.weight))
    assert gate.value["a"] - cohen_kappa_score(judge, list(drawn.score)) > 0.1
    assert len(workspace.judge_errors("A", "s")) == (drawn.score != judge).sum()
    assert workspace.gate("s", threshold=0.95).status[0] == "not trusted"
    workspace.set_threshold(0.3, "s")
    assert workspace.gate("s")[["status", "threshold"]].iloc[0].tolist() == ["trusted", 0.3]
    for wrong in (60, 0, float("nan")):
        with pytest.raises(JuryroomError, match="between 0 and 1"):
            workspace.gate("s", threshold=wrong)


def test_labels_on_chosen_items_never_feed_the_gate(workspace, votes, audit):
    votes(a=erring(10), b=erring(20, 1))
    disputed = list(workspace.disagreements("s")["item"])
    workspace.label("Bo", dict.fromkeys(disputed[:60], 1), "s")
    assert workspace.gate("s").value.isna().all()
    gate = audit(50)
    assert (gate.n["a"], gate.labels["a"]) == (110, 50)
    unpicked = sorted(set(disputed[60:]) - set(workspace.drawn("s")["item"]))
    workspace.label("Bo", dict.fromkeys(unpicked[1:], 0), "s")
    assert workspace.gate("s").value[0] == gate.value["a"]


def test_skipping_the_hard_items_or_peeking_clears_no_judge(votes, audit, workspace):
    votes(a=erring(3), b=erring(601, 600))
    gate = audit(100, [None if i % 3 == 0 and i % 30 else verdict for i, verdict in enumerate(TRUTH)])
    assert gate.status["b"] == "undecided" and "skipped" in gate.why["b"]
    assert gate.value["b"] == 1 and gate.if_skips_disagree["b"].value < 0.6
    assert gate.skipped["b"] == workspace.drawn("s").skipped.sum() > 20


def test_labels_made_with_the_verdicts_in_view_clear_no_judge(votes, audit):
    votes(a=erring(601, 600))
    gate = audit(50, seen=True)
    assert (gate.status["a"], gate.seen_share["a"]) == ("undecided", 1)


def test_two_judges_that_pass_everything_are_not_trusted_for_it(votes, audit):
    votes(scale="pass/fail", a=[1] * 80, b=[1] * 80)
    gate = audit(80, [1] * 80)
    assert set(gate.status) == {"undecided"} and "one and the same verdict" in gate.reason["a"]


def test_a_tie_between_people_is_shared_out(workspace, votes):
    votes(judge=[1, 1, 0, 0] * 20, person1=[1, 1, 0, 0] * 20, person2=[1, 0, 0, 0] * 20)
    [row] = workspace.gate("s").itertuples()
    assert (row.n, row.value) == (80, pytest.approx(0.75))
    # They differ on a quarter, and 3 in 8 of their labels are passes.
    assert (row.people.value, row.status) == (pytest.approx(1 - 0.25 / (2 * 3 / 8 * 5 / 8)), "trusted")


@pytest.mark.parametrize(("selection", "labels"), [(None, 0), ("picked", 0), ("random", 120)])
def test_imported_labels_on_some_items_count_only_if_they_were_random(workspace, votes, file, audit, selection, labels):
    votes(a=erring(10), b=erring(20, 1))
    rows = [f"q{i},Question {i}?,Reference {i},bot,Answer {i},c,Cy,human,{int(TRUTH[i])}" for i in range(3, 600, 5)]
    header = "question_id,question,reference,agent,answer,criterion,rater,rater_kind,value"
    workspace.import_ratings(file("\n".join([header, *rows])), "s", selection=selection)
    assert workspace.gate("s").n[0] == labels
    assert audit(50).labels["a"] == labels + 50


def test_graded_scales_take_the_stricter_interval(votes, audit):
    truth = [1 + i % 5 for i in range(300)]
    votes(scale="1-5", a=[min(5, value + (i % 4 == 0)) for i, value in enumerate(truth)])
    gate = audit(50, truth)
    assert (gate.status["a"], gate.confidence["a"]) == ("trusted", 0.97)
    assert gate.at_look["a"].low < gate.low["a"] and "quadratic" in gate.method["a"]


@pytest.fixture
def launch(workspace, server):
    """Runs an agent on 120 questions, with a judge that is right unless the agent is called `sly`."""
    questions = pd.DataFrame({"question": [f"Question {i}?" for i in range(120)], "reference": "gold"})
    workspace.save_questions(questions, "s")

    def script(model, prompt):
        if model != "judge":
            return f"I am {model}."
        number = int(re.findall(r"Question (\d+)", prompt)[-1])
        return f"Verdict: {'pass' if (number % 2 if 'I am sly' in prompt else TRUTH[number]) else 'fail'}"

    server.script = script
    return lambda agent, **how: workspace.run(
        "s", **{"agents": [f"openai/{agent}"], "judges": ["openai/judge"], "base_url": server.url, **how}
    )


def test_later_runs_draw_spot_checks_that_show_drift(workspace, launch, audit):
    launch("first")
    assert workspace.drawn("s").empty
    assert audit(50).status.item() == "trusted"
    assert launch("sly").state == "done"
    checks = workspace.spot_checks("s")
    assert checks[["draw", "purpose", "waiting"]].to_numpy().tolist() == [[1, "validation", 0], [2, "spot-check", 30]]
    assert checks.run[1] == 2 and checks.drift.isna().all()
    assert "no label stands for 120 answers" in workspace.corrected_scores("s").reason.iloc[-1]
    gate = audit(0)
    assert (gate.status.item(), gate.n.item(), gate.drift.item()) == ("trusted", 50, True)
    assert workspace.corrected_scores("s").labels.iloc[-1] == 30
    assert gate.spot_checked.item() == 30
    assert "Not in this kappa: 30 labels of a spot-check" in " ".join(remarks(next(gate.itertuples())))
    gate = audit(50)
    assert gate.status.item() != "trusted"
    assert (gate.labels.item(), gate.spot_checked.item()) == (130, 0)


def test_a_spot_checks_labels_count_towards_the_next_look(workspace, launch, audit):
    launch("first")
    assert audit(10).more_labels.item() == 40
    launch("second")
    assert audit(0).more_labels.item() == 10
    assert audit(10).look.item() == 50


def test_anchors_and_tuning_questions_never_count(workspace, launch, audit):
    [criterion] = workspace.rubric("correctness")
    anchors = [{"value": "1", "answer": "gold", "question": f"question  {i}?"} for i in range(10)]
    workspace.save_rubric("anchored", [criterion | {"anchors": anchors}])
    launch("first", rubric="anchored")
    gate = audit(120)
    assert (gate.n.item(), gate.held_back.item()) == (110, 10)

    with workspace._database.write() as tables:
        tuned = [held_out.fingerprint(Question("other id", f"Question {i}?")) for i in range(5, 30)]
        draws.add_tuned(tables, "openai/judge", tuned)
    launch("first", rubric="anchored", judge_max_tokens=99)
    assert workspace.gate("s")[["judge", "n"]].to_numpy().tolist() == [["openai/judge", 110], ["openai/judge (v2)", 90]]


@pytest.mark.parametrize(("name", "part"), [("nq301-correctness", "ratings_csv"), ("pandalm-pairwise", None)])
def test_with_every_label_the_gate_gives_the_published_kappas(shared, workspace, cli, name, part):
    workspace.import_ratings(shared / "data" / name / "ratings.csv.gz", "s")
    expected = json.loads((shared / "data" / name / "expected.json").read_text())
    code, found, _ = cli("gate", "--set", "s", "--json")
    gate = {row["judge"]: row for row in found}
    for judge in expected.get(part, expected)["versus_human_majority"]:
        kappa = gate[judge["a"]]["kappa"]
        assert (kappa["n"], kappa["value"]) == (judge["n"], pytest.approx(judge["cohen_kappa"], abs=1e-6))
        assert set(kappa) == {"value", "low", "high", "n", "reason"}
    assert code == 0 and gate["exact-match" if part else "pandalm-7b"]["status"] == "not trusted"


def test_a_short_replay_on_real_labels(shared):
    script = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "replay.py"))
    found = script["replay"](script["Case"](script["nq301"], (200,), ("kappa",)), shared / "data", 3)
    kappa, figures = found.query("of == 'gpt-4'"), script["summary"](found).xs(200, level="labels")
    assert kappa.value.mean() == pytest.approx(kappa.true.mean(), abs=0.07)
    assert figures["half-width"].corrected < 0.11 and figures.covered.corrected > 0.85
    assert figures.error.corrected < figures.error["judges alone"]


def test_the_commands(votes, cli):
    votes(a=erring(10), b=erring(20, 1))

    def run(*words):
        code, out, _ = cli(*words, "--set", "s", "--json")
        assert code == 0
        return out

    assert run("gate")[0]["kappa"]["value"] is None and run("drawn") == run("spot-checks") == []
    assert run("draw", "--count", 20, "--seed", 3)["waiting"] == 20
    first, second, *rest = waiting = run("to-label", "--as", "Ann")
    assert set(first) == {"item", "question", "references", "answers"} and len(waiting) == 20
    verdicts = (f"{row['item']}={int(TRUTH[int(row['answers'][0].split()[1])])}" for row in rest)
    run("label", "--as", "Ann", f"{first['item']}=pass", f"{second['item']}=", *verdicts)
    assert cli("retract-label", rest[-1]["item"], "--as", "Ann", "--set", "s")[0] == 0
    assert len(run("labels", "--as", "ann")) == 19
    run("set-threshold", 0.7)
    assert [(row["threshold"], row["kappa"]["n"], row["skipped"]) for row in run("gate")] == [(0.7, 18, 1)] * 2
    assert run("corrected")[2]["score"]["reason"] == "it takes at least 20 random labels, and there are 18"
    assert all(row["judge"] != row["people"] for row in run("judge-errors", "a"))
    assert "People with each other on c: undefined" in cli("gate", "--set", "s")[1]
    assert "The judges' unchecked score, by a, b." in cli("scores", "--set", "s")[1]
