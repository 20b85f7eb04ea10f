import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from juryroom.models.reader import algebra
from verdicts import verdict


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
        ("1200", "1'200"),
        ("60", "```python\nanswer = 0\n```\nSo the speed is 60."),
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
        ("One", "The song is called One."),
        ("21", "There are twenty-one."),
        ("12 km", "12"),
        ("12", "12 m²"),
        ("12", "答案是12。"),
        ("31", "The bill is $31.00."),
        ("0.75", r"\boxed{\frac34}"),
        ("-4", r"\boxed{- 4}"),
        ("18", r"\boxed{\sqrt{324}}"),
        ("18", r"First \boxed{9}, then double it." "\nFinal answer: \\boxed{18}"),
        ("18", "## Final Answer\n\nAfter 3 steps we get\n\n$$\\boxed{18}$$"),
        ("18", r'{"working": "9 eggs", "answer": "\boxed{18}"}'),
        ("18", "Answer: She has 16 eggs. She sells 9. So she makes $18."),
        ("18", "The answer is 17. Wait, I slipped. The answer is 18."),
        ("18", "The answer is 18 dollars on each of the days. She sells 9 eggs at $2."),
        ("0.5", "1/2 or 0.5"),
        ("120", "one hundred and twenty"),
        ("1200300", "one million two hundred thousand three hundred"),
        ("30000", "答案是3万"),
        ("35000", "三万五千"),
        ("120000000", "1억 2천만"),
        ("3000000", "Es sind 3 Millionen."),
        ("18", "الإجابة هي \u0661\u0668"),
        ("18", "정답은 18입니다."),
        ("12 km", "12,000 metres"),
        ("8", "8 M\u0130LE"),
        ("$0.75", "75 cents"),
        ("60 mph", "60 miles per hour"),
        ("100 degrees Celsius", "It boils at 212°F at 1 atm."),
        ("37", "98.6°F (37°C)"),
    ],
)
@pytest.mark.parametrize("rule", ["numeric", "contains"])
def test_the_final_number_is_found(rule, reference, answer):
    assert verdict(rule, reference, answer) == "1"
    assert verdict(rule, "987", answer) == "0"


@pytest.mark.parametrize(
    ("reference", "answer"),
    [
        ("1.2", "1,200"),
        ("1200", "1.200"),
        ("1,200", "1.2"),
        ("1,200", "1.200"),
        ("123", "1,2,3"),
        ("4", "The answer is 3-4"),
        ("5", "The answer is not 5."),
        ("5", "It is more than 5"),
        ("5", "It is not **5** but 6."),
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
        ("9", "She makes $18.\n\nIn detail:\n- Eggs left: 16 - 7 = 9"),
        ("126", "She makes $18 a day. Over a week that would be 18 × 7 = $126."),
        ("16", "9 × 2 = 18\n\nLet me double-check:\n3 + 4 + 9 = 16"),
        ("18", "I can't confirm that it is 18."),
        ("18", "18 is wrong."),
        ("18", "The answer is between 16 and 18."),
        ("0", "Venus has no moons."),
        ("3.14", "3.14159"),
        ("0.25", "1 in 4"),
        ("-5", "It decreased by 5."),
        (r"\frac{\pi}{3}", r"\boxed{60^\circ}"),
        ("60", r"\boxed{60\,\text{km}\,\text{h}^{-1}}"),
        (r"O(n \log n)", "It runs in O(n log n) time."),
        (r"(-\infty, 2] \cup (3, \infty)", r"\boxed{x \le 2 \text{ or } x > 3}"),
        ("1/3", "0.333"),
        (r"\sqrt{2}", "1.414"),
        ("12 km", "12 kg"),
        ("300 ad", "300 BC"),
        ("150", "2 hours and 30 minutes"),
        ("18", r"The answer is not \boxed{18}."),
        ("18", r"\boxed{9} is the first step, and then comes \boxed{18}."),
        ("36", "So she sells 18 eggs, or $36."),
        ("3", "Die Antwort ist drei."),
        ("35000", "三万五"),
        ("1", "That is a hard one."),
        ("5", "GPT-5 cannot say."),
        ("3, 5, 7", "7, 5, 3"),
        ("52_8", "52_6"),
        (r"\pi", r"\boxed{\frac{1}{}}"),
    ],
)
def test_an_ambiguous_number_is_no_verdict(reference, answer):
    assert verdict("numeric", reference, answer) == "unreadable"


