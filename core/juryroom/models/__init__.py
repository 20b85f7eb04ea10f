"""Agents and judges as DSPy modules, and the embedded engine.

What describes a model (`specs`, `definitions`, `catalog`), the rules and `replies` are light. What calls one loads
DSPy or PyTorch.
"""

import os

# Otherwise DSPy fetches a price table on first use, and the hub's client reports on its surroundings.
os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "true"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

# By default PyTorch's threads spin while they wait for each other. That is a fifth faster on an idle machine,
# and three times slower once a browser wants one of two cores.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
