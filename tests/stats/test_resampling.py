from functools import partial

import numpy as np
import pytest

from juryroom.stats import cohen_kappa, gwet_ac1, krippendorff_alpha, resampling

FIGURES = {
    "ordinal alpha": partial(krippendorff_alpha, level="ordinal"),
    "interval alpha": partial(krippendorff_alpha, level="interval"),
    "kappa": lambda ratings, **options: cohen_kappa(*ratings[:2], scale=range(32), weights="quadratic", **options),
    "AC1": gwet_ac1,
}


@pytest.mark.parametrize("outlier", [False, True])
@pytest.mark.parametrize("name", FIGURES)
def test_pooling_many_questions_keeps_the_interval(monkeypatch, name, outlier):
    rng = np.random.default_rng(0)
    questions = np.repeat(range(700), 4)
    ratings = (rng.normal(size=700)[questions] + rng.normal(size=2800) + 0.7 * rng.normal(size=(3, 2800))).round()
    ratings = ratings.clip(-2, 2).astype(int) + 2
    if outlier:
        ratings[0, :4] = 31
    monkeypatch.setattr(resampling, "RESAMPLES", 2000)
    exact = FIGURES[name](ratings, questions=questions)
    monkeypatch.setattr(resampling, "_MOST_TO_WEIGHT", 0)
    pooled = FIGURES[name](ratings, questions=questions)
    assert pooled.low != exact.low
    assert (pooled.low, pooled.high) == pytest.approx((exact.low, exact.high), abs=0.08 * (exact.high - exact.low))
