"""The views of the Calibration page."""
