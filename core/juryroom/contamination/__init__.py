"""Whether a model has seen the questions, and what to do if it has."""
