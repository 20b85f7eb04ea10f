import runpy
from pathlib import Path

import pytest

from juryroom.stats import resampling


@pytest.fixture
def few_resamples(monkeypatch):
    """For simulations, and for tests that look only at estimates."""
    monkeypatch.setattr(resampling, "RESAMPLES", 400)


@pytest.fixture
def simulation(few_resamples):
    """The functions of a script in benchmarks/."""
    return lambda name: runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / f"{name}.py"))
