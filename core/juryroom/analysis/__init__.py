"""Figures from a set's ratings."""
