"""Agents and judges, and the models behind them. `client.Client` is the way in.

`specs`, `definitions`, `rules` and `embedded.catalog` load quickly. Whatever calls a model loads DSPy or PyTorch.
"""

import os

# Otherwise DSPy fetches a price table on first use, and the hub's client reports on its surroundings.
os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "true"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

# By default PyTorch's threads spin while they wait for each other. That is a fifth faster on an idle machine,
# and three times slower once a browser wants one of two cores.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
