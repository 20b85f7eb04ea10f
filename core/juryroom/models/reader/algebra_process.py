"""The program that runs math-verify. It reads a pair of LaTeX expressions from each line, and answers on one.

math-verify's own time limit is a signal, which only a main thread gets. faulthandler's works on every system, needs
no cooperation from a sum that is stuck in C, and ends this process even if the one that started it is gone.
"""

import faulthandler
import json
import logging
import math
import sys
from typing import Any


def main() -> None:
    from latex2sympy2_extended import NormalizationConfig
    from math_verify import LatexExtractionConfig, parse, verify

    logging.disable()
    # With units=True, the m of "2m" and the h of "πr²h" would be dropped.
    tidying = NormalizationConfig(
        basic_latex=True, units=False, malformed_operators=True, nits=True, boxed="all", equations=False
    )
    latex = [LatexExtractionConfig(normalization_config=tidying)]
    print("ready", flush=True)
    for line in sys.stdin:
        seconds, *pair = json.loads(line)
        faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            [reference], [given] = (
                parse(f"\\boxed{{{one}}}", latex, "no_fallback", "first_match", parsing_timeout=None) for one in pair
            )
            # By default it rounds to six places, and 0.0000001 equals 0.0000002.
            same = verify(
                reference,
                given,
                float_rounding=30,
                allow_set_relation_comp=True,
                timeout_seconds=None,
                raise_on_error=True,
            )
            reply = [bool(same), _value(reference), _value(given)]
        except Exception:
            reply = [None, None, None]
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(reply), flush=True)


def _value(expression: Any) -> float | None:
    try:
        value = float(expression.doit())
    except (TypeError, ValueError, AttributeError, OverflowError):
        return None
    return value if math.isfinite(value) else None


if __name__ == "__main__":
    main()
