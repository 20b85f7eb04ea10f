import numpy as np
import pytest
import statsmodels.api as sm
from scipy import special

from juryroom.stats import bradley_terry

TRUTH = np.array([1.5, 0.1, 0, -1.6])


def games(count):
    rng = np.random.default_rng(0)
    first = rng.integers(0, 4, count)
    second = (first + rng.integers(1, 4, count)) % 4
    return first, second, (rng.random(count) < special.expit(TRUTH[first] - TRUTH[second])).astype(float)


def logistic(first, second, outcomes):
    """Strengths relative to the last player."""
    return sm.GLM(outcomes, (np.eye(4)[first] - np.eye(4)[second])[:, :3], sm.families.Binomial()).fit()


def test_matches_logistic_regression_with_ties_as_half_wins(few_resamples):
    first, second, outcomes = games(200)
    outcomes[::7], outcomes[::11] = 0.5, 0.3
    expected = np.append(logistic(first, second, outcomes).params, 0)
    strengths = bradley_terry(first, second, outcomes).strengths
    assert [strengths[player].value for player in range(4)] == pytest.approx(expected - expected.mean(), abs=1e-6)


def test_a_difference_has_the_regressions_interval_and_close_players_share_ranks():
    played = games(900)
    ranking, intervals = bradley_terry(*played), logistic(*played).conf_int()
    for player, expected in enumerate(intervals):
        gap, back = ranking.difference(player, 3), ranking.difference(3, player)
        assert (gap.low, gap.high) == (-back.high, -back.low) == pytest.approx(expected, abs=0.04)
    assert ranking.ranks == {0: (1, 1), 1: (2, 3), 2: (2, 3), 3: (4, 4)}


def test_both_orders_of_a_game_count_as_one_question():
    first, second, outcomes = games(200)
    once = bradley_terry(first, second, outcomes).strengths[0]
    both = bradley_terry([*first, *second], [*second, *first], [*outcomes, *1 - outcomes], questions=[*range(200)] * 2)
    twice = both.strengths[0]
    assert (twice.n, twice.questions) == (2 * once.n, once.questions)
    assert (twice.value, twice.low, twice.high) == pytest.approx((once.value, once.low, once.high), abs=0.04)


def test_an_unbeaten_player_gets_a_fit_that_is_labelled_penalised():
    ranking = bradley_terry(list("aaab"), list("bbcc"), [1, 1, 1, 0.5])
    assert ranking.groups[0][0] == "a"
    assert "penalised" in ranking.warning
    assert all("penalised" in strength.method for strength in ranking.strengths.values())


def test_players_who_never_meet_are_not_ranked_together():
    ranking = bradley_terry(list("aaacccz"), list("bbbddda"), [1, 1, 0, 0, 0, 1, None])
    assert (ranking.groups, ranking.n) == ((("a", "b"), ("d", "c")), 6)
    assert "only within its group" in ranking.strengths["a"].warning
    assert (ranking.difference("a", "c").value, ranking.strengths["z"].value) == (None, None)
    assert ranking.difference("a", "c").reason == "no chain of games links a and c"
    assert "z" not in ranking.ranks


def test_no_verdicts_and_one_question_say_so():
    assert bradley_terry(list("a"), list("b"), [None]).reason == "no game has a verdict"
    alone = bradley_terry(list("aaa"), list("bbb"), [1, 1, 0], questions=list("qqq"))
    assert (alone.strengths["a"].value, alone.strengths["a"].low) == (pytest.approx(np.log(2) / 2), None)
    assert alone.ranks["a"] == (1, 2)


@pytest.mark.parametrize(
    ("played", "message"),
    [
        ((list("a"), list("a"), [1]), "two different players"),
        ((list("a"), list("b"), [2]), "from 0 to 1"),
        ((list("ab"), list("b"), [1]), "equally long"),
    ],
)
def test_bad_input_is_refused(played, message):
    with pytest.raises(ValueError, match=message):
        bradley_terry(*played)
