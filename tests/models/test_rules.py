import json
import subprocess
import sys
import time

import pytest

from juryroom import JuryroomError
from juryroom.models import rules
from juryroom.models.containment import contains
from juryroom.records import Question

COLOURS = ("red", "green", "dark green", "blue")


def verdict(rule, reference, answer, *, choices=(), asked="?", **settings):
    outcome = rules.apply(rule, Question("q", asked, (reference,) if reference else (), choices), answer, **settings)
    return outcome.value if outcome.status == "rated" else outcome.status


@pytest.mark.parametrize(
    ("rule", "settings", "message"),
    [
        ("fuzzy", {}, "Choose one of: exact, contains, numeric, choice, regex"),
        ("regex", {}, "needs a pattern"),
        ("regex", {"pattern": "(a"}, "not a regular expression"),
        ("regex", {"pattern": "(a)(b)"}, "2 capture groups"),
        ("exact", {"pattern": "a"}, "takes no pattern"),
        ("regex", {"pattern": "a", "tolerance": "1"}, "takes no tolerance"),
        *[("numeric", {"tolerance": text}, "not a tolerance") for text in ("-1", "nan", "1,000", "%", "1e999999")],
    ],
)
def test_bad_settings_are_refused(rule, settings, message):
    with pytest.raises(JuryroomError, match=message):
        rules.check(rule, **settings)


def test_a_rule_skips_a_question_that_it_does_not_suit():
    assert {verdict(rule, None, "4") for rule in ("exact", "contains", "numeric", "choice")} == {"skipped"}
    assert verdict("regex", None, "4", pattern=r"(\d)") == "skipped"
    assert verdict("choice", "B", "B") == verdict("choice", "pink", "B", choices=COLOURS) == "skipped"
    for reference in ("Paris", "Apollo 11", "One Direction", "3 Doors Down", "3-4", "12/25/2020", "1.2.3", "2 thirds"):
        assert verdict("numeric", reference, "1") == "skipped", reference


def test_contains_gives_the_containment_judges_outcome():
    question = Question("q", "?", ("the Pacific",))
    assert rules.apply("contains", question, "It is PACIFIC.") == contains(question, "It is PACIFIC.")


@pytest.mark.parametrize(
    ("reference", "answer", "value"),
    [
        ("Paris", "  PARIS!\n", "1"),
        ("Beyoncé", "Beyonce\u0301.", "1"),
        ("Straße", "STRASSE", "1"),
        ("东京", "东京。", "1"),
        ("Paris", "It is Paris", "0"),
        ("5", "-5", "0"),
        ("5", ".5", "0"),
        ("102", "10²", "0"),
        ("C", "C++", "0"),
        ("?", "!", "0"),
        (".", "", "0"),
    ],
)
def test_exact(reference, answer, value):
    assert verdict("exact", reference, answer) == value


def test_exact_takes_a_choice_by_letter_or_by_text():
    assert [verdict("exact", "green", answer, choices=COLOURS) for answer in ("b", "Green", "A")] == ["1", "1", "0"]


@pytest.mark.parametrize(
    ("reference", "answer"),
    [
        ("18", "9 * 2 = <<9*2=18>>18 a day, from 9 eggs.\n#### 18"),
        ("9 * 2 = 18, from 9 eggs.\n#### 18", "18.0"),
        ("18", "#### 1. Eggs\nShe has 9.\n#### 2. Money\nThe answer is 18."),
        ("18", r"With 9 eggs she makes $\boxed{\$18}$ in 1 day."),
        ("1200.5", "The answer is $1,200.50"),
        ("1,200", "1200"),
        ("1200", r"\boxed{1{,}200}"),
        ("1200", "The answer is 1 200."),
        ("1200.5", "1.200,50 €"),
        ("3,5", "3.5"),
        ("72", "She sold 48, then 24. She sold **72** clips in 2 months."),
        ("72", "48 + 24 = 72"),
        ("72", "1. She sold 48.\n2. Then 24.\nSo she sold 72 clips. I hope that helps!"),
        ("72", "72\n\nShe sold 48 and then 24."),
        ("72", "**Answer:** 72 because she sold 48 and 24"),
        ("72", "The answer is 48 + 24 = 72 (for 2 months)."),
        ("72", "The answer is 70. No, I slipped. Final answer: 72"),
        ("72", '{"answer": 72, "unit": "clips"}'),
        ("72", "<answer>72</answer>"),
        ("80", "The two trains cover 80km."),
        ("-4", "It falls to −4 °C."),
        ("-4", "The answer is -$4"),
        ("-4", "minus four"),
        ("0.75", "3/4"),
        ("3/4", r"\boxed{\dfrac{3}{4}}"),
        ("2.5", "2 1/2 cups"),
        ("2.5", "2½"),
        ("0.5", ".5"),
        ("25", "25%"),
        ("0.25", "25 percent"),
        ("25%", "0.25"),
        ("300000000", "3e8"),
        ("3e8", r"$3 \times 10^{8}$ m/s"),
        ("0.0015", "1.5 × 10⁻³"),
        ("1500000", "1.5 million"),
        ("three", "I count 3."),
        ("21", "There are twenty-one."),
        ("12 km", "12"),
        ("12", "12 m²"),
        ("12", "答案是12。"),
    ],
)
def test_the_final_number_is_found(reference, answer):
    assert verdict("numeric", reference, answer) == "1"
    assert verdict("numeric", "987", answer) == "0"


