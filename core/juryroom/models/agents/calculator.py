"""The built-in tool. A model writes its input, so it is parsed and never run."""

import ast
import math
import re

from simpleeval import DEFAULT_OPERATORS, InvalidExpression, SimpleEval

_LONGEST = 500
_ONLY_ARITHMETIC = "only numbers, brackets and + - * / // % ** are allowed"
# With no quotation marks there are no strings, which `*` and `%` could make huge.
_CHARACTERS = re.compile(r"[\d\s.eE_()+\-*/%^]*")
# A power of floats overflows at once, where simpleeval's own would spend minutes on 3999999 ** 3999999.
_OPERATORS = DEFAULT_OPERATORS | {ast.Pow: math.pow}


def calculator(expression: str) -> str:
    """Work out an arithmetic expression of numbers, brackets and + - * / // % **, such as (3 + 4) * 2.5."""
    if len(expression) > _LONGEST:
        raise ValueError(f"the expression may have {_LONGEST} characters at most")
    if not _CHARACTERS.fullmatch(expression):
        raise ValueError(_ONLY_ARITHMETIC)
    # simpleeval's own parser would drop every line after the first.
    tree = ast.parse(expression.strip().replace("^", "**"), mode="eval").body
    try:
        value = SimpleEval(_OPERATORS, functions={}, names={}, allowed_attrs={}).eval(expression, tree)
    except InvalidExpression:
        raise ValueError(_ONLY_ARITHMETIC) from None
    return str(value) if isinstance(value, int) else f"{value:.15g}"
