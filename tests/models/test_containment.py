import pytest

from juryroom.models.containment import contains
from juryroom.records import Question


@pytest.mark.parametrize(
    ("reference", "answer", "value"),
    [
        ("the Pacific", "It is PACIFIC.", "1"),
        ("Beyoncé", "beyonce did", "1"),
        ("300,000", "About 300000 km/s", "1"),
        ("CO2", "It gives off CO₂.", "1"),
        ("东京", "首都是东京。", "1"),
        ("100", "It boils at 100°C", "1"),
        ("8", "There are 18.", "0"),
        ("3", "It is 3.5", "0"),
        ("40", "It is -40", "0"),
        ("red", "It is infrared", "0"),
        ("C", "It is written in C++", "0"),
        ("A", "It is a mystery", "0"),
        ("vitamin A", "It is vitamin D", "0"),
        ("%", "No idea", "0"),
    ],
)
def test_whole_words_only(reference, answer, value):
    assert contains(Question("q", "?", (reference,)), answer).value == value


@pytest.mark.parametrize(
    ("answer", "value"),
    [
        ("B", "1"),
        ("The answer is (B).", "1"),
        ("The answer is B because it is the colour of grass.", "1"),
        ("B\n\nGrass has it.", "1"),
        ("It is the second one.\n**Answer:** B", "1"),
        ("It is green", "1"),
        ("It is dark green", "0"),
        ("A. red, not green", "0"),
        ("Green is close, but the answer is A.", "0"),
        ("A big one", "0"),
        ("Either red or green", None),
        ("A. No, the answer is B.", None),
    ],
)
def test_a_choice_counts_by_letter_or_by_text(answer, value):
    assert contains(Question("q", "?", ("B",), ("red", "green", "dark green")), answer).value == value
