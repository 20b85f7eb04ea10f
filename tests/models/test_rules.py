import subprocess
import sys

import pytest

from juryroom import JuryroomError
from juryroom.models import rules
from verdicts import verdict

COLOURS = ("red", "green", "dark green", "blue")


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
        ("Paris", "Not Rome. The answer is **Paris**.", "1"),
        ("Paris", '{"answer": "Paris"}', "1"),
        ("Paris", r"Paris? No. \boxed{\text{Rome}}", "0"),
        ("Paris", "The answer is Paris or so", "0"),
        ("Paris", "The answer is Paris. Wait, it is Rome.", "unreadable"),
        ("31", "31.00", "1"),
        ("31", "31 km", "0"),
        ("x + 1", r"\boxed{1+x}", "1"),
    ],
)
def test_exact(reference, answer, value):
    assert verdict("exact", reference, answer) == value


def test_exact_takes_a_choice_by_letter_or_by_text():
    assert [verdict("exact", "green", answer, choices=COLOURS) for answer in ("b", "Green", "A")] == ["1", "1", "0"]


@pytest.mark.parametrize("rule", ["exact", "contains", "numeric", "choice", "regex"])
@pytest.mark.parametrize(
    "form",
    [
        "<think>{}</think>{}",
        "<Thinking>\n{}\n</Thinking>\n\n{}",
        "<thought>{}</thought> {}",
        "[THINK]{}[/THINK]{}",
        "{}\n</think>\n{}",
        "<think>{}</think><think>More.</think>{}",
        "<|begin_of_thought|>{}<|end_of_thought|><|begin_of_solution|>{}<|end_of_solution|>",
        "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>{}<|return|>",
    ],
)
def test_no_rule_reads_the_thinking(rule, form):
    settings = {"pattern": r"\A\D*(\d+)"} if rule == "regex" else {"choices": ("7", "8")} if rule == "choice" else {}
    assert verdict(rule, "7", form.format(r"Final answer: \boxed{8}", "7"), **settings) == "1"
    assert verdict(rule, "7", form.format(r"Final answer: \boxed{7}", "8"), **settings) == "0"


def test_thinking_that_was_cut_off_is_no_answer_but_a_tag_that_is_talked_about_is():
    assert verdict("contains", "Lima", "<think>It is Lima, or") == "0"
    assert verdict("contains", "reasoning", "The <think> tag holds reasoning.") == "1"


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


def test_neither_the_rules_nor_a_plain_number_load_a_heavy_library():
    code = """
import sys
from juryroom.models import rules
from juryroom.domain.records import Question
assert "juryroom.models.reader" not in sys.modules
assert rules.apply("contains", Question("q", "?", ("0.75",)), "The answer is 3/4.").value == "1"
assert not {"dspy", "pandas", "sympy"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
