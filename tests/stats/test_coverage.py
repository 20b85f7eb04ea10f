"""A short version of benchmarks/interval_coverage.py. The floor is 92% less two standard errors."""

import runpy
from pathlib import Path

import pytest

from juryroom.stats import resampling

simulation = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "interval_coverage.py"))


@pytest.mark.parametrize(
    ("shares", "size", "shared"), [("BALANCED", 1, 0), ("SKEWED", 1, 0), ("FIVE_POINTS", 1, 0), ("BALANCED", 6, 1)]
)
def test_intervals_hold_the_truth_at_thirty_questions(monkeypatch, shares, size, shared):
    monkeypatch.setattr(resampling, "RESAMPLES", 1000)
    for held, withheld in simulation["coverage"](simulation[shares], 30, size, shared, runs=400):
        assert 0.893 <= held <= 0.99
        assert withheld < 0.15
