"""Reference values and published ratings, worked out by other libraries. See also tests/test_real_data.py."""

import json

import numpy as np
import pandas as pd
import pytest

from juryroom import stats

pytestmark = pytest.mark.usefixtures("few_resamples")

PEOPLE = ["annotator1", "annotator2", "annotator3"]
METHODS = {"spearman": "spearman", "kendall_tau_b": "kendall"}


def close(expected):
    return pytest.approx(expected, abs=1e-6)


def agreement(ratings=None, a=None, b=None, *, scale):
    ratings = ratings or [a, b]
    return {
        "percent_agreement": stats.raw_agreement(ratings).value,
        "gwet_ac1": stats.gwet_ac1(ratings, scale=scale).value,
        "gwet_ac2_quadratic": stats.gwet_ac1(ratings, scale=scale, weights="quadratic").value,
    }


def fleiss(counts_item_by_category):
    items = [np.repeat(range(len(counts)), counts) for counts in counts_item_by_category]
    return {"kappa": stats.fleiss_kappa(np.transpose(items)).value}


def wilson(successes, n, confidence):
    rate = stats.bootstrap_ci(np.arange(n) < successes, confidence=confidence)
    return {"ci": [rate.low, rate.high]}


def mcnemar(only_a_right, only_b_right):
    return {"p": stats.compare([1] * only_a_right + [0] * only_b_right, [0] * only_a_right + [1] * only_b_right).p}


def means(difference, **design):
    plan = stats.sample_size(difference, paired="correlation" in design, **design)
    return {"n_normal": plan.n, "n_t": plan.exact, "n_per_group_normal": plan.n, "n_per_group_t": plan.exact}


def paired_rates(difference, discordant_share, **levels):
    plan = stats.sample_size(difference, discordant=discordant_share, **levels)
    real = stats.power(plan.n, difference, discordant=discordant_share).exact
    return {"n_connor": plan.n, "exact_power_at_n_connor": real, "n_exact": plan.exact}


def strengths(wins_row_over_column):
    winners, losers = np.divmod(np.repeat(range(16), np.ravel(wins_row_over_column)), 4)
    found = stats.bradley_terry(winners, losers, np.ones(len(winners))).strengths
    return {"log_strength_centred": [found[player].value for player in range(4)]}


def clustered(scores_by_question):
    mean = stats.mean_score(np.ravel(scores_by_question), questions=np.repeat(range(8), 3))
    t_on_seven_degrees = 2.3646242516
    return {"mean": mean.value, "standard_error": (mean.high - mean.value) / t_on_seven_degrees}


FIGURES = {
    "two_rater_agreement": agreement,
    "many_rater_agreement": agreement,
    "fleiss_kappa": fleiss,
    "wilson": wilson,
    "mcnemar_exact": mcnemar,
    "sample_size_paired_means": means,
    "sample_size_two_means": means,
    "sample_size_two_proportions": lambda p_a, p_b, **levels: {
        "n_per_group": stats.sample_size(p_b - p_a, rate=p_a, **levels).n
    },
    "sample_size_mcnemar": paired_rates,
    "p_adjustment": lambda p: {"holm": stats.holm(p)},
    "bradley_terry": strengths,
    "clustered_mean": clustered,
}


def test_reference_values(shared):
    checked = 0
    for case in json.loads((shared / "reference_values.json").read_text())["cases"]:
        if case["statistic"] in FIGURES and "weights" not in case["input"]:
            found = FIGURES[case["statistic"]](**case["input"])
            for name in found.keys() & case["expected"].keys():
                assert found[name] == close(case["expected"][name]), (case["id"], name)
                checked += 1
    assert checked == 41


@pytest.fixture
def published(shared):
    def load(name, *item):
        folder = shared / "data" / name
        ratings = pd.read_csv(folder / "ratings.csv.gz", usecols=[*item, "rater", "value"])
        table = ratings.pivot(index=list(item), columns="rater", values="value").reset_index()
        return table, json.loads((folder / "expected.json").read_text())

    return load


