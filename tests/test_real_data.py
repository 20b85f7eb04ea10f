"""Published ratings and reference values, worked out by other libraries."""

import json

import pandas as pd
import pytest

import reshaped
from juryroom import Workspace
from juryroom.stats import cohen_kappa, krippendorff_alpha

pytestmark = pytest.mark.usefixtures("few_resamples")

KAPPAS = {"cohen_kappa": "none", "kappa_linear": "linear", "kappa_quadratic": "quadratic"}
PEOPLE = ["annotator1", "annotator2", "annotator3"]


@pytest.fixture(scope="module")
def rated(shared, tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("real"))

    def load(name):
        if name not in list(workspace.sets().name):
            workspace.import_ratings(shared / "data" / name / "ratings.csv.gz", name)
        return workspace, json.loads((shared / "data" / name / "expected.json").read_text())

    return load


def check_pairs(found, expected, key="cohen_kappa"):
    pairs = {frozenset((pair.a, pair.b)): pair for pair in found.pairs.itertuples()}
    for pair in expected:
        ours = pairs[frozenset((pair["a"], pair["b"]))]
        assert (ours.n, ours.value) == (pair["n"], pytest.approx(pair[key], abs=1e-6)), pair
        assert ours.agree / ours.n == pytest.approx(pair["agreement"], abs=1e-6)
        assert ours.low <= ours.value <= ours.high


def check_nq301(workspace, name, expected):
    check_pairs(workspace.agreement(name), expected["pairs"])
    llms = ["gpt-4", "text-davinci-003"]
    groups = {
        "annotator1+annotator2": PEOPLE[:2],
        "all three humans": PEOPLE,
        "two LLM judges": llms,
        "three judges": [*llms, "bem"],
    }
    for group, alpha in expected["alpha_nominal"].items():
        assert workspace.agreement(name, raters=groups[group]).alpha.value == pytest.approx(alpha, abs=1e-6)


def test_nq301(rated):
    workspace, expected = rated("nq301-correctness")
    check_nq301(workspace, "nq301-correctness", expected["ratings_csv"])
    for row in workspace.scores("nq301-correctness").itertuples():
        assert row.value == pytest.approx(expected["share_correct_by_agent"][row.agent]["human_majority"], abs=1e-6)


def test_nq301_with_a_column_per_rater(rated, shared):
    workspace, expected = rated("nq301-correctness")
    workspace.import_ratings(shared / "data/nq301-correctness/distinct-answers.csv", "wide")
    check_nq301(workspace, "wide", expected["distinct_answers_csv"])


def test_pandalm(rated):
    workspace, expected = rated("pandalm-pairwise")
    check_pairs(workspace.agreement("pandalm-pairwise"), expected["pairs"])
    for group, raters in {"humans": PEOPLE, "judges": ["gpt-3.5-turbo", "pandalm-7b"], "all": None}.items():
        alpha = workspace.agreement("pandalm-pairwise", raters=raters).alpha
        assert alpha.value == pytest.approx(expected["alpha_nominal"][group], abs=1e-6)


@pytest.mark.parametrize("criterion", ["5W1H", "Coherence", "Consistency", "Fluency", "Relevance"])
def test_basse(rated, criterion):
    workspace, expected = rated("basse-es-summaries")
    expected = expected["by_criterion"][criterion]
    judges = [name for name in workspace.raters("basse-es-summaries").name if name not in PEOPLE]
    for (key, weights), level in zip(KAPPAS.items(), ["nominal", "ordinal", "interval"], strict=True):
        for group, raters in {"humans": PEOPLE, "judges": judges, "all": None}.items():
            found = workspace.agreement(
                "basse-es-summaries", criterion=criterion, raters=raters, level=level, weights=weights
            )
            assert found.alpha.value == pytest.approx(expected["alpha"][group][level], abs=1e-6)
        check_pairs(found, expected["pairs"], key)


@pytest.mark.parametrize("name", ["nq301-correctness", "pandalm-pairwise", "basse-es-summaries"])
def test_each_can_be_reviewed_and_exported(rated, name, tmp_path):
    workspace, expected = rated(name)
    queue = workspace.disagreements(name)
    assert queue.no_verdict.sum() == expected["counts"]["rows_with_empty_value"]
    worst = queue.iloc[0]
    workspace.rule(worst["item"], next(iter(worst.verdicts.values())), name, criterion=worst.criterion)
    still_open = workspace.disagreements(name, criterion=worst.criterion)["item"]
    settled = queue[(queue.criterion == worst.criterion) & ~queue["item"].isin(still_open)]
    assert worst["item"] in set(settled["item"]) and set(settled.question_id) == {worst.question_id}
    assert {worst.answer, worst.other_answer} >= set(settled.answer)
    workspace.retract(worst["item"], name, criterion=worst.criterion)

    assert workspace.export_ratings(tmp_path / "out.csv", name) == expected["counts"]["rows"]
    again = workspace.import_ratings(tmp_path / "out.csv", name)
    assert (again.added, again.changed, again.unchanged) == (0, 0, expected["counts"]["rows"])


def test_hanna_has_fractions_and_values_off_its_scale(shared, workspace):
    folder = shared / "data/hanna-stories"
    expected = json.loads((folder / "expected.json").read_text())
    workspace.import_ratings(folder / "ratings.csv.gz", "hanna", scale="1-5")
    off_scale = sum(expected["counts"]["values_outside_1_to_5"].values())
    assert workspace.disagreements("hanna").no_verdict.sum() == off_scale
    found = workspace.agreement("hanna", criterion="Coherence", raters=["crowd1", "crowd2", "crowd3"])
    assert found.alpha.value == pytest.approx(
        expected["by_criterion"]["Coherence"]["alpha_humans"]["interval"], abs=1e-6
    )
    check_pairs(found, expected["by_criterion"]["Coherence"]["human_pairs"], "kappa_quadratic")
    fractions = workspace.agreement("hanna", criterion="Coherence", raters=["crowd1", "ChatGPT"])
    assert "whole-number" in fractions.pairs.reason[0]


