from functools import partial

import numpy as np
import pytest

from juryroom.stats import cohen_kappa, gwet_ac1, krippendorff_alpha, rank_correlation, resampling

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


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["spearman", "kendall"])
@pytest.mark.parametrize("labelled", [700, 12, 2])
def test_pooling_keeps_the_ties_and_the_gaps_among_agents_means(monkeypatch, method, labelled):
    """Two agents always score alike, and the second rater may have few questions."""
    rng = np.random.default_rng(0)
    judge, person = rng.binomial(4, np.linspace(0.4, 0.6, 6), (2, 700, 6)).astype(float)
    judge[:, 1], person[:, 1] = judge[:, 0], person[:, 0]
    person[labelled:] = np.nan
    draws = []
    monkeypatch.setattr(resampling, "RESAMPLES", 4000)
    monkeypatch.setattr(resampling, "with_interval", lambda result, drawn, *_: draws.append(drawn) or result)
    for most in (2000, 0):
        monkeypatch.setattr(resampling, "_MOST_TO_WEIGHT", most)
        where = {"agents": np.tile(range(6), 700), "questions": np.repeat(range(700), 6)}
        rank_correlation(judge.ravel(), person.ravel(), method=method, **where)
    exact, pooled = draws
    assert not np.array_equal(exact, pooled, equal_nan=True)
    assert np.isnan(pooled).mean() == pytest.approx(np.isnan(exact).mean(), abs=0.025)
    for figure in (np.nanmean, np.nanstd):
        assert figure(pooled) == pytest.approx(figure(exact), abs=0.015)


@pytest.mark.parametrize("picks", [None, 300])
@pytest.mark.parametrize("copies", [[1] * 30, [3, 1, 2], [400, 100]])
def test_kept_counts_are_the_same_draws_and_leave_the_stream_in_the_same_place(monkeypatch, copies, picks):
    def draws():
        resampler = resampling.Resampler(3)
        return np.hstack([np.vstack([*resampler.counts(np.array(copies), picks=picks)]), resampler.weights(np.ones(2))])

    monkeypatch.setattr(resampling, "RESAMPLES", 500)
    first, again = draws(), draws()
    monkeypatch.setattr(resampling, "_CELLS_AT_ONCE", 900)
    assert np.array_equal(first, again) and np.array_equal(first, draws())
    assert set(first[:, :-2].sum(axis=1)) == {picks or sum(copies)}
