"""Published ratings, against figures that other libraries worked out."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from statsmodels.stats.contingency_tables import mcnemar


@pytest.fixture
def published(shared, workspace, tmp_path):
    """Import the rows of a file that match a query. Gives them, and the expected figures."""

    def load(name, query, file="ratings.csv.gz", **options):
        rows = pd.read_csv(shared / "data" / name / file, dtype=str, keep_default_na=False).query(query)
        rows.drop(columns="justification", errors="ignore").to_csv(tmp_path / "rows.csv", index=False)
        workspace.import_ratings(tmp_path / "rows.csv", "s", **options)
        return rows, json.loads((shared / "data" / name / "expected.json").read_text())

    return load


def test_nq301(published, workspace):
    rows, expected = published("nq301-correctness", "rater != 'bem'")
    for row in workspace.rankings("s").ranks.itertuples():
        share = expected["share_correct_by_agent"][row.agent][row.rater.replace("people", "human_majority")]
        assert row.value == pytest.approx(share, abs=1e-6)
    people = rows.query("rater_kind == 'human' and value != ''").astype({"value": float})
    passed = people.pivot_table("value", "question_id", "agent").round()
    for row in workspace.comparisons("s", against="DPR").itertuples():
        assert row.p == pytest.approx(mcnemar(pd.crosstab(passed[row.a], passed[row.b])).pvalue)


def test_pandalm(published, workspace):
    _, expected = published("pandalm-pairwise", "rater_kind == 'human'")
    strengths = workspace.leaderboard("s").strengths
    signs, outcomes = [], []
    for couple, counts in expected["human_majority_by_agent_pair"].items():
        a, b = couple.split(" vs ")
        signs.append((strengths.agent == a).astype(int) - (strengths.agent == b))
        outcomes.append([counts[side] + counts["tie"] / 2 for side in "AB"])
    fit = np.append(0, sm.GLM(outcomes, np.array(signs)[:, 1:], sm.families.Binomial()).fit().params)
    assert list(strengths.value) == pytest.approx(fit - fit.mean(), abs=1e-6)


def test_hanna(published, workspace):
    _, expected = published("hanna-stories", "criterion == 'Coherence'", scale="numeric -1 to 5")
    found, judges = workspace.rankings("s"), expected["by_criterion"]["Coherence"]["judge_versus_human_mean"]
    taus = {judge: figures["system_kendall_tau_b"] for judge, figures in judges.items()}
    assert dict(zip(found.matches.rater, found.matches.value, strict=True)) == pytest.approx(taus, abs=1e-6)
    for row in found.ranks.itertuples():
        means = expected["mean_by_rater_agent_criterion"][row.rater.replace("people", "humans")]
        assert row.value == pytest.approx(means[row.agent]["Coherence"], abs=1e-6)


def test_basse(published, workspace):
    _, expected = published("basse-es-summaries", "criterion == '5W1H'")
    agents = workspace.leaderboard("s").agents
    means = {agent: own["5W1H"] for agent, own in expected["mean_by_rater_kind_agent_criterion"]["human"].items()}
    assert dict(zip(agents.agent, agents.value, strict=True)) == pytest.approx(means, abs=1e-6)
    missing, partial = workspace.rankings("s").notes[:2]
    assert f"{expected['counts']['rows_with_empty_value']} ratings with no verdict" in missing
    assert "gpt-4o-mini rests on 160 of the 273 items" in partial
