import pytest

from juryroom.models.agents.calculator import calculator


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        (" (3 + 4) * 2.5 ", "17.5"),
        ("2^10 - 2**3", "1016"),
        ("0.1 + 0.2", "0.3"),
        ("-7 // 2 % 3", "2"),
        ("1e3 / 8", "125"),
        ("123456789123456789 * 1000", "123456789123456789000"),
    ],
)
def test_arithmetic(expression, result):
    assert calculator(expression) == result


@pytest.mark.parametrize("expression", ["9**9**9", "3999999 ** 3999999", "(10**300) ** 2"])
def test_a_huge_power_overflows_at_once(expression):
    with pytest.raises(OverflowError):
        calculator(expression)


@pytest.mark.parametrize("expression", ["'a' * 10**9", "'%999999999d' % 1", "1 << 10**9", "e", "2(3)", "(1).e", "()"])
def test_only_arithmetic_is_allowed(expression):
    with pytest.raises(ValueError, match="only numbers"):
        calculator(expression)


@pytest.mark.parametrize(("expression", "error"), [("1\n2", SyntaxError), ("1+" * 300 + "1", ValueError)])
def test_no_part_of_an_expression_is_dropped(expression, error):
    with pytest.raises(error):
        calculator(expression)