@pytest.mark.parametrize(
    "answer",
    [
        "7 or 8",
        "5 or 6",
        "Either 7 or 8.",
        "6, 7 or 8",
        "The answer is 7 (or maybe 8).",
        "The answer is 7, maybe 8.",
        "x = 7 or x = 8",
        "$7 or $8",
        "7 eggs or 8 eggs",
        r"\boxed{7} or \boxed{8}",
        r"$\boxed{7}$ or 8",
        "答案是7或8",
    ],
)
@pytest.mark.parametrize("rule", ["numeric", "contains"])
def test_alternatives_are_a_hedge(rule, answer):
    assert verdict(rule, "7", answer) == "hedge"


def test_alternatives_that_are_all_accepted_pass():
    assert verdict("numeric", ("7", "8"), "7 or 8") == "1"


@pytest.mark.parametrize(
    ("reference", "answer"),
    [
        ("2", r"\boxed{\frac{\pi}{2}}"),
        ("2", r"So we get $\frac{x}{2}$."),
        ("2", r"\boxed{\sqrt{2}}"),
        ("2", r"The area is 2\pi."),
        ("2", "2^10"),
        ("1", r"\boxed{x + 1}"),
        ("1", r"The result is $(1, \infty)$."),
        ("4", r"\boxed{- 4}"),
        ("3", "The answer is 3/4."),
        ("3", "答案是3万"),
        ("18", r"\boxed{18!}"),
        ("18", "18 is tempting. The answer is 20."),
        ("18", "Answer: 18 eggs are laid. She eats 3. So 15 are left."),
        ("12 km", "12 m"),
        ("12 km", r"\boxed{12 \text{ miles}}"),
        ("60 mph", "60 km/h"),
        ("0.0000001", r"\boxed{2^{-23}}"),
    ],
)
@pytest.mark.parametrize("rule", ["numeric", "contains"])
def test_an_answer_that_only_holds_the_references_digits_fails(rule, reference, answer):
    assert verdict(rule, reference, answer) == "0"


@pytest.mark.parametrize(
    ("reference", "right", "wrong"),
    [
        (r"\frac{\pi}{2}", "π/2", "2"),
        (r"3\sqrt{13}", r"\sqrt{117}", r"3\sqrt{12}"),
        ("x^2+2x+1", "(x+1)^2", "x^2+2x"),
        ("e^2", r"\mathrm{e}^{2}", "2e"),
        ("p - q", "-q+p", "q-p"),
        ("6 - 5i", "-5i+6", "6+5i"),
        ("y = 2x + 3", "y=3+2x", "y=2x"),
        (r"\left( 3, \frac{\pi}{2} \right)", r"(3, \pi/2)", r"(\pi/2, 3)"),
        (r"(2,\infty)", "x > 2", r"[2,\infty)"),
        (r"1 \pm \sqrt{19}", r"1+\sqrt{19}} and \boxed{1-\sqrt{19}", r"1+\sqrt{19}"),
        (r"\begin{pmatrix} 1/3 \\ 2 \end{pmatrix}", r"\begin{pmatrix}\frac13\\2\end{pmatrix}", r"\frac13"),
        (r"12\pi", r"12\pi \text{ square inches}", "12"),
        (r"90^\circ", "90", r"45^\circ"),
        (r"\text{Evelyn}", "evelyn", r"\text{Carla}"),
    ],
)
def test_formulas_are_compared_by_value_also_in_a_worked_solution(reference, right, wrong):
    for written in (reference, rf"As $2 + 3 = 5$, it follows that $\boxed{{{reference}}}$ is the one."):
        assert verdict("contains", written, rf"We have 4 + 4 = 8. So $\boxed{{{right}}}$.") == "1"
        assert verdict("contains", written, rf"${reference}$ is tempting. But $\boxed{{{wrong}}}$.") == "0"


