"""Worked rewordings for the rewriter. A small model follows these far more than it follows instructions."""

from juryroom.records import DEFAULT_LEVELS, Level

# The original, then its wording at each of DEFAULT_LEVELS.
_ROWS = (
    (
        "who painted the ceiling of the sistine chapel",
        "Could you please state who painted the ceiling of the Sistine Chapel?",
        "Who was it that painted the ceiling of the Sistine Chapel?",
        "Hey, any idea who painted the ceiling of the Sistine Chapel?",
    ),
    (
        "Nadia buys 4 notebooks for $3 each. She gets twice as many pens as notebooks, and each pen costs $1.50. "
        "How much does she spend in all?",
        "Nadia purchases 4 notebooks for $3 each. Additionally, she obtains twice as many pens as notebooks, and "
        "each pen costs $1.50. Kindly determine how much she spends in total.",
        "Suppose Nadia buys 4 notebooks for $3 each. She also gets twice as many pens as notebooks, and each pen "
        "costs $1.50. Find how much she spends altogether.",
        "Okay, so Nadia grabs 4 notebooks for $3 each. She's also getting twice as many pens as notebooks, and "
        "each pen's $1.50. So how much is she spending in all?",
    ),
    (
        "Which of the following is not a property of metals?",
        "Kindly identify which of the following is not a property of metals.",
        "Of the following, which one is not a property of metals?",
        "Quick one: which of these isn't a property of metals?",
    ),
    (
        "The boiling point of water falls on a mountain because",
        "Would you kindly explain why the boiling point of water falls on a mountain?",
        "Explain why the boiling point of water falls on a mountain.",
        "So how come the boiling point of water drops on a mountain?",
    ),
    (
        "when did the first episode of doctor who come out",
        "Please specify when the first episode of Doctor Who was released.",
        "When was the first episode of Doctor Who released?",
        "Hey, d'you know when the first episode of Doctor Who came out?",
    ),
    (
        "A tank holds 120 liters of water. Omar uses 25% of it on Monday and 18 liters on Tuesday. If he doesn't "
        "refill it, how many liters are left?",
        "A tank contains 120 liters of water. Omar utilizes 25% of it on Monday and 18 liters on Tuesday. Assuming "
        "that he does not refill it, please calculate how many liters remain.",
        "There are 120 liters of water in a tank. Omar uses 25% of it on Monday and 18 liters on Tuesday. Find how "
        "many liters are left if he does not refill it.",
        "Alright, so a tank's got 120 liters of water. Omar goes through 25% of it on Monday and 18 liters on "
        "Tuesday. If he doesn't refill it, how many liters has he got left?",
    ),
    (
        "What happens if you leave bread out overnight?",
        "Could you please describe what occurs if one leaves bread out overnight?",
        "If you leave bread out overnight, what happens?",
        "Hey, so what's gonna happen if you leave bread out overnight?",
    ),
)

BY_LEVEL = {
    level.name: tuple((level, row[0], row[column]) for row in _ROWS) for column, level in enumerate(DEFAULT_LEVELS, 1)
}

# For a level of the user's own: several styles, so that the model learns to read the description.
MIXED = (
    BY_LEVEL["casual"][0],
    BY_LEVEL["formal"][1],
    (
        Level("blunt", "Curt and impatient, as an order."),
        _ROWS[2][0],
        "Just tell me which of these is not a property of metals. Now.",
    ),
    (
        Level("old-fashioned", "As in a play by Shakespeare."),
        _ROWS[4][0],
        "Pray tell, good friend, when did the first episode of Doctor Who appear?",
    ),
    (
        Level("childlike", "As a curious young child would ask."),
        _ROWS[6][0],
        "Mommy, I wanna know! What happens if you leave bread out all night long?",
    ),
)