def check_judges(table, people, expected):
    for criterion, rows in table.assign(people=table[people].mean(axis=1)).groupby("criterion"):
        for judge, figures in expected["by_criterion"][criterion]["judge_versus_human_mean"].items():
            pair, questions = (rows[judge], rows.people), rows.question_id
            found = {key: stats.rank_correlation(*pair, method=method).value for key, method in METHODS.items()}
            difference = stats.compare(*pair)
            found |= {"n": difference.n, "mean_difference": difference.value}
            found["system_kendall_tau_b"] = stats.rank_correlation(*pair, agents=rows.agent, questions=questions).value
            assert {key: found[key] for key in figures} == close(figures), (criterion, judge)


def test_basse_judges_against_people(published):
    table, expected = published("basse-es-summaries", "criterion", "question_id", "agent")
    check_judges(table, PEOPLE, expected)


def test_basse_as_published(shared):
    folder = shared / "data/basse-es-summaries"
    table = pd.read_csv(folder / "scores-all.csv")
    table["people"] = table[[*PEOPLE, "single_annotator"]].mean(axis=1)
    for entry in json.loads((folder / "expected.json").read_text())["published"]:
        words = entry["figure"].split()
        for criterion, rows in table.groupby("criterion"):
            if "alpha" in words:
                rated = rows[rows["round"] == int(words[words.index("round") + 1])]
                found = stats.krippendorff_alpha(rated[PEOPLE].T, level="ordinal")
            else:
                judge, names = words[words.index("between") + 1], {"agents": rows.agent, "questions": rows.question_id}
                found = stats.rank_correlation(rows[judge], rows.people, method=words[0].lower(), **names)
            assert found.value == close(entry["computed"][criterion]), (entry["figure"], criterion)


def test_hanna_judges_against_people(published):
    table, expected = published("hanna-stories", "criterion", "question_id", "agent")
    check_judges(table, ["crowd1", "crowd2", "crowd3"], expected)
    for criterion, rows in table.groupby("criterion"):
        figures = expected["by_criterion"][criterion]
        alpha = stats.krippendorff_alpha(rows[list(figures["judge_versus_human_mean"])].T, level="interval")
        assert alpha.value == close(figures["alpha_judges_interval"])


def test_pandalm_fleiss_and_f1(published):
    table, expected = published("pandalm-pairwise", "pair_id")
    assert stats.fleiss_kappa(table[PEOPLE].T).value == close(expected["fleiss_kappa_humans"])
    majority = table[PEOPLE].mode(axis=1)[0]
    for figures in expected["versus_human_majority"]:
        pair = table[figures["a"]], majority
        assert stats.raw_agreement(pair).value == close(figures["agreement"])
        assert stats.cohen_kappa(*pair).value == close(figures["cohen_kappa"])

    def macro_f1(rows):
        table = np.bincount((3 * rows[:, 0] + rows[:, 1]).astype(int), minlength=9).reshape(3, 3)
        return np.mean(2 * table.diagonal() / (table.sum(axis=0) + table.sum(axis=1)))

    codes = {"A": 0, "B": 1, "tie": 2}
    for judge, figures in expected["macro_scores_empty_counted_as_tie"].items():
        rows = np.column_stack([majority.map(codes), table[judge].fillna("tie").map(codes)])
        found = stats.bootstrap_ci(rows, macro_f1)
        assert found.low < found.value == close(figures["f1"])


def test_nq301_fleiss_and_judges_against_people(shared):
    folder = shared / "data/nq301-correctness"
    table, expected = pd.read_csv(folder / "distinct-answers.csv"), json.loads((folder / "expected.json").read_text())
    fleiss = next(entry for entry in expected["published"] if entry["figure"].startswith("Fleiss"))
    two = table[PEOPLE[:2]].T
    for key, ratings in {"dropped": two, "as_0": two.fillna(0), "as_own_category": two.fillna(2)}.items():
        assert stats.fleiss_kappa(ratings).value == close(fleiss[f"computed_empty_{key}"])
    for figures in expected["distinct_answers_csv"]["versus_human_majority"]:
        pair = table[figures["a"]], table.human_final
        assert stats.raw_agreement(pair).value == close(figures["agreement"])
        assert stats.cohen_kappa(*pair).value == close(figures["cohen_kappa"])
