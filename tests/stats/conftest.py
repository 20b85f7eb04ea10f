import runpy

import pytest

from paths import ROOT


@pytest.fixture
def simulation(few_resamples):
    """The functions of a script in benchmarks/."""
    return lambda name: runpy.run_path(str(ROOT / "benchmarks" / f"{name}.py"))
