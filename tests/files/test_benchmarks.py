import json

import pytest


@pytest.mark.parametrize(
    ("record", "expected", "note"),
    [
        ({"question": "Sum?", "answer": "1+2=3\n#### 3"}, ("Sum?", ["3"], ""), "after ####"),
        ({"turns": ["One?", "Two?"], "reference": ["1", "2"]}, ("One?", ["1"], ""), "first turn"),
        (
            {"input": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi?"}], "ideal": "Hi"},
            ("Hi?", ["Hi"], "Be brief."),
            "last chat message",
        ),
        (
            {"task_prefix": "Count.", "examples": [{"input": "a, b", "target": ["2"]}]},
            ("a, b", ["2"], "Count."),
            "task_prefix",
        ),
    ],
)
def test_nested_questions_are_flattened_with_a_note(workspace, file, record, expected, note):
    assert note in workspace.import_questions(file(json.dumps(record), "a.json"), "s").notes[0]
    assert tuple(workspace.questions("s")[["question", "references", "context"]].iloc[0]) == expected


def test_the_right_option_does_not_stay_first(workspace, file):
    examples = [{"input": f"Q{n}?", "target_scores": {"right": 1, "x": 0, "y": 0}} for n in range(30)]
    path = file(json.dumps({"examples": examples}), "a.json")
    workspace.import_questions(path, "s")
    questions = workspace.questions("s")
    assert {choices.index("right") for choices in questions.choices} == {0, 1, 2}
    assert list(questions.references) == [["right"]] * 30
    assert workspace.import_questions(path, "s").unchanged == 30


@pytest.mark.parametrize(
    ("name", "count", "reference"),
    [
        ("gsm8k-test-100.jsonl", 100, ["18"]),
        ("mmlu-astronomy-100.csv", 100, ["A"]),
        ("bigbench-object-counting-60.json", 60, ["three", "3"]),
        ("bigbench-date-understanding-60.json", 60, ["05/01/2021"]),
        ("mt-bench-question.jsonl", 80, []),
        ("openai-evals-pattern-identification-50.jsonl", 50, ["bar"]),
    ],
)
def test_published_files(workspace, shared, name, count, reference):
    assert workspace.import_questions(shared / "data" / "question-files" / name, "s").added == count
    assert workspace.questions("s").references[0] == reference
