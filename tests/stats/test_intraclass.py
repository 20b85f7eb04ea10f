import json

import numpy as np
import pandas as pd
import pytest

from juryroom.stats import intraclass_correlation

pytestmark = pytest.mark.usefixtures("few_resamples")

FORMS = {"ICC1": (False, False), "ICC2": (True, False), "ICC1k": (False, True), "ICC2k": (True, True)}


def every_form(ratings):
    return {
        name: intraclass_correlation(ratings, two_way=two_way, average=average).value
        for name, (two_way, average) in FORMS.items()
    }


def test_shrout_and_fleiss_table_4():
    ratings = [[9, 6, 8, 7, 10, 6, 1], [2, 1, 4, 1, 5, 2, None], [5, 3, 6, 2, 6, 4, 1], [8, 2, 8, 6, 9, 7, 1]]
    assert every_form(ratings) == pytest.approx({"ICC1": 0.17, "ICC2": 0.29, "ICC1k": 0.44, "ICC2k": 0.62}, abs=0.005)


def test_hanna(shared):
    folder = shared / "data/hanna-stories"
    expected = json.loads((folder / "expected.json").read_text())["by_criterion"]
    for criterion, rows in pd.read_csv(folder / "ratings.csv.gz").groupby("criterion"):
        table = rows.pivot(index="rater", columns=["question_id", "agent"], values="value").filter(like="crowd", axis=0)
        assert every_form(table) == pytest.approx(expected[criterion]["icc_humans"], abs=1e-6)


def test_the_interval_holds_the_truth():
    rng = np.random.default_rng(0)
    found = [intraclass_correlation(rng.normal(size=50) + rng.normal(size=(3, 50))) for _ in range(40)]
    assert sum(one.low < 0.5 < one.high for one in found) >= 35
    assert np.mean([one.high - one.low for one in found]) < 0.4


def test_equal_scores_have_none():
    found = intraclass_correlation([[3] * 5] * 2)
    assert (found.value, "undefined" in found.reason) == (None, True)
