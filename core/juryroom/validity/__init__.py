"""Whether a score means what it claims."""
