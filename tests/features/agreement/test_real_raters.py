"""Judges against people in published ratings, with the figures that other libraries gave."""

import json

import pytest

pytestmark = pytest.mark.usefixtures("few_resamples")


@pytest.fixture
def load(shared, workspace):
    def imported(name):
        workspace.import_ratings(shared / "data" / name / "ratings.csv.gz", "s")
        return json.loads((shared / "data" / name / "expected.json").read_text())

    return imported


def check_majority(found, expected):
    figures = found.kappa.n, found.kappa.value, found.raw.value
    assert figures == pytest.approx((expected["n"], expected["cohen_kappa"], expected["agreement"]), abs=1e-6)


def test_nq301_confusion_matrices(load, workspace):
    expected = load("nq301-correctness")["ratings_csv"]
    for judge in expected["versus_human_majority"]:
        found = workspace.confusion("s", rater=judge["a"])
        check_majority(found, judge)
        tn, fp, fn, tp = (judge[cell] for cell in ("tn", "fp", "fn", "tp"))
        assert list(found.cells["count"]) == [tn, fp, fn, tp]
        assert list(found.errors.value) == pytest.approx([fp / (fp + tn), fn / (fn + tp)])
    people = workspace.versus_people("s").baseline
    assert people.value == pytest.approx(expected["alpha_nominal"]["all three humans"], abs=1e-6)


def test_pandalm_pairs(load, workspace):
    expected = load("pandalm-pairwise")
    for judge in expected["versus_human_majority"]:
        check_majority(workspace.confusion("s", rater=judge["a"]), judge)
    people = workspace.agreement("s", raters=["annotator1", "annotator2", "annotator3"])
    assert people.fleiss.value == pytest.approx(expected["fleiss_kappa_humans"], abs=1e-6)
    used = workspace.leniency("s").counts.set_index(["rater", "verdict"])["count"]
    assert used["gpt-3.5-turbo"].to_dict() == expected["counts"]["values_by_rater"]["gpt-3.5-turbo"]
    # A pair belongs to both its agents.
    pairs = sum(sum(n.values()) for two, n in expected["human_majority_by_agent_pair"].items() if "llama-7b" in two)
    assert workspace.confusion("s", rater="pandalm-7b", agents=["llama-7b"]).kappa.n == pairs


def test_basse_leniency(load, workspace):
    expected = load("basse-es-summaries")["by_criterion"]["Coherence"]["judge_versus_human_mean"]
    found = workspace.leniency("s", criterion="Coherence").raters.set_index("rater").value
    assert found[list(expected)].to_dict() == pytest.approx(
        {j: e["mean_difference"] for j, e in expected.items()}, abs=1e-6
    )
