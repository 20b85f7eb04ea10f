"""Whether reading an answer or a judge's reply takes time in proportion to its length.

    python benchmarks/reader.py

Each text repeats one piece, as a model does that is stuck in a loop. It is read at two lengths, the second four times
the first, so a linear reader takes about 4 times as long and a quadratic one 16. Exits 1 if any takes over 8 times.
"""

import sys
import time
from functools import partial

from juryroom.domain.records import Question
from juryroom.domain.scales import declared_scale
from juryroom.models import rules
from juryroom.models.judges.replies import read_verdict

SHORT, LONG = 20_000, 80_000
# Shorter times are mostly noise.
LEAST_SECONDS = 0.05

ANSWERS = [
    *("1", "1,", "111 ", "7 or ", "2 (3 ", "= or ", "x + ", "$", "$1 ", "\\(", "**", "\n", " ", "a", "one ", "三", "ก"),
    *("answer is ", "The answer is 7. ", "Answer:\nA. ", "A or ", "green ", "dark green ", "not Lima ", "Wait, "),
    *(
        "\\boxed{",
        "\\boxed{7} ",
        "\\boxed{7}. ",
        "\\text{",
        "<answer>",
        "<answer>7</answer>",
        '"answer": "',
        "#### 7\n",
    ),
    *("<think>", "</think>", "<<", "Final answer: 7\n", "Answer: 7 eggs are sold here.\n", "5 km ", "\u0301"),
    *("\nQ: why?", "people think the answer is B. ", "Lima is not the ", "Lima, Cusco or ", "7 = 7. ", "A "),
]
REPLIES = [
    *("Score: 4 ", "Score:\n4\n", "<think></think", "“", " '", "[", "\n", "7", "A is better. ", '"x" [[1]]'),
    *("Verdict: x [[A]] ", "Wait, ", "it should fail ", '\\"', "\\["),
]
QUESTIONS = {
    "text": Question("", "?", ("Lima",)),
    "number": Question("", "?", ("7",)),
    "formula": Question("", "?", ("x + 7",)),
    "choice": Question("", "?", ("B",), ("red", "green", "dark green")),
}


def seconds(read, piece, length):
    text = piece * (length // len(piece))
    start = time.process_time()
    read(text)
    return time.process_time() - start


def main():
    readers = {
        f"{rule}, {kind}": (partial(rules.apply, rule, question), ANSWERS)
        for kind, question in QUESTIONS.items()
        for rule in ("contains", "exact")[: 2 if kind == "text" else 1]
    }
    for scale in ("1-5", "pass/fail", "pairwise"):
        readers[f"reply, {scale}"] = (partial(read_verdict, scale=declared_scale(scale)), REPLIES)
    print(f"| Reader | Slowest at {LONG:,} characters | Worst growth |\n|---|---|---|")
    worst = 0.0
    for name, (read, pieces) in readers.items():
        read("7")
        times = {piece: (seconds(read, piece, SHORT), seconds(read, piece, LONG)) for piece in pieces}
        growth = {piece: long / max(short, LEAST_SECONDS / 4) for piece, (short, long) in times.items()}
        slowest, steepest = max(times, key=lambda piece: times[piece][1]), max(growth, key=growth.get)
        print(f"| {name} | {times[slowest][1]:.2f} s, `{slowest!r}` | {growth[steepest]:.1f} times, `{steepest!r}` |")
        worst = max(worst, growth[steepest])
    return worst > 8


if __name__ == "__main__":
    sys.exit(main())
