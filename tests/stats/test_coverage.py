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


@pytest.mark.parametrize(
    "case",
    [(30, 15, 0.95, {"correlation": 0.6}), (100, 15, 0.98, {"correlation": 0.6}), (100, 5, 0.98, {"elsewhere": 0.995})],
)
def test_clustered_rates_hold_near_the_top(simulation, case):
    assert 0.93 <= simulation("hard_cases")["rate_coverage"](*case, runs=400)[0] <= 0.99


@pytest.mark.parametrize("case", [(45, [0, 0, 0.01, 0.04, 0.95]), (30, [0.08, 0, 0, 0.3, 0.62])])
def test_means_hold_on_skewed_scales(simulation, case):
    assert simulation("hard_cases")["scale_coverage"](*case, runs=400)[0] >= 0.93


def test_a_rate_holds_with_one_large_template_beside_single_questions(simulation):
    script = simulation("hard_cases")
    assert script["template_coverage"](*script["TEMPLATES"]["1 of 100, 20 of 1"], runs=300)[0] >= 0.93


@pytest.mark.parametrize("stratified", [False, True])
def test_weighted_kappa_holds_at_fifty_labels_with_wild_scores(simulation, monkeypatch, stratified):
    # The lower end lies so far out in the tail that the usual 400 resamples cannot place it.
    monkeypatch.setattr("juryroom.stats.resampling.RESAMPLES", 2000)
    script = simulation("hard_cases")
    assert script["kappa_coverage"](script["EVEN"], 0.25, 0.7, 50, "quadratic", stratified, runs=1500)[0] >= 0.93


def test_equal_neighbours_are_seldom_told_apart(simulation):
    assert simulation("hard_cases")["neighbour_alarms"](40, runs=400) <= 0.072
