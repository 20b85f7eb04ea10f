import runpy
from pathlib import Path

import pytest


@pytest.fixture
def simulation(few_resamples):
    """The functions of a script in benchmarks/."""
    return lambda name: runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / f"{name}.py"))
