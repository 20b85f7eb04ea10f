"""The demo's three sets: the recorded output of real runs, and model-written reference labels."""
