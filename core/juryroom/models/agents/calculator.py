"""The built-in tool. A model writes its input, so it is parsed and never run."""

import ast
import math
import operator
from collections.abc import Callable
from typing import Any

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.Pow: math.pow, ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}  # fmt: skip
_LONGEST = 500


def calculator(expression: str) -> str:
    """Work out an arithmetic expression of numbers, brackets and + - * / // % **, such as (3 + 4) * 2.5."""
    if len(expression) > _LONGEST:
        raise ValueError(f"the expression may have {_LONGEST} characters at most")
    value = _value(ast.parse(expression.strip().replace("^", "**"), mode="eval").body)
    return str(value) if isinstance(value, int) else f"{value:.15g}"


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Constant(int() | float() as number):
            return number
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_value(left), _value(right))
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_value(operand))
    raise ValueError("only numbers, brackets and + - * / // % ** are allowed")
