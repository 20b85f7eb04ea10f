import io

import pytest

from juryroom import JuryroomError

TWO = [("Tea, or coffee?", ["tea"]), ("What is |x| if x = -2?", ["2"])]


def paste(workspace, text, columns=("question", "references")):
    workspace.import_questions(io.StringIO(text), "s")
    return [tuple(row) for row in workspace.questions("s")[list(columns)].to_numpy()]


@pytest.mark.parametrize(
    "text",
    [
        "Tea, or coffee? | tea\n\nWhat is |x| if x = -2? | 2\n",
        "A quiz\r\nQuestions:\r\n1. Tea, or coffee? | tea\r\n2)\tWhat is |x| if x = -2? | 2",
        "```\n- Tea, or coffee? | tea\n• What is |x| if x = -2? | 2\n```",
        "Tea, or coffee?\ttea\nWhat is |x| if x = -2?\t2",
        "Answer\tQuestion\ntea\tTea, or coffee?\n2\tWhat is |x| if x = -2?",
        'question,answer\n"Tea, or coffee?",tea\nWhat is |x| if x = -2?,2',
        "Q: Tea, or coffee?\nA: tea\nQ: What is |x| if x = -2?\nA: 2",
        "Q1: Tea, or coffee? A: tea\nQ2: What is |x| if x = -2? A: 2",
        "Two questions.\n\n**Q1.** Tea, or coffee?\n**Answer:** tea\n\n**Q2.** What is |x| if x = -2?\n**Answer:** 2",
        "1. Tea, or coffee?\n   Answer: tea\n2. What is |x| if x = -2?\n   Answer: 2",
        '[{"question": "Tea, or coffee?", "answer": "tea"}, {"question": "What is |x| if x = -2?", "answer": 2}]',
    ],
)
def test_every_way_of_writing_two_questions(workspace, text):
    assert paste(workspace, text) == TWO


def test_a_table_from_a_chat(workspace):
    assert paste(workspace, "| Question | Answer |\n|:---|---|\n| Why, though? | So |") == [("Why, though?", ["So"])]


def test_plain_lines_stay_whole(workspace):
    lines = ["Problem", "1. FC Köln plays where?", "What is P(A | B); why, too?", "- 3 times 2?", "Who?"]
    assert paste(workspace, "\n".join(lines)) == [(line, []) for line in lines]


def test_a_question_over_several_lines_with_its_choices(workspace):
    text = "1. Read this.\nWhich is red?\nA) sky\nB) rose\nAnswer: B\n\n2. Which is big?\n(a) ant\n(b) bus\nAnswer: bus"
    assert paste(workspace, text, ["question", "choices", "references"]) == [
        ("Read this.\nWhich is red?", ["sky", "rose"], ["B"]),
        ("Which is big?", ["ant", "bus"], ["bus"]),
    ]


def test_a_text_file_is_read_like_pasted_text_and_only_once(workspace, file):
    path = file("Qué es? | té\nWhy?".encode("utf-16"), "mine.txt")
    summary = workspace.import_questions(path, "s")
    assert (summary.added, summary.notes[0]) == (2, "mine.txt has no question column, so it was read as pasted text.")
    assert workspace.import_questions(io.StringIO("1. Qué es? | té\n2. Why?"), "s").unchanged == 2


def test_a_problem_names_its_line(workspace):
    with pytest.raises(JuryroomError, match=r"(?s)The pasted text.*row 3: the reference \"C\""):
        paste(workspace, "\n\nWhich?\nA) x\nB) y\nAnswer: C")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Q: Sum?\nA: 4\nExplanation: two\nand two.\n\nLet me know!", [("Sum?", [], ["4"])]),
        ("# Quiz\n# of legs? | 8\nInterval | [0, 1)", [("# of legs?", [], ["8"]), ("Interval", [], ["[0, 1)"])]),
        ("Q: Output?\n```\n# one\nif x:\n\ty\n```\nA: 1", [("Output?\n```\n# one\nif x:\n\ty\n```", [], ["1"])]),
        ("Q: Mammal?\nA: shark\nB: whale\nAnswer: B) whale", [("Mammal?", ["shark", "whale"], ["B"])]),
        ("Q1: Sum?\nQ2: City?\nA1: 4\nA2: Lima", [("Sum?", [], ["4"]), ("City?", [], ["Lima"])]),
        ("Q: In balloon A: helium or air?\nA: air", [("In balloon A: helium or air?", [], ["air"])]),
        ("Sum?\nAnswer: 4\nTranslate: oui\nAnswer: yes", [("Sum?", [], ["4"]), ("Translate: oui", [], ["yes"])]),
        ("1. Sum? Answer: 4\n2. City? Answer: Lima", [("Sum?", [], ["4"]), ("City?", [], ["Lima"])]),
        ('"Emma" is by whom?\tAusten', [('"Emma" is by whom?', [], ["Austen"])]),
    ],
)
def test_what_only_looks_like_a_mark(workspace, text, expected):
    assert paste(workspace, text, ["question", "choices", "references"]) == expected
