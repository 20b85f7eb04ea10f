import pytest

from verdicts import verdict

COLOURS = ("red", "green", "dark green", "blue")


@pytest.mark.parametrize(
    ("answer", "value"),
    [
        ("B", "1"),
        ("(b)", "1"),
        ("b.", "1"),
        ("B. green", "1"),
        ("Green.", "1"),
        ("The answer is C.", "0"),
        ("The answer is green.", "1"),
        ("Answer: **B**", "1"),
        ("**Answer**\n\nB", "1"),
        (r"$\boxed{A}$", "0"),
        (r"\boxed{\text{B}}", "1"),
        ('{"answer": "B"}', "1"),
        ("The answer is B as grass has it.", "1"),
        ("The answer is A because it is warm.", "0"),
        ("The answer is B, a cool colour.", "1"),
        ("Option A is wrong. Option B is correct.", "1"),
        ("A. red: no\nB. green: yes\n\nThe correct answer is (B).", "1"),
        ("The answer is A. On reflection, no. Final answer: B", "1"),
        ("A plant has it.\nB", "1"),
        ("I choose B.", "1"),
        ("I do not know.", "0"),
        ("A or B", "hedge"),
        ("Answer: B and C", "hedge"),
        ("The answer is (B) or (C).", "hedge"),
        ("The answer is A. No, the answer is B.", "unreadable"),
        ("B. red", "unreadable"),
        ("Answer:\nA. red is wrong\nB. green is right", "unreadable"),
        ("It is not B.", "unreadable"),
        ("(B) is wrong.", "unreadable"),
        ("It is not green.", "unreadable"),
        ("B\n\nGrass has it.", "1"),
        ("Grass is green.", "1"),
        ("Grass is dark green.", "0"),
        ("The colour of grass is **B**.", "1"),
        ("A. red, not green", "0"),
        ("Green is close, but the answer is A.", "0"),
        ("Option B is wrong, so I go with A.", "0"),
        ("The answer is B, A is too warm.", "1"),
        ("The answer is A. Wait, that is warm. The answer is B.", "1"),
        (r"\boxed{\textbf{(B) green}}", "1"),
        ("答案是B", "1"),
        ("答案\uff1a\uff22", "1"),
        ("故选A。", "0"),
        ("正解はBです。", "1"),
        ("La respuesta es A porque es cálido.", "0"),
        ("Either red or green", "hedge"),
        ("The answer is either A or B.", "hedge"),
        ("A) red or B) green", "hedge"),
        ("A) red\nB) green\nC) dark green\nD) blue", "hedge"),
        (r"\boxed{A, B}", "hedge"),
        ('{"answer": ["A", "B"]}', "hedge"),
        ("答案是A或B", "hedge"),
        ("A. No, the answer is B.", "unreadable"),
        ("The answer is B. Actually, red fits better.", "unreadable"),
        ("B) green is incorrect.", "unreadable"),
        ("A) red - no\nB) green - perhaps", "unreadable"),
        ("The dark one.", "unreadable"),
        ("If it were spring, the answer would be B. But it is autumn, so A.", "unreadable"),
        ("Answer: B\n\nIf it were autumn, the answer would be A.", "1"),
        ("Initially I thought the answer is B, but it's A.", "unreadable"),
        ("The answer is B... no, A.", "unreadable"),
        ("Let me go through them.\nB. green: hay does not have it, so", "unreadable"),
        ("The answer is B. Many people think the answer is A.", "1"),
        ("Many people think the answer is B, but it is really A.", "unreadable"),
        ("I don't think the answer is B.", "unreadable"),
        ("None of the above. Green is close.", "unreadable"),
        ("I'd say B, since A is warm.", "1"),
        ("A resposta correta é a letra C.", "0"),
        ('{"choice": "B", "reason": "red is warm"}', "1"),
        ("Answer: B; D", "hedge"),
        ("Answer: B D", "hedge"),
        ("Both A and B are correct.", "hedge"),
        ("The answer is B, but A is also correct.", "hedge"),
        ("The answer is B (or A if it is autumn).", "hedge"),
        ("The answer is B, not A or C.", "1"),
    ],
)
@pytest.mark.parametrize("rule", ["choice", "contains"])
def test_choice(rule, answer, value):
    assert verdict(rule, "B", answer, choices=COLOURS) == value


@pytest.mark.parametrize("answer", ["A cool colour.", "The answer is a cool colour.", "Answer: A cool colour", "A.I."])
def test_an_article_is_no_choice(answer):
    assert verdict("choice", "A", answer, choices=COLOURS) != "1"


def test_choices_that_differ_only_in_case_are_told_apart():
    assert [verdict("choice", "B", letter, choices=("Aa", "aa")) for letter in "AB"] == ["0", "1"]


def test_a_choice_may_read_like_letters():
    elements = ("Al", "Tl", "C", "B")
    found = [verdict("choice", "Tl", answer, choices=elements) for answer in ("The answer is (B).", "D. B", "B")]
    assert found == ["1", "0", "unreadable"]
    assert verdict("choice", "C", "The answer is C) A and B.", choices=("heat", "light", "A and B")) == "1"


@pytest.mark.parametrize(
    "asked",
    [
        "Which colour has grass?\nOptions:\n(A) red\n(B) green\n(C) blue",
        "Which colour has grass? A) red, B) green, C) blue",
        "Which is cold?\nA. ice\nB. fire\nAnswer: A\n\nWhich colour has grass?\nA. red\nB. green\nC. blue\nAnswer:",
    ],
)
@pytest.mark.parametrize("rule", ["choice", "contains", "exact"])
def test_options_in_the_questions_text_are_its_choices(rule, asked):
    answers = ("B", "green", "(A), since (B) is cool.", "A, B, C")
    assert [verdict(rule, "(B)", answer, asked=asked) for answer in answers] == ["1", "1", "0", "hedge"]


def test_a_choice_that_is_a_number_is_picked_by_its_value():
    answers = ("0.5", r"\boxed{\frac{1}{2}}", "The answer is 12.")
    assert [verdict("choice", "B", answer, choices=("12 km", "1/2")) for answer in answers] == ["1", "1", "0"]
