"""Getting questions and ratings into a set, and out again."""
