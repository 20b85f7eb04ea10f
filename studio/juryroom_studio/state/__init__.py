"""Who is at this browser, what they have chosen, and their cached reads."""
