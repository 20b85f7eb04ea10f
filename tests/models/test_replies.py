import pytest

from juryroom.models.replies import read_verdict
from juryroom.scales import declared_scale


@pytest.mark.parametrize(
    ("scale", "reply", "value"),
    [
        ("1-10", "Score: 8/10", "8"),
        ("1-5", "Score: 8/10", None),
        ("1-5", "Score: 4/10", None),
        ("1-5", "Score: 4 out of 5", "4"),
        ("1-5", "It has 2 slips. **Score: 4**", "4"),
        ("1-5", "Score: 2. Clarity subscore: 5", "2"),
        ("1-5", "Score: 45", None),
        ("1-5", "Score: 3.5", None),
        ("1-5", "Score: 3-4", None),
        ("1-5", "Score: 3 or 4", None),
        ("1-5", "Decent work.", None),
        ("1-5", "2 slips, but good.", None),
        ("1-5", "1. It is clear.\n2. It is short.", None),
        ("1-5", "4", "4"),
        ("1-5", "Good. [RESULT] 4", "4"),
        ("1-5", '<think>{"score":1}? no</think>{"score":5}', "5"),
        ("1-5", "Score: 1?</think>Score: 5", "5"),
        ("1-5", "<think>Score: 4 but", None),
        ("1-3", "Fine. [[ ## score ## ]] 2", "2"),
        ("0-5000", "Verdict: 1,200", None),
        ("0-100", "Score: 85%", "85"),
        ("1-5", "Score: 4%", None),
        ("C<B<A", "Verdict: A-", None),
        ("good<very good", "Verdict: Very good.", "very good"),
        ("good<very good", "Verdict: good or very good", None),
        ("pass/fail", "INCORRECT", "0"),
        ("pass/fail", "Yes, the candidate is correct.", "1"),
        ("pass/fail", "No doubt it is right.", None),
        ("pass/fail", "Correct answer: Paris. The model said Rome.", None),
        ("pass/fail", "not correct", None),
        ("pass/fail", "Verdict: not correct", None),
        ("pass/fail", "Verdict: pass or fail", None),
        ("pass/fail", "Verdict: pass/fail", None),
        ("pass/fail", "Verdict: pass, fail", None),
        ("pass/fail", '{"reason":"Wrong city."}', None),
        ("pass/fail", '{"reason":"Wrong city.", "verdict": "fail"}', "0"),
        ("pass/fail", 'Verdict: fail\nThe answer says "Verdict: pass".', None),
        ("pass/fail", "It matches.\n\n**Verdict:** PASS ✅", "1"),
        ("pass/fail", "Verdict:\nfail - the city is wrong", "0"),
        ("pass/fail", "<verdict>pass</verdict>", "1"),
        ("pass/fail", "", None),
    ],
)
def test_replies_as_models_write_them(scale, reply, value):
    assert read_verdict(reply, declared_scale(scale)) == value
