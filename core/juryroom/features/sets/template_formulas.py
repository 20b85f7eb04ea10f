"""A template's formulas. They are parsed and never run, and every number is an exact fraction of bounded size."""

import ast
import math
import operator
import re
from collections.abc import Callable, Collection, Mapping
from fractions import Fraction

from juryroom.errors import JuryroomError, listed, quoted

Value = Fraction | str | bool
Formula = Callable[[Mapping[str, Value]], Value]
_Operation = Callable[..., Fraction | int]

NUMBER = r"-?\d{1,30}(?:\.\d{1,12})?"
MOST_DECIMALS = 12
LONGEST = 300

_MOST_BITS = 333
_TOO_LARGE = "a number in it grows beyond 100 digits"


def rounded(number: Fraction, places: Fraction | int = 0) -> Fraction:
    """Halves go away from zero, as at school."""
    if abs(places := _as_int(places)) > MOST_DECIMALS:
        raise ValueError(f"it rounds to more than {MOST_DECIMALS} places")
    unit = Fraction(10) ** -places
    return math.floor(abs(number) / unit + Fraction(1, 2)) * unit * (1 if number >= 0 else -1)


def written(number: Fraction, places: int | None) -> str:
    """Rounded to `places`; with None, exactly."""
    if places is None:
        places = next((n for n in range(MOST_DECIMALS + 1) if 10**n % number.denominator == 0), None)
    if places is None:
        raise ValueError(f"it comes to {number}, which has no short decimal form")
    digits = str(int(abs(number := rounded(number, places)) * 10**places)).zfill(places + 1)
    return ("-" if number < 0 else "") + (f"{digits[:-places]}.{digits[-places:]}" if places else digits)


def _as_int(number: Fraction | int) -> int:
    if number.denominator != 1:
        raise ValueError(f"it has {number} where a whole number is needed")
    return int(number)


def _power(base: Fraction, exponent: Fraction) -> Fraction:
    if abs(_as_int(exponent)) > _MOST_BITS:
        raise ValueError(_TOO_LARGE)
    return base ** int(exponent)


_OPERATORS: dict[type, _Operation] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.Pow: _power, ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}  # fmt: skip
_COMPARISONS: dict[type, Callable[..., bool]] = {
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}  # fmt: skip
# With the fewest and the most numbers that each takes.
_FUNCTIONS: dict[str, tuple[_Operation, int, int]] = {
    "abs": (abs, 1, 1),
    "min": (min, 2, LONGEST),
    "max": (max, 2, LONGEST),
    "round": (rounded, 1, 2),
    "floor": (math.floor, 1, 1),
    "ceil": (math.ceil, 1, 1),
    "gcd": (lambda a, b: math.gcd(_as_int(a), _as_int(b)), 2, 2),
    "lcm": (lambda a, b: math.lcm(_as_int(a), _as_int(b)), 2, 2),
}


def parse(text: str, names: Collection[str]) -> Formula:
    """Working the formula out may raise ZeroDivisionError, or a JuryroomError that quotes it."""
    if len(text) > LONGEST:
        raise JuryroomError(f"A formula may have {LONGEST} characters at most.")
    source = " ".join(text.replace("^", "**").split())
    try:
        formula = _compile(ast.parse(source, mode="eval").body, source, names)
    except (SyntaxError, RecursionError, MemoryError):
        raise JuryroomError(f"{quoted(text)} is no formula. Write one such as a * (b + 2), or a == b.") from None
    except ValueError as problem:
        raise JuryroomError(f"{quoted(text)} cannot be used: {problem}.") from None

    def checked(values: Mapping[str, Value]) -> Value:
        try:
            return formula(values)
        except ValueError as problem:
            raise JuryroomError(f"{quoted(text)} cannot be worked out: {problem}.") from None

    return checked


def _compile(node: ast.expr, source: str, names: Collection[str]) -> Formula:
    def parts(*nodes: ast.expr) -> list[Formula]:
        return [_compile(inner, source, names) for inner in nodes]

    match node:
        case ast.Constant(str() as word):
            word = word.encode(errors="replace").decode()
            return lambda values: word
        case ast.Constant() if re.fullmatch(NUMBER, spelled := ast.get_source_segment(source, node) or "", re.ASCII):
            number = Fraction(spelled)
            return lambda values: number
        case ast.Name(name):
            if name not in names:
                raise ValueError(f"{name} is not among the variables so far ({listed(names) or 'none'})")
            return operator.itemgetter(name)
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            return _arithmetic(_OPERATORS[type(sign)], parts(left, right))
        case ast.UnaryOp(ast.Not(), operand):
            [inner] = parts(operand)
            return lambda values: not truth(inner(values))
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            return _arithmetic(_OPERATORS[type(sign)], parts(operand))
        case ast.Call(ast.Name(name), given, []) if name in _FUNCTIONS:
            function, fewest, most = _FUNCTIONS[name]
            if not fewest <= len(given) <= most:
                raise ValueError(f"{name} is given the wrong number of values")
            return _arithmetic(function, parts(*given))
        case ast.Compare(left, signs, others) if all(type(sign) in _COMPARISONS for sign in signs):
            tests, sides = [_COMPARISONS[type(sign)] for sign in signs], parts(left, *others)
            return lambda values: _compare(tests, [side(values) for side in sides])
        case ast.BoolOp(joint, operands):
            join, terms = all if isinstance(joint, ast.And) else any, parts(*operands)
            return lambda values: join(truth(term(values)) for term in terms)
        case ast.IfExp(test, body, otherwise):
            condition, yes, no = parts(test, body, otherwise)
            return lambda values: (yes if truth(condition(values)) else no)(values)
    raise ValueError(
        "only plain numbers, variables, + - * / // % **, comparisons, and, or, not, if … else and the functions "
        f"{', '.join(_FUNCTIONS)} are allowed"
    )


def truth(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("a condition must be a comparison, such as a > b")
    return value


def _arithmetic(function: _Operation, operands: list[Formula]) -> Formula:
    def work(values: Mapping[str, Value]) -> Fraction:
        given = [operand(values) for operand in operands]
        if not all(isinstance(value, Fraction) for value in given):
            raise ValueError("it calculates with something that is no number")
        result = Fraction(function(*given))
        if max(result.numerator.bit_length(), result.denominator.bit_length()) > _MOST_BITS:
            raise ValueError(_TOO_LARGE)
        return result

    return work


def _compare(tests: list[Callable[..., bool]], sides: list[Value]) -> bool:
    if len(set(map(type, sides))) > 1:
        raise ValueError("it compares things of different kinds, such as a word and a number")
    return all(test(left, right) for test, left, right in zip(tests, sides, sides[1:], strict=False))