@pytest.mark.parametrize(
    ("reference", "answer"),
    [
        ("1.2", "1,200"),
        ("1200", "1.200"),
        ("1,200", "1.2"),
        ("1,200", "1.200"),
        ("123", "1,2,3"),
        ("4", "The answer is 3 or 4."),
        ("4", "The answer is 3-4"),
        ("4", "The answer is 4 (or maybe 5)."),
        ("3", "x = 2 or x = 3"),
        ("4", r"\boxed{3} or \boxed{4}"),
        ("5", "The answer is not 5."),
        ("5", "It is more than 5"),
        ("5", "It is not **5** but 6."),
        ("2", r"\boxed{\sqrt{2}}"),
        ("2", r"\boxed{2\pi}"),
        ("2", "2^10"),
        ("2", "2 + 2"),
        ("2", "two thirds"),
        ("5", "5k"),
        ("5", "5 million"),
        ("30", "3:30"),
        ("0.5", "0.5%"),
        ("0.5", "Half of it."),
        ("1", "1/0"),
        ("1", "1e999999999"),
        ("9", "She makes $18. This is because she sells 9 eggs."),
        ("9", "She makes $18. This is because she sells 16 - 7 = 9 eggs."),
        ("70", "The answer is 70. Wait, I slipped: it is 72."),
        ("3", "So she makes $18 in 3 days."),
    ],
)
def test_an_ambiguous_number_is_no_verdict(reference, answer):
    assert verdict("numeric", reference, answer) == "unreadable"


@pytest.mark.parametrize(
    ("reference", "answer", "tolerance", "value"),
    [
        ("0.3", "0.4", "0.1", "1"),
        ("0.3", "0.4001", "0.1", "0"),
        ("-200", "-202", "1%", "1"),
        ("200", "197.99", "1%", "0"),
        ("0", "0.001", "1%", "0"),
        ("1/3", "0.333", None, "0"),
        ("1/3", "0.333", "1e-3", "1"),
        ("1,200", "1,300", "1", "0"),
        ("9007199254740993", "9007199254740992", None, "0"),
        ("1", "No one knows.", None, "0"),
    ],
)
def test_tolerances_are_exact_at_their_edge(reference, answer, tolerance, value):
    assert verdict("numeric", reference, answer, tolerance=tolerance) == value


def test_the_question_settles_the_unit():
    assert verdict("numeric", "5", "5 million", asked="How many millions live there?") == "1"
    assert verdict("numeric", "0.5", "0.5%", asked="What percentage is lost?") == "1"
    assert verdict("numeric", "B", "B", choices=("10", "20")) == "1"


def test_worked_solutions_are_never_misread(shared):
    lines = (shared / "data/question-files/gsm8k-test-100.jsonl").read_text().splitlines()
    solutions = [json.loads(line)["answer"] for line in lines]
    assert {verdict("numeric", solution.rpartition("#### ")[2], solution) for solution in solutions} == {"1"}
    unmarked = [verdict("numeric", solution, solution.rpartition("####")[0]) for solution in solutions]
    assert unmarked.count("1") >= 80
    assert unmarked.count("0") == 0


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
        ("A or B", "unreadable"),
        ("Answer: B and C", "unreadable"),
        ("The answer is (B) or (C).", "unreadable"),
        ("The answer is A. No, the answer is B.", "unreadable"),
        ("B. red", "unreadable"),
        ("Answer:\nA. red is wrong\nB. green is right", "unreadable"),
        ("It is not B.", "unreadable"),
        ("(B) is wrong.", "unreadable"),
        ("It is not green.", "unreadable"),
    ],
)
def test_choice(answer, value):
    assert verdict("choice", "B", answer, choices=COLOURS) == value


@pytest.mark.parametrize("answer", ["A cool colour.", "The answer is a cool colour.", "Answer: A cool colour", "A.I."])
def test_an_article_is_no_choice(answer):
    assert verdict("choice", "A", answer, choices=COLOURS) != "1"


def test_choices_that_differ_only_in_case_are_told_apart():
    assert [verdict("choice", "B", letter, choices=("Aa", "aa")) for letter in "AB"] == ["0", "1"]


def test_a_pattern_alone_needs_no_reference():
    assert not rules.needs_reference("regex", r"(?:\d+) km")
    assert [verdict("regex", None, answer, pattern=r"\d+ km") for answer in ("It is 12 km.", "Far.")] == ["1", "0"]


@pytest.mark.parametrize(
    ("answer", "value"), [("=Rome =PARIS", "1"), ("=Paris =Rome", "0"), ("Paris", "0"), ("=", "0")]
)
def test_the_last_capture_is_compared(answer, value):
    assert verdict("regex", "Paris", answer, pattern=r"=(\w+)?") == value


@pytest.mark.parametrize("answer", ["a" * 80 + "!", ("a" * 20 + "!b") * 5000], ids=["one slow match", "many"])
def test_a_slow_pattern_fails_the_call(monkeypatch, answer):
    monkeypatch.setattr(rules, "PATTERN_SECONDS", 0.1)
    assert verdict("regex", "b", answer, pattern="(?:a|aa)+$|(b)") == "failed"


@pytest.mark.parametrize("rule", ["exact", "numeric", "choice"])
@pytest.mark.parametrize(
    "piece", ["1", "1,", "111 ", "answer is ", "\\boxed{", "\n", "Answer:\nA. ", "2 (3 ", "**", "= or "]
)
def test_an_answer_that_repeats_itself_is_read_quickly(rule, piece):
    start = time.process_time()
    verdict(rule, "7", piece * (50_000 // len(piece)), choices=("7", "8"))
    assert time.process_time() - start < 3


def test_the_rules_load_no_model_library():
    code = "import sys, juryroom.models.rules; sys.exit('dspy' in sys.modules or 'pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
