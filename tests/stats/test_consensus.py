import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from juryroom.stats.consensus import dawid_skene


def test_the_beliefs_approach_bayes_rule_under_the_true_error_rates():
    rng, shares = np.random.default_rng(0), np.array([0.5, 0.3, 0.2])
    confusions = [0.4 * rng.dirichlet([1, 1, 1], 3) + 0.6 * np.eye(3) for _ in range(4)]
    truth = rng.choice(3, 40_000, p=shares)
    said = np.array([(rng.random((len(truth), 1)) > own[truth].cumsum(axis=1)).sum(axis=1) for own in confusions])
    given = rng.random(said.shape) > 0.2
    exact = shares * np.prod(
        [np.where(g[:, None], c.T[s], 1) for c, s, g in zip(confusions, said, given, strict=True)], 0
    )
    exact /= exact.sum(axis=1, keepdims=True)
    found, rated = dawid_skene(np.where(given, said, np.nan), scale=range(3)), given.any(axis=0)
    assert np.abs(found - exact)[rated].mean() < 0.005
    assert np.isnan(found[~rated]).all()


@pytest.mark.parametrize("shared_errors", [0, 0.08])
def test_planted_errors_rank_first(shared_errors):
    areas = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        truth, planted = rng.random(1000) < 0.5, rng.random(1000) < 0.05
        misled = truth ^ (rng.random(1000) < shared_errors)
        judges = misled ^ (rng.random((4, 1000)) < np.array([[0.05], [0.1], [0.2], [0.3]]))
        person = (truth ^ planted).astype(int)
        beliefs = dawid_skene(np.vstack([person, judges]), scale=[0, 1])
        areas.append(roc_auc_score(planted, 1 - beliefs[np.arange(1000), person]))
    assert np.mean(areas) > 0.9


def test_it_takes_words_and_needs_three_raters():
    ratings = [["yes", "no"], ["yes", "no"], ["yes", None]]
    assert list(dawid_skene(ratings, scale=["no", "yes"]).argmax(axis=1)) == [1, 0]
    with pytest.raises(ValueError, match="at least 3 raters, not 2"):
        dawid_skene([*ratings[:2], [None, None]], scale=["no", "yes"])
