"""Planning runs, carrying them out, and watching them."""
