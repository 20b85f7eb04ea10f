"""Agents: models, the user's code, and HTTP endpoints."""
