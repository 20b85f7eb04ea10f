"""Settling disagreements: the queue, and rulings."""
