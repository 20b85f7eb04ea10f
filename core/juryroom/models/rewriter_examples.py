"""Worked rewordings for the rewriter. A small model follows these far more than it follows instructions."""

from juryroom.domain.records import DEFAULT_LEVELS, Level

# Each row is an original, then its wording at each of DEFAULT_LEVELS.
_QUESTIONS = (
    (
        "who painted the ceiling of the sistine chapel",
        "Could you please state who painted the ceiling of the Sistine Chapel?",
        "Tell me who painted the ceiling of the Sistine Chapel.",
        "Hey, any idea who painted the ceiling of the Sistine Chapel?",
    ),
    (
        "Which of the following metals is not magnetic?",
        "Kindly identify which of the following metals is not magnetic.",
        "Tell me which of the following metals is not magnetic.",
        "Okay, so which of these metals isn't magnetic?",
    ),
    (
        "How many more than Omar does she have after 2 days?",
        "Please calculate how many more than Omar she possesses after 2 days.",
        "Find how many more than Omar she has after 2 days.",
        "Any idea how many more than Omar she's got after 2 days?",
    ),
    (
        "Ice floats on water because",
        "Please explain why ice floats on water.",
        "Explain why ice floats on water.",
        "So how come ice floats on water?",
    ),
    (
        "when does the last train leave paris",
        "Would you kindly indicate when the last train leaves Paris?",
        "Tell me when the last train leaves Paris.",
        "Hey, d'you know when the last train leaves Paris?",
    ),
    (
        'Did Caesar really say "The die is cast"?',
        'Could you please advise whether Caesar really said "The die is cast"?',
        'Can you tell me whether Caesar really said "The die is cast"?',
        'Hey, any idea if Caesar really said "The die is cast"?',
    ),
    (
        'Which poet was the last to write, "Hope is a thing with wings"?',
        'Kindly state which poet was the last to write, "Hope is a thing with wings".',
        'Tell me which poet was the last to write, "Hope is a thing with wings".',
        'Hey, any idea which poet was the last to write, "Hope is a thing with wings"?',
    ),
)
_STATEMENTS = (
    (
        "Nadia buys 4 notebooks for $3 each.",
        "Nadia purchases 4 notebooks for $3 each.",
        "Nadia buys 4 notebooks for $3 each.",
        "Nadia grabs 4 notebooks for $3 each.",
    ),
    (
        "She has twice as many pens as Omar, but she doesn't need them.",
        "She possesses twice as many pens as Omar, but she does not require them.",
        "She has twice as many pens as Omar, but she does not need them.",
        "She's got twice as many pens as Omar, but she doesn't need them.",
    ),
    (
        "On Monday he uses 25% of the water, and then he gets 18 liters more.",
        "On Monday he utilizes 25% of the water, and subsequently he obtains 18 liters more.",
        "On Monday he uses 25% of the water, and then he gets 18 more liters.",
        "On Monday he goes through 25% of the water, and then he gets 18 more liters.",
    ),
    (
        "There are three children in each of the 12 boats.",
        "Each of the 12 boats contains three children.",
        "Each of the 12 boats has three children in it.",
        "There's three kids in each of the 12 boats.",
    ),
)
_OTHER_STYLES = (
    (Level("blunt", "Curt and impatient."), _QUESTIONS[1][0], "Just tell me which of these metals is not magnetic."),
    (
        Level("old-fashioned", "As in a play by Shakespeare."),
        _QUESTIONS[4][0],
        "Pray tell, good friend, when doth the last train leave Paris?",
    ),
    (
        Level("childlike", "As a curious young child would ask."),
        _QUESTIONS[3][0],
        "Mommy, I wanna know! Why does ice float on water?",
    ),
)


def shown(level: Level, *, statement: bool) -> list[tuple[Level, str, str]]:
    """Each example's level, original and rewording."""
    rows = _STATEMENTS if statement else _QUESTIONS
    for column, known in enumerate(DEFAULT_LEVELS, 1):
        if known.name == level.name.casefold():
            return [(level, row[0], row[column]) for row in rows]
    # For a level of the user's own: several styles, so that the model has to read the description.
    formal, _, casual = DEFAULT_LEVELS
    return [(formal, rows[0][0], rows[0][1]), *(() if statement else _OTHER_STYLES), (casual, rows[2][0], rows[2][3])]
