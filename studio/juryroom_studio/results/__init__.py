"""The views of the Results page, and the parts that Formality shares with them."""
