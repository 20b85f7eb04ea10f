"""When a judge's kappa is held against the threshold, and how sure the interval must then be."""

LOOKS = (50, 100, 200, 400, 800)
