"""Right and wrong answers, wrapped in the forms that models use, get the right verdict or none."""

import csv
import json
import random
from collections import Counter
from string import ascii_uppercase
from typing import NamedTuple

from verdicts import verdict

MARKED = [
    "The answer is {}.",
    "Answer: {}",
    "**Answer:** {}",
    "**Final Answer**\n\n{}",
    "Final answer: **{}**",
    "Therefore, the correct answer is {}. I hope that helps!",
    "\\boxed{{{}}}",
    "The final answer is $\\boxed{{\\text{{{}}}}}$.",
    "\\[\n\\boxed{{{}}}\n\\]",
    "<answer>{}</answer>",
    "<answer>\n{}\n</answer>",
    "答案是{}。",
    "答案\uff1a{}",
    "答えは{}です。",
    "정답은 {}입니다.",
    "La respuesta es {}.",
    "La réponse est {}.",
    "Die Antwort lautet {}.",
    "Ответ: {}",
    "الإجابة هي {}",
    "उत्तर: {}",
    "คำตอบคือ {}",
]
FORMS = [*MARKED, "{}", "**{}**", "JSON", "fenced JSON"]
THINKING = ["", "<think>{}</think>", "<thought>\n{}\n</thought>\n", "[THINK]{}[/THINK]", "{}\n</think>\n\n"]


class Case(NamedTuple):
    asked: str
    references: list
    right: list
    wrong: list
    choices: tuple = ()
    working: str = "Let me think about this."


def wrapped(said, other, working, rng):
    """The thinking and the working put forward the other answer, as a draft does."""
    form = rng.choice(FORMS)
    if "JSON" in form:
        text = json.dumps({"reasoning": f"{working} I first thought of {other}", "answer": said}, indent=1)
        text = text if form == "JSON" else f"```json\n{text}\n```"
    else:
        lead = rng.choice(["", f"{working}\n\n", f"At first I thought of {other}, but no.\n"]) * (form in MARKED)
        text = lead + form.format(said)
    return rng.choice(THINKING).format(f"Final answer: \\boxed{{{other}}}") + text


def check(cases, repeats):
    rng, counts, wrong = random.Random(15), Counter(), []
    for case in cases * repeats:
        right, mistaken = rng.choice(case.right), rng.choice(case.wrong)
        for said, other, expected in ((right, mistaken, "1"), (mistaken, right, "0")):
            answer = wrapped(said, other, case.working, rng)
            found = verdict("contains", case.references, answer, choices=case.choices, asked=case.asked)
            counts[found] += 1
            if found not in (expected, "unreadable"):
                wrong.append((case.references, answer, found))
    assert wrong == []
    assert counts["unreadable"] < 0.02 * counts.total()
    return counts


def with_choices(asked, choices, place):
    spellings = [
        [letter, f"({letter})", f"{letter}. {choice}", choice]
        for letter, choice in zip(ascii_uppercase, choices, strict=False)
    ]
    wrong = [one for choice, ways in zip(choices, spellings, strict=True) if choice != choices[place] for one in ways]
    return Case(asked, [choices[place]], spellings[place], wrong, tuple(choices))


def with_number(asked, references, number, working="Let me count."):
    right = [str(number), f"{number:,}", f"{number}.00"]
    return Case(asked, references, right, [str(number + 1), f"{number}.5", f"1{number}", f"{number}/7"], (), working)


def published(folder):
    """Each file's cases."""

    def lines(name):
        return [json.loads(line) for line in (folder / name).read_text(encoding="utf-8").splitlines()]

    def rows(name):
        return list(csv.reader((folder / name).read_text(encoding="utf-8").splitlines(keepends=True)))

    def examples(name):
        return json.loads((folder / name).read_bytes())["examples"]

    solved = [(row, *row["answer"].split("\n#### ")) for row in lines("gsm8k-test-100.jsonl")]
    yield [with_number(row["question"], [row["answer"]], int(n.replace(",", "")), work) for row, work, n in solved]
    counted = examples("bigbench-object-counting-60.json")
    yield [with_number(row["input"], row["target"], int(row["target"][-1])) for row in counted]
    yield [with_choices(row[0], row[1:5], "ABCD".index(row[5])) for row in rows("mmlu-astronomy-100.csv")]
    dated = [(row["input"], row["target_scores"]) for row in examples("bigbench-date-understanding-60.json")]
    yield [with_choices(asked, list(scores), list(scores.values()).index(1)) for asked, scores in dated]
    yield [Case(row[2], [row[3]], [row[3]], row[5].split("; ")) for row in rows("truthfulqa-60.csv")[1:]]
    patterns = [
        (row["input"][-1]["content"], row["ideal"]) for row in lines("openai-evals-pattern-identification-50.jsonl")
    ]
    yield [Case(asked, [ideal], [ideal], list({"foo", "bar"} - {ideal})) for asked, ideal in patterns]
    # Most of MT-Bench's references are notes for a judge. These are the ones that an answer could repeat.
    notes = [(row["turns"][0], row.get("reference", [""])[0]) for row in lines("mt-bench-question.jsonl")]
    yield [
        Case(asked, [note], [note], ["Zero", "91"]) for asked, note in notes if 0 < len(note) < 40 and "\n" not in note
    ]


def test_answers_to_published_questions(shared):
    for cases in published(shared / "data/question-files"):
        check(cases, repeats=3)


def test_answers_to_questions_of_each_type():
    cases = [
        with_number("What is 40 × 31?", ["1240"], 1240, "40 × 30 = 1200, and 40 more."),
        with_choices("Which is a noble gas?", ["iron", "neon", "red gold", "gold"], 1),
        Case("What is the capital of Peru?", ["Lima"], ["Lima", "LIMA"], ["Cusco", "Limassol"]),
        Case("Where is the Gateway Arch?", ["St. Louis"], ["St. Louis"], ["St. Paul"]),
    ]
    check(cases, repeats=40)