def test_a_formula_may_stand_in_prose_be_hedged_or_be_within_a_tolerance():
    assert verdict("contains", r"\frac{\pi}{2}", r"So the angle is $\pi/2$.") == "1"
    assert verdict("contains", r"\frac{\pi}{2}", r"The answer is $\pi$ or $\pi/2$.") == "hedge"
    assert verdict("contains", r"\frac{\pi}{2}", "I do not know.") == "0"
    assert [verdict("numeric", r"\sqrt{2}", answer, tolerance="0.01") for answer in ("1.41", "1.43")] == ["1", "0"]


def test_repeating_the_questions_expression_does_not_pass():
    assert verdict("contains", "x^2+2x+1", "(x+1)^2", asked="Expand $(x + 1)^2$.") == "unreadable"


def test_a_solution_that_marks_no_result_gives_no_verdict_rather_than_a_fail():
    assert verdict("contains", "She has 2 + 2 = 4 apples, and so she gives 4 away.", "4") == "unreadable"
    assert verdict("contains", "She has 2 + 2 = 4 apples. The answer is 4.", "4") == "1"


def test_a_comparison_that_takes_too_long_fails_on_any_thread_and_the_next_is_made(monkeypatch):
    with ThreadPoolExecutor(1) as pool:
        with monkeypatch.context() as patch:
            patch.setattr(algebra, "SECONDS", 0.5)
            assert pool.submit(verdict, "numeric", "7", r"\boxed{9^{9^{9^{9}}}}").result() == "failed"
        assert pool.submit(verdict, "numeric", "7", r"\boxed{\sqrt{49}}").result() == "1"


def test_threads_each_get_their_own_comparison():
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda n: verdict("numeric", "4", rf"\boxed{{\sqrt{{{n}}}}}"), range(10, 22))
    assert [n for n, value in enumerate(found, start=10) if value == "1"] == [16]


@pytest.mark.parametrize(
    ("reference", "answer", "tolerance", "value"),
    [
        ("0.3", "0.4", "0.1", "1"),
        ("0.3", "0.4001", "0.1", "0"),
        ("-200", "-202", "1%", "1"),
        ("200", "197.99", "1%", "0"),
        ("0", "0.001", "1%", "0"),
        ("1/3", "0.333", "0", "0"),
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
    assert verdict("numeric", "18", "18 cents", asked="What do 9 eggs cost at $2 each?") == "unreadable"
    assert verdict("numeric", "60", "An hour has 60 minutes.", asked="What is its speed in km/h?") == "unreadable"
    assert verdict("numeric", "B", "B", choices=("10", "20")) == "1"
    assert verdict("numeric", "120", "120 hours", asked="How many minutes does it take?") == "unreadable"


@pytest.mark.parametrize(
    ("asked", "reference", "answer", "value"),
    [
        ("What is half of 50?", "25", "Half of 50 is 25.", "1"),
        ("What is 50 divided by 2?", "25", "50 divided by 2 is 25.", "1"),
        ("What is 50 divided by 2?", "2", "50 divided by 2 is 25.", "unreadable"),
        ("How many chambers has a heart?", "4", "It has four chambers: two atria and two ventricles.", "1"),
        ("When did the war end?", "1945", "It ended on 2 September 1945.", "1"),
        ("When did the war end?", "1945", "1944 or 1945", "hedge"),
        ("What has she paid by the end of the year?", "1596", "$1,596.00", "1"),
        ("Which version came next?", "3.10", "3.1", "0"),
        ("What is the area code?", "020", "20", "0"),
    ],
)
def test_the_question_tells_the_result_from_the_other_numbers(asked, reference, answer, value):
    assert verdict("contains", reference, answer, asked=asked) == value


def test_a_reference_in_words_still_counts_beside_a_number():
    assert verdict("numeric", ("8", "One Breath"), "One Breath") == "1"


def test_worked_solutions_are_never_misread(shared):
    lines = (shared / "data/question-files/gsm8k-test-100.jsonl").read_text().splitlines()
    solutions = [json.loads(line)["answer"] for line in lines]
    assert {verdict("numeric", solution.rpartition("#### ")[2], solution) for solution in solutions} == {"1"}
    unmarked = [verdict("numeric", solution, solution.rpartition("####")[0]) for solution in solutions]
    assert unmarked.count("1") >= 80
    assert unmarked.count("0") == 0
