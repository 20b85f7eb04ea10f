"""Improve a judge from rulings."""
