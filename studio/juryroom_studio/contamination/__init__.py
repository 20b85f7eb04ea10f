"""The views of the Contamination page."""
