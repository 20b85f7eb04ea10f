"""Short versions of the simulations in benchmarks/. Each floor is the aim less two standard errors."""

import pytest


@pytest.mark.parametrize(
    ("shares", "size", "shared"), [("BALANCED", 1, 0), ("SKEWED", 1, 0), ("FIVE_POINTS", 1, 0), ("BALANCED", 6, 1)]
)
def test_kappa_and_alpha_hold_the_truth_at_thirty_questions(simulation, shares, size, shared):
    script = simulation("interval_coverage")
    for held, withheld in script["coverage"](script[shares], 30, size, shared, runs=200):
        assert 0.882 <= held <= 0.995
        assert withheld < 0.15


def test_raw_agreement_fleiss_and_gwet_allow_for_items_that_share_a_question(simulation):
    script = simulation("agreement_coverage")
    for held, withheld in script["coverage"](script["panel_figures"], script["BALANCED"], 3, 30, 6, 1, runs=100):
        assert (held >= 0.865, withheld) == (True, 0)


def test_noise_between_close_agents_is_not_taken_for_raters_who_disagree(simulation):
    assert simulation("agreement_coverage")["ranking_coverage"](21, 100, 0.1, 0.05, runs=30)[0] >= 0.9


def test_a_difference_keeps_its_coverage_with_few_discordant_questions(simulation):
    script = simulation("comparisons")
    assert script["summary"](script["PAIRED"]["pass/fail, 30 questions, 8% and 0%"], 300)[0] >= 0.93


def test_repeats_raise_no_false_alarms(simulation):
    script = simulation("comparisons")
    held, alarms, _ = script["summary"](script["PAIRED"]["equal variants, 50 questions × 10 repeats"], 300)
    assert (held >= 0.92, alarms <= 0.075) == (True, True)


def test_strengths_allow_for_games_that_share_a_question(simulation):
    strengths, differences, ranks, _ = simulation("comparisons")["tournament"](5, 1, 30, 10, 2, runs=50)
    assert min(strengths, differences, ranks) >= 0.9


def test_a_planned_study_has_its_power(simulation):
    assert simulation("planning")["paired_power"](61, 0.2, 400, discordant=0.3) == pytest.approx(0.8, abs=0.045)
