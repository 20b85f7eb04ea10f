"""The views of the Validity page."""
