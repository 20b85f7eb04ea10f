"""Undo an import, rename a set, and delete for good."""
