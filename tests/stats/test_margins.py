"""The paired test of non-inferiority."""

import runpy

import numpy as np
import pytest
import scipy

from juryroom.stats import margins
from paths import ROOT

SIMULATED = runpy.run_path(str(ROOT / "benchmarks" / "baseline.py"))


def gaps_of(gains, losses, questions):
    return np.repeat([1.0, -1.0, 0.0], [gains, losses, questions - gains - losses]), *[np.arange(questions)] * 2


@pytest.mark.parametrize(("gains", "losses", "n"), [(0, 0, 30), (0, 1, 44), (5, 0, 50), (12, 20, 100), (3, 3, 500)])
def test_on_passes_and_fails_it_is_a_little_wider_than_tangos_score_interval(gains, losses, n):
    def statistic(gap):
        b = -gains - losses + (2 * n - gains + losses) * gap
        loss = (np.sqrt(b**2 + 8 * n * losses * gap * (1 - gap)) - b) / (4 * n)
        return (gains - losses - n * gap) / np.sqrt(n * (2 * loss + gap * (1 - gap)))

    t = scipy.stats.t.ppf(0.975, n - 1)
    expected = scipy.optimize.brentq(lambda gap: statistic(gap) - t, -0.99, (gains - losses) / n - 1e-6)
    wider = expected - margins.lowest_difference(*gaps_of(gains, losses, n), 1)
    assert -1e-6 < wider < (1e-6 if gains == 0 else 0.75 / n)


@pytest.mark.parametrize(("n", "margin", "others"), [(30, 0.1, 0.04), (100, 0.05, 0), (100, 0.1, 0.3)])
def test_the_exact_chance_of_a_wrong_pass_is_under_5_percent(n, margin, others):
    counts = np.array(
        [(gains, losses, n - gains - losses) for gains in range(n + 1) for losses in range(n + 1 - gains)]
    )
    chances = scipy.stats.multinomial.pmf(counts, n, [others / 2, margin + others / 2, 1 - margin - others])
    likely = chances > 1e-6
    fails = [margins.lowest_difference(*gaps_of(*own[:2], n), 1) <= -margin for own in counts[likely]]
    assert 0 < 1 - chances[likely] @ fails <= 0.03


def test_a_conversation_counts_once():
    gaps, questions, _ = gaps_of(4, 2, 30)
    copied = margins.lowest_difference(np.repeat(gaps, 5), np.arange(150), np.repeat(questions, 5), 1)
    assert copied == pytest.approx(margins.lowest_difference(gaps, questions, questions, 1))


@pytest.mark.parametrize("name", SIMULATED["STUDIES"])
def test_an_agent_that_is_worse_by_the_margin_seldom_passes(name):
    study, tried = SIMULATED["STUDIES"][name]
    rates = [SIMULATED["pass_rate"](study, size, tried[-1], tried[-1], 1000) for size in (30, 100)]
    assert max(rates) <= 0.05
    assert SIMULATED["pass_rate"](study, 500, 0, tried[-1], 50) > 0.9


def test_the_questions_that_it_asks_for_settle_four_cases_in_five():
    needed = margins.questions_to_show(*gaps_of(5, 5, 50), 1, 0.05)
    study, _ = SIMULATED["STUDIES"]["Pass/fail, 4% more differ"]
    power = SIMULATED["pass_rate"](lambda *given: study(*given, others=0.2), needed, 0, 0.05, 400)
    assert 0.74 < power < 0.86
    assert margins.questions_to_show(*gaps_of(0, 5, 50), 1, 0.05) is None
