"""Defaults and names that Python, the command line and the pages share. Reading them loads nothing else."""

# Labelling
RATERS_PER_ITEM = 3
ROUND_EXAMPLES = 10
LIVE_ITEMS = 10

# Trying and improving agents and judges
TRIAL_QUESTION = "What is the capital of France?"
PROBED_QUESTIONS = 50
BUDGET = 300

# Contamination
NGRAM_WORDS = 13
OTHER_ORDERS = 24
CHECK_CONCURRENCY = 8

DEMO_SETS = SCIENCE_DEMO, RESEARCH_DEMO, QUIZ_DEMO = "science-demo", "research-demo", "quiz-demo"

# A figure on less than this share of what another rests on is not comparable with it.
LEAST_SHARE = 0.9