def test_mtrag_keeps_its_conversations_and_passages(shared, workspace, tmp_path):
    folder = shared / "data/mtrag-human"
    expected = json.loads((folder / "expected.json").read_text())
    workspace.import_ratings(reshaped.write(reshaped.mtrag(folder, ["faithfulness"]), tmp_path / "in.jsonl"), "s")
    workspace.export_answers(tmp_path / "answers.jsonl", "s")
    workspace.export_ratings(tmp_path / "ratings.parquet", "s")
    answers, ratings = (
        pd.read_json(tmp_path / "answers.jsonl", lines=True),
        pd.read_parquet(tmp_path / "ratings.parquet"),
    )
    tasks, people = answers.drop_duplicates("question_id"), ratings[ratings.criterion == "faithfulness"]
    by_answer = people.value.astype(int).groupby([people.agent, people.question_id])
    found = {
        "tasks": len(workspace.questions("s")),
        "conversations": workspace.questions("s").conversation.nunique(),
        "multi_turn_tasks": (tasks.history.map(len) > 0).sum(),
        "input_messages": (tasks.messages.map(len) - 1).sum(),
        "passages": tasks.passage_names.explode().nunique(),
        "passage_references": tasks.passages.map(len).sum(),
        "tasks_without_passages": (tasks.passages.map(len) == 0).sum(),
        "answers": len(answers),
        "raters": (workspace.raters("s").kind == "human").sum(),
        "faithfulness_ratings": len(people),
        "answers_by_number_of_raters": by_answer.size().astype(str).value_counts().to_dict(),
        "faithfulness_values": people.value.value_counts().to_dict(),
    }
    assert found == {name: expected[name] for name in found}

    # A score takes the mean of people's ratings, so the medians come from the exported ones.
    median = by_answer.median()
    for figure, scores in (
        ("mean_rl_f", workspace.scores("s", criterion="rl_f").set_index("agent").value),
        ("mean_of_median_faithfulness", median.groupby("agent").mean()),
    ):
        wanted = {name: own[figure] for name, own in expected["by_model"].items()}
        assert scores.to_dict() == pytest.approx(wanted, abs=1e-6)
    for weights, key in (("none", "kappa"), ("quadratic", "quadratic_kappa")):
        agreement = workspace.agreement("s", criterion="faithfulness", raters=["a1", "a2"], weights=weights)
        check_pairs(agreement, [expected["a1_vs_a2_faithfulness"] | {"a": "a1", "b": "a2"}], key)

    # People and the judge use different scales, so the two are compared on the exported ratings.
    judge = ratings[ratings.criterion == "rl_f"].set_index(["agent", "question_id"]).value.astype(float)[median.index]
    spearman = median.corr(judge, method="spearman")
    assert spearman == pytest.approx(expected["spearman_median_faithfulness_vs_rl_f"], abs=1e-6)
    kappa = cohen_kappa((median >= 3).astype(int).tolist(), (judge >= 0.5).astype(int).tolist())
    assert kappa.value == pytest.approx(expected["kappa_median>=3_vs_rl_f>=0.5"], abs=1e-6)
    assert workspace.import_ratings(tmp_path / "ratings.parquet", "s").unchanged == len(ratings)


def test_devai_point_by_point(shared, workspace, tmp_path):
    folder = shared / "data/devai-checklists"
    expected = json.loads((folder / "expected.json").read_text())
    workspace.import_ratings(reshaped.write(reshaped.devai(folder), tmp_path / "in.jsonl"), "s")
    raters = {"a": "human_as_a_judge", "b": "agent_as_a_judge"}
    assert (len(workspace.questions("s")), list(workspace.criteria("s").name)) == (expected["tasks"], ["checklist"])
    for agent, own in {None: expected["pooled"], **expected["agents"]}.items():
        check_pairs(workspace.agreement("s", agents=agent and [agent]), [own | raters | {"n": own["pairs"]}], "kappa")
    for rater in raters.values():
        scores = workspace.scores("s", raters=[rater]).set_index("agent")
        shares = {agent: own[rater]["mean_of_task_shares"] for agent, own in expected["agents"].items()}
        assert scores.value.to_dict() == pytest.approx(shares, abs=1e-6)


def test_mt_bench_keeps_its_second_turns(shared, workspace):
    path = shared / "data/question-files/mt-bench-question.jsonl"
    workspace.import_questions(path, "s")
    given = [json.loads(line) for line in path.read_text().splitlines()]
    for question, row in zip(workspace.questions("s").itertuples(), given, strict=True):
        assert [question.question, *question.turns] == [turn.strip() for turn in row["turns"]]
        assert question.references == [one.strip() for one in row.get("reference", [])[-1:] if one.strip()]


def test_reference_values(shared):
    checked = 0
    for case in json.loads((shared / "reference_values.json").read_text())["cases"]:
        given = case["input"]
        for name, expected in case["expected"].items():
            if case["statistic"] == "two_rater_agreement" and name.startswith("kappa") and "weights" not in given:
                found = cohen_kappa(given["a"], given["b"], scale=given["scale"], weights=name[6:] or None)
            elif name.startswith("alpha_"):
                found = krippendorff_alpha(given["ratings"], level=name[6:])
            else:
                continue
            assert found.value == (None if expected is None else pytest.approx(expected, abs=1e-6)), case["id"]
            checked += 1
    assert checked == 28
