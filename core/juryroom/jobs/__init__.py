"""Background jobs, and making many model calls at once."""
