"""Formality variants: other wordings of a question."""
